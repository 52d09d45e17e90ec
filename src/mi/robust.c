/* A correlation that a few samples cannot carry.
 *
 * With u and v the unit residuals of two genes over m samples, r is the sum of u v. Its variance,
 * times m, is 1 for normal genes. Where a few samples hold most of both genes it is larger, and
 * shows in the sum of u^2 v^2; r is shrunk by as much. Only the cells that are not zero are
 * visited: what the zeros add to r follows from the genes' coefficients on the design. */
#include "mi/robust.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "algebra/product.h"
#include "kernels/correlation.h"
#include "kernels/sparse.h"
#include "mi/profile.h"

enum { CHUNK = SPARSE_CHUNK, CHUNKS_A_SUM = 8, STRIDE = CHUNK + 16, SLOTS = SPARSE_SLOTS };
enum { TILE_CELLS = GRN_TILE_ROWS * GRN_TILE_COLUMNS };

/* A profile holds the coefficients on the design, the slope that is kept, how the variance follows
 * the design, and the factor for unit length. A record holds the residual of each listed cell. The
 * values and samples of a gene with many zeros are read from the data, to spare their memory. */
typedef struct {
    const grn_design *design;
    size_t rank;
    float *squares, *variances; /* Like task->out. */
    float *dense[2];            /* Both terms: [rows, then columns][STRIDE] */
    sparse_columns *columns;
    entry *row_cells; /* Of all rows, in one chunk. */
    terms *sums;      /* [GRN_TILE_ROWS][SLOTS]; zeros between tiles. */
} workspace;

static grn_status use_design(grn_mim *mim, workspace *work, grn_error *err)
{
    if ((work->design = mim->data->design))
        return GRN_OK;
    grn_design *mean_only;
    GRN_OR_RETURN(
        grn_design_make(&(grn_regressors){.n_samples = mim->n_samples}, NULL, &mean_only, err));
    void *copy = mim_workspace(mim, grn_design_bytes(mean_only), 1);
    work->design = copy ? memcpy(copy, mean_only, grn_design_bytes(mean_only)) : NULL;
    free(mean_only);
    return copy ? GRN_OK : GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory");
}

static grn_status start(grn_mim *mim, grn_error *err)
{
    mim->settings.bins = 0;
    mim->has_one_null = true;
    workspace *work = mim->workspace = MIM_NEW(mim, workspace, 1);
    GRN_OR_RETURN(grn_pool_status(&mim->pool, err));
    GRN_OR_RETURN(use_design(mim, work, err));
    mim->rank = work->rank = grn_design_rank(work->design);
    mim->profile_length = 2 * work->rank + 2;
    mim->profiles = MIM_NEW(mim, float, (GRN_TILE_ROWS + GRN_TILE_COLUMNS) * mim->profile_length);
    mim->explained = MIM_NEW(mim, float, TILE_CELLS);
    work->squares = MIM_NEW(mim, float, TILE_CELLS);
    work->variances = MIM_NEW(mim, float, TILE_CELLS);
    for (int term = 0; term < 2; term++)
        work->dense[term] = MIM_NEW(mim, float, (GRN_TILE_ROWS + GRN_TILE_COLUMNS) * STRIDE);
    work->columns = MIM_NEW(mim, sparse_columns, 1);
    GRN_OR_RETURN(grn_pool_status(&mim->pool, err));
    work->columns->common = MIM_NEW(mim, terms, CHUNK * GRN_TILE_COLUMNS);
    work->columns->by_sample = MIM_NEW(mim, entry, CHUNK * SLOTS);
    work->row_cells = MIM_NEW(mim, entry, CHUNK * GRN_TILE_ROWS);
    work->sums = MIM_NEW(mim, terms, GRN_TILE_ROWS * SLOTS);
    /* The coefficients stand in for the zeros only if no cell is missing. */
    for (size_t gene = 0; gene < mim->n_genes; gene++)
        if (mim->genes[gene].n_missing)
            mim->genes[gene].n_listed = (uint32_t)mim->n_samples;
    return GRN_OK;
}

