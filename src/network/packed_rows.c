#include "network/packed_rows.h"

#include <math.h>
#include <string.h>

static const row_summary *summary_of(const grn_selector *selector, size_t source)
{
    return (const row_summary *)selector->summaries + source;
}

void summarize_row(grn_selector *selector, size_t source, void *summary)
{
    const float *row = source_row(selector, source);
    double total = 0;
    float largest = 1e-20F;
    for (size_t i = 0; i < selector->width; i++) {
        total += i < selector->rows.n_sources ? fabsf(row[i]) : 0;
        largest = fabsf(row[i]) > largest ? fabsf(row[i]) : largest;
    }
    *(row_summary *)summary = (row_summary){total, largest / UINT16_MAX};
}

/* The lowest bit of the fine part is the value's sign. */
void pack_row(grn_selector *selector, size_t source)
{
    float *row = source_row(selector, source);
    uint32_t *coarse = memset(selector->places, 0, selector->width * sizeof *coarse);
    uint32_t *fine = coarse + selector->width / 2;
    double per_unit = 0x1p15 / summary_of(selector, source)->unit;
    for (size_t i = 0; i < selector->width; i++) {
        uint32_t fixed = 2 * (uint32_t)(fabsf(row[i]) * per_unit + 0.5) + (row[i] < 0);
        coarse[packed_word(i)] |= (fixed + 0x8000) >> 16 << packed_shift(i);
        fine[packed_word(i)] |= (fixed & 0xffff) << packed_shift(i);
    }
    memcpy(row, coarse, selector->width * sizeof *row);
}

float unpacked(const grn_selector *selector, size_t source, size_t column)
{
    const uint32_t *coarse = (const uint32_t *)source_row(selector, source);
    uint32_t fine = coarse[selector->width / 2 + packed_word(column)] >> packed_shift(column);
    double size = (coarse[packed_word(column)] >> packed_shift(column) & 0xffff) +
                  (int16_t)(fine & 0xfffe) * 0x1p-16;
    return (float)((fine & 1 ? -size : size) * summary_of(selector, source)->unit);
}

packed_row weighted_row(const grn_selector *selector, size_t source, float weight)
{
    return (packed_row){(const uint32_t *)source_row(selector, source), NULL,
                        weight * (float)summary_of(selector, source)->unit,
                        (const uint32_t *)source_row(selector, selector->upcoming)};
}

size_t add_row_and_pick(const grn_selector *selector, size_t source, float weight, float *sums,
                        const float *base, float direction, size_t n_members)
{
    packed_row row = weighted_row(selector, source, weight);
    row.fine = n_members < EXACT_BELOW ? row.coarse + selector->width / 2 : NULL;
    return selector->kernel->add_and_pick(
        sums, &row, base, n_members ? direction / (float)n_members : 0, selector->width);
}
