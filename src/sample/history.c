#include "sample/history.h"

#include <string.h>

static size_t entry_words(const history *book)
{
    return book->n_chains * (1 + book->words);
}

static uint64_t *snapshot(const history *book, size_t entry, size_t chain)
{
    return book->entries + entry * entry_words(book) + chain * (1 + book->words);
}

history history_make(size_t n_chains, size_t words, size_t capacity, size_t stride, grn_pool *pool)
{
    history book = {n_chains, words, capacity + capacity % 2, stride, 0, NULL};
    book.entries = grn_pool_alloc(pool, book.capacity, entry_words(&book) * sizeof(uint64_t));
    return book;
}

bool history_advance(history *book, size_t iteration)
{
    if (iteration != (book->count + 1) * book->stride)
        return false;
    if (book->count < book->capacity) {
        book->count++;
        return true;
    }
    size_t bytes = entry_words(book) * sizeof(uint64_t);
    book->count /= 2;
    book->stride *= 2;
    for (size_t entry = 0; entry < book->count; entry++)
        memcpy(snapshot(book, entry, 0), snapshot(book, 2 * entry + 1, 0), bytes);
    memset(snapshot(book, book->count, 0), 0, book->count * bytes);
    return false;
}

void history_put(history *book, size_t chain, double score, const uint64_t *words)
{
    uint64_t *place = snapshot(book, book->count - 1, chain);
    memcpy(place, &score, sizeof score);
    memcpy(place + 1, words, book->words * sizeof *words);
}

void history_gather(history *book, const team *ranks)
{
    team_reduce_to_root(ranks, book->entries, book->count * entry_words(book) * sizeof(uint64_t),
                        TEAM_OR);
}

size_t history_bytes(const history *book)
{
    return book->count * entry_words(book) * sizeof(uint64_t);
}

double history_score(const history *book, size_t entry, size_t chain)
{
    double score;
    memcpy(&score, snapshot(book, entry, chain), sizeof score);
    return score;
}

const uint64_t *history_words(const history *book, size_t entry, size_t chain)
{
    return snapshot(book, entry, chain) + 1;
}
