#include "infer/budget.h"

#include <math.h>

#include "core/edges.h"
#include "core/format.h"
#include "run/memory.h"

double ranking_bytes(const team *ranks, double limit, double n_edges, int n_layers)
{
    /* Each rank may hold twice the list between trims, and rank 0 takes in the others' edges. It
     * sorts with two more copies, and every rank looks up the layers in a copy of its own. */
    double listed = fmin(limit, n_edges), each = ranks->node_size;
    double held = fmin(2 * limit * each, n_edges * (ranks->size > 1 ? 2 : 1));
    double layers =
        n_layers > 0 ? each * (double)(sizeof(grn_edge) + (size_t)n_layers * sizeof(float)) : 0;
    return held * sizeof(grn_edge) + listed * fmax(2 * sizeof(grn_edge), layers);
}

static double bytes_when(const job *run, const matrix_needs *needs, holding held)
{
    /* Without files, the output is made in memory. */
    return needs->other_bytes + (run->store ? 0 : needs->output_bytes) +
           needs->n_matrices * pair_matrix_bytes(&run->team, needs->tiling, held);
}

static grn_status check_disk(const job *run, const matrix_needs *needs, holding held,
                             grn_error *err)
{
    double tiles = (double)needs->tiling.n_tiles * (double)needs->tiling.height * GRN_TILE_COLUMNS;
    double bytes = needs->output_bytes +
                   (held == HELD_ON_DISK && !run->options.resume ? tiles * sizeof(float) : 0);
    const char *file = run->store && job_is_root(run) ? run->store->output_file : NULL;
    double room = file && *file ? disk_available(file) : INFINITY;
    if (bytes <= room)
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_SYSTEM,
                    "%s: a matrix of %s genes is too large: it needs %s of disk space, and %s is "
                    "free; use fewer genes (--top-variable), or infer an edge list",
                    run->options.output, grn_describe_count(needs->tiling.size).text,
                    grn_describe_bytes(bytes).text, grn_describe_bytes(room).text);
}

grn_status budget_matrix(job *run, const matrix_needs *needs, matrix_budget *budget, grn_error *err)
{
    /* Asking the system takes longer than a small call of the library. */
    bool is_slight = run->team.size == 1 && !run->store && !run->options.given.memory &&
                     bytes_when(run, needs, HELD_BY_NODE) < 16e6;
    double left = is_slight ? INFINITY : job_memory_left(run, needs->held_bytes);
    holding held = needs->needs_rows || needs->writes_rows ? HELD_BY_NODE : HELD_BY_RANK;
    bool fits = bytes_when(run, needs, held) <= 0.95 * left &&
                (held != HELD_BY_NODE || bytes_when(run, needs, held) <= shared_room(&run->team));
    fits = team_min(&run->team, fits) > 0;
    if (!fits && !needs->needs_rows && needs->n_matrices == 1 &&
        (run->store || !needs->writes_rows)) {
        held = needs->writes_rows ? HELD_ON_DISK : NOT_HELD;
        grn_note(&run->notes, "the matrix does not fit in memory, so it is %s",
                 held == NOT_HELD ? "streamed in blocks" : "kept on disk beside the output");
    }
    double bytes = bytes_when(run, needs, held);
    double base = needs->held_bytes + job_base_bytes(run);
    *budget = (matrix_budget){held, base + bytes};
    grn_status status = check_disk(run, needs, held, err);
    if (bytes > left)
        status = GRN_FAIL(
            err, GRN_ERR_MEMORY,
            "%s genes need %s of memory on each node, and %s is available; use fewer "
            "genes (--top-variable)%s",
            grn_describe_count(needs->tiling.size).text, grn_describe_bytes(base + bytes).text,
            grn_describe_bytes(left > 0 || !run->options.given.memory ? base + left
                                                                      : run->options.memory)
                .text,
            needs->needs_rows ? ", --regulators, or --method clr" : " or a smaller --top");
    status = team_agree(&run->team, status, err);
    if (status == GRN_OK || !run->options.dry_run)
        return status;
    grn_warn(&run->notes, "this job would not run here: %s", err->message);
    return GRN_OK;
}
