/* Many small tasks, shared among short-lived threads. For work that one rank does while the others
 * wait, as reading and preparing are. */
#ifndef RUN_TASKS_H
#define RUN_TASKS_H

#include <stddef.h>

typedef struct {
    size_t index;
    int thread; /* From 0, which is the caller's. */
    struct task_list *list;
} task;

typedef void task_work(void *state, task own);

/* Tasks start in order, and the first is always the calling thread's. Fewer than 1 thread is 1. */
void tasks_run(int n_threads, size_t n_tasks, task_work *work, void *state);

/* A task's turn comes once as many have been passed as there are tasks before it. If each awaits
 * and then passes one, they go one at a time in between, and in order. */
void task_await_turn(task own);
void task_pass_turn(task own);

#endif
