#include "grapnel/expression.h"

#include <stdlib.h>
#include <string.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "expression/packed.h"
#include "expression/passes.h"

void grn_expression_row(const grn_expression *data, size_t gene, double *row)
{
    grn_gene_cells cells = grn_expression_cells(data, gene);
    if (!cells.sample_of) {
        memcpy(row, cells.values, cells.count * sizeof *row);
        return;
    }
    memset(row, 0, data->n_samples * sizeof *row);
    for (size_t i = 0; i < cells.count; i++)
        row[cells.sample_of[i]] = cells.values[i];
}

size_t grn_expression_stored(const grn_expression *data)
{
    return data->row_start ? data->row_start[data->n_genes] : data->n_genes * data->n_samples;
}

size_t grn_expression_bytes(const grn_expression *data)
{
    size_t stored = grn_expression_stored(data), bytes = stored * sizeof *data->values;
    if (data->row_start)
        bytes += stored * sizeof *data->sample_of + (data->n_genes + 1) * sizeof *data->row_start;
    return bytes;
}

static uint64_t hash_on(uint64_t hash, const void *bytes, size_t size)
{
    return bytes ? XXH3_64bits_withSeed(bytes, size, hash) : hash;
}

typedef struct {
    XXH3_state_t state;
    const grn_expression *data;
    bool of_values;
} hashing;

/* Genes are decoded side by side, and hashed in turn. */
static void hash_gene(void *state, task own)
{
    hashing *work = state;
    grn_expression view = grn_packed_view(work->data, own.thread);
    grn_gene_cells cells = grn_expression_cells(&view, own.index);
    task_await_turn(own);
    if (work->of_values)
        XXH3_64bits_update(&work->state, cells.values, cells.count * sizeof *cells.values);
    else
        XXH3_64bits_update(&work->state, cells.sample_of, cells.count * sizeof *cells.sample_of);
    task_pass_turn(own);
}

/* Gives what the plain arrays would. */
static uint64_t hash_packed(uint64_t hash, const grn_expression *data, bool of_values)
{
    hashing work = {.data = data, .of_values = of_values};
    XXH3_64bits_reset_withSeed(&work.state, hash);
    tasks_run(data->n_threads, data->n_genes, hash_gene, &work);
    return XXH3_64bits_digest(&work.state);
}

uint64_t grn_expression_hash(const grn_expression *data)
{
    size_t stored = grn_expression_stored(data);
    uint64_t hash = hash_on(0, data->genes.text, data->genes.text_size);
    hash = hash_on(hash, data->samples.text, data->samples.text_size);
    hash = hash_on(hash, data->labels.text, data->labels.text_size);
    for (size_t i = 0; i < data->sample_table.headings.count; i++) {
        const grn_column *column = &data->sample_table.columns[i];
        hash = hash_on(hash, column->levels.text, column->levels.text_size);
        hash = hash_on(hash, column->level_of, column->count * sizeof *column->level_of);
        hash = hash_on(hash, column->numbers, column->count * sizeof *column->numbers);
    }
    hash = hash_on(hash, data->row_start, (data->n_genes + 1) * sizeof *data->row_start);
    if (data->packed)
        return hash_packed(hash_packed(hash, data, false), data, true);
    hash = hash_on(hash, data->sample_of, stored * sizeof *data->sample_of);
    return hash_on(hash, data->values, stored * sizeof *data->values);
}

void grn_expression_free(grn_expression *data)
{
    grn_names_free(&data->genes);
    grn_names_free(&data->samples);
    grn_names_free(&data->labels);
    grn_names_free(&data->genes_read);
    grn_frame_free(&data->sample_table);
    grn_frame_free(&data->gene_table);
    grn_pack_drop(data);
    free(data->design);
    free(data->values);
    free(data->row_start);
    free(data->sample_of);
    *data = (grn_expression){0};
}
