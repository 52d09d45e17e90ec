/* Finds the numbers in a table that are no expression: coordinates, IDs and statistics among the
 * samples, and times, totals and clusters among the genes. Values and name must both be out of
 * place, since a poor sample or a rare gene has odd values too. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "core/sizes.h"
#include "core/sort.h"
#include "expression/builder.h"
#include "text/annotations.h"
#include "text/layout.h"
#include "text/probe.h"

enum { FEWEST_CELLS = 6, MANY_GENES = 100 };
enum { FRACTIONS, NEGATIVES, LEVEL, AGREEMENT, WOBBLE, N_TRAITS };

typedef struct {
    table_probe probe;
    const grn_names *names;
    bool is_odd[PROBE_SIDE];
    bool *is_stray; /* For every name, not only those in the probe. */
    double traits[N_TRAITS][PROBE_SIDE];
    double usual[N_TRAITS], spread[N_TRAITS];
} lineup;

static bool is_in(const lineup *all, size_t column)
{
    return !all->is_stray[all->probe.column_at[column]];
}

static const char *name_of(const lineup *all, size_t column)
{
    return grn_names_at(all->names, all->probe.column_at[column]);
}

static double correlation(const double *x, const double *y, size_t count)
{
    double n = (double)count, sx = 0, sy = 0, xx = 0, yy = 0, xy = 0;
    for (size_t i = 0; i < count; i++) {
        sx += x[i];
        sy += y[i];
        xx += x[i] * x[i];
        yy += y[i] * y[i];
        xy += x[i] * y[i];
    }
    double scale = (xx - sx * sx / n) * (yy - sy * sy / n);
    return scale > 1e-12 ? (xy - sx * sy / n) / sqrt(scale) : 0;
}

/* A column with hardly any values has no traits. */
static void measure_column(lineup *all, size_t column, const double *profile, const double *sums)
{
    size_t n = all->probe.n_rows;
    const double *cells = all->probe.cells + column * n;
    const double *levels = grn_probe_levels(&all->probe, column);
    double n_nonzero = 0, n_fractions = 0, n_negative = 0, level = 0, own = 0, total = 0, off = 0;
    for (size_t i = 0; i < n; i++) {
        n_nonzero += fabs(cells[i]) > 0;
        n_fractions += cells[i] > floor(cells[i]);
        n_negative += cells[i] < 0;
        level += levels[i] / (double)n;
        own += isnan(sums[i]) ? 0 : cells[i];
        total += isnan(sums[i]) ? 0 : sums[i];
    }
    for (size_t i = 0; i < n; i++)
        off += isnan(sums[i]) ? 0 : fabs(cells[i] / own - sums[i] / total);
    double traits[] = {n_fractions / n_nonzero, n_negative / n_nonzero, level,
                       correlation(levels, profile, n), off};
    for (int t = 0; t < N_TRAITS; t++)
        all->traits[t][column] = n_nonzero >= FEWEST_CELLS && is_in(all, column) ? traits[t] : NAN;
}

static void measure(lineup *all)
{
    enum { PROFILED = 31 };
    const table_probe *probe = &all->probe;
    double profile[PROBE_SIDE], sums[PROBE_SIDE] = {0}, room[PROBE_SIDE];
    size_t step = divide_up(probe->n_columns, PROFILED);
    for (size_t i = 0; i < probe->n_rows; i++) {
        size_t count = 0;
        for (size_t j = 0; j < probe->n_columns; j++) {
            sums[i] += is_in(all, j) ? probe->cells[j * probe->n_rows + i] : 0;
            if (is_in(all, j) && j % step == 0)
                room[count++] = grn_probe_levels(probe, j)[i];
        }
        profile[i] = grn_median(room, count);
    }
    for (size_t j = 0; j < probe->n_columns; j++)
        measure_column(all, j, profile, sums);
    for (int t = 0; t < N_TRAITS; t++) {
        size_t count = 0;
        for (size_t j = 0; j < probe->n_columns; j++)
            if (!isnan(all->traits[t][j]))
                room[count++] = all->traits[t][j];
        all->usual[t] = grn_median(room, count);
        for (size_t j = 0; j < count; j++)
            room[j] = fabs(room[j] - all->usual[t]);
        all->spread[t] = grn_median(room, count);
    }
}

