#include "results/report_edges.h"

#include <string.h>

#include "core/sizes.h"
#include "results/edge_values.h"
#include "results/excerpt.h"
#include "results/report_json.h"

/* These keep the page quick. */
enum { MOST_BEST = 50000, MOST_FOR_GENES = 100000, MOST_PER_GENE = 10, MOST_COLUMNS = 70 };
/* The page's tags go on from those of export.h. */
enum { SOURCE_REGULATES = 8, TARGET_REGULATES = 16 };

static size_t place_of(const grn_names *names, const network *net, size_t gene)
{
    return grn_names_find(names, grn_names_at(&net->genes, gene), SIZE_MAX);
}

static size_t cost_to_name(const grn_names *names, const network *net, size_t gene)
{
    return place_of(names, net, gene) == GRN_NOT_FOUND ? page_cost(grn_names_at(&net->genes, gene))
                                                       : 0;
}

static grn_status name_gene(grn_names *names, const network *net, size_t gene, uint32_t *place,
                            grn_error *err)
{
    size_t found = place_of(names, net, gene);
    *place = (uint32_t)(found == GRN_NOT_FOUND ? names->count : found);
    return found == GRN_NOT_FOUND
               ? grn_names_add(names, grn_names_at(&net->genes, gene), SIZE_MAX, err)
               : GRN_OK;
}

grn_status describe_genes(const network *net, grn_names *names, size_t *room, cJSON *entry,
                          grn_error *err)
{
    size_t most = names->count + net->genes.count, cost = most / 6 + 8;
    for (size_t gene = 0; gene < net->genes.count; gene++)
        cost += cost_to_name(names, net, gene);
    if (cost > *room / 3)
        return GRN_OK;
    *room -= cost;
    grn_status status;
    grn_pool pool = {0};
    uint32_t *is_held = GRN_NEW(&pool, uint32_t, most / 32 + 1), place;
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (size_t gene = 0; gene < net->genes.count; gene++) {
        GRN_OR_CLEANUP(name_gene(names, net, gene, &place, err));
        is_held[place / 32] |= 1U << place % 32;
    }
    status = page_add_packed(entry, "held", is_held, names->count / 32 + 1, 4, err);
cleanup:
    grn_pool_free(&pool);
    return status;
}

typedef struct {
    network *net;
    grn_names columns;
    excerpt pairs; /* The best, then those of each gene that rank below them. */
    size_t n_best, per_gene;
    grn_pool pool;
} choice;

/* Each gene's own edges get half of the room or what the best leave, and for one each, up to 80%.
 */
static grn_status choose(choice *chosen, size_t most, grn_error *err)
{
    size_t n_genes = chosen->net->genes.count;
    size_t spare = size_min(most - size_min(most / 2, MOST_BEST), MOST_FOR_GENES);
    chosen->per_gene =
        spare >= n_genes ? size_min(spare / n_genes, MOST_PER_GENE) : n_genes < most - most / 5;
    grn_selection selection = grn_select_all();
    selection.spared = chosen->per_gene;
    selection.top = most > 0 ? size_min(most - chosen->per_gene * n_genes, MOST_BEST) : 1;
    chosen->n_best = selection.top;
    return excerpt_take(chosen->net, &selection, GRN_EACH_PAIR, &chosen->pairs, err);
}

