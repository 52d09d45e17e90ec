/* libFuzzer's entry to every text parser. The first byte picks one, and its settings. */
#include <math.h>
#include <stdlib.h>

#include "expression/filter.h"
#include "expression/match.h"
#include "support/text.h"
#include "text/annotations.h"
#include "text/dataset.h"
#include "text/gene_names.h"

static void read_metadata(grn_records *records)
{
    grn_error err;
    bool keep[3];
    grn_expression data = {0};
    grn_choice choice = {.where = "a=x,y;b!=NA", .metadata_name = "metadata"};
    grn_number_names(&data.samples, 3, &err);
    if (grn_read_annotations(records, &(grn_notes){0}, &choice.metadata, &err) == GRN_OK)
        grn_choose_samples(&choice, 0, &data, keep, NULL, &err);
    grn_frame_free(&choice.metadata);
    grn_expression_free(&data);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void check_matrix(const grn_expression *data)
{
    require(data->genes.count == data->n_genes && data->samples.count == data->n_samples);
    for (size_t gene = 0; gene < data->n_genes; gene++) {
        grn_gene_cells cells = grn_expression_cells(data, gene);
        for (size_t i = 0; i < cells.count; i++) {
            require(grn_cell_sample(cells, i) < data->n_samples);
            require(i == 0 || grn_cell_sample(cells, i - 1) < grn_cell_sample(cells, i));
            require(!data->labels.count || !(cells.values[i] >= (double)data->labels.count));
        }
    }
}

static void prepare(grn_expression *data, unsigned settings)
{
    grn_error err;
    check_matrix(data);
    if (data->labels.count || grn_merge_duplicates(data, 1 + settings % 2, NULL, &err) != GRN_OK)
        return;
    grn_survey survey = grn_survey_of(data);
    if (!isfinite(survey.low) || !isfinite(survey.high))
        return;
    grn_transforming how =
        grn_transforming_for(grn_scale_of(data, &survey), 1 + settings / 2 % 4, data->n_genes);
    if (grn_transform_apply(data, &survey, &how, NULL, NULL, &err) == GRN_OK &&
        grn_keep_most_variable(data, 3, &err) == GRN_OK)
        check_matrix(data);
}

static void read_data(grn_records *records, unsigned settings)
{
    grn_error err;
    grn_dataset dataset = {0};
    grn_reading reading = {.genes_in = settings % 3,
                           .accepts_labels = settings % 5,
                           .max_bytes = 1e8,
                           .choice = &(grn_choice){.where = settings % 7 ? NULL : "kind!=u;x>0"}};
    bool is_market = grn_is_matrix_market(records);
    grn_number_names(&dataset.data.genes, is_market ? 4 : 0, &err);
    grn_number_names(&dataset.data.samples, is_market ? 9 : 0, &err);
    if ((is_market ? grn_read_matrix_market : grn_read_table)(records, &reading, &dataset, &err) ==
            GRN_OK &&
        grn_settle_gene_names(&dataset.data, NULL, NULL, &err) == GRN_OK)
        prepare(&dataset.data, settings);
    grn_expression_free(&dataset.data);
}

static grn_status take_row(void *names, size_t row, const double *values, grn_error *err)
{
    (void)err;
    size_t count = ((const grn_names *)names)->count;
    require(row < count && !isinf(values[count - 1]));
    return GRN_OK;
}

static void read_square(grn_records *records)
{
    grn_error err;
    grn_names names = {0};
    if (grn_square_header(records, &names, &err) == GRN_OK && names.count > 0)
        grn_square_rows(records, &names, take_row, &names, &err);
    grn_names_free(&names);
}

static void read_list(grn_records *records)
{
    grn_error err;
    grn_names known = {0}, list = {0};
    grn_matcher matcher = {0};
    bool is_listed[2];
    grn_names_add(&known, "A", 1, &err);
    grn_names_add(&known, "b 1", 3, &err);
    if (grn_read_list(records, &known, NULL, &list, &err) == GRN_OK &&
        grn_matcher_init(&matcher, &known, NULL, &err) == GRN_OK)
        grn_match_names(&matcher, &list, is_listed);
    grn_matcher_free(&matcher);
    grn_names_free(&known);
    grn_names_free(&list);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return 0;
    enum { SQUARE = 'S', LIST = 'L', METADATA = 'M' };
    grn_error err;
    grn_records records;
    memory_text text = {(const char *)bytes + 1, size - 1, SIZE_MAX};
    if (grn_records_open(&records, memory_source(&text),
                         *bytes == LIST ? GRN_TEXT_LIST : GRN_TEXT_TABLE, &err) == GRN_OK) {
        if (*bytes == SQUARE)
            read_square(&records);
        else if (*bytes == LIST)
            read_list(&records);
        else if (*bytes == METADATA)
            read_metadata(&records);
        else
            read_data(&records, *bytes);
    }
    grn_records_close(&records);
    return 0;
}
