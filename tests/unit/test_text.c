/* Records, cells and square matrices. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/format.h"
#include "core/random.h"
#include "support/check.h"
#include "support/text.h"
#include "text/dataset.h"

/* Shows each record as "line:field|field". */
static void check_records(const char *bytes, const char *expected)
{
    for (size_t piece = 1; piece < 1000; piece *= 7) {
        grn_error err;
        grn_records records;
        memory_text text = {bytes, strlen(bytes), piece};
        char shown[256] = "", *end = shown;
        assert_ok(grn_records_open(&records, memory_source(&text), GRN_TEXT_TABLE, &err));
        do {
            assert_ok(grn_records_next(&records, &err));
            for (size_t i = 0; i < records.n_fields; i++)
                end += i ? sprintf(end, "|%s", records.fields[i].text)
                         : sprintf(end, " %zu:%s", records.line, records.fields[i].text);
        } while (records.n_fields > 0);
        assert_string_equal(shown, expected);
        grn_records_close(&records);
    }
}

static void records_are_found_in_every_dialect(void **state)
{
    (void)state;
    check_records("", "");
    check_records("a b\tc\nd\t1,5", " 1:a b|c 2:d|1,5");
    check_records("\xef\xbb\xbf"
                  "a, b\r\n,\r\n# note\r\nc, 1,,\r\n",
                  " 1:a|b 4:c|1");
    check_records("a;b\rc;1,5\r", " 1:a|b 2:c|1,5");
    check_records("  a   b\n c \t 1\n", " 1:a|b 2:c|1");
    check_records("A title\n\na,b\nc,1\nd,2\n", " 3:a|b 4:c|1 5:d|2");
    check_records("\"a,\"\"x\"\"\",\"b\nc\"\nd,1\ne,2\n", " 1:a,\"x\"|b\nc 3:d|1 4:e|2");
    check_records("\"a\t1\n5\" b\t2\n", " 1:\"a|1 2:5\" b|2");
    check_records("'=a\t'b\n#N/A\t1\n", " 1:=a|'b 2:#N/A|1");
}

/* Lines straddle the reader's window many times over. */
static void written_fields_read_back(void **state)
{
    (void)state;
    enum { N_NAMES = 150000 };
    grn_error err;
    grn_names names = {0};
    grn_random random = grn_random_stream(1, "names", 0);
    char *bytes = malloc((size_t)N_NAMES * 20), *end = bytes;
    for (size_t i = 0; i < N_NAMES; i++) {
        char name[8] = "";
        for (size_t at = 0; at < 6; at++)
            name[at] = "ab\"'=@,;\t\n #"[grn_random_below(&random, at % 5 && i > 300 ? 12 : 6)];
        assert_ok(grn_names_add(&names, name, sizeof name, &err));
        end = grn_format_field(end, name, ',');
        *end++ = i % 3 == 2 ? '\n' : ',';
    }
    grn_records records;
    memory_text text = {bytes, (size_t)(end - bytes), 65521};
    assert_ok(grn_records_open(&records, memory_source(&text), GRN_TEXT_TABLE, &err));
    for (size_t i = 0; i < N_NAMES; i++) {
        if (i % 3 == 0)
            assert_ok(grn_records_next(&records, &err));
        assert_int_equal(records.n_fields, 3);
        assert_string_equal(records.fields[i % 3].text, grn_names_at(&names, i));
    }
    grn_records_close(&records);
    grn_names_free(&names);
    free(bytes);
}

static void cells_are_told_apart(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        char decimal;
        grn_cell kind;
        double value;
    } cases[] = {
        {"+1.5E2", 0, GRN_CELL_NUMBER, 150},
        {"1,5", 0, GRN_CELL_NUMBER, 1.5},
        {"1,234", 0, GRN_CELL_AMBIGUOUS, 0},
        {"1,234", '.', GRN_CELL_NUMBER, 1234},
        {"1,234", ',', GRN_CELL_NUMBER, 1.234},
        {"1.234,5", 0, GRN_CELL_NUMBER, 1234.5},
        {"1,5", '.', GRN_CELL_AMBIGUOUS, 0},
        {"1 234 567", 0, GRN_CELL_NUMBER, 1234567},
        {"\xe2\x88\x92.5", 0, GRN_CELL_NUMBER, -0.5},
        {"1e-999", 0, GRN_CELL_NUMBER, 0},
        {"1e999", 0, GRN_CELL_INFINITE, 0},
        {"-Inf", 0, GRN_CELL_INFINITE, 0},
        {"nan", 0, GRN_CELL_MISSING, 0},
        {"NULL", 0, GRN_CELL_MISSING, 0},
        {"?", 0, GRN_CELL_MISSING, 0},
        {"None", 0, GRN_CELL_TEXT, 0},
        {"1.2.3", 0, GRN_CELL_TEXT, 0},
        {"--1", 0, GRN_CELL_TEXT, 0},
        {"0x10", 0, GRN_CELL_TEXT, 0},
        {"1 23", 0, GRN_CELL_TEXT, 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double value;
        grn_field field = {cases[i].text, strlen(cases[i].text)};
        assert_int_equal(grn_cell_read(field, cases[i].decimal, &value), cases[i].kind);
        assert_true(cases[i].kind == GRN_CELL_NUMBER ? value == cases[i].value : isnan(value));
    }
}

