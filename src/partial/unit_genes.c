#include "partial/unit_genes.h"

#include <math.h>
#include <string.h>

#include "algebra/product.h"
#include "core/sort.h"
#include "expression/design.h"
#include "run/progress.h"
#include "run/store.h"

/* A record: what a zero in the data becomes, the evenness, and then each stored cell. If zeros are
 * not stored and the data has a design, the coefficients of what they lose to it come last. */
enum { ZERO, EVENNESS, CELLS };
enum { CHUNK_SAMPLES = 512, CHUNK_STRIDE = CHUNK_SAMPLES + 16, CHUNK_COLUMNS = 256 };
/* Rows that share one unpacking of the columns. */
enum { CHUNK_ROWS = 8 * PRODUCT_STRIP };

/* The samples that a record stores. */
static grn_gene_cells cells_of(grn_gene_list list, size_t gene)
{
    grn_gene_cells cells = grn_expression_cells(list.data, list.genes[gene]);
    size_t m = list.data->n_samples;
    bool is_whole = list.data->design && cells.sample_of && 4 * cells.count > 3 * m;
    return is_whole ? (grn_gene_cells){.count = m} : cells;
}

static size_t record_length(grn_gene_list list, size_t gene)
{
    grn_gene_cells cells = cells_of(list, gene);
    return CELLS + cells.count +
           (list.data->design && cells.sample_of ? grn_design_rank(list.data->design) : 0);
}

double unit_genes_rank_bytes(grn_gene_list list)
{
    return (CHUNK_ROWS + CHUNK_COLUMNS) * CHUNK_STRIDE * sizeof(float) +
           2 * (double)list.data->n_samples * (sizeof(double) + sizeof(grn_keyed));
}

double unit_genes_bytes(grn_gene_list list)
{
    size_t count = 0;
    for (size_t gene = 0; gene < list.n_genes; gene++)
        count += record_length(list, gene);
    return (double)count * sizeof(float);
}

/* Returns the factor that it took. */
static double make_unit(double *row, size_t count)
{
    double sum = 0, observed = 0, largest = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        observed += !isnan(row[i]);
        sum += isnan(row[i]) ? 0 : row[i];
        largest = fabs(row[i]) > largest ? fabs(row[i]) : largest;
    }
    /* Dividing by the largest first keeps the squares in range. */
    double mean = sum / observed, per_largest = 1 / fmax(largest, 1e-300);
    for (size_t i = 0; i < count; i++) {
        row[i] = isnan(row[i]) ? 0 : (row[i] - mean) * per_largest;
        squares += row[i] * row[i];
    }
    double scale = squares > 0 ? 1 / sqrt(squares) : 0;
    for (size_t i = 0; i < count; i++)
        row[i] *= scale;
    return scale / largest;
}

static void store(grn_gene_cells cells, const double *row, size_t n_samples, float *record)
{
    size_t unlisted = cells.sample_of ? 0 : n_samples;
    while (cells.sample_of && unlisted < cells.count && cells.sample_of[unlisted] == unlisted)
        unlisted++;
    record[ZERO] = unlisted < n_samples ? (float)row[unlisted] : 0;
    for (size_t i = 0; i < cells.count; i++)
        record[CELLS + i] = (float)row[cells.sample_of ? cells.sample_of[i] : i];
}

/* Replaces the scores of a gene with many zeros by their unit residuals, and stores those. */
static void store_residuals(const grn_design *design, grn_gene_cells cells, double *row,
                            float *record)
{
    size_t m = design->n_samples, unlisted = 0;
    double coefficients[GRN_MOST_REGRESSORS];
    bool varies = grn_design_fit(design, (grn_gene_cells){m, row, NULL}, coefficients).squares > 0;
    for (size_t i = 0; i < m; i++)
        row[i] = varies ? row[i] - grn_design_value(design, coefficients, i) : 0;
    double scale = make_unit(row, m);
    store(cells, row, m, record);
    if (!cells.sample_of)
        return;
    for (size_t k = 0; k < grn_design_rank(design); k++)
        record[CELLS + cells.count + k] = varies ? (float)(coefficients[k] * scale) : 0;
    while (cells.sample_of && unlisted < cells.count && cells.sample_of[unlisted] == unlisted)
        unlisted++;
    record[ZERO] += varies ? (float)(grn_design_value(design, coefficients, unlisted) * scale) : 0;
}

static void encode(const unit_genes *units, unit_kind kind, size_t gene, double *values,
                   grn_keyed *scratch)
{
    const grn_expression *data = units->list.data;
    size_t m = data->n_samples, id = units->list.genes[gene];
    bool is_raw = data->design && grn_has_many_zeros(grn_expression_cells(data, id), m);
    double *ranks = values + m, *scores = kind == OF_RANKS ? ranks : values, evenness = 0;
    (is_raw ? grn_expression_row : grn_adjusted_row)(data, id, values);
    if (kind == OF_RANKS) {
        grn_midranks(memcpy(ranks, values, m * sizeof *values), m, scratch);
        make_unit(values, m);
    }
    if (kind == OF_RANKS || !is_raw)
        make_unit(scores, m);
    for (size_t i = 0; kind == OF_RANKS && i < m; i++)
        evenness += values[i] * ranks[i];
    float *record = units->records + units->start[gene];
    record[EVENNESS] = (float)evenness;
    if (is_raw)
        store_residuals(data->design, cells_of(units->list, gene), scores, record);
    else
        store(cells_of(units->list, gene), scores, m, record);
}

