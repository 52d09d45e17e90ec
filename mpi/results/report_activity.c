#include "results/report_activity.h"

#include "core/sizes.h"
#include "core/sort.h"
#include "input/file.h"
#include "results/figures.h"
#include "results/marker_file.h"
#include "results/report_data.h"
#include "results/report_json.h"

enum { MOST_ROWS = 50000, ROW_BYTES = 27 };

static grn_status add_record(const char *path, size_t *room, cJSON *entry, grn_error *err)
{
    grn_status status = GRN_OK;
    network stored = {.path = path};
    if (input_is_hdf5(path))
        GRN_OR_CLEANUP(h5_open(path, &stored.file, err));
    status = describe_result(&stored, room, entry, err);
cleanup:
    network_close(&stored);
    return status;
}

static grn_status add_heat_map(const marker_table *read, size_t *room, cJSON *entry, grn_error *err)
{
    grn_status status;
    grn_figure figure = {0};
    GRN_OR_CLEANUP(grn_plot_markers(&figure, &read->table, read->usual_rows, err));
    GRN_OR_CLEANUP(grn_figure_status(&figure, err));
    size_t half = *room / 2;
    *room -= half;
    page_add_if_room(entry, "figure", figure_as_json(&figure), &half);
    *room += half;
cleanup:
    grn_figure_free(&figure);
    return status;
}

/* Rows of regulator and group, by falling size of effect. `sides` gets the names that they use. */
typedef struct {
    grn_names sides[2];
    uint32_t *places[2];
    float *effects;
    uint32_t *q_values; /* Doubles, for they may be tiny: the low word, then the high. */
    size_t count;
} rows;

/* *fits stays false if there is no room. */
static grn_status add_row(const grn_markers *table, size_t cell, rows *kept, size_t *room,
                          bool *fits, grn_error *err)
{
    size_t n_groups = table->groups->count, cost = ROW_BYTES, places[2];
    const char *names[] = {grn_names_at(table->regulators, cell / n_groups),
                           grn_names_at(table->groups, cell % n_groups)};
    for (size_t i = 0; i < 2; i++) {
        places[i] = grn_names_find(&kept->sides[i], names[i], SIZE_MAX);
        cost += places[i] == GRN_NOT_FOUND ? page_cost(names[i]) : 0;
    }
    if (!(*fits = kept->count < MOST_ROWS && page_spend(room, cost)))
        return GRN_OK;
    for (size_t i = 0; i < 2; i++) {
        kept->places[i][kept->count] = (uint32_t)size_min(places[i], kept->sides[i].count);
        if (places[i] == GRN_NOT_FOUND)
            GRN_OR_RETURN(grn_names_add(&kept->sides[i], names[i], SIZE_MAX, err));
    }
    kept->effects[kept->count] = (float)table->effects[cell];
    uint64_t bits;
    memcpy(&bits, &table->q_values[cell], sizeof bits);
    kept->q_values[2 * kept->count] = (uint32_t)bits;
    kept->q_values[2 * kept->count++ + 1] = (uint32_t)(bits >> 32);
    return GRN_OK;
}

static grn_status add_rows(const grn_markers *table, size_t *room, cJSON *entry, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t n_cells = table->regulators->count * table->groups->count, count = 0, paid = SIZE_MAX;
    grn_keyed *order = GRN_NEW(&pool, grn_keyed, 2 * n_cells);
    rows kept = {.places = {GRN_NEW(&pool, uint32_t, n_cells), GRN_NEW(&pool, uint32_t, n_cells)},
                 .effects = GRN_NEW(&pool, float, n_cells),
                 .q_values = GRN_NEW(&pool, uint32_t, 2 * n_cells)};
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (size_t cell = 0; cell < n_cells; cell++)
        if (!isnan(table->effects[cell]))
            order[count++] = (grn_keyed){.key = grn_sort_key(-fabs(table->effects[cell])),
                                         .item = (uint32_t)cell};
    grn_sort_numbers(order, count, order + count);
    bool fits = true;
    for (size_t i = 0; i < count && fits; i++)
        GRN_OR_CLEANUP(add_row(table, order[i].item, &kept, room, &fits, err));
    cJSON_AddBoolToObject(entry, "cut", !fits);
    page_add_lines(entry, "regulators", &kept.sides[0], &paid);
    page_add_lines(entry, "groups", &kept.sides[1], &paid);
    GRN_OR_CLEANUP(page_add_packed(entry, "regulator", kept.places[0], kept.count, 4, err));
    GRN_OR_CLEANUP(page_add_packed(entry, "group", kept.places[1], kept.count, 4, err));
    GRN_OR_CLEANUP(page_add_packed(entry, "effect", kept.effects, kept.count, 4, err));
    status = page_add_packed(entry, "q_value", kept.q_values, 2 * kept.count, 4, err);
cleanup:
    grn_names_free(&kept.sides[0]);
    grn_names_free(&kept.sides[1]);
    grn_pool_free(&pool);
    return status;
}

grn_status describe_activity(const char *path, size_t *room, cJSON *entry, grn_error *err)
{
    grn_status status;
    marker_table read = {0};
    GRN_OR_CLEANUP(marker_table_read(path, &read, err));
    GRN_OR_CLEANUP(add_record(path, room, entry, err));
    GRN_OR_CLEANUP(add_heat_map(&read, room, entry, err));
    status = add_rows(&read.table, room, entry, err);
cleanup:
    marker_table_free(&read);
    return status;
}
