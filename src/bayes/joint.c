/* Redraws the parent sets of a few related variables together, whatever they were before.
 *
 * Dynamic programming over subsets sums the weights of all orders of the variables, with everything
 * else held still. An order is drawn from that sum, and then families that agree with it. A network
 * is so proposed in proportion to its weight times the number of orders that it agrees with, and
 * those numbers are the whole Hastings ratio. */
#include "bayes/walk.h"

/* One more member takes over twice the time, so at this chance each size gets a like share of it.
 */
#define ONE_MORE 0.4

enum { SMALLEST_USUAL = 3, SURVEYED_NETWORKS = 64, TRIES_PER_MEMBER = 4 };

struct grn_joint_work {
    grn_set *blocked;
    grn_wide *families; /* [a][the set of other members that come after a] */
    grn_wide *orders;   /* [the set of members that come last] */
    uint32_t *count;
};

struct grn_joint_work *grn_joint_work_make(size_t joint_size, grn_pool *pool)
{
    size_t sets = grn_set_of(joint_size);
    struct grn_joint_work *work = GRN_NEW(pool, struct grn_joint_work, 1);
    if (work)
        *work = (struct grn_joint_work){
            GRN_NEW(pool, grn_set, sets), GRN_NEW(pool, grn_wide, joint_size * sets),
            GRN_NEW(pool, grn_wide, sets), GRN_NEW(pool, uint32_t, sets)};
    return work;
}

/* Counts each edge at both its ends in `next`, and lists it too once there is room. */
static void list_adjacent(grn_sampler *sampler, const grn_set *networks, size_t *next)
{
    const grn_space *space = sampler->space;
    for (size_t i = 0; i < SURVEYED_NETWORKS * space->n; i++) {
        for (grn_set rest = networks[i]; rest; rest &= rest - 1) {
            size_t child = i % space->n;
            size_t parent = grn_space_variable(space, child, grn_set_first(rest));
            if (sampler->neighbour) {
                sampler->neighbour[next[child]] = (uint32_t)parent;
                sampler->neighbour[next[parent]] = (uint32_t)child;
            }
            next[child]++;
            next[parent]++;
        }
    }
}

/* Networks for random orders hold the likely edges, and also those that stand in for them when a
 * direction changes. */
grn_status grn_find_neighbours(grn_sampler *sampler, grn_pool *pool, grn_error *err)
{
    grn_status status;
    grn_pool work = {0};
    size_t n = sampler->space->n;
    grn_set *networks = GRN_NEW(&work, grn_set, SURVEYED_NETWORKS * n);
    uint32_t *scratch = GRN_NEW(&work, uint32_t, 2 * n);
    size_t *first = sampler->first_neighbour = GRN_NEW(pool, size_t, n + 2);
    GRN_OR_CLEANUP(grn_pool_status(&work, err));
    GRN_OR_CLEANUP(grn_pool_status(pool, err));
    grn_random random = grn_random_stream(sampler->plan.seed, "neighbours", 0);
    for (size_t i = 0; i < SURVEYED_NETWORKS; i++)
        grn_draw_dispersed(sampler, &random, scratch, networks + i * n);
    list_adjacent(sampler, networks, first + 2);
    for (size_t v = 0; v < n; v++)
        first[v + 2] += first[v + 1];
    sampler->neighbour = GRN_NEW(pool, uint32_t, first[n + 1]);
    GRN_OR_CLEANUP(grn_pool_status(pool, err));
    list_adjacent(sampler, networks, first + 1);
cleanup:
    grn_pool_free(&work);
    return status;
}

/* The choice must not depend on the chain's network. */
static void pick_members(grn_chain *chain, grn_cut *cut)
{
    const grn_sampler *sampler = chain->sampler;
    size_t size =
        sampler->plan.joint_size < SMALLEST_USUAL ? sampler->plan.joint_size : SMALLEST_USUAL;
    while (size < sampler->plan.joint_size && grn_random_uniform(&chain->random) < ONE_MORE)
        size++;
    cut->count = 1;
    cut->node[0] = (uint32_t)grn_chain_any_variable(chain);
    for (size_t tries = TRIES_PER_MEMBER * size; tries > 0 && cut->count < size; tries--) {
        size_t from = cut->node[grn_random_below(&chain->random, cut->count)];
        size_t first = sampler->first_neighbour[from];
        size_t count = sampler->first_neighbour[from + 1] - first;
        size_t next = count ? sampler->neighbour[first + grn_random_below(&chain->random, count)]
                            : grn_chain_any_variable(chain);
        bool is_new = true;
        for (size_t i = 0; i < cut->count; i++)
            is_new &= cut->node[i] != next;
        cut->node[cut->count] = (uint32_t)next;
        cut->count += is_new;
    }
}

