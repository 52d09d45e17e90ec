#include "bayes/tally.h"

#include <math.h>
#include <string.h>

grn_tally grn_tally_make(const grn_space *space, size_t n_chains, grn_pool *pool)
{
    size_t n_edges = space->n * space->width;
    return (grn_tally){.space = space,
                       .n_edges = n_edges,
                       .n_chains = n_chains,
                       .counts = GRN_NEW(pool, uint32_t, GRN_MAX_BATCHES * n_chains * n_edges)};
}

void grn_count_edges(const grn_space *space, const grn_set *parents, uint32_t *counts)
{
    for (size_t child = 0; child < space->n; child++, counts += space->width)
        for (grn_set rest = parents[child]; rest; rest &= rest - 1)
            counts[grn_set_first(rest)]++;
}

void grn_tally_add(grn_tally *tally, const uint32_t *counts, double draws)
{
    size_t size = tally->n_chains * tally->n_edges;
    memcpy(tally->counts + tally->n_batches * size, counts, size * sizeof *counts);
    tally->draws[tally->n_batches++] = draws;
}

void grn_tally_halve(grn_tally *tally)
{
    size_t size = tally->n_chains * tally->n_edges;
    tally->n_batches /= 2;
    for (size_t batch = 0; batch < tally->n_batches; batch++) {
        const uint32_t *pair = tally->counts + 2 * batch * size;
        for (size_t i = 0; i < size; i++)
            tally->counts[batch * size + i] = pair[i] + pair[size + i];
        tally->draws[batch] = tally->draws[2 * batch] + tally->draws[2 * batch + 1];
    }
}

static double count_of(const grn_tally *tally, size_t batch, size_t chain, size_t edge)
{
    return tally->counts[(batch * tally->n_chains + chain) * tally->n_edges + edge];
}

static double mean_over(const grn_tally *tally, size_t chain, size_t edge, size_t begin, size_t end)
{
    double count = 0, draws = 0;
    for (size_t batch = begin; batch < end; batch++) {
        count += count_of(tally, batch, chain, edge);
        draws += tally->draws[batch];
    }
    return count / draws;
}

double grn_tally_chain_mean(const grn_tally *tally, size_t chain, size_t edge)
{
    return mean_over(tally, chain, edge, 0, tally->n_batches);
}

/* Autocovariances are added in pairs for as long as a pair is positive. */
static double standard_error(const grn_tally *tally, size_t edge, double mean)
{
    double lagged[GRN_MAX_BATCHES + 1] = {0};
    for (size_t chain = 0; chain < tally->n_chains; chain++) {
        double deviation[GRN_MAX_BATCHES];
        for (size_t batch = 0; batch < tally->n_batches; batch++)
            deviation[batch] = count_of(tally, batch, chain, edge) / tally->draws[batch] - mean;
        for (size_t batch = 0; batch < tally->n_batches; batch++)
            for (size_t lag = 0; batch + lag < tally->n_batches; lag++)
                lagged[lag] += deviation[batch] * deviation[batch + lag];
    }
    double sum = -lagged[0], count = (double)(tally->n_chains * tally->n_batches);
    for (size_t lag = 0; lag < tally->n_batches && lagged[lag] + lagged[lag + 1] > 0; lag += 2)
        sum += 2 * (lagged[lag] + lagged[lag + 1]);
    return sqrt(fmax(sum, lagged[0]) / (count * (count - 1)));
}

static double split_rhat(const grn_tally *tally, size_t edge, double mean)
{
    size_t ends[] = {0, tally->n_batches / 2, tally->n_batches};
    double within = 0, between = 0, halves = 2 * (double)tally->n_chains;
    for (size_t i = 0; i < 2 * tally->n_chains; i++) {
        double own = mean_over(tally, i / 2, edge, ends[i % 2], ends[i % 2 + 1]);
        within += own * (1 - own) / halves;
        between += (own - mean) * (own - mean) / (halves - 1);
    }
    return sqrt(1 + between / within);
}

