/* Adding shapes to a figure, and the look that all figures share. */
#ifndef FIGURE_DRAW_H
#define FIGURE_DRAW_H

#include "figure/figure.h"

/* The colours are Okabe and Ito's, which readers with any colour vision can tell apart. */
enum {
    INK = 0x1A1A1A,
    GREY = 0x777777,
    PALE = 0xE6E6E6,
    WHITE = 0xFFFFFF,
    BLUE = 0x0072B2,
    VERMILION = 0xD55E00,
    GREEN = 0x009E73,
    PURPLE = 0xCC79A7,
    ORANGE = 0xE69F00,
    SKY = 0x56B4E9,
    WINE = 0x882255 /* In place of their yellow, which is lost on white. */
};
enum { FONT_SIZE = 8, LINE_HEIGHT = 12, MARGIN = 8, N_SERIES_COLOURS = 8 };

/* A colour and a dash for each of up to 24 series. */
grn_pen grn_series_pen(size_t index);

/* Starts a shape, to which the points that follow belong. */
void grn_draw_begin(grn_figure *figure, grn_shape_kind kind, grn_pen pen);
void grn_draw_point(grn_figure *figure, grn_point at);
/* The same, but passes over a point that the eye could not tell from the last one. */
void grn_draw_trace(grn_figure *figure, grn_point at);
void grn_draw_line(grn_figure *figure, grn_point from, grn_point to, grn_pen pen);
void grn_draw_box(grn_figure *figure, grn_point from, grn_point to, double radius, grn_pen pen);
/* Centred on `at` across its height. Returns its width. */
double grn_draw_text(grn_figure *figure, grn_point at, double anchor, const char *text);
void grn_draw_upright_text(grn_figure *figure, grn_point centre, const char *text);
/* Reads upwards, and ends at `top`. */
void grn_draw_hanging_text(grn_figure *figure, grn_point top, const char *text);
/* Makes the figure reach at least this far, plus a margin. */
void grn_draw_reach(grn_figure *figure, grn_point corner);

/* No less than the width in any common sans-serif font. */
double grn_text_width(const char *text);

typedef struct {
    char text[192];
} label;

/* A user's text as valid, printable UTF-8, with its middle left out if it is long. */
label grn_label_of(const char *text);

/* One entry of a legend, a stroke and its meaning, from `at`. Returns its width. */
double grn_draw_key(grn_figure *figure, grn_point at, grn_pen pen, const char *text);

#endif
