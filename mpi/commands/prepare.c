#include <math.h>
#include <string.h>

#include "core/format.h"
#include "expression/design.h"
#include "input/input.h"
#include "input/stored_design.h"
#include "job/resources.h"
#include "mi/discretize.h"
#include "output/result.h"
#include "output/table.h"
#include "text/dataset.h"

/* The rows to write, which are binned as they are asked for. */
typedef struct {
    const grn_expression *data;
    bool is_binned;
    grn_binning binning;
    uint16_t *bins;
    grn_keyed *scratch;
    double *row, *adjusted;
    table_fields names;
    char separator;
} prepared;

/* A gene with many zeros is binned as it is, since its zeros' residuals would follow the design. */
static grn_gene_cells cells_to_bin(const prepared *rows, size_t gene)
{
    const grn_expression *data = rows->data;
    grn_gene_cells cells = grn_expression_cells(data, gene);
    if (!data->design || grn_has_many_zeros(cells, data->n_samples))
        return cells;
    grn_adjusted_row(data, gene, rows->adjusted);
    return (grn_gene_cells){data->n_samples, rows->adjusted, NULL};
}

static grn_status bin_cells(const prepared *rows, grn_gene_cells cells, uint16_t *zero_bin,
                            grn_error *err)
{
    return grn_discretize(&rows->binning, cells, rows->data->n_samples, rows->bins, zero_bin,
                          rows->scratch, err);
}

/* Only --disc none can fail, and it must do so before anything is written. */
static grn_status check_bins(const prepared *rows, span genes, grn_error *err)
{
    uint16_t zero_bin;
    for (size_t gene = genes.begin; rows->binning.disc == GRN_DISC_NONE && gene < genes.end; gene++)
        if (bin_cells(rows, cells_to_bin(rows, gene), &zero_bin, err) != GRN_OK) {
            grn_error_prefix(err, "gene '%.60s'", grn_names_at(&rows->data->genes, gene));
            return GRN_ERR_INPUT;
        }
    return GRN_OK;
}

static void fill_row(const prepared *rows, size_t gene, double *row)
{
    if (!rows->is_binned) {
        grn_adjusted_row(rows->data, gene, row);
        return;
    }
    grn_error checked_before;
    uint16_t zero_bin;
    grn_gene_cells cells = cells_to_bin(rows, gene);
    bin_cells(rows, cells, &zero_bin, &checked_before);
    for (size_t sample = 0; sample < rows->data->n_samples; sample++)
        row[sample] = zero_bin;
    for (size_t i = 0; i < cells.count; i++)
        row[grn_cell_sample(cells, i)] =
            rows->bins[i] == GRN_MISSING_BIN ? NAN : (double)rows->bins[i];
}

static char *format_rows(void *source, span genes, char *out)
{
    const prepared *rows = source;
    for (size_t gene = genes.begin; gene < genes.end; gene++) {
        fill_row(rows, gene, rows->row);
        out = table_fields_put(&rows->names, gene, out);
        for (size_t sample = 0; sample < rows->data->n_samples; sample++) {
            *out++ = rows->separator;
            if (rows->row[sample] == 0)
                *out++ = '0';
            else
                out = grn_format_double(out, rows->row[sample]);
        }
        *out++ = '\n';
    }
    return out;
}

/* Values that `--transform none` passed through are still raw, and are judged afresh when read. */
static grn_scale scale_written(const job *run, const prepared *rows)
{
    if (rows->is_binned || rows->data->is_levels)
        return GRN_SCALE_LEVELS;
    return run->options.transform == GRN_TRANSFORM_NONE && !rows->data->design ? GRN_SCALE_UNKNOWN
                                                                               : GRN_SCALE_PREPARED;
}

