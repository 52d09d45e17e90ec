/* Ranks edges, keeping only the best in memory that does not grow with the number offered. */
#ifndef CORE_EDGES_H
#define CORE_EDGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "grapnel/error.h"
#include "grapnel/names.h"

enum { GRN_ACTIVATES = 1, GRN_REPRESSES = 2, GRN_ORIENTED = 4, GRN_IN_CHECKPOINT = 8 };

typedef struct {
    uint32_t source, target; /* Indices into the gene names. */
    float score;
    union {
        uint32_t marks; /* Of those above. */
        uint32_t place; /* Or, while it is being ranked, where its owner keeps the rest of it. */
    };
} grn_edge;

typedef struct {
    grn_edge *edges;
    size_t count;
    size_t limit;
    /* An edge that scores below this can no longer be among the best: skip it unoffered. */
    float floor;
    uint32_t *name_rank; /* Each gene's place in name order, which breaks ties. */
    size_t capacity;
} grn_ranking;

/* Keeps at most `limit` edges; SIZE_MAX keeps all. Free is safe after a failure. */
grn_status grn_ranking_init(grn_ranking *ranking, const grn_names *genes, size_t limit,
                            grn_error *err);
grn_status grn_ranking_offer(grn_ranking *ranking, grn_edge edge, grn_error *err);
/* Cuts edges[0..count) to the limit, in no order. More may be offered afterwards. */
void grn_ranking_trim(grn_ranking *ranking);
/* Trims, then orders by falling score, source name and target name. */
grn_status grn_ranking_sort(grn_ranking *ranking, grn_error *err);
/* Whether a comes before b in that order. */
bool grn_ranking_precedes(const grn_ranking *ranking, grn_edge a, grn_edge b);
void grn_ranking_free(grn_ranking *ranking);

#endif
