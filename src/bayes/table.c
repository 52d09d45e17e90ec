#include "core/sizes.h"
#include "kernels/bayes_lists.h"

/* A block ends early rather than span more nats than a double can weigh. */
#define WIDEST_BLOCK 400.0

enum { N_LISTS = GRN_NO_SLOT + 1 };

typedef struct {
    uint32_t blocks, filled;
    double top;
} list_end;

/* Where a list's next family goes, counted in places from the list's start. */
static size_t append(list_end *end, double score)
{
    if (end->blocks == 0 || end->filled == GRN_BLOCK || end->top - score > WIDEST_BLOCK)
        *end = (list_end){end->blocks + 1, 0, score};
    return (size_t)(end->blocks - 1) * GRN_BLOCK + end->filled++;
}

static size_t aligned(size_t bytes)
{
    return round_up(bytes, GRN_ALIGNMENT);
}

static size_t count_pages(const grn_shelf *shelf)
{
    return divide_up(shelf->first[N_LISTS], GRN_PAGE);
}

static const uint32_t *hash_index(const grn_shelf *shelf)
{
    return (const uint32_t *)grn_shelf_holders(shelf, count_pages(shelf));
}

static grn_shelf plan_shelf(const grn_families *families)
{
    list_end end[N_LISTS] = {0};
    for (const grn_family *f = families->family; f < families->family + families->count; f++) {
        append(&end[GRN_NO_SLOT], f->score);
        for (grn_set rest = f->set; rest; rest &= rest - 1)
            append(&end[grn_set_first(rest)], f->score);
    }
    grn_shelf shelf = {.hash_bits = 2,
                       .n_families = families->count,
                       .lowest = families->family[families->count - 1].score,
                       .pruned = families->pruned};
    for (size_t list = 0; list < N_LISTS; list++) {
        shelf.first[list + 1] = shelf.first[list] + end[list].blocks;
        if (list != GRN_NO_SLOT && end[list].blocks > 0) {
            shelf.slots |= grn_set_of(list);
            shelf.n_slots = (unsigned)list + 1;
        }
    }
    while ((size_t)1 << shelf.hash_bits < 2 * families->count)
        shelf.hash_bits++;
    shelf.bytes = aligned(sizeof shelf + shelf.first[N_LISTS] * sizeof(grn_block) +
                          count_pages(&shelf) * shelf.n_slots * sizeof(grn_holders) +
                          (sizeof(uint32_t) << shelf.hash_bits));
    return shelf;
}

size_t grn_shelf_bytes(const grn_families *families)
{
    return plan_shelf(families).bytes;
}

/* The bucket that holds 1 + the family's place in the list of all, or the free one where it would.
 */
static size_t find_bucket(const grn_shelf *shelf, grn_set set)
{
    const uint32_t *index = hash_index(shelf);
    const grn_block *all = grn_shelf_blocks(shelf) + shelf->first[GRN_NO_SLOT];
    size_t at = set * 0x9e3779b97f4a7c15U >> (64 - shelf->hash_bits);
    while (index[at] && all[(index[at] - 1) / GRN_BLOCK].set[(index[at] - 1) % GRN_BLOCK] != set)
        at = (at + 1) & (((size_t)1 << shelf->hash_bits) - 1);
    return at;
}

static size_t shelve(grn_shelf *shelf, size_t list, list_end *end, const grn_family *family)
{
    size_t place = append(&end[list], family->score),
           number = shelf->first[list] + place / GRN_BLOCK;
    grn_block *block = (grn_block *)grn_shelf_blocks(shelf) + number;
    for (size_t i = 0; i < GRN_BLOCK && place % GRN_BLOCK == 0; i++) {
        block->set[i] = GRN_NO_FAMILY;
        block->score[i] = -INFINITY;
    }
    block->set[place % GRN_BLOCK] = family->set;
    block->score[place % GRN_BLOCK] = family->score;
    grn_holders *holders = (grn_holders *)grn_shelf_holders(shelf, number / GRN_PAGE);
    for (grn_set rest = family->set; rest; rest &= rest - 1)
        holders[grn_set_first(rest)].block[number % GRN_PAGE] |=
            (uint16_t)(1U << place % GRN_BLOCK);
    return place;
}

