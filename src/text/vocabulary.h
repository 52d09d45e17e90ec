/* What headings mean, and what the names of genes and of samples look like. */
#ifndef TEXT_VOCABULARY_H
#define TEXT_VOCABULARY_H

#include <stdbool.h>

#include "grapnel/names.h"

typedef struct {
    char text[256];
} folded_name;

/* In small letters, and cut if it is very long. */
folded_name grn_fold_case(const char *name);

typedef enum {
    HEADING_OTHER,
    HEADING_EMPTY,
    HEADING_NAMES,     /* ID, name... */
    HEADING_GENES,     /* Gene, probe set ID... */
    HEADING_SAMPLES,   /* Sample, cell barcode... */
    HEADING_ANNOTATION /* Description, chromosome, length... */
} heading_kind;

heading_kind grn_heading_kind(const char *heading);
/* Time (h), day... */
bool grn_is_time_heading(const char *heading);
/* Age, batch, cluster... */
bool grn_is_trait_heading(const char *heading);
/* It says what was measured and not in which sample: TPM, expected_count, value... */
bool grn_is_measure_heading(const char *heading);
/* The unit that a heading mentions, as S1_FPKM does, or NULL. */
const char *grn_unit_of(const char *heading);
/* A p-value, fold change or mean. */
bool grn_is_statistic_heading(const char *heading);
/* Whether a list of genes might start with this line. */
bool grn_is_list_heading(const char *heading);
/* Such as Total, or the rows in which read counters tally what they could not assign. */
bool grn_is_summary_row(const char *name);

typedef enum { LOOKS_UNKNOWN, LOOKS_LIKE_GENES, LOOKS_LIKE_SAMPLES } name_looks;

bool grn_looks_like_sample(const char *name);
bool grn_looks_like_gene(const char *name);
name_looks grn_looks_of(const grn_names *names);

#endif
