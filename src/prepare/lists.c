/* Matches the lists of genes that options give. */
#include "core/format.h"
#include "expression/match.h"
#include "prepare/prepare.h"

static grn_status match_list(const grn_names *list, const grn_names *genes,
                             const grn_names *genes_read, bool *is_listed, grn_match *found,
                             grn_error *err)
{
    grn_matcher matcher = {0};
    grn_status status = grn_matcher_init(&matcher, genes, genes_read, err);
    *found = status == GRN_OK ? grn_match_names(&matcher, list, is_listed) : (grn_match){0};
    grn_matcher_free(&matcher);
    return status;
}

grn_status grn_count_listed(const grn_names *list, const grn_names *names, size_t *count,
                            grn_error *err)
{
    grn_pool pool = {0};
    grn_match found = {0};
    bool *unused = GRN_NEW(&pool, bool, names->count);
    grn_status status =
        unused ? match_list(list, names, NULL, unused, &found, err) : grn_pool_status(&pool, err);
    *count = found.n_matched;
    grn_pool_free(&pool);
    return status;
}

grn_status grn_mark_listed(const grn_notes *notes, const char *option, grn_name_list list,
                           const grn_names *genes, const grn_names *genes_read, bool *is_listed,
                           grn_error *err)
{
    grn_match found;
    list.name = list.name ? list.name : option;
    GRN_OR_RETURN(match_list(list.genes, genes, genes_read, is_listed, &found, err));
    if (found.n_matched == 0 && found.n_left_out > 0)
        return GRN_FAIL(
            err, GRN_ERR_INPUT,
            "%s: none of the names given to --%s matches a gene that passed the filters", list.name,
            option);
    if (found.n_matched == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: none of the names given to --%s matches a gene; the list has %s, and "
                        "the genes are %s",
                        list.name, option, found.unmatched.text,
                        grn_names_examples(genes, NULL, genes->count).text);
    if (found.n_respelt > 0)
        grn_note(notes, "%s: %s names match a gene in another letter case or form, such as %s",
                 list.name, grn_describe_count(found.n_respelt).text, found.respelt);
    if (found.n_matched < list.genes->count)
        grn_warn(notes, "%s: %s of %s %s match; %s not among the genes%s: %s", list.name,
                 grn_describe_count(found.n_matched).text,
                 grn_describe_count(list.genes->count).text, option,
                 grn_describe_count(list.genes->count - found.n_matched).text,
                 found.n_left_out ? " that were kept" : "", found.unmatched.text);
    return GRN_OK;
}

grn_status grn_mark_regulators(const grn_context *context, const grn_expression *data,
                               grn_name_list list, bool *is_regulator, grn_error *err)
{
    return grn_mark_listed(context ? &context->notes : NULL, "regulators", list, &data->genes,
                           &data->genes_read, is_regulator, err);
}
