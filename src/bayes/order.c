/* Order MCMC (Friedman and Koller 2003). The state is an order of the variables and a network that
 * agrees with it, so a network counts once for each of its orders.
 *
 * A move takes one variable out, weighs every place for it with the parent sets summed out, and
 * draws one. The variable redraws its parents, and those that it passes give it up or may take it.
 */
#include "bayes/chain_state.h"
#include "core/sizes.h"

/* What the move knows of another variable. */
typedef struct {
    uint8_t slot_for_mover, slot_in_mover;
    grn_set blocked; /* Its slots that come after it, wherever the mover is. */
    grn_envelope with, without;
} bystander;

struct grn_order_work {
    uint32_t *at; /* By place. */
    bystander *other;
    grn_wide *weight; /* Of each place. */
};

struct grn_order_work *grn_order_work_make(size_t n, grn_pool *pool)
{
    struct grn_order_work *work = GRN_NEW(pool, struct grn_order_work, 1);
    if (work)
        *work = (struct grn_order_work){GRN_NEW(pool, uint32_t, n), GRN_NEW(pool, bystander, n),
                                        GRN_NEW(pool, grn_wide, n)};
    return work;
}

static grn_query query_of(const grn_chain *chain, size_t v, bool with_mover)
{
    const bystander *other = &chain->order_work->other[v];
    grn_set mover = grn_set_of(other->slot_for_mover);
    return with_mover ? grn_chain_query(chain, v, other->slot_for_mover, other->blocked & ~mover)
                      : grn_chain_query(chain, v, GRN_NO_SLOT, other->blocked | mover);
}

static void survey(grn_chain *chain, size_t mover)
{
    const grn_space *space = chain->sampler->space;
    struct grn_order_work *work = chain->order_work;
    for (size_t v = 0; v < space->n; v++) {
        work->at[chain->position[v]] = (uint32_t)v;
        work->other[v].slot_for_mover = work->other[v].slot_in_mover = GRN_NO_SLOT;
    }
    for (grn_set rest = space->allowed[mover]; rest; rest &= rest - 1)
        work->other[grn_space_variable(space, mover, grn_set_first(rest))].slot_in_mover =
            (uint8_t)grn_set_first(rest);
    for (size_t i = space->first_taker[mover]; i < space->first_taker[mover + 1]; i++) {
        size_t v = space->taker[i].child;
        bystander *other = &work->other[v];
        other->slot_for_mover = (uint8_t)space->taker[i].slot;
        other->blocked = grn_space_later(space, v, chain->position);
        grn_query with = query_of(chain, v, true), without = query_of(chain, v, false);
        other->with = grn_chain_envelop(chain, &with);
        other->without = grn_chain_envelop(chain, &without);
    }
}

/* The variable just before place `place`, once the mover has left place `from`. */
static size_t passed_at(const grn_chain *chain, size_t from, size_t place)
{
    return chain->order_work->at[place <= from ? place - 1 : place];
}

static void weigh_places(grn_chain *chain, size_t mover, size_t from)
{
    struct grn_order_work *work = chain->order_work;
    size_t n = chain->sampler->space->n;
    grn_wide after = work->weight[n - 1] = GRN_WIDE_ONE;
    for (size_t place = n - 1; place > 0; place--) {
        const bystander *other = &work->other[passed_at(chain, from, place)];
        if (other->slot_for_mover != GRN_NO_SLOT)
            after = grn_wide_scale(after, grn_wide_plus(other->with.total, other->without.total));
        work->weight[place - 1] = after;
    }
    grn_query query = grn_chain_query(chain, mover, GRN_NO_SLOT, ~(grn_set)0);
    grn_wide before = GRN_WIDE_ONE, own = grn_chain_envelop(chain, &query).total;
    for (size_t place = 0; place < n; place++) {
        const bystander *other = &work->other[place > 0 ? passed_at(chain, from, place) : mover];
        if (other->slot_for_mover != GRN_NO_SLOT)
            before = grn_wide_scale(before, other->without.total);
        if (other->slot_in_mover != GRN_NO_SLOT) {
            query.blocked ^= grn_set_of(other->slot_in_mover);
            own = grn_chain_envelop(chain, &query).total;
        }
        work->weight[place] = grn_wide_times(work->weight[place], grn_wide_times(before, own));
    }
}

static size_t draw_place(grn_chain *chain)
{
    const grn_wide *weight = chain->order_work->weight;
    size_t n = chain->sampler->space->n, place = 0;
    grn_wide total = GRN_WIDE_ZERO;
    for (size_t i = 0; i < n; i++)
        total = grn_wide_plus(total, weight[i]);
    double left = grn_random_uniform(&chain->random);
    while (place + 1 < n && (left -= grn_wide_ratio(weight[place], total)) > 0)
        place++;
    return place;
}

static bool redraw(grn_chain *chain, size_t v, const grn_query *query, const grn_envelope *envelope,
                   grn_proposal *proposal)
{
    if (proposal->cut.count == GRN_MAX_CUT)
        return false;
    proposal->cut.node[proposal->cut.count] = (uint32_t)v;
    return grn_chain_draw(chain, query, envelope, &proposal->family[proposal->cut.count++]);
}

static bool pass(grn_chain *chain, size_t v, bool may_take, grn_proposal *proposal)
{
    const bystander *other = &chain->order_work->other[v];
    if (other->slot_for_mover == GRN_NO_SLOT)
        return true;
    grn_wide either = grn_wide_plus(other->with.total, other->without.total);
    bool changes =
        may_take ? grn_random_uniform(&chain->random) < grn_wide_ratio(other->with.total, either)
                 : (chain->dag.parents[v] & grn_set_of(other->slot_for_mover)) != 0;
    grn_query query = query_of(chain, v, may_take);
    return !changes ||
           redraw(chain, v, &query, may_take ? &other->with : &other->without, proposal);
}

/* A Gibbs step: once proposed it is always accepted, so the order changes here. */
bool grn_propose_order(grn_chain *chain, grn_proposal *proposal)
{
    const struct grn_order_work *work = chain->order_work;
    size_t mover = grn_chain_any_variable(chain), from = chain->position[mover];
    survey(chain, mover);
    weigh_places(chain, mover, from);
    size_t to = draw_place(chain);
    grn_query query = grn_chain_query(chain, mover, GRN_NO_SLOT, ~(grn_set)0);
    proposal->cut.count = 0;
    proposal->ratio = 1;
    for (size_t place = 1; place <= size_max(from, to); place++) {
        size_t v = passed_at(chain, from, place);
        if (place <= to && work->other[v].slot_in_mover != GRN_NO_SLOT)
            query.blocked ^= grn_set_of(work->other[v].slot_in_mover);
        if (place > size_min(from, to) && !pass(chain, v, to < from, proposal))
            return false;
    }
    grn_envelope envelope = grn_chain_envelop(chain, &query);
    if (!redraw(chain, mover, &query, &envelope, proposal))
        return false;
    for (size_t place = size_min(from, to) + 1; place <= size_max(from, to); place++)
        chain->position[passed_at(chain, from, place)] = (uint32_t)(to < from ? place : place - 1);
    chain->position[mover] = (uint32_t)to;
    return true;
}
