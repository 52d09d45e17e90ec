/* Matrix Market's coordinate format: a banner, a size line, then "row column value" from 1. */
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "core/pool.h"
#include "expression/builder.h"
#include "text/dataset.h"
#include "text/scanner.h"

typedef struct {
    size_t n_fields; /* 2 for a pattern, whose entries are all 1. */
    size_t shape[2], n_entries;
    bool genes_first;
    uint32_t *new_sample; /* Each sample's place among those kept, or GRN_NO_LEVEL. */
} market_layout;

bool grn_is_matrix_market(const grn_records *records)
{
    return strncasecmp(records->scanner->opening, "%%MatrixMarket", 14) == 0;
}

static grn_status read_banner(const grn_records *records, market_layout *layout, grn_error *err)
{
    char storage[16] = "", field[16] = "", symmetry[16] = "";
    sscanf(records->scanner->opening, "%*s %*s %15s %15s %15s", storage, field, symmetry);
    if (strcasecmp(storage, "coordinate") != 0 || strcasecmp(field, "complex") == 0 ||
        strcasecmp(symmetry, "general") != 0)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: line 1: only general matrices of real numbers in coordinate form are "
                        "read, not '%s %s %s'",
                        records->name, storage, field, symmetry);
    layout->n_fields = strcasecmp(field, "pattern") == 0 ? 2 : 3;
    return GRN_OK;
}

/* *found is false at the end of the text. */
static grn_status read_numbers(grn_records *records, double *numbers, size_t count, bool *found,
                               grn_error *err)
{
    size_t taken;
    GRN_OR_RETURN(grn_scan_line(records, err));
    if (!(*found = records->scanner->cursor))
        return GRN_OK;
    GRN_OR_RETURN(grn_scan_numbers(records, 0, numbers, count, &taken, err));
    if (taken < count || (records->scanner->cursor && grn_scan_surplus(records) > 0))
        return GRN_RECORD_FAIL(records, err, "%zu numbers are expected", count);
    return GRN_OK;
}

static grn_status read_sizes(grn_records *records, double *size, grn_error *err)
{
    bool found;
    records->separator = ' ';
    records->decimal = '.';
    GRN_OR_RETURN(read_numbers(records, size, 3, &found, err));
    return found ? GRN_OK
                 : GRN_FAIL(err, GRN_ERR_INPUT, "%s: the size line is missing", records->name);
}

grn_status grn_peek_market_shape(grn_records *records, double shape[2], grn_error *err)
{
    double size[3];
    GRN_OR_RETURN(read_banner(records, &(market_layout){0}, err));
    grn_records_mark(records);
    GRN_OR_RETURN(read_sizes(records, size, err));
    grn_records_rewind(records);
    memcpy(shape, size, 2 * sizeof *size);
    return GRN_OK;
}

static grn_status read_size_line(grn_records *records, const grn_dataset *dataset,
                                 market_layout *layout, grn_error *err)
{
    const grn_expression *data = &dataset->data;
    double size[3], genes = (double)data->genes.count, samples = (double)data->samples.count;
    GRN_OR_RETURN(read_sizes(records, size, err));
    layout->genes_first = size[0] == genes && size[1] == samples &&
                          (genes != samples || dataset->genes_in != GRN_GENES_IN_COLUMNS);
    if (!layout->genes_first && !(size[1] == genes && size[0] == samples))
        return GRN_RECORD_FAIL(records, err,
                               "the shapes disagree: the size line says %.0f by %.0f, "
                               "but there are %.0f features and %.0f barcodes",
                               size[0], size[1], genes, samples);
    if (genes * samples == 0)
        return GRN_RECORD_FAIL(records, err, "the matrix is empty");
    if (!(size[2] >= 0 && size[2] <= genes * samples && size[2] == floor(size[2])))
        return GRN_RECORD_FAIL(records, err, "the size line claims %.15g entries for %.0f cells",
                               size[2], genes * samples);
    layout->shape[0] = (size_t)size[0];
    layout->shape[1] = (size_t)size[1];
    layout->n_entries = (size_t)size[2];
    return GRN_OK;
}

static bool is_index(double number, size_t count)
{
    return number >= 1 && number <= (double)count && number == (double)(uint32_t)number;
}

static grn_status read_entries(grn_records *records, const market_layout *layout,
                               const grn_expression *data, uint32_t *gene_of, size_t *n_kept,
                               grn_error *err)
{
    for (size_t count = 0;; count++) {
        double entry[] = {0, 0, 1};
        bool found;
        GRN_OR_RETURN(read_numbers(records, entry, layout->n_fields, &found, err));
        if (!found && count == layout->n_entries)
            return GRN_OK;
        if (!found)
            return GRN_FAIL(err, GRN_ERR_INPUT,
                            "%s: truncated: %zu entries, but the size line says %zu", records->name,
                            count, layout->n_entries);
        if (count == layout->n_entries)
            return GRN_RECORD_FAIL(records, err, "more entries than the size line's %zu", count);
        if (!is_index(entry[0], layout->shape[0]) || !is_index(entry[1], layout->shape[1]))
            return GRN_RECORD_FAIL(records, err,
                                   "the index %.15g, %.15g is out of range for %zu by %zu",
                                   entry[0], entry[1], layout->shape[0], layout->shape[1]);
        uint32_t sample = layout->new_sample[(uint32_t)entry[layout->genes_first] - 1];
        gene_of[*n_kept] = (uint32_t)entry[!layout->genes_first] - 1;
        data->sample_of[*n_kept] = sample;
        data->values[*n_kept] = entry[2];
        *n_kept += sample != GRN_NO_LEVEL;
    }
}

grn_status grn_read_matrix_market(grn_records *records, const grn_reading *reading,
                                  grn_dataset *dataset, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_expression *data = &dataset->data;
    market_layout layout;
    size_t n_stored = data->samples.count, n_kept = 0;
    GRN_OR_CLEANUP(read_banner(records, &layout, err));
    GRN_OR_CLEANUP(read_size_line(records, dataset, &layout, err));
    dataset->format = "10x-mtx";
    dataset->genes_in = layout.genes_first ? GRN_GENES_IN_ROWS : GRN_GENES_IN_COLUMNS;
    dataset->fixes_orientation = true;
    status =
        grn_choose_places(reading->choice, data, &pool, &layout.new_sample, reading->notes, err);
    data->n_genes = data->genes.count;
    data->n_samples = data->samples.count;
    /* Room that is never filled costs nothing. */
    double max_bytes = reading->max_bytes * (double)n_stored / (double)data->n_samples;
    if (status != GRN_OK ||
        (status = grn_expression_reserve(data, layout.n_entries, max_bytes, err)) != GRN_OK) {
        grn_error_prefix(err, "%s", records->name);
        goto cleanup;
    }
    uint32_t *gene_of = GRN_NEW(&pool, uint32_t, layout.n_entries);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(read_entries(records, &layout, data, gene_of, &n_kept, err));
    GRN_OR_CLEANUP(grn_expression_group(data, gene_of, n_kept, err));
    GRN_OR_CLEANUP(grn_expression_tidy(data, err));
cleanup:
    grn_pool_free(&pool);
    return status;
}
