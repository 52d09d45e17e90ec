#include "kernels/binned.h"

#include "kernels/binned_columns.h"

enum { ANCHORS_IN_CACHE = 16, AT_ONCE = 4 };
enum { JOINT, ANCHOR_MARGIN, PARTNER_MARGIN, TABLES };

/* What an anchor has gathered so far, against each group of partners. */
typedef struct {
    struct pair_sums {
        exact_sum information;
        vfloat mean_level, covariance;
    } sums[GROUPS];
    vuint n[GROUPS];
    vfloat explained[GROUPS];
    struct pair_tables {
        vfloat occupied[TABLES], squares[TABLES];
        smoothing smooth[TABLES];
    } tables[GROUPS];
} anchor_state;
_Static_assert(sizeof(anchor_state) <= BINNED_ANCHOR_BYTES, "the workspace is too small");

SIMD_INLINE void tally(struct pair_tables *tables, int table, vuint count)
{
    vfloat c = v_to_float((vint)count);
    tables->occupied[table] += v_min(c, v_splat(1));
    tables->squares[table] += c * c;
}

/* The smoothing estimators' first pass: how many cells are occupied, and how unevenly. */
static void survey_column(const partner_block *block, const column_counts *counts,
                          anchor_state *state)
{
    bool is_margin = block->index == MARGIN_COLUMN;
    for (size_t group = 0; group < block->n_groups; group++) {
        struct pair_tables *tables = &state->tables[group], column = {0};
        vuint total = column_total(block, counts, counts->packed, group), rest = total;
        for (size_t level = 0; level < counts->n_levels; level++) {
            vuint count = cell(counts, counts->packed, level, group);
            rest -= count;
            tally(&column, JOINT, count);
        }
        tally(&column, JOINT, rest);
        if (is_margin) {
            *tables = (struct pair_tables){.occupied[ANCHOR_MARGIN] = column.occupied[JOINT],
                                           .squares[ANCHOR_MARGIN] = column.squares[JOINT]};
            state->n[group] = total;
        } else {
            tables->squares[JOINT] += column.squares[JOINT];
            tally(tables, PARTNER_MARGIN, total);
        }
    }
}

static void choose_smoothing(const partner_block *block, anchor_state *state)
{
    for (size_t group = 0; group < block->n_groups; group++) {
        struct pair_tables *tables = &state->tables[group];
        vfloat n = v_max(v_to_float((vint)state->n[group]), v_splat(2));
        tables->occupied[JOINT] =
            tables->occupied[ANCHOR_MARGIN] * tables->occupied[PARTNER_MARGIN];
        for (int table = 0; table < TABLES; table++) {
            vfloat cells = v_max(tables->occupied[table], v_splat(1));
            tables->smooth[table] =
                smoothing_for(block->work->rule, n, cells, cells * tables->squares[table] - n * n);
        }
    }
}

/* These choose among compiled copies of the loops below. */
typedef struct {
    entropy_rule rule;
    bool packed, fine;
} fold_case;

/* A quarter of the term, since these sums can pass the range of an exact_sum. */
SIMD_INLINE exact_sum smoothed_part(entropy_rule rule, const smoothing *table, vuint count)
{
    vfloat term = smoothed_term(rule, table, count) - table->empty;
    return exact_from(v_select(count == 0, v_splat(0), 0.25F * term));
}

/* Where the terms of AT_ONCE groups are added up. */
typedef struct {
    fold_case kind;
    const count_terms *terms;
    const struct pair_tables *tables;
    int table;
    exact_sum sums[AT_ONCE];
} term_sums;

SIMD_INLINE void add_computed_terms(term_sums *to, const vuint counts[AT_ONCE])
{
    UNROLL for (int k = 0; k < AT_ONCE; k++)
    {
        exact_sum term =
            to->kind.rule >= ENTROPY_SG
                ? smoothed_part(to->kind.rule, &to->tables[k].smooth[to->table], counts[k])
                : computed_term(to->terms, counts[k]);
        to->sums[k].coarse += term.coarse;
        if (to->kind.fine)
            to->sums[k].fine += term.fine;
    }
}

