/* How fast text becomes a matrix, on one core, from memory. The target is 300 MB/s. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "core/random.h"
#include "support/text.h"
#include "text/dataset.h"

typedef struct {
    const char *title;
    size_t n_rows, n_columns;
    const char *format; /* NULL for Matrix Market. */
    char separator;
    double log_mean, density, missing;
} sample_text;

static const sample_text texts[] = {
    {"5 decimals, 4,511 x 805", 4511, 805, "%.5f", '\t', 2, 1, 0},
    {"17 digits, 2,000 x 1,000", 2000, 1000, "%.17g", ',', 2, 1, 0},
    {"2 decimals, 5% NA, 40,000 x 66", 40000, 66, "%.2f", '\t', 0, 1, 0.05},
    {"quoted, 4,000 x 500", 4000, 500, "\"%.5f\"", ',', 2, 1, 0},
    {"bulk counts, 60,000 x 50", 60000, 50, "%.0f", '\t', 5, 0.7, 0},
    {"cell counts, 5% dense, 2,000 x 10,000", 2000, 10000, "%.0f", ',', 0.5, 0.05, 0},
    {"Matrix Market, 2,000 x 30,000", 2000, 30000, NULL, ' ', 0.5, 0.05, 0},
};

static double draw(const sample_text *kind, grn_random *random)
{
    return exp(kind->log_mean + grn_random_normal(random));
}

static void write_table(const sample_text *kind, grn_random *random, FILE *out)
{
    fputs("gene", out);
    for (size_t column = 0; column < kind->n_columns; column++)
        fprintf(out, "%cs%zu", kind->separator, column);
    for (size_t row = 0; row < kind->n_rows; row++) {
        fprintf(out, "\nG%zu", row);
        for (size_t column = 0; column < kind->n_columns; column++) {
            double chance = grn_random_uniform(random);
            fputc(kind->separator, out);
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
            if (chance < kind->missing || chance > kind->density)
                fputs(chance < kind->missing ? "NA" : "0", out);
            else
                fprintf(out, kind->format, draw(kind, random));
        }
    }
}

static void write_market(const sample_text *kind, grn_random *random, FILE *out)
{
    size_t stride = (size_t)(1 / kind->density), per_column = kind->n_rows / stride;
    fprintf(out, "%%%%MatrixMarket matrix coordinate integer general\n%zu %zu %zu\n", kind->n_rows,
            kind->n_columns, per_column * kind->n_columns);
    for (size_t column = 1; column <= kind->n_columns; column++)
        for (size_t i = 0; i < per_column; i++)
            fprintf(out, "%zu %zu %.0f\n", 1 + i * stride + grn_random_below(random, stride),
                    column, ceil(draw(kind, random)));
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static grn_status parse(const sample_text *kind, memory_text text, double *seconds, grn_error *err)
{
    grn_status status;
    grn_records records = {0};
    grn_dataset dataset = {0};
    if (!kind->format) {
        GRN_OR_CLEANUP(grn_number_names(&dataset.data.genes, kind->n_rows, err));
        GRN_OR_CLEANUP(grn_number_names(&dataset.data.samples, kind->n_columns, err));
    }
    double start = now();
    GRN_OR_CLEANUP(grn_records_open(&records, memory_source(&text), GRN_TEXT_TABLE, err));
    GRN_OR_CLEANUP((kind->format ? grn_read_table : grn_read_matrix_market)(
        &records, &(grn_reading){0}, &dataset, err));
    *seconds = now() - start;
cleanup:
    grn_records_close(&records);
    grn_expression_free(&dataset.data);
    return status;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void)
{
    enum { REPEATS = 5 };
    for (const sample_text *kind = texts; kind < texts + sizeof texts / sizeof *texts; kind++) {
        char *bytes;
        size_t size;
        grn_random random = grn_random_stream(1, "text", 0);
        FILE *out = open_memstream(&bytes, &size);
        (kind->format ? write_table : write_market)(kind, &random, out);
        fclose(out);
        grn_error err;
        double seconds[REPEATS];
        for (int i = 0; i < REPEATS; i++)
            if (parse(kind, (memory_text){bytes, size, SIZE_MAX}, &seconds[i], &err) != GRN_OK) {
                fprintf(stderr, "%s\n", err.message);
                return 1;
            }
        qsort(seconds, REPEATS, sizeof *seconds, ascending);
        double rate = (double)size / seconds[REPEATS / 2] / 1e6;
        printf("%-40s %5.1f MB %6.0f MB/s%s\n", kind->title, (double)size / 1e6, rate,
               rate < 300 ? "  below the target" : "");
        free(bytes);
    }
    return 0;
}
