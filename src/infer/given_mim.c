/* Takes in a stored matrix of mutual information. Rank 0 reads and checks it. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <xxhash.h>

#include "core/format.h"
#include "grapnel/infer.h"
#include "infer/inference.h"

/* No MI comes near this, and CLR's sums have room for it. */
#define LARGEST_VALUE 1e4F

static grn_status check_row(const inference *work, size_t row, size_t *n_negative, grn_error *err)
{
    const grn_names *names = work->genes.names;
    float *values = work->matrix.values + row * work->matrix.stride;
    float least = work->problem.mim->has_signs ? -LARGEST_VALUE : 0;
    size_t size = names->count, n_odd = 0;
    values[row] = 0;
    for (size_t column = 0; column < size; column++)
        n_odd += !((values[column] >= least) & (values[column] <= LARGEST_VALUE));
    for (size_t column = 0; n_odd > 0 && column < size; column++) {
        if (!(fabsf(values[column]) <= LARGEST_VALUE))
            return GRN_FAIL(
                err, GRN_ERR_INPUT, "%s: the value for %s and %s is %s",
                problem_name(&work->problem), grn_names_at(names, row), grn_names_at(names, column),
                isnan(values[column]) ? "missing" : "too large to be mutual information");
        *n_negative += values[column] < least - 1e-6F;
        values[column] = values[column] > least ? values[column] : 0;
    }
    return GRN_OK;
}

/* Rounding in another program's text is let through; the upper triangle then counts. */
static grn_status check_symmetry(const inference *work, grn_error *err)
{
    const pair_matrix *matrix = &work->matrix;
    for (size_t index = 0; index < matrix->tiling.n_tiles; index++) {
        grn_tile tile = matrix->tiles[index];
        grn_transpose(matrix->values + tile.column * matrix->stride + tile.row, matrix->stride,
                      tile.n_columns, tile.n_rows, matrix->spare, GRN_TILE_COLUMNS);
        for (size_t r = 0; r < tile.n_rows; r++) {
            const float *upper = matrix->values + (tile.row + r) * matrix->stride + tile.column;
            const float *lower = matrix->spare + r * GRN_TILE_COLUMNS;
            size_t c = 0, n_unequal = 0;
            for (size_t i = 0; i < tile.n_columns; i++)
                n_unequal += upper[i] != lower[i];
            while (n_unequal > 0 && c < tile.n_columns &&
                   fabsf(upper[c] - lower[c]) <= 1e-5F + 1e-3F * fabsf(upper[c]))
                c++;
            if (n_unequal > 0 && c < tile.n_columns)
                return GRN_FAIL(err, GRN_ERR_INPUT,
                                "%s: the matrix is not symmetric: %s and %s have both %g and %g",
                                problem_name(&work->problem),
                                grn_names_at(work->genes.names, tile.row + r),
                                grn_names_at(work->genes.names, tile.column + c), fabsf(upper[c]),
                                fabsf(lower[c]));
        }
    }
    return GRN_OK;
}

static bool is_all_zero(const float *row, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (row[i] != 0)
            return false;
    return true;
}

/* Lists the genes that vary, then the constant ones, and returns how many vary. */
static size_t list_genes(inference *work)
{
    gene_set *genes = &work->genes;
    const grn_names *named = work->problem.mim->constant_genes;
    size_t size = genes->names->count, n_varying = 0, n_constant = 0;
    for (uint32_t gene = 0; gene < size; gene++) {
        if (named
                ? grn_names_find(named, grn_names_at(genes->names, gene), SIZE_MAX) != GRN_NOT_FOUND
                : is_all_zero(work->matrix.values + gene * work->matrix.stride, size))
            genes->position_of[n_constant++] = gene;
        else
            genes->gene_at[n_varying++] = gene;
    }
    for (size_t i = 0; i < n_constant; i++)
        genes->gene_at[n_varying + i] = genes->position_of[i];
    return n_varying;
}

static grn_status read_matrix(inference *work, uint64_t *hash, grn_error *err)
{
    job *run = work->run;
    const pair_matrix *matrix = &work->matrix;
    const grn_mim_source *source = work->problem.mim;
    size_t size = source->genes->count, n_negative = 0;
    GRN_OR_RETURN(source->read(source->state, matrix->values, matrix->stride, err));
    for (size_t row = 0; row < size; row++) {
        GRN_OR_RETURN(check_row(work, row, &n_negative, err));
        *hash = XXH3_64bits_withSeed(matrix->values + row * matrix->stride + row,
                                     (size - row) * sizeof(float), *hash);
    }
    GRN_OR_RETURN(check_symmetry(work, err));
    char digits[17];
    snprintf(digits, sizeof digits, "%016" PRIx64, *hash);
    job_record_text(run, "input_hash", digits);
    const char *name = problem_name(&work->problem);
    grn_note(&run->notes, "read %s: mutual information of %s genes (%s)", name,
             grn_describe_count(size).text, grn_names_examples(source->genes, NULL, size).text);
    if (n_negative > 0)
        grn_warn(&run->notes,
                 "%s: %s negative values are taken as 0, as mutual information is never "
                 "below that",
                 name, grn_describe_count(n_negative).text);
    return GRN_OK;
}

grn_status load_given_mim(inference *work, uint64_t *hash, grn_error *err)
{
    job *run = work->run;
    gene_set *genes = &work->genes;
    pair_matrix *matrix = &work->matrix;
    GRN_OR_RETURN(
        gene_set_start(run, work->problem.mim->genes, work->problem.is_regulator, genes, err));
    size_t size = genes->names->count;
    GRN_OR_RETURN(pair_matrix_create(run, grn_tiling_of(size, size), HELD_BY_NODE, (tile_source){0},
                                     matrix, err));
    JOB_OR_RETURN(run, job_is_root(run) ? read_matrix(work, hash, err) : GRN_OK);
    size_t n_varying = job_is_root(run) ? list_genes(work) : 0;
    team_broadcast(&run->team, &n_varying, sizeof n_varying, 0);
    team_broadcast(&run->team, genes->gene_at, size * sizeof *genes->gene_at, 0);
    GRN_OR_RETURN(gene_set_settle(run, genes, n_varying, problem_name(&work->problem), err));
    matrix->mine = (span){0, job_is_root(run) ? matrix->tiling.n_tiles : 0};
    pair_matrix_complete(&run->team, matrix);
    return pair_matrix_rearrange(run, matrix, genes->gene_at, n_varying, n_varying, err);
}
