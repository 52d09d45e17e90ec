#include "job/resources.h"

#include <math.h>
#include <stdio.h>

#include "core/format.h"
#include "parallel/memory.h"

double job_memory_left(const job *run, double held)
{
    double left = run->team.node_rank == 0 ? memory_available() : INFINITY;
    double limit =
        fmin(memory_allotted(), run->options.given.memory ? run->options.memory : INFINITY);
    left = fmin(left, limit - held - RANK_BASE_BYTES * run->team.node_size);
    MPI_Allreduce(MPI_IN_PLACE, &left, 1, MPI_DOUBLE, MPI_MIN, run->team.all);
    return fmax(0, left);
}

void print_resources(const job *run, double bytes_per_node, double seconds)
{
    if (run->context.needs) {
        *run->context.needs = (job_needs){bytes_per_node, seconds};
        return;
    }
    if (!job_is_root(run))
        return;
    const team *ranks = &run->team;
    printf("memory per node: about %s\n", grn_describe_bytes(bytes_per_node).text);
    printf("time: about %s on %d rank%s\n", grn_describe_seconds(seconds).text, ranks->size,
           ranks->size == 1 ? "" : "s");
    double minutes = ceil(2 * seconds / 60) + 5;
    printf("#SBATCH --nodes=%d\n#SBATCH --ntasks=%d\n#SBATCH --mem=%.0fM\n"
           "#SBATCH --time=%02.0f:%02.0f:00\n",
           ranks->n_nodes, ranks->size, ceil(1.25 * bytes_per_node / 0x1p20 / 100 + 1) * 100,
           floor(minutes / 60), fmod(minutes, 60));
}
