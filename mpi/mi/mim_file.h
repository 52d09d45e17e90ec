/* Reads the matrix that --mim names: a result of `mim`, or a square table with names. */
#ifndef MI_MIM_FILE_H
#define MI_MIM_FILE_H

#include "infer/gene_set.h"
#include "infer/pair_matrix.h"

/* Start from {0}. */
typedef struct {
    grn_names names;
    bool has_signs;
    uint64_t hash;
} mim_file;

/* Collective. Leaves `matrix` held by the node, over the genes that are not constant. The caller
 * frees file->names, `genes` and `matrix`, even after a failure. */
grn_status mim_file_load(job *run, const char *path, mim_file *file, gene_set *genes,
                         pair_matrix *matrix, grn_error *err);

#endif
