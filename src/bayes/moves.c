/* The moves that change one edge, or redraw the parent sets around one edge or variable. */
#include "bayes/walk.h"

/* Cubes have no flat heat. */
static bool draws_by_cube(const grn_chain *chain)
{
    return chain->orders && chain->heat != chain->sampler->plan.flat;
}

bool grn_propose_parents(grn_chain *chain, grn_proposal *proposal)
{
    if (draws_by_cube(chain))
        return grn_propose_parents_by_cube(chain, proposal);
    grn_cut *cut = &proposal->cut;
    cut->count = 1;
    cut->node[0] = (uint32_t)grn_chain_any_variable(chain);
    grn_dag_cut(&chain->dag, cut);
    grn_query query = grn_chain_query(chain, cut->node[0], GRN_NO_SLOT, cut->below[0][0]);
    grn_envelope envelope = grn_chain_envelop(chain, &query);
    proposal->ratio = 1;
    return grn_chain_draw(chain, &query, &envelope, &proposal->family[0]);
}

static grn_wide whole_weight(const grn_chain *chain, grn_list list)
{
    grn_envelope envelope;
    chain->sampler->kernel->envelop(&(grn_query){list, 0, GRN_NO_FAMILY},
                                    &(grn_search){.slack = INFINITY}, &envelope);
    return envelope.total;
}

/* Returns false if it finds that the envelope, times `factor`, cannot reach `needed`. */
static bool envelop_above(const grn_chain *chain, const grn_query *query, grn_wide needed,
                          grn_wide factor, grn_envelope *envelope)
{
    if (factor.mantissa == 0)
        return false;
    grn_search search = chain->sampler->search;
    search.least = grn_wide_over(needed, factor);
    chain->sampler->kernel->envelop(query, &search, envelope);
    return envelope->head_sum > 0;
}

/* New edge reversal (Grzegorczyk and Husmeier 2008). The edge is chosen as a child and one of its
 * max_parents places, which may be empty, so that the number of edges stays out of the ratio. */
bool grn_propose_reversal(grn_chain *chain, grn_proposal *proposal)
{
    if (draws_by_cube(chain))
        return grn_propose_reversal_by_cube(chain, proposal);
    const grn_space *space = chain->sampler->table->space;
    size_t child = grn_chain_any_variable(chain);
    grn_set rest = chain->dag.parents[child];
    for (size_t skip = grn_random_below(&chain->random, space->max_parents); skip > 0; skip--)
        rest &= rest - 1;
    if (!rest)
        return false;
    size_t slot = grn_set_first(rest), mirror = space->mirror[child * space->width + slot];
    if (mirror == GRN_NO_SLOT)
        return false;
    enum { PARENT, CHILD };
    grn_cut *cut = &proposal->cut;
    cut->count = 2;
    cut->node[PARENT] = (uint32_t)grn_space_variable(space, child, slot);
    cut->node[CHILD] = (uint32_t)child;
    grn_dag_cut(&chain->dag, cut);

    /* Whichever node takes the other as a parent comes to lie below it, whatever else is drawn. */
    grn_query query[] = {
        grn_chain_query(chain, cut->node[PARENT], mirror, cut->below[PARENT][PARENT]),
        grn_chain_query(chain, child, GRN_NO_SLOT,
                        cut->below[CHILD][CHILD] | cut->below[CHILD][PARENT]),
        grn_chain_query(chain, child, slot, cut->below[CHILD][CHILD]),
        grn_chain_query(chain, cut->node[PARENT], GRN_NO_SLOT,
                        cut->below[PARENT][PARENT] | cut->below[PARENT][CHILD])};
    grn_wide before = grn_wide_times(grn_chain_envelop(chain, &query[2]).total,
                                     grn_chain_envelop(chain, &query[3]).total);
    before.mantissa *=
        (double)chain->sampler->attention[child] / chain->sampler->attention[cut->node[PARENT]];

    /* Most reversals are refused, and theirs are the longest searches. */
    grn_wide needed = {before.mantissa * proposal->bar, before.exponent};
    grn_wide most = whole_weight(chain, query[PARENT].list);
    grn_envelope envelope[2];
    if (!envelop_above(chain, &query[CHILD], needed, most, &envelope[CHILD]) ||
        !envelop_above(chain, &query[PARENT], needed, envelope[CHILD].total, &envelope[PARENT]))
        return false;
    proposal->ratio =
        grn_wide_ratio(grn_wide_times(envelope[PARENT].total, envelope[CHILD].total), before);
    return proposal->ratio > proposal->bar &&
           grn_chain_draw(chain, &query[PARENT], &envelope[PARENT], &proposal->family[PARENT]) &&
           grn_chain_draw(chain, &query[CHILD], &envelope[CHILD], &proposal->family[CHILD]);
}

/* Markov blanket resampling (Su and Borsuk 2016): a variable takes parents that it did not have,
 * and its children, which keep it, redraw their others in a random order. */
