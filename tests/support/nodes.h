#ifndef SUPPORT_NODES_H
#define SUPPORT_NODES_H

#include "run/team.h"

/* A team of threads, made to act as ranks that have a node each and share no memory. */
team team_of_nodes(const team *threads);

#endif