/* The heading is plain unless a reader would take the values for something else. */
static const char *first_heading(const job *run, const prepared *rows)
{
    grn_scale scale = scale_written(run, rows);
    if (rows->is_binned)
        return rows->binning.bins > GRN_MOST_LEVELS || rows->binning.disc == GRN_DISC_NONE
                   ? GRN_BINNED_HEADING
                   : "gene";
    if (rows->data->design)
        return rows->data->design->has_depth ? GRN_RESIDUALS_HEADING : GRN_PREPARED_HEADING;
    grn_survey survey = grn_survey_of(rows->data);
    grn_scale seen = grn_scale_of(rows->data, &survey);
    if (scale == GRN_SCALE_LEVELS)
        return seen == scale ? "gene" : GRN_BINNED_HEADING;
    return scale == GRN_SCALE_UNKNOWN || seen == GRN_SCALE_LOG ? "gene" : GRN_PREPARED_HEADING;
}

static grn_status write_text(job *run, output *out, prepared *rows, grn_error *err)
{
    const grn_expression *data = rows->data;
    JOB_OR_RETURN(run, job_is_root(run)
                           ? table_write_header(out, first_heading(run, rows), &data->samples, err)
                           : GRN_OK);
    table_lines lines = {.n_lines = data->n_genes,
                         .longest_line =
                             rows->names.longest + 1 + data->n_samples * (GRN_NUMBER_WIDTH + 1),
                         .format = format_rows,
                         .source = rows};
    return table_write_lines(run, out, &lines, err);
}

static bool keeps_design(const prepared *rows)
{
    return rows->data->design && !rows->is_binned;
}

static void fill_strip(void *source, span genes, void *const *strips)
{
    const prepared *rows = source;
    for (size_t gene = genes.begin; gene < genes.end; gene++) {
        size_t at = (gene - genes.begin) * rows->data->n_samples;
        fill_row(rows, gene, (double *)strips[0] + at);
        if (keeps_design(rows))
            grn_expression_row(rows->data, gene, (double *)strips[1] + at);
    }
}

/* Compressed sparse rows, under the names that scipy and anndata use. */
static void write_sparse(result *file, const grn_expression *data)
{
    hsize_t stored = grn_expression_stored(data), n_starts = data->n_genes + 1;
    result_write_array(file, "expression/data", H5T_NATIVE_DOUBLE, 1, &stored, data->values);
    result_write_array(file, "expression/indices", H5T_NATIVE_INT32, 1, &stored, data->sample_of);
    result_write_array(file, "expression/indptr", H5T_NATIVE_INT64, 1, &n_starts, data->row_start);
}

/* Columns go by number, since a heading may hold anything. */
static void write_sample_table(result *file, const grn_frame *table)
{
    if (table->headings.count > 0)
        result_write_names(file, "sample_table/headings", &table->headings);
    for (size_t i = 0; i < table->headings.count; i++) {
        const grn_column *column = &table->columns[i];
        hsize_t count = column->count;
        char name[64];
        snprintf(name, sizeof name, "sample_table/%zu%s", i, column->level_of ? "/codes" : "");
        if (column->numbers)
            result_write_array(file, name, H5T_NATIVE_DOUBLE, 1, &count, column->numbers);
        if (!column->level_of)
            continue;
        result_write_array(file, name, H5T_NATIVE_INT32, 1, &count, column->level_of);
        snprintf(name, sizeof name, "sample_table/%zu/categories", i);
        result_write_names(file, name, &column->levels);
    }
}

static grn_status write_hdf5(job *run, output *out, prepared *rows, span mine, grn_error *err)
{
    grn_status status;
    const grn_expression *data = rows->data;
    result file = {0};
    result_matrices dense = {.n_matrices = 1 + keeps_design(rows),
                             .names = {"expression", UNADJUSTED_VALUES},
                             .types = {H5T_NATIVE_DOUBLE, H5T_NATIVE_DOUBLE},
                             .n_rows = data->n_genes,
                             .n_columns = data->n_samples,
                             .mine = mine,
                             .fill = fill_strip,
                             .source = rows};
    grn_scale scale = scale_written(run, rows);
    job_record_text(run, "scale",
                    scale == GRN_SCALE_LEVELS     ? "levels"
                    : scale == GRN_SCALE_PREPARED ? "prepared"
                                                  : "raw");
    GRN_OR_CLEANUP(result_create(run, out, &data->genes, &file, err));
    result_write_names(&file, "samples", &data->samples);
    write_sample_table(&file, &data->sample_table);
    if (keeps_design(rows))
        write_design(&file, data->design);
    if (data->row_start && !rows->is_binned)
        write_sparse(&file, data);
    else
        GRN_OR_CLEANUP(result_write_matrices(run, &file, &dense, err));
    GRN_OR_CLEANUP(result_finish(run, &file, err));
cleanup:
    result_close(&file);
    return status;
}

