/* Missing cells of continuous data, under BGe.
 *
 * A family's moments are the sums of z z' over its samples, plus the prior, for z = (1, parents,
 * child). A sweep draws each family's regression from its posterior, then the cells, which are
 * normal given the regressions, and forgets the regressions again. */
#include "bayes/filling.h"
#include "bayes/scorer.h"

enum { MOST = GRN_MAX_PARENTS + 2 };

/* A cell lands on the far side of its conditional mean (Adler 1981). Close genes that are missing
 * in the same sample then hold each other in place for less long. */
#define OVERSHOOT 0.6

typedef struct {
    size_t size;
    const double *column[MOST];
    grn_bge_terms terms;
    /* Cholesky's factor of the moments, with the reciprocal of each diagonal entry in its place. */
    double factor[MOST][MOST];
    double log_parents; /* Less half the log determinant of the parents' moments. */
    double score;
    /* The drawn regression: a sample's z times this is standard normal. */
    double slope[MOST];
} family_fit;

typedef struct {
    const family_fit *family;
    size_t child;
    double slope;
} foothold;

typedef struct {
    grn_filling base;
    const grn_sampler *sampler;
    double *ones, *masked;
    size_t *n_used;
    grn_bge_terms *terms; /* [child][parents] */
    family_fit *family, trial;
    foothold *holds;
    double *before; /* By missing cell: for a hot chain to go back to. */
} value_filling;

static void sum_moments(value_filling *f, family_fit *family, size_t child, grn_set parents)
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
            family->factor[i][j] = f->sampler->kernel->dot(row, family->column[j], data->m);
        family->factor[i][i] += i == 0 ? GRN_BGE_MEAN_WEIGHT : GRN_BGE_T;
    }
}

static void factorise(family_fit *family)
{
    double(*factor)[MOST] = family->factor;
    for (size_t i = 0; i < family->size; i++) {
        for (size_t j = 0; j <= i; j++) {
            double rest = factor[i][j];
            for (size_t k = 0; k < j; k++)
                rest -= factor[i][k] * factor[j][k];
            factor[i][j] = j < i ? rest * factor[j][j] : 1 / sqrt(rest);
        }
    }
}

/* A missing cell whose gene was forced has no family to explain it, and gets a standard normal. */
static double forced_cells_prior(const grn_filling *filling, size_t child)
{
    const grn_bayes_data *data = &filling->data;
    double log_prior = 0;
    for (size_t i = filling->first_cell[child]; data->forced && i < filling->first_cell[child + 1];
         i++) {
        size_t at = child * data->m + data->missing[i].sample;
        log_prior -= data->forced[at] ? data->value[at] * data->value[at] / 2 : 0;
    }
    return log_prior;
}

static void fit(value_filling *f, family_fit *family, size_t child, grn_set parents)
{
    sum_moments(f, family, child, parents);
    factorise(family);
    size_t last = family->size - 1;
    double product = 1;
    for (size_t i = 1; i < last; i++)
        product *= family->factor[i][i];
    family->log_parents = log(product);
    family->score = family->terms.constant + family->log_parents +
                    2 * family->terms.power * log(family->factor[last][last]) +
                    forced_cells_prior(&f->base, child);
}

static double score(grn_filling *filling, size_t child, grn_set parents)
{
    value_filling *f = (value_filling *)filling;
    fit(f, &f->trial, child, parents);
    return f->trial.score;
}

/* Fits the families that have changed, and returns the sum of all their log_parents. */
static double fit_network(value_filling *f, const grn_set *parents)
{
    double sum = 0;
    for (size_t child = 0; child < f->base.data.n; child++) {
        if (f->base.tracked[child] != parents[child])
            fit(f, &f->family[child], child, f->base.tracked[child] = parents[child]);
        sum += f->family[child].log_parents;
    }
    return sum;
}

/* The precision is a gamma, and the coefficients are normal given it. So with the factor L, the
 * slopes solve L' s = (standard normals, the root of a chi-square). */
static void draw_regression(family_fit *family, double beta, grn_random *random)
{
    for (size_t i = family->size; i-- > 0;) {
        double rest = i + 1 == family->size
                          ? sqrt(2 * grn_random_gamma(random, beta * family->terms.power))
                          : grn_random_normal(random);
        for (size_t j = i + 1; j < family->size; j++)
            rest -= family->factor[j][i] * family->slope[j];
        family->slope[i] = rest * family->factor[i][i];
    }
}

