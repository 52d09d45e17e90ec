/* Draws networks from the exact posterior, a layer at a time.
 *
 * Once a set U is placed, the next layer is the variables whose parents all lie in U. The backward
 * sums weigh the networks in which at least T is such, and inclusion and exclusion turns that into
 * exactly T. Each of them also needs a parent in the layer before, or it would have been in that
 * one. Draws wait at their U and are served together, since that sum is the costly part. */
#include "bayes/exact_solver.h"
#include "core/sort.h"

/* Layers and families that are less probable than this are never drawn. */
#define NEGLIGIBLE 1e-13

typedef struct {
    solver *s;
    grn_set *parents;
    grn_family *families[GRN_EXACT_MAX_VARIABLES]; /* The most probable first. */
    size_t n_families[GRN_EXACT_MAX_VARIABLES];
    uint32_t *first, *next; /* Chains the draws that wait at each set, by 1 + their number. */
    uint32_t *last_layer;
    grn_keyed *waiting;
    size_t n_layers; /* Those that may follow one set, in s->joined and s->product. */
    double *running;
    grn_random random;
    grn_pool pool;
} drawing;

static grn_status list_families(drawing *d, size_t v, grn_error *err)
{
    size_t count = 0;
    grn_family family;
    for (size_t cursor = 0; grn_table_next(d->s->table, v, &cursor, &family);)
        count += family_probability(d->s, v, family) > NEGLIGIBLE;
    grn_pool work = {0};
    grn_keyed *order = GRN_NEW(&work, grn_keyed, 2 * count);
    grn_family *listed = GRN_NEW(&work, grn_family, count);
    d->families[v] = GRN_NEW(&d->pool, grn_family, count);
    grn_status status;
    GRN_OR_CLEANUP(grn_pool_status(&work, err));
    GRN_OR_CLEANUP(grn_pool_status(&d->pool, err));
    for (size_t cursor = 0, i = 0;
         i < count && grn_table_next(d->s->table, v, &cursor, &listed[i]);) {
        double probability = family_probability(d->s, v, listed[i]);
        order[i] = (grn_keyed){.key = grn_sort_key(-probability), .item = (uint32_t)i};
        i += probability > NEGLIGIBLE;
    }
    grn_sort_numbers(order, count, order + count);
    for (; d->n_families[v] < count; d->n_families[v]++)
        d->families[v][d->n_families[v]] = listed[order[d->n_families[v]].item];
cleanup:
    grn_pool_free(&work);
    return status;
}

static void list_layers(drawing *d, size_t placed)
{
    solver *s = d->s;
    size_t count = grn_exact_expand(s, placed);
    double *weight = s->product;
    for (size_t i = 1; i < count; i++)
        weight[i] = fabs(term(s, i)) * s->backward[s->joined[i]];
    for (size_t bit = 1; bit < count; bit *= 2)
        for (size_t start = 0; start < count; start += 2 * bit)
            for (size_t i = start; i < start + bit; i++)
                weight[i] -= weight[i + bit];
    double least = fmin(NEGLIGIBLE / s->forward[placed], s->backward[placed] / (double)(2 * count));
    d->n_layers = 0;
    for (size_t i = 1; i < count; i++)
        if (weight[i] >= least) {
            s->joined[d->n_layers] = s->joined[i] ^ (uint32_t)placed;
            weight[d->n_layers++] = weight[i];
        }
}

/* Sets each variable's share of its weight in `placed` that has a parent in the last layer, and the
 * running sums of the layers' weights with those shares. */
static void weigh_layers(drawing *d, size_t placed, size_t last, double *shares)
{
    const solver *s = d->s;
    for (size_t rest = s->all & ~placed; rest; rest &= rest - 1) {
        size_t v = grn_set_first(rest);
        shares[v] =
            last ? -expm1(s->inside[entry(s, v, placed ^ last)] - s->inside[entry(s, v, placed)])
                 : 1;
    }
    double sum = 0;
    for (size_t i = 0; i < d->n_layers; i++) {
        double weight = s->product[i];
        for (size_t rest = s->joined[i]; rest; rest &= rest - 1)
            weight *= shares[grn_set_first(rest)];
        d->running[i] = sum += weight;
    }
}

static size_t draw_layer(drawing *d)
{
    double wanted = grn_random_uniform(&d->random) * d->running[d->n_layers - 1];
    size_t low = 0;
    for (size_t high = d->n_layers - 1; low < high;) {
        size_t middle = (low + high) / 2;
        low = d->running[middle] < wanted ? middle + 1 : low;
        high = d->running[middle] < wanted ? high : middle;
    }
    return d->s->joined[low];
}

static grn_set draw_family(drawing *d, size_t v, size_t placed, size_t last, double share)
{
    double left = grn_random_uniform(&d->random) * share,
           total = d->s->inside[entry(d->s, v, placed)];
    grn_set parents = 0;
    for (const grn_family *family = d->families[v], *end = family + d->n_families[v];
         family < end && left > 0; family++)
        if (!(family->set & ~placed) && (family->set & last || !last)) {
            parents = family->set;
            left -= exp(family->score - total);
        }
    return parents;
}

static void wait_at(drawing *d, size_t placed, size_t draw)
{
    d->next[draw] = d->first[placed];
    d->first[placed] = (uint32_t)draw + 1;
}

static void serve(drawing *d, size_t placed)
{
    size_t count = 0;
    for (uint32_t at = d->first[placed]; at > 0; at = d->next[at - 1])
        d->waiting[count++] = (grn_keyed){.key = d->last_layer[at - 1], .item = at - 1};
    grn_sort_keyed(d->waiting, count, d->waiting + count);
    list_layers(d, placed);
    double shares[GRN_EXACT_MAX_VARIABLES] = {0};
    for (size_t i = 0; i < count && d->n_layers > 0; i++) {
        size_t draw = d->waiting[i].item, last = d->waiting[i].key;
        if (i == 0 || last != d->waiting[i - 1].key)
            weigh_layers(d, placed, last, shares);
        size_t layer = draw_layer(d);
        for (size_t rest = layer; rest; rest &= rest - 1) {
            size_t v = grn_set_first(rest);
            d->parents[draw * d->s->n + v] = draw_family(d, v, placed, last, shares[v]);
        }
        d->last_layer[draw] = (uint32_t)layer;
        wait_at(d, placed | layer, draw);
    }
}

grn_status grn_exact_draw(solver *s, size_t count, uint64_t seed, grn_set *parents, grn_error *err)
{
    grn_status status;
    drawing d = {.s = s, .random = grn_random_stream(seed, "exact", 0)};
    d.parents = parents;
    d.first = GRN_NEW(&d.pool, uint32_t, s->all + 1);
    d.next = GRN_NEW(&d.pool, uint32_t, count);
    d.last_layer = GRN_NEW(&d.pool, uint32_t, count);
    d.waiting = GRN_NEW(&d.pool, grn_keyed, 2 * count);
    d.running = GRN_NEW(&d.pool, double, s->all + 1);
    GRN_OR_CLEANUP(grn_pool_status(&d.pool, err));
    for (size_t v = 0; v < s->n; v++)
        GRN_OR_CLEANUP(list_families(&d, v, err));
    for (size_t draw = 0; draw < count; draw++)
        wait_at(&d, 0, draw);
    for (size_t placed = 0; placed < s->all; placed++)
        if (d.first[placed])
            serve(&d, placed);
cleanup:
    grn_pool_free(&d.pool);
    return status;
}
