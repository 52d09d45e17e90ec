/* Evenly spaced snapshots of the cold chains, in bounded memory: a full history drops every other
 * entry and goes on at twice the stride. Each rank writes the chains that it holds at the time. */
#ifndef SAMPLE_HISTORY_H
#define SAMPLE_HISTORY_H

#include "core/pool.h"
#include "run/team.h"

typedef struct {
    size_t n_chains, words; /* A snapshot is a score and this many more words. */
    size_t capacity, stride, count;
    uint64_t *entries; /* [entry][chain][1 + words]; entry i is from iteration (i + 1) × stride. */
} history;

/* Check the pool afterwards. */
history history_make(size_t n_chains, size_t words, size_t capacity, size_t stride, grn_pool *pool);
/* Every rank calls it at each iteration, counted from 1. True if that starts a new entry. */
bool history_advance(history *book, size_t iteration);
/* Fills in one chain of the newest entry. */
void history_put(history *book, size_t chain, double score, const uint64_t *words);
/* Collective. Gives rank 0 all snapshots so far. */
void history_gather(history *book, const team *ranks);

/* The size of the entries so far. */
size_t history_bytes(const history *book);
double history_score(const history *book, size_t entry, size_t chain);
const uint64_t *history_words(const history *book, size_t entry, size_t chain);

#endif
