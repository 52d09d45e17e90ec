#include "input/h5_matrix.h"

#include "core/format.h"
#include "core/pool.h"
#include "core/sizes.h"
#include "expression/builder.h"
#include "expression/packed.h"

/* The stored rows and columns, and the place of each among those kept, or GRN_NO_LEVEL. */
typedef struct {
    size_t n_rows, n_columns;
    const uint32_t *row_places, *column_places; /* NULL if all are kept. */
    bool by_gene;
    double share_kept;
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
    if (!shape->by_gene)
        GRN_OR_CLEANUP(grn_expression_transpose(data, shape->reading->n_threads, err));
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

/* Where the entries go: the data's own arrays, or room for one piece, from which they are packed.
 */
typedef struct {
    grn_expression *data;
    uint32_t *indices;
    double *values;
    size_t n_held, n_rows;
    bool by_gene, has_failed;
} landing;

/* Moves those of a row's `count` entries that are kept from `from` down to the ones before them. */
static void keep_entries(const stored_shape *shape, size_t from, size_t count, landing *to)
{
    size_t start = to->data->packed ? from : to->n_held, end = start;
    if (!shape->column_places && from == start) {
        end += count;
    } else {
        for (size_t i = from; i < from + count; i++) {
            uint32_t index = to->indices[i];
            to->indices[end] = shape->column_places ? shape->column_places[index] : index;
            to->values[end] = to->values[i];
            end += to->indices[end] != GRN_NO_LEVEL;
        }
    }
    if (to->data->packed)
        to->has_failed |= !grn_pack(to->data, to->by_gene, to->n_rows, to->indices + start,
                                    to->values + start, end - start);
    else
        to->n_held = end;
}

static size_t entries_per_read(const h5_array *parts)
{
    return round_up(1 << 19, parts[VALUES].chunk_rows);
}

/* Each piece lands behind what is held, and is thinned there. */
static grn_status read_pieces(const h5_array *parts, const stored_shape *shape,
                              const size_t *starts, landing *to, grn_error *err)
{
    size_t piece = entries_per_read(parts), total = parts[VALUES].n_rows;
    for (size_t first = 0, row = 0; row < shape->n_rows && !to->has_failed; first += piece) {
        size_t end = size_min(first + piece, total), past = row, landed = to->n_held;
        while (past < shape->n_rows && starts[past] < end)
            past++;
        if (keeps_any(shape, row, past))
            GRN_OR_RETURN(read_entries(parts, first, end - first, shape->n_columns,
                                       to->indices + landed, to->values + landed, err));
        for (; row < shape->n_rows && starts[row] <= end; row++) {
            size_t from = size_max(starts[row], first), until = size_min(starts[row + 1], end);
            if (keeps_row(shape, row))
                keep_entries(shape, landed + from - first, until - from, to);
            if (starts[row + 1] > end)
                break;
            to->n_rows += keeps_row(shape, row);
            if (!to->data->packed)
                to->data->row_start[to->n_rows] = to->n_held;
        }
    }
    return GRN_OK;
}

/* Leaves the data without cells if they cannot be packed. A packed matrix is by gene at once. */
static grn_status read_packed(const h5_array *parts, const stored_shape *shape,
                              const size_t *starts, grn_expression *data, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t room = size_min(entries_per_read(parts), parts[VALUES].n_rows);
    landing to = {data, GRN_NEW(&pool, uint32_t, room), GRN_NEW(&pool, double, room),
                  .by_gene = shape->by_gene};
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    data->n_genes = data->genes.count;
    data->n_samples = data->samples.count;
    to.has_failed = !grn_pack_begin(data);
    GRN_OR_CLEANUP(read_pieces(parts, shape, starts, &to, err));
    if (to.has_failed || !grn_pack_finish(data))
        grn_pack_drop(data);
cleanup:
    grn_pool_free(&pool);
    return status;
}

static grn_status read_plain(const h5_array *parts, const stored_shape *shape, const size_t *starts,
                             grn_expression *data, grn_error *err)
{
    face_as_stored(shape, data);
    data->n_genes = data->genes.count;
    /* Room that is never filled costs nothing. */
    GRN_OR_RETURN(grn_expression_reserve(data, parts[VALUES].n_rows,
                                         shape->reading->max_bytes / shape->share_kept, err));
    data->row_start[0] = 0;
    GRN_OR_RETURN(read_pieces(parts, shape, starts,
                              &(landing){data, data->sample_of, data->values, .n_held = 0}, err));
    if (!shape->by_gene)
        GRN_OR_RETURN(grn_expression_transpose(data, shape->reading->n_threads, err));
    return grn_expression_tidy(data, err);
}

static bool is_worth_packing(const h5_array *parts, const stored_shape *shape)
{
    double count = (double)parts[VALUES].n_rows, limit = shape->reading->max_bytes;
    return shape->reading->may_pack &&
           4 * count < (double)shape->n_rows * (double)shape->n_columns &&
           (limit == 0 || 2.5 * count * shape->share_kept < limit);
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
    if (is_worth_packing(parts, shape))
        GRN_OR_CLEANUP(read_packed(parts, shape, starts, data, err));
    GRN_OR_CLEANUP(data->packed ? grn_expression_settle(data, err)
                                : read_plain(parts, shape, starts, data, err));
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
    double share = (double)data->samples.count / (double)n_stored;
    stored_shape shape =
        by_gene ? (stored_shape){n_genes, n_stored, NULL, places, true, share, reading}
                : (stored_shape){n_stored, n_genes, places, NULL, false, share, reading};
    bool is_sparse = h5_kind(file, name) == H5I_GROUP;
    GRN_OR_CLEANUP((is_sparse ? read_sparse : read_dense)(file, name, &shape, data, err));
cleanup:
    grn_pool_free(&pool);
    return status;
}
