#include "input/h5_matrix.h"

#include "core/format.h"
#include "core/pool.h"
#include "core/sizes.h"
#include "expression/builder.h"
#include "expression/compressed.h"

/* The stored rows and columns, and the place of each among those kept, or GRN_NO_LEVEL. */
typedef struct {
    size_t n_rows, n_columns;
    const uint32_t *row_places, *column_places; /* NULL if all are kept. */
    bool by_gene;
    const grn_reading *reading;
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

/* Until the end, stored rows stand in for genes. */
static void face_as_stored(const stored_shape *shape, grn_expression *data)
{
    if (!shape->by_gene)
        grn_expression_swap_names(data);
    data->n_samples = data->samples.count;
}

/* Whole chunks at a time, so that none is unpacked twice, unless they are very tall. */
static size_t rows_per_read(const h5_array *array)
{
    enum { USUAL_CELLS = 1 << 19, MOST_CELLS = 1 << 25 };
    size_t rows = 1 + USUAL_CELLS / array->n_columns, most = 1 + MOST_CELLS / array->n_columns;
    rows = (rows + array->chunk_rows - 1) / array->chunk_rows * array->chunk_rows;
    rows = rows < most ? rows : most;
    return rows < array->n_rows ? rows : array->n_rows;
}

static grn_status read_dense(hid_t file, const char *name, const stored_shape *shape,
                             grn_expression *data, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_builder builder = {.data = data, .max_bytes = shape->reading->max_bytes};
    h5_array array;
    face_as_stored(shape, data);
    GRN_OR_CLEANUP(h5_array_open(file, name, 2, &array, err));
    if (array.n_rows != shape->n_rows || array.n_columns != shape->n_columns)
        GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_INPUT,
                                "the shapes disagree: %s is %zu by %zu, but there are "
                                "%zu by %zu names",
                                name, array.n_rows, array.n_columns, shape->n_rows,
                                shape->n_columns));
    array.n_threads = data->n_threads;
    size_t band = rows_per_read(&array), width = array.n_columns;
    double *rows = GRN_NEW(&pool, double, band *width);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (size_t first = 0; first < array.n_rows; first += band) {
        size_t count = size_min(array.n_rows - first, band);
        if (!keeps_any(shape, first, first + count))
            continue;
        GRN_OR_CLEANUP(h5_array_read(&array, first, count, H5T_NATIVE_DOUBLE, rows, err));
        count =
            grn_thin_rows(rows, count, width, shape->row_places ? shape->row_places + first : NULL,
                          shape->column_places);
        GRN_OR_CLEANUP(grn_builder_add_rows(&builder, rows, count, err));
    }
    GRN_OR_CLEANUP(grn_builder_finish(&builder, err));
    if (!shape->by_gene)
        GRN_OR_CLEANUP(grn_expression_transpose(data, err));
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
static grn_status read_entries(void *state, span entries, uint32_t *indices, double *values,
                               grn_error *err)
{
    const h5_array *parts = state;
    size_t first = entries.begin, count = entries.end - first;
    GRN_OR_RETURN(h5_array_read(&parts[INDICES], first, count, H5T_NATIVE_INT32, indices, err));
    return values ? h5_array_read(&parts[VALUES], first, count, H5T_NATIVE_DOUBLE, values, err)
                  : GRN_OK;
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
    GRN_OR_CLEANUP(check_lengths(parts, shape->n_rows, err));
    size_t *starts = GRN_NEW(&pool, size_t, shape->n_rows + 1);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(read_starts(parts, shape->n_rows, starts, err));
    parts[VALUES].n_threads = parts[INDICES].n_threads = data->n_threads;
    size_t grain = size_max(parts[VALUES].chunk_rows, parts[INDICES].chunk_rows);
    grn_compressed stored = {parts[INDICES].name.text,
                             starts,
                             shape->n_rows,
                             shape->n_columns,
                             shape->by_gene,
                             shape->by_gene ? shape->column_places : shape->row_places,
                             grain,
                             size_max(grain, 1 << 15),
                             shape->reading->may_pack,
                             shape->reading->max_bytes,
                             read_entries,
                             parts};
    data->n_genes = data->genes.count;
    data->n_samples = data->samples.count;
    status = grn_read_compressed(&stored, data, err);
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
    stored_shape shape = by_gene ? (stored_shape){n_genes, n_stored, NULL, places, true, reading}
                                 : (stored_shape){n_stored, n_genes, places, NULL, false, reading};
    bool is_sparse = h5_kind(file, name) == H5I_GROUP;
    GRN_OR_CLEANUP((is_sparse ? read_sparse : read_dense)(file, name, &shape, data, err));
cleanup:
    grn_pool_free(&pool);
    return status;
}
