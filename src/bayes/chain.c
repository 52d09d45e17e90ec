#include "bayes/chain_state.h"

#include "bayes/filling.h"

/* The share of an envelope that may be tail, and so about the share of draws that fail. */
#define SLACK 0.05

enum { LEAST_ATTENTION = 4, WARM_UP_ITERATIONS = 40 };

static const struct {
    const char *name;
    bool (*propose)(grn_chain *chain, grn_proposal *proposal);
} moves[GRN_N_MOVES] = {[GRN_MOVE_PARENTS] = {"parents", grn_propose_parents},
                        [GRN_MOVE_IMPORTANCE] = {"importance", grn_propose_importance},
                        [GRN_MOVE_DIN] = {"din", grn_propose_din},
                        [GRN_MOVE_EDGE] = {"edge", grn_propose_edge},
                        [GRN_MOVE_REVERSAL] = {"reversal", grn_propose_reversal},
                        [GRN_MOVE_BLANKET] = {"blanket", grn_propose_blanket},
                        [GRN_MOVE_JOINT] = {"joint", grn_propose_joint},
                        [GRN_MOVE_ORDER] = {"order", grn_propose_order},
                        [GRN_MOVE_POPULATION] = {"population", grn_propose_population},
                        [GRN_MOVE_CELL] = {"cell", NULL}};

const char *grn_move_name(grn_move move)
{
    return moves[move].name;
}

static void list_starts(grn_sampler *sampler)
{
    sampler->n_starts = 0;
    for (size_t v = 0; v < sampler->space->n; v++)
        for (size_t i = 0; i < sampler->attention[v]; i++)
            sampler->start[sampler->n_starts++] = (uint32_t)v;
}

void grn_sampler_visit_state(grn_sampler *sampler, grn_state_visitor visitor)
{
    visitor.visit(visitor.state, sampler->attention, sampler->space->n * sizeof(uint32_t));
    list_starts(sampler);
}

void grn_sampler_focus(grn_sampler *sampler, const double *variance)
{
    /* A variable's variance falls about in proportion to the attention that it gets. */
    size_t n = sampler->space->n;
    double total = 0;
    for (size_t v = 0; v < n; v++)
        total += variance[v] * sampler->attention[v];
    for (size_t v = 0; v < n && total > 0; v++) {
        double share = variance[v] * sampler->attention[v] / total;
        sampler->attention[v] =
            LEAST_ATTENTION +
            (uint32_t)(share * (double)n * (GRN_MEAN_ATTENTION - LEAST_ATTENTION));
    }
    list_starts(sampler);
}

grn_status grn_sampler_make(grn_sampler **sampler, const grn_sampler_plan *plan,
                            const grn_table *table, const grn_heat *cold, grn_pool *pool,
                            grn_error *err)
{
    grn_sampler *made = *sampler = GRN_NEW(pool, grn_sampler, 1);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    *made = (grn_sampler){
        .plan = *plan,
        .space = plan->space ? plan->space : table->space,
        .table = table,
        .cold = cold,
        .kernel = KERNEL_PICK(grn_bayes, plan->isa),
        .search = {SLACK, GRN_NEW(pool, grn_memo_entry, 1 << GRN_MEMO_BITS), GRN_WIDE_ZERO},
        .start = GRN_NEW(pool, uint32_t, GRN_MEAN_ATTENTION * table->space->n),
        .attention = GRN_NEW(pool, uint32_t, table->space->n)};
    if (plan->space && plan->data->n_missing == 0)
        made->moments = grn_moments_make(plan->data, plan->isa, pool);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t v = 0; v < table->space->n; v++)
        made->attention[v] = GRN_MEAN_ATTENTION;
    list_starts(made);
    double total = 0;
    for (size_t move = 0; move < GRN_N_MOVES; move++)
        made->move_below[move] = total += plan->mix[move];
    for (size_t move = 0; move < GRN_N_MOVES; move++)
        made->move_below[move] /= total;
    return plan->mix[GRN_MOVE_JOINT] > 0 ? grn_find_neighbours(made, pool, err) : GRN_OK;
}

void grn_draw_dispersed(const grn_sampler *sampler, grn_random *random, uint32_t *scratch,
                        grn_set *parents)
{
    const grn_space *space = sampler->space;
    const uint32_t *position = scratch;
    grn_space_random_order(space, random, scratch, scratch + space->n);
    for (size_t child = 0; child < space->n; child++) {
        grn_query query = {grn_list_of(sampler->table, sampler->cold, child, GRN_NO_SLOT),
                           grn_space_later(space, child, position), GRN_NO_FAMILY};
        grn_envelope envelope;
        grn_family family;
        sampler->kernel->envelop(&query, &sampler->search, &envelope);
        while (!sampler->kernel->draw(&query, &envelope, grn_random_uniform(random), &family))
            continue;
        parents[child] = family.set;
    }
}

static bool is_only_guided(const grn_chain *chain)
{
    return chain->guide != chain->score;
}

