/* A network with the names of its genes, wherever it came from. */
#ifndef LINKS_NAMED_H
#define LINKS_NAMED_H

#include "grapnel/names.h"
#include "grapnel/notes.h"
#include "links/links.h"

/* All of it is borrowed. */
typedef struct {
    const char *path; /* What messages call it. */
    grn_names genes;
    /* It names every gene, and 0 is no edge. Otherwise it is a list, held in `links`. */
    bool is_matrix;
    bool directed;
    const bool *is_regulator; /* NULL unless it has a list of them. */
    grn_links links;
} grn_named;

/* A true network. Its links score 1, or 0 for a pair that is known to be no edge. */
typedef struct {
    grn_named net;
    bool labelled; /* Only the pairs that it lists are judged. */
    bool has_signs;
} grn_truth;

/* If any score is negative, moves the scores' signs to the links, and returns true. */
bool grn_take_signs(const grn_links *links);

/* Makes a truth of known->net, whose links are all listed, and which may have labels, weights or
 * signed weights as its scores. */
grn_status grn_truth_settle(grn_truth *known, const grn_notes *notes, grn_error *err);

/* Warns of a source's genes that are not in the data, or fails if none is. */
grn_status grn_tell_unknown_genes(const grn_notes *notes, const char *path,
                                  const grn_names *unknown, bool any_known, grn_error *err);

#endif
