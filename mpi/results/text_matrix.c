/* Matrices in text: square, or regulators by targets either way round. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/format.h"
#include "results/list_layout.h"
#include "results/readers.h"

enum { FEWEST_COLUMNS = 4 }; /* Fewer are a list of numbered genes. */
enum { WIDEST_LIST = 8 };    /* Of those whose targets are numbers. */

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

/* As it stands in the file. */
typedef struct {
    grn_names rows, columns;
    double *cells;
    size_t capacity;
} sheet;

static grn_status take_row(void *taker, size_t row, const double *values, grn_error *err)
{
    sheet *read = taker;
    size_t width = read->columns.count;
    GRN_OR_RETURN(
        grn_reserve(&read->cells, &read->capacity, (row + 1) * width, sizeof *values, err));
    memcpy(read->cells + row * width, values, width * sizeof *values);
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
    for (size_t i = 0; i < net->rows_before[n]; i++) {
        for (size_t j = 0; j < n; j++) {
            double *cell = &net->cells[i * n + j];
            if (isnan(*cell))
                *cell = net->directed || isnan(net->cells[j * n + i]) ? 0 : net->cells[j * n + i];
        }
    }
}

typedef enum { FROM_UNSAID, FROM_ROWS, FROM_COLUMNS } heading_way;

static heading_way way_said(const char *columns)
{
    if (columns && strcasecmp(columns, "rows,columns") == 0)
        return FROM_ROWS;
    return columns && strcasecmp(columns, "columns,rows") == 0 ? FROM_COLUMNS : FROM_UNSAID;
}

/* How many rows are named in the header, and how many of those in their own place. */
static size_t count_shared(const sheet *read, size_t *n_in_place)
{
    size_t n_shared = *n_in_place = 0;
    for (size_t row = 0; row < read->rows.count; row++) {
        size_t column = grn_names_find(&read->columns, grn_names_at(&read->rows, row), SIZE_MAX);
        n_shared += column != GRN_NOT_FOUND;
        *n_in_place += column == row;
    }
    return n_shared;
}

static bool holds_only_signs(const sheet *read)
{
    for (size_t i = 0; i < read->rows.count * read->columns.count; i++)
        if (fabs(read->cells[i]) > 0 && fabs(read->cells[i]) != 1)
            return false;
    return true;
}

/* Tools disagree on which side the regulators take, but they are the fewer. */
static grn_status guess_way(const sheet *read, const network_reading *reading, const char *path,
                            heading_way *way, grn_error *err)
{
    size_t n_in_place, n_shared = count_shared(read, &n_in_place);
    size_t height = read->rows.count, width = read->columns.count;
    const char *doubt = NULL;
    if (n_shared == 0 && !holds_only_signs(read))
        doubt = "its rows and columns share no gene, so it seems neither an edge list nor a matrix "
                "of edges";
    else if (n_in_place == height)
        doubt = "not square, and perhaps cut short";
    else if (height == width)
        doubt = "its rows and columns name other genes, and as many";
    if (doubt && reading->option)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: %s. If it is regulators by targets, say --%s rows,columns, or for "
                        "targets by regulators, columns,rows",
                        path, doubt, reading->option);
    if (doubt)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: %s; give an edge list", path, doubt);
    *way = height < width ? FROM_ROWS : FROM_COLUMNS;
    grn_note(reading->notes, "%s: its %s %s are taken as the regulators of its %s %s%s%s%s", path,
             grn_describe_count(height < width ? height : width).text,
             height < width ? "rows" : "columns",
             grn_describe_count(height < width ? width : height).text,
             height < width ? "columns" : "rows", reading->option ? "; --" : "",
             reading->option ? reading->option : "",
             !reading->option ? ""
             : height < width ? " columns,rows changes that"
                              : " rows,columns changes that");
    return GRN_OK;
}

