/* The parts of preparing that the program's readers use as well. */
#ifndef PREPARE_PREPARE_H
#define PREPARE_PREPARE_H

#include "expression/transform.h"
#include "grapnel/prepare.h"

/* What a network needs. */
enum { FEWEST_GENES = 2, FEWEST_SAMPLES = 5 };

typedef struct grn_appraisal {
    grn_survey survey;
    grn_scale scale;
} grn_appraisal;

/* Looks at every value, and refuses infinite ones. `said` is the scale that the data's source
 * names, if any. */
grn_status grn_appraise(const grn_expression *data, grn_scale said, grn_appraisal *found,
                        grn_error *err);

/* As grn_mark_regulators, for the list of any option. `genes_read`, the genes before any filter,
 * may be NULL. */
grn_status grn_mark_listed(const grn_notes *notes, const char *option, grn_name_list list,
                           const grn_names *genes, const grn_names *genes_read, bool *is_listed,
                           grn_error *err);
/* How many of the list mean one of the names. */
grn_status grn_count_listed(const grn_names *list, const grn_names *names, size_t *count,
                            grn_error *err);

#endif
