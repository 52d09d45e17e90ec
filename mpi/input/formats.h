/* The formats that are not one text. Nothing here communicates, and messages name the file. */
#ifndef INPUT_FORMATS_H
#define INPUT_FORMATS_H

#include "text/dataset.h"

/* h5ad, h5mu, loom, 10x, or what `prepare` wrote. `layer` may be NULL. */
grn_status read_hdf5(const char *path, const char *layer, const grn_reading *reading,
                     grn_dataset *dataset, grn_error *err);

/* Each fills a path of PATH_MAX bytes: with the Matrix Market file in a folder, and with the file
 * beside it that names its genes or its cells. */
grn_status market_find_matrix(const char *folder, char *matrix, grn_error *err);
grn_status market_find_names(const char *matrix, bool of_genes, char *path, grn_error *err);
/* Reads an opened Matrix Market file with those names. */
grn_status market_read(grn_records *matrix, const grn_reading *reading, grn_dataset *dataset,
                       grn_error *err);
/* By the gene table's feature_type and gene_name, keeps the gene expression features and gives them
 * unique symbols. Its messages do not name the file. */
grn_status market_keep_genes(const grn_notes *notes, grn_dataset *dataset, grn_error *err);

/* Fails, with the way to convert it, if `like` ends as the name of an unread format does. */
grn_status refuse_foreign(const char *path, const char *like, grn_error *err);

#endif
