/* The measures depend only on how many false pairs lie above and at each true edge's score. So
 * the first scan gathers those scores, the second counts, and the pairs are never sorted. */
#include "validate/validate.h"

#include <math.h>
#include <stdlib.h>

#include "core/sizes.h"
#include "validate/cuts.h"
#include "validate/judge.h"

enum { AT_ONCE = 128 };

typedef struct {
    judge pairs;
    double *scores; /* Those that become cuts. */
    size_t n_scores, capacity;
    double lowest, highest; /* Of the finite scores. */
    uint64_t n_shown;
    cuts cuts;
    grn_step *steps; /* While counting: the pairs at each cut, and in the gap above it. */
} tally;

static grn_status keep_score(tally *sums, double score, grn_error *err)
{
    GRN_OR_RETURN(
        grn_reserve(&sums->scores, &sums->capacity, sums->n_scores + 1, sizeof score, err));
    sums->scores[sums->n_scores++] = score;
    return GRN_OK;
}

static void widen_range(tally *sums, double score)
{
    if (score < sums->lowest && isfinite(score))
        sums->lowest = score;
    if (score > sums->highest && isfinite(score))
        sums->highest = score;
}

static grn_status gather(void *state, const grn_link *links, size_t count, grn_error *err)
{
    tally *sums = state;
    bool keeps_all = sums->pairs.comparison->n_thresholds == GRN_EVERY_SCORE;
    grn_judge_turn_to(&sums->pairs, links->source);
    for (size_t i = 0; i < count; i++) {
        verdict found = verdict_on(&sums->pairs, links[i].target);
        if (found == NOT_JUDGED)
            continue;
        sums->n_shown++;
        widen_range(sums, links[i].score);
        if (found == TRUE_PAIR || keeps_all)
            GRN_OR_RETURN(keep_score(sums, links[i].score, err));
    }
    return GRN_OK;
}

