#include <math.h>

#include "figure/draw.h"
#include "figure/route.h"

enum { BOX_HEIGHT = 13, BOX_PADDING = 5, KEY_GAP = 12, KEY_STROKE = 21 };
static const grn_pen GENE_PEN = {.stroke = GREY, .fill = WHITE, .width = 0.6};
static const grn_pen REGULATOR_PEN = {.stroke = INK, .fill = 0xF7EF9B, .width = 0.6};

typedef struct {
    grn_figure *figure;
    const grn_subnetwork *net;
    grn_layout layout;
    uint32_t *box_of, *gene_of;
    double weakest, strongest;
    route *routes;
} picture;

static label name_of(const picture *drawn, size_t box)
{
    return grn_label_of(grn_names_at(drawn->net->genes, drawn->gene_of[box]));
}

static grn_status make_layout(picture *drawn, grn_pool *pool, grn_error *err)
{
    const grn_subnetwork *net = drawn->net;
    grn_point *sizes = GRN_NEW(pool, grn_point, 2 * net->count);
    uint32_t *joins = GRN_NEW(pool, uint32_t, 2 * net->count);
    drawn->layout = (grn_layout){.n_joins = net->count,
                                 .sizes = sizes,
                                 .joins = joins,
                                 .centres = GRN_NEW(pool, grn_point, 2 * net->count)};
    drawn->box_of = GRN_NEW(pool, uint32_t, net->genes->count);
    drawn->gene_of = GRN_NEW(pool, uint32_t, 2 * net->count);
    drawn->routes = GRN_NEW(pool, route, net->count);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    grn_subnetwork_degrees(net, drawn->box_of);
    for (size_t gene = 0; gene < net->genes->count; gene++) {
        if (drawn->box_of[gene] == 0)
            continue;
        size_t box = drawn->layout.n_boxes++;
        drawn->box_of[gene] = (uint32_t)box;
        drawn->gene_of[box] = (uint32_t)gene;
        sizes[box] = (grn_point){fmax(grn_text_width(name_of(drawn, box).text) + BOX_PADDING, 15),
                                 BOX_HEIGHT};
    }
    for (size_t i = 0; i < net->count; i++) {
        grn_edge edge = net->edges[i];
        joins[2 * i] = drawn->box_of[edge.source];
        joins[2 * i + 1] = drawn->box_of[edge.target];
    }
    return GRN_OK;
}

static void enclose(grn_point corners[2], grn_point centre, grn_point size)
{
    corners[0].x = fmin(corners[0].x, centre.x - size.x / 2);
    corners[0].y = fmin(corners[0].y, centre.y - size.y / 2);
    corners[1].x = fmax(corners[1].x, centre.x + size.x / 2);
    corners[1].y = fmax(corners[1].y, centre.y + size.y / 2);
}

/* Routes the edges, moves everything up against the margins, and returns its far corner. */
static grn_point move_into_view(const picture *drawn)
{
    const grn_layout *layout = &drawn->layout;
    grn_point corners[2] = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    for (size_t box = 0; box < layout->n_boxes; box++)
        enclose(corners, layout->centres[box], layout->sizes[box]);
    for (size_t i = 0; i < layout->n_joins; i++) {
        drawn->routes[i] = grn_route_find(layout, i);
        for (int quarter = 1; quarter < 4; quarter++)
            enclose(corners, grn_route_at(drawn->routes[i], quarter / 4.0), (grn_point){0, 0});
    }
    grn_point shift = {MARGIN - corners[0].x, MARGIN - corners[0].y};
    for (grn_point *centre = layout->centres; centre < layout->centres + layout->n_boxes; centre++)
        *centre = (grn_point){centre->x + shift.x, centre->y + shift.y};
    for (size_t i = 0; i < layout->n_joins; i++) {
        drawn->routes[i].from = layout->centres[layout->joins[2 * i]];
        drawn->routes[i].to = layout->centres[layout->joins[2 * i + 1]];
    }
    return (grn_point){corners[1].x + shift.x, corners[1].y + shift.y};
}

static grn_pen edge_pen(int sign, double strength)
{
    grn_pen pen = {.stroke = sign > 0   ? BLUE
                             : sign < 0 ? VERMILION
                                        : GREY,
                   .width = 0.5 + 1.7 * strength};
    if (sign < 0) {
        pen.dash = 2.5 + pen.width;
        pen.gap = 1.5;
    }
    return pen;
}

static double head_length(grn_pen pen)
{
    return 4 + 1.3 * pen.width;
}

/* It points from `behind` to `tip`. */
static void draw_head(grn_figure *figure, grn_point behind, grn_point tip, grn_pen pen)
{
    double scale = head_length(pen) / hypot(tip.x - behind.x, tip.y - behind.y);
    double dx = scale * (tip.x - behind.x), dy = scale * (tip.y - behind.y);
    grn_draw_begin(figure, GRN_SHAPE_PATH, (grn_pen){.fill = pen.stroke});
    grn_draw_point(figure, tip);
    grn_draw_point(figure, (grn_point){tip.x - dx - 0.4 * dy, tip.y - dy + 0.4 * dx});
    grn_draw_point(figure, (grn_point){tip.x - dx + 0.4 * dy, tip.y - dy - 0.4 * dx});
}

