#include "expression/builder.h"

#include <stdlib.h>
#include <string.h>

#include "core/format.h"
#include "core/pool.h"
#include "expression/columns.h"
#include "expression/design.h"
#include "expression/packed.h"
#include "expression/pages.h"
#include "expression/passes.h"
#include "grapnel/samples.h"

static size_t count_nonzero(const double *values, size_t count)
{
    size_t nonzero = 0;
    for (size_t i = 0; i < count; i++)
        nonzero += values[i] != 0;
    return nonzero;
}

static bool should_be_sparse(size_t n_nonzero, size_t n_cells)
{
    return n_nonzero <= n_cells / 4;
}

static grn_status make_room(grn_builder *builder, size_t count, grn_error *err)
{
    grn_expression *data = builder->data;
    GRN_OR_RETURN(grn_check_room(count, data->row_start, builder->max_bytes, err));
    if (count <= builder->capacity && data->values)
        return GRN_OK;
    builder->capacity = count > builder->capacity * 3 / 2 ? count : builder->capacity * 3 / 2;
    GRN_OR_RETURN(grn_resize(&data->values, builder->capacity, sizeof(double), true, err));
    if (data->row_start)
        GRN_OR_RETURN(grn_resize(&data->sample_of, builder->capacity, sizeof(uint32_t), true, err));
    return GRN_OK;
}

static grn_status append_dense(grn_builder *builder, grn_gene_cells cells, grn_error *err)
{
    grn_expression *data = builder->data;
    GRN_OR_RETURN(make_room(builder, (data->n_genes + 1) * data->n_samples, err));
    double *row = data->values + data->n_genes++ * data->n_samples;
    if (cells.sample_of)
        memset(row, 0, data->n_samples * sizeof *row);
    for (size_t i = 0; i < cells.count; i++) /* Adding 0 turns -0 into 0. */
        row[grn_cell_sample(cells, i)] = cells.values[i] + 0.0;
    return GRN_OK;
}

static grn_status append_sparse(grn_builder *builder, grn_gene_cells cells, grn_error *err)
{
    grn_expression *data = builder->data;
    size_t end = data->row_start[data->n_genes];
    GRN_OR_RETURN(grn_reserve(&data->row_start, &builder->row_capacity, data->n_genes + 2,
                              sizeof(size_t), err));
    GRN_OR_RETURN(make_room(builder, end + cells.count, err));
    for (size_t i = 0; i < cells.count; i++) {
        data->values[end] = cells.values[i];
        data->sample_of[end] = (uint32_t)grn_cell_sample(cells, i);
        end += cells.values[i] != 0;
    }
    data->row_start[++data->n_genes] = end;
    return GRN_OK;
}

static grn_status append(grn_builder *builder, grn_gene_cells cells, grn_error *err)
{
    return (builder->data->row_start ? append_sparse : append_dense)(builder, cells, err);
}

/* Copies the genes so far into the form that suits them. */
static grn_status change_form(grn_builder *builder, bool sparse, grn_error *err)
{
    grn_status status;
    grn_expression *data = builder->data, fresh = {.n_samples = data->n_samples};
    grn_builder copy = {.data = &fresh, .max_bytes = builder->max_bytes};
    if (sparse) {
        GRN_OR_CLEANUP(grn_reserve(&fresh.row_start, &copy.row_capacity, 1, sizeof(size_t), err));
        fresh.row_start[0] = 0;
    }
    GRN_OR_CLEANUP(
        make_room(&copy, sparse ? builder->n_nonzero : data->n_genes * data->n_samples, err));
    for (size_t gene = 0; gene < data->n_genes; gene++) {
        GRN_OR_CLEANUP(append(&copy, grn_expression_cells(data, gene), err));
        grn_give_back_cells(data, grn_cells_before(data, gene), grn_cells_before(data, gene + 1));
    }
    grn_replace_cells(data, &fresh);
    builder->capacity = copy.capacity;
    builder->row_capacity = copy.row_capacity;
cleanup:
    grn_expression_free(&fresh);
    return status;
}

static grn_status review_form(grn_builder *builder, grn_error *err)
{
    const grn_expression *data = builder->data;
    bool sparse = should_be_sparse(builder->n_nonzero, data->n_genes * data->n_samples);
    bool fits = sparse ? data->row_start && grn_expression_stored(data) == builder->n_nonzero
                       : !data->row_start;
    return fits ? GRN_OK : change_form(builder, sparse, err);
}

static grn_status check_rows(const grn_builder *builder, size_t count, grn_error *err)
{
    if (builder->data->n_genes + count > GRN_LONGEST_AXIS)
        return GRN_FAIL(err, GRN_ERR_INPUT, "more rows than the limit of %s",
                        grn_describe_count(GRN_LONGEST_AXIS).text);
    return GRN_OK;
}

