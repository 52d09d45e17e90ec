/* Judges networks against one truth, all on the same pairs. For a job of one rank. */
#ifndef VALIDATE_LINEUP_H
#define VALIDATE_LINEUP_H

#include "links/named.h"
#include "run/job.h"
#include "validate/validate.h"

/* Start from {0}, and set the first part. */
typedef struct {
    job *run;
    const grn_truth *known;
    const grn_named *nets;
    size_t count;
    /* Marks those of the genes that --regulators names, if it was given. */
    grn_status (*mark_regulators)(void *state, const grn_names *genes, bool *is_regulator,
                                  grn_error *err);
    void *state;

    bool directed;
    grn_names genes;  /* The networks', then those that only the truth has. */
    uint32_t **place; /* Of each gene of each network, and last of the truth's. */
    uint8_t *roles;   /* Of each gene, as validate.h has them. */
    grn_pool pool;
} grn_lineup;

/* Lines the networks up by gene name, keeps the pairs that each could have scored, and decides
 * whether direction counts. Free is safe after a failure. */
grn_status grn_lineup_make(grn_lineup *all, grn_error *err);
/* `edges` shows that network's ordered pairs if all->directed, and else each pair once. Free the
 * result, even after a failure. */
grn_status grn_lineup_judge(const grn_lineup *all, size_t index, grn_link_source edges,
                            grn_validation *result, grn_error *err);
void grn_lineup_free(grn_lineup *all);

#endif
