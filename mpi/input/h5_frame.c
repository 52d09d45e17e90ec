#include "input/h5_frame.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/pool.h"

/* A dataset, or one member of a compound one. */
typedef struct {
    hid_t file;
    h5_text path;
    const char *member;
    size_t n_rows;
} stored_column;

/* Of a column of the right length, else H5T_NO_CLASS. */
static H5T_class_t class_of(const stored_column *from)
{
    hid_t dataset = H5Dopen2(from->file, from->path.text, H5P_DEFAULT);
    hid_t space = H5Dget_space(dataset), type = H5Dget_type(dataset);
    H5T_class_t holds =
        from->member ? H5Tget_member_class(type, (unsigned)H5Tget_member_index(type, from->member))
                     : H5Tget_class(type);
    bool fits = H5Sget_simple_extent_ndims(space) == 1 &&
                H5Sget_simple_extent_npoints(space) == (hssize_t)from->n_rows;
    H5Tclose(type);
    H5Sclose(space);
    H5Dclose(dataset);
    return fits ? holds : H5T_NO_CLASS;
}

static grn_status read_cells(const stored_column *from, hid_t type, void *cells, grn_error *err)
{
    h5_array array;
    hid_t wanted = h5_member_type(type, from->member);
    grn_status status = h5_array_open(from->file, from->path.text, 1, &array, err);
    if (status == GRN_OK)
        status = h5_array_read(&array, 0, from->n_rows, wanted, cells, err);
    h5_array_close(&array);
    H5Tclose(wanted);
    return status;
}

/* NULL `categories` are those of a boolean. */
static grn_status read_codes(const stored_column *from, const char *categories, const char *heading,
                             grn_frame *columns, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_names levels = {0};
    int32_t *codes = GRN_NEW(&pool, int32_t, from->n_rows);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    if (categories)
        GRN_OR_CLEANUP(h5_read_names(from->file, categories, &levels, err));
    for (int i = 0; !categories && i < 2; i++)
        GRN_OR_CLEANUP(grn_names_add(&levels, i ? "True" : "False", SIZE_MAX, err));
    GRN_OR_CLEANUP(read_cells(from, H5T_NATIVE_INT32, codes, err));
    GRN_OR_CLEANUP(grn_frame_add_codes(columns, heading, &levels, codes, from->n_rows, err));
cleanup:
    grn_names_free(&levels);
    grn_pool_free(&pool);
    return status;
}

static grn_status read_plain(const stored_column *from, const char *heading, grn_frame *columns,
                             grn_error *err)
{
    grn_status status = GRN_OK;
    grn_column column = {0};
    grn_names labels = {0};
    H5T_class_t holds = class_of(from);
    if (holds == H5T_ENUM)
        return read_codes(from, NULL, heading, columns, err);
    if (holds == H5T_INTEGER || holds == H5T_FLOAT) {
        GRN_OR_CLEANUP(grn_column_reserve(&column, from->n_rows, true, err));
        GRN_OR_CLEANUP(read_cells(from, H5T_NATIVE_DOUBLE, column.numbers, err));
    } else if (holds == H5T_STRING) {
        GRN_OR_CLEANUP(
            h5_read_member_names(from->file, from->path.text, from->member, &labels, err));
        for (size_t i = 0; i < labels.count; i++) {
            /* Writers with no mark for a missing string spell it out. */
            const char *label = grn_names_at(&labels, i);
            bool lacks = strcmp(label, "nan") == 0 || strcmp(label, "NA") == 0;
            GRN_OR_CLEANUP(grn_column_append(&column, lacks ? NULL : label, err));
        }
    }
    GRN_OR_CLEANUP(grn_frame_take(columns, heading, &column, err));
cleanup:
    grn_column_free(&column);
    grn_names_free(&labels);
    return status;
}

static grn_status apply_mask(const stored_column *mask, grn_column *column, grn_error *err)
{
    if (!grn_column_is_held(column) || class_of(mask) == H5T_NO_CLASS)
        return GRN_OK;
    grn_status status;
    grn_pool pool = {0};
    int8_t *lacks = GRN_NEW(&pool, int8_t, mask->n_rows);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(read_cells(mask, H5T_NATIVE_INT8, lacks, err));
    for (size_t i = 0; i < column->count; i++) {
        if (lacks[i] && column->numbers)
            column->numbers[i] = NAN;
        else if (lacks[i])
            column->level_of[i] = GRN_NO_LEVEL;
    }
cleanup:
    grn_pool_free(&pool);
    return status;
}

static stored_column part_of(const stored_column *from, const char *name)
{
    return (stored_column){from->file, h5_join(from->path.text, name), NULL, from->n_rows};
}

/* Categories have stood beside the codes since anndata 0.8, and before that in `old_categories`. */
static grn_status read_column(const stored_column *from, const char *old_categories,
                              const char *heading, grn_frame *columns, grn_error *err)
{
    if (h5_kind(from->file, from->path.text) != H5I_GROUP)
        return old_categories && class_of(from) == H5T_INTEGER &&
                       h5_kind(from->file, old_categories) == H5I_DATASET
                   ? read_codes(from, old_categories, heading, columns, err)
                   : read_plain(from, heading, columns, err);
    stored_column codes = part_of(from, "codes"), values = part_of(from, "values");
    stored_column categories = part_of(from, "categories"), mask = part_of(from, "mask");
    if (h5_kind(from->file, categories.path.text) == H5I_GROUP)
        categories = part_of(&categories, "values");
    if (class_of(&codes) == H5T_INTEGER)
        return read_codes(&codes, categories.path.text, heading, columns, err);
    GRN_OR_RETURN(read_plain(&values, heading, columns, err));
    return apply_mask(
        &mask, &columns->columns[grn_names_find(&columns->headings, heading, SIZE_MAX)], err);
}

