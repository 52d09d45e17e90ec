/* Tells genes from samples by the votes of several witnesses, none of which is always right. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/sizes.h"
#include "text/layout.h"
#include "text/probe.h"

typedef struct {
    int votes[3]; /* By grn_orientation. */
    char reasons[3][256];
} verdicts;

static void vote(verdicts *heard, grn_orientation side, int weight, const char *reason)
{
    size_t used = strlen(heard->reasons[side]);
    heard->votes[side] += weight;
    snprintf(heard->reasons[side] + used, sizeof heard->reasons[side] - used, "%s%s",
             used ? " and " : "", reason);
}

static double variance(const double *values, size_t count)
{
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
        squares += values[i] * values[i];
    }
    return (squares - sum * sum / (double)count) / (double)(count - 1);
}

/* The variance of `count` true means, each seen through `n_cells` noisy cells, less (for -1) or
 * plus (for 1) what chance could have added or hidden. */
static double effect(double seen, size_t count, double noise, size_t n_cells, int side)
{
    return seen - noise / (double)n_cells * (1 - side * 4 * sqrt(2 / (double)(count - 1)));
}

/* The columns at either end may be coordinates, and statistics may be anywhere. */
static size_t choose_columns(const table_probe *probe, const grn_names *headings,
                             const double **columns)
{
    size_t count = 0;
    for (size_t j = 0; j < probe->n_columns; j++)
        if (!grn_is_statistic_heading(grn_names_at(headings, probe->column_at[j])))
            columns[count++] = grn_probe_levels(probe, j);
    size_t trimmed = count >= 8 ? count / 4 : 0;
    memmove(columns, columns + trimmed, (count - 2 * trimmed) * sizeof *columns);
    return count - 2 * trimmed;
}

/* On a log scale, genes differ in their means far more than samples do, unless they have been
 * centred. The effect must also be `least` times the noise. */
static grn_orientation side_by_values(const table_probe *probe, const grn_names *headings,
                                      double least)
{
    enum { FEWEST = 4 };
    double row_means[PROBE_SIDE] = {0}, column_means[PROBE_SIDE] = {0}, total = 0;
    const double *columns[PROBE_SIDE];
    size_t width = choose_columns(probe, headings, columns), height = probe->n_rows, n_negative = 0;
    if (width < FEWEST || height < FEWEST)
        return GRN_GENES_AUTO;
    for (size_t j = 0; j < width; j++)
        for (size_t i = 0; i < height; i++) {
            double level = columns[j][i];
            n_negative += level < 0;
            row_means[i] += level / (double)width;
            column_means[j] += level / (double)height;
            total += level / (double)(width * height);
        }
    double noise = 0;
    for (size_t j = 0; j < width; j++)
        for (size_t i = 0; i < height; i++) {
            double rest = columns[j][i] - row_means[i] - column_means[j] + total;
            noise += rest * rest / (double)((width - 1) * (height - 1));
        }
    if (3 * n_negative > width * height || !(noise > 0))
        return GRN_GENES_AUTO;
    double down = variance(row_means, height), across = variance(column_means, width);
    if (effect(down, height, noise, width, -1) >
        fmax(3 * effect(across, width, noise, height, 0), least * noise))
        return GRN_GENES_IN_ROWS;
    if (effect(across, width, noise, height, -1) >
        fmax(3 * effect(down, height, noise, width, 0), least * noise))
        return GRN_GENES_IN_COLUMNS;
    return GRN_GENES_AUTO;
}

/* Whether its mean or its median is closer to 0 than chance would bring it. */
static bool is_centred(const grn_expression *table, bool is_row, size_t line)
{
    enum { FEWEST = 16 };
    double n = 0, sum = 0, squares = 0, excess = 0;
    for (size_t i = 0; i < (is_row ? table->n_samples : table->n_genes); i++) {
        double value =
            is_row ? grn_expression_at(table, line, i) : grn_expression_at(table, i, line);
        if (!(fabs(value) > 0))
            continue;
        n++;
        sum += value;
        squares += value * value;
        excess += copysign(1, value);
    }
    return n >= FEWEST && (fabs(sum) < 0.1 * sqrt(squares) || fabs(excess) <= 1);
}

