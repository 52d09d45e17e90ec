#include "export/export.h"
#include "figure/figure.h"

static void write_pen(grn_pen pen, FILE *stream)
{
    if (pen.fill)
        fprintf(stream, " fill=\"#%06x\"", pen.fill);
    else
        fputs(" fill=\"none\"", stream);
    if (pen.stroke)
        fprintf(stream, " stroke=\"#%06x\" stroke-width=\"%.2f\"", pen.stroke, pen.width);
    if (pen.dash > 0)
        fprintf(stream, " stroke-dasharray=\"%.1f %.1f\"", pen.dash, pen.gap);
}

/* A dot is a stroke of almost no length with round ends. */
static void write_path(const grn_shape *shape, const grn_point *points, FILE *stream)
{
    bool dots = shape->kind == GRN_SHAPE_DOTS;
    fputs("<path d=\"", stream);
    for (size_t i = 0; i < shape->count; i++)
        fprintf(stream, "%c%.1f %.1f%s", i == 0 || dots ? 'M' : ' ', points[i].x, points[i].y,
                dots ? "h.01" : "");
    fputs(shape->pen.fill ? "z\"" : dots ? "\" stroke-linecap=\"round\"" : "\"", stream);
    write_pen(shape->pen, stream);
    fputs("/>\n", stream);
}

static void write_box(const grn_shape *shape, const grn_point *corners, FILE *stream)
{
    fprintf(stream, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" rx=\"%.1f\"",
            corners[0].x, corners[0].y, corners[1].x - corners[0].x, corners[1].y - corners[0].y,
            shape->size);
    write_pen(shape->pen, stream);
    fputs("/>\n", stream);
}

static void write_text(const grn_shape *shape, grn_point at, const char *text, FILE *stream)
{
    fprintf(stream, "<text x=\"%.1f\" y=\"%.1f\" font-size=\"%g\"", at.x, at.y, shape->size);
    if (shape->anchor > 0)
        fprintf(stream, " text-anchor=\"%s\"", shape->anchor < 1 ? "middle" : "end");
    if (shape->upright)
        fprintf(stream, " transform=\"rotate(-90 %.1f %.1f)\"", at.x, at.y);
    write_pen(shape->pen, stream);
    fputc('>', stream);
    grn_write_markup(text, stream);
    fputs("</text>\n", stream);
}

void grn_figure_write_svg(const grn_figure *figure, FILE *stream)
{
    fprintf(stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%gpt\" height=\"%gpt\" "
            "viewBox=\"0 0 %g %g\" role=\"img\" stroke-linejoin=\"round\" "
            "font-family=\"Helvetica, Arial, sans-serif\">\n<title>",
            figure->width, figure->height, figure->width, figure->height);
    grn_write_markup(figure->title, stream);
    fputs("</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#ffffff\"/>\n", stream);
    for (size_t i = 0; i < figure->n_shapes; i++) {
        const grn_shape *shape = &figure->shapes[i];
        if (shape->count == 0)
            continue;
        const grn_point *points = figure->points + shape->first;
        if (shape->kind == GRN_SHAPE_TEXT)
            write_text(shape, *points, grn_names_at(&figure->texts, shape->text), stream);
        else if (shape->kind == GRN_SHAPE_BOX)
            write_box(shape, points, stream);
        else
            write_path(shape, points, stream);
    }
    fputs("</svg>\n", stream);
}
