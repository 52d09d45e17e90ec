#include "evidence/evidence.h"
#include "evidence/fit.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "consensus/parents.h"
#include "evidence/known.h"
#include "evidence/vectors.h"

sheet sheet_of(const job *run, const uint32_t *targets, size_t count)
{
    size_t strip = count < 1024 ? 4 : 96; /* Matrix products want tall ones. */
    return (sheet){targets, count, strip, .mine = share_of(run, count, strip)};
}

size_t choose_observations(const inquiry *work, const char *purpose, size_t count, bool *is_used)
{
    uint64_t round = work->settings->round;
    size_t n_used = round > 0 ? (size_t)(0.632 * (double)count + 0.5) : count, taken = 0;
    grn_random random = grn_random_stream((uint64_t)work->run->options.seed, purpose, round);
    for (size_t i = 0; i < count; taken += is_used[i++])
        is_used[i] = grn_random_below(&random, count - i) < n_used - taken;
    return n_used;
}

void weigh_by_scores(const inquiry *work)
{
    const float least_score = 0.3F / (float)work->n_regulators, power = 0.7F;
    for (size_t target = work->all.mine.begin; target < work->all.mine.end; target++) {
        size_t offset = sheet_offset(work, &work->all, target);
        float *weights = work->all.weights + offset, sum = 0;
        const float *scores = work->all.scores + offset;
        for (size_t i = 0; i < work->n_regulators; i++) {
            weights[i] = work->has_scores ? powf(fabsf(scores[i]) + least_score, power) : 1;
            weights[i] = i == target ? 0 : weights[i];
            sum += weights[i];
        }
        vector_scale(weights, sum > 0 ? 1 / sum : 0, work->n_regulators);
    }
}

static grn_status read_experiment(inquiry *work, const grn_notes *notes, grn_error *err)
{
    const options *values = &work->run->options;
    const grn_problem *problem = work->settings->problem;
    if (work->data->labels.count > 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "this method needs numbers, and these are labels");
    work->is_stand_in = GRN_NEW(&work->pool, bool, work->n_genes);
    GRN_OR_RETURN(grn_pool_status(&work->pool, err));
    GRN_OR_RETURN(
        perturbations_find(work->data, problem->interventions, values, &work->perturbed, err));
    for (size_t at = 0; work->perturbed.count > 0 && at < work->n_genes; at++)
        work->is_stand_in[at] = is_stand_in(work->data, work->settings->gene_at[at]);
    return values->time ? course_find(work->data, values, work->perturbed.count > 0, notes,
                                      &work->pool, &work->course, err)
                        : GRN_OK;
}

static grn_status start(job *run, const evidence_settings *settings, const grn_notes *notes,
                        inquiry *work, grn_error *err)
{
    *work = (inquiry){run,
                      settings,
                      settings->problem->data,
                      KERNEL_PICK(grn_consensus, run->isa),
                      settings->n_genes,
                      settings->n_regulators,
                      parents_stride(settings->n_regulators),
                      .all = sheet_of(run, NULL, settings->n_genes)};
    grn_status status = read_experiment(work, notes, err);
    if (status == GRN_ERR_INPUT)
        grn_error_prefix(err, "%s", problem_name(settings->problem));
    return team_agree(&run->team, status, err);
}

static void finish(inquiry *work)
{
    perturbations_free(&work->perturbed);
    grn_pool_free(&work->pool);
}

static void warn_of_weak_evidence(const inquiry *work)
{
    enum { FEW_SAMPLES = 15 };
    const grn_expression *data = work->data;
    const grn_notes *notes = &work->run->notes;
    if (data->n_samples < FEW_SAMPLES && work->course.n_steps == 0)
        grn_warn(notes, "%zu samples are too few to tell direct effects from others",
                 data->n_samples);
    size_t n_idle = 0, example = 0;
    for (size_t i = 0; i < work->perturbed.count; i++) {
        size_t gene = work->perturbed.items[i].gene;
        if (gene < data->n_genes && work->settings->position_of[gene] >= work->n_regulators &&
            n_idle++ == 0)
            example = gene;
    }
    if (n_idle > 0)
        grn_warn(notes,
                 "%zu of the %zu perturbations give no edges, since the gene is constant or not "
                 "among the regulators, as %s is",
                 n_idle, work->perturbed.count, grn_names_at(&data->genes, example));
}

