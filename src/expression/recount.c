#include "expression/recount.h"

#include <math.h>

#include "core/pool.h"
#include "expression/passes.h"

enum { MOST_WITNESSES = 256, FEWEST_MULTIPLES = 20, LARGEST_TELLING_COUNT = 12 };

/* The natural logarithm of each base in use; 0 stands for no logarithm. */
static const double bases[] = {0, 1, M_LN2, M_LN10};
enum { BASES = sizeof bases / sizeof *bases };

static double unlogged(double value, double base)
{
    return base > 0 ? expm1(value * base) : value;
}

typedef struct {
    int shift; /* Only every 2^shift-th sample is looked at. */
    double *smallest;
    double base, *unit;
} recounting;

static void lower_smallest(void *state, size_t gene, grn_gene_cells cells)
{
    (void)gene;
    const recounting *work = state;
    size_t skipped = ((size_t)1 << work->shift) - 1;
    for (size_t i = 0; i < cells.count; i++) {
        size_t sample = grn_cell_sample(cells, i);
        if (!(sample & skipped) && cells.values[i] > 0 &&
            cells.values[i] < work->smallest[sample >> work->shift])
            work->smallest[sample >> work->shift] = cells.values[i];
    }
}

typedef struct {
    double n_seen, n_whole;
} tally;

static void witness(tally *tallies, double value, double smallest)
{
    for (size_t base = 0; base < BASES; base++) {
        double count = unlogged(value, bases[base]) / unlogged(smallest, bases[base]);
        if (count > 1.02 && count < LARGEST_TELLING_COUNT) {
            tallies[base].n_seen++;
            tallies[base].n_whole += count > 1.5 && fabs(count - round(count)) < 0.06;
        }
    }
}

/* The base that makes most values whole multiples of their sample's smallest, or BASES. */
static size_t find_base(const grn_expression *data)
{
    int shift = 0;
    while ((data->n_samples - 1) >> shift >= MOST_WITNESSES)
        shift++;
    double smallest[MOST_WITNESSES];
    for (size_t i = 0; i < MOST_WITNESSES; i++)
        smallest[i] = INFINITY;
    for (size_t gene = 0; gene < data->n_genes; gene++)
        lower_smallest(&(recounting){shift, smallest, 0, NULL}, gene,
                       grn_expression_cells(data, gene));
    tally tallies[BASES] = {{0}};
    for (size_t gene = 0; gene < data->n_genes; gene += 1 + data->n_genes / 2000) {
        grn_gene_cells cells = grn_expression_cells(data, gene);
        for (size_t i = 0; i < cells.count; i++) {
            size_t sample = grn_cell_sample(cells, i);
            if (sample >> shift << shift == sample && cells.values[i] > smallest[sample >> shift])
                witness(tallies, cells.values[i], smallest[sample >> shift]);
        }
    }
    size_t best = BASES;
    double best_share = 0.8;
    for (size_t base = 0; base < BASES; base++) {
        double share = tallies[base].n_whole / fmax(FEWEST_MULTIPLES, tallies[base].n_seen);
        best = share > best_share ? base : best;
        best_share = fmax(best_share, share);
    }
    return best;
}

bool grn_can_recount(const grn_expression *data)
{
    return data->n_samples > 0 && find_base(data) < BASES;
}

static void recount_cells(void *state, size_t gene, grn_gene_cells cells)
{
    (void)gene;
    const recounting *work = state;
    double *values = (double *)cells.values;
    for (size_t i = 0; i < cells.count; i++) {
        size_t sample = cells.sample_of[i];
        if (!(values[i] > 0))
            continue;
        double count = values[i] == work->smallest[sample]
                           ? 1
                           : unlogged(values[i], work->base) / work->unit[sample];
        double whole = round(count);
        values[i] = fabs(count - whole) < 0.25 ? whole : count;
    }
}

grn_status grn_recount(const grn_expression *data, grn_error *err)
{
    size_t base = find_base(data);
    if (base == BASES)
        return GRN_OK;
    grn_status status;
    grn_pool pool = {0};
    recounting work = {0, GRN_NEW(&pool, double, data->n_samples), bases[base],
                       GRN_NEW(&pool, double, data->n_samples)};
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (size_t sample = 0; sample < data->n_samples; sample++)
        work.smallest[sample] = INFINITY;
    GRN_OR_CLEANUP(grn_sweep_samples(data, lower_smallest, &work, err));
    for (size_t sample = 0; sample < data->n_samples; sample++)
        work.unit[sample] = unlogged(work.smallest[sample], work.base);
    status = grn_sweep_samples(data, recount_cells, &work, err);
cleanup:
    grn_pool_free(&pool);
    return status;
}
