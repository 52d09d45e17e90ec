/* The parents and reversal moves for families of any size. The cubes propose, and the chain's own
 * scores judge. */
#include "bayes/chain_state.h"

static const grn_cubes *cubes_of(const grn_chain *chain)
{
    return &chain->sampler->plan.orders->cubes;
}

static grn_cube_query query_for(const grn_chain *chain, size_t child, grn_set blocked, grn_set need)
{
    const grn_cubes *cubes = cubes_of(chain);
    return (grn_cube_query){child, cubes->whole_key[child] ^ grn_cubes_key(cubes, child, blocked),
                            grn_cubes_key(cubes, child, need), cubes->untilt[child]};
}

/* Draws by `there`, and returns the node's share of the ratio if the way back is by `back`. */
static double redraw(grn_chain *chain, const grn_cube_query *there, const grn_cube_query *back,
                     grn_family *family, double *gain)
{
    size_t child = there->child;
    grn_set old = chain->dag.parents[child];
    double chance = grn_cubes_draw(cubes_of(chain), there, &chain->random, &family->set);
    if (chance == 0 || family->set == old)
        return 0;
    family->score = grn_chain_score_of(chain, child, family->set);
    *gain += chain->beta * (family->score - chain->score[child]);
    return grn_cubes_draw(cubes_of(chain), back, NULL, &old) / chance;
}

bool grn_propose_parents_by_cube(grn_chain *chain, grn_proposal *proposal)
{
    grn_cut *cut = &proposal->cut;
    cut->count = 1;
    cut->node[0] = (uint32_t)grn_chain_any_variable(chain);
    grn_dag_cut(&chain->dag, cut);
    grn_cube_query query = query_for(chain, cut->node[0], cut->below[0][0], 0);
    double gain = 0, hastings = redraw(chain, &query, &query, &proposal->family[0], &gain);
    proposal->ratio = hastings * exp(gain);
    proposal->is_direct = true;
    return hastings > 0;
}

/* Most reversals are hopeless, and four look-ups show it before anything is drawn (delayed
 * acceptance: Christen and Fox 2005). */
bool grn_propose_reversal_by_cube(grn_chain *chain, grn_proposal *proposal)
{
    const grn_sampler *sampler = chain->sampler;
    size_t child = grn_chain_any_variable(chain);
    grn_set rest = chain->dag.parents[child];
    size_t n_parents = grn_set_size(rest);
    for (size_t skip = grn_random_below(&chain->random, n_parents); skip > 0; skip--)
        rest &= rest - 1;
    size_t parent = rest ? grn_set_first(rest) : child;
    if (!(sampler->space->allowed[parent] & grn_set_of(child)))
        return false;
    grn_cut *cut = &proposal->cut;
    cut->count = 2;
    cut->node[0] = (uint32_t)parent;
    cut->node[1] = (uint32_t)child;
    grn_dag_cut(&chain->dag, cut);
    grn_set both = cut->below[0][0] | cut->below[0][1];
    const grn_cube_query there[] = {query_for(chain, parent, cut->below[0][0], grn_set_of(child)),
                                    query_for(chain, child, both, 0)},
                         back[] = {query_for(chain, parent, both, 0),
                                   query_for(chain, child, cut->below[0][1], grn_set_of(parent))};
    const grn_cubes *cubes = cubes_of(chain);
    double guess = 0;
    for (size_t i = 0; i < 2; i++)
        guess += grn_cubes_weigh(cubes, &there[i]) - grn_cubes_weigh(cubes, &back[i]);
    guess += log((double)sampler->attention[parent] / sampler->attention[child]);
    if (!grn_chain_passes(chain, exp(guess)))
        return false;
    double gain = -guess, hastings = (double)sampler->attention[parent] / sampler->attention[child];
    for (size_t i = 0; i < 2 && hastings > 0; i++)
        hastings *= redraw(chain, &there[i], &back[i], &proposal->family[i], &gain);
    if (hastings == 0)
        return false;
    proposal->ratio =
        hastings * exp(gain) * (double)n_parents / (double)grn_set_size(proposal->family[0].set);
    proposal->is_direct = true;
    return true;
}
