/* What the kinds of evidence share. Genes are numbered by position. All ranks call each step. */
#ifndef EVIDENCE_INQUIRY_H
#define EVIDENCE_INQUIRY_H

#include "core/random.h"
#include "evidence/course.h"
#include "evidence/evidence.h"
#include "kernels/consensus.h"
#include "partial/share.h"

/* Targets, and a row of `width` floats for each, with one for each regulator. */
typedef struct {
    const uint32_t *targets; /* NULL for all genes. */
    size_t count, strip;
    span mine;      /* Whole strips. */
    float *weights; /* Prior weights. Both begin at this rank's first target. */
    float *scores;  /* With the edges' signs. */
} sheet;

typedef struct {
    job *run;
    const evidence_settings *settings;
    const grn_expression *data;
    const consensus_kernel *kernel;
    size_t n_genes, n_regulators, width;
    bool *is_stand_in;
    time_course course;
    perturbations perturbed;
    sheet all;
    bool has_scores; /* From an earlier kind of evidence. */
    grn_pool pool;
} inquiry;

/* With no rows yet. */
sheet sheet_of(const job *run, const uint32_t *targets, size_t count);

static inline size_t sheet_target(const sheet *rows, size_t index)
{
    return rows->targets ? rows->targets[index] : index;
}

/* Where a target's row begins. */
static inline size_t sheet_offset(const inquiry *work, const sheet *rows, size_t index)
{
    return (index - rows->mine.begin) * work->width;
}

/* Marks the observations that this round uses, and returns their number. */
size_t choose_observations(const inquiry *work, const char *purpose, size_t count, bool *is_used);
/* Sets all weights from the scores so far, or alike if there are none. A row's sum to 1. */
void weigh_by_scores(const inquiry *work);

/* Earlier evidence keeps a share of its own, lest data that says nothing drown it. */
static inline float joined_score(const inquiry *work, float score, float earlier)
{
    const float kept = work->has_scores ? 0.3F : 0;
    return (1 - kept) * score + kept * (earlier < 0 ? -earlier : earlier);
}

/* Each replaces the scores of work->all. */
grn_status score_known_edges(inquiry *work, grn_error *err);
grn_status score_time_course(inquiry *work, grn_error *err);
grn_status score_perturbations(inquiry *work, grn_error *err);

#endif
