/* The formats that list genes as well as edges. Genes with a degree of 0 are left out. */
#ifndef EXPORT_GRAPHS_H
#define EXPORT_GRAPHS_H

#include "export/export.h"

/* Each writes a name as the format needs it, in at most NAME_GROWTH times its length plus 3
 * bytes, and returns the end. */
enum { NAME_GROWTH = 6 };
char *grn_markup_name(char *out, const char *name);
char *grn_dot_name(char *out, const char *name);

/* `written` holds the names in that form. */
void grn_graphml_begin(const grn_subnetwork *net, const grn_names *written, const uint32_t *degrees,
                       FILE *stream);
void grn_dot_begin(const grn_subnetwork *net, const grn_names *written, const uint32_t *degrees,
                   FILE *stream);

#endif