SIMD_INLINE void add_wide_terms(term_sums *to, const vuint counts[AT_ONCE])
{
    if (to->kind.rule >= ENTROPY_SG ||
        v_any((counts[0] | counts[1] | counts[2] | counts[3]) & ~(LOOKUP_SIZE - 1U)))
        add_computed_terms(to, counts);
    else
        add_looked_up_terms(to->terms,
                            counts[0] | counts[1] << 8 | counts[2] << 16 | counts[3] << 24, false,
                            to->kind.fine, to->sums);
}

/* The moment weighs level a by n_levels - a. */
typedef struct {
    vuint listed[AT_ONCE], moments[AT_ONCE];
} level_sums;

SIMD_INLINE void fold_wide(const column_counts *counts, size_t first, level_sums *sums,
                           term_sums *to)
{
    for (size_t level = 0; level < counts->n_levels; level++) {
        const vuint *cells = counts->cells + level * GROUPS + first;
        UNROLL for (size_t k = 0; k < AT_ONCE; k++) sums->moments[k] += sums->listed[k] += cells[k];
        if (level != counts->unlisted)
            add_wide_terms(to, cells);
    }
}

/* A first pass sums the levels in 16 bits, and finds out which loop the terms can take. */
SIMD_INLINE void fold_packed(const column_counts *counts, size_t first, level_sums *sums,
                             term_sums *to)
{
    enum { STRIDE = GROUPS / 4 };
    const vuint *begin = counts->cells + first / 4, *end = begin + counts->n_levels * STRIDE;
    vuint any = {0};
    for (const vuint *cell = begin; cell < end; cell += STRIDE) {
        any |= *cell;
        UNROLL for (int k = 0; k < 2; k++) sums->moments[k] += sums->listed[k] +=
            *cell >> 8 * k & 0x00ff00ff;
    }
    UNROLL for (int k = 0; k < 2; k++)
    {
        sums->listed[k + 2] = sums->listed[k] >> 16;
        sums->moments[k + 2] = sums->moments[k] >> 16;
        sums->listed[k] &= UINT16_MAX;
        sums->moments[k] &= UINT16_MAX;
    }
    bool has_table = to->kind.rule < ENTROPY_SG;
    if (has_table && bytes_below(any, LOOKUP_SHORT)) {
        for (const vuint *cell = begin; cell < end; cell += STRIDE)
            add_looked_up_terms(to->terms, *cell, true, to->kind.fine, to->sums);
        return;
    }
    for (const vuint *cell = begin; has_table && cell < end; cell += STRIDE)
        if (bytes_below(*cell, LOOKUP_SIZE))
            add_looked_up_terms(to->terms, *cell, false, to->kind.fine, to->sums);
    if (has_table && bytes_below(any, LOOKUP_SIZE))
        return;
    for (const vuint *cell = begin; cell < end; cell += STRIDE) {
        vuint wide[AT_ONCE];
        UNROLL for (size_t k = 0; k < AT_ONCE; k++) wide[k] = group_byte(*cell, k);
        if (!bytes_below(*cell, has_table ? LOOKUP_SIZE : 1))
            add_computed_terms(to, wide);
    }
}

/* The column's totals are a cell of the partners' margin. Their terms are known beforehand, unless
 * the anchor lacks some samples or the pair is smoothed. */
SIMD_INLINE void subtract_totals(term_sums *to, const partner_block *block,
                                 const column_counts *counts, size_t first,
                                 const vuint totals[AT_ONCE])
{
    bool smooths = to->kind.rule >= ENTROPY_SG, is_known = !smooths && !counts->has_missing;
    if (smooths && block->index == MARGIN_COLUMN)
        return;
    term_sums margin = {to->kind, to->terms, to->tables, .table = PARTNER_MARGIN};
    if (!is_known)
        add_wide_terms(&margin, totals);
    UNROLL for (size_t k = 0; k < AT_ONCE; k++)
    {
        to->sums[k] = exact_subtract(to->sums[k], is_known ? block->column->total_terms[first + k]
                                                           : margin.sums[k]);
    }
}

