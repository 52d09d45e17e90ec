#include "consensus/parents.h"

#include <math.h>
#include <string.h>

enum { PLACES = 3, BURN_IN_SWEEPS = 2 };
#define EMPTY SIZE_MAX

/* Steps that are remembered share this many weights, unless the fewest need more. */
enum { REMEMBERED_WEIGHTS = 1 << 14, FEWEST_REMEMBERED = 4, MOST_REMEMBERED = 128 };

/* A parent, and its correlations with every regulator, which are NULL until they are needed. */
typedef struct {
    size_t parent;
    const float *row;
    float *room;
} place;

/* What a step found beside two parents. A chain keeps coming back to a few such pairs. */
typedef struct {
    size_t first, second;
    float *weights; /* Then their sums by group. NULL until it is first used. */
    float empty, total;
    uint32_t n_visits; /* That count towards the posterior. */
} weighing;

static size_t width_of(const parent_sampler *sampler)
{
    return round_up(sampler->n_regulators, MOST_LANES);
}

static size_t weighing_length(const parent_sampler *sampler)
{
    return width_of(sampler) + round_up(divide_up(sampler->n_regulators, WEIGHT_GROUP), MOST_LANES);
}

void parent_sampler_start(parent_sampler *sampler, grn_pool *pool)
{
    sampler->weights = GRN_NEW(
        pool, float, size_max(REMEMBERED_WEIGHTS, FEWEST_REMEMBERED * weighing_length(sampler)));
    sampler->scales = GRN_NEW(pool, float, width_of(sampler));
    sampler->rows = GRN_NEW(pool, float, (PLACES + 1) * width_of(sampler));
}

static float *own_row(const parent_sampler *sampler, size_t index)
{
    return sampler->rows + index * width_of(sampler);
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

/* The same, passing over whole runs, which need not be added in a chain. */
static size_t locate_by_runs(const float *weights, size_t begin, size_t end, float point)
{
    enum { RUN = 8 };
    size_t start = begin;
    float left = point;
    for (; start + RUN < end; start += RUN) {
        const float *w = weights + start;
        float sum = ((w[0] + w[4]) + (w[1] + w[5])) + ((w[2] + w[6]) + (w[3] + w[7]));
        if (left < sum)
            break;
        left -= sum;
    }
    size_t found = locate(weights, start, end, &left);
    return found != EMPTY ? found : locate(weights, begin, end, &point);
}

static size_t draw(const parent_sampler *sampler, const weighing *step, grn_random *random)
{
    size_t count = sampler->n_regulators;
    const float *group_sums = step->weights + width_of(sampler);
    float point =
        (float)(grn_random_uniform(random) * (step->empty + (double)step->total) - step->empty);
    size_t group =
        point < 0 ? EMPTY : locate(group_sums, 0, divide_up(count, WEIGHT_GROUP), &point);
    if (group == EMPTY)
        return EMPTY;
    return locate_by_runs(step->weights, group * WEIGHT_GROUP,
                          size_min(count, (group + 1) * WEIGHT_GROUP), point);
}

/* The two parents are taken out of the priors meanwhile, so that neither is drawn twice. */
static void weigh_beside(const parent_sampler *sampler, const float *target, float *prior,
                         place *const held[2], weighing *step)
{
    const float most_total = 1e33F;
    float taken[2] = {0}, *group_sums = step->weights + width_of(sampler);
    for (size_t i = 0; i < 2; i++) {
        if (held[i]->parent == EMPTY)
            continue;
        held[i]->row =
            held[i]->row ? held[i]->row : row_of(sampler, held[i]->parent, held[i]->room);
        taken[i] = prior[held[i]->parent];
        prior[held[i]->parent] = 0;
    }
    family given = family_of(sampler, target, *held[0], *held[1]);
    *step = (weighing){held[0]->parent, held[1]->parent, step->weights, .empty = 1};
    step->total =
        sampler->kernel->weigh(&given, prior, sampler->n_regulators, step->weights, group_sums);
    if (!(step->total < most_total))
        step->total = sampler->kernel->weigh_scaled(&given, prior, sampler->n_regulators,
                                                    step->weights, group_sums, &step->empty);
    for (size_t i = 0; i < 2; i++)
        if (held[i]->parent != EMPTY)
            prior[held[i]->parent] = taken[i];
}

static void count_visits(const parent_sampler *sampler, const weighing *step, size_t n_sweeps,
                         float *posterior)
{
    if (step->n_visits > 0)
        sampler->kernel->add_scaled(
            step->weights, (float)step->n_visits / ((step->empty + step->total) * (float)n_sweeps),
            sampler->n_regulators, posterior);
}

void sample_parents(const parent_sampler *sampler, const float *target, float *prior,
                    size_t n_sweeps, grn_random *random, float *posterior)
{
    size_t length = weighing_length(sampler);
    size_t n_slots =
        size_max(FEWEST_REMEMBERED, size_min(MOST_REMEMBERED, REMEMBERED_WEIGHTS / length));
    weighing slots[MOST_REMEMBERED];
    memset(slots, 0, n_slots * sizeof *slots);
    place places[PLACES];
    for (size_t i = 0; i < PLACES; i++)
        places[i] = (place){EMPTY, .room = own_row(sampler, i)};
    target = sampler->n_given > 0 ? regress_given(sampler, target) : target;
    memset(posterior, 0, width_of(sampler) * sizeof *posterior);
    for (size_t step = 0; step < PLACES * (BURN_IN_SWEEPS + n_sweeps); step++) {
        place *open = &places[step % PLACES];
        size_t swapped = places[(step + 1) % PLACES].parent > places[(step + 2) % PLACES].parent;
        place *held[] = {&places[(step + 1 + swapped) % PLACES],
                         &places[(step + 2 - swapped) % PLACES]};
        uint32_t hash = (uint32_t)(held[0]->parent * 0x9e3779b1 + held[1]->parent * 0x85ebca6b);
        size_t at = hash * n_slots >> 32;
        weighing *slot = &slots[at];
        if (!slot->weights || slot->first != held[0]->parent || slot->second != held[1]->parent) {
            count_visits(sampler, slot, n_sweeps, posterior);
            slot->weights = sampler->weights + at * length;
            weigh_beside(sampler, target, prior, held, slot);
        }
        slot->n_visits += step >= PLACES * BURN_IN_SWEEPS;
        size_t drawn = draw(sampler, slot, random);
        open->row = drawn == open->parent ? open->row : NULL;
        open->parent = drawn;
    }
    for (size_t at = 0; at < n_slots; at++)
        count_visits(sampler, &slots[at], n_sweeps, posterior);
}
