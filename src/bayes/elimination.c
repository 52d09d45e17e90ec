#include "bayes/elimination.h"

#include <math.h>

/* The lower triangle of a scatter matrix in which the predictors are swept (Goodnight 1979). Among
 * them it holds the negated inverse, beside them the coefficients, and elsewhere the residuals. */
typedef struct {
    size_t size;
    uint8_t member[GRN_MAX_SLOTS];
    double r[GRN_MAX_SLOTS][GRN_MAX_SLOTS];
} tableau;

static double *cell(tableau *t, size_t i, size_t j)
{
    return i > j ? &t->r[i][j] : &t->r[j][i];
}

static void read_column(tableau *t, size_t k, double *column)
{
    for (size_t i = 0; i < t->size; i++)
        column[i] = *cell(t, i, k);
}

static void subtract_square(tableau *t, const double *restrict column, double scale)
{
    for (size_t i = 0; i < t->size; i++)
        for (size_t j = 0; j <= i; j++)
            t->r[i][j] -= column[i] * scale * column[j];
}

static void make_predictor(tableau *t, size_t k)
{
    double column[GRN_MAX_SLOTS], scale = 1 / t->r[k][k];
    read_column(t, k, column);
    subtract_square(t, column, scale);
    for (size_t i = 0; i < t->size; i++)
        *cell(t, i, k) = column[i] * scale;
    t->r[k][k] = -scale;
}

/* The last member takes its place. */
static void drop_predictor(tableau *t, size_t k)
{
    double column[GRN_MAX_SLOTS], scale = 1 / t->r[k][k];
    read_column(t, k, column);
    size_t last = --t->size;
    for (size_t i = 0; i < last; i++)
        *cell(t, i, k) = t->r[last][i == k ? last : i];
    t->member[k] = t->member[last];
    column[k] = column[last];
    subtract_square(t, column, scale);
}

/* For a child in member 0: the parent that explains least, or 0 if none may go. A forbidden one
 * comes first. */
static size_t least_useful(const tableau *t, const grn_space *space)
{
    size_t least = 0;
    double least_rise = INFINITY;
    for (size_t k = 1; k < t->size; k++) {
        grn_set parent = grn_set_of(t->member[k]);
        double rise = -t->r[k][0] * t->r[k][0] / t->r[k][k];
        if (!(space->allowed[t->member[0]] & parent))
            return k;
        if (rise < least_rise && !(space->required[t->member[0]] & parent)) {
            least = k;
            least_rise = rise;
        }
    }
    return least;
}

static bool should_go(const tableau *t, const grn_moments *moments, const grn_space *space,
                      size_t k)
{
    size_t child = t->member[0], with = t->size - 1, without = with - 1;
    if (with > space->max_parents || !(space->allowed[child] & grn_set_of(t->member[k])))
        return true;
    const grn_bge_terms *terms = grn_moments_terms(moments, child);
    double variance = -1 / t->r[k][k], rise = t->r[k][0] * t->r[k][0] * variance;
    return terms[without].constant + space->size_prior[without] + log(variance) / 2 -
               terms[without].power * log(t->r[0][0] + rise) >
           terms[with].constant + space->size_prior[with] - terms[with].power * log(t->r[0][0]);
}

/* In `whole`, the members before `place` are predictors. */
static grn_set family_at(const tableau *whole, size_t place, const grn_moments *moments,
                         const grn_space *space)
{
    tableau t;
    t.size = place + 1;
    for (size_t i = 0; i <= place; i++) {
        t.member[i] = whole->member[place - i];
        for (size_t j = 0; j <= i; j++)
            t.r[i][j] = whole->r[place - j][place - i];
    }
    for (size_t k; (k = least_useful(&t, space)) > 0 && should_go(&t, moments, space, k);)
        drop_predictor(&t, k);
    grn_set parents = 0;
    for (size_t k = 1; k < t.size; k++)
        parents |= grn_set_of(t.member[k]);
    return parents;
}

void grn_eliminate(const grn_moments *moments, const grn_space *space, const uint8_t *at,
                   grn_set *best)
{
    tableau whole;
    size_t n = whole.size = space->n, n_predictors = 0;
    for (size_t place = 0; place < n; place++) {
        /* A variable that was forced in some samples has moments of its own. */
        const double *scatter = moments->r[at[place]];
        if (place == 0 || scatter != moments->r[at[place - 1]]) {
            for (size_t i = n_predictors = 0; i < n; i++) {
                whole.member[i] = at[i];
                for (size_t j = 0; j <= i; j++)
                    whole.r[i][j] = scatter[at[i] * n + at[j]];
            }
        }
        while (n_predictors < place)
            make_predictor(&whole, n_predictors++);
        best[at[place]] = family_at(&whole, place, moments, space);
    }
}
