#include "infer/estimate.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "core/format.h"
#include "expression/design.h"

/* Where most counts are large, as in bulk samples, curved dependence can be seen, and is worth
 * more. */
static bool has_small_counts(const grn_expression *data)
{
    const double large = log(20);
    size_t stored = grn_expression_stored(data), n_small = 0, n_large = 0;
    for (size_t i = 0; i < stored; i += 1 + stored / 100000) {
        n_small += data->values[i] > 0 && data->values[i] < large;
        n_large += data->values[i] >= large;
    }
    return n_small > 2 * n_large;
}

static grn_estimator estimator_for(job *run, const grn_expression *data)
{
    const option *row = option_find(INFER, "estimator", strlen("estimator"));
    if (strcmp(option_choice(&run->options, row).text, "auto") != 0)
        return (grn_estimator)run->options.estimator;
    bool is_robust = grn_is_from_counts(data) && !run->options.given.bins && has_small_counts(data);
    job_record_text(run, "estimator", is_robust ? "robust" : "bspline");
    return is_robust ? GRN_ESTIMATOR_ROBUST : GRN_ESTIMATOR_BSPLINE;
}

grn_mim_settings estimator_of(job *run, const grn_expression *data)
{
    return (grn_mim_settings){.estimator = estimator_for(run, data),
                              .disc = (grn_disc)run->options.disc,
                              .bins = (size_t)run->options.bins,
                              .isa = run->isa,
                              .neighbors = (size_t)run->options.neighbors,
                              .seed = (uint64_t)run->options.seed};
}

grn_status gene_set_of_data(job *run, const grn_problem *problem, gene_set *genes, grn_error *err)
{
    bool has_names = problem->data->genes.count > 0;
    JOB_OR_RETURN(run,
                  has_names ? GRN_OK : number_genes(problem->data->n_genes, &genes->numbers, err));
    GRN_OR_RETURN(gene_set_start(run, has_names ? &problem->data->genes : &genes->numbers,
                                 problem->is_regulator, genes, err));
    return gene_set_settle(run, genes, grn_varying_genes(problem->data, genes->gene_at),
                           problem_name(problem), err);
}

/* Each rank hashes some genes, and a sum does not depend on who hashed which. */
uint64_t hash_of_data(const team *ranks, const grn_expression *data)
{
    uint64_t sum = 0;
    span part = span_part(data->n_genes, ranks->rank, ranks->size);
    for (size_t gene = part.begin; gene < part.end; gene++) {
        grn_gene_cells cells = grn_expression_cells(data, gene);
        uint64_t hash = XXH3_64bits_withSeed(cells.values, cells.count * sizeof(double), gene);
        sum += cells.sample_of
                   ? XXH3_64bits_withSeed(cells.sample_of, cells.count * sizeof(uint32_t), hash)
                   : hash;
    }
    team_reduce(ranks, &sum, sizeof sum, TEAM_SUM);
    return data->design ? XXH3_64bits_withSeed(data->design, grn_design_bytes(data->design), sum)
                        : sum;
}

grn_status estimate_plan(job *run, const grn_expression *data, const gene_set *genes,
                         const grn_mim_settings *settings, estimate *mi, grn_error *err)
{
    *mi = (estimate){.data = data, .n_genes = genes->size};
    JOB_OR_RETURN(run, grn_mim_create(data, genes->gene_at, genes->size, settings, &mi->mim, err));
    uint64_t parts[] = {hash_of_data(&run->team, data), gene_set_hash(genes), data->n_samples,
                        grn_mim_settings_hash(mi->mim)};
    mi->key = XXH3_64bits(parts, sizeof parts);
    return GRN_OK;
}

grn_status estimate_plan_recorded(job *run, const grn_expression *data, const gene_set *genes,
                                  const grn_mim_settings *settings, estimate *mi, grn_error *err)
{
    GRN_OR_RETURN(estimate_plan(run, data, genes, settings, mi, err));
    if (grn_mim_resolved(mi->mim)->bins > 0)
        job_record_count(run, "bins", (int64_t)grn_mim_resolved(mi->mim)->bins);
    return GRN_OK;
}

double estimate_bytes(const team *ranks, const estimate *mi)
{
    return (double)grn_mim_encoding_offset(mi->mim, mi->n_genes) +
           (double)grn_mim_workspace_bytes(mi->mim) * ranks->node_size;
}

