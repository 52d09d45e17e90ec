/* One walk over the state measures, writes or reads the image. To write it, each rank fills in its
 * own parts of a zeroed copy, and the copies are added word by word. The counts and histories are
 * far larger than the rest. They come last, and only rank 0 holds that end of the image. */
#include "sample/saving.h"

#include <string.h>

#include "core/format.h"
#include "core/sizes.h"
#include "run/store.h"

typedef struct {
    size_t n_replicas, common_bytes;
} image_head;

static const char SNAPSHOT[] = "chains";

typedef struct {
    char *image; /* NULL to measure. */
    size_t bytes, at;
    bool is_reading, is_root;
    bool is_mine; /* Whether this rank writes the present part. */
} walk;

static void pass(void *state, void *bytes, size_t size)
{
    walk *w = state;
    if (w->at + size <= w->bytes && w->is_reading)
        memcpy(bytes, w->image + w->at, size);
    else if (w->at + size <= w->bytes && w->is_mine)
        memcpy(w->image + w->at, bytes, size);
    w->at += size;
}

/* A part that this rank may not hold (NULL), and may or may not speak for. */
static void pass_part(walk *w, void *bytes, size_t size, bool is_mine)
{
    w->is_mine = is_mine;
    w->at = round_up(w->at, sizeof(uint64_t));
    if (bytes)
        pass(w, bytes, size);
    else
        w->at += size;
}

#define PASS_COMMON(w, item) pass_part((w), &(item), sizeof(item), (w)->is_root)

static void pass_share(walk *w, void *counts, size_t size)
{
    pass_part(w, w->is_reading && !w->is_root ? NULL : counts, size, true);
}

static void pass_history(walk *w, history *book)
{
    PASS_COMMON(w, book->stride);
    PASS_COMMON(w, book->count);
}

static void pass_chain(walk *w, const ensemble *chains, held_chain *held)
{
    pass(w, &held->best_score, sizeof held->best_score);
    pass(w, held->best, chains->scores->table.space->n * sizeof *held->best);
    grn_chain_visit_state(held->chain, (grn_state_visitor){pass, w});
}

static void pass_chains(walk *w, ensemble *chains)
{
    walk one = {0};
    if (chains->mine.begin < chains->mine.end)
        pass_chain(&one, chains, chains->held);
    one.at = (size_t)team_max(&chains->run->team, (double)one.at);
    pass_part(w, NULL, chains->mine.begin * one.at, true);
    for (size_t i = 0; i < chains->mine.end - chains->mine.begin; i++)
        pass_chain(w, chains, &chains->held[i]);
    w->at += (chains->n_chains - chains->mine.end) * one.at;

    for (size_t replica = 0; replica < chains->settings->n_replicas; replica++) {
        bool is_held = replica >= chains->my_replicas.begin && replica < chains->my_replicas.end;
        pass_part(w, is_held ? &chains->ladder[replica - chains->my_replicas.begin] : NULL,
                  sizeof(grn_ladder), replica * chains->settings->n_rungs >= chains->mine.begin);
    }
}

/* Collective. */
static void pass_common(walk *w, image_head head, ensemble *chains, course_outcome *outcome)
{
    PASS_COMMON(w, head);
    PASS_COMMON(w, outcome->at);
    PASS_COMMON(w, chains->temperature);
    PASS_COMMON(w, chains->iteration);
    PASS_COMMON(w, chains->burn_in);
    PASS_COMMON(w, chains->is_counting);
    grn_sampler_visit_state(chains->sampler, (grn_state_visitor){pass, w});
    pass_chains(w, chains);

    pass_share(w, &chains->cold_score_sum, sizeof chains->cold_score_sum);
    pass_share(w, &chains->moves, sizeof chains->moves);
    pass_history(w, &chains->trace);
    pass_history(w, &chains->networks);
    pass_part(w, NULL, 0, false);
}

