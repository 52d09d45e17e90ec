#include "expression/pages.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/format.h"
#include "core/sizes.h"
#include "expression/builder.h"
#include "expression/packed.h"
#include "run/tasks.h"

enum { HUGE_PAGE = 2 << 20 };

grn_status grn_check_room(size_t count, bool is_sparse, double max_bytes, grn_error *err)
{
    double bytes = (double)count * (double)(sizeof(double) + is_sparse * sizeof(uint32_t));
    if (max_bytes > 0 && bytes > max_bytes)
        return GRN_FAIL(err, GRN_ERR_MEMORY,
                        "the data needs at least %s of memory, but only %s is available",
                        grn_describe_bytes(bytes).text, grn_describe_bytes(max_bytes).text);
    return GRN_OK;
}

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

bool grn_claim_pages(void *start, size_t bytes)
{
    enum { POPULATE_WRITE = 23 }; /* Older C libraries lack the name. */
    size_t lead = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    return madvise((char *)start - lead, lead + bytes, POPULATE_WRITE) == 0 || errno == EINVAL;
}

typedef struct {
    char *to, *from;
    size_t bytes, lead; /* Pieces end where pages do, so each gives back only its own. */
} move;

static void move_piece(void *state, task own)
{
    const move *work = state;
    size_t begin = own.index ? own.index * HUGE_PAGE - work->lead : 0;
    size_t end = size_min((own.index + 1) * HUGE_PAGE - work->lead, work->bytes);
    grn_claim_pages(work->to + begin, end - begin);
    memcpy(work->to + begin, work->from + begin, end - begin);
    grn_give_back(work->from, 1, begin, end);
}

void grn_move_bytes(void *to, void *from, size_t bytes, int n_threads)
{
    move work = {to, from, bytes, (uintptr_t)from % HUGE_PAGE};
    tasks_run(n_threads, divide_up(bytes + work.lead, HUGE_PAGE), move_piece, &work);
}
