#include <math.h>
#include <stdio.h>

#include "simulate/simulate.h"

enum { MOST_PARENTS = 12 };
static const double ROOT_SHARE = 0.35; /* Of regulators: they follow outside conditions. */
static const double LOOP_SHARE = 0.3;  /* Of further parents: they close a feed-forward loop. */
static const double FRESH_ATTRACTION = 0.6; /* Of a new regulator, in mean target counts. */

/* Genes are numbered as they are added, and take their parents from earlier regulators. */
typedef struct {
    grn_random random;
    grn_links *links;
    size_t *first_link; /* Each gene's links to its parents are adjacent. */
    uint32_t *regulators;
    size_t n_regulators;
    double attraction;
} growth;

/* Price's rule: in proportion to a constant plus the targets held so far. */
static uint32_t attractive_regulator(growth *net)
{
    double fresh = net->attraction * (double)net->n_regulators;
    if (grn_random_uniform(&net->random) * (fresh + (double)net->links->count) < fresh)
        return net->regulators[grn_random_below(&net->random, net->n_regulators)];
    return net->links->items[grn_random_below(&net->random, net->links->count)].source;
}

static uint32_t propose_parent(growth *net, size_t gene)
{
    size_t first = net->first_link[gene];
    if (first < net->links->count && grn_random_uniform(&net->random) < LOOP_SHARE) {
        uint32_t parent = net->links->items[first].source;
        size_t above = net->first_link[parent], n_above = net->first_link[parent + 1] - above;
        if (n_above > 0)
            return net->links->items[above + grn_random_below(&net->random, n_above)].source;
    }
    return attractive_regulator(net);
}

static grn_status add_parents(growth *net, size_t gene, double mean_parents, grn_error *err)
{
    size_t wanted = 1, first = net->first_link[gene];
    while (wanted < MOST_PARENTS && wanted < net->n_regulators &&
           grn_random_uniform(&net->random) * mean_parents > 1)
        wanted++;
    while (net->links->count < first + wanted) {
        grn_link link = {.source = propose_parent(net, gene), .target = (uint32_t)gene, .score = 1};
        size_t at = first;
        while (at < net->links->count && net->links->items[at].source != link.source)
            at++;
        if (at == net->links->count)
            GRN_OR_RETURN(grn_links_add(net->links, link, err));
    }
    return GRN_OK;
}

/* A few regulators come first, and the rest at an even pace. */
static grn_status grow(growth *net, const grn_scale_free *shape, grn_error *err)
{
    double n = (double)shape->n_genes;
    double wanted = fmax(n * shape->regulator_share, fmin(n / 2, 5));
    double founders = floor(fmax(1, sqrt(wanted)));
    net->attraction = FRESH_ATTRACTION * shape->mean_parents * n / wanted;
    for (size_t gene = 0; gene < shape->n_genes; gene++) {
        double due = founders + (wanted - founders) * (double)gene / (0.8 * n);
        bool regulates = (double)net->n_regulators + 0.5 < fmin(due, wanted);
        bool is_root = gene == 0 || (regulates && grn_random_uniform(&net->random) < ROOT_SHARE);
        net->first_link[gene] = net->links->count;
        if (!is_root)
            GRN_OR_RETURN(add_parents(net, gene, shape->mean_parents, err));
        if (regulates)
            net->regulators[net->n_regulators++] = (uint32_t)gene;
    }
    return GRN_OK;
}

grn_status grn_grow_scale_free(const grn_scale_free *shape, grn_names *genes, grn_links *links,
                               grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    growth net = {.random = grn_random_stream(shape->seed, "topology", 0),
                  .links = links,
                  .first_link = GRN_NEW(&pool, size_t, shape->n_genes),
                  .regulators = GRN_NEW(&pool, uint32_t, shape->n_genes)};
    uint32_t *number = GRN_NEW(&pool, uint32_t, shape->n_genes);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(grow(&net, shape, err));

    for (size_t gene = 0; gene < shape->n_genes; gene++) {
        char name[24];
        snprintf(name, sizeof name, "G%zu", gene + 1);
        GRN_OR_CLEANUP(grn_names_add(genes, name, sizeof name, err));
        number[gene] = (uint32_t)gene;
    }
    grn_random_shuffle(&net.random, number, shape->n_genes);
    for (size_t i = 0; i < links->count; i++) {
        links->items[i].source = number[links->items[i].source];
        links->items[i].target = number[links->items[i].target];
    }
cleanup:
    grn_pool_free(&pool);
    return status;
}

grn_status grn_model_circuit(grn_names *genes, grn_links *links, grn_error *err)
{
    static const char *const circuit[] = {"A+C", "B+C", "C+D", "C+E", "D-E", "B-F", "F+G",
                                          "G-H", "E+I", "H+I", "I+J", "I-K", "K+L"};
    for (const char *name = "ABCDEFGHIJKL"; *name; name++)
        GRN_OR_RETURN(grn_names_add(genes, name, 1, err));
    for (size_t i = 0; i < sizeof circuit / sizeof *circuit; i++) {
        grn_link link = {.source = (uint32_t)(circuit[i][0] - 'A'),
                         .target = (uint32_t)(circuit[i][2] - 'A'),
                         .score = 1,
                         .sign = circuit[i][1] == '+' ? 1 : -1};
        GRN_OR_RETURN(grn_links_add(links, link, err));
    }
    return GRN_OK;
}
