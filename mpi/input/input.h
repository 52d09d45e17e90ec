/* From the file that a user names to the matrix that the engines work on. */
#ifndef INPUT_INPUT_H
#define INPUT_INPUT_H

#include "job/job.h"
#include "run/shared.h"

/* Start from {0}. */
typedef struct {
    /* Read-only. The values are held once per node, and are sparse when at most a quarter of them
     * are not zero, whatever the file's format. Every rank has the names, the labels and the
     * columns of the sample table that options name. Samples are named 1, 2, 3... if the file gives
     * no names. */
    grn_expression data;
    grn_frame interventions; /* Empty unless they were given. */
    shared_block block;
    bool is_shared;   /* The large arrays are in the block. */
    bool is_borrowed; /* All is rank 0's. */
    grn_pool pool;
} input;

/* Collective. Reads, orients, filters and transforms by the job's options, says what it did, and
 * records it. */
grn_status input_load(job *run, const char *path, input *in, grn_error *err);
/* Collective. Loads the data and what the options add to it. The problem borrows from `in`. */
grn_status input_problem(job *run, const char *path, input *in, grn_problem *problem,
                         grn_error *err);
/* Collective. Safe after a failed load. */
void input_free(input *in);

/* Collective. Marks the genes that --regulators names, or all of them if it was not given. */
grn_status input_regulators(job *run, const grn_names *genes, bool *is_regulator, grn_error *err);

#endif
