#include "job/resources.h"

#include <math.h>
#include <stdio.h>

#include "core/format.h"
#include "run/memory.h"

void print_resources(const job *run, double bytes_per_node, double seconds)
{
    seconds += clock_seconds() - host_of(run)->start; /* The job will read the data again. */
    if (host_of(run)->origin.needs) {
        *host_of(run)->origin.needs = (job_needs){bytes_per_node, seconds};
        return;
    }
    if (!job_is_root(run))
        return;
    const team *ranks = &run->team;
    /* The dry run has read and prepared the data, which may take more than all that follows. */
    bytes_per_node = fmax(bytes_per_node, memory_peak() + job_base_bytes(run) - RANK_BASE_BYTES);
    /* For what the allocator keeps, and for rounding to huge pages. */
    bytes_per_node = 1.03 * bytes_per_node + 8e6;
    printf("memory per node: about %s\n", grn_describe_bytes(bytes_per_node).text);
    int threads = ranks->is_one_process ? ranks->size : 1;
    printf("time: about %s on %d %s%s\n", grn_describe_seconds(seconds).text, ranks->size,
           threads > 1 ? "thread" : "rank", ranks->size == 1 ? "" : "s");
    double minutes = ceil(2 * seconds / 60) + 5;
    printf("#SBATCH --nodes=%d\n#SBATCH --ntasks=%d\n#SBATCH --mem=%.0fM\n"
           "#SBATCH --time=%02.0f:%02.0f:00\n",
           ranks->n_nodes, ranks->size / threads,
           ceil(1.2 * bytes_per_node / 0x1p20 / 100 + 1) * 100, floor(minutes / 60),
           fmod(minutes, 60));
    if (threads > 1)
        printf("#SBATCH --cpus-per-task=%d\n", threads);
}
