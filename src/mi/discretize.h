/* Turns one gene's values into bins. */
#ifndef MI_DISCRETIZE_H
#define MI_DISCRETIZE_H

#include <stddef.h>
#include <stdint.h>

#include "core/sort.h"
#include "grapnel/mim.h"

enum { GRN_MAX_BINS = 1024, GRN_MISSING_BIN = UINT16_MAX };

/* The least and greatest of a gene's observed values; low > high if it has none. */
grn_range grn_gene_range(grn_gene_cells cells, size_t n_samples);

typedef struct {
    grn_disc disc;
    size_t bins;
    grn_range range; /* Of all genes that vary, for GRN_DISC_GLOBALEQUALWIDTH. */
} grn_binning;

/* The rule for binning the genes of `data`. With 0 bins it takes the cube root of the sample count,
 * rounded down, and at least 2. */
grn_binning grn_binning_for(const grn_expression *data, grn_disc disc, size_t bins);

/* Bins cells.count stored values into `bins` (from 0; GRN_MISSING_BIN for NaN). The gene's other
 * samples, up to n_samples, are zeros, whose bin goes to *zero_bin. Fails only when
 * GRN_DISC_NONE meets more than GRN_MAX_BINS values. `scratch` holds 2 * cells.count + 2. */
grn_status grn_discretize(const grn_binning *binning, grn_gene_cells cells, size_t n_samples,
                          uint16_t *bins, uint16_t *zero_bin, grn_keyed *scratch, grn_error *err);

#endif
