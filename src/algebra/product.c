#include "algebra/product.h"

#include "core/sizes.h"
#include "core/tiling.h"
#include "kernels/product.h"

enum { BLOCK_ROWS = 264, TURNED_ROWS = 132 };

/* The vectors from `first` on, without their first `skipped` entries. */
static grn_vectors from(grn_vectors all, size_t first, size_t skipped)
{
    all.values += all.are_columns ? skipped * all.stride + first : first * all.stride + skipped;
    return all;
}

static void multiply_turned(const product_kernel *kernel, grn_product block)
{
    float rows[TURNED_ROWS * PRODUCT_DEPTH];
    grn_transpose(block.rows.values, block.rows.stride, block.length, block.n_rows, rows,
                  PRODUCT_DEPTH);
    block.rows = (grn_vectors){rows, PRODUCT_DEPTH, false};
    kernel->multiply(&block);
}

/* The last two parts are alike, so that neither is short. */
static size_t depth_for(size_t left)
{
    return left <= PRODUCT_DEPTH ? left : size_min(PRODUCT_DEPTH, round_up(left / 2, 8));
}

void grn_multiply(grn_isa isa, grn_product product)
{
    const product_kernel *kernel = KERNEL_PICK(grn_product, isa);
    size_t height = product.rows.are_columns ? TURNED_ROWS : BLOCK_ROWS;
    for (size_t row = 0; row < product.n_rows; row += height) {
        grn_product block = product;
        block.n_rows = size_min(height, product.n_rows - row);
        block.out += row * product.stride;
        size_t done = 0;
        do {
            block.length = depth_for(product.length - done);
            block.rows = from(product.rows, row, done);
            block.columns = from(product.columns, 0, done);
            if (block.rows.are_columns)
                multiply_turned(kernel, block);
            else
                kernel->multiply(&block);
            block.mode = block.mode == GRN_PRODUCT_SET ? GRN_PRODUCT_ADD : block.mode;
            done += block.length;
        } while (done < product.length);
    }
}
