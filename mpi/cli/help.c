#include "cli/help.h"

#include <stdio.h>
#include <string.h>

enum { PAGE_WIDTH = 96, HELP_COLUMN = 28 };

static const char exit_statuses[] = "Exit status: 0 done, 1 bad input or a failure, 2 bad usage, 3 "
                                    "the sampler did not converge, 75 stopped at a checkpoint.";

/* The cursor is at column `indent` already. */
static void print_wrapped(const char *text, int indent)
{
    for (int column = indent; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > PAGE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    putchar('\n');
}

typedef struct {
    char usage[256], help[1024];
} option_text;

static option_text describe_option(const option *row)
{
    static const char *const placeholders[] = {
        [OPTION_FLAG] = "",      [OPTION_COUNT] = "N",   [OPTION_REAL] = "X",
        [OPTION_BYTES] = "SIZE", [OPTION_TEXT] = "TEXT", [OPTION_INPUT] = "FILE"};
    const char *placeholder = row->choices       ? row->choices
                              : row->placeholder ? row->placeholder
                                                 : placeholders[row->kind];
    const char letter[] = {'-', row->letter, ',', ' ', '\0'};
    option_text text;
    snprintf(text.usage, sizeof text.usage, "%s--%s%s%s%s%s", row->letter ? letter : "", row->name,
             *placeholder ? " " : "", placeholder, row->keyword ? "|" : "",
             row->keyword ? row->keyword : "");
    snprintf(text.help, sizeof text.help, "%s%s%s%s", row->help, row->preset ? " (default: " : "",
             row->preset ? row->preset : "", row->preset ? ")" : "");
    return text;
}

static void print_option(const option *row)
{
    option_text text = describe_option(row);
    int column = printf("  %s", text.usage);
    if (column >= HELP_COLUMN - 1)
        printf("\n%*s", HELP_COLUMN, "");
    else
        printf("%*s", HELP_COLUMN - column, "");
    print_wrapped(text.help, HELP_COLUMN);
}

void print_command_help(const command *chosen)
{
    printf("Usage: grapnel %s %s\n\n", chosen->name, chosen->usage);
    print_wrapped(chosen->about, 0);
    puts("\nOptions (the first of several choices is the default):");
    for (const option *row = option_table; row < option_table + option_count; row++)
        if (row->commands & chosen->id)
            print_option(row);
    puts("\nExamples:");
    for (const char *line = chosen->examples; *line; line += strspn(line, "\n")) {
        int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length;
    }
}

void print_general_help(const command *const *commands)
{
    puts("grapnel infers gene regulatory networks from expression data.\n\n"
         "Usage: [mpirun -np N] grapnel COMMAND [OPTION...]\n\nCommands:");
    for (; *commands; commands++)
        printf("  %-10s %s\n", (*commands)->name, (*commands)->summary);
    puts("\nExamples:\n"
         "  grapnel infer expression.tsv -o network.tsv\n"
         "  grapnel validate network.tsv --truth truth.tsv\n\n"
         "'grapnel COMMAND --help' gives a command's options; 'grapnel --version' the version.");
    print_wrapped(exit_statuses, 0);
}

/* Prints requests as they are, then one line of text with what roff would misread escaped. */
static void print_roff(const char *requests, const char *text)
{
    printf("%s\\&", requests);
    for (; *text; text++)
        printf("%s%c", *text == '-' || *text == '\\' ? "\\" : "", *text);
    putchar('\n');
}

void print_manual(const command *const *commands)
{
    puts(".TH GRAPNEL 1 \"\" \"grapnel " GRAPNEL_VERSION "\"\n.ad l\n.nh\n"
         ".SH NAME\ngrapnel \\- infer gene regulatory networks from expression data");
    print_roff(".SH SYNOPSIS\n", "[mpirun -np N] grapnel COMMAND [OPTION...]");
    print_roff(".SH DESCRIPTION\n",
               "Where an option has several choices, the first is the default.");
    print_roff(".PP\n", exit_statuses);
    for (; *commands; commands++) {
        printf(".SH grapnel %s\n", (*commands)->name);
        print_roff("", (*commands)->usage);
        print_roff(".PP\n", (*commands)->about);
        for (const option *row = option_table; row < option_table + option_count; row++) {
            if (row->commands & (*commands)->id) {
                print_roff(".TP\n.B ", describe_option(row).usage);
                print_roff("", describe_option(row).help);
            }
        }
        print_roff(".PP\n.nf\n", (*commands)->examples);
        puts(".fi");
    }
}
