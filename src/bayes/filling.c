#include "bayes/filling.h"

#include "core/sizes.h"

grn_status grn_filling_make(grn_filling **filling, const grn_sampler *sampler, grn_pool *pool,
                            grn_error *err)
{
    const grn_bayes_data *data = sampler->plan.data;
    GRN_OR_RETURN(
        (data->is_discrete ? grn_level_filling : grn_value_filling)(filling, sampler, pool, err));
    (*filling)->data = grn_bayes_data_copy(data, pool);
    (*filling)->affected = GRN_NEW(pool, uint32_t, data->n);
    (*filling)->is_touched = GRN_NEW(pool, bool, data->n);
    (*filling)->tracked = GRN_NEW(pool, grn_set, data->n);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    memset((*filling)->tracked, 0xff, data->n * sizeof(grn_set));
    return GRN_OK;
}

size_t grn_filling_affected(grn_filling *filling, const grn_dag *dag, size_t variable)
{
    filling->affected[0] = (uint32_t)variable;
    size_t count = 1 + grn_dag_children(dag, variable, filling->affected + 1, filling->data.n - 1);
    for (size_t i = 0; i < count; i++) {
        size_t child = filling->affected[i];
        if (filling->tracked[child] != dag->parents[child])
            filling->track(filling, child, filling->tracked[child] = dag->parents[child]);
        filling->is_touched[child] = true;
    }
    return count;
}

void grn_filling_sweep(grn_filling *filling, grn_chain *chain, grn_move_counts *counts)
{
    const grn_bayes_data *data = &filling->data;
    const grn_set *parents = chain->dag.parents;
    /* Sums of real numbers are made afresh, so that rounding never becomes part of the state. */
    for (size_t child = 0; child < data->n; child++)
        if (filling->tracked[child] != parents[child] || !data->is_discrete)
            filling->tracked[child] = GRN_NO_FAMILY;
    /* A variable with this much attention has its cells moved every time. Where cells are few
     * beside the iteration's other moves, that is every variable. */
    size_t full = size_min(data->n_missing / chain->sampler->plan.moves_per_iteration,
                           4 * GRN_MEAN_ATTENTION);
    for (size_t first = 0, end = 0; first < data->n_missing; first = end) {
        size_t variable = data->missing[first].variable;
        while (end < data->n_missing && data->missing[end].variable == variable)
            end++;
        if (grn_random_below(&chain->random, full) >= chain->sampler->attention[variable])
            continue;
        counts->proposed[GRN_MOVE_CELL] += (int64_t)(end - first);
        counts->accepted[GRN_MOVE_CELL] += (int64_t)filling->move_cells(filling, chain, first, end);
    }
    for (size_t child = 0; child < data->n; child++) {
        if (filling->is_touched[child])
            chain->score[child] = filling->tracked_score(filling, child) +
                                  grn_space_log_prior(chain->sampler->space, child, parents[child]);
        filling->is_touched[child] = false;
    }
}

void grn_filling_visit_state(grn_filling *filling, grn_state_visitor visitor)
{
    const grn_bayes_data *data = &filling->data;
    for (size_t i = 0; i < data->n_missing; i++) {
        size_t at = data->missing[i].variable * data->m + data->missing[i].sample;
        if (data->is_discrete)
            visitor.visit(visitor.state, data->level + at, sizeof *data->level);
        else
            visitor.visit(visitor.state, data->value + at, sizeof *data->value);
    }
    if (filling->held)
        visitor.visit(visitor.state, filling->held, filling->held_size * sizeof *filling->held);
    memset(filling->tracked, 0xff, data->n * sizeof *filling->tracked);
}

size_t grn_cell_sums_width(const grn_bayes_data *data)
{
    return data->is_discrete ? grn_bayes_data_most_levels(data) : 2;
}

void grn_chain_add_cells(const grn_chain *chain, int64_t *sums)
{
    const grn_bayes_data *data = &chain->filling->data;
    size_t width = grn_cell_sums_width(data);
    for (size_t i = 0; i < data->n_missing; i++, sums += width) {
        size_t at = data->missing[i].variable * data->m + data->missing[i].sample;
        if (data->is_discrete) {
            sums[data->level[at]]++;
        } else {
            double value = fmin(fmax(data->value[at], -1e3), 1e3);
            sums[0] += llrint(value * GRN_CELL_UNIT);
            sums[1] += llrint(value * value * GRN_CELL_UNIT);
        }
    }
}

const grn_bayes_data *grn_chain_data(const grn_chain *chain)
{
    return &chain->filling->data;
}
