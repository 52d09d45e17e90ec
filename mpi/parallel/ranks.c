#include "parallel/ranks.h"

#include "core/sizes.h"

/* MPI counts in ints, so anything large goes in pieces. These are small enough that a library's
 * own copy of one stays small too. */
enum { PIECE_BYTES = 1 << 26, TRADE_TAG = 7001 };

static int piece_at(size_t at, size_t bytes)
{
    return (int)size_min(bytes - at, PIECE_BYTES);
}

static void broadcast_over(MPI_Comm comm, void *data, size_t bytes, int root)
{
    for (size_t at = 0; at < bytes; at += PIECE_BYTES)
        MPI_Bcast((char *)data + at, piece_at(at, bytes), MPI_BYTE, root, comm);
}

static void broadcast(const team *ranks, void *data, size_t bytes, int root)
{
    broadcast_over(links_of(ranks)->all, data, bytes, root);
}

static void scatter(const team *ranks, const void *parts, void *mine, size_t bytes)
{
    MPI_Scatter(parts, (int)bytes, MPI_BYTE, mine, (int)bytes, MPI_BYTE, 0, links_of(ranks)->all);
}

static void reduce(const team *ranks, void *data, size_t bytes, team_operation operation,
                   bool to_all)
{
    const struct {
        MPI_Datatype type;
        MPI_Op op;
        int size;
    } ways[] = {[TEAM_SUM] = {MPI_UINT64_T, MPI_SUM, sizeof(uint64_t)},
                [TEAM_OR] = {MPI_BYTE, MPI_BOR, 1},
                [TEAM_MAX] = {MPI_DOUBLE, MPI_MAX, sizeof(double)}},
      way = ways[operation];
    MPI_Comm all = links_of(ranks)->all;
    for (size_t at = 0; at < bytes; at += PIECE_BYTES) {
        char *piece = (char *)data + at;
        int count = piece_at(at, bytes) / way.size;
        if (to_all)
            MPI_Allreduce(MPI_IN_PLACE, piece, count, way.type, way.op, all);
        else if (ranks->rank == 0)
            MPI_Reduce(MPI_IN_PLACE, piece, count, way.type, way.op, 0, all);
        else
            MPI_Reduce(piece, NULL, count, way.type, way.op, 0, all);
    }
}

static void trade(const team *ranks, const team_parcel *parcels, size_t count)
{
    MPI_Comm all = links_of(ranks)->all;
    MPI_Request requests[2 * TEAM_MOST_PARCELS];
    for (size_t at = 0, n_requests = 1; n_requests > 0; at += PIECE_BYTES) {
        n_requests = 0;
        for (const team_parcel *parcel = parcels; parcel < parcels + count; parcel++) {
            if (at < parcel->received_bytes)
                MPI_Irecv((char *)parcel->received + at, piece_at(at, parcel->received_bytes),
                          MPI_BYTE, parcel->other, TRADE_TAG, all, &requests[n_requests++]);
            if (at < parcel->sent_bytes)
                MPI_Isend((const char *)parcel->sent + at, piece_at(at, parcel->sent_bytes),
                          MPI_BYTE, parcel->other, TRADE_TAG, all, &requests[n_requests++]);
        }
        for (size_t i = 0; i < n_requests; i++) /* gcc 12 misreads MPICH's MPI_Waitall. */
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
}

static void between_nodes(const team *ranks, team_rows rows, int from_node)
{
    if (rows.count == 1) {
        broadcast_over(links_of(ranks)->leaders, rows.data, rows.bytes, from_node);
        return;
    }
    MPI_Datatype type;
    MPI_Type_vector((int)rows.count, (int)rows.bytes, (int)rows.stride, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(rows.data, 1, type, from_node, links_of(ranks)->leaders);
    MPI_Type_free(&type);
}

team ranks_join(MPI_Comm comm, rank_links *links)
{
    static const team_ops ops = {broadcast,   scatter,     reduce,       trade,        window_room,
                                 window_open, window_sync, window_close, between_nodes};
    team ranks = {.ops = &ops, .state = links};
    links->all = comm;
    MPI_Comm_rank(comm, &ranks.rank);
    MPI_Comm_size(comm, &ranks.size);
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, ranks.rank, MPI_INFO_NULL, &links->node);
    MPI_Comm_rank(links->node, &ranks.node_rank);
    MPI_Comm_size(links->node, &ranks.node_size);
    MPI_Comm_split(comm, ranks.node_rank == 0 ? 0 : MPI_UNDEFINED, ranks.rank, &links->leaders);
    if (ranks.node_rank == 0) {
        MPI_Comm_rank(links->leaders, &ranks.node_index);
        MPI_Comm_size(links->leaders, &ranks.n_nodes);
    }
    MPI_Bcast(&ranks.node_index, 1, MPI_INT, 0, links->node);
    MPI_Bcast(&ranks.n_nodes, 1, MPI_INT, 0, links->node);
    ranks.is_one_process = ranks.size == 1;
    ranks.ranks_for_defaults = ranks.size;
    return ranks;
}

void ranks_leave(rank_links *links)
{
    if (links->leaders != MPI_COMM_NULL)
        MPI_Comm_free(&links->leaders);
    MPI_Comm_free(&links->node);
}
