#include "evidence/ridge.h"

#include <string.h>

#include "algebra/cholesky.h"
#include "evidence/vectors.h"
#include "partial/share.h"
#include "run/store.h"

static float *clear_rows(const shared_block *block, span rows, size_t size)
{
    float *values = block->data;
    if (rows.end > rows.begin)
        memset(values + rows.begin * size, 0, (rows.end - rows.begin) * size * sizeof *values);
    return values;
}

grn_status ridge_start(const job *run, size_t size, size_t n_sides, ridge_system *system,
                       grn_error *err)
{
    *system = (ridge_system){size, n_sides, .my_rows = share_of(run, size, LOW_STRIP),
                             .my_sides = share_of(run, n_sides, LOW_STRIP)};
    const char *what = "the model of the known edges";
    GRN_OR_RETURN(
        shared_alloc(&run->team, size * size * sizeof(float), what, &system->matrix_block, err));
    GRN_OR_RETURN(
        shared_alloc(&run->team, n_sides * size * sizeof(float), what, &system->sides_block, err));
    system->matrix = clear_rows(&system->matrix_block, system->my_rows, size);
    system->sides = clear_rows(&system->sides_block, system->my_sides, size);
    return GRN_OK;
}

grn_status ridge_factor(job *run, ridge_system *system, float ridge, grn_error *err)
{
    for (size_t row = system->my_rows.begin; row < system->my_rows.end; row++)
        system->matrix[row * system->size + row] += ridge;
    exchange_rows(run, &system->matrix_block, system->size, system->my_rows);
    bool is_factored = grn_cholesky(run, &system->matrix_block, system->size);
    return checkpoint_pause(run,
                            is_factored ? GRN_OK
                                        : GRN_FAIL(err, GRN_ERR_INPUT,
                                                   "the known edges give a model too near singular "
                                                   "to solve; keep only the best of them"),
                            err);
}

/* The inverse is M M', where M is the identity divided by the factor. */
static void solve_strip(const job *run, const ridge_system *system, size_t first, float *strip,
                        float *solutions)
{
    size_t size = system->size, height = size_min(PRODUCT_STRIP, size - first);
    size_t stride = system->n_sides + 1;
    memset(strip, 0, height * size * sizeof *strip);
    for (size_t row = 0; row < height; row++)
        strip[row * size + first + row] = 1;
    grn_cholesky_divide(run->isa, system->matrix, size, first, strip, height);
    grn_multiply(run->isa, (grn_product){height, system->n_sides, size - first,
                                         .rows = {strip + first, size, false},
                                         .columns = {system->sides + first, size, false},
                                         .out = solutions + first * stride, .stride = stride});
    for (size_t row = 0; row < height; row++)
        solutions[(first + row + 1) * stride - 1] =
            vector_dot(strip + row * size, strip + row * size, size);
}

grn_status ridge_solve(job *run, ridge_system *system, float *solutions, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t size = system->size;
    span mine = system->my_sides;
    float *strip = GRN_NEW(&pool, float, PRODUCT_STRIP *size);
    JOB_OR_CLEANUP(run, grn_pool_status(&pool, err));
    grn_cholesky_divide(run->isa, system->matrix, size, 0, system->sides + mine.begin * size,
                        mine.end - mine.begin);
    exchange_rows(run, &system->sides_block, size, mine);
    for (size_t first = (size_t)run->team.rank * PRODUCT_STRIP; first < size;
         first += (size_t)run->team.size * PRODUCT_STRIP)
        solve_strip(run, system, first, strip, solutions);
    team_reduce(&run->team, solutions, size * (system->n_sides + 1) * sizeof *solutions, TEAM_OR);
cleanup:
    grn_pool_free(&pool);
    return status;
}

void ridge_free(ridge_system *system)
{
    shared_free(&system->sides_block);
    shared_free(&system->matrix_block);
}