/* MI is the joint table's terms less the margins'. The sign comes from the levels' covariance. */
SIMD_INLINE void add_to_state(fold_case kind, const partner_block *block, size_t group,
                              exact_sum sum, vuint total, vuint moment, anchor_state *state)
{
    struct pair_sums *sums = &state->sums[group];
    bool is_margin = block->index == MARGIN_COLUMN;
    vfloat weight = v_to_float((vint)total), level_sum = v_to_float((vint)moment);
    if (is_margin) {
        *sums = (struct pair_sums){
            {-sum.coarse, -sum.fine}, level_sum / v_max(weight, v_splat(1)), {0}};
        state->n[group] = total;
        return;
    }
    sums->information.coarse += sum.coarse;
    if (kind.fine)
        sums->information.fine += sum.fine;
    sums->covariance += (float)(int)block->index * (sums->mean_level * weight - level_sum);
}

SIMD_INLINE void fold_groups(fold_case kind, const partner_block *block,
                             const column_counts *counts, size_t first, anchor_state *state)
{
    term_sums to = {.kind = kind,
                    .terms = &block->terms,
                    .tables = state->tables + first,
                    .table = block->index == MARGIN_COLUMN ? ANCHOR_MARGIN : JOINT};
    level_sums levels = {0};
    if (kind.packed)
        fold_packed(counts, first, &levels, &to);
    else
        fold_wide(counts, first, &levels, &to);
    vuint totals[AT_ONCE], unlisted[AT_ONCE];
    UNROLL for (size_t k = 0; k < AT_ONCE; k++)
    {
        totals[k] = column_total(block, counts, kind.packed, first + k);
        unlisted[k] = totals[k] - levels.listed[k];
        levels.moments[k] += unlisted[k] * (uint32_t)(counts->n_levels - counts->unlisted);
    }
    add_wide_terms(&to, unlisted);
    subtract_totals(&to, block, counts, first, totals);
    UNROLL for (size_t k = 0; k < AT_ONCE; k++)
    {
        add_to_state(kind, block, first + k, to.sums[k], totals[k], levels.moments[k], state);
    }
}

/* A profile's row 0 goes with the margin, and its other rows with the levels. */
static __attribute__((noinline)) void
explain_column(const partner_block *block, const column_counts *counts, anchor_state *state)
{
    size_t rank = block->work->rank;
    for (size_t group = 0; group < block->n_groups; group++) {
        const vfloat *partners = (const vfloat *)block->work->profiles + group * rank;
        if (block->index == MARGIN_COLUMN) {
            state->explained[group] = v_splat(0);
            state->sums[group].covariance -= v_to_float((vint)state->n[group]) *
                                             profile_product(counts->profile, partners, rank);
            continue;
        }
        vuint rest = column_total(block, counts, counts->packed, group);
        for (size_t i = 1; i <= counts->n_levels; i++) {
            size_t level = (counts->unlisted + i) % counts->n_levels;
            vuint count = i < counts->n_levels ? cell(counts, counts->packed, level, group) : rest;
            rest -= count;
            state->explained[group] +=
                v_to_float((vint)count) *
                log_explained(counts->profile + (level + 1) * rank, partners, rank);
        }
    }
}

static __attribute__((noinline)) void fold_column(const partner_block *block,
                                                  const column_counts *counts, anchor_state *state)
{
    entropy_rule rule = block->work->rule;
    bool packed = counts->packed, fine = block->work->fine;
    size_t n_groups = is_same_for_all(block) ? AT_ONCE : block->n_groups;
    for (size_t first = 0; first < n_groups; first += AT_ONCE) {
        if (rule == ENTROPY_SG)
            fold_groups((fold_case){ENTROPY_SG, packed, true}, block, counts, first, state);
        else if (rule == ENTROPY_SHRINK)
            fold_groups((fold_case){ENTROPY_SHRINK, packed, true}, block, counts, first, state);
        else if (packed && !fine)
            fold_groups((fold_case){ENTROPY_EMPIRICAL, true, false}, block, counts, first, state);
        else
            fold_groups((fold_case){ENTROPY_EMPIRICAL, packed, true}, block, counts, first, state);
    }
    for (size_t group = n_groups; group < block->n_groups; group++) {
        state->sums[group] = state->sums[0];
        state->n[group] = state->n[0];
    }
    if (block->work->rank > 0)
        explain_column(block, counts, state);
}

