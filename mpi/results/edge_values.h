/* What a network holds about some of its pairs besides their rank: each direction's score, and
 * every further column by its name, such as q_value. Nothing communicates. */
#ifndef RESULTS_EDGE_VALUES_H
#define RESULTS_EDGE_VALUES_H

#include "export/export.h"
#include "results/network.h"

/* An empty name for the score, if the network has directions, then those of the further columns. */
grn_status edge_value_names(const network *net, grn_names *names, grn_error *err);

/* Fills values[i] for edge i of `part`, and values[part->count + i] for its reverse. A direction
 * that the network lacks gets NaN, or from a matrix, whatever stands for no edge there. */
grn_status edge_values_read(network *net, const char *name, const grn_subnetwork *part,
                            float *values, grn_error *err);

#endif