static bool are_centred(const grn_expression *table, bool of_rows)
{
    enum { FEWEST = 8, MOST = 32 };
    size_t count = of_rows ? table->n_genes : table->n_samples, n = size_min(count, MOST),
           n_not = 0;
    for (size_t i = 0; i < n && 8 * n_not <= n; i++)
        n_not += !is_centred(table, of_rows, i * count / n);
    return n >= FEWEST && 8 * n_not <= n;
}

/* Mostly it is genes that are centred, but arrays can be, so this says little. */
static void hear_centring(const grn_expression *table, verdicts *heard)
{
    bool rows = are_centred(table, true), columns = are_centred(table, false);
    if (rows != columns)
        vote(heard, rows ? GRN_GENES_IN_ROWS : GRN_GENES_IN_COLUMNS, 1,
             rows ? "each row is centred, as genes often are"
                  : "each column is centred, as genes often are");
}

/* Samples are mostly named after a few patterns (WT1, WT2, KO1), and genes after many. */
static size_t count_stems(const grn_names *names)
{
    enum { JUDGED = 64 };
    uint64_t stems[JUDGED];
    size_t n_stems = 0, n = size_min(names->count, JUDGED);
    for (size_t i = 0; i < n; i++) {
        uint64_t stem = 0;
        for (const char *at = grn_names_at(names, i * names->count / n);
             isalpha((unsigned char)*at); at++)
            stem = stem * 131 + (unsigned char)*at;
        size_t seen = 0;
        while (seen < n_stems && stems[seen] != stem)
            seen++;
        stems[seen] = stem;
        n_stems += seen == n_stems;
    }
    return n_stems;
}

static bool counts_up(const grn_names *names)
{
    double numbers[PROBE_SIDE];
    size_t n = size_min(names->count, PROBE_SIDE);
    for (size_t i = 0; i < n; i++)
        numbers[i] = grn_label_number(grn_names_at(names, i));
    return grn_rises_evenly(numbers, n) ||
           (n == 2 && numbers[0] <= 1 && numbers[1] == numbers[0] + 1);
}

static void hear_names(const grn_expression *table, const char *corner, verdicts *heard)
{
    name_looks across = grn_looks_of(&table->samples);
    name_looks down = corner ? grn_looks_of(&table->genes) : LOOKS_UNKNOWN;
    if (across == LOOKS_LIKE_GENES)
        vote(heard, GRN_GENES_IN_COLUMNS, 2, "the header looks like genes");
    else if (across == LOOKS_LIKE_SAMPLES)
        vote(heard, GRN_GENES_IN_ROWS, 2, "the header looks like samples");
    if (down == LOOKS_LIKE_GENES)
        vote(heard, GRN_GENES_IN_ROWS, 2, "the row names look like genes");
    else if (down == LOOKS_LIKE_SAMPLES)
        vote(heard, GRN_GENES_IN_COLUMNS, 2, "the row names look like samples");
    else if (corner && across != LOOKS_LIKE_SAMPLES && !counts_up(&table->samples) &&
             counts_up(&table->genes))
        vote(heard, GRN_GENES_IN_COLUMNS, 2, "the rows are only numbered");
    if (!corner)
        return;
    size_t stems_across = count_stems(&table->samples), stems_down = count_stems(&table->genes);
    if (stems_across > 3 * stems_down && down != LOOKS_LIKE_GENES && across != LOOKS_LIKE_SAMPLES)
        vote(heard, GRN_GENES_IN_COLUMNS, 1, "the row names follow a pattern, as samples' do");
    if (stems_down > 3 * stems_across && across != LOOKS_LIKE_GENES && down != LOOKS_LIKE_SAMPLES)
        vote(heard, GRN_GENES_IN_ROWS, 1, "the headings follow a pattern, as samples' do");
}

