/* Where each HDF5 format keeps its names and its matrix. */
#include <string.h>

#include "core/pool.h"
#include "input/formats.h"
#include "input/h5_frame.h"
#include "input/h5_matrix.h"
#include "input/stored_design.h"
#include "output/result.h"

typedef struct {
    hid_t file;
    const char *root; /* The group that holds an AnnData object; empty for the file. */
    const char *layer;
    const grn_reading *reading;
    grn_dataset *dataset;
} hdf5_source;

static bool has(const hdf5_source *from, const char *name)
{
    return h5_kind(from->file, name) != H5I_BADID;
}

static grn_status read_matrix(const hdf5_source *from, const char *name, bool by_gene,
                              grn_error *err)
{
    return h5_read_matrix(from->file, name, by_gene, from->reading, &from->dataset->data, err);
}

/* A stated shape is checked too, since a sparse matrix's width shows nowhere else. */
static grn_status check_shape(const char *name, const int64_t *shape, size_t n_rows,
                              size_t n_columns, grn_error *err)
{
    if (shape[0] == (int64_t)n_rows && shape[1] == (int64_t)n_columns)
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT,
                    "the shapes disagree: %s is %lld by %lld, but there are %zu "
                    "by %zu names",
                    name, (long long)shape[0], (long long)shape[1], n_rows, n_columns);
}

/* Sets *matrix to the layer's path, or to `usual` if none was asked for. */
static grn_status find_layer(const hdf5_source *from, const char *usual, h5_text *matrix,
                             grn_error *err)
{
    bool is_usual = !from->layer || strcmp(from->layer, usual) == 0;
    h5_text folder = h5_join(from->root, "layers"), new_raw = h5_join(from->root, "raw/X");
    *matrix = is_usual ? h5_join(from->root, usual) : h5_join(folder.text, from->layer);
    const char *raw = has(from, new_raw.text) ? "raw/X" : has(from, "/raw.X") ? "raw.X" : NULL;
    if (raw && from->layer && strcmp(from->layer, "raw") == 0 && !has(from, matrix->text))
        *matrix = h5_join(from->root, raw);
    if (has(from, matrix->text))
        return GRN_OK;
    grn_names layers = {0};
    grn_status status = raw ? grn_names_add(&layers, "raw", SIZE_MAX, err) : GRN_OK;
    if (status == GRN_OK && (status = h5_list(from->file, folder.text, &layers, err)) == GRN_OK)
        status = GRN_FAIL(err, GRN_ERR_INPUT, "there is no %s '%s'%s%s",
                          is_usual ? "matrix" : "layer", is_usual ? usual : from->layer,
                          layers.count ? "; choose with --layer from: " : ", and it has no layers",
                          grn_names_examples(&layers, NULL, layers.count).text);
    grn_names_free(&layers);
    return status;
}

/* MuData keeps labels for all modalities at the top, where its cells are often the same. */
static grn_status read_shared_labels(const hdf5_source *from, grn_error *err)
{
    grn_expression *data = &from->dataset->data;
    grn_names cells = {0};
    grn_status status = h5_read_index(from->file, "/obs", &cells, err);
    if (status == GRN_OK && cells.count > 0 && cells.text_size == data->samples.text_size &&
        memcmp(cells.text, data->samples.text, cells.text_size) == 0)
        status = h5_read_frame(from->file, "/obs", NULL, cells.count, from->reading,
                               &data->sample_table, err);
    grn_names_free(&cells);
    return status;
}

static grn_status read_frames(const hdf5_source *from, const char *matrix, grn_error *err)
{
    grn_expression *data = &from->dataset->data;
    const char *within = matrix + strlen(from->root);
    h5_text obs = h5_join(from->root, "obs");
    h5_text var = h5_join(from->root, strcmp(within, "/raw/X") == 0   ? "raw/var"
                                      : strcmp(within, "/raw.X") == 0 ? "raw.var"
                                                                      : "var");
    GRN_OR_RETURN(h5_read_index(from->file, var.text, &data->genes, err));
    GRN_OR_RETURN(h5_read_index(from->file, obs.text, &data->samples, err));
    GRN_OR_RETURN(
        h5_read_frame(from->file, var.text, NULL, data->genes.count, NULL, &data->gene_table, err));
    GRN_OR_RETURN(h5_read_frame(from->file, obs.text, NULL, data->samples.count, from->reading,
                                &data->sample_table, err));
    return *from->root && has(from, "/obs") ? read_shared_labels(from, err) : GRN_OK;
}

