/* Whether the data suits a model of few, observed parents. If it does, a target's two best
 * predictors explain its correlation with the other regulators. With hidden causes, or causes that
 * are measured badly, they do not, and the genes that are measured best would be taken for hubs. */
#include <math.h>

#include "consensus/ballot.h"
#include "core/sort.h"
#include "expression/design.h"

/* Chosen on the data that docs/performance.md names. */
static const double half_trusted_share = 0.035;
/* Less variance than this is rounding. */
static const float least_variance = 1e-4F;

/* What is left of each regulator once the predictors so far are regressed out. */
typedef struct {
    float *covariance, *variance; /* With the target, and its own. */
    float *basis;                 /* Its coordinate along the last predictor. */
    float target_variance;
} residuals;

/* The sum of the squared partial correlations, less what chance gives. Also finds the largest. */
static double excess(const ballot *box, const residuals *left, double chance, size_t *best)
{
    explanation found = box->kernel->explain(
        left->covariance, left->variance, left->target_variance, least_variance, box->n_regulators);
    *best = found.n_counted > 0 ? found.best : *best;
    return found.sum - chance * found.n_counted;
}

/* For the first or the second predictor, whose correlations are `row`. */
static void regress_out(residuals *left, size_t count, size_t predictor, const float *row)
{
    float scale = 1 / sqrtf(fmaxf(left->variance[predictor], least_variance));
    float overlap = left->basis[predictor], along = left->covariance[predictor] * scale;
    for (size_t i = 0; i < count; i++) {
        left->basis[i] = (row[i] - overlap * left->basis[i]) * scale;
        left->variance[i] -= left->basis[i] * left->basis[i];
        left->covariance[i] -= along * left->basis[i];
    }
    left->target_variance -= along * along;
}

static double unexplained_share(const ballot *box, size_t target, residuals *left)
{
    size_t count = box->n_regulators, best = 0;
    double freedom = (double)box->settings->list.data->n_samples - 1;
    const float *correlations = ballot_column(box, target);
    for (size_t i = 0; i < count; i++) {
        left->covariance[i] = correlations[i];
        left->variance[i] = i == target ? 0 : 1;
        left->basis[i] = 0;
    }
    left->target_variance = 1;
    double before = excess(box, left, 1 / freedom, &best), after = 0;
    /* Most genes of shallow counts show no more than chance, which is no evidence for the model. */
    if (grn_is_from_counts(box->settings->list.data) &&
        before < 2 * sqrt(2 * (double)count) / freedom)
        return 1;
    for (int found = 1; found <= 2; found++) {
        regress_out(left, count, best, box->rows + best * box->stride);
        after = excess(box, left, 1 / (freedom - found), &best);
    }
    return fmin(1, fmax(0, after / fmax(before, 1e-3)));
}

grn_status ballot_measure_trust(const ballot *box, float *trust, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t n = box->n_genes;
    residuals left = {.covariance = GRN_NEW(&pool, float, box->width),
                      .variance = GRN_NEW(&pool, float, box->width),
                      .basis = GRN_NEW(&pool, float, box->width)};
    double *shares = GRN_NEW(&pool, double, n);
    GRN_OR_CLEANUP(checkpoint_pause(box->run, grn_pool_status(&pool, err), err));
    for (size_t target = box->targets.begin; target < box->targets.end; target++)
        shares[target] = unexplained_share(box, target, &left);
    team_reduce(&box->run->team, shares, n * sizeof *shares, TEAM_OR);
    *trust = (float)(1 / (1 + pow(grn_median(shares, n) / half_trusted_share, 4)));
cleanup:
    grn_pool_free(&pool);
    return status;
}
