/* Networks from a mutual information matrix (MIM). */
#ifndef GRAPNEL_NETWORK_H
#define GRAPNEL_NETWORK_H

#include <stddef.h>

#include "grapnel/cpu.h"
#include "grapnel/error.h"

GRN_BEGIN_C

typedef enum {
    GRN_METHOD_CLR,
    GRN_METHOD_ARACNE,
    GRN_METHOD_MRNET,
    GRN_METHOD_MRNETB,
    GRN_METHOD_RELEVANCE
} grn_method;

typedef struct {
    grn_method method;
    double eps; /* ARACNE's tolerance. */
    grn_isa isa;
} grn_network_settings;

/* `mim` and `out` are [size][size] and do not overlap. The MIM is symmetric, with a zero
 * diagonal, and a row of zeros is taken as a constant gene's, which takes no part. */
grn_status grn_network_compute(const float *mim, size_t size, const grn_network_settings *settings,
                               float *out, grn_error *err);

GRN_END_C

#endif
