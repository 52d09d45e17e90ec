#include "input/read.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/file.h"
#include "input/formats.h"
#include "output/output.h"
#include "prepare/prepare.h"
#include "run/memory.h"
#include "text/annotations.h"
#include "text/gene_names.h"

static grn_status read_any(const char *path, const char *layer, const grn_reading *reading,
                           grn_dataset *dataset, grn_error *err)
{
    if (input_is_hdf5(path))
        return read_hdf5(path, layer, reading, dataset, err);
    char matrix[PATH_MAX];
    struct stat about;
    bool is_folder = stat(path, &about) == 0 && S_ISDIR(about.st_mode);
    if (is_folder)
        GRN_OR_RETURN(market_find_matrix(path, matrix, err));
    grn_records records;
    grn_status status = input_open_text(is_folder ? matrix : path, GRN_TEXT_TABLE, &records, err);
    if (status == GRN_OK && layer)
        status =
            GRN_FAIL(err, GRN_ERR_USAGE, "%s: --layer has no effect: text has no layers", path);
    else if (status == GRN_OK && grn_is_matrix_market(&records))
        status = market_read(&records, reading, dataset, err);
    else if (status == GRN_OK &&
             (is_folder || path_has_extension(path, ".mtx") || path_has_extension(path, ".mtx.gz")))
        status =
            GRN_FAIL(err, GRN_ERR_INPUT, "%s: line 1 is not a Matrix Market banner", records.name);
    else if (status == GRN_OK)
        status = grn_read_table(&records, reading, dataset, err);
    grn_records_close(&records);
    return status;
}

static grn_status read_metadata(job *run, grn_choice *choice, grn_error *err)
{
    grn_records records;
    grn_status status = input_open_text(choice->metadata_name, GRN_TEXT_TABLE, &records, err);
    if (status == GRN_OK)
        status = grn_read_annotations(&records, &run->notes, &choice->metadata, err);
    grn_records_close(&records);
    return status;
}

/* The options that name columns say so by their placeholders. */
static grn_status find_wanted(const options *asked, grn_reading *reading, grn_error *err)
{
    for (const option *row = option_table; row < option_table + option_count; row++) {
        if (row->kind != OPTION_TEXT || !option_given(asked, row) || !row->placeholder ||
            strncmp(row->placeholder, "COLUMN", strlen("COLUMN")) != 0)
            continue;
        const char *text = *(const char *const *)option_value(asked, row);
        GRN_OR_RETURN(strcmp(row->placeholder, "COLUMN") == 0
                          ? grn_names_add(&reading->wanted, text, SIZE_MAX, err)
                          : grn_names_split(&reading->wanted, text, err));
    }
    return asked->where ? grn_where_columns(asked->where, &reading->wanted, err) : GRN_OK;
}

static grn_status find_skipped(const char *skip, grn_reading *reading, grn_error *err)
{
    reading->takes_all_numbers = strncmp(skip, "none", 4) == 0 && (!skip[4] || skip[4] == ',');
    return grn_names_split(&reading->skipped, skip + (reading->takes_all_numbers ? 4 : 0), err);
}

/* What no option names would only cost every rank memory, and change the input's hash. */
static void drop_unwanted(const grn_reading *reading, grn_frame *table)
{
    for (size_t i = 0; !reading->wants_all_columns && i < table->headings.count; i++)
        if (!grn_reading_names(&(grn_reading){.wanted = reading->wanted},
                               grn_names_at(&table->headings, i)))
            grn_column_free(&table->columns[i]);
}

static grn_status check_effects(const options *asked, const grn_dataset *dataset, grn_error *err)
{
    if (asked->genes_in != GRN_GENES_AUTO && asked->genes_in != (int)dataset->genes_in)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "--genes-in has no effect: this format has its genes in %s",
                        grn_orientation_name(dataset->genes_in));
    if (asked->skip && !dataset->is_table)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "--skip has no effect: it is for text tables; leave out genes with "
                        "--exclude, and samples with --where");
    return GRN_OK;
}

static grn_status read_as_asked(job *run, const char *path, grn_dataset *dataset, grn_error *err)
{
    grn_status status;
    const options *asked = &run->options;
    grn_choice choice = {.where = asked->where, .metadata_name = asked->metadata};
    grn_reading reading = {
        .genes_in = (grn_orientation)asked->genes_in,
        .accepts_labels = asked->command & (SAMPLE | INFO),
        .max_bytes =
            fmax(1, fmin(memory_available(), asked->given.memory ? asked->memory : INFINITY)),
        .may_pack = (asked->given.top_variable || asked->gene_list) &&
                    !(asked->by && asked->command & (INFER | SAMPLE)),
        .notes = &run->notes,
        .choice = &choice,
        .wants_all_columns = asked->command & (PREPARE | INFO)};
    GRN_OR_CLEANUP(find_wanted(asked, &reading, err));
    if (asked->skip)
        GRN_OR_CLEANUP(find_skipped(asked->skip, &reading, err));
    if (asked->metadata)
        GRN_OR_CLEANUP(read_metadata(run, &choice, err));
    status = read_any(path, asked->layer, &reading, dataset, err);
    if (status == GRN_ERR_INPUT && !dataset->format && access(path, F_OK) == 0)
        refuse_foreign(path, path, err);
    drop_unwanted(&reading, &dataset->data.sample_table);
cleanup:
    grn_frame_free(&choice.metadata);
    grn_names_free(&reading.wanted);
    grn_names_free(&reading.skipped);
    return status;
}

grn_status input_read_cells(job *run, const char *path, int n_threads, grn_dataset *dataset,
                            grn_error *err)
{
    *dataset = (grn_dataset){.data.n_threads = n_threads};
    GRN_OR_RETURN(read_as_asked(run, path, dataset, err));
    grn_status status = check_effects(&run->options, dataset, err);
    if (status == GRN_OK)
        status = grn_settle_gene_names(&dataset->data, run->options.gene_names, &run->notes, err);
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", path);
    return status;
}

grn_status input_read(job *run, const char *path, int n_threads, grn_dataset *dataset,
                      grn_survey *survey, grn_error *err)
{
    const job_level *within = host_of(run)->origin.within;
    if (within) {
        *dataset = *within->dataset;
        *within->dataset = (grn_dataset){0};
        dataset->data.n_threads = n_threads;
    } else {
        GRN_OR_RETURN(input_read_cells(run, path, n_threads, dataset, err));
    }
    grn_appraisal found;
    grn_status status = grn_appraise(&dataset->data, dataset->scale, &found, err);
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", path);
    *survey = found.survey;
    dataset->scale = found.scale;
    return status;
}
