#include "input/h5_inflate.h"

#include <libdeflate.h>
#include <lzf.h>
#include <stdlib.h>
#include <string.h>

#include "core/pool.h"
#include "core/sizes.h"
#include "run/tasks.h"

enum { LARGEST_CHUNK = 1 << 24, FEWEST_ITEMS = 1 << 15, ITEMS_A_TASK = 1 << 15 };

typedef void converter(const void *from, size_t count, void *to);

/* An index that is out of range stays so. */
#define CONVERTERS(name, kind)                                                                     \
    static void name##_to_double(const void *from, size_t count, void *to)                         \
    {                                                                                              \
        for (size_t i = 0; i < count; i++)                                                         \
            ((double *)to)[i] = (double)((const kind *)from)[i];                                   \
    }                                                                                              \
    static void name##_to_int32(const void *from, size_t count, void *to)                          \
    {                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            double value = (double)((const kind *)from)[i];                                        \
            ((int32_t *)to)[i] =                                                                   \
                value < INT32_MAX ? (int32_t)(value > INT32_MIN ? value : INT32_MIN) : INT32_MAX;  \
        }                                                                                          \
    }
// clang-format off
#define NUMBERS(X)                                                                                 \
    X(FLOAT, float) X(DOUBLE, double) X(INT8, int8_t) X(UINT8, uint8_t) X(INT16, int16_t)          \
    X(UINT16, uint16_t) X(INT32, int32_t) X(UINT32, uint32_t) X(INT64, int64_t) X(UINT64, uint64_t)
// clang-format on
NUMBERS(CONVERTERS)

/* NULL if there is none. */
static converter *converter_for(hid_t stored, hid_t wanted)
{
    bool to_double = H5Tequal(wanted, H5T_NATIVE_DOUBLE) > 0;
    if (!to_double && H5Tequal(wanted, H5T_NATIVE_INT32) <= 0)
        return NULL;
#define ROW(name, kind) {H5T_NATIVE_##name, {name##_to_int32, name##_to_double}},
    const struct {
        hid_t type;
        converter *to[2];
    } rows[] = {NUMBERS(ROW)};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (H5Tequal(stored, rows[i].type) > 0)
            return rows[i].to[to_double];
    return NULL;
}

typedef struct {
    char *bytes;
    size_t size;
    uint32_t skipped_filters;
} stored_chunk;

typedef struct {
    struct libdeflate_decompressor *inflater;
    char *items, *spare;
} decoder;

/* Chunks are counted row by row, from the first that is wanted. Data with no filter is cut into
 * chunks of whole rows. */
typedef struct {
    const h5_array *array;
    size_t first, count;
    char *out;
    hid_t stored;
    size_t item_size, out_size;
    converter *convert; /* NULL if the types are the same. */
    H5Z_filter_t packing;
    bool is_shuffled;
    size_t height, width, top, n_across, n_chunks, chunks_a_task;
    stored_chunk *chunks;
    decoder *decoders; /* One for each thread. */
    _Atomic bool has_failed;
} reader;

static H5Z_filter_t filter_at(hid_t creation, int index)
{
    return H5Pget_filter2(creation, (unsigned)index, NULL, NULL, NULL, 0, NULL, NULL);
}

static bool find_storage(reader *work)
{
    hid_t creation = H5Dget_create_plist(work->array->id);
    hsize_t chunk[H5S_MAX_RANK] = {1 + ITEMS_A_TASK / work->array->n_columns, 1};
    int n_filters = H5Pget_nfilters(creation);
    work->is_shuffled = n_filters == 2 && filter_at(creation, 0) == H5Z_FILTER_SHUFFLE;
    work->packing = n_filters > 0 ? filter_at(creation, n_filters - 1) : H5Z_FILTER_NONE;
    bool fits = n_filters == 0
                    ? work->convert != NULL
                    : n_filters == 1 + work->is_shuffled &&
                          (work->packing == H5Z_FILTER_DEFLATE || work->packing == H5_LZF_FILTER) &&
                          H5Pget_chunk(creation, H5S_MAX_RANK, chunk) > 0;
    H5Pclose(creation);
    work->height = n_filters ? chunk[0] : round_up(chunk[0], work->array->chunk_rows);
    work->width = n_filters ? chunk[1] : work->array->n_columns;
    return fits && work->height > 0 && work->width > 0 &&
           work->height <= LARGEST_CHUNK / work->width;
}

static bool fetch(const reader *work, size_t index, stored_chunk *chunk)
{
    const h5_array *array = work->array;
    hsize_t corner[] = {work->top + index / work->n_across * work->height,
                        index % work->n_across * work->width};
    hsize_t size = work->height * work->width * work->item_size, most = 2 * size + 1024;
    if (work->packing &&
        (H5Dget_chunk_storage_size(array->id, corner, &size) < 0 || size == 0 || size > most))
        return false;
    *chunk = (stored_chunk){malloc(size), size, 0};
    if (!chunk->bytes)
        return false;
    if (work->packing)
        return H5Dread_chunk(array->id, H5P_DEFAULT, corner, &chunk->skipped_filters,
                             chunk->bytes) >= 0;
    span rows = {corner[0], size_min(corner[0] + work->height, work->first + work->count)};
    return h5_array_read_cells(array, rows, (span){0, array->n_columns}, work->stored,
                               chunk->bytes);
}

