/* Square matrices in text, [from][to]. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "results/readers.h"

enum { FEWEST_COLUMNS = 4 }; /* Fewer are a list of numbered genes. */

static bool holds_numbers_from(const grn_records *records, size_t first)
{
    double unused;
    for (size_t i = first; i < records->n_fields; i++)
        if (grn_cell_read(records->fields[i], records->decimal, &unused) == GRN_CELL_TEXT)
            return false;
    return true;
}

static grn_status number_genes(size_t count, grn_names *genes, grn_error *err)
{
    for (size_t i = 0; i < count; i++) {
        char name[24];
        snprintf(name, sizeof name, "G%zu", i + 1);
        GRN_OR_RETURN(grn_names_add(genes, name, sizeof name, err));
    }
    return GRN_OK;
}

/* Without a header, only its shape shows a matrix. Its first column may name the genes. */
static grn_status name_headless(grn_records *records, const grn_notes *notes, grn_names *genes,
                                grn_error *err)
{
    grn_records_mark(records);
    GRN_OR_RETURN(grn_records_next(records, err));
    size_t width = records->n_cells;
    bool has_names = !holds_numbers_from(records, 0);
    bool is_wide = width >= FEWEST_COLUMNS && holds_numbers_from(records, 1);
    while (is_wide && records->n_fields && genes->count <= width) {
        GRN_OR_RETURN(
            grn_names_add(genes, records->fields[0].text, records->fields[0].length, err));
        GRN_OR_RETURN(grn_records_next(records, err));
    }
    grn_records_rewind(records);
    size_t height = genes->count;
    if (is_wide && height + 1 == width)
        return GRN_OK;
    grn_names_free(genes);
    if (!is_wide || has_names || height != width)
        return GRN_OK;
    grn_warn(notes, "%s names no genes; they are taken to be G1 to G%zu", records->name, width);
    return number_genes(width, genes, err);
}

static grn_status take_row(void *taker, size_t row, const double *values, grn_error *err)
{
    (void)err;
    network *net = taker;
    memcpy(net->cells + row * net->genes.count, values, net->genes.count * sizeof *values);
    return GRN_OK;
}

/* Rounding in the tool that wrote it does not give a matrix a direction; nor does a blank half. */
static bool is_asymmetric(double *cells, size_t n)
{
    enum { TILE = 32 };
    bool differs = false;
    for (size_t tile = 0; tile < n; tile += TILE)
        for (size_t j = tile; j < n; j++)
            for (size_t i = tile; i < tile + TILE && i < j; i++)
                differs |=
                    fabs(cells[i * n + j] - cells[j * n + i]) > 1e-6 * fabs(cells[i * n + j]);
    return differs;
}

static void fill_blanks(network *net)
{
    size_t n = net->genes.count;
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            double *cell = &net->cells[i * n + j];
            if (isnan(*cell))
                *cell = net->directed || isnan(net->cells[j * n + i]) ? 0 : net->cells[j * n + i];
        }
    }
}

grn_status read_text_matrix(grn_records *records, const grn_notes *notes, network *net,
                            grn_error *err)
{
    GRN_OR_RETURN(grn_square_header(records, &net->genes, err));
    if (net->genes.count == 0)
        GRN_OR_RETURN(name_headless(records, notes, &net->genes, err));
    size_t n = net->genes.count;
    if (n == 0)
        return GRN_OK;
    net->is_matrix = true;
    net->cells = grn_pool_alloc(&net->pool, n, n * sizeof *net->cells);
    net->rows_before = GRN_NEW(&net->pool, size_t, n + 1);
    GRN_OR_RETURN(grn_pool_status(&net->pool, err));
    for (size_t gene = 0; gene <= n; gene++)
        net->rows_before[gene] = gene;
    GRN_OR_RETURN(grn_square_rows(records, &net->genes, take_row, net, err));
    net->directed = is_asymmetric(net->cells, n);
    fill_blanks(net);
    return GRN_OK;
}
