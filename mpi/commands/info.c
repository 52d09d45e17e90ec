#include <math.h>
#include <stdio.h>
#include <string.h>

#include "expression/columns.h"
#include "grapnel/samples.h"
#include "input/file.h"
#include "input/h5.h"
#include "input/read.h"
#include "parallel/launch.h"

enum { FIRST_NAMES = 5, LEVELS_PRINTED = 30, LEVELS_IN_JSON = 1000 };

static void add_names(cJSON *about, const char *key, const grn_names *names, size_t most)
{
    cJSON *list = cJSON_AddArrayToObject(about, key);
    for (size_t i = 0; i < names->count && i < most; i++)
        cJSON_AddItemToArray(list, cJSON_CreateString(grn_names_at(names, i)));
}

static void describe_numbers(const grn_column *column, cJSON *about)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < column->count; i++) {
        low = fmin(low, column->numbers[i]);
        high = fmax(high, column->numbers[i]);
    }
    if (low <= high) {
        cJSON_AddNumberToObject(about, "minimum", low);
        cJSON_AddNumberToObject(about, "maximum", high);
    }
}

static grn_status describe_levels(const grn_expression *data, const char *heading, cJSON *about,
                                  grn_error *err)
{
    grn_factor factor;
    grn_status status = grn_sample_factor_with_gaps(data, heading, &factor, err);
    cJSON_AddNumberToObject(about, "n_levels", (double)factor.levels.count);
    cJSON *sizes = cJSON_AddObjectToObject(about, "levels");
    for (size_t i = 0; i < factor.levels.count && i < LEVELS_IN_JSON; i++)
        cJSON_AddNumberToObject(sizes, grn_names_at(&factor.levels, i), (double)factor.sizes[i]);
    grn_factor_free(&factor);
    return status;
}

static grn_status describe_columns(const grn_expression *data, cJSON *about, grn_error *err)
{
    const grn_frame *table = &data->sample_table;
    add_names(about, "gene_columns", &data->gene_table.headings, SIZE_MAX);
    cJSON *columns = cJSON_AddObjectToObject(about, "sample_columns");
    for (size_t i = 0; i < table->headings.count; i++) {
        const grn_column *column = &table->columns[i];
        const char *heading = grn_names_at(&table->headings, i);
        if (!grn_column_is_held(column))
            continue;
        size_t n_missing = 0;
        for (size_t row = 0; row < column->count; row++)
            n_missing += grn_column_lacks(column, row);
        cJSON *one = cJSON_AddObjectToObject(columns, heading);
        cJSON_AddStringToObject(one, "kind", column->numbers ? "numbers" : "labels");
        cJSON_AddNumberToObject(one, "missing", (double)n_missing);
        if (column->numbers)
            describe_numbers(column, one);
        else
            GRN_OR_RETURN(describe_levels(data, heading, one, err));
    }
    return GRN_OK;
}

static grn_status describe_data(job *run, const char *path, cJSON *about, grn_error *err)
{
    grn_dataset dataset;
    grn_survey survey;
    const grn_expression *data = &dataset.data;
    grn_status status =
        input_read(run, path, launch_threads(&run->options), &dataset, &survey, err);
    if (status == GRN_OK) {
        cJSON_AddStringToObject(about, "format", dataset.format);
        cJSON_AddNumberToObject(about, "genes", (double)data->n_genes);
        cJSON_AddNumberToObject(about, "samples", (double)data->n_samples);
        cJSON_AddNumberToObject(about, "missing", (double)survey.n_missing);
        cJSON_AddStringToObject(about, "genes_in", grn_orientation_name(dataset.genes_in));
        add_names(about, "first_genes", &data->genes, FIRST_NAMES);
        add_names(about, "first_samples", &data->samples, FIRST_NAMES);
        if (data->labels.count > 0) {
            cJSON_AddNumberToObject(about, "labels", (double)data->labels.count);
        } else if (survey.low <= survey.high) {
            cJSON_AddNumberToObject(about, "zeros", (double)survey.n_zeros);
            cJSON_AddNumberToObject(about, "minimum", survey.low);
            cJSON_AddNumberToObject(about, "maximum", survey.high);
        }
        cJSON_AddStringToObject(about, "scale", grn_scale_name(dataset.scale));
        cJSON_AddStringToObject(
            about, "transform",
            grn_transform_name(grn_transform_for(dataset.scale, data->n_genes)));
        status = describe_columns(data, about, err);
    }
    grn_expression_free(&dataset.data);
    return status;
}

