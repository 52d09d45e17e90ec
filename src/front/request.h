/* One call of grn_run, and how its arrays are read. */
#ifndef FRONT_REQUEST_H
#define FRONT_REQUEST_H

#include "grapnel/frame.h"
#include "links/named.h"
#include "run/result.h"
#include "sample/rules.h"

typedef struct {
    job run; /* Of one thread. Its options count an input as a file of that name. */
    grn_context context;
    const grn_array *inputs;
    size_t n_inputs;
    grn_expression data;
    grn_frame interventions;
    grn_problem problem;
    grn_result *result;
    grn_pool pool;
} request;

/* NULL if there is none. */
const grn_array *input_named(const request *asked, const char *name);
/* The column of `table` after `last`, or its first for NULL. Those are the inputs TABLE/HEADING. */
const grn_array *input_column(const request *asked, const char *table, const grn_array *last);
const char *input_heading(const grn_array *column);
size_t array_count(const grn_array *array);
/* Of an array that is not text. The least int32_t is missing, as it is in R. */
void array_numbers(const grn_array *array, size_t first, size_t count, double *numbers);
/* Appends the texts of an input, if it is there. */
grn_status input_names(const request *asked, const char *name, grn_names *names, grn_error *err);
/* Each column must have `count` cells. */
grn_status input_frame(const request *asked, const char *table, size_t count, grn_frame *frame,
                       grn_error *err);

/* A table of edges. Columns are known by their headings, or else by their order. */
typedef struct {
    const char *name;
    size_t count;
    const char *const *sources, *const *targets;
    const grn_array *scores; /* May be NULL. */
} edge_table;

grn_status input_edges(const request *asked, const char *name, edge_table *edges, grn_error *err);
/* A further column of numbers as doubles, or NULL. Check the request's pool afterwards. */
const double *edge_column(request *asked, const edge_table *edges, const char *heading);
/* Edges without a score weigh 1. Free the network's genes and links, even after a failure. */
grn_status input_network(request *asked, const char *name, grn_named *net, grn_error *err);
void network_release(grn_named *net);
/* Adds the edges of that input, if it is there. */
grn_status input_rules(request *asked, const char *name, grn_rule_kind kind, rule_list *rules,
                       grn_error *err);

/* Sets asked->data to the samples that are chosen, before any filter. With --by and no input
 * "level" it makes a result that only lists the levels. */
grn_status take_data(request *asked, grn_error *err);
/* Makes asked->result, for a job that has none of its own. */
grn_status start_result(request *asked, grn_error *err);

/* 0 if there is no such job. */
command_id command_named(const char *name);
/* Whether the job takes an input in place of the file that this option names. */
bool command_takes_input(const char *name, const option *row);

grn_status give_prepared(request *asked, grn_error *err);
grn_status run_sample(request *asked, grn_error *err);
grn_status run_activity(request *asked, grn_error *err);
grn_status run_query(request *asked, grn_error *err);
grn_status run_validate(request *asked, grn_error *err);
grn_status run_simulate(request *asked, grn_error *err);
/* The columns table/NAME as text that the program reads back, and a spreadsheet does not run. */
grn_status run_text(request *asked, grn_error *err);
/* The ranked edges of a network that is a matrix, with their cells of the matrices beside/NAME. */
grn_status run_edges(request *asked, grn_error *err);

#endif
