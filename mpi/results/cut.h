/* The options that choose the edges to hand on, for `export` and `activity`. For one rank. */
#ifndef RESULTS_CUT_H
#define RESULTS_CUT_H

#include "results/excerpt.h"

/* Opens a network by --columns and --regulators, and hides what --max-q and --min-support rule
 * out. Close it even after a failure. */
grn_status cut_open(job *run, const char *path, network_role role, network *net, grn_error *err);

/* What the other options ask for, with `usual_top` unless --top is given. It borrows the network.
 */
grn_status cut_selection(job *run, network *net, size_t usual_top, grn_selection *selection,
                         grn_error *err);

/* Warns of regulons that no tool could make sense of. */
grn_status cut_check_regulons(job *run, const network *net, const grn_subnetwork *part,
                              grn_error *err);

#endif
