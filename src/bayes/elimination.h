/* A good family for each variable of an order, by backward elimination: from all the variables
 * before it, the least useful is dropped until those that are left raise the score or are required.
 */
#ifndef BAYES_ELIMINATION_H
#define BAYES_ELIMINATION_H

#include "bayes/moments.h"

/* `at` is by place, and `best` by variable. */
void grn_eliminate(const grn_moments *moments, const grn_space *space, const uint8_t *at,
                   grn_set *best);

#endif
