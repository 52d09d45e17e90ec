/* The figures that grapnel draws. Each fills an empty figure; check its status afterwards. */
#ifndef FIGURE_PLOTS_H
#define FIGURE_PLOTS_H

#include "export/export.h"
#include "figure/figure.h"
#include "validate/validate.h"

enum { GRN_MOST_CURVES = 24 }; /* As many as can be told apart. */

typedef struct {
    const char *label;
    const grn_validation *result;
} grn_curve;

/* At least one curve, and all judged on the same pairs. */
void grn_plot_pr(grn_figure *figure, const grn_curve *curves, size_t count);
void grn_plot_roc(grn_figure *figure, const grn_curve *curves, size_t count);

/* What a sampler recorded of its cold chains. Everything is borrowed. */
typedef struct {
    size_t n_chains, n_points;
    const double *iteration;
    const double *log_score; /* [chain][point] */
    double burn_in;
    size_t n_edges;
    const double *by_chain; /* [edge][chain]: each chain's own estimate. */
    size_t n_swaps;         /* One fewer than the temperatures, or 0. */
    const double *temperature, *swap_rate;
} grn_chain_record;

/* Adds a row of panels below what the figure holds: traces, agreement and swap rates. The heading
 * may be NULL. */
void grn_plot_chains(grn_figure *figure, const char *heading, const grn_chain_record *record);

/* How each regulator's activity in each group differs from the rest. Everything is borrowed. */
typedef struct {
    const grn_names *regulators, *groups;
    const double *effects, *q_values; /* [regulator][group]; NaN where there is none. */
    const char *statistic;            /* May be NULL. */
} grn_markers;

/* A heat map of up to `most` regulators. */
grn_status grn_plot_markers(grn_figure *figure, const grn_markers *table, size_t most,
                            grn_error *err);

/* Boxes to be placed without overlap, so that joined ones lie close. */
typedef struct {
    size_t n_boxes, n_joins;
    const grn_point *sizes;
    const uint32_t *joins; /* Pairs of boxes. */
    grn_point *centres;    /* The answer, from any origin. */
} grn_layout;

/* Returns false if it fails. */
typedef bool (*grn_arranger)(const grn_layout *layout);

/* Draws each edge, of which a pair has one at most, and marks `focus` unless it is GRN_NOT_FOUND.
 */
grn_status grn_plot_network(grn_figure *figure, const grn_subnetwork *net, size_t focus,
                            grn_arranger arrange, grn_error *err);

#endif
