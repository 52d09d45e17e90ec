/* The area under a regulon's recovery curve among a sample's top 5% of genes (Aibar et al. 2017),
 * over the most that it could be. A target of rank k adds max(0, top - k) to the area. Tied genes
 * share their ranks' mean, where others break ties at random. */
#include <string.h>

#include "activity/statistic.h"
#include "core/sizes.h"
#include "core/sort.h"

/* The cells that are turned into lists by sample at one time. */
enum { TURNED_CELLS = 1 << 19, TURNED_SAMPLES = 512 };

typedef struct {
    size_t top, room;
    double *most, *area;   /* By regulator. */
    grn_gene_cells *cells; /* Each gene's in the batch, that are still to be turned. */
    size_t *start;         /* By sample of the batch: where its list starts, over all lists. */
    grn_keyed *lists, *spare;
} ranker;

/* What the first `count` ranks add together. */
static double credit_up_to(size_t top, size_t count)
{
    double ranks = (double)size_min(count, top);
    return ranks * (double)top - ranks * (ranks + 1) / 2;
}

static double mean_credit(size_t top, size_t before, size_t count)
{
    return (credit_up_to(top, before + count) - credit_up_to(top, before)) / (double)count;
}

static grn_status begin(const scoring *task, grn_pool *pool, void **state, grn_error *err)
{
    const regulon_set *set = task->regulons;
    size_t n = set->names.count, room = size_max(TURNED_CELLS, task->n_counted);
    ranker *work = *state = GRN_NEW(pool, ranker, 1);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    *work = (ranker){.top = size_max(2, divide_up(task->n_counted, 20)),
                     .room = room,
                     .most = GRN_NEW(pool, double, n),
                     .area = GRN_NEW(pool, double, n),
                     .cells = GRN_NEW(pool, grn_gene_cells, task->data->n_genes),
                     .start = GRN_NEW(pool, size_t, task->width + 1),
                     .lists = GRN_NEW(pool, grn_keyed, room),
                     .spare = GRN_NEW(pool, grn_keyed, task->n_counted)};
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t r = 0; r < n; r++)
        work->most[r] =
            credit_up_to(work->top, set->by_regulator.start[r + 1] - set->by_regulator.start[r]);
    return GRN_OK;
}

static void count_cells(const scoring *task, const ranker *work, span samples)
{
    size_t count = samples.end - samples.begin;
    memset(work->start, 0, (count + 1) * sizeof *work->start);
    for (size_t gene = 0; gene < task->data->n_genes; gene++) {
        grn_gene_cells cells = cells_within(task->data, gene, samples);
        cells.count = task->counts[gene] ? cells.count : 0;
        for (size_t i = 0; cells.sample_of && i < cells.count; i++)
            work->start[cells.sample_of[i] - samples.begin + 1]++;
        work->cells[gene] = cells;
    }
    for (size_t s = 0; s < count; s++)
        work->start[s + 1] += work->start[s] + (task->data->row_start ? 0 : task->n_counted);
}

/* Lists the cells that are not 0 of the next few samples, and sets where each list ends. */
static void turn(const scoring *task, const ranker *work, size_t batch_begin, span part,
                 size_t *ends)
{
    for (size_t s = part.begin; s < part.end; s++)
        ends[s - part.begin] = work->start[s] - work->start[part.begin];
    for (size_t gene = 0; gene < task->data->n_genes; gene++) {
        grn_gene_cells *cells = &work->cells[gene];
        size_t i = 0;
        if (gene + AHEAD < task->data->n_genes)
            cells_prefetch(cells[AHEAD]);
        for (; i < cells->count; i++) {
            size_t s = cells->sample_of ? cells->sample_of[i] - batch_begin - part.begin : i;
            if (s >= part.end - part.begin)
                break;
            double value = isnan(cells->values[i]) ? task->stand_in[gene] : cells->values[i];
            if (value != 0)
                work->lists[ends[s]++] = (grn_keyed){grn_sort_key(-value), .item = (uint32_t)gene};
        }
        *cells = (grn_gene_cells){cells->count - i, cells->values + i,
                                  cells->sample_of ? cells->sample_of + i : NULL};
    }
}

/* Every target starts with the credit of a zero, so only the other cells need a look. */
static void score_sample(const scoring *task, const ranker *work, grn_keyed *list, size_t count,
                         float *scores)
{
    const regulon_set *set = task->regulons;
    size_t n_zeros = task->n_counted - count, n_positive = 0;
    grn_sort_numbers(list, count, work->spare);
    while (n_positive < count && list[n_positive].key < grn_sort_key(0))
        n_positive++;
    double of_zero = n_zeros ? mean_credit(work->top, n_positive, n_zeros) : 0;
    bool is_flat = count == 0 || (n_zeros == 0 && list[0].key == list[count - 1].key);
    for (size_t r = 0; r < set->names.count; r++)
        work->area[r] =
            of_zero * (double)(set->by_regulator.start[r + 1] - set->by_regulator.start[r]);
    for (size_t first = 0, end; first < count; first = end) {
        end = grn_tie_end(list, count, first);
        double credit =
            mean_credit(work->top, first + (first < n_positive ? 0 : n_zeros), end - first);
        if (credit == 0 && of_zero == 0)
            break;
        for (const grn_keyed *cell = list + first; cell < list + end; cell++)
            for (size_t i = set->by_gene.start[cell->item]; i < set->by_gene.start[cell->item + 1];
                 i++)
                work->area[set->by_gene.members[i].regulator] += credit - of_zero;
    }
    for (size_t r = 0; r < set->names.count; r++)
        scores[r * task->width] = is_flat ? NAN : (float)(work->area[r] / work->most[r]);
}

static void score(const scoring *task, void *state, span samples, float *scores)
{
    const ranker *work = state;
    size_t count = samples.end - samples.begin, ends[TURNED_SAMPLES];
    count_cells(task, work, samples);
    for (span part = {0}; part.begin < count; part.begin = part.end) {
        while (part.end < size_min(count, part.begin + TURNED_SAMPLES) &&
               work->start[part.end + 1] - work->start[part.begin] <= work->room)
            part.end++;
        turn(task, work, samples.begin, part, ends);
        for (size_t s = part.begin; s < part.end; s++) {
            size_t first = work->start[s] - work->start[part.begin];
            score_sample(task, work, work->lists + first, ends[s - part.begin] - first, scores + s);
        }
    }
}

const statistic activity_aucell = {1 << 14, begin, .score = score};
