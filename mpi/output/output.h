/* An output is written beside its final name and renamed when whole, so a failed job never leaves
 * half a result or harms an earlier one. "-", devices and pipes are written directly. */
#ifndef OUTPUT_OUTPUT_H
#define OUTPUT_OUTPUT_H

#include <limits.h>
#include <stdio.h>

#include "job/job.h"

/* Start from {0}, and do not move it once it is begun. */
typedef struct {
    const char *path;       /* As the user gave it; borrowed. */
    char partial[PATH_MAX]; /* Where it is being written, on every rank; empty if direct. */
    char final[PATH_MAX];   /* The rest is on rank 0 only. */
    char lock_path[PATH_MAX];
    bool is_open, is_locked;
    int descriptor, lock;
    double began;
    FILE *stream;
} output;

/* Whether the path ends with this extension (".h5"), in any letter case. */
bool path_has_extension(const char *path, const char *extension);
/* Whether the path names an HDF5 result. */
bool path_is_hdf5(const char *path);
/* The field separator that a table's name asks for: a comma for .csv or .csv.gz, else a tab. */
char path_separator(const char *path);
/* Makes a folder and those above it, unless they are there. */
grn_status path_make_folder(const char *folder, grn_error *err);

/* Collective. Call it before the work, so that an unwritable path is found early. Refuses to
 * replace one of the job's inputs, or an output that another job is writing. */
grn_status output_begin(job *run, const char *path, output *out, grn_error *err);
/* Fails if an output under way would replace this file. For inputs that no option names, such as
 * the files of a folder. */
grn_status output_spare(const char *input, grn_error *err);
/* Rank 0 only. A buffered stream, gzipped if the name ends in .gz, which `out` owns. Write errors
 * need no check: output_commit reports them. */
grn_status output_stream(output *out, FILE **stream, grn_error *err);
/* Collective. Puts the whole file in place. */
grn_status output_commit(job *run, output *out, grn_error *err);
/* Removes what was not committed. Safe at any time. */
void output_discard(output *out);
/* Removes every partial file, for a signal handler that is about to end the process. */
void output_abandon_all(void);

#endif
