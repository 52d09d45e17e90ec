/* Long greedy selections, with steps put off and without, against MRNET's definition. */
#include <math.h>
#include <string.h>

#include "core/random.h"
#include "network/packed_rows.h"
#include "support/check.h"

enum { SOURCES = 700, SIZE = 710, STRIDE = 768, FIRST = 696, TARGETS = 8 };

typedef struct {
    grn_selected selected[TARGETS * SOURCES];
    uint32_t counts[TARGETS];
} outcome;

/* The targets are hubs, so they select hundreds. Each odd source below 200 copies the one before,
 * and with few `levels` nearly all values tie. */
static float *make_mim(grn_pool *pool, double levels)
{
    grn_random random = grn_random_stream(1, "mim", 0);
    float *mim = GRN_NEW(pool, float, SIZE *STRIDE);
    for (size_t a = 0; a < SIZE; a++) {
        for (size_t b = 0; b < a; b++) {
            double value = round(grn_random_uniform(&random) * levels) / levels;
            value = a >= FIRST ? 0.45 + value / 8 : value;
            if (b < 200 && b % 2)
                value = mim[a * STRIDE + b - 1];
            else if (a < 200 && a % 2)
                value = mim[(a - 1) * STRIDE + b];
            mim[a * STRIDE + b] = mim[b * STRIDE + a] = (float)value;
        }
    }
    return mim;
}

static const outcome *select_for(grn_pool *pool, const float *mim, grn_network_settings settings,
                                 bool puts_off)
{
    grn_error err;
    grn_selector *selector;
    outcome *found = GRN_NEW(pool, outcome, 1);
    float *rows = memcpy(GRN_NEW(pool, float, SIZE *STRIDE), mim, SIZE * STRIDE * sizeof *mim);
    assert_ok(grn_selector_create(&settings, (grn_source_rows){rows, SIZE, SOURCES, STRIDE},
                                  &selector, &err));
    selector->puts_off = puts_off;
    grn_selector_summarize(selector, 0, SOURCES);
    grn_selector_pack(selector, 0, SOURCES);
    grn_selector_run(selector, FIRST, TARGETS, found->selected, found->counts);
    grn_selector_free(selector);
    return found;
}

/* Each pick must be the best that is left, and after the last nothing may score. */
static void check_picks(const float *mim, size_t target, const grn_selected *picks, size_t count)
{
    const double tolerance = 3e-6;
    double sums[SOURCES] = {0}, scores[SOURCES];
    bool is_taken[SIZE] = {0};
    is_taken[target] = true;
    for (size_t step = 0; step <= count; step++) {
        double best = 0;
        for (size_t i = 0; i < SOURCES; i++) {
            scores[i] = mim[target * STRIDE + i] - sums[i] / fmax(1, (double)step);
            best = !is_taken[i] && scores[i] > best ? scores[i] : best;
        }
        assert_near(step < count ? picks[step].score : 0, best, tolerance);
        if (step == count)
            return;
        size_t pick = picks[step].source;
        assert_near(scores[pick], best, tolerance);
        assert_false(is_taken[pick] || (pick < 200 && pick % 2 && !is_taken[pick - 1]));
        is_taken[pick] = true;
        for (size_t i = 0; i < SOURCES; i++)
            sums[i] += mim[pick * STRIDE + i];
    }
}

static void check_method(grn_network_settings settings, double levels)
{
    grn_pool pool = {0};
    const float *mim = make_mim(&pool, levels);
    const outcome *found = select_for(&pool, mim, settings, true);
    assert_memory_equal(found, select_for(&pool, mim, settings, false), sizeof *found);
    const grn_selected *picks = found->selected;
    for (size_t i = 0; i < TARGETS; picks += found->counts[i++]) {
        assert_true(found->counts[i] > 2 * EXACT_BELOW);
        if (settings.method == GRN_METHOD_MRNET)
            check_picks(mim, FIRST + i, picks, found->counts[i]);
    }
    grn_pool_free(&pool);
}

static void putting_steps_off_changes_no_pick(void **state)
{
    (void)state;
    for (grn_isa isa = GRN_ISA_PORTABLE; isa <= grn_isa_best(); isa++) {
        for (grn_method rule = GRN_METHOD_MRNET; rule <= GRN_METHOD_MRNETB; rule++) {
            check_method((grn_network_settings){rule, .isa = isa}, 1e6);
            check_method((grn_network_settings){rule, .isa = isa}, 3);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(putting_steps_off_changes_no_pick)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
