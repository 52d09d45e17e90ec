#include "input/read.h"

#include <math.h>
#include <sys/stat.h>

#include "input/file.h"
#include "input/formats.h"
#include "output/output.h"
#include "run/memory.h"

static grn_status read_any(const char *path, const char *layer, const grn_reading *reading,
                           grn_dataset *dataset, grn_error *err)
{
    if (input_is_hdf5(path))
        return read_hdf5(path, layer, reading, dataset, err);
    char matrix[PATH_MAX];
    struct stat about;
    bool is_folder = stat(path, &about) == 0 && S_ISDIR(about.st_mode);
    if (is_folder)
        GRN_OR_RETURN(tenx_find_matrix(path, matrix, err));
    grn_records records;
    grn_status status = input_open_text(is_folder ? matrix : path, GRN_TEXT_TABLE, &records, err);
    if (status == GRN_OK && layer)
        status =
            GRN_FAIL(err, GRN_ERR_USAGE, "%s: --layer has no effect: text has no layers", path);
    else if (status == GRN_OK && grn_is_matrix_market(&records))
        status = tenx_read_matrix(&records, reading, dataset, err);
    else if (status == GRN_OK &&
             (is_folder || path_has_extension(path, ".mtx") || path_has_extension(path, ".mtx.gz")))
        status =
            GRN_FAIL(err, GRN_ERR_INPUT, "%s: line 1 is not a Matrix Market banner", records.name);
    else if (status == GRN_OK)
        status = grn_read_table(&records, reading, dataset, err);
    grn_records_close(&records);
    return status;
}

static grn_status refuse_infinity(const char *path, const grn_expression *data, grn_error *err)
{
    for (size_t gene = 0; gene < data->n_genes; gene++) {
        grn_gene_cells cells = grn_expression_cells(data, gene);
        for (size_t i = 0; i < cells.count; i++)
            if (isinf(cells.values[i]))
                return GRN_FAIL(err, GRN_ERR_INPUT,
                                "%s: gene '%.60s' is infinite in sample '%.60s'; replace the value "
                                "with a number, or with NaN",
                                path, grn_names_at(&data->genes, gene),
                                grn_names_at(&data->samples, grn_cell_sample(cells, i)));
    }
    return GRN_OK;
}

/* Tools also export values that they have already normalised in the formats meant for counts. */
static void settle_scale(grn_dataset *dataset, const grn_survey *survey)
{
    bool may_be_counts = survey->low >= 0 && (survey->is_whole || survey->high > 100);
    if (dataset->scale == GRN_SCALE_UNKNOWN ||
        (dataset->scale == GRN_SCALE_COUNTS && !may_be_counts))
        dataset->scale = grn_scale_of(&dataset->data, survey);
}

grn_status input_read(job *run, const char *path, grn_dataset *dataset, grn_survey *survey,
                      grn_error *err)
{
    const options *asked = &run->options;
    grn_reading reading = {.genes_in = (grn_orientation)asked->genes_in,
                           .accepts_labels = asked->command & (SAMPLE | INFO),
                           .max_bytes = fmax(1, memory_available()),
                           .notes = &run->notes};
    *dataset = (grn_dataset){0};
    GRN_OR_RETURN(read_any(path, asked->layer, &reading, dataset, err));
    if (reading.genes_in != GRN_GENES_AUTO && reading.genes_in != dataset->genes_in)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "%s: --genes-in has no effect: this format has its genes in %s", path,
                        grn_orientation_name(dataset->genes_in));
    size_t nameless = grn_names_find(&dataset->data.genes, "", 0);
    if (nameless != GRN_NOT_FOUND)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: gene %zu has no name", path, nameless + 1);
    *survey = grn_survey_of(&dataset->data);
    if (isinf(survey->low) || isinf(survey->high))
        GRN_OR_RETURN(refuse_infinity(path, &dataset->data, err));
    settle_scale(dataset, survey);
    return GRN_OK;
}
