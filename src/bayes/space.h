/* Which networks are allowed, and their prior.
 *
 * Each variable has up to 64 slots, each naming a possible parent, so a parent set is one word
 * however many variables there are. With at most 64 variables, slot s is variable s. */
#ifndef BAYES_SPACE_H
#define BAYES_SPACE_H

#include <stdbool.h>
#include <stdint.h>

#include "core/pool.h"
#include "core/random.h"
#include "grapnel/job.h"

enum { GRN_MAX_SLOTS = 64, GRN_NO_SLOT = GRN_MAX_SLOTS, GRN_MAX_PARENTS = 10 };
#define GRN_NO_VARIABLE UINT32_MAX

typedef uint64_t grn_set;

static inline grn_set grn_set_of(size_t slot)
{
    return (grn_set)1 << slot % GRN_MAX_SLOTS;
}

/* The lowest slot of a set that is not empty. */
static inline size_t grn_set_first(grn_set set)
{
    return (size_t)__builtin_ctzll(set);
}

static inline size_t grn_set_size(grn_set set)
{
    size_t size = 0;
    for (; set; set &= set - 1)
        size++;
    return size;
}

typedef enum { GRN_PRIOR_FAIR, GRN_PRIOR_UNIFORM } grn_prior;

/* What is known beforehand. {0} knows nothing. */
typedef struct {
    grn_rule *rules; /* In the order that grn_knowledge_check leaves. */
    size_t n_rules;
    const bool *may_regulate; /* By variable, or NULL for all. */
} grn_knowledge;

typedef struct {
    uint32_t child, slot;
} grn_taker;

typedef struct {
    size_t n, width, max_parents;
    uint32_t *variable; /* [child][width]: who is in each slot. */
    uint8_t *mirror;    /* [child][width]: that variable's slot for the child, or GRN_NO_SLOT. */
    double *log_weight; /* [child][width] */
    grn_set *allowed, *required;
    double size_prior[GRN_MAX_PARENTS + 1]; /* The log prior of a parent set, by its size. */
    /* Those that may take v as a parent are taker[first_taker[v]..first_taker[v + 1]). */
    grn_taker *taker;
    size_t *first_taker;
} grn_space;

typedef struct {
    size_t n, max_parents;
    grn_prior prior;
    grn_knowledge knowledge;
    /* [child][n_candidates], padded with GRN_NO_VARIABLE: the only parents allowed, required ones
     * among them. NULL allows all, which needs n <= GRN_MAX_SLOTS. */
    const uint32_t *candidates;
    size_t n_candidates;
} grn_space_plan;

/* The result lives in `pool`. */
grn_status grn_space_init(grn_space *space, const grn_space_plan *plan, grn_pool *pool,
                          grn_error *err);

static inline size_t grn_space_variable(const grn_space *space, size_t child, size_t slot)
{
    return space->variable[child * space->width + slot];
}

/* GRN_NO_SLOT if the child has none for this parent. */
size_t grn_space_slot(const grn_space *space, size_t child, size_t parent);

/* The log prior of a parent set, or -infinity if it is not allowed. */
double grn_space_log_prior(const grn_space *space, size_t child, grn_set parents);

/* How many sets of at most `max_parents` can be made from `n_candidates`. */
double grn_count_families(size_t n_candidates, size_t max_parents);

/* A random order in which required parents come first: position[v] is v's place. `waiting` is
 * scratch for n. */
void grn_space_random_order(const grn_space *space, grn_random *random, uint32_t *position,
                            uint32_t *waiting);
/* The slots whose variables come after the child in an order. */
grn_set grn_space_later(const grn_space *space, size_t child, const uint32_t *position);

/* The rules for one child: returns the first, and their number in *count. */
const grn_rule *grn_knowledge_of(const grn_knowledge *knowledge, size_t child, size_t *count);

/* GRN_RULE_WEIGH for an edge that is free. */
grn_rule_kind grn_rule_for(const grn_knowledge *knowledge, size_t parent, size_t child);

/* Sorts the rules, drops repeats, and names any contradiction. `names` are the n variables'. */
grn_status grn_knowledge_check(grn_knowledge *knowledge, size_t n, size_t max_parents,
                               const char *const *names, grn_error *err);

#endif
