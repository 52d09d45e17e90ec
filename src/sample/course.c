#include "sample/course.h"

#include <math.h>
#include <string.h>

#include "core/sizes.h"
#include "run/progress.h"
#include "run/store.h"
#include "sample/saving.h"

/* About how long a chain runs before the ranks look up to see whether a checkpoint is due. */
#define PIECE_SECONDS 0.1

enum {
    BURN_IN_STAGES = 4,     /* Each is twice as long as the last; the ladder adapts between them. */
    FIRST_STAGE_MOVES = 32, /* For each variable, like the next. */
    FIRST_BATCH_MOVES = 16,
    BATCHES_BETWEEN_CHECKS = 4,
    FIRST_FOCUS_BATCH = 4
};

static size_t iterations_for(const ensemble *chains, size_t moves_per_variable)
{
    return divide_up(moves_per_variable * chains->scores->table.space->n,
                     chains->settings->plan.moves_per_iteration);
}

static void start_leg(const ensemble *chains, course_position *at, size_t length, size_t limit)
{
    at->leg_begin = chains->iteration;
    at->leg_end = size_min(chains->iteration + length, limit);
}

static void start_batch(const ensemble *chains, course_position *at)
{
    size_t total = chains->settings->iterations;
    if (!chains->settings->chooses_length) {
        span part = span_part(total, (int)at->n_legs, (int)size_min(total, GRN_MAX_BATCHES));
        at->batch_length = part.end - part.begin;
    }
    start_leg(chains, at, at->batch_length, chains->burn_in + total);
}

static void start_sampling(ensemble *chains, course_position *at)
{
    size_t total = chains->settings->iterations;
    ensemble_start_counting(chains);
    /* A length that reaches the cap with a nearly whole batch, however often it doubles. */
    size_t length = divide_up(total, GRN_MAX_BATCHES);
    while (length / 2 >= iterations_for(chains, FIRST_BATCH_MOVES))
        length = divide_up(length, 2);
    *at = (course_position){.batch_length = length, .expected_iterations = (double)total};
    start_batch(chains, at);
}

static void start_burn_in(ensemble *chains, course_position *at)
{
    const sample_settings *settings = chains->settings;
    size_t length = settings->chooses_burn_in ? iterations_for(chains, FIRST_STAGE_MOVES)
                                              : 1 + settings->burn_in / ((1 << BURN_IN_STAGES) - 1);
    start_leg(chains, at, length, settings->burn_in);
    if (settings->burn_in == 0)
        start_sampling(chains, at);
}

static void end_stage(ensemble *chains, course_position *at)
{
    const sample_settings *settings = chains->settings;
    size_t length = at->leg_end - at->leg_begin;
    team_reduce(&chains->run->team, &chains->cold_score_sum, sizeof(int64_t), TEAM_SUM);
    double mean = (double)chains->cold_score_sum / SCORE_UNIT / (double)(length * chains->n_cold);
    chains->cold_score_sum = 0;
    /* Half of a settled chain's standard deviation, which is about the root of its size. */
    double real_rise = sqrt((double)chains->scores->table.space->n) / 2;
    bool has_levelled = ++at->n_legs >= BURN_IN_STAGES && mean < at->last_mean_score + real_rise;
    at->last_mean_score = mean;
    if (chains->iteration == settings->burn_in || (settings->chooses_burn_in && has_levelled)) {
        start_sampling(chains, at);
        return;
    }
    if (settings->adapts_ladder)
        ensemble_adapt(chains);
    start_leg(chains, at, 2 * length, settings->burn_in);
}

static bool judge(const ensemble *chains, course_outcome *outcome)
{
    if (job_is_root(chains->run))
        outcome->verdict = grn_tally_judge(
            &outcome->tally, settings_stopping_rule(chains->settings, chains->iteration),
            outcome->variance);
    team_broadcast(&chains->run->team, &outcome->verdict, sizeof outcome->verdict, 0);
    return outcome->verdict.n_unsettled == 0;
}

/* Done only as the run doubles in length, so that the moves change ever more rarely. */
static void refocus(ensemble *chains, course_outcome *outcome)
{
    if (chains->settings->sampler != SAMPLER_MCMCMC)
        return;
    team_broadcast(&chains->run->team, outcome->variance, outcome->tally.space->n * sizeof(double),
                   0);
    grn_sampler_focus(chains->sampler, outcome->variance);
}

static void review_fixed_run(ensemble *chains, course_outcome *outcome)
{
    size_t n_batches = outcome->at.n_legs;
    if (outcome->at.is_over) {
        outcome->converged = judge(chains, outcome);
    } else if (n_batches >= FIRST_FOCUS_BATCH && (n_batches & (n_batches - 1)) == 0) {
        judge(chains, outcome);
        refocus(chains, outcome);
    }
}

