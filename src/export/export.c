#include "export/export.h"

#include <math.h>
#include <string.h>

#include "core/format.h"
#include "core/pool.h"
#include "export/graphs.h"

typedef struct {
    const char *header, *footer;
    /* One edge: S and T are its genes, W its score, X that with its sign, N the sign alone, L its
     * share of the best score, I the kind of interaction, C the DOT connector, A its arrow and O
     * whether it has one. Here and in the header, | is the caller's separator. */
    const char *line;
    char *(*name)(char *out, const char *name);
    void (*begin)(const grn_subnetwork *net, const grn_names *written, const uint32_t *degrees,
                  FILE *stream);
} layout;

static char *tab_field(char *out, const char *name)
{
    return grn_format_field(out, name, '\t');
}

static char *comma_field(char *out, const char *name)
{
    return grn_format_field(out, name, ',');
}

/* For readers that split at tabs and know no quoting. */
static char *bare_name(char *out, const char *name)
{
    return stpcpy(out, name);
}

static const layout layouts[] = {
    [GRN_VIPER] = {"", "", "S\tT\tW\n", bare_name, NULL},
    [GRN_SCENIC] = {"TF|target|importance\n", "", "S|T|W\n", comma_field, NULL},
    [GRN_BEELINE] = {"Gene1\tGene2\tEdgeWeight\n", "", "S\tT\tW\n", tab_field, NULL},
    [GRN_DREAM] = {"", "", "S\tT\tW\n", tab_field, NULL},
    [GRN_DECOUPLER] = {"source|target|weight|mor\n", "", "S|T|X|X\n", comma_field, NULL},
    [GRN_PYVIPER] = {"regulator|target|mor|likelihood\n", "", "S|T|N|L\n", comma_field, NULL},
    [GRN_GMT] = {"", "", "", bare_name, NULL},
    [GRN_SIF] = {"", "", "S\tI\tT\n", bare_name, NULL},
    [GRN_GRAPHML] = {"", "</graph>\n</graphml>\n",
                     "<edge source=\"S\" target=\"T\"><data key=\"weight\">W</data>"
                     "<data key=\"sign\">N</data><data key=\"oriented\">O</data></edge>\n",
                     grn_markup_name, grn_graphml_begin},
    [GRN_DOT] = {"", "}\n", "  S C T [score=\"W\", sign=NA];\n", grn_dot_name, grn_dot_begin},
};

grn_edge_form grn_export_form(grn_export_format format)
{
    if (format == GRN_SIF || format == GRN_GRAPHML || format == GRN_DOT)
        return GRN_EACH_PAIR;
    return format == GRN_BEELINE ? GRN_EACH_SCORE : GRN_EACH_DIRECTION;
}

void grn_subnetwork_degrees(const grn_subnetwork *net, uint32_t *degrees)
{
    for (size_t i = 0; i < net->count; i++) {
        degrees[net->edges[i].source]++;
        degrees[net->edges[i].target]++;
    }
}

typedef struct {
    const grn_subnetwork *net;
    const char *line;
    char separator;
    grn_names written;
} writer;

static const char *interaction(grn_edge edge)
{
    static const char *const words[2][3] = {{"negative", "associated", "positive"},
                                            {"represses", "regulates", "activates"}};
    return words[(edge.marks & GRN_ORIENTED) != 0][grn_edge_sign(edge) + 1];
}

static char *put_part(const writer *lines, char part, grn_edge edge, char *out)
{
    static const char *const arrows[2][2] = {{"", ", dir=forward"}, {", dir=none", ""}};
    bool is_oriented = edge.marks & GRN_ORIENTED;
    int sign = grn_edge_sign(edge);
    switch (part) {
    case 'S':
        return stpcpy(out, grn_names_at(&lines->written, edge.source));
    case 'T':
        return stpcpy(out, grn_names_at(&lines->written, edge.target));
    case 'W':
        return grn_format_float(out, edge.score);
    case 'X':
        return grn_format_float(out, sign ? copysignf(edge.score, (float)sign) : edge.score);
    case 'N':
        return grn_format_float(out, (float)sign);
    case 'L':
        return grn_format_float(out, edge.score / lines->net->edges[0].score);
    case '|':
        *out = lines->separator;
        return out + 1;
    case 'I':
        return stpcpy(out, interaction(edge));
    case 'C':
        return stpcpy(out, lines->net->directed ? "->" : "--");
    case 'A':
        return stpcpy(out, arrows[lines->net->directed][is_oriented]);
    case 'O':
        return stpcpy(out, is_oriented ? "true" : "false");
    default:
        *out = part;
        return out + 1;
    }
}

