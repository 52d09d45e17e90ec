/* What the figures of plots.h need from results. Nothing communicates. */
#ifndef RESULTS_FIGURES_H
#define RESULTS_FIGURES_H

#include "figure/plots.h"
#include "results/judging.h"

/* Fills up to GRN_MOST_CURVES curves, which borrow the contest, and returns their number. When
 * there are more networks, it warns and takes those with the best AUPR. */
size_t contest_curves(const job *run, const contest *all, grn_curve *curves);

/* Borrows the network's pool. n_points is 0 if no chains were run. */
grn_status read_chain_record(network *net, grn_chain_record *record, grn_error *err);

/* The figure's SVG as a JSON string that the caller deletes; NULL if memory runs out. */
cJSON *figure_as_json(const grn_figure *figure);

#endif
