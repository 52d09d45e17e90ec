#include "input/h5.h"

#include <errno.h>
#include <inttypes.h>
#include <lzf.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/format.h"
#include "core/pool.h"
#include "expression/columns.h"
#include "grapnel/expression.h"
#include "input/h5_guard.h"
#include "input/h5_inflate.h"

/* No filter in use shrinks data more than MOST_COMPRESSION times. */
enum { MOST_COMPRESSION = 4000, LONGEST_NAME = 1 << 12 };

/* h5py keeps a chunk's size as the filter's third value; other writers leave it to be found. */
static size_t inflate_lzf(unsigned flags, size_t n_values, const unsigned values[], size_t size,
                          size_t *capacity, void **chunk)
{
    size_t room = n_values > 2 && values[2] > 0 ? values[2] : size;
    for (; flags & H5Z_FLAG_REVERSE && room > 0 && room <= UINT_MAX; room *= 2) {
        void *whole = H5allocate_memory(room, false);
        errno = 0;
        size_t filled = whole ? lzf_decompress(*chunk, (unsigned)size, whole, (unsigned)room) : 0;
        bool was_short = errno == E2BIG;
        /* HDF5 would read a whole chunk from whatever it is given. */
        if (filled > 0 && (n_values < 3 || filled >= values[2])) {
            H5free_memory(*chunk);
            *chunk = whole;
            *capacity = room;
            return filled;
        }
        H5free_memory(whole);
        if (!was_short)
            break;
    }
    return 0;
}

grn_status h5_open(const char *path, hid_t *file, grn_error *err)
{
    static const H5Z_class2_t lzf = {.version = H5Z_CLASS_T_VERS,
                                     .id = H5_LZF_FILTER,
                                     .decoder_present = 1,
                                     .name = "lzf",
                                     .filter = inflate_lzf};
    H5Zregister(&lzf);
    /* The sieve would read whole rows to get at a strip of columns. */
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_sieve_buf_size(access, 0);
    *file = H5Fopen(path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    if (*file < 0)
        return GRN_FAIL(
            err, GRN_ERR_INPUT,
            "cannot open the HDF5 file: it is truncated, corrupt or still being written");
    return GRN_OK;
}

h5_text h5_join(const char *group, const char *name)
{
    h5_text path;
    snprintf(path.text, sizeof path.text, "%.700s/%.300s", group, name);
    return path;
}

H5I_type_t h5_kind(hid_t file, const char *name)
{
    hid_t object = H5Oopen(file, name, H5P_DEFAULT);
    if (object < 0)
        return H5I_BADID;
    H5I_type_t kind = H5Iget_type(object);
    H5Oclose(object);
    return kind;
}

bool h5_is_result(hid_t file)
{
    return H5Aexists(file, "format_version") > 0 && h5_kind(file, "genes") == H5I_DATASET;
}

typedef struct {
    grn_names *names;
    grn_status status;
    grn_error *err;
} listing;

static herr_t list_link(hid_t group, const char *name, const H5L_info_t *link, void *state)
{
    (void)group, (void)link;
    listing *list = state;
    list->status = grn_names_add(list->names, name, SIZE_MAX, list->err);
    return list->status != GRN_OK;
}

grn_status h5_list(hid_t file, const char *group, grn_names *names, grn_error *err)
{
    listing list = {names, GRN_OK, err};
    H5Literate_by_name(file, group, H5_INDEX_NAME, H5_ITER_INC, NULL, list_link, &list,
                       H5P_DEFAULT);
    return list.status;
}

/* Negative unless the attribute holds `count` items. */
static hid_t open_attribute(hid_t file, const char *object, const char *name, size_t count)
{
    hid_t attribute = H5Aopen_by_name(file, object, name, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    bool fits = H5Sget_simple_extent_npoints(space) == (hssize_t)count;
    H5Sclose(space);
    if (!fits)
        H5Aclose(attribute);
    return fits ? attribute : -1;
}

/* The type to read a stored string as: terminated, in `size` bytes or behind a pointer. */
static hid_t string_type(hid_t stored, size_t size)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_cset(type, H5Tget_cset(stored));
    H5Tset_size(type, H5Tis_variable_str(stored) > 0 ? H5T_VARIABLE : size);
    return type;
}

h5_text h5_text_attribute(hid_t file, const char *object, const char *name)
{
    h5_text value = {{0}};
    char *held = NULL;
    hid_t attribute = open_attribute(file, object, name, 1), stored = H5Aget_type(attribute);
    hid_t type = string_type(stored, sizeof value.text);
    bool is_variable = H5Tis_variable_str(stored) > 0;
    h5_guard_begin(file);
    if (H5Tget_class(stored) == H5T_STRING &&
        H5Aread(attribute, type, is_variable ? (void *)&held : value.text) >= 0 && held)
        snprintf(value.text, sizeof value.text, "%s", held);
    H5free_memory(held);
    h5_guard_end();
    H5Tclose(type);
    H5Tclose(stored);
    H5Aclose(attribute);
    return value;
}

bool h5_number_attribute(hid_t file, const char *object, const char *name, hid_t type, size_t count,
                         void *numbers)
{
    hid_t attribute = open_attribute(file, object, name, count);
    bool was_read = H5Aread(attribute, type, numbers) >= 0;
    H5Aclose(attribute);
    return was_read;
}

/* Whole numbers go in as digits, because a cJSON number would round a 64-bit seed. */
static herr_t add_attribute(hid_t file, const char *name, const H5A_info_t *unused,
                            void *attributes)
{
    (void)unused;
    double number;
    long long whole;
    char digits[24];
    if (!h5_number_attribute(file, "/", name, H5T_NATIVE_DOUBLE, 1, &number)) {
        cJSON_AddStringToObject(attributes, name, h5_text_attribute(file, "/", name).text);
    } else if (fabs(number) >= 1e15 && fabs(number) <= 0x1p63 &&
               h5_number_attribute(file, "/", name, H5T_NATIVE_LLONG, 1, &whole)) {
        snprintf(digits, sizeof digits, "%lld", whole);
        cJSON_AddRawToObject(attributes, name, digits);
    } else {
        cJSON_AddNumberToObject(attributes, name, number);
    }
    return 0;
}

cJSON *h5_attributes(hid_t file)
{
    cJSON *attributes = cJSON_CreateObject();
    if (H5Aiterate2(file, H5_INDEX_NAME, H5_ITER_INC, NULL, add_attribute, attributes) >= 0)
        return attributes;
    cJSON_Delete(attributes);
    return NULL;
}

static grn_status check_storage(h5_array *array, size_t item_size, grn_error *err)
{
    hsize_t chunk[H5S_MAX_RANK];
    hid_t creation = H5Dget_create_plist(array->id);
    bool is_chunked = H5Pget_chunk(creation, H5S_MAX_RANK, chunk) > 0 && chunk[0] > 0;
    array->chunk_rows = is_chunked ? chunk[0] : 1;
    char filter_name[64] = "";
    H5Z_filter_t lacking = 0;
    for (int i = H5Pget_nfilters(creation) - 1; i >= 0 && !lacking; i--) {
        H5Z_filter_t filter = H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL,
                                             sizeof filter_name, filter_name, NULL);
        lacking = H5Zfilter_avail(filter) > 0 ? 0 : filter;
    }
    H5Pclose(creation);
    if (lacking)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s is compressed with filter %d (%s), which is not installed; save the "
                        "file with gzip or LZF",
                        array->name.text, lacking, filter_name);
    hsize_t file_size = 0;
    hid_t file = H5Iget_file_id(array->id);
    H5Fget_filesize(file, &file_size);
    H5Fclose(file);
    double claimed = (double)array->n_rows * (double)array->n_columns * (double)item_size;
    if (claimed > MOST_COMPRESSION * (double)file_size)
        return GRN_FAIL(err, GRN_ERR_INPUT, "corrupt: %s claims %s, but the file has only %s",
                        array->name.text, grn_describe_bytes(claimed).text,
                        grn_describe_bytes((double)file_size).text);
    return GRN_OK;
}

