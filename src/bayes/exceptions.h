/* Finds the families that are listed beside the cubes.
 *
 * A gene that comes before its usual parents may lean on two others that no cube holds together,
 * and be tens of nats better than the cubes know. Orders would then never visit that mode. */
#ifndef BAYES_EXCEPTIONS_H
#define BAYES_EXCEPTIONS_H

#include "bayes/cubes.h"
#include "bayes/moments.h"

enum { GRN_MOST_FINDINGS = 4 * GRN_MOST_EXCEPTIONS };

typedef struct {
    grn_set parents;
    double value; /* As a cube would weigh it, but for the tilts. */
    double use;   /* What it adds to the cube's values for the orders that were studied. */
} grn_finding;

/* Zero it, and set the moments. It stays valid when the cubes are arranged anew. */
typedef struct {
    grn_moments moments;
    size_t count[GRN_MAX_SLOTS];
    grn_finding found[GRN_MAX_SLOTS][GRN_MOST_FINDINGS];
} grn_findings;

/* Sets best[] to a good family of each variable under this order, and notes those that the cubes
 * lack, with some of their parts. `is_thorough` also tries all that are one parent away. */
void grn_findings_study(grn_findings *findings, const grn_cubes *cubes, const uint8_t *at,
                        double weight, bool is_thorough, grn_set *best);
/* Multiplies every use so far. */
void grn_findings_fade(grn_findings *findings, double factor);
/* Sets cubes->cells.exceptions to each variable's `most` useful findings. */
void grn_findings_list(grn_findings *findings, const grn_cubes *cubes, size_t most);

#endif