static grn_status review_at_times(grn_builder *builder, grn_error *err)
{
    if (builder->data->n_genes < builder->next_review)
        return GRN_OK;
    builder->next_review = 2 * builder->data->n_genes;
    return review_form(builder, err);
}

grn_status grn_builder_add(grn_builder *builder, grn_gene_cells cells, grn_error *err)
{
    GRN_OR_RETURN(check_rows(builder, 1, err));
    GRN_OR_RETURN(append(builder, cells, err));
    builder->n_nonzero += count_nonzero(cells.values, cells.count);
    return review_at_times(builder, err);
}

static void count_row(void *counts, const grn_expression *rows, size_t row, task own)
{
    (void)own;
    ((size_t *)counts)[row] =
        count_nonzero(grn_expression_cells(rows, row).values, rows->n_samples);
}

static void copy_row(void *state, const grn_expression *rows, size_t row, task own)
{
    (void)own;
    const grn_expression *data = state;
    const double *from = grn_expression_cells(rows, row).values;
    size_t at = grn_cells_before(data, data->n_genes + row),
           end = grn_cells_before(data, data->n_genes + row + 1);
    double *values = data->values;
    for (size_t i = 0; !data->row_start && at + i < end; i++)
        values[at + i] = from[i] + 0.0;
    for (uint32_t i = 0, *sample_of = data->sample_of; data->row_start && at < end; i++) {
        values[at] = from[i];
        sample_of[at] = i;
        at += from[i] != 0;
    }
}

grn_status grn_builder_add_rows(grn_builder *builder, const double *rows, size_t count,
                                grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_expression *data = builder->data;
    if (count > 0 && data->n_genes == 0) { /* One row chooses the form to start in. */
        GRN_OR_RETURN(grn_builder_add(builder, (grn_gene_cells){data->n_samples, rows, NULL}, err));
        rows += data->n_samples;
        count--;
    }
    grn_expression added = {count, data->n_samples, .values = (double *)rows,
                            .n_threads = data->n_threads};
    size_t *counts = GRN_NEW(&pool, size_t, count), first = data->n_genes;
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(check_rows(builder, count, err));
    if (data->row_start)
        GRN_OR_CLEANUP(grn_reserve(&data->row_start, &builder->row_capacity, first + count + 1,
                                   sizeof(size_t), err));
    grn_each_gene(&added, count_row, counts);
    for (size_t i = 0; i < count; i++) {
        builder->n_nonzero += counts[i];
        if (data->row_start)
            data->row_start[first + i + 1] = data->row_start[first + i] + counts[i];
    }
    GRN_OR_CLEANUP(make_room(builder, grn_cells_before(data, first + count), err));
    grn_each_gene(&added, copy_row, data);
    data->n_genes += count;
    status = review_at_times(builder, err);
cleanup:
    grn_pool_free(&pool);
    return status;
}

grn_status grn_builder_finish(grn_builder *builder, grn_error *err)
{
    return review_form(builder, err);
}

grn_status grn_expression_reserve(grn_expression *data, size_t count, double max_bytes,
                                  grn_error *err)
{
    GRN_OR_RETURN(grn_resize(&data->row_start, data->n_genes + 1, sizeof(size_t), true, err));
    return make_room(&(grn_builder){.data = data, .max_bytes = max_bytes}, count, err);
}

static grn_status rebuild(grn_expression *data, const bool *keep, grn_rewriter rewrite, void *state,
                          grn_error *err)
{
    grn_status status;
    grn_expression fresh = {.n_samples = data->n_samples};
    grn_builder builder = {.data = &fresh};
    for (size_t gene = 0; gene < data->n_genes; gene++) {
        if (!keep || keep[gene])
            GRN_OR_CLEANUP(grn_builder_add(&builder, rewrite(state, data, gene), err));
        grn_give_back_cells(data, grn_cells_before(data, gene), grn_cells_before(data, gene + 1));
    }
    GRN_OR_CLEANUP(grn_builder_finish(&builder, err));
    grn_replace_cells(data, &fresh);
cleanup:
    grn_expression_free(&fresh);
    return status;
}

static void unpack_gene(void *state, const grn_expression *data, size_t gene, task own)
{
    (void)own;
    const grn_expression *fresh = state;
    if (!fresh->row_start) {
        grn_expression_row(data, gene, fresh->values + gene * data->n_samples);
        return;
    }
    grn_gene_cells cells = grn_expression_cells(data, gene);
    memcpy(fresh->values + data->row_start[gene], cells.values, cells.count * sizeof(double));
    memcpy(fresh->sample_of + data->row_start[gene], cells.sample_of,
           cells.count * sizeof(uint32_t));
}

