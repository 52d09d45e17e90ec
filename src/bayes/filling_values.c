/* Missing cells of continuous data, under BGe.
 *
 * A family's moments are the sums of z z' over its samples, plus the prior, for z = (1, parents,
 * child). Without one sample they factor as L L', and that sample then multiplies each leading
 * determinant by 1 + |y|² over the leading part of y, where L y = z. Since y is linear in a missing
 * cell, the cell's whole conditional density comes from one small factorisation per family. */
#include "bayes/filling.h"
#include "bayes/scorer.h"

enum { MOST = GRN_MAX_PARENTS + 2 };

/* The proposal is Student's t with 2 degrees of freedom, whose tails outlast the target's. This
 * scale fits it to a normal one. */
#define PROPOSAL_SCALE 0.85

typedef double triangle[MOST][MOST];

typedef struct {
    size_t size;
    const double *column[MOST];
    grn_bge_terms terms;
    triangle moment, factor;
} family_moments;

/* For a cell at x: the parents' 1 + |y|² as a polynomial, and the last entry of y. */
typedef struct {
    double spread[3], residual[2], power;
} cell_terms;

typedef struct {
    grn_filling base;
    const grn_sampler *sampler;
    double *ones, *masked;
    size_t *n_used;
    grn_bge_terms *terms; /* [child][parents] */
    family_moments *family, trial;
    cell_terms *active;
} value_filling;

static void sum_moments(value_filling *f, family_moments *family, size_t child, grn_set parents)
{
    const grn_bayes_data *data = &f->base.data;
    size_t size = 0;
    family->column[size++] = f->ones;
    for (; parents; parents &= parents - 1)
        family->column[size++] =
            data->value +
            grn_space_variable(f->sampler->space, child, grn_set_first(parents)) * data->m;
    family->column[size++] = data->value + child * data->m;
    family->size = size;
    family->terms = f->terms[child * MOST + size - 2];
    for (size_t i = 0; i < size; i++) {
        const double *row = family->column[i];
        if (f->n_used[child] < data->m) {
            for (size_t s = 0; s < data->m; s++)
                f->masked[s] = grn_is_forced(data, child, s) ? 0 : row[s];
            row = f->masked;
        }
        for (size_t j = 0; j <= i; j++)
            family->moment[i][j] = f->sampler->kernel->dot(row, family->column[j], data->m);
        family->moment[i][i] += i == 0 ? GRN_BGE_MEAN_WEIGHT : GRN_BGE_T;
    }
}

/* Cholesky's factor, with the reciprocal of each diagonal entry in its place. */
static void factorise(family_moments *family)
{
    double(*factor)[MOST] = family->factor;
    for (size_t i = 0; i < family->size; i++) {
        for (size_t j = 0; j <= i; j++) {
            double rest = family->moment[i][j];
            for (size_t k = 0; k < j; k++)
                rest -= factor[i][k] * factor[j][k];
            factor[i][j] = j < i ? rest * factor[j][j] : 1 / sqrt(rest);
        }
    }
}

/* A missing cell whose gene was forced has no family to explain it, and gets a standard normal. */
static double forced_cells_prior(const grn_bayes_data *data, size_t child)
{
    double log_prior = 0;
    for (size_t i = 0; data->forced && i < data->n_missing; i++) {
        size_t at = child * data->m + data->missing[i].sample;
        if (data->missing[i].variable == child && data->forced[at])
            log_prior -= data->value[at] * data->value[at] / 2;
    }
    return log_prior;
}

static double score_moments(const value_filling *f, family_moments *family, size_t child)
{
    factorise(family);
    double(*factor)[MOST] = family->factor;
    size_t last = family->size - 1;
    double parents = 1;
    for (size_t i = 1; i < last; i++)
        parents *= factor[i][i];
    return family->terms.constant + log(parents) +
           2 * family->terms.power * log(factor[last][last]) +
           (f->n_used[child] < f->base.data.m ? forced_cells_prior(&f->base.data, child) : 0);
}

static double score(grn_filling *filling, size_t child, grn_set parents)
{
    value_filling *f = (value_filling *)filling;
    sum_moments(f, &f->trial, child, parents);
    return score_moments(f, &f->trial, child);
}

static void track(grn_filling *filling, size_t child, grn_set parents)
{
    value_filling *f = (value_filling *)filling;
    sum_moments(f, &f->family[child], child, parents);
}

static double tracked_score(grn_filling *filling, size_t child)
{
    const value_filling *f = (const value_filling *)filling;
    return score_moments(f, &f->family[child], child);
}

static void add_sample(family_moments *family, size_t sample, double sign)
{
    for (size_t i = 0; i < family->size; i++) {
        double own = sign * family->column[i][sample];
        for (size_t j = 0; j <= i; j++)
            family->moment[i][j] += own * family->column[j][sample];
    }
}

/* The family's moments must lack the sample. */
static cell_terms terms_of(family_moments *family, const double *moving, size_t sample)
{
    factorise(family);
    double(*factor)[MOST] = family->factor;
    double at_zero[MOST], slope[MOST];
    cell_terms terms = {.spread = {1}, .power = family->terms.power};
    for (size_t i = 0; i < family->size; i++) {
        slope[i] = family->column[i] == moving;
        at_zero[i] = family->column[i] == moving ? 0 : family->column[i][sample];
        for (size_t j = 0; j < i; j++) {
            slope[i] -= factor[i][j] * slope[j];
            at_zero[i] -= factor[i][j] * at_zero[j];
        }
        terms.residual[0] = at_zero[i] *= factor[i][i];
        terms.residual[1] = slope[i] *= factor[i][i];
        if (i + 1 < family->size) {
            terms.spread[0] += at_zero[i] * at_zero[i];
            terms.spread[1] += 2 * at_zero[i] * slope[i];
            terms.spread[2] += slope[i] * slope[i];
        }
    }
    return terms;
}

