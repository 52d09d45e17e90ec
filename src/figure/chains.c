#include <math.h>

#include "figure/chart.h"
#include "figure/plots.h"

enum { PANEL_HEIGHT = 120, PANEL_GAP = 18, MOST_CHAINS = N_SERIES_COLOURS };

static size_t chains_shown(const grn_chain_record *record)
{
    return record->n_chains < MOST_CHAINS ? record->n_chains : MOST_CHAINS;
}

/* The climb from a random start would flatten the rest, so the range is that after burn-in. */
static axis score_axis(const grn_chain_record *record)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < chains_shown(record) * record->n_points; i++) {
        size_t point = i % record->n_points;
        bool counts = record->iteration[point] > record->burn_in || point + 1 == record->n_points;
        if (counts && isfinite(record->log_score[i])) {
            low = fmin(low, record->log_score[i]);
            high = fmax(high, record->log_score[i]);
        }
    }
    if (low > high)
        low = high = 0;
    double spread = fmax(high - low, 1);
    return (axis){"Log score", low - 0.4 * spread, high + 0.15 * spread, false};
}

static void draw_chain_keys(grn_figure *figure, grn_point at, const grn_chain_record *record)
{
    enum { PER_LINE = 3, KEY_WIDTH = 62 };
    char text[48];
    for (size_t chain = 0; chain < chains_shown(record); chain++) {
        size_t line = chain / PER_LINE, place = chain % PER_LINE;
        snprintf(text, sizeof text, "chain %zu", chain + 1);
        grn_draw_key(
            figure,
            (grn_point){at.x + (double)place * KEY_WIDTH, at.y + (double)line * LINE_HEIGHT},
            grn_series_pen(chain), text);
    }
    snprintf(text, sizeof text, "of %zu", record->n_chains);
    if (record->n_chains > MOST_CHAINS)
        grn_draw_text(figure, (grn_point){at.x + 2 * KEY_WIDTH, at.y + 2 * LINE_HEIGHT}, 0, text);
}

/* Each of these returns where the next panel starts. */
static double draw_traces(grn_figure *figure, grn_point corner, const grn_chain_record *record)
{
    chart panel = {.figure = figure,
                   .x = {record->burn_in > 0 ? "Iteration (burn-in shaded)" : "Iteration", 0,
                         fmax(5, record->iteration[record->n_points - 1]), false},
                   .y = score_axis(record),
                   .size = {185, PANEL_HEIGHT}};
    grn_chart_place(&panel, corner);
    grn_draw_box(figure, grn_chart_at(&panel, 0, INFINITY),
                 grn_chart_at(&panel, record->burn_in, -INFINITY), 0, (grn_pen){.fill = PALE});
    draw_chain_keys(figure, (grn_point){panel.origin.x, grn_chart_frame(&panel)}, record);
    for (size_t chain = 0; chain < chains_shown(record); chain++) {
        const double *scores = record->log_score + chain * record->n_points;
        size_t point = 0;
        while (point + 1 < record->n_points && scores[point + 1] < panel.y.low)
            point++;
        grn_draw_begin(figure, GRN_SHAPE_PATH,
                       (grn_pen){.stroke = grn_series_pen(chain).stroke, .width = 0.4});
        for (; point < record->n_points; point++)
            grn_draw_trace(figure, grn_chart_at(&panel, record->iteration[point], scores[point]));
    }
    return panel.origin.x + panel.size.x + PANEL_GAP;
}

/* One dot stands for all that would land on it. */
static double draw_agreement(grn_figure *figure, grn_point corner, const grn_chain_record *record)
{
    enum { CELLS = 100 };
    chart panel = {.figure = figure,
                   .x = {"Edge probability, chain 1", 0, 1, false},
                   .y = {record->n_chains > 2 ? "Other chains" : "Chain 2", 0, 1, false},
                   .size = {PANEL_HEIGHT, PANEL_HEIGHT}};
    grn_chart_place(&panel, corner);
    grn_chart_frame(&panel);
    grn_draw_line(figure, panel.origin, grn_chart_at(&panel, 1, 1),
                  (grn_pen){.stroke = GREY, .width = 0.5});
    bool taken[CELLS + 1][CELLS + 1] = {{false}};
    for (size_t chain = 1; chain < record->n_chains; chain++) {
        if (chain <= MOST_CHAINS)
            grn_draw_begin(
                figure, GRN_SHAPE_DOTS,
                (grn_pen){.stroke = chain < MOST_CHAINS ? grn_series_pen(chain).stroke : GREY,
                          .width = 2.2});
        for (size_t edge = 0; edge < record->n_edges; edge++) {
            const double *estimates = record->by_chain + edge * record->n_chains;
            double x = fmax(0, fmin(1, estimates[0])), y = fmax(0, fmin(1, estimates[chain]));
            bool *cell = &taken[lrint(x * CELLS)][lrint(y * CELLS)];
            if (!*cell)
                grn_draw_point(figure, grn_chart_at(&panel, x, y));
            *cell = true;
        }
    }
    return panel.origin.x + panel.size.x + PANEL_GAP;
}

/* Each bar stands between the two temperatures whose swaps it counts. */
static void draw_swaps(grn_figure *figure, grn_point corner, const grn_chain_record *record)
{
    enum { MOST_LABELS = 6 };
    chart panel = {.figure = figure,
                   .x = {"Temperature", -0.3, (double)record->n_swaps + 0.3, true},
                   .y = {"Swap rate", 0, 1, false},
                   .size = {record->n_swaps < 4 ? 80 : 150, PANEL_HEIGHT}};
    grn_chart_place(&panel, corner);
    grn_chart_frame(&panel);
    for (size_t i = 0; i < record->n_swaps; i++)
        grn_draw_box(figure, grn_chart_at(&panel, (double)i + 0.1, fmax(0, record->swap_rate[i])),
                     grn_chart_at(&panel, (double)i + 0.9, 0), 0, (grn_pen){.fill = BLUE});
    for (size_t i = 0; i <= record->n_swaps; i += 1 + record->n_swaps / MOST_LABELS) {
        char text[32];
        snprintf(text, sizeof text, "%.3g", record->temperature[i]);
        /* The chain of networks swaps with a chain of orders that is no hotter. */
        bool is_apart = i == 0 && record->temperature[0] == record->temperature[1];
        grn_point at = grn_chart_at(&panel, (double)i, 0);
        grn_draw_text(figure, (grn_point){at.x, at.y + 10}, 0.5, is_apart ? "net" : text);
    }
}

void grn_plot_chains(grn_figure *figure, const char *heading, const grn_chain_record *record)
{
    figure->title = "The sampler's traces, agreement between chains and swap rates";
    grn_point corner = {MARGIN, figure->height + MARGIN};
    if (heading) {
        grn_draw_text(figure, corner, 0, grn_label_of(heading).text);
        corner.y += LINE_HEIGHT;
    }
    corner.x = draw_traces(figure, corner, record);
    if (record->n_chains > 1)
        corner.x = draw_agreement(figure, corner, record);
    if (record->n_swaps > 0)
        draw_swaps(figure, corner, record);
}