static void draw_edge(const picture *drawn, size_t index)
{
    enum { PIECES = 16 };
    grn_edge edge = drawn->net->edges[index];
    route way = drawn->routes[index];
    double range = drawn->strongest - drawn->weakest, arrival = 1, end = 1;
    double strength = range > 0 ? fmax(0, fmin(1, (edge.score - drawn->weakest) / range)) : 0.5;
    grn_pen pen = edge_pen(grn_edge_sign(edge), strength);
    if (edge.marks & GRN_ORIENTED) {
        arrival = grn_route_arrival(way, drawn->layout.sizes[drawn->box_of[edge.target]]);
        end =
            arrival - 0.8 * head_length(pen) / hypot(way.to.x - way.from.x, way.to.y - way.from.y);
        draw_head(drawn->figure, grn_route_at(way, end), grn_route_at(way, arrival), pen);
    }
    grn_draw_begin(drawn->figure, GRN_SHAPE_PATH, pen);
    for (int i = 0; i <= PIECES; i += way.bend == 0 ? PIECES : 1)
        grn_draw_point(drawn->figure, grn_route_at(way, end * i / PIECES));
}

/* Regulators differ in shape as well as in colour. */
static void draw_gene(grn_figure *figure, grn_point centre, grn_point size, bool regulates,
                      bool is_focus)
{
    grn_pen pen = regulates ? REGULATOR_PEN : GENE_PEN;
    if (is_focus)
        pen = (grn_pen){.stroke = INK, .fill = pen.fill, .width = 1.8};
    grn_draw_box(figure, (grn_point){centre.x - size.x / 2, centre.y - size.y / 2},
                 (grn_point){centre.x + size.x / 2, centre.y + size.y / 2}, regulates ? 0 : 4, pen);
}

static void draw_legend(const picture *drawn, grn_point at)
{
    static const char *const meanings[] = {"negative", "sign unknown", "positive"};
    grn_figure *figure = drawn->figure;
    bool has_sign[3] = {false}, has_arrows = false;
    for (size_t i = 0; i < drawn->net->count; i++) {
        has_sign[grn_edge_sign(drawn->net->edges[i]) + 1] = true;
        has_arrows |= (drawn->net->edges[i].marks & GRN_ORIENTED) != 0;
    }
    for (int strong = drawn->weakest == drawn->strongest; strong < 2; strong++) {
        char text[32];
        snprintf(text, sizeof text, "score %.3g", strong ? drawn->strongest : drawn->weakest);
        grn_pen pen = edge_pen(0, drawn->weakest == drawn->strongest ? 0.5 : strong);
        at.x += grn_draw_key(figure, at, pen, text) + KEY_GAP;
    }
    if (has_arrows) {
        grn_draw_line(figure, at, (grn_point){at.x + 12, at.y}, edge_pen(0, 0.3));
        draw_head(figure, at, (grn_point){at.x + 16, at.y}, edge_pen(0, 0.3));
        grn_draw_text(figure, (grn_point){at.x + KEY_STROKE, at.y}, 0, "direction");
    }
    at = (grn_point){MARGIN, at.y + LINE_HEIGHT};
    for (int sign = 1; sign >= -1 && (has_sign[0] || has_sign[2]); sign--)
        if (has_sign[sign + 1])
            at.x += grn_draw_key(figure, at, edge_pen(sign, 0.4), meanings[sign + 1]) + KEY_GAP;
    if (drawn->net->is_regulator) {
        draw_gene(figure, (grn_point){at.x + 8, at.y}, (grn_point){16, 8}, true, false);
        grn_draw_text(figure, (grn_point){at.x + KEY_STROKE, at.y}, 0, "regulator");
    }
}

static void draw_picture(const picture *drawn, size_t focus)
{
    const grn_subnetwork *net = drawn->net;
    const grn_layout *layout = &drawn->layout;
    grn_point corner = move_into_view(drawn);
    grn_draw_reach(drawn->figure, corner);
    for (size_t i = net->count; i-- > 0;)
        draw_edge(drawn, i);
    for (size_t box = 0; box < layout->n_boxes; box++) {
        size_t gene = drawn->gene_of[box];
        draw_gene(drawn->figure, layout->centres[box], layout->sizes[box],
                  net->is_regulator && net->is_regulator[gene], gene == focus);
        grn_draw_text(drawn->figure, layout->centres[box], 0.5, name_of(drawn, box).text);
    }
    draw_legend(drawn, (grn_point){MARGIN, corner.y + 18});
}

grn_status grn_plot_network(grn_figure *figure, const grn_subnetwork *net, size_t focus,
                            grn_arranger arrange, grn_error *err)
{
    if (net->count == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "no edge is left to draw");
    grn_pool pool = {0};
    picture drawn = {.figure = figure, .net = net, .weakest = INFINITY, .strongest = -INFINITY};
    /* Not fmin and fmax: gcc 12 for Arm crashes on this loop with them. */
    for (size_t i = 0; i < net->count; i++) {
        double score = net->edges[i].score;
        drawn.weakest = score < drawn.weakest ? score : drawn.weakest;
        drawn.strongest = score > drawn.strongest ? score : drawn.strongest;
    }
    figure->title = "Gene network";
    grn_status status = make_layout(&drawn, &pool, err);
    if (status == GRN_OK && !arrange(&drawn.layout))
        status = GRN_FAIL(err, GRN_ERR_SYSTEM, "the network could not be laid out");
    if (status == GRN_OK)
        draw_picture(&drawn, focus);
    grn_pool_free(&pool);
    return status;
}
