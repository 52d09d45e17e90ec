/* How a name that a user wrote is matched to the names in the data. The first of these that fits
 * is taken:
 *   1. the same name;
 *   2. the same but for a version (ENSG00000141510.17), an ID that follows it (TP53 (7157),
 *      TP53|7157), or the folder and ending of a file of reads;
 *   3. that ID;
 *   4. the same but for letter case and for what R changes (HLA.A, X7A5). */
#ifndef EXPRESSION_MATCH_H
#define EXPRESSION_MATCH_H

#include <stdbool.h>

#include "core/pool.h"
#include "grapnel/names.h"

enum { GRN_MATCH_WAYS = 4 };

/* Start from {0}. */
typedef struct {
    const grn_names *known;
    grn_names keys[GRN_MATCH_WAYS]; /* For the known names, then for those left out. */
    uint32_t *next[GRN_MATCH_WAYS]; /* Chains the names that share a key. 0 ends a chain. */
    grn_pool pool;
} grn_matcher;

/* `known` is borrowed. `left_out`, which may be NULL, holds the genes before any filter: a name
 * that means one that was removed is not given to a known gene that it fits less well. */
grn_status grn_matcher_init(grn_matcher *matcher, const grn_names *known, const grn_names *left_out,
                            grn_error *err);
/* The one known name that this means, or GRN_NOT_FOUND if there is none or several. */
size_t grn_matcher_find(const grn_matcher *matcher, const char *name);
/* Whether this means any name, known or left out. */
bool grn_matcher_knows(const grn_matcher *matcher, const char *name);
void grn_matcher_free(grn_matcher *matcher);

typedef struct {
    size_t n_matched, n_respelt, n_left_out;
    grn_name_examples unmatched;
    char respelt[128]; /* An example: "Tp53 as TP53". */
} grn_match;

/* Marks every known name that one of the list means. */
grn_match grn_match_names(const grn_matcher *matcher, const grn_names *list, bool *is_listed);

#endif