static void finish_anchor(const partner_block *block, const anchor_state *state, float *out)
{
    entropy_rule rule = block->work->rule;
    for (size_t group = 0; group < block->n_groups; group++) {
        vfloat n = v_max(v_to_float((vint)state->n[group]), v_splat(1));
        vfloat information = exact_value(state->sums[group].information);
        if (rule < ENTROPY_SG) {
            information *= (float)block->work->n_samples / n;
        } else {
            const struct pair_tables *tables = &state->tables[group];
            vfloat empty[TABLES];
            for (int table = 0; table < TABLES; table++)
                empty[table] = tables->occupied[table] * tables->smooth[table].empty;
            information = 4.0F * information +
                          (empty[JOINT] - (empty[ANCHOR_MARGIN] + empty[PARTNER_MARGIN]));
            if (rule == ENTROPY_SG)
                information += v_scaled_digamma(n + 2.0F, 1.0F / (n + 1.0F));
        }
        if (block->work->rank > 0)
            information -= state->explained[group] / n;
        /* An exactly independent table must give 0, not rounding noise that CLR would magnify. */
        vint is_real = information > (rule == ENTROPY_SHRINK ? 2e-6F : 4e-7F);
        ((vfloat *)out)[group] =
            v_select(is_real, v_with_sign(information, state->sums[group].covariance), v_splat(0));
    }
}

typedef void column_visitor(const partner_block *, const column_counts *, anchor_state *);

static void visit_columns(partner_block *block, const encoded_gene *anchors, size_t n_anchors,
                          bool build, column_visitor *visit)
{
    anchor_state *states = block->work->anchors;
    for (size_t column = 0; column < block->n_columns; column++) {
        select_column(block, column, build);
        for (size_t a = 0; a < n_anchors; a++) {
            column_counts counts = count_column(block, &anchors[a]);
            visit(block, &counts, &states[a]);
        }
    }
}

static void score_block(partner_block *block, const encoded_gene *anchors, size_t n_anchors,
                        float *out)
{
    /* With all columns held, a few anchors at a time keep their state in cache. Otherwise each
     * column is built for all anchors at once; there are then so many samples that counting
     * outweighs the state. */
    bool held = block->n_columns <= block->work->held_columns;
    size_t batch = held ? ANCHORS_IN_CACHE : GRN_TILE_ROWS;
    anchor_state *states = block->work->anchors;
    for (size_t first = 0; first < n_anchors; first += batch) {
        size_t count = size_min(batch, n_anchors - first);
        bool build = first == 0;
        if (block->work->rule >= ENTROPY_SG) {
            visit_columns(block, anchors + first, count, build, survey_column);
            for (size_t a = 0; a < count; a++)
                choose_smoothing(block, &states[a]);
            build = !held;
        }
        visit_columns(block, anchors + first, count, build, fold_column);
        for (size_t a = 0; a < count; a++)
            finish_anchor(block, &states[a], out + (first + a) * GRN_TILE_COLUMNS);
    }
}

static void tile(const binned_workspace *work, const tile_task *task)
{
    for (size_t first = 0; first < task->n_columns; first += BLOCK_GENES) {
        partner_block block = {.work = work,
                               .partners = task->columns + first,
                               .n_partners = size_min(BLOCK_GENES, task->n_columns - first)};
        block.n_groups = round_up(divide_up(block.n_partners, LANES), AT_ONCE);
        block.has_missing = any_missing(block.partners, block.n_partners);
        for (size_t i = 0; i < block.n_partners; i++) {
            const binned_record *record = block.partners[i].record;
            block.n_columns = size_max(block.n_columns, record->n_levels + 1);
        }
        count_terms_init(&block.terms, work);
        score_block(&block, task->rows, rows_wanted(task, first + block.n_partners),
                    task->out + first);
    }
}

const binned_kernel KERNEL_NAME(grn_binned) = {tile};
