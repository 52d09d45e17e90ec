#include "parallel/team.h"

#include <limits.h>
#include <string.h>

#include "core/pool.h"

/* Small enough that a library's own copy of a piece stays small too. */
enum { PIECE_BYTES = 1 << 26, BYTES_TAG = 7001 };

void team_init(team *ranks, MPI_Comm comm)
{
    *ranks = (team){.all = comm};
    MPI_Comm_rank(comm, &ranks->rank);
    MPI_Comm_size(comm, &ranks->size);
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, ranks->rank, MPI_INFO_NULL, &ranks->node);
    MPI_Comm_rank(ranks->node, &ranks->node_rank);
    MPI_Comm_size(ranks->node, &ranks->node_size);
    MPI_Comm_split(comm, ranks->node_rank == 0 ? 0 : MPI_UNDEFINED, ranks->rank, &ranks->leaders);
    if (ranks->node_rank == 0) {
        MPI_Comm_rank(ranks->leaders, &ranks->node_index);
        MPI_Comm_size(ranks->leaders, &ranks->n_nodes);
    }
    MPI_Bcast(&ranks->node_index, 1, MPI_INT, 0, ranks->node);
    MPI_Bcast(&ranks->n_nodes, 1, MPI_INT, 0, ranks->node);
}

void team_free(team *ranks)
{
    if (ranks->leaders != MPI_COMM_NULL)
        MPI_Comm_free(&ranks->leaders);
    MPI_Comm_free(&ranks->node);
}

grn_status team_agree_on(const team *ranks, grn_status status, grn_error *err)
{
    int first_failed = status == GRN_OK ? INT_MAX : ranks->rank;
    MPI_Allreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, ranks->all);
    if (first_failed == INT_MAX)
        return GRN_OK;
    broadcast_bytes(&status, sizeof status, first_failed, ranks->all);
    broadcast_bytes(err, sizeof *err, first_failed, ranks->all);
    return status;
}

span span_part(size_t count, int part, int parts)
{
    return (span){count * (size_t)part / (size_t)parts, count * (size_t)(part + 1) / (size_t)parts};
}

static int piece_of(size_t left, size_t most)
{
    return (int)(left < most ? left : most);
}

void broadcast_bytes(void *data, size_t bytes, int root, MPI_Comm comm)
{
    for (size_t at = 0; at < bytes; at += PIECE_BYTES)
        MPI_Bcast((char *)data + at, piece_of(bytes - at, PIECE_BYTES), MPI_BYTE, root, comm);
}

static void reduce(void *data, size_t count, MPI_Datatype type, MPI_Op op, bool to_all,
                   MPI_Comm comm)
{
    int size, rank;
    MPI_Type_size(type, &size);
    MPI_Comm_rank(comm, &rank);
    size_t most = PIECE_BYTES / (size_t)size;
    for (size_t at = 0; at < count; at += most) {
        char *piece = (char *)data + at * (size_t)size;
        int length = piece_of(count - at, most);
        if (to_all)
            MPI_Allreduce(MPI_IN_PLACE, piece, length, type, op, comm);
        else if (rank == 0)
            MPI_Reduce(MPI_IN_PLACE, piece, length, type, op, 0, comm);
        else
            MPI_Reduce(piece, NULL, length, type, op, 0, comm);
    }
}

void reduce_in_place(void *data, size_t count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    reduce(data, count, type, op, true, comm);
}

void reduce_to_root(void *data, size_t count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    reduce(data, count, type, op, false, comm);
}

void send_bytes(const void *data, size_t bytes, int to, MPI_Comm comm)
{
    for (size_t at = 0; at < bytes; at += PIECE_BYTES)
        MPI_Send((const char *)data + at, piece_of(bytes - at, PIECE_BYTES), MPI_BYTE, to,
                 BYTES_TAG, comm);
}

void receive_bytes(void *data, size_t bytes, int from, MPI_Comm comm)
{
    for (size_t at = 0; at < bytes; at += PIECE_BYTES)
        MPI_Recv((char *)data + at, piece_of(bytes - at, PIECE_BYTES), MPI_BYTE, from, BYTES_TAG,
                 comm, MPI_STATUS_IGNORE);
}

grn_status team_broadcast_names(const team *ranks, grn_names *names, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t size = names->text_size;
    broadcast_bytes(&size, sizeof size, 0, ranks->all);
    char *text = ranks->rank == 0 ? names->text : GRN_NEW(&pool, char, size);
    GRN_OR_CLEANUP(team_agree(ranks, grn_pool_status(&pool, err), err));
    broadcast_bytes(text, size, 0, ranks->all);
    if (ranks->rank != 0)
        for (size_t at = 0; at < size && status == GRN_OK; at += strlen(text + at) + 1)
            status = grn_names_add(names, text + at, size - at, err);
    status = team_agree(ranks, status, err);
cleanup:
    grn_pool_free(&pool);
    return status;
}
