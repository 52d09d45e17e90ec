/* grn_mim_compute and grn_network_compute: the two jobs on plain arrays, on the caller's thread. */
#include <string.h>

#include "grapnel/infer.h"
#include "grapnel/network.h"
#include "infer/gene_set.h"
#include "infer/mim.h"
#include "mi/mim.h"

static job job_on_this_thread(command_id command, grn_isa isa)
{
    job run = {team_of_one(), .isa = isa};
    options_init(&run.options, command);
    run.options.kernel = (int)isa + 1;
    run.options.given.kernel = true;
    return run;
}

/* The first of the result's matrices. Its signs are left out. */
static grn_status copy_rows(const grn_result *result, float *out, grn_error *err)
{
    grn_pool pool = {0};
    const row_source *rows = &result->rows;
    void *signs = GRN_NEW(&pool, int8_t, rows->n_columns);
    for (size_t row = 0; signs && row < rows->n_rows; row++)
        rows->fill(rows->source, (span){row, row + 1},
                   (void *[]){out + row * rows->n_columns, signs});
    grn_status status = grn_pool_status(&pool, err);
    grn_pool_free(&pool);
    return status;
}

grn_status grn_mim_compute(const grn_expression *data, const grn_mim_settings *settings,
                           bool even_out_missing, float *out, grn_error *err)
{
    grn_status status;
    grn_result result = {.run = job_on_this_thread(MIM, settings->isa)};
    uint32_t *genes = GRN_NEW(&result.pool, uint32_t, data->n_genes);
    GRN_OR_CLEANUP(grn_pool_status(&result.pool, err));
    memset(out, 0, data->n_genes * data->n_genes * sizeof *out);
    if (grn_varying_genes(data, genes) < 2)
        goto cleanup;
    GRN_OR_CLEANUP(find_mim(&result.run, data, NULL, settings, &result, err));
    if (even_out_missing && result.rows.then)
        GRN_OR_CLEANUP(result.rows.then(&result, err));
    status = copy_rows(&result, out, err);
cleanup:
    result_release(&result);
    grn_pool_free(&result.pool);
    return status;
}

typedef struct {
    const float *values;
    size_t size;
} square;

static grn_status read_square(void *state, float *rows, size_t stride, grn_error *err)
{
    (void)err;
    const square *mim = state;
    for (size_t row = 0; row < mim->size; row++)
        memcpy(rows + row * stride, mim->values + row * mim->size, mim->size * sizeof *rows);
    return GRN_OK;
}

static bool has_a_pair(square mim)
{
    for (size_t at = 0; at < mim.size * mim.size; at++)
        if (at % (mim.size + 1) != 0 && !(mim.values[at] <= 0))
            return true;
    return false;
}

grn_status grn_network_compute(const float *mim, size_t size, const grn_network_settings *settings,
                               float *out, grn_error *err)
{
    static const char *const names[] = {[GRN_METHOD_CLR] = "clr",
                                        [GRN_METHOD_ARACNE] = "aracne",
                                        [GRN_METHOD_MRNET] = "mrnet",
                                        [GRN_METHOD_MRNETB] = "mrnetb",
                                        [GRN_METHOD_RELEVANCE] = "relevance"};
    grn_status status;
    grn_names genes = {0};
    grn_result *result = NULL;
    square given = {mim, size};
    memset(out, 0, size * size * sizeof *out);
    if (!has_a_pair(given))
        return GRN_OK;
    job run = job_on_this_thread(INFER, settings->isa);
    run.options.eps = settings->eps;
    const option *row = option_find(INFER, "method", strlen("method"));
    GRN_OR_CLEANUP(option_set(&run.options, row, names[settings->method], err));
    GRN_OR_CLEANUP(number_genes(size, &genes, err));
    grn_mim_source source = {&genes, .read = read_square, .state = &given};
    grn_context context = job_context(&run);
    GRN_OR_CLEANUP(grn_infer(&context, &(grn_problem){.mim = &source, .as_matrix = true},
                             &run.options, &result, err));
    status = copy_rows(result, out, err);
cleanup:
    grn_result_free(result);
    grn_names_free(&genes);
    return status;
}
