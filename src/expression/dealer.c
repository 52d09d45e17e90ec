/* Writing to every gene's row at once would miss the caches each time. So each thread sorts its
 * share of a batch into bands of genes, and then each band goes to its rows. */
#include "expression/dealer.h"

#include <string.h>

#include "core/sizes.h"
#include "core/sort.h"
#include "expression/builder.h"
#include "expression/packed.h"
#include "expression/pages.h"
#include "expression/passes.h"

enum { BANDS = 128, HANDS = 16 };

typedef struct grn_hand {
    grn_entry *entries;
    size_t ends[BANDS + 1];
} hand;

typedef struct {
    grn_dealer *dealer;
    const grn_batch *batch;
    int n_hands;
} deal;

grn_status grn_dealer_begin(grn_dealer *dealer, size_t most, grn_error *err)
{
    const grn_expression *data = dealer->data;
    while (data->n_genes >> dealer->shift >= BANDS)
        dealer->shift++;
    dealer->counts = GRN_NEW(&dealer->pool, size_t, grn_pass_threads(data) * data->n_genes);
    dealer->hands = GRN_NEW(&dealer->pool, hand, HANDS);
    grn_entry *entries = GRN_NEW(&dealer->pool, grn_entry, most);
    GRN_OR_RETURN(grn_pool_status(&dealer->pool, err));
    dealer->hands->entries = entries;
    return GRN_OK;
}

static deal deal_of(grn_dealer *dealer, const grn_batch *batch)
{
    size_t worth = 1 + (batch->entries.end - batch->entries.begin) / GRN_STRETCH;
    return (deal){dealer, batch,
                  (int)size_min(size_min(grn_pass_threads(dealer->data), HANDS), worth)};
}

/* Counted from the batch's first entry. */
static span share_of(const deal *now, size_t index)
{
    return span_part(now->batch->entries.end - now->batch->entries.begin, (int)index, now->n_hands);
}

typedef void entry_taker(void *state, uint32_t gene, uint32_t sample, size_t index);

/* Inlined with its taker, since it runs for every entry. */
static inline __attribute__((always_inline)) void walk(const grn_batch *from, span share,
                                                       entry_taker *take, void *state)
{
    const grn_batch batch = *from;
    size_t first = batch.entries.begin;
    size_t line =
        batch.starts ? grn_run_holding(batch.starts, batch.n_lines, first + share.begin) : 0;
    for (size_t i = share.begin, end; i < share.end; i = end, line++) {
        end = batch.starts ? size_min(batch.starts[line + 1] - first, share.end) : i + 1;
        uint32_t own = batch.starts ? (uint32_t)line : batch.line_of[i];
        if (!batch.by_gene) {
            uint32_t sample = batch.places ? batch.places[own] : own;
            for (; sample != GRN_NO_LEVEL && i < end; i++)
                take(state, batch.indices[i], sample, i);
            continue;
        }
        for (; i < end; i++) {
            uint32_t sample = batch.places ? batch.places[batch.indices[i]] : batch.indices[i];
            if (sample != GRN_NO_LEVEL)
                take(state, own, sample, i);
        }
    }
}

static inline void count_for_gene(void *counts, uint32_t gene, uint32_t sample, size_t index)
{
    (void)sample, (void)index;
    ((size_t *)counts)[gene]++;
}

static void count_share(void *state, task own)
{
    const deal *now = state;
    walk(now->batch, share_of(now, own.index), count_for_gene,
         now->dealer->counts + own.index * now->dealer->data->n_genes);
}

void grn_dealer_count(grn_dealer *dealer, const grn_batch *batch)
{
    deal now = deal_of(dealer, batch);
    tasks_run(now.n_hands, (size_t)now.n_hands, count_share, &now);
}

/* Leaves row_start[gene + 1] at the gene's start, from where dealing moves it to the end. */
grn_status grn_dealer_lay_out(grn_dealer *dealer, double max_bytes, bool claimed_early,
                              grn_error *err)
{
    grn_expression *data = dealer->data;
    size_t n = data->n_genes, total = 0;
    GRN_OR_RETURN(grn_resize(&data->row_start, n + 1, sizeof(size_t), true, err));
    data->row_start[0] = 0;
    for (size_t gene = 0; gene < n; gene++) {
        data->row_start[gene + 1] = total;
        for (size_t thread = 0; thread < size_min(grn_pass_threads(data), HANDS); thread++)
            total += dealer->counts[thread * n + gene];
    }
    GRN_OR_RETURN(grn_check_room(total, true, max_bytes, err));
    GRN_OR_RETURN(grn_resize(&data->values, total, sizeof(double), claimed_early, err));
    return grn_resize(&data->sample_of, total, sizeof(uint32_t), claimed_early, err);
}

typedef struct {
    hand filled;
    int shift;
    const double *values;
} sorter;

static inline void count_for_band(void *state, uint32_t gene, uint32_t sample, size_t index)
{
    (void)sample, (void)index;
    sorter *own = state;
    own->filled.ends[(gene >> own->shift) + 1]++;
}

static inline void add_to_band(void *state, uint32_t gene, uint32_t sample, size_t index)
{
    sorter *own = state;
    grn_entry *to = own->filled.entries + own->filled.ends[gene >> own->shift]++;
    __builtin_prefetch(to + 8, 1);
    *to = (grn_entry){own->values[index], gene, sample};
}

static void sort_share(void *state, task own)
{
    const deal *now = state;
    hand *result = &now->dealer->hands[own.index];
    span share = share_of(now, own.index);
    sorter bands = {{result->entries, {0}}, now->dealer->shift, now->batch->values};
    walk(now->batch, share, count_for_band, &bands);
    for (size_t band = 0; band < BANDS; band++)
        bands.filled.ends[band + 1] += bands.filled.ends[band];
    walk(now->batch, share, add_to_band, &bands);
    *result = bands.filled;
}

static void place(const grn_expression *data, const grn_entry *cells, size_t count)
{
    enum { AHEAD = 24 };
    size_t *next = data->row_start + 1;
    double *values = data->values;
    uint32_t *sample_of = data->sample_of;
    for (size_t i = 0; i < count; i++) {
        size_t later = next[cells[i + AHEAD < count ? i + AHEAD : i].gene];
        __builtin_prefetch(values + later + 8, 1);
        __builtin_prefetch(sample_of + later + 16, 1);
        size_t at = next[cells[i].gene]++;
        values[at] = cells[i].value;
        sample_of[at] = cells[i].sample;
    }
}

static void deal_band(void *state, task own)
{
    const deal *now = state;
    const grn_expression *data = now->dealer->data;
    /* Neighbours share a line of the cache, so threads work far apart. */
    size_t band = own.index * 37 % BANDS;
    for (const hand *from = now->dealer->hands; from < now->dealer->hands + now->n_hands; from++) {
        size_t first = band ? from->ends[band - 1] : 0, count = from->ends[band] - first;
        if (!data->packed)
            place(data, from->entries + first, count);
        else if (!grn_pack(data, own.thread, from->entries + first, count))
            now->dealer->cannot_pack = true;
    }
}

void grn_dealer_deal(grn_dealer *dealer, const grn_batch *batch)
{
    deal now = deal_of(dealer, batch);
    for (size_t i = 1; i < (size_t)now.n_hands; i++)
        dealer->hands[i].entries = dealer->hands->entries + share_of(&now, i).begin;
    tasks_run(now.n_hands, (size_t)now.n_hands, sort_share, &now);
    tasks_run(now.n_hands, BANDS, deal_band, &now);
}
