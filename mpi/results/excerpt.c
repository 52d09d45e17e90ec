#include "results/excerpt.h"

#include "input/input.h"

grn_status adopt_regulators(job *run, network *net, grn_error *err)
{
    if (!run->options.regulators)
        return GRN_OK;
    net->is_regulator = GRN_NEW(&net->pool, bool, net->genes.count);
    GRN_OR_RETURN(grn_pool_status(&net->pool, err));
    return input_regulators(run, &net->genes, net->is_regulator, err);
}

grn_status excerpt_take(const network *net, const grn_selection *selection, grn_edge_form form,
                        excerpt *chosen, grn_error *err)
{
    network_view view;
    grn_link_source source;
    bool joins = form == GRN_EACH_PAIR && (net->directed || net->partly_directed);
    chosen->part =
        (grn_subnetwork){.genes = &net->genes,
                         .is_regulator = net->is_regulator,
                         .directed = net->directed || joins || form == GRN_EACH_DIRECTION};
    grn_pairing pairing = chosen->part.directed ? GRN_ORDERED : GRN_UNORDERED;
    if (form == GRN_EACH_DIRECTION && net->has_loops)
        pairing = GRN_WITH_LOOPS;
    grn_status status = joins ? network_view_joined(&view, net, &source, err)
                              : network_view_init(&view, net, pairing, true, &source, err);
    if (status == GRN_OK)
        status = grn_select(source, selection, &chosen->part, &chosen->ranking, &chosen->cut, err);
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", net->path);
    network_view_free(&view);
    return status;
}

void excerpt_free(excerpt *chosen)
{
    grn_ranking_free(&chosen->ranking);
    *chosen = (excerpt){0};
}
