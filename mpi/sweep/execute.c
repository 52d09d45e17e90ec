#include "sweep/execute.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/format.h"
#include "output/output.h"
#include "results/judging.h"
#include "sweep/books.h"

/* The command line's settings hold unless the file has its own. */
static grn_status recipe_in(const sweep *all, size_t index, recipe *run, grn_error *err)
{
    GRN_OR_RETURN(plan_recipe(&all->plan, index, run, err));
    const options *outer = &all->run->options;
    options *values = &run->values;
    values->quiet = true;
    if (!values->given.threads) {
        values->threads = outer->threads;
        values->given.threads = outer->given.threads;
    }
    values->resume |= outer->resume;
    if (!values->given.kernel) {
        values->kernel = (int)all->run->isa + 1;
        values->given.kernel = true;
    }
    if (!values->given.checkpoint_every)
        values->checkpoint_every = outer->checkpoint_every;
    if (!values->given.memory) {
        values->memory = outer->memory;
        values->given.memory = outer->given.memory;
    }
    const char *data = values->n_operands > 0 ? values->operands[values->n_operands - 1] : "";
    struct stat about;
    if (strcmp(data, "-") == 0 || (stat(data, &about) == 0 && S_ISFIFO(about.st_mode)))
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: a sweep needs a file that it can read again",
                        data);
    return GRN_OK;
}

static job_origin context_of(const sweep *all, size_t index, const recipe *run)
{
    return (job_origin){.name = all->plan.runs[index].name,
                        .simulated = run->is_simulated ? &run->simulated : NULL};
}

/* Rank 0 of the group. A run cannot start from a simulation that failed. */
static grn_status check_source(const sweep *all, size_t index, grn_error *err)
{
    size_t source = all->plan.runs[index].source;
    if (source == GRN_NOT_FOUND)
        return GRN_OK;
    receipt made = receipt_of_run(all, source);
    return made.making == RUN_DONE
               ? GRN_OK
               : GRN_FAIL(err, GRN_ERR_INPUT, "cannot simulate its data: %s", made.failure.message);
}

static run_outcome outcome_of(grn_status status)
{
    return status == GRN_OK              ? RUN_DONE
           : status == GRN_NOT_CONVERGED ? RUN_NOT_CONVERGED
           : status == GRN_STOPPED       ? RUN_STOPPED
                                         : RUN_FAILED;
}

/* A run with --by is a folder, and has them inside. */
static void remove_checkpoints(const char *path)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%.4000s.checkpoint", path);
    remove_tree(name);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        snprintf(name, sizeof name, "%.3800s/%s", path, entry->d_name);
        if (path_has_extension(name, ".checkpoint"))
            remove_tree(name);
    }
    if (folder)
        closedir(folder);
}

/* A checkpoint that the run left before it changed could not be resumed. The receipt says
 * "stopped" from now on, as it will stay if the job is killed. */
static grn_status note_start(const sweep *all, const sweep_run *planned, receipt entry,
                             grn_error *err)
{
    if (entry.making == RUN_PENDING)
        remove_checkpoints(planned->path);
    entry.making = RUN_STOPPED;
    return receipt_write(all, planned->name, &entry, err);
}

static grn_status run_command(const sweep *all, size_t index, const team *group, double memory,
                              grn_error *err)
{
    recipe run;
    options *values = &run.values;
    GRN_OR_RETURN(team_agree(group, recipe_in(all, index, &run, err), err));
    GRN_OR_RETURN(
        team_agree(group, group->rank == 0 ? check_source(all, index, err) : GRN_OK, err));
    if (values->by)
        GRN_OR_RETURN(team_agree(
            group, group->rank == 0 ? path_make_folder(all->plan.runs[index].path, err) : GRN_OK,
            err));
    if (!values->cache && all->shares[index])
        values->cache = all->cache;
    if (memory > 0 && (!values->given.memory || memory < values->memory)) {
        values->memory = memory;
        values->given.memory = true;
    }
    return job_run(context_of(all, index, &run), run.kind->command, values, group, err);
}

static grn_status make_result(const sweep *all, size_t index, const team *group, double memory,
                              receipt *entry, grn_error *err)
{
    const sweep_run *planned = &all->plan.runs[index];
    bool is_leader = group->rank == 0;
    GRN_OR_RETURN(
        team_agree(group, is_leader ? note_start(all, planned, *entry, err) : GRN_OK, err));
    double earlier = all->run->options.resume && entry->making == RUN_STOPPED ? entry->seconds : 0;
    double start = clock_seconds();
    entry->making = outcome_of(run_command(all, index, group, memory, &entry->failure));
    entry->seconds = earlier + clock_seconds() - start;
    entry->ranks = group->size;
    entry->is_judged = entry->is_misjudged = false;
    entry->fingerprint = is_leader ? fingerprint_of(planned->path) : 0;
    if (entry->making != RUN_FAILED)
        entry->failure.message[0] = '\0';
    return GRN_OK;
}

static void pass_on_warning(void *listener, grn_note_level level, const char *text)
{
    (void)listener;
    if (level == GRN_WARNING)
        fprintf(stderr, "grapnel: warning: %s\n", text);
}

