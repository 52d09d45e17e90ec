#include "grapnel/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/pool.h"
#include "core/sort.h"
#include "core/spelling.h"
#include "expression/choice.h"

grn_status grn_sample_column(const grn_expression *data, const char *heading, grn_column *spare,
                             const grn_column **column, grn_error *err)
{
    if (strcasecmp(heading, "sample") != 0 || grn_frame_column(&data->sample_table, heading))
        return grn_frame_find(&data->sample_table, "samples", heading, column, err);
    *column = spare;
    GRN_OR_RETURN(grn_column_reserve(spare, 0, false, err));
    for (size_t i = 0; i < data->samples.count; i++)
        GRN_OR_RETURN(grn_column_append(spare, grn_names_at(&data->samples, i), err));
    return GRN_OK;
}

static grn_status check_complete(const grn_expression *data, const char *heading,
                                 const grn_column *column, grn_error *err)
{
    uint32_t first[8];
    size_t n_lacking = 0;
    for (uint32_t i = 0; i < column->count; i++)
        if (grn_column_lacks(column, i) && n_lacking++ < 8)
            first[n_lacking - 1] = i;
    if (n_lacking == 0)
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT,
                    "'%.60s' is missing for %s of %s samples (%s); fill it in, or leave them out "
                    "with --where '%.60s!=NA'",
                    heading, grn_describe_count(n_lacking).text,
                    grn_describe_count(column->count).text,
                    grn_names_examples(&data->samples, first, n_lacking).text, heading);
}

/* One key for each level: its number, or for other labels one past every number. The sort is
 * stable, so those stay in byte order. */
static grn_status sort_levels(const grn_column *column, grn_factor *factor, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t n = column->levels.count;
    uint32_t *order = GRN_NEW(&pool, uint32_t, n), *place = GRN_NEW(&pool, uint32_t, n);
    size_t *sizes = GRN_NEW(&pool, size_t, n);
    grn_keyed *sorted = GRN_NEW(&pool, grn_keyed, 2 * n);
    factor->level_of = calloc(column->count + 1, sizeof *factor->level_of);
    factor->sizes = calloc(n + 1, sizeof *factor->sizes);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    if (!factor->level_of || !factor->sizes)
        GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory for the sample table"));
    for (size_t i = 0; i < column->count; i++)
        if (column->level_of[i] != GRN_NO_LEVEL)
            sizes[column->level_of[i]]++;
    grn_names_sort(&column->levels, order);
    for (size_t i = 0; i < n; i++) {
        double number = grn_label_number(grn_names_at(&column->levels, order[i]));
        sorted[i] = (grn_keyed){grn_sort_key(isnan(number) ? INFINITY : number), order[i], 0};
    }
    grn_sort_keyed(sorted, n, sorted + n);
    for (size_t i = 0; i < n; i++) {
        uint32_t level = sorted[i].item;
        if (sizes[level] == 0)
            continue;
        place[level] = (uint32_t)factor->levels.count;
        factor->sizes[place[level]] = sizes[level];
        GRN_OR_CLEANUP(
            grn_names_add(&factor->levels, grn_names_at(&column->levels, level), SIZE_MAX, err));
    }
    for (size_t i = 0; i < column->count; i++)
        factor->level_of[i] =
            column->level_of[i] == GRN_NO_LEVEL ? GRN_NO_LEVEL : place[column->level_of[i]];
cleanup:
    grn_pool_free(&pool);
    return status;
}

static grn_status make_factor(const grn_expression *data, const char *heading, bool with_gaps,
                              grn_factor *factor, grn_error *err)
{
    grn_status status;
    grn_column spare = {0};
    const grn_column *column;
    *factor = (grn_factor){0};
    GRN_OR_CLEANUP(grn_sample_column(data, heading, &spare, &column, err));
    if (!with_gaps)
        GRN_OR_CLEANUP(check_complete(data, heading, column, err));
    grn_phrase room;
    for (size_t i = 0; column->numbers && i < column->count; i++)
        GRN_OR_CLEANUP(grn_column_append(&spare, grn_column_text(column, i, &room), err));
    GRN_OR_CLEANUP(sort_levels(column->numbers ? &spare : column, factor, err));
cleanup:
    grn_column_free(&spare);
    return status;
}

grn_status grn_sample_factor(const grn_expression *data, const char *heading, grn_factor *factor,
                             grn_error *err)
{
    return make_factor(data, heading, false, factor, err);
}

grn_status grn_sample_factor_with_gaps(const grn_expression *data, const char *heading,
                                       grn_factor *factor, grn_error *err)
{
    return make_factor(data, heading, true, factor, err);
}

double grn_label_number(const char *label)
{
    double number;
    return grn_parse_number(label, strlen(label), &number) && isfinite(number) ? number : NAN;
}

size_t grn_find_level(const grn_names *levels, const char *label)
{
    size_t level = grn_names_find_any_case(levels, label);
    double number = grn_label_number(label);
    for (size_t i = 0; level == GRN_NOT_FOUND && !isnan(number) && i < levels->count; i++)
        if (grn_label_number(grn_names_at(levels, i)) == number)
            level = i;
    return level;
}

grn_status grn_factor_level(const grn_factor *factor, const char *heading, const char *label,
                            size_t *level, grn_error *err)
{
    if ((*level = grn_find_level(&factor->levels, label)) != GRN_NOT_FOUND)
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT, "'%.60s' has no level '%.100s'; %s", heading, label,
                    grn_suggest(&factor->levels, label).text);
}

void grn_factor_free(grn_factor *factor)
{
    grn_names_free(&factor->levels);
    free(factor->level_of);
    free(factor->sizes);
    *factor = (grn_factor){0};
}

bool grn_sample_is_numeric(const grn_expression *data, const char *heading)
{
    const grn_column *column = grn_frame_column(&data->sample_table, heading);
    return column && column->numbers;
}

grn_status grn_column_number(const grn_expression *data, const char *heading,
                             const grn_column *column, size_t row, double *number, grn_error *err)
{
    grn_phrase room;
    *number = column->numbers ? column->numbers[row]
                              : grn_label_number(grn_column_text(column, row, &room));
    if (isfinite(*number) || grn_column_lacks(column, row))
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT,
                    "'%.60s' must hold finite numbers, but sample '%.60s' has '%.60s'", heading,
                    grn_names_at(&data->samples, row), grn_column_text(column, row, &room));
}

grn_status grn_sample_numbers(const grn_expression *data, const char *heading, double *numbers,
                              grn_error *err)
{
    grn_status status;
    grn_column spare = {0};
    const grn_column *column;
    GRN_OR_CLEANUP(grn_sample_column(data, heading, &spare, &column, err));
    GRN_OR_CLEANUP(check_complete(data, heading, column, err));
    for (size_t i = 0; i < column->count; i++)
        GRN_OR_CLEANUP(grn_column_number(data, heading, column, i, &numbers[i], err));
cleanup:
    grn_column_free(&spare);
    return status;
}
