/* Where each HDF5 format keeps its names and its matrix. */
#include <string.h>

#include "core/pool.h"
#include "input/formats.h"
#include "input/h5_matrix.h"
#include "output/result.h"

typedef struct {
    hid_t file;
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
    *matrix = is_usual ? h5_join("", usual) : h5_join("/layers", from->layer);
    const char *raw = has(from, "/raw/X") ? "/raw/X" : has(from, "/raw.X") ? "/raw.X" : NULL;
    if (raw && from->layer && strcmp(from->layer, "raw") == 0 && !has(from, matrix->text))
        *matrix = h5_join("", raw + 1);
    if (has(from, matrix->text))
        return GRN_OK;
    grn_names layers = {0};
    grn_status status = raw ? grn_names_add(&layers, "raw", SIZE_MAX, err) : GRN_OK;
    if (status == GRN_OK && (status = h5_list(from->file, "/layers", &layers, err)) == GRN_OK)
        status = GRN_FAIL(err, GRN_ERR_INPUT, "there is no %s '%s'%s%s",
                          is_usual ? "matrix" : "layer", is_usual ? usual : from->layer,
                          layers.count ? "; choose with --layer from: " : ", and it has no layers",
                          grn_names_examples(&layers, NULL, layers.count).text);
    grn_names_free(&layers);
    return status;
}

static grn_status read_categorical(hid_t file, const char *group, grn_names *names, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_names categories = {0};
    h5_array array = {0};
    GRN_OR_CLEANUP(h5_read_names(file, h5_join(group, "categories").text, &categories, err));
    GRN_OR_CLEANUP(h5_array_open(file, h5_join(group, "codes").text, 1, &array, err));
    size_t count = array.n_rows <= GRN_LONGEST_AXIS ? array.n_rows : 0;
    uint32_t *codes = GRN_NEW(&pool, uint32_t, count);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(h5_array_read(&array, 0, count, H5T_NATIVE_INT32, codes, err));
    for (size_t i = 0; i < count; i++)
        GRN_OR_CLEANUP(grn_names_add(
            names, codes[i] < categories.count ? grn_names_at(&categories, codes[i]) : "", SIZE_MAX,
            err));
cleanup:
    h5_array_close(&array);
    grn_names_free(&categories);
    grn_pool_free(&pool);
    return status;
}

/* A data frame was one compound dataset before anndata 0.7, and is a group of columns since. */
static grn_status read_index(hid_t file, const char *frame, grn_names *names, grn_error *err)
{
    if (h5_kind(file, frame) != H5I_GROUP)
        return h5_read_names(file, frame, names, err);
    h5_text column = h5_text_attribute(file, frame, "_index");
    h5_text index = h5_join(frame, *column.text ? column.text : "_index");
    if (h5_kind(file, index.text) != H5I_GROUP)
        return h5_read_names(file, index.text, names, err);
    if (h5_kind(file, h5_join(index.text, "codes").text) == H5I_DATASET)
        return read_categorical(file, index.text, names, err);
    return h5_read_names(file, h5_join(index.text, "values").text, names, err);
}

static grn_status read_h5ad(const hdf5_source *from, grn_error *err)
{
    grn_expression *data = &from->dataset->data;
    h5_text matrix;
    from->dataset->genes_in = GRN_GENES_IN_COLUMNS;
    GRN_OR_RETURN(find_layer(from, "X", &matrix, err));
    const char *genes = strcmp(matrix.text, "/raw/X") == 0   ? "/raw/var"
                        : strcmp(matrix.text, "/raw.X") == 0 ? "/raw.var"
                                                             : "/var";
    GRN_OR_RETURN(read_index(from->file, genes, &data->genes, err));
    GRN_OR_RETURN(read_index(from->file, "/obs", &data->samples, err));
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

/* Loom fixes no attribute's name, so these are the ones that its writers use. */
static h5_text loom_attribute(const hdf5_source *from, const char *group, const char *const *usual)
{
    while (*usual && !has(from, h5_join(group, *usual).text))
        usual++;
    return *usual ? h5_join(group, *usual) : (h5_text){{0}};
}

static grn_status read_loom(const hdf5_source *from, grn_error *err)
{
    static const char *const gene_names[] = {"Gene",     "var_names", "gene_names", "gene_name",
                                             "gene",     "GeneName",  "Name",       "Accession",
                                             "rownames", NULL};
    static const char *const cell_names[] = {"CellID", "obs_names", "cell_names", "colnames", NULL};
    grn_expression *data = &from->dataset->data;
    h5_text matrix, genes = loom_attribute(from, "/row_attrs", gene_names);
    h5_text cells = loom_attribute(from, "/col_attrs", cell_names);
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
    return read_matrix(from, matrix.text, true, err);
}

static grn_status read_tenx_group(const hdf5_source *from, const char *group, grn_error *err)
{
    grn_status status;
    grn_expression *data = &from->dataset->data;
    grn_names types = {0};
    h5_array sizes = {0};
    int64_t shape[2];
    h5_text symbols = h5_join(group, "features/name"),
            kinds = h5_join(group, "features/feature_type");
    if (!has(from, symbols.text))
        symbols = h5_join(group, "gene_names");
    GRN_OR_CLEANUP(h5_read_names(from->file, symbols.text, &data->genes, err));
    GRN_OR_CLEANUP(h5_read_names(from->file, h5_join(group, "barcodes").text, &data->samples, err));
    if (has(from, kinds.text))
        GRN_OR_CLEANUP(h5_read_names(from->file, kinds.text, &types, err));
    GRN_OR_CLEANUP(h5_array_open(from->file, h5_join(group, "shape").text, 1, &sizes, err));
    GRN_OR_CLEANUP(h5_array_read(&sizes, 0, 2, H5T_NATIVE_INT64, shape, err));
    GRN_OR_CLEANUP(check_shape(group, shape, data->genes.count, data->samples.count, err));
    GRN_OR_CLEANUP(read_matrix(from, group, false, err));
    GRN_OR_CLEANUP(tenx_keep_genes(&types, from->reading->notes, from->dataset, err));
cleanup:
    h5_array_close(&sizes);
    grn_names_free(&types);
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
    return read_matrix(from, "/expression", true, err);
}

static grn_status read_by_content(const hdf5_source *from, grn_error *err)
{
    const char **format = &from->dataset->format;
    if (h5_is_result(from->file))
        return *format = "grapnel", read_prepared(from, err);
    if (has(from, "/obs") || has(from, "/X"))
        return *format = "h5ad", read_h5ad(from, err);
    if (h5_kind(from->file, "/matrix") == H5I_DATASET)
        return *format = "loom", read_loom(from, err);
    return *format = "10x-h5", read_tenx(from, err);
}

grn_status read_hdf5(const char *path, const char *layer, const grn_reading *reading,
                     grn_dataset *dataset, grn_error *err)
{
    hdf5_source from = {.layer = layer, .reading = reading, .dataset = dataset};
    dataset->genes_in = GRN_GENES_IN_ROWS;
    dataset->fixes_orientation = true;
    grn_status status = h5_open(path, &from.file, err);
    if (status == GRN_OK) {
        status = read_by_content(&from, err);
        H5Fclose(from.file);
    }
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", path);
    return status;
}
