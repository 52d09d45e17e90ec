/* What the selecting methods share. */
#ifndef NETWORK_SELECTOR_H
#define NETWORK_SELECTOR_H

#include "core/pool.h"
#include "kernels/network.h"
#include "network/network.h"

/* See greedy.h. */
typedef struct {
    float *sums;
    const float *base;
    int way;
    contender *listed;
    bool *is_fetched;                 /* By source. */
    packed_row waiting[ROWS_AT_ONCE]; /* Not yet in the sums. */
    contender last;
    size_t n_waiting, n_listed, n_plain_steps;
    float bar, margin;
    bool has_picked;
} greedy_run;

/* The work on one target. Its arrays are the selector's `width` long. */
typedef struct {
    size_t target;
    float *relevance, *signed_relevance; /* Each source's MI with the target; 0 in the padding. */
    float *scratch[3];
    grn_selected *selected; /* With positive scores. NULL while the search is idle. */
    size_t count;
    size_t next_row, n_members, n_left; /* For the methods that go in steps. */
    greedy_run greedy;
} search;

typedef struct {
    size_t summary_bytes; /* Per source. */
    void (*summarize)(grn_selector *selector, size_t source, void *summary);
    void (*start)(grn_selector *selector, search *state);
    /* Takes in state->next_row, and returns whether there is more to do. Methods with steps work
     * on packed rows (packed_rows.h); for the others this is NULL. */
    bool (*step)(grn_selector *selector, search *state);
} selection_method;

extern const selection_method grn_method_aracne, grn_method_mrnet, grn_method_mrnetb;

enum { SEARCHES = 2 };

struct grn_selector {
    const selection_method *method;
    const network_kernel *kernel;
    grn_source_rows rows;
    float eps;
    size_t width;  /* n_sources in whole steps. */
    bool puts_off; /* Part of each step: see greedy.h. */
    void *summaries;
    uint32_t *places;
    search searches[SEARCHES];
    size_t upcoming; /* The row that the next step will take in. */
    grn_pool pool;
};

static inline float *source_row(const grn_selector *selector, size_t source)
{
    return selector->rows.values + source * selector->rows.stride;
}

#endif
