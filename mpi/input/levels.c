#include "input/levels.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "core/sort.h"
#include "expression/builder.h"
#include "expression/covariates.h"
#include "input/file.h"
#include "input/input.h"
#include "input/lists.h"
#include "input/read.h"
#include "job/resources.h"
#include "parallel/cores.h"
#include "prepare/prepare.h"
#include "text/vocabulary.h"

enum { LONGEST_STEM = 100, MOST_LEVELS = 10000 };

typedef struct {
    /* These are on every rank, for the levels that are large enough, from the largest down. */
    grn_names labels, stems;
    uint64_t hash;
    double bytes;
    grn_status *outcomes;
    /* The rest is on rank 0. */
    size_t n_notes, n_warnings;
    grn_dataset whole; /* Its cells have gone to `parts`. */
    uint32_t *part_of; /* For each sample. */
    grn_expression *parts;
    grn_pool pool;
} levels;

static grn_status check_pattern(const char *path, grn_error *err)
{
    const char *mark = path ? strstr(path, "{}") : NULL;
    if (!path || (mark && !strchr(mark, '/') && !strstr(mark + 1, "{}") &&
                  strlen(path) < PATH_MAX - 2 * LONGEST_STEM))
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_USAGE,
                    "%.200s: with --by, the file's name needs {} once, for the level, as in "
                    "-o 'net_{}.h5'",
                    path);
}

/* Every level reads them again, and a resumed job must find them as they were. */
static grn_status hash_side_files(const options *values, uint64_t *hash, grn_error *err)
{
    for (const option *row = option_table; row < option_table + option_count; row++) {
        if (row->kind != OPTION_INPUT || !option_given(values, row) ||
            row->value_at == offsetof(options, metadata))
            continue;
        const char *path = *(const char *const *)option_value(values, row);
        FILE *file = input_is_file(path) ? fopen(path, "rb") : NULL;
        if (!file)
            return GRN_FAIL(err, GRN_ERR_INPUT,
                            "%s: cannot open it as a file that each level of --by can read again",
                            path);
        char block[1 << 16];
        for (size_t got; (got = fread(block, 1, sizeof block, file)) > 0;)
            *hash = XXH3_64bits_withSeed(block, got, *hash);
        fclose(file);
    }
    return GRN_OK;
}

/* A level's part of a file name cannot leave its folder, hide, pass for an option, or meet
 * another's where letter case does not count. */
static grn_status add_stem(const char *label, grn_names *folded, grn_names *stems, grn_error *err)
{
    char stem[LONGEST_STEM + 16];
    size_t length = strnlen(label, LONGEST_STEM);
    while (length > 1 && (label[length] & 0xc0) == 0x80) /* Not within a character. */
        length--;
    for (size_t i = 0; i < length; i++) {
        bool is_unsafe = iscntrl((unsigned char)label[i]) || strchr(i ? "/\\" : "/\\.-", label[i]);
        stem[i] = (char)(is_unsafe ? '_' : label[i]);
    }
    stem[length] = '\0';
    for (int turn = 2; grn_names_find(folded, grn_fold_case(stem).text, SIZE_MAX) != GRN_NOT_FOUND;
         turn++)
        snprintf(stem + length, sizeof stem - length, "~%d", turn);
    GRN_OR_RETURN(grn_names_add(folded, grn_fold_case(stem).text, SIZE_MAX, err));
    return grn_names_add(stems, stem, SIZE_MAX, err);
}

static void name_small_levels(const grn_factor *factor, size_t count, const grn_notes *notes)
{
    char names[800] = "";
    size_t used = 0, level = 0;
    for (; level < factor->levels.count && used < sizeof names - 100; level++)
        if (factor->sizes[level] < FEWEST_SAMPLES)
            used += (size_t)snprintf(names + used, 100, "%s%.80s (%zu)", used ? ", " : "",
                                     grn_names_at(&factor->levels, level), factor->sizes[level]);
    grn_warn(notes, "--by: skipped %zu level%s with fewer than %d samples: %s%s", count,
             count == 1 ? "" : "s", FEWEST_SAMPLES, names,
             level < factor->levels.count ? ", ..." : "");
}

/* Sets place[level] for the levels that are large enough. */
static grn_status order_levels(job *run, const grn_factor *factor, levels *all, uint32_t *place,
                               grn_error *err)
{
    size_t n = factor->levels.count, n_small = 0;
    grn_keyed *sorted = GRN_NEW(&all->pool, grn_keyed, 2 * n);
    GRN_OR_RETURN(grn_pool_status(&all->pool, err));
    for (uint32_t level = 0; level < n; level++) {
        sorted[level] = (grn_keyed){.key = SIZE_MAX - factor->sizes[level], .item = level};
        place[level] = GRN_NO_LEVEL;
        n_small += factor->sizes[level] < FEWEST_SAMPLES;
    }
    if (n_small == n || n - n_small > MOST_LEVELS)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "'%.60s' has %s levels for %s samples, and there must be 1 to %s with at "
                        "least %d each; is it an ID or a measurement?",
                        run->options.by, grn_describe_count(n).text,
                        grn_describe_count(all->whole.data.n_samples).text,
                        grn_describe_count(MOST_LEVELS).text, FEWEST_SAMPLES);
    if (n_small > 0)
        name_small_levels(factor, n_small, &run->notes);
    grn_sort_keyed(sorted, n, sorted + n);
    grn_status status = GRN_OK;
    grn_names folded = {0};
    for (uint32_t i = 0; i < n - n_small; i++) {
        const char *label = grn_names_at(&factor->levels, sorted[i].item);
        place[sorted[i].item] = i;
        GRN_OR_CLEANUP(grn_names_add(&all->labels, label, SIZE_MAX, err));
        GRN_OR_CLEANUP(add_stem(label, &folded, &all->stems, err));
    }
