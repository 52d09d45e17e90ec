#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "input/h5.h"
#include "input/h5_guard.h"
#include "output/output.h"
#include "sweep/books.h"

/* Takes over the JSON. */
static grn_status print_json(cJSON *json, grn_error *err)
{
    char *text = cJSON_Print(json);
    cJSON_Delete(json);
    if (!text)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory");
    puts(text);
    free(text);
    return GRN_OK;
}

/* It may be longer than h5_text_attribute allows. */
static char *stored_config(hid_t file)
{
    char *text = NULL;
    hid_t attribute = H5Aopen(file, "config", H5P_DEFAULT), type = H5Aget_type(attribute);
    hid_t space = H5Aget_space(attribute);
    if (H5Tis_variable_str(type) > 0 && H5Sget_simple_extent_npoints(space) == 1) {
        h5_guard_begin(file);
        H5Aread(attribute, type, &text);
        h5_guard_end();
    }
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return text;
}

/* Numbers are printed as they were stored, digit for digit. */
static void keep_digits(cJSON *item)
{
    for (; item; item = item->next) {
        item->type = cJSON_IsNumber(item) ? cJSON_Raw : item->type;
        keep_digits(item->child);
    }
}

static grn_status print_config_of(const char *path, grn_error *err)
{
    hid_t file;
    if (h5_open(path, &file, err) != GRN_OK)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: cannot be opened as an .h5 result", path);
    char *text = stored_config(file);
    H5Fclose(file);
    if (!text)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: holds no config; grapnel did not write it", path);
    json_file config;
    grn_status status = json_parse(path, text, strlen(text), &config, err);
    H5free_memory(text);
    if (status != GRN_OK) {
        cJSON_Delete(config.root);
        return GRN_ERR_INPUT;
    }
    keep_digits(config.root);
    return print_json(config.root, err);
}

/* Each task of an array has its own in this folder. */
static const char *all_caches(sweep *all)
{
    return pool_text(&all->pool, "%s/~cache", all->books);
}

/* Only rank 0 reads the file and the environment; every rank then makes the same plan. */
static grn_status make_plan(sweep *all, grn_error *err)
{
    job *run = all->run;
    char *text = NULL;
    size_t size = 0;
    JOB_OR_RETURN(run, job_is_root(run) ? task_find(&run->options, &all->task, err) : GRN_OK);
    JOB_OR_RETURN(run, job_is_root(run)
                           ? json_read_text(run->options.operands[0], &all->pool, &text, &size, err)
                           : GRN_OK);
    team_broadcast(&run->team, &all->task, sizeof all->task, 0);
    team_broadcast(&run->team, &size, sizeof size, 0);
    text = text ? text : GRN_NEW(&all->pool, char, size + 1);
    JOB_OR_RETURN(run, grn_pool_status(&all->pool, err));
    team_broadcast(&run->team, text, size, 0);
    JOB_OR_RETURN(run, config_parse(&run->options, text, size, &all->plan.config, err));
    JOB_OR_RETURN(run, plan_make(&all->plan, err));
    size_t n_runs = all->plan.n_runs;
    all->books = pool_text(&all->pool, "%s/.sweep", all->plan.config.output);
    all->cache = pool_text(&all->pool, "%s/%zu", all_caches(all), all->task.index + 1);
    all->keys = GRN_NEW(&all->pool, run_keys, n_runs);
    all->is_mine = GRN_NEW(&all->pool, bool, n_runs);
    all->is_due = GRN_NEW(&all->pool, bool, n_runs);
    all->shares = GRN_NEW(&all->pool, bool, n_runs);
    JOB_OR_RETURN(run, grn_pool_status(&all->pool, err));
    return team_agree(&run->team, task_share(&all->plan, all->task, all->is_mine, err), err);
}

/* The tasks of one array may work in a folder together; any other two jobs may not. */
static grn_status claim_folder(sweep *all, int *locks, grn_error *err)
{
    const char *own = pool_text(&all->pool, "~task%zu", all->task.index + 1);
    GRN_OR_RETURN(path_make_folder(all->books, err));
    GRN_OR_RETURN(books_lock(all, "~sweep", LOCK_NB | (all->task.count > 1 ? LOCK_SH : LOCK_EX),
                             &locks[0], err));
    GRN_OR_RETURN(books_lock(all, own, LOCK_NB | LOCK_EX, &locks[1], err));
    return path_make_folder(all_caches(all), err);
}