grn_estimate grn_tally_estimate(const grn_tally *tally, size_t edge)
{
    double mean = 0, draws = 0;
    for (size_t chain = 0; chain < tally->n_chains; chain++)
        mean += grn_tally_chain_mean(tally, chain, edge);
    mean /= (double)tally->n_chains;
    for (size_t batch = 0; batch < tally->n_batches; batch++)
        draws += tally->draws[batch] * (double)tally->n_chains;
    if (tally->n_batches < 2) /* One draw says nothing about its own error. */
        return (grn_estimate){mean, 0.5, INFINITY, 1};
    if (mean == 0 || mean == 1)
        return (grn_estimate){mean, 0, 1, draws};
    double error = standard_error(tally, edge, mean);
    return (grn_estimate){mean, error, split_rhat(tally, edge, mean),
                          fmin(draws, mean * (1 - mean) / (error * error))};
}

static bool is_open(grn_estimate estimate)
{
    return fabs(estimate.probability - 0.5) < 0.45;
}

bool grn_is_settled(const grn_verdict *verdict, grn_estimate estimate)
{
    return estimate.error <= verdict->allowed_error && estimate.rhat <= GRN_MAX_RHAT &&
           (!is_open(estimate) || estimate.ess >= verdict->needed_ess);
}

/* Errors are grouped in small steps of the tolerance. */
static double allowed_error(const grn_tally *tally, grn_stopping_rule rule)
{
    enum { STEPS = 512 };
    double risk[STEPS] = {0}, spent = 0;
    for (size_t edge = 0; edge < tally->n_edges; edge++) {
        double share = grn_tally_estimate(tally, edge).error / rule.tolerance;
        if (share > 0 && share < 1)
            risk[(size_t)(share * STEPS)] += erfc(M_SQRT1_2 / share);
    }
    size_t step = 0;
    while (step < STEPS / 2 && (spent += risk[step]) <= rule.risk &&
           erfc(M_SQRT1_2 * STEPS / (double)(step + 1)) <= rule.risk)
        step++;
    return rule.tolerance * (double)step / STEPS;
}

static bool is_notable(const grn_tally *tally, size_t edge, double tolerance)
{
    for (size_t chain = 0; chain < tally->n_chains; chain++)
        if (grn_tally_chain_mean(tally, chain, edge) >= tolerance)
            return true;
    return false;
}

static void rank_unsettled(grn_verdict *verdict, double *errors, size_t edge, double error)
{
    size_t at = verdict->n_unsettled < GRN_WORST_EDGES ? verdict->n_unsettled : GRN_WORST_EDGES;
    for (verdict->n_unsettled++; at > 0 && errors[at - 1] < error; at--) {
        if (at < GRN_WORST_EDGES) {
            errors[at] = errors[at - 1];
            verdict->worst[at] = verdict->worst[at - 1];
        }
    }
    if (at < GRN_WORST_EDGES) {
        errors[at] = error;
        verdict->worst[at] = edge;
    }
}

grn_verdict grn_tally_judge(const grn_tally *tally, grn_stopping_rule rule, double *variance)
{
    memset(variance, 0, tally->space->n * sizeof *variance);
    grn_verdict verdict = {.max_rhat = 1,
                           .allowed_error =
                               rule.risk > 0 ? allowed_error(tally, rule) : rule.tolerance / 4,
                           .needed_ess = rule.risk > 0 ? 0 : GRN_MIN_ESS};
    double errors[GRN_WORST_EDGES] = {0}, notable = 0, settled = 0;
    for (size_t batch = 0; batch < tally->n_batches; batch++)
        verdict.min_ess += tally->draws[batch] * (double)tally->n_chains;
    for (size_t edge = 0; edge < tally->n_edges; edge++) {
        grn_estimate estimate = grn_tally_estimate(tally, edge);
        if (estimate.probability == 0)
            continue;
        bool is_settled = grn_is_settled(&verdict, estimate);
        verdict.max_error = fmax(verdict.max_error, estimate.error);
        verdict.max_rhat = fmax(verdict.max_rhat, estimate.rhat);
        verdict.min_ess = is_open(estimate) ? fmin(verdict.min_ess, estimate.ess) : verdict.min_ess;
        size_t ends[] = {edge / tally->space->width, tally->space->variable[edge]};
        for (size_t i = 0; i < 2; i++)
            variance[ends[i]] = fmax(variance[ends[i]], estimate.error * estimate.error);
        if (!is_settled)
            rank_unsettled(&verdict, errors, edge, estimate.error);
        if (is_notable(tally, edge, rule.tolerance)) {
            notable++;
            settled += is_settled;
        }
    }
    verdict.settled_share = notable > 0 ? settled / notable : 1;
    return verdict;
}
