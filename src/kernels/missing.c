#include "kernels/missing.h"

#include "kernels/bit_count.h"

static void count_shared(const tile_task *task, void *bit_rows, uint32_t *shared)
{
    for (size_t first = 0; first < task->n_columns; first += BLOCK_GENES) {
        const encoded_gene *partners = task->columns + first;
        size_t count = size_min(BLOCK_GENES, task->n_columns - first);
        _Alignas(WIDEST_VECTOR) uint32_t observed[BLOCK_GENES] = {0};
        for (size_t gene = 0; gene < count; gene++) {
            observed[gene] = (uint32_t)task->n_samples - partners[gene].n_missing;
            flip_bits(bit_rows, gene, partners[gene].missing, partners[gene].n_missing);
        }
        /* A sample that both lack must be taken off only once. */
        for (size_t r = 0; r < task->n_rows; r++) {
            vuint *totals = (vuint *)(shared + r * GRN_TILE_COLUMNS + first);
            for (size_t group = 0; group < GROUPS; group++)
                totals[group] = ((vuint *)observed)[group] - task->rows[r].n_missing;
            add_counts(bit_rows, task->rows[r].missing, task->rows[r].n_missing, totals);
        }
        for (size_t gene = 0; gene < count; gene++)
            flip_bits(bit_rows, gene, partners[gene].missing, partners[gene].n_missing);
    }
}

SIMD_INLINE void rescale_lanes(float *values, const uint32_t *shared, size_t lanes,
                               const null_moments *nulls)
{
    vfloat value = {0}, mean = {0}, target = {0}, scale = {0}, per_knee = {0};
    memcpy(&value, values, lanes * sizeof *values);
    UNROLL for (size_t lane = 0; lane < LANES; lane++)
    {
        const null_moments *null = &nulls[shared[lane < lanes ? lane : 0]];
        mean[lane] = null->mean;
        target[lane] = null->target;
        scale[lane] = null->scale;
        per_knee[lane] = null->per_knee;
    }
    vfloat excess = v_abs(value) - mean,
           x = v_min(v_max(excess * per_knee, v_splat(0)), v_splat(99));
    vfloat doubt = 1.0F / (1.0F + x * x * x * x * x * x);
    vfloat moved = target + excess * (1.0F - (1.0F - scale) * doubt);
    /* A pair that showed no dependence at all is not given any. */
    value = v_select((moved > 0) & (value != 0), v_with_sign(moved, value), v_splat(0));
    memcpy(values, &value, lanes * sizeof *values);
}

static void rescale(float *values, const uint32_t *shared, size_t count, const null_moments *nulls)
{
    size_t at = 0;
    for (; at + LANES <= count; at += LANES)
        rescale_lanes(values + at, shared + at, LANES, nulls);
    if (at < count)
        rescale_lanes(values + at, shared + at, count - at, nulls);
}

const missing_kernel KERNEL_NAME(grn_missing) = {count_shared, rescale};