static char *put_line(const writer *lines, grn_edge edge, char *out)
{
    for (const char *part = lines->line; *part; part++)
        out = put_part(lines, *part, edge, out);
    return out;
}

enum { FLUSH_BYTES = 1 << 18, LINE_EXTRA = 256 };

static void write_edges(const writer *lines, bool both_ways, char *buffer, FILE *stream)
{
    char *end = buffer;
    for (size_t i = 0; i < lines->net->count && !ferror(stream); i++) {
        grn_edge edge = lines->net->edges[i];
        end = put_line(lines, edge, end);
        if (both_ways && !(edge.marks & GRN_ORIENTED))
            end = put_line(lines, (grn_edge){edge.target, edge.source, edge.score, {edge.marks}},
                           end);
        if (end - buffer >= FLUSH_BYTES || i + 1 == lines->net->count) {
            fwrite(buffer, 1, (size_t)(end - buffer), stream);
            end = buffer;
        }
    }
}

/* A line for each regulator, in the order of their names: it, a description, and its targets. */
static grn_status write_gene_sets(const writer *lines, grn_pool *pool, FILE *stream, grn_error *err)
{
    const grn_subnetwork *net = lines->net;
    size_t n = net->genes->count;
    uint32_t *order = GRN_NEW(pool, uint32_t, n);
    /* Chains of each regulator's edges, by 1 + their index. */
    size_t *first = GRN_NEW(pool, size_t, n), *next = GRN_NEW(pool, size_t, net->count);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t i = net->count; i-- > 0;) {
        next[i] = first[net->edges[i].source];
        first[net->edges[i].source] = i + 1;
    }
    grn_names_sort(net->genes, order);
    for (const uint32_t *gene = order; gene < order + n; gene++) {
        if (first[*gene] == 0)
            continue;
        fprintf(stream, "%s\tregulon", grn_names_at(&lines->written, *gene));
        for (size_t at = first[*gene]; at > 0; at = next[at - 1])
            fprintf(stream, "\t%s", grn_names_at(&lines->written, net->edges[at - 1].target));
        fputc('\n', stream);
    }
    return GRN_OK;
}

/* How much of a name the format can hold. */
static size_t writable_length(const layout *form, const char *name)
{
    if (!form->begin)
        return strcspn(name, form->name == bare_name ? "\t\r\n" : "");
    size_t length = 0;
    for (size_t step; (step = grn_character_length(name + length)) > 0;)
        length += step;
    return length;
}

static grn_status rewrite_names(writer *lines, const layout *form, const uint32_t *degrees,
                                char *buffer, grn_error *err)
{
    for (size_t gene = 0; gene < lines->net->genes->count; gene++) {
        const char *name = grn_names_at(lines->net->genes, gene);
        size_t writable = writable_length(form, name);
        if (degrees[gene] > 0 && name[writable])
            return GRN_FAIL(err, GRN_ERR_INPUT,
                            "this format cannot hold byte 0x%02X, which follows '%.*s' in a gene's "
                            "name: it is a control character, or is not UTF-8",
                            (unsigned char)name[writable], (int)writable, name);
        size_t length = (size_t)(form->name(buffer, name) - buffer);
        GRN_OR_RETURN(grn_names_add(&lines->written, buffer, length, err));
    }
    return GRN_OK;
}

grn_status grn_export(const grn_subnetwork *net, grn_export_format format, char separator,
                      FILE *stream, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    layout form = layouts[format];
    form.name = form.name == comma_field && separator == '\t' ? tab_field : form.name;
    /* GraphML's readers take no graph in which only some edges have a direction. */
    bool both_ways =
        format == GRN_BEELINE || (format == GRN_GRAPHML && !net->directed && net->is_regulator);
    writer lines = {.net = net, .line = form.line, .separator = separator};
    uint32_t *degrees = GRN_NEW(&pool, uint32_t, net->genes->count);
    char *buffer =
        GRN_NEW(&pool, char, FLUSH_BYTES + 2 * (NAME_GROWTH * net->genes->text_size + LINE_EXTRA));
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    grn_subnetwork_degrees(net, degrees);
    GRN_OR_CLEANUP(rewrite_names(&lines, &form, degrees, buffer, err));

    for (const char *at = form.header; *at; at++)
        fputc(*at == '|' ? separator : *at, stream);
    if (form.begin)
        form.begin(net, &lines.written, degrees, stream);
    if (format == GRN_GMT)
        status = write_gene_sets(&lines, &pool, stream, err);
    else if (lines.written.count > 0)
        write_edges(&lines, both_ways, buffer, stream);
    fputs(form.footer, stream);
cleanup:
    grn_names_free(&lines.written);
    grn_pool_free(&pool);
    return status;
}
