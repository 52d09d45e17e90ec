/* Passes over a matrix, shared among its n_threads. Each gives the same bits on any number, so long
 * as a visit writes only to what belongs to its own gene, cells or samples. */
#ifndef EXPRESSION_PASSES_H
#define EXPRESSION_PASSES_H

#include "grapnel/expression.h"
#include "run/tasks.h"
#include "run/team.h"

/* The cells of one task: enough to hide its cost, and few enough to stay in the cache. */
enum { GRN_STRETCH = 1 << 15 };

/* How many threads a pass may use, for those that give each its own room. */
static inline size_t grn_pass_threads(const grn_expression *data)
{
    return data->n_threads > 1 ? (size_t)data->n_threads : 1;
}

/* `data` is the thread's own view, through which it may read any gene. */
typedef void grn_gene_visit(void *state, const grn_expression *data, size_t gene, task own);
void grn_each_gene(const grn_expression *data, grn_gene_visit *visit, void *state);

/* Cuts `count` items into stretches, one to a task. */
typedef void grn_stretch_visit(void *state, span items, task own);
void grn_each_stretch(const grn_expression *data, size_t count, grn_stretch_visit *visit,
                      void *state);

/* For sums by sample. A visit gets a gene's cells in a few samples, always with their sample_of.
 * Each sample meets the genes in order, on one thread. */
typedef void grn_sample_visit(void *state, size_t gene, grn_gene_cells cells);
grn_status grn_sweep_samples(const grn_expression *data, grn_sample_visit *visit, void *state,
                             grn_error *err);

#endif
