/* What --dry-run says that a job will use. */
#ifndef JOB_RESOURCES_H
#define JOB_RESOURCES_H

#include "job/job.h"

/* Rank 0 prints the estimate on stdout, with #SBATCH lines that leave room to spare. */
void print_resources(const job *run, double bytes_per_node, double seconds);

#endif
