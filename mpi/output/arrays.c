#include "output/arrays.h"

#include <inttypes.h>
#include <string.h>

#include "core/format.h"
#include "core/sizes.h"
#include "grapnel/infer.h"
#include "output/result.h"
#include "output/table.h"
#include "run/result.h"

static hid_t stored_type(grn_type type)
{
    return type == GRN_INT8      ? H5T_NATIVE_INT8
           : type == GRN_INT64   ? H5T_NATIVE_INT64
           : type == GRN_FLOAT32 ? H5T_NATIVE_FLOAT
           : type == GRN_FLOAT64 ? H5T_NATIVE_DOUBLE
                                 : H5T_NATIVE_INT32;
}

static grn_status store_array(result *file, const grn_array *array, grn_error *err)
{
    hsize_t dims[GRN_MOST_DIMS];
    for (size_t i = 0; i < array->n_dims; i++)
        dims[i] = array->dims[i];
    if (array->type != GRN_TEXT) {
        result_write_array(file, array->name, stored_type(array->type), (int)array->n_dims, dims,
                           array->data);
        return GRN_OK;
    }
    grn_status status = GRN_OK;
    grn_names names = {0};
    for (size_t i = 0; i < array->dims[0]; i++)
        GRN_OR_CLEANUP(grn_names_add(&names, ((const char *const *)array->data)[i], SIZE_MAX, err));
    result_write_names(file, array->name, &names);
cleanup:
    grn_names_free(&names);
    return status;
}

static const grn_names *genes_of(const grn_problem *problem)
{
    return problem->mim ? problem->mim->genes : &problem->data->genes;
}

static grn_status store_arrays(result *file, const grn_problem *problem, const grn_result *found,
                               grn_error *err)
{
    grn_status status = GRN_OK;
    grn_names regulators = {0};
    for (size_t gene = 0; problem->is_regulator && gene < genes_of(problem)->count; gene++)
        if (problem->is_regulator[gene])
            GRN_OR_CLEANUP(
                grn_names_add(&regulators, grn_names_at(genes_of(problem), gene), SIZE_MAX, err));
    if (problem->is_regulator)
        result_write_names(file, "regulators", &regulators);
    for (size_t i = 0; i < found->n_arrays; i++)
        GRN_OR_CLEANUP(store_array(file, &found->arrays[i], err));
cleanup:
    grn_names_free(&regulators);
    return status;
}

static grn_status store_rows(job *run, result *file, const row_source *rows, grn_error *err)
{
    result_matrices matrices = {.n_matrices = rows->n_matrices,
                                .n_rows = rows->n_rows,
                                .n_columns = rows->n_columns,
                                .mine = span_part(rows->n_rows, run->team.rank, run->team.size),
                                .fill = rows->fill,
                                .source = rows->source};
    for (size_t i = 0; i < rows->n_matrices; i++) {
        matrices.names[i] = rows->names[i];
        matrices.types[i] = stored_type(rows->types[i]);
    }
    GRN_OR_RETURN(result_write_matrices(run, file, &matrices, err));
    return rows->check ? rows->check(rows->source, err) : GRN_OK;
}

static grn_status write_result(job *run, const grn_problem *problem, grn_result *found, output *out,
                               grn_error *err)
{
    grn_status status;
    result file = {0};
    GRN_OR_CLEANUP(result_create(run, out, genes_of(problem), &file, err));
    JOB_OR_CLEANUP(run, job_is_root(run) ? store_arrays(&file, problem, found, err) : GRN_OK);
    GRN_OR_CLEANUP(store_rows(run, &file, &found->rows, err));
    while (found->rows.then) {
        GRN_OR_CLEANUP(found->rows.then(found, err));
        GRN_OR_CLEANUP(store_rows(run, &file, &found->rows, err));
    }
    GRN_OR_CLEANUP(result_finish(run, &file, err));
cleanup:
    result_close(&file);
    return status;
}

