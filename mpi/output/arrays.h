/* Writes the result of a whole job of the library. */
#ifndef OUTPUT_ARRAYS_H
#define OUTPUT_ARRAYS_H

#include "output/output.h"

/* Collective. For a problem that asked for matrices, an HDF5 result with them and all arrays; else
 * the edges/ columns as an edge list. The output is then ready for output_commit. */
grn_status arrays_write(job *run, const grn_problem *problem, grn_result *found, output *out,
                        grn_error *err);
/* Collective. The columns whose names start with the prefix, as a table. */
grn_status arrays_write_table(job *run, const grn_problem *problem, const grn_result *found,
                              const char *prefix, output *out, grn_error *err);

#endif
