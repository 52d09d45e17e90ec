/* The last step of every method: --normalize, --min-score and --top, then the edge list or the
 * HDF5 result. */
#ifndef MI_NETWORK_OUTPUT_H
#define MI_NETWORK_OUTPUT_H

#include "infer/scores.h"
#include "output/output.h"

/* Collective. Applies the options to `net`, and finds the edges that the output will hold; for
 * HDF5 without --top, only the best one. Release best->ranking, even after a failure. */
grn_status choose_edges(job *run, network_scores *net, best_edges *best, grn_error *err);
/* Collective. Writes those edges and commits the output. `if_empty` is the method's own reason
 * for a network without edges. */
grn_status write_network(job *run, output *out, network_scores *net, const best_edges *best,
                         const char *if_empty, grn_error *err);

/* Whether the network is cut to its best edges. */
bool output_is_cut(const options *values);

#endif
