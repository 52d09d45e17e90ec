#include "kernels/correlation.h"

#include "kernels/functions.h"

enum { AT_ONCE = 4, DOUBLES = LANES / 2 };

static void add_weighted(const float *panel, const chunk_list *list, float *sums)
{
    for (size_t first = 0; first < PANEL_GENES; first += AT_ONCE * LANES) {
        vfloat sum[AT_ONCE] = {{0}};
        for (size_t i = 0; i < list->count; i++) {
            const float *row =
                panel + (list->samples[i] - list->first_sample) * PANEL_GENES + first;
            UNROLL for (size_t k = 0; k < AT_ONCE; k++)
            {
                sum[k] += list->weights[i] * ((const vfloat *)row)[k];
            }
        }
        UNROLL for (size_t k = 0; k < AT_ONCE; k++)((vfloat *)(sums + first))[k] += sum[k];
    }
}

static void add_moments(const float *panel, const chunk_list *list, float *sums, float *squares)
{
    for (size_t first = 0; first < PANEL_GENES; first += AT_ONCE * LANES) {
        vfloat sum[AT_ONCE] = {{0}}, square[AT_ONCE] = {{0}};
        for (size_t i = 0; i < list->count; i++) {
            const float *row =
                panel + (list->samples[i] - list->first_sample) * PANEL_GENES + first;
            UNROLL for (size_t k = 0; k < AT_ONCE; k++)
            {
                vfloat value = v_in_register(((const vfloat *)row)[k]);
                sum[k] += value;
                square[k] += value * value;
            }
        }
        UNROLL for (size_t k = 0; k < AT_ONCE; k++)
        {
            ((vfloat *)(sums + first))[k] += sum[k];
            ((vfloat *)(squares + first))[k] += square[k];
        }
    }
}

/* Each gene sums to 0 and its squares to 1 over its own samples, so the sums over the shared
 * ones follow from what is lost. Returns the smaller of the variances that remain. */
SIMD_INLINE vfloat restrict_to_shared(vfloat *r, size_t at, const uint32_t *shared, lost_sums x,
                                      lost_sums y)
{
    vfloat per_sample = 1.0F / v_max(v_to_float(*(const vint *)(shared + at)), v_splat(1));
    vfloat x_sum = *(vfloat *)(x.sums + at), y_sum = *(vfloat *)(y.sums + at);
    vfloat x_variance = 1.0F - *(vfloat *)(x.squares + at) - x_sum * x_sum * per_sample;
    vfloat y_variance = 1.0F - *(vfloat *)(y.squares + at) - y_sum * y_sum * per_sample;
    *r = (*r - x_sum * y_sum * per_sample) / v_sqrt(v_max(x_variance * y_variance, v_splat(1e-9F)));
    return v_min(x_variance, y_variance);
}

static bool to_information(const tile_task *task, lost_sums of_rows, lost_sums of_columns)
{
    vint any_unsure = {0};
    for (size_t row = 0; row < task->n_rows; row++) {
        for (size_t column = 0; column < task->n_columns; column += LANES) {
            size_t at = row * GRN_TILE_COLUMNS + column;
            vfloat r = *(vfloat *)(task->out + at), kept = v_splat(1);
            if (task->shared)
                kept = restrict_to_shared(&r, at, task->shared, of_rows, of_columns);
            /* The sums are good to about 3e-7, and the error in MI is that over this. */
            vint unsure = (kept * (1.0F - r * r) < 0.1F) | (kept < 0.1F);
            any_unsure |= unsure;
            *(vfloat *)(task->out + at) = v_select(unsure, v_splat(CORRELATION_UNSURE),
                                                   task->keeps_correlation ? r : v_information(r));
        }
    }
    return v_any((vuint)any_unsure);
}

