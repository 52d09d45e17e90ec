/* Picks the edges to export or draw, in memory that follows the number kept. */
#ifndef EXPORT_SELECT_H
#define EXPORT_SELECT_H

#include "export/export.h"
#include "links/links.h"
#include "run/job.h"

typedef struct {
    size_t top;           /* SIZE_MAX for all. */
    size_t per_target;    /* 0 for all. An edge that is not oriented has a target at each end. */
    size_t per_regulator; /* 0 for all. Such an edge has a regulator at each end too. */
    size_t min_targets;   /* Last of all, a regulator that is left with fewer loses its edges. */
    size_t spared;        /* Each gene's best few edges stay, last, where `top` would cut them. */
    float min_score;
    size_t around;        /* Only this gene's edges, or GRN_NOT_FOUND. */
    const bool *among;    /* If not NULL, only edges between these genes. */
    const bool *touching; /* If not NULL, only edges with one of these genes. */
} grn_selection;

/* For regulons. With more regulators to a target, they come to hold the same genes. */
enum { GRN_USUAL_PER_TARGET = 3, GRN_USUAL_MIN_TARGETS = 5 };

/* Every edge; change what differs. */
grn_selection grn_select_all(void);
/* --min-score, --per-target and --per-regulator, and --top or else `usual_top`. */
grn_selection selection_of(const options *values, size_t usual_top);
/* For an inferred network, on its way to a tool that takes every target at face value. Unless an
 * option cuts it, keeps each target's best few regulators, says so, and returns true. */
bool select_regulons(job *run, const char *name, grn_selection *selection);

/* Fills a zeroed ranking, sorted, and then sets net->edges and net->count from it. An edge is
 * tagged GRN_ORIENTED if the network is directed and its link is not undecided, or if just one of
 * its genes is a regulator, which then comes first. With a regulator list, an edge needs a
 * regulator as its source. *cut says whether `top` left any edge out. Free the ranking, even after
 * a failure. */
grn_status grn_select(grn_link_source network, const grn_selection *selection, grn_subnetwork *net,
                      grn_ranking *ranking, bool *cut, grn_error *err);

#endif