static size_t record_bytes(const grn_mim *mim, size_t n_listed)
{
    (void)mim;
    return n_listed * sizeof(float);
}

/* Leaves the unit residuals in place of the cells, and returns the factor. */
static double fit_listed(const grn_design *design, grn_gene_cells cells, float *profile)
{
    double coefficients[GRN_MOST_REGRESSORS], *values = (double *)cells.values;
    size_t rank = grn_design_rank(design);
    grn_fit fit = grn_design_fit(design, cells, coefficients);
    double scale = fit.squares > 0 ? 1 / sqrt(fit.squares) : 0;
    for (size_t i = 0; i < cells.count; i++)
        values[i] =
            (values[i] - grn_design_value(design, coefficients, cells.sample_of[i])) * scale;
    if (fit.kept != 0)
        coefficients[design->n_groups + design->size_column] += fit.kept;
    for (size_t k = 0; k < rank; k++)
        profile[k] = (float)(coefficients[k] * scale);
    profile[rank] = (float)(fit.kept * scale);
    return scale;
}

/* The same for a gene that comes as residuals already. */
static void scale_whole(const grn_design *design, grn_gene_cells cells, float *profile)
{
    double *values = (double *)cells.values, mean = 0, n_observed = 0, largest = 0, squares = 0;
    for (size_t i = 0; i < cells.count; i++) {
        n_observed += !isnan(values[i]);
        mean += isnan(values[i]) ? 0 : values[i];
    }
    for (size_t i = 0; i < cells.count; i++) {
        values[i] = isnan(values[i]) ? 0 : values[i] - mean / n_observed;
        largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
    }
    for (size_t i = 0; largest > 0 && i < cells.count; i++)
        squares += pow(values[i] / largest, 2);
    double scale = largest > 0 ? 1 / largest / sqrt(squares) : 0, kept = 0;
    for (size_t i = 0; i < cells.count; i++) {
        values[i] *= scale;
        kept +=
            design->kept > 0 ? values[i] * grn_design_columns(design, i)[design->size_column] : 0;
    }
    if (kept != 0)
        profile[design->n_groups + design->size_column] = profile[grn_design_rank(design)] =
            (float)kept;
}

static grn_status encode(grn_mim *mim, grn_gene_cells cells, const encoded_gene *gene,
                         grn_error *err)
{
    (void)err;
    const workspace *work = mim->workspace;
    double *values = (double *)cells.values, products[GRN_MOST_REGRESSORS], total = 1e-300;
    if (cells.sample_of)
        gene->profile[2 * work->rank + 1] = (float)fit_listed(work->design, cells, gene->profile);
    else
        scale_whole(work->design, cells, gene->profile);
    for (size_t i = 0; i < cells.count; i++) {
        ((float *)gene->record)[i] = (float)values[i];
        total += values[i] *= values[i];
    }
    grn_design_project(work->design, cells, products);
    for (size_t k = 0; k < work->rank; k++)
        gene->profile[work->rank + 1 + k] = (float)(products[k] / total);
    return GRN_OK;
}

/* How far a gene has been read: in the data's cells, and in its record. */
typedef struct {
    size_t stored, listed;
} cursor;

static size_t next_entries(const grn_mim *mim, const encoded_gene *gene, cursor *at, size_t first,
                           size_t length, entry *restrict out)
{
    const float *residuals = gene->record;
    if (gene->n_listed == mim->n_samples) {
        for (uint32_t i = 0; i < length; i++) {
            float residual = residuals[first + i];
            out[i] = (entry){{residual, residual * residual}, i};
        }
        return length;
    }
    grn_gene_cells cells = grn_expression_cells(mim->data, mim->gene_ids[gene - mim->genes]);
    double scale = gene->profile[mim->profile_length - 1];
    size_t count = 0, i = at->stored;
    residuals += at->listed;
    for (; i < cells.count && grn_cell_sample(cells, i) < first + length; i++) {
        if (cells.values[i] == 0)
            continue;
        out[count] =
            (entry){{(float)(cells.values[i] * scale), residuals[count] * residuals[count]},
                    (uint32_t)(grn_cell_sample(cells, i) - first)};
        count++;
    }
    *at = (cursor){i, at->listed + count};
    return count;
}

