/* Regulators by groups: each group's leading regulators, in blocks down the diagonal. */
#include <math.h>

#include "core/pool.h"
#include "core/sort.h"
#include "figure/draw.h"
#include "figure/plots.h"

enum { CELL_HEIGHT = 11, NARROWEST_CELL = 13, WIDEST_CELL = 40, GAP = 4 };
enum { BAR_WIDTH = 9, BAR_HEIGHT = 60, BAR_STEPS = 60 };
static const double SIGNIFICANT = 0.05;

static double effect_of(const grn_markers *table, size_t regulator, size_t group)
{
    return table->effects[regulator * table->groups->count + group];
}

/* The group in which a regulator's effect is highest. */
static size_t home_of(const grn_markers *table, size_t regulator)
{
    size_t home = 0;
    for (size_t group = 1; group < table->groups->count; group++)
        if (effect_of(table, regulator, group) > effect_of(table, regulator, home) ||
            isnan(effect_of(table, regulator, home)))
            home = group;
    return home;
}

/* The groups take turns to name their best regulator of those that are at home in them. Returns
 * how many were chosen, and leaves them first in `rows`, by group and then by effect. */
static size_t choose_rows(const grn_markers *table, size_t most, grn_keyed *rows, size_t *turns)
{
    size_t n = table->regulators->count, count = n < most ? n : most;
    for (uint32_t r = 0; r < n; r++) {
        size_t home = home_of(table, r);
        double effect = effect_of(table, r, home);
        rows[r] = (grn_keyed){grn_sort_key(isnan(effect) ? INFINITY : -effect), r, (uint32_t)home};
    }
    grn_sort_keyed(rows, n, rows + n);
    for (size_t i = 0; i < n; i++)
        rows[i].key = turns[rows[i].extra]++;
    grn_sort_keyed(rows, n, rows + n);
    for (size_t i = 0; i < count; i++)
        rows[i].key = rows[i].extra;
    grn_sort_keyed(rows, count, rows + n);
    return count;
}

/* From blue at -1 through white to vermilion at 1. */
static grn_colour colour_of(double share)
{
    if (isnan(share))
        return PALE;
    grn_colour end = share < 0 ? BLUE : VERMILION, mixed = 0;
    for (int shift = 0; shift < 24; shift += 8)
        mixed |= (grn_colour)lround(255 - fmin(1, fabs(share)) * (255 - (end >> shift & 255)))
                 << shift;
    return mixed;
}

/* The largest effect shown, rounded up to two digits. */
static double limit_of(const grn_markers *table, const grn_keyed *rows, size_t count)
{
    double largest = 1e-30;
    for (size_t i = 0; i < count; i++)
        for (size_t group = 0; group < table->groups->count; group++)
            largest = fmax(largest, fabs(effect_of(table, rows[i].item, group)));
    double unit = pow(10, floor(log10(largest)) - 1);
    return largest > 1e-30 ? ceil(largest / unit) * unit : 1;
}

static void draw_dot(grn_figure *figure, grn_point at)
{
    grn_draw_begin(figure, GRN_SHAPE_DOTS, (grn_pen){.stroke = INK, .width = 2.2});
    grn_draw_point(figure, at);
}

static void draw_legend(grn_figure *figure, grn_point at, double limit, const char *statistic)
{
    char text[64];
    snprintf(text, sizeof text, "Activity%s%.16s%s,", statistic ? " (" : "",
             statistic ? statistic : "", statistic ? ")" : "");
    grn_draw_text(figure, (grn_point){at.x, at.y + GAP}, 0, text);
    grn_draw_text(figure, (grn_point){at.x, at.y + GAP + 10}, 0, "group − rest");
    at.y += 2 * LINE_HEIGHT + GAP;
    /* Each step runs to the foot of the bar, so that no seams show. */
    for (int step = 0; step < BAR_STEPS; step++)
        grn_draw_box(figure, (grn_point){at.x, at.y + step * (double)BAR_HEIGHT / BAR_STEPS},
                     (grn_point){at.x + BAR_WIDTH, at.y + BAR_HEIGHT}, 0,
                     (grn_pen){.fill = colour_of(1 - (2 * step + 1.0) / BAR_STEPS)});
    grn_draw_box(figure, at, (grn_point){at.x + BAR_WIDTH, at.y + BAR_HEIGHT}, 0.1,
                 (grn_pen){.stroke = GREY, .width = 0.4});
    for (int tick = 0; tick < 3; tick++) {
        snprintf(text, sizeof text, "%s%g", tick == 2 ? "−" : "", tick == 1 ? 0 : limit);
        grn_draw_text(figure, (grn_point){at.x + BAR_WIDTH + GAP, at.y + tick * BAR_HEIGHT / 2.0},
                      0, text);
    }
    at.y += BAR_HEIGHT + LINE_HEIGHT + GAP;
    draw_dot(figure, (grn_point){at.x + BAR_WIDTH / 2.0, at.y});
    snprintf(text, sizeof text, "q < %g", SIGNIFICANT);
    grn_draw_text(figure, (grn_point){at.x + BAR_WIDTH + GAP, at.y}, 0, text);
}

