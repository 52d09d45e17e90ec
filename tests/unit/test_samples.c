/* The sample table, filled from memory as a binding would, and the matching of names. */
#include <math.h>
#include <string.h>

#include "expression/builder.h"
#include "expression/match.h"
#include "grapnel/samples.h"
#include "support/check.h"

enum { N = 6 };

static grn_names names_of(const char *const *names)
{
    grn_error err;
    grn_names list = {0};
    for (; *names; names++)
        assert_ok(grn_names_add(&list, *names, SIZE_MAX, &err));
    return list;
}

static grn_expression labelled(void)
{
    grn_error err;
    grn_expression data = {.n_samples = N,
                           .genes = names_of((const char *[]){"A", NULL}),
                           .samples =
                               names_of((const char *[]){"a", "b", "c", "d", "e", "f", NULL})};
    grn_builder builder = {.data = &data};
    assert_ok(
        grn_builder_add(&builder, (grn_gene_cells){N, (double[]){1, 2, 3, 4, 5, 6}, NULL}, &err));
    assert_ok(grn_builder_finish(&builder, &err));
    const char *types[] = {"T", "B", "T, naive", NULL, "B", "T"};
    assert_ok(grn_frame_add_labels(&data.sample_table, "type", types, N, &err));
    assert_ok(grn_frame_add_numbers(&data.sample_table, "dose", (double[]){10, 2, 0.1F, 2, 10, 2},
                                    N, &err));
    grn_names clusters = names_of((const char *[]){"10", "9", "unused", NULL});
    assert_ok(grn_frame_add_codes(&data.sample_table, "cluster", &clusters,
                                  (int32_t[]){0, 1, 1, 1, 0, 1}, N, &err));
    grn_names_free(&clusters);
    return data;
}

static void assert_levels(const grn_factor *factor, const char *expected)
{
    assert_string_equal(grn_names_examples(&factor->levels, NULL, factor->levels.count).text,
                        expected);
}

static void a_column_is_a_factor_or_numbers(void **unused)
{
    (void)unused;
    grn_error err;
    grn_factor factor;
    double numbers[N];
    grn_expression data = labelled();
    assert_ok(grn_sample_factor(&data, "Dose", &factor, &err));
    assert_levels(&factor, "0.1, 2, 10");
    assert_memory_equal(factor.level_of, ((uint32_t[]){2, 1, 0, 1, 2, 1}), N * sizeof(uint32_t));
    assert_memory_equal(factor.sizes, ((size_t[]){1, 3, 2}), 3 * sizeof(size_t));
    grn_factor_free(&factor);
    assert_ok(grn_sample_factor(&data, "cluster", &factor, &err));
    assert_levels(&factor, "9, 10");
    grn_factor_free(&factor);
    assert_true(grn_sample_is_numeric(&data, "dose") && !grn_sample_is_numeric(&data, "cluster"));
    assert_ok(grn_sample_numbers(&data, "cluster", numbers, &err));
    assert_near(numbers[1], 9, 0);
    assert_int_equal(grn_sample_factor(&data, "type", &factor, &err), GRN_ERR_INPUT);
    assert_non_null(strstr(err.message, "missing for 1 of 6 samples (d)"));
    assert_int_equal(grn_sample_numbers(&data, "does", numbers, &err), GRN_ERR_INPUT);
    assert_non_null(strstr(err.message, "did you mean 'dose'?"));
    grn_expression_free(&data);
}

static void conditions_choose_a_subset(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"type=B,T", "a, b, e, f"},      {"type = T, naive,b", "b, c, e"},
        {"type!=B", "a, c, f"},          {"type=NA", "d"},
        {"type!=NA;dose<10", "b, c, f"}, {"dose<=0.1", "c"},
        {"dose=2.0;sample!=d", "b, f"},  {"cluster>9;", "a, e"}};
    grn_error err;
    grn_expression data = labelled(), subset;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        bool keep[N];
        assert_ok(grn_samples_where(&data, cases[i][0], keep, NULL, &err));
        assert_ok(grn_expression_subset(&data, keep, &subset, &err));
        assert_string_equal(grn_names_examples(&subset.samples, NULL, subset.n_samples).text,
                            cases[i][1]);
        for (size_t s = 0; s < subset.n_samples; s++) {
            int was = *grn_names_at(&subset.samples, s) - 'a';
            assert_near(subset.values[s], was + 1, 0);
            assert_near(subset.sample_table.columns[1].numbers[s],
                        data.sample_table.columns[1].numbers[was], 0);
        }
        grn_expression_free(&subset);
    }
    grn_expression_free(&data);
}

static void a_name_finds_its_best_match(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {{"ENSG00000141510", "ENSG00000141510.17"},
                                           {"ENSG00000141510.2", "ENSG00000141510.17"},
                                           {"myc", "MYC (4609)"},
                                           {"4609", "MYC (4609)"},
                                           {"MYC (1)", NULL},
                                           {"JUN", "JUN|3725"},
                                           {"HLA-A", "HLA.A"},
                                           {"Dl", "Dl"},
                                           {"dl", NULL},
                                           {"DL", NULL},
                                           {"AL627309.5", NULL},
                                           {"wt_1", "bam/WT_1.bam"}};
    grn_error err;
    grn_matcher matcher;
    grn_names known = names_of((const char *[]){"ENSG00000141510.17", "MYC (4609)", "JUN|3725",
                                                "HLA.A", "Dl", "AL627309.1", "bam/WT_1.bam", NULL});
    grn_names left_out = names_of((const char *[]){"dl", NULL});
    assert_ok(grn_matcher_init(&matcher, &known, &left_out, &err));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_int_equal(grn_matcher_find(&matcher, cases[i][0]),
                         cases[i][1] ? grn_names_find(&known, cases[i][1], SIZE_MAX)
                                     : GRN_NOT_FOUND);
    grn_matcher_free(&matcher);
    grn_names_free(&known);
    grn_names_free(&left_out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_column_is_a_factor_or_numbers),
        cmocka_unit_test(conditions_choose_a_subset),
        cmocka_unit_test(a_name_finds_its_best_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
