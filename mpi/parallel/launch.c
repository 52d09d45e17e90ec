#include "parallel/launch.h"

#include "run/threads.h"

#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The first of the variables that is set, as a number, or -1. */
static int first_set(const char *const *names)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value)
            return (int)strtol(value, NULL, 10);
    }
    return -1;
}

/* SLURM_NTASKS is left out: a batch script has it too, without being a launcher. */
static int launched_copies(void)
{
    return first_set(
        (const char *[]){"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", NULL});
}

static int rank_from_mpi(void)
{
    return first_set((const char *[]){"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", NULL});
}

static int rank_from_launcher(void)
{
    int rank = rank_from_mpi();
    return rank < 0 && launched_copies() > 0 ? first_set((const char *[]){"SLURM_PROCID", NULL})
                                             : rank;
}

int launch_rank(void)
{
    return rank_from_launcher() > 0 ? rank_from_launcher() : 0;
}

static bool has_terminal(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    return terminal >= 0 && close(terminal) == 0;
}

/* `srun --pty bash` makes the shell its first task, and what is typed there inherits the task's
 * variables, with no other task to meet. A later srun passes on SLURM_PTY_PORT but no terminal, so
 * where ranks could meet, only the terminal counts. */
static bool is_typed_in_a_step(void)
{
    bool has_own_launcher = getenv("OMPI_COMM_WORLD_SIZE") || getenv("MPI_LOCALNRANKS") ||
                            first_set((const char *[]){"SLURM_TASK_PID", NULL}) == getpid();
    return !has_own_launcher && getenv("SLURM_STEP_NUM_TASKS") && launch_rank() == 0 &&
           (has_terminal() || (getenv("SLURM_PTY_PORT") && rank_from_mpi() < 0));
}

static void forget_the_step(void)
{
    unsetenv("SLURM_STEP_NUM_TASKS");
    for (size_t i = 0; environ[i];) {
        char *name = strndup(environ[i], strcspn(environ[i], "="));
        bool goes = name && (strncmp(name, "PMI_", 4) == 0 || strncmp(name, "PMIX_", 5) == 0) &&
                    strchr(environ[i], '=') && unsetenv(name) == 0;
        i = goes ? 0 : i + 1;
        free(name);
    }
}

/* Starting MPI gives a lone process the variables of a launcher. */
static bool was_launched;

grn_status launch_mpi(grn_error *err)
{
    if (is_typed_in_a_step())
        forget_the_step();
    /* The only windows are a node's shared memory, which no other component can make. */
    setenv("OMPI_MCA_osc", "sm", 1);
    int copies = launched_copies(), size;
    was_launched = rank_from_launcher() >= 0;
    if (rank_from_mpi() < 0) {
        /* Under an srun with no MPI plugin, Open MPI would abort with advice to rebuild it. */
        unsetenv("SLURM_NODELIST");
        /* A lone process needs no daemon and no network, and probing for them takes half a second.
         * Under a launcher these settings would turn off a cluster's fast network. */
        setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
        /* Lone processes would share one session folder, and remove it under each other. */
        setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
        setenv("OMPI_MCA_pml", "ob1", 0);
        setenv("OMPI_MCA_btl", "self", 0);
        setenv("HWLOC_PLUGINS_PATH", "/dev/null", 0);
        setenv("HWLOC_COMPONENTS", "no_os,stop", 0);
    }
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size == 1 && copies > 1)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "the launcher started %d copies that cannot reach each other. Use the "
                        "mpirun of the MPI that grapnel was built with, or srun --mpi=pmix",
                        copies);
    return GRN_OK;
}

int launch_threads(const options *values)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size == 1 && (values->given.threads || !was_launched) ? threads_for(values) : 1;
}
