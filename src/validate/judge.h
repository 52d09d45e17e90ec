/* Says of each pair whether it is judged, and whether it is true. */
#ifndef VALIDATE_JUDGE_H
#define VALIDATE_JUDGE_H

#include "validate/validate.h"

typedef enum { NOT_JUDGED, FALSE_PAIR, TRUE_PAIR } verdict;

typedef struct {
    const grn_comparison *comparison;
    grn_graph truth;
    uint64_t n_pairs, n_true;
    uint8_t *marks; /* Each gene's verdict as a target of the present source, if listed. */
    uint32_t source;
    uint8_t unlisted_roles; /* A target with one of these makes a false pair if unlisted. */
} judge;

/* Uses the pool. Release `truth`, even after a failure. */
grn_status grn_judge_init(judge *pairs, const grn_comparison *comparison, grn_pool *pool,
                          grn_error *err);
/* Makes this the source that verdict_on speaks of. */
void grn_judge_turn_to(judge *pairs, uint32_t source);

static inline verdict verdict_on(const judge *pairs, uint32_t target)
{
    if (pairs->marks[target])
        return (verdict)pairs->marks[target];
    return pairs->comparison->roles[target] & pairs->unlisted_roles ? FALSE_PAIR : NOT_JUDGED;
}

#endif
