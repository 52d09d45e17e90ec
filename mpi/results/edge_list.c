/* Edge lists from any tool. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/format.h"
#include "output/output.h"
#include "results/list_layout.h"
#include "results/readers.h"

typedef struct {
    grn_records *records;
    const network_reading *reading;
    network *net;
    list_layout layout;
    bool is_sif;
    size_t further[COLUMNS_SEEN], value_capacity; /* Where net->columns are in the file. */
    bool *regulates;
    size_t regulates_capacity, n_nameless;
} list;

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
                               "nor a matrix of edges",
                               name.text);
    size_t found = grn_names_find(genes, name.text, name.length);
    *gene = (uint32_t)(found == GRN_NOT_FOUND ? genes->count : found);
    if (found != GRN_NOT_FOUND)
        return GRN_OK;
    GRN_OR_RETURN(grn_reserve(&edges->regulates, &edges->regulates_capacity, genes->count + 1,
                              sizeof(bool), err));
    edges->regulates[genes->count] = false;
    return grn_names_add(genes, name.text, name.length, err);
}

/* NaN if it is missing. */
static grn_status read_score(const list *edges, double *score, grn_error *err)
{
    const grn_records *records = edges->records;
    size_t index = edges->layout.at[SCORE];
    if (index >= records->n_cells)
        return GRN_RECORD_FAIL(records, err, "the score or label in column %zu is lacking",
                               index + 1);
    grn_cell kind = list_value(records, index, score);
    if (kind == GRN_CELL_TEXT || kind == GRN_CELL_AMBIGUOUS)
        return grn_records_number(records, index, score, err);
    if (index == edges->layout.at[P_VALUE])
        *score = -*score;
    /* Our own scores were floats, and must add up and tie as they do from HDF5. */
    if (edges->layout.is_own)
        *score = (float)*score;
    return GRN_OK;
}

static grn_status take_further(list *edges, grn_error *err)
{
    network *net = edges->net;
    size_t n = net->columns.count, first = net->links.count * n;
    if (first + n > edges->value_capacity)
        GRN_OR_RETURN(grn_reserve(&net->column_values, &edges->value_capacity, first + n,
                                  sizeof *net->column_values, err));
    for (size_t i = 0; i < n; i++)
        list_value(edges->records, edges->further[i], &net->column_values[first + i]);
    return GRN_OK;
}

static grn_status take_edge(list *edges, size_t target_at, grn_error *err)
{
    const grn_records *records = edges->records;
    const size_t *at = edges->layout.at;
    /* A database that gives IDs and symbols lacks a symbol for some. */
    if (edges->layout.chose_genes &&
        !(grn_field_at(records, at[SOURCE]).length && grn_field_at(records, target_at).length)) {
        edges->n_nameless++;
        return GRN_OK;
    }
    double directed = NAN;
    grn_link link = {.score = 1};
    GRN_OR_RETURN(take_gene(edges, at[SOURCE], &link.source, err));
    GRN_OR_RETURN(take_gene(edges, target_at, &link.target, err));
    if (at[SCORE] != GRN_NOT_FOUND)
        GRN_OR_RETURN(read_score(edges, &link.score, err));
    if (at[DIRECTED] != GRN_NOT_FOUND)
        list_value(records, at[DIRECTED], &directed);
    link.two_sided = directed == 0;
    link.sign = (int8_t)(list_sign(records, at[SIGN]) - (list_sign(records, at[INHIBITS]) > 0));
    edges->regulates[link.source] = true;
    edges->regulates[link.target] |= list_sign(records, at[TARGET_REGULATES]) > 0;
    GRN_OR_RETURN(take_further(edges, err));
    return grn_links_add(&edges->net->links, link, err);
}

static grn_status take_line(list *edges, grn_error *err)
{
    if (!edges->is_sif)
        return take_edge(edges, edges->layout.at[TARGET], err);
    for (size_t i = edges->layout.at[TARGET]; i < edges->records->n_fields; i++)
        GRN_OR_RETURN(take_edge(edges, i, err));
    return GRN_OK;
}

static grn_status find_layout(list *edges, grn_error *err)
{
    list_layout *layout = &edges->layout;
    if (edges->is_sif) {
        for (list_column kind = 0; kind < N_COLUMNS; kind++)
            layout->at[kind] = GRN_NOT_FOUND;
        layout->at[SOURCE] = 0;
        layout->at[SIGN] = 1;
        layout->at[TARGET] = 2;
        return GRN_OK;
    }
    GRN_OR_RETURN(list_layout_find(edges->records, edges->reading, layout, err));
    for (size_t i = 0; i < COLUMNS_SEEN; i++) {
        if (!(layout->numbers >> i & 1))
            continue;
        edges->further[edges->net->columns.count] = i;
        const char *heading = i < layout->headings.count ? grn_names_at(&layout->headings, i) : "";
        GRN_OR_RETURN(grn_names_add(&edges->net->columns, heading, SIZE_MAX, err));
    }
    return GRN_OK;
}

static bool holds_only_signs(const grn_links *links)
{
    for (size_t i = 0; i < links->count; i++)
        if (fabs(links->items[i].score) > 0 && fabs(links->items[i].score) != 1)
            return false;
    return true;
}

/* The first number after the genes may be only a sign or a flag, with the weight further on. That
 * shows only at the end, since a ranked list may start with many ties. */