grn_status unit_genes_make(job *run, grn_gene_list list, unit_kind kind, unit_genes *units,
                           grn_error *err)
{
    size_t n = list.n_genes, m = list.data->n_samples;
    *units = (unit_genes){.list = list};
    units->start = GRN_NEW(&units->pool, size_t, n + 1);
    units->chunk = GRN_NEW(&units->pool, float, (CHUNK_ROWS + CHUNK_COLUMNS) * CHUNK_STRIDE);
    double *values = GRN_NEW(&units->pool, double, 2 * m);
    grn_keyed *scratch = GRN_NEW(&units->pool, grn_keyed, 2 * m);
    GRN_OR_RETURN(checkpoint_pause(run, grn_pool_status(&units->pool, err), err));
    for (size_t gene = 0; gene < n; gene++)
        units->start[gene + 1] = units->start[gene] + record_length(list, gene);
    GRN_OR_RETURN(shared_alloc(&run->team, units->start[n] * sizeof(float), "the scaled data",
                               &units->block, err));
    units->records = units->block.data;
    span mine = share_of(run, n, 1);
    for (size_t gene = mine.begin; gene < mine.end; gene++)
        encode(units, kind, gene, values, scratch);
    exchange_rows(run, &units->block, 1, (span){units->start[mine.begin], units->start[mine.end]});
    return GRN_OK;
}

void unit_genes_free(unit_genes *units)
{
    shared_free(&units->block);
    grn_pool_free(&units->pool);
    *units = (unit_genes){0};
}

float unit_evenness(const unit_genes *units, size_t gene)
{
    return units->records[units->start[gene] + EVENNESS];
}

void unit_samples(const unit_genes *units, size_t gene, size_t first, size_t count, float *out)
{
    const float *record = units->records + units->start[gene];
    grn_gene_cells cells = cells_of(units->list, gene);
    if (!cells.sample_of) {
        memcpy(out, record + CELLS + first, count * sizeof *out);
        return;
    }
    const float zero = record[ZERO];
    const grn_design *design = units->list.data->design;
    double coefficients[GRN_MOST_REGRESSORS];
    for (size_t k = 0; design && k < grn_design_rank(design); k++)
        coefficients[k] = record[CELLS + cells.count + k];
    for (size_t i = 0; i < count; i++)
        out[i] = design ? zero - (float)grn_design_value(design, coefficients, first + i) : zero;
    size_t at = 0;
    for (size_t left = cells.count + 1; left > 1; left -= left / 2)
        at += cells.sample_of[at + left / 2 - 1] < first ? left / 2 : 0;
    for (; at < cells.count && cells.sample_of[at] < first + count; at++)
        out[cells.sample_of[at] - first] = record[CELLS + at];
}

static void unpack(const unit_genes *units, size_t gene, size_t n_genes, size_t first, size_t count,
                   float *out)
{
    for (size_t g = 0; g < n_genes; g++)
        unit_samples(units, gene + g, first, count, out + g * CHUNK_STRIDE);
}

/* Adds one chunk of samples to a block of rows. */
static void add_chunk(grn_isa isa, const unit_genes *units, grn_tile block, size_t first,
                      float *out, size_t stride)
{
    size_t count = size_min(CHUNK_SAMPLES, units->list.data->n_samples - first);
    float *rows = units->chunk, *columns = rows + CHUNK_ROWS * CHUNK_STRIDE;
    unpack(units, block.row, block.n_rows, first, count, rows);
    for (size_t column = 0; column < block.n_columns; column += CHUNK_COLUMNS) {
        size_t width = size_min(CHUNK_COLUMNS, block.n_columns - column);
        unpack(units, column, width, first, count, columns);
        grn_multiply(isa,
                     (grn_product){block.n_rows, width, count, .rows = {rows, CHUNK_STRIDE, false},
                                   .columns = {columns, CHUNK_STRIDE, false},
                                   .out = out + block.row * stride + column, .stride = stride,
                                   .mode = first ? GRN_PRODUCT_ADD : GRN_PRODUCT_SET});
    }
}

void unit_correlate(const job *run, const unit_genes *units, span rows, size_t n_columns,
                    float *out, size_t stride)
{
    progress meter = progress_start(run, "correlation");
    for (size_t row = rows.begin; row < rows.end; row += CHUNK_ROWS) {
        progress_update(&meter, share_done(rows, row));
        grn_tile block = {row, size_min(CHUNK_ROWS, rows.end - row), 0, n_columns};
        for (size_t first = 0; first < units->list.data->n_samples && !job_gives_up(run);
             first += CHUNK_SAMPLES)
            add_chunk(run->isa, units, block, first, out, stride);
    }
    progress_end(&meter);
}
