/* The ladder of orders (bayes/orders.h) for a run: tuned by a pilot, and held once per node. */
#ifndef SAMPLE_HOT_ORDERS_H
#define SAMPLE_HOT_ORDERS_H

#include "bayes/orders.h"
#include "run/shared.h"
#include "sample/model.h"
#include "sample/settings.h"

/* Start from {0}. */
typedef struct {
    grn_order_guide *guide;
    shared_block cubes, atlas;
    grn_pool pool;
} hot_orders;

bool hot_orders_are_possible(const job *run, const bayes_model *model,
                             const sample_settings *settings);
/* If not, genes have few parents, and a short ladder of networks would be quicker. */
bool hot_orders_come_first(const bayes_model *model);
/* Collective. Sets settings->plan.orders if the run is one that they help. A dry run gets a guide
 * with only a usual number of rungs. */
grn_status hot_orders_make(job *run, const bayes_model *model, sample_settings *settings,
                           hot_orders *orders, grn_error *err);
/* The most that they take on a node. */
double hot_orders_bytes(const job *run, const grn_space *space);
/* Collective. Safe after a failure. */
void hot_orders_free(hot_orders *orders);

#endif
