/* Edge lists from any tool: finds the columns, by their headings if there are any. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "core/format.h"
#include "output/output.h"
#include "results/readers.h"

typedef enum { SOURCE, TARGET, SCORE, SIGN, DIRECTED, P_VALUE, N_COLUMNS } column;

static const char SOURCE_HEADINGS[] =
    " source sourcegene sourcenode sourcegenesymbol regulator regulators regulatorgene "
    "regulatorygene regulatorvalues tf tfs tfname transcriptionfactor from fromnode parent gene1 "
    "genea node1 nodea protein1 ";
static const char TARGET_HEADINGS[] =
    " target targets targetgene targetnode targetgenesymbol targetname targetvalues tg "
    "regulatedgene to tonode child gene gene2 geneb node2 nodeb protein2 ";
static const char *const headings[N_COLUMNS] = {
    [SOURCE] = SOURCE_HEADINGS,
    [TARGET] = TARGET_HEADINGS,
    [SCORE] = " score weight edgeweight importance mi mivalues probability strength label ",
    [SIGN] = " sign mor mode effect type interaction regulation ",
    [DIRECTED] = " directed ",
    [P_VALUE] = " p pval pvalue padj q qval qvalue fdr rank "};
static const char ACTIVATING[] = " + activation activates activator positive up ";
static const char REPRESSING[] =
    " - repression represses repressor inhibition inhibits negative down ";

/* Whether the field is in a list " a b c ", apart from its letter case and punctuation. */
static bool is_one_of(grn_field field, const char *words)
{
    char word[32] = " ";
    size_t length = 1;
    if (field.length == 0 || field.length + 3 > sizeof word)
        return false;
    for (const char *at = field.text; *at; at++)
        if (field.length == 1 || !strchr(" _.-", *at))
            word[length++] = (char)tolower((unsigned char)*at);
    word[length] = ' ';
    return strstr(words, word) != NULL;
}

typedef struct {
    grn_records *records;
    network *net;
    size_t at[N_COLUMNS]; /* GRN_NOT_FOUND for those that it lacks. */
    bool is_sif;
    size_t n_unscored, n_negative, n_two_sided;
} list;

/* TRUE and FALSE are numbers here, as they are in R. */
static grn_cell read_value(const grn_records *records, size_t index, double *value)
{
    grn_field field = grn_field_at(records, index);
    grn_cell kind = grn_cell_read(field, records->decimal, value);
    if (kind == GRN_CELL_INFINITE)
        *value = field.text[0] == '-' ? -INFINITY : INFINITY;
    if (kind != GRN_CELL_TEXT || !is_one_of(field, " true false yes no "))
        return kind;
    *value = is_one_of(field, " true yes ");
    return GRN_CELL_NUMBER;
}

enum { COLUMNS_SEEN = 64, RECORDS_SEEN = 200 };

/* What a record's first fields hold, a bit for each. */
typedef struct {
    size_t width;
    uint64_t numbers, words;
} outline;

static outline outline_of(const grn_records *records)
{
    outline seen = {.width = records->n_fields};
    for (size_t i = 0; i < records->n_fields && i < COLUMNS_SEEN; i++) {
        double unused;
        grn_cell kind = read_value(records, i, &unused);
        bool is_word = kind == GRN_CELL_TEXT && !isdigit((unsigned char)records->fields[i].text[0]);
        seen.words |= (uint64_t)is_word << i;
        seen.numbers |= (uint64_t)(kind != GRN_CELL_TEXT && kind != GRN_CELL_MISSING) << i;
    }
    return seen;
}

static bool is_taken(const list *edges, size_t index)
{
    for (column kind = 0; kind < N_COLUMNS; kind++)
        if (edges->at[kind] == index)
            return true;
    return false;
}

static void match_headings(list *edges, size_t shift)
{
    const grn_records *header = edges->records;
    for (size_t i = header->n_fields; i-- > 0;)
        for (column kind = 0; kind < N_COLUMNS; kind++)
            if (is_one_of(header->fields[i], headings[kind]))
                edges->at[kind] = i + shift;
}

static void forget_columns(list *edges)
{
    for (column kind = 0; kind < N_COLUMNS; kind++)
        edges->at[kind] = GRN_NOT_FOUND;
}

/* Without headings, a score is the first number after the genes; a label or a sign in words is
 * the very next field. */
