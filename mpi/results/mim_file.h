/* Reads the matrix that --mim names: a result of `mim`, or a square table with names. */
#ifndef RESULTS_MIM_FILE_H
#define RESULTS_MIM_FILE_H

#include "grapnel/infer.h"
#include "results/stored.h"
#include "text/text.h"

/* Start from {0}. Only rank 0 has the file open. */
typedef struct {
    const char *path;
    bool is_stored;
    network stored;
    grn_records text;
    grn_names genes, constant_genes;
    grn_mim_source source;
    float *rows;
    size_t stride;
    grn_pool pool;
} mim_file;

/* Collective. Reads the names and --regulators. The problem borrows from `file`. */
grn_status mim_file_open(job *run, const char *path, mim_file *file, grn_problem *problem,
                         grn_error *err);
/* Safe after a failure. */
void mim_file_close(mim_file *file);

#endif
