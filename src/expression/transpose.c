/* Turns matrices that were stored sample by sample, or in no order, into rows of genes. */
#include <stdlib.h>
#include <string.h>

#include "core/pool.h"
#include "core/sizes.h"
#include "core/sort.h"
#include "expression/builder.h"
#include "expression/pages.h"

static grn_status transpose_dense(const grn_expression *data, grn_expression *fresh, grn_error *err)
{
    enum { BAND = 32 };
    size_t n_rows = data->n_genes, width = data->n_samples;
    GRN_OR_RETURN(grn_resize(&fresh->values, n_rows * width, sizeof(double), false, err));
    for (size_t top = 0; top < n_rows; top += BAND) {
        size_t bottom = top + BAND < n_rows ? top + BAND : n_rows;
        for (size_t column = 0; column < width; column++)
            for (size_t row = top; row < bottom; row++)
                fresh->values[column * n_rows + row] = data->values[row * width + column];
        grn_give_back_cells(data, top * width, bottom * width);
    }
    return GRN_OK;
}

/* Leaves row_start[gene + 1] at the gene's start, from where place_piece moves it to the end. */
static grn_status lay_out_rows(grn_expression *fresh, const uint32_t *gene_of, size_t count,
                               grn_error *err)
{
    GRN_OR_RETURN(grn_resize(&fresh->values, count, sizeof(double), false, err));
    GRN_OR_RETURN(grn_resize(&fresh->sample_of, count, sizeof(uint32_t), false, err));
    GRN_OR_RETURN(grn_resize(&fresh->row_start, fresh->n_genes + 2, sizeof(size_t), false, err));
    memset(fresh->row_start, 0, (fresh->n_genes + 2) * sizeof(size_t));
    for (size_t i = 0; i < count; i++)
        fresh->row_start[gene_of[i] + 2]++;
    for (size_t gene = 0; gene < fresh->n_genes; gene++)
        fresh->row_start[gene + 2] += fresh->row_start[gene + 1];
    return GRN_OK;
}

typedef struct {
    double value;
    uint32_t gene, sample;
} entry;

/* Entries go to their places a piece at a time, and in a piece, one band of genes after another.
 * Writing to every gene's row at once would miss the caches each time. */
enum { PIECE = 1 << 20, BANDS = 128 };

typedef struct {
    entry *banded;
    size_t next[BANDS + 1];
    int shift; /* From a gene to its band. */
} placer;

static grn_status begin_placing(placer *work, size_t n_genes, size_t count, grn_pool *pool,
                                grn_error *err)
{
    *work = (placer){.banded = GRN_NEW(pool, entry, size_min(count, PIECE))};
    while (n_genes >> work->shift >= BANDS)
        work->shift++;
    return grn_pool_status(pool, err);
}

static void begin_piece(placer *work, const uint32_t *gene_of, size_t count)
{
    memset(work->next, 0, sizeof work->next);
    for (size_t i = 0; i < count; i++)
        work->next[(gene_of[i] >> work->shift) + 1]++;
    for (size_t band = 0; band < BANDS; band++)
        work->next[band + 1] += work->next[band];
}

static inline void take(placer *work, entry cell)
{
    work->banded[work->next[cell.gene >> work->shift]++] = cell;
}

static void place_piece(const placer *work, const grn_expression *fresh)
{
    for (const entry *cell = work->banded; cell < work->banded + work->next[BANDS]; cell++) {
        size_t at = fresh->row_start[cell->gene + 1]++;
        fresh->values[at] = cell->value;
        fresh->sample_of[at] = cell->sample;
    }
}

static grn_status transpose_sparse(const grn_expression *data, grn_expression *fresh,
                                   grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    placer work;
    size_t count = grn_expression_stored(data);
    GRN_OR_CLEANUP(lay_out_rows(fresh, data->sample_of, count, err));
    GRN_OR_CLEANUP(begin_placing(&work, fresh->n_genes, count, &pool, err));
    for (size_t start = 0, row = 0; start < count; start += PIECE) {
        size_t end = size_min(start + PIECE, count);
        begin_piece(&work, data->sample_of + start, end - start);
        for (size_t i = start; i < end; i++) {
            while (data->row_start[row + 1] <= i)
                row++;
            take(&work, (entry){data->values[i], data->sample_of[i], (uint32_t)row});
        }
        grn_give_back_cells(data, start, end);
        place_piece(&work, fresh);
    }
cleanup:
    grn_pool_free(&pool);
    return status;
}

