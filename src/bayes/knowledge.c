/* Checks that what the user says is known can all be true at once. */
#include <stdio.h>
#include <stdlib.h>

#include "bayes/space.h"

static int compare_rules(const void *left, const void *right)
{
    const grn_rule *a = left, *b = right;
    if (a->child != b->child)
        return a->child < b->child ? -1 : 1;
    if (a->parent != b->parent)
        return a->parent < b->parent ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

static size_t first_rule(const grn_knowledge *knowledge, size_t child)
{
    size_t low = 0, high = knowledge->n_rules;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (knowledge->rules[middle].child < child)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const grn_rule *grn_knowledge_of(const grn_knowledge *knowledge, size_t child, size_t *count)
{
    size_t first = first_rule(knowledge, child);
    *count = first_rule(knowledge, child + 1) - first;
    return *count ? knowledge->rules + first : NULL;
}

grn_rule_kind grn_rule_for(const grn_knowledge *knowledge, size_t parent, size_t child)
{
    if (knowledge->may_regulate && !knowledge->may_regulate[parent])
        return GRN_RULE_FORBID;
    size_t count;
    const grn_rule *rules = grn_knowledge_of(knowledge, child, &count);
    for (size_t i = 0; i < count; i++)
        if (rules[i].parent == parent)
            return rules[i].kind;
    return GRN_RULE_WEIGH;
}

/* A required or forbidden edge leaves nothing for a weight to say, so one rule is left per edge. */
static grn_status drop_repeats(grn_knowledge *knowledge, const char *const *names, grn_error *err)
{
    size_t kept = 1;
    for (size_t i = 1; i < knowledge->n_rules; i++) {
        grn_rule rule = knowledge->rules[i], last = knowledge->rules[kept - 1];
        if (rule.child != last.child || rule.parent != last.parent)
            knowledge->rules[kept++] = rule;
        else if (last.kind == GRN_RULE_REQUIRE && rule.kind == GRN_RULE_FORBID)
            return GRN_FAIL(err, GRN_ERR_INPUT, "the edge %s -> %s is both required and forbidden",
                            names[rule.parent], names[rule.child]);
        else if (last.kind == GRN_RULE_WEIGH && last.weight != rule.weight)
            return GRN_FAIL(err, GRN_ERR_INPUT, "the edge %s -> %s has two weights, %g and %g",
                            names[rule.parent], names[rule.child], last.weight, rule.weight);
    }
    knowledge->n_rules = kept;
    return GRN_OK;
}

static grn_status check_required(const grn_knowledge *knowledge, size_t child, size_t max_parents,
                                 const char *const *names, grn_error *err)
{
    size_t count, required = 0;
    const grn_rule *rules = grn_knowledge_of(knowledge, child, &count);
    for (size_t i = 0; i < count; i++) {
        if (rules[i].kind != GRN_RULE_REQUIRE)
            continue;
        required++;
        if (knowledge->may_regulate && !knowledge->may_regulate[rules[i].parent])
            return GRN_FAIL(err, GRN_ERR_INPUT,
                            "the edge %s -> %s is required, but %s is not one of the regulators",
                            names[rules[i].parent], names[child], names[rules[i].parent]);
    }
    if (required > max_parents)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s has %zu required parents, but --max-parents is %zu",
                        names[child], required, max_parents);
    return GRN_OK;
}

static grn_status name_cycle(const uint32_t *path, size_t last, size_t start,
                             const char *const *names, grn_error *err)
{
    char text[900];
    size_t used = (size_t)snprintf(text, sizeof text, "%s", names[start]);
    for (size_t i = last + 1; i-- > 0 && used < sizeof text;) {
        used += (size_t)snprintf(text + used, sizeof text - used, " -> %s", names[path[i]]);
        if (path[i] == start)
            break;
    }
    return GRN_FAIL(err, GRN_ERR_INPUT, "the required edges form a cycle: %s", text);
}

enum { UNSEEN, ON_PATH, CLEARED };

/* A depth-first search up the required edges. `tried` counts each variable's rules. */
static grn_status search_upwards(const grn_knowledge *knowledge, uint32_t *path, uint8_t *state,
                                 size_t *tried, const char *const *names, grn_error *err)
{
    for (size_t length = 1; length > 0;) {
        size_t count, child = path[length - 1];
        const grn_rule *rules = grn_knowledge_of(knowledge, child, &count);
        state[child] = tried[child] < count ? ON_PATH : CLEARED;
        if (state[child] == CLEARED) {
            length--;
            continue;
        }
        grn_rule rule = rules[tried[child]++];
        if (rule.kind == GRN_RULE_REQUIRE && state[rule.parent] == ON_PATH)
            return name_cycle(path, length - 1, rule.parent, names, err);
        if (rule.kind == GRN_RULE_REQUIRE && state[rule.parent] == UNSEEN)
            path[length++] = rule.parent;
    }
    return GRN_OK;
}

grn_status grn_knowledge_check(grn_knowledge *knowledge, size_t n, size_t max_parents,
                               const char *const *names, grn_error *err)
{
    if (knowledge->n_rules == 0)
        return GRN_OK;
    grn_status status;
    grn_pool pool = {0};
    uint32_t *path = GRN_NEW(&pool, uint32_t, n);
    uint8_t *state = GRN_NEW(&pool, uint8_t, n);
    size_t *tried = GRN_NEW(&pool, size_t, n);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    qsort(knowledge->rules, knowledge->n_rules, sizeof(grn_rule), compare_rules);
    GRN_OR_CLEANUP(drop_repeats(knowledge, names, err));
    for (size_t v = 0; v < n; v++) {
        path[0] = (uint32_t)v;
        GRN_OR_CLEANUP(search_upwards(knowledge, path, state, tried, names, err));
        GRN_OR_CLEANUP(check_required(knowledge, v, max_parents, names, err));
    }
cleanup:
    grn_pool_free(&pool);
    return status;
}
