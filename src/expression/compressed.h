/* Reads a sparse matrix that is stored line by line, as CSR and CSC are, from a file or from a
 * caller's memory. It is never held twice: one pass counts, and another deals. */
#ifndef EXPRESSION_COMPRESSED_H
#define EXPRESSION_COMPRESSED_H

#include "grapnel/expression.h"
#include "run/team.h"

typedef struct {
    const char *name;     /* What messages call the indices. */
    const size_t *starts; /* n_lines + 1 of them, which rise from 0. */
    size_t n_lines, line_length;
    bool by_gene;           /* A line is a gene; else it is a sample. */
    const uint32_t *places; /* Each stored sample's new index, or GRN_NO_LEVEL; NULL for all. */
    size_t grain;           /* Batches begin at multiples of this. */
    size_t least_skip;      /* Up to this many unwanted entries are quicker to read than to skip. */
    bool may_pack;          /* See packed.h. */
    double max_bytes;       /* For the cells; 0 for no limit. */
    /* On the calling thread. `values` is NULL if they are not needed. */
    grn_status (*read)(void *state, span entries, uint32_t *indices, double *values,
                       grn_error *err);
    void *state;
} grn_compressed;

/* Gives a matrix that has its shape its cells. Entries for one cell are added up. */
grn_status grn_read_compressed(const grn_compressed *from, grn_expression *data, grn_error *err);

#endif