static void guess_values(list *edges, network_role role, uint64_t numbers, size_t width)
{
    size_t next =
        1 + (edges->at[SOURCE] > edges->at[TARGET] ? edges->at[SOURCE] : edges->at[TARGET]);
    size_t end = role == AS_TRUTH && next < width ? next + 1 : width;
    for (size_t i = next; i < end && i < COLUMNS_SEEN && edges->at[SCORE] == GRN_NOT_FOUND; i++)
        if (numbers >> i & 1 && !is_taken(edges, i))
            edges->at[SCORE] = i;
    if (edges->at[SIGN] == GRN_NOT_FOUND && next < width && !is_taken(edges, next))
        edges->at[SIGN] = next;
    if (edges->at[SCORE] != GRN_NOT_FOUND || role == AS_TRUTH)
        edges->at[P_VALUE] = GRN_NOT_FOUND;
    else
        edges->at[SCORE] = edges->at[P_VALUE];
}

/* The start of a list. */
typedef struct {
    outline first, second;
    uint64_t numbers; /* In any record after the first. */
    bool is_indented; /* The first field is empty: the heading of row numbers, or a blank column. */
    bool has_index;
    bool recurs; /* One of the first two fields comes again, as a gene does and no heading. */
} opening;

static grn_status look_ahead(list *edges, opening *seen, grn_error *err)
{
    grn_status status;
    grn_records *records = edges->records;
    grn_names leading = {0};
    grn_records_mark(records);
    GRN_OR_CLEANUP(grn_records_next(records, err));
    *seen = (opening){.first = outline_of(records),
                      .is_indented = records->n_fields > 2 && records->fields[0].length == 0};
    match_headings(edges, 0);
    for (size_t i = 0; i < 2; i++)
        GRN_OR_CLEANUP(grn_names_add(&leading, grn_field_at(records, seen->is_indented + i).text,
                                     SIZE_MAX, err));
    for (size_t count = 0; count < RECORDS_SEEN && records->n_fields; count++) {
        GRN_OR_CLEANUP(grn_records_next(records, err));
        if (count == 0) {
            seen->second = outline_of(records);
            seen->has_index = seen->is_indented && grn_field_at(records, 0).length > 0;
        }
        seen->numbers |= outline_of(records).numbers;
        for (size_t i = seen->is_indented; i < 2U + seen->is_indented && i < records->n_fields; i++)
            seen->recurs |=
                grn_names_find(&leading, records->fields[i].text, SIZE_MAX) != GRN_NOT_FOUND;
    }
cleanup:
    grn_records_rewind(records);
    grn_names_free(&leading);
    return status;
}

/* Leaves the first edge to be read next. */
static grn_status find_columns(list *edges, network_role role, grn_error *err)
{
    opening seen;
    GRN_OR_RETURN(look_ahead(edges, &seen, err));
    bool names_genes = edges->at[SOURCE] != GRN_NOT_FOUND && edges->at[TARGET] != GRN_NOT_FOUND;
    /* R writes row numbers under no heading. */
    size_t shift =
        seen.second.width == seen.first.width + 1 && seen.second.numbers & seen.first.words & 1;
    bool over_numbers =
        (seen.first.words << shift & seen.numbers) != 0 && !seen.first.numbers && !seen.recurs;
    bool has_header = names_genes || seen.has_index || over_numbers || shift;
    forget_columns(edges);
    if (has_header) {
        GRN_OR_RETURN(grn_records_next(edges->records, err));
        match_headings(edges, shift);
    }
    if (!names_genes) {
        edges->at[SOURCE] = seen.is_indented || shift;
        edges->at[TARGET] = edges->at[SOURCE] + 1;
    }
    size_t width = seen.first.width > seen.second.width ? seen.first.width : seen.second.width;
    guess_values(edges, role, seen.numbers | (has_header ? 0 : seen.first.numbers), width);
    return GRN_OK;
}

/* Such a "gene" shows that the file is some other table. */
static bool is_fraction(const grn_records *records, grn_field name)
{
    double value;
    return grn_cell_read(name, records->decimal, &value) == GRN_CELL_NUMBER &&
           value != floor(value);
}

static grn_status take_gene(list *edges, size_t index, uint32_t *gene, grn_error *err)
{
    grn_names *genes = &edges->net->genes;
    grn_field name = grn_field_at(edges->records, index);
    if (name.length == 0)
        return GRN_RECORD_FAIL(edges->records, err, "an edge needs two genes; column %zu has none",
                               index + 1);
    if (genes->count < 2 && is_fraction(edges->records, name))
        return GRN_RECORD_FAIL(edges->records, err,
                               "'%.40s' stands where a gene should: this is neither an edge list "
                               "nor a square matrix",
                               name.text);
    size_t found = grn_names_find(genes, name.text, name.length);
    *gene = (uint32_t)(found == GRN_NOT_FOUND ? genes->count : found);
    return found == GRN_NOT_FOUND ? grn_names_add(genes, name.text, name.length, err) : GRN_OK;
}

