#include "figure/draw.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/pool.h"
#include "export/export.h"

grn_status grn_figure_status(const grn_figure *figure, grn_error *err)
{
    return figure->status == GRN_OK ? GRN_OK
                                    : GRN_FAIL(err, figure->status, "out of memory for the figure");
}

void grn_figure_free(grn_figure *figure)
{
    free(figure->shapes);
    free(figure->points);
    grn_names_free(&figure->texts);
    *figure = (grn_figure){0};
}

grn_pen grn_series_pen(size_t index)
{
    static const grn_colour colours[N_SERIES_COLOURS] = {BLUE,   VERMILION, GREEN, PURPLE,
                                                         ORANGE, SKY,       INK,   WINE};
    static const double dashes[][2] = {{0, 0}, {4, 2}, {1.2, 1.4}};
    const double *dash = dashes[index / N_SERIES_COLOURS % 3];
    return (grn_pen){
        .stroke = colours[index % N_SERIES_COLOURS], .width = 1.2, .dash = dash[0], .gap = dash[1]};
}

static void add_shape(grn_figure *figure, grn_shape shape)
{
    grn_error unused;
    if (figure->status == GRN_OK)
        figure->status = grn_reserve(&figure->shapes, &figure->shape_capacity, figure->n_shapes + 1,
                                     sizeof shape, &unused);
    shape.first = figure->n_points;
    if (figure->status == GRN_OK)
        figure->shapes[figure->n_shapes++] = shape;
}

void grn_draw_begin(grn_figure *figure, grn_shape_kind kind, grn_pen pen)
{
    add_shape(figure, (grn_shape){.kind = kind, .pen = pen});
}

void grn_draw_point(grn_figure *figure, grn_point at)
{
    grn_error unused;
    if (figure->status == GRN_OK)
        figure->status = grn_reserve(&figure->points, &figure->point_capacity, figure->n_points + 1,
                                     sizeof at, &unused);
    if (figure->status != GRN_OK)
        return;
    figure->points[figure->n_points++] = at;
    figure->shapes[figure->n_shapes - 1].count++;
}

void grn_draw_trace(grn_figure *figure, grn_point at)
{
    if (figure->status == GRN_OK && figure->shapes[figure->n_shapes - 1].count > 0) {
        grn_point last = figure->points[figure->n_points - 1];
        if (fabs(at.x - last.x) + fabs(at.y - last.y) < 0.4)
            return;
    }
    grn_draw_point(figure, at);
}

void grn_draw_line(grn_figure *figure, grn_point from, grn_point to, grn_pen pen)
{
    grn_draw_begin(figure, GRN_SHAPE_PATH, pen);
    grn_draw_point(figure, from);
    grn_draw_point(figure, to);
}

void grn_draw_box(grn_figure *figure, grn_point from, grn_point to, double radius, grn_pen pen)
{
    add_shape(figure, (grn_shape){.kind = GRN_SHAPE_BOX, .pen = pen, .size = radius});
    grn_draw_point(figure, from);
    grn_draw_point(figure, to);
}

void grn_draw_reach(grn_figure *figure, grn_point corner)
{
    figure->width = fmax(figure->width, ceil(corner.x + MARGIN));
    figure->height = fmax(figure->height, ceil(corner.y + MARGIN));
}

static void add_text(grn_figure *figure, grn_point at, double anchor, bool upright,
                     const char *text)
{
    grn_error unused;
    add_shape(figure, (grn_shape){.kind = GRN_SHAPE_TEXT,
                                  .pen.fill = INK,
                                  .size = FONT_SIZE,
                                  .text = figure->texts.count,
                                  .anchor = anchor,
                                  .upright = upright});
    grn_draw_point(figure, at);
    if (figure->status == GRN_OK)
        figure->status = grn_names_add(&figure->texts, text, strlen(text), &unused);
}

static const double HALF_CAPITAL = 0.36 * FONT_SIZE;

double grn_draw_text(grn_figure *figure, grn_point at, double anchor, const char *text)
{
    double width = grn_text_width(text);
    add_text(figure, (grn_point){at.x, at.y + HALF_CAPITAL}, anchor, false, text);
    grn_draw_reach(figure, (grn_point){at.x + (1 - anchor) * width, at.y + HALF_CAPITAL});
    return width;
}

void grn_draw_upright_text(grn_figure *figure, grn_point centre, const char *text)
{
    add_text(figure, (grn_point){centre.x + HALF_CAPITAL, centre.y}, 0.5, true, text);
}

void grn_draw_hanging_text(grn_figure *figure, grn_point top, const char *text)
{
    add_text(figure, (grn_point){top.x + HALF_CAPITAL, top.y}, 1, true, text);
    grn_draw_reach(figure, (grn_point){top.x + HALF_CAPITAL, top.y + grn_text_width(text)});
}

static double width_in_ems(unsigned char byte)
{
    if (byte >= 0x80)
        return byte >= 0xC0 ? 1.05 : 0;
    if (strchr(" iljIJ.,:;|'/\\", byte))
        return byte == 'J' ? 0.5 : 0.34;
    if (strchr("frt-()[]!", byte))
        return 0.42;
    if (strchr("mwMW@%", byte))
        return 1;
    return islower(byte) || isdigit(byte) ? 0.64 : isupper(byte) ? 0.78 : 0.84;
}

double grn_text_width(const char *text)
{
    double ems = 0;
    for (; *text; text++)
        ems += width_in_ems((unsigned char)*text);
    return ems * FONT_SIZE;
}

label grn_label_of(const char *text)
{
    enum { HEAD = 18, TAIL = 26 };
    size_t total = 0, place = 0, length;
    for (const char *at = text; *at; total++)
        at += (length = grn_character_length(at)) ? length : 1;
    label shown = {{0}};
    char *out = shown.text;
    for (const char *at = text; *at; at += length ? length : 1, place++) {
        length = grn_character_length(at);
        if (total <= HEAD + TAIL + 1 || place < HEAD || place >= total - TAIL)
            out = length && (unsigned char)*at >= ' ' ? mempcpy(out, at, length) : stpcpy(out, "?");
        else if (place == HEAD)
            out = stpcpy(out, "…");
    }
    return shown;
}

double grn_draw_key(grn_figure *figure, grn_point at, grn_pen pen, const char *text)
{
    enum { STROKE = 16, SPACE = 5 };
    grn_draw_line(figure, at, (grn_point){at.x + STROKE, at.y}, pen);
    return STROKE + SPACE +
           grn_draw_text(figure, (grn_point){at.x + STROKE + SPACE, at.y}, 0, text);
}
