/* Fillings of the missing cells, for tables that only guide proposals. The closer those are to the
 * scores of likely fillings, the more proposals are accepted. */
#ifndef SAMPLE_GUIDE_H
#define SAMPLE_GUIDE_H

#include "sample/model.h"
#include "sample/settings.h"

/* Collective. Sets model->fillings to a few that short pilot chains in `space` find. */
grn_status guide_fill(job *run, bayes_model *model, const grn_space *space,
                      const sample_settings *settings, grn_error *err);
/* How many fillings that makes. */
size_t guide_count_fillings(const grn_bayes_data *data, const grn_space *space);

#endif
