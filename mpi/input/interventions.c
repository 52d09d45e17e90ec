#include "input/interventions.h"

#include <strings.h>

#include "core/format.h"
#include "expression/match.h"
#include "input/file.h"
#include "links/named.h"

typedef struct {
    grn_records records;
    size_t sample_at, gene_at;
    grn_matcher samples, genes;
    grn_names unknown;
    bool *is_forced;
    size_t n_forced;
    bool is_subset; /* So the file may name other samples too. */
} reader;

/* Leaves the first intervention as the present record. */
static grn_status find_columns(reader *from, grn_error *err)
{
    grn_records *records = &from->records;
    from->sample_at = from->gene_at = GRN_NOT_FOUND;
    GRN_OR_RETURN(grn_records_next(records, err));
    for (size_t i = 0; i < records->n_fields; i++) {
        from->sample_at = strcasecmp(records->fields[i].text, "sample") == 0 ? i : from->sample_at;
        from->gene_at = strcasecmp(records->fields[i].text, "gene") == 0 ? i : from->gene_at;
    }
    if (from->sample_at != GRN_NOT_FOUND && from->gene_at != GRN_NOT_FOUND)
        return grn_records_next(records, err);
    from->sample_at = 0;
    from->gene_at = 1;
    if (records->n_fields == 2 && grn_matcher_knows(&from->samples, records->fields[0].text))
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT, "%s: interventions need the columns 'sample' and 'gene'",
                    records->name);
}

static grn_status take_intervention(reader *from, grn_error *err)
{
    const grn_names *samples = from->samples.known;
    grn_field name = grn_field_at(&from->records, from->gene_at);
    grn_field sample = grn_field_at(&from->records, from->sample_at);
    size_t s = grn_matcher_find(&from->samples, sample.text);
    if (s == GRN_NOT_FOUND && from->is_subset)
        return GRN_OK;
    if (s == GRN_NOT_FOUND)
        return GRN_RECORD_FAIL(&from->records, err,
                               "there is no sample '%.80s'; the samples are %s", sample.text,
                               grn_names_examples(samples, NULL, samples->count).text);
    double unused;
    size_t gene = grn_matcher_find(&from->genes, name.text);
    if (gene != GRN_NOT_FOUND) {
        from->n_forced += !from->is_forced[gene * samples->count + s];
        from->is_forced[gene * samples->count + s] = true;
    } else if (grn_names_find(&from->unknown, name.text, name.length) == GRN_NOT_FOUND &&
               grn_cell_read(name, 0, &unused) != GRN_CELL_MISSING) {
        return grn_names_add(&from->unknown, name.text, name.length, err);
    }
    return GRN_OK;
}

static grn_status read_file(job *run, const grn_expression *data, reader *from, grn_error *err)
{
    grn_status status;
    const char *path = run->options.interventions;
    GRN_OR_CLEANUP(input_open_text(path, GRN_TEXT_TABLE, &from->records, err));
    GRN_OR_CLEANUP(grn_matcher_init(&from->samples, &data->samples, NULL, err));
    GRN_OR_CLEANUP(grn_matcher_init(&from->genes, &data->genes, &data->genes_read, err));
    GRN_OR_CLEANUP(find_columns(from, err));
    while (from->records.n_fields > 0) {
        GRN_OR_CLEANUP(take_intervention(from, err));
        GRN_OR_CLEANUP(grn_records_next(&from->records, err));
    }
    GRN_OR_CLEANUP(
        grn_tell_unknown_genes(&run->notes, path, &from->unknown, from->n_forced > 0, err));
    grn_note(&run->notes, "%s: %s values were forced", path,
             grn_describe_count(from->n_forced).text);
cleanup:
    grn_names_free(&from->unknown);
    grn_matcher_free(&from->samples);
    grn_matcher_free(&from->genes);
    grn_records_close(&from->records);
    return status;
}

grn_status interventions_read(job *run, input *in, grn_problem *problem, grn_error *err)
{
    if (!run->options.interventions)
        return GRN_OK;
    size_t cells = in->data.n_genes * in->data.n_samples;
    reader from = {.is_forced = GRN_NEW(&in->pool, bool, cells), .is_subset = run->options.where};
    JOB_OR_RETURN(run, grn_pool_status(&in->pool, err));
    JOB_OR_RETURN(run, job_is_root(run) ? read_file(run, &in->data, &from, err) : GRN_OK);
    team_broadcast(&run->team, from.is_forced, cells, 0);
    problem->is_forced = from.is_forced;
    return GRN_OK;
}
