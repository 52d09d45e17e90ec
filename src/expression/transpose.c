/* Turns matrices that were stored sample by sample, or in no order, into rows of genes. */
#include <stdlib.h>
#include <string.h>

#include "core/pool.h"
#include "core/sizes.h"
#include "core/sort.h"
#include "expression/builder.h"
#include "expression/dealer.h"
#include "expression/pages.h"
#include "expression/passes.h"

enum { BAND = 32 };

typedef struct {
    const grn_expression *data;
    double *turned;
    span rows;
    size_t columns_a_task;
} turning;

static void turn_columns(void *state, task own)
{
    const turning *work = state;
    const double *values = work->data->values;
    size_t n_rows = work->data->n_genes, width = work->data->n_samples;
    size_t left = own.index * work->columns_a_task,
           right = size_min(left + work->columns_a_task, width);
    for (size_t top = work->rows.begin; top < work->rows.end; top += BAND)
        for (size_t column = left; column < right; column++)
            for (size_t row = top; row < size_min(top + BAND, work->rows.end); row++)
                work->turned[column * n_rows + row] = values[row * width + column];
}

static grn_status transpose_dense(const grn_expression *data, grn_expression *fresh, grn_error *err)
{
    size_t n_rows = data->n_genes, width = data->n_samples;
    size_t step = round_up(1 + GRN_BATCH / (width + 1), BAND);
    GRN_OR_RETURN(grn_resize(&fresh->values, n_rows * width, sizeof(double), false, err));
    for (size_t top = 0; top < n_rows; top += step) {
        turning work = {data, fresh->values, {top, size_min(top + step, n_rows)}, 0};
        work.columns_a_task = 1 + GRN_STRETCH / (work.rows.end - top);
        tasks_run(data->n_threads, divide_up(width, work.columns_a_task), turn_columns, &work);
        grn_give_back_cells(data, top * width, work.rows.end * width);
    }
    return GRN_OK;
}

static grn_batch batch_from(grn_batch all, size_t first)
{
    all.entries = (span){first, size_min(first + GRN_BATCH, all.entries.end)};
    all.values += first;
    all.indices += first;
    all.line_of = all.line_of ? all.line_of + first : NULL;
    return all;
}

/* Gives back the memory of what has been dealt. */
static grn_status deal_all(const grn_expression *data, grn_batch all, grn_expression *fresh,
                           grn_error *err)
{
    grn_status status;
    grn_dealer dealer = {.data = fresh};
    size_t count = all.entries.end;
    fresh->n_threads = data->n_threads;
    GRN_OR_CLEANUP(grn_dealer_begin(&dealer, size_min(count, GRN_BATCH), err));
    grn_dealer_count(&dealer, &all);
    GRN_OR_CLEANUP(grn_dealer_lay_out(&dealer, 0, false, err));
    for (size_t first = 0; first < count; first += GRN_BATCH) {
        grn_batch batch = batch_from(all, first);
        grn_dealer_deal(&dealer, &batch);
        grn_give_back_cells(data, first, batch.entries.end);
        grn_give_back((void *)all.line_of, sizeof *all.line_of, first, batch.entries.end);
    }
cleanup:
    grn_pool_free(&dealer.pool);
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
    grn_batch all = {{0, grn_expression_stored(data)},
                     data->values,
                     data->sample_of,
                     .starts = data->row_start,
                     .n_lines = data->n_genes};
    grn_status status =
        data->row_start ? deal_all(data, all, &fresh, err) : transpose_dense(data, &fresh, err);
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
    grn_expression fresh = {.n_genes = data->n_genes, .n_samples = data->n_samples};
    grn_batch all = {{0, count}, data->values, data->sample_of, gene_of, .by_gene = true};
    grn_status status = deal_all(data, all, &fresh, err);
    if (status == GRN_OK)
        grn_replace_cells(data, &fresh);
    grn_expression_free(&fresh);
    return status;
}

static void check_order(void *is_tidy, const grn_expression *data, size_t gene, task own)
{
    (void)own;
    grn_gene_cells cells = grn_expression_cells(data, gene);
    unsigned n_falls = 0;
    for (size_t i = 1; cells.sample_of && i < cells.count; i++)
        n_falls |= cells.sample_of[i - 1] >= cells.sample_of[i];
    if (n_falls)
        *(_Atomic bool *)is_tidy = false;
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
    _Atomic bool is_tidy = true;
    grn_each_gene(data, check_order, (void *)&is_tidy);
    if (is_tidy)
        return grn_expression_settle(data, err);
    size_t longest = 0;
    for (size_t gene = 0; gene < data->n_genes; gene++)
        longest = size_max(longest, grn_expression_cells(data, gene).count);
    grn_pool pool = {0};
    cell_sorter room = {GRN_NEW(&pool, grn_keyed, 2 * longest), GRN_NEW(&pool, double, longest),
                        GRN_NEW(&pool, uint32_t, longest)};
    grn_status status = grn_pool_status(&pool, err);
    if (status == GRN_OK)
        status = grn_expression_rewrite(data, NULL, sorted_cells, &room, err);
    grn_pool_free(&pool);
    return status;
}
