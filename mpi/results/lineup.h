/* Lines networks up with each other and with the truth, by gene name, so that all are judged on
 * the same pairs: those that each of them could have scored. For a job of one rank. */
#ifndef RESULTS_LINEUP_H
#define RESULTS_LINEUP_H

#include "results/network.h"

/* Start from {0}. */
typedef struct {
    grn_names genes;  /* The networks', then those that only the truth has. */
    uint32_t **place; /* Of each gene of each network, and last of the truth's. */
    uint8_t *roles;   /* Of each gene, as validate.h has them. */
    grn_pool pool;
} lineup;

/* Free is safe after a failure. */
grn_status lineup_make(job *run, const truth *known, const network *nets, size_t count, lineup *all,
                       grn_error *err);
void lineup_free(lineup *all);

#endif
