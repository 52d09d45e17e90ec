/* Large arrays from malloc that are filled or used up from front to back. */
#ifndef EXPRESSION_PAGES_H
#define EXPRESSION_PAGES_H

#include "grapnel/expression.h"

static inline size_t grn_cells_before(const grn_expression *data, size_t gene)
{
    return data->row_start ? data->row_start[gene] : gene * data->n_samples;
}

/* Refuses `count` cells that would take more than max_bytes, unless that is 0. */
grn_status grn_check_room(size_t count, bool is_sparse, double max_bytes, grn_error *err);

/* Like realloc, for the address of the array's pointer. Huge pages fill faster, but an array that
 * is filled in many places at once would take all of them from the start. */
grn_status grn_resize(void *array, size_t count, size_t size, bool in_order, grn_error *err);

/* Takes the pages now, which is quicker than a fault for each. False if there is no room for them;
 * Linux can tell that from 5.14 on. */
bool grn_claim_pages(void *start, size_t bytes);

/* Items before `used` will not be read again, and those before `before` were already given up. */
void grn_give_back(void *array, size_t size, size_t before, size_t used);
/* The same for a matrix's values and samples. */
void grn_give_back_cells(const grn_expression *data, size_t before, size_t used);
/* Frees the cells of `data` and gives it those of `fresh`, with its shape. */
void grn_replace_cells(grn_expression *data, grn_expression *fresh);

#endif
