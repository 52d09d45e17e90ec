#include "run/result.h"

#include <stdlib.h>
#include <string.h>

size_t type_bytes(grn_type type)
{
    static const size_t sizes[] = {[GRN_INT8] = sizeof(int8_t),   [GRN_INT64] = sizeof(int64_t),
                                   [GRN_FLOAT32] = sizeof(float), [GRN_FLOAT64] = sizeof(double),
                                   [GRN_INT32] = sizeof(int32_t), [GRN_GENE] = sizeof(uint32_t),
                                   [GRN_TEXT] = sizeof(char *)};
    return sizes[type];
}

void *result_add(grn_result *result, const char *name, grn_type type, size_t n_dims,
                 const size_t *dims)
{
    grn_array array = {.type = type, .n_dims = n_dims};
    size_t count = 1;
    for (size_t i = 0; i < n_dims; i++)
        count *= array.dims[i] = dims[i];
    /* A full table is refused as an impossible size would be. */
    void *data = grn_pool_alloc(&result->pool, result->n_arrays < MOST_ARRAYS ? count : SIZE_MAX,
                                type_bytes(type));
    char *copy = GRN_NEW(&result->pool, char, strlen(name) + 1);
    if (!data || !copy)
        return NULL;
    array.name = memcpy(copy, name, strlen(name) + 1);
    array.data = data;
    result->arrays[result->n_arrays++] = array;
    return data;
}

void result_add_copy(grn_result *result, const char *name, grn_type type, size_t count,
                     const void *items)
{
    void *copy = result_add_column(result, name, type, count);
    if (copy && count > 0)
        memcpy(copy, items, count * type_bytes(type));
}

void result_add_names(grn_result *result, const char *name, const grn_names *names,
                      const uint32_t *places, size_t count)
{
    const char **texts = result_add_column(result, name, GRN_TEXT, count);
    char *copy = GRN_NEW(&result->pool, char, names->text_size);
    if (!texts || !copy || names->count == 0)
        return;
    memcpy(copy, names->text, names->text_size);
    for (size_t i = 0; i < count; i++) {
        size_t place = places ? places[i] : i;
        texts[i] = place < names->count ? copy + names->offsets[place] : NULL;
    }
}

void result_release(grn_result *result)
{
    if (result->release)
        result->release(result->state);
    result->release = NULL;
    result->rows = (row_source){0};
}

const grn_array *grn_result_at(const grn_result *result, size_t index)
{
    return index < result->n_arrays ? &result->arrays[index] : NULL;
}

const grn_array *grn_result_find(const grn_result *result, const char *name)
{
    for (size_t i = 0; i < result->n_arrays; i++)
        if (strcmp(result->arrays[i].name, name) == 0)
            return &result->arrays[i];
    return NULL;
}

void grn_result_free(grn_result *result)
{
    if (!result)
        return;
    result_release(result);
    grn_pool_free(&result->pool);
    free(result);
}