bool grn_propose_blanket(grn_chain *chain, grn_proposal *proposal)
{
    grn_cut *cut = &proposal->cut;
    size_t centre = cut->node[0] = (uint32_t)grn_chain_any_variable(chain);
    cut->count = 1 + grn_dag_children(&chain->dag, centre, cut->node + 1, GRN_MAX_CUT - 1);
    if (cut->count > GRN_MAX_CUT)
        return false;
    grn_random_shuffle(&chain->random, cut->node + 1, cut->count - 1);
    grn_dag_cut(&chain->dag, cut);

    const grn_space *space = chain->sampler->space;
    grn_walk there = grn_walk_start(cut);
    there.reaches[0] = (1U << cut->count) - 1;
    grn_walk back = there;
    grn_set optional = ~space->required[centre];
    if (!grn_walk_draw(&there, chain, 0, GRN_NO_SLOT, chain->dag.parents[centre] & optional,
                       &proposal->family[0]))
        return false;
    grn_walk_retrace(&back, chain, 0, GRN_NO_SLOT, proposal->family[0].set & optional);
    for (size_t i = 1; i < cut->count; i++)
        if (!grn_walk_draw(&there, chain, i, grn_space_slot(space, cut->node[i], centre), 0,
                           &proposal->family[i]))
            return false;
    for (size_t i = cut->count - 1; i > 0; i--)
        grn_walk_retrace(&back, chain, i, grn_space_slot(space, cut->node[i], centre), 0);
    proposal->ratio = grn_wide_ratio(there.total, back.total);
    return true;
}

/* An edge and its opposite are equally likely. Among many variables, two taken at random would
 * seldom be each other's candidates. */
static bool pick_edge(grn_chain *chain, grn_taker *edge)
{
    const grn_space *space = chain->sampler->space;
    size_t n_edges = space->first_taker[space->n];
    if (space->n > GRN_MAX_SLOTS) {
        *edge = space->taker[grn_random_below(&chain->random, n_edges)];
        return n_edges > 0;
    }
    edge->child = (uint32_t)grn_chain_any_variable(chain);
    edge->slot = (uint32_t)grn_chain_any_variable(chain);
    return space->allowed[edge->child] & grn_set_of(edge->slot);
}

bool grn_pick_pair(grn_chain *chain, grn_pair *pair)
{
    const grn_space *space = chain->sampler->space;
    grn_taker edge;
    if (!pick_edge(chain, &edge))
        return false;
    size_t at = edge.child * space->width + edge.slot, parent = space->variable[at],
           mirror = space->mirror[at];
    *pair = (grn_pair){parent,
                       edge.child,
                       edge.slot,
                       mirror,
                       chain->dag.parents[edge.child] & grn_set_of(edge.slot),
                       mirror != GRN_NO_SLOT && chain->dag.parents[parent] & grn_set_of(mirror)};
    return true;
}

/* Adds `child` to the proposal with one slot toggled, and returns the gain in score. */
static double toggle(grn_chain *chain, grn_proposal *proposal, size_t child, size_t slot)
{
    size_t at = proposal->cut.count++;
    grn_set parents = chain->dag.parents[child] ^ grn_set_of(slot);
    proposal->cut.node[at] = (uint32_t)child;
    proposal->family[at] = (grn_family){parents, grn_chain_score_of(chain, child, parents)};
    return proposal->family[at].score - chain->score[child];
}

bool grn_propose_toggles(grn_chain *chain, const grn_pair *pair, bool forward, bool backward,
                         grn_proposal *proposal)
{
    proposal->cut.count = 0;
    double gain = forward ? toggle(chain, proposal, pair->child, pair->slot) : 0;
    if (backward && gain > -INFINITY)
        gain += toggle(chain, proposal, pair->parent, pair->mirror);
    if (gain == -INFINITY)
        return false;
    int added =
        (forward ? 1 - 2 * pair->is_forward : 0) + (backward ? 1 - 2 * pair->is_backward : 0);
    proposal->ratio = exp(chain->beta * gain - chain->heat->edge_cost * added);
    proposal->may_be_cyclic = proposal->is_direct = true;
    return true;
}

/* Picks a possible edge: deletes it if it is there, reverses its opposite, or else adds it. */
bool grn_propose_edge(grn_chain *chain, grn_proposal *proposal)
{
    grn_pair pair;
    return grn_pick_pair(chain, &pair) &&
           grn_propose_toggles(chain, &pair, true, pair.is_backward, proposal);
}

bool grn_proposal_is_acyclic(grn_chain *chain, grn_proposal *proposal)
{
    const grn_cut *cut = &proposal->cut;
    grn_dag_cut(&chain->dag, &proposal->cut);
    grn_walk walk = grn_walk_start(cut);
    for (size_t at = 0; at < cut->count; at++) {
        if (proposal->family[at].set & grn_walk_below(&walk, at))
            return false;
        grn_walk_attach(&walk, at, proposal->family[at].set);
    }
    return true;
}
