#include "validate/lineup.h"

#include <math.h>
#include <string.h>

#include "core/format.h"
#include "expression/match.h"
#include "text/vocabulary.h"

enum { ANY_ROLE = GRN_AS_SOURCE | GRN_AS_TARGET };

typedef struct {
    job *run;
    const grn_truth *known;
    const grn_named *nets;
    size_t count;
    grn_lineup *all;
    bool *in_truth, *in_network; /* The latter is for one network at a time. */
    uint32_t *listed;
} lining;

/* Finds a network's genes among those known so far, and adds the rest. Only the truth may spell
 * one gene in two ways. */
static grn_status join(lining *work, const grn_named *net, uint32_t *place, grn_error *err)
{
    grn_status status;
    grn_matcher matcher = {0};
    grn_names *genes = &work->all->genes;
    bool *is_taken = GRN_NEW(&work->all->pool, bool, genes->count), has_warned = false;
    GRN_OR_CLEANUP(grn_pool_status(&work->all->pool, err));
    GRN_OR_CLEANUP(grn_matcher_init(&matcher, genes, NULL, err));
    for (size_t gene = 0; gene < net->genes.count; gene++) {
        const char *name = grn_names_at(&net->genes, gene);
        size_t found = grn_matcher_find(&matcher, name);
        if (found != GRN_NOT_FOUND && strcmp(name, grn_names_at(genes, found)) != 0) {
            if (net != &work->known->net &&
                (is_taken[found] || grn_names_find(&net->genes, grn_names_at(genes, found),
                                                   SIZE_MAX) != GRN_NOT_FOUND))
                found = GRN_NOT_FOUND;
            else if (!has_warned)
                grn_warn(&work->run->notes,
                         "%s: names that differ only in letter case or form, such as %.60s and "
                         "%.60s, are taken as one gene",
                         net->path, grn_names_at(genes, found), name);
            has_warned |= found != GRN_NOT_FOUND;
        }
        place[gene] = (uint32_t)found;
        if (found != GRN_NOT_FOUND)
            is_taken[found] = true;
    }
    for (size_t gene = 0; gene < net->genes.count; gene++) {
        if (place[gene] != UINT32_MAX)
            continue;
        place[gene] = (uint32_t)genes->count;
        GRN_OR_CLEANUP(grn_names_add(genes, grn_names_at(&net->genes, gene), SIZE_MAX, err));
    }
cleanup:
    grn_matcher_free(&matcher);
    return status;
}

/* A list's genes are spelt anew on each line, so twins there may be slips. */
static grn_status warn_of_twins(const lining *work, const grn_named *net, grn_error *err)
{
    grn_status status = GRN_OK;
    grn_names folded = {0};
    for (size_t gene = 0; gene < net->genes.count && !net->is_matrix && status == GRN_OK; gene++) {
        const char *name = grn_names_at(&net->genes, gene);
        size_t first = grn_names_find(&folded, grn_fold_case(name).text, SIZE_MAX);
        if (first != GRN_NOT_FOUND) {
            grn_warn(&work->run->notes,
                     "%s: names that differ only in letter case, such as %.60s and %.60s, are "
                     "taken as different genes",
                     net->path, grn_names_at(&net->genes, first), name);
            break;
        }
        status = grn_names_add(&folded, grn_fold_case(name).text, SIZE_MAX, err);
    }
    grn_names_free(&folded);
    return status;
}

static void mark_genes(const lining *work, size_t index, bool *marks)
{
    const grn_named *net = index < work->count ? &work->nets[index] : &work->known->net;
    memset(marks, false, work->all->genes.count);
    for (size_t gene = 0; gene < net->genes.count; gene++)
        marks[work->all->place[index][gene]] = true;
}

/* Fills work->listed with the genes that are in one set and not in the other. */
static size_t list_only_in(const lining *work, const bool *one, const bool *other)
{
    size_t count = 0;
    for (uint32_t gene = 0; gene < work->all->genes.count; gene++)
        if (one[gene] && !other[gene])
            work->listed[count++] = gene;
    return count;
}