double grn_chain_score_of(grn_chain *chain, size_t child, grn_set parents)
{
    const grn_sampler *sampler = chain->sampler;
    if (!is_only_guided(chain))
        return grn_table_score(sampler->table, child, parents);
    double log_prior = grn_space_log_prior(sampler->space, child, parents);
    if (log_prior == -INFINITY)
        return log_prior;
    return log_prior + (chain->filling ? chain->filling->score(chain->filling, child, parents)
                                       : grn_moments_score(&sampler->moments, child, parents));
}

void grn_chain_take_family(grn_chain *chain, size_t child, grn_family family)
{
    grn_dag_set_parents(&chain->dag, child, family.set);
    chain->score[child] = family.score;
    if (is_only_guided(chain))
        chain->guide[child] = grn_table_score(chain->sampler->table, child, family.set);
}

void grn_chain_set_family(grn_chain *chain, size_t child, grn_set parents)
{
    grn_chain_take_family(chain, child,
                          (grn_family){parents, grn_chain_score_of(chain, child, parents)});
}

/* A poor network and cells that were drawn for it can hold each other in place for very long. So
 * the chain first finds a good one by the table alone. */
static void warm_up(grn_chain *chain, grn_set *parents)
{
    const grn_sampler *sampler = chain->sampler;
    size_t n = sampler->space->n;
    grn_chain guided = *chain;
    guided.score = guided.guide;
    guided.filling = NULL;
    for (size_t child = 0; child < n; child++)
        grn_chain_set_family(&guided, child, parents[child]);
    grn_move_counts unused = {0};
    for (size_t i = 0; i < WARM_UP_ITERATIONS; i++)
        grn_chain_iterate(&guided, sampler->cold, &unused);
    chain->random = guided.random;
    memcpy(parents, guided.dag.parents, n * sizeof *parents);
}

static grn_status start_chain(grn_chain *chain, grn_pool *pool, grn_error *err)
{
    const grn_sampler *sampler = chain->sampler;
    size_t n = sampler->space->n;
    grn_set *start = GRN_NEW(pool, grn_set, n);
    chain->position = GRN_NEW(pool, uint32_t, 2 * n);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    if (sampler->plan.mix[GRN_MOVE_POPULATION] > 0)
        GRN_OR_RETURN(grn_population_make(chain, chain->position, pool, err));
    grn_draw_dispersed(sampler, &chain->random, chain->position, start);
    if (chain->orders)
        grn_start_from_orders(chain, start);
    else if (chain->filling)
        warm_up(chain, start);
    for (size_t child = 0; child < n; child++)
        grn_chain_set_family(chain, child, start[child]);
    return GRN_OK;
}

grn_status grn_chain_make(grn_chain **chain, const grn_sampler *sampler, uint64_t index,
                          grn_pool *pool, grn_error *err)
{
    const grn_sampler_plan *plan = &sampler->plan;
    size_t n = sampler->space->n;
    grn_chain *made = *chain = GRN_NEW(pool, grn_chain, 1);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    *made = (grn_chain){.sampler = sampler,
                        .heat = sampler->cold,
                        .beta = sampler->cold->beta,
                        .random = grn_random_stream(plan->seed, "chain", index),
                        .dag = grn_dag_make(sampler->space, pool),
                        .joint = grn_joint_work_make(plan->joint_size, pool)};
    made->guide = made->score = GRN_NEW(pool, double, n);
    if (plan->mix[GRN_MOVE_ORDER] > 0)
        made->order_work = grn_order_work_make(n, pool);
    if (plan->orders)
        made->orders = GRN_NEW(pool, grn_order_ladder, 1);
    bool has_missing = plan->data && plan->data->n_missing > 0;
    if (plan->space || has_missing)
        made->guide = GRN_NEW(pool, double, n);
    if (has_missing)
        GRN_OR_RETURN(grn_filling_make(&made->filling, sampler, pool, err));
    return start_chain(made, pool, err);
}

bool grn_propose(grn_chain *chain, grn_move move, double bar, grn_proposal *proposal)
{
    proposal->bar = bar;
    proposal->may_be_cyclic = proposal->is_direct = false;
    return moves[move].propose(chain, proposal);
}

/* Delayed acceptance: a proposal that has passed by the table's scores is judged again by how far
 * the chain's own scores depart from them. It then holds the chain's own. */
static bool passes_own_scores(grn_chain *chain, grn_proposal *proposal)
{
    double gain = 0;
    for (size_t i = 0; i < proposal->cut.count; i++)
        if (chain->guide[proposal->cut.node[i]] == -INFINITY)
            return false; /* The table could not propose the way back. */
    for (size_t i = 0; i < proposal->cut.count; i++) {
        size_t child = proposal->cut.node[i];
        grn_family *family = &proposal->family[i];
        double own = family->set == chain->dag.parents[child]
                         ? chain->score[child]
                         : grn_chain_score_of(chain, child, family->set);
        gain += chain->beta * (own - chain->score[child]) -
                chain->heat->beta * (family->score - chain->guide[child]);
        family->score = own;
    }
    return grn_chain_passes(chain, exp(gain));
}

