/* The methods of `infer` that need the data itself, not only its mutual information. */
#ifndef CONSENSUS_DATA_METHODS_H
#define CONSENSUS_DATA_METHODS_H

#include "network/network.h"
#include "output/output.h"

/* Their places among the choices of --method. */
enum { METHOD_PCOR = GRN_METHOD_RELEVANCE + 1, METHOD_CONSENSUS };

static inline bool method_needs_data(const options *values)
{
    return values->method >= METHOD_PCOR;
}

/* Collective. Reads the data, infers the network and commits `out`, or does the dry run. */
grn_status infer_by_data_method(job *run, output *out, grn_error *err);

#endif
