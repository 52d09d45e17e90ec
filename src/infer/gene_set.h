/* The genes that take part in a matrix of pairs, and where each stands in it. */
#ifndef INFER_GENE_SET_H
#define INFER_GENE_SET_H

#include "core/pool.h"
#include "run/job.h"

#define NO_POSITION UINT32_MAX

/* Start from {0}. All ranks hold the same. */
typedef struct {
    const grn_names *names; /* Every input gene; borrowed. */
    size_t size;            /* How many take part: all but the constant ones. */
    size_t n_regulators;    /* How many of those may regulate. */
    uint32_t *gene_at;      /* By position. */
    uint32_t *position_of;  /* By gene. */
    bool *is_regulator;     /* By gene. */
    grn_names numbers;      /* What genes without names are called. */
    grn_pool pool;
} gene_set;

/* Fills an empty list with names that sort as their places do: 00, 01... */
grn_status number_genes(size_t count, grn_names *names, grn_error *err);

/* Collective. A NULL list lets every gene regulate. Fill gene_at, then call gene_set_settle. */
grn_status gene_set_start(job *run, const grn_names *names, const bool *is_regulator,
                          gene_set *genes, grn_error *err);
/* gene_at holds the `size` genes that take part, in input order, then the constant ones. Warns of
 * those, and fails, alike on all ranks, if nothing is left to infer. */
grn_status gene_set_settle(job *run, gene_set *genes, size_t size, const char *path,
                           grn_error *err);
/* Moves the regulators to the front. With `by_name` they are sorted too, so that methods which
 * break ties by position do not depend on the order of the input. */
void gene_set_regulators_first(gene_set *genes, bool by_name);
uint64_t gene_set_hash(const gene_set *genes);
/* Collective. Begins the checkpoint of a job that is known by `key` and its regulators. */
grn_status gene_set_begin_checkpoint(job *run, const gene_set *genes, uint64_t key, grn_error *err);
/* Collective. Warns of the pairs with too few shared samples, of which this rank found `count`. */
void warn_of_thin_pairs(job *run, uint64_t count);
void gene_set_free(gene_set *genes);

#endif