static double width_of(const grn_names *names, size_t index)
{
    return grn_text_width(grn_label_of(grn_names_at(names, index)).text);
}

static void draw_row(grn_figure *figure, const grn_markers *table, size_t regulator, grn_point at,
                     double width, double limit)
{
    double middle = at.y + CELL_HEIGHT / 2.0;
    grn_draw_text(figure, (grn_point){at.x - GAP, middle}, 1,
                  grn_label_of(grn_names_at(table->regulators, regulator)).text);
    for (size_t group = 0; group < table->groups->count; group++, at.x += width) {
        grn_draw_box(
            figure, at, (grn_point){at.x + width, at.y + CELL_HEIGHT}, 0,
            (grn_pen){WHITE, colour_of(effect_of(table, regulator, group) / limit), .width = 0.6});
        if (table->q_values[regulator * table->groups->count + group] < SIGNIFICANT)
            draw_dot(figure, (grn_point){at.x + width / 2, middle});
    }
}

static void draw_map(grn_figure *figure, const grn_markers *table, const grn_keyed *rows,
                     size_t count)
{
    double left = 0, widest = 0, limit = limit_of(table, rows, count);
    for (size_t i = 0; i < count; i++)
        left = fmax(left, MARGIN + width_of(table->regulators, rows[i].item) + GAP);
    for (size_t group = 0; group < table->groups->count; group++)
        widest = fmax(widest, width_of(table->groups, group) + GAP);
    bool lies_flat = widest <= WIDEST_CELL && table->groups->count <= 12;
    double width = lies_flat ? fmax(widest, 2 * NARROWEST_CELL) : NARROWEST_CELL;
    grn_point corner = {left + width * (double)table->groups->count,
                        MARGIN + CELL_HEIGHT * (double)count};
    for (size_t i = 0; i < count; i++)
        draw_row(figure, table, rows[i].item, (grn_point){left, MARGIN + CELL_HEIGHT * (double)i},
                 width, limit);
    grn_draw_box(figure, (grn_point){left, MARGIN}, corner, 0.1,
                 (grn_pen){.stroke = GREY, .width = 0.4});
    for (size_t group = 0; group < table->groups->count; group++) {
        label name = grn_label_of(grn_names_at(table->groups, group));
        double x = left + width * ((double)group + 0.5);
        if (lies_flat)
            grn_draw_text(figure, (grn_point){x, corner.y + 2 * GAP}, 0.5, name.text);
        else
            grn_draw_hanging_text(figure, (grn_point){x, corner.y + GAP}, name.text);
    }
    draw_legend(figure, (grn_point){corner.x + 3 * GAP, MARGIN}, limit, table->statistic);
}

grn_status grn_plot_markers(grn_figure *figure, const grn_markers *table, size_t most,
                            grn_error *err)
{
    grn_pool pool = {0};
    grn_keyed *rows = GRN_NEW(&pool, grn_keyed, 2 * table->regulators->count);
    size_t *turns = GRN_NEW(&pool, size_t, table->groups->count);
    grn_status status = grn_pool_status(&pool, err);
    figure->title = "The activity of regulators, by group";
    if (status == GRN_OK)
        draw_map(figure, table, rows, choose_rows(table, most, rows, turns));
    grn_pool_free(&pool);
    return status;
}
