#include "activity/markers.h"

#include <math.h>
#include <string.h>

#include "core/format.h"
#include "core/sort.h"
#include "core/tails.h"

static moments joined(moments a, moments b)
{
    double count = a.count + b.count, gap = b.mean - a.mean;
    if (a.count == 0 || b.count == 0)
        return a.count == 0 ? b : a;
    return (moments){count, a.mean + gap * b.count / count,
                     a.squares + b.squares + gap * gap * a.count * b.count / count};
}

static moments without(moments all, moments part)
{
    double count = all.count - part.count;
    if (count == 0)
        return (moments){0, NAN, 0};
    double mean = all.mean + (all.mean - part.mean) * part.count / count, gap = part.mean - mean;
    return (moments){
        count, mean,
        fmax(0, all.squares - part.squares - gap * gap * part.count * count / all.count)};
}

static moments moments_of(const double *values, size_t count)
{
    moments found = {0};
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            found = joined(found, (moments){1, values[i], 0});
    return found;
}

static double tail_of(double gap, double variance, double freedom)
{
    return gap == 0 ? 1 : grn_student_tail(gap / sqrt(variance), freedom);
}

/* The more cautious of Welch's test and Student's. Activities are skewed, so Welch's alone would
 * trust a small group that happens to hold no high value. */
static double compare_apart(moments a, moments b)
{
    if (a.count < 2 || b.count < 2)
        return NAN;
    double of_a = a.squares / (a.count - 1) / a.count, of_b = b.squares / (b.count - 1) / b.count;
    double all = a.count + b.count - 2, gap = a.mean - b.mean;
    double freedom =
        (of_a + of_b) * (of_a + of_b) / (of_a * of_a / (a.count - 1) + of_b * of_b / (b.count - 1));
    return fmax(tail_of(gap, of_a + of_b, freedom),
                tail_of(gap, (a.squares + b.squares) / all * (1 / a.count + 1 / b.count), all));
}

/* Each donor's pull on the difference is one draw. With all donors on both sides, this is the
 * paired t-test. */
static double compare_donors(const marker_test *test, double *effect)
{
    size_t n = test->donors.levels.count, n_on_both = 0;
    moments a = moments_of(test->inside, n), b = moments_of(test->outside, n);
    *effect = a.count > 0 && b.count > 0 ? a.mean - b.mean : NAN;
    if (a.count < 2 || b.count < 2)
        return NAN;
    double variance = 0, of_a = 1 / sqrt(a.count * (a.count - 1)),
           of_b = 1 / sqrt(b.count * (b.count - 1));
    for (size_t donor = 0; donor < n; donor++) {
        double inside = test->inside[donor], outside = test->outside[donor];
        double pull = (isnan(inside) ? 0 : (inside - a.mean) * of_a) -
                      (isnan(outside) ? 0 : (outside - b.mean) * of_b);
        variance += pull * pull;
        n_on_both += !isnan(inside) && !isnan(outside);
    }
    return n_on_both ? tail_of(*effect, variance, fmin(a.count, b.count) - 1) : compare_apart(a, b);
}

static void measure_units(const marker_test *test, const float *activity)
{
    memset(test->units, 0, test->n_units * sizeof *test->units);
    for (size_t s = 0; s < test->n_samples; s++) {
        if (test->unit_of[s] == GRN_NO_LEVEL || isnan(activity[s]))
            continue;
        test->units[test->unit_of[s]].count++;
        test->units[test->unit_of[s]].mean += activity[s];
    }
    for (moments *unit = test->units; unit < test->units + test->n_units; unit++)
        unit->mean /= unit->count;
    for (size_t s = 0; s < test->n_samples && !test->donors.level_of; s++) {
        if (test->unit_of[s] == GRN_NO_LEVEL || isnan(activity[s]))
            continue;
        moments *unit = &test->units[test->unit_of[s]];
        unit->squares += (activity[s] - unit->mean) * (activity[s] - unit->mean);
    }
}

static void test_by_sample(const marker_test *test, double *effects, double *p_values)
{
    moments all = {0};
    for (size_t unit = 0; unit < test->n_units; unit++)
        all = joined(all, test->units[unit]);
    for (size_t group = 0; group < test->n_units; group++) {
        moments rest = without(all, test->units[group]);
        effects[group] = test->units[group].mean - rest.mean;
        p_values[group] = compare_apart(test->units[group], rest);
    }
}

static void test_by_donor(const marker_test *test, double *effects, double *p_values)
{
    size_t n_donors = test->donors.levels.count;
    for (size_t donor = 0; donor < n_donors; donor++)
        test->of_donor[donor] = (moments){0, NAN, 0};
    for (size_t unit = 0; unit < test->n_units; unit++)
        test->of_donor[test->donor_of[unit]] =
            joined(test->of_donor[test->donor_of[unit]], test->units[unit]);
    for (size_t group = 0; group < test->groups.levels.count; group++) {
        for (size_t donor = 0; donor < n_donors; donor++) {
            test->inside[donor] = NAN;
            test->outside[donor] = test->of_donor[donor].mean;
        }
        for (size_t unit = test->first_unit[group]; unit < test->first_unit[group + 1]; unit++) {
            size_t donor = test->donor_of[unit];
            if (test->units[unit].count == 0)
                continue;
            test->inside[donor] = test->units[unit].mean;
            test->outside[donor] = without(test->of_donor[donor], test->units[unit]).mean;
        }
        p_values[group] = compare_donors(test, &effects[group]);
    }
}

