/* Shrinkage partial correlation, set against its backgrounds as CLR does. */
#include <xxhash.h>

#include "infer/estimate.h"
#include "infer/methods/pcor.h"

typedef struct {
    grn_partial fit;
    grn_thin_pairs thin;
} pcor_tiles;

grn_gene_list gene_list_of(const grn_problem *problem, const gene_set *genes)
{
    return (grn_gene_list){problem->data, genes->gene_at, genes->size};
}

double shrinkage_for(const job *run, grn_gene_list list)
{
    return run->options.shrinkage == OPTION_KEYWORD
               ? grn_usual_shrinkage(list.n_genes, list.data->n_samples)
               : run->options.shrinkage;
}

grn_status plan_partial(job *run, const grn_problem *problem, grn_gene_list list, grn_error *err)
{
    job_record_number(run, "shrinkage", shrinkage_for(run, list));
    grn_status status = grn_partial_check(list, err);
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", problem_name(problem));
    return status;
}

static grn_status plan(job *run, const grn_problem *problem, const gene_set *genes,
                       method_cost *cost, grn_error *err)
{
    grn_gene_list list = gene_list_of(problem, genes);
    *cost =
        (method_cost){grn_partial_bytes(&run->team, list),
                      grn_partial_operations(list, list.n_genes, list.n_genes / 2) / 100e9, true};
    return plan_partial(run, problem, list, err);
}

static void compute_tile(void *state, grn_tile tile, float *out)
{
    const pcor_tiles *tiles = state;
    grn_partial_block(&tiles->fit, tile, out, GRN_TILE_COLUMNS);
    grn_thin_pairs_clear(&tiles->thin, tile, out, GRN_TILE_COLUMNS);
}

static void release(void *state)
{
    grn_partial_free(&((pcor_tiles *)state)->fit);
}

static uint64_t key_of(const job *run, const grn_problem *problem, const gene_set *genes,
                       double shrinkage)
{
    uint64_t parts[] = {hash_of_data(&run->team, problem->data), gene_set_hash(genes),
                        problem->data->n_samples,
                        XXH3_64bits_withSeed(&shrinkage, sizeof shrinkage, run->isa)};
    return XXH3_64bits(parts, sizeof parts);
}

static grn_status score(job *run, const grn_problem *problem, network_scores *net, grn_error *err)
{
    grn_gene_list list = gene_list_of(problem, net->genes);
    size_t n = list.n_genes;
    pcor_tiles *tiles = GRN_NEW(&net->pool, pcor_tiles, 1);
    JOB_OR_RETURN(run, grn_pool_status(&net->pool, err));
    net->state = tiles;
    net->release = release;
    JOB_OR_RETURN(run, grn_thin_pairs_start(list, &net->pool, &tiles->thin, err));
    span rows = span_part(n, run->team.rank, run->team.size);
    grn_tile block = {rows.begin, rows.end - rows.begin, rows.begin, n - rows.begin};
    warn_of_thin_pairs(run, grn_thin_pairs_clear(&tiles->thin, block, NULL, 0));

    double shrinkage = shrinkage_for(run, list);
    GRN_OR_RETURN(grn_partial_fit(run, list, n, shrinkage, &tiles->fit, err));
    tile_source source = {compute_tile, .state = tiles, .task = "partial correlation",
                          .key = net->round == 0 ? key_of(run, problem, net->genes, shrinkage) : 0};
    GRN_OR_RETURN(pair_matrix_fill(run, net->matrix, source, err));
    return scores_use_clr(run, clr_yardstick(problem), net, err);
}

const method method_pcor = {"pcor", USES_DATA, NOTHING_STANDS_OUT, plan, score};
