/* A line that runs behind a third gene would seem to end there, so edges bend around boxes. */
#ifndef FIGURE_ROUTE_H
#define FIGURE_ROUTE_H

#include "figure/plots.h"

/* A parabola between two boxes' centres. */
typedef struct {
    grn_point from, to;
    double bend; /* How far its middle lies to one side. */
} route;

/* The least bent route that crosses the fewest boxes. */
route grn_route_find(const grn_layout *layout, size_t join);
/* `share` runs from 0 to 1. */
grn_point grn_route_at(route way, double share);
/* The share at which the route enters a box of this size around its end. */
double grn_route_arrival(route way, grn_point size);

#endif
