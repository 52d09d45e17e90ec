/* From votes to scores. The votes are each target's prior over parents. Rounds of sampling learn
 * how many targets each regulator has, which enters the prior too, as in a scale-free network. */
#include <math.h>
#include <string.h>

#include "consensus/ballot.h"
#include "consensus/parents.h"
#include "consensus/shortlist.h"
#include "partial/unit_genes.h"
#include "run/stage.h"

enum { HUB_ROUNDS = 8, MOST_POWER = 32 };

/* docs/performance.md says on what data these were chosen. */
static const float kept_correlation = 0.9F, vote_power = 0.7F, prior_odds = 0.5F, least_hub = 0.2F;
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
    shortlist *shortlists; /* Of this rank's targets; NULL among few regulators. */
    int64_t *sums;
    size_t n_done, n_saved; /* Of those rounds. */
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
    size_t count = box->n_regulators;
    float per_lead = twin_cost_per_sample * (float)box->settings->list.data->n_samples;
    for (size_t gene = mine.begin; gene < mine.end; gene++) {
        const float *row = box->rows + gene * box->stride;
        float lead = 0;
        for (size_t i = 0; (i = box->kernel->next_beyond(row, i, count, twin_correlation)) < count;
             i++)
            lead = fmaxf(lead, unit_evenness(units, i) - unit_evenness(units, gene));
        work->sums[gene] = (int64_t)(fminf(most_twin_cost, per_lead * lead) * FIXED_ONE);
    }
    team_reduce(&box->run->team, work->sums, count * sizeof(int64_t), TEAM_SUM);
    for (size_t gene = 0; gene < count; gene++)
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

/* Fills work->posterior for the sampler's regulators, whose prior weights add up to `sum`. */
static void sample_weighed(const scoring *work, const parent_sampler *sampler, size_t target,
                           const float *correlations, float sum, size_t round)
{
    const ballot *box = work->box;
    float scale = sum > 0 ? prior_odds / sum : 0;
    for (size_t i = 0; i < sampler->n_regulators; i++)
        work->prior[i] *= scale;
    size_t sweeps = final_sweeps(box->n_genes, box->n_regulators);
    grn_random random =
        grn_random_stream(box->settings->seed, "parents", target * (HUB_ROUNDS + 1) + round);
    sample_parents(sampler, correlations, work->prior,
                   round < HUB_ROUNDS ? sweeps / HUB_ROUNDS : sweeps, &random, work->posterior);
}

/* Returns which regulators work->posterior is of, or NULL if of all. */
static const uint32_t *sample_target(const scoring *work, size_t target, size_t round)
{
    const ballot *box = work->box;
    if (!work->shortlists) {
        float sum = weigh_votes(work, target, ballot_votes(box, target), vote_power);
        sample_weighed(work, &work->sampler, target, ballot_column(box, target), sum, round);
        return NULL;
    }
    const shortlist *list = &work->shortlists[target - box->targets.begin];
    float factors[SHORTLIST];
    for (size_t i = 0; i < SHORTLIST; i++)
        factors[i] = work->factors[list->regulators[i]];
    parent_sampler among = work->sampler;
    among.n_regulators = SHORTLIST;
    among.among = list->regulators;
    float sum = box->kernel->exponentiate(list->votes, vote_power, factors, SHORTLIST, work->prior);
    sample_weighed(work, &among, target, list->correlations, sum + list->others, round);
    return list->regulators;
}

static void make_shortlists(const scoring *work)
{
    const ballot *box = work->box;
    memcpy(work->factors, work->standing, box->n_regulators * sizeof *work->factors);
    for (size_t target = box->targets.begin; target < box->targets.end; target++) {
        const float *votes = ballot_votes(box, target);
        weigh_votes(work, target, votes, vote_power);
        shortlist_make(box->kernel, ballot_column(box, target), votes, work->prior,
                       box->n_regulators, &work->shortlists[target - box->targets.begin]);
    }
}

