/* A network as a user names it: a stored result, an edge list or a square matrix. Every command
 * that takes one reads it here. Nothing communicates. */
#ifndef RESULTS_NETWORK_H
#define RESULTS_NETWORK_H

#include "core/pool.h"
#include "grapnel/names.h"
#include "grapnel/notes.h"
#include "input/h5.h"
#include "job/job.h"
#include "links/direction.h"
#include "links/named.h"

typedef enum {
    AS_PREDICTION, /* Edges have scores. */
    AS_TRUTH,      /* Pairs have labels, and a list is directed unless it shows otherwise. */
    AS_WEIGHTS /* Edges have signed weights, or else weigh 1. A link has its size as its score. */
} network_role;

typedef struct {
    network_role role;
    /* "SOURCE,TARGET[,SCORE]" by heading or number, "rows,columns", "columns,rows" or NULL. */
    const char *columns;
    const char *option; /* The one that gives `columns`, or NULL if the command has none. */
    bool spares_own;    /* `columns` is for other tools' files only. */
    const grn_notes *notes;
} network_reading;

/* A scan shows only the edges whose value in another matrix is within these. */
typedef struct {
    h5_array values;
    float least, most;
} stored_bound;

enum { MOST_BOUNDS = 2 };

/* Start from {0}. */
typedef struct {
    const char *path; /* Borrowed. */
    grn_names genes;
    bool directed, has_signs;
    bool partly_directed; /* A list in which only some lines stand for one direction. */
    bool is_posterior;    /* Probabilities, and a pair's two directions exclude each other. */
    bool has_loops;       /* A regulator may count among its own targets, as in curated regulons. */
    bool is_own;          /* grapnel inferred it. */
    bool was_cut;         /* A stored result that left out its weaker edges. */
    bool *is_regulator;   /* NULL unless the file has a list of them. */
    /* It names every gene, and 0 is no edge. Otherwise it is a list, held in `links`. */
    bool is_matrix;
    grn_links links;
    /* A list's further columns of numbers, as [link][column], with NaN where one is missing. */
    grn_names columns;
    double *column_values;
    double *cells; /* A text matrix, from malloc. */
    /* An HDF5 result, whose matrix stays in the file; else 0. */
    hid_t file;
    h5_array scores, signs;
    stored_bound bounds[MOST_BOUNDS];
    size_t n_bounds;
    size_t *rows_before; /* How many of the genes before each have a row; one more at the end. */
    grn_pool pool;
} network;

/* Close is safe after a failure. */
grn_status network_open(const char *path, network_role role, const grn_notes *notes, network *net,
                        grn_error *err);
grn_status network_open_as(const char *path, const network_reading *reading, network *net,
                           grn_error *err);
/* How a job reads its networks: by --columns. */
network_reading network_reading_of(const job *run, network_role role);
void network_close(network *net);

static inline grn_named network_named(const network *net)
{
    return (grn_named){net->path,     net->genes,        net->is_matrix,
                       net->directed, net->is_regulator, net->links};
}

/* An index into net->columns, or GRN_NOT_FOUND. */
static inline size_t network_column(const network *net, const char *heading)
{
    return grn_names_find(&net->columns, heading, SIZE_MAX);
}

/* A network's edges under one pairing: GRN_ORDERED, GRN_UNORDERED or, for a list, any. */
typedef struct {
    const network *net;
    grn_pairing pairing;
    bool with_signs, joins;
    grn_join_rule rule;
    grn_graph graph;
} network_view;

/* `source` borrows the view. Free is safe after a failure. */
grn_status network_view_init(network_view *view, const network *net, grn_pairing pairing,
                             bool with_signs, grn_link_source *source, grn_error *err);
/* The same for the joined pairs of a network that has directions. */
grn_status network_view_joined(network_view *view, const network *net, grn_link_source *source,
                               grn_error *err);
void network_view_free(network_view *view);

/* A true network, whole and in memory. Start from {0}. */
typedef struct {
    network net;       /* Its links score 1, or 0 for a pair that is known to be no edge. */
    grn_truth settled; /* The same, as the library takes it. */
} truth;

/* Release with network_close(&known->net), even after a failure. */
grn_status truth_read(const char *path, const network_reading *reading, truth *known,
                      grn_error *err);

/* Adds a short name for each path: the file's own without its extensions, if those all differ. */
grn_status network_labels(const char *const *paths, size_t count, grn_names *labels,
                          grn_error *err);

#endif
