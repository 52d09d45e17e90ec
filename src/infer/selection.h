/* ARACNE, MRNET and MRNETB, with the targets dealt out to the ranks. */
#ifndef INFER_SELECTION_H
#define INFER_SELECTION_H

#include "infer/pair_matrix.h"
#include "network/network.h"

/* What a rank keeps of its selections in memory. Beyond that they wait on disk, so that the
 * network never needs a second matrix. */
#define SELECTION_BUFFER_BYTES 40e6

/* Collective. Replaces a MIM that is held by the node, with the regulators as its rows, by the
 * network. Round 0 is the job's own network. Other rounds are bootstraps, which are silent and are
 * redone if cut short. */
grn_status select_network(job *run, const grn_network_settings *settings, pair_matrix *matrix,
                          uint64_t round, grn_error *err);

#endif
