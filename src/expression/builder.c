#include "expression/builder.h"

#include <stdlib.h>
#include <string.h>

#include "core/format.h"
#include "core/pool.h"
#include "expression/columns.h"
#include "expression/design.h"
#include "expression/packed.h"
#include "expression/pages.h"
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

static grn_status check_size(const grn_builder *builder, size_t count, bool sparse, grn_error *err)
{
    double bytes = (double)count * (double)(sizeof(double) + sparse * sizeof(uint32_t));
    if (builder->max_bytes > 0 && bytes > builder->max_bytes)
        return GRN_FAIL(
            err, GRN_ERR_MEMORY, "the data needs at least %s of memory, but only %s is available",
            grn_describe_bytes(bytes).text, grn_describe_bytes(builder->max_bytes).text);
    return GRN_OK;
}

static grn_status make_room(grn_builder *builder, size_t count, grn_error *err)
{
    grn_expression *data = builder->data;
    GRN_OR_RETURN(check_size(builder, count, data->row_start, err));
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

static size_t cells_before(const grn_expression *data, size_t gene)
{
    return data->row_start ? data->row_start[gene] : gene * data->n_samples;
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
        grn_give_back_cells(data, cells_before(data, gene), cells_before(data, gene + 1));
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

grn_status grn_builder_add(grn_builder *builder, grn_gene_cells cells, grn_error *err)
{
    if (builder->data->n_genes == GRN_LONGEST_AXIS)
        return GRN_FAIL(err, GRN_ERR_INPUT, "more rows than the limit of %s",
                        grn_describe_count(GRN_LONGEST_AXIS).text);
    GRN_OR_RETURN(append(builder, cells, err));
    builder->n_nonzero += count_nonzero(cells.values, cells.count);
    if (builder->data->n_genes < builder->next_review)
        return GRN_OK;
    builder->next_review = 2 * builder->data->n_genes;
    return review_form(builder, err);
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

static grn_status rebuild(grn_expression *data, size_t n_samples, const bool *keep,
                          grn_rewriter rewrite, void *state, grn_error *err)
{
    grn_status status;
    grn_expression fresh = {.n_samples = n_samples};
    grn_builder builder = {.data = &fresh};
    for (size_t gene = 0; gene < data->n_genes; gene++) {
        if (!keep || keep[gene])
            GRN_OR_CLEANUP(grn_builder_add(
                &builder, rewrite ? rewrite(state, data, gene) : grn_expression_cells(data, gene),
                err));
        grn_give_back_cells(data, cells_before(data, gene), cells_before(data, gene + 1));
    }
    GRN_OR_CLEANUP(grn_builder_finish(&builder, err));
    grn_replace_cells(data, &fresh);
cleanup:
    grn_expression_free(&fresh);
    return status;
}

grn_status grn_expression_unpack(grn_expression *data, grn_error *err)
{
    return data->packed ? rebuild(data, data->n_samples, NULL, NULL, NULL, err) : GRN_OK;
}

/* Packed data passes for sparse, so it may not stay where a plain matrix would be dense. */
static grn_status review_packing(grn_expression *data, grn_error *err)
{
    return should_be_sparse(grn_expression_stored(data), data->n_genes * data->n_samples)
               ? GRN_OK
               : grn_expression_unpack(data, err);
}

grn_status grn_expression_settle(grn_expression *data, grn_error *err)
{
    if (data->packed)
        return review_packing(data, err);
    grn_builder builder = {.data = data,
                           .n_nonzero = count_nonzero(data->values, grn_expression_stored(data))};
    return review_form(&builder, err);
}

grn_status grn_expression_rewrite(grn_expression *data, const bool *keep, grn_rewriter rewrite,
                                  void *state, grn_error *err)
{
    if (keep && !memchr(keep, false, data->n_genes))
        keep = NULL;
    if (keep && data->packed && !rewrite) {
        grn_packed_keep_genes(data, keep);
        GRN_OR_RETURN(review_packing(data, err));
    } else if (keep || rewrite) {
        GRN_OR_RETURN(rebuild(data, data->n_samples, keep, rewrite, state, err));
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

static grn_gene_cells cells_in_subset(void *state, const grn_expression *data, size_t gene)
{
    const sample_subset *subset = state;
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
        GRN_OR_CLEANUP(rebuild(data, subset.n_kept, NULL, cells_in_subset, &subset, err));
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
        grn_give_back_cells(data, cells_before(data, gene), cells_before(data, gene + 1));
    }
    for (size_t part = 0; part < n_parts; part++)
        GRN_OR_CLEANUP(grn_builder_finish(&builders[part], err));
    grn_replace_cells(data, &(grn_expression){0});
cleanup:
    grn_pool_free(&pool);
    return status;
}
