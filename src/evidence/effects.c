#include "evidence/effects.h"

#include <math.h>
#include <string.h>

#include "core/sizes.h"
#include "core/sort.h"

/* With more samples than this, like ones are averaged. */
enum { MOST_POOLS = 1000, ENOUGH_CONTROLS = 5 };

/* An entry's key stands for its sample's perturbations, and `extra` is the first of them. */
static size_t sort_by_condition(const grn_expression *data, const perturbations *perturbed,
                                const bool *takes_part, grn_keyed *order)
{
    size_t count = 0;
    for (uint32_t sample = 0, next = 0; sample < data->n_samples; sample++) {
        grn_keyed entry = {0, sample, next};
        for (; next < perturbed->count && perturbed->items[next].sample == sample; next++) {
            perturbation item = perturbed->items[next];
            size_t absent = item.gene - data->n_genes;
            const char *name = item.gene < data->n_genes ? grn_names_at(&data->genes, item.gene)
                                                         : grn_names_at(&perturbed->absent, absent);
            entry.key += grn_name_hash(name, item.kind) | 1;
        }
        if (!takes_part || takes_part[sample])
            order[count++] = entry;
    }
    grn_sort_keyed(order, count, order + data->n_samples);
    return count;
}

static void add_doses(screen *made, const perturbations *perturbed, grn_keyed member, size_t pool)
{
    static const float doses[] = {
        [KIND_UNKNOWN] = NAN, [KNOCKOUT] = -1, [KNOCKDOWN] = -0.4F, [OVEREXPRESSION] = 1};
    for (size_t i = member.extra; i < perturbed->count && perturbed->items[i].sample == member.item;
         i++)
        if (perturbed->items[i].gene < made->data->n_genes)
            made->doses[made->n_doses++] =
                (dosing){(uint32_t)pool, perturbed->items[i].gene, doses[perturbed->items[i].kind]};
}

/* Samples are dealt out in turn, since neighbours in a file often share a batch. */
static void add_condition(screen *made, const perturbations *perturbed, const grn_keyed *members,
                          size_t count)
{
    size_t first = made->pools.count, n_pools = divide_up(count, made->largest_pool);
    for (size_t i = 0; i < count; i++)
        made->pools.of_sample[members[i].item] = (uint32_t)(first + i % n_pools);
    for (size_t i = 0; i < n_pools; i++) {
        made->condition_of[first + i] = (uint32_t)made->n_conditions;
        made->roots[first + i] = sqrtf((float)divide_up(count - i, n_pools));
        made->is_control[first + i] = members[0].key == 0;
        add_doses(made, perturbed, members[0], first + i);
    }
    made->pools.count += n_pools;
    made->n_conditions++;
}

typedef struct {
    float centre, spread; /* The spread is that of one sample, or 0. */
    float doubt;          /* The centre's variance, over the spread's square. */
} baseline;

/* Most perturbations leave a gene alone, so without controls the median of all will do. */
static void find_centre(const screen *plan, const float *values, baseline *found)
{
    size_t n_seen = 0, n_controls = 0;
    double size = 0, sum = 0;
    for (size_t pool = 0; pool < plan->pools.count; pool++) {
        if (isnan(values[pool]))
            continue;
        plan->ranked[n_seen++] = values[pool];
        double weight = plan->is_control[pool] ? plan->roots[pool] * plan->roots[pool] : 0;
        n_controls += plan->is_control[pool];
        size += weight;
        sum += weight * values[pool];
    }
    if (n_controls > 0 && (size >= 4 * ENOUGH_CONTROLS || ENOUGH_CONTROLS * n_controls >= n_seen))
        *found = (baseline){.centre = (float)(sum / size), .doubt = (float)(1 / size)};
    else
        *found = (baseline){.centre = n_seen > 0 ? grn_float_median(plan->ranked, n_seen) : 0};
}

/* The plain spread is swollen by real effects, and the median's is near 0 for a gene that is mostly
 * undetected. Their geometric mean does better than either. */
static baseline baseline_of(const screen *plan, const float *values)
{
    baseline found;
    find_centre(plan, values, &found);
    size_t count = 0;
    double squares = 0;
    for (size_t pool = 0; pool < plan->pools.count; pool++) {
        float distance = fabsf(values[pool] - found.centre) * plan->roots[pool];
        if (isnan(distance))
            continue;
        plan->ranked[count++] = distance;
        squares += (double)distance * distance;
    }
    if (count < 2)
        return found;
    float plain = (float)sqrt(squares / (double)count);
    found.spread = sqrtf(plain * fmaxf(1.48F * grn_float_median(plan->ranked, count), plain / 4));
    return found;
}