/* The genes are the targets, and then the sources that are not among them. */
static grn_status name_genes(const grn_names *sources, const grn_names *targets, network *net,
                             grn_error *err)
{
    for (size_t i = 0; i < targets->count + sources->count; i++) {
        const char *name = i < targets->count ? grn_names_at(targets, i)
                                              : grn_names_at(sources, i - targets->count);
        if (grn_names_find(&net->genes, name, SIZE_MAX) == GRN_NOT_FOUND)
            GRN_OR_RETURN(grn_names_add(&net->genes, name, SIZE_MAX, err));
    }
    size_t n = net->genes.count;
    bool *regulates = GRN_NEW(&net->pool, bool, n);
    net->rows_before = GRN_NEW(&net->pool, size_t, n + 1);
    GRN_OR_RETURN(grn_pool_status(&net->pool, err));
    for (size_t gene = 0; gene < n; gene++) {
        regulates[gene] =
            grn_names_find(sources, grn_names_at(&net->genes, gene), SIZE_MAX) != GRN_NOT_FOUND;
        net->rows_before[gene + 1] = net->rows_before[gene] + regulates[gene];
    }
    net->is_regulator = sources->count < n ? regulates : NULL;
    return GRN_OK;
}

static grn_status arrange(sheet *read, heading_way way, network *net, grn_error *err)
{
    bool turns = way == FROM_COLUMNS;
    const grn_names *sources = turns ? &read->columns : &read->rows;
    const grn_names *targets = turns ? &read->rows : &read->columns;
    GRN_OR_RETURN(name_genes(sources, targets, net, err));
    size_t n_in_place, n = net->genes.count, width = read->columns.count;
    count_shared(read, &n_in_place);
    if (!turns && n_in_place == sources->count) {
        net->cells = read->cells;
        read->cells = NULL;
        return GRN_OK;
    }
    net->cells = calloc(sources->count * n + 1, sizeof *net->cells);
    if (!net->cells)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "%s: out of memory", net->path);
    for (size_t s = 0; s < sources->count; s++) {
        size_t gene = grn_names_find(&net->genes, grn_names_at(sources, s), SIZE_MAX);
        double *row = net->cells + net->rows_before[gene] * n;
        for (size_t t = 0; t < targets->count; t++)
            row[t] = read->cells[turns ? t * width + s : s * width + t];
    }
    return GRN_OK;
}

static grn_status take_sheet(sheet *read, const network_reading *reading, network *net,
                             grn_error *err)
{
    heading_way way = way_said(reading->columns);
    size_t n_in_place, width = read->columns.count;
    bool is_square = read->rows.count == width && count_shared(read, &n_in_place) == width;
    if (!is_square && way == FROM_UNSAID)
        GRN_OR_RETURN(guess_way(read, reading, net->path, &way, err));
    GRN_OR_RETURN(arrange(read, way, net, err));
    net->is_matrix = true;
    net->directed = !is_square || is_asymmetric(net->cells, width);
    if (net->directed && way == FROM_UNSAID)
        grn_note(reading->notes, "%s is not symmetric: edges are taken to go from rows to columns",
                 net->path);
    fill_blanks(net);
    return GRN_OK;
}

/* A matrix too may have a heading such as "target", in its corner, or the genes TF and TG. */
static grn_status is_headed_as_list(grn_records *records, bool *is_list, grn_error *err)
{
    grn_records_mark(records);
    grn_status status = grn_records_next(records, err);
    *is_list = status == GRN_OK && records->n_fields <= WIDEST_LIST && list_names_genes(records);
    grn_records_rewind(records);
    return status;
}

static grn_status name_columns(grn_records *records, const network_reading *reading,
                               grn_names *columns, grn_error *err)
{
    bool is_list, is_said = way_said(reading->columns) != FROM_UNSAID;
    if (reading->columns && !is_said && !reading->spares_own)
        return GRN_OK;
    GRN_OR_RETURN(is_headed_as_list(records, &is_list, err));
    is_list = !is_said && (reading->columns || is_list);
    GRN_OR_RETURN((is_list ? grn_square_header : grn_matrix_header)(records, columns, err));
    return columns->count ? GRN_OK : name_headless(records, reading->notes, columns, err);
}

grn_status read_text_matrix(grn_records *records, const network_reading *reading, network *net,
                            grn_error *err)
{
    grn_status status;
    sheet read = {0};
    GRN_OR_CLEANUP(name_columns(records, reading, &read.columns, err));
    if (read.columns.count > 0) {
        GRN_OR_CLEANUP(grn_matrix_rows(records, &read.columns, &read.rows, take_row, &read, err));
        status = take_sheet(&read, reading, net, err);
    }
cleanup:
    grn_names_free(&read.rows);
    grn_names_free(&read.columns);
    free(read.cells);
    return status;
}
