#include "bayes/orders.h"

#include <math.h>
#include <string.h>

/* An edge between near variables takes orders away from a network, and so raises its weight in a
 * swap: by about 1 + this over their distance. */
#define NEARNESS 1.3F

void grn_order_weigh(grn_order *order, const grn_cubes *cubes)
{
    size_t n = cubes->space->n;
    uint8_t variable[GRN_MAX_SLOTS] = {0};
    grn_set earlier = 0;
    for (size_t place = 0; place < n; place++) {
        order->key[order->at[place]] = grn_cubes_key(cubes, order->at[place], earlier);
        earlier |= grn_set_of(order->at[place]);
        variable[place] = (uint8_t)place;
    }
    grn_cubes_look_up(cubes, variable, order->key, n, order->value);
    order->score = 0;
    for (size_t late = 0; late < n; late++) {
        order->score += order->value[late];
        for (size_t early = 0; early < late; early++)
            order->score += cubes->lean[order->at[late]][order->at[early]];
    }
}

grn_order grn_order_at_random(const grn_cubes *cubes, grn_random *random)
{
    grn_order order = {0};
    uint32_t position[GRN_MAX_SLOTS], waiting[GRN_MAX_SLOTS];
    grn_space_random_order(cubes->space, random, position, waiting);
    for (size_t v = 0; v < cubes->space->n; v++)
        order.at[position[v]] = (uint8_t)v;
    grn_order_weigh(&order, cubes);
    return order;
}

double grn_order_score(const grn_order *order, const grn_cubes *cubes)
{
    return (double)order->score * cubes->unit;
}

/* Slice sampling: draws a level under the present place's weight, and another place above it. */
static size_t draw_place(const int64_t *score, size_t n, size_t from, double scale,
                         grn_random *random)
{
    int64_t level = score[from] + (int64_t)(log(grn_random_uniform(random)) * scale);
    uint8_t open[GRN_MAX_SLOTS];
    size_t count = 0;
    for (size_t place = 0; place < n; place++) {
        open[count] = (uint8_t)place;
        count += (score[place] >= level) & (place != from);
    }
    return count > 0 ? open[grn_random_below(random, count)] : from;
}

/* Looks up the mover at each of its n places, and each other variable with the mover on its far
 * side. */
static void move_one(grn_order *order, const grn_cubes *cubes, double beta, grn_random *random)
{
    size_t n = cubes->space->n, from = grn_random_below(random, n);
    uint8_t mover = order->at[from], variable[2 * GRN_MAX_SLOTS], *other = variable + n;
    uint64_t key[2 * GRN_MAX_SLOTS];
    int32_t value[2 * GRN_MAX_SLOTS];
    memset(variable, mover, n);
    key[0] = 0;
    for (size_t i = 0; i + 1 < n; i++) {
        other[i] = order->at[i + (i >= from)];
        key[i + 1] = key[i] | cubes->bit[mover][other[i]];
        key[n + i] = order->key[other[i]] ^ cubes->bit[other[i]][mover];
    }
    grn_cubes_look_up(cubes, variable, key, 2 * n - 1, value);

    int64_t score[GRN_MAX_SLOTS] = {value[0]}, passed = 0;
    for (size_t i = 0; i + 1 < n; i++) {
        int64_t change = (int64_t)value[n + i] - order->value[other[i]];
        passed += (i < from ? -change : change) + 2 * (int64_t)cubes->lean[mover][other[i]];
        score[i + 1] = passed + value[i + 1];
    }
    size_t to = draw_place(score, n, from, 1 / (beta * cubes->unit), random);
    for (size_t i = to < from ? to : from; i < (to < from ? from : to); i++) {
        order->at[i + (to < from)] = other[i];
        order->key[other[i]] = key[n + i];
        order->value[other[i]] = value[n + i];
    }
    order->score += score[to] - score[from];
    order->at[to] = mover;
    order->key[mover] = key[to];
    order->value[mover] = value[to];
}

void grn_order_move(grn_order *order, const grn_cubes *cubes, double beta, size_t n_moves,
                    grn_random *random)
{
    for (size_t i = 0; i < n_moves; i++)
        move_one(order, cubes, beta, random);
}

/* For cubes of one lane. */
static double value_of(const grn_cubes *cubes, size_t v, uint64_t key)
{
    return *grn_cube_cell(&cubes->cells, v, key) * cubes->unit;
}

static void toggle_in_keys(const grn_cubes *cubes, grn_set toggled, uint64_t *key)
{
    for (; toggled; toggled &= toggled - 1)
        for (size_t v = 0; v < cubes->space->n; v++)
            key[v] ^= cubes->bit[v][grn_set_first(toggled)];
}

