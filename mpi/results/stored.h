/* The small parts of an HDF5 result. Nothing communicates. */
#ifndef RESULTS_STORED_H
#define RESULTS_STORED_H

#include <cJSON.h>

#include "results/network.h"

/* A dataset of one or two dimensions; a vector is one column. */
typedef struct {
    size_t n_rows, n_columns;
    double *values;
} stored_array;

typedef struct {
    size_t n_rows, n_columns;
    void *items;
} stored_items;

/* Each leaves its result empty if the file lacks the dataset. Arrays go into the network's pool. */
grn_status stored_numbers(network *net, const char *name, int n_dims, stored_array *array,
                          grn_error *err);
grn_status stored_as(network *net, const char *name, int n_dims, hid_t type, stored_items *array,
                     grn_error *err);
grn_status stored_names(const network *net, const char *name, grn_names *names, grn_error *err);

/* A sampler's /edges, each with one of these scores. They, too, go into the pool. */
grn_status stored_links(network *net, const stored_array *scores, grn_links *links, grn_error *err);

/* The root attributes as a flat object that the caller deletes; NULL for a text file. */
cJSON *stored_record(const network *net);

#endif
