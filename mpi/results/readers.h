/* The parts of network.h that know one kind of file each. */
#ifndef RESULTS_READERS_H
#define RESULTS_READERS_H

#include "results/network.h"
#include "text/text.h"

grn_status read_edge_list(grn_records *records, network_role role, const grn_notes *notes,
                          network *net, grn_error *err);
/* Leaves the records unread, and net->is_matrix false, if they are not a matrix. */
grn_status read_text_matrix(grn_records *records, const grn_notes *notes, network *net,
                            grn_error *err);
grn_status open_stored_network(network *net, grn_error *err);

/* The scan of a network_view of a matrix. */
grn_status scan_matrix(const void *view, grn_visitor visitor, grn_error *err);

#endif
