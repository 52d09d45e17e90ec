#include <math.h>

#include "figure/chart.h"
#include "figure/plots.h"

static const grn_pen CHANCE = {.stroke = GREY, .width = 0.8, .dash = 3, .gap = 2};

/* Steps, so that the area under them is the average precision. */
static void trace_pr(const chart *panel, const grn_validation *result)
{
    double recall = 0;
    for (size_t i = 0; i < result->n_steps; i++) {
        grn_confusion at = grn_confusion_at(result, result->steps[i]);
        if (at.recall == recall)
            continue;
        grn_draw_trace(panel->figure, grn_chart_at(panel, recall, at.precision));
        grn_draw_trace(panel->figure, grn_chart_at(panel, at.recall, at.precision));
        recall = at.recall;
    }
}

static void trace_roc(const chart *panel, const grn_validation *result)
{
    double recall = 0, n_false = (double)(result->n_pairs - result->n_true);
    grn_draw_point(panel->figure, panel->origin);
    for (size_t i = 0; i < result->n_steps; i++) {
        grn_confusion at = grn_confusion_at(result, result->steps[i]);
        double before = (double)result->steps[i].fp_above / n_false;
        grn_draw_trace(panel->figure, grn_chart_at(panel, before, recall));
        grn_draw_trace(panel->figure, grn_chart_at(panel, at.fpr, at.recall));
        recall = at.recall;
    }
}

static label draw_baseline(const chart *panel, double baseline)
{
    grn_draw_line(panel->figure, grn_chart_at(panel, 0, baseline), grn_chart_at(panel, 1, baseline),
                  CHANCE);
    label text;
    snprintf(text.text, sizeof text.text, "random (AUPR %.2g)", baseline);
    return text;
}

static void draw_curves(grn_figure *figure, const grn_curve *curves, size_t count, bool is_pr)
{
    chart panel = {.figure = figure,
                   .x = {is_pr ? "Recall" : "False positive rate", 0, 1, false},
                   .y = {is_pr ? "Precision" : "True positive rate", 0, 1, false},
                   .size = {210, 170}};
    grn_chart_place(&panel, (grn_point){MARGIN, MARGIN});
    double below = grn_chart_frame(&panel);
    label chance = {"random (AUROC 0.5)"};
    if (is_pr)
        chance = draw_baseline(&panel, curves[0].result->baseline);
    else
        grn_draw_line(figure, panel.origin, grn_chart_at(&panel, 1, 1), CHANCE);

    grn_point key = {panel.origin.x, below};
    for (size_t i = 0; i < count; i++) {
        const grn_validation *result = curves[i].result;
        grn_draw_begin(figure, GRN_SHAPE_PATH, grn_series_pen(i));
        (is_pr ? trace_pr : trace_roc)(&panel, result);
        char text[sizeof(label) + 48];
        snprintf(text, sizeof text, "%s (%s %#.3g)", grn_label_of(curves[i].label).text,
                 is_pr ? "AUPR" : "AUROC", is_pr ? result->aupr : result->auroc);
        grn_draw_key(figure, key, grn_series_pen(i), text);
        key.y += LINE_HEIGHT;
    }
    grn_draw_key(figure, key, CHANCE, chance.text);
}

void grn_plot_pr(grn_figure *figure, const grn_curve *curves, size_t count)
{
    figure->title = "Precision against recall";
    draw_curves(figure, curves, count, true);
}

void grn_plot_roc(grn_figure *figure, const grn_curve *curves, size_t count)
{
    figure->title = "True positive rate against false positive rate";
    draw_curves(figure, curves, count, false);
}
