/* Population MCMC (Laskey and Myers 2003): the state of a pair of variables is proposed by how
 * often the other members of a population have it. The others stand still meanwhile, so each member
 * keeps the posterior. Members take turns, an iteration each. */
#include "bayes/chain_state.h"
#include "bayes/tally.h"

grn_status grn_population_make(grn_chain *chain, uint32_t *scratch, grn_pool *pool, grn_error *err)
{
    const grn_space *space = chain->sampler->space;
    size_t n_others = chain->sampler->plan.population - 1;
    chain->others = GRN_NEW(pool, grn_set, n_others * space->n);
    chain->holders = GRN_NEW(pool, uint32_t, space->n * space->width);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t i = 0; i < n_others; i++) {
        grn_draw_dispersed(chain->sampler, &chain->random, scratch, chain->others + i * space->n);
        grn_count_edges(space, chain->others + i * space->n, chain->holders);
    }
    return GRN_OK;
}

void grn_population_rotate(grn_chain *chain)
{
    const grn_space *space = chain->sampler->space;
    grn_set *next =
        chain->others + chain->turn++ % (chain->sampler->plan.population - 1) * space->n;
    for (size_t child = 0; child < space->n; child++) {
        grn_set leaving = chain->dag.parents[child];
        for (grn_set rest = leaving ^ next[child]; rest; rest &= rest - 1)
            chain->holders[child * space->width + grn_set_first(rest)] +=
                leaving & grn_set_of(grn_set_first(rest)) ? 1 : UINT32_MAX;
        if (leaving != next[child])
            grn_chain_set_family(chain, child, next[child]);
        next[child] = leaving;
    }
}

bool grn_propose_population(grn_chain *chain, grn_proposal *proposal)
{
    enum { ABSENT, FORWARD, BACKWARD };
    grn_pair pair;
    if (!grn_pick_pair(chain, &pair))
        return false;
    size_t width = chain->sampler->space->width;
    bool reversible = pair.mirror != GRN_NO_SLOT;
    double forward = chain->holders[pair.child * width + pair.slot];
    double backward = reversible ? chain->holders[pair.parent * width + pair.mirror] : 0;
    double others = (double)chain->sampler->plan.population - 1;
    double weight[] = {1 + others - forward - backward, 1 + forward, reversible ? 1 + backward : 0};
    double total = weight[ABSENT] + weight[FORWARD] + weight[BACKWARD];

    size_t old = pair.is_forward ? FORWARD : pair.is_backward ? BACKWARD : ABSENT;
    size_t drawn = (old + 1) % 3;
    if (grn_random_uniform(&chain->random) * (total - weight[old]) >= weight[drawn])
        drawn = (old + 2) % 3;
    if (!grn_propose_toggles(chain, &pair, pair.is_forward != (drawn == FORWARD),
                             pair.is_backward != (drawn == BACKWARD), proposal))
        return false;
    proposal->ratio *=
        weight[old] / (total - weight[drawn]) * (total - weight[old]) / weight[drawn];
    return true;
}
