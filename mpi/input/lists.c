#include "input/lists.h"

#include <string.h>

#include "core/format.h"
#include "expression/match.h"
#include "input/file.h"
#include "input/input.h"
#include "text/dataset.h"

typedef struct {
    size_t n_listed;
    grn_match match;
} list_outcome;

static grn_status match_file(const char *path, const grn_names *known, const grn_notes *notes,
                             bool *is_listed, list_outcome *outcome, grn_error *err)
{
    grn_status status;
    grn_records records;
    grn_names list = {0};
    grn_matcher matcher = {0};
    GRN_OR_CLEANUP(input_open_text(path, GRN_TEXT_LIST, &records, err));
    GRN_OR_CLEANUP(grn_read_list(&records, known, notes, &list, err));
    outcome->n_listed = list.count;
    GRN_OR_CLEANUP(grn_matcher_init(&matcher, known, NULL, err));
    outcome->match = grn_match_names(&matcher, &list, is_listed);
cleanup:
    grn_matcher_free(&matcher);
    grn_names_free(&list);
    grn_records_close(&records);
    return status;
}

grn_status lists_mark(job *run, const char *name, const char *path, const grn_names *genes,
                      bool *is_listed, grn_error *err)
{
    list_outcome found;
    GRN_OR_RETURN(match_file(path, genes, &run->notes, is_listed, &found, err));
    if (found.match.n_matched == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: none of the names given to --%s matches a gene; the list has %s, and "
                        "the genes are %s",
                        path, name, found.match.unmatched.text,
                        grn_names_examples(genes, NULL, genes->count).text);
    if (found.match.n_respelt > 0)
        grn_note(&run->notes,
                 "%s: %s names match a gene in another letter case or form, such as %s", path,
                 grn_describe_count(found.match.n_respelt).text, found.match.respelt);
    if (found.match.n_matched < found.n_listed)
        grn_warn(&run->notes, "%s: %s of %s %s match; %s not among the genes: %s", path,
                 grn_describe_count(found.match.n_matched).text,
                 grn_describe_count(found.n_listed).text, name,
                 grn_describe_count(found.n_listed - found.match.n_matched).text,
                 found.match.unmatched.text);
    return GRN_OK;
}

grn_status lists_check_orientation(const char *path, const grn_names *genes,
                                   const grn_names *samples, grn_error *err)
{
    if (!path || !input_is_file(path))
        return GRN_OK;
    grn_status status;
    grn_pool pool = {0};
    list_outcome found;
    bool *unused = GRN_NEW(&pool, bool, genes->count + samples->count);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(match_file(path, genes, NULL, unused, &found, err));
    if (found.match.n_matched > 0)
        goto cleanup;
    GRN_OR_CLEANUP(match_file(path, samples, NULL, unused, &found, err));
    if (found.match.n_matched > 0)
        status = GRN_FAIL(err, GRN_ERR_INPUT,
                          "%s: these names match what was taken for the samples (%s), not the "
                          "genes (%s); say --genes-in rows or --genes-in columns",
                          path, grn_names_examples(samples, NULL, samples->count).text,
                          grn_names_examples(genes, NULL, genes->count).text);
cleanup:
    grn_pool_free(&pool);
    return status;
}

grn_status input_regulators(job *run, const grn_names *genes, bool *is_regulator, grn_error *err)
{
    const char *path = run->options.regulators;
    memset(is_regulator, true, genes->count);
    if (!path)
        return GRN_OK;
    JOB_OR_RETURN(run, job_is_root(run)
                           ? lists_mark(run, "regulators", path, genes, is_regulator, err)
                           : GRN_OK);
    team_broadcast(&run->team, is_regulator, genes->count, 0);
    return GRN_OK;
}
