/* Joins a pair's two directions into one link, and decides whether it may have an arrow. Figures,
 * graph files and the report all take direction from here. */
#ifndef LINKS_DIRECTION_H
#define LINKS_DIRECTION_H

#include <math.h>

#include "links/links.h"

typedef struct {
    const bool *is_regulator; /* A direction from any other gene is void. NULL allows all. */
    bool adds; /* The scores are probabilities of directions that exclude each other. */
    double
        unlisted; /* The most that a direction may have scored, if it was cut from the network. */
} grn_join_rule;

/* `forth` and `back` are the two directions of a pair, with a score of NaN for one that is absent.
 * Returns the better, as strong as the pair, and `undecided` unless it holds four fifths of the two
 * scores. Its score is NaN if neither direction stands. */
static inline grn_link grn_link_join(grn_link forth, grn_link back, const grn_join_rule *rule)
{
    const bool *regulates = rule->is_regulator;
    if (regulates && regulates[forth.source] != regulates[back.source])
        return regulates[forth.source] ? forth : back;
    /* Which way is better cannot be predicted, so it is an index and not a branch. */
    size_t turns = (size_t)((isnan(forth.score) != 0) | (back.score > forth.score) |
                            ((back.score == forth.score) & (back.source < forth.source)));
    const double scores[] = {forth.score, back.score};
    const uint32_t ends[] = {forth.source, back.source};
    const int8_t signs[] = {forth.sign, back.sign};
    grn_link best = {.source = ends[turns],
                     .target = ends[1 - turns],
                     .score = scores[turns],
                     .sign = signs[turns],
                     .two_sided = turns ? back.two_sided : forth.two_sided};
    double other = scores[1 - turns];
    if (isnan(other)) {
        double most = rule->adds ? fmin(rule->unlisted, 1 - best.score) : rule->unlisted;
        best.undecided = most != 0 && 4 * most > best.score;
        return best;
    }
    best.undecided = best.two_sided | (best.score <= 0) | ((float)(4 * other) > (float)best.score);
    if (rule->adds && !best.two_sided)
        best.score = best.score + other < 1 ? best.score + other : 1;
    return best;
}

/* Makes a graph of the joined pairs of a list. A list that scores some pair in both directions is
 * taken to have been cut at its lowest score. Free is safe after a failure. */
grn_status grn_graph_init_joined(grn_graph *graph, const grn_links *links, size_t n_genes,
                                 grn_join_rule rule, grn_error *err);

/* The `unlisted` of a network that was cut: its lowest score. */
grn_status grn_lowest_score(grn_link_source network, double *lowest, grn_error *err);

#endif
