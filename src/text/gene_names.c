#include "text/gene_names.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/pool.h"
#include "expression/builder.h"
#include "expression/choice.h"
#include "text/vocabulary.h"

/* Flies have genes named na and nan. */
static bool is_blank(const char *name)
{
    return !*name || strcmp(name, "NA") == 0 || strcmp(name, "NaN") == 0 ||
           strcmp(name, "N/A") == 0 || strcmp(name, "#N/A") == 0 || !name[strspn(name, "-.?")];
}

/* Each gene's name comes from the column or from its own, whichever is preferred and not blank. */
static grn_status merge_names(const grn_expression *data, const grn_column *column,
                              bool prefers_own, grn_names *names, grn_error *err)
{
    for (size_t gene = 0; gene < data->genes.count; gene++) {
        grn_phrase room;
        const char *own = grn_names_at(&data->genes, gene);
        const char *other = grn_column_text(column, gene, &room);
        bool keeps = is_blank(other) || (prefers_own && !is_blank(own));
        GRN_OR_RETURN(grn_names_add(names, keeps ? own : other, SIZE_MAX, err));
    }
    return GRN_OK;
}

static grn_status rename_genes(grn_expression *data, const grn_column *column, bool prefers_own,
                               grn_error *err)
{
    grn_names names = {0};
    grn_status status = merge_names(data, column, prefers_own, &names, err);
    grn_names_free(&data->genes);
    data->genes = names;
    return status;
}

grn_status grn_gene_names_from(const grn_expression *data, const grn_column *column,
                               grn_names *names, grn_error *err)
{
    return merge_names(data, column, false, names, err);
}

grn_status grn_name_genes_by(grn_expression *data, const grn_column *column, grn_error *err)
{
    return rename_genes(data, column, false, err);
}

/* Row numbers, perhaps after a filter. IDs such as Entrez's are spread far more thinly. */
static bool are_numbered(const grn_names *names)
{
    for (size_t i = 0; i < names->count; i++) {
        const char *name = grn_names_at(names, i);
        if (name[strspn(name, "0123456789")] ||
            !(grn_label_number(name) <= 2 * (double)names->count))
            return false;
    }
    return true;
}

/* The first column whose heading says that it names genes, or else whose labels look so. */
static size_t find_name_column(const grn_frame *table, bool takes_numbers)
{
    for (int by_looks = 0; by_looks < 2; by_looks++)
        for (size_t i = 0; i < table->headings.count; i++) {
            const grn_column *column = &table->columns[i];
            heading_kind kind = grn_heading_kind(grn_names_at(&table->headings, i));
            bool fits = by_looks ? grn_looks_of(&column->levels) == LOOKS_LIKE_GENES
                                 : kind == HEADING_GENES || kind == HEADING_NAMES;
            if (fits &&
                (column->numbers ? takes_numbers
                                 : column->level_of && 2 * column->levels.count > column->count))
                return i;
        }
    return GRN_NOT_FOUND;
}

static size_t count_blank(const grn_names *names)
{
    size_t count = 0;
    for (size_t i = 0; i < names->count; i++)
        count += is_blank(grn_names_at(names, i));
    return count;
}

static grn_status fill_blanks(grn_expression *data, const grn_notes *notes, grn_error *err)
{
    size_t n_blank = count_blank(&data->genes);
    size_t ids = n_blank ? find_name_column(&data->gene_table, true) : GRN_NOT_FOUND;
    if (ids == GRN_NOT_FOUND) {
        size_t nameless = grn_names_find(&data->genes, "", 0);
        return nameless == GRN_NOT_FOUND
                   ? GRN_OK
                   : GRN_FAIL(err, GRN_ERR_INPUT, "gene %zu has no name", nameless + 1);
    }
    GRN_OR_RETURN(rename_genes(data, &data->gene_table.columns[ids], true, err));
    size_t n_left = count_blank(&data->genes);
    if (n_left < n_blank)
        grn_note(notes, "genes with no name (%s in all) take their '%.60s'",
                 grn_describe_count(n_blank - n_left).text,
                 grn_names_at(&data->gene_table.headings, ids));
    if (n_left == 0)
        return GRN_OK;
    if (n_left == data->n_genes)
        return GRN_FAIL(err, GRN_ERR_INPUT, "no gene has a name");
    grn_warn(notes, "left out genes with neither a name nor an ID (%s in all)",
             grn_describe_count(n_left).text);
    grn_pool pool = {0};
    bool *keep = GRN_NEW(&pool, bool, data->n_genes);
    grn_status status = grn_pool_status(&pool, err);
    for (size_t gene = 0; keep && gene < data->n_genes; gene++)
        keep[gene] = !is_blank(grn_names_at(&data->genes, gene));
    if (status == GRN_OK)
        status = grn_expression_rewrite(data, keep, NULL, NULL, err);
    grn_pool_free(&pool);
    return status;
}

