#include "run/tasks.h"

#include <pthread.h>
#include <stdatomic.h>

#include "core/sizes.h"
#include "run/threads.h"

struct task_list {
    size_t count;
    task_work *work;
    void *state;
    atomic_size_t next, turn, n_asleep;
    pthread_mutex_t lock;
    pthread_cond_t passed;
};

static grn_status take_tasks(const team *ranks, void *state, grn_error *err)
{
    (void)err;
    struct task_list *list = state;
    for (size_t index = ranks->rank == 0 ? 0 : list->next++; index < list->count;
         index = list->next++)
        list->work(list->state, (task){index, ranks->rank, list});
    return GRN_OK;
}

void tasks_run(int n_threads, size_t n_tasks, task_work *work, void *state)
{
    struct task_list list = {
        n_tasks, work, state, 1, 0, 0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    grn_error unused;
    if (n_threads > 1 && n_tasks > 1)
        threads_run((int)size_min((size_t)n_threads, n_tasks), take_tasks, &list, &unused);
    else
        take_tasks(&(team){0}, &list, &unused);
}

/* To yield would give a busy machine's other jobs a whole time slice at every turn. */
void task_await_turn(task own)
{
    enum { SPINS = 100000 };
    struct task_list *list = own.list;
    for (int spin = 0; spin < SPINS; spin++)
        if (list->turn >= own.index)
            return;
    pthread_mutex_lock(&list->lock);
    list->n_asleep++;
    while (list->turn < own.index)
        pthread_cond_wait(&list->passed, &list->lock);
    list->n_asleep--;
    pthread_mutex_unlock(&list->lock);
}

void task_pass_turn(task own)
{
    struct task_list *list = own.list;
    list->turn++;
    if (list->n_asleep == 0)
        return;
    pthread_mutex_lock(&list->lock);
    pthread_cond_broadcast(&list->passed);
    pthread_mutex_unlock(&list->lock);
}
