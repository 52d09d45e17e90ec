/* The mutual information matrix (MIM), in steps that let a caller share the work out:
 * plan, encode each gene once, then compute tiles. A tile's bits depend only on the data, the
 * settings and the tile, never on who computes it or when. */
#ifndef MI_MIM_H
#define MI_MIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/tiling.h"
#include "grapnel/mim.h"
#include "mi/discretize.h"

/* A pair observed together in fewer samples scores 0. */
enum { GRN_LEAST_SHARED_SAMPLES = 5 };

/* Lists the genes with at least two distinct observed values, then the others, and returns how
 * many of the first kind there are. `genes` holds data->n_genes entries. */
size_t grn_varying_genes(const grn_expression *data, uint32_t *genes);

typedef struct grn_mim grn_mim;

/* Plans the MIM of the listed genes, which must vary; a gene's place in the list is its row and
 * column. `data` is borrowed until grn_mim_free. */
grn_status grn_mim_create(const grn_expression *data, const uint32_t *genes, size_t n_genes,
                          const grn_mim_settings *settings, grn_mim **mim, grn_error *err);
void grn_mim_free(grn_mim *mim);

/* The settings with their defaults filled in; bins is 0 if the estimator has none. */
const grn_mim_settings *grn_mim_resolved(const grn_mim *mim);
/* The data's gene at this place in the plan. */
size_t grn_mim_gene(const grn_mim *mim, size_t place);
/* Differs whenever the resolved settings do. */
uint64_t grn_mim_settings_hash(const grn_mim *mim);
bool grn_mim_has_missing(const grn_mim *mim);
/* Where a gene's encoding starts; that of n_genes is the size of them all. */
size_t grn_mim_encoding_offset(const grn_mim *mim, size_t gene);
/* The memory that computing tiles will touch, beside the encodings. */
size_t grn_mim_workspace_bytes(const grn_mim *mim);
/* The relative cost of one pair in this gene's row. */
double grn_mim_row_cost(const grn_mim *mim, size_t gene);

/* Hands over the memory for the encodings, aligned to 64 bytes. It may be shared by processes. */
void grn_mim_attach(grn_mim *mim, void *encodings);
/* Encodes genes [begin, end). All must be encoded, by anyone, before a tile that holds them. */
grn_status grn_mim_encode(grn_mim *mim, size_t begin, size_t end, grn_error *err);

/* Fills out[tile.n_rows][GRN_TILE_COLUMNS] for a tile of a grn_tiling. A value's magnitude is the
 * MI, and its sign bit says whether the two genes move against each other. Cells on or below the
 * diagonal, or past the last column, get 0. */
void grn_mim_tile(grn_mim *mim, grn_tile tile, float *out);
/* How many of a tile's pairs share too few samples. */
size_t grn_mim_thin_pairs(grn_mim *mim, grn_tile tile);

/* Fewer samples inflate MI, which would make hubs of genes with many missing cells. This measures
 * the null mean and spread of MI at each sample count, on shuffled genes of this data... */
grn_status grn_mim_measure_null(grn_mim *mim, grn_error *err);
/* Then makes it rescale strong pairs too, as 0.1.0 did: its checkpoints hang on those values. */
void grn_mim_drop_knees(grn_mim *mim);
/* (A plan for a shuffled copy of the data borrows the original's instead.) */
void grn_mim_borrow_null(grn_mim *mim, const grn_mim *original);
/* ...and this moves each pair of a tile from the null at its own count to the null at the full
 * count. `stride` is the distance between rows of `values`. */
void grn_mim_even_out(grn_mim *mim, grn_tile tile, float *values, size_t stride);

#endif
