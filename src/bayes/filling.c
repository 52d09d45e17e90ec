#include "bayes/filling.h"

grn_status grn_filling_make(grn_filling **filling, const grn_sampler *sampler, grn_pool *pool,
                            grn_error *err)
{
    const grn_bayes_data *data = sampler->plan.data;
    GRN_OR_RETURN(
        (data->is_discrete ? grn_level_filling : grn_value_filling)(filling, sampler, pool, err));
    (*filling)->data = grn_bayes_data_copy(data, pool);
    (*filling)->affected = GRN_NEW(pool, uint32_t, data->n);
    (*filling)->tracked = GRN_NEW(pool, grn_set, data->n);
    size_t *first_cell = (*filling)->first_cell = GRN_NEW(pool, size_t, data->n + 1);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    memset((*filling)->tracked, 0xff, data->n * sizeof(grn_set));
    for (size_t i = 0; i < data->n_missing; i++)
        first_cell[data->missing[i].variable + 1]++;
    for (size_t v = 0; v < data->n; v++)
        first_cell[v + 1] += first_cell[v];
    return GRN_OK;
}

size_t grn_filling_affected(grn_filling *filling, const grn_dag *dag, size_t variable)
{
    filling->affected[0] = (uint32_t)variable;
    return 1 + grn_dag_children(dag, variable, filling->affected + 1, filling->data.n - 1);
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
