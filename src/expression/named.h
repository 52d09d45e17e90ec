/* Genes that an option names. */
#ifndef EXPRESSION_NAMED_H
#define EXPRESSION_NAMED_H

#include <stdbool.h>

#include "grapnel/names.h"

/* Marks the genes of a list such as TP53,MYC, and fails on one that is not there. */
grn_status grn_mark_named(const grn_names *genes, const char *names, bool *is_named,
                          grn_error *err);

#endif
