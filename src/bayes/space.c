#include "bayes/space.h"

#include <math.h>

size_t grn_space_slot(const grn_space *space, size_t child, size_t parent)
{
    if (space->n <= GRN_MAX_SLOTS)
        return parent;
    for (size_t slot = 0; slot < space->width; slot++)
        if (grn_space_variable(space, child, slot) == parent)
            return slot;
    return GRN_NO_SLOT;
}

static void fill_slots(grn_space *space, const grn_space_plan *plan, size_t child)
{
    const uint32_t *listed =
        plan->candidates ? plan->candidates + child * plan->n_candidates : NULL;
    for (size_t slot = 0; slot < space->width; slot++)
        space->variable[child * space->width + slot] =
            space->n > GRN_MAX_SLOTS && listed ? listed[slot] : (uint32_t)slot;
    for (size_t i = 0; i < (listed ? plan->n_candidates : space->n); i++) {
        size_t parent = listed ? listed[i] : i;
        if (parent != GRN_NO_VARIABLE && parent != child &&
            (!plan->knowledge.may_regulate || plan->knowledge.may_regulate[parent]))
            space->allowed[child] |= grn_set_of(grn_space_slot(space, child, parent));
    }
}

static void apply_rules(grn_space *space, const grn_knowledge *knowledge)
{
    for (size_t i = 0; i < knowledge->n_rules; i++) {
        const grn_rule *rule = &knowledge->rules[i];
        size_t slot = grn_space_slot(space, rule->child, rule->parent);
        if (slot == GRN_NO_SLOT)
            continue;
        if (rule->kind == GRN_RULE_REQUIRE)
            space->required[rule->child] |= grn_set_of(slot);
        else if (rule->kind == GRN_RULE_FORBID)
            space->allowed[rule->child] &= ~grn_set_of(slot);
        else
            space->log_weight[rule->child * space->width + slot] = log(rule->weight);
    }
}

static void link_slots(grn_space *space)
{
    size_t *next = space->first_taker + 1;
    for (size_t child = 0; child < space->n; child++)
        for (grn_set rest = space->allowed[child]; rest; rest &= rest - 1)
            next[grn_space_variable(space, child, grn_set_first(rest)) + 1]++;
    for (size_t v = 1; v < space->n; v++)
        next[v] += next[v - 1];
    for (size_t child = 0; child < space->n; child++) {
        for (grn_set rest = space->allowed[child]; rest; rest &= rest - 1) {
            size_t slot = grn_set_first(rest), parent = grn_space_variable(space, child, slot);
            size_t back = grn_space_slot(space, parent, child);
            bool reversible = back != GRN_NO_SLOT && space->allowed[parent] & grn_set_of(back);
            space->mirror[child * space->width + slot] = reversible ? (uint8_t)back : GRN_NO_SLOT;
            space->taker[next[parent]++] = (grn_taker){(uint32_t)child, (uint32_t)slot};
        }
    }
}

grn_status grn_space_init(grn_space *space, const grn_space_plan *plan, grn_pool *pool,
                          grn_error *err)
{
    size_t n = plan->n, width = n <= GRN_MAX_SLOTS ? n : plan->n_candidates;
    *space = (grn_space){.n = n,
                         .width = width,
                         .max_parents = plan->max_parents < n ? plan->max_parents : n - 1,
                         .variable = GRN_NEW(pool, uint32_t, n * width),
                         .mirror = GRN_NEW(pool, uint8_t, n * width),
                         .log_weight = GRN_NEW(pool, double, n *width),
                         .allowed = GRN_NEW(pool, grn_set, n),
                         .required = GRN_NEW(pool, grn_set, n),
                         .taker = GRN_NEW(pool, grn_taker, n * width),
                         .first_taker = GRN_NEW(pool, size_t, n + 2)};
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t size = 1; size <= space->max_parents && plan->prior == GRN_PRIOR_FAIR; size++)
        space->size_prior[size] =
            space->size_prior[size - 1] - log((double)(n - size) / (double)size);
    for (size_t child = 0; child < n; child++)
        fill_slots(space, plan, child);
    apply_rules(space, &plan->knowledge);
    link_slots(space);
    return GRN_OK;
}

double grn_space_log_prior(const grn_space *space, size_t child, grn_set parents)
{
    if (parents & ~space->allowed[child] || space->required[child] & ~parents)
        return -INFINITY;
    size_t size = 0;
    double log_prior = 0;
    for (; parents; parents &= parents - 1, size++)
        log_prior += space->log_weight[child * space->width + grn_set_first(parents)];
    return size <= space->max_parents ? log_prior + space->size_prior[size] : -INFINITY;
}

double grn_count_families(size_t n_candidates, size_t max_parents)
{
    double total = 1, of_size = 1;
    for (size_t size = 1; size <= max_parents && size <= n_candidates; size++) {
        of_size = of_size * (double)(n_candidates - size + 1) / (double)size;
        total += of_size;
    }
    return total;
}

static bool is_ready(const grn_space *space, size_t child, const uint32_t *position)
{
    for (grn_set rest = space->required[child]; rest; rest &= rest - 1)
        if (position[grn_space_variable(space, child, grn_set_first(rest))] == GRN_NO_VARIABLE)
            return false;
    return true;
}

void grn_space_random_order(const grn_space *space, grn_random *random, uint32_t *position,
                            uint32_t *waiting)
{
    for (size_t v = 0; v < space->n; v++) {
        waiting[v] = (uint32_t)v;
        position[v] = GRN_NO_VARIABLE;
    }
    grn_random_shuffle(random, waiting, space->n);
    for (size_t placed = 0; placed < space->n;) {
        for (size_t i = 0, left = space->n - placed, kept = 0; i < left; i++) {
            if (is_ready(space, waiting[i], position))
                position[waiting[i]] = (uint32_t)placed++;
            else
                waiting[kept++] = waiting[i];
        }
    }
}

grn_set grn_space_later(const grn_space *space, size_t child, const uint32_t *position)
{
    grn_set later = 0;
    for (grn_set rest = space->allowed[child]; rest; rest &= rest - 1) {
        size_t slot = grn_set_first(rest);
        later |= (grn_set)(position[grn_space_variable(space, child, slot)] > position[child])
                 << slot;
    }
    return later;
}