cleanup:
    grn_names_free(&folded);
    return status;
}

static grn_status divide(job *run, levels *all, grn_error *err)
{
    grn_status status;
    grn_factor factor;
    grn_expression *data = &all->whole.data;
    GRN_OR_CLEANUP(grn_sample_factor(data, run->options.by, &factor, err));
    if (run->options.covariates)
        GRN_OR_CLEANUP(grn_covariates_check_by(data, run->options.covariates, &factor, err));
    uint32_t *place = GRN_NEW(&all->pool, uint32_t, factor.levels.count);
    all->part_of = GRN_NEW(&all->pool, uint32_t, data->n_samples);
    GRN_OR_CLEANUP(grn_pool_status(&all->pool, err));
    GRN_OR_CLEANUP(order_levels(run, &factor, all, place, err));
    for (size_t i = 0; i < data->n_samples; i++)
        all->part_of[i] = place[factor.level_of[i]];
    all->parts = GRN_NEW(&all->pool, grn_expression, all->labels.count);
    GRN_OR_CLEANUP(grn_pool_status(&all->pool, err));
    GRN_OR_CLEANUP(grn_expression_split(data, all->part_of, all->labels.count, all->parts, err));
cleanup:
    if (status != GRN_OK)
        grn_error_prefix(err, "%s: --by", run->options.operands[0]);
    grn_factor_free(&factor);
    return status;
}

static grn_status read_levels(job *run, int n_threads, levels *all, grn_error *err)
{
    GRN_OR_RETURN(hash_side_files(&run->options, &all->hash, err));
    GRN_OR_RETURN(input_read_cells(run, run->options.operands[0], n_threads, &all->whole, err));
    GRN_OR_RETURN(lists_settle_names(run, &all->whole, err));
    all->hash ^= grn_expression_hash(&all->whole.data);
    all->bytes = (double)grn_expression_bytes(&all->whole.data);
    all->n_notes = host_of(run)->kept_notes.count;
    all->n_warnings = host_of(run)->kept_warnings.count;
    return divide(run, all, err);
}

/* Rank 0. Gives a level's cells their names. */
static grn_status make_dataset(levels *all, size_t level, grn_dataset *part, grn_error *err)
{
    grn_pool pool = {0};
    const grn_expression *whole = &all->whole.data;
    *part = all->whole;
    part->data = all->parts[level];
    all->parts[level] = (grn_expression){0};
    bool *keep = GRN_NEW(&pool, bool, whole->samples.count);
    grn_status status = grn_pool_status(&pool, err);
    for (size_t i = 0; keep && i < whole->samples.count; i++)
        keep[i] = all->part_of[i] == level;
    if (status == GRN_OK)
        status = grn_expression_copy_names(whole, keep, &part->data, err);
    grn_pool_free(&pool);
    return status;
}

static const char *fill_pattern(const char *pattern, const char *stem, char *path)
{
    const char *mark = pattern ? strstr(pattern, "{}") : NULL;
    if (mark)
        snprintf(path, PATH_MAX, "%.*s%s%s", (int)(mark - pattern), pattern, stem, mark + 2);
    return mark ? path : pattern;
}

static grn_status run_level(job *run, const command *chosen, levels *all, size_t level,
                            job_needs *needs, grn_error *err)
{
    grn_status status;
    grn_dataset part = {0};
    const char *label = grn_names_at(&all->labels, level), *stem = grn_names_at(&all->stems, level);
    char output[PATH_MAX], scores[PATH_MAX], where[PATH_MAX];
    options values = run->options;
    values.output = fill_pattern(values.output, stem, output);
    values.local_scores = fill_pattern(values.local_scores, stem, scores);
    /* So that the record tells how to repeat this level alone. */
    snprintf(where, sizeof where, "%s%s%s=%s", values.where ? values.where : "",
             values.where ? ";" : "", values.by, label);
    values.where = where;
    values.given.where = true;
    values.by = NULL;
    values.given.by = false;
    job_origin origin = host_of(run)->origin;
    origin.needs = values.dry_run ? needs : NULL;
    origin.within = &(job_level){run, label, all->n_notes, all->n_warnings, &part};
    JOB_OR_CLEANUP(run, job_is_root(run) ? make_dataset(all, level, &part, err) : GRN_OK);
    status = job_run(origin, chosen, &values, &run->team, err);
cleanup:
    grn_expression_free(&part.data);
    return status;
}

