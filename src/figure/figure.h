/* A figure is a list of shapes, measured in points from the top left. The library writes it as
 * SVG; a program may paint it with anything else. */
#ifndef FIGURE_FIGURE_H
#define FIGURE_FIGURE_H

#include <stdbool.h>
#include <stdio.h>

#include "grapnel/names.h"

typedef struct {
    double x, y;
} grn_point;

typedef uint32_t grn_colour; /* 0xRRGGBB. Pure black stands for none. */

typedef struct {
    grn_colour stroke, fill;
    double width;
    double dash, gap; /* 0 for a solid line. */
} grn_pen;

typedef enum {
    GRN_SHAPE_PATH, /* Through its points; closed if it has a fill. */
    GRN_SHAPE_BOX,  /* Between two corners, which are rounded by `size`. */
    GRN_SHAPE_DOTS, /* One at each point, as wide as the pen. */
    GRN_SHAPE_TEXT  /* Of height `size`, with its baseline at one point. */
} grn_shape_kind;

typedef struct {
    grn_shape_kind kind;
    grn_pen pen;
    size_t first, count; /* Its points. */
    double size;
    size_t text;   /* An index into the figure's texts, which are valid UTF-8. */
    double anchor; /* The share of the text that lies before its point: 0, 0.5 or 1. */
    bool upright;  /* The text reads upwards. */
} grn_shape;

/* Start from {0}. A failure to draw is kept in `status`, so that it needs only one check. */
typedef struct {
    double width, height;
    const char *title; /* For screen readers; borrowed. */
    grn_shape *shapes;
    grn_point *points;
    grn_names texts;
    size_t n_shapes, n_points, shape_capacity, point_capacity;
    grn_status status;
} grn_figure;

grn_status grn_figure_status(const grn_figure *figure, grn_error *err);
/* One <svg> element, which may also stand inside HTML. Write errors are left on the stream. */
void grn_figure_write_svg(const grn_figure *figure, FILE *stream);
void grn_figure_free(grn_figure *figure);

#endif