static size_t find_footholds(value_filling *f, const grn_dag *dag, size_t variable)
{
    const double *column = f->base.data.value + variable * f->base.data.m;
    size_t count = grn_filling_affected(&f->base, dag, variable);
    for (size_t i = 0; i < count; i++) {
        size_t child = f->base.affected[i];
        const family_fit *family = &f->family[child];
        f->holds[i] = (foothold){family, child, 0};
        for (size_t j = 1; j < family->size; j++)
            f->holds[i].slope += family->column[j] == column ? family->slope[j] : 0;
        f->base.tracked[child] = GRN_NO_FAMILY;
    }
    return count;
}

static void move_cells(value_filling *f, grn_chain *chain, size_t variable)
{
    const grn_bayes_data *data = &f->base.data;
    size_t first = f->base.first_cell[variable], end = f->base.first_cell[variable + 1];
    size_t n_holds = first < end ? find_footholds(f, &chain->dag, variable) : 0;
    for (size_t index = first; index < end; index++) {
        size_t sample = data->missing[index].sample;
        double *cell = data->value + variable * data->m + sample;
        double precision = grn_is_forced(data, variable, sample) ? chain->beta : 0;
        double pull = precision * *cell;
        for (const foothold *hold = f->holds; hold < f->holds + n_holds; hold++) {
            if (grn_is_forced(data, hold->child, sample))
                continue;
            double residual = hold->family->slope[0];
            for (size_t j = 1; j < hold->family->size; j++)
                residual += hold->family->slope[j] * hold->family->column[j][sample];
            precision += hold->slope * hold->slope;
            pull += hold->slope * residual;
        }
        *cell += sqrt((1 - OVERSHOOT * OVERSHOOT) / precision) * grn_random_normal(&chain->random) -
                 (1 + OVERSHOOT) * pull / precision;
    }
}

static double *cell_of(const grn_bayes_data *data, size_t index)
{
    return data->value + data->missing[index].variable * data->m + data->missing[index].sample;
}

/* The regressions leave the parents' determinants untempered, so a hot chain may have to refuse the
 * sweep. That it runs either way round keeps it reversible. */
static void sweep(grn_filling *filling, grn_chain *chain, grn_move_counts *counts)
{
    value_filling *f = (value_filling *)filling;
    const grn_bayes_data *data = &filling->data;
    const grn_set *parents = chain->dag.parents;
    double before = fit_network(f, parents);
    for (size_t i = 0; i < data->n_missing && chain->beta != 1; i++)
        f->before[i] = *cell_of(data, i);
    for (size_t child = 0; child < data->n; child++)
        draw_regression(&f->family[child], chain->beta, &chain->random);
    bool is_forward = grn_random_bits(&chain->random) & 1;
    for (size_t i = 0; i < data->n; i++)
        move_cells(f, chain, is_forward ? i : data->n - 1 - i);
    counts->proposed[GRN_MOVE_CELL] += (int64_t)data->n_missing;
    if (!grn_chain_passes(chain, exp((chain->beta - 1) * (fit_network(f, parents) - before)))) {
        for (size_t i = 0; i < data->n_missing; i++)
            *cell_of(data, i) = f->before[i];
        memset(filling->tracked, 0xff, data->n * sizeof *filling->tracked);
        return;
    }
    counts->accepted[GRN_MOVE_CELL] += (int64_t)data->n_missing;
    for (size_t child = 0; child < data->n; child++)
        chain->score[child] =
            f->family[child].score + grn_space_log_prior(f->sampler->space, child, parents[child]);
}

grn_status grn_value_filling(grn_filling **filling, const grn_sampler *sampler, grn_pool *pool,
                             grn_error *err)
{
    const grn_bayes_data *data = sampler->plan.data;
    value_filling *f = GRN_NEW(pool, value_filling, 1);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    *f = (value_filling){.base = {.score = score, .sweep = sweep},
                         .sampler = sampler,
                         .ones = GRN_NEW(pool, double, data->m),
                         .masked = GRN_NEW(pool, double, data->m),
                         .n_used = GRN_NEW(pool, size_t, data->n),
                         .terms = GRN_NEW(pool, grn_bge_terms, data->n * MOST),
                         .family = GRN_NEW(pool, family_fit, data->n),
                         .holds = GRN_NEW(pool, foothold, data->n),
                         .before = GRN_NEW(pool, double, data->n_missing)};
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
