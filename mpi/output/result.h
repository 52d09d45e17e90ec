/* Writes an HDF5 result. Rank 0 holds the file and writes the small datasets; all ranks write
 * their rows of the large ones. */
#ifndef OUTPUT_RESULT_H
#define OUTPUT_RESULT_H

#include <hdf5.h>

#include "output/output.h"

/* HDF5 is for one thread only, yet naming one of its types would call into it. main has opened it.
 */
#undef H5OPEN
#define H5OPEN

enum { RESULT_FORMAT_VERSION = 1 };

/* Start from {0}. */
typedef struct {
    output *out;
    hid_t file;  /* Open on rank 0. */
    bool failed; /* The first failed write is reported by the next collective call. */
    int cause;
} result;

/* Collective. Starts the file in an output that has been begun, with /genes. */
grn_status result_create(job *run, output *out, const grn_names *genes, result *file,
                         grn_error *err);

/* These do nothing except on rank 0. Groups in a name ("trace/score") are made as needed. */
void result_write_names(result *file, const char *name, const grn_names *names);
void result_write_array(result *file, const char *name, hid_t type, int n_dims, const hsize_t *dims,
                        const void *data);

enum { RESULT_MOST_MATRICES = 4 };

/* Matrices of one shape that are filled together, a strip of rows at a time. */
typedef struct {
    size_t n_matrices;
    const char *names[RESULT_MOST_MATRICES];
    hid_t types[RESULT_MOST_MATRICES];
    size_t n_rows, n_columns;
    span mine; /* The rows that this rank writes; together the ranks cover all. */
    /* Fills strips[i] with these rows of matrix i. */
    void (*fill)(void *source, span rows, void *const *strips);
    void *source;
} result_matrices;

/* Collective. */
grn_status result_write_matrices(job *run, result *file, const result_matrices *matrices,
                                 grn_error *err);

/* Collective. Ends the job's phase, stores its record, notes and warnings, and closes the file.
 * The output is then ready for output_commit. */
grn_status result_finish(job *run, result *file, grn_error *err);
/* Closes an unfinished file. Safe at any time. */
void result_close(result *file);

#endif