/* Numbers the sets that lack member `a`. */
static size_t without(size_t set, size_t a)
{
    size_t low = grn_set_of(a) - 1;
    return (set & low) | (set >> 1 & ~low);
}

static void sum_families(grn_chain *chain, const grn_cut *cut, size_t a)
{
    grn_set *blocked = chain->joint->blocked;
    size_t count = 1;
    blocked[0] = cut->below[a][a];
    for (size_t other = 0; other < cut->count; other++) {
        if (other == a)
            continue;
        for (size_t i = 0; i < count; i++)
            blocked[count + i] = blocked[i] | cut->below[a][other];
        count *= 2;
    }
    grn_list list = grn_list_of(chain->sampler->table, chain->heat, cut->node[a], GRN_NO_SLOT);
    chain->sampler->kernel->envelop_each(&list, blocked, count, &chain->sampler->search,
                                         chain->joint->families + (a << cut->count));
}

/* The weight of the orders of the members in `last` that start with `a`. */
static grn_wide starting_with(const struct grn_joint_work *work, size_t size, size_t last, size_t a)
{
    size_t after = last ^ grn_set_of(a);
    return grn_wide_times(work->orders[after], work->families[(a << size) + without(after, a)]);
}

static void sum_orders(struct grn_joint_work *work, size_t size)
{
    work->orders[0] = GRN_WIDE_ONE;
    for (size_t last = 1; last < grn_set_of(size); last++) {
        grn_wide sum = GRN_WIDE_ZERO;
        for (size_t rest = last; rest; rest &= rest - 1)
            sum = grn_wide_plus(sum, starting_with(work, size, last, grn_set_first(rest)));
        work->orders[last] = sum;
    }
}

static bool draw_families(grn_chain *chain, grn_proposal *proposal)
{
    const grn_cut *cut = &proposal->cut;
    for (size_t last = grn_set_of(cut->count) - 1; last;) {
        double left = grn_random_uniform(&chain->random);
        size_t a = 0;
        for (size_t rest = last; rest && left > 0; rest &= rest - 1) {
            a = grn_set_first(rest);
            left -= grn_wide_ratio(starting_with(chain->joint, cut->count, last, a),
                                   chain->joint->orders[last]);
        }
        grn_set blocked = 0;
        for (size_t rest = last; rest; rest &= rest - 1)
            blocked |= cut->below[a][grn_set_first(rest)];
        grn_query query = grn_chain_query(chain, cut->node[a], GRN_NO_SLOT, blocked);
        grn_envelope envelope = grn_chain_envelop(chain, &query);
        if (!grn_chain_draw(chain, &query, &envelope, &proposal->family[a]))
            return false;
        last ^= grn_set_of(a);
    }
    return true;
}

/* How many orders of the members agree with these parent sets. */
static uint32_t count_orders(uint32_t *count, const grn_cut *cut, const grn_set *parents)
{
    size_t above[GRN_MAX_CUT] = {0}, all = grn_set_of(cut->count) - 1;
    for (size_t a = 0; a < cut->count; a++)
        for (size_t i = 0; i < cut->count; i++)
            above[a] |= parents[a] & cut->below[a][i] ? grn_set_of(i) : 0;
    memset(count, 0, (all + 1) * sizeof *count);
    count[0] = 1;
    for (size_t placed = 0; placed < all; placed++)
        for (size_t rest = count[placed] ? all ^ placed : 0; rest; rest &= rest - 1) {
            size_t a = grn_set_first(rest);
            count[placed | grn_set_of(a)] += above[a] & ~placed ? 0 : count[placed];
        }
    return count[all];
}

bool grn_propose_joint(grn_chain *chain, grn_proposal *proposal)
{
    grn_cut *cut = &proposal->cut;
    pick_members(chain, cut);
    grn_dag_cut(&chain->dag, cut);
    for (size_t a = 0; a < cut->count; a++)
        sum_families(chain, cut, a);
    sum_orders(chain->joint, cut->count);
    if (!draw_families(chain, proposal))
        return false;
    grn_set old[GRN_MAX_CUT], drawn[GRN_MAX_CUT];
    for (size_t a = 0; a < cut->count; a++) {
        old[a] = chain->dag.parents[cut->node[a]];
        drawn[a] = proposal->family[a].set;
    }
    proposal->ratio = count_orders(chain->joint->count, cut, old);
    proposal->ratio /= count_orders(chain->joint->count, cut, drawn);
    return true;
}
