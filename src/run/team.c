#include "run/team.h"

#include <string.h>

#include "core/pool.h"

team team_of_one(void)
{
    return (team){
        .size = 1, .node_size = 1, .n_nodes = 1, .is_one_process = true, .ranks_for_defaults = 1};
}

grn_status team_agree_on(const team *ranks, grn_status status, grn_error *err)
{
    int first_failed = (int)team_min(ranks, status == GRN_OK ? ranks->size : ranks->rank);
    if (first_failed == ranks->size)
        return GRN_OK;
    team_broadcast(ranks, &status, sizeof status, first_failed);
    team_broadcast(ranks, err, sizeof *err, first_failed);
    return status;
}

span span_part(size_t count, int part, int parts)
{
    return (span){count * (size_t)part / (size_t)parts, count * (size_t)(part + 1) / (size_t)parts};
}

void team_broadcast(const team *ranks, void *data, size_t bytes, int root)
{
    if (ranks->size > 1 && bytes > 0)
        ranks->ops->broadcast(ranks, data, bytes, root);
}

void team_scatter(const team *ranks, const void *parts, void *mine, size_t bytes)
{
    if (ranks->size > 1)
        ranks->ops->scatter(ranks, parts, mine, bytes);
    else
        memcpy(mine, parts, bytes);
}

void team_reduce(const team *ranks, void *data, size_t bytes, team_operation operation)
{
    if (ranks->size > 1 && bytes > 0)
        ranks->ops->reduce(ranks, data, bytes, operation, true);
}

void team_reduce_to_root(const team *ranks, void *data, size_t bytes, team_operation operation)
{
    if (ranks->size > 1 && bytes > 0)
        ranks->ops->reduce(ranks, data, bytes, operation, false);
}

double team_max(const team *ranks, double own)
{
    team_reduce(ranks, &own, sizeof own, TEAM_MAX);
    return own;
}

void team_trade(const team *ranks, const team_parcel *parcels, size_t count)
{
    if (count > 0)
        ranks->ops->trade(ranks, parcels, count);
}

void team_send(const team *ranks, const void *data, size_t bytes, int to)
{
    team_trade(ranks, &(team_parcel){to, .sent = data, .sent_bytes = bytes}, 1);
}

void team_receive(const team *ranks, void *data, size_t bytes, int from)
{
    team_trade(ranks, &(team_parcel){from, .received = data, .received_bytes = bytes}, 1);
}

grn_status team_broadcast_names(const team *ranks, grn_names *names, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t size = names->text_size;
    team_broadcast(ranks, &size, sizeof size, 0);
    char *text = ranks->rank == 0 ? names->text : GRN_NEW(&pool, char, size);
    GRN_OR_CLEANUP(team_agree(ranks, grn_pool_status(&pool, err), err));
    team_broadcast(ranks, text, size, 0);
    if (ranks->rank != 0)
        status = grn_names_add_all(names, text, size, err);
    status = team_agree(ranks, status, err);
cleanup:
    grn_pool_free(&pool);
    return status;
}
