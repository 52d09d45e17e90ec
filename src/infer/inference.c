#include "infer/inference.h"

#include <string.h>

#include "infer/selection.h"

grn_network_settings network_settings_of(const job *run)
{
    return (grn_network_settings){(grn_method)run->options.method, run->options.eps, run->isa};
}

static bool breaks_ties(grn_method method)
{
    return method == GRN_METHOD_MRNET || method == GRN_METHOD_MRNETB;
}

grn_status inference_plan(job *run, const grn_expression *data, inference *work, grn_tiling *tiling,
                          grn_error *err)
{
    gene_set *genes = &work->genes;
    grn_method method = network_settings_of(run).method;
    size_t n_rows = grn_method_selects(method) ? genes->n_regulators : genes->size;
    /* A whole matrix is computed in input order, so that every method sees the same bits. */
    if (n_rows < genes->size)
        gene_set_regulators_first(genes, breaks_ties(method));
    *tiling = grn_tiling_of(genes->size, n_rows);
    return estimate_plan_by_options(run, data, genes, &work->mi, err);
}

grn_status inference_estimate(job *run, inference *work, grn_tiling tiling, holding held,
                              grn_error *err)
{
    GRN_OR_RETURN(estimate_encode(run, &work->mi, err));
    GRN_OR_RETURN(estimate_even_out(run, &work->mi, err));
    tile_source source = estimate_source(&work->mi);
    GRN_OR_RETURN(pair_matrix_create(run, tiling, held, source, &work->matrix, err));
    estimate_warn_of_thin_pairs(run, &work->mi, &work->matrix);
    return pair_matrix_fill(run, &work->matrix, source, err);
}

grn_status inference_arrange(job *run, inference *work, grn_error *err)
{
    gene_set *genes = &work->genes;
    grn_method method = network_settings_of(run).method;
    if (!grn_method_selects(method) || work->matrix.tiling.n_rows < genes->size)
        return GRN_OK;
    uint32_t *was_at = GRN_NEW(&genes->pool, uint32_t, genes->names->count);
    uint32_t *from = GRN_NEW(&genes->pool, uint32_t, genes->size);
    JOB_OR_RETURN(run, grn_pool_status(&genes->pool, err));
    memcpy(was_at, genes->position_of, genes->names->count * sizeof *was_at);
    gene_set_regulators_first(genes, breaks_ties(method));
    for (size_t at = 0; at < genes->size; at++)
        from[at] = was_at[genes->gene_at[at]];
    return pair_matrix_rearrange(run, &work->matrix, from, genes->size, genes->n_regulators, err);
}

grn_status apply_method(job *run, network_scores *net, uint64_t round, grn_error *err)
{
    grn_network_settings settings = network_settings_of(run);
    if (settings.method == GRN_METHOD_CLR)
        return scores_use_clr(run, net, err);
    if (grn_method_selects(settings.method))
        return select_network(run, &settings, net->matrix, round, err);
    return GRN_OK;
}

void inference_free(inference *work)
{
    scores_free(&work->net);
    pair_matrix_free(&work->matrix);
    estimate_free(&work->mi);
    gene_set_free(&work->genes);
}