/* From the sums of the last round. */
static void weigh_hubs(const scoring *work)
{
    size_t count = work->box->n_regulators;
    double total = 1;
    for (size_t i = 0; i < count; i++)
        total += (double)work->sums[i];
    for (size_t i = 0; i < count; i++) {
        float relative = (float)((double)work->sums[i] * (double)count / total);
        work->hub[i] = work->n_done > 0 ? powf(least_hub + relative, work->trust) : 1;
        work->factors[i] = work->standing[i] * work->hub[i];
    }
}

static void count_targets(scoring *work, progress *meter)
{
    const ballot *box = work->box;
    size_t count = box->n_regulators;
    memset(work->sums, 0, count * sizeof *work->sums);
    for (size_t target = box->targets.begin; target < box->targets.end && !job_gives_up(box->run);
         target++) {
        const uint32_t *listed = sample_target(work, target, work->n_done);
        for (size_t i = 0; i < (listed ? SHORTLIST : count); i++)
            work->sums[listed ? listed[i] : i] += (int32_t)(work->posterior[i] * FIXED_ONE);
        progress_update(meter,
                        ((double)work->n_done + share_done(box->targets, target)) / HUB_ROUNDS);
    }
    team_reduce(&box->run->team, work->sums, count * sizeof *work->sums, TEAM_SUM);
    work->n_done++;
}

/* The snapshot is the sums, and then the rounds that are done. */
static grn_status save_hubs(scoring *work, grn_error *err)
{
    const ballot *box = work->box;
    if (!box->settings->saves || !job_is_root(box->run) || work->n_saved == work->n_done)
        return GRN_OK;
    work->sums[box->n_regulators] = (int64_t)(work->n_saved = work->n_done);
    return snapshot_save(box->run, "hubs", work->sums, (box->n_regulators + 1) * sizeof *work->sums,
                         err);
}

static grn_status restore_hubs(scoring *work, grn_pool *pool, grn_error *err)
{
    job *run = work->box->run;
    size_t count = work->box->n_regulators, size = (count + 1) * sizeof *work->sums, bytes = 0;
    void *saved = NULL;
    JOB_OR_RETURN(run, job_is_root(run) ? snapshot_load(run, "hubs", pool, &saved, &bytes, err)
                                        : GRN_OK);
    if (saved && bytes == size)
        memcpy(work->sums, saved, size);
    team_broadcast(&run->team, work->sums, size, 0);
    work->n_done = work->n_saved = (size_t)work->sums[count];
    if (work->n_done > 0) {
        grn_note(&run->notes, "learning hubs: going on after round %zu", work->n_done);
        checkpoint_restored(run, work->n_done);
    }
    return GRN_OK;
}

static grn_status learn_hubs(scoring *work, grn_error *err)
{
    job *run = work->box->run;
    grn_status status = GRN_OK;
    progress meter = progress_start(run, "learning hubs");
    weigh_hubs(work);
    while (status == GRN_OK && work->n_done < work->n_rounds) {
        count_targets(work, &meter);
        weigh_hubs(work);
        checkpoint_wish wish = checkpoint_agree(run);
        if (wish != CHECKPOINT_GO_ON && work->box->settings->saves) {
            status = team_agree(&run->team, save_hubs(work, err), err);
            checkpoint_saved(run);
        }
        if (status == GRN_OK && wish == CHECKPOINT_STOP)
            status = checkpoint_stopped(run, err);
    }
    progress_end(&meter);
    return status;
}

static span targets_of(const ballot *box, size_t strip)
{
    return (span){strip * LOW_STRIP, size_min((strip + 1) * LOW_STRIP, box->n_genes)};
}

static grn_status score_strip(void *state, size_t strip, grn_error *err)
{
    (void)err;
    const scoring *work = state;
    const ballot *box = work->box;
    size_t count = box->n_regulators;
    float gain = posterior_gain * (float)count;
    span targets = targets_of(box, strip);
    for (size_t target = targets.begin; target < targets.end; target++) {
        float *votes = ballot_votes(box, target);
        const uint32_t *listed = sample_target(work, target, HUB_ROUNDS);
        const float *correlations = ballot_column(box, target);
        float gains[SHORTLIST] = {0};
        box->kernel->add_log(work->posterior, gain, (1 + work->trust) / 2,
                             listed ? SHORTLIST : count, listed ? gains : votes);
        for (size_t i = 0; listed && i < SHORTLIST; i++)
            votes[listed[i]] += gains[i];
        /* Every vote and the posterior have counted plain correlation already. */
        for (size_t i = 0; i < count; i++)
            votes[i] -= correlation_discount * fabsf(correlations[i]);
        weigh_votes(work, target, votes, 1);
        box->kernel->compress(work->prior, work->hub, correlations, count, votes);
    }
    return GRN_OK;
}