/* The first gene whose encoding starts at or after this part of all their bytes. */
static size_t gene_at_part(const estimate *mi, int part, int parts)
{
    size_t total = grn_mim_encoding_offset(mi->mim, mi->n_genes), gene = 0;
    while (grn_mim_encoding_offset(mi->mim, gene) < span_part(total, part, parts).begin)
        gene++;
    return gene;
}

grn_status estimate_encode(job *run, estimate *mi, grn_error *err)
{
    const team *ranks = &run->team;
    GRN_OR_RETURN(shared_alloc(ranks, grn_mim_encoding_offset(mi->mim, mi->n_genes),
                               "the encoded data", &mi->encodings, err));
    grn_mim_attach(mi->mim, mi->encodings.data);
    size_t begin = gene_at_part(mi, ranks->rank, ranks->size);
    size_t end = gene_at_part(mi, ranks->rank + 1, ranks->size);
    JOB_OR_RETURN(run, grn_mim_encode(mi->mim, begin, end, err));
    shared_exchange(
        ranks, &mi->encodings,
        (span){grn_mim_encoding_offset(mi->mim, begin), grn_mim_encoding_offset(mi->mim, end)});
    return GRN_OK;
}

grn_status estimate_even_out(job *run, estimate *mi, grn_error *err)
{
    mi->evens_out = grn_mim_has_missing(mi->mim);
    return team_agree(&run->team, grn_mim_measure_null(mi->mim, err), err);
}

static void compute_tile(void *state, grn_tile tile, float *out)
{
    estimate *mi = state;
    grn_mim_tile(mi->mim, tile, out);
    if (mi->evens_out)
        grn_mim_even_out(mi->mim, tile, out, GRN_TILE_COLUMNS);
}

static double row_cost(const void *state, size_t row)
{
    return grn_mim_row_cost(((const estimate *)state)->mim, row);
}

uint64_t estimate_corrected_key(const estimate *mi)
{
    /* Adding 1 named the correction of 0.1.0, whose blocks may still lie in a cache. */
    return mi->key + (grn_mim_has_missing(mi->mim) ? 2 : 0);
}

tile_source estimate_source(estimate *mi)
{
    return (tile_source){compute_tile, row_cost, mi, "mutual information",
                         mi->evens_out ? estimate_corrected_key(mi) : mi->key};
}

void estimate_warn_of_thin_pairs(job *run, const estimate *mi, const pair_matrix *matrix)
{
    uint64_t count = 0;
    for (size_t i = matrix->mine.begin; i < matrix->mine.end; i++)
        count += grn_mim_thin_pairs(mi->mim, matrix->tiles[i]);
    warn_of_thin_pairs(run, count);
}

static grn_status time_tiles(estimate *mi, grn_tiling tiling, double *seconds, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_tile tile = grn_tile_at(&tiling, 0, 0);
    /* Offsets of later genes point past this block, but only the first tile's genes are used. */
    void *encodings = grn_pool_alloc(&pool, grn_mim_encoding_offset(mi->mim, tile.n_columns), 1);
    float *out = GRN_NEW(&pool, float, tile.n_rows *GRN_TILE_COLUMNS);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    grn_mim_attach(mi->mim, encodings);
    double start = clock_seconds();
    GRN_OR_CLEANUP(grn_mim_encode(mi->mim, 0, tile.n_columns, err));
    *seconds = (clock_seconds() - start) * (double)tiling.size / (double)tile.n_columns;
    /* A quick tile is timed again, now that its workspace has been touched. */
    double taken = 0;
    for (int round = 0; round < 2 && taken < 0.5; round++) {
        start = clock_seconds();
        grn_mim_tile(mi->mim, tile, out);
        taken = clock_seconds() - start;
    }
    double rows = (double)tile.n_rows, all_rows = (double)tiling.n_rows;
    *seconds += taken * all_rows * ((double)tiling.size - all_rows / 2) /
                (rows * ((double)tile.n_columns - rows / 2));
cleanup:
    grn_pool_free(&pool);
    return status;
}

grn_status estimate_time(job *run, estimate *mi, grn_tiling tiling, double *seconds, grn_error *err)
{
    return team_agree(&run->team, job_is_root(run) ? time_tiles(mi, tiling, seconds, err) : GRN_OK,
                      err);
}

void estimate_free(estimate *mi)
{
    grn_mim_free(mi->mim);
    shared_free(&mi->encodings);
    *mi = (estimate){0};
}
