/* Edges as they are read from a file or given by a model. Unlike a ranked edge (edges.h), a link
 * keeps every digit of its score. */
#ifndef LINKS_LINKS_H
#define LINKS_LINKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "grapnel/error.h"

typedef struct {
    uint32_t source, target; /* Indices into the gene names. */
    double score;
    int8_t sign;    /* +1 activates, -1 represses, 0 is unknown. */
    bool two_sided; /* It is known to stand for both directions. */
    bool undecided; /* Of a joined pair: it only leans this way. */
} grn_link;

/* Start from {0}. */
typedef struct {
    grn_link *items;
    size_t count, capacity;
} grn_links;

grn_status grn_links_add(grn_links *links, grn_link link, grn_error *err);
void grn_links_free(grn_links *links);

typedef enum {
    GRN_AS_LISTED,  /* Each link is one ordered pair. */
    GRN_ORDERED,    /* The same, but a two-sided link is there in both directions. */
    GRN_WITH_LOOPS, /* The same, and a gene may be its own target. */
    GRN_UNORDERED,  /* Each pair once, with the score and direction of its best link. */
    GRN_SYMMETRISED /* Each pair in both directions, with the score of its best link. */
} grn_pairing;

/* Links grouped by source, as a rule without self-links. Of repeated links the best one is kept. */
typedef struct {
    size_t n_genes, count;
    grn_link *links;
    size_t *start; /* Gene g is the source of links[start[g]..start[g + 1]). */
} grn_graph;

/* Copies the links. Free is safe after a failure. */
grn_status grn_graph_init(grn_graph *graph, const grn_links *links, size_t n_genes,
                          grn_pairing pairing, grn_error *err);
void grn_graph_free(grn_graph *graph);

static inline size_t grn_graph_degree(const grn_graph *graph, size_t gene)
{
    return graph->start[gene + 1] - graph->start[gene];
}

/* Takes at least one link. All links of one call have the same source, or if they are joined pairs
 * (direction.h), share a gene. */
typedef struct {
    grn_status (*visit)(void *state, const grn_link *links, size_t count, grn_error *err);
    void *state;
    /* May be NULL. Gives a score for each gene: from now on a link that is below those of both its
     * genes need not be shown. It takes a step for each gene. */
    const float *(*floors)(void *state);
} grn_visitor;

grn_status grn_graph_scan(const grn_graph *graph, grn_visitor visitor, grn_error *err);

/* A network that need not be in memory. Each scan shows every one of its pairs once. */
typedef struct {
    grn_status (*scan)(const void *state, grn_visitor visitor, grn_error *err);
    const void *state;
} grn_link_source;

/* It borrows the graph. */
grn_link_source grn_graph_source(const grn_graph *graph);

#endif
