#include "results/mim_file.h"

#include <math.h>
#include <string.h>

#include "input/file.h"
#include "input/input.h"

/* 0.1.0 recorded neither of these counts. */
static void warn_of_old_work(const job *run, const mim_file *file)
{
    hid_t stored = file->stored.file;
    int64_t count;
    bool is_shrunk =
        h5_kind(stored, "mim_for_inference") == H5I_DATASET &&
        !h5_number_attribute(stored, "/", "missing_cells", H5T_NATIVE_INT64, 1, &count);
    bool may_be_thinned = !file->source.is_from_counts &&
                          strcmp(h5_text_attribute(stored, "/", "transform").text, "depth") == 0;
    if (is_shrunk || may_be_thinned)
        grn_warn(&run->notes,
                 "%s is from grapnel 0.1.0, which %s; make it again with 'grapnel mim'", file->path,
                 is_shrunk ? "shrank the MI of genes with missing cells" : "thinned small counts");
}

static grn_status open_stored(mim_file *file, grn_error *err)
{
    network *stored = &file->stored;
    GRN_OR_RETURN(network_open(file->path, AS_PREDICTION, NULL, stored, err));
    if (h5_kind(stored->file, "mim") != H5I_DATASET)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: holds no /mim; make one with 'grapnel mim'",
                        file->path);
    file->source.has_signs = stored->has_signs;
    h5_number_attribute(stored->file, "/", "from_counts", H5T_NATIVE_HBOOL, 1,
                        &file->source.is_from_counts);
    if (h5_kind(stored->file, "constant_genes") == H5I_DATASET) {
        file->source.constant_genes = &file->constant_genes;
        GRN_OR_RETURN(stored_names(stored, "constant_genes", &file->constant_genes, err));
    }
    return stored_names(stored, "genes", &file->genes, err);
}

static grn_status open_file(mim_file *file, grn_error *err)
{
    file->is_stored = input_is_hdf5(file->path);
    if (file->is_stored)
        return open_stored(file, err);
    GRN_OR_RETURN(input_open_text(file->path, GRN_TEXT_TABLE, &file->text, err));
    GRN_OR_RETURN(grn_square_header(&file->text, &file->genes, err));
    if (file->genes.count > 0)
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT,
                    "%s: not a square matrix with gene names in its header; give expression data "
                    "without --mim",
                    file->path);
}

static grn_status take_text_row(void *state, size_t row, const double *values, grn_error *err)
{
    (void)err;
    mim_file *file = state;
    for (size_t column = 0; column < file->genes.count; column++)
        file->rows[row * file->stride + column] = (float)values[column];
    return GRN_OK;
}

static grn_status read_stored(mim_file *file, grn_error *err)
{
    network *stored = &file->stored;
    size_t size = file->genes.count;
    int8_t *signs = GRN_NEW(&file->pool, int8_t, size);
    GRN_OR_RETURN(grn_pool_status(&file->pool, err));
    if (h5_kind(stored->file, "mim_for_inference") == H5I_DATASET) {
        h5_array_close(&stored->scores);
        GRN_OR_RETURN(h5_array_open(stored->file, "mim_for_inference", 2, &stored->scores, err));
    }
    if (stored->scores.n_rows != size || stored->scores.n_columns != size)
        return GRN_FAIL(err, GRN_ERR_INPUT, "the matrix is not square");
    for (size_t row = 0; row < size; row++) {
        float *values = file->rows + row * file->stride;
        GRN_OR_RETURN(h5_array_read(&stored->scores, row, 1, H5T_NATIVE_FLOAT, values, err));
        if (!stored->has_signs)
            continue;
        GRN_OR_RETURN(h5_array_read(&stored->signs, row, 1, H5T_NATIVE_INT8, signs, err));
        for (size_t column = 0; column < size; column++)
            values[column] = copysignf(values[column], signs[column]);
    }
    return GRN_OK;
}

static grn_status read_rows(void *state, float *rows, size_t stride, grn_error *err)
{
    mim_file *file = state;
    file->rows = rows;
    file->stride = stride;
    if (!file->is_stored)
        return grn_square_rows(&file->text, &file->genes, take_text_row, file, err);
    grn_status status = read_stored(file, err);
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", file->path);
    return status;
}

grn_status mim_file_open(job *run, const char *path, mim_file *file, grn_problem *problem,
                         grn_error *err)
{
    *file = (mim_file){.path = path, .source = {&file->genes, .read = read_rows, .state = file}};
    job_phase(run, "read");
    JOB_OR_RETURN(run, job_is_root(run) ? open_file(file, err) : GRN_OK);
    if (job_is_root(run) && file->is_stored)
        warn_of_old_work(run, file);
    GRN_OR_RETURN(team_broadcast_names(&run->team, &file->genes, err));
    team_broadcast(&run->team, &file->source.has_signs, sizeof file->source.has_signs, 0);
    team_broadcast(&run->team, &file->source.is_from_counts, sizeof file->source.is_from_counts, 0);
    bool *is_regulator = GRN_NEW(&file->pool, bool, file->genes.count);
    JOB_OR_RETURN(run, grn_pool_status(&file->pool, err));
    *problem = (grn_problem){.name = path,
                             .mim = &file->source,
                             .is_regulator = run->options.regulators ? is_regulator : NULL};
    return input_regulators(run, &file->genes, is_regulator, err);
}

void mim_file_close(mim_file *file)
{
    grn_records_close(&file->text);
    if (file->is_stored)
        network_close(&file->stored);
    grn_names_free(&file->genes);
    grn_names_free(&file->constant_genes);
    grn_pool_free(&file->pool);
}