grn_status grn_expression_unpack(grn_expression *data, grn_error *err)
{
    if (!data->packed)
        return GRN_OK;
    grn_status status;
    grn_expression fresh = {.n_genes = data->n_genes, .n_samples = data->n_samples};
    size_t stored = grn_expression_stored(data), n_cells = data->n_genes * data->n_samples;
    if (should_be_sparse(stored, n_cells)) {
        GRN_OR_CLEANUP(grn_expression_reserve(&fresh, stored, 0, err));
        memcpy(fresh.row_start, data->row_start, (data->n_genes + 1) * sizeof(size_t));
    } else {
        GRN_OR_CLEANUP(grn_resize(&fresh.values, n_cells, sizeof(double), true, err));
    }
    grn_each_gene(data, unpack_gene, &fresh);
    grn_replace_cells(data, &fresh);
cleanup:
    grn_expression_free(&fresh);
    return status;
}

/* Packed data passes for sparse, so it may not stay where a plain matrix would be dense. */
static grn_status review_packing(grn_expression *data, grn_error *err)
{
    return should_be_sparse(grn_expression_stored(data), data->n_genes * data->n_samples)
               ? GRN_OK
               : grn_expression_unpack(data, err);
}

typedef struct {
    const double *values;
    _Atomic size_t n_nonzero;
} census;

static void count_stretch(void *state, span items, task own)
{
    (void)own;
    census *cells = state;
    cells->n_nonzero += count_nonzero(cells->values + items.begin, items.end - items.begin);
}

grn_status grn_expression_settle(grn_expression *data, grn_error *err)
{
    if (data->packed)
        return review_packing(data, err);
    census cells = {data->values, 0};
    grn_each_stretch(data, grn_expression_stored(data), count_stretch, &cells);
    return review_form(&(grn_builder){.data = data, .n_nonzero = cells.n_nonzero}, err);
}

grn_status grn_expression_rewrite(grn_expression *data, const bool *keep, grn_rewriter rewrite,
                                  void *state, grn_error *err)
{
    if (keep && !memchr(keep, false, data->n_genes))
        keep = NULL;
    if (keep && data->packed && !rewrite) {
        grn_packed_keep_genes(data, keep);
        GRN_OR_RETURN(review_packing(data, err));
    } else if (rewrite) {
        GRN_OR_RETURN(rebuild(data, keep, rewrite, state, err));
    } else if (keep) {
        GRN_OR_RETURN(grn_expression_cut(data, keep, NULL, 0, err));
    }
    if (!keep)
        return GRN_OK;
    GRN_OR_RETURN(grn_frame_keep(&data->gene_table, keep, err));
    return grn_names_keep(&data->genes, keep, err);
}

typedef struct {
    const bool *keep;
    uint32_t *new_index, *sample_of;
    double *values;
    size_t n_kept;
} sample_subset;

static grn_gene_cells cells_in_subset(const sample_subset *subset, const grn_expression *data,
                                      size_t gene)
{
    grn_gene_cells cells = grn_expression_cells(data, gene);
    size_t count = 0;
    for (size_t i = 0; i < cells.count; i++) {
        size_t sample = grn_cell_sample(cells, i);
        subset->values[count] = cells.values[i];
        subset->sample_of[count] = subset->new_index[sample];
        count += subset->keep[sample];
    }
    return (grn_gene_cells){count, subset->values, subset->sample_of};
}

static grn_status plan_subset(grn_pool *pool, size_t n, const bool *keep, sample_subset *subset,
                              grn_error *err)
{
    *subset = (sample_subset){keep, GRN_NEW(pool, uint32_t, n), GRN_NEW(pool, uint32_t, n),
                              GRN_NEW(pool, double, n), 0};
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t sample = 0; sample < n; subset->n_kept += keep[sample++])
        subset->new_index[sample] = keep[sample] ? (uint32_t)subset->n_kept : GRN_NO_LEVEL;
    return GRN_OK;
}

grn_status grn_expression_keep_cells(grn_expression *data, const bool *keep, grn_error *err)
{
    if (!memchr(keep, false, data->n_samples))
        return GRN_OK;
    grn_status status;
    grn_pool pool = {0};
    sample_subset subset;
    GRN_OR_CLEANUP(plan_subset(&pool, data->n_samples, keep, &subset, err));
    if (data->packed) {
        GRN_OR_CLEANUP(grn_packed_keep_samples(data, subset.new_index, subset.n_kept, err));
        GRN_OR_CLEANUP(review_packing(data, err));
    } else {
        GRN_OR_CLEANUP(grn_expression_cut(data, NULL, subset.new_index, subset.n_kept, err));
    }
cleanup:
    grn_pool_free(&pool);
    return status;
}