static grn_status judge_result(const sweep *all, size_t index, receipt *entry, grn_error *err)
{
    recipe run;
    GRN_OR_RETURN(plan_recipe(&all->plan, index, &run, err));
    job judge = {team_of_one(), .options = run.judging, .notes = {pass_on_warning, NULL}};
    judge.options.operands = &run.values.output;
    judge.options.n_operands = 1;
    contest scored = {0};
    grn_status status = contest_run(&judge, NULL, &scored, err);
    if (status == GRN_OK) {
        entry->aupr = scored.results->aupr;
        entry->auroc = scored.results->auroc;
        entry->is_directed = scored.results->directed;
        err->message[0] = '\0';
    }
    contest_free(&scored);
    return status;
}

/* Groups finish at different times, so each tells of its own runs. */
static void announce(const sweep *all, const char *name, const receipt *entry)
{
    run_outcome outcome = receipt_outcome(entry);
    char scores[64] = "";
    if (entry->is_judged)
        snprintf(scores, sizeof scores, "; AUPR %.3f, AUROC %.3f", entry->aupr, entry->auroc);
    if (outcome == RUN_FAILED)
        fprintf(stderr, "grapnel: warning: %s failed: %s\n", name, entry->failure.message);
    else if (!all->run->options.quiet)
        fprintf(stderr, "grapnel: %s: %s after %s on %d rank%s%s\n", name, outcome_name(outcome),
                grn_describe_seconds(entry->seconds).text, entry->ranks,
                entry->ranks == 1 ? "" : "s", scores);
}

static grn_status close_run(const sweep *all, size_t index, receipt *entry, grn_error *err)
{
    const sweep_run *planned = &all->plan.runs[index];
    if (entry->making >= RUN_NOT_CONVERGED && entry->keys.judging) {
        GRN_OR_RETURN(receipt_write(all, planned->name, entry, err));
        entry->is_judged = judge_result(all, index, entry, &entry->failure) == GRN_OK;
        entry->is_misjudged = !entry->is_judged;
    }
    if (!planned->is_simulation)
        announce(all, planned->name, entry);
    return receipt_write(all, planned->name, entry, err);
}

grn_status execute_run(const sweep *all, size_t index, const team *group, double memory,
                       grn_error *err)
{
    grn_status status = GRN_OK;
    const sweep_run *planned = &all->plan.runs[index];
    bool is_leader = group->rank == 0;
    int lock = -1;
    receipt entry = {0};
    /* Several tasks of an array may need one simulation. The first makes it, and the rest wait. */
    if (is_leader && planned->is_simulation && all->task.count > 1)
        status = books_lock(all, planned->name, LOCK_EX, &lock, err);
    GRN_OR_CLEANUP(team_agree(group, status, err));
    if (is_leader)
        entry = receipt_of_run(all, index);
    team_broadcast(group, &entry, sizeof entry, 0);
    if (entry.making < RUN_NOT_CONVERGED)
        GRN_OR_CLEANUP(make_result(all, index, group, memory, &entry, err));
    GRN_OR_CLEANUP(team_agree(group, is_leader ? close_run(all, index, &entry, err) : GRN_OK, err));
    status = entry.making == RUN_STOPPED ? GRN_STOPPED : GRN_OK;
cleanup:
    books_unlock(lock);
    return status;
}

double bytes_to_read(const sweep *all, size_t index)
{
    const double most_growth = 40; /* From gzipped digits to doubles, and a copy of them. */
    recipe run;
    grn_error unused;
    struct stat about;
    if (plan_recipe(&all->plan, index, &run, &unused) != GRN_OK)
        return 0;
    const char *path = run.values.n_operands > 0 ? run.operands[0] : run.values.mim;
    if (!path || stat(path, &about) != 0)
        return 0;
    return S_ISDIR(about.st_mode) ? INFINITY : most_growth * (double)about.st_size;
}

static grn_status simulate_in(const char *folder, job_origin context, recipe *run, grn_error *err)
{
    team alone = team_of_one();
    options values = run->simulated;
    values.output = folder;
    snprintf(run->simulation.data, PATH_MAX, "%.4000s/expression.tsv", folder);
    snprintf(run->simulation.interventions, PATH_MAX, "%.4000s/interventions.tsv", folder);
    snprintf(run->simulation.samples, PATH_MAX, "%.4000s/samples.tsv", folder);
    return job_run(context, &command_simulate, &values, &alone, err);
}

grn_status estimate_run(const sweep *all, size_t index, job_needs *needs, grn_error *err)
{
    recipe run;
    *needs = (job_needs){0};
    GRN_OR_RETURN(recipe_in(all, index, &run, err));
    if (!(run.values.command & JUDGED_COMMANDS))
        return GRN_OK;
    job_origin context = context_of(all, index, &run);
    context.needs = needs;
    char scratch[PATH_MAX];
    snprintf(scratch, sizeof scratch, "%s/grapnel-XXXXXX",
             getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    bool lacks_data = check_source(all, index, err) != GRN_OK;
    if (lacks_data && !mkdtemp(scratch))
        return GRN_FAIL(err, GRN_ERR_SYSTEM, "%s: %s", scratch, strerror(errno));
    grn_status status = lacks_data ? simulate_in(scratch, context, &run, err) : GRN_OK;
    run.values.dry_run = true;
    team alone = team_of_one();
    if (status == GRN_OK)
        status = job_run(context, run.kind->command, &run.values, &alone, err);
    if (lacks_data)
        remove_tree(scratch);
    return status;
}
