/* Known edges. Genes that are expressed alike share regulators, and a regulator's known targets
 * show how active it is. */
#ifndef EVIDENCE_KNOWN_H
#define EVIDENCE_KNOWN_H

#include "evidence/inquiry.h"

enum { MOST_DIMENSIONS = 1024, MOST_TRAINED = 4000 };

typedef struct {
    uint32_t source;
    float weight; /* From -1 to 1. */
} known_parent;

/* A source is a regulator with a known target. */
typedef struct {
    size_t n_sources, n_targets;
    uint32_t *regulator_of; /* By source. */
    uint32_t *targets;      /* Those with a known parent, in an order that looks random. */
    size_t *start;          /* Gene g has parents[start[g]..start[g + 1]). */
    known_parent *parents;
    bool has_signs, often_represses;
} known_network;

/* Each gene's whitened expression, of length 1 or 0: floats [n_genes][length]. */
typedef struct {
    shared_block block;
    size_t length;
} profiles;

static inline const float *profile_of(const profiles *genes, size_t position)
{
    return (const float *)genes->block.data + position * genes->length;
}

/* The rest are collective. This fails if no edge joins a regulator to another gene. */
grn_status known_check(inquiry *work, grn_error *err);
job_needs known_needs(const inquiry *work);

/* Release the block even after a failure. */
grn_status profiles_make(const inquiry *work, profiles *made, grn_error *err);

/* Scores the sheet from the parents of the first prior->n_targets of prior->targets. */
grn_status score_guided(const inquiry *work, const profiles *genes, const known_network *prior,
                        const sheet *rows, grn_error *err);

/* Scores a fifth of the targets from the others, and says whether that beats ranking regulators by
 * their numbers of known targets. */
grn_status judge_known_edges(const inquiry *work, const profiles *genes, const known_network *prior,
                             grn_error *err);

#endif