grn_status h5_array_open(hid_t file, const char *name, int n_dims, h5_array *array, grn_error *err)
{
    *array = (h5_array){.id = H5Dopen2(file, name, H5P_DEFAULT)};
    snprintf(array->name.text, sizeof array->name.text, "%s", name);
    if (array->id < 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "the dataset %s is missing or corrupt", name);
    hsize_t dims[H5S_MAX_RANK] = {0, 1};
    hid_t space = H5Dget_space(array->id), type = H5Dget_type(array->id);
    int found = H5Sget_simple_extent_dims(space, dims, NULL);
    size_t item_size = H5Tget_size(type);
    array->holds = H5Tget_class(type);
    H5Tclose(type);
    H5Sclose(space);
    if (found != n_dims)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s has %d dimensions, not %d", name, found, n_dims);
    array->n_rows = dims[0];
    array->n_columns = dims[1];
    return check_storage(array, item_size, err);
}

bool h5_array_read_cells(const h5_array *array, span rows, span columns, hid_t type, void *out)
{
    hsize_t start[] = {rows.begin, columns.begin};
    hsize_t shape[] = {rows.end - rows.begin, columns.end - columns.begin};
    hid_t in_file = H5Dget_space(array->id);
    hid_t in_memory = H5Screate_simple(H5Sget_simple_extent_ndims(in_file), shape, NULL);
    bool was_read = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, shape, NULL) >= 0 &&
                    H5Dread(array->id, type, in_memory, in_file, H5P_DEFAULT, out) >= 0;
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return was_read;
}

grn_status h5_array_read(const h5_array *array, size_t first_row, size_t n_rows, hid_t type,
                         void *out, grn_error *err)
{
    if (n_rows == 0 || array->n_columns == 0 || h5_inflate(array, first_row, n_rows, type, out) ||
        h5_array_read_cells(array, (span){first_row, first_row + n_rows},
                            (span){0, array->n_columns}, type, out))
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT, "cannot read %s: it is corrupt, or of the wrong type",
                    array->name.text);
}

