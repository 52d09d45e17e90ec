/* The score table for data with missing cells. It only guides proposals, but the closer it is to
 * the scores of likely fillings, the more of them are accepted. */
#ifndef SAMPLE_GUIDE_H
#define SAMPLE_GUIDE_H

#include "sample/score_table.h"
#include "sample/settings.h"

/* Collective. Averages the scores of a few fillings that a short pilot chain finds. */
grn_status guide_build(job *run, const grn_space *space, const sample_settings *settings,
                       score_table *scores, grn_error *err);

#endif
