#include "kernels/regression.h"

#include "kernels/simd.h"

enum { DOUBLES = LANES / 2, VECTORS = 3 };

/* Sweeps out one row after another, which leaves the inverse with its sign turned. */
static size_t invert(double *matrix, size_t n, double *restrict spare)
{
    for (size_t k = 0; k < n; k++) {
        double pivot = matrix[k * n + k];
        if (!(pivot > 1e-9))
            return k;
        for (size_t i = 0; i < n; i++)
            spare[i] = i < k ? matrix[k * n + i] : matrix[i * n + k];
        for (size_t i = 0; i < n; i++) {
            double share = spare[i] / pivot, *restrict row = matrix + i * n;
            for (size_t j = 0; j <= i; j++)
                row[j] -= share * spare[j];
        }
        for (size_t i = 0; i < n; i++)
            matrix[i < k ? k * n + i : i * n + k] = spare[i] / pivot;
        matrix[k * n + k] = -1 / pivot;
    }
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            matrix[j * n + i] = matrix[i * n + j] = -matrix[i * n + j];
    return n;
}

static void solve_block(const double *rows, size_t n, const double *strip, double *solved)
{
    vdouble sums[SOLVED_ROWS][VECTORS] = {{{0}}};
    for (size_t j = 0; j < n; j++) {
        const vdouble *samples = (const vdouble *)(strip + j * SOLVED_SAMPLES);
        UNROLL for (size_t r = 0; r < SOLVED_ROWS; r++)
        {
            UNROLL for (size_t v = 0; v < VECTORS; v++) sums[r][v] += rows[r * n + j] * samples[v];
        }
    }
    UNROLL for (size_t r = 0; r < SOLVED_ROWS; r++)
    {
        UNROLL for (size_t v = 0; v < VECTORS; v++)((vdouble *)(solved + r * SOLVED_SAMPLES))[v] =
            sums[r][v];
    }
}

static void solve(const double *inverse, size_t n, const double *strip, double *solved)
{
    for (size_t row = 0; row < n; row += SOLVED_ROWS)
        for (size_t s = 0; s < SOLVED_SAMPLES; s += (size_t)VECTORS * DOUBLES)
            solve_block(inverse + row * n, n, strip + s, solved + row * SOLVED_SAMPLES + s);
}

const regression_kernel KERNEL_NAME(grn_regression) = {invert, solve};
