/* The instruction sets that kernels are built for. Functions that use a kernel take one. */
#ifndef GRAPNEL_CPU_H
#define GRAPNEL_CPU_H

#include "grapnel/error.h"

GRN_BEGIN_C

/* A processor that runs one also runs those before it. */
typedef enum { GRN_ISA_PORTABLE, GRN_ISA_AVX2, GRN_ISA_AVX512 } grn_isa;

/* The widest that this processor runs. */
grn_isa grn_isa_best(void);
const char *grn_isa_name(grn_isa isa);

GRN_END_C

#endif
