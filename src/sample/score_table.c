#include "sample/score_table.h"

#include <string.h>
#include <xxhash.h>

#include "core/format.h"
#include "run/stage.h"

#define MOST_FAMILIES 1e10 /* About an hour's work for one core. */
#define SMALLER "; lower --max-parents, or limit each gene's possible parents with --candidates"

double score_table_count(const grn_space *space)
{
    double count = 0;
    for (size_t child = 0; child < space->n; child++)
        count += grn_count_families(grn_set_size(space->allowed[child]), space->max_parents);
    return count;
}

static grn_status check_size(const job *run, const grn_space *space, double available,
                             grn_error *err)
{
    double count = score_table_count(space);
    double needed = grn_family_finder_bytes(space) * run->team.node_size;
    if (needed > available)
        return GRN_FAIL(err, GRN_ERR_MEMORY,
                        "the score table is too large: its %.3g families need at least %s of "
                        "memory, and %s is available" SMALLER,
                        count, grn_describe_bytes(needed).text, grn_describe_bytes(available).text);
    if (count > MOST_FAMILIES)
        return GRN_FAIL(err, GRN_ERR_MEMORY,
                        "the score table is too large: it has %.3g families, which could need %s "
                        "of memory, and the limit is %.0e" SMALLER,
                        count, grn_describe_bytes(count * sizeof(grn_family)).text, MOST_FAMILIES);
    return GRN_OK;
}

grn_status score_table_check_size(job *run, const grn_space *space, grn_error *err)
{
    return team_agree(&run->team, check_size(run, space, job_memory_left(run, 0), err), err);
}

typedef struct {
    const grn_space *space;
    const grn_bayes_data *fillings;
    size_t n_fillings;
    const grn_screen *screen;
    span mine;
    grn_family_finder *finder;
    double available, found_bytes, n_found; /* This rank's shelves so far. */
    int node_size;
    grn_families *families;
    size_t *offset; /* Each child's shelf starts here. */
    grn_pool pool;
} scoring;

/* How much pruning saves is only known as the work goes. */
static grn_status measure_shelf(scoring *work, size_t child, grn_error *err)
{
    work->offset[child + 1] = grn_shelf_bytes(&work->families[child]);
    work->found_bytes += (double)work->offset[child + 1];
    double projected =
        work->found_bytes / ++work->n_found * (double)work->space->n * 2; /* With weights. */
    bool has_seen_enough = 20 * work->found_bytes * work->node_size > work->available;
    if (projected > work->available && has_seen_enough)
        return GRN_FAIL(err, GRN_ERR_MEMORY,
                        "the score table is too large: it needs about %s of memory, and %s is "
                        "available" SMALLER,
                        grn_describe_bytes(projected).text,
                        grn_describe_bytes(work->available).text);
    return GRN_OK;
}

static grn_status score_child(void *state, size_t child, grn_error *err)
{
    scoring *work = state;
    GRN_OR_RETURN(grn_find_families(work->finder, work->fillings, work->n_fillings, child,
                                    work->screen, &work->families[child], &work->pool, err));
    return measure_shelf(work, child, err);
}

/* A record is one child's families, after one more that holds the bound on what was pruned. */
static grn_status save_children(void *state, journal *log, span children, grn_error *err)
{
    const scoring *work = state;
    grn_status status = GRN_OK;
    for (size_t child = children.begin; child < children.end && status == GRN_OK; child++) {
        const grn_families *found = &work->families[child];
        grn_pool pool = {0};
        grn_family *record = GRN_NEW(&pool, grn_family, found->count + 1);
        if ((status = grn_pool_status(&pool, err)) == GRN_OK) {
            record[0].score = found->pruned;
            memcpy(record + 1, found->family, found->count * sizeof *record);
            status = journal_add(log, (span){child, child + 1}, record,
                                 (found->count + 1) * sizeof *record, err);
        }
        grn_pool_free(&pool);
    }
    return status;
}

static grn_status restore_child(void *state, const journal_record *record, const void *payload,
                                grn_error *err)
{
    scoring *work = state;
    grn_family *copy = grn_pool_alloc(&work->pool, record->bytes, 1);
    GRN_OR_RETURN(grn_pool_status(&work->pool, err));
    memcpy(copy, payload, record->bytes);
    work->families[record->units.begin] =
        (grn_families){copy + 1, record->bytes / sizeof *copy - 1, copy->score};
    return measure_shelf(work, record->units.begin, err);
}

static uint64_t hash_of_work(const job *run, const scoring *work)
{
    const grn_space *space = work->space;
    size_t slots = space->n * space->width;
    uint64_t hash = XXH3_64bits_withSeed(work->screen, sizeof *work->screen, run->isa);
    for (size_t i = 0; i < work->n_fillings; i++)
        hash = hash_of_bayes_data(&work->fillings[i], hash);
    hash = XXH3_64bits_withSeed(space->size_prior, (space->max_parents + 1) * sizeof(double), hash);
    hash = XXH3_64bits_withSeed(space->variable, slots * sizeof *space->variable, hash);
    hash = XXH3_64bits_withSeed(space->log_weight, slots * sizeof *space->log_weight, hash);
    hash = XXH3_64bits_withSeed(space->allowed, space->n * sizeof *space->allowed, hash);
    return XXH3_64bits_withSeed(space->required, space->n * sizeof *space->required, hash);
}

