#include "mi/mim_file.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

#include "core/format.h"
#include "input/file.h"
#include "input/input.h"
#include "results/stored.h"

/* No MI comes near this, and CLR's sums have room for it. */
#define LARGEST_VALUE 1e4F

/* Rank 0's view of the file. */
typedef struct {
    const char *path;
    bool is_stored;
    network stored;
    grn_records text;
    const grn_names *names;
    pair_matrix *matrix;
    size_t n_negative;
} reader;

static grn_status open_file(reader *from, mim_file *file, grn_error *err)
{
    from->is_stored = input_is_hdf5(from->path);
    if (!from->is_stored) {
        GRN_OR_RETURN(input_open_text(from->path, GRN_TEXT_TABLE, &from->text, err));
        GRN_OR_RETURN(grn_square_header(&from->text, &file->names, err));
        return file->names.count
                   ? GRN_OK
                   : GRN_FAIL(err, GRN_ERR_INPUT,
                              "%s: not a square matrix with gene names in its header; "
                              "give expression data without --mim",
                              from->path);
    }
    GRN_OR_RETURN(network_open(from->path, AS_PREDICTION, NULL, &from->stored, err));
    if (h5_kind(from->stored.file, "mim") != H5I_DATASET)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: holds no /mim; make one with 'grapnel mim'",
                        from->path);
    file->has_signs = from->stored.has_signs;
    return stored_names(&from->stored, "genes", &file->names, err);
}

static grn_status check_row(reader *from, size_t row, grn_error *err)
{
    float *values = from->matrix->values + row * from->matrix->stride;
    size_t size = from->names->count, n_odd = 0;
    values[row] = 0;
    for (size_t column = 0; column < size; column++)
        n_odd += !((values[column] >= 0) & (values[column] <= LARGEST_VALUE));
    for (size_t column = 0; n_odd > 0 && column < size; column++) {
        if (!(fabsf(values[column]) <= LARGEST_VALUE))
            return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the value for %s and %s is %s", from->path,
                            grn_names_at(from->names, row), grn_names_at(from->names, column),
                            isnan(values[column]) ? "missing"
                                                  : "too large to be mutual information");
        from->n_negative += values[column] < -1e-6F;
        values[column] = values[column] > 0 ? values[column] : 0;
    }
    return GRN_OK;
}

static grn_status take_text_row(void *state, size_t row, const double *values, grn_error *err)
{
    reader *from = state;
    for (size_t column = 0; column < from->names->count; column++)
        from->matrix->values[row * from->matrix->stride + column] = (float)values[column];
    return check_row(from, row, err);
}

static grn_status read_stored_row(reader *from, size_t row, int8_t *signs, grn_error *err)
{
    const network *stored = &from->stored;
    float *values = from->matrix->values + row * from->matrix->stride;
    grn_status status = h5_array_read(&stored->scores, row, 1, H5T_NATIVE_FLOAT, values, err);
    if (status == GRN_OK && stored->has_signs)
        status = h5_array_read(&stored->signs, row, 1, H5T_NATIVE_INT8, signs, err);
    if (status != GRN_OK) {
        grn_error_prefix(err, "%s", from->path);
        return status;
    }
    GRN_OR_RETURN(check_row(from, row, err));
    for (size_t column = 0, size = from->names->count; column < size; column++)
        values[column] = copysignf(values[column], signs[column]);
    return GRN_OK;
}

static grn_status read_stored(reader *from, grn_error *err)
{
    network *stored = &from->stored;
    size_t size = from->names->count;
    int8_t *signs = GRN_NEW(&stored->pool, int8_t, size);
    GRN_OR_RETURN(grn_pool_status(&stored->pool, err));
    if (h5_kind(stored->file, "mim_for_inference") == H5I_DATASET) {
        h5_array_close(&stored->scores);
        GRN_OR_RETURN(h5_array_open(stored->file, "mim_for_inference", 2, &stored->scores, err));
    }
    if (stored->scores.n_rows != size || stored->scores.n_columns != size)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the matrix is not square", from->path);
    for (size_t row = 0; row < size; row++)
        GRN_OR_RETURN(read_stored_row(from, row, signs, err));
    return GRN_OK;
}

/* Rounding in another program's text is let through; the upper triangle then counts. */
static grn_status check_symmetry(const reader *from, grn_error *err)
{
    const pair_matrix *matrix = from->matrix;
    for (size_t index = 0; index < matrix->tiling.n_tiles; index++) {
        grn_tile tile = matrix->tiles[index];
        grn_transpose(matrix->values + tile.column * matrix->stride + tile.row, matrix->stride,
                      tile.n_columns, tile.n_rows, matrix->spare, GRN_TILE_COLUMNS);
        for (size_t r = 0; r < tile.n_rows; r++) {
            const float *upper = matrix->values + (tile.row + r) * matrix->stride + tile.column;
            const float *lower = matrix->spare + r * GRN_TILE_COLUMNS;
            size_t c = 0, n_unequal = 0;
            for (size_t i = 0; i < tile.n_columns; i++)
                n_unequal += upper[i] != lower[i];
            while (n_unequal > 0 && c < tile.n_columns &&
                   fabsf(upper[c] - lower[c]) <= 1e-5F + 1e-3F * fabsf(upper[c]))
                c++;
            if (n_unequal > 0 && c < tile.n_columns)
                return GRN_FAIL(err, GRN_ERR_INPUT,
                                "%s: the matrix is not symmetric: %s and %s have both %g and %g",
                                from->path, grn_names_at(from->names, tile.row + r),
                                grn_names_at(from->names, tile.column + c), fabsf(upper[c]),
                                fabsf(lower[c]));
        }
    }
    return GRN_OK;
}