void grn_order_guide_sum(grn_order_guide *guide, double *first)
{
    const grn_cubes *cubes = &guide->cubes;
    uint64_t key[GRN_MAX_SLOTS] = {0};
    first[0] = 0;
    for (grn_set set = 1; set < grn_set_of(cubes->space->n); set++) {
        toggle_in_keys(cubes, set ^ (set - 1), key);
        double with_last[GRN_MAX_SLOTS], top = -INFINITY, sum = 0;
        size_t count = 0;
        for (grn_set rest = set; rest; rest &= rest - 1, count++) {
            size_t v = grn_set_first(rest);
            with_last[count] = first[set ^ grn_set_of(v)] + value_of(cubes, v, key[v]);
            top = with_last[count] > top ? with_last[count] : top;
        }
        for (size_t i = 0; i < count; i++)
            sum += with_last[i] > top - 37 ? exp(with_last[i] - top) : 0;
        first[set] = top + log(sum);
    }
    guide->first = first;
}

static void draw_afresh(grn_order *order, const grn_order_guide *guide, grn_random *random)
{
    const grn_cubes *cubes = &guide->cubes;
    size_t n = cubes->space->n;
    grn_set set = grn_set_of(n) - 1;
    uint64_t key[GRN_MAX_SLOTS] = {0};
    toggle_in_keys(cubes, set, key);
    for (size_t place = n; place-- > 0;) {
        size_t v = 0;
        double left = grn_random_uniform(random);
        for (grn_set rest = set; rest && left > 0; rest &= rest - 1) {
            v = grn_set_first(rest);
            double log_share =
                guide->first[set ^ grn_set_of(v)] + value_of(cubes, v, key[v]) - guide->first[set];
            left -= log_share > -37 ? exp(log_share) : 0;
        }
        order->at[place] = (uint8_t)v;
        set ^= grn_set_of(v);
        toggle_in_keys(cubes, grn_set_of(v), key);
    }
    grn_order_weigh(order, cubes);
}

void grn_order_ladder_start(grn_order_ladder *ladder, const grn_order_guide *guide, size_t warm_up,
                            grn_random *random)
{
    grn_ladder_init(&ladder->rungs, guide->n_rungs, grn_random_bits(random), 0);
    for (size_t i = 0; i < guide->n_rungs; i++)
        ladder->order[i] = grn_order_at_random(&guide->cubes, random);
    for (size_t round = 0; round < (guide->first ? 1 : warm_up); round++)
        grn_order_ladder_advance(ladder, guide, random);
    grn_ladder_reset_counts(&ladder->rungs);
}

void grn_order_ladder_reweigh(grn_order_ladder *ladder, const grn_order_guide *guide)
{
    for (size_t i = 0; i < guide->n_rungs; i++)
        grn_order_weigh(&ladder->order[i], &guide->cubes);
}

void grn_order_ladder_advance(grn_order_ladder *ladder, const grn_order_guide *guide,
                              grn_random *random)
{
    if (guide->first) {
        draw_afresh(&ladder->order[0], guide, random);
        return;
    }
    grn_order *coldest = grn_order_on(ladder, 0);
    if (grn_prefixes_cover(guide->prefixes, coldest->at, guide->cubes.space->n)) {
        grn_prefixes_draw(guide->prefixes, random, coldest->at, guide->cubes.space->n);
        grn_order_weigh(coldest, &guide->cubes);
    }
    double score[GRN_MAX_ORDER_RUNGS];
    for (size_t i = 0; i < guide->n_rungs; i++) {
        grn_order_move(&ladder->order[i], &guide->cubes,
                       1 / guide->temperature[ladder->rungs.rung_of[i]], guide->n_moves, random);
        score[i] = grn_order_score(&ladder->order[i], &guide->cubes);
    }
    grn_ladder_swap(&ladder->rungs, guide->temperature, score);
}

double grn_order_draw_network(const grn_order *order, const grn_cubes *cubes, grn_random *random,
                              grn_set *parents)
{
    size_t n = cubes->space->n;
    float favour[GRN_MAX_SLOTS];
    double log_chance = 0;
    for (size_t place = 0; place < n; place++) {
        size_t v = order->at[place];
        for (size_t early = 0; early < place; early++)
            favour[order->at[early]] = 1 + NEARNESS / (float)(place - early);
        grn_cube_query query = {v, order->key[v], 0, favour};
        log_chance += log(grn_cubes_draw(cubes, &query, random, &parents[v]));
    }
    return log_chance;
}
