/* Predicts a gene's regulators from those of the genes that are expressed like it, by kernel ridge
 * regression. A gene's own known edges are always left out. */
#ifndef EVIDENCE_LIKENESS_H
#define EVIDENCE_LIKENESS_H

#include "evidence/known.h"

/* Start from {0}. Arrays are by source. */
typedef struct {
    const inquiry *work;
    const profiles *genes;
    const known_network *prior;
    size_t n_trained;
    uint32_t *trained_at; /* By gene: its place among those, plus 1. */
    float *trained, *solutions;
    float *means;
    float *spreads; /* Of the predictions. */
    /* The correlation between predicted and known edges: for each source, and for all. */
    float *reliabilities, reliability;
    float *strip, *similarities, *factors; /* Scratch. */
    grn_pool pool;
} likeness;

/* Collective. Release model->pool even after a failure. */
grn_status likeness_train(const inquiry *work, const profiles *genes, const known_network *prior,
                          likeness *model, grn_error *err);
/* For up to PRODUCT_STRIP targets of the sheet: predicted[target][n_sources]. */
void likeness_predict(const likeness *model, const sheet *rows, span targets, float *predicted);

#endif
