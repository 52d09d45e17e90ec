#include "activity/regulons.h"

#include <math.h>
#include <string.h>

#include "core/format.h"
#include "core/sort.h"
#include "export/select.h"
#include "expression/match.h"
#include "text/gene_names.h"

/* Rank 0's work. */
typedef struct {
    job *run;
    const grn_expression *data;
    const char *name;
    grn_names names; /* Of the network's regulators and targets. */
    grn_ranking edges;
    bool *is_target;
    size_t *gene_of, n_targets, n_found;
    grn_pool pool;
} matching;

static grn_status number_of(grn_names *names, const char *name, uint32_t *number, grn_error *err)
{
    if (!name || !*name)
        return GRN_FAIL(err, GRN_ERR_INPUT, "an edge needs two genes");
    size_t found = grn_names_find(names, name, SIZE_MAX);
    *number = (uint32_t)(found == GRN_NOT_FOUND ? names->count : found);
    return found == GRN_NOT_FOUND ? grn_names_add(names, name, SIZE_MAX, err) : GRN_OK;
}

static grn_status list_links(const grn_regulons *network, grn_names *names, grn_links *links,
                             grn_error *err)
{
    for (size_t i = 0; i < network->count; i++) {
        double weight = network->weights ? network->weights[i] : 1;
        grn_link link = {.score = fabs(weight), .sign = weight < 0 ? -1 : 1};
        GRN_OR_RETURN(number_of(names, network->regulators[i], &link.source, err));
        GRN_OR_RETURN(number_of(names, network->targets[i], &link.target, err));
        if (!isfinite((float)weight))
            return GRN_FAIL(err, GRN_ERR_INPUT, "the weight from %.60s to %.60s is %g",
                            network->regulators[i], network->targets[i], weight);
        if (weight != 0)
            GRN_OR_RETURN(grn_links_add(links, link, err));
    }
    return links->count ? GRN_OK : GRN_FAIL(err, GRN_ERR_INPUT, "no edge is left");
}

static grn_status cut_network(matching *work, const grn_regulons *network, grn_error *err)
{
    grn_status status;
    grn_links links = {0};
    grn_graph graph = {0};
    grn_subnetwork part = {.genes = &work->names, .directed = true};
    grn_selection selection = selection_of(&work->run->options, SIZE_MAX);
    bool was_cut;
    if (network->is_inferred)
        select_regulons(work->run, work->name, &selection);
    GRN_OR_CLEANUP(list_links(network, &work->names, &links, err));
    GRN_OR_CLEANUP(grn_graph_init(&graph, &links, work->names.count, GRN_WITH_LOOPS, err));
    status = grn_select(grn_graph_source(&graph), &selection, &part, &work->edges, &was_cut, err);
cleanup:
    grn_graph_free(&graph);
    grn_links_free(&links);
    return status;
}

/* Takes these names of the genes if they match more than twice as many targets as any so far. */
static grn_status try_names(matching *work, const grn_names *genes, bool *is_better, grn_error *err)
{
    grn_status status;
    grn_matcher matcher = {0};
    size_t *gene_of = GRN_NEW(&work->pool, size_t, work->names.count), n_found = 0;
    *is_better = false;
    GRN_OR_CLEANUP(grn_pool_status(&work->pool, err));
    GRN_OR_CLEANUP(
        grn_matcher_init(&matcher, genes, work->gene_of ? NULL : &work->data->genes_read, err));
    for (size_t i = 0; i < work->names.count; i++) {
        gene_of[i] = work->is_target[i] ? grn_matcher_find(&matcher, grn_names_at(&work->names, i))
                                        : GRN_NOT_FOUND;
        n_found += gene_of[i] != GRN_NOT_FOUND;
    }
    *is_better = !work->gene_of || n_found > 2 * work->n_found;
    if (*is_better) {
        work->gene_of = gene_of;
        work->n_found = n_found;
    }
cleanup:
    grn_matcher_free(&matcher);
    return status;
}

