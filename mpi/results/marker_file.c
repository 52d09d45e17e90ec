#include "results/marker_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/format.h"
#include "core/sizes.h"
#include "figure/plots.h"
#include "input/file.h"
#include "input/h5.h"

enum { REGULATOR, GROUP, EFFECT, Q_VALUE, N_FIELDS };
enum { USUAL_ROWS = 30, MOST_ROWS = 2000, MOST_GROUPS = 500 };
static const char *const headings[N_FIELDS] = {"regulator", "group", "effect", "q_value"};

/* The table's lines, column by column. */
typedef struct {
    grn_names names[2];
    double *numbers[2];
    size_t capacity[2];
    h5_text statistic;
} marker_lines;

static grn_status holds_none(grn_error *err)
{
    return GRN_FAIL(err, GRN_ERR_INPUT, "holds no groups; give a result of activity with --by");
}

static grn_status read_stored(const char *path, marker_lines *lines, grn_error *err)
{
    grn_status status;
    hid_t file = 0;
    h5_array array = {0};
    GRN_OR_CLEANUP(h5_open(path, &file, err));
    GRN_OR_CLEANUP(h5_kind(file, "markers") == H5I_GROUP ? GRN_OK : holds_none(err));
    lines->statistic = h5_text_attribute(file, "/", "statistic");
    for (size_t i = 0; i < 2; i++) {
        GRN_OR_CLEANUP(
            h5_read_names(file, h5_join("markers", headings[i]).text, &lines->names[i], err));
        GRN_OR_CLEANUP(
            h5_array_open(file, h5_join("markers", headings[EFFECT + i]).text, 1, &array, err));
        if (array.n_rows != lines->names[0].count || array.n_rows != lines->names[i].count)
            GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_INPUT, "/markers is damaged"));
        GRN_OR_CLEANUP(grn_reserve(&lines->numbers[i], &lines->capacity[i], array.n_rows + 1,
                                   sizeof(double), err));
        GRN_OR_CLEANUP(
            h5_array_read(&array, 0, array.n_rows, H5T_NATIVE_DOUBLE, lines->numbers[i], err));
        h5_array_close(&array);
    }
cleanup:
    h5_array_close(&array);
    if (file > 0)
        H5Fclose(file);
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", path);
    return status;
}

static grn_status take_line(const grn_records *records, const size_t *at, marker_lines *lines,
                            grn_error *err)
{
    size_t count = lines->names[0].count;
    for (size_t i = 0; i < 2; i++) {
        GRN_OR_RETURN(
            grn_names_add(&lines->names[i], grn_field_at(records, at[i]).text, SIZE_MAX, err));
        GRN_OR_RETURN(
            grn_reserve(&lines->numbers[i], &lines->capacity[i], count + 1, sizeof(double), err));
        GRN_OR_RETURN(grn_records_number(records, at[EFFECT + i], &lines->numbers[i][count], err));
    }
    return GRN_OK;
}

static grn_status read_text(const char *path, marker_lines *lines, grn_error *err)
{
    grn_status status;
    grn_records records;
    size_t at[N_FIELDS] = {0};
    GRN_OR_CLEANUP(input_open_text(path, GRN_TEXT_TABLE, &records, err));
    GRN_OR_CLEANUP(grn_records_next(&records, err));
    for (size_t i = 0; i < N_FIELDS; i++) {
        while (at[i] < records.n_fields && strcmp(records.fields[at[i]].text, headings[i]) != 0)
            at[i]++;
        if (at[i] == records.n_fields)
            goto cleanup;
    }
    while ((status = grn_records_next(&records, err)) == GRN_OK && records.n_fields)
        GRN_OR_CLEANUP(take_line(&records, at, lines, err));
cleanup:
    grn_records_close(&records);
    return status;
}

static grn_status draw_lines(job *run, const marker_lines *lines, grn_figure *figure,
                             grn_error *err)
{
    grn_status status = lines->names[0].count ? GRN_OK : holds_none(err);
    grn_pool pool = {0};
    grn_names sides[2] = {{0}};
    for (size_t i = 0; i < 2 * lines->names[0].count && status == GRN_OK; i++) {
        const char *name = grn_names_at(&lines->names[i % 2], i / 2);
        if (grn_names_find(&sides[i % 2], name, SIZE_MAX) == GRN_NOT_FOUND)
            status = grn_names_add(&sides[i % 2], name, SIZE_MAX, err);
    }
    GRN_OR_CLEANUP(status);
    size_t n_groups = sides[GROUP].count, n_cells = sides[REGULATOR].count * n_groups;
    if (n_groups > MOST_GROUPS)
        GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_INPUT, "a figure holds up to %d groups, not %s",
                                MOST_GROUPS, grn_describe_count(n_groups).text));
    double *cells = GRN_NEW(&pool, double, 2 * n_cells);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (size_t i = 0; i < 2 * n_cells; i++)
        cells[i] = NAN;
    for (size_t i = 0; i < lines->names[0].count; i++) {
        size_t cell =
            grn_names_find(&sides[REGULATOR], grn_names_at(&lines->names[REGULATOR], i), SIZE_MAX) *
                n_groups +
            grn_names_find(&sides[GROUP], grn_names_at(&lines->names[GROUP], i), SIZE_MAX);
        cells[cell] = lines->numbers[0][i];
        cells[n_cells + cell] = lines->numbers[1][i];
    }
    const options *values = &run->options;
    size_t most = !values->given.top ? size_max(USUAL_ROWS, n_groups)
                                     : size_min((size_t)values->top, MOST_ROWS);
    grn_markers table = {&sides[REGULATOR], &sides[GROUP], cells, cells + n_cells,
                         *lines->statistic.text ? lines->statistic.text : NULL};
    if (most < sides[REGULATOR].count)
        grn_note(&run->notes,
                 "drawing %zu of %s regulators, each group's best in turn; --top changes that",
                 most, grn_describe_count(sides[REGULATOR].count).text);
    status = grn_plot_markers(figure, &table, most, err);
cleanup:
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", run->options.operands[0]);
    grn_names_free(&sides[REGULATOR]);
    grn_names_free(&sides[GROUP]);
    grn_pool_free(&pool);
    return status;
}

grn_status draw_activity(job *run, grn_figure *figure, grn_error *err)
{
    if (run->options.n_operands > 1)
        return GRN_FAIL(err, GRN_ERR_USAGE, "plot activity draws one result at a time");
    const char *path = run->options.operands[0];
    marker_lines lines = {0};
    grn_status status = (input_is_hdf5(path) ? read_stored : read_text)(path, &lines, err);
    if (status == GRN_OK)
        status = draw_lines(run, &lines, figure, err);
    for (size_t i = 0; i < 2; i++) {
        grn_names_free(&lines.names[i]);
        free(lines.numbers[i]);
    }
    return status;
}
