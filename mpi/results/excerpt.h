/* The edges of a network that a job asks for. For a job of one rank. */
#ifndef RESULTS_EXCERPT_H
#define RESULTS_EXCERPT_H

#include "export/select.h"
#include "job/job.h"
#include "results/network.h"

/* Start from {0}. */
typedef struct {
    grn_subnetwork part;
    bool cut; /* The selection's `top` left edges out. */
    grn_ranking ranking;
} excerpt;

/* Gives the network the job's --regulators, if there are any, in place of its own. */
grn_status adopt_regulators(job *run, network *net, grn_error *err);

/* The excerpt borrows the network. Free is safe after a failure. */
grn_status excerpt_take(const network *net, const grn_selection *selection, grn_edge_form form,
                        excerpt *chosen, grn_error *err);
void excerpt_free(excerpt *chosen);

#endif
