/* From votes to scores. The votes are each target's prior over parents. Rounds of sampling learn
 * how many targets each regulator has, which enters the prior too, as in a scale-free network. */
#include <math.h>

#include "consensus/ballot.h"
#include "consensus/parents.h"
#include "partial/unit_genes.h"

enum { HUB_ROUNDS = 8 };

/* docs/which-method.md says on what data these were chosen. */
static const float vote_power = 0.7F, prior_odds = 0.5F, least_hub = 0.2F;
static const float posterior_gain = 10, hub_power = 0.2F, correlation_discount = 1.5F;
static const float twin_correlation = 0.995F, twin_cost_per_sample = 0.25F, most_twin_cost = 6;
/* With less, learning hubs would change next to nothing. */
static const float least_trust = 0.01F;

/* Arrays have one entry for each regulator, padded with zeros. */
typedef struct {
    const ballot *box;
    parent_sampler sampler;
    float trust;
    size_t n_rounds; /* Of learning hubs. */
    float *standing; /* Below 1 if a twin is more likely to be the cause. */
    float *hub;      /* Its expected targets, relative to the mean. */
    float *factors, *prior, *posterior;
    int64_t *sums;
    progress *meter;
} scoring;

static size_t final_sweeps(size_t n_genes, size_t n_regulators)
{
    return size_max(32, size_min(256, (size_t)(2e9 / (double)n_genes / (double)n_regulators)));
}

size_t ballot_steps(size_t n_genes, size_t n_regulators)
{
    return 3 * (2 * final_sweeps(n_genes, n_regulators) + 2 * (HUB_ROUNDS + 1));
}

/* The likelihood is tempered to that of about 40 samples in 100, since no linear model of three
 * parents is true, and an untempered one is sure of itself far too soon. */
static unsigned tempered_power(size_t n_samples)
{
    double m = (double)n_samples;
    return (unsigned)fmin(MOST_POWER, round(fmin(m, 40 * pow(m / 100, 0.25)) / 2));
}

/* Genes that are monotone functions of each other fit any target equally well. A curved response
 * bunches values up, so the more evenly spread gene is taken as the cause. */
static void judge_twins(const scoring *work, const unit_genes *units, span mine)
{
    const ballot *box = work->box;
    float per_lead = twin_cost_per_sample * (float)box->settings->list.data->n_samples;
    for (size_t gene = mine.begin; gene < mine.end; gene++) {
        const float *row = box->rows + gene * box->stride;
        float lead = 0;
        for (size_t other = 0; other < box->n_regulators; other++)
            if (fabsf(row[other]) > twin_correlation)
                lead = fmaxf(lead, unit_evenness(units, other) - unit_evenness(units, gene));
        work->sums[gene] = (int64_t)(fminf(most_twin_cost, per_lead * lead) * FIXED_ONE);
    }
    team_reduce(&box->run->team, work->sums, box->n_regulators * sizeof(int64_t), TEAM_SUM);
    for (size_t gene = 0; gene < box->n_regulators; gene++)
        work->standing[gene] = expf(-(float)work->sums[gene] / FIXED_ONE);
}

static grn_status correlate_ranks(const scoring *work, grn_error *err)
{
    const ballot *box = work->box;
    unit_genes units = {0};
    grn_status status = unit_genes_make(box->run, box->settings->list, OF_RANKS, &units, err);
    if (status == GRN_OK) {
        span mine = share_of(box->run, box->n_regulators, PRODUCT_STRIP);
        unit_correlate(box->run, &units, mine, box->n_genes, box->rows, box->stride);
        exchange_rows(box->run, box->rows_block, box->stride, mine);
        judge_twins(work, &units, mine);
    }
    unit_genes_free(&units);
    return status;
}

/* prior = factors * exp(power * votes), but no gene is its own parent. Returns the sum. */
static float weigh_votes(const scoring *work, size_t target, const float *votes, float power)
{
    const ballot *box = work->box;
    float *own = work->factors + size_min(target, box->width), kept = *own;
    *own = 0;
    float sum =
        box->kernel->exponentiate(votes, power, work->factors, box->n_regulators, work->prior);
    *own = kept;
    return sum;
}