static herr_t add_shape(hid_t file, const char *name, const H5L_info_t *unused, void *datasets)
{
    (void)unused;
    hsize_t dims[H5S_MAX_RANK];
    hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT), space = H5Dget_space(dataset);
    int n_dims = H5Sget_simple_extent_dims(space, dims, NULL);
    cJSON *shape = n_dims < 0 ? NULL : cJSON_AddArrayToObject(datasets, name);
    for (int i = 0; i < n_dims; i++)
        cJSON_AddItemToArray(shape, cJSON_CreateNumber((double)dims[i]));
    H5Sclose(space);
    H5Dclose(dataset);
    return 0;
}

static grn_status add_stored_names(hid_t file, const char *name, cJSON *about, grn_error *err)
{
    grn_names names = {0};
    grn_status status =
        h5_kind(file, name) == H5I_DATASET ? h5_read_names(file, name, &names, err) : GRN_OK;
    if (strcmp(name, "genes") == 0)
        cJSON_AddNumberToObject(about, name, (double)names.count);
    else
        add_names(about, name, &names, SIZE_MAX);
    grn_names_free(&names);
    return status;
}

static grn_status describe_result(hid_t file, cJSON *about, grn_error *err)
{
    double n_samples;
    if (!about->child) {
        cJSON_AddStringToObject(about, "format", "grapnel");
        GRN_OR_RETURN(add_stored_names(file, "genes", about, err));
        if (h5_number_attribute(file, "/", "n_samples", H5T_NATIVE_DOUBLE, 1, &n_samples))
            cJSON_AddNumberToObject(about, "samples", n_samples);
    }
    if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, add_shape,
                 cJSON_AddObjectToObject(about, "datasets")) < 0 ||
        !cJSON_AddItemToObject(about, "attributes", h5_attributes(file)))
        return GRN_FAIL(err, GRN_ERR_INPUT, "the file is corrupt");
    GRN_OR_RETURN(add_stored_names(file, "notes", about, err));
    return add_stored_names(file, "warnings", about, err);
}

/* What `prepare` wrote is both data and a result. */
static grn_status describe_hdf5(job *run, const char *path, cJSON *about, grn_error *err)
{
    hid_t file;
    if (h5_open(path, &file, err) != GRN_OK)
        return describe_data(run, path, about, err);
    grn_status status = GRN_OK;
    bool is_ours = h5_is_result(file);
    if (!is_ours || h5_kind(file, "expression") != H5I_BADID)
        status = describe_data(run, path, about, err);
    if (status == GRN_OK && is_ours && (status = describe_result(file, about, err)) != GRN_OK)
        grn_error_prefix(err, "%s", path);
    H5Fclose(file);
    return status;
}

/* Leaves `about` empty unless the file is an edge list as infer and sample write it. */
static grn_status describe_edges(const char *path, cJSON *about, grn_error *err)
{
    grn_status status = GRN_OK;
    grn_records records;
    grn_names genes = {0};
    size_t n_edges = 0;
    if (input_open_text(path, GRN_TEXT_TABLE, &records, err) != GRN_OK)
        goto cleanup; /* The reader of data will say why. */
    GRN_OR_CLEANUP(grn_records_next(&records, err));
    if (records.n_fields < 3 || strcmp(records.fields[0].text, "source") != 0 ||
        strcmp(records.fields[1].text, "target") != 0)
        goto cleanup;
    for (; (status = grn_records_next(&records, err)) == GRN_OK && records.n_fields; n_edges++)
        for (const grn_field *name = records.fields;
             name < records.fields + 2 && name < records.fields + records.n_fields; name++)
            if (grn_names_find(&genes, name->text, name->length) == GRN_NOT_FOUND)
                GRN_OR_CLEANUP(grn_names_add(&genes, name->text, name->length, err));
    cJSON_AddStringToObject(about, "format", "edge list");
    cJSON_AddNumberToObject(about, "genes", (double)genes.count);
    cJSON_AddNumberToObject(about, "edges", (double)n_edges);
cleanup:
    grn_names_free(&genes);
    grn_records_close(&records);
    return status;
}

