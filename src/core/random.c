#include "core/random.h"

#include <Random123/philox.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

grn_random grn_random_stream(uint64_t seed, const char *purpose, uint64_t index)
{
    return (grn_random){
        .seed = seed, .purpose = XXH64(purpose, strlen(purpose), 0), .index = index};
}

void grn_random_refill(grn_random *random)
{
    philox4x64_key_t key = {{random->seed, random->purpose}};
    for (size_t word = 0; word < GRN_RANDOM_BATCH; word += 4) {
        philox4x64_ctr_t counter = {{(random->drawn + word) / 4, random->index, 0, 0}};
        philox4x64_ctr_t block = philox4x64(counter, key);
        memcpy(random->batch + word, block.v, sizeof block.v);
    }
}

/* Marsaglia's polar method. The second value is dropped, so the stream holds no other state. */
double grn_random_normal(grn_random *random)
{
    for (;;) {
        double x = 2 * grn_random_uniform(random) - 1, y = 2 * grn_random_uniform(random) - 1;
        double radius = x * x + y * y;
        if (radius < 1)
            return x * sqrt(-2 * log(radius) / radius);
    }
}

/* Marsaglia and Tsang (2000). */
double grn_random_gamma(grn_random *random, double shape)
{
    double shrink = shape < 1 ? pow(grn_random_uniform(random), 1 / shape) : 1;
    double centre = shape + (shape < 1) - 1.0 / 3, spread = 1 / sqrt(9 * centre);
    for (;;) {
        double x = grn_random_normal(random), root = 1 + spread * x, cube = root * root * root;
        double uniform = grn_random_uniform(random);
        if (root > 0 && (uniform < 1 - 0.0331 * x * x * x * x ||
                         log(uniform) < x * x / 2 + centre * (1 - cube + log(cube))))
            return centre * cube * shrink;
    }
}

void grn_random_shuffle(grn_random *random, uint32_t *items, size_t count)
{
    for (size_t left = count; left > 1; left--) {
        size_t pick = grn_random_below(random, left);
        uint32_t item = items[pick];
        items[pick] = items[left - 1];
        items[left - 1] = item;
    }
}
