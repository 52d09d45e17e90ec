/* One Markov chain over networks. It runs at whatever temperature it is handed. */
#ifndef BAYES_CHAIN_H
#define BAYES_CHAIN_H

#include "bayes/orders.h"
#include "bayes/table.h"

typedef enum {
    GRN_MOVE_PARENTS,    /* Redraws one parent set among those that make no cycle. */
    GRN_MOVE_IMPORTANCE, /* Proposes another parent set by weight, and refuses cycles. */
    GRN_MOVE_DIN,        /* The same, but redraws the parent sets that close a cycle. */
    GRN_MOVE_EDGE,       /* Adds, deletes or reverses one edge. */
    GRN_MOVE_REVERSAL,   /* Reverses an edge and redraws both parent sets. */
    GRN_MOVE_BLANKET,    /* Redraws the parents of a variable and of all its children. */
    GRN_MOVE_JOINT,      /* Redraws the parent sets of a few related variables together. */
    /* These two have a state of their own, and must each be the whole of a mix. */
    GRN_MOVE_ORDER,      /* Order MCMC, whose target weighs a network by its number of orders. */
    GRN_MOVE_POPULATION, /* Changes one edge as the other members of a population suggest. */
    GRN_MOVE_CELL,       /* Never in a mix: each iteration starts with moves on missing cells. */
    GRN_N_MOVES
} grn_move;

const char *grn_move_name(grn_move move);

/* A move counts as accepted if it changed the state. */
typedef struct {
    int64_t proposed[GRN_N_MOVES], accepted[GRN_N_MOVES];
} grn_move_counts;

enum { GRN_MAX_JOINT = 10 };

/* How a missing level is proposed: from its conditional posterior; by its count among samples that
 * agree on its Markov blanket; or by how often the cell held it during burn-in. */
typedef enum { GRN_CELLS_GIBBS, GRN_CELLS_BLANKET, GRN_CELLS_HISTORY } grn_cell_proposal;

typedef struct {
    double mix[GRN_N_MOVES]; /* How often each move is made, in any unit. */
    size_t moves_per_iteration;
    size_t joint_size; /* The most variables in a joint move: 2 to GRN_MAX_JOINT. */
    /* What the importance and DIN moves propose by; NULL for the chain's own heat. */
    const grn_heat *importance;
    size_t population; /* Members, at least 2, for GRN_MOVE_POPULATION. */
    /* If it has missing cells, each chain samples a filling of its own, and the table only guides
     * proposals. The edge move alone reaches families that the table lacks. Borrowed; may be NULL.
     */
    const grn_bayes_data *data;
    grn_cell_proposal cell_proposal;
    /* With missing cells, half of the moves draw by this hotter heat, if it is not NULL. A table
     * underrates the networks that its fillings did not come from. */
    const grn_heat *flat;
    /* If not NULL, the networks to sample, which may have more parents than the table's. The table
     * then only guides proposals. For continuous data of at most 64 variables, or missing cells. */
    const grn_space *space;
    /* If not NULL, each chain is the cold rung of a ladder of orders. It needs `space`. */
    const grn_order_guide *orders;
    size_t order_offers; /* In each iteration. */
    uint64_t seed;
    grn_isa isa;
} grn_sampler_plan;

/* What the chains of one run have in common. That includes a memo, so they must take turns. */
typedef struct grn_sampler grn_sampler;
typedef struct grn_chain grn_chain;

/* Both live in `pool`, and borrow the table and `cold`, its weights at temperature 1. */
grn_status grn_sampler_make(grn_sampler **sampler, const grn_sampler_plan *plan,
                            const grn_table *table, const grn_heat *cold, grn_pool *pool,
                            grn_error *err);
/* Starts at a network drawn for a random order. The seed and `index` fix all that it does. */
grn_status grn_chain_make(grn_chain **chain, const grn_sampler *sampler, uint64_t index,
                          grn_pool *pool, grn_error *err);

/* Sends more moves to the variables whose edges are least settled. `variance` holds each variable's
 * largest squared Monte Carlo error under the focus so far. Every focus keeps the target. */
void grn_sampler_focus(grn_sampler *sampler, const double *variance);

/* Makes one iteration's moves, and adds them to `counts`. */
void grn_chain_iterate(grn_chain *chain, const grn_heat *heat, grn_move_counts *counts);

/* NULL if it has none. */
grn_order_ladder *grn_chain_orders(const grn_chain *chain);

/* Ends burn-in: the history proposal learns no more. */
void grn_chain_freeze(grn_chain *chain);

/* The present network: each variable's parents. */
const grn_set *grn_chain_parents(const grn_chain *chain);
size_t grn_chain_count_edges(const grn_chain *chain);
/* Its log likelihood plus log prior, untempered. */
double grn_chain_score(const grn_chain *chain);

/* Shows `visit` each run of bytes that the future depends on, in an order and of sizes that the
 * sampler fixes. To save, copy them out; to restore, write them back. */
typedef struct {
    void (*visit)(void *state, void *bytes, size_t size);
    void *state;
} grn_state_visitor;

void grn_sampler_visit_state(grn_sampler *sampler, grn_state_visitor visitor);
void grn_chain_visit_state(grn_chain *chain, grn_state_visitor visitor);

/* Ends a restore, and returns whether the chain's families have the scores that it was saved with.
 * A table that only guides may have changed. */
bool grn_chain_resume(grn_chain *chain);

/* The rest is for data with missing cells. */

/* The chain's present filling. */
const grn_bayes_data *grn_chain_data(const grn_chain *chain);

/* Adds the filling to sums[cell][width]: 1 at the level, or else the standard score and its square
 * in units of 1 / GRN_CELL_UNIT. */
#define GRN_CELL_UNIT 0x1p20
size_t grn_cell_sums_width(const grn_bayes_data *data);
void grn_chain_add_cells(const grn_chain *chain, int64_t *sums);

/* Above this, missing continuous cells would drift off without bound. It may be infinite. */
double grn_hottest_temperature(const grn_bayes_data *data);

#endif
