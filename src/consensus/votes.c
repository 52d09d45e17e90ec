/* Each measure of pairs votes for the edges that stand out from the background of their target, of
 * their regulator, or of both. docs/performance.md says on what data the weights were chosen. */
#include "consensus/ballot.h"
#include "expression/design.h"

typedef struct {
    float against_target, against_regulator;
} vote_weights;

static const vote_weights information_weights = {0.6F, 0}, partial_weights = {0.4F, 0.6F};
/* Given the regulators alone, a pair is not conditioned on its own effects, and needs little
 * shrinkage. That vote counts in proportion to the genes that are not regulators. */
static const float regression_weight = 3, evidence_weight = 1;
static const double regression_shrinkage = 0.05;

static void cast_votes(const ballot *box, vote_weights weights, float *means, float *per_deviations)
{
    const consensus_kernel *kernel = box->kernel;
    size_t count = box->n_regulators;
    for (size_t target = box->targets.begin; target < box->targets.end; target++) {
        const float *values = ballot_column(box, target);
        float *votes = ballot_votes(box, target);
        if (weights.against_target > 0)
            kernel->vote_against(values, kernel->measure(values, count, count - (target < count)),
                                 weights.against_target, count, votes);
        if (weights.against_regulator > 0)
            kernel->vote_against_each(values, means, per_deviations, weights.against_regulator,
                                      count, votes);
    }
}

/* Fills the rows, and the backgrounds: their means, and a width on, their inverse deviations. */
static void fill_partial(const ballot *box, const grn_partial *fit, float *backgrounds)
{
    job *run = box->run;
    size_t n = box->n_genes;
    span mine = share_of(run, box->n_regulators, PRODUCT_STRIP);
    progress meter = progress_start(run, "partial correlation");
    for (size_t row = mine.begin; row < mine.end && !job_gives_up(run); row += PRODUCT_STRIP) {
        progress_update(&meter, share_done(mine, row));
        size_t height = size_min(PRODUCT_STRIP, mine.end - row);
        grn_partial_block(fit, (grn_tile){row, height, 0, n}, box->rows + row * box->stride,
                          box->stride);
        for (size_t r = row; r < row + height; r++) {
            background found = box->kernel->measure(box->rows + r * box->stride, n, n - 1);
            backgrounds[r] = found.mean;
            backgrounds[box->width + r] = found.per_deviation;
        }
    }
    progress_end(&meter);
    exchange_rows(run, box->rows_block, box->stride, mine);
}

static grn_status vote_by_partial(const ballot *box, size_t n_given, double shrinkage,
                                  vote_weights weights, grn_error *err)
{
    grn_status status;
    job *run = box->run;
    grn_pool pool = {0};
    grn_partial fit = {0};
    size_t bytes = 2 * box->width * sizeof(float);
    float *backgrounds = grn_pool_alloc(&pool, bytes, 1);
    /* This also waits until the rows have been read for the last time. */
    GRN_OR_CLEANUP(checkpoint_pause(run, grn_pool_status(&pool, err), err));
    GRN_OR_CLEANUP(grn_partial_fit(run, box->settings->list, n_given, shrinkage, &fit, err));
    fill_partial(box, &fit, backgrounds);
    team_reduce(&run->team, backgrounds, bytes, TEAM_OR);
    cast_votes(box, weights, backgrounds, backgrounds + box->width);
cleanup:
    grn_partial_free(&fit);
    grn_pool_free(&pool);
    return status;
}

/* Votes are relative to a gene's background, and that of a rare gene is next to nothing. So in
 * counts a pair also needs evidence: its votes fall with MI below 5 standard errors. */
static void ask_for_evidence(const ballot *box)
{
    float per_enough = 2 * (float)box->settings->list.data->n_samples / 25;
    for (size_t target = box->targets.begin; target < box->targets.end; target++) {
        const float *values = ballot_column(box, target);
        box->kernel->vote_on_evidence(values, per_enough, evidence_weight, box->n_regulators,
                                      ballot_votes(box, target));
    }
}

grn_status ballot_collect_votes(const ballot *box, grn_error *err)
{
    size_t n = box->n_genes;
    cast_votes(box, information_weights, NULL, NULL);
    if (grn_is_from_counts(box->settings->list.data))
        ask_for_evidence(box);
    GRN_OR_RETURN(vote_by_partial(box, n, box->settings->shrinkage, partial_weights, err));
    if (box->n_regulators == n)
        return GRN_OK;
    vote_weights weights = {0, regression_weight * (float)(n - box->n_regulators) / (float)n};
    return vote_by_partial(box, box->n_regulators, regression_shrinkage, weights, err);
}
