/* Takes a design out of pairs whose genes could not simply be replaced by their residuals.
 *
 * A gene with many zeros keeps its values: the residuals of its zeros would spell out the design,
 * and link it to every other such gene. Its profile says instead how its scores, or the shares of
 * its bins, follow the design, and the product of two profiles is what the design explains. */
#ifndef MI_PROFILE_H
#define MI_PROFILE_H

#include "mi/estimator.h"

/* For estimators that amount to a correlation of scores. Call the first from `start`. They spoil
 * the cells, and do nothing if no design has to be taken out. */
void profile_start_scores(grn_mim *mim);
void profile_values(grn_mim *mim, grn_gene_cells cells, float *profile);
void profile_ranks(grn_mim *mim, grn_gene_cells cells, float *profile);
/* For the signs of the differences between samples, which Kendall's tau correlates. */
void profile_signs(grn_mim *mim, grn_gene_cells cells, float *profile);
/* Fills mim->explained with the correlation that the design gives each pair. */
void profile_explain(grn_mim *mim, const tile_task *task);
/* Turns the correlations in task->out into the MI of the partial correlations. */
void profile_finish_correlations(grn_mim *mim, const tile_task *task);

/* For estimators that fill a table: see kernels/explained.h. Call the first from `start`. */
void profile_start_bins(grn_mim *mim, size_t n_bins);
/* Adds a bin to a zeroed profile. `weights` has each listed cell's weight in it, or NaN. */
void profile_bin(const grn_mim *mim, grn_gene_cells weights, double weight_of_zeros, size_t bin,
                 double centre, float *profile);

#endif
