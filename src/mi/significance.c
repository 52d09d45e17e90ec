#include "mi/significance.h"

#include <math.h>

#include "mi/tail.h"

enum { MOST_CLASSES = 14, PROBES_A_CLASS = 48 };

static size_t stratum_start(size_t a, size_t b)
{
    size_t high = size_max(a, b);
    return (high * (high + 1) / 2 + size_min(a, b)) * BUCKETS;
}

/* Halves the widest range of any trait in any class. Cutting by range rather than by count gives
 * odd genes a class of their own, however few they are. */
static bool split_widest(grn_significance *test, const grn_traits *traits)
{
    float low[MOST_CLASSES][GRN_TRAITS], high[MOST_CLASSES][GRN_TRAITS], widest = 1, middle = 0;
    size_t chosen = 0, trait = GRN_TRAITS;
    for (size_t c = 0; c < test->n_classes; c++) {
        for (size_t t = 0; t < GRN_TRAITS; t++) {
            low[c][t] = INFINITY;
            high[c][t] = -INFINITY;
            for (size_t gene = 0; gene < test->n_genes; gene++) {
                if (test->class_of[gene] != c)
                    continue;
                low[c][t] = fminf(low[c][t], traits[gene].values[t]);
                high[c][t] = fmaxf(high[c][t], traits[gene].values[t]);
            }
            if (high[c][t] - low[c][t] > widest) {
                widest = high[c][t] - low[c][t];
                middle = (high[c][t] + low[c][t]) / 2;
                chosen = c;
                trait = t;
            }
        }
    }
    for (size_t gene = 0; trait < GRN_TRAITS && gene < test->n_genes; gene++)
        if (test->class_of[gene] == chosen && traits[gene].values[trait] > middle)
            test->class_of[gene] = (uint8_t)test->n_classes;
    test->n_classes += trait < GRN_TRAITS;
    return trait < GRN_TRAITS;
}

/* Half of the probes go to the classes equally, and half by their size. */
static void draw_probes(grn_significance *test, const uint32_t *priority, size_t wanted)
{
    for (size_t c = 0; c < test->n_classes && test->n_genes > 0; c++) {
        size_t size = 0;
        for (size_t gene = 0; gene < test->n_genes; gene++)
            size += test->class_of[gene] == c;
        size_t end =
            test->n_probes + wanted / 2 / test->n_classes + wanted / 2 * size / test->n_genes;
        for (size_t i = 0; test->n_probes < end; i = (i + 1) % test->n_genes) {
            if (test->class_of[priority[i]] != c)
                continue;
            test->probe_class[test->n_probes] = (uint8_t)c;
            test->probes[test->n_probes++] = priority[i];
        }
    }
}

grn_status grn_significance_init(grn_significance *test, const grn_traits *traits,
                                 const uint32_t *priority, size_t n_genes, size_t n_probes,
                                 grn_error *err)
{
    *test = (grn_significance){.n_genes = n_genes, .n_classes = 1};
    test->class_of = GRN_NEW(&test->pool, uint8_t, n_genes);
    test->probes = GRN_NEW(&test->pool, uint32_t, n_probes);
    test->probe_class = GRN_NEW(&test->pool, uint8_t, n_probes);
    GRN_OR_RETURN(grn_pool_status(&test->pool, err));
    while (test->n_classes < size_min(MOST_CLASSES, n_probes / PROBES_A_CLASS) &&
           split_widest(test, traits))
        ;
    draw_probes(test, priority, n_probes);
    test->n_cells = stratum_start(test->n_classes, 0);
    test->counts = GRN_NEW(&test->pool, uint64_t, GRN_PAIR_KINDS * test->n_cells);
    test->q_values = GRN_NEW(&test->pool, float, test->n_cells);
    return grn_pool_status(&test->pool, err);
}

void grn_significance_free(grn_significance *test)
{
    grn_pool_free(&test->pool);
    *test = (grn_significance){0};
}

/* Where a run's pairs are counted: the start of each class's stratum, and each value's bucket. */
typedef struct {
    size_t starts[MOST_CLASSES];
    uint32_t buckets[GRN_TILE_COLUMNS];
} run_cells;

