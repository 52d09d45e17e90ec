/* Opens the files that users name. Nothing here communicates: call it on rank 0. */
#ifndef INPUT_FILE_H
#define INPUT_FILE_H

#include "text/text.h"

/* A file, a pipe or "-", plain or gzipped. Close the records even after a failure. For a square
 * matrix, go on with grn_square_header and grn_square_rows. */
grn_status input_open_text(const char *path, grn_text_shape shape, grn_records *records,
                           grn_error *err);

/* Whether the path is a regular file, which unlike a pipe can be read twice. */
bool input_is_file(const char *path);
/* Whether the path is a regular file that holds HDF5, whatever its name. Pipes are not touched. */
bool input_is_hdf5(const char *path);

#endif
