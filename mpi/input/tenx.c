/* Cell Ranger's folders: matrix.mtx, features.tsv or genes.tsv, and barcodes.tsv, each perhaps
 * gzipped, and perhaps all with one prefix, as GEO hands them out. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/format.h"
#include "core/pool.h"
#include "expression/builder.h"
#include "expression/filter.h"
#include "input/file.h"
#include "input/formats.h"
#include "output/output.h"

/* Hidden files are macOS's companions, and x.mtx.gz beside x.mtx is the same matrix. */
static bool is_matrix_file(DIR *folder, const char *name)
{
    char unpacked[NAME_MAX + 1];
    if (*name == '.' || !path_has_extension(name, ".mtx.gz"))
        return *name != '.' && path_has_extension(name, ".mtx");
    snprintf(unpacked, sizeof unpacked, "%.*s", (int)(strlen(name) - strlen(".gz")), name);
    return faccessat(dirfd(folder), unpacked, F_OK, 0) != 0;
}

grn_status tenx_find_matrix(const char *folder, char *matrix, grn_error *err)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: cannot open: %s", folder, strerror(errno));
    size_t n_found = 0;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (is_matrix_file(entries, entry->d_name) && n_found++ == 0)
            snprintf(matrix, PATH_MAX, "%s%s%s", folder, path_has_extension(folder, "/") ? "" : "/",
                     entry->d_name);
    closedir(entries);
    if (n_found == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: this folder has no matrix.mtx; name the folder that does, such as "
                        "outs/filtered_feature_bc_matrix, or a file",
                        folder);
    if (n_found > 1)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: this folder has %zu matrices; name one, such as %s", folder, n_found,
                        matrix);
    return GRN_OK;
}

/* `stems` ends with NULL. */
static grn_status find_beside(const char *matrix, const char *const *stems, char *path,
                              grn_error *err)
{
    const char *slash = strrchr(matrix, '/'), *base = slash ? slash + 1 : matrix;
    const char *word = strstr(base, "matrix.mtx"), *prefix_ends[] = {word ? word : base, base};
    for (size_t i = 0; i < 4; i++)
        for (const char *const *stem = stems; *stem; stem++) {
            snprintf(path, PATH_MAX, "%.*s%s.tsv%s", (int)(prefix_ends[i / 2] - matrix), matrix,
                     *stem, i % 2 ? ".gz" : "");
            if (access(path, F_OK) == 0)
                return GRN_OK;
        }
    return GRN_FAIL(err, GRN_ERR_INPUT, "%s: %s.tsv is missing; it must lie beside the matrix",
                    matrix, stems[0]);
}

/* With `types`, lines are features: an ID, then perhaps a symbol and a type. */
static grn_status read_names_beside(const char *matrix, const char *const *stems, grn_names *names,
                                    grn_names *types, grn_error *err)
{
    grn_status status;
    char path[PATH_MAX];
    grn_records records = {0};
    GRN_OR_CLEANUP(find_beside(matrix, stems, path, err));
    GRN_OR_CLEANUP(input_open_text(path, GRN_TEXT_LIST, &records, err));
    while ((status = grn_records_next(&records, err)) == GRN_OK && records.n_fields) {
        const grn_field *name = records.fields;
        name += types && records.n_fields > 1 && name[1].length > 0;
        if (names->count == GRN_LONGEST_AXIS)
            GRN_OR_CLEANUP(GRN_RECORD_FAIL(&records, err, "more names than the limit of %s",
                                           grn_describe_count(GRN_LONGEST_AXIS).text));
        GRN_OR_CLEANUP(grn_names_add(names, name->text, name->length, err));
        if (types)
            GRN_OR_CLEANUP(grn_names_add(types, records.n_fields > 2 ? records.fields[2].text : "",
                                         SIZE_MAX, err));
    }
cleanup:
    grn_records_close(&records);
    return status;
}

grn_status tenx_keep_genes(const grn_names *types, const grn_notes *notes, grn_dataset *dataset,
                           grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_expression *data = &dataset->data;
    size_t n_others = 0;
    const char *other = "";
    bool *is_gene = GRN_NEW(&pool, bool, data->n_genes);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    if (types->count > 0 && types->count != data->n_genes)
        GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_INPUT,
                                "the shapes disagree: %zu types for %zu features", types->count,
                                data->n_genes));
    for (size_t i = 0; i < data->n_genes; i++) {
        const char *type = types->count ? grn_names_at(types, i) : "";
        is_gene[i] = !*type || strcasecmp(type, "Gene Expression") == 0;
        n_others += !is_gene[i];
        other = is_gene[i] ? other : type;
    }
    if (n_others == data->n_genes)
        GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_INPUT,
                                "no feature is of type Gene Expression; some are '%.60s'", other));
    if (n_others > 0)
        grn_note(notes, "left out features that are not gene expression (%s in all), such as %.60s",
                 grn_describe_count(n_others).text, other);
    dataset->scale = GRN_SCALE_COUNTS;
    GRN_OR_CLEANUP(grn_expression_rewrite(data, is_gene, NULL, NULL, err));
    GRN_OR_CLEANUP(grn_make_unique(&data->genes, notes, err));
cleanup:
    grn_pool_free(&pool);
    return status;
}

grn_status tenx_read_matrix(grn_records *matrix, const grn_reading *reading, grn_dataset *dataset,
                            grn_error *err)
{
    static const char *const features[] = {"features", "genes", NULL};
    static const char *const barcodes[] = {"barcodes", NULL};
    grn_status status;
    grn_names types = {0};
    GRN_OR_CLEANUP(read_names_beside(matrix->name, features, &dataset->data.genes, &types, err));
    GRN_OR_CLEANUP(read_names_beside(matrix->name, barcodes, &dataset->data.samples, NULL, err));
    GRN_OR_CLEANUP(grn_read_matrix_market(matrix, reading, dataset, err));
    if ((status = tenx_keep_genes(&types, reading->notes, dataset, err)) != GRN_OK)
        grn_error_prefix(err, "%s", matrix->name);
cleanup:
    grn_names_free(&types);
    return status;
}
