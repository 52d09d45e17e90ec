#include "evidence/perturbed.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "expression/columns.h"
#include "expression/match.h"
#include "grapnel/samples.h"
#include "text/text.h"

/* What stands between the genes of one label, as in KLF1+MAP2K6. */
#define JOINERS "+|;,&"

typedef struct {
    const grn_expression *data;
    perturbations *found;
    grn_matcher genes, samples;
    grn_names controls, parts;
    grn_factor labels;
} finder;

static bool is_missing(const char *name)
{
    double unused;
    return grn_cell_read((grn_field){name, strlen(name)}, 0, &unused) == GRN_CELL_MISSING;
}

static grn_status add(finder *from, size_t sample, const char *name, perturbation_kind kind,
                      grn_error *err)
{
    perturbations *found = from->found;
    if (is_missing(name) || grn_names_find_any_case(&from->controls, name) != GRN_NOT_FOUND)
        return GRN_OK;
    size_t gene = grn_matcher_find(&from->genes, name);
    if (gene == GRN_NOT_FOUND) {
        if (grn_names_find_any_case(&found->absent, name) == GRN_NOT_FOUND)
            GRN_OR_RETURN(grn_names_add(&found->absent, name, SIZE_MAX, err));
        gene = from->data->n_genes + grn_names_find_any_case(&found->absent, name);
    }
    GRN_OR_RETURN(
        grn_reserve(&found->items, &found->capacity, found->count + 1, sizeof *found->items, err));
    found->items[found->count++] = (perturbation){(uint32_t)sample, (uint32_t)gene, kind};
    return GRN_OK;
}

static grn_status kind_of(const char *text, perturbation_kind *kind, grn_error *err)
{
    static const char *const spellings[] = {[KNOCKOUT] = " knockout ko deletion crisprko ",
                                            [KNOCKDOWN] = " knockdown kd rnai sirna shrna crispri ",
                                            [OVEREXPRESSION] =
                                                " overexpression overexpressed oe crispra "};
    char word[24] = " ";
    size_t length = 1;
    for (const char *at = text; *at && length + 2 < sizeof word; at++)
        if (!strchr(" -_", *at))
            word[length++] = (char)tolower((unsigned char)*at);
    word[length] = ' ';
    for (*kind = OVEREXPRESSION; *kind > KIND_UNKNOWN; (*kind)--)
        if (strstr(spellings[*kind], word))
            return GRN_OK;
    return is_missing(text) ? GRN_OK
                            : GRN_FAIL(err, GRN_ERR_INPUT,
                                       "the kind '%.60s' is not knockout, knockdown or "
                                       "overexpression",
                                       text);
}

static const char *table_name(const options *values)
{
    return values->interventions ? values->interventions : "the table of interventions";
}

static const char *cell(const grn_frame *table, const char *heading, size_t row, grn_phrase *room)
{
    const grn_column *column = grn_frame_column(table, heading);
    return column && row < column->count ? grn_column_text(column, row, room) : "";
}

static grn_status count_rows(const grn_frame *table, size_t *count, grn_error *err)
{
    const grn_column *samples = grn_frame_column(table, "sample");
    *count = samples ? samples->count : 0;
    return samples && grn_frame_column(table, "gene")
               ? GRN_OK
               : GRN_FAIL(err, GRN_ERR_INPUT, "interventions need the columns 'sample' and 'gene'");
}

static grn_status read_table(finder *from, const grn_frame *table, grn_error *err)
{
    size_t n_rows;
    grn_phrase room;
    GRN_OR_RETURN(count_rows(table, &n_rows, err));
    GRN_OR_RETURN(grn_matcher_init(&from->samples, &from->data->samples, NULL, err));
    for (size_t row = 0; row < n_rows; row++) {
        size_t sample = grn_matcher_find(&from->samples, cell(table, "sample", row, &room));
        if (sample == GRN_NOT_FOUND || is_missing(cell(table, "gene", row, &room)))
            continue;
        perturbation_kind kind;
        if (kind_of(cell(table, "kind", row, &room), &kind, err) != GRN_OK &&
            grn_names_find_any_case(&from->controls, cell(table, "gene", row, &room)) ==
                GRN_NOT_FOUND)
            return GRN_ERR_INPUT;
        GRN_OR_RETURN(add(from, sample, cell(table, "gene", row, &room), kind, err));
    }
    return GRN_OK;
}

/* Leaves the label's genes in from->parts. */
static grn_status split_label(finder *from, const char *label, grn_error *err)
{
    grn_names_free(&from->parts);
    const char *joiners = grn_matcher_knows(&from->genes, label) ? "" : JOINERS;
    for (const char *at = label; *(at += strspn(at, " " JOINERS));) {
        size_t length = strcspn(at, joiners), kept = length;
        while (at[kept - 1] == ' ')
            kept--;
        GRN_OR_RETURN(grn_names_add(&from->parts, at, kept, err));
        at += length;
    }
    return GRN_OK;
}