static void partial_information(const tile_task *task, const float *explained, const float *of_rows,
                                const float *of_columns)
{
    for (size_t row = 0; row < task->n_rows; row++) {
        for (size_t column = 0; column < task->n_columns; column += LANES) {
            size_t at = row * GRN_TILE_COLUMNS + column;
            vfloat left = *(vfloat *)(task->out + at) - *(const vfloat *)(explained + at);
            *(vfloat *)(task->out + at) =
                v_information(left * of_rows[row] * *(const vfloat *)(of_columns + column));
        }
    }
}

static void robust_information(const tile_task *task, const float *explained, const float *squares,
                               const float *variances, float *errors)
{
    float m = (float)task->n_samples;
    _Alignas(SIMD_BYTES) float observed[GRN_TILE_COLUMNS] = {0};
    for (size_t column = 0; column < task->n_columns; column++)
        observed[column] = m - (float)task->columns[column].n_missing;
    for (size_t row = 0; row < task->n_rows; row++) {
        for (size_t column = 0; column < task->n_columns; column += LANES) {
            size_t at = row * GRN_TILE_COLUMNS + column;
            vfloat r = *(vfloat *)(task->out + at) - *(const vfloat *)(explained + at);
            vfloat n = v_splat(m), seen = *(const vfloat *)(squares + at);
            if (task->shared) { /* The genes have unit length over their own samples. */
                n = v_max(v_to_float(*(const vint *)(task->shared + at)), v_splat(1));
                vfloat gain = (m - (float)task->rows[row].n_missing) *
                              *(vfloat *)(observed + column) / (n * n);
                r *= v_sqrt(gain);
                seen *= gain;
            }
            vfloat expected = v_max(m * *(const vfloat *)(variances + at), v_splat(1));
            if (errors) {
                *(vfloat *)(errors + at) = v_max(n * seen, expected) / n;
                *(vfloat *)(task->out + at) = v_max(v_min(r, v_splat(1)), v_splat(-1));
                continue;
            }
            /* Normal genes show 2 r^2 more than the variance, give or take their sampling error. */
            seen = n * seen - (2.0F + 20.0F / v_sqrt(n)) * r * r;
            *(vfloat *)(task->out + at) = v_information(r / v_sqrt(v_max(seen, expected)));
        }
    }
}

/* Sums about a shared sample, so that a gene that is constant there has a variance of exactly 0. */
static double exact(const double *x, const double *y, size_t count)
{
    size_t first = 0;
    while (first < count && isnan(x[first] + y[first]))
        first++;
    enum { N, X, Y, XX, YY, XY, SUMS };
    vdouble sums[SUMS] = {{0}};
    for (size_t i = first; i < count; i += DOUBLES) {
        vdouble a = NAN + (vdouble){0}, b = a;
        if (i + DOUBLES <= count) {
            a = *(const vdouble *)(x + i);
            b = *(const vdouble *)(y + i);
        } else {
            memcpy(&a, x + i, (count - i) * sizeof *x);
            memcpy(&b, y + i, (count - i) * sizeof *y);
        }
        vint both = (vint)(a + b <= INFINITY);
        a = (vdouble)((vint)(a - x[first]) & both);
        b = (vdouble)((vint)(b - y[first]) & both);
        sums[N] += (vdouble)((vint)(1 + (vdouble){0}) & both);
        sums[X] += a;
        sums[Y] += b;
        sums[XX] += a * a;
        sums[YY] += b * b;
        sums[XY] += a * b;
    }
    double s[SUMS] = {0};
    for (int k = 0; k < SUMS; k++)
        for (int lane = 0; lane < DOUBLES; lane++)
            s[k] += sums[k][lane];
    double x_variance = s[XX] - s[X] * s[X] / s[N], y_variance = s[YY] - s[Y] * s[Y] / s[N];
    if (!(x_variance > 0 && y_variance > 0))
        return 0;
    return (s[XY] - s[X] * s[Y] / s[N]) / (sqrt(x_variance) * sqrt(y_variance));
}

const correlation_kernel KERNEL_NAME(grn_correlation) = {
    add_weighted, add_moments, to_information, partial_information, robust_information, exact};
