#include "input/h5_inflate.h"

#include <libdeflate.h>
#include <string.h>

#include "core/pool.h"
#include "core/sizes.h"

enum { LARGEST_CHUNK = 1 << 24, WIDEST_ITEM = 8 };

typedef struct {
    const h5_array *array;
    hid_t stored;
    size_t item_size, room;
    bool is_shuffled;
    struct libdeflate_decompressor *inflater;
    char *packed, *items, *spare;
} chunk_reader;

static H5Z_filter_t filter_at(hid_t creation, int index)
{
    return H5Pget_filter2(creation, (unsigned)index, NULL, NULL, NULL, 0, NULL, NULL);
}

static bool is_gzipped(const h5_array *array, bool *is_shuffled)
{
    hid_t creation = H5Dget_create_plist(array->id);
    hsize_t chunk[H5S_MAX_RANK];
    int n_filters = H5Pget_nfilters(creation);
    *is_shuffled = n_filters == 2 && filter_at(creation, 0) == H5Z_FILTER_SHUFFLE;
    bool fits = n_filters == 1 + *is_shuffled &&
                filter_at(creation, n_filters - 1) == H5Z_FILTER_DEFLATE &&
                H5Pget_chunk(creation, H5S_MAX_RANK, chunk) == 1;
    H5Pclose(creation);
    return fits;
}

/* Leaves the chunk that starts at `first` in `items`. */
static bool read_chunk(const chunk_reader *reader, hsize_t first)
{
    size_t n = reader->array->chunk_rows, size = reader->item_size;
    hsize_t n_packed = 0;
    uint32_t skipped_filters = 0;
    if (H5Dget_chunk_storage_size(reader->array->id, &first, &n_packed) < 0 || n_packed == 0 ||
        n_packed > reader->room ||
        H5Dread_chunk(reader->array->id, H5P_DEFAULT, &first, &skipped_filters, reader->packed) <
            0 ||
        skipped_filters != 0 ||
        libdeflate_zlib_decompress(reader->inflater, reader->packed, n_packed,
                                   reader->is_shuffled ? reader->spare : reader->items, n * size,
                                   NULL) != LIBDEFLATE_SUCCESS)
        return false;
    for (size_t byte = 0; reader->is_shuffled && byte < size; byte++)
        for (size_t i = 0; i < n; i++)
            reader->items[i * size + byte] = reader->spare[byte * n + i];
    return true;
}

static bool convert(const chunk_reader *reader, size_t skipped, size_t count, hid_t type, void *out)
{
    void *items = reader->items + skipped * reader->item_size;
    if (H5Tequal(reader->stored, H5T_NATIVE_FLOAT) > 0 && H5Tequal(type, H5T_NATIVE_DOUBLE) > 0) {
        for (size_t i = 0; i < count; i++)
            ((double *)out)[i] = ((const float *)items)[i];
        return true;
    }
    if (H5Tconvert(reader->stored, type, count, items, NULL, H5P_DEFAULT) < 0)
        return false;
    memcpy(out, items, count * H5Tget_size(type));
    return true;
}

bool h5_inflate(const h5_array *array, size_t first, size_t count, hid_t type, void *out)
{
    chunk_reader reader = {.array = array, .room = array->chunk_rows * WIDEST_ITEM + 1024};
    H5T_class_t wanted = H5Tget_class(type);
    if ((array->holds != H5T_INTEGER && array->holds != H5T_FLOAT) ||
        (wanted != H5T_INTEGER && wanted != H5T_FLOAT) || array->chunk_rows > LARGEST_CHUNK ||
        count < array->chunk_rows || first + count > array->n_rows ||
        !is_gzipped(array, &reader.is_shuffled))
        return false;
    grn_pool pool = {0};
    reader.stored = H5Dget_type(array->id);
    reader.item_size = H5Tget_size(reader.stored);
    reader.inflater = libdeflate_alloc_decompressor();
    reader.packed = GRN_NEW(&pool, char, reader.room);
    reader.items = GRN_NEW(&pool, char, reader.room);
    reader.spare = GRN_NEW(&pool, char, reader.is_shuffled ? reader.room : 1);
    bool is_read = reader.inflater && pool.refused_bytes == 0 && reader.item_size <= WIDEST_ITEM;
    for (size_t done = 0, taken; is_read && done < count; done += taken) {
        size_t skipped = (first + done) % array->chunk_rows;
        taken = size_min(array->chunk_rows - skipped, count - done);
        is_read = read_chunk(&reader, first + done - skipped) &&
                  convert(&reader, skipped, taken, type, (char *)out + done * H5Tget_size(type));
    }
    libdeflate_free_decompressor(reader.inflater);
    H5Tclose(reader.stored);
    grn_pool_free(&pool);
    return is_read;
}
