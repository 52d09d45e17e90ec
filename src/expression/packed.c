/* A cell is one word: 12 bits for the step from the last sample, and 4 for the count. A count of 0
 * only steps on, and one of LARGE is followed by two words with the true one. */
#include "expression/packed.h"

#include <stdlib.h>
#include <string.h>

#include "core/pool.h"
#include "core/sizes.h"
#include "expression/passes.h"

enum { COUNT_BITS = 4, LARGE = 15, LONGEST_STEP = 4095, LARGEST_COUNT = 1 << 20 };
enum { BLOCK_WORDS = 249, BLOCKS_AT_ONCE = 4096 };

/* Genes grow side by side, so each is a chain of small blocks. No cell is split between two. */
typedef struct grn_block {
    struct grn_block *next;
    uint32_t base; /* The cells before this block are all before this sample. */
    uint16_t n_words, words[BLOCK_WORDS];
} block;

typedef struct {
    block *first, *last;
    uint32_t n_words;       /* In the last block, which learns it when it is left. */
    uint32_t next, n_cells; /* One past the last sample so far. */
} chain;

/* There is one for each thread. They share the genes, and after packing, the largest count. */
struct grn_packed {
    chain *genes;
    size_t n_threads;
    block *spare;
    size_t n_spare, largest;
    bool *is_used; /* For each count. */
    uint32_t *samples, *counts;
    double *values;
    grn_pool pool;
    char apart[GRN_ALIGNMENT];
};

bool grn_pack_begin(grn_expression *data)
{
    size_t n_threads = grn_pass_threads(data);
    grn_packed *all = data->packed = calloc(n_threads, sizeof *all);
    bool has_room = all;
    for (grn_packed *own = all; has_room && own < all + n_threads; own++) {
        own->n_threads = n_threads;
        own->genes = own > all ? all->genes : GRN_NEW(&own->pool, chain, data->n_genes);
        own->is_used = GRN_NEW(&own->pool, bool, LARGEST_COUNT + 1);
        own->samples = GRN_NEW(&own->pool, uint32_t, data->n_samples + 1);
        own->counts = GRN_NEW(&own->pool, uint32_t, data->n_samples + 1);
        own->values = GRN_NEW(&own->pool, double, data->n_samples);
        has_room = own->pool.refused_bytes == 0;
    }
    return has_room;
}

grn_expression grn_packed_view(const grn_expression *data, int thread)
{
    grn_expression view = *data;
    view.packed = data->packed ? data->packed + thread : NULL;
    view.n_threads = 1;
    return view;
}

/* A chain that is written again uses its old blocks. */
static bool extend(grn_packed *packed, chain *gene)
{
    block **link = gene->last ? &gene->last->next : &gene->first;
    if (!*link && packed->n_spare == 0) {
        if (!(packed->spare = GRN_NEW(&packed->pool, block, BLOCKS_AT_ONCE)))
            return false;
        packed->n_spare = BLOCKS_AT_ONCE;
    }
    if (!*link) {
        *link = packed->spare++;
        packed->n_spare--;
    }
    if (gene->last)
        gene->last->n_words = (uint16_t)gene->n_words;
    gene->last = *link;
    gene->last->base = gene->next;
    gene->n_words = 0;
    return true;
}

static inline bool put(grn_packed *packed, chain *gene, uint32_t step, uint32_t count)
{
    if ((!gene->last || gene->n_words > BLOCK_WORDS - 3) && !extend(packed, gene))
        return false;
    uint16_t *word = gene->last->words + gene->n_words++;
    gene->next += step;
    *word = (uint16_t)(step << COUNT_BITS | (count < LARGE ? count : LARGE));
    if (count >= LARGE) {
        memcpy(word + 1, &count, sizeof count);
        gene->n_words += 2;
    }
    return true;
}

static inline bool append(grn_packed *packed, chain *gene, uint32_t sample, uint32_t count)
{
    if (sample < gene->next)
        return false;
    uint32_t step = sample + 1 - gene->next;
    for (; step > LONGEST_STEP; step -= LONGEST_STEP)
        if (!put(packed, gene, LONGEST_STEP, 0))
            return false;
    gene->n_cells++;
    return put(packed, gene, step, count);
}

bool grn_pack(const grn_expression *data, int thread, const grn_entry *cells, size_t count)
{
    enum { AHEAD = 8 };
    grn_packed *packed = data->packed + thread;
    for (size_t i = 0; i < count; i++) {
        double value = cells[i].value;
        if (!(value >= 0 && value <= LARGEST_COUNT) || value != (uint32_t)value)
            return false;
        const chain *later = &packed->genes[cells[i + AHEAD < count ? i + AHEAD : i].gene];
        if (later->last)
            __builtin_prefetch(later->last->words + later->n_words, 1);
        uint32_t whole = (uint32_t)value;
        packed->is_used[whole] = true;
        packed->largest = whole > packed->largest ? whole : packed->largest;
        if (whole > 0 && !append(packed, &packed->genes[cells[i].gene], cells[i].sample, whole))
            return false;
    }
    return true;
}

static void count_cells(const grn_expression *data)
{
    data->row_start[0] = 0;
    for (size_t gene = 0; gene < data->n_genes; gene++)
        data->row_start[gene + 1] = data->row_start[gene] + data->packed->genes[gene].n_cells;
}

/* Gathers the counts that the threads have seen. */
static size_t find_largest(grn_packed *all)
{
    for (const grn_packed *other = all + 1; other < all + all->n_threads; other++) {
        for (size_t count = 0; count <= other->largest; count++)
            all->is_used[count] |= other->is_used[count];
        all->largest = size_max(all->largest, other->largest);
    }
    while (all->largest > 0 && !all->is_used[all->largest])
        all->largest--;
    for (grn_packed *other = all + 1; other < all + all->n_threads; other++)
        other->largest = all->largest;
    return all->largest;
}