static h5_text index_of(hid_t file, const char *frame)
{
    h5_text index = h5_text_attribute(file, frame, "_index");
    return *index.text ? index : (h5_text){"_index"};
}

/* A data frame was one compound dataset before anndata 0.7, and is a group of columns since. */
grn_status h5_read_index(hid_t file, const char *frame, grn_names *names, grn_error *err)
{
    if (h5_kind(file, frame) != H5I_GROUP)
        return h5_read_names(file, frame, names, err);
    h5_text index = h5_join(frame, index_of(file, frame).text),
            codes = h5_join(index.text, "codes");
    if (h5_kind(file, index.text) != H5I_GROUP)
        return h5_read_names(file, index.text, names, err);
    if (h5_kind(file, codes.text) != H5I_DATASET)
        return h5_read_names(file, h5_join(index.text, "values").text, names, err);
    grn_status status;
    grn_frame read = {0};
    h5_array array;
    GRN_OR_CLEANUP(h5_array_open(file, codes.text, 1, &array, err));
    stored_column from = {file, codes, NULL, array.n_rows <= GRN_LONGEST_AXIS ? array.n_rows : 0};
    GRN_OR_CLEANUP(read_codes(&from, h5_join(index.text, "categories").text, "", &read, err));
    grn_phrase room;
    for (size_t i = 0; i < from.n_rows; i++)
        GRN_OR_CLEANUP(
            grn_names_add(names, grn_column_text(read.columns, i, &room), SIZE_MAX, err));
cleanup:
    h5_array_close(&array);
    grn_frame_free(&read);
    return status;
}

/* All but the first, which is the index. */
static grn_status list_members(hid_t file, const char *name, grn_names *members, grn_error *err)
{
    grn_status status = GRN_OK;
    hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT), type = H5Dget_type(dataset);
    int count = H5Tget_class(type) == H5T_COMPOUND ? H5Tget_nmembers(type) : 0;
    for (int i = 1; i < count && status == GRN_OK; i++) {
        char *member = H5Tget_member_name(type, (unsigned)i);
        status = grn_names_add(members, member ? member : "", SIZE_MAX, err);
        H5free_memory(member);
    }
    H5Tclose(type);
    H5Dclose(dataset);
    return status;
}

static grn_status read_if_wanted(const stored_column *from, const char *old_categories,
                                 const char *heading, const grn_reading *reading,
                                 grn_frame *columns, grn_error *err)
{
    if (!reading || reading->wants_all_columns || grn_reading_names(reading, heading))
        return read_column(from, old_categories, heading, columns, err);
    return grn_frame_take(columns, heading, &(grn_column){0}, err);
}

grn_status h5_read_frame(hid_t file, const char *frame, const char *index, size_t n_rows,
                         const grn_reading *reading, grn_frame *columns, grn_error *err)
{
    grn_names headings = {0};
    bool is_group = h5_kind(file, frame) == H5I_GROUP;
    h5_text own_index = index_of(file, frame);
    grn_status status = (is_group ? h5_list : list_members)(file, frame, &headings, err);
    for (size_t i = 0; i < headings.count && status == GRN_OK; i++) {
        const char *heading = grn_names_at(&headings, i);
        if (strcmp(heading, index ? index : own_index.text) == 0 ||
            strcmp(heading, "__categories") == 0 ||
            grn_names_find(&columns->headings, heading, SIZE_MAX) != GRN_NOT_FOUND)
            continue;
        stored_column from = {file, h5_join(frame, heading), is_group ? NULL : heading, n_rows};
        h5_text old = h5_join(h5_join(frame, "__categories").text, heading);
        if (!is_group) {
            snprintf(from.path.text, sizeof from.path.text, "%s", frame);
            snprintf(old.text, sizeof old.text, "/uns/%.300s_categories", heading);
        }
        status = read_if_wanted(&from, old.text, heading, reading, columns, err);
    }
    grn_names_free(&headings);
    return status;
}

grn_status h5_read_sample_table(hid_t file, size_t n_rows, const grn_reading *reading,
                                grn_frame *columns, grn_error *err)
{
    if (h5_kind(file, "/sample_table") != H5I_GROUP)
        return GRN_OK;
    grn_names headings = {0};
    grn_status status = h5_read_names(file, "/sample_table/headings", &headings, err);
    for (size_t i = 0; i < headings.count && status == GRN_OK; i++) {
        stored_column from = {.file = file, .n_rows = n_rows};
        snprintf(from.path.text, sizeof from.path.text, "/sample_table/%zu", i);
        status = read_if_wanted(&from, NULL, grn_names_at(&headings, i), reading, columns, err);
    }
    grn_names_free(&headings);
    return status;
}