static void sample_target(const scoring *work, size_t target, const float *correlations,
                          size_t round)
{
    const ballot *box = work->box;
    float sum = weigh_votes(work, target, box->votes + target * box->width, vote_power);
    float scale = sum > 0 ? prior_odds / sum : 0;
    for (size_t i = 0; i < box->n_regulators; i++)
        work->prior[i] *= scale;
    size_t sweeps = final_sweeps(box->n_genes, box->n_regulators);
    grn_random random =
        grn_random_stream(box->settings->seed, "parents", target * (HUB_ROUNDS + 1) + round);
    sample_parents(&work->sampler, correlations, work->prior,
                   round < HUB_ROUNDS ? sweeps / HUB_ROUNDS : sweeps, &random, work->posterior);
    /* The last round is as long as all the others. */
    double done = share_done(box->targets, target),
           before = (double)size_min(round, work->n_rounds);
    progress_update(work->meter, (before + done * (round < HUB_ROUNDS ? 1 : HUB_ROUNDS)) /
                                     (double)(work->n_rounds + HUB_ROUNDS));
}

static void learn_hubs(const scoring *work, size_t round)
{
    const ballot *box = work->box;
    size_t count = box->n_regulators;
    for (size_t i = 0; i < count; i++)
        work->sums[i] = 0;
    for (size_t target = box->targets.begin; target < box->targets.end; target++) {
        sample_target(work, target, ballot_column(box, target), round);
        for (size_t i = 0; i < count; i++)
            work->sums[i] += (int32_t)(work->posterior[i] * FIXED_ONE);
    }
    team_reduce(&box->run->team, work->sums, count * sizeof(int64_t), TEAM_SUM);
    double total = 1;
    for (size_t i = 0; i < count; i++)
        total += (double)work->sums[i];
    for (size_t i = 0; i < count; i++) {
        float relative = (float)((double)work->sums[i] * (double)count / total);
        work->hub[i] = powf(least_hub + relative, work->trust);
        work->factors[i] = work->standing[i] * work->hub[i];
    }
}

static void score_targets(const scoring *work)
{
    const ballot *box = work->box;
    size_t count = box->n_regulators;
    float gain = posterior_gain * (float)count;
    /* The factors hold the hub weight once, and the score wants only a small power of it. */
    for (size_t i = 0; i < count; i++)
        work->hub[i] = powf(work->hub[i], hub_power - 1);
    for (size_t target = box->targets.begin; target < box->targets.end; target++) {
        const float *correlations = ballot_column(box, target);
        float *votes = box->votes + target * box->width;
        sample_target(work, target, correlations, HUB_ROUNDS);
        box->kernel->add_log(work->posterior, gain, (1 + work->trust) / 2, count, votes);
        /* Every vote and the posterior have counted plain correlation already. */
        for (size_t i = 0; i < count; i++)
            votes[i] -= correlation_discount * fabsf(correlations[i]);
        weigh_votes(work, target, votes, 1);
        box->kernel->compress(work->prior, work->hub, correlations, count, votes);
    }
}

grn_status ballot_score(const ballot *box, float *trust, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    progress meter = {0};
    scoring work = {.box = box,
                    .meter = &meter,
                    .sampler = {.kernel = box->kernel,
                                .n_regulators = box->n_regulators,
                                .correlations = box->rows,
                                .stride = box->stride,
                                .power = tempered_power(box->settings->list.data->n_samples)},
                    .standing = GRN_NEW(&pool, float, box->width),
                    .hub = GRN_NEW(&pool, float, box->width),
                    .factors = GRN_NEW(&pool, float, box->width + 1),
                    .prior = GRN_NEW(&pool, float, box->width),
                    .posterior = GRN_NEW(&pool, float, box->width),
                    .sums = GRN_NEW(&pool, int64_t, box->width)};
    parent_sampler_start(&work.sampler, &pool);
    GRN_OR_CLEANUP(checkpoint_pause(box->run, grn_pool_status(&pool, err), err));
    GRN_OR_CLEANUP(correlate_ranks(&work, err));
    GRN_OR_CLEANUP(ballot_measure_trust(box, &work.trust, err));
    *trust = work.trust;
    for (size_t i = 0; i < box->n_regulators; i++) {
        work.hub[i] = 1;
        work.factors[i] = work.standing[i];
    }
    work.n_rounds = work.trust < least_trust ? 0 : HUB_ROUNDS;
    meter = progress_start(box->run, "parent sets");
    for (size_t round = 0; round < work.n_rounds; round++) {
        learn_hubs(&work, round);
        GRN_OR_CLEANUP(checkpoint_pause(box->run, GRN_OK, err)); /* A chance to stop. */
    }
    score_targets(&work);
cleanup:
    progress_end(&meter);
    grn_pool_free(&pool);
    return status;
}