void grn_shelf_write(const grn_families *families, void *memory)
{
    grn_shelf *shelf = memory;
    *shelf = plan_shelf(families);
    char *after_blocks = (char *)grn_shelf_holders(shelf, 0);
    memset(after_blocks, 0, (size_t)((char *)shelf + shelf->bytes - after_blocks));
    uint32_t *index = (uint32_t *)hash_index(shelf);
    list_end end[N_LISTS] = {0};
    for (const grn_family *f = families->family; f < families->family + families->count; f++) {
        size_t place = shelve(shelf, GRN_NO_SLOT, end, f);
        index[find_bucket(shelf, f->set)] = (uint32_t)place + 1;
        for (grn_set rest = f->set; rest; rest &= rest - 1)
            shelve(shelf, grn_set_first(rest), end, f);
    }
}

grn_status grn_table_init(grn_table *table, const grn_space *space, const void *shelves,
                          grn_pool *pool, grn_error *err)
{
    *table = (grn_table){.space = space,
                         .shelf = GRN_NEW(pool, const grn_shelf *, space->n),
                         .first_block = GRN_NEW(pool, size_t, space->n + 1)};
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t child = 0; child < space->n; child++) {
        const grn_shelf *shelf = table->shelf[child] = shelves;
        table->first_block[child + 1] = table->first_block[child] + shelf->first[N_LISTS];
        table->n_families += shelf->n_families;
        table->pruned += shelf->pruned;
        shelves = (const char *)shelves + shelf->bytes;
    }
    return GRN_OK;
}

double grn_table_score(const grn_table *table, size_t child, grn_set parents)
{
    const grn_shelf *shelf = table->shelf[child];
    const grn_block *blocks = grn_shelf_blocks(shelf);
    size_t place = hash_index(shelf)[find_bucket(shelf, parents)];
    if (place-- == 0)
        return -INFINITY;
    return blocks[shelf->first[GRN_NO_SLOT] + place / GRN_BLOCK].score[place % GRN_BLOCK];
}

bool grn_table_next(const grn_table *table, size_t child, size_t *cursor, grn_family *family)
{
    const grn_shelf *shelf = table->shelf[child];
    while (shelf->first[GRN_NO_SLOT] + *cursor / GRN_BLOCK < shelf->first[N_LISTS]) {
        const grn_block *block =
            grn_shelf_blocks(shelf) + shelf->first[GRN_NO_SLOT] + *cursor / GRN_BLOCK;
        size_t i = (*cursor)++ % GRN_BLOCK;
        *family = (grn_family){block->set[i], block->score[i]};
        if (family->score > -INFINITY)
            return true;
    }
    return false;
}

static size_t weight_bytes(const grn_table *table)
{
    return table->first_block[table->space->n] * GRN_BLOCK * sizeof(double);
}

size_t grn_heat_bytes(const grn_table *table)
{
    return aligned(weight_bytes(table) +
                   table->first_block[table->space->n] * sizeof(struct grn_block_scale));
}

grn_heat grn_heat_over(const grn_table *table, double beta, void *memory)
{
    void *scales = (char *)memory + weight_bytes(table);
    return (grn_heat){.beta = beta, .weight = memory, .scale = scales};
}

/* Returns the block's whole weight. */
static double weigh_block(const grn_heat *heat, const grn_block *block, double lowest, size_t at)
{
    double exponent = heat->is_linear ? 0 : floor(heat->beta * block->score[0] / GRN_LN2), sum = 0;
    heat->scale[at] = (struct grn_block_scale){.exponent = (int64_t)exponent};
    for (size_t i = 0; i < GRN_BLOCK; i++) {
        double score = block->score[i];
        sum += heat->weight[at * GRN_BLOCK + i] =
            score == -INFINITY ? 0
            : heat->is_linear  ? 1 + score - lowest
                               : exp(heat->beta * score - exponent * GRN_LN2 -
                                     heat->edge_cost * (double)grn_set_size(block->set[i]));
    }
    return sum;
}

void grn_heat_fill(const grn_heat *heat, const grn_table *table, size_t child)
{
    const grn_shelf *shelf = table->shelf[child];
    for (size_t list = 0; list < N_LISTS; list++) {
        double later = 0;
        for (size_t b = shelf->first[list + 1]; b-- > shelf->first[list];) {
            size_t at = table->first_block[child] + b;
            double own = weigh_block(heat, grn_shelf_blocks(shelf) + b, shelf->lowest, at);
            struct grn_block_scale *scale = &heat->scale[at];
            if (b + 1 < shelf->first[list + 1])
                scale->tail = later * grn_power_of_two(scale[1].exponent - scale->exponent);
            later = own + scale->tail;
        }
    }
}
