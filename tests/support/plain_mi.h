/* Each estimator written straight from its definition, slowly and in double precision. */
#ifndef SUPPORT_PLAIN_MI_H
#define SUPPORT_PLAIN_MI_H

#include "mi/mim.h"

/* `data` must be dense, and settings->bins must be set. */
double plain_mi(const grn_expression *data, const grn_mim_settings *settings, size_t x, size_t y);

#endif