static char *write_digits(char *out, size_t count, grn_random *random)
{
    while (count-- > 0)
        *out++ = (char)('0' + grn_random_below(random, 10));
    return out;
}

static char *write_number(char *out, grn_random *random)
{
    if (grn_random_below(random, 2))
        return stpcpy(out, "0");
    out = stpcpy(out, grn_random_below(random, 3) ? "" : "-");
    out = write_digits(out, 1 + grn_random_below(random, 10), random);
    if (grn_random_below(random, 3))
        out = write_digits(stpcpy(out, "."), grn_random_below(random, 11), random);
    if (grn_random_below(random, 9) == 0)
        out = write_digits(stpcpy(out, "e-"), 2, random);
    *out = '\0';
    return out;
}

static void numbers_match_strtod_to_the_bit(void **state)
{
    (void)state;
    enum { ROWS = 2000, COLUMNS = 13, CELLS = ROWS * COLUMNS };
    grn_error err;
    grn_random random = grn_random_stream(2, "numbers", 0);
    double *expected = malloc(CELLS * sizeof *expected);
    char *bytes = malloc((size_t)CELLS * 40),
         *end = stpcpy(bytes, "gene,a,b,c,d,e,f,g,h,i,j,k,l,m");
    for (size_t i = 0; i < CELLS; i++) {
        if (i % COLUMNS == 0)
            end += sprintf(end, "\nG%zu", i);
        char *start = stpcpy(end, ",");
        end = write_number(start, &random);
        expected[i] = strtod(start, NULL) + 0.0;
    }
    grn_records records;
    grn_dataset dataset = {0};
    memory_text text = {bytes, (size_t)(end - bytes), SIZE_MAX};
    assert_ok(grn_records_open(&records, memory_source(&text), GRN_TEXT_TABLE, &err));
    assert_ok(grn_read_table(&records, &(grn_reading){0}, &dataset, &err));
    assert_int_equal(grn_expression_stored(&dataset.data), CELLS);
    assert_memory_equal(dataset.data.values, expected, CELLS * sizeof *expected);
    grn_expression_free(&dataset.data);
    grn_records_close(&records);
    free(expected);
    free(bytes);
}

static grn_status keep_second_value(void *seconds, size_t row, const double *values, grn_error *err)
{
    (void)err;
    ((double *)seconds)[row] = values[1];
    return GRN_OK;
}

/* The second column as text, or else what went wrong. */
static void check_square(const char *bytes, const char *expected)
{
    grn_error err = {"not a matrix"};
    grn_records records;
    grn_names names = {0};
    double second[4];
    memory_text text = {bytes, strlen(bytes), SIZE_MAX};
    assert_ok(grn_records_open(&records, memory_source(&text), GRN_TEXT_TABLE, &err));
    if (grn_square_header(&records, &names, &err) == GRN_OK && names.count > 0 &&
        grn_square_rows(&records, &names, keep_second_value, second, &err) == GRN_OK)
        grn_error_set(&err, "%s %g %g", grn_names_at(&names, 0), second[0], second[1]);
    assert_string_equal(err.message, expected);
    grn_names_free(&names);
    grn_records_close(&records);
}

static void square_matrices_are_read_by_name(void **state)
{
    (void)state;
    check_square("gene\tA\tB\nA\t0\t1\nB\t2\t3\n", "A 1 3");
    check_square(",A,B\nB,2,3\nA,0,1\n", "A 1 3");
    check_square("\"A\" \"B\"\n\"A\" 0 1\n\"B\" 2 3\n", "A 1 3");
    check_square("A,B,C,D\n0,1,0,0\n0,3,0,0\n0,0,0,0\n0,0,0,0\n", "A 1 3");
    check_square("A\tB\t1\nB\tC\t1\n", "not a matrix");
    check_square("1\t2\t1\n2\t3\t1\n", "not a matrix");
    check_square("source,target,score,sign\n1,2,0.5,1\n2,3,0.4,1\n", "not a matrix");
    check_square(",A,B\nA,0,1\n", "text: not square: 1 rows for 2 columns");
    check_square(",A,B\nA,0,1\nA,0,1\n", "text: line 3: a second row for 'A'");
    check_square(",A,B\nA,0,1\nC,0,1\n", "text: line 3: 'C' is not in the header");
    check_square(",A,B\nA,0,1\nB,0\n", "text: line 3: 1 values, but the header has 2 names");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_are_found_in_every_dialect),
        cmocka_unit_test(written_fields_read_back),
        cmocka_unit_test(cells_are_told_apart),
        cmocka_unit_test(numbers_match_strtod_to_the_bit),
        cmocka_unit_test(square_matrices_are_read_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