static grn_status write_prepared(job *run, output *out, const grn_expression *data, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    const options *asked = &run->options;
    span mine = span_part(data->n_genes, run->team.rank, run->team.size);
    prepared rows = {.data = data,
                     .is_binned = asked->given.disc,
                     .binning = grn_binning_for(data, (grn_disc)asked->disc, (size_t)asked->bins),
                     .bins = GRN_NEW(&pool, uint16_t, data->n_samples),
                     .scratch = GRN_NEW(&pool, grn_keyed, 2 * data->n_samples + 2),
                     .row = GRN_NEW(&pool, double, data->n_samples),
                     .adjusted = GRN_NEW(&pool, double, data->n_samples),
                     .separator = path_separator(out->path)};
    rows.names = table_fields_make(&pool, &data->genes, rows.separator);
    JOB_OR_CLEANUP(run, grn_pool_status(&pool, err));
    JOB_OR_CLEANUP(run, check_bins(&rows, mine, err));
    if (!rows.is_binned)
        job_record_drop(run, "disc");
    else if (rows.binning.disc != GRN_DISC_NONE)
        job_record_count(run, "bins", (int64_t)rows.binning.bins);
    if (rows.is_binned && grn_zeros_show_design(data))
        grn_warn(&run->notes,
                 "the bins of genes with many zeros still follow depth and covariates");
    job_phase(run, "write");
    GRN_OR_CLEANUP(path_is_hdf5(out->path) ? write_hdf5(run, out, &rows, mine, err)
                                           : write_text(run, out, &rows, err));
    GRN_OR_CLEANUP(output_commit(run, out, err));
    grn_note(&run->notes, "wrote %s", out->path);
cleanup:
    grn_pool_free(&pool);
    return status;
}

static grn_status run_prepare(job *run, grn_error *err)
{
    if (run->options.given.bins && !run->options.given.disc)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--bins has no effect without --disc");
    grn_status status;
    output out = {0};
    input in = {0};
    GRN_OR_CLEANUP(output_begin(run, run->options.output, &out, err));
    GRN_OR_CLEANUP(input_load(run, run->options.operands[0], &in, err));
    double n_cells = (double)in.data.n_genes * (double)in.data.n_samples;
    /* Writing takes about 50 ns for each number, and 2 for each zero. */
    double seconds = 5e-8 * (double)grn_expression_stored(&in.data) + 2e-9 * n_cells;
    /* A gene's values, its bins and their sorting, and its line of text. */
    double row_bytes =
        (double)in.data.n_samples * (16 + 34 * run->options.given.disc + GRN_NUMBER_WIDTH);
    if (run->options.dry_run)
        print_resources(run,
                        job_data_bytes(run, &in.data) + job_base_bytes(run) +
                            row_bytes * run->team.node_size,
                        seconds);
    else
        GRN_OR_CLEANUP(write_prepared(run, &out, &in.data, err));
cleanup:
    input_free(&in);
    output_discard(&out);
    return status;
}

const command command_prepare = {
    .id = PREPARE,
    .name = "prepare",
    .summary = "write the data after filters and transforms",
    .usage = "DATA -o OUT [options]",
    .about = "Writes the matrix that the other commands would work on, with genes in rows, and "
             "binned if --disc is given. OUT is HDF5 if it ends in .h5, and otherwise a table. "
             "Read back, it is not transformed a second time.",
    .examples = "grapnel prepare filtered_feature_bc_matrix/ --top-variable 2000 -o cells.h5\n"
                "grapnel prepare counts.csv --min-detected 3 -o prepared.tsv\n"
                "grapnel prepare expression.tsv --disc equalfreq --bins 3 -o levels.tsv",
    .min_operands = 1,
    .max_operands = 1,
    .needs_output = true,
    .run = run_prepare};