bool grn_chain_settle(grn_chain *chain, grn_proposal *proposal)
{
    const grn_cut *cut = &proposal->cut;
    grn_set changes = 0;
    for (size_t i = 0; i < cut->count; i++)
        changes |= chain->dag.parents[cut->node[i]] ^ proposal->family[i].set;
    if (!changes || !(proposal->ratio > proposal->bar) ||
        (proposal->may_be_cyclic && !grn_proposal_is_acyclic(chain, proposal)) ||
        (is_only_guided(chain) && !proposal->is_direct && !passes_own_scores(chain, proposal)))
        return false;
    for (size_t i = 0; i < cut->count; i++)
        grn_chain_take_family(chain, cut->node[i], proposal->family[i]);
    return true;
}

static grn_move pick_move(grn_chain *chain)
{
    double uniform = grn_random_uniform(&chain->random);
    unsigned move = 0;
    for (size_t i = 0; i + 1 < GRN_N_MOVES; i++)
        move += uniform >= chain->sampler->move_below[i];
    return (grn_move)move;
}

void grn_chain_iterate(grn_chain *chain, const grn_heat *heat, grn_move_counts *counts)
{
    chain->heat = heat;
    chain->beta = heat->beta;
    if (chain->others)
        grn_population_rotate(chain);
    if (chain->filling)
        chain->filling->sweep(chain->filling, chain, counts);
    if (chain->orders)
        grn_swap_with_orders(chain, counts);
    for (size_t i = 0; i < chain->sampler->plan.moves_per_iteration; i++) {
        grn_proposal proposal;
        grn_move move = pick_move(chain);
        if (chain->filling && chain->sampler->plan.flat)
            chain->heat = grn_random_bits(&chain->random) & 1 ? chain->sampler->plan.flat : heat;
        counts->proposed[move]++;
        counts->accepted[move] +=
            grn_propose(chain, move, grn_random_uniform(&chain->random), &proposal) &&
            grn_chain_settle(chain, &proposal);
    }
}

grn_order_ladder *grn_chain_orders(const grn_chain *chain)
{
    return chain->orders;
}

void grn_chain_freeze(grn_chain *chain)
{
    chain->is_frozen = true;
}

void grn_chain_visit_state(grn_chain *chain, grn_state_visitor visitor)
{
    const grn_space *space = chain->sampler->space;
    size_t n = space->n;
    for (size_t child = 0; child < n; child++) {
        grn_set parents = chain->dag.parents[child];
        visitor.visit(visitor.state, &parents, sizeof parents);
        grn_dag_set_parents(&chain->dag, child, parents);
    }
    visitor.visit(visitor.state, &chain->random, sizeof chain->random);
    visitor.visit(visitor.state, chain->score, n * sizeof *chain->score);
    visitor.visit(visitor.state, chain->position, n * sizeof *chain->position);
    if (chain->others) {
        visitor.visit(visitor.state, &chain->turn, sizeof chain->turn);
        visitor.visit(visitor.state, chain->others,
                      (chain->sampler->plan.population - 1) * n * sizeof *chain->others);
        visitor.visit(visitor.state, chain->holders, n * space->width * sizeof *chain->holders);
    }
    if (chain->orders)
        visitor.visit(visitor.state, chain->orders, sizeof *chain->orders);
    if (is_only_guided(chain)) {
        visitor.visit(visitor.state, &chain->is_frozen, sizeof chain->is_frozen);
        visitor.visit(visitor.state, chain->guide, n * sizeof *chain->guide);
    }
    if (chain->filling)
        grn_filling_visit_state(chain->filling, visitor);
}

bool grn_chain_resume(grn_chain *chain)
{
    bool fits = true;
    for (size_t child = 0; child < chain->sampler->space->n; child++) {
        grn_set parents = chain->dag.parents[child];
        double score = grn_chain_score_of(chain, child, parents);
        fits &= score == chain->score[child] ||
                fabs(score - chain->score[child]) < 1e-6 * (1 + 1e-3 * fabs(score));
        grn_chain_take_family(chain, child, (grn_family){parents, chain->score[child]});
    }
    /* Another release's pilot may have made another guide. */
    const grn_order_guide *guide = chain->sampler->plan.orders;
    if (guide && chain->orders->rungs.n_rungs != guide->n_rungs)
        grn_order_ladder_start(chain->orders, guide, 0, &chain->random);
    else if (guide)
        grn_order_ladder_reweigh(chain->orders, guide);
    return fits;
}

const grn_set *grn_chain_parents(const grn_chain *chain)
{
    return chain->dag.parents;
}

size_t grn_chain_count_edges(const grn_chain *chain)
{
    size_t count = 0;
    for (size_t child = 0; child < chain->sampler->space->n; child++)
        count += grn_set_size(chain->dag.parents[child]);
    return count;
}

double grn_chain_score(const grn_chain *chain)
{
    double score = 0;
    for (size_t child = 0; child < chain->sampler->space->n; child++)
        score += chain->score[child];
    return score;
}
