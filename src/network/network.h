/* Networks from a mutual information matrix (MIM), in parts that let a caller share the work out.
 * They take a value's magnitude as its MI, and pass its sign bit on to the score. */
#ifndef NETWORK_NETWORK_H
#define NETWORK_NETWORK_H

#include <stdbool.h>
#include <stdint.h>

#include "core/tiling.h"
#include "grapnel/network.h"

/* ---- CLR: scores each pair against the background of its two rows. ---- */

/* A row's sum and sum of squares in fixed point. Start from zeros. Adding two limb by limb is
 * exact, so the total does not depend on who added which tile. */
enum { GRN_MOMENT_LIMBS = 6 };
typedef struct {
    int64_t limbs[GRN_MOMENT_LIMBS];
} grn_row_moments;

/* Adds a tile's cells above the diagonal to the moments of their rows and columns. */
void grn_clr_add_tile(grn_isa isa, grn_tile tile, const float *values, size_t stride,
                      grn_row_moments *moments);

typedef struct {
    float *mean, *per_deviation; /* The caller's, one per gene. */
} grn_background;

typedef enum {
    GRN_BY_DEVIATIONS, /* CLR: standard deviations above the gene's mean. */
    /* The same, but no deviation is below the median gene's. In counts, that of a rare gene is next
     * to nothing, and a few cells would stand far out of it. */
    GRN_BY_USUAL_DEVIATIONS,
    /* Multiples of the gene's mean, which is kept between the median gene's and the 95th
     * percentile. So no rare gene is lifted, and no true hub is pushed down. */
    GRN_BY_MEANS
} grn_yardstick;

grn_status grn_clr_background(const grn_row_moments *moments, size_t size, grn_yardstick yardstick,
                              grn_background background, grn_error *err);
/* Scores `gene` against genes [first, first + count). `scores` may be `values`. */
void grn_clr_scores(grn_isa isa, grn_background background, size_t gene, size_t first, size_t count,
                    const float *values, float *scores);

/* Lists the places where a score's magnitude is at least `floor`, which is positive, and returns
 * how many. Adds the number of scores that are not 0 to *n_nonzero. */
size_t grn_find_scores(grn_isa isa, const float *scores, size_t count, float floor,
                       uint32_t *places, size_t *n_nonzero);

/* ---- ARACNE, MRNET and MRNETB: select partners for one target at a time. ---- */

/* The MIM's rows for the genes that may be selected, which come first. Rows are read in whole
 * vectors, so `stride` is a multiple of GRN_ROW_STEP and the padding is finite. */
typedef struct {
    float *values;
    size_t size, n_sources, stride;
} grn_source_rows;

typedef struct {
    uint32_t source;
    float score;
} grn_selected;

typedef struct grn_selector grn_selector;

grn_status grn_selector_create(const grn_network_settings *settings, grn_source_rows rows,
                               grn_selector **selector, grn_error *err);
void grn_selector_free(grn_selector *selector);

/* Every source's row is summarised before any target is run. The summaries start as zeros, so
 * selectors that each did a part can combine theirs with a bitwise or. */
void grn_selector_summarize(grn_selector *selector, size_t begin, size_t end);
void *grn_selector_summaries(grn_selector *selector, size_t *bytes);

/* Then every source's row is packed, once per copy of the rows. This may overwrite them. */
void grn_selector_pack(grn_selector *selector, size_t begin, size_t end);

/* Runs targets [first, first + count). Their non-zero scores go to `selected`, one target after
 * another, and how many each has to `counts`; the total is returned. `selected` has room for
 * count * n_sources. A pair's score is the larger of the two that its genes get as targets. Ties
 * go to the earlier source. */
size_t grn_selector_run(grn_selector *selector, size_t first, size_t count, grn_selected *selected,
                        uint32_t *counts);

/* Puts what grn_selector_run gave into rows that started as zeros, each in a cell of its own... */
void grn_place_selected(const grn_selected *selected, size_t first, size_t count,
                        const uint32_t *counts, size_t n_sources, float *rows, size_t stride);
/* ...and this then gives each of a tile's pairs the larger of its two cells. */
void grn_merge_directions(grn_tile tile, size_t n_sources, float *rows, size_t stride);

#endif
