/* Until the final transposition, stored rows stand in for genes. */
#include "input/h5_matrix.h"

#include "core/format.h"
#include "core/pool.h"
#include "core/sizes.h"
#include "expression/builder.h"

/* The stored rows and columns, and the place of each among those kept, or GRN_NO_LEVEL. */
typedef struct {
    size_t n_rows, n_columns;
    const uint32_t *row_places, *column_places; /* NULL if all are kept. */
    double max_bytes;
} stored_shape;

static bool keeps_row(const stored_shape *shape, size_t row)
{
    return !shape->row_places || shape->row_places[row] != GRN_NO_LEVEL;
}

static bool keeps_any(const stored_shape *shape, size_t first, size_t end)
{
    while (first < end && !keeps_row(shape, first))
        first++;
    return first < end;
}

/* Whole chunks at a time, so that none is unpacked twice, unless they are very tall. */
static size_t rows_per_read(const h5_array *array)
{
    enum { USUAL_CELLS = 1 << 17, MOST_CELLS = 1 << 25 };
    size_t rows = 1 + USUAL_CELLS / array->n_columns, most = 1 + MOST_CELLS / array->n_columns;
    rows = (rows + array->chunk_rows - 1) / array->chunk_rows * array->chunk_rows;
    rows = rows < most ? rows : most;
    return rows < array->n_rows ? rows : array->n_rows;
}

static grn_status add_dense_row(const stored_shape *shape, double *row, grn_builder *builder,
                                grn_error *err)
{
    for (size_t i = 0; shape->column_places && i < shape->n_columns; i++)
        if (shape->column_places[i] != GRN_NO_LEVEL)
            row[shape->column_places[i]] = row[i];
    return grn_builder_add(builder, (grn_gene_cells){builder->data->n_samples, row, NULL}, err);
}

