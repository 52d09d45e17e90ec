/* The score table: every family (a child with a parent set) that a sampler may use.
 *
 * It is built in three steps, each a variable at a time, so that callers can share out the work
 * and choose the memory: score the families, shelve them, and weigh them for each temperature. */
#ifndef BAYES_TABLE_H
#define BAYES_TABLE_H

#include "bayes/data.h"
#include "bayes/space.h"
#include "grapnel/cpu.h"

typedef struct {
    grn_set set;
    double score; /* Log marginal likelihood plus log prior. */
} grn_family;

/* Which families to drop. {0} keeps all. The one with only required parents always stays. */
typedef struct {
    /* The posterior probability that all dropped families may have together, and so the most that
     * any edge's probability can move. */
    double prune;
    /* Pre-screening, for each child and size: keep the best few (0 for all), and only those that
     * reach this share of the way from the worst score to the best. It changes the posterior. */
    size_t keep_per_size;
    double lambda;
} grn_screen;

typedef struct {
    grn_family *family; /* Best first. */
    size_t count;
    double pruned; /* A bound on the posterior probability of this child's pruned families. */
} grn_families;

typedef struct grn_family_finder grn_family_finder;

/* Working memory for grn_find_families. */
double grn_family_finder_bytes(const grn_space *space);
/* The finder lives in `pool`, and borrows the space. */
grn_status grn_family_finder_make(grn_family_finder **finder, const grn_bayes_data *data,
                                  const grn_space *space, grn_isa isa, grn_pool *pool,
                                  grn_error *err);
/* BDeu scores a family as the log likelihood of the set with its child, less that of its parents.
 * Where all children use the same samples and may have any parents, it is quicker to find each
 * set's once. This gives the number of sets then, and otherwise 0. */
size_t grn_count_shared_sets(const grn_bayes_data *data, const grn_space *space);
/* Fills in the part of `sets` whose highest variable is `last`. */
void grn_score_sets(grn_family_finder *finder, const grn_bayes_data *fillings, size_t n_fillings,
                    size_t last, double *sets);
/* Once every part is there, makes the finder read its scores from `sets`, which it borrows. */
void grn_finder_use_sets(grn_family_finder *finder, double *sets);

/* Scores and screens one child's families, which live in `pool`. A score is the mean over the
 * fillings; complete data is its own one filling. */
grn_status grn_find_families(grn_family_finder *finder, const grn_bayes_data *fillings,
                             size_t n_fillings, size_t child, const grn_screen *screen,
                             grn_families *found, grn_pool *pool, grn_error *err);

/* One child's families, laid out for sampling. It holds no pointers, so processes can share it. */
typedef struct grn_shelf grn_shelf;

/* A multiple of GRN_ALIGNMENT. */
size_t grn_shelf_bytes(const grn_families *families);
/* `memory` is aligned to GRN_ALIGNMENT. */
void grn_shelf_write(const grn_families *families, void *memory);

typedef struct {
    const grn_space *space;
    const grn_shelf **shelf;
    size_t *first_block; /* Blocks are numbered across the shelves. */
    size_t n_families;
    double pruned;
} grn_table;

/* `shelves` holds every child's shelf, back to back. It and the space are borrowed. */
grn_status grn_table_init(grn_table *table, const grn_space *space, const void *shelves,
                          grn_pool *pool, grn_error *err);
/* -infinity for a family that is not in the table. */
double grn_table_score(const grn_table *table, size_t child, grn_set parents);
/* Steps through a child's families, best first. Start *cursor at 0. */
bool grn_table_next(const grn_table *table, size_t child, size_t *cursor, grn_family *family);

/* The families' weights at one temperature, exp(beta × score - edge_cost × parents). Their memory,
 * too, can be shared. */
typedef struct {
    double beta, edge_cost;
    /* Instead of that, 1 + the score's height above the child's lowest: for proposals only. */
    bool is_linear;
    double *weight;
    struct grn_block_scale *scale;
} grn_heat;

/* A multiple of GRN_ALIGNMENT. */
size_t grn_heat_bytes(const grn_table *table);
/* Lays a heat over aligned memory, which grn_heat_fill then fills a child at a time. */
grn_heat grn_heat_over(const grn_table *table, double beta, void *memory);
/* Heat alone mostly adds idle edges, which only keep swaps from being accepted. So `kept_cost` of
 * each edge's cost in score is not tempered, and swaps go by score + kept_cost × edges. */
static inline void grn_heat_set(grn_heat *heat, double temperature, double kept_cost)
{
    heat->beta = 1 / temperature;
    heat->edge_cost = (1 - heat->beta) * kept_cost;
}

void grn_heat_fill(const grn_heat *heat, const grn_table *table, size_t child);

#endif
