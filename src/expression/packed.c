/* A cell is one word: 12 bits for the step from the last sample, and 4 for the count. A count of 0
 * only steps on, and one of LARGE is followed by two words with the true one. */
#include "expression/packed.h"

#include <stdlib.h>
#include <string.h>

#include "core/pool.h"

enum { COUNT_BITS = 4, LARGE = 15, LONGEST_STEP = 4095, LARGEST_COUNT = 1 << 20 };
enum { BLOCK_WORDS = 250, BLOCKS_AT_ONCE = 4096 };

/* Genes grow side by side, so each is a chain of small blocks. No cell is split between two. */
typedef struct block {
    struct block *next;
    uint32_t n_words;
    uint16_t words[BLOCK_WORDS];
} block;

typedef struct {
    block *first, *last;
    uint32_t n_words;       /* In the last block, which learns it when it is left. */
    uint32_t next, n_cells; /* One past the last sample so far. */
} chain;

struct grn_packed {
    chain *genes;
    block *spare;
    size_t n_spare, largest;
    bool *is_used; /* For each count. */
    uint32_t *samples, *counts;
    double *values;
    grn_pool pool;
};

bool grn_pack_begin(grn_expression *data)
{
    grn_packed *packed = data->packed = calloc(1, sizeof *packed);
    if (!packed)
        return false;
    packed->genes = GRN_NEW(&packed->pool, chain, data->n_genes);
    packed->is_used = GRN_NEW(&packed->pool, bool, LARGEST_COUNT + 1);
    packed->samples = GRN_NEW(&packed->pool, uint32_t, data->n_samples + 1);
    packed->counts = GRN_NEW(&packed->pool, uint32_t, data->n_samples + 1);
    packed->values = GRN_NEW(&packed->pool, double, data->n_samples);
    return packed->pool.refused_bytes == 0;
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
        gene->last->n_words = gene->n_words;
    gene->last = *link;
    gene->n_words = 0;
    return true;
}

static inline bool put(grn_packed *packed, chain *gene, uint32_t step, uint32_t count)
{
    if ((!gene->last || gene->n_words > BLOCK_WORDS - 3) && !extend(packed, gene))
        return false;
    uint16_t *word = gene->last->words + gene->n_words++;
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
    gene->next = sample + 1;
    gene->n_cells++;
    return put(packed, gene, step, count);
}

bool grn_pack(const grn_expression *data, bool of_gene, size_t line, const uint32_t *indices,
              const double *values, size_t count)
{
    enum { AHEAD = 8 };
    grn_packed *packed = data->packed;
    for (size_t i = 0; i < count; i++) {
        if (!(values[i] >= 0 && values[i] <= LARGEST_COUNT) || values[i] != (uint32_t)values[i])
            return false;
        const chain *later =
            &packed->genes[of_gene ? line : indices[i + AHEAD < count ? i + AHEAD : i]];
        if (later->last)
            __builtin_prefetch(later->last->words + later->n_words, 1);
        uint32_t whole = (uint32_t)values[i];
        packed->is_used[whole] = true;
        packed->largest = whole > packed->largest ? whole : packed->largest;
        if (whole > 0 && !append(packed, &packed->genes[of_gene ? line : indices[i]],
                                 of_gene ? indices[i] : (uint32_t)line, whole))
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

static void list_values(const grn_expression *data)
{
    grn_packed *packed = data->packed;
    while (packed->largest > 0 && !packed->is_used[packed->largest])
        packed->largest--;
    for (size_t count = 0; count <= packed->largest; count++)
        data->values[count] = (double)(count && packed->is_used[count] ? count : packed->largest);
}

bool grn_pack_finish(grn_expression *data)
{
    data->row_start = calloc(data->n_genes + 1, sizeof *data->row_start);
    data->values = calloc(data->packed->largest + 1, sizeof *data->values);
    if (!data->row_start || !data->values)
        return false;
    list_values(data);
    count_cells(data);
    return true;
}

void grn_pack_drop(grn_expression *data)
{
    if (!data->packed)
        return;
    grn_pool_free(&data->packed->pool);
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

static void decode(const grn_packed *packed, const chain *gene)
{
    uint32_t *samples = packed->samples, *counts = packed->counts, sample = UINT32_MAX;
    for (const block *at = gene->last ? gene->first : NULL; at;
         at = at == gene->last ? NULL : at->next) {
        const uint16_t *end = at->words + (at == gene->last ? gene->n_words : at->n_words);
        for (size_t line = 0; at->next && line < sizeof *at; line += GRN_ALIGNMENT)
            __builtin_prefetch((const char *)at->next + line);
        for (const uint16_t *word = at->words; word < end; word++) {
            uint32_t count = *word & LARGE;
            *samples = sample += (uint32_t)*word >> COUNT_BITS;
            if (__builtin_expect(count - 1 >= LARGE - 1, 0)) {
                if (count == 0)
                    continue;
                memcpy(&count, word + 1, sizeof count);
                word += 2;
            }
            *counts++ = count;
            samples++;
        }
    }
}

grn_gene_cells grn_packed_cells(const grn_expression *data, size_t gene)
{
    const grn_packed *packed = data->packed;
    size_t count = packed->genes[gene].n_cells;
    decode(packed, &packed->genes[gene]);
    for (size_t i = 0; i < count; i++)
        packed->values[i] = data->values[packed->counts[i]];
    return (grn_gene_cells){count, packed->values, packed->samples};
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
    memset(packed->is_used, false, packed->largest + 1);
    for (const chain *gene = packed->genes; gene < packed->genes + n_kept; gene++) {
        decode(packed, gene);
        for (size_t i = 0; i < gene->n_cells; i++)
            packed->is_used[packed->counts[i]] = true;
    }
    list_values(data);
}

grn_status grn_packed_keep_samples(grn_expression *data, const uint32_t *places, size_t n_kept,
                                   grn_error *err)
{
    grn_packed *packed = data->packed;
    for (chain *gene = packed->genes; gene < packed->genes + data->n_genes; gene++) {
        size_t count = gene->n_cells;
        decode(packed, gene);
        *gene = (chain){.first = gene->first};
        for (size_t i = 0; i < count; i++) {
            uint32_t place = places[packed->samples[i]];
            if (place != GRN_NO_LEVEL && !append(packed, gene, place, packed->counts[i]))
                return grn_pool_status(&packed->pool, err);
        }
    }
    data->n_samples = n_kept;
    count_cells(data);
    return GRN_OK;
}
