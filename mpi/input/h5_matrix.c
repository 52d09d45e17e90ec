/* Until the final transposition, stored rows stand in for genes. */
#include "input/h5_matrix.h"

#include "core/format.h"
#include "core/pool.h"
#include "expression/builder.h"

/* Whole chunks at a time, so that none is unpacked twice, unless they are very tall. */
static size_t rows_per_read(const h5_array *array)
{
    enum { USUAL_CELLS = 1 << 17, MOST_CELLS = 1 << 25 };
    size_t rows = 1 + USUAL_CELLS / array->n_columns, most = 1 + MOST_CELLS / array->n_columns;
    rows = (rows + array->chunk_rows - 1) / array->chunk_rows * array->chunk_rows;
    rows = rows < most ? rows : most;
    return rows < array->n_rows ? rows : array->n_rows;
}

static grn_status read_dense(hid_t file, const char *name, const grn_reading *reading,
                             grn_expression *data, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_builder builder = {.data = data, .max_bytes = reading->max_bytes};
    h5_array array;
    GRN_OR_CLEANUP(h5_array_open(file, name, 2, &array, err));
    if (array.n_rows != data->genes.count || array.n_columns != data->n_samples)
        GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_INPUT,
                                "the shapes disagree: %s is %zu by %zu, but there are "
                                "%zu by %zu names",
                                name, array.n_rows, array.n_columns, data->genes.count,
                                data->n_samples));
    size_t band = rows_per_read(&array), width = array.n_columns;
    double *rows = GRN_NEW(&pool, double, band *width);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (size_t first = 0; first < array.n_rows; first += band) {
        size_t count = array.n_rows - first < band ? array.n_rows - first : band;
        GRN_OR_CLEANUP(h5_array_read(&array, first, count, H5T_NATIVE_DOUBLE, rows, err));
        for (size_t row = 0; row < count; row++)
            GRN_OR_CLEANUP(
                grn_builder_add(&builder, (grn_gene_cells){width, rows + row * width, NULL}, err));
    }
    GRN_OR_CLEANUP(grn_builder_finish(&builder, err));
cleanup:
    h5_array_close(&array);
    grn_pool_free(&pool);
    return status;
}

enum { VALUES, INDICES, STARTS, N_PARTS };

static grn_status check_lengths(const h5_array *parts, size_t n_rows, grn_error *err)
{
    if (parts[INDICES].holds != H5T_INTEGER || parts[STARTS].holds != H5T_INTEGER)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s and indptr must hold integers",
                        parts[INDICES].name.text);
    if (parts[VALUES].n_rows != parts[INDICES].n_rows)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "the shapes disagree: %s has %zu entries and indices %zu",
                        parts[VALUES].name.text, parts[VALUES].n_rows, parts[INDICES].n_rows);
    if (parts[STARTS].n_rows != n_rows + 1)
        return GRN_FAIL(err, GRN_ERR_INPUT, "the shapes disagree: %s has %zu entries for %zu names",
                        parts[STARTS].name.text, parts[STARTS].n_rows, n_rows);
    return GRN_OK;
}

/* Indices are read as signed numbers, because HDF5 would turn a negative one into 0. */
static grn_status read_parts(const h5_array *parts, const grn_expression *data, grn_error *err)
{
    size_t count = parts[VALUES].n_rows;
    GRN_OR_RETURN(h5_array_read(&parts[STARTS], 0, data->n_genes + 1, H5T_NATIVE_INT64,
                                data->row_start, err));
    bool rises = data->row_start[0] == 0 && data->row_start[data->n_genes] == count;
    for (size_t row = 0; row < data->n_genes; row++)
        rises &= data->row_start[row] <= data->row_start[row + 1];
    if (!rises)
        return GRN_FAIL(err, GRN_ERR_INPUT, "corrupt: %s does not rise from 0 to the %zu entries",
                        parts[STARTS].name.text, count);
    GRN_OR_RETURN(h5_array_read(&parts[INDICES], 0, count, H5T_NATIVE_INT32, data->sample_of, err));
    for (size_t i = 0; i < count; i++)
        if (data->sample_of[i] >= data->n_samples)
            return GRN_FAIL(err, GRN_ERR_INPUT,
                            "corrupt: entry %zu of %s is out of the range 0 to %zu", i,
                            parts[INDICES].name.text, data->n_samples - 1);
    return h5_array_read(&parts[VALUES], 0, count, H5T_NATIVE_DOUBLE, data->values, err);
}

static grn_status read_sparse(hid_t file, const char *name, const grn_reading *reading,
                              grn_expression *data, grn_error *err)
{
    static const char *const part_names[] = {"data", "indices", "indptr"};
    grn_status status;
    h5_array parts[N_PARTS] = {0};
    for (int i = 0; i < N_PARTS; i++)
        GRN_OR_CLEANUP(h5_array_open(file, h5_join(name, part_names[i]).text, 1, &parts[i], err));
    data->n_genes = data->genes.count;
    GRN_OR_CLEANUP(check_lengths(parts, data->n_genes, err));
    GRN_OR_CLEANUP(grn_expression_reserve(data, parts[VALUES].n_rows, reading->max_bytes, err));
    GRN_OR_CLEANUP(read_parts(parts, data, err));
cleanup:
    for (int i = 0; i < N_PARTS; i++)
        h5_array_close(&parts[i]);
    return status;
}

grn_status h5_read_matrix(hid_t file, const char *name, bool by_gene, const grn_reading *reading,
                          grn_expression *data, grn_error *err)
{
    if (data->genes.count == 0 || data->samples.count == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "the matrix is empty: %zu genes and %zu samples",
                        data->genes.count, data->samples.count);
    if (!by_gene) {
        grn_names genes = data->genes;
        data->genes = data->samples;
        data->samples = genes;
    }
    data->n_samples = data->samples.count;
    bool is_sparse = h5_kind(file, name) == H5I_GROUP;
    GRN_OR_RETURN((is_sparse ? read_sparse : read_dense)(file, name, reading, data, err));
    if (!by_gene)
        GRN_OR_RETURN(grn_expression_transpose(data, err));
    return is_sparse ? grn_expression_tidy(data, err) : GRN_OK;
}
