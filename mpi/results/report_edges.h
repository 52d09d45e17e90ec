/* The edges of one result that go into a report, as page/data.js describes them. */
#ifndef RESULTS_REPORT_EDGES_H
#define RESULTS_REPORT_EDGES_H

#include "results/network.h"

/* `names` are the page's genes, which its results share. Adds all of the network's, if they fit in
 * a third of *room. */
grn_status describe_genes(const network *net, grn_names *names, size_t *room, cJSON *entry,
                          grn_error *err);

/* Adds the best pairs, and each gene's best, as far as they and any new names fit in *room. */
grn_status describe_edges(network *net, grn_names *names, size_t *room, cJSON *entry,
                          grn_error *err);

#endif
