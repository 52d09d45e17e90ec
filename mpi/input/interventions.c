#include "input/interventions.h"

#include <strings.h>

#include "expression/columns.h"
#include "expression/match.h"
#include "input/file.h"

enum { SAMPLE_COLUMN, GENE_COLUMN, KIND_COLUMN, N_COLUMNS };
static const char *const headings[N_COLUMNS] = {"sample", "gene", "kind"};

typedef struct {
    grn_records records;
    size_t field_of[N_COLUMNS];
    grn_column columns[N_COLUMNS];
    grn_matcher samples;
    bool is_subset; /* So the file may name other samples too. */
} reader;

/* Leaves the first intervention as the present record. */
static grn_status find_columns(reader *from, grn_error *err)
{
    grn_records *records = &from->records;
    GRN_OR_RETURN(grn_records_next(records, err));
    for (size_t column = 0; column < N_COLUMNS; column++) {
        from->field_of[column] = GRN_NOT_FOUND;
        for (size_t i = 0; i < records->n_fields; i++)
            if (strcasecmp(records->fields[i].text, headings[column]) == 0)
                from->field_of[column] = i;
    }
    if (from->field_of[SAMPLE_COLUMN] != GRN_NOT_FOUND &&
        from->field_of[GENE_COLUMN] != GRN_NOT_FOUND)
        return grn_records_next(records, err);
    for (size_t column = 0; column < N_COLUMNS; column++)
        from->field_of[column] = column;
    if (records->n_fields >= KIND_COLUMN && records->n_fields <= N_COLUMNS &&
        grn_matcher_knows(&from->samples, records->fields[0].text))
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT, "%s: interventions need the columns 'sample' and 'gene'",
                    records->name);
}

static grn_status take_intervention(reader *from, grn_error *err)
{
    const grn_names *samples = from->samples.known;
    grn_field sample = grn_field_at(&from->records, from->field_of[SAMPLE_COLUMN]);
    if (grn_matcher_find(&from->samples, sample.text) == GRN_NOT_FOUND)
        return from->is_subset
                   ? GRN_OK
                   : GRN_RECORD_FAIL(&from->records, err,
                                     "there is no sample '%.80s'; the samples are %s", sample.text,
                                     grn_names_examples(samples, NULL, samples->count).text);
    for (size_t i = 0; i < N_COLUMNS; i++)
        GRN_OR_RETURN(grn_column_append(&from->columns[i],
                                        grn_field_at(&from->records, from->field_of[i]).text, err));
    return GRN_OK;
}

grn_status interventions_read(const job *run, const grn_expression *data, grn_frame *table,
                              grn_error *err)
{
    grn_status status;
    reader from = {.is_subset = run->options.where || run->options.by};
    GRN_OR_CLEANUP(input_open_text(run->options.interventions, GRN_TEXT_TABLE, &from.records, err));
    GRN_OR_CLEANUP(grn_matcher_init(&from.samples, &data->samples, NULL, err));
    GRN_OR_CLEANUP(find_columns(&from, err));
    while (from.records.n_fields > 0) {
        GRN_OR_CLEANUP(take_intervention(&from, err));
        GRN_OR_CLEANUP(grn_records_next(&from.records, err));
    }
    for (size_t i = 0; i < N_COLUMNS; i++)
        GRN_OR_CLEANUP(grn_frame_take(table, headings[i], &from.columns[i], err));
cleanup:
    for (size_t i = 0; i < N_COLUMNS; i++)
        grn_column_free(&from.columns[i]);
    grn_matcher_free(&from.samples);
    grn_records_close(&from.records);
    return status;
}
