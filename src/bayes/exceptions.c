#include "bayes/exceptions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bayes/elimination.h"
#include "core/sizes.h"

/* In nats over the cube's value: for a family to be noted, and for its parts to be tried. */
#define LEAST_GAIN (-7.0)
#define CLEAR_GAIN 3.0
#define PART_WEIGHT 0.2

enum { MOST_LEFT_OUT = 2 };

static bool is_in_cube(const grn_cubes *cubes, size_t child, grn_set parents)
{
    uint64_t outside = grn_cubes_key(cubes, child, parents) >> cubes->cells.n_bits;
    return !(outside & (outside - 1));
}

static double cube_value(const grn_cubes *cubes, size_t child, grn_set among)
{
    grn_cube_cells alone = cubes->cells;
    uint64_t key = grn_cubes_key(cubes, child, among);
    int32_t entry;
    alone.exceptions = NULL;
    cubes->kernel->look_up(&alone, &(uint8_t){(uint8_t)child}, &key, 1, &entry);
    return entry * cubes->unit;
}

static int by_parents(const void *a, const void *b)
{
    const grn_finding *x = a, *y = b;
    return x->parents != y->parents ? (x->parents > y->parents) - (x->parents < y->parents)
                                    : (x->use > y->use) - (x->use < y->use);
}

static int by_use(const void *a, const void *b)
{
    const grn_finding *x = a, *y = b;
    return x->use != y->use ? (x->use < y->use) - (x->use > y->use) : by_parents(a, b);
}

static int by_value(const void *a, const void *b)
{
    const grn_finding *x = a, *y = b;
    return x->value != y->value ? (x->value < y->value) - (x->value > y->value) : by_parents(a, b);
}

/* Merges repeats, and leaves at most half the room taken, the most useful first. */
static void tidy(grn_findings *findings, size_t child)
{
    grn_finding *found = findings->found[child];
    size_t count = 0;
    qsort(found, findings->count[child], sizeof *found, by_parents);
    for (size_t i = 0; i < findings->count[child]; i++) {
        if (count > 0 && found[count - 1].parents == found[i].parents)
            found[count - 1].use += found[i].use;
        else
            found[count++] = found[i];
    }
    qsort(found, count, sizeof *found, by_use);
    findings->count[child] = size_min(count, GRN_MOST_FINDINGS / 2);
}

typedef struct {
    grn_findings *findings;
    const grn_cubes *cubes;
    size_t child;
    double no_gain; /* The score of no parents. */
} search;

/* Returns what the family gains over `known`, or -INFINITY if it cannot be an exception. */
static double consider(const search *s, grn_set parents, double known, double weight)
{
    const grn_space *space = s->cubes->space;
    size_t child = s->child, *count = &s->findings->count[child];
    if (is_in_cube(s->cubes, child, parents))
        return -INFINITY;
    double value = grn_space_log_prior(space, child, parents) - space->size_prior[0];
    if (value == -INFINITY)
        return value;
    value += grn_moments_score(&s->findings->moments, child, parents) - s->no_gain;
    double gain = value + grn_cubes_tilt_of(s->cubes, child, parents) - known;
    if (gain < LEAST_GAIN)
        return gain;
    if (*count == GRN_MOST_FINDINGS)
        tidy(s->findings, child);
    double log_rise = fmax(gain, 0) + log1p(exp(-fabs(gain)));
    s->findings->found[child][(*count)++] = (grn_finding){parents, value, weight * log_rise};
    return gain;
}

/* For the orders in which some of those parents come too late. Without these, no chain would go on
 * from this order to those. */
static void consider_parts(const search *s, grn_set parents, grn_set among, grn_set may_go,
                           double weight, size_t depth)
{
    for (; may_go && depth > 0; may_go &= may_go - 1) {
        grn_set gone = may_go & -may_go;
        double known = cube_value(s->cubes, s->child, among ^ gone);
        if (consider(s, parents ^ gone, known, weight * PART_WEIGHT) > CLEAR_GAIN)
            consider_parts(s, parents ^ gone, among ^ gone, may_go ^ gone, weight * PART_WEIGHT,
                           depth - 1);
    }
}

void grn_findings_study(grn_findings *findings, const grn_cubes *cubes, const uint8_t *at,
                        double weight, bool is_thorough, grn_set *best)
{
    const grn_space *space = cubes->space;
    grn_set earlier = 0;
    grn_eliminate(&findings->moments, space, at, best);
    for (size_t place = 0; place < space->n; earlier |= grn_set_of(at[place++])) {
        size_t child = at[place];
        search s = {findings, cubes, child, grn_moments_score(&findings->moments, child, 0)};
        grn_set among = earlier & space->allowed[child], parents = best[child];
        double known = cube_value(cubes, child, among), gain = consider(&s, parents, known, weight);
        if (gain > CLEAR_GAIN)
            consider_parts(&s, parents, among, parents, weight, MOST_LEFT_OUT);
        for (; among && is_thorough; among &= among - 1)
            consider(&s, parents ^ (among & -among), known + fmax(gain, 0), weight);
    }
}

void grn_findings_fade(grn_findings *findings, double factor)
{
    for (size_t child = 0; child < findings->moments.n; child++)
        for (size_t i = 0; i < findings->count[child]; i++)
            findings->found[child][i].use *= factor;
}

static void append(grn_cube_exceptions *exceptions, size_t n_digits, uint64_t key, int32_t entry)
{
    size_t i = exceptions->count++, page = i / GRN_PAGE_EXCEPTIONS;
    exceptions->key[i] = key;
    exceptions->entry[i] = entry;
    if (i % GRN_PAGE_EXCEPTIONS == 0)
        memset(exceptions->fitting[page], 0, sizeof exceptions->fitting[page]);
    for (size_t digit = 0; digit < n_digits; digit++)
        for (uint64_t bits = 0; bits < 16; bits++)
            exceptions->fitting[page][digit][bits][i / 64 % GRN_PAGE_WORDS] |=
                (uint64_t) !(key >> 4 * digit & 15 & ~bits) << i % 64;
}

void grn_findings_list(grn_findings *findings, const grn_cubes *cubes, size_t most)
{
    for (size_t child = 0; child < cubes->space->n; child++) {
        grn_finding chosen[GRN_MOST_EXCEPTIONS];
        const grn_finding *found = findings->found[child];
        size_t count = 0;
        tidy(findings, child);
        for (size_t i = 0; i < findings->count[child] && count < most; i++) {
            chosen[count] = found[i];
            chosen[count].value += grn_cubes_tilt_of(cubes, child, found[i].parents);
            count += !is_in_cube(cubes, child, found[i].parents);
        }
        qsort(chosen, count, sizeof *chosen, by_value);
        grn_cube_exceptions *exceptions = &cubes->cells.exceptions[child];
        exceptions->count = 0;
        for (size_t i = 0; i < count; i++)
            append(exceptions, grn_cube_key_digits(&cubes->cells),
                   grn_cubes_key(cubes, child, chosen[i].parents),
                   grn_cubes_entry(cubes, chosen[i].value));
    }
}