static bool is_all_zero(const float *row, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (row[i] != 0)
            return false;
    return true;
}

/* Our results name their constant genes; elsewhere they are the rows of zeros. */
static grn_status list_genes(reader *from, gene_set *genes, size_t *n_varying, grn_error *err)
{
    size_t size = from->names->count, n_constant = 0;
    bool are_named = from->is_stored && h5_kind(from->stored.file, "constant_genes") == H5I_DATASET;
    grn_names named = {0};
    grn_status status =
        are_named ? stored_names(&from->stored, "constant_genes", &named, err) : GRN_OK;
    for (uint32_t gene = 0; gene < size; gene++) {
        if (are_named
                ? grn_names_find(&named, grn_names_at(from->names, gene), SIZE_MAX) != GRN_NOT_FOUND
                : is_all_zero(from->matrix->values + gene * from->matrix->stride, size))
            genes->position_of[n_constant++] = gene;
        else
            genes->gene_at[(*n_varying)++] = gene;
    }
    for (size_t i = 0; i < n_constant; i++)
        genes->gene_at[*n_varying + i] = genes->position_of[i];
    grn_names_free(&named);
    return status;
}

static grn_status read_matrix(job *run, reader *from, mim_file *file, grn_error *err)
{
    const pair_matrix *matrix = from->matrix;
    GRN_OR_RETURN(from->is_stored
                      ? read_stored(from, err)
                      : grn_square_rows(&from->text, from->names, take_text_row, from, err));
    GRN_OR_RETURN(check_symmetry(from, err));
    for (size_t row = 0; row < from->names->count; row++)
        file->hash = XXH3_64bits_withSeed(matrix->values + row * matrix->stride + row,
                                          (from->names->count - row) * sizeof(float), file->hash);
    char hash[17];
    snprintf(hash, sizeof hash, "%016" PRIx64, file->hash);
    job_record_text(run, "input_hash", hash);
    grn_note(&run->notes, "read %s: mutual information of %s genes (%s)", from->path,
             grn_describe_count(from->names->count).text,
             grn_names_examples(from->names, NULL, from->names->count).text);
    if (from->n_negative > 0)
        grn_warn(&run->notes,
                 "%s: %s negative values are taken as 0, as mutual information is never "
                 "below that",
                 from->path, grn_describe_count(from->n_negative).text);
    return GRN_OK;
}

grn_status mim_file_load(job *run, const char *path, mim_file *file, gene_set *genes,
                         pair_matrix *matrix, grn_error *err)
{
    grn_status status;
    const team *ranks = &run->team;
    reader from = {.path = path, .names = &file->names, .matrix = matrix};
    job_phase(run, "read");
    JOB_OR_CLEANUP(run, job_is_root(run) ? open_file(&from, file, err) : GRN_OK);
    GRN_OR_CLEANUP(team_broadcast_names(ranks, &file->names, err));
    GRN_OR_CLEANUP(gene_set_start(run, &file->names, NULL, genes, err));
    GRN_OR_CLEANUP(input_regulators(run, &file->names, genes->is_regulator, err));
    size_t size = file->names.count, n_varying = 0;
    GRN_OR_CLEANUP(pair_matrix_create(run, grn_tiling_of(size, size), HELD_BY_NODE,
                                      (tile_source){0}, matrix, err));
    JOB_OR_CLEANUP(run, job_is_root(run) ? read_matrix(run, &from, file, err) : GRN_OK);
    JOB_OR_CLEANUP(run, job_is_root(run) ? list_genes(&from, genes, &n_varying, err) : GRN_OK);
    team_broadcast(ranks, &file->has_signs, sizeof file->has_signs, 0);
    team_broadcast(ranks, &n_varying, sizeof n_varying, 0);
    team_broadcast(ranks, genes->gene_at, size * sizeof *genes->gene_at, 0);
    GRN_OR_CLEANUP(gene_set_settle(run, genes, n_varying, path, err));
    matrix->mine = (span){0, job_is_root(run) ? matrix->tiling.n_tiles : 0};
    pair_matrix_complete(ranks, matrix);
    status = pair_matrix_rearrange(run, matrix, genes->gene_at, n_varying, n_varying, err);
cleanup:
    grn_records_close(&from.text);
    if (from.is_stored)
        network_close(&from.stored);
    return status;
}