static grn_status read_labels(finder *from, const options *values, grn_error *err)
{
    const grn_factor *labels = &from->labels;
    GRN_OR_RETURN(grn_sample_factor_with_gaps(from->data, values->perturbed, &from->labels, err));
    size_t n_typed = from->controls.count, level;
    for (size_t i = 0; i < n_typed; i++) {
        if (is_missing(grn_names_at(&from->controls, i)))
            continue;
        GRN_OR_RETURN(grn_factor_level(labels, values->perturbed, grn_names_at(&from->controls, i),
                                       &level, err));
        GRN_OR_RETURN(
            grn_names_add(&from->controls, grn_names_at(&labels->levels, level), SIZE_MAX, err));
    }
    for (size_t sample = 0; sample < from->data->n_samples; sample++) {
        if (labels->level_of[sample] == GRN_NO_LEVEL)
            continue;
        const char *label = grn_names_at(&labels->levels, labels->level_of[sample]);
        if (grn_names_find(&from->controls, label, SIZE_MAX) != GRN_NOT_FOUND)
            continue;
        GRN_OR_RETURN(split_label(from, label, err));
        for (size_t i = 0; i < from->parts.count; i++)
            GRN_OR_RETURN(add(from, sample, grn_names_at(&from->parts, i), KIND_UNKNOWN, err));
    }
    return GRN_OK;
}

static int compare_items(const void *left, const void *right)
{
    const perturbation *a = left, *b = right;
    if (a->sample != b->sample)
        return a->sample < b->sample ? -1 : 1;
    return a->gene != b->gene ? (a->gene < b->gene ? -1 : 1) : (int)b->kind - (int)a->kind;
}

static void sort_items(perturbations *found)
{
    size_t count = 0;
    if (found->count > 0)
        qsort(found->items, found->count, sizeof *found->items, compare_items);
    for (const perturbation *item = found->items;
         count < found->count && item < found->items + found->count; item++)
        if (count == 0 || item->sample != found->items[count - 1].sample ||
            item->gene != found->items[count - 1].gene)
            found->items[count++] = *item;
    found->count = count;
}

grn_status perturbations_find(const grn_expression *data, const grn_frame *interventions,
                              const options *values, perturbations *found, grn_error *err)
{
    if (!has_perturbations(interventions, values))
        return GRN_OK;
    if (values->perturbed && !values->control)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "--perturbed needs --control, the label of the samples that were left "
                        "alone; give NA if they have none");
    grn_status status;
    finder from = {data, .found = found};
    GRN_OR_CLEANUP(grn_matcher_init(&from.genes, &data->genes, &data->genes_read, err));
    if (values->control)
        GRN_OR_CLEANUP(grn_names_split(&from.controls, values->control, err));
    if (values->perturbed)
        GRN_OR_CLEANUP(read_labels(&from, values, err));
    if (interventions && (status = read_table(&from, interventions, err)) != GRN_OK)
        grn_error_prefix(err, "%s", table_name(values));
    sort_items(found);
cleanup:
    grn_matcher_free(&from.genes);
    grn_matcher_free(&from.samples);
    grn_names_free(&from.controls);
    grn_names_free(&from.parts);
    grn_factor_free(&from.labels);
    return status;
}

void perturbations_free(perturbations *found)
{
    free(found->items);
    grn_names_free(&found->absent);
    *found = (perturbations){0};
}

grn_status check_intervened_samples(const grn_expression *data, const grn_frame *interventions,
                                    const options *values, grn_error *err)
{
    if (!interventions || values->where || values->by)
        return GRN_OK;
    grn_status status;
    grn_matcher samples = {0};
    size_t n_rows;
    grn_phrase room;
    GRN_OR_CLEANUP(count_rows(interventions, &n_rows, err));
    GRN_OR_CLEANUP(grn_matcher_init(&samples, &data->samples, NULL, err));
    for (size_t row = 0; row < n_rows; row++) {
        const char *name = cell(interventions, "sample", row, &room);
        if (grn_matcher_find(&samples, name) == GRN_NOT_FOUND)
            GRN_OR_CLEANUP(
                GRN_FAIL(err, GRN_ERR_INPUT, "%s: there is no sample '%.80s'; the samples are %s",
                         table_name(values), name,
                         grn_names_examples(&data->samples, NULL, data->n_samples).text));
    }
cleanup:
    grn_matcher_free(&samples);
    return status;
}