static void list_values(const grn_expression *data, size_t largest)
{
    for (size_t count = 0; count <= largest; count++)
        data->values[count] = (double)(count && data->packed->is_used[count] ? count : largest);
}

bool grn_pack_finish(grn_expression *data)
{
    size_t largest = find_largest(data->packed);
    data->row_start = calloc(data->n_genes + 1, sizeof *data->row_start);
    data->values = calloc(largest + 1, sizeof *data->values);
    if (!data->row_start || !data->values)
        return false;
    list_values(data, largest);
    count_cells(data);
    return true;
}

void grn_pack_drop(grn_expression *data)
{
    if (!data->packed)
        return;
    for (size_t thread = 0; thread < data->packed->n_threads; thread++)
        grn_pool_free(&data->packed[thread].pool);
    free(data->packed);
    free(data->values);
    free(data->row_start);
    data->packed = NULL;
    data->values = NULL;
    data->row_start = NULL;
}

size_t grn_expression_held(const grn_expression *data)
{
    return data->packed ? data->packed->largest + 1 : grn_expression_stored(data);
}

/* Returns how many cells lie between the cursor and the sample `end`. */
static size_t decode(const grn_packed *packed, const chain *gene, size_t end, grn_cursor *cursor)
{
    uint32_t *samples = packed->samples, *counts = packed->counts, next = cursor->next;
    const block *at = cursor->block ? cursor->block : gene->first;
    if (!gene->last || !at)
        return 0;
    const uint16_t *word = at->words + cursor->place;
    for (;; at = at->next, word = at->words) {
        const uint16_t *past = at->words + (at == gene->last ? gene->n_words : at->n_words);
        for (size_t line = 0; at->next && line < sizeof *at; line += GRN_ALIGNMENT)
            __builtin_prefetch((const char *)at->next + line);
        for (; word < past && next + (*word >> COUNT_BITS) <= end; word++) {
            uint32_t count = *word & LARGE;
            next += *word >> COUNT_BITS;
            *samples = next - 1;
            if (__builtin_expect(count - 1 >= LARGE - 1, 0)) {
                if (count == 0)
                    continue;
                memcpy(&count, word + 1, sizeof count);
                word += 2;
            }
            *counts++ = count;
            samples++;
        }
        if (word < past || at == gene->last || !at->next)
            break;
    }
    *cursor = (grn_cursor){at, (uint32_t)(word - at->words), next};
    return (size_t)(samples - packed->samples);
}

grn_gene_cells grn_packed_cells_in(const grn_expression *data, size_t gene, size_t begin,
                                   size_t end, grn_cursor *at)
{
    const grn_packed *packed = data->packed;
    const chain *own = &packed->genes[gene];
    if (!at->block && own->last && begin > 0) {
        const block *from = own->first;
        while (from != own->last && from->next->base <= begin)
            from = from->next;
        *at = (grn_cursor){from, 0, from->base};
        decode(packed, own, begin, at);
    }
    size_t count = decode(packed, own, end, at);
    for (size_t i = 0; i < count; i++)
        packed->values[i] = data->values[packed->counts[i]];
    return (grn_gene_cells){count, packed->values, packed->samples};
}

grn_gene_cells grn_packed_cells(const grn_expression *data, size_t gene)
{
    return grn_packed_cells_in(data, gene, 0, data->n_samples, &(grn_cursor){0});
}

static void mark_used(void *state, const grn_expression *data, size_t gene, task own)
{
    (void)state, (void)own;
    const grn_packed *packed = data->packed;
    size_t count = decode(packed, &packed->genes[gene], data->n_samples, &(grn_cursor){0});
    for (size_t i = 0; i < count; i++)
        packed->is_used[packed->counts[i]] = true;
}

void grn_packed_keep_genes(grn_expression *data, const bool *keep)
{
    grn_packed *packed = data->packed;
    size_t n_kept = 0;
    for (size_t gene = 0; gene < data->n_genes; gene++)
        if (keep[gene])
            packed->genes[n_kept++] = packed->genes[gene];
    data->n_genes = n_kept;
    count_cells(data);
    /* Counts that are yet to be surveyed must not show those of the genes that are gone. */
    if (data->values[packed->largest] != (double)packed->largest)
        return;
    for (size_t thread = 0; thread < packed->n_threads; thread++)
        memset(packed[thread].is_used, false, packed->largest + 1);
    grn_each_gene(data, mark_used, NULL);
    list_values(data, find_largest(packed));
}

static void repack(void *state, const grn_expression *data, size_t gene, task own)
{
    (void)own;
    const uint32_t *places = state;
    grn_packed *packed = data->packed;
    chain fresh = {.first = packed->genes[gene].first};
    size_t count = decode(packed, &packed->genes[gene], data->n_samples, &(grn_cursor){0});
    for (size_t i = 0; i < count; i++) {
        uint32_t place = places[packed->samples[i]];
        if (place != GRN_NO_LEVEL && !append(packed, &fresh, place, packed->counts[i]))
            return;
    }
    packed->genes[gene] = fresh;
}

grn_status grn_packed_keep_samples(grn_expression *data, const uint32_t *places, size_t n_kept,
                                   grn_error *err)
{
    grn_each_gene(data, repack, (void *)places);
    for (size_t thread = 0; thread < data->packed->n_threads; thread++)
        GRN_OR_RETURN(grn_pool_status(&data->packed[thread].pool, err));
    data->n_samples = n_kept;
    count_cells(data);
    return GRN_OK;
}
