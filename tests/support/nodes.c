#include "support/nodes.h"

static void between_nodes(const team *ranks, team_rows rows, int from_node)
{
    for (size_t row = 0; row < rows.count; row++)
        team_broadcast(ranks, (char *)rows.data + row * rows.stride, rows.bytes, from_node);
}

team team_of_nodes(const team *threads)
{
    static _Thread_local team_ops ops;
    ops = *threads->ops;
    ops.between_nodes = between_nodes;
    return (team){threads->rank,
                  threads->size,
                  .node_size = 1,
                  .node_index = threads->rank,
                  .n_nodes = threads->size,
                  .ranks_for_defaults = 1,
                  .ops = &ops,
                  .state = threads->state};
}