static grn_status read_dense(hid_t file, const char *name, const stored_shape *shape,
                             grn_expression *data, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_builder builder = {.data = data, .max_bytes = shape->max_bytes};
    h5_array array;
    GRN_OR_CLEANUP(h5_array_open(file, name, 2, &array, err));
    if (array.n_rows != shape->n_rows || array.n_columns != shape->n_columns)
        GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_INPUT,
                                "the shapes disagree: %s is %zu by %zu, but there are "
                                "%zu by %zu names",
                                name, array.n_rows, array.n_columns, shape->n_rows,
                                shape->n_columns));
    size_t band = rows_per_read(&array), width = array.n_columns;
    double *rows = GRN_NEW(&pool, double, band *width);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (size_t first = 0; first < array.n_rows; first += band) {
        size_t count = size_min(array.n_rows - first, band);
        if (keeps_any(shape, first, first + count))
            GRN_OR_CLEANUP(h5_array_read(&array, first, count, H5T_NATIVE_DOUBLE, rows, err));
        for (size_t row = 0; row < count; row++)
            if (keeps_row(shape, first + row))
                GRN_OR_CLEANUP(add_dense_row(shape, rows + row * width, &builder, err));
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

static grn_status read_starts(const h5_array *parts, size_t n_rows, size_t *starts, grn_error *err)
{
    size_t count = parts[VALUES].n_rows;
    GRN_OR_RETURN(h5_array_read(&parts[STARTS], 0, n_rows + 1, H5T_NATIVE_INT64, starts, err));
    bool rises = starts[0] == 0 && starts[n_rows] == count;
    for (size_t row = 0; row < n_rows; row++)
        rises &= starts[row] <= starts[row + 1];
    if (!rises)
        return GRN_FAIL(err, GRN_ERR_INPUT, "corrupt: %s does not rise from 0 to the %zu entries",
                        parts[STARTS].name.text, count);
    return GRN_OK;
}

/* Indices are read as signed numbers, because HDF5 would turn a negative one into 0. */
static grn_status read_entries(const h5_array *parts, size_t first, size_t count, size_t n_columns,
                               uint32_t *indices, double *values, grn_error *err)
{
    GRN_OR_RETURN(h5_array_read(&parts[INDICES], first, count, H5T_NATIVE_INT32, indices, err));
    for (size_t i = 0; i < count; i++)
        if (indices[i] >= n_columns)
            return GRN_FAIL(err, GRN_ERR_INPUT,
                            "corrupt: entry %zu of %s is out of the range 0 to %zu", first + i,
                            parts[INDICES].name.text, n_columns - 1);
    return h5_array_read(&parts[VALUES], first, count, H5T_NATIVE_DOUBLE, values, err);
}

/* Moves those of `count` entries that are kept from `from` down to *n_kept. */
static void keep_entries(const stored_shape *shape, size_t from, size_t count, grn_expression *data,
                         size_t *n_kept)
{
    if (!shape->column_places && from == *n_kept) {
        *n_kept += count;
        return;
    }
    size_t to = *n_kept;
    for (size_t i = from; i < from + count; i++) {
        uint32_t index = data->sample_of[i];
        data->sample_of[to] = shape->column_places ? shape->column_places[index] : index;
        data->values[to] = data->values[i];
        to += data->sample_of[to] != GRN_NO_LEVEL;
    }
    *n_kept = to;
}

/* Each piece lands behind what has been kept, and is thinned there. */
static grn_status read_pieces(const h5_array *parts, const stored_shape *shape,
                              const size_t *starts, grn_expression *data, grn_error *err)
{
    size_t piece = round_up(1 << 19, parts[VALUES].chunk_rows), total = parts[VALUES].n_rows;
    size_t row = 0, n_rows_kept = 0, n_kept = 0;
    data->row_start[0] = 0;
    for (size_t first = 0; row < shape->n_rows; first += piece) {
        size_t end = size_min(first + piece, total), past = row, landed = n_kept;
        while (past < shape->n_rows && starts[past] < end)
            past++;
        if (keeps_any(shape, row, past))
            GRN_OR_RETURN(read_entries(parts, first, end - first, shape->n_columns,
                                       data->sample_of + landed, data->values + landed, err));
        for (; row < shape->n_rows && starts[row] <= end; row++) {
            size_t from = size_max(starts[row], first), to = size_min(starts[row + 1], end);
            if (keeps_row(shape, row))
                keep_entries(shape, landed + from - first, to - from, data, &n_kept);
            if (starts[row + 1] > end)
                break;
            if (keeps_row(shape, row))
                data->row_start[++n_rows_kept] = n_kept;
        }
    }
    return GRN_OK;
}

static grn_status read_sparse(hid_t file, const char *name, const stored_shape *shape,
                              grn_expression *data, grn_error *err)
{
    static const char *const part_names[] = {"data", "indices", "indptr"};
    grn_status status;
    grn_pool pool = {0};
    h5_array parts[N_PARTS] = {0};
    for (int i = 0; i < N_PARTS; i++)
        GRN_OR_CLEANUP(h5_array_open(file, h5_join(name, part_names[i]).text, 1, &parts[i], err));
    data->n_genes = data->genes.count;
    GRN_OR_CLEANUP(check_lengths(parts, shape->n_rows, err));
    size_t *starts = GRN_NEW(&pool, size_t, shape->n_rows + 1);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    /* Room that is never filled costs nothing. */
    double share = (double)data->n_genes / (double)shape->n_rows * (double)data->n_samples /
                   (double)shape->n_columns;
    GRN_OR_CLEANUP(
        grn_expression_reserve(data, parts[VALUES].n_rows, shape->max_bytes / share, err));
    GRN_OR_CLEANUP(read_starts(parts, shape->n_rows, starts, err));
    GRN_OR_CLEANUP(read_pieces(parts, shape, starts, data, err));
cleanup:
    for (int i = 0; i < N_PARTS; i++)
        h5_array_close(&parts[i]);
    grn_pool_free(&pool);
    return status;
}

grn_status h5_read_matrix(hid_t file, const char *name, bool by_gene, const grn_reading *reading,
                          grn_expression *data, grn_error *err)
{
    if (data->genes.count == 0 || data->samples.count == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "the matrix is empty: %zu genes and %zu samples",
                        data->genes.count, data->samples.count);
    grn_status status;
    grn_pool pool = {0};
    size_t n_genes = data->genes.count, n_stored = data->samples.count;
    uint32_t *places;
    GRN_OR_CLEANUP(grn_choose_places(reading->choice, data, &pool, &places, reading->notes, err));
    places = data->samples.count < n_stored ? places : NULL;
    stored_shape shape = by_gene
                             ? (stored_shape){n_genes, n_stored, NULL, places, reading->max_bytes}
                             : (stored_shape){n_stored, n_genes, places, NULL, reading->max_bytes};
    if (!by_gene)
        grn_expression_swap_names(data);
    data->n_samples = data->samples.count;
    bool is_sparse = h5_kind(file, name) == H5I_GROUP;
    GRN_OR_CLEANUP((is_sparse ? read_sparse : read_dense)(file, name, &shape, data, err));
    if (!by_gene)
        GRN_OR_CLEANUP(grn_expression_transpose(data, reading->n_threads, err));
    if (is_sparse)
        GRN_OR_CLEANUP(grn_expression_tidy(data, err));
cleanup:
    grn_pool_free(&pool);
    return status;
}
