#include "expression/compressed.h"

#include <string.h>

#include "core/sizes.h"
#include "core/sort.h"
#include "expression/builder.h"
#include "expression/dealer.h"
#include "expression/packed.h"
#include "expression/passes.h"

typedef struct {
    const grn_compressed *from;
    size_t count, batch;
    uint32_t *indices;
    double *values;
    uint32_t *sums; /* Of each batch's indices when they were counted. */
    grn_dealer dealer;
} intake;

/* The first run of the entries that is worth reading; empty if none is wanted. */
static span wanted_run(const grn_compressed *from, span entries)
{
    if (from->by_gene || !from->places || entries.begin == entries.end)
        return entries;
    const size_t *starts = from->starts;
    span run = {entries.end, entries.end};
    bool has_begun = false;
    for (size_t line = grn_run_holding(starts, from->n_lines, entries.begin);
         starts[line] < entries.end; line++) {
        if (has_begun && starts[line] > run.end + from->least_skip)
            break;
        if (from->places[line] == GRN_NO_LEVEL)
            continue;
        run = (span){has_begun ? run.begin : size_max(starts[line], entries.begin),
                     size_min(starts[line + 1], entries.end)};
        has_begun = true;
    }
    return run;
}

static grn_status read_checked(const grn_compressed *from, span entries, uint32_t *indices,
                               double *values, uint32_t *sum, grn_error *err)
{
    GRN_OR_RETURN(from->read(from->state, entries, indices, values, err));
    uint32_t total = 0, is_out = 0, length = (uint32_t)from->line_length;
    for (size_t i = 0; i < entries.end - entries.begin; i++) {
        total += indices[i];
        is_out |= indices[i] >= length;
    }
    *sum += total;
    if (!is_out)
        return GRN_OK;
    size_t at = 0;
    while (indices[at] < length)
        at++;
    return GRN_FAIL(err, GRN_ERR_INPUT, "corrupt: entry %zu of %s is out of the range 0 to %zu",
                    entries.begin + at, from->name, from->line_length - 1);
}

static grn_status read_batch(const intake *work, span batch, bool with_values, uint32_t *sum,
                             grn_error *err)
{
    *sum = 0;
    for (span run = {0, batch.begin}; run.end < batch.end;) {
        run = wanted_run(work->from, (span){run.end, batch.end});
        size_t at = run.begin - batch.begin;
        GRN_OR_RETURN(read_checked(work->from, run, work->indices + at,
                                   with_values ? work->values + at : NULL, sum, err));
    }
    return GRN_OK;
}

static grn_status go_through(intake *work, bool only_counts, grn_error *err)
{
    const grn_compressed *from = work->from;
    grn_batch batch = {.values = work->values,
                       .indices = work->indices,
                       .starts = from->starts,
                       .n_lines = from->n_lines,
                       .by_gene = from->by_gene,
                       .places = from->places};
    for (size_t i = 0; i * work->batch < work->count && !work->dealer.cannot_pack; i++) {
        uint32_t sum;
        batch.entries = (span){i * work->batch, size_min((i + 1) * work->batch, work->count)};
        GRN_OR_RETURN(read_batch(work, batch.entries, !only_counts, &sum, err));
        if (only_counts) {
            work->sums[i] = sum;
            grn_dealer_count(&work->dealer, &batch);
        } else if (work->dealer.data->packed || sum == work->sums[i]) {
            grn_dealer_deal(&work->dealer, &batch);
        } else {
            return GRN_FAIL(err, GRN_ERR_INPUT, "%s changed while it was read", from->name);
        }
    }
    return GRN_OK;
}

static bool is_worth_packing(const intake *work, const grn_expression *data)
{
    const grn_compressed *from = work->from;
    double count = (double)work->count,
           n_stored = (double)(from->by_gene ? from->line_length : from->n_lines);
    return from->may_pack && 4 * count < (double)from->n_lines * (double)from->line_length &&
           (from->max_bytes == 0 ||
            2.5 * count * (double)data->n_samples / n_stored < from->max_bytes);
}

/* Leaves the data without cells if they cannot be packed. */
static grn_status read_packed(intake *work, grn_expression *data, grn_error *err)
{
    work->dealer.cannot_pack = !grn_pack_begin(data);
    GRN_OR_RETURN(go_through(work, false, err));
    if (work->dealer.cannot_pack || !grn_pack_finish(data))
        grn_pack_drop(data);
    work->dealer.cannot_pack = false;
    return GRN_OK;
}

static grn_status read_as_stored(const intake *work, grn_expression *data, grn_error *err)
{
    GRN_OR_RETURN(grn_expression_reserve(data, work->count, work->from->max_bytes, err));
    memcpy(data->row_start, work->from->starts, (data->n_genes + 1) * sizeof *data->row_start);
    for (size_t first = 0; first < work->count; first += work->batch)
        GRN_OR_RETURN(read_checked(work->from,
                                   (span){first, size_min(first + work->batch, work->count)},
                                   data->sample_of + first, data->values + first, work->sums, err));
    return GRN_OK;
}

static grn_status read_plain(intake *work, grn_expression *data, grn_error *err)
{
    if (work->from->by_gene && !work->from->places)
        return read_as_stored(work, data, err);
    GRN_OR_RETURN(go_through(work, true, err));
    GRN_OR_RETURN(grn_dealer_lay_out(&work->dealer, work->from->max_bytes, true, err));
    return go_through(work, false, err);
}

grn_status grn_read_compressed(const grn_compressed *from, grn_expression *data, grn_error *err)
{
    grn_status status;
    size_t grain = size_max(1, from->grain);
    /* Each thread should have a grain or two to inflate. */
    size_t wanted = size_min(2 * grn_pass_threads(data) * grain, 8 * (size_t)GRN_BATCH);
    intake work = {from, from->starts[from->n_lines], round_up(size_max(GRN_BATCH, wanted), grain),
                   .dealer = {.data = data}};
    size_t room = size_min(work.batch, work.count);
    grn_pool *pool = &work.dealer.pool;
    work.indices = GRN_NEW(pool, uint32_t, room);
    work.values = GRN_NEW(pool, double, room);
    work.sums = GRN_NEW(pool, uint32_t, 1 + work.count / work.batch);
    GRN_OR_CLEANUP(grn_dealer_begin(&work.dealer, room, err));
    if (is_worth_packing(&work, data))
        GRN_OR_CLEANUP(read_packed(&work, data, err));
    if (!data->packed)
        GRN_OR_CLEANUP(read_plain(&work, data, err));
    grn_pool_free(pool);
    status = (data->packed ? grn_expression_settle : grn_expression_tidy)(data, err);
cleanup:
    grn_pool_free(pool);
    return status;
}
