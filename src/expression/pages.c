#include "expression/pages.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/format.h"
#include "expression/builder.h"
#include "expression/packed.h"

enum { HUGE_PAGE = 2 << 20 };

grn_status grn_resize(void *array, size_t count, size_t size, bool in_order, grn_error *err)
{
    char *items;
    memcpy(&items, array, sizeof items);
    items = reallocarray(items, count ? count : 1, size);
    if (!items)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory: could not get %s for the data",
                        grn_describe_bytes((double)count * (double)size).text);
    memcpy(array, &items, sizeof items);
    /* Advice on part of a mapping would split it, and realloc would then have to copy. */
    size_t into_page = (uintptr_t)items % (size_t)sysconf(_SC_PAGESIZE);
    if (count * size >= 2 * (size_t)HUGE_PAGE &&
        (in_order || count * size < 32 * (size_t)HUGE_PAGE))
        madvise(items - into_page, malloc_usable_size(items) + into_page, MADV_HUGEPAGE);
    return GRN_OK;
}

void grn_give_back(void *array, size_t size, size_t before, size_t used)
{
    size_t skipped = -(uintptr_t)array % HUGE_PAGE;
    if (!array || used * size < skipped + HUGE_PAGE)
        return;
    size_t first = before * size < skipped ? 0 : (before * size - skipped) / HUGE_PAGE;
    size_t last = (used * size - skipped) / HUGE_PAGE;
    if (last > first)
        madvise((char *)array + skipped + first * HUGE_PAGE, (last - first) * HUGE_PAGE,
                MADV_DONTNEED);
}

void grn_give_back_cells(const grn_expression *data, size_t before, size_t used)
{
    if (data->packed)
        return;
    grn_give_back(data->values, sizeof *data->values, before, used);
    grn_give_back(data->sample_of, sizeof *data->sample_of, before, used);
}

void grn_replace_cells(grn_expression *data, grn_expression *fresh)
{
    grn_pack_drop(data);
    grn_expression old = {
        .values = data->values, .row_start = data->row_start, .sample_of = data->sample_of};
    grn_expression_free(&old);
    data->n_genes = fresh->n_genes;
    data->n_samples = fresh->n_samples;
    data->values = fresh->values;
    data->row_start = fresh->row_start;
    data->sample_of = fresh->sample_of;
    fresh->values = NULL;
    fresh->row_start = NULL;
    fresh->sample_of = NULL;
}

void grn_move_bytes(void *to, void *from, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += HUGE_PAGE) {
        size_t piece = bytes - at < HUGE_PAGE ? bytes - at : HUGE_PAGE;
        memcpy((char *)to + at, (char *)from + at, piece);
        grn_give_back(from, 1, at, at + piece);
    }
}
