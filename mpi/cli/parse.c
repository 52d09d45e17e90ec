#include "cli/parse.h"

#include <string.h>

#include "core/spelling.h"

static grn_status refuse_option(const command *chosen, const char *word, grn_error *err)
{
    const char *name = word + strspn(word, "-");
    size_t length = strcspn(name, "=");
    const option *nearest = option_nearest(chosen->id, name, length);
    int shown = (int)strcspn(word, "=");
    if (nearest)
        return GRN_FAIL(err, GRN_ERR_USAGE, "%s has no option %.*s; did you mean --%s?",
                        chosen->name, shown, word, nearest->name);
    return GRN_FAIL(err, GRN_ERR_USAGE, "%s has no option %.*s; see 'grapnel %s --help'",
                    chosen->name, shown, word, chosen->name);
}

/* Only whole names count. getopt_long would take --top for --top-variable, and an abbreviation
 * that works today would break when an option is added. */
static const option *option_named(command_id id, const char *word)
{
    if (word[1] == '-')
        return option_find(id, word + 2, strcspn(word + 2, "="));
    for (const option *row = option_table; row < option_table + option_count; row++)
        if (row->commands & id && row->letter == word[1] && word[2] == '\0')
            return row;
    return NULL;
}

/* Takes the option at **words, and its value, and leaves *words on the last word used. */
static grn_status take_option(request *parsed, char ***words, grn_error *err)
{
    const char *word = **words, *equals = strchr(word, '=');
    const option *row = option_named(parsed->command->id, word);
    if (!row)
        return refuse_option(parsed->command, word, err);
    if (row->kind == OPTION_FLAG)
        return equals ? GRN_FAIL(err, GRN_ERR_USAGE, "--%s takes no value", row->name)
                      : option_set(&parsed->options, row, NULL, err);
    if (option_given(&parsed->options, row))
        return GRN_FAIL(err, GRN_ERR_USAGE, "--%s is given twice", row->name);
    const char *value = equals ? equals + 1 : *++*words;
    if (!value || (!equals && strncmp(value, "--", 2) == 0))
        return GRN_FAIL(err, GRN_ERR_USAGE, "--%s needs a value", row->name);
    return option_set(&parsed->options, row, value, err);
}

static grn_status check_whole(const command *chosen, const options *values, grn_error *err)
{
    const char *problem = NULL;
    if (values->n_operands < chosen->min_operands)
        problem = "an input is missing";
    else if (values->n_operands > chosen->max_operands)
        problem = "there are too many inputs";
    else if (chosen->needs_output && !values->output && !values->dry_run)
        problem = "-o is missing";
    if (problem)
        return GRN_FAIL(err, GRN_ERR_USAGE, "%s; usage: grapnel %s %s", problem, chosen->name,
                        chosen->usage);
    return options_check(values, err);
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static grn_status parse_words(request *parsed, char **words, size_t count, grn_error *err)
{
    options *values = &parsed->options;
    options_init(values, parsed->command->id);
    const char **operands = GRN_NEW(&parsed->pool, const char *, count + 1);
    GRN_OR_RETURN(grn_pool_status(&parsed->pool, err));
    values->operands = operands;
    for (bool options_ended = false; *words; words++) {
        if (options_ended || (*words)[0] != '-' || (*words)[1] == '\0') {
            operands[values->n_operands++] = *words;
        } else if (strcmp(*words, "--") == 0) {
            options_ended = true;
        } else if (asks_for_help(*words)) {
            parsed->action = REQUEST_HELP;
            return GRN_OK;
        } else {
            GRN_OR_RETURN(take_option(parsed, &words, err));
        }
    }
    return check_whole(parsed->command, values, err);
}

static grn_status find_command(const command *const *commands, const char *name,
                               const command **found, grn_error *err)
{
    const command *nearest = NULL;
    for (; *commands; commands++) {
        size_t distance = grn_edit_distance(name, strlen(name), (*commands)->name);
        if (distance == 0) {
            *found = *commands;
            return GRN_OK;
        }
        nearest = distance <= 2 ? *commands : nearest;
    }
    if (nearest)
        return GRN_FAIL(err, GRN_ERR_USAGE, "there is no command '%s'; did you mean %s?", name,
                        nearest->name);
    return GRN_FAIL(err, GRN_ERR_USAGE, "there is no command '%s'; see 'grapnel --help'", name);
}

grn_status parse_command_line(const command *const *commands, int argc, char **argv,
                              request *parsed, grn_error *err)
{
    *parsed = (request){.action = REQUEST_RUN};
    if (argc < 2)
        return GRN_FAIL(err, GRN_ERR_USAGE, "a command is missing; see 'grapnel --help'");
    if (strcmp(argv[1], "--version") == 0) {
        parsed->action = REQUEST_VERSION;
        return GRN_OK;
    }
    if (strcmp(argv[1], "--manual") == 0) {
        parsed->action = REQUEST_MANUAL;
        return GRN_OK;
    }
    if (asks_for_help(argv[1]) || strcmp(argv[1], "help") == 0) {
        parsed->action = REQUEST_HELP;
        return argc > 2 ? find_command(commands, argv[2], &parsed->command, err) : GRN_OK;
    }
    GRN_OR_RETURN(find_command(commands, argv[1], &parsed->command, err));
    return parse_words(parsed, argv + 2, (size_t)argc, err);
}