static void record_hash(const inquiry *work)
{
    const grn_problem *problem = work->settings->problem;
    const perturbations *perturbed = &work->perturbed;
    uint64_t hash = XXH3_64bits(perturbed->items, perturbed->count * sizeof *perturbed->items);
    for (const grn_rule *edge = problem->rules; edge < problem->rules + problem->n_rules; edge++) {
        double parts[] = {edge->parent, edge->child, edge->weight};
        hash = XXH3_64bits_withSeed(parts, sizeof parts, hash);
    }
    char text[24];
    snprintf(text, sizeof text, "%016" PRIx64, hash);
    job_record_text(work->run, "evidence_hash", text);
}

/* Rates measured on one recent core. */
static job_needs needs_of(const inquiry *work)
{
    double n = (double)work->n_genes, r = (double)work->width, steps = (double)work->course.n_steps;
    double pools = fmin((double)work->data->n_samples, 1000 + (double)work->perturbed.count / 10);
    pools = work->perturbed.count > 0 ? pools : 0;
    double floats = 2 * n * r + r * r + fmax(r * steps, (n + r) * pools);
    /* Each rank has a strip of targets with what is given for them, and lists by sample. */
    floats += work->run->team.node_size * (4 * (double)work->all.strip * (fmax(steps, pools) + r) +
                                           40 * (double)work->data->n_samples);
    if (steps > 0 || pools > 0)
        floats +=
            fmin(FIT_KEPT_BYTES / sizeof(float), steps > 0 ? 4 * n * (r + MOST_INPUTS) : n * r);
    double seconds = n * r * (steps * 0.45e-9 + pools * 0.1e-9 + 200e-9);
    job_needs known = known_needs(work);
    return (job_needs){floats * sizeof(float) + known.bytes_per_node, seconds + known.seconds};
}

grn_status evidence_plan(job *run, const evidence_settings *settings, job_needs *needs,
                         grn_error *err)
{
    inquiry work;
    grn_status status = start(run, settings, &run->notes, &work, err);
    if (status == GRN_OK && settings->problem->n_rules > 0)
        status = known_check(&work, err);
    if (status == GRN_OK) {
        warn_of_weak_evidence(&work);
        record_hash(&work);
        *needs = needs_of(&work);
    }
    finish(&work);
    return status;
}

static grn_status start_sheet(inquiry *work, grn_error *err)
{
    sheet *all = &work->all;
    size_t own = (all->mine.end - all->mine.begin) * work->width;
    all->weights = GRN_NEW(&work->pool, float, own);
    all->scores = GRN_NEW(&work->pool, float, own);
    JOB_OR_RETURN(work->run, grn_pool_status(&work->pool, err));
    return GRN_OK;
}

static void turn_to_rows(const inquiry *work, const shared_block *rows, size_t stride)
{
    const sheet *all = &work->all;
    for (size_t at = all->mine.begin; at < size_min(all->mine.end, work->n_regulators); at++)
        all->scores[sheet_offset(work, all, at) + at] = 0;
    transpose_to_rows(work->run, all->scores, work->width, all->mine,
                      (grn_tile){0, work->n_regulators, 0, work->n_genes}, rows, stride);
}

grn_status evidence_score(job *run, const evidence_settings *settings, const shared_block *rows,
                          size_t stride, grn_error *err)
{
    grn_status status;
    inquiry work;
    GRN_OR_CLEANUP(start(run, settings, &(grn_notes){0}, &work, err));
    GRN_OR_CLEANUP(start_sheet(&work, err));
    const struct {
        bool is_given;
        grn_status (*score)(inquiry *, grn_error *);
    } kinds[] = {{settings->problem->n_rules > 0, score_known_edges},
                 {work.course.n_steps > 0, score_time_course},
                 {work.perturbed.count > 0, score_perturbations}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (kinds[i].is_given)
            GRN_OR_CLEANUP(kinds[i].score(&work, err));
        work.has_scores |= kinds[i].is_given;
    }
    turn_to_rows(&work, rows, stride);
cleanup:
    finish(&work);
    return status;
}