/* Rank 0 only. */
static void pass_results(walk *w, ensemble *chains, course_outcome *outcome)
{
    grn_tally *tally = &outcome->tally;
    size_t batch_bytes = tally->n_chains * tally->n_edges * sizeof *tally->counts;
    PASS_COMMON(w, tally->n_batches);
    PASS_COMMON(w, tally->draws);
    pass_part(w, tally->counts, (chains->is_counting ? outcome->at.n_legs : 0) * batch_bytes, true);
    pass_part(w, chains->edge_counts, batch_bytes, true);
    pass_part(w, chains->cell_sums, chains->n_cell_sums * sizeof *chains->cell_sums, true);
    pass_part(w, chains->trace.entries, history_bytes(&chains->trace), true);
    pass_part(w, chains->networks.entries, history_bytes(&chains->networks), true);
}

/* Collective. Returns the size of the part that all ranks hold. */
static size_t pass_all(walk *w, image_head head, ensemble *chains, course_outcome *outcome)
{
    pass_common(w, head, chains, outcome);
    size_t common_bytes = w->at;
    if (w->is_root)
        pass_results(w, chains, outcome);
    return common_bytes;
}

grn_status saving_write(ensemble *chains, course_outcome *outcome, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    job *run = chains->run;
    ensemble_collect_counts(chains);
    ensemble_collect_records(chains);
    walk w = {.is_root = job_is_root(run)};
    image_head head = {.n_replicas = chains->settings->n_replicas};
    head.common_bytes = pass_all(&w, head, chains, outcome);
    w = (walk){.image = GRN_NEW(&pool, char, w.at), .bytes = w.at, .is_root = w.is_root};
    JOB_OR_CLEANUP(run, grn_pool_status(&pool, err));
    pass_all(&w, head, chains, outcome);
    team_reduce_to_root(&run->team, w.image, head.common_bytes, TEAM_SUM);
    JOB_OR_CLEANUP(run, w.is_root ? snapshot_save(run, SNAPSHOT, w.image, w.bytes, err) : GRN_OK);
    checkpoint_saved(run);
cleanup:
    grn_pool_free(&pool);
    return status;
}

grn_status saving_read(job *run, grn_pool *pool, saved_run *saved, size_t *n_replicas,
                       grn_error *err)
{
    JOB_OR_RETURN(run, job_is_root(run)
                           ? snapshot_load(run, SNAPSHOT, pool, &saved->data, &saved->bytes, err)
                           : GRN_OK);
    image_head head = {0};
    if (job_is_root(run) && saved->bytes >= sizeof head)
        memcpy(&head, saved->data, sizeof head);
    JOB_OR_RETURN(run, head.common_bytes <= saved->bytes
                           ? GRN_OK
                           : checkpoint_damaged(run->store->folder, err));
    team_broadcast(&run->team, &head, sizeof head, 0);
    if (!job_is_root(run))
        saved->data = GRN_NEW(pool, char, head.common_bytes);
    saved->bytes = head.common_bytes == 0 || !job_is_root(run) ? head.common_bytes : saved->bytes;
    JOB_OR_RETURN(run, grn_pool_status(pool, err));
    team_broadcast(&run->team, saved->data, head.common_bytes, 0);
    *n_replicas = head.n_replicas;
    return GRN_OK;
}

/* Candidates are found again, and rounding in another release may change them. */
static grn_status resume_chains(const ensemble *chains, grn_error *err)
{
    for (size_t i = 0; i < chains->mine.end - chains->mine.begin; i++)
        if (!grn_chain_resume(chains->held[i].chain))
            return GRN_FAIL(
                err, GRN_ERR_INPUT,
                "%s: cannot resume: its chains were run on other scores. Use the release "
                "that began it, or leave out --resume to start afresh",
                chains->run->store->folder);
    return GRN_OK;
}

grn_status saving_restore(ensemble *chains, course_outcome *outcome, saved_run saved,
                          grn_error *err)
{
    job *run = chains->run;
    walk w = {
        .image = saved.data, .bytes = saved.bytes, .is_reading = true, .is_root = job_is_root(run)};
    pass_all(&w, (image_head){0}, chains, outcome);
    JOB_OR_RETURN(run, w.at == w.bytes ? GRN_OK : checkpoint_damaged(run->store->folder, err));
    JOB_OR_RETURN(run, resume_chains(chains, err));
    ensemble_reheat(chains);
    job_record_count(run, "resumed_from", (int64_t)chains->iteration);
    grn_note(&run->notes, "going on from iteration %s", grn_describe_count(chains->iteration).text);
    return GRN_OK;
}
