/* The cells of a matrix in HDF5. Nothing here communicates. */
#ifndef INPUT_H5_MATRIX_H
#define INPUT_H5_MATRIX_H

#include "input/h5.h"
#include "text/dataset.h"

/* Reads a dataset, or a group that holds data, indices and indptr, into `data`, whose names are
 * already there and must fit. `by_gene` says whether a stored row, or a run of indptr, is a gene.
 */
grn_status h5_read_matrix(hid_t file, const char *name, bool by_gene, const grn_reading *reading,
                          grn_expression *data, grn_error *err);

#endif
