/* Which runs fall to one task of an array. Shares depend on the file alone, never on what is
 * finished, since tasks start at different times. */
#include <stdlib.h>
#include <string.h>

#include "run/team.h"
#include "sweep/plan.h"

enum { MOST_TASKS = 4000001 }; /* SLURM's own limit. */

static grn_status parse_task(const char *text, sweep_task *task, grn_error *err)
{
    char *end;
    long index = strtol(text, &end, 10), count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || index < 1 || index > count || count > MOST_TASKS)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--task must be I/N with I from 1 to N, not '%s'",
                        text);
    *task = (sweep_task){(size_t)index - 1, (size_t)count};
    return GRN_OK;
}

static long variable_or(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text && *text ? strtol(text, NULL, 10) : otherwise;
}

grn_status task_find(const options *given, sweep_task *task, grn_error *err)
{
    *task = (sweep_task){0, 1};
    if (given->task)
        return parse_task(given->task, task, err);
    long id = variable_or("SLURM_ARRAY_TASK_ID", -1);
    if (id < 0)
        return GRN_OK;
    long first = variable_or("SLURM_ARRAY_TASK_MIN", 0),
         last = variable_or("SLURM_ARRAY_TASK_MAX", -1);
    long step = variable_or("SLURM_ARRAY_TASK_STEP", 1);
    long count = variable_or("SLURM_ARRAY_TASK_COUNT", step > 0 ? (last - first) / step + 1 : 0);
    if (count < 1 || count > MOST_TASKS || step < 1 || id < first ||
        (last >= 0 && last - first != (count - 1) * step))
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "cannot tell this task's share, as the array's indices are not one even "
                        "range; submit a range such as --array=1-8, or give --task I/N");
    *task = (sweep_task){(size_t)((id - first) / step % count), (size_t)count};
    return GRN_OK;
}

/* Families stay whole if there are enough of them; otherwise each is cut as seldom as can be. */
grn_status task_share(const sweep_plan *plan, sweep_task task, bool *is_mine, grn_error *err)
{
    grn_pool pool = {0};
    size_t *next_place = GRN_NEW(&pool, size_t, plan->n_families + 1);
    GRN_OR_RETURN(grn_pool_status(&pool, err));
    for (size_t i = 0; i < plan->n_asked; i++)
        next_place[plan->runs[i].family + 1]++;
    for (size_t family = 0; family < plan->n_families; family++)
        next_place[family + 1] += next_place[family];
    span places = span_part(plan->n_asked, (int)task.index, (int)task.count);
    for (size_t i = 0; i < plan->n_asked; i++) {
        const sweep_run *run = &plan->runs[i];
        size_t place = next_place[run->family]++;
        is_mine[i] = task.count > 1 && plan->n_families >= task.count
                         ? run->family % task.count == task.index
                         : place >= places.begin && place < places.end;
        if (is_mine[i] && run->source != GRN_NOT_FOUND)
            is_mine[run->source] = true;
    }
    grn_pool_free(&pool);
    return GRN_OK;
}