static grn_status try_column(matching *work, size_t index, grn_error *err)
{
    const grn_frame *table = &work->data->gene_table;
    grn_names genes = {0};
    bool is_better = false;
    grn_status status = grn_gene_names_from(work->data, &table->columns[index], &genes, err);
    if (status == GRN_OK)
        status = try_names(work, &genes, &is_better, err);
    if (is_better)
        grn_note(&work->run->notes, "%s: its targets are matched by the genes' '%.60s'", work->name,
                 grn_names_at(&table->headings, index));
    grn_names_free(&genes);
    return status;
}

/* Where nearly all names match as they stand, one that matches only in another letter case may well
 * be another gene. decoupler too would pass it over. */
static void drop_strays(matching *work)
{
    const grn_names *genes = &work->data->genes;
    size_t n_strays = 0;
    uint32_t example = 0;
    for (uint32_t i = 0; i < work->names.count; i++)
        if (work->gene_of[i] != GRN_NOT_FOUND &&
            strcmp(grn_names_at(&work->names, i), grn_names_at(genes, work->gene_of[i])) != 0)
            example = n_strays++ ? example : i;
    if (n_strays == 0 || 100 * n_strays > work->n_found)
        return;
    grn_note(&work->run->notes,
             "%s: left out the few targets that the data spells otherwise (%zu), such as %.60s for "
             "%.60s",
             work->name, n_strays, grn_names_at(&work->names, example),
             grn_names_at(genes, work->gene_of[example]));
    for (size_t i = 0; i < work->names.count; i++)
        work->gene_of[i] = work->is_target[i]
                               ? grn_names_find(genes, grn_names_at(&work->names, i), SIZE_MAX)
                               : GRN_NOT_FOUND;
    work->n_found -= n_strays;
}

static grn_status match_targets(matching *work, grn_error *err)
{
    const grn_expression *data = work->data;
    uint32_t examples[8];
    bool unused;
    work->is_target = GRN_NEW(&work->pool, bool, work->names.count);
    GRN_OR_RETURN(grn_pool_status(&work->pool, err));
    for (size_t i = 0; i < work->edges.count; i++) {
        uint32_t target = work->edges.edges[i].target;
        if (!work->is_target[target] && work->n_targets++ < 8)
            examples[work->n_targets - 1] = target;
        work->is_target[target] = true;
    }
    if (work->n_targets == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "no edge is left");
    GRN_OR_RETURN(try_names(work, &data->genes, &unused, err));
    drop_strays(work);
    for (size_t i = 0; i < data->gene_table.headings.count; i++)
        if (data->gene_table.columns[i].level_of && 2 * work->n_found < work->n_targets)
            GRN_OR_RETURN(try_column(work, i, err));
    if (work->n_found > 0)
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT,
                    "none of its targets matches a gene; it has %s, and the genes are %s",
                    grn_names_examples(&work->names, examples, work->n_targets).text,
                    grn_names_examples(&data->genes, NULL, data->n_genes).text);
}

/* Orders the measured edges by regulator's name and then by gene, each pair once. */
static size_t sort_edges(const matching *work, const bool *counts, grn_keyed *sorted)
{
    size_t count = 0, kept = 0;
    for (size_t i = 0; i < work->edges.count; i++) {
        grn_edge edge = work->edges.edges[i];
        size_t gene = work->gene_of[edge.target];
        if (gene != GRN_NOT_FOUND && counts[gene])
            sorted[count++] = (grn_keyed){(uint64_t)work->edges.name_rank[edge.source] << 32 | gene,
                                          .item = (uint32_t)i};
    }
    grn_sort_keyed(sorted, count, sorted + count);
    for (size_t i = 0; i < count; i = grn_tie_end(sorted, count, i))
        sorted[kept++] = sorted[i];
    return kept;
}