static grn_status describe(job *run, const char *path, cJSON *about, grn_error *err)
{
    if (input_is_hdf5(path))
        return describe_hdf5(run, path, about, err);
    if (input_is_file(path))
        GRN_OR_RETURN(describe_edges(path, about, err));
    return about->child ? GRN_OK : describe_data(run, path, about, err);
}

static void print_value(const cJSON *value)
{
    if (cJSON_IsNumber(value) && value->valuedouble == floor(value->valuedouble))
        printf("%.15g", value->valuedouble);
    else if (cJSON_IsNumber(value))
        printf("%.6g", value->valuedouble);
    else if (value->valuestring)
        fputs(value->valuestring, stdout);
}

/* A column of labels that are nearly all different shows only a few. */
static void print_column(const cJSON *column)
{
    const cJSON *levels = cJSON_GetObjectItem(column, "levels");
    const cJSON *low = cJSON_GetObjectItem(column, "minimum");
    double n_missing = cJSON_GetNumberValue(cJSON_GetObjectItem(column, "missing"));
    printf("  %s: ", column->string);
    if (levels) {
        double count = cJSON_GetNumberValue(cJSON_GetObjectItem(column, "n_levels"));
        int room = count > LEVELS_PRINTED ? FIRST_NAMES : LEVELS_PRINTED;
        printf("%.0f level%s", count, count == 1 ? "" : "s");
        for (const cJSON *level = levels->child; level && room-- > 0; level = level->next)
            printf("%s %s (%.0f)", level == levels->child ? ":" : ",", level->string,
                   level->valuedouble);
        fputs(count > LEVELS_PRINTED ? ", ..." : "", stdout);
    } else {
        fputs("numbers", stdout);
    }
    if (low)
        printf(" from %.6g to %.6g", low->valuedouble, low->next->valuedouble);
    if (n_missing > 0)
        printf("; %.0f missing", n_missing);
    putchar('\n');
}

static void print_entry(const cJSON *entry, int indent)
{
    bool is_sentences =
        strcmp(entry->string, "notes") == 0 || strcmp(entry->string, "warnings") == 0;
    if ((cJSON_IsArray(entry) || cJSON_IsObject(entry)) && !entry->child)
        return;
    printf("%*s%s:", indent, "", entry->string);
    if (cJSON_IsObject(entry)) {
        putchar('\n');
        for (const cJSON *item = entry->child; item; item = item->next) {
            if (strcmp(entry->string, "sample_columns") == 0)
                print_column(item);
            else
                print_entry(item, indent + 2);
        }
        return;
    }
    for (const cJSON *item = entry->child; item; item = item->next) {
        fputs(is_sentences && indent == 0 ? "\n  "
              : item == entry->child      ? " "
              : indent                    ? " x "
                                          : ", ",
              stdout);
        print_value(item);
    }
    if (!entry->child)
        putchar(' ');
    print_value(entry);
    putchar('\n');
}

static grn_status print_about(job *run, const cJSON *about, grn_error *err)
{
    if (!run->options.json) {
        for (const cJSON *entry = about->child; entry; entry = entry->next)
            print_entry(entry, 0);
        return GRN_OK;
    }
    char *text = cJSON_Print(about);
    if (!text)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory");
    puts(text);
    cJSON_free(text);
    return GRN_OK;
}

static grn_status run_info(job *run, grn_error *err)
{
    cJSON *about = cJSON_CreateObject();
    if (!about)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory");
    grn_status status = describe(run, run->options.operands[0], about, err);
    if (status == GRN_OK)
        status = print_about(run, about, err);
    cJSON_Delete(about);
    return status;
}

const command command_info = {
    .id = INFO,
    .name = "info",
    .summary = "show what an input or a result holds",
    .usage = "FILE [options]",
    .about = "For data: its format, size, missing cells and scale, before any filter, the "
             "transform that it would get, and the columns that describe its samples and genes. "
             "For a result: its datasets, the options and input that "
             "it was made from, and the notes and warnings of that run.",
    .examples = "grapnel info expression.tsv\n"
                "grapnel info cells.h5ad --layer counts --json\n"
                "grapnel info network.h5",
    .min_operands = 1,
    .max_operands = 1,
    .serial = true,
    .run = run_info};
