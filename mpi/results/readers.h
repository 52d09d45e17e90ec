/* The parts of network.h that know one kind of file each. */
#ifndef RESULTS_READERS_H
#define RESULTS_READERS_H

#include "results/network.h"
#include "text/text.h"

grn_status read_edge_list(grn_records *records, const network_reading *reading, network *net,
                          grn_error *err);
/* Leaves the records unread, and net->is_matrix false, if they are not a matrix. */
grn_status read_text_matrix(grn_records *records, const network_reading *reading, network *net,
                            grn_error *err);
grn_status open_stored_network(network *net, grn_error *err);
/* Its part for a result with no matrix, once the genes are read. */
grn_status read_stored_list(network *net, grn_error *err);
grn_status bound_stored_network(network *net, const char *name, float least, float most,
                                grn_error *err);

typedef struct {
    char text[80];
} reading_advice;

/* How the user can overrule a guess at a list's columns. */
reading_advice network_advice(const network_reading *reading);
/* Removes a list's links that score NaN, and returns their number. */
size_t network_drop_unscored(network *net);

/* The scan of a network_view of a matrix. */
grn_status scan_matrix(const void *view, grn_visitor visitor, grn_error *err);

#endif