static grn_status take_members(matching *work, const bool *counts, regulon_set *set, grn_error *err)
{
    const options *values = &work->run->options;
    size_t fewest = values->given.min_targets ? (size_t)values->min_targets : GRN_USUAL_MIN_TARGETS;
    size_t n_seen = 0, most = 0;
    grn_keyed *sorted = GRN_NEW(&work->pool, grn_keyed, 2 * work->edges.count);
    member *members = set->by_regulator.members = GRN_NEW(&set->pool, member, work->edges.count);
    GRN_OR_RETURN(grn_pool_status(&work->pool, err));
    GRN_OR_RETURN(grn_pool_status(&set->pool, err));
    size_t count = sort_edges(work, counts, sorted);
    for (size_t first = 0, end = 0; first < count; first = end, n_seen++) {
        while (end < count && sorted[end].key >> 32 == sorted[first].key >> 32)
            end++;
        most = end - first > most ? end - first : most;
        if (end - first < fewest)
            continue;
        for (size_t i = first; i < end; i++) {
            grn_edge edge = work->edges.edges[sorted[i].item];
            members[set->n_members++] =
                (member){(uint32_t)sorted[i].key, (uint32_t)set->names.count,
                         grn_edge_sign(edge) * (double)edge.score};
        }
        uint32_t source = work->edges.edges[sorted[first].item].source;
        GRN_OR_RETURN(
            grn_names_add(&set->names, grn_names_at(&work->names, source), SIZE_MAX, err));
    }
    if (set->names.count == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "no regulator has %zu targets among the detected genes, and the most is "
                        "%zu; --min-targets lowers that",
                        fewest, most);
    job_record_count(work->run, "min_targets", (int64_t)fewest);
    (20 * work->n_found < work->n_targets ? grn_warn : grn_note)(
        &work->run->notes,
        "%s: %s of its %s targets are among the genes; scoring the %s of their %s regulators that "
        "have at least %zu",
        work->name, grn_describe_count(work->n_found).text,
        grn_describe_count(work->n_targets).text, grn_describe_count(set->names.count).text,
        grn_describe_count(n_seen).text, fewest);
    return GRN_OK;
}

static grn_status match_on_root(job *run, const grn_regulons *network, const grn_expression *data,
                                const bool *counts, regulon_set *set, grn_error *err)
{
    grn_status status;
    matching work = {
        .run = run, .data = data, .name = network->name ? network->name : "the network"};
    GRN_OR_CLEANUP(cut_network(&work, network, err));
    GRN_OR_CLEANUP(match_targets(&work, err));
    status = take_members(&work, counts, set, err);
cleanup:
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", work.name);
    grn_ranking_free(&work.edges);
    grn_names_free(&work.names);
    grn_pool_free(&work.pool);
    return status;
}

static grn_status index_members(regulon_set *set, size_t n_genes, grn_error *err)
{
    const member *members = set->by_regulator.members;
    size_t *ends = set->by_regulator.start = GRN_NEW(&set->pool, size_t, set->names.count + 1);
    size_t *start = set->by_gene.start = GRN_NEW(&set->pool, size_t, n_genes + 2);
    set->by_gene.members = GRN_NEW(&set->pool, member, set->n_members);
    GRN_OR_RETURN(grn_pool_status(&set->pool, err));
    for (size_t i = 0; i < set->n_members; i++) {
        ends[members[i].regulator + 1] = i + 1;
        start[members[i].gene + 2]++;
    }
    for (size_t gene = 0; gene < n_genes; gene++)
        start[gene + 2] += start[gene + 1];
    for (size_t i = 0; i < set->n_members; i++)
        set->by_gene.members[start[members[i].gene + 1]++] = members[i];
    return GRN_OK;
}

grn_status regulons_match(job *run, const grn_regulons *network, const grn_expression *data,
                          const bool *counts, regulon_set *set, grn_error *err)
{
    JOB_OR_RETURN(run,
                  job_is_root(run) ? match_on_root(run, network, data, counts, set, err) : GRN_OK);
    GRN_OR_RETURN(team_broadcast_names(&run->team, &set->names, err));
    team_broadcast(&run->team, &set->n_members, sizeof set->n_members, 0);
    if (!job_is_root(run))
        set->by_regulator.members = GRN_NEW(&set->pool, member, set->n_members);
    JOB_OR_RETURN(run, grn_pool_status(&set->pool, err));
    team_broadcast(&run->team, set->by_regulator.members, set->n_members * sizeof(member), 0);
    return team_agree(&run->team, index_members(set, data->n_genes, err), err);
}

void regulons_free(regulon_set *set)
{
    grn_names_free(&set->names);
    grn_pool_free(&set->pool);
}
