/* The file that says which genes were forced in which samples. */
#ifndef INPUT_INTERVENTIONS_H
#define INPUT_INTERVENTIONS_H

#include "job/job.h"

/* Fills the empty table with the columns sample, gene and kind of --interventions. The data is as
 * it was read. */
grn_status interventions_read(const job *run, const grn_expression *data, grn_frame *table,
                              grn_error *err);

#endif
