/* How much memory and disk, and how many cores, this node can still give. */
#ifndef RUN_MEMORY_H
#define RUN_MEMORY_H

/* The bytes that SLURM gave the job on this node, or infinity. Some sites enforce that by watching
 * the job, and not by a control group. */
double memory_allotted(void);
/* In bytes: the least of what the kernel, SLURM, this process's control groups and its
 * address-space limit allow. Not collective. */
double memory_available(void);
/* The most that this process has held so far; 0 if that cannot be told. */
double memory_peak(void);
/* The free bytes on the file system that holds a path, or infinity if that cannot be told. */
double disk_available(const char *path);
/* The cores that this process may run on, within the quota of its control group. */
double cores_available(void);

#endif
