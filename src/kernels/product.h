/* The inner part of grn_multiply. */
#ifndef KERNELS_PRODUCT_H
#define KERNELS_PRODUCT_H

#include "algebra/product.h"
#include "kernels/dispatch.h"

/* This much of a few columns stays in the first cache, and of a block of rows in the second. */
enum { PRODUCT_DEPTH = 320 };

typedef struct {
    /* For a length of at most PRODUCT_DEPTH, and `rows` that are rows. */
    void (*multiply)(const grn_product *block);
} product_kernel;

KERNEL_DECLARE(product_kernel, grn_product);

#endif
