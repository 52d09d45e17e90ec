/* Making a whole job's result, and running a whole job for a caller of the library. */
#ifndef RUN_RESULT_H
#define RUN_RESULT_H

#include "core/pool.h"
#include "run/job.h"

enum { MOST_MATRICES = 4, MOST_ARRAYS = 1024 };

/* Matrices of one shape that are made together, a strip of rows at a time, since they may be too
 * large to hold. Any rank may ask for any rows. */
typedef struct {
    size_t n_matrices;
    const char *names[MOST_MATRICES];
    grn_type types[MOST_MATRICES];
    size_t n_rows, n_columns;
    /* Fills strips[i] with these rows of matrix i. */
    void (*fill)(void *source, span rows, void *const *strips);
    /* Collective; may be NULL. Whether all rows so far were right. */
    grn_status (*check)(void *source, grn_error *err);
    /* Collective; may be NULL. Once all rows are taken, makes result->rows the next matrices. */
    grn_status (*then)(grn_result *result, grn_error *err);
    void *source;
} row_source;

struct grn_result {
    job run;
    grn_array arrays[MOST_ARRAYS]; /* Only rank 0's count. */
    size_t n_arrays;
    grn_pool pool;
    /* The program writes these out. For other callers they become arrays. */
    row_source rows;
    size_t n_edges;  /* In the list or the matrix, if the job counts them. */
    job_needs needs; /* All that a dry run gives. */
    /* What `rows` is made from. It is released by all ranks together, even after a failure. */
    void *state;
    void (*release)(void *state);
};

size_t type_bytes(grn_type type);

/* Adds an array of zeros and returns it to be filled in. The name is copied. After any number of
 * calls, check result->pool. */
void *result_add(grn_result *result, const char *name, grn_type type, size_t n_dims,
                 const size_t *dims);
static inline void *result_add_column(grn_result *made, const char *name, grn_type type,
                                      size_t count)
{
    return result_add(made, name, type, 1, &count);
}

void result_add_copy(grn_result *result, const char *name, grn_type type, size_t count,
                     const void *items);
/* Adds these of the names as text, or the first for NULL. A place past the last gives NULL. */
void result_add_names(grn_result *result, const char *name, const grn_names *names,
                      const uint32_t *places, size_t count);
/* Collective. Releases the state, and with it the rows. */
void result_release(grn_result *result);

/* Collective. `run` lasts as long as the result, and has its own copy of the options. */
typedef grn_status job_body(job *run, const grn_problem *problem, grn_result *result,
                            grn_error *err);

/* What grn_infer and its like do: runs the body on the context's team, or else on threads. There
 * is a result after GRN_OK and GRN_NOT_CONVERGED; with a team, every rank gets one to free. */
grn_status job_call(job_body *body, command_id command, const grn_context *context,
                    const grn_problem *problem, const options *settings, grn_result **result,
                    grn_error *err);

#endif