static grn_status read_h5ad(const hdf5_source *from, grn_error *err)
{
    grn_expression *data = &from->dataset->data;
    h5_text matrix;
    from->dataset->genes_in = GRN_GENES_IN_COLUMNS;
    GRN_OR_RETURN(find_layer(from, "X", &matrix, err));
    GRN_OR_RETURN(read_frames(from, matrix.text, err));
    if (h5_kind(from->file, matrix.text) != H5I_GROUP)
        return read_matrix(from, matrix.text, false, err);

    h5_text encoding = h5_text_attribute(from->file, matrix.text, "encoding-type");
    bool is_old = !*encoding.text, by_gene;
    if (is_old)
        encoding = h5_text_attribute(from->file, matrix.text, "h5sparse_format");
    if (!(by_gene = strncmp(encoding.text, "csc", 3) == 0) && strncmp(encoding.text, "csr", 3) != 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s is encoded as '%.60s', not as CSR, CSC or an array",
                        matrix.text, encoding.text);
    int64_t shape[2];
    if (h5_number_attribute(from->file, matrix.text, is_old ? "h5sparse_shape" : "shape",
                            H5T_NATIVE_INT64, 2, shape))
        GRN_OR_RETURN(check_shape(matrix.text, shape, data->samples.count, data->genes.count, err));
    return read_matrix(from, matrix.text, by_gene, err);
}

/* The modality that is named as RNA, or the only one. */
static grn_status read_h5mu(const hdf5_source *from, grn_error *err)
{
    static const char *const usual[] = {"rna", "gex", "Gene Expression", "mrna"};
    grn_status status;
    grn_names modalities = {0};
    GRN_OR_CLEANUP(h5_list(from->file, "/mod", &modalities, err));
    size_t chosen = modalities.count == 1 ? 0 : GRN_NOT_FOUND;
    for (size_t i = 0; i < sizeof usual / sizeof *usual && chosen == GRN_NOT_FOUND; i++)
        chosen = grn_names_find_any_case(&modalities, usual[i]);
    if (chosen == GRN_NOT_FOUND)
        GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_INPUT,
                                "no modality is named rna (there are: %s); save the one to read "
                                "with mudata.read('IN')['NAME'].write('data.h5ad')",
                                grn_names_examples(&modalities, NULL, modalities.count).text));
    h5_text root = h5_join("/mod", grn_names_at(&modalities, chosen));
    hdf5_source rna = *from;
    rna.root = root.text;
    grn_note(from->reading->notes, "took the modality '%.60s'", grn_names_at(&modalities, chosen));
    GRN_OR_CLEANUP(read_h5ad(&rna, err));
cleanup:
    grn_names_free(&modalities);
    return status;
}

/* Empty if the group has none of these. `usual` ends with NULL. */
static h5_text first_present(const hdf5_source *from, const char *group, const char *const *usual)
{
    while (*usual && !has(from, h5_join(group, *usual).text))
        usual++;
    return *usual ? h5_join(group, *usual) : (h5_text){{0}};
}