static char *format_cell(const grn_array *column, size_t row, const table_fields *genes, char *out)
{
    if (column->type == GRN_GENE)
        return table_fields_put(genes, ((const uint32_t *)column->data)[row], out);
    if (column->type == GRN_FLOAT32)
        return grn_format_float(out, ((const float *)column->data)[row]);
    if (column->type == GRN_FLOAT64)
        return grn_format_double(out, ((const double *)column->data)[row]);
    int64_t value = column->type == GRN_INT8    ? ((const int8_t *)column->data)[row]
                    : column->type == GRN_INT32 ? ((const int32_t *)column->data)[row]
                                                : ((const int64_t *)column->data)[row];
    if (value < -9 || value > 9)
        return out + snprintf(out, GRN_NUMBER_WIDTH, "%" PRId64, value);
    *out = '-';
    out += value < 0;
    *out++ = (char)('0' + (value < 0 ? -value : value));
    return out;
}

static size_t longest_text(const grn_array *column)
{
    size_t longest = strlen(column->name);
    for (size_t row = 0; column->type == GRN_TEXT && row < column->dims[0]; row++)
        longest = size_max(longest, strlen(((const char *const *)column->data)[row]));
    return longest;
}

static grn_status write_table(const grn_names *names, const grn_result *found, const char *prefix,
                              output *out, grn_error *err)
{
    enum { FLUSH_BYTES = 1 << 18 };
    grn_status status;
    grn_pool pool = {0};
    FILE *stream;
    const grn_array *column[MOST_ARRAYS];
    size_t n_columns = 0, n_rows = 0, text_bytes = 0;
    for (size_t i = 0; i < found->n_arrays; i++)
        if (strncmp(found->arrays[i].name, prefix, strlen(prefix)) == 0) {
            n_rows = found->arrays[i].dims[0];
            text_bytes += 2 * longest_text(column[n_columns++] = &found->arrays[i]);
        }
    char separator = path_separator(out->path);
    table_fields genes = table_fields_make(&pool, names, separator);
    char *buffer =
        GRN_NEW(&pool, char,
                FLUSH_BYTES + 2 * text_bytes + n_columns * (genes.longest + 2 * GRN_NUMBER_WIDTH));
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(output_stream(out, &stream, err));
    char *end = buffer;
    for (size_t i = 0; i < n_columns; i++) {
        end = grn_format_field(end, column[i]->name + strlen(prefix), separator);
        *end++ = (char)(i + 1 < n_columns ? separator : '\n');
    }
    fwrite(buffer, 1, (size_t)(end - buffer), stream);
    end = buffer;
    for (size_t row = 0; row < n_rows && !ferror(stream); row++) {
        for (size_t i = 0; i < n_columns; i++) {
            end =
                column[i]->type == GRN_TEXT
                    ? grn_format_field(end, ((const char *const *)column[i]->data)[row], separator)
                    : format_cell(column[i], row, &genes, end);
            *end++ = (char)(i + 1 < n_columns ? separator : '\n');
        }
        if (end - buffer >= FLUSH_BYTES || row + 1 == n_rows) {
            fwrite(buffer, 1, (size_t)(end - buffer), stream);
            end = buffer;
        }
    }
cleanup:
    grn_pool_free(&pool);
    return status;
}

grn_status arrays_write_table(job *run, const grn_problem *problem, const grn_result *found,
                              const char *prefix, output *out, grn_error *err)
{
    return team_agree(
        &run->team,
        job_is_root(run) ? write_table(genes_of(problem), found, prefix, out, err) : GRN_OK, err);
}

grn_status arrays_write(job *run, const grn_problem *problem, grn_result *found, output *out,
                        grn_error *err)
{
    job_phase(run, "write");
    return problem->as_matrix ? write_result(run, problem, found, out, err)
                              : arrays_write_table(run, problem, found, "edges/", out, err);
}
