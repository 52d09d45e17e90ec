/* MRNET (Meyer et al. 2007): for each target, keep selecting the source whose relevance, less its
 * mean redundancy with those selected, is greatest, until that is negative. */
#include <math.h>
#include <string.h>

#include "network/greedy.h"
#include "network/packed_rows.h"

enum { OPEN, REDUNDANCY };

static void start(grn_selector *selector, search *state)
{
    state->n_members = state->n_left = state->next_row = 0;
    for (size_t i = 0; i < selector->width; i++) {
        bool is_open = i < selector->rows.n_sources && i != state->target;
        state->scratch[OPEN][i] = is_open ? state->relevance[i] : -INFINITY;
        state->n_left += state->relevance[i] > 0;
    }
    memset(state->scratch[REDUNDANCY], 0, selector->width * sizeof(float));
    greedy_start(selector, state, state->scratch[REDUNDANCY], state->scratch[OPEN], 1);
}

static bool step(grn_selector *selector, search *state)
{
    if (state->n_left == 0) /* Only a relevant source can score. */
        return false;
    float *open = state->scratch[OPEN];
    contender best = greedy_step(selector, state);
    float score = relevance_less_redundancy(open[best.place], best.sum, state->n_members);
    if (score > 0)
        state->selected[state->count++] = (grn_selected){best.place, score};
    state->n_left -= open[best.place] > 0;
    state->n_members++;
    state->next_row = best.place;
    open[best.place] = -INFINITY;
    return score >= 0;
}

const selection_method grn_method_mrnet = {sizeof(row_summary), summarize_row, start, step};
