/* Couples a chain's network to its ladder of orders.
 *
 * A swap offers the chain a network drawn for the coldest order, and the ladder one of the orders
 * that agree with the chain's network. Orders favour a network by its number of orders, so the
 * ratio divides by that. An unbiased estimate of the number does as well, since the orders that it
 * is made of count as part of the state (Andrieu and Roberts 2009). */
#include "bayes/chain_state.h"

enum { ROUNDS_TO_START = 16 /* for each variable */ };

/* A network, an order that it agrees with, and the log of how much more the posterior weighs the
 * two than the ladder does. */
typedef struct {
    grn_set parents[GRN_MAX_SLOTS];
    double score[GRN_MAX_SLOTS];
    grn_order order;
    double log_weight;
} pairing;

static double sum_of(const double *score, size_t n)
{
    double sum = 0;
    for (size_t v = 0; v < n; v++)
        sum += score[v];
    return sum;
}

static void pair_own(grn_chain *chain, pairing *own)
{
    const grn_cubes *cubes = &chain->sampler->plan.orders->cubes;
    size_t n = cubes->space->n;
    memcpy(own->parents, chain->dag.parents, n * sizeof *own->parents);
    own->order = (grn_order){0};
    double orders = grn_count_orders_roughly(n, own->parents, false, own->order.at, &chain->random);
    grn_order_weigh(&own->order, cubes);
    own->log_weight = sum_of(chain->score, n) - orders - grn_order_score(&own->order, cubes) -
                      grn_order_draw_network(&own->order, cubes, NULL, own->parents);
}

static void pair_offer(grn_chain *chain, const grn_order *order, pairing *offer)
{
    const grn_cubes *cubes = &chain->sampler->plan.orders->cubes;
    size_t n = cubes->space->n;
    offer->order = *order;
    double chance = grn_order_draw_network(order, cubes, &chain->random, offer->parents);
    for (size_t v = 0; v < n; v++)
        offer->score[v] = grn_chain_score_of(chain, v, offer->parents[v]);
    offer->log_weight =
        sum_of(offer->score, n) - chance - grn_order_score(order, cubes) -
        grn_count_orders_roughly(n, offer->parents, true, offer->order.at, &chain->random);
}

/* A network for a poor order may lean on parents that no cube holds, and then no swap frees it. */
void grn_start_from_orders(grn_chain *chain, grn_set *parents)
{
    const grn_order_guide *guide = chain->sampler->plan.orders;
    size_t n = chain->sampler->space->n;
    grn_order_ladder_start(chain->orders, guide, ROUNDS_TO_START * n, &chain->random);
    pairing offer;
    pair_offer(chain, grn_order_on(chain->orders, 0), &offer);
    if (isfinite(offer.log_weight))
        memcpy(parents, offer.parents, n * sizeof *parents);
}

void grn_swap_with_orders(grn_chain *chain, grn_move_counts *counts)
{
    size_t offers = chain->sampler->plan.order_offers;
    pairing own, offer;
    pair_own(chain, &own);
    counts->proposed[GRN_MOVE_ORDER] += (int64_t)offers;
    /* No offer can be taken while some family is in no cube. */
    for (size_t i = 0; i < offers && own.log_weight < INFINITY; i++) {
        grn_order_ladder_advance(chain->orders, chain->sampler->plan.orders, &chain->random);
        grn_order *coldest = grn_order_on(chain->orders, 0);
        pair_offer(chain, coldest, &offer);
        if (!grn_chain_passes(chain, exp(offer.log_weight - own.log_weight)))
            continue;
        *coldest = own.order;
        own = offer;
        for (size_t v = 0; v < chain->sampler->space->n; v++)
            grn_chain_take_family(chain, v, (grn_family){own.parents[v], own.score[v]});
        counts->accepted[GRN_MOVE_ORDER]++;
    }
}
