#include "run/progress.h"

progress progress_start(const job *run, const char *task)
{
    double now = clock_seconds();
    bool is_heard = task && run->monitor.progress && job_is_root(run);
    return (progress){is_heard ? &run->monitor : NULL, task, .start = now, .next_report = now + 1};
}

void progress_update(progress *meter, double done)
{
    double now = meter->monitor ? clock_seconds() : 0;
    if (!meter->monitor || now < meter->next_report || done <= 0 || done >= 1)
        return;
    meter->next_report = now + 0.25;
    meter->has_reported = true;
    meter->monitor->progress(meter->monitor->state, meter->task, done, now - meter->start);
}

void progress_end(progress *meter)
{
    if (meter->has_reported)
        meter->monitor->progress(meter->monitor->state, meter->task, 1,
                                 clock_seconds() - meter->start);
    meter->has_reported = false;
}