static bool has_other_type(const lineup *all, size_t column, bool minds_signs)
{
    double fractions = all->traits[FRACTIONS][column];
    return (all->usual[FRACTIONS] == 0 && fractions > 0.5) ||
           (all->usual[FRACTIONS] > 0.5 && fractions == 0) ||
           (minds_signs && all->usual[NEGATIVES] == 0 && all->traits[NEGATIVES][column] > 0.25) ||
           (minds_signs && all->usual[NEGATIVES] > 0.25 && all->traits[NEGATIVES][column] == 0 &&
            all->probe.n_rows >= 30);
}

/* A sample follows the genes' usual levels. One that does not, or where genes have none to speak
 * of, at least has the other samples' kind and size of number. */
static bool is_odd_sample(const lineup *all, size_t column)
{
    double agreement = all->traits[AGREEMENT][column], usual = all->usual[AGREEMENT];
    bool can_tell = usual > 0.6 + 1 / sqrt((double)all->probe.n_rows) / 2;
    if (can_tell && agreement > 0.8 * usual)
        return false;
    double off = fabs(all->traits[LEVEL][column] - all->usual[LEVEL]), spread = all->spread[LEVEL];
    bool disagrees = can_tell && agreement < 0.6 * usual &&
                     agreement < usual - 6 * all->spread[AGREEMENT] && all->probe.n_rows >= 30;
    return has_other_type(all, column, true) ||
           off > (disagrees ? 0.25 + 4 * spread : 1.5 + 8 * spread);
}

/* The mean or the sum of the others keeps one share of every row. */
static bool is_summary(const lineup *all, size_t column)
{
    return all->probe.n_columns == all->names->count && all->probe.n_columns > 3 &&
           all->traits[WOBBLE][column] < fmin(0.002, all->usual[WOBBLE] / 20);
}

static bool is_alike(const char *a, const char *b)
{
    static const char digits[] = "0123456789";
    for (; *a && *b; a++, b++) {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            a += strspn(a, digits) - 1;
            b += strspn(b, digits) - 1;
        } else if (*a != *b) {
            return false;
        }
    }
    return *a == *b;
}

/* Whether its name differs only in numbers from that of a column whose values are in order. */
static bool has_sibling(const lineup *all, size_t column)
{
    for (size_t j = 0; j < all->probe.n_columns; j++)
        if (j != column && !all->is_odd[j] && is_in(all, j) &&
            is_alike(name_of(all, column), name_of(all, j)))
            return true;
    return false;
}

/* Whether nothing about its name says that it is a sample. */
static bool is_unvouched(const lineup *all, size_t column, const grn_reading *reading)
{
    return !grn_looks_like_sample(name_of(all, column)) && !has_sibling(all, column) &&
           !grn_choice_names(reading->choice, name_of(all, column));
}

static void mark_statistics(lineup *all, const grn_reading *reading)
{
    size_t n = all->names->count, n_marked = 0;
    for (size_t i = 0; i < n; n_marked += all->is_stray[i++])
        all->is_stray[i] = grn_is_statistic_heading(grn_names_at(all->names, i)) &&
                           !grn_choice_names(reading->choice, grn_names_at(all->names, i));
    if (3 * n_marked > 2 * n) /* Then they are what the table is about. */
        memset(all->is_stray, false, n);
}

/* Where the samples stand together and their names come in series, what has a name of its own and
 * lies further out than a stray is one too, though it may follow the genes' levels as a median
 * does. */
static void widen_blocks(lineup *all, const grn_reading *reading)
{
    enum { BLOCK = 8 };
    size_t n = all->probe.n_columns, n_in_series = 0, n_among = 0, n_since = 0;
    bool is_alone[PROBE_SIDE];
    for (size_t j = 0; j < n; j++) {
        is_alone[j] = is_unvouched(all, j, reading);
        n_since += !is_in(all, j) && n_in_series > 0;
        if (is_in(all, j) && !is_alone[j]) {
            n_in_series++;
            n_among = n_since;
        }
    }
    for (size_t end = 0; end < 2 && n_in_series >= 4 && n_among == 0; end++) {
        size_t reach = 0;
        for (size_t step = 0; step < size_min(BLOCK, n); step++) {
            size_t j = end ? n - 1 - step : step;
            if (is_in(all, j) && !is_alone[j])
                break;
            reach = is_in(all, j) ? reach : step;
        }
        for (size_t step = 0; step < reach; step++)
            all->is_stray[all->probe.column_at[end ? n - 1 - step : step]] = true;
    }
}

