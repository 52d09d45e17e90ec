#include "links/named.h"

#include <math.h>

#include "core/format.h"

/* Where some scores are negative, all that have no other sign take their own. */
bool grn_take_signs(const grn_links *links)
{
    bool any_negative = false;
    for (size_t i = 0; i < links->count; i++)
        any_negative |= links->items[i].score < 0;
    for (size_t i = 0; i < links->count && any_negative; i++) {
        grn_link *link = &links->items[i];
        if (link->sign == 0)
            link->sign = link->score < 0 ? -1 : 1;
        link->score = fabs(link->score);
    }
    return any_negative;
}

/* Whether every edge is listed in both directions. */
static grn_status is_reciprocal(const grn_named *net, bool *reciprocal, grn_error *err)
{
    grn_status status;
    grn_links edges = {0};
    grn_graph ordered = {0}, unordered = {0};
    for (const grn_link *link = net->links.items; link < net->links.items + net->links.count;
         link++)
        if (link->score != 0)
            GRN_OR_CLEANUP(grn_links_add(&edges, *link, err));
    GRN_OR_CLEANUP(grn_graph_init(&ordered, &edges, net->genes.count, GRN_ORDERED, err));
    GRN_OR_CLEANUP(grn_graph_init(&unordered, &edges, net->genes.count, GRN_UNORDERED, err));
    *reciprocal = ordered.count == 2 * unordered.count;
cleanup:
    grn_graph_free(&ordered);
    grn_graph_free(&unordered);
    grn_links_free(&edges);
    return status;
}

grn_status grn_truth_settle(grn_truth *known, const grn_notes *notes, grn_error *err)
{
    grn_named *net = &known->net;
    const char *path = net->path;
    known->has_signs = grn_take_signs(&net->links);
    size_t n_zeros = 0, n_weights = 0;
    for (grn_link *link = net->links.items; link < net->links.items + net->links.count; link++) {
        n_zeros += link->score == 0;
        n_weights += link->score != 0 && link->score != 1;
        link->score = link->score != 0;
    }
    if (n_zeros == net->links.count)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: holds no true edge", path);
    known->labelled = n_zeros > 0 && n_weights == 0;
    if (known->labelled)
        grn_note(notes, "%s labels pairs as true or false, so only those are judged", path);
    else if (n_zeros > 0)
        grn_note(notes, "%s has weights, not labels: a pair is false if it is 0 or unlisted", path);
    bool reciprocal;
    GRN_OR_RETURN(is_reciprocal(net, &reciprocal, err));
    net->directed = !reciprocal && (net->directed || !net->is_matrix);
    return GRN_OK;
}

grn_status grn_tell_unknown_genes(const grn_notes *notes, const char *path,
                                  const grn_names *unknown, bool any_known, grn_error *err)
{
    if (unknown->count == 0)
        return GRN_OK;
    grn_name_examples examples = grn_names_examples(unknown, NULL, unknown->count);
    if (!any_known)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: none of its genes (%s) is in the data", path,
                        examples.text);
    grn_warn(notes, "%s: passed over %s of its genes, which are not in the data: %s", path,
             grn_describe_count(unknown->count).text, examples.text);
    return GRN_OK;
}
