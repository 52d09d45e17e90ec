/* summary.tsv, means.tsv and the reports. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/format.h"
#include "figure/plots.h"
#include "output/output.h"
#include "results/report.h"
#include "sweep/books.h"

enum { AUPR, AUROC, SECONDS, N_MEASURES };

/* Welford's running mean and sum of squared deviations. */
typedef struct {
    double count, mean, squares;
} moments;

typedef struct {
    size_t first_run, n_finished;
    moments measures[N_MEASURES];
} setup_total;

typedef struct {
    sweep *all;
    job alone; /* The job, as a team of one. */
    setup_total *setups;
    run_outcome *outcomes;
    uint64_t
        *truths; /* Runs that can share a report have the same; 0 for those that are in none. */
    uint64_t *states; /* Changes with the run's result. */
    grn_pool pool;
} summary;

static void add_value(moments *so_far, double value)
{
    if (isnan(value))
        return;
    double step = value - so_far->mean;
    so_far->mean += step / ++so_far->count;
    so_far->squares += step * (value - so_far->mean);
}

static void put_text(FILE *stream, const char *text, char after)
{
    char cut[sizeof(grn_error)], field[2 * sizeof cut + 3], *end;
    snprintf(cut, sizeof cut, "%s", text);
    strtod(cut, &end);
    end = *end ? grn_format_field(field, cut, '\t') : stpcpy(field, cut);
    fprintf(stream, "%.*s%c", (int)(end - field), field, after);
}

static void put_number(FILE *stream, double value, char after)
{
    if (isnan(value))
        fprintf(stream, "NA%c", after);
    else
        fprintf(stream, "%.9g%c", value, after);
}

/* With no run, the headings. */
static grn_status put_swept(const sweep_plan *plan, size_t index, bool with_seeds, FILE *stream,
                            grn_error *err)
{
    const sweep_config *config = &plan->config;
    recipe run;
    if (index != GRN_NOT_FOUND)
        GRN_OR_RETURN(plan_recipe(plan, index, &run, err));
    for (size_t i = 0; i < config->n_axes; i++)
        if (with_seeds || !config->axes[i].is_seed)
            put_text(stream,
                     index == GRN_NOT_FOUND ? config->axes[i].heading
                     : run.axes_in_play >> i & 1
                         ? config_choice(config, plan->runs[index].combination, i)->label
                         : "NA",
                     '\t');
    return GRN_OK;
}

static void count_run(summary *totals, size_t index, const receipt *entry, const double *measures)
{
    const sweep_run *run = &totals->all->plan.runs[index];
    setup_total *setup = &totals->setups[run->setup];
    if ((totals->outcomes[index] = receipt_outcome(entry)) < RUN_NOT_CONVERGED)
        return;
    if (setup->n_finished++ == 0)
        setup->first_run = index;
    for (size_t i = 0; i < N_MEASURES; i++)
        add_value(&setup->measures[i], measures[i]);
    totals->states[index] = text_hash(run->name, entry->fingerprint);
    totals->truths[index] = entry->keys.judging | 1;
}

static grn_status put_runs(summary *totals, FILE *stream, grn_error *err)
{
    const sweep_plan *plan = &totals->all->plan;
    GRN_OR_RETURN(put_swept(plan, GRN_NOT_FOUND, true, stream, err));
    fputs("aupr\tauroc\tseconds\tranks\tmode\tstatus\tresult\terror\n", stream);
    for (size_t i = 0; i < plan->n_asked; i++) {
        receipt entry = receipt_of_run(totals->all, i);
        bool is_made = entry.making >= RUN_NOT_CONVERGED;
        double measures[] = {entry.aupr, entry.auroc,
                             is_made ? round(entry.seconds * 1e4) / 1e4 : NAN};
        count_run(totals, i, &entry, measures);
        GRN_OR_RETURN(put_swept(plan, i, true, stream, err));
        for (size_t m = 0; m < N_MEASURES; m++)
            put_number(stream, measures[m], '\t');
        put_number(stream, is_made ? (double)entry.ranks : NAN, '\t');
        put_text(stream,
                 !entry.is_judged    ? "NA"
                 : entry.is_directed ? "directed"
                                     : "undirected",
                 '\t');
        put_text(stream, outcome_name(totals->outcomes[i]), '\t');
        put_text(stream, is_made ? strrchr(plan->runs[i].path, '/') + 1 : "NA", '\t');
        put_text(stream, totals->outcomes[i] == RUN_FAILED ? entry.failure.message : "NA", '\n');
    }
    return GRN_OK;
}

