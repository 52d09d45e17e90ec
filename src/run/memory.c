#include "run/memory.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

/* The number after `label` at the start of a line, or `otherwise`. */
static double number_in(const char *folder, const char *name, const char *label, double otherwise)
{
    char path[PATH_MAX + 64], line[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "r");
    if (!file)
        return otherwise;
    double number = otherwise;
    size_t length = strlen(label);
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, label, length) == 0) {
            char *end;
            double parsed = strtod(line + length, &end);
            number = end == line + length ? otherwise : parsed;
            break;
        }
    }
    fclose(file);
    return number;
}

typedef struct {
    const char *marker, *mount, *limit, *anonymous, *shared;
} cgroup_layout;

/* A limit on any ancestor binds too. File cache is not counted, since it can be reclaimed. */
static double room_in_group(const cgroup_layout *layout, const char *group)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%.*s", layout->mount, (int)strcspn(group, "\n"), group);
    double room = INFINITY;
    while (strlen(folder) >= strlen(layout->mount)) {
        double limit = number_in(folder, layout->limit, "", INFINITY);
        if (isfinite(limit))
            room = fmin(room, limit - number_in(folder, "memory.stat", layout->anonymous, 0) -
                                  number_in(folder, "memory.stat", layout->shared, 0));
        *strrchr(folder, '/') = '\0';
    }
    return room;
}

static double room_in_cgroups(void)
{
    static const cgroup_layout layouts[] = {
        {"0::", "/sys/fs/cgroup", "memory.max", "anon ", "shmem "},
        {"0::", "/sys/fs/cgroup", "memory.high", "anon ", "shmem "},
        {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss ",
         "total_shmem "},
    };
    FILE *groups = fopen("/proc/self/cgroup", "r");
    if (!groups)
        return INFINITY;
    double room = INFINITY;
    char line[PATH_MAX / 2];
    while (fgets(line, sizeof line, groups)) {
        for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
            const char *found = strstr(line, layouts[i].marker);
            if (found)
                room = fmin(room, room_in_group(&layouts[i], found + strlen(layouts[i].marker)));
        }
    }
    fclose(groups);
    return room;
}

/* 0 if it is not set. */
static double number_from(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtod(text, NULL) : 0;
}

double memory_allotted(void)
{
    double megabytes = getenv("SLURM_MEM_PER_NODE")
                           ? number_from("SLURM_MEM_PER_NODE")
                           : number_from("SLURM_MEM_PER_CPU") * number_from("SLURM_CPUS_ON_NODE");
    return megabytes > 0 ? megabytes * 0x1p20 : INFINITY; /* --mem=0 asks for the whole node. */
}

static double own_bytes(const char *label)
{
    return 1024 * number_in("/proc/self", "status", label, 0);
}

double memory_peak(void)
{
    return own_bytes("VmHWM:");
}

double memory_available(void)
{
    double room = 1024 * number_in("/proc", "meminfo", "MemAvailable:", INFINITY);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        room = fmin(room, (double)limit.rlim_cur - own_bytes("VmSize:"));
    if (isfinite(memory_allotted()))
        room = fmin(room, memory_allotted() - own_bytes("RssAnon:") - own_bytes("RssShmem:"));
    return fmax(0, fmin(room, room_in_cgroups()));
}

double disk_available(const char *path)
{
    struct statvfs space;
    return statvfs(path, &space) == 0 && space.f_blocks > 0
               ? (double)space.f_bavail * (double)space.f_frsize
               : INFINITY;
}

double cores_available(void)
{
    cpu_set_t allowed;
    double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    /* A container's quota is so many microseconds in each period, which is 0.1 s unless changed. */
    double quota = fmin(number_in("/sys/fs/cgroup", "cpu.max", "", INFINITY),
                        number_in("/sys/fs/cgroup/cpu", "cpu.cfs_quota_us", "", INFINITY));
    return quota > 0 ? fmin(cores, ceil(quota / 1e5)) : cores;
}
