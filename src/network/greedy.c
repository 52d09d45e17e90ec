#include "network/greedy.h"

#include <math.h>
#include <string.h>

#include "network/packed_rows.h"

/* A list is worth keeping while it has no more than one source in this many. */
enum { LISTED_SHARE = 16, STEPS_AFTER_LONG_LIST = 32 };

void greedy_start(const grn_selector *selector, search *state, float *sums, const float *base,
                  int way)
{
    greedy_run *run = &state->greedy;
    *run = (greedy_run){sums,
                        base,
                        way,
                        run->listed,
                        run->is_fetched,
                        .n_plain_steps = selector->puts_off ? 1 : SIZE_MAX};
    memset(run->is_fetched, 0, selector->width * sizeof *run->is_fetched);
}

static float sum_weight(const search *state, int steps_ahead)
{
    int way = state->greedy.way;
    return (float)-way / (float)(state->n_members ? (long)state->n_members + way * steps_ahead : 1);
}

/* The best contenders will soon be picked, so their rows are fetched while others are added. */
static void choose_upcoming(const grn_selector *selector, greedy_run *run)
{
    contender best[ROWS_AT_ONCE];
    for (size_t r = 0; r < ROWS_AT_ONCE; r++)
        best[r] = (contender){run->last.place, .score = -INFINITY};
    for (const contender *next = run->listed; next < run->listed + run->n_listed; next++) {
        size_t r = ROWS_AT_ONCE - 1;
        if (next->score <= best[r].score || run->is_fetched[next->place])
            continue;
        for (; r > 0 && next->score > best[r - 1].score; r--)
            best[r] = best[r - 1];
        best[r] = *next;
    }
    for (size_t r = 0; r < ROWS_AT_ONCE; r++) {
        run->is_fetched[best[r].place] = true;
        run->waiting[r].upcoming = (const uint32_t *)source_row(selector, best[r].place);
        __builtin_prefetch((const row_summary *)selector->summaries + best[r].place);
    }
}

static void add_waiting_rows(const grn_selector *selector, search *state, float bar)
{
    greedy_run *run = &state->greedy;
    for (size_t r = run->n_waiting; r < ROWS_AT_ONCE; r++)
        run->waiting[r] = (packed_row){run->waiting[0].coarse, .unit = 0};
    choose_upcoming(selector, run);
    run->bar = bar;
    run->n_waiting = 0;
    run->n_listed = selector->kernel->add_and_list(run->sums, run->waiting, run->base,
                                                   sum_weight(state, ROWS_AT_ONCE - 1),
                                                   selector->width, bar, run->listed);
}

void greedy_catch_up(const grn_selector *selector, search *state)
{
    if (state->greedy.n_waiting > 0)
        add_waiting_rows(selector, state, INFINITY);
    state->greedy.n_listed = 0;
}

static contender pick_among_all(const grn_selector *selector, search *state, int weight)
{
    greedy_run *run = &state->greedy;
    greedy_catch_up(selector, state);
    size_t best = add_row_and_pick(selector, state->next_row, (float)weight, run->sums, run->base,
                                   (float)-run->way, state->n_members);
    return (contender){(uint32_t)best, run->sums[best],
                       run->base[best] + sum_weight(state, 0) * run->sums[best]};
}

/* Returns whether the list held the best source. */
static bool pick_among_listed(const grn_selector *selector, search *state, packed_row row,
                              contender *best)
{
    greedy_run *run = &state->greedy;
    if (run->n_listed == 0)
        return false;
    *best = selector->kernel->add_and_pick_among(run->listed, run->n_listed, &row, run->base,
                                                 sum_weight(state, 0));
    return best->score > run->bar;
}

/* The bar lies below the last score by a margin, which is kept just wide enough to seldom fail. */
static contender pick_from_new_list(const grn_selector *selector, search *state, packed_row row)
{
    greedy_run *run = &state->greedy;
    float least_margin = run->last.sum / (float)state->n_members / (float)state->n_members / 8;
    bool has_lasted = run->n_waiting == ROWS_AT_ONCE;
    run->margin = fmaxf(run->margin * (has_lasted ? 0.98F : 1.5F), least_margin);
    add_waiting_rows(selector, state, run->last.score - run->margin);
    if (run->n_listed > selector->width / LISTED_SHARE) {
        run->n_plain_steps = STEPS_AFTER_LONG_LIST;
        run->margin /= 2;
        run->n_listed = 0;
    }
    contender best;
    row.unit = 0;
    return pick_among_listed(selector, state, row, &best) ? best
                                                          : pick_among_all(selector, state, 0);
}

static contender pick(const grn_selector *selector, search *state)
{
    greedy_run *run = &state->greedy;
    if (run->n_plain_steps > 0 || state->n_members < EXACT_BELOW) {
        run->n_plain_steps -= run->n_plain_steps > 0;
        return pick_among_all(selector, state, run->has_picked ? run->way : 0);
    }
    contender best;
    packed_row row = run->waiting[run->n_waiting++] =
        weighted_row(selector, state->next_row, (float)run->way);
    return run->n_waiting < ROWS_AT_ONCE && pick_among_listed(selector, state, row, &best)
               ? best
               : pick_from_new_list(selector, state, row);
}

contender greedy_step(const grn_selector *selector, search *state)
{
    greedy_run *run = &state->greedy;
    run->last = pick(selector, state);
    run->has_picked = run->is_fetched[run->last.place] = true;
    return run->last;
}
