/* --bootstraps: how often each edge comes back when the network is inferred from part of the
 * samples. Samples are drawn without replacement, since a repeated sample inflates MI. */
#ifndef INFER_SUPPORT_H
#define INFER_SUPPORT_H

#include "infer/inference.h"

/* The share of distinct samples in a bootstrap sample, 1 - 1/e. */
#define SUBSAMPLE_SHARE 0.632

/* Fails if there are too few samples to leave some out. */
grn_status check_subsample(size_t n_samples, grn_error *err);
/* Collective. Makes `support` for the finished network in `work`. Each round's network is cut to
 * its best `limit` edges; SIZE_MAX keeps all. Every round is spread over all ranks. */
grn_status find_support(job *run, inference *work, size_t limit, holding held, pair_matrix *support,
                        grn_error *err);

#endif
