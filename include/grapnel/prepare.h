/* From data as it was measured to the data that the other jobs take. */
#ifndef GRAPNEL_PREPARE_H
#define GRAPNEL_PREPARE_H

#include "grapnel/job.h"

GRN_BEGIN_C

/* Genes as a user wrote them. */
typedef struct {
    const char *name; /* What messages call the list. */
    const grn_names *genes;
} grn_name_list;

/* Start from {0}. */
typedef struct {
    const char *name;                      /* What messages call the data; may be NULL. */
    grn_name_list keep;                    /* If it has genes, only those are kept. */
    const struct grn_appraisal *appraisal; /* What the program's readers have found already. */
    /* As in the problem. A perturbed gene that was not measured is added to the data. */
    const grn_frame *interventions;
} grn_preparing;

/* Filters and transforms data whose arrays came from malloc, in place, on its n_threads. Give
 * it the settings of the job that follows. After a failure the data is only fit to free. */
grn_status grn_prepare(const grn_context *context, grn_expression *data, const grn_preparing *given,
                       const grn_settings *settings, grn_error *err);

/* Marks the genes of prepared data that a list means, in any letter case and with or without
 * versions. Warns if only some match, and fails if none does. */
grn_status grn_mark_regulators(const grn_context *context, const grn_expression *data,
                               grn_name_list list, bool *is_regulator, grn_error *err);

GRN_END_C

#endif