void h5_array_close(h5_array *array)
{
    if (array->id > 0)
        H5Dclose(array->id);
    array->id = 0;
}

typedef struct {
    hid_t type;
    size_t size;
    enum { NAME_FIXED, NAME_VARIABLE, NAME_NUMBER, NAME_REAL } form;
} name_type;

hid_t h5_member_type(hid_t type, const char *member)
{
    if (!member)
        return H5Tcopy(type);
    hid_t compound = H5Tcreate(H5T_COMPOUND, H5Tget_size(type));
    H5Tinsert(compound, member, 0, type);
    return compound;
}

static name_type name_type_of(const h5_array *array, const char *member)
{
    hid_t whole = H5Dget_type(array->id);
    bool is_compound = array->holds == H5T_COMPOUND;
    unsigned index = member ? (unsigned)H5Tget_member_index(whole, member) : 0;
    hid_t stored = is_compound ? H5Tget_member_type(whole, index) : H5Tcopy(whole);
    name_type as = {.size = sizeof(int64_t),
                    .form = H5Tget_class(stored) == H5T_FLOAT ? NAME_REAL : NAME_NUMBER};
    if (H5Tget_class(stored) == H5T_STRING) {
        as.form = H5Tis_variable_str(stored) > 0 ? NAME_VARIABLE : NAME_FIXED;
        as.size = H5Tget_size(stored) < LONGEST_NAME ? H5Tget_size(stored) + 1 : LONGEST_NAME;
        as.size = as.form == NAME_VARIABLE ? sizeof(char *) : as.size;
    }
    as.type = as.form == NAME_NUMBER ? H5Tcopy(H5T_NATIVE_INT64)
              : as.form == NAME_REAL ? H5Tcopy(H5T_NATIVE_DOUBLE)
                                     : string_type(stored, as.size);
    if (is_compound) {
        hid_t item = as.type;
        char *member_name = H5Tget_member_name(whole, index);
        as.type = h5_member_type(item, member_name);
        H5free_memory(member_name);
        H5Tclose(item);
    }
    H5Tclose(stored);
    H5Tclose(whole);
    return as;
}

/* Frees variable-length strings, even after a failure. */
static grn_status add_names(name_type as, void *items, size_t count, grn_names *names,
                            grn_error *err)
{
    grn_status status = GRN_OK;
    char text[4 * LONGEST_NAME];
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        grn_phrase room;
        char number[24], *held = as.form == NAME_VARIABLE ? ((char **)items)[i] : NULL;
        const char *name = as.form == NAME_FIXED ? (char *)items + i * as.size : held ? held : "";
        if (as.form == NAME_NUMBER) {
            snprintf(number, sizeof number, "%" PRId64, ((const int64_t *)items)[i]);
            name = number;
        } else if (as.form == NAME_REAL) {
            name = grn_column_text(&(grn_column){.numbers = items}, i, &room);
        }
        size_t length = strnlen(name, LONGEST_NAME);
        memcpy(text + size, name, length);
        text[size + length] = '\0';
        size += length + 1;
        H5free_memory(held);
        if (i + 1 < count && size + LONGEST_NAME < sizeof text)
            continue;
        status = status == GRN_OK ? grn_names_add_all(names, text, size, err) : status;
        size = 0;
    }
    return status;
}

grn_status h5_read_member_names(hid_t file, const char *name, const char *member, grn_names *names,
                                grn_error *err)
{
    enum { BATCH = 1 << 16 };
    grn_status status;
    grn_pool pool = {0};
    h5_array array;
    name_type as = {.type = -1};
    GRN_OR_CLEANUP(h5_array_open(file, name, 1, &array, err));
    if (array.n_rows > GRN_LONGEST_AXIS)
        GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_INPUT, "%s has more names than the limit of %s", name,
                                grn_describe_count(GRN_LONGEST_AXIS).text));
    as = name_type_of(&array, member);
    void *items = grn_pool_alloc(&pool, array.n_rows < BATCH ? array.n_rows : BATCH, as.size);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(grn_names_reserve(names, names->count + array.n_rows, err));
    for (size_t first = 0; first < array.n_rows; first += BATCH) {
        size_t count = array.n_rows - first < BATCH ? array.n_rows - first : BATCH;
        h5_guard_begin(file);
        status = h5_array_read(&array, first, count, as.type, items, err);
        h5_guard_end();
        GRN_OR_CLEANUP(status);
        GRN_OR_CLEANUP(add_names(as, items, count, names, err));
    }
cleanup:
    H5Tclose(as.type);
    h5_array_close(&array);
    grn_pool_free(&pool);
    return status;
}

grn_status h5_read_names(hid_t file, const char *name, grn_names *names, grn_error *err)
{
    return h5_read_member_names(file, name, NULL, names, err);
}