/* Returns the side that the layout suggests. */
static grn_orientation hear_corner(const char *corner, verdicts *heard)
{
    heading_kind kind = corner ? grn_heading_kind(corner) : HEADING_OTHER;
    if (!corner)
        vote(heard, GRN_GENES_IN_COLUMNS, 2, "only the columns have names");
    else if (kind == HEADING_SAMPLES || grn_is_time_heading(corner))
        vote(heard, GRN_GENES_IN_COLUMNS, 2, "the first heading speaks of samples");
    else if (kind == HEADING_GENES)
        vote(heard, GRN_GENES_IN_ROWS, 4, "the first heading speaks of genes");
    else
        vote(heard, GRN_GENES_IN_ROWS, 1, "most tables with row names have them there");
    return heard->votes[GRN_GENES_IN_ROWS] ? GRN_GENES_IN_ROWS : GRN_GENES_IN_COLUMNS;
}

static bool are_in_metadata(const grn_reading *reading, const grn_names *names)
{
    size_t n_named = 0, n = size_min(names->count, PROBE_SIDE);
    for (size_t i = 0; i < n; i++)
        n_named += grn_choice_names(reading->choice, grn_names_at(names, i));
    return 2 * n_named > n;
}

grn_status grn_find_orientation(const grn_expression *table, const char *corner,
                                const grn_reading *reading, grn_orientation *genes_in,
                                grn_error *err)
{
    verdicts heard = {0};
    grn_orientation usual = hear_corner(corner, &heard);
    /* A few strongly linked genes can make samples differ more than genes, but not by so much. */
    double least_effect = heard.votes[usual] > 1 ? 4 : 0.1;
    hear_names(table, corner, &heard);
    if (are_in_metadata(reading, &table->samples))
        vote(&heard, GRN_GENES_IN_ROWS, 8, "the metadata names the columns");
    if (corner && are_in_metadata(reading, &table->genes))
        vote(&heard, GRN_GENES_IN_COLUMNS, 8, "the metadata names the rows");
    if (table->labels.count == 0) {
        table_probe probe;
        grn_status status = grn_probe_init(&probe, table, false, err);
        grn_orientation side = status == GRN_OK
                                   ? side_by_values(&probe, &table->samples, least_effect)
                                   : GRN_GENES_AUTO;
        grn_probe_free(&probe);
        GRN_OR_RETURN(status);
        vote(&heard, side, 2, "their means differ as genes' do");
    }
    if (heard.votes[GRN_GENES_IN_ROWS] == 1 && !counts_up(&table->samples) &&
        table->n_samples >= size_max(500, 4 * table->n_genes))
        vote(&heard, GRN_GENES_IN_COLUMNS, 1, "there are far more columns than rows");
    if (heard.votes[GRN_GENES_IN_ROWS] == 1 &&
        table->n_genes >= size_max(500, 4 * table->n_samples))
        vote(&heard, GRN_GENES_IN_ROWS, 1, "there are far more rows than columns");
    hear_centring(table, &heard);
    if (heard.votes[GRN_GENES_IN_ROWS] + heard.votes[GRN_GENES_IN_COLUMNS] == 1)
        grn_warn(reading->notes, "took the genes to be in rows, as is usual, but neither names nor "
                                 "values show it; if they are in columns, say --genes-in columns");
    grn_orientation other = usual == GRN_GENES_IN_ROWS ? GRN_GENES_IN_COLUMNS : GRN_GENES_IN_ROWS;
    *genes_in = heard.votes[usual] >= 2 * heard.votes[other] ? usual : other;
    /* No witness turns a table on its own word. */
    if (*genes_in == usual ||
        (heard.votes[other] >= 2 * heard.votes[usual] && heard.votes[other] > 2))
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT,
                    "cannot tell where the genes are: in rows, since %s, or in columns, since %s "
                    "(header: %.120s; rows: %.120s); say --genes-in rows or --genes-in columns",
                    heard.reasons[GRN_GENES_IN_ROWS], heard.reasons[GRN_GENES_IN_COLUMNS],
                    grn_names_examples(&table->samples, NULL, table->samples.count).text,
                    grn_names_examples(&table->genes, NULL, table->genes.count).text);
}
