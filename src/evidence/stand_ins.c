/* A perturbed gene that was not measured enters the data as its own record of perturbation. */
#include <stdlib.h>
#include <string.h>

#include "core/format.h"
#include "evidence/perturbed.h"
#include "expression/match.h"

static grn_status resize(void *array, size_t count, size_t size, grn_error *err)
{
    void *grown = realloc(*(void **)array, count * size + 1);
    if (!grown)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory for the genes that were not measured");
    *(void **)array = grown;
    return GRN_OK;
}

static grn_status make_room(grn_expression *data, size_t n_genes, size_t n_cells, grn_error *err)
{
    size_t stored =
        grn_expression_stored(data) + (data->row_start ? n_cells : n_genes * data->n_samples);
    GRN_OR_RETURN(resize(&data->values, stored, sizeof *data->values, err));
    if (!data->row_start)
        return GRN_OK;
    GRN_OR_RETURN(resize(&data->sample_of, stored, sizeof *data->sample_of, err));
    return resize(&data->row_start, data->n_genes + n_genes + 1, sizeof *data->row_start, err);
}

static void append_gene(grn_expression *data, const perturbations *found, size_t gene)
{
    size_t at = grn_expression_stored(data);
    if (!data->row_start)
        memset(data->values + at, 0, data->n_samples * sizeof *data->values);
    for (const perturbation *item = found->items; item < found->items + found->count; item++) {
        if (item->gene != gene)
            continue;
        double value = item->kind == OVEREXPRESSION ? 1 : -1;
        if (data->row_start) {
            data->sample_of[at] = item->sample;
            data->values[at++] = value;
        } else {
            data->values[at + item->sample] = value;
        }
    }
    if (data->row_start)
        data->row_start[data->n_genes + 1] = at;
    data->n_genes++;
}

static void describe(job *run, const perturbations *found, const grn_names *unmeasured,
                     const grn_names *left_out, bool any_measured)
{
    size_t n_samples = 0;
    for (size_t i = 0; i < found->count; i++)
        n_samples += i == 0 || found->items[i].sample != found->items[i - 1].sample;
    grn_note(&run->notes, "%s values were forced, in %s samples",
             grn_describe_count(found->count).text, grn_describe_count(n_samples).text);
    if (left_out->count > 0)
        grn_warn(&run->notes, "passed over %s perturbed genes, which a filter left out: %s",
                 grn_describe_count(left_out->count).text,
                 grn_names_examples(left_out, NULL, left_out->count).text);
    if (unmeasured->count > 0)
        (any_measured ? grn_note : grn_warn)(
            &run->notes, "%s of the perturbed genes %s not in the data, and can only regulate: %s",
            any_measured ? grn_describe_count(unmeasured->count).text : "each",
            any_measured && unmeasured->count > 1 ? "are" : "is",
            grn_names_examples(unmeasured, NULL, unmeasured->count).text);
}

grn_status add_stand_ins(job *run, grn_expression *data, const grn_frame *interventions,
                         grn_error *err)
{
    if (!has_perturbations(interventions, &run->options))
        return GRN_OK;
    grn_status status;
    perturbations found = {0};
    grn_matcher read = {0};
    grn_names unmeasured = {0}, left_out = {0};
    size_t n_genes = data->n_genes;
    bool any_measured = false;
    GRN_OR_CLEANUP(perturbations_find(data, interventions, &run->options, &found, err));
    if (found.count == 0)
        GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_INPUT, "--%s marks no sample as perturbed",
                                interventions ? "interventions" : "perturbed"));
    for (size_t i = 0; i < found.count; i++)
        any_measured |= found.items[i].gene < n_genes;
    GRN_OR_CLEANUP(grn_matcher_init(&read, &data->genes_read, NULL, err));
    if (found.absent.count > 0)
        GRN_OR_CLEANUP(make_room(data, found.absent.count, found.count, err));
    for (size_t i = 0; i < found.absent.count; i++) {
        const char *name = grn_names_at(&found.absent, i);
        bool was_read = grn_matcher_knows(&read, name);
        GRN_OR_CLEANUP(grn_names_add(was_read ? &left_out : &unmeasured, name, SIZE_MAX, err));
        any_measured |= was_read;
        if (was_read)
            continue;
        GRN_OR_CLEANUP(grn_names_add(&data->genes, name, SIZE_MAX, err));
        append_gene(data, &found, n_genes + i);
    }
    /* Columns of numbers or of labels that name no gene are the likelier cause. */
    if (!any_measured && interventions && run->options.command == SAMPLE)
        GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_INPUT,
                                "--interventions: none of its genes (%s) is in the data",
                                grn_names_examples(&unmeasured, NULL, unmeasured.count).text));
    describe(run, &found, &unmeasured, &left_out, any_measured);
cleanup:
    grn_names_free(&unmeasured);
    grn_names_free(&left_out);
    grn_matcher_free(&read);
    perturbations_free(&found);
    return status;
}
