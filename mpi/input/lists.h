/* Files that name genes. */
#ifndef INPUT_LISTS_H
#define INPUT_LISTS_H

#include "job/job.h"
#include "text/dataset.h"

/* On rank 0. Of several columns, it takes the one that matches `known` best. */
grn_status lists_read(const char *path, const grn_names *known, const grn_notes *notes,
                      grn_names *list, grn_error *err);
/* Collective. Marks the genes that --regulators lists, or all if it was not given. `genes_read`,
 * the genes before any filter, may be NULL. */
grn_status lists_regulators(job *run, const grn_names *genes, const grn_names *genes_read,
                            bool *is_regulator, grn_error *err);

/* On rank 0. Lets --regulators, or else --genes, choose the column that names the genes. Fails if
 * it matches only the samples, which shows a wrong guess at the orientation. A pipe, which can be
 * read only once, has no say. */
grn_status lists_settle_names(job *run, grn_dataset *dataset, grn_error *err);

#endif