static void find_cells(const grn_significance *test, uint8_t own_class, const float *values,
                       size_t count, run_cells *cells)
{
    for (size_t c = 0; c < test->n_classes; c++)
        cells->starts[c] = stratum_start(own_class, c);
    for (size_t i = 0; i < count; i++)
        cells->buckets[i] = (uint32_t)bucket_of(values[i]);
}

void grn_significance_count(grn_significance *test, grn_pair_kind kind, uint8_t own_class,
                            const uint8_t *classes, const bool *counted, const float *values,
                            size_t count)
{
    run_cells cells;
    find_cells(test, own_class, values, count, &cells);
    uint64_t *counts = test->counts + kind * test->n_cells;
    for (size_t i = 0; i < count; i++)
        counts[cells.starts[classes[i]] + cells.buckets[i]] += !counted || counted[i];
}

void grn_significance_look_up(const grn_significance *test, uint8_t own_class,
                              const uint8_t *classes, const float *values, size_t count,
                              float *q_values)
{
    run_cells cells;
    find_cells(test, own_class, values, count, &cells);
    for (size_t i = 0; i < count; i++)
        q_values[i] = test->q_values[cells.starts[classes[i]] + cells.buckets[i]];
}

/* A stratum's p-value as a value that fits the buckets. */
static size_t common_bucket(float p)
{
    return bucket_of(-logf(p) / 8);
}

static double total_of(const uint64_t *counts)
{
    uint64_t total = 0;
    for (size_t bucket = 0; bucket < BUCKETS; bucket++)
        total += counts[bucket];
    return (double)total;
}

/* Leaves each cell's p-value in q_values. A stratum's null weighs as much as its real pairs do. */
static void find_p_values(grn_significance *test)
{
    const uint64_t *pooled = test->counts + GRN_POOLED_PAIRS * test->n_cells;
    const uint64_t *real = test->counts + GRN_REAL_PAIRS * test->n_cells;
    double counts[BUCKETS], common[BUCKETS] = {0}, sum = 0, squares = 0;
    for (size_t start = 0; start < test->n_cells; start += BUCKETS) {
        float *p = test->q_values + start;
        for (size_t bucket = 0; bucket < BUCKETS; bucket++)
            counts[bucket] = (double)test->counts[start + bucket];
        tail_chances(counts, false, p);
        double n_null = total_of(pooled + start), weight = total_of(real + start) / fmax(1, n_null);
        for (size_t bucket = 0; bucket < BUCKETS; bucket++)
            if (pooled[start + bucket] > 0)
                common[common_bucket(p[bucket])] += weight * (double)pooled[start + bucket];
        sum += weight * n_null;
        squares += weight * weight * n_null;
    }
    /* Unequal weights are worth fewer pairs. */
    for (size_t bucket = 0; bucket < BUCKETS; bucket++)
        common[bucket] *= squares > 0 ? sum / squares : 0;
    float common_p[BUCKETS];
    tail_chances(common, true, common_p);
    for (size_t cell = 0; cell < test->n_cells; cell++)
        test->q_values[cell] = real[cell] > 0 ? common_p[common_bucket(test->q_values[cell])] : 1;
}

grn_status grn_significance_adjust(grn_significance *test, grn_error *err)
{
    grn_keyed *order = GRN_NEW(&test->pool, grn_keyed, 2 * test->n_cells);
    GRN_OR_RETURN(grn_pool_status(&test->pool, err));
    find_p_values(test);
    const uint64_t *real = test->counts + GRN_REAL_PAIRS * test->n_cells;
    size_t n_used = 0;
    double n_pairs = 0;
    for (size_t cell = 0; cell < test->n_cells; cell++) {
        n_pairs += (double)real[cell];
        if (real[cell] > 0)
            order[n_used++] = (grn_keyed){grn_sort_key(test->q_values[cell]), (uint32_t)cell, 0};
    }
    grn_sort_keyed(order, n_used, order + test->n_cells);
    double q = 1, at_most_as_likely = n_pairs;
    for (size_t i = n_used; i-- > 0;) {
        float *chance = &test->q_values[order[i].item];
        q = fmin(q, *chance * n_pairs / at_most_as_likely);
        *chance = (float)q;
        at_most_as_likely -= (double)real[order[i].item];
    }
    return GRN_OK;
}