static void revise_score(list *edges)
{
    network *net = edges->net;
    size_t n = net->columns.count, best = n;
    if (!edges->layout.guessed_score || !holds_only_signs(&net->links))
        return;
    for (size_t i = 0; i < net->links.count * n; i++)
        if (net->column_values[i] > floor(net->column_values[i]) && i % n < best)
            best = i % n;
    if (best == n || list_is_p_value(grn_names_at(&net->columns, best)))
        return;
    bool are_signs = false;
    for (size_t i = 0; i < net->links.count; i++)
        are_signs |= net->links.items[i].score < 0;
    for (size_t i = 0; i < net->links.count; i++) {
        grn_link *link = &net->links.items[i];
        if (are_signs && link->sign == 0)
            link->sign = (int8_t)((link->score > 0) - (link->score < 0));
        link->score = net->column_values[i * n + best];
    }
    edges->layout.at[SCORE] = edges->further[best];
}

/* Regulators are far fewer than their targets, which tells if a guess has them backwards. */
static void comment_on_genes(const list *edges, size_t n_targets)
{
    const list_layout *layout = &edges->layout;
    const network_reading *reading = edges->reading;
    size_t n_sources = 0;
    for (size_t gene = 0; gene < edges->net->genes.count; gene++)
        n_sources += edges->regulates[gene];
    bool is_doubtful = layout->guessed_genes && n_sources >= 20 && n_sources > 3 * n_targets;
    if (layout->guessed_genes || layout->chose_genes)
        (is_doubtful ? grn_warn : grn_note)(
            reading->notes, "%s: edges are taken to go from %s to %s%s; %s", edges->net->path,
            list_label(layout, layout->at[SOURCE]).text,
            list_label(layout, layout->at[TARGET]).text,
            is_doubtful ? ", which makes far more regulators than targets" : "",
            network_advice(reading).text);
    if (edges->n_nameless > 0)
        grn_warn(reading->notes, "%s: %s lines lack a gene's name, and are left out",
                 edges->net->path, grn_describe_count(edges->n_nameless).text);
}

static void comment_on_scores(const list *edges)
{
    const network *net = edges->net;
    const list_layout *layout = &edges->layout;
    const grn_notes *notes = edges->reading->notes;
    size_t n_negative = 0, n_tied = 0;
    for (size_t i = 0; i < net->links.count; i++) {
        n_negative += net->links.items[i].score < 0;
        n_tied += net->links.items[i].score == net->links.items[0].score;
    }
    if (layout->guessed_score && (layout->numbers || layout->headings.count))
        grn_note(notes, "%s: the scores are taken from %s", net->path,
                 list_label(layout, layout->at[SCORE]).text);
    if (edges->reading->role == AS_WEIGHTS && layout->at[SCORE] == GRN_NOT_FOUND)
        grn_note(notes, "%s has no weights, so each edge weighs 1", net->path);
    if (edges->reading->role != AS_PREDICTION)
        return;
    if (layout->at[SCORE] == GRN_NOT_FOUND)
        grn_warn(notes, "%s has no scores, so all of its edges tie", net->path);
    else if (n_tied == net->links.count && n_tied > 1 && !layout->is_own)
        grn_warn(notes, "%s: every score is %g, so all of its edges tie", net->path,
                 net->links.items[0].score);
    else if (layout->at[SCORE] == layout->at[P_VALUE])
        grn_note(notes, "%s: low values in column %zu are best, so they are negated", net->path,
                 layout->at[SCORE] + 1);
    else if (n_negative > 0)
        grn_note(notes, "%s: %s scores are negative, and rank below the others", net->path,
                 grn_describe_count(n_negative).text);
}

static grn_status sum_up(list *edges, grn_error *err)
{
    network *net = edges->net;
    const list_layout *layout = &edges->layout;
    size_t n_unscored = network_drop_unscored(net), n_two_sided = 0, n_targets = 0;
    if (net->links.count == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: holds no edges", net->path);
    bool *marks = GRN_NEW(&net->pool, bool, net->genes.count);
    GRN_OR_RETURN(grn_pool_status(&net->pool, err));
    for (const grn_link *link = net->links.items; link < net->links.items + net->links.count;
         link++) {
        n_two_sided += link->two_sided;
        n_targets += !marks[link->target];
        marks[link->target] = true;
        net->has_signs |= link->sign != 0;
    }
    if (layout->at[TARGET_REGULATES] != GRN_NOT_FOUND)
        net->is_regulator = memcpy(marks, edges->regulates, net->genes.count * sizeof *marks);
    net->is_own = layout->is_own;
    net->is_posterior = net->is_own && network_column(net, "adjacency") != GRN_NOT_FOUND;
    net->directed = layout->at[DIRECTED] != GRN_NOT_FOUND && n_two_sided == 0;
    net->partly_directed = n_two_sided > 0 && n_two_sided < net->links.count;
    comment_on_genes(edges, n_targets);
    if (n_unscored > 0)
        grn_warn(edges->reading->notes, "%s: %s lines have no score or label, and are left out",
                 net->path, grn_describe_count(n_unscored).text);
    comment_on_scores(edges);
    return GRN_OK;
}

grn_status read_edge_list(grn_records *records, const network_reading *reading, network *net,
                          grn_error *err)
{
    grn_status status;
    list edges = {.records = records,
                  .reading = reading,
                  .net = net,
                  .is_sif = path_has_extension(net->path, ".sif") && !reading->columns};
    GRN_OR_CLEANUP(find_layout(&edges, err));
    while ((status = grn_records_next(records, err)) == GRN_OK && records->n_fields)
        GRN_OR_CLEANUP(take_line(&edges, err));
    GRN_OR_CLEANUP(status);
    if (reading->role != AS_TRUTH)
        revise_score(&edges);
    status = sum_up(&edges, err);
cleanup:
    grn_names_free(&edges.layout.headings);
    free(edges.regulates);
    return status;
}
