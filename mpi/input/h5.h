/* Reads HDF5 files that may be damaged, or written by anything. Nothing here communicates.
 * Objects go by their path from the root. Messages name the object but not the file. */
#ifndef INPUT_H5_H
#define INPUT_H5_H

#include <cJSON.h>
#include <hdf5.h>
#include <stdbool.h>

#include "grapnel/names.h"
#include "run/team.h"

/* Read-only, with h5py's LZF filter available. Close it with H5Fclose. */
grn_status h5_open(const char *path, hid_t *file, grn_error *err);

typedef struct {
    char text[1024];
} h5_text;

h5_text h5_join(const char *group, const char *name);
/* H5I_GROUP, H5I_DATASET, or H5I_BADID if there is no such object. */
H5I_type_t h5_kind(hid_t file, const char *name);
/* Whether grapnel wrote the file. */
bool h5_is_result(hid_t file);
/* Appends the names in a group, if it exists. */
grn_status h5_list(hid_t file, const char *group, grn_names *names, grn_error *err);

/* Empty if the object has no such attribute, or if it is not one string. */
h5_text h5_text_attribute(hid_t file, const char *object, const char *name);
/* Whether the attribute exists and holds exactly `count` numbers. */
bool h5_number_attribute(hid_t file, const char *object, const char *name, hid_t type, size_t count,
                         void *numbers);

/* The root's attributes as an object for the caller to delete, or NULL on failure. Whole numbers
 * from 10^15 on are raw items. */
cJSON *h5_attributes(hid_t file);

/* A dataset of one or two dimensions. Start from {0}. */
typedef struct {
    h5_text name;
    hid_t id;
    size_t n_rows, n_columns; /* One dimension makes one column. */
    size_t chunk_rows;
    H5T_class_t holds;
    int n_threads; /* That may share the decoding; set it after opening. */
} h5_array;

/* Refuses a size that the bytes stored could not hold. Close it even after a failure. */
grn_status h5_array_open(hid_t file, const char *name, int n_dims, h5_array *array, grn_error *err);
grn_status h5_array_read(const h5_array *array, size_t first_row, size_t n_rows, hid_t type,
                         void *out, grn_error *err);
/* A block, by HDF5 alone. */
bool h5_array_read_cells(const h5_array *array, span rows, span columns, hid_t type, void *out);
void h5_array_close(h5_array *array);

/* Appends a dataset of strings or numbers; of a compound one, its first member. */
grn_status h5_read_names(hid_t file, const char *name, grn_names *names, grn_error *err);
/* The same for this member, or the first for NULL. */
grn_status h5_read_member_names(hid_t file, const char *name, const char *member, grn_names *names,
                                grn_error *err);
/* A type, to be closed, that reads one member of a compound as `type`; for NULL, a plain dataset.
 */
hid_t h5_member_type(hid_t type, const char *member);

#endif