/* Drops the edges from the first one whose genes there is no room to name. */
static grn_status add_ends(choice *chosen, grn_names *names, size_t edge_bytes, size_t gene_width,
                           size_t *room, cJSON *edges, grn_error *err)
{
    const network *net = chosen->net;
    size_t most = chosen->pairs.part.count, count = 0;
    uint32_t *sources = GRN_NEW(&chosen->pool, uint32_t, most),
             *targets = GRN_NEW(&chosen->pool, uint32_t, most),
             *tags = GRN_NEW(&chosen->pool, uint32_t, most);
    float *scores = GRN_NEW(&chosen->pool, float, most);
    GRN_OR_RETURN(grn_pool_status(&chosen->pool, err));
    for (; count < most; count++) {
        grn_edge edge = chosen->pairs.part.edges[count];
        if (!page_spend(room, edge_bytes + cost_to_name(names, net, edge.source) +
                                  cost_to_name(names, net, edge.target)))
            break;
        GRN_OR_RETURN(name_gene(names, net, edge.source, &sources[count], err));
        GRN_OR_RETURN(name_gene(names, net, edge.target, &targets[count], err));
        scores[count] = edge.score;
        tags[count] = edge.marks;
        if (net->is_regulator)
            tags[count] |= (net->is_regulator[edge.source] ? SOURCE_REGULATES : 0U) |
                           (net->is_regulator[edge.target] ? TARGET_REGULATES : 0U);
    }
    chosen->pairs.part.count = count;
    chosen->n_best = size_min(chosen->n_best, count);
    chosen->pairs.cut |= count < most;
    chosen->per_gene = count < most ? 0 : chosen->per_gene;
    GRN_OR_RETURN(page_add_packed(edges, "source", sources, count, gene_width, err));
    GRN_OR_RETURN(page_add_packed(edges, "target", targets, count, gene_width, err));
    GRN_OR_RETURN(page_add_packed(edges, "tag", tags, count, 1, err));
    return page_add_packed(edges, "score", scores, count, 4, err);
}

/* A pair is as uncertain as its worse direction, and one with no arrow is known if either is.
 * Otherwise the direction shown speaks for it, unless the network lists it only the other way. */
static float of_pair(const char *name, grn_edge edge, float forth, float back)
{
    if (strcmp(name, "mc_error") == 0 ||
        (strcmp(name, "known") == 0 && !(edge.marks & GRN_ORIENTED)))
        return fmaxf(forth, back);
    if (strcmp(name, "settled") == 0)
        return fminf(forth, back);
    return isnan(forth) ? back : forth;
}

static grn_status add_column(const choice *chosen, const char *name, float *values, cJSON *columns,
                             grn_error *err)
{
    size_t count = chosen->pairs.part.count;
    if (strcmp(name, "adjacency") == 0 && chosen->net->is_posterior)
        return GRN_OK; /* It is the pair's score. */
    GRN_OR_RETURN(edge_values_read(chosen->net, name, &chosen->pairs.part, values, err));
    if (*name == 0) {
        if (chosen->net->is_posterior)
            GRN_OR_RETURN(page_add_packed(columns, "forward", values, count, 4, err));
        return page_add_packed(columns, "reverse", values + count, count, 4, err);
    }
    for (size_t i = 0; i < count; i++)
        values[i] = of_pair(name, chosen->pairs.part.edges[i], values[i], values[count + i]);
    return page_add_packed(columns, name, values, count, 4, err);
}

grn_status describe_edges(network *net, grn_names *names, size_t *room, cJSON *entry,
                          grn_error *err)
{
    grn_status status;
    choice chosen = {.net = net};
    size_t n_columns = 0, gene_width = names->count + net->genes.count <= UINT16_MAX ? 2 : 4;
    GRN_OR_CLEANUP(edge_value_names(net, &chosen.columns, err));
    while (n_columns < chosen.columns.count && n_columns < MOST_COLUMNS &&
           page_spend(room, page_cost(grn_names_at(&chosen.columns, n_columns)) + 20))
        n_columns++;
    size_t edge_bytes = (2 * gene_width + 5 + 4 * (n_columns + net->is_posterior)) * 4 / 3 + 1;
    GRN_OR_CLEANUP(choose(&chosen, *room / edge_bytes, err));
    GRN_OR_CLEANUP(add_ends(&chosen, names, edge_bytes, gene_width, room,
                            cJSON_AddObjectToObject(entry, "edges"), err));
    cJSON *columns = cJSON_AddObjectToObject(entry, "columns");
    float *values = GRN_NEW(&chosen.pool, float, 2 * chosen.pairs.part.count);
    GRN_OR_CLEANUP(grn_pool_status(&chosen.pool, err));
    for (size_t i = 0; i < n_columns; i++)
        GRN_OR_CLEANUP(add_column(&chosen, grn_names_at(&chosen.columns, i), values, columns, err));
    cJSON_AddNumberToObject(entry, "ranked", (double)chosen.n_best);
    cJSON_AddNumberToObject(entry, "perGene", (double)chosen.per_gene);
    cJSON_AddBoolToObject(entry, "cut", chosen.pairs.cut);
cleanup:
    excerpt_free(&chosen.pairs);
    grn_names_free(&chosen.columns);
    grn_pool_free(&chosen.pool);
    return status;
}