/* Loom fixes no attribute's name, so these are the ones that its writers use. */
static grn_status read_loom(const hdf5_source *from, grn_error *err)
{
    static const char *const gene_names[] = {"Gene",     "var_names", "gene_names", "gene_name",
                                             "gene",     "GeneName",  "Name",       "Accession",
                                             "rownames", NULL};
    static const char *const cell_names[] = {"CellID", "obs_names", "cell_names", "colnames", NULL};
    grn_expression *data = &from->dataset->data;
    h5_text matrix, genes = first_present(from, "/row_attrs", gene_names);
    h5_text cells = first_present(from, "/col_attrs", cell_names);
    GRN_OR_RETURN(find_layer(from, "matrix", &matrix, err));
    if (!*genes.text)
        return GRN_FAIL(err, GRN_ERR_INPUT, "no gene names: /row_attrs/Gene is missing");
    GRN_OR_RETURN(h5_read_names(from->file, genes.text, &data->genes, err));
    if (*cells.text) {
        GRN_OR_RETURN(h5_read_names(from->file, cells.text, &data->samples, err));
    } else {
        h5_array array;
        grn_status status = h5_array_open(from->file, matrix.text, 2, &array, err);
        h5_array_close(&array);
        GRN_OR_RETURN(status);
        GRN_OR_RETURN(grn_number_names(&data->samples, array.n_columns, err));
    }
    GRN_OR_RETURN(h5_read_frame(from->file, "/row_attrs", "", data->genes.count, NULL,
                                &data->gene_table, err));
    GRN_OR_RETURN(h5_read_frame(from->file, "/col_attrs",
                                *cells.text ? strrchr(cells.text, '/') + 1 : "",
                                data->samples.count, from->reading, &data->sample_table, err));
    return read_matrix(from, matrix.text, true, err);
}

/* Adds one of the features' columns, by its name in version 3 or else in version 2. */
static grn_status read_feature_column(const hdf5_source *from, const char *group,
                                      const char *const *names, const char *heading, grn_error *err)
{
    grn_expression *data = &from->dataset->data;
    h5_text path = first_present(from, group, names);
    if (!*path.text)
        return GRN_OK;
    grn_status status;
    grn_names cells = {0};
    grn_column column = {0};
    GRN_OR_CLEANUP(h5_read_names(from->file, path.text, &cells, err));
    if (data->genes.count == 0)
        GRN_OR_CLEANUP(grn_names_copy(&cells, NULL, &data->genes, err));
    if (cells.count != data->genes.count)
        GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_INPUT,
                                "the shapes disagree: %s has %zu of %zu features", path.text,
                                cells.count, data->genes.count));
    for (size_t i = 0; i < cells.count; i++)
        GRN_OR_CLEANUP(grn_column_append(&column, grn_names_at(&cells, i), err));
    GRN_OR_CLEANUP(grn_frame_take(&data->gene_table, heading, &column, err));
cleanup:
    grn_column_free(&column);
    grn_names_free(&cells);
    return status;
}

static grn_status read_tenx_group(const hdf5_source *from, const char *group, grn_error *err)
{
    static const char *const columns[][4] = {{"gene_id", "features/id", "genes"},
                                             {"gene_name", "features/name", "gene_names"},
                                             {"feature_type", "features/feature_type"}};
    grn_status status;
    grn_expression *data = &from->dataset->data;
    h5_array sizes = {0};
    int64_t shape[2];
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        GRN_OR_CLEANUP(read_feature_column(from, group, columns[i] + 1, columns[i][0], err));
    GRN_OR_CLEANUP(h5_read_names(from->file, h5_join(group, "barcodes").text, &data->samples, err));
    GRN_OR_CLEANUP(h5_array_open(from->file, h5_join(group, "shape").text, 1, &sizes, err));
    GRN_OR_CLEANUP(h5_array_read(&sizes, 0, 2, H5T_NATIVE_INT64, shape, err));
    GRN_OR_CLEANUP(check_shape(group, shape, data->genes.count, data->samples.count, err));
    GRN_OR_CLEANUP(read_matrix(from, group, false, err));
    GRN_OR_CLEANUP(market_keep_genes(from->reading->notes, from->dataset, err));
cleanup:
    h5_array_close(&sizes);
    return status;
}

