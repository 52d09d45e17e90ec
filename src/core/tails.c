#include "core/tails.h"

#include <math.h>

#include "core/pool.h"
#include "core/sort.h"

/* lgamma itself writes to a global. */
static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

/* The regularised incomplete beta function, by its continued fraction and Lentz's method. It
 * converges quickly for x below (a + 1) / (a + b + 2). `rest` is 1 - x. */
static double incomplete_beta(double a, double b, double x, double rest)
{
    const double tiny = 1e-300;
    double fraction = 1, c = 1, d = 0;
    for (int step = 1; step < 100000; step++) {
        int half = step / 2;
        double m = half, top = step % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        double term = top * x / ((a + step - 1) * (a + step));
        d = 1 + term * d;
        d = 1 / (fabs(d) < tiny ? tiny : d);
        c = 1 + term / c;
        c = fabs(c) < tiny ? tiny : c;
        fraction *= c * d;
        if (fabs(c * d - 1) < 1e-14)
            break;
    }
    double log_beta = log_gamma(a) + log_gamma(b) - log_gamma(a + b);
    return exp(a * log(x) + b * log(rest) - log_beta) / (a * fraction);
}

double grn_student_tail(double t, double freedom)
{
    if (isnan(t) || !(freedom > 0))
        return NAN;
    if (t == 0 || isinf(t * t))
        return t == 0;
    double a = freedom / 2, x = freedom / (freedom + t * t), rest = t * t / (freedom + t * t);
    return x < (a + 1) / (a + 2.5) ? incomplete_beta(a, 0.5, x, rest)
                                   : 1 - incomplete_beta(0.5, a, rest, x);
}

grn_status grn_adjust_fdr(double *values, size_t count, grn_error *err)
{
    grn_pool pool = {0};
    grn_keyed *sorted = GRN_NEW(&pool, grn_keyed, 2 * count);
    grn_status status = grn_pool_status(&pool, err);
    size_t n_tests = status == GRN_OK ? grn_sort_values(values, count, sorted) : 0;
    double least = 1;
    for (size_t rank = n_tests; rank > 0; rank--) {
        double *value = &values[sorted[rank - 1].item];
        *value = least = fmin(least, *value * (double)n_tests / (double)rank);
    }
    grn_pool_free(&pool);
    return status;
}
