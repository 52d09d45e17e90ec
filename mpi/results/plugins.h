/* cairo and Graphviz are optional, and slow to load, so each is behind a module that is opened
 * only when a figure needs it. A module exports one function. */
#ifndef RESULTS_PLUGINS_H
#define RESULTS_PLUGINS_H

#include "figure/plots.h"

/* In grapnel-cairo.so. Writes a PDF or a PNG, and returns NULL or what went wrong. */
const char *grapnel_paint(const grn_figure *figure, bool as_pdf, FILE *stream);
typedef const char *(*painter)(const grn_figure *figure, bool as_pdf, FILE *stream);
/* In grapnel-graphviz.so: a grn_arranger. */
bool grapnel_arrange(const grn_layout *layout);

/* Each looks beside the program, then where it is installed. Nothing communicates. */
grn_status load_painter(painter *paint, grn_error *err);
grn_status load_arranger(grn_arranger *arrange, grn_error *err);

#endif
