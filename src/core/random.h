/* Counter-based random streams (Philox 4x64-10). A stream is named by a seed, a purpose and an
 * index, never by a rank, so that results do not depend on how work is shared out. */
#ifndef CORE_RANDOM_H
#define CORE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

enum { GRN_RANDOM_BATCH = 16 };

/* Plain data: a copy goes on from the same place. */
typedef struct {
    uint64_t seed, purpose, index;
    uint64_t drawn; /* Words used so far. */
    uint64_t batch[GRN_RANDOM_BATCH];
} grn_random;

/* `purpose` is any fixed word, such as "chain", that keeps one use apart from the others. */
grn_random grn_random_stream(uint64_t seed, const char *purpose, uint64_t index);
/* Used by grn_random_bits. */
void grn_random_refill(grn_random *random);

static inline uint64_t grn_random_bits(grn_random *random)
{
    if (random->drawn % GRN_RANDOM_BATCH == 0)
        grn_random_refill(random);
    return random->batch[random->drawn++ % GRN_RANDOM_BATCH];
}

/* Uniform on the open interval (0, 1). */
static inline double grn_random_uniform(grn_random *random)
{
    return ((double)(int64_t)(grn_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

/* Uniform on 0..count-1, with a bias below count / 2^64. */
static inline size_t grn_random_below(grn_random *random, size_t count)
{
    return (size_t)(__extension__(unsigned __int128) grn_random_bits(random) * count >> 64);
}

double grn_random_normal(grn_random *random);
/* With scale 1, and any positive shape. */
double grn_random_gamma(grn_random *random, double shape);
void grn_random_shuffle(grn_random *random, uint32_t *items, size_t count);

#endif