static grn_status compare_genes(const lining *work, const grn_named *net, grn_error *err)
{
    const grn_notes *notes = &work->run->notes;
    const grn_named *true_net = &work->known->net;
    const grn_names *genes = &work->all->genes;
    size_t n_extra = list_only_in(work, work->in_network, work->in_truth);
    if (n_extra == net->genes.count)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: no gene names match: it has %s, and %s has %s",
                        net->path, grn_names_examples(&net->genes, NULL, net->genes.count).text,
                        true_net->path,
                        grn_names_examples(&true_net->genes, NULL, true_net->genes.count).text);
    if (n_extra > 0)
        grn_note(notes, "%s: the truth lacks %s of its %s genes (%s); such pairs %s", net->path,
                 grn_describe_count(n_extra).text, grn_describe_count(net->genes.count).text,
                 grn_names_examples(genes, work->listed, n_extra).text,
                 true_net->is_matrix || work->known->labelled ? "are not judged"
                                                              : "count as false");
    size_t n_lacking = list_only_in(work, work->in_truth, work->in_network);
    if (n_lacking > 0)
        grn_warn(notes, "%s lacks %s of the truth's %s genes (%s); their edges %s", net->path,
                 grn_describe_count(n_lacking).text, grn_describe_count(true_net->genes.count).text,
                 grn_names_examples(genes, work->listed, n_lacking).text,
                 !net->is_matrix   ? "count as missed"
                 : work->count > 1 ? "are judged in no network"
                                   : "are not judged");
    return GRN_OK;
}

/* A matrix names every gene that it knows of, so a gene that it lacks cannot be judged. A list
 * names only those that have an edge. */
static void narrow_roles(const lining *work, size_t index, const grn_named *net, const bool *has,
                         bool by_regulators)
{
    uint8_t *roles = work->all->roles;
    for (size_t gene = 0; gene < work->all->genes.count && net->is_matrix; gene++)
        roles[gene] = has[gene] ? roles[gene] : 0;
    if (!by_regulators || !net->is_regulator)
        return;
    for (size_t gene = 0; gene < net->genes.count; gene++)
        if (!net->is_regulator[gene])
            roles[work->all->place[index][gene]] &= GRN_AS_TARGET;
    grn_note(&work->run->notes, "%s: only pairs that hold one of its regulators are judged%s",
             net->path, work->count > 1 ? ", in every network" : "");
}

/* Lists that had regulators do not name those that got no edge. Any that the truth has may be one,
 * so that a miss is never excused. */
static void settle_unnamed(const lining *work, bool *may_regulate)
{
    const grn_lineup *all = work->all;
    const grn_links *true_links = &work->known->net.links;
    bool has_list = false;
    memset(may_regulate, false, all->genes.count);
    for (size_t i = 0; i < work->count; i++) {
        has_list |= work->nets[i].is_regulator != NULL;
        for (size_t gene = 0; work->nets[i].is_regulator && gene < work->nets[i].genes.count;
             gene++)
            may_regulate[all->place[i][gene]] |= work->nets[i].is_regulator[gene];
    }
    for (size_t i = 0; i < true_links->count; i++)
        may_regulate[all->place[work->count][true_links->items[i].source]] = true;
    if (!has_list)
        memset(may_regulate, true, all->genes.count);
}

static grn_status assign_roles(lining *work, grn_error *err)
{
    grn_lineup *all = work->all;
    size_t n = all->genes.count;
    bool is_told = work->run->options.regulators;
    all->roles = GRN_NEW(&all->pool, uint8_t, n);
    work->in_truth = GRN_NEW(&all->pool, bool, n);
    work->in_network = GRN_NEW(&all->pool, bool, n);
    work->listed = GRN_NEW(&all->pool, uint32_t, n);
    bool *regulates = GRN_NEW(&all->pool, bool, n);
    GRN_OR_RETURN(grn_pool_status(&all->pool, err));
    memset(all->roles, ANY_ROLE, n);
    mark_genes(work, work->count, work->in_truth);
    narrow_roles(work, work->count, &work->known->net, work->in_truth, work->known->net.is_matrix);
    for (size_t i = 0; i < work->count; i++) {
        mark_genes(work, i, work->in_network);
        GRN_OR_RETURN(compare_genes(work, &work->nets[i], err));
        narrow_roles(work, i, &work->nets[i], work->in_network, !is_told);
    }
    if (is_told)
        GRN_OR_RETURN(all->mark_regulators(all->state, &all->genes, regulates, err));
    else
        settle_unnamed(work, regulates);
    for (size_t gene = 0; gene < n; gene++)
        all->roles[gene] &= regulates[gene] ? ANY_ROLE : GRN_AS_TARGET;
    return GRN_OK;
}

