#include "kernels/bayes.h"

#include "kernels/simd.h"

typedef uint64_t vset SIMD_TYPE;

enum {
    DOUBLES = SIMD_BYTES / sizeof(double),
    WIDEST_JUMP = 200, /* In binades: past it, skipping blocks could overflow the sum. */
    PLAIN_BLOCKS = 3   /* Most heads end within these, and cost less than a look at the holders. */
};

static void refine(uint32_t *restrict finer, const uint32_t *restrict coarse, uint32_t levels,
                   const uint8_t *restrict level, size_t count)
{
    for (size_t i = 0; i < count; i++)
        finer[i] = coarse[i] * levels + level[i];
}

SIMD_INLINE void add_row(uint32_t *sum, const uint32_t *row, size_t width)
{
    for (size_t i = 0; i < width; i += LANES)
        *(vuint *)(sum + i) += *(const vuint *)(row + i);
}

SIMD_INLINE vuint widen(const uint8_t *bytes)
{
#if defined(__AVX512F__)
    return (vuint)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)bytes));
#elif defined(__AVX2__)
    return (vuint)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)bytes));
#elif defined(SIMD_NEON)
    uint32_t four;
    memcpy(&four, bytes, sizeof four);
    return vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(four))));
#else
    return (vuint){bytes[0], bytes[1], bytes[2], bytes[3]};
#endif
}

/* `span` is a constant, so that a row takes no loop. */
SIMD_INLINE void count_columns(const grn_count_job *job, size_t first, size_t span)
{
    for (size_t row = 0; row < job->n_rows; row++) {
        uint32_t *sum = job->counts + job->cell[row] * job->width + first;
        UNROLL for (size_t i = 0; i < span; i += LANES) * (vuint *)(sum + i) +=
            widen(job->rows + row * job->stride + first + i);
    }
}

static void count_cells(const grn_count_job *job)
{
    const grn_count_job own = *job; /* Stores to the counts could otherwise alias it. */
    size_t group_size = (own.levels + 1) * own.width;
    memset(own.counts, 0, own.n_groups * group_size * sizeof *own.counts);
    size_t first = 0;
    for (; first + 4 * GRN_COUNT_LANES <= own.width; first += 4 * GRN_COUNT_LANES)
        count_columns(&own, first, 4 * GRN_COUNT_LANES);
    if (own.width - first == 3 * GRN_COUNT_LANES)
        count_columns(&own, first, 3 * GRN_COUNT_LANES);
    else if (own.width - first == 2 * GRN_COUNT_LANES)
        count_columns(&own, first, 2 * GRN_COUNT_LANES);
    else if (own.width > first)
        count_columns(&own, first, GRN_COUNT_LANES);
    for (size_t group = 0; group < own.n_groups; group++) {
        uint32_t *cells = own.counts + group * group_size;
        for (size_t level = 0; level < own.levels; level++)
            add_row(cells + own.levels * own.width, cells + level * own.width, own.width);
    }
}