static double log_density_gain(const cell_terms *terms, size_t count, double from, double to)
{
    double gain = 0;
    for (const cell_terms *t = terms; t < terms + count; t++) {
        double spread[2], whole[2];
        for (size_t i = 0; i < 2; i++) {
            double x = i ? to : from, residual = t->residual[0] + x * t->residual[1];
            spread[i] = t->spread[0] + x * (t->spread[1] + x * t->spread[2]);
            whole[i] = spread[i] + residual * residual;
        }
        gain += (t->power - 0.5) * log(spread[1] / spread[0]) - t->power * log(whole[1] / whole[0]);
    }
    return gain;
}

/* Proposes from a fit to the conditional density that does not look at the cell's present value. */
static double next_value(grn_chain *chain, const cell_terms *terms, size_t count, bool is_forced,
                         double old)
{
    double precision = is_forced, pull = 0, beta = chain->beta;
    for (const cell_terms *t = terms; t < terms + count; t++) {
        double weight = 2 * t->power * t->residual[1] / t->spread[0];
        precision += weight * t->residual[1];
        pull -= weight * t->residual[0];
    }
    double centre = pull / precision, scale = PROPOSAL_SCALE / sqrt(beta * precision);
    double uniform = grn_random_uniform(&chain->random);
    double step = (2 * uniform - 1) / sqrt(2 * uniform * (1 - uniform)),
           back = (old - centre) / scale;
    double drawn = centre + scale * step, hastings = (2 + step * step) / (2 + back * back);
    double gain = log_density_gain(terms, count, old, drawn) +
                  (is_forced ? (old * old - drawn * drawn) / 2 : 0);
    return grn_chain_passes(chain, exp(beta * gain) * hastings * sqrt(hastings)) ? drawn : old;
}

static size_t move_cells(grn_filling *filling, grn_chain *chain, size_t first, size_t end)
{
    value_filling *f = (value_filling *)filling;
    const grn_bayes_data *data = &filling->data;
    size_t variable = data->missing[first].variable, changed = 0;
    size_t n_affected = grn_filling_affected(filling, &chain->dag, variable);
    double *column = data->value + variable * data->m;
    for (size_t index = first; index < end; index++) {
        size_t sample = data->missing[index].sample, n_active = 0;
        for (size_t i = 0; i < n_affected; i++) {
            if (grn_is_forced(data, filling->affected[i], sample))
                continue;
            add_sample(&f->family[filling->affected[i]], sample, -1);
            f->active[n_active++] = terms_of(&f->family[filling->affected[i]], column, sample);
        }
        double old = column[sample];
        column[sample] =
            next_value(chain, f->active, n_active, grn_is_forced(data, variable, sample), old);
        changed += column[sample] != old;
        for (size_t i = 0; i < n_affected; i++)
            if (!grn_is_forced(data, filling->affected[i], sample))
                add_sample(&f->family[filling->affected[i]], sample, +1);
    }
    return changed;
}

grn_status grn_value_filling(grn_filling **filling, const grn_sampler *sampler, grn_pool *pool,
                             grn_error *err)
{
    const grn_bayes_data *data = sampler->plan.data;
    value_filling *f = GRN_NEW(pool, value_filling, 1);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    *f = (value_filling){.base = {.score = score,
                                  .move_cells = move_cells,
                                  .track = track,
                                  .tracked_score = tracked_score},
                         .sampler = sampler,
                         .ones = GRN_NEW(pool, double, data->m),
                         .masked = GRN_NEW(pool, double, data->m),
                         .n_used = GRN_NEW(pool, size_t, data->n),
                         .terms = GRN_NEW(pool, grn_bge_terms, data->n * MOST),
                         .family = GRN_NEW(pool, family_moments, data->n),
                         .active = GRN_NEW(pool, cell_terms, data->n)};
    *filling = &f->base;
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t s = 0; s < data->m; s++)
        f->ones[s] = 1;
    for (size_t child = 0; child < data->n; child++) {
        for (size_t s = 0; s < data->m; s++)
            f->n_used[child] += !grn_is_forced(data, child, s);
        for (size_t size = 0; size <= sampler->space->max_parents; size++)
            f->terms[child * MOST + size] = grn_bge_terms_for(f->n_used[child], size);
    }
    return GRN_OK;
}

double grn_hottest_temperature(const grn_bayes_data *data)
{
    /* Far out, the likelihood falls as |x|^-(samples + 3) in a gene's missing cells. Its tempered
     * integral over them is finite only while that power over T exceeds their number. */
    double hottest = INFINITY;
    for (size_t i = 0, count = 0; i < data->n_missing && !data->is_discrete; i++) {
        grn_missing_cell cell = data->missing[i];
        count += !grn_is_forced(data, cell.variable, cell.sample);
        if (i + 1 < data->n_missing && data->missing[i + 1].variable == cell.variable)
            continue;
        double used = 0;
        for (size_t s = 0; s < data->m; s++)
            used += !grn_is_forced(data, cell.variable, s);
        hottest = fmin(hottest, (used + 3) / ((double)count + 2));
        count = 0;
    }
    return hottest;
}