/* Version 3 has one group, "matrix". Version 2 has one for each genome. */
static grn_status read_tenx(const hdf5_source *from, grn_error *err)
{
    grn_status status;
    grn_names groups = {0}, genomes = {0};
    GRN_OR_CLEANUP(h5_list(from->file, "/", &groups, err));
    for (size_t i = 0; i < groups.count; i++)
        if (has(from, h5_join(grn_names_at(&groups, i), "barcodes").text))
            GRN_OR_CLEANUP(grn_names_add(&genomes, grn_names_at(&groups, i), SIZE_MAX, err));
    size_t chosen = from->layer ? grn_names_find(&genomes, from->layer, SIZE_MAX) : 0;
    if (genomes.count == 0)
        status = GRN_FAIL(err, GRN_ERR_INPUT,
                          "this HDF5 file is not h5ad, loom, 10x or grapnel's; it holds: %s",
                          grn_names_examples(&groups, NULL, groups.count).text);
    else if (chosen == GRN_NOT_FOUND || (!from->layer && genomes.count > 1))
        status = GRN_FAIL(err, GRN_ERR_INPUT, "choose a genome with --layer from: %s",
                          grn_names_examples(&genomes, NULL, genomes.count).text);
    else
        status = read_tenx_group(from, h5_join("", grn_names_at(&genomes, chosen)).text, err);
cleanup:
    grn_names_free(&groups);
    grn_names_free(&genomes);
    return status;
}

static grn_status read_prepared(const hdf5_source *from, grn_error *err)
{
    int64_t version = 0;
    h5_number_attribute(from->file, "/", "format_version", H5T_NATIVE_INT64, 1, &version);
    if (version > RESULT_FORMAT_VERSION)
        return GRN_FAIL(err, GRN_ERR_INPUT, "written by a later grapnel (format version %lld)",
                        (long long)version);
    if (!has(from, "/expression"))
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "this is a result of `grapnel %.20s`, not expression data%s",
                        h5_text_attribute(from->file, "/", "command").text,
                        has(from, "/mim") ? "; give it to infer as --mim" : "");
    if (from->layer)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--layer has no effect: this format has no layers");
    h5_text scale = h5_text_attribute(from->file, "/", "scale");
    if (strcmp(scale.text, "levels") == 0)
        from->dataset->scale = GRN_SCALE_LEVELS;
    else if (strcmp(scale.text, "prepared") == 0)
        from->dataset->scale = GRN_SCALE_PREPARED;
    GRN_OR_RETURN(h5_read_names(from->file, "/genes", &from->dataset->data.genes, err));
    GRN_OR_RETURN(h5_read_names(from->file, "/samples", &from->dataset->data.samples, err));
    GRN_OR_RETURN(h5_read_sample_table(from->file, from->dataset->data.samples.count, from->reading,
                                       &from->dataset->data.sample_table, err));
    GRN_OR_RETURN(read_matrix(
        from, has(from, "/" UNADJUSTED_VALUES) ? "/" UNADJUSTED_VALUES : "/expression", true, err));
    return has(from, "/design") ? read_design(from->file, &from->dataset->data, err) : GRN_OK;
}

static grn_status read_by_content(const hdf5_source *from, grn_error *err)
{
    const char **format = &from->dataset->format;
    if (h5_is_result(from->file))
        return *format = "grapnel", read_prepared(from, err);
    if (h5_kind(from->file, "/mod") == H5I_GROUP)
        return *format = "h5mu", read_h5mu(from, err);
    if (has(from, "/obs") || has(from, "/X"))
        return *format = "h5ad", read_h5ad(from, err);
    if (h5_kind(from->file, "/matrix") == H5I_DATASET)
        return *format = "loom", read_loom(from, err);
    return *format = "10x-h5", read_tenx(from, err);
}

grn_status read_hdf5(const char *path, const char *layer, const grn_reading *reading,
                     grn_dataset *dataset, grn_error *err)
{
    hdf5_source from = {.root = "", .layer = layer, .reading = reading, .dataset = dataset};
    dataset->genes_in = GRN_GENES_IN_ROWS;
    dataset->fixes_orientation = true;
    const char *foreign = "";
    grn_status status = h5_open(path, &from.file, err);
    if (status == GRN_OK) {
        foreign = has(&from, "/0/DATA") ? ".gctx" : has(&from, "/assays") ? ".h5seurat" : "";
        status = has(&from, "/est_counts") ? grn_refuse_one_sample("kallisto", "est_counts", err)
                                           : read_by_content(&from, err);
        H5Fclose(from.file);
    }
    if (status != GRN_OK && refuse_foreign(path, foreign, err) == GRN_OK)
        grn_error_prefix(err, "%s", path);
    return status;
}
