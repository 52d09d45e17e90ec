/* The counting half of the binned kernel: one column of an anchor's joint tables at a time. */
#ifndef KERNELS_BINNED_COLUMNS_H
#define KERNELS_BINNED_COLUMNS_H

#include "kernels/bit_count.h"
#include "kernels/entropy.h"
#include "kernels/explained.h"

/* Column 0 holds the partners' observed samples, so counting it gives the anchor's margin.
 * Column b + 1 holds their level b. */
enum { MARGIN_COLUMN = 0 };

typedef struct {
    vuint totals[GROUPS]; /* Over all samples. */
    exact_sum total_terms[GROUPS];
    size_t largest_total;
    _Alignas(SIMD_BYTES) vuint bits[];
} partner_column;

typedef struct {
    const binned_workspace *work;
    const encoded_gene *partners;
    size_t n_partners, n_groups, n_columns;
    bool has_missing;
    count_terms terms;
    size_t index; /* Of the column in hand. */
    partner_column *column;
} partner_block;

/* A row per level, in which the unlisted one is 0, then a row for the anchor's missing samples. */
typedef struct {
    const vuint *cells;
    size_t n_levels, unlisted;
    bool packed; /* Four groups to a vector, a byte each. */
    bool has_missing;
    const float *profile; /* The anchor's. */
} column_counts;

SIMD_INLINE vuint cell(const column_counts *counts, bool packed, size_t level, size_t group)
{
    return packed ? group_byte(counts->cells[(level * GROUPS + group) / 4], group)
                  : counts->cells[level * GROUPS + group];
}

/* The samples in the column that the anchor has too. */
SIMD_INLINE vuint column_total(const partner_block *block, const column_counts *counts, bool packed,
                               size_t group)
{
    vuint total = block->column->totals[group];
    if (counts->has_missing)
        total -= cell(counts, packed, counts->n_levels, group);
    return total;
}

/* The anchor's margin is its own, unless a partner lacks some samples. */
static inline bool is_same_for_all(const partner_block *block)
{
    return block->index == MARGIN_COLUMN && !block->has_missing;
}

/* A partner that has no list for the column starts with every bit set, and clears the rest. */
static inline bool starts_set(const binned_record *record, size_t index)
{
    return index == MARGIN_COLUMN || index - 1 == record->unlisted;
}

static inline void mark_partner(const partner_block *block, size_t i)
{
    const encoded_gene *gene = &block->partners[i];
    const binned_record *record = gene->record;
    size_t index = block->index;
    bool inverted = starts_set(record, index);
    if (inverted)
        flip_bits(block->column->bits, i, gene->missing, gene->n_missing);
    if (index == MARGIN_COLUMN || index > record->n_levels)
        return;
    for (size_t level = inverted ? 0 : index - 1; level < (inverted ? record->n_levels : index);
         level++)
        if (level != record->unlisted)
            flip_bits(block->column->bits, i, binned_samples(record, level),
                      record->levels[level].size);
}

static inline void build_column(const partner_block *block)
{
    partner_column *column = block->column;
    size_t m = block->work->n_samples, index = block->index;
    uint32_t first_row[LANES] = {0};
    uint32_t *totals = memset(column->totals, 0, sizeof column->totals);
    column->largest_total = 0;
    for (size_t i = 0; i < block->n_partners; i++) {
        const binned_record *record = block->partners[i].record;
        if (index <= record->n_levels)
            totals[i] = index == MARGIN_COLUMN ? (uint32_t)m - block->partners[i].n_missing
                                               : record->levels[index - 1].size;
        column->largest_total = size_max(column->largest_total, totals[i]);
        first_row[i % LANES] |= starts_set(record, index) ? group_bit(i / LANES) : 0;
    }
    for (size_t group = 0; group < GROUPS; group++)
        column->total_terms[group] = computed_term(&block->terms, column->totals[group]);
    for (size_t sample = 0; sample < m; sample++)
        column->bits[sample] = *(vuint *)first_row;
    column->bits[m] = (vuint){0};
    for (size_t i = 0; i < block->n_partners; i++)
        mark_partner(block, i);
}

static inline void select_column(partner_block *block, size_t index, bool build)
{
    const binned_workspace *work = block->work;
    block->index = index;
    block->column =
        (partner_column *)((vuint *)work->columns +
                           index % work->held_columns * (work->n_samples + BINNED_COLUMN_EXTRA));
    if (build)
        build_column(block);
    for (size_t first = 0; work->rank > 0 && first < block->n_groups * LANES; first += LANES)
        lay_out_profiles(block->partners + size_min(first, block->n_partners),
                         block->n_partners - size_min(first, block->n_partners), index * work->rank,
                         work->rank, (vfloat *)(work->profiles + first * work->rank));
}

SIMD_INLINE void count_row(const partner_block *block, bool packed, const uint32_t *list,
                           size_t size, vuint *row)
{
    bool known = size == 0 || is_same_for_all(block);
    if (packed && !known) {
        count_to_bytes(block->column->bits, list, size, row);
        return;
    }
    vuint start = (known ? (uint32_t)size : 0) * (packed ? 0x01010101 : 1) + (vuint){0};
    for (size_t i = 0; i < (packed ? GROUPS / 4 : GROUPS); i++)
        row[i] = start;
    if (!known)
        add_counts(block->column->bits, list, size, row);
}

static inline column_counts count_column(const partner_block *block, const encoded_gene *anchor)
{
    const binned_record *record = anchor->record;
    /* Packed counts must fit a byte, and their moment over the levels 16 bits. */
    bool packed = size_max(record->longest_list, anchor->n_missing) <= MOST_ROWS_A_BYTE &&
                  record->n_levels * block->column->largest_total <= UINT16_MAX;
    column_counts counts = {.cells = block->work->counts,
                            .n_levels = record->n_levels,
                            .unlisted = record->unlisted,
                            .packed = packed,
                            .has_missing = anchor->n_missing > 0,
                            .profile = anchor->profile};
    vuint *row = block->work->counts;
    for (size_t level = 0; level < counts.n_levels + counts.has_missing; level++) {
        if (level == counts.n_levels)
            count_row(block, counts.packed, anchor->missing, anchor->n_missing, row);
        else
            count_row(block, counts.packed, binned_samples(record, level),
                      level == counts.unlisted ? 0 : record->levels[level].size, row);
        row += counts.packed ? GROUPS / 4 : GROUPS;
    }
    return counts;
}

#endif
