/* The inside of a chain, for its moves. */
#ifndef BAYES_CHAIN_STATE_H
#define BAYES_CHAIN_STATE_H

#include "bayes/chain.h"
#include "bayes/dag.h"
#include "bayes/moments.h"
#include "kernels/bayes.h"

enum { GRN_MEAN_ATTENTION = 16 };

struct grn_sampler {
    grn_sampler_plan plan;
    const grn_space *space;
    const grn_table *table;
    const grn_heat *cold;
    const grn_bayes_kernel *kernel;
    grn_search search;
    grn_moments moments;            /* If complete data is scored without the table. */
    double move_below[GRN_N_MOVES]; /* The mix, as cumulative probabilities. */
    /* Variables that are often adjacent to v, with repeats: neighbour[first_neighbour[v]..]. */
    uint32_t *neighbour;
    size_t *first_neighbour;
    /* Moves start at a random one of these, where v stands attention[v] times. */
    uint32_t *start, *attention;
    size_t n_starts;
};

struct grn_chain {
    const grn_sampler *sampler;
    double beta;          /* 1 / temperature */
    const grn_heat *heat; /* What the present move draws from the table by. */
    grn_random random;
    grn_dag dag;
    double *score; /* Of each variable's family. */
    /* The same from the table, or -infinity. Where the table is all, the two are one array. */
    double *guide;
    struct grn_filling *filling; /* NULL with complete data. */
    bool is_frozen;
    grn_order_ladder *orders;

    uint32_t *position; /* In the order of order MCMC. */
    /* The rest of a population: [member][variable], whose turn is next, and who has each edge. */
    grn_set *others;
    uint64_t turn;
    uint32_t *holders;

    struct grn_joint_work *joint;
    struct grn_order_work *order_work;
};

/* New families for the nodes of a cut. */
typedef struct {
    grn_cut cut;
    grn_family family[GRN_MAX_CUT];
    double ratio; /* The tempered posterior ratio times the Hastings ratio. */
    double bar; /* Drawn beforehand: what the ratio must exceed. A move may give up if it cannot. */
    /* Only the cut's nodes are set, and the search for cycles waits until the ratio has passed. */
    bool may_be_cyclic;
    /* The scores and the ratio are the chain's own, and not the table's. */
    bool is_direct;
} grn_proposal;

/* Each returns false if it has nothing to propose, which leaves the chain where it is. */
bool grn_propose_parents(grn_chain *chain, grn_proposal *proposal);
bool grn_propose_importance(grn_chain *chain, grn_proposal *proposal);
bool grn_propose_din(grn_chain *chain, grn_proposal *proposal);
bool grn_propose_edge(grn_chain *chain, grn_proposal *proposal);
bool grn_propose_reversal(grn_chain *chain, grn_proposal *proposal);
bool grn_propose_blanket(grn_chain *chain, grn_proposal *proposal);
bool grn_propose_joint(grn_chain *chain, grn_proposal *proposal);

/* For a chain with a ladder of orders. */
bool grn_propose_parents_by_cube(grn_chain *chain, grn_proposal *proposal);
bool grn_propose_reversal_by_cube(grn_chain *chain, grn_proposal *proposal);
/* Starts the ladder, and overwrites `parents` with an allowed network for its coldest order. */
void grn_start_from_orders(grn_chain *chain, grn_set *parents);
void grn_swap_with_orders(grn_chain *chain, grn_move_counts *counts);

bool grn_propose_order(grn_chain *chain, grn_proposal *proposal);
bool grn_propose_population(grn_chain *chain, grn_proposal *proposal);
bool grn_propose(grn_chain *chain, grn_move move, double bar, grn_proposal *proposal);

/* A possible edge, and whether the network has it or its opposite. */
typedef struct {
    size_t parent, child, slot, mirror;
    bool is_forward, is_backward;
} grn_pair;

bool grn_pick_pair(grn_chain *chain, grn_pair *pair);
/* Proposes to toggle the edge, its opposite or both, with the tempered posterior ratio. */
bool grn_propose_toggles(grn_chain *chain, const grn_pair *pair, bool forward, bool backward,
                         grn_proposal *proposal);

bool grn_proposal_is_acyclic(grn_chain *chain, grn_proposal *proposal);

/* Accepts or refuses, and returns whether the network changed. */
bool grn_chain_settle(grn_chain *chain, grn_proposal *proposal);
/* The score of any family, under the chain's own filling if it has one. */
double grn_chain_score_of(grn_chain *chain, size_t child, grn_set parents);
/* The caller sees to it that the network ends up acyclic. */
void grn_chain_set_family(grn_chain *chain, size_t child, grn_set parents);
/* The same, where its score is known. */
void grn_chain_take_family(grn_chain *chain, size_t child, grn_family family);

/* `scratch` holds 2 n. */
grn_status grn_population_make(grn_chain *chain, uint32_t *scratch, grn_pool *pool, grn_error *err);
/* Hands the chain to the next member. */
void grn_population_rotate(grn_chain *chain);

/* Check the pool afterwards. */
struct grn_joint_work *grn_joint_work_make(size_t joint_size, grn_pool *pool);
struct grn_order_work *grn_order_work_make(size_t n, grn_pool *pool);
/* Fills sampler->neighbour. */
grn_status grn_find_neighbours(grn_sampler *sampler, grn_pool *pool, grn_error *err);

/* Draws a network from those that agree with a random order. `scratch` holds 2 n, and is left
 * with each variable's position first. */
void grn_draw_dispersed(const grn_sampler *sampler, grn_random *random, uint32_t *scratch,
                        grn_set *parents);

/* Families with the parent in slot `need` (any, for GRN_NO_SLOT) and none that is blocked. */
static inline grn_query grn_chain_query(const grn_chain *chain, size_t child, size_t need,
                                        grn_set blocked)
{
    return (grn_query){grn_list_of(chain->sampler->table, chain->heat, child, need), blocked,
                       GRN_NO_FAMILY};
}

static inline grn_envelope grn_chain_envelop(const grn_chain *chain, const grn_query *query)
{
    grn_envelope envelope;
    chain->sampler->kernel->envelop(query, &chain->sampler->search, &envelope);
    return envelope;
}

static inline bool grn_chain_draw(grn_chain *chain, const grn_query *query,
                                  const grn_envelope *envelope, grn_family *family)
{
    return chain->sampler->kernel->draw(query, envelope, grn_random_uniform(&chain->random),
                                        family);
}

static inline size_t grn_chain_any_variable(grn_chain *chain)
{
    return chain->sampler->start[grn_random_below(&chain->random, chain->sampler->n_starts)];
}

static inline grn_family grn_chain_family(const grn_chain *chain, size_t child)
{
    return (grn_family){chain->dag.parents[child], chain->guide[child]};
}

static inline bool grn_chain_passes(grn_chain *chain, double ratio)
{
    return ratio >= 1 || grn_random_uniform(&chain->random) < ratio;
}

#endif