/* 1-Mar, Sep-02, 2024-03-01, 3/1/2024, or a day's serial number among names that are no numbers. */
static bool is_date(const char *name, bool among_words)
{
    char month[4] = "", day[3], year[5];
    int end = 0;
    if (!strpbrk(name, "-/. ")) {
        double serial = among_words && *name >= '3' && *name <= '4' ? grn_label_number(name) : NAN;
        return serial > 36500 && serial < 50000;
    }
    if (sscanf(name, "%4[0-9]%*1[-/.]%2[0-9]%*1[-/.]%4[0-9]%n", year, day, year, &end) == 3)
        return end >= 8 && (!name[end] || name[end] == ' ');
    if (sscanf(name, "%2[0-9]%*1[-. ]%3[A-Za-z]%n", day, month, &end) != 2)
        sscanf(name, "%3[A-Za-z]%*1[- ]%2[0-9]%n", month, day, &end);
    return end > 0 && !isalnum((unsigned char)name[end]) && strlen(month) == 3 &&
           strcasestr("jan feb mar apr may jun jul aug sep oct nov dec mrz okt dez", month) &&
           (isdigit((unsigned char)*name) || islower((unsigned char)month[1]));
}

static void warn_of_dates(const grn_names *genes, const grn_notes *notes)
{
    uint32_t first[8];
    size_t n_dates = 0, n_words = 0;
    for (size_t i = 0; i < genes->count; i++)
        n_words += isalpha((unsigned char)*grn_names_at(genes, i)) != 0;
    for (uint32_t i = 0; i < genes->count; i++)
        if (is_date(grn_names_at(genes, i), 2 * n_words > genes->count) && n_dates++ < 8)
            first[n_dates - 1] = i;
    if (n_dates > 0)
        grn_warn(notes,
                 "%zu gene name%s like dates (%s): a spreadsheet does that to names such as MARCH1 "
                 "and SEPT2, which lists then fail to match",
                 n_dates, n_dates == 1 ? " looks" : "s look",
                 grn_names_examples(genes, first, n_dates).text);
}

grn_status grn_settle_gene_names(grn_expression *data, const char *heading, const grn_notes *notes,
                                 grn_error *err)
{
    const grn_frame *table = &data->gene_table;
    if (heading) {
        const grn_column *column;
        if (grn_frame_find(table, "genes", heading, &column, err) != GRN_OK) {
            grn_error_prefix(err, "--gene-names");
            return GRN_ERR_INPUT;
        }
        GRN_OR_RETURN(grn_name_genes_by(data, column, err));
    } else if (are_numbered(&data->genes)) {
        size_t at = find_name_column(table, false);
        if (at == GRN_NOT_FOUND)
            grn_warn(notes, "the genes are only numbered (%s)%s%s",
                     grn_names_examples(&data->genes, NULL, data->n_genes).text,
                     table->headings.count ? "; --gene-names can name them by one of: " : "",
                     grn_names_examples(&table->headings, NULL, table->headings.count).text);
        else
            grn_note(notes, "the genes are only numbered, so '%.60s' names them",
                     grn_names_at(&table->headings, at));
        if (at != GRN_NOT_FOUND)
            GRN_OR_RETURN(grn_name_genes_by(data, &table->columns[at], err));
    }
    warn_of_dates(&data->genes, notes);
    return fill_blanks(data, notes, err);
}
