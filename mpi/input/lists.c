#include "input/lists.h"

#include <string.h>

#include "core/format.h"
#include "expression/columns.h"
#include "expression/filter.h"
#include "input/file.h"
#include "input/input.h"
#include "prepare/prepare.h"
#include "text/dataset.h"
#include "text/gene_names.h"
#include "text/vocabulary.h"

grn_status lists_read(const char *path, const grn_names *known, const grn_notes *notes,
                      grn_names *list, grn_error *err)
{
    grn_records records;
    grn_status status = input_open_text(path, GRN_TEXT_LIST, &records, err);
    if (status == GRN_OK)
        status = grn_read_list(&records, known, notes, list, err);
    grn_records_close(&records);
    return status;
}

static grn_status count_matches(const char *path, const grn_names *names, size_t *count,
                                grn_error *err)
{
    grn_names list = {0};
    grn_status status = lists_read(path, names, NULL, &list, err);
    if (status == GRN_OK)
        status = grn_count_listed(&list, names, count, err);
    grn_names_free(&list);
    return status;
}

/* *n_matched rises if a column of the gene table matches far more of the list, and *best is then
 * it. */
static grn_status find_better_names(const char *path, const grn_expression *data, size_t *n_matched,
                                    size_t *best, grn_error *err)
{
    size_t least = 2 * *n_matched;
    for (size_t i = 0; i < data->gene_table.headings.count; i++) {
        const grn_column *column = &data->gene_table.columns[i];
        heading_kind kind = grn_heading_kind(grn_names_at(&data->gene_table.headings, i));
        if (column->numbers ? kind != HEADING_GENES : column->levels.count <= least)
            continue;
        grn_names names = {0};
        size_t count = 0;
        grn_status status =
            column->numbers ? grn_gene_names_from(data, column, &names, err) : GRN_OK;
        if (status == GRN_OK)
            status = count_matches(path, column->numbers ? &names : &column->levels, &count, err);
        grn_names_free(&names);
        GRN_OR_RETURN(status);
        if (count > least) {
            least = *n_matched = count;
            *best = i;
        }
    }
    return GRN_OK;
}

grn_status lists_settle_names(job *run, grn_dataset *dataset, grn_error *err)
{
    const options *asked = &run->options;
    const char *path = asked->regulators ? asked->regulators : asked->gene_list;
    grn_expression *data = &dataset->data;
    bool may_rename = !asked->gene_names && data->gene_table.headings.count > 0;
    bool may_turn = !dataset->fixes_orientation && asked->genes_in == GRN_GENES_AUTO;
    if (!path || !input_is_file(path) || !(may_rename || may_turn))
        return GRN_OK;
    size_t n_matched, best = GRN_NOT_FOUND;
    GRN_OR_RETURN(count_matches(path, &data->genes, &n_matched, err));
    if (may_rename)
        GRN_OR_RETURN(find_better_names(path, data, &n_matched, &best, err));
    if (best != GRN_NOT_FOUND) {
        grn_note(&run->notes, "%s matches the column '%.60s', so that names the genes", path,
                 grn_names_at(&data->gene_table.headings, best));
        GRN_OR_RETURN(grn_name_genes_by(data, &data->gene_table.columns[best], err));
        return asked->given.duplicates ? GRN_OK : grn_make_unique(&data->genes, &run->notes, err);
    }
    if (n_matched > 0 || !may_turn)
        return GRN_OK;
    GRN_OR_RETURN(count_matches(path, &data->samples, &n_matched, err));
    if (n_matched == 0)
        return GRN_OK;
    return GRN_FAIL(
        err, GRN_ERR_INPUT,
        "%s: these names match what was taken for the samples (%s), not the genes (%s); "
        "say --genes-in rows or --genes-in columns",
        path, grn_names_examples(&data->samples, NULL, data->samples.count).text,
        grn_names_examples(&data->genes, NULL, data->genes.count).text);
}

grn_status lists_regulators(job *run, const grn_names *genes, const grn_names *genes_read,
                            bool *is_regulator, grn_error *err)
{
    const char *path = run->options.regulators;
    memset(is_regulator, true, genes->count);
    if (!path)
        return GRN_OK;
    grn_names list = {0};
    grn_status status =
        job_is_root(run) ? lists_read(path, genes, &run->notes, &list, err) : GRN_OK;
    if (status == GRN_OK && job_is_root(run))
        status = grn_mark_listed(&run->notes, "regulators", (grn_name_list){path, &list}, genes,
                                 genes_read, is_regulator, err);
    grn_names_free(&list);
    JOB_OR_RETURN(run, status);
    team_broadcast(&run->team, is_regulator, genes->count, 0);
    return GRN_OK;
}

grn_status input_regulators(job *run, const grn_names *genes, bool *is_regulator, grn_error *err)
{
    return lists_regulators(run, genes, NULL, is_regulator, err);
}