static void mark_samples(lineup *all, const grn_reading *reading)
{
    bool (*const tests[])(const lineup *, size_t) = {is_odd_sample, is_summary};
    size_t n = all->probe.n_columns;
    bool has_changed = true;
    mark_statistics(all, reading);
    for (size_t test = 0; test < 2 && n > 2; test++) {
        if (has_changed)
            measure(all);
        has_changed = false;
        for (size_t j = 0; j < n; j++)
            all->is_odd[j] = tests[test](all, j);
        for (size_t j = 0; j < n; j++)
            if (all->is_odd[j] && (j < PROBE_END || j + PROBE_END >= n) &&
                is_unvouched(all, j, reading))
                has_changed = all->is_stray[all->probe.column_at[j]] = true;
    }
    if (memchr(all->is_stray, true, all->names->count))
        widen_blocks(all, reading);
}

/* Such as S.Score, UMAP_1, nUMI or leiden. Symbols rarely have both a gap and a word in small
 * letters, and in most species do not start small. */
static bool is_phrase(const char *name)
{
    size_t run = 0;
    for (const char *at = name; *at && run < 3; at++)
        run = islower((unsigned char)*at) ? run + 1 : 0;
    bool is_small_rna = strstr(name, "RNA") && strcspn(name, "_") <= 3; /* Y_RNA, 5S_rRNA. */
    return (run == 3 && strpbrk(name, "_. ")) || (strchr(name, '_') && !is_small_rna) ||
           (islower((unsigned char)*name) && !strchr(name, '-'));
}

static size_t count_values(const lineup *all, size_t column)
{
    double sorted[PROBE_SIDE];
    size_t n = 0, count = 0;
    for (size_t i = 0; i < all->probe.n_rows; i++)
        if (!isnan(sorted[n] = all->probe.cells[column * all->probe.n_rows + i]))
            n++;
    grn_sort_in_place(sorted, n);
    for (size_t i = 0; i < n; i++)
        count += i == 0 || sorted[i] != sorted[i - 1];
    return count;
}

/* A first column that rises by even steps, or that takes a few values again and again where the
 * next hardly ever repeats one. A gene that is often zero does not. */
static bool is_clock(const lineup *all)
{
    size_t n = all->probe.n_rows, n_values = count_values(all, 0), n_zeros = 0;
    for (size_t i = 0; i < n; i++)
        n_zeros += all->probe.cells[i] == 0;
    if (n < 8 || all->probe.n_columns < 3)
        return false;
    return grn_rises_evenly(all->probe.cells, n) ||
           (n_values >= 4 && 2 * n_values <= n && n_zeros * n_values <= 2 * n &&
            all->usual[FRACTIONS] > 0.5 && 10 * count_values(all, 1) > 9 * n &&
            10 * count_values(all, all->probe.n_columns - 1) > 9 * n);
}

/* A style or a kind of number is odd only if the genes in the middle do not have it too. A gene may
 * well be negative, unless the others stop at zero. */
static void find_odd_genes(lineup *all)
{
    size_t n = all->probe.n_columns, n_cells = n * all->probe.n_rows;
    size_t n_zeros = 0, n_phrases = 0, n_other_type = 0;
    for (size_t i = 0; i < n_cells; i++)
        n_zeros += all->probe.cells[i] == 0;
    bool minds_signs = 20 * n_zeros > n_cells || all->usual[FRACTIONS] == 0;
    for (size_t j = n / 2; j < n - n / 4; j++) {
        n_phrases += is_phrase(name_of(all, j));
        n_other_type += has_other_type(all, j, minds_signs);
    }
    for (size_t j = 0; j < n; j++)
        all->is_odd[j] = (40 * n_phrases < n && is_phrase(name_of(all, j))) ||
                         (n_other_type == 0 && has_other_type(all, j, minds_signs));
}

/* Tables for Bayesian networks mix all kinds of variables on purpose, so only one that is plainly
 * of genes loses more than its clock. */