static int8_t read_sign(const list *edges)
{
    double value;
    if (read_value(edges->records, edges->at[SIGN], &value) == GRN_CELL_NUMBER)
        return (int8_t)((value > 0) - (value < 0));
    grn_field word = grn_field_at(edges->records, edges->at[SIGN]);
    return (int8_t)(is_one_of(word, ACTIVATING) - is_one_of(word, REPRESSING));
}

/* NaN if it is missing. */
static grn_status read_score(const list *edges, double *score, grn_error *err)
{
    const grn_records *records = edges->records;
    size_t index = edges->at[SCORE];
    if (index >= records->n_cells)
        return GRN_RECORD_FAIL(records, err, "the score or label in column %zu is lacking",
                               index + 1);
    grn_cell kind = read_value(records, index, score);
    if (kind == GRN_CELL_TEXT || kind == GRN_CELL_AMBIGUOUS)
        return grn_records_number(records, index, score, err);
    if (index == edges->at[P_VALUE])
        *score = -*score;
    return GRN_OK;
}

static grn_status take_edge(list *edges, size_t target_at, grn_error *err)
{
    grn_link link = {.score = 1};
    GRN_OR_RETURN(take_gene(edges, edges->at[SOURCE], &link.source, err));
    GRN_OR_RETURN(take_gene(edges, target_at, &link.target, err));
    if (edges->at[SCORE] != GRN_NOT_FOUND)
        GRN_OR_RETURN(read_score(edges, &link.score, err));
    if (isnan(link.score)) {
        edges->n_unscored++;
        return GRN_OK;
    }
    if (edges->at[SIGN] != GRN_NOT_FOUND)
        link.sign = read_sign(edges);
    double directed;
    link.two_sided =
        edges->at[DIRECTED] != GRN_NOT_FOUND &&
        read_value(edges->records, edges->at[DIRECTED], &directed) == GRN_CELL_NUMBER &&
        directed == 0;
    edges->n_negative += link.score < 0;
    edges->n_two_sided += link.two_sided;
    edges->net->has_signs |= link.sign != 0;
    return grn_links_add(&edges->net->links, link, err);
}

static grn_status take_line(list *edges, grn_error *err)
{
    if (!edges->is_sif)
        return take_edge(edges, edges->at[TARGET], err);
    for (size_t i = edges->at[TARGET]; i < edges->records->n_fields; i++)
        GRN_OR_RETURN(take_edge(edges, i, err));
    return GRN_OK;
}

static void comment_on(const list *edges, network_role role, const grn_notes *notes)
{
    const char *path = edges->net->path;
    if (edges->n_unscored > 0)
        grn_warn(notes, "%s: %s lines have no score or label, and are left out", path,
                 grn_describe_count(edges->n_unscored).text);
    if (role == AS_TRUTH)
        return;
    if (edges->at[SCORE] == GRN_NOT_FOUND)
        grn_warn(notes, "%s has no scores, so all of its edges tie", path);
    else if (edges->at[SCORE] == edges->at[P_VALUE])
        grn_note(notes, "%s: low values in column %zu are best, so they are negated", path,
                 edges->at[SCORE] + 1);
    else if (edges->n_negative > 0)
        grn_note(notes, "%s: %s scores are negative, and rank below the others", path,
                 grn_describe_count(edges->n_negative).text);
}

grn_status read_edge_list(grn_records *records, network_role role, const grn_notes *notes,
                          network *net, grn_error *err)
{
    grn_status status;
    list edges = {.records = records, .net = net, .is_sif = path_has_extension(net->path, ".sif")};
    forget_columns(&edges);
    if (edges.is_sif) {
        edges.at[SOURCE] = 0;
        edges.at[SIGN] = 1;
        edges.at[TARGET] = 2;
    } else {
        GRN_OR_RETURN(find_columns(&edges, role, err));
    }
    while ((status = grn_records_next(records, err)) == GRN_OK && records->n_fields)
        GRN_OR_RETURN(take_line(&edges, err));
    GRN_OR_RETURN(status);
    if (net->links.count == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: holds no edges", net->path);
    net->directed = edges.at[DIRECTED] != GRN_NOT_FOUND && edges.n_two_sided == 0;
    comment_on(&edges, role, notes);
    return GRN_OK;
}
