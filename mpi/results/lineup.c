#include "results/lineup.h"

#include <string.h>

#include "core/format.h"
#include "expression/match.h"
#include "input/input.h"
#include "text/vocabulary.h"
#include "validate/validate.h"

enum { ANY_ROLE = GRN_AS_SOURCE | GRN_AS_TARGET };

typedef struct {
    job *run;
    const truth *known;
    const network *nets;
    size_t count;
    lineup *all;
    bool *in_truth, *in_network; /* The latter is for one network at a time. */
    uint32_t *listed;
} lining;

/* Finds a network's genes among those known so far, and adds the rest. Only the truth may spell
 * one gene in two ways. */
static grn_status join(lining *work, const network *net, uint32_t *place, grn_error *err)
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
static grn_status warn_of_twins(const lining *work, const network *net, grn_error *err)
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
    const network *net = index < work->count ? &work->nets[index] : &work->known->net;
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

static grn_status compare_genes(const lining *work, const network *net, grn_error *err)
{
    const grn_notes *notes = &work->run->notes;
    const network *true_net = &work->known->net;
    const grn_names *genes = &work->all->genes;
    size_t n_extra = list_only_in(work, work->in_network, work->in_truth);
    if (n_extra == net->genes.count)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: no gene names match: it has %s, and %s has %s",
                        net->path, grn_names_examples(&net->genes, NULL, net->genes.count).text,
                        true_net->path,
                        grn_names_examples(&true_net->genes, NULL, true_net->genes.count).text);
    if (n_extra > 0)
        grn_note(
            notes, "%s: %s of its %s genes are not in the truth (%s); their pairs %s", net->path,
            grn_describe_count(n_extra).text, grn_describe_count(net->genes.count).text,
            grn_names_examples(genes, work->listed, n_extra).text,
            true_net->is_matrix || work->known->labelled ? "are not judged" : "count as false");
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
static void narrow_roles(const lining *work, size_t index, const network *net, const bool *has,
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
    const lineup *all = work->all;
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
    lineup *all = work->all;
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
        GRN_OR_RETURN(input_regulators(work->run, &all->genes, regulates, err));
    else
        settle_unnamed(work, regulates);
    for (size_t gene = 0; gene < n; gene++)
        all->roles[gene] &= regulates[gene] ? ANY_ROLE : GRN_AS_TARGET;
    return GRN_OK;
}

grn_status lineup_make(job *run, const truth *known, const network *nets, size_t count, lineup *all,
                       grn_error *err)
{
    lining work = {.run = run, .known = known, .nets = nets, .count = count, .all = all};
    all->place = GRN_NEW(&all->pool, uint32_t *, count + 1);
    GRN_OR_RETURN(grn_pool_status(&all->pool, err));
    for (size_t i = 0; i <= count; i++) {
        const network *net = i < count ? &nets[i] : &known->net;
        all->place[i] = GRN_NEW(&all->pool, uint32_t, net->genes.count);
        GRN_OR_RETURN(grn_pool_status(&all->pool, err));
        if (i < count)
            GRN_OR_RETURN(warn_of_twins(&work, net, err));
        GRN_OR_RETURN(join(&work, net, all->place[i], err));
    }
    return assign_roles(&work, err);
}

void lineup_free(lineup *all)
{
    grn_names_free(&all->genes);
    grn_pool_free(&all->pool);
}
