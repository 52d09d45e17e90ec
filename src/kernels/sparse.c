#include "kernels/sparse.h"

#include "kernels/simd.h"

/* Common columns lie in panels, each [length][PANEL], whose sums stay in registers. */
enum { VECTORS = 8, PANEL = VECTORS * LANES / 2 };
/* Lists are padded to whole steps with a spare slot, which makes their ends easier to predict. */
enum { STEP = 4 };

typedef uint64_t vpairs SIMD_TYPE;

static void clear(sparse_columns *columns)
{
    memset(columns->common, 0,
           round_up(columns->n_common, PANEL) * columns->length * sizeof(terms));
    memset(columns->counts, 0, sizeof columns->counts);
}

static void put(sparse_columns *columns, uint32_t slot, const entry *cells, size_t count)
{
    terms *common = columns->common + slot / PANEL * PANEL * columns->length + slot % PANEL;
    entry *by_sample = columns->by_sample;
    if (slot < columns->n_common)
        for (const entry *cell = cells; cell < cells + count; cell++)
            common[cell->place * PANEL] = cell->terms;
    else
        for (const entry *cell = cells; cell < cells + count; cell++)
            by_sample[cell->place * SPARSE_SLOTS + columns->counts[cell->place]++] =
                (entry){cell->terms, slot};
}

SIMD_INLINE void add_panel(const terms *panel, const entry *cell, const entry *end, terms *out)
{
    vfloat sums[VECTORS];
    UNROLL for (size_t i = 0; i < VECTORS; i++) sums[i] = v_splat(0);
    for (; cell < end; cell++) {
        uint64_t both;
        memcpy(&both, &cell->terms, sizeof both);
        vfloat own = (vfloat)(both + (vpairs){0});
        const vfloat *others = (const vfloat *)(panel + cell->place * PANEL);
        UNROLL for (size_t i = 0; i < VECTORS; i++) sums[i] += own * others[i];
    }
    UNROLL for (size_t i = 0; i < VECTORS; i++)((vfloat *)out)[i] += sums[i];
}

static void add_listed(const sparse_columns *columns, const entry *cell, const entry *last,
                       terms *sums)
{
    for (const entry *by_sample = columns->by_sample; cell < last; cell++) {
        const entry *other = by_sample + cell->place * SPARSE_SLOTS;
        const terms own = cell->terms;
        for (const entry *end = other + columns->counts[cell->place]; other < end; other += STEP)
            UNROLL for (size_t i = 0; i < STEP; i++) sums[other[i].place] += own * other[i].terms;
    }
}

static void add(sparse_columns *columns, const entry *cells, const size_t *starts, size_t n_rows,
                terms *sums)
{
    for (size_t slot = 0; slot < columns->n_common; slot += PANEL)
        for (size_t r = 0; r < n_rows; r++)
            add_panel(columns->common + slot * columns->length, cells + starts[r],
                      cells + starts[r + 1], sums + r * SPARSE_SLOTS + slot);
    for (size_t sample = 0; sample < columns->length; sample++)
        for (size_t i = 0; i < STEP; i++)
            columns->by_sample[sample * SPARSE_SLOTS + columns->counts[sample] + i] =
                (entry){{0, 0}, GRN_TILE_COLUMNS};
    for (size_t r = 0; r < n_rows; r++)
        add_listed(columns, cells + starts[r], cells + starts[r + 1], sums + r * SPARSE_SLOTS);
}

const sparse_kernel KERNEL_NAME(grn_sparse) = {clear, put, add};