void grn_expression_swap_names(grn_expression *data)
{
    grn_expression old = *data;
    data->genes = old.samples;
    data->samples = old.genes;
    data->gene_table = old.sample_table;
    data->sample_table = old.gene_table;
}

grn_status grn_expression_transpose(grn_expression *data, grn_error *err)
{
    grn_expression fresh = {.n_genes = data->n_samples, .n_samples = data->n_genes};
    grn_status status = (data->row_start ? transpose_sparse : transpose_dense)(data, &fresh, err);
    if (status == GRN_OK) {
        grn_replace_cells(data, &fresh);
        grn_expression_swap_names(data);
    }
    grn_expression_free(&fresh);
    return status;
}

grn_status grn_expression_group(grn_expression *data, uint32_t *gene_of, size_t count,
                                grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    placer work;
    grn_expression fresh = {.n_genes = data->n_genes, .n_samples = data->n_samples};
    GRN_OR_CLEANUP(lay_out_rows(&fresh, gene_of, count, err));
    GRN_OR_CLEANUP(begin_placing(&work, fresh.n_genes, count, &pool, err));
    for (size_t start = 0; start < count; start += PIECE) {
        size_t end = size_min(start + PIECE, count);
        begin_piece(&work, gene_of + start, end - start);
        for (size_t i = start; i < end; i++)
            take(&work, (entry){data->values[i], gene_of[i], data->sample_of[i]});
        grn_give_back_cells(data, start, end);
        grn_give_back(gene_of, sizeof *gene_of, start, end);
        place_piece(&work, &fresh);
    }
    grn_replace_cells(data, &fresh);
cleanup:
    grn_expression_free(&fresh);
    grn_pool_free(&pool);
    return status;
}

static bool is_ascending(grn_gene_cells cells)
{
    bool ascending = true;
    for (size_t i = 1; i < cells.count; i++)
        ascending &= grn_cell_sample(cells, i - 1) < grn_cell_sample(cells, i);
    return ascending;
}

typedef struct {
    grn_keyed *sorted;
    double *values;
    uint32_t *sample_of;
} cell_sorter;

static grn_gene_cells sorted_cells(void *state, const grn_expression *data, size_t gene)
{
    const cell_sorter *room = state;
    grn_gene_cells cells = grn_expression_cells(data, gene);
    for (size_t i = 0; i < cells.count; i++)
        room->sorted[i] = (grn_keyed){.key = grn_cell_sample(cells, i), .item = (uint32_t)i};
    grn_sort_keyed(room->sorted, cells.count, room->sorted + cells.count);
    size_t count = 0;
    for (size_t i = 0; i < cells.count; i++) {
        if (i == 0 || room->sorted[i].key != room->sorted[i - 1].key) {
            room->sample_of[count] = (uint32_t)room->sorted[i].key;
            room->values[count++] = 0;
        }
        room->values[count - 1] += cells.values[room->sorted[i].item];
    }
    return (grn_gene_cells){count, room->values, room->sample_of};
}

grn_status grn_expression_tidy(grn_expression *data, grn_error *err)
{
    bool is_tidy = true;
    size_t longest = 0;
    for (size_t gene = 0; gene < data->n_genes; gene++) {
        grn_gene_cells cells = grn_expression_cells(data, gene);
        is_tidy = is_tidy && is_ascending(cells);
        longest = cells.count > longest ? cells.count : longest;
    }
    if (is_tidy)
        return grn_expression_settle(data, err);
    grn_pool pool = {0};
    cell_sorter room = {GRN_NEW(&pool, grn_keyed, 2 * longest), GRN_NEW(&pool, double, longest),
                        GRN_NEW(&pool, uint32_t, longest)};
    grn_status status = grn_pool_status(&pool, err);
    if (status == GRN_OK)
        status = grn_expression_rewrite(data, NULL, sorted_cells, &room, err);
    grn_pool_free(&pool);
    return status;
}