static grn_status put_means(summary *totals, FILE *stream, grn_error *err)
{
    const sweep_plan *plan = &totals->all->plan;
    GRN_OR_RETURN(put_swept(plan, GRN_NOT_FOUND, false, stream, err));
    fputs("runs\taupr_mean\taupr_sd\tauroc_mean\tauroc_sd\tseconds_mean\tseconds_sd\n", stream);
    for (const setup_total *setup = totals->setups; setup < totals->setups + plan->n_setups;
         setup++) {
        if (setup->n_finished == 0)
            continue;
        GRN_OR_RETURN(put_swept(plan, setup->first_run, false, stream, err));
        put_number(stream, (double)setup->n_finished, '\t');
        for (size_t i = 0; i < N_MEASURES; i++) {
            moments over = setup->measures[i];
            put_number(stream, over.count > 0 ? over.mean : NAN, '\t');
            put_number(stream, over.count > 1 ? sqrt(over.squares / (over.count - 1)) : NAN,
                       i + 1 < N_MEASURES ? '\t' : '\n');
        }
    }
    return GRN_OK;
}

static grn_status write_table(summary *totals, const char *name,
                              grn_status (*put)(summary *, FILE *, grn_error *), grn_error *err)
{
    grn_status status;
    output out = {0};
    FILE *stream;
    const char *path = pool_text(&totals->pool, "%s/%s", totals->all->plan.config.output, name);
    GRN_OR_CLEANUP(grn_pool_status(&totals->pool, err));
    GRN_OR_CLEANUP(output_begin(&totals->alone, path, &out, err));
    GRN_OR_CLEANUP(output_stream(&out, &stream, err));
    GRN_OR_CLEANUP(put(totals, stream, err));
    status = output_commit(&totals->alone, &out, err);
cleanup:
    output_discard(&out);
    return status;
}

static bool is_first_seed(const summary *totals, size_t index)
{
    return totals->setups[totals->all->plan.runs[index].setup].first_run == index;
}

/* The runs that share a truth with the first; only each setup's first seed if they are many. */
static size_t gather(summary *totals, size_t first, const char **paths, uint64_t *key)
{
    const sweep_plan *plan = &totals->all->plan;
    uint64_t truth = *key = totals->truths[first];
    size_t n_alike = 0, count = 0;
    for (size_t i = first; i < plan->n_asked; i++)
        n_alike += totals->truths[i] == truth;
    for (size_t i = first; i < plan->n_asked; i++) {
        if (totals->truths[i] != truth)
            continue;
        totals->truths[i] = 0;
        if (count < MOST_REPORTED && (n_alike <= GRN_MOST_CURVES || is_first_seed(totals, i))) {
            paths[count++] = plan->runs[i].path;
            *key = text_hash("", *key ^ totals->states[i]);
        }
    }
    return count;
}

static const char *report_path(summary *totals, size_t number)
{
    const char *folder = totals->all->plan.config.output;
    return number == 1 ? pool_text(&totals->pool, "%s/report.html", folder)
                       : pool_text(&totals->pool, "%s/report-%zu.html", folder, number);
}

static grn_status write_report(summary *totals, size_t first, size_t number, grn_error *err)
{
    recipe run;
    const char *paths[MOST_REPORTED];
    GRN_OR_RETURN(plan_recipe(&totals->all->plan, first, &run, err));
    options *values = &run.judging;
    run_keys keys = {0};
    values->command = REPORT;
    values->operands = paths;
    values->n_operands = gather(totals, first, paths, &keys.making);
    values->output = report_path(totals, number);
    values->quiet = true;
    const char *name = pool_text(&totals->pool, "~report%zu", number);
    GRN_OR_RETURN(grn_pool_status(&totals->pool, err));
    receipt entry = receipt_read(totals->all, name, values->output, keys);
    if (entry.making == RUN_DONE)
        return GRN_OK;
    GRN_OR_RETURN(job_run((job_origin){.name = strrchr(values->output, '/') + 1}, &command_report,
                          values, &totals->alone.team, err));
    entry.making = RUN_DONE;
    entry.fingerprint = fingerprint_of(values->output);
    return receipt_write(totals->all, name, &entry, err);
}