static grn_status find_due(sweep *all, grn_error *err)
{
    GRN_OR_RETURN(books_find_keys(all, err));
    size_t n_mine = 0, n_due = 0;
    for (size_t i = 0; i < all->plan.n_runs; i++) {
        receipt entry = all->is_mine[i] ? receipt_of_run(all, i) : (receipt){0};
        all->is_due[i] = all->is_mine[i] && receipt_outcome(&entry) < RUN_NOT_CONVERGED;
        n_mine += all->is_mine[i] && i < all->plan.n_asked;
        n_due += all->is_due[i] && i < all->plan.n_asked;
    }
    if (all->task.count > 1)
        grn_note(&all->run->notes, "task %zu of %zu takes %zu of the %zu runs", all->task.index + 1,
                 all->task.count, n_mine, all->plan.n_asked);
    grn_note(&all->run->notes, "%zu run%s: %zu finished earlier, %zu to do", n_mine,
             n_mine == 1 ? "" : "s", n_mine - n_due, n_due);
    return GRN_OK;
}

static grn_status do_sweep(sweep *all, int *locks, grn_error *err)
{
    job *run = all->run;
    bool is_root = job_is_root(run);
    GRN_OR_RETURN(make_plan(all, err));
    JOB_OR_RETURN(run, is_root && !run->options.dry_run ? claim_folder(all, locks, err) : GRN_OK);
    JOB_OR_RETURN(run, is_root ? find_due(all, err) : GRN_OK);
    team_broadcast(&run->team, all->keys, all->plan.n_runs * sizeof *all->keys, 0);
    team_broadcast(&run->team, all->is_due, all->plan.n_runs * sizeof *all->is_due, 0);
    if (run->options.dry_run)
        return sweep_preview(all, err);
    grn_status status = sweep_perform(all, err);
    if (status != GRN_OK && status != GRN_STOPPED)
        return status;
    if (is_root && status == GRN_OK)
        remove_tree(all->task.count > 1 ? all->cache : all_caches(all));
    grn_status outcome = team_agree(&run->team, is_root ? sweep_summarise(all, err) : GRN_OK, err);
    if (status == GRN_STOPPED)
        return GRN_FAIL(err, GRN_STOPPED, "stopped at a checkpoint in %s; add --resume to go on",
                        all->plan.config.output);
    return outcome;
}

static grn_status run_sweep(job *run, grn_error *err)
{
    const options *given = &run->options;
    if (given->n_operands + given->schema + given->given.config_of != 1)
        return GRN_FAIL(err, GRN_ERR_USAGE, "usage: grapnel run %s", command_run.usage);
    if (given->given.seed)
        return GRN_FAIL(err, GRN_ERR_USAGE, "a sweep takes its seeds from \"seed\" in its file");
    if (given->n_operands == 0 && !job_is_root(run))
        return GRN_OK;
    if (given->n_operands == 0)
        return given->schema ? print_json(sweep_schema(), err)
                             : print_config_of(given->config_of, err);
    sweep all = {.run = run};
    int locks[] = {-1, -1};
    grn_status status = do_sweep(&all, locks, err);
    books_unlock(locks[0]);
    books_unlock(locks[1]);
    config_free(&all.plan.config);
    grn_pool_free(&all.pool);
    return status;
}

const command command_run = {
    .id = RUN,
    .name = "run",
    .summary = "run a sweep of options, data sets and seeds",
    .usage = "(CONFIG.json [OPTION...] | --schema | --config-of RESULT)",
    .about = "Does every run in the cross product that the file describes, and writes a result for "
             "each, summary.tsv, means.tsv and report.html. Runs that are finished are skipped "
             "unless their options or inputs have changed. --dry-run lists the runs.",
    .examples = "mpirun -np 16 grapnel run configs/methods.json\n"
                "grapnel run configs/methods.json --data mine.tsv --truth known.tsv -o compared\n"
                "grapnel run --config-of network.h5 > again.json",
    .max_operands = 1,
    .run = run_sweep};
