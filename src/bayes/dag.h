/* A chain's DAG, and the one question that moves ask of it: who lies below these few variables? */
#ifndef BAYES_DAG_H
#define BAYES_DAG_H

#include "bayes/space.h"

enum { GRN_MAX_CUT = 16 };

typedef struct {
    const grn_space *space;
    grn_set *parents;
    /* Up to 64 variables: each one's children, as a set. */
    grn_set *children;
    /* Above that: v's children, in no order, from child[space->first_taker[v]]; and scratch. */
    uint32_t *child, *n_children, *reached;
    uint16_t *above;
} grn_dag;

/* The graph as it would be if a few variables had no parents. */
typedef struct {
    size_t count;
    uint32_t node[GRN_MAX_CUT];
    /* [a][i]: the slots of node[a] that hold node[i] or one of its descendants. */
    grn_set below[GRN_MAX_CUT][GRN_MAX_CUT];
} grn_cut;

/* A graph with no edges. Check the pool afterwards. */
grn_dag grn_dag_make(const grn_space *space, grn_pool *pool);
void grn_dag_set_parents(grn_dag *dag, size_t child, grn_set parents);
/* Writes v's children in ascending order and returns their number; if that is more than `room`,
 * nothing is written. */
size_t grn_dag_children(const grn_dag *dag, size_t v, uint32_t *children, size_t room);
/* Fills cut->below, in time proportional to the nodes' descendants. */
void grn_dag_cut(grn_dag *dag, grn_cut *cut);

#endif