/* One for each truth. Those that an earlier version of the sweep left would mislead. */
static grn_status write_reports(summary *totals, grn_error *err)
{
    const sweep_plan *plan = &totals->all->plan;
    size_t count = 0;
    for (size_t i = 0; i < plan->n_asked; i++) {
        recipe run;
        GRN_OR_RETURN(plan_recipe(plan, i, &run, err));
        totals->truths[i] =
            run.values.command & JUDGED_COMMANDS && !run.values.by ? totals->truths[i] : 0;
    }
    for (size_t i = 0; i < plan->n_asked; i++)
        if (totals->truths[i] && is_first_seed(totals, i))
            GRN_OR_RETURN(write_report(totals, i, ++count, err));
    for (size_t stale = count + 1;
         unlink(pool_text(&totals->pool, "%s/~report%zu.json", totals->all->books, stale)) == 0;
         stale++)
        unlink(report_path(totals, stale));
    grn_note(&totals->all->run->notes, "%s holds summary.tsv, means.tsv and %zu report%s",
             plan->config.output, count, count == 1 ? "" : "s");
    return GRN_OK;
}

static size_t count_of(const summary *totals, run_outcome outcome, bool only_mine)
{
    size_t count = 0;
    for (size_t i = 0; i < totals->all->plan.n_asked; i++)
        count += totals->outcomes[i] == outcome && (!only_mine || totals->all->is_mine[i]);
    return count;
}

static grn_status verdict(const summary *totals, grn_error *err)
{
    size_t n_failed = count_of(totals, RUN_FAILED, true);
    size_t n_unsettled = count_of(totals, RUN_NOT_CONVERGED, true);
    if (n_failed + n_unsettled == 0)
        return GRN_OK;
    return GRN_FAIL(err, n_failed ? GRN_ERR_INPUT : GRN_NOT_CONVERGED,
                    "%zu of %zu runs %s; see %s/summary.tsv", n_failed ? n_failed : n_unsettled,
                    totals->all->plan.n_asked, n_failed ? "failed" : "did not converge",
                    totals->all->plan.config.output);
}

grn_status sweep_summarise(sweep *all, grn_error *err)
{
    grn_status status;
    int lock = -1;
    summary totals = {.all = all, .alone = {team_of_one(), .options = all->run->options}};
    totals.setups = GRN_NEW(&totals.pool, setup_total, all->plan.n_setups);
    totals.outcomes = GRN_NEW(&totals.pool, run_outcome, all->plan.n_asked);
    totals.truths = GRN_NEW(&totals.pool, uint64_t, all->plan.n_asked);
    totals.states = GRN_NEW(&totals.pool, uint64_t, all->plan.n_asked);
    GRN_OR_CLEANUP(grn_pool_status(&totals.pool, err));
    GRN_OR_CLEANUP(books_lock(all, "~summary", LOCK_EX, &lock, err));
    GRN_OR_CLEANUP(write_table(&totals, "summary.tsv", put_runs, err));
    GRN_OR_CLEANUP(write_table(&totals, "means.tsv", put_means, err));
    size_t n_left = count_of(&totals, RUN_PENDING, false) + count_of(&totals, RUN_STOPPED, false);
    if (n_left > 0)
        grn_note(&all->run->notes, "%zu of %zu runs are still to do; the report follows the last",
                 n_left, all->plan.n_asked);
    else
        GRN_OR_CLEANUP(write_reports(&totals, err));
    status = verdict(&totals, err);
cleanup:
    books_unlock(lock);
    grn_pool_free(&totals.pool);
    return status;
}
