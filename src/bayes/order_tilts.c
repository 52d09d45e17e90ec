#include "bayes/order_tilts.h"

#include <math.h>
#include <string.h>

#include "core/sizes.h"

#define EDGE_RIDGE 20.0
#define PAIR_RIDGE 200.0
#define HIGHEST_HEARD 6.0 /* In nats over the mean. */

enum { FITS = 6 };

size_t grn_offers_bytes(size_t n, size_t room)
{
    return 2 * room * (n * sizeof(grn_set) + sizeof(double));
}

grn_offers grn_offers_make(size_t n, size_t room, grn_pool *pool)
{
    return (grn_offers){.room = room,
                        .parents = GRN_NEW(pool, grn_set, n * room),
                        .earlier = GRN_NEW(pool, grn_set, n * room),
                        .log_weight = GRN_NEW(pool, double, room),
                        .say = GRN_NEW(pool, double, room)};
}

/* Its log weight is that in a swap, but for the cubes' errors. */
void grn_offers_add(grn_offers *offers, const grn_cubes *cubes, const grn_order *order,
                    grn_random *random, grn_set *parents)
{
    size_t n = cubes->space->n, index = offers->count++;
    uint8_t at[GRN_MAX_SLOTS];
    memcpy(at, order->at, n);
    double log_weight = -grn_order_draw_network(order, cubes, random, parents);
    log_weight -= grn_count_orders_roughly(n, parents, true, at, random);
    grn_set earlier = 0;
    for (size_t place = 0; place < n; earlier |= grn_set_of(at[place++])) {
        size_t child = at[place];
        grn_cube_query query = {.child = child, .key = order->key[child]};
        offers->parents[child * offers->room + index] = parents[child];
        offers->earlier[child * offers->room + index] = earlier;
        log_weight += log(grn_cubes_draw(cubes, &query, NULL, &parents[child])) -
                      grn_cubes_tilt_of(cubes, child, parents[child]);
        for (grn_set rest = earlier; rest; rest &= rest - 1)
            log_weight -= cubes->lean[child][grn_set_first(rest)] * cubes->unit;
    }
    offers->log_weight[index] = log_weight;
}

/* Moves the coefficient of one bit of the sets to what explains the weights best, and takes that
 * out of them. */
static void fit_bit(grn_offers *offers, const grn_set *sets, size_t bit, double ridge,
                    double *coefficient)
{
    double count = 0, sum = 0;
    for (size_t i = 0; i < offers->count; i++) {
        double has = (double)(int)(sets[i] >> bit & 1) * offers->say[i];
        count += has;
        sum += has * offers->log_weight[i];
    }
    double share = count / (double)offers->count;
    double step = (sum - ridge * *coefficient) / (count * (1 - share) + ridge);
    for (size_t i = 0; i < offers->count && count > 0; i++)
        offers->log_weight[i] -= step * ((double)(int)(sets[i] >> bit & 1) - share);
    *coefficient += step;
}

static double mean_log_weight(const grn_offers *offers, size_t stride)
{
    double sum = 0;
    for (size_t i = 0; i < offers->count; i += stride)
        sum += offers->log_weight[i];
    return sum / (double)divide_up(offers->count, stride);
}

double grn_offers_spread(const grn_offers *offers, size_t stride)
{
    double mean = mean_log_weight(offers, stride), squares = 0;
    for (size_t i = 0; i < offers->count; i += stride)
        squares += (offers->log_weight[i] - mean) * (offers->log_weight[i] - mean);
    return sqrt(squares / (double)divide_up(offers->count, stride));
}

/* A chain sticks at the networks that orders offer too seldom, so those count for more in the fit:
 * by the root of their weight, which is halfway to the posterior. */
static void give_says(grn_offers *offers)
{
    double total = 0, mean = 0, count = (double)offers->count, usual = mean_log_weight(offers, 1);
    for (size_t i = 0; i < offers->count; i++)
        total += offers->say[i] = exp(fmin(offers->log_weight[i] -= usual, HIGHEST_HEARD) / 2);
    for (size_t i = 0; i < offers->count; i++)
        mean += offers->log_weight[i] * (offers->say[i] *= count / total) / count;
    for (size_t i = 0; i < offers->count; i++)
        offers->log_weight[i] -= mean;
}

void grn_offers_fit(grn_offers *offers, grn_cubes *cubes, bool with_leans)
{
    size_t n = cubes->space->n;
    give_says(offers);
    grn_edge_numbers tilt = {{0}}, lean = {{0}};
    for (size_t fit = 0; fit < FITS; fit++) {
        for (size_t a = 0; a < n; a++) {
            for (size_t b = 0; b < n; b++)
                fit_bit(offers, offers->parents + a * offers->room, b, EDGE_RIDGE, &tilt[a][b]);
            for (size_t b = 0; b < a && with_leans; b++)
                fit_bit(offers, offers->earlier + a * offers->room, b, PAIR_RIDGE, &lean[a][b]);
        }
    }
    for (size_t a = 0; a < n; a++) {
        for (size_t b = 0; b < n; b++) {
            cubes->tilt[a][b] += tilt[a][b];
            cubes->lean[a][b] += (int32_t)((lean[a][b] - lean[b][a]) / 2 / cubes->unit);
        }
    }
    offers->count = 0;
}