static inline void unshuffle(const char *restrict planes, size_t count, size_t size,
                             char *restrict items)
{
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < size; byte++)
            items[i * size + byte] = planes[byte * count + i];
}

/* The chunk's items, or NULL if it is damaged. */
static const char *decode(const reader *work, const stored_chunk *chunk, const decoder *own)
{
    size_t n = work->height * work->width, size = work->item_size;
    const char *items = own->items;
    if (!work->packing || chunk->skipped_filters == 1U << work->is_shuffled)
        items = chunk->size == n * size ? chunk->bytes : NULL;
    else if (chunk->skipped_filters ||
             (work->packing == H5_LZF_FILTER
                  ? lzf_decompress(chunk->bytes, (unsigned)chunk->size, own->items,
                                   (unsigned)(n * size)) != n * size
                  : libdeflate_zlib_decompress(own->inflater, chunk->bytes, chunk->size, own->items,
                                               n * size, NULL) != LIBDEFLATE_SUCCESS))
        return NULL;
    if (!items || !work->is_shuffled)
        return items;
    /* A size that the compiler knows becomes a few vector instructions. */
    if (size == 4)
        unshuffle(items, n, 4, own->spare);
    else if (size == 8)
        unshuffle(items, n, 8, own->spare);
    else
        unshuffle(items, n, size, own->spare);
    return own->spare;
}

static void deliver(const reader *work, size_t index, const char *items)
{
    size_t n_columns = work->array->n_columns, left = index % work->n_across * work->width;
    size_t top = work->top + index / work->n_across * work->height;
    size_t begin = size_max(top, work->first),
           end = size_min(top + work->height, work->first + work->count);
    /* Whole rows lie together on both sides. */
    size_t step = work->width == n_columns ? end - begin : 1;
    size_t length = step * size_min(work->width, n_columns - left);
    for (size_t row = begin; row < end; row += step) {
        const char *from = items + (row - top) * work->width * work->item_size;
        char *to = work->out + ((row - work->first) * n_columns + left) * work->out_size;
        if (work->convert)
            work->convert(from, length, to);
        else
            memcpy(to, from, length * work->item_size);
    }
}

static bool equip(const reader *work, decoder *own)
{
    size_t bytes = work->height * work->width * work->item_size;
    if (!own->inflater)
        *own = (decoder){libdeflate_alloc_decompressor(), malloc(work->packing ? bytes : 1),
                         malloc(work->is_shuffled ? bytes : 1)};
    return own->inflater && own->items && own->spare;
}

/* The first task, which is the calling thread's, fetches for each of the others in turn. */
static void take_task(void *state, task own)
{
    reader *work = state;
    size_t step = work->chunks_a_task;
    for (size_t i = 0; own.index == 0 && i < work->n_chunks; i++) {
        if (!work->has_failed && !fetch(work, i, &work->chunks[i]))
            work->has_failed = true;
        if ((i + 1) % step == 0 || i + 1 == work->n_chunks)
            task_pass_turn(own);
    }
    if (own.index == 0)
        return;
    task_await_turn(own);
    decoder *tools = &work->decoders[own.thread];
    for (size_t i = (own.index - 1) * step; i < size_min(own.index * step, work->n_chunks); i++) {
        const char *items =
            !work->has_failed && equip(work, tools) ? decode(work, &work->chunks[i], tools) : NULL;
        if (items)
            deliver(work, i, items);
        else
            work->has_failed = true;
    }
}

static bool read_chunks(reader *work)
{
    grn_pool pool = {0};
    size_t n_threads = size_max(1, (size_t)work->array->n_threads);
    work->top = work->packing ? work->first / work->height * work->height : work->first;
    work->n_across = divide_up(work->array->n_columns, work->width);
    work->n_chunks =
        divide_up(work->first + work->count - work->top, work->height) * work->n_across;
    work->chunks_a_task = divide_up(ITEMS_A_TASK, work->height * work->width);
    work->chunks = GRN_NEW(&pool, stored_chunk, work->n_chunks);
    work->decoders = GRN_NEW(&pool, decoder, n_threads);
    bool has_room = work->chunks && work->decoders;
    if (has_room)
        tasks_run((int)n_threads, 1 + divide_up(work->n_chunks, work->chunks_a_task), take_task,
                  work);
    for (size_t i = 0; has_room && i < work->n_chunks; i++)
        free(work->chunks[i].bytes);
    for (decoder *own = work->decoders; has_room && own < work->decoders + n_threads; own++) {
        libdeflate_free_decompressor(own->inflater);
        free(own->items);
        free(own->spare);
    }
    grn_pool_free(&pool);
    return has_room && !work->has_failed;
}

bool h5_inflate(const h5_array *array, size_t first, size_t count, hid_t type, void *out)
{
    if ((array->holds != H5T_INTEGER && array->holds != H5T_FLOAT) ||
        count * array->n_columns < FEWEST_ITEMS || first + count > array->n_rows)
        return false;
    reader work = {array, first, count, out, H5Dget_type(array->id), .out_size = H5Tget_size(type)};
    work.item_size = H5Tget_size(work.stored);
    bool is_same = H5Tequal(work.stored, type) > 0;
    work.convert = is_same ? NULL : converter_for(work.stored, type);
    /* HDF5's cache serves better for a few rows of a chunk. */
    bool is_read = (is_same || work.convert) && find_storage(&work) &&
                   (!work.packing || 8 * count >= work.height) && read_chunks(&work);
    H5Tclose(work.stored);
    return is_read;
}