/* Adds GRN_BLOCK numbers in the same order whatever the width of a vector. */
SIMD_INLINE double fold(vdouble *parts)
{
    UNROLL for (size_t half = GRN_BLOCK / DOUBLES / 2; half > 0; half /= 2)
    {
        UNROLL for (size_t i = 0; i < half; i++) parts[i] += parts[i + half];
    }
#ifdef __AVX512F__
    return _mm512_reduce_add_pd(parts[0]);
#elif defined(__AVX2__)
    return (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
#else
    return parts[0][0] + parts[0][1];
#endif
}

static double dot(const double *a, const double *b, size_t count)
{
    vdouble parts[GRN_BLOCK / DOUBLES] = {0};
    size_t i = 0;
    for (; i + GRN_BLOCK <= count; i += GRN_BLOCK) {
        UNROLL for (size_t part = 0; part < GRN_BLOCK / DOUBLES; part++) parts[part] +=
            ((const vdouble *)(a + i))[part] * ((const vdouble *)(b + i))[part];
    }
    double sum = fold(parts);
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* The weights of a block's families that answer, and 0 for the others. */
SIMD_INLINE void sift(const grn_list *list, size_t block, grn_set blocked, grn_set except,
                      vdouble *parts)
{
    const vset *set = (const vset *)grn_shelf_blocks(list->shelf)[block].set;
    const vset *weight = (const vset *)(list->weight + block * GRN_BLOCK);
    UNROLL for (size_t i = 0; i < GRN_BLOCK / DOUBLES; i++)
    {
        vset answers = (vset)((set[i] & blocked) == 0);
        if (except != GRN_NO_FAMILY)
            answers &= (vset)(set[i] != except);
        parts[i] = (vdouble)(answers & weight[i]);
    }
}

SIMD_INLINE double block_sum(const grn_list *list, size_t block, grn_set blocked, grn_set except)
{
    vdouble parts[GRN_BLOCK / DOUBLES];
    sift(list, block, blocked, except, parts);
    return fold(parts);
}

/* A bit for each block of the page in which some family may avoid the blocked slots. */
SIMD_INLINE uint32_t open_blocks(const grn_shelf *shelf, size_t page, grn_set blocked)
{
    enum { PARTS = sizeof(grn_holders) / SIMD_BYTES };
    const grn_holders *holders = grn_shelf_holders(shelf, page);
    vuint shut[PARTS] = {0};
    for (grn_set rest = blocked & shelf->slots; rest; rest &= rest - 1) {
        UNROLL for (size_t i = 0; i < PARTS; i++) shut[i] |=
            ((const vuint *)&holders[grn_set_first(rest)])[i];
    }
#ifdef __AVX512F__
    return _mm512_cmpneq_epi16_mask((simd_native)shut[0], _mm512_set1_epi16(-1));
#elif defined(__AVX2__)
    simd_native full = _mm256_set1_epi16(-1);
    simd_native bytes = _mm256_packs_epi16(_mm256_cmpeq_epi16((simd_native)shut[0], full),
                                           _mm256_cmpeq_epi16((simd_native)shut[1], full));
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_permute4x64_epi64(bytes, 0xd8));
#elif defined(SIMD_NEON)
    const uint16x8_t bits = {1, 2, 4, 8, 16, 32, 64, 128};
    uint32_t open = 0;
    UNROLL for (size_t i = 0; i < PARTS; i++)
    {
        uint16x8_t is_full = vceqq_u16((uint16x8_t)shut[i], vdupq_n_u16(UINT16_MAX));
        open |= (uint32_t)vaddvq_u16(bits & ~is_full) << 8 * i;
    }
    return open;
#else
    grn_holders all;
    memcpy(&all, shut, sizeof all);
    uint32_t open = 0;
    for (size_t i = 0; i < GRN_PAGE; i++)
        open |= (uint32_t)(all.block[i] != UINT16_MAX) << i;
    return open;
#endif
}

SIMD_INLINE double convert(const grn_list *list, double weight, size_t from_block, size_t to_block)
{
    return weight *
           grn_power_of_two(list->scale[from_block].exponent - list->scale[to_block].exponent);
}

/* Extends the head to `block`, which adds `weight`, and returns whether it may end there. */
SIMD_INLINE bool reach(const grn_list *list, size_t block, double weight, double slack,
                       grn_envelope *envelope)
{
    envelope->first = envelope->head_sum > 0 ? envelope->first : (uint32_t)block;
    envelope->head_sum = convert(list, envelope->head_sum, envelope->last, block) + weight;
    envelope->last = (uint32_t)block;
    return list->scale[block].tail < slack * envelope->head_sum;
}

/* The head and tail only shrink in sum as the head grows. The margin covers rounding, so that
 * giving up can never differ from going on. */
SIMD_INLINE bool is_hopeless(const grn_list *list, const grn_envelope *envelope, grn_wide least)
{
    const struct grn_block_scale *scale = &list->scale[envelope->last];
    return envelope->head_sum + scale->tail <
           0.99 * least.mantissa * grn_power_of_two(least.exponent - scale->exponent);
}

/* Goes on from the plain blocks, and returns false if it gave up. */
SIMD_INLINE bool find_far_head(const grn_list *list, grn_set blocked, grn_set except,
                               const grn_search *search, grn_envelope *envelope)
{
    for (size_t next = list->begin + PLAIN_BLOCKS, end; next < list->end; next = end) {
        if (is_hopeless(list, envelope, search->least))
            return false;
        end = next - next % GRN_PAGE + GRN_PAGE;
        end = end < list->end ? end : list->end;
        grn_set open = open_blocks(list->shelf, next / GRN_PAGE, blocked) >> next % GRN_PAGE;
        if (list->scale[next - 1].exponent - list->scale[end - 1].exponent > WIDEST_JUMP)
            open = UINT32_MAX;
        /* The last block is always visited, since the tail may have become small enough. */
        open = (open & (grn_set_of(end - next) - 1)) | grn_set_of(end - next - 1);
        for (; open; open &= open - 1) {
            size_t block = next + grn_set_first(open);
            if (reach(list, block, block_sum(list, block, blocked, except), search->slack,
                      envelope))
                return true;
        }
    }
    return true;
}

SIMD_INLINE void find_head(const grn_list *list, grn_set blocked, grn_set except,
                           const grn_search *search, grn_envelope *envelope)
{
    for (size_t next = list->begin; next < list->begin + PLAIN_BLOCKS; next++)
        if (next == list->end ||
            reach(list, next, block_sum(list, next, blocked, except), search->slack, envelope))
            return;
    const double *weight = list->weight + (size_t)list->begin * GRN_BLOCK;
    uint64_t hash = ((uintptr_t)weight * 0x9e3779b97f4a7c15 ^ blocked) * 0xd6e8feb86659fd93;
    grn_memo_entry *known = search->memo && except == GRN_NO_FAMILY
                                ? search->memo + (hash >> (64 - GRN_MEMO_BITS))
                                : NULL;
    if (known && known->weight == weight && known->blocked == blocked && known->beta == list->beta)
        *envelope = known->envelope;
    else if (!find_far_head(list, blocked, except, search, envelope))
        envelope->head_sum = 0;
    else if (known)
        *known = (grn_memo_entry){weight, list->beta, blocked, *envelope};
}

SIMD_INLINE grn_envelope envelope_of(const grn_list *list, grn_set blocked, grn_set except,
                                     const grn_search *search)
{
    grn_envelope envelope = {GRN_WIDE_ZERO, 0, list->begin, list->begin};
    find_head(list, blocked, except, search, &envelope);
    if (envelope.head_sum > 0) {
        const struct grn_block_scale *scale = &list->scale[envelope.last];
        envelope.total = grn_wide_make(envelope.head_sum + scale->tail, scale->exponent);
    }
    return envelope;
}

static void envelop(const grn_query *query, const grn_search *search, grn_envelope *envelope)
{
    if (query->except == GRN_NO_FAMILY)
        *envelope = envelope_of(&query->list, query->blocked, GRN_NO_FAMILY, search);
    else
        *envelope = envelope_of(&query->list, query->blocked, query->except, search);
}

static void envelop_each(const grn_list *list, const grn_set *blocked, size_t count,
                         const grn_search *search, grn_wide *totals)
{
    const grn_list own = *list;
    for (size_t i = 0; i < count; i++)
        totals[i] = envelope_of(&own, blocked[i], GRN_NO_FAMILY, search).total;
}

/* The family at this depth into a block's weights, if it answers the query. */
static bool pick(const grn_query *query, size_t block, const double *weight, double depth,
                 grn_family *family)
{
    size_t place = 0;
    double passed = 0;
    UNROLL for (size_t i = 0; i + 1 < GRN_BLOCK; i++)
    {
        passed += weight[i];
        place += passed <= depth;
    }
    const grn_block *families = grn_shelf_blocks(query->list.shelf) + block;
    *family = (grn_family){families->set[place], families->score[place]};
    return weight[place] > 0 && !(family->set & query->blocked) && family->set != query->except;
}

static bool draw_from_tail(const grn_query *query, size_t block, double depth, grn_family *family)
{
    const grn_list *list = &query->list;
    for (; depth < list->scale[block].tail; block++)
        depth = convert(list, depth, block, block + 1);
    return pick(query, block, list->weight + block * GRN_BLOCK, depth - list->scale[block].tail,
                family);
}

static bool draw(const grn_query *query, const grn_envelope *envelope, double uniform,
                 grn_family *family)
{
    if (envelope->head_sum == 0)
        return false;
    const grn_list *list = &query->list;
    double tail = list->scale[envelope->last].tail, depth = uniform * (envelope->head_sum + tail);
    if (depth < tail)
        return draw_from_tail(query, envelope->last, depth, family);
    size_t block = envelope->first;
    for (depth = convert(list, depth - tail, envelope->last, block); block < envelope->last;
         block++) {
        double sum = block_sum(list, block, query->blocked, query->except);
        if (depth < sum)
            break;
        depth = convert(list, depth - sum, block, block + 1);
    }
    double weight[GRN_BLOCK];
    sift(list, block, query->blocked, query->except, (vdouble *)weight);
    return pick(query, block, weight, depth, family);
}

const grn_bayes_kernel KERNEL_NAME(grn_bayes) = {refine,  count_cells,  dot,
                                                 envelop, envelop_each, draw};
