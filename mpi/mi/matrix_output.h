/* Writes pair scores as matrices over every input gene, in input order. The matrices must be held
 * by the node or on disk. */
#ifndef MI_MATRIX_OUTPUT_H
#define MI_MATRIX_OUTPUT_H

#include "infer/scores.h"
#include "output/result.h"

/* Collective. The dataset `name`, with a row for each regulator; /sign if the scores have signs;
 * and each layer. Only the `best` edges are kept, if that is not NULL. */
grn_status write_score_datasets(job *run, result *file, const char *name, network_scores *net,
                                const best_edges *best, grn_error *err);
/* Collective. A text matrix with names. */
grn_status write_score_table(job *run, output *out, network_scores *net, grn_error *err);

#endif