/* The checkpoint of the whole says only how each level has ended so far. */
static grn_status recall_outcomes(job *run, levels *all, grn_error *err)
{
    void *saved = NULL;
    size_t bytes = all->labels.count * sizeof *all->outcomes, n_saved = 0;
    all->outcomes = GRN_NEW(&all->pool, grn_status, all->labels.count);
    JOB_OR_RETURN(run, grn_pool_status(&all->pool, err));
    for (size_t i = 0; i < all->labels.count; i++)
        all->outcomes[i] = GRN_STOPPED;
    if (run->options.dry_run)
        return GRN_OK;
    GRN_OR_RETURN(checkpoint_begin(run, all->hash, err));
    JOB_OR_RETURN(run, job_is_root(run)
                           ? snapshot_load(run, "levels", &all->pool, &saved, &n_saved, err)
                           : GRN_OK);
    if (saved && n_saved == bytes)
        memcpy(all->outcomes, saved, bytes);
    for (size_t i = 0; saved && i < all->labels.count; i++) {
        char path[PATH_MAX];
        if (!input_is_file(fill_pattern(run->options.output, grn_names_at(&all->stems, i), path)))
            all->outcomes[i] = GRN_STOPPED;
    }
    team_broadcast(&run->team, all->outcomes, bytes, 0);
    return GRN_OK;
}

static bool is_written(grn_status outcome)
{
    return outcome == GRN_OK || outcome == GRN_NOT_CONVERGED;
}

static grn_status run_levels(job *run, const command *chosen, levels *all, grn_error *err)
{
    size_t n = all->labels.count;
    job_needs total = {0};
    for (size_t level = 0; level < n; level++) {
        const char *label = grn_names_at(&all->labels, level);
        job_needs needs = {0};
        if (is_written(all->outcomes[level])) {
            grn_note(&run->notes, "%.100s: finished earlier", label);
            continue;
        }
        grn_status outcome = all->outcomes[level] = run_level(run, chosen, all, level, &needs, err);
        if (!is_written(outcome) && (outcome != GRN_ERR_INPUT || level == 0)) {
            grn_error_prefix(err, "%.100s", label);
            return outcome;
        }
        if (outcome != GRN_OK)
            grn_warn(&run->notes, "%.100s: %s", label, err->message);
        total = (job_needs){fmax(total.bytes_per_node, needs.bytes_per_node),
                            total.seconds + needs.seconds};
        if (!run->options.dry_run && level + 1 < n)
            JOB_OR_RETURN(run, job_is_root(run) ? snapshot_save(run, "levels", all->outcomes,
                                                                n * sizeof *all->outcomes, err)
                                                : GRN_OK);
    }
    if (run->options.dry_run)
        print_resources(run, total.bytes_per_node + all->bytes, total.seconds);
    return GRN_OK;
}

static grn_status sum_up(const levels *all, grn_error *err)
{
    static const grn_status faults[] = {GRN_ERR_INPUT, GRN_NOT_CONVERGED};
    for (size_t kind = 0; kind < 2; kind++) {
        uint32_t first[8];
        size_t count = 0;
        for (uint32_t level = 0; level < all->labels.count; level++)
            if (all->outcomes[level] == faults[kind] && count++ < 8)
                first[count - 1] = level;
        if (count > 0)
            return GRN_FAIL(err, faults[kind], "%zu of %zu levels %s, for the reasons above: %s",
                            count, all->labels.count, kind ? "are not settled" : "have no result",
                            grn_names_examples(&all->labels, first, count).text);
    }
    return GRN_OK;
}

grn_status run_by_level(job *run, const command *chosen, grn_error *err)
{
    grn_status status;
    levels all = {0};
    GRN_OR_CLEANUP(check_pattern(run->options.output, err));
    GRN_OR_CLEANUP(check_pattern(run->options.local_scores, err));
    job_phase(run, "read");
    core_loan loan = cores_borrow(&run->team);
    status = job_is_root(run) ? read_levels(run, loan.n_threads, &all, err) : GRN_OK;
    cores_return(&run->team, &loan);
    JOB_OR_CLEANUP(run, status);
    GRN_OR_CLEANUP(team_broadcast_names(&run->team, &all.labels, err));
    GRN_OR_CLEANUP(team_broadcast_names(&run->team, &all.stems, err));
    job_phase(run, "levels");
    GRN_OR_CLEANUP(recall_outcomes(run, &all, err));
    status = run_levels(run, chosen, &all, err);
    if (status == GRN_OK) {
        run->store->can_resume = false; /* Nothing is left to resume, whatever failed. */
        status = sum_up(&all, err);
    }
cleanup:
    for (size_t i = 0; all.parts && i < all.labels.count; i++)
        grn_expression_free(&all.parts[i]);
    grn_expression_free(&all.whole.data);
    grn_names_free(&all.labels);
    grn_names_free(&all.stems);
    grn_pool_free(&all.pool);
    return status;
}
