#include "figure/chart.h"

#include <math.h>

#include "core/format.h"

enum { TICK = 3, MOST_TICKS = 7 };

typedef struct {
    size_t count;
    double values[MOST_TICKS];
    grn_phrase labels[MOST_TICKS];
    double widest;
} ticks;

static grn_phrase tick_label(double value, double step)
{
    double unit = step >= 5e8 ? 1e9 : step >= 5e5 ? 1e6 : step >= 2e3 ? 1e3 : 1;
    const char *suffix = unit == 1e9 ? "G" : unit == 1e6 ? "M" : unit == 1e3 ? "k" : "";
    int decimals = (int)fmax(0, ceil(-log10(step / unit) - 1e-9));
    grn_phrase phrase = {"0"};
    if (fabs(value) > step / 2)
        snprintf(phrase.text, sizeof phrase.text, "%s%.*f%s", value < 0 ? "−" : "", decimals,
                 fabs(value) / unit, suffix);
    return phrase;
}

/* At the multiples of 1, 2 or 5 times a power of ten. */
static ticks ticks_of(axis scale)
{
    double least = (scale.high - scale.low) / (MOST_TICKS - 1.5),
           step = pow(10, floor(log10(least)));
    step *= least > 5 * step ? 10 : least > 2 * step ? 5 : least > step ? 2 : 1;
    double first = ceil(scale.low / step - 1e-9);
    ticks marks = {0};
    while (!scale.bare && marks.count < MOST_TICKS) {
        double value = (first + (double)marks.count) * step;
        if (!(value <= scale.high + 1e-9 * step))
            break;
        marks.values[marks.count] = value;
        marks.labels[marks.count] = tick_label(value, step);
        marks.widest = fmax(marks.widest, grn_text_width(marks.labels[marks.count++].text));
    }
    return marks;
}

void grn_chart_place(chart *panel, grn_point top_left)
{
    panel->origin.x = top_left.x + LINE_HEIGHT + ticks_of(panel->y).widest + 2 * TICK;
    panel->origin.y = top_left.y + FONT_SIZE / 2.0 + panel->size.y;
}

static double share_of(axis scale, double value)
{
    return fmax(0, fmin(1, (value - scale.low) / (scale.high - scale.low)));
}

grn_point grn_chart_at(const chart *panel, double x, double y)
{
    return (grn_point){panel->origin.x + panel->size.x * share_of(panel->x, x),
                       panel->origin.y - panel->size.y * share_of(panel->y, y)};
}

double grn_chart_frame(const chart *panel)
{
    const grn_pen rule = {.stroke = INK, .width = 0.6}, grid = {.stroke = PALE, .width = 0.5};
    grn_figure *figure = panel->figure;
    grn_point low = panel->origin, high = {low.x + panel->size.x, low.y - panel->size.y};
    ticks across = ticks_of(panel->x), up = ticks_of(panel->y);
    for (size_t i = 0; i < up.count; i++) {
        double y = grn_chart_at(panel, 0, up.values[i]).y;
        grn_draw_line(figure, (grn_point){low.x, y}, (grn_point){high.x, y}, grid);
        grn_draw_line(figure, (grn_point){low.x - TICK, y}, (grn_point){low.x, y}, rule);
        grn_draw_text(figure, (grn_point){low.x - TICK - 2, y}, 1, up.labels[i].text);
    }
    for (size_t i = 0; i < across.count; i++) {
        double x = grn_chart_at(panel, across.values[i], 0).x;
        grn_draw_line(figure, (grn_point){x, low.y}, (grn_point){x, low.y + TICK}, rule);
        grn_draw_text(figure, (grn_point){x, low.y + 10}, 0.5, across.labels[i].text);
    }
    grn_draw_begin(figure, GRN_SHAPE_PATH, rule);
    grn_draw_point(figure, (grn_point){low.x, high.y});
    grn_draw_point(figure, low);
    grn_draw_point(figure, (grn_point){high.x, low.y});
    grn_draw_text(figure, (grn_point){(low.x + high.x) / 2, low.y + 23}, 0.5, panel->x.title);
    grn_point beside = {low.x - 2 * TICK - up.widest - FONT_SIZE, (low.y + high.y) / 2};
    grn_draw_upright_text(figure, beside, panel->y.title);
    grn_draw_reach(figure, (grn_point){high.x, low.y});
    return low.y + 39;
}