static bool counts_direction(const grn_lineup *all)
{
    const options *values = &all->run->options;
    if (values->directed || values->undirected || !all->known->net.directed)
        return values->directed;
    size_t n_directed = 0, undirected = 0;
    for (size_t i = all->count; i-- > 0;) {
        n_directed += all->nets[i].directed;
        undirected = all->nets[i].directed ? undirected : i;
    }
    if (n_directed > 0 && n_directed < all->count)
        grn_note(&all->run->notes,
                 "%s has no direction, so it counts in no network; --directed changes that",
                 all->nets[undirected].path);
    return n_directed == all->count;
}

grn_status grn_lineup_make(grn_lineup *all, grn_error *err)
{
    size_t count = all->count;
    lining work = {
        .run = all->run, .known = all->known, .nets = all->nets, .count = count, .all = all};
    all->place = GRN_NEW(&all->pool, uint32_t *, count + 1);
    GRN_OR_RETURN(grn_pool_status(&all->pool, err));
    for (size_t i = 0; i <= count; i++) {
        const grn_named *net = i < count ? &all->nets[i] : &all->known->net;
        all->place[i] = GRN_NEW(&all->pool, uint32_t, net->genes.count);
        GRN_OR_RETURN(grn_pool_status(&all->pool, err));
        if (i < count)
            GRN_OR_RETURN(warn_of_twins(&work, net, err));
        GRN_OR_RETURN(join(&work, net, all->place[i], err));
    }
    GRN_OR_RETURN(assign_roles(&work, err));
    all->directed = counts_direction(all);
    return GRN_OK;
}

/* A scan numbers genes as its network does, so the others are numbered after those. */
static grn_status renumber(const grn_lineup *all, size_t index, grn_pool *pool, uint8_t **roles,
                           grn_links *edges, grn_error *err)
{
    uint32_t n_own = (uint32_t)all->nets[index].genes.count, next = n_own;
    uint32_t *number = GRN_NEW(pool, uint32_t, all->genes.count);
    *roles = GRN_NEW(pool, uint8_t, all->genes.count);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    memset(number, 0xFF, all->genes.count * sizeof *number);
    for (uint32_t gene = 0; gene < n_own; gene++)
        number[all->place[index][gene]] = gene;
    for (size_t gene = 0; gene < all->genes.count; gene++) {
        number[gene] = number[gene] == UINT32_MAX ? next++ : number[gene];
        (*roles)[number[gene]] = all->roles[gene];
    }
    const grn_links *listed = &all->known->net.links;
    for (size_t i = 0; i < listed->count; i++) {
        grn_link link = listed->items[i];
        link.source = number[all->place[all->count][link.source]];
        link.target = number[all->place[all->count][link.target]];
        GRN_OR_RETURN(grn_links_add(edges, link, err));
    }
    return GRN_OK;
}

grn_status grn_lineup_judge(const grn_lineup *all, size_t index, grn_link_source edges,
                            grn_validation *result, grn_error *err)
{
    grn_status status;
    const options *values = &all->run->options;
    const grn_named *net = &all->nets[index];
    grn_pool pool = {0};
    grn_links truth = {0};
    uint8_t *roles;
    GRN_OR_CLEANUP(renumber(all, index, &pool, &roles, &truth, err));
    grn_comparison comparison = {
        .n_genes = all->genes.count,
        .roles = roles,
        .truth = &truth,
        .labelled = all->known->labelled,
        .directed = all->directed,
        .network = edges,
        .rest_score = net->is_matrix ? 0 : -INFINITY,
        .beta = values->beta,
        .n_thresholds = values->steps == OPTION_KEYWORD ? GRN_EVERY_SCORE : (size_t)values->steps};
    status = grn_validate(&comparison, result, err);
cleanup:
    if (status != GRN_OK)
        grn_error_prefix(err, "%s%s", net->path,
                         all->count > 1 ? ", on the pairs that the networks share" : "");
    grn_links_free(&truth);
    grn_pool_free(&pool);
    return status;
}

void grn_lineup_free(grn_lineup *all)
{
    grn_names_free(&all->genes);
    grn_pool_free(&all->pool);
}