void markers_test(const marker_test *test, const float *activity, double *effects, double *p_values)
{
    measure_units(test, activity);
    (test->donors.level_of ? test_by_donor : test_by_sample)(test, effects, p_values);
}

static void number_units(marker_test *test, grn_keyed *sorted, size_t *n_labelled)
{
    size_t count = 0;
    for (size_t s = 0; s < test->n_samples; s++) {
        uint32_t group = test->groups.level_of[s];
        uint32_t donor = test->donors.level_of ? test->donors.level_of[s] : 0;
        test->unit_of[s] = GRN_NO_LEVEL;
        if (group != GRN_NO_LEVEL && donor != GRN_NO_LEVEL)
            sorted[count++] = (grn_keyed){(uint64_t)group << 32 | donor, .item = (uint32_t)s};
    }
    grn_sort_keyed(sorted, count, sorted + count);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || sorted[i].key != sorted[i - 1].key) {
            test->donor_of[test->n_units++] = (uint32_t)sorted[i].key;
            test->first_unit[(sorted[i].key >> 32) + 1]++;
        }
        test->unit_of[sorted[i].item] = (uint32_t)test->n_units - 1;
    }
    for (size_t group = 0; group < test->groups.levels.count; group++)
        test->first_unit[group + 1] += test->first_unit[group];
    *n_labelled = count;
}

/* Tests an activity of 0 throughout, which finds the groups that lack replicates. */
static grn_status check_replicates(const job *run, marker_test *test, grn_error *err)
{
    size_t n_groups = test->groups.levels.count, n_lone = 0;
    float *zeros = GRN_NEW(&test->pool, float, test->n_samples);
    double *found = GRN_NEW(&test->pool, double, 2 * n_groups);
    uint32_t *lone = GRN_NEW(&test->pool, uint32_t, n_groups);
    GRN_OR_RETURN(grn_pool_status(&test->pool, err));
    markers_test(test, zeros, found + n_groups, found);
    for (uint32_t group = 0; group < n_groups; group++)
        if (isnan(found[group]))
            lone[n_lone++] = group;
    const char *replicates = test->donors.level_of ? "donors" : "samples";
    grn_name_examples named = grn_names_examples(&test->groups.levels, lone, n_lone);
    if (n_lone == n_groups)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "--by %s: none of its %s groups (%s) can be tested: that takes two %s in "
                        "the group and two outside it",
                        run->options.groups_by, grn_describe_count(n_groups).text, named.text,
                        replicates);
    if (n_lone > 0)
        grn_warn(&run->notes,
                 "no q-values for %s: a test takes two %s in the group and two outside", named.text,
                 replicates);
    return GRN_OK;
}

grn_status markers_begin(const job *run, const grn_expression *data, marker_test *test,
                         grn_error *err)
{
    enum { MANY_SAMPLES = 1000 };
    const options *values = &run->options;
    size_t m = test->n_samples = data->n_samples, n_labelled;
    GRN_OR_RETURN(grn_sample_factor_with_gaps(data, values->groups_by, &test->groups, err));
    if (values->donors)
        GRN_OR_RETURN(grn_sample_factor_with_gaps(data, values->donors, &test->donors, err));
    size_t n_donors = test->donors.levels.count;
    test->unit_of = GRN_NEW(&test->pool, uint32_t, m);
    test->donor_of = GRN_NEW(&test->pool, uint32_t, m);
    test->first_unit = GRN_NEW(&test->pool, size_t, test->groups.levels.count + 1);
    test->units = GRN_NEW(&test->pool, moments, m);
    test->of_donor = GRN_NEW(&test->pool, moments, n_donors);
    test->inside = GRN_NEW(&test->pool, double, n_donors);
    test->outside = GRN_NEW(&test->pool, double, n_donors);
    grn_keyed *sorted = GRN_NEW(&test->pool, grn_keyed, 2 * m);
    GRN_OR_RETURN(grn_pool_status(&test->pool, err));
    number_units(test, sorted, &n_labelled);
    GRN_OR_RETURN(check_replicates(run, test, err));
    if (n_labelled < m)
        grn_warn(&run->notes, "%s samples lack a label, and are in no test",
                 grn_describe_count(m - n_labelled).text);
    if (values->donors)
        grn_note(&run->notes, "each of %s donors counts as one replicate",
                 grn_describe_count(n_donors).text);
    else if (m >= MANY_SAMPLES)
        grn_note(&run->notes, "each sample counts as a replicate; if they are cells, --donors "
                              "gives q-values that hold for other donors");
    return GRN_OK;
}

void markers_free(marker_test *test)
{
    grn_factor_free(&test->groups);
    grn_factor_free(&test->donors);
    grn_pool_free(&test->pool);
}
