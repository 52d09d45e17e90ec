#include <hdf5.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/help.h"
#include "cli/parse.h"
#include "job/checkpoint.h"
#include "parallel/launch.h"
#include "parallel/ranks.h"

#define LIST_COMMAND(name) &command_##name,
static const command *const commands[] = {COMMANDS(LIST_COMMAND) NULL};

static int exit_code(grn_status status)
{
    switch (status) {
    case GRN_OK:
        return 0;
    case GRN_ERR_USAGE:
        return 2;
    case GRN_NOT_CONVERGED:
        return 3;
    case GRN_STOPPED:
        return 75;
    default:
        return 1;
    }
}

static void set_up_libraries(void)
{
    /* Outputs carry their own lock, and HDF5's fails on some cluster file systems. */
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
    /* After a failed write, HDF5 can crash closing the file again when it shuts down. Starting it
     * before MPI keeps MPI_Finalize from shutting it down too. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    /* Passing a file size limit is then an error like a full disk, and is cleaned up. */
    signal(SIGXFSZ, SIG_IGN);
}

static void describe(const request *parsed)
{
    if (parsed->action == REQUEST_VERSION)
        printf("grapnel %s\n", GRAPNEL_VERSION);
    else if (parsed->action == REQUEST_MANUAL)
        print_manual(commands);
    else if (parsed->command)
        print_command_help(parsed->command);
    else
        print_general_help(commands);
}

static grn_status run_command(const request *parsed, grn_error *err)
{
    rank_links links;
    team ranks = ranks_join(MPI_COMM_WORLD, &links);
    if (ranks.size > 1 && parsed->options.threads > 1 && ranks.rank == 0)
        fputs("grapnel: warning: each of several ranks uses one thread; they share their node's "
              "memory as threads would, so start one for each core\n",
              stderr);
    grn_status status = job_run((job_origin){0}, parsed->command, &parsed->options, &ranks, err);
    ranks_leave(&links);
    return status;
}

int main(int argc, char **argv)
{
    checkpoint_listen();
    grn_error err;
    bool speaks = launch_rank() == 0; /* Read first: starting MPI can change it. */
    request parsed;
    grn_status status = parse_command_line(commands, argc, argv, &parsed, &err);
    if (status == GRN_OK && parsed.action != REQUEST_RUN) {
        if (speaks)
            describe(&parsed);
        grn_pool_free(&parsed.pool);
        return 0;
    }

    set_up_libraries();
    /* Bad usage goes through MPI too: a rank that left early could get rank 0 killed unheard. */
    grn_error launch_error;
    grn_status launched = launch_mpi(&launch_error);
    if (launched != GRN_OK) {
        status = launched;
        err = launch_error;
    }
    if (status == GRN_OK)
        status = run_command(&parsed, &err);
    if (status == GRN_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = GRN_FAIL(&err, GRN_ERR_SYSTEM, "cannot write to standard output");
    if (status != GRN_OK && speaks)
        fprintf(stderr, "grapnel: %s%s\n", exit_code(status) <= 2 ? "error: " : "", err.message);
    grn_pool_free(&parsed.pool);
    MPI_Finalize();
    return exit_code(status);
}