/* One good verdict may be chance, so the run ends on the second in a row. */
static void review_open_run(ensemble *chains, course_outcome *outcome)
{
    course_position *at = &outcome->at;
    at->has_filled |= at->n_legs == GRN_MAX_BATCHES;
    if (!at->is_over && !(at->has_filled && at->n_legs % BATCHES_BETWEEN_CHECKS == 0))
        return;
    at->passes = judge(chains, outcome) ? at->passes + 1 : 0;
    outcome->converged = at->passes >= 2 || (at->is_over && at->passes == 1 && at->has_filled);
    at->is_over |= outcome->converged;
    double excess = outcome->verdict.max_error / outcome->verdict.allowed_error;
    at->expected_iterations =
        fmin((double)(chains->iteration - chains->burn_in) * fmax(excess * excess, 1) * 1.3,
             (double)chains->settings->iterations);
    if (at->n_legs < GRN_MAX_BATCHES || at->is_over)
        return;
    if (job_is_root(chains->run))
        grn_tally_halve(&outcome->tally);
    refocus(chains, outcome);
    at->n_legs /= 2;
    at->batch_length *= 2;
}

static void end_batch(ensemble *chains, course_outcome *outcome)
{
    course_position *at = &outcome->at;
    ensemble_collect_counts(chains);
    if (job_is_root(chains->run)) {
        grn_tally *tally = &outcome->tally;
        grn_tally_add(tally, chains->edge_counts, (double)(at->leg_end - at->leg_begin));
        memset(chains->edge_counts, 0, tally->n_chains * tally->n_edges * sizeof(uint32_t));
    }
    at->n_legs++;
    at->is_over = chains->iteration == chains->burn_in + chains->settings->iterations;
    (chains->settings->chooses_length ? review_open_run : review_fixed_run)(chains, outcome);
    if (!at->is_over)
        start_batch(chains, at);
}

static grn_status save_if_due(ensemble *chains, course_outcome *outcome, grn_error *err)
{
    checkpoint_wish wish = checkpoint_agree(chains->run);
    if (wish != CHECKPOINT_GO_ON)
        GRN_OR_RETURN(saving_write(chains, outcome, err));
    return wish == CHECKPOINT_STOP ? checkpoint_stopped(chains->run, err) : GRN_OK;
}

/* Runs burn-in or sampling, whichever the ensemble is in, to its end. */
static grn_status run_phase(ensemble *chains, course_outcome *outcome, grn_error *err)
{
    const sample_settings *settings = chains->settings;
    const course_position *at = &outcome->at;
    bool is_counting = chains->is_counting;
    size_t piece = 1 + (size_t)(PIECE_SECONDS / settings_iteration_seconds(settings));
    job_phase(chains->run, is_counting ? "sample" : "burn_in");
    progress meter = progress_start(chains->run, is_counting ? "sampling" : "burn-in");
    double start = (double)(chains->iteration - chains->burn_in);
    grn_status status = GRN_OK;
    while (status == GRN_OK && chains->is_counting == is_counting && !at->is_over) {
        ensemble_advance(chains, size_min(piece, at->leg_end - chains->iteration));
        double end = is_counting ? at->expected_iterations : (double)settings->burn_in;
        double done = (double)(chains->iteration - chains->burn_in);
        progress_update(&meter, done < end ? (done - start) / (end - start) : 1);
        if (chains->iteration == at->leg_end && is_counting)
            end_batch(chains, outcome);
        else if (chains->iteration == at->leg_end)
            end_stage(chains, &outcome->at);
        status = at->is_over ? GRN_OK : save_if_due(chains, outcome, err);
    }
    progress_end(&meter);
    return status;
}

grn_status course_run(ensemble *chains, saved_run saved, course_outcome *outcome, grn_error *err)
{
    job *run = chains->run;
    outcome->tally = grn_tally_make(chains->scores->table.space, chains->n_cold, &chains->pool);
    outcome->variance = GRN_NEW(&chains->pool, double, outcome->tally.space->n);
    outcome->ladder.round_trips = GRN_NEW(&chains->pool, int64_t, chains->settings->n_replicas);
    JOB_OR_RETURN(run, grn_pool_status(&chains->pool, err));
    if (saved.bytes > 0)
        GRN_OR_RETURN(saving_restore(chains, outcome, saved, err));
    else
        start_burn_in(chains, &outcome->at);
    while (!outcome->at.is_over)
        GRN_OR_RETURN(run_phase(chains, outcome, err));

    team_reduce(&run->team, &chains->moves, sizeof chains->moves, TEAM_SUM);
    ensemble_report_ladder(chains, &outcome->ladder);
    ensemble_collect_records(chains);
    return GRN_OK;
}
