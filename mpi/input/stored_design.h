/* The design of prepared data, in the group /design of its HDF5 file. */
#ifndef INPUT_STORED_DESIGN_H
#define INPUT_STORED_DESIGN_H

#include "expression/design.h"
#include "output/result.h"

/* Where a dense matrix keeps its values, since /expression then holds the residuals. */
#define UNADJUSTED_VALUES "design/values"

void write_design(result *file, const grn_design *design);
/* Gives the data, whose samples may be some of the file's, its part of the design. */
grn_status read_design(hid_t file, grn_expression *data, grn_error *err);

#endif