/* A record is one strip's scores. They are of use only with the hubs, so those are saved too. */
static grn_status save_strips(void *state, journal *log, span strips, grn_error *err)
{
    scoring *work = state;
    const ballot *box = work->box;
    for (size_t strip = strips.begin; strip < strips.end; strip++) {
        span targets = targets_of(box, strip);
        GRN_OR_RETURN(journal_add(log, (span){strip, strip + 1}, ballot_votes(box, targets.begin),
                                  (targets.end - targets.begin) * box->width * sizeof(float), err));
    }
    return save_hubs(work, err);
}

static grn_status restore_strip(void *state, const journal_record *record, const void *payload,
                                grn_error *err)
{
    const ballot *box = ((const scoring *)state)->box;
    span targets = targets_of(box, record->units.begin);
    if (record->bytes != (targets.end - targets.begin) * box->width * sizeof(float))
        return checkpoint_damaged("a record of scores", err);
    memcpy(ballot_votes(box, targets.begin), payload, record->bytes);
    return GRN_OK;
}

static grn_status score_targets(scoring *work, grn_error *err)
{
    const ballot *box = work->box;
    size_t count = box->n_regulators, n_strips = divide_up(box->n_genes, LOW_STRIP);
    /* The factors hold the hub weight once, and the score wants only a small power of it. */
    for (size_t i = 0; i < count; i++)
        work->hub[i] = powf(work->hub[i], hub_power - 1);
    stage plan = {.task = "parent sets",
                  .n_units = n_strips,
                  .mine = span_part(n_strips, box->run->team.rank, box->run->team.size),
                  .work = score_strip,
                  .save = save_strips,
                  .restore = restore_strip,
                  .state = work};
    journal log;
    journal_init(&log, box->run, "parents", 0, false);
    grn_status status = stage_run(box->run, &plan, box->settings->saves ? &log : NULL, err);
    journal_free(&log);
    return status;
}

grn_status ballot_score(const ballot *box, float *trust, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    scoring work = {.box = box,

                    .sampler = {.kernel = box->kernel,
                                .n_regulators = box->n_regulators,
                                .correlations = box->rows,
                                .stride = box->stride,
                                .kept = kept_correlation,
                                .power = tempered_power(box->settings->list.data->n_samples)},
                    .standing = GRN_NEW(&pool, float, box->width),
                    .hub = GRN_NEW(&pool, float, box->width),
                    .factors = GRN_NEW(&pool, float, box->width + 1),
                    .prior = GRN_NEW(&pool, float, box->width),
                    .posterior = GRN_NEW(&pool, float, box->width),
                    .sums = GRN_NEW(&pool, int64_t, box->width + 1)};
    if (box->n_regulators >= FEWEST_TO_SHORTLIST)
        work.shortlists = GRN_NEW(&pool, shortlist, box->targets.end - box->targets.begin);
    parent_sampler_start(&work.sampler, &pool);
    GRN_OR_CLEANUP(checkpoint_pause(box->run, grn_pool_status(&pool, err), err));
    GRN_OR_CLEANUP(correlate_ranks(&work, err));
    GRN_OR_CLEANUP(ballot_measure_trust(box, &work.trust, err));
    *trust = work.trust;
    if (work.shortlists)
        make_shortlists(&work);
    work.n_rounds = work.trust < least_trust ? 0 : HUB_ROUNDS;
    if (box->settings->saves)
        GRN_OR_CLEANUP(restore_hubs(&work, &pool, err));
    GRN_OR_CLEANUP(learn_hubs(&work, err));
    status = score_targets(&work, err);
cleanup:
    grn_pool_free(&pool);
    return status;
}
