#include <math.h>

#include "simulate/simulate.h"

static double by_inversion(grn_random *random, double mean)
{
    double left = grn_random_uniform(random), mass = exp(-mean), count = 0;
    while (left > mass && mass > 0) {
        left -= mass;
        mass *= mean / ++count;
    }
    return count;
}

/* Hörmann's transformed rejection, which holds for a mean of 10 or more. */
static double by_rejection(grn_random *random, double mean)
{
    double b = 0.931 + 2.53 * sqrt(mean), a = 0.02483 * b - 0.059;
    double hat_scale = 1.1239 + 1.1328 / (b - 3.4), squeeze = 0.9277 - 3.6224 / (b - 2);
    for (;;) {
        double u = grn_random_uniform(random) - 0.5, v = grn_random_uniform(random);
        double margin = 0.5 - fabs(u), count = floor((2 * a / margin + b) * u + mean + 0.43);
        if (margin >= 0.07 && v <= squeeze)
            return count;
        int unused;
        if (count >= 0 && log(v * hat_scale / (a / (margin * margin) + b)) <=
                              count * log(mean) - mean - lgamma_r(count + 1, &unused))
            return count;
    }
}

double grn_random_poisson(grn_random *random, double mean)
{
    return mean < 10 ? by_inversion(random, mean) : by_rejection(random, mean);
}