/* In three rounds, since each would wait for the cache within the next. */
static void count_some(tally *sums, const grn_link *links, size_t count)
{
    const cuts set = sums->cuts;
    uint32_t places[AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        places[i] = (uint32_t)bucket_of(&set, links[i].score);
        __builtin_prefetch(&set.first[places[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        places[i] = (uint32_t)place_in_bucket(&set, places[i], links[i].score);
        __builtin_prefetch(&sums->steps[places[i]], 1);
    }
    for (size_t i = 0; i < count; i++) {
        verdict found = verdict_on(&sums->pairs, links[i].target);
        if (found == NOT_JUDGED)
            continue;
        grn_step *step = &sums->steps[places[i]];
        step->tp += found == TRUE_PAIR;
        step->fp += found == FALSE_PAIR;
        step->fp_above += links[i].score > step->threshold;
    }
}

static grn_status count_pairs(void *state, const grn_link *links, size_t count, grn_error *err)
{
    (void)err;
    tally *sums = state;
    grn_judge_turn_to(&sums->pairs, links->source);
    for (size_t first = 0; first < count; first += AT_ONCE)
        count_some(sums, links + first, size_min(AT_ONCE, count - first));
    return GRN_OK;
}

static double even_threshold(const tally *sums, size_t step, size_t n_steps)
{
    if (step + 1 == n_steps)
        return sums->highest;
    return sums->lowest + (sums->highest - sums->lowest) * (double)step / (double)(n_steps - 1);
}

static grn_status choose_cuts(tally *sums, grn_pool *pool, grn_error *err)
{
    const grn_comparison *comparison = sums->pairs.comparison;
    if (sums->n_shown < sums->pairs.n_pairs) {
        widen_range(sums, comparison->rest_score);
        GRN_OR_RETURN(keep_score(sums, comparison->rest_score, err));
    }
    if (sums->lowest > sums->highest)
        sums->lowest = sums->highest = 0;
    size_t n_even = comparison->n_thresholds == GRN_EVERY_SCORE ? 0 : comparison->n_thresholds;
    for (size_t i = 0; i < n_even; i++)
        GRN_OR_RETURN(keep_score(sums, even_threshold(sums, i, n_even), err));
    GRN_OR_RETURN(keep_score(sums, -INFINITY, err));
    GRN_OR_RETURN(grn_cuts_init(&sums->cuts, sums->scores, sums->n_scores, pool, err));
    sums->steps = GRN_NEW(pool, grn_step, sums->cuts.count);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t i = 0; i < sums->cuts.count; i++)
        sums->steps[i].threshold = sums->cuts.scores[i];
    return GRN_OK;
}

/* Adds the pairs that the network did not show, and turns the counts into running totals. */
static void accumulate(tally *sums, grn_validation *result)
{
    grn_step *steps = sums->steps;
    uint64_t tp = result->n_true, fp = result->n_pairs - result->n_true;
    for (size_t i = 0; i < sums->cuts.count; i++) {
        tp -= steps[i].tp;
        fp -= steps[i].fp;
    }
    grn_step *rest = &steps[place_among(&sums->cuts, sums->pairs.comparison->rest_score)];
    rest->tp += tp;
    rest->fp += fp;
    size_t count = 1;
    for (; steps[count - 1].tp + steps[count - 1].fp < result->n_pairs; count++) {
        steps[count].tp += steps[count - 1].tp;
        steps[count].fp += steps[count - 1].fp;
        steps[count].fp_above += steps[count - 1].fp;
    }
    result->steps = steps;
    result->n_steps = count;
}

static void summarise(grn_validation *result)
{
    double n_true = (double)result->n_true, n_false = (double)(result->n_pairs - result->n_true);
    double tp_before = 0, early_hits = 0;
    for (const grn_step *step = result->steps; step < result->steps + result->n_steps; step++) {
        double gained = (double)step->tp - tp_before;
        if (gained == 0)
            continue;
        grn_confusion table = grn_confusion_at(result, *step);
        result->aupr += gained * table.precision;
        result->auroc += gained * (n_false - (double)(step->fp_above + step->fp) / 2);
        /* A tie that straddles the last early place counts in proportion. */
        double room = n_true - tp_before - (double)step->fp_above;
        early_hits +=
            gained * fmax(0, fmin(1, room / (gained + (double)(step->fp - step->fp_above))));
        if (table.f > result->best_f) {
            result->best_f = table.f;
            result->best_threshold = step->threshold;
        }
        tp_before += gained;
    }
    result->aupr /= n_true;
    result->auroc /= n_true * n_false;
    result->early_precision = early_hits / n_true;
    result->baseline = n_true / (double)result->n_pairs;
}

static grn_status make_table(const tally *sums, grn_validation *result, grn_error *err)
{
    size_t wanted = sums->pairs.comparison->n_thresholds, last = result->n_steps - 1;
    result->n_table = wanted == GRN_EVERY_SCORE ? result->n_steps : wanted;
    result->table = GRN_NEW(&result->pool, grn_step, result->n_table);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    for (size_t i = 0; i < result->n_table; i++) {
        size_t place = wanted == GRN_EVERY_SCORE
                           ? last - i
                           : place_among(&sums->cuts, even_threshold(sums, i, wanted));
        result->table[i] = result->steps[place < last ? place : last];
    }
    return GRN_OK;
}

grn_status grn_validate(const grn_comparison *comparison, grn_validation *result, grn_error *err)
{
    grn_status status;
    const grn_link_source *network = &comparison->network;
    tally sums = {.lowest = INFINITY, .highest = -INFINITY};
    *result = (grn_validation){.directed = comparison->directed, .beta = comparison->beta};
    GRN_OR_CLEANUP(grn_judge_init(&sums.pairs, comparison, &result->pool, err));
    result->n_pairs = sums.pairs.n_pairs;
    result->n_true = sums.pairs.n_true;
    GRN_OR_CLEANUP(network->scan(network->state, (grn_visitor){gather, .state = &sums}, err));
    GRN_OR_CLEANUP(choose_cuts(&sums, &result->pool, err));
    GRN_OR_CLEANUP(network->scan(network->state, (grn_visitor){count_pairs, .state = &sums}, err));
    accumulate(&sums, result);
    summarise(result);
    status = make_table(&sums, result, err);
cleanup:
    free(sums.scores);
    grn_graph_free(&sums.pairs.truth);
    return status;
}

void grn_validation_free(grn_validation *result)
{
    grn_pool_free(&result->pool);
    *result = (grn_validation){0};
}

grn_confusion grn_confusion_at(const grn_validation *result, grn_step step)
{
    uint64_t n_false = result->n_pairs - result->n_true;
    double tp = (double)step.tp, inferred = tp + (double)step.fp;
    double weight = result->beta * result->beta;
    return (grn_confusion){
        .tp = step.tp,
        .fp = step.fp,
        .fn = result->n_true - step.tp,
        .tn = n_false - step.fp,
        .precision = inferred > 0 ? tp / inferred : NAN,
        .recall = tp / (double)result->n_true,
        .fpr = (double)step.fp / (double)n_false,
        .f = tp > 0 ? (1 + weight) * tp / (weight * (double)result->n_true + inferred) : 0};
}
