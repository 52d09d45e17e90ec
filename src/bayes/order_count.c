#include <math.h>
#include <string.h>

#include "bayes/orders.h"

enum { ORDERS_DRAWN = 6 };

/* An order is drawn from the front, each free variable by its number of descendants. In a forest
 * that would make all orders equally likely. */
typedef struct {
    size_t n;
    const grn_set *parents;
    grn_set children[GRN_MAX_SLOTS], roots;
    uint32_t weight[GRN_MAX_SLOTS];
} order_source;

/* Appends the children that placing v sets free, and returns the new end. */
static size_t set_free(const order_source *source, size_t v, grn_set placed, uint8_t *list,
                       size_t end)
{
    for (grn_set rest = source->children[v]; rest; rest &= rest - 1) {
        list[end] = (uint8_t)grn_set_first(rest);
        end += !(source->parents[list[end]] & ~placed);
    }
    return end;
}

static void weigh_by_descendants(order_source *source)
{
    uint8_t sorted[GRN_MAX_SLOTS + 1] = {0};
    size_t end = 0;
    for (size_t v = 0; v < source->n; v++) {
        for (grn_set rest = source->parents[v]; rest; rest &= rest - 1)
            source->children[grn_set_first(rest)] |= grn_set_of(v);
        sorted[end] = (uint8_t)v;
        end += !source->parents[v];
        source->roots |= source->parents[v] ? 0 : grn_set_of(v);
    }
    grn_set placed = 0, below[GRN_MAX_SLOTS] = {0};
    for (size_t i = 0; i < end; i++)
        end = set_free(source, sorted[i], placed |= grn_set_of(sorted[i]), sorted, end);
    while (end-- > 0) {
        size_t v = sorted[end];
        below[v] |= grn_set_of(v);
        source->weight[v] = (uint32_t)__builtin_popcountll(below[v]);
        for (grn_set rest = source->parents[v]; rest; rest &= rest - 1)
            below[grn_set_first(rest)] |= below[v];
    }
}

/* One over the chance of the order, which is drawn if there is a `random`. */
static double rarity(const order_source *source, uint8_t *at, grn_random *random)
{
    double totals = 1, weights = 1; /* 64 factors under 2^12 fit. */
    grn_set placed = 0, free_now = source->roots;
    uint32_t total = 0;
    for (grn_set rest = free_now; rest; rest &= rest - 1)
        total += source->weight[grn_set_first(rest)];
    for (size_t place = 0; place < source->n; place++) {
        if (random) {
            grn_set rest = free_now;
            size_t depth = rest & (rest - 1) ? grn_random_below(random, total) : 0;
            for (; depth >= source->weight[grn_set_first(rest)]; rest &= rest - 1)
                depth -= source->weight[grn_set_first(rest)];
            at[place] = (uint8_t)grn_set_first(rest);
        }
        size_t v = at[place];
        totals *= total;
        weights *= source->weight[v];
        total -= source->weight[v];
        placed |= grn_set_of(v);
        free_now ^= grn_set_of(v);
        for (grn_set rest = source->children[v]; rest; rest &= rest - 1) {
            size_t child = grn_set_first(rest);
            bool is_free = !(source->parents[child] & ~placed);
            free_now |= (grn_set)is_free << child;
            total += is_free * source->weight[child];
        }
    }
    return totals / weights;
}

double grn_count_orders_roughly(size_t n, const grn_set *parents, bool is_given, uint8_t *at,
                                grn_random *random)
{
    order_source source = {.n = n, .parents = parents};
    weigh_by_descendants(&source);
    double sum = rarity(&source, at, is_given ? NULL : random);
    for (size_t i = 1; i < ORDERS_DRAWN; i++) {
        uint8_t drawn[GRN_MAX_SLOTS];
        double own = rarity(&source, drawn, random);
        sum += own;
        if (!is_given && grn_random_uniform(random) * sum < own)
            memcpy(at, drawn, n);
    }
    return log(sum / ORDERS_DRAWN);
}
