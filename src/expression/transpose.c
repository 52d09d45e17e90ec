/* Turns matrices that were stored sample by sample, or in no order, into rows of genes. */
#include <stdlib.h>
#include <string.h>

#include "core/pool.h"
#include "core/sizes.h"
#include "core/sort.h"
#include "expression/builder.h"
#include "expression/pages.h"
#include "run/threads.h"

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

/* Leaves row_start[gene + 1] at the gene's start, from where place_band moves it to the end. */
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
    entry *entries;
    size_t next[BANDS + 1]; /* Once it is filled, where each band ends. */
} piece;

typedef struct {
    const grn_expression *data;
    uint32_t *gene_of; /* NULL if the data is to be transposed. */
    size_t count;
    grn_expression *fresh;
    int shift;     /* From a gene to its band. */
    piece *pieces; /* One for each thread. */
} placing;

static inline void take(piece *own, int shift, entry cell)
{
    own->entries[own->next[cell.gene >> shift]++] = cell;
}

/* `row` is at or before that of the first entry. Returns that of the last. */
static size_t fill_piece(const placing *work, span part, size_t row, piece *own)
{
    const grn_expression *data = work->data;
    const uint32_t *gene_of = work->gene_of ? work->gene_of : data->sample_of;
    piece filled = {own->entries, {0}};
    for (size_t i = part.begin; i < part.end; i++)
        filled.next[(gene_of[i] >> work->shift) + 1]++;
    for (size_t band = 0; band < BANDS; band++)
        filled.next[band + 1] += filled.next[band];
    for (size_t i = part.begin; i < part.end; i++) {
        while (!work->gene_of && data->row_start[row + 1] <= i)
            row++;
        take(&filled, work->shift,
             (entry){data->values[i], gene_of[i],
                     work->gene_of ? data->sample_of[i] : (uint32_t)row});
    }
    *own = filled;
    return row;
}

static void place_band(const piece *from, size_t band, const grn_expression *fresh)
{
    enum { AHEAD = 24 };
    const entry *end = from->entries + from->next[band];
    for (const entry *cell = from->entries + (band ? from->next[band - 1] : 0); cell < end;
         cell++) {
        size_t later = fresh->row_start[cell[end - cell > AHEAD ? AHEAD : 0].gene + 1];
        __builtin_prefetch(fresh->values + later + 8, 1);
        __builtin_prefetch(fresh->sample_of + later + 16, 1);
        size_t at = fresh->row_start[cell->gene + 1]++;
        fresh->values[at] = cell->value;
        fresh->sample_of[at] = cell->sample;
    }
}

/* Each thread fills a piece, and then places its own bands of all the pieces. */
static grn_status place_all(const team *ranks, void *state, grn_error *err)
{
    const placing *work = state;
    size_t n = (size_t)ranks->size, own = (size_t)ranks->rank, row = 0;
    for (size_t start = 0; start < work->count; start += n * PIECE) {
        size_t end = size_min(start + n * PIECE, work->count);
        span part = {size_min(start + own * PIECE, end), size_min(start + (own + 1) * PIECE, end)};
        row = fill_piece(work, part, row, &work->pieces[own]);
        GRN_OR_RETURN(team_agree(ranks, GRN_OK, err));
        grn_give_back_cells(work->data, part.begin, part.end);
        grn_give_back(work->gene_of, sizeof *work->gene_of, part.begin, part.end);
        for (size_t band = own; band < BANDS; band += n)
            for (size_t from = 0; from < n; from++)
                place_band(&work->pieces[from], band, work->fresh);
        GRN_OR_RETURN(team_agree(ranks, GRN_OK, err));
    }
    return GRN_OK;
}

static grn_status place_entries(placing *work, int n_threads, grn_error *err)
{
    enum { PIECES_A_THREAD = 8 };
    grn_status status;
    grn_pool pool = {0};
    size_t n = size_max(1, size_min((size_t)n_threads, work->count / PIECE / PIECES_A_THREAD));
    while (work->fresh->n_genes >> work->shift >= BANDS)
        work->shift++;
    GRN_OR_CLEANUP(lay_out_rows(work->fresh, work->gene_of ? work->gene_of : work->data->sample_of,
                                work->count, err));
    work->pieces = GRN_NEW(&pool, piece, n);
    for (size_t i = 0; work->pieces && i < n; i++)
        work->pieces[i].entries = GRN_NEW(&pool, entry, size_min(work->count, PIECE));
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    status = threads_run((int)n, place_all, work, err);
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

grn_status grn_expression_transpose(grn_expression *data, int n_threads, grn_error *err)
{
    grn_expression fresh = {.n_genes = data->n_samples, .n_samples = data->n_genes};
    placing work = {.data = data, .count = grn_expression_stored(data), .fresh = &fresh};
    grn_status status =
        data->row_start ? place_entries(&work, n_threads, err) : transpose_dense(data, &fresh, err);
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
    grn_status status = place_entries(&(placing){data, gene_of, count, &fresh, 0, NULL}, 1, err);
    if (status == GRN_OK)
        grn_replace_cells(data, &fresh);
    grn_expression_free(&fresh);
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