static void mark_genes(lineup *all, const grn_dataset *dataset, const grn_reading *reading)
{
    size_t n = all->probe.n_columns;
    bool is_of_genes =
        all->names->count >= MANY_GENES || grn_looks_of(all->names) == LOOKS_LIKE_GENES;
    bool were_columns = dataset->genes_in == GRN_GENES_IN_COLUMNS;
    if (were_columns) {
        measure(all);
        if (is_of_genes)
            find_odd_genes(all);
        all->is_odd[0] |= is_clock(all);
    }
    for (size_t j = 0; j < n; j++)
        all->is_odd[j] |= grn_is_time_heading(name_of(all, j)) ||
                          (is_of_genes && grn_is_trait_heading(name_of(all, j)));
    /* They stand together at either end. */
    for (size_t end = 0; end < 2; end++)
        for (size_t step = 0, gap = 0;
             step < size_min(n, PROBE_END) && gap <= 2 * (size_t)were_columns; step++) {
            size_t j = end ? n - 1 - step : step;
            if (grn_looks_like_gene(name_of(all, j)))
                break;
            gap = all->is_odd[j] ? 0 : gap + 1;
            all->is_stray[all->probe.column_at[j]] = all->is_odd[j] && !has_sibling(all, j);
        }
    for (size_t i = 0; reading->wanted.count > 0 && i < all->names->count; i++)
        all->is_stray[i] |= grn_reading_names(reading, grn_names_at(all->names, i));
}

static grn_status move_strays(grn_expression *data, bool of_genes, bool *is_stray,
                              const grn_notes *notes, grn_error *err)
{
    const grn_names *names = of_genes ? &data->genes : &data->samples;
    size_t length = of_genes ? data->n_samples : data->n_genes, n_strays = 0;
    uint32_t first[8];
    for (uint32_t i = 0; i < names->count; i++) {
        if (!is_stray[i] || n_strays++ >= PROBE_END)
            continue;
        first[size_min(n_strays, 8) - 1] = i;
        grn_column column = {0};
        GRN_OR_RETURN(grn_column_reserve(&column, length, true, err));
        for (size_t at = 0; at < length; at++)
            column.numbers[at] =
                of_genes ? grn_expression_at(data, i, at) : grn_expression_at(data, at, i);
        GRN_OR_RETURN(grn_take_annotation(of_genes ? &data->sample_table : &data->gene_table,
                                          grn_names_at(names, i), &column, err));
    }
    if (n_strays == 0)
        return GRN_OK;
    grn_note(
        notes,
        "left out what seems to describe the %s and not to be %s (%zu in all): %s; --skip none "
        "keeps it",
        of_genes ? "samples" : "genes", of_genes ? "a gene" : "a sample", n_strays,
        grn_names_examples(names, first, n_strays).text);
    bool *keep = is_stray;
    for (size_t i = 0; i < names->count; i++)
        keep[i] = !is_stray[i];
    return of_genes ? grn_expression_rewrite(data, keep, NULL, NULL, err)
                    : grn_expression_keep_samples(data, keep, err);
}

static grn_status set_aside(grn_dataset *dataset, bool of_genes, const grn_reading *reading,
                            grn_error *err)
{
    grn_status status;
    grn_expression *data = &dataset->data;
    lineup all = {.names = of_genes ? &data->genes : &data->samples};
    GRN_OR_CLEANUP(grn_probe_init(&all.probe, data, of_genes, err));
    all.is_stray = GRN_NEW(&all.probe.pool, bool, all.names->count);
    GRN_OR_CLEANUP(grn_pool_status(&all.probe.pool, err));
    if (of_genes)
        mark_genes(&all, dataset, reading);
    else
        mark_samples(&all, reading);
    if (memchr(all.is_stray, false, all.names->count))
        GRN_OR_CLEANUP(move_strays(data, of_genes, all.is_stray, reading->notes, err));
cleanup:
    grn_probe_free(&all.probe);
    return status;
}

grn_status grn_set_strays_aside(grn_dataset *dataset, const grn_reading *reading, grn_error *err)
{
    if (dataset->genes_in == GRN_GENES_IN_ROWS)
        GRN_OR_RETURN(set_aside(dataset, false, reading, err));
    return set_aside(dataset, true, reading, err);
}
