/* The vector layer against plain loops, for the instruction set that all processors of a kind have:
 * SSE2, or NEON. */
#include "kernels/lookup.h"
#include "support/check.h"

enum { TRIALS = 2000 };

static uint32_t next_word(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

static vuint next_words(uint64_t *state)
{
    vuint words = {0};
    for (int lane = 0; lane < LANES; lane++)
        words[lane] = next_word(state);
    return words;
}

static vfloat next_floats(uint64_t *state)
{
    return v_to_float((vint)(next_words(state) % 9)) - 4;
}

static void test_floats(void **unused)
{
    (void)unused;
    uint64_t state = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        vfloat a = next_floats(&state), b = next_floats(&state);
        float largest = -INFINITY;
        for (int lane = 0; lane < LANES; lane++) {
            largest = fmaxf(largest, a[lane]);
            assert_true(v_sqrt(v_abs(a))[lane] == sqrtf(fabsf(a[lane])));
        }
        assert_true(v_largest(a) == largest);
        (trial % 2 ? &a : &b)[0][trial / 2 % LANES] = NAN;
        for (int lane = 0; lane < LANES; lane++) {
            float found[] = {v_max(a, b)[lane], v_min(a, b)[lane]};
            float plain[] = {a[lane] > b[lane] ? a[lane] : b[lane],
                             a[lane] < b[lane] ? a[lane] : b[lane]};
            assert_memory_equal(found, plain, sizeof found);
            assert_int_equal(v_greater_bits(a, b) >> lane & 1, a[lane] > b[lane]);
        }
    }
}

static void test_bits(void **unused)
{
    (void)unused;
    uint64_t state = 2;
    assert_false(v_any((vuint){0}));
    for (int trial = 0; trial < TRIALS; trial++) {
        vuint a = next_words(&state), b = next_words(&state), c = next_words(&state), one = {0};
        vuint sum = c, carry = v_add_bits(&sum, a, b), high = a, low = b;
        v_exchange_bits(&high, &low, 0x0F0F0F0F + one, 4);
        one[trial % LANES] = 1U << trial / LANES % 32;
        assert_true(v_any(one));
        for (int lane = 0; lane < LANES; lane++) {
            assert_int_equal(sum[lane], (a ^ b ^ c)[lane]);
            assert_int_equal(carry[lane], ((a & b) | (a & c) | (b & c))[lane]);
            assert_int_equal(high[lane], (a[lane] & 0x0F0F0F0F) | (b[lane] << 4 & 0xF0F0F0F0));
            assert_int_equal(low[lane], (b[lane] & 0xF0F0F0F0) | (a[lane] >> 4 & 0x0F0F0F0F));
        }
    }
}

static void test_lookup(void **unused)
{
    (void)unused;
    uint64_t state = 3;
    uint32_t entries[LOOKUP_SIZE];
    lookup_table table;
    for (size_t i = 0; i < LOOKUP_SIZE; i++)
        entries[i] = next_word(&state);
    lookup_init(&table, entries);
    for (int trial = 0; trial < TRIALS; trial++) {
        const uint32_t limits[] = {LOOKUP_SIZE, LOOKUP_SHORT};
        vuint indices = next_words(&state) & (limits[trial % 2] - 1) * 0x01010101U, found[4];
        lookup_bytes(&table, indices, trial % 2, found);
        for (int i = 0; i < 4 * LANES; i++)
            assert_int_equal(found[i % 4][i / 4], entries[indices[i / 4] >> 8 * (i % 4) & 255]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_floats), cmocka_unit_test(test_bits),
                                       cmocka_unit_test(test_lookup)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
