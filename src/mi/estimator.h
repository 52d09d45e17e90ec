/* What an estimator provides, and the plan that it works in. */
#ifndef MI_ESTIMATOR_H
#define MI_ESTIMATOR_H

#include "core/pool.h"
#include "expression/design.h"
#include "kernels/missing.h"
#include "kernels/tile.h"
#include "mi/mim.h"
#include "mi/overlap.h"

typedef struct {
    /* Resolves mim->settings.bins and makes mim->workspace, with mim_workspace. */
    grn_status (*start)(grn_mim *mim, grn_error *err);
    /* An upper bound on the record of a gene with this many listed cells. */
    size_t (*record_bytes)(const grn_mim *mim, size_t n_listed);
    /* Fills the gene's record and profile, and may spoil the cells. A gene with many zeros comes
     * without them, however the data is stored; any other comes as its residuals. */
    grn_status (*encode)(grn_mim *mim, grn_gene_cells cells, const encoded_gene *gene,
                         grn_error *err);
    void (*tile)(grn_mim *mim, const tile_task *task);
} estimator;

#define GRN_ROW(constant, name) extern const estimator grn_estimator_##name;
GRN_ESTIMATORS(GRN_ROW)
#undef GRN_ROW

struct grn_mim {
    const estimator *estimator;
    grn_mim_settings settings;
    const grn_expression *data;
    size_t n_genes, n_samples;
    uint32_t *gene_ids; /* Each gene's row in the data. */
    encoded_gene *genes;
    size_t *offsets;
    bool has_missing;
    size_t fewest_shared; /* A lower bound on the samples of a pair that is scored. */
    bool sees_ranks;      /* Set by an estimator that the values matter to only by their order. */
    bool has_one_null;    /* Set by one whose null does not depend on the genes' marginals. */
    double listed_share;  /* Of all cells. */

    grn_pool pool;
    size_t workspace_bytes;
    void *workspace;   /* The estimator's own. */
    grn_keyed *sorted; /* Scratch for encoding: 2 * n_samples + 2. */
    double *cell_values;
    uint32_t *cell_samples;
    void *missing_bits;
    uint32_t *shared;
    const null_moments *nulls; /* By shared sample count, once they have been measured. */

    size_t rank;                 /* Of the design, if genes need profiles; else 0. */
    size_t profile_length;       /* Set by the estimator. */
    float *profiles, *explained; /* A tile's profiles, and their products. */
    double *cell_weights;
    bool minds_rare_pairs; /* Set by an estimator that a few joint detections can carry far. */
    grn_overlap *detections;
};

/* Allocates from the plan's pool and counts the bytes. The caller of `start` checks the pool. */
void *mim_workspace(grn_mim *mim, size_t count, size_t size);
#define MIM_NEW(mim, type, count) ((type *)mim_workspace((mim), (count), sizeof(type)))

bool mim_cells_vary(grn_gene_cells cells, size_t n_samples);
/* All samples of a gene, as its record has them. */
void mim_gene_row(const grn_mim *mim, const encoded_gene *gene, double *row);
/* The cells that a gene's record lists, in mim->cell_values. */
grn_gene_cells mim_listed_cells(grn_mim *mim, size_t gene);
/* Writes the cells' mid-ranks, which may replace their values, and returns that of the unlisted
 * zeros. */
double mim_rank_cells(grn_mim *mim, grn_gene_cells cells, double *ranks);
/* Describes a tile to a kernel, with the samples that its pairs share counted. */
tile_task mim_task(grn_mim *mim, grn_tile tile, float *out);
/* The plan with its encodings in its own pool, all encoded. */
grn_status mim_encode_all(grn_mim *mim, grn_error *err);

static inline uint32_t listed_sample(grn_gene_cells cells, size_t index)
{
    return cells.sample_of ? cells.sample_of[index] : (uint32_t)index;
}

/* Pads a sample list of this length to a whole step, and returns the padded length. */
static inline size_t pad_list(uint32_t *list, size_t length, size_t n_samples)
{
    while (length % LIST_STEP)
        list[length++] = (uint32_t)n_samples;
    return length;
}

#endif
