#include "job/progress.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/format.h"

progress progress_start(const job *run, const char *task)
{
    /* isatty is true for the pseudo-terminals of mpirun too, but those have no size. */
    struct winsize size;
    bool on_terminal = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    double now = MPI_Wtime();
    return (progress){.task = task,
                      .silent = run->options.quiet || !job_is_root(run),
                      .on_terminal = on_terminal,
                      .start = now,
                      .next_report = now + (on_terminal ? 1 : 3)};
}

void progress_update(progress *meter, double done)
{
    double now = meter->silent ? 0 : MPI_Wtime();
    if (meter->silent || now < meter->next_report || done <= 0 || done >= 1)
        return;
    double elapsed = now - meter->start;
    /* Lines in a log thin out, so that a day's run does not write thousands. */
    meter->next_report = now + (meter->on_terminal ? 0.25 : fmin(600, fmax(5, elapsed / 4)));
    fprintf(stderr, "%sgrapnel: %s: %.0f%%, about %s left%s", meter->on_terminal ? "\r" : "",
            meter->task, floor(100 * done), grn_describe_seconds(elapsed * (1 - done) / done).text,
            meter->on_terminal ? "\033[K" : "\n");
    meter->line_open = meter->on_terminal;
}

void progress_end(progress *meter)
{
    if (meter->line_open)
        fputs("\r\033[K", stderr);
    meter->line_open = false;
}
