/* MRNETB (Meyer et al. 2010): start from all sources, eliminate the worst while its score is
 * negative, then exchange the worst member for the best outsider.
 *
 * When every gene is a source this follows minet, so that the two agree: the target starts as a
 * member, and exchanges go on until the next would undo the last. With a few regulators that would
 * swap a target's only true source out, so there an exchange has to be a gain. */
#include <math.h>

#include "network/greedy.h"
#include "network/packed_rows.h"

/* The members' negated relevance and the outsiders' relevance are -infinity for the rest. */
enum { MEMBERS, OUTSIDERS, REDUNDANCY };

static bool follows_minet(const grn_selector *selector)
{
    return selector->rows.n_sources == selector->rows.size;
}

static float score_of(const search *state, size_t source)
{
    return relevance_less_redundancy(state->relevance[source], state->scratch[REDUNDANCY][source],
                                     state->n_members);
}

static void set_member(search *state, size_t source, bool is_member)
{
    state->scratch[MEMBERS][source] = is_member ? -state->relevance[source] : -INFINITY;
    state->scratch[OUTSIDERS][source] = is_member ? -INFINITY : state->relevance[source];
}

/* Adds `weight` times a source's row to the redundancies first. */
static size_t worst_member(const grn_selector *selector, search *state, size_t source, float weight)
{
    return add_row_and_pick(selector, source, weight, state->scratch[REDUNDANCY],
                            state->scratch[MEMBERS], 1, state->n_members);
}

static size_t best_outsider(const grn_selector *selector, search *state, size_t cached_row)
{
    return add_row_and_pick(selector, cached_row, 0, state->scratch[REDUNDANCY],
                            state->scratch[OUTSIDERS], -1, state->n_members);
}

/* Subtracting from large sums leaves their rounding in the small ones that remain. */
static void recount(const grn_selector *selector, search *state)
{
    for (size_t i = 0; i < selector->width; i++)
        state->scratch[REDUNDANCY][i] = follows_minet(selector) ? -state->relevance[i] : 0;
    for (size_t source = 0; source < selector->rows.n_sources; source++)
        if (isfinite(state->scratch[MEMBERS][source]))
            worst_member(selector, state, source, 1);
    greedy_start(selector, state, state->scratch[REDUNDANCY], state->scratch[MEMBERS], -1);
}

static void exchange(const grn_selector *selector, search *state, size_t worst)
{
    size_t best = best_outsider(selector, state, worst);
    /* Nothing proves that exchanges cannot cycle, so they are capped. */
    for (size_t left = selector->rows.n_sources; left > 0; left--) {
        if (!isfinite(state->scratch[OUTSIDERS][best]) ||
            (!follows_minet(selector) && score_of(state, best) <= score_of(state, worst)))
            return;
        size_t joined = best, removed = worst;
        set_member(state, joined, true);
        set_member(state, removed, false);
        worst_member(selector, state, joined, 1);
        worst = worst_member(selector, state, removed, -1);
        best = best_outsider(selector, state, removed);
        if (follows_minet(selector) && score_of(state, worst) >= score_of(state, joined) &&
            score_of(state, best) <= score_of(state, removed))
            return;
    }
}

static void start(grn_selector *selector, search *state)
{
    const row_summary *summaries = selector->summaries;
    size_t n_sources = selector->rows.n_sources;
    state->n_members = state->next_row = 0;
    for (size_t i = 0; i < selector->width; i++) {
        state->scratch[MEMBERS][i] = state->scratch[OUTSIDERS][i] = -INFINITY;
        state->scratch[REDUNDANCY][i] = 0;
        if (i >= n_sources || (i == state->target && !follows_minet(selector)))
            continue;
        state->scratch[REDUNDANCY][i] =
            (float)(summaries[i].total - (state->target < n_sources ? state->relevance[i] : 0));
        set_member(state, i, true);
        state->n_members++;
    }
    state->n_left = state->n_members / 8; /* Until the next recount. */
    greedy_start(selector, state, state->scratch[REDUNDANCY], state->scratch[MEMBERS], -1);
}

static bool step(grn_selector *selector, search *state)
{
    if (state->n_members == 0)
        return false;
    if (state->n_members == state->n_left) {
        recount(selector, state);
        state->n_left /= 8;
    }
    contender worst = greedy_step(selector, state);
    if (state->n_members > 1 &&
        relevance_less_redundancy(state->relevance[worst.place], worst.sum, state->n_members) < 0) {
        set_member(state, worst.place, false);
        state->n_members--;
        state->next_row = worst.place;
        return true;
    }
    greedy_catch_up(selector, state);
    exchange(selector, state, worst.place);
    for (size_t source = 0; source < selector->rows.n_sources; source++)
        if (isfinite(state->scratch[MEMBERS][source]) && source != state->target &&
            score_of(state, source) > 0)
            state->selected[state->count++] =
                (grn_selected){(uint32_t)source, score_of(state, source)};
    return false;
}

const selection_method grn_method_mrnetb = {sizeof(row_summary), summarize_row, start, step};
