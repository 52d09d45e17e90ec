/* The formats that are not one text. Nothing here communicates, and messages name the file. */
#ifndef INPUT_FORMATS_H
#define INPUT_FORMATS_H

#include "text/dataset.h"

/* h5ad, loom, 10x, or what `prepare` wrote. `layer` may be NULL. */
grn_status read_hdf5(const char *path, const char *layer, const grn_reading *reading,
                     grn_dataset *dataset, grn_error *err);

/* Finds the Matrix Market file in a 10x folder. `matrix` holds PATH_MAX bytes. */
grn_status tenx_find_matrix(const char *folder, char *matrix, grn_error *err);
/* Reads an opened Matrix Market file with the features and barcodes that lie beside it. */
grn_status tenx_read_matrix(grn_records *matrix, const grn_reading *reading, grn_dataset *dataset,
                            grn_error *err);
/* Keeps the gene expression features, given each one's type or no types, and makes their symbols
 * unique. Its messages do not name the file. */
grn_status tenx_keep_genes(const grn_names *types, const grn_notes *notes, grn_dataset *dataset,
                           grn_error *err);

#endif
