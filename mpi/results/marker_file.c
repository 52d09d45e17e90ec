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

/* Reads the header. *found says whether it has every heading. */
static grn_status open_text(const char *path, grn_records *records, size_t *at, bool *found,
                            grn_error *err)
{
    GRN_OR_RETURN(input_open_text(path, GRN_TEXT_TABLE, records, err));
    GRN_OR_RETURN(grn_records_next(records, err));
    *found = true;
    for (size_t i = 0; i < N_FIELDS; i++) {
        for (at[i] = 0;
             at[i] < records->n_fields && strcmp(records->fields[at[i]].text, headings[i]) != 0;)
            at[i]++;
        *found &= at[i] < records->n_fields;
    }
    return GRN_OK;
}

static grn_status read_text(const char *path, marker_lines *lines, grn_error *err)
{
    grn_status status;
    grn_records records;
    size_t at[N_FIELDS];
    bool found = false;
    GRN_OR_CLEANUP(open_text(path, &records, at, &found, err));
    while (found && (status = grn_records_next(&records, err)) == GRN_OK && records.n_fields)
        GRN_OR_CLEANUP(take_line(&records, at, lines, err));
cleanup:
    grn_records_close(&records);
    return status;
}

bool is_activity_result(const char *path)
{
    grn_error unused;
    bool found = false;
    hid_t file;
    if (input_is_hdf5(path)) {
        if (h5_open(path, &file, &unused) != GRN_OK)
            return false;
        found = strcmp(h5_text_attribute(file, "/", "command").text, "activity") == 0;
        H5Fclose(file);
    } else if (input_is_file(path)) {
        grn_records records;
        size_t at[N_FIELDS];
        open_text(path, &records, at, &found, &unused);
        grn_records_close(&records);
    }
    return found;
}

static grn_status tabulate(const marker_lines *lines, marker_table *read, grn_error *err)
{
    grn_names *sides = read->sides;
    GRN_OR_RETURN(lines->names[0].count ? GRN_OK : holds_none(err));
    for (size_t i = 0; i < 2 * lines->names[0].count; i++) {
        const char *name = grn_names_at(&lines->names[i % 2], i / 2);
        if (grn_names_find(&sides[i % 2], name, SIZE_MAX) == GRN_NOT_FOUND)
            GRN_OR_RETURN(grn_names_add(&sides[i % 2], name, SIZE_MAX, err));
    }
    size_t n_groups = sides[GROUP].count, n_cells = sides[REGULATOR].count * n_groups;
    if (n_groups > MOST_GROUPS)
        return GRN_FAIL(err, GRN_ERR_INPUT, "a figure holds up to %d groups, not %s", MOST_GROUPS,
                        grn_describe_count(n_groups).text);
    double *cells = GRN_NEW(&read->pool, double, 2 * n_cells);
    GRN_OR_RETURN(grn_pool_status(&read->pool, err));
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
    read->statistic = lines->statistic;
    read->table = (grn_markers){&sides[REGULATOR], &sides[GROUP], cells, cells + n_cells,
                                *read->statistic.text ? read->statistic.text : NULL};
    read->usual_rows = size_max(USUAL_ROWS, n_groups);
    return GRN_OK;
}

grn_status marker_table_read(const char *path, marker_table *read, grn_error *err)
{
    marker_lines lines = {0};
    grn_status status = (input_is_hdf5(path) ? read_stored : read_text)(path, &lines, err);
    if (status == GRN_OK && (status = tabulate(&lines, read, err)) != GRN_OK)
        grn_error_prefix(err, "%s", path);
    for (size_t i = 0; i < 2; i++) {
        grn_names_free(&lines.names[i]);
        free(lines.numbers[i]);
    }
    return status;
}

void marker_table_free(marker_table *read)
{
    grn_names_free(&read->sides[REGULATOR]);
    grn_names_free(&read->sides[GROUP]);
    grn_pool_free(&read->pool);
}

grn_status draw_activity(job *run, grn_figure *figure, grn_error *err)
{
    const options *values = &run->options;
    if (values->n_operands > 1)
        return GRN_FAIL(err, GRN_ERR_USAGE, "plot activity draws one result at a time");
    grn_status status;
    marker_table read = {0};
    GRN_OR_CLEANUP(marker_table_read(values->operands[0], &read, err));
    size_t most = values->given.top ? size_min((size_t)values->top, MOST_ROWS) : read.usual_rows;
    if (most < read.sides[REGULATOR].count)
        grn_note(&run->notes,
                 "drawing %zu of %s regulators, each group's best in turn; --top changes that",
                 most, grn_describe_count(read.sides[REGULATOR].count).text);
    status = grn_plot_markers(figure, &read.table, most, err);
cleanup:
    marker_table_free(&read);
    return status;
}
