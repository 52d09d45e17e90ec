/* MRNET and MRNETB spend their time reading rows from memory, so the sources' columns of each row
 * are rewritten in place as a coarse and a fine plane (kernels/network.h).
 *
 * A mean over many rows reads only the coarse planes. Each row has its own unit, 2^-16 of its
 * largest value, so rounding errors are independent, and over EXACT_BELOW rows they average to
 * under 4e-7 of that value: the size of the rounding in the MI values themselves. */
#ifndef NETWORK_PACKED_ROWS_H
#define NETWORK_PACKED_ROWS_H

#include "network/selector.h"

enum { EXACT_BELOW = 128 };

typedef struct {
    double total; /* Over the sources. */
    double unit;
} row_summary;

void summarize_row(grn_selector *selector, size_t source, void *summary);
void pack_row(grn_selector *selector, size_t source);
/* One value, with its sign. The column is below the selector's width. */
float unpacked(const grn_selector *selector, size_t source, size_t column);

/* `weight` times a source's coarse plane. */
packed_row weighted_row(const grn_selector *selector, size_t source, float weight);

/* Adds `weight` times a source's row to `sums`, which is to be divided by n_members; returns the
 * first place where base + direction * sums / n_members is greatest. */
size_t add_row_and_pick(const grn_selector *selector, size_t source, float weight, float *sums,
                        const float *base, float direction, size_t n_members);

/* The score of a source, or 0 if that is within rounding of 0. */
static inline float relevance_less_redundancy(float relevance, float redundancy, size_t n_members)
{
    float score = relevance - (n_members ? redundancy / (float)n_members : 0);
    return score > 3e-7F * relevance || score < -3e-7F * relevance ? score : 0;
}

#endif