static void add_densely(const grn_mim *mim, const tile_task *task, cursor *cursors, size_t first,
                        size_t length)
{
    const workspace *work = mim->workspace;
    entry entries[CHUNK];
    for (size_t g = 0; g < task->n_rows + task->n_columns; g++) {
        const encoded_gene *gene =
            g < task->n_rows ? &task->rows[g] : &task->columns[g - task->n_rows];
        float *values = work->dense[0] + g * STRIDE, *squares = work->dense[1] + g * STRIDE;
        if (gene->n_listed == mim->n_samples) {
            memcpy(values, (const float *)gene->record + first, length * sizeof *values);
            for (size_t i = 0; i < length; i++)
                squares[i] = values[i] * values[i];
            continue;
        }
        memset(values, 0, length * sizeof *values);
        memset(squares, 0, length * sizeof *squares);
        size_t count = next_entries(mim, gene, &cursors[g], first, length, entries);
        for (size_t i = 0; i < count; i++) {
            values[entries[i].place] = entries[i].terms[0];
            squares[entries[i].place] = entries[i].terms[1];
        }
    }
    for (int term = 0; term < 2; term++)
        grn_multiply(
            mim->settings.isa,
            (grn_product){task->n_rows, task->n_columns, length,
                          .rows = {work->dense[term], STRIDE, false},
                          .columns = {work->dense[term] + task->n_rows * STRIDE, STRIDE, false},
                          .out = term ? work->squares : task->out, .stride = GRN_TILE_COLUMNS,
                          .mode = first ? GRN_PRODUCT_ADD : GRN_PRODUCT_SET});
}

/* Shares of the samples: a column that lists more is common, and against common columns, rows that
 * list more are quicker as dense. Those of AVX-512 are scaled from the others, which are measured.
 */
static const struct {
    double common, dense;
} crossovers[] = {[GRN_ISA_PORTABLE] = {0.15, 0.6},
                  [GRN_ISA_AVX2] = {0.09, 0.35},
                  [GRN_ISA_AVX512] = {0.06, 0.25}};

/* Puts the common columns first, and returns how many they are. */
static size_t choose_slots(const grn_mim *mim, const tile_task *task, uint32_t *slot_of)
{
    double least = crossovers[mim->settings.isa].common * (double)mim->n_samples;
    uint32_t n_common = 0, last = (uint32_t)task->n_columns;
    for (size_t c = 0; c < task->n_columns; c++)
        slot_of[c] = task->columns[c].n_listed > least ? n_common++ : --last;
    return n_common;
}

static void add_sparsely(const grn_mim *mim, const tile_task *task, cursor *cursors,
                         const uint32_t *slot_of, size_t first, size_t length)
{
    const workspace *work = mim->workspace;
    const sparse_kernel *kernel = KERNEL_PICK(grn_sparse, mim->settings.isa);
    entry *cells = work->row_cells;
    work->columns->length = length;
    kernel->clear(work->columns);
    for (size_t c = 0; c < task->n_columns; c++)
        kernel->put(
            work->columns, slot_of[c], cells,
            next_entries(mim, &task->columns[c], &cursors[task->n_rows + c], first, length, cells));
    size_t starts[GRN_TILE_ROWS + 1] = {0};
    for (size_t r = 0; r < task->n_rows; r++)
        starts[r + 1] = starts[r] + next_entries(mim, &task->rows[r], &cursors[r], first, length,
                                                 cells + starts[r]);
    kernel->add(work->columns, cells, starts, task->n_rows, work->sums);
}

