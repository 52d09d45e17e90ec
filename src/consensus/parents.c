#include "consensus/parents.h"

#include <math.h>
#include <string.h>

enum { PLACES = 3, BURN_IN_SWEEPS = 2 };
#define EMPTY SIZE_MAX

/* A parent, and its correlations with every regulator. */
typedef struct {
    size_t parent;
    const float *row;
    float prior; /* Taken out of the priors, so that it is not drawn twice. */
} place;

void parent_sampler_start(parent_sampler *sampler, grn_pool *pool)
{
    size_t width = round_up(sampler->n_regulators, MOST_LANES);
    sampler->weights = GRN_NEW(pool, float, width);
    sampler->group_sums = GRN_NEW(pool, float, divide_up(sampler->n_regulators, WEIGHT_GROUP));
    sampler->scales = GRN_NEW(pool, float, width);
    sampler->rows = GRN_NEW(pool, float, (PLACES + 1) * width);
}

static float *own_row(const parent_sampler *sampler, size_t index)
{
    return sampler->rows + index * round_up(sampler->n_regulators, MOST_LANES);
}

/* Finds what brings each regulator back to unit length, and the target's partial correlations. */
static const float *regress_given(const parent_sampler *sampler, const float *target)
{
    const float least_variance = 1e-3F;
    float *restrict scales = sampler->scales, *restrict partial = own_row(sampler, PLACES);
    size_t count = sampler->n_regulators;
    for (size_t i = 0; i < count; i++)
        scales[i] = 1;
    for (size_t k = 0; k < sampler->n_given; k++) {
        const float *given = sampler->given + k * sampler->stride;
        for (size_t i = 0; i < count; i++)
            scales[i] -= given[i] * given[i];
    }
    for (size_t i = 0; i < count; i++) {
        scales[i] = 1 / sqrtf(scales[i] > least_variance ? scales[i] : least_variance);
        partial[i] = target[i] * scales[i];
    }
    return partial;
}

static const float *row_of(const parent_sampler *sampler, size_t parent, float *restrict room)
{
    const uint32_t *among = sampler->among;
    const float *row = sampler->correlations + (among ? among[parent] : parent) * sampler->stride;
    for (size_t i = 0; among && i < sampler->n_regulators; i++)
        room[i] = row[among[i]];
    if (among)
        return room;
    if (sampler->n_given == 0)
        return row;
    sampler->kernel->partial_row(row, sampler->given, sampler->n_given, sampler->stride,
                                 sampler->scales, parent, sampler->n_regulators, room);
    return room;
}

static family family_of(const parent_sampler *sampler, const float *target, place first,
                        place second)
{
    const float kept = sampler->kept;
    family given = {target, target, target, .kept = kept, .power = sampler->power};
    float between = 0;
    if (first.parent != EMPTY) {
        given.first = first.row;
        given.first_scale = kept;
        given.along_first = kept * target[first.parent];
        between = second.parent != EMPTY ? kept * given.first[second.parent] : 0;
    }
    if (second.parent != EMPTY) {
        float scale = 1 / sqrtf(1 - between * between);
        given.second = second.row;
        given.second_scale = kept * scale;
        given.overlap = between * scale;
        given.along_second = (kept * target[second.parent] - between * given.along_first) * scale;
    }
    return given;
}

/* The entry in which a point on the running sum falls; rounding may carry it past them all. */
static size_t locate(const float *weights, size_t begin, size_t end, float *point)
{
    size_t last = EMPTY;
    for (size_t i = begin; i < end; i++) {
        if (*point < weights[i])
            return i;
        *point -= weights[i];
        last = weights[i] > 0 ? i : last;
    }
    return last;
}

static size_t draw(const parent_sampler *sampler, float total, float empty, grn_random *random)
{
    size_t count = sampler->n_regulators;
    float point = (float)(grn_random_uniform(random) * (empty + (double)total) - empty);
    size_t group =
        point < 0 ? EMPTY : locate(sampler->group_sums, 0, divide_up(count, WEIGHT_GROUP), &point);
    if (group == EMPTY)
        return EMPTY;
    return locate(sampler->weights, group * WEIGHT_GROUP,
                  size_min(count, (group + 1) * WEIGHT_GROUP), &point);
}

static void return_prior(place held, float *prior)
{
    if (held.parent != EMPTY)
        prior[held.parent] = held.prior;
}

void sample_parents(const parent_sampler *sampler, const float *target, float *prior,
                    size_t n_sweeps, grn_random *random, float *posterior)
{
    const consensus_kernel *kernel = sampler->kernel;
    const float most_total = 1e33F;
    size_t count = sampler->n_regulators;
    place places[PLACES] = {{.parent = EMPTY}, {.parent = EMPTY}, {.parent = EMPTY}};
    target = sampler->n_given > 0 ? regress_given(sampler, target) : target;
    memset(posterior, 0, round_up(count, MOST_LANES) * sizeof *posterior);
    for (size_t step = 0; step < PLACES * (BURN_IN_SWEEPS + n_sweeps); step++) {
        place *open = &places[step % PLACES];
        return_prior(*open, prior);
        family given =
            family_of(sampler, target, places[(step + 1) % PLACES], places[(step + 2) % PLACES]);
        float empty = 1;
        float total = kernel->weigh(&given, prior, count, sampler->weights, sampler->group_sums);
        if (!(total < most_total))
            total = kernel->weigh_scaled(&given, prior, count, sampler->weights,
                                         sampler->group_sums, &empty);
        if (step >= PLACES * BURN_IN_SWEEPS)
            kernel->add_scaled(sampler->weights, 1 / ((empty + total) * (float)n_sweeps), count,
                               posterior);
        size_t drawn = draw(sampler, total, empty, random);
        if (drawn != EMPTY && drawn != open->parent)
            open->row = row_of(sampler, drawn, own_row(sampler, step % PLACES));
        open->parent = drawn;
        if (drawn != EMPTY) {
            open->prior = prior[drawn];
            prior[drawn] = 0;
        }
    }
    for (size_t i = 0; i < PLACES; i++)
        return_prior(places[i], prior);
}
