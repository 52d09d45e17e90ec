#include "results/cut.h"

#include <math.h>

#include "core/format.h"
#include "expression/named.h"
#include "results/readers.h"

/* `layer` names a column of a list, or a matrix of a stored result. */
static grn_status bound(network *net, const char *layer, float least, float most,
                        const char *asked_by, const char *made_by, grn_error *err)
{
    size_t column = network_column(net, layer);
    if (column == GRN_NOT_FOUND && !(net->file > 0 && h5_kind(net->file, layer) == H5I_DATASET))
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s has no %s for --%s; infer it with --%s", net->path,
                        layer, asked_by, made_by);
    if (column == GRN_NOT_FOUND)
        return bound_stored_network(net, layer, least, most, err);
    for (size_t i = 0; i < net->links.count; i++) {
        float value = (float)net->column_values[i * net->columns.count + column];
        if (!(value >= least && value <= most))
            net->links.items[i].score = NAN;
    }
    network_drop_unscored(net);
    return GRN_OK;
}

grn_status cut_open(job *run, const char *path, network_role role, network *net, grn_error *err)
{
    const options *values = &run->options;
    network_reading reading = network_reading_of(run, role);
    GRN_OR_RETURN(network_open_as(path, &reading, net, err));
    if (values->given.max_q)
        GRN_OR_RETURN(bound(net, "q_value", 0, (float)values->max_q, "max-q", "fdr", err));
    if (values->given.min_support)
        GRN_OR_RETURN(bound(net, "support", (float)values->min_support, INFINITY, "min-support",
                            "bootstraps", err));
    return adopt_regulators(run, net, err);
}

static grn_status cut_named_genes(network *net, const char *names, const bool **is_named,
                                  grn_error *err)
{
    bool *marks = names ? GRN_NEW(&net->pool, bool, net->genes.count) : NULL;
    *is_named = marks;
    GRN_OR_RETURN(grn_pool_status(&net->pool, err));
    grn_status status = names ? grn_mark_named(&net->genes, names, marks, err) : GRN_OK;
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", net->path);
    return status;
}

grn_status cut_selection(job *run, network *net, size_t usual_top, grn_selection *selection,
                         grn_error *err)
{
    const options *values = &run->options;
    *selection = selection_of(values, usual_top);
    selection->min_targets = (size_t)values->min_targets;
    return cut_named_genes(net, values->export_around, &selection->touching, err);
}

grn_status cut_check_regulons(job *run, const network *net, const grn_subnetwork *part,
                              grn_error *err)
{
    enum { FEWEST_REGULATORS = 15 }; /* Fewer may well be pathways, which weigh every gene. */
    grn_pool pool = {0};
    bool *is_source = GRN_NEW(&pool, bool, net->genes.count);
    bool *is_target = GRN_NEW(&pool, bool, net->genes.count);
    grn_status status = grn_pool_status(&pool, err);
    size_t n_sources = 0, n_targets = 0;
    for (size_t i = 0; i < part->count && status == GRN_OK; i++) {
        n_sources += !is_source[part->edges[i].source];
        n_targets += !is_target[part->edges[i].target];
        is_source[part->edges[i].source] = is_target[part->edges[i].target] = true;
    }
    grn_pool_free(&pool);
    if (net->is_own && !net->directed && !net->partly_directed && !net->is_regulator)
        grn_warn(&run->notes,
                 "%s has no directions and no list of regulators, so every gene is taken as one; "
                 "give --regulators",
                 net->path);
    if (n_sources >= FEWEST_REGULATORS && 2 * part->count > n_sources * n_targets)
        grn_warn(&run->notes,
                 "each regulator has most of the genes as its targets, so the regulons are much "
                 "alike; cut them, as with --per-target %d",
                 GRN_USUAL_PER_TARGET);
    return status;
}
