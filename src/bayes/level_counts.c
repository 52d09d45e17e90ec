#include "bayes/level_counts.h"

#include <string.h>

#include "core/sizes.h"

#define LARGEST_TABLE 4e6

/* Most samples often share a cell. Spreading them over a few copies keeps each increment from
 * waiting for the one before. */
static void histogram(const uint32_t *code, size_t m, uint32_t *count, size_t size)
{
    enum { COPIES = 4, SMALL = 512 };
    uint32_t copy[SMALL][COPIES];
    size_t s = 0;
    memset(count, 0, size * sizeof *count);
    if (size <= SMALL && size < m) {
        memset(copy, 0, size * sizeof *copy);
        for (; s + COPIES <= m; s += COPIES)
            for (size_t i = 0; i < COPIES; i++)
                copy[code[s + i]][i]++;
        for (size_t cell = 0; cell < size; cell++)
            for (size_t i = 0; i < COPIES; i++)
                count[cell] += copy[cell][i];
    }
    for (; s < m; s++)
        count[code[s]]++;
}

void grn_count_levels(const grn_level_counter *counter, const grn_bayes_data *data, size_t child,
                      grn_set parents, grn_level_counts *family)
{
    size_t m = data->m, levels = data->n_levels[child], size = levels + 1, n_parents = 0;
    for (; parents; parents &= parents - 1, n_parents++) {
        size_t parent = grn_space_variable(counter->space, child, grn_set_first(parents));
        family->parent[n_parents] = (uint32_t)parent;
        family->stride[n_parents] = (uint32_t)size;
        size *= data->n_levels[parent];
    }
    family->child = child;
    family->n_parents = n_parents;
    family->levels = levels;
    family->configurations = size / (levels + 1);
    family->configuration_prior = data->ess / (double)family->configurations;
    family->cell_prior = family->configuration_prior / (double)levels;

    memset(counter->code[(n_parents + 1) % 2], 0, m * sizeof(uint32_t));
    for (size_t i = n_parents + 1; i-- > 0;) {
        size_t v = i > 0 ? family->parent[i - 1] : child;
        counter->kernel->refine(counter->code[i % 2], counter->code[(i + 1) % 2],
                                data->n_levels[v] + (uint32_t)(i == 0), data->level + v * m, m);
    }
    uint32_t *count = family->count;
    histogram(counter->code[0], m, count, size);
    for (size_t s = 0; data->forced && s < m; s++)
        count[counter->code[0][s]] -= data->forced[child * m + s];
    for (size_t start = 0; start < size; start += levels + 1)
        for (size_t level = 0; level < levels; level++)
            count[start + levels] += count[start + level];
}

double grn_score_counts(grn_level_counter *counter, const grn_level_counts *family)
{
    size_t step = family->levels + 1, size = family->configurations * step;
    double score = 0;
    const double *term =
        grn_gammas_for(&counter->gammas, (double)(family->configurations * family->levels));
    for (size_t start = 0; start < size; start += step)
        for (size_t level = 0; level < family->levels; level++)
            score += term[family->count[start + level]];
    term = grn_gammas_for(&counter->gammas, (double)family->configurations);
    for (size_t total = family->levels; total < size; total += step)
        score -= term[family->count[total]];
    return score;
}

static double largest_table(const grn_space *space, const grn_bayes_data *data, size_t child)
{
    size_t with_levels[GRN_MAX_LEVELS + 1] = {0}, left = space->max_parents;
    for (grn_set rest = space->allowed[child]; rest; rest &= rest - 1)
        with_levels[data->n_levels[grn_space_variable(space, child, grn_set_first(rest))]]++;
    double size = data->n_levels[child] + 1;
    for (size_t levels = GRN_MAX_LEVELS; levels > 0; levels--)
        for (; with_levels[levels] > 0 && left > 0; with_levels[levels]--, left--)
            size *= (double)levels;
    return size;
}

grn_status grn_level_counter_init(grn_level_counter *counter, const grn_space *space,
                                  const grn_bayes_data *data, grn_isa isa, grn_pool *pool,
                                  grn_error *err)
{
    *counter = (grn_level_counter){
        .space = space,
        .kernel = KERNEL_PICK(grn_bayes, isa),
        .code = {GRN_NEW(pool, uint32_t, data->m), GRN_NEW(pool, uint32_t, data->m)},
        .of_child = GRN_NEW(pool, grn_level_counts, data->n)};
    grn_gammas_init(&counter->gammas, data, pool);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    size_t largest = 0;
    for (size_t child = 0; child < data->n; child++) {
        double size = largest_table(space, data, child);
        if (size > LARGEST_TABLE)
            return GRN_FAIL(err, GRN_ERR_MEMORY,
                            "with missing cells a family may have %.0e combinations of levels, and "
                            "one here has %.3g; lower --max-parents",
                            LARGEST_TABLE, size);
        counter->of_child[child].count = GRN_NEW(pool, uint32_t, (size_t)size);
        largest = size_max(largest, (size_t)size);
    }
    counter->trial.count = GRN_NEW(pool, uint32_t, largest);
    return grn_pool_status(pool, err);
}
