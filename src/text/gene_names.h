/* Which of a gene's names is used, and what is wrong with the names that spreadsheets leave. */
#ifndef TEXT_GENE_NAMES_H
#define TEXT_GENE_NAMES_H

#include "grapnel/expression.h"
#include "grapnel/notes.h"

/* Fills the empty `names` from a column of the gene table. A gene with nothing there keeps its own.
 */
grn_status grn_gene_names_from(const grn_expression *data, const grn_column *column,
                               grn_names *names, grn_error *err);
/* Renames the genes so. */
grn_status grn_name_genes_by(grn_expression *data, const grn_column *column, grn_error *err);
/* Names the genes by the column `heading`, or for NULL by any column of names if they are only
 * numbered. A gene with no name takes its ID. Warns of numbers and dates. */
grn_status grn_settle_gene_names(grn_expression *data, const char *heading, const grn_notes *notes,
                                 grn_error *err);

#endif