static grn_status share_sets(job *run, const scoring *work, journal *log, grn_pool *pool,
                             grn_error *err)
{
    size_t n = work->space->n, count = grn_count_shared_sets(work->fillings, work->space);
    bool may_be_saved = run->options.resume || log->is_cache;
    if (may_be_saved)
        GRN_OR_RETURN(journal_scan(log, err));
    if (count == 0 || (may_be_saved && journal_has_each(log, n)))
        return GRN_OK;
    double *sets = GRN_NEW(pool, double, count);
    JOB_OR_RETURN(run, grn_pool_status(pool, err));
    /* Later variables end more sets, so the ranks take turns there and back. */
    size_t size = (size_t)run->team.size, rank = (size_t)run->team.rank;
    for (size_t i = 0; i < n; i++)
        if (i % (2 * size) == rank || i % (2 * size) == 2 * size - 1 - rank)
            grn_score_sets(work->finder, work->fillings, work->n_fillings, n - 1 - i, sets);
    team_reduce(&run->team, sets, count * sizeof(uint64_t), TEAM_OR);
    grn_finder_use_sets(work->finder, sets);
    return GRN_OK;
}

static grn_status find_mine(job *run, scoring *work, grn_error *err)
{
    grn_status status;
    grn_pool scratch = {0};
    journal log = {0};
    stage plan = {.task = "scoring families",
                  .n_units = work->space->n,
                  .mine = work->mine,
                  .work = score_child,
                  .save = save_children,
                  .restore = restore_child,
                  .state = work};
    journal_init(&log, run, "families", hash_of_work(run, work), true);
    JOB_OR_CLEANUP(run, grn_family_finder_make(&work->finder, work->fillings, work->space, run->isa,
                                               &scratch, err));
    GRN_OR_CLEANUP(share_sets(run, work, &log, &scratch, err));
    GRN_OR_CLEANUP(stage_run(run, &plan, &log, err));
cleanup:
    journal_free(&log);
    grn_pool_free(&scratch);
    return status;
}

grn_status score_table_build(job *run, const grn_space *space, const grn_bayes_data *fillings,
                             size_t n_fillings, const grn_screen *screen, score_table *scores,
                             grn_error *err)
{
    grn_status status;
    scoring work = {.space = space,
                    .fillings = fillings,
                    .n_fillings = n_fillings,
                    .screen = screen,
                    .mine = span_part(space->n, run->team.rank, run->team.size),
                    .available = job_memory_left(run, 0),
                    .node_size = run->team.node_size};
    work.families = GRN_NEW(&work.pool, grn_families, space->n);
    work.offset = GRN_NEW(&work.pool, size_t, space->n + 1);
    JOB_OR_CLEANUP(run, grn_pool_status(&work.pool, err));
    GRN_OR_CLEANUP(find_mine(run, &work, err));

    team_reduce(&run->team, work.offset, (space->n + 1) * sizeof(uint64_t), TEAM_SUM);
    for (size_t child = 0; child < space->n; child++)
        work.offset[child + 1] += work.offset[child];
    GRN_OR_CLEANUP(
        shared_alloc(&run->team, work.offset[space->n], "the score table", &scores->shelves, err));
    for (size_t child = work.mine.begin; child < work.mine.end; child++)
        grn_shelf_write(&work.families[child], (char *)scores->shelves.data + work.offset[child]);
    shared_exchange(&run->team, &scores->shelves,
                    (span){work.offset[work.mine.begin], work.offset[work.mine.end]});
    JOB_OR_CLEANUP(run,
                   grn_table_init(&scores->table, space, scores->shelves.data, &scores->pool, err));
cleanup:
    grn_pool_free(&work.pool);
    return status;
}

grn_status score_table_make_heats(job *run, score_table *scores, grn_heat *heats, size_t count,
                                  grn_error *err)
{
    size_t bytes = grn_heat_bytes(&scores->table);
    GRN_OR_RETURN(shared_alloc(&run->team, count * bytes,
                               "weighing the score table at each temperature", &scores->weights,
                               err));
    for (size_t i = 0; i < count; i++)
        heats[i] = grn_heat_over(&scores->table, 1, (char *)scores->weights.data + i * bytes);
    return GRN_OK;
}

void score_table_fill_heats(const job *run, const score_table *scores, const grn_heat *heats,
                            size_t count)
{
    span mine = span_part(scores->table.space->n, run->team.node_rank, run->team.node_size);
    shared_sync(&run->team, &scores->weights);
    for (size_t i = 0; i < count; i++)
        for (size_t child = mine.begin; child < mine.end; child++)
            grn_heat_fill(&heats[i], &scores->table, child);
    shared_sync(&run->team, &scores->weights);
}

void score_table_free(score_table *scores)
{
    shared_free(&scores->weights);
    shared_free(&scores->shelves);
    grn_pool_free(&scores->pool);
}
