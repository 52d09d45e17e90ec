#include "expression/passes.h"

#include "core/pool.h"
#include "core/sizes.h"
#include "core/sort.h"
#include "expression/packed.h"

/* Starting a thread costs as much as a few stretches. */
static int threads_for_cells(const grn_expression *data, size_t count)
{
    return (int)size_min(grn_pass_threads(data), 1 + count / GRN_STRETCH / 8);
}

typedef struct {
    const grn_expression *data;
    grn_gene_visit *visit;
    void *state;
    size_t genes_a_task;
} gene_pass;

static void visit_genes(void *state, task own)
{
    const gene_pass *pass = state;
    grn_expression view = grn_packed_view(pass->data, own.thread);
    size_t first = own.index * pass->genes_a_task;
    for (size_t gene = first; gene < size_min(first + pass->genes_a_task, view.n_genes); gene++)
        pass->visit(pass->state, &view, gene, own);
}

void grn_each_gene(const grn_expression *data, grn_gene_visit *visit, void *state)
{
    size_t stored = grn_expression_stored(data);
    gene_pass pass = {data, visit, state, 1 + data->n_genes * GRN_STRETCH / (stored + 1)};
    tasks_run(threads_for_cells(data, stored), divide_up(data->n_genes, pass.genes_a_task),
              visit_genes, &pass);
}

typedef struct {
    size_t count;
    grn_stretch_visit *visit;
    void *state;
} stretch_pass;

static void visit_stretch(void *state, task own)
{
    const stretch_pass *pass = state;
    size_t first = own.index * GRN_STRETCH;
    pass->visit(pass->state, (span){first, size_min(first + GRN_STRETCH, pass->count)}, own);
}

void grn_each_stretch(const grn_expression *data, size_t count, grn_stretch_visit *visit,
                      void *state)
{
    tasks_run(threads_for_cells(data, count), divide_up(count, GRN_STRETCH), visit_stretch,
              &(stretch_pass){count, visit, state});
}

/* Each thread has a run of the samples, and takes it a tile at a time, so that what is kept for
 * those samples stays in the cache. */
typedef struct {
    const grn_expression *data;
    grn_sample_visit *visit;
    void *state;
    int n_parts;
    size_t tile;
    grn_cursor *cursors; /* [part][gene] */
    uint32_t *samples;   /* 0, 1, 2..., for a dense matrix. */
} sample_pass;

/* The first of the ascending samples that is not before `sample`. It is looked for from `guess`. */
static size_t first_from(const uint32_t *samples, size_t count, size_t sample, size_t guess)
{
    size_t low = 0, high = size_min(guess, count);
    while (high < count && samples[high] < sample) {
        low = high + 1;
        high = size_min(2 * high + 1, count);
    }
    return low + grn_first_from(samples + low, high - low, sample);
}

static grn_gene_cells cells_in_tile(const sample_pass *pass, const grn_expression *view,
                                    size_t gene, span tile, grn_cursor *at)
{
    if (view->packed)
        return grn_packed_cells_in(view, gene, tile.begin, tile.end, at);
    grn_gene_cells all = grn_expression_cells(view, gene);
    if (!all.sample_of)
        return (grn_gene_cells){tile.end - tile.begin, all.values + tile.begin,
                                pass->samples + tile.begin};
    size_t first = at->place;
    first += first_from(all.sample_of + first, all.count - first, tile.begin, 0);
    size_t count = first_from(all.sample_of + first, all.count - first, tile.end, 15);
    at->place = (uint32_t)(first + count);
    return (grn_gene_cells){count, all.values + first, all.sample_of + first};
}

static void prefetch_cells(const grn_expression *data, size_t gene, const grn_cursor *at)
{
    for (size_t ahead = 0; data->sample_of && ahead < 128; ahead += 16) {
        __builtin_prefetch(data->sample_of + data->row_start[gene] + at->place + ahead);
        __builtin_prefetch(data->values + data->row_start[gene] + at->place + ahead);
        __builtin_prefetch(data->values + data->row_start[gene] + at->place + ahead + 8);
    }
    for (size_t ahead = 0; at->block && ahead < 256; ahead += GRN_ALIGNMENT)
        __builtin_prefetch((const char *)at->block + at->place * sizeof(uint16_t) + ahead);
}

static void sweep_part(void *state, task own)
{
    const sample_pass *pass = state;
    grn_expression view = grn_packed_view(pass->data, own.thread);
    span part = span_part(view.n_samples, (int)own.index, pass->n_parts);
    grn_cursor *cursors = pass->cursors + own.index * view.n_genes;
    for (size_t first = part.begin; first < part.end; first += pass->tile) {
        span tile = {first, size_min(first + pass->tile, part.end)};
        for (size_t gene = 0; gene < view.n_genes; gene++) {
            if (gene + 1 < view.n_genes)
                prefetch_cells(&view, gene + 1, &cursors[gene + 1]);
            pass->visit(pass->state, gene, cells_in_tile(pass, &view, gene, tile, &cursors[gene]));
        }
    }
}

grn_status grn_sweep_samples(const grn_expression *data, grn_sample_visit *visit, void *state,
                             grn_error *err)
{
    enum { SMALLEST_TILE = 1 << 13, CELLS_A_VISIT = 256 };
    grn_pool pool = {0};
    size_t stored = grn_expression_stored(data), n_dense = data->row_start ? 0 : data->n_samples;
    int n_parts = threads_for_cells(data, stored);
    sample_pass pass = {
        data,
        visit,
        state,
        n_parts,
        size_max(SMALLEST_TILE, CELLS_A_VISIT * data->n_genes * data->n_samples / (stored + 1)),
        GRN_NEW(&pool, grn_cursor, (size_t)n_parts * data->n_genes),
        GRN_NEW(&pool, uint32_t, n_dense)};
    grn_status status = grn_pool_status(&pool, err);
    for (uint32_t sample = 0; status == GRN_OK && sample < n_dense; sample++)
        pass.samples[sample] = sample;
    if (status == GRN_OK)
        tasks_run(n_parts, (size_t)n_parts, sweep_part, &pass);
    grn_pool_free(&pool);
    return status;
}
