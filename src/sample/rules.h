/* Turns networks that say what is known of the edges into a problem's rules. */
#ifndef SAMPLE_RULES_H
#define SAMPLE_RULES_H

#include "grapnel/job.h"
#include "links/named.h"

/* Start from {0}, and free the items. */
typedef struct {
    grn_rule *items;
    size_t count, capacity;
} rule_list;

/* `cells` shows the ordered pairs of a matrix, and is not used for a list. */
grn_status rules_add(const grn_notes *notes, const grn_expression *data, const grn_named *net,
                     grn_link_source cells, grn_rule_kind kind, rule_list *rules, grn_error *err);

#endif