/* A perturbation of no stated kind is a loss, unless it clearly raised the gene itself. */
static void settle_doses(screen *made, float *values, float *rises)
{
    const float clear_rise = 2;
    for (size_t gene = 0; gene < made->data->n_genes; gene++)
        rises[gene] = NAN;
    for (dosing *dose = made->doses; dose < made->doses + made->n_doses; dose++) {
        if (!isnan(dose->dose))
            continue;
        if (isnan(rises[dose->gene])) {
            screen_values(made, dose->gene, false, values);
            baseline usual = baseline_of(made, values);
            float sum = 0, size = 0;
            for (const dosing *other = dose; other < made->doses + made->n_doses; other++) {
                float weight = made->roots[other->pool] * made->roots[other->pool];
                bool counts = other->gene == dose->gene && !isnan(values[other->pool]);
                sum += counts ? weight * (values[other->pool] - usual.centre) : 0;
                size += counts ? weight : 0;
            }
            rises[dose->gene] =
                sum > clear_rise * usual.spread * sqrtf(size * (1 + size * usual.doubt)) ? 1 : -1;
        }
        dose->dose = rises[dose->gene];
    }
}

grn_status screen_make(const grn_expression *data, const perturbations *perturbed,
                       const bool *takes_part, grn_pool *pool, screen *made, grn_error *err)
{
    size_t m = data->n_samples;
    grn_keyed *order = GRN_NEW(pool, grn_keyed, 2 * m);
    float *values = GRN_NEW(pool, float, m);
    *made = (screen){data,
                     {0, GRN_NEW(pool, uint32_t, m)},
                     .condition_of = GRN_NEW(pool, uint32_t, m),
                     .roots = GRN_NEW(pool, float, m),
                     .is_control = GRN_NEW(pool, bool, m),
                     .doses = GRN_NEW(pool, dosing, perturbed->count),
                     .takes_roots = holds_amounts(data),
                     .scratch = GRN_NEW(pool, double, 3 * m),
                     .ranked = GRN_NEW(pool, float, m),
                     .spreads = GRN_NEW(pool, float, 2 * data->n_genes)};
    GRN_OR_RETURN(grn_pool_status(pool, err));
    memset(made->pools.of_sample, 0xff, m * sizeof *made->pools.of_sample);
    size_t count = sort_by_condition(data, perturbed, takes_part, order);
    made->largest_pool = divide_up(count, MOST_POOLS);
    for (size_t begin = 0, end; begin < count; begin = end) {
        end = grn_tie_end(order, count, begin);
        add_condition(made, perturbed, order + begin, end - begin);
    }
    settle_doses(made, values, made->spreads);
    return GRN_OK;
}

void screen_values(const screen *plan, size_t gene, bool hides_own, float *values)
{
    pool_gene(plan->data, gene, &plan->pools, plan->takes_roots, plan->scratch, values);
    for (size_t i = 0; hides_own && i < plan->n_doses; i++)
        if (plan->doses[i].gene == gene)
            values[plan->doses[i].pool] = NAN;
}

/* Each effect is the slope of the target on the dose, over its standard error. */
void screen_effects(const screen *plan, const float *values, float *effects)
{
    size_t n_genes = plan->data->n_genes;
    float *squares = plan->spreads, *sums = squares + n_genes;
    baseline usual = baseline_of(plan, values);
    const dosing *end = plan->doses + plan->n_doses;
    for (const dosing *dose = plan->doses; dose < end; dose++)
        effects[dose->gene] = squares[dose->gene] = sums[dose->gene] = 0;
    for (const dosing *dose = plan->doses; usual.spread > 0 && dose < end; dose++) {
        if (isnan(values[dose->pool]))
            continue;
        float weight = dose->dose * plan->roots[dose->pool] * plan->roots[dose->pool];
        effects[dose->gene] += weight * (values[dose->pool] - usual.centre) / usual.spread;
        squares[dose->gene] += weight * dose->dose;
        sums[dose->gene] += weight;
    }
    for (const dosing *dose = plan->doses; dose < end; dose++) {
        size_t gene = dose->gene;
        if (squares[gene] > 0)
            effects[gene] /= sqrtf(squares[gene] + sums[gene] * sums[gene] * usual.doubt);
        squares[gene] = 0;
    }
}