/* Moves the sums into the totals, before they grow so large that single precision loses terms. */
static void bank_sums(const workspace *work, const tile_task *task, const uint32_t *slot_of,
                      bool is_first)
{
    for (size_t r = 0; r < task->n_rows; r++) {
        const terms *sums = work->sums + r * SLOTS;
        float *restrict values = task->out + r * GRN_TILE_COLUMNS;
        float *restrict squares = work->squares + r * GRN_TILE_COLUMNS;
        if (is_first) {
            memset(values, 0, GRN_TILE_COLUMNS * sizeof *values);
            memset(squares, 0, GRN_TILE_COLUMNS * sizeof *squares);
        }
        for (size_t c = 0; c < task->n_columns; c++) {
            terms sum = sums[slot_of[c]];
            values[c] += sum[0];
            squares[c] += sum[1];
        }
        memset(work->sums + r * SLOTS, 0, SLOTS * sizeof(terms));
    }
}

static bool is_quicker_sparse(const grn_mim *mim, const tile_task *task)
{
    double m = (double)mim->n_samples, rows = 0, columns = 0;
    for (size_t r = 0; r < task->n_rows; r++)
        rows += task->rows[r].n_listed / m;
    for (size_t c = 0; c < task->n_columns; c++)
        columns += fmin(1, task->columns[c].n_listed / m / crossovers[mim->settings.isa].common);
    /* Banking the sums costs about as much as this many dense samples. */
    const double overhead = 25;
    return rows * columns < crossovers[mim->settings.isa].dense * (1 - overhead / m) *
                                (double)(task->n_rows * task->n_columns);
}

static void add_up(const grn_mim *mim, const tile_task *task)
{
    const workspace *work = mim->workspace;
    size_t m = mim->n_samples, step = divide_up(m, divide_up(m, CHUNK));
    bool is_sparse = is_quicker_sparse(mim, task);
    cursor cursors[GRN_TILE_ROWS + GRN_TILE_COLUMNS] = {{0}};
    uint32_t slot_of[GRN_TILE_COLUMNS];
    work->columns->n_common = choose_slots(mim, task, slot_of);
    for (size_t first = 0; !is_sparse && first < m; first += step)
        add_densely(mim, task, cursors, first, size_min(step, m - first));
    for (size_t first = 0, done = 1; is_sparse && first < m; first += step, done++) {
        add_sparsely(mim, task, cursors, slot_of, first, size_min(step, m - first));
        if (done % CHUNKS_A_SUM == 0 || first + step >= m)
            bank_sums(work, task, slot_of, done <= CHUNKS_A_SUM);
    }
}

static void score_tile(grn_mim *mim, const tile_task *task, float *errors)
{
    const workspace *work = mim->workspace;
    size_t length = mim->profile_length;
    add_up(mim, task);
    profile_explain(mim, task);
    const float *rows = mim->profiles + work->rank + 1, *columns = rows + GRN_TILE_ROWS * length;
    grn_multiply(mim->settings.isa,
                 (grn_product){task->n_rows, task->n_columns, work->rank,
                               .rows = {rows, length, false}, .columns = {columns, length, false},
                               .out = work->variances, .stride = GRN_TILE_COLUMNS});
    KERNEL_PICK(grn_correlation, mim->settings.isa)
        ->robust_information(task, mim->explained, work->squares, work->variances, errors);
}

static void tile(grn_mim *mim, const tile_task *task)
{
    score_tile(mim, task, NULL);
}

void grn_robust_moments(grn_mim *mim, grn_tile tile, float *correlations, float *variances)
{
    tile_task task = mim_task(mim, tile, correlations);
    score_tile(mim, &task, variances);
}

void grn_robust_share_workspace(grn_mim *mim, const grn_mim *lender)
{
    workspace *own = mim->workspace, shared = *(const workspace *)lender->workspace;
    shared.design = own->design;
    shared.rank = own->rank;
    *own = shared;
    mim->explained = lender->explained;
    mim->shared = mim->shared && lender->shared ? lender->shared : mim->shared;
}

const estimator grn_estimator_robust = {start, record_bytes, encode, tile};
