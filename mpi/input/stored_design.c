#include "input/stored_design.h"

#include <stdlib.h>
#include <string.h>

#include "core/pool.h"
#include "input/h5.h"

enum { N_GROUPS, N_COLUMNS, HAS_DEPTH, HAS_COVARIATES, SIZE_COLUMN, KEPT, ABUNDANT, SETTINGS };

void write_design(result *file, const grn_design *design)
{
    const double settings[SETTINGS] = {
        (double)design->n_groups, (double)design->n_columns,   design->has_depth,
        design->has_covariates,   (double)design->size_column, design->kept,
        design->abundant};
    hsize_t dims[] = {design->n_samples, design->n_columns};
    result_write_array(file, "design/settings", H5T_NATIVE_DOUBLE, 1, &(hsize_t){SETTINGS},
                       settings);
    result_write_array(file, "design/groups", H5T_NATIVE_INT32, 1, dims, grn_design_groups(design));
    if (design->n_columns > 0)
        result_write_array(file, "design/columns", H5T_NATIVE_DOUBLE, 2, dims,
                           grn_design_columns(design, 0));
}

static grn_status damaged(grn_error *err)
{
    return GRN_FAIL(err, GRN_ERR_INPUT, "/design is damaged; prepare the data again");
}

/* No columns means a vector. */
static grn_status read_part(hid_t file, const char *name, size_t n_rows, size_t n_columns,
                            hid_t type, void *out, grn_error *err)
{
    h5_array array = {0};
    grn_status status = h5_array_open(file, name, n_columns ? 2 : 1, &array, err);
    if (status == GRN_OK && (array.n_rows != n_rows || array.n_columns != n_columns + !n_columns))
        status = damaged(err);
    if (status == GRN_OK)
        status = h5_array_read(&array, 0, n_rows, type, out, err);
    h5_array_close(&array);
    return status;
}

static grn_status read_whole(hid_t file, size_t n_samples, grn_design **whole, grn_error *err)
{
    double settings[SETTINGS];
    GRN_OR_RETURN(
        read_part(file, "/design/settings", SETTINGS, 0, H5T_NATIVE_DOUBLE, settings, err));
    for (size_t i = 0; i <= SIZE_COLUMN; i++)
        if (!(settings[i] >= (i == N_GROUPS) && settings[i] <= GRN_MOST_REGRESSORS))
            return damaged(err);
    GRN_OR_RETURN(grn_design_allocate(n_samples, (size_t)settings[N_GROUPS],
                                      (size_t)settings[N_COLUMNS], whole, err));
    grn_design *design = *whole;
    design->has_depth = settings[HAS_DEPTH] > 0;
    design->has_covariates = settings[HAS_COVARIATES] > 0;
    design->size_column = (size_t)settings[SIZE_COLUMN];
    design->kept = settings[KEPT];
    design->abundant = settings[ABUNDANT];
    GRN_OR_RETURN(read_part(file, "/design/groups", n_samples, 0, H5T_NATIVE_UINT32,
                            grn_design_groups(design), err));
    if (design->n_columns > 0)
        GRN_OR_RETURN(read_part(file, "/design/columns", n_samples, design->n_columns,
                                H5T_NATIVE_DOUBLE, grn_design_columns(design, 0), err));
    return grn_design_settle(design) ? GRN_OK : damaged(err);
}

grn_status read_design(hid_t file, grn_expression *data, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_names samples = {0};
    grn_design *whole = NULL;
    GRN_OR_CLEANUP(h5_read_names(file, "/samples", &samples, err));
    GRN_OR_CLEANUP(read_whole(file, samples.count, &whole, err));
    if (samples.count == data->n_samples) {
        data->design = whole;
        whole = NULL;
        goto cleanup;
    }
    bool *keep = GRN_NEW(&pool, bool, samples.count);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (size_t i = 0, next = 0; i < samples.count && next < data->n_samples; next += keep[i++])
        keep[i] = strcmp(grn_names_at(&samples, i), grn_names_at(&data->samples, next)) == 0;
    GRN_OR_CLEANUP(grn_design_subset(whole, keep, &data->design, err));
cleanup:
    free(whole);
    grn_names_free(&samples);
    grn_pool_free(&pool);
    return status;
}