grn_status grn_expression_keep_samples(grn_expression *data, const bool *keep, grn_error *err)
{
    if (!memchr(keep, false, data->n_samples))
        return GRN_OK;
    GRN_OR_RETURN(grn_names_keep(&data->samples, keep, err));
    GRN_OR_RETURN(grn_frame_keep(&data->sample_table, keep, err));
    if (data->design) {
        grn_design *part;
        GRN_OR_RETURN(grn_design_subset(data->design, keep, &part, err));
        free(data->design);
        data->design = part;
    }
    return grn_expression_keep_cells(data, keep, err);
}

grn_status grn_expression_copy_names(const grn_expression *data, const bool *keep,
                                     grn_expression *subset, grn_error *err)
{
    GRN_OR_RETURN(grn_names_copy(&data->genes, NULL, &subset->genes, err));
    GRN_OR_RETURN(grn_names_copy(&data->samples, keep, &subset->samples, err));
    GRN_OR_RETURN(grn_names_copy(&data->genes_read, NULL, &subset->genes_read, err));
    GRN_OR_RETURN(grn_names_copy(&data->labels, NULL, &subset->labels, err));
    GRN_OR_RETURN(grn_frame_copy(&data->gene_table, NULL, &subset->gene_table, err));
    if (data->design)
        GRN_OR_RETURN(grn_design_subset(data->design, keep, &subset->design, err));
    return grn_frame_copy(&data->sample_table, keep, &subset->sample_table, err);
}

grn_status grn_expression_subset(const grn_expression *data, const bool *keep,
                                 grn_expression *subset, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    sample_subset chosen;
    grn_builder builder = {.data = subset};
    *subset = (grn_expression){.is_levels = data->is_levels};
    GRN_OR_CLEANUP(plan_subset(&pool, data->n_samples, keep, &chosen, err));
    subset->n_samples = chosen.n_kept;
    for (size_t gene = 0; gene < data->n_genes; gene++)
        GRN_OR_CLEANUP(grn_builder_add(&builder, cells_in_subset(&chosen, data, gene), err));
    GRN_OR_CLEANUP(grn_builder_finish(&builder, err));
    GRN_OR_CLEANUP(grn_expression_copy_names(data, keep, subset, err));
cleanup:
    grn_pool_free(&pool);
    return status;
}

/* One gene's cells, with a stretch of the arrays for each part. */
typedef struct {
    const uint32_t *part_of;
    uint32_t *new_index, *sample_of;
    double *values;
    size_t *start, *end;
} cell_dealer;

static void deal_cells(const cell_dealer *dealer, grn_gene_cells cells, size_t n_parts)
{
    memcpy(dealer->end, dealer->start, n_parts * sizeof *dealer->end);
    for (size_t i = 0; i < cells.count; i++) {
        size_t sample = grn_cell_sample(cells, i);
        if (dealer->part_of[sample] == GRN_NO_LEVEL)
            continue;
        size_t at = dealer->end[dealer->part_of[sample]]++;
        dealer->values[at] = cells.values[i];
        dealer->sample_of[at] = dealer->new_index[sample];
    }
}

grn_status grn_expression_split(grn_expression *data, const uint32_t *part_of, size_t n_parts,
                                grn_expression *parts, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t n = data->n_samples;
    grn_builder *builders = GRN_NEW(&pool, grn_builder, n_parts);
    cell_dealer dealer = {part_of,
                          GRN_NEW(&pool, uint32_t, n),
                          GRN_NEW(&pool, uint32_t, n),
                          GRN_NEW(&pool, double, n),
                          GRN_NEW(&pool, size_t, n_parts + 1),
                          GRN_NEW(&pool, size_t, n_parts)};
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (size_t sample = 0; sample < n; sample++)
        if (part_of[sample] != GRN_NO_LEVEL)
            dealer.new_index[sample] = (uint32_t)parts[part_of[sample]].n_samples++;
    for (size_t part = 0; part < n_parts; part++) {
        builders[part].data = &parts[part];
        dealer.start[part + 1] = dealer.start[part] + parts[part].n_samples;
    }
    for (size_t gene = 0; gene < data->n_genes; gene++) {
        deal_cells(&dealer, grn_expression_cells(data, gene), n_parts);
        for (size_t part = 0; part < n_parts; part++) {
            size_t at = dealer.start[part];
            grn_gene_cells cells = {dealer.end[part] - at, dealer.values + at,
                                    dealer.sample_of + at};
            GRN_OR_CLEANUP(grn_builder_add(&builders[part], cells, err));
        }
        grn_give_back_cells(data, grn_cells_before(data, gene), grn_cells_before(data, gene + 1));
    }
    for (size_t part = 0; part < n_parts; part++)
        GRN_OR_CLEANUP(grn_builder_finish(&builders[part], err));
    grn_replace_cells(data, &(grn_expression){0});
cleanup:
    grn_pool_free(&pool);
    return status;
}
