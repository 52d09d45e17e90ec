/* Orders favour a network by its number of orders, and that largely follows from its edges and from
 * which variable comes before which. A ridge regression moves that part out of the swaps and into
 * the cubes' tilts and leans. */
#ifndef BAYES_ORDER_TILTS_H
#define BAYES_ORDER_TILTS_H

#include "bayes/orders.h"

/* Networks that orders offer. */
typedef struct {
    size_t room, count;
    grn_set *parents;         /* [child][network] */
    grn_set *earlier;         /* The same: the variables before the child in its order. */
    double *log_weight, *say; /* By network. */
} grn_offers;

size_t grn_offers_bytes(size_t n, size_t room);
/* Check the pool afterwards. */
grn_offers grn_offers_make(size_t n, size_t room, grn_pool *pool);
/* Draws a network for the order into `parents`, and keeps it. */
void grn_offers_add(grn_offers *offers, const grn_cubes *cubes, const grn_order *order,
                    grn_random *random, grn_set *parents);
/* The standard deviation of the log weights of every `stride`th one. */
double grn_offers_spread(const grn_offers *offers, size_t stride);
/* Uses the offers up. The cubes must then be arranged and filled again. */
void grn_offers_fit(grn_offers *offers, grn_cubes *cubes, bool with_leans);

#endif
