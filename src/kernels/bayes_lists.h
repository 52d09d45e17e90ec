/* How a shelf lays out its families, and the sums and draws that moves take from it.
 *
 * Each slot has a list of the families that hold that parent, and list GRN_NO_SLOT has them all.
 * A list is sorted best first and cut into blocks. */
#ifndef KERNELS_BAYES_LISTS_H
#define KERNELS_BAYES_LISTS_H

#include "bayes/table.h"
#include "kernels/wide.h"

enum { GRN_BLOCK = 16, GRN_PAGE = 32 /* blocks */ };

#define GRN_NO_FAMILY (~(grn_set)0)

/* Unused places have the score -infinity. */
typedef struct {
    grn_set set[GRN_BLOCK];
    double score[GRN_BLOCK];
} grn_block;

/* For one page of a shelf's blocks and one slot: a bit for each family that holds the slot. A few
 * of these show which blocks of a long list a query can skip. */
typedef struct {
    uint16_t block[GRN_PAGE];
} grn_holders;

/* After this header come the blocks, the holders by page and slot, and a hash index into the list
 * of all families. */
struct grn_shelf {
    _Alignas(GRN_ALIGNMENT) uint32_t first[GRN_NO_SLOT + 2]; /* Each list's first block. */
    unsigned hash_bits, n_slots;
    grn_set slots; /* Those that some family holds; all are under n_slots. */
    size_t bytes, n_families;
    double lowest, pruned;
};

/* A block's weights are in units of 2^exponent. */
struct grn_block_scale {
    double tail; /* The weight of all later blocks of the list. */
    int64_t exponent;
};

/* Blocks `begin` to `end` of a shelf. Weights and scales are numbered like its blocks. */
typedef struct {
    const grn_shelf *shelf;
    const double *weight;
    const struct grn_block_scale *scale;
    uint32_t begin, end;
    double beta; /* What the weights were made for. */
} grn_list;

typedef struct {
    grn_list list;
    grn_set blocked; /* Slots that a family must avoid. */
    grn_set except;  /* One family to leave out, or GRN_NO_FAMILY. */
} grn_query;

/* An upper bound on the weight of the families that answer a query. The head of the list is summed
 * exactly; the tail, once it is a small share, is counted whole. A draw from the envelope gives
 * each family that answers with probability weight / total, and otherwise fails. Hastings ratios
 * made of these totals are therefore exact, however short the head. */
typedef struct {
    grn_wide total;
    double head_sum;      /* In the units of the head's last block. */
    uint32_t first, last; /* The head's first block with any weight, and its last block. */
} grn_envelope;

/* Envelopes that took a long search, by a hash of their query. Start from zeros. */
enum { GRN_MEMO_BITS = 14 };
typedef struct {
    _Alignas(GRN_ALIGNMENT) const double *weight;
    double beta;
    grn_set blocked;
    grn_envelope envelope;
} grn_memo_entry;

typedef struct {
    double slack;         /* The head ends where the tail falls under this many times its sum. */
    grn_memo_entry *memo; /* For one table and one slack. It changes no result, and may be NULL. */
    grn_wide least;       /* An envelope that is clearly smaller may come back empty. */
} grn_search;

static inline const grn_block *grn_shelf_blocks(const grn_shelf *shelf)
{
    return (const grn_block *)(shelf + 1);
}

static inline const grn_holders *grn_shelf_holders(const grn_shelf *shelf, size_t page)
{
    const grn_block *end = grn_shelf_blocks(shelf) + shelf->first[GRN_NO_SLOT + 1];
    return (const grn_holders *)end + page * shelf->n_slots;
}

static inline grn_list grn_list_of(const grn_table *table, const grn_heat *heat, size_t child,
                                   size_t slot)
{
    const grn_shelf *shelf = table->shelf[child];
    size_t at = table->first_block[child];
    return (grn_list){shelf,
                      heat->weight + at * GRN_BLOCK,
                      heat->scale + at,
                      shelf->first[slot],
                      shelf->first[slot + 1],
                      heat->beta};
}

#endif
