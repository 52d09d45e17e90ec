#include "bayes/dag.h"

#include <string.h>

enum { AT_ONCE = 8 }; /* Children that a search copies, however few there are. */

grn_dag grn_dag_make(const grn_space *space, grn_pool *pool)
{
    grn_dag dag = {.space = space, .parents = GRN_NEW(pool, grn_set, space->n)};
    if (space->n <= GRN_MAX_SLOTS) {
        dag.children = GRN_NEW(pool, grn_set, space->n);
        return dag;
    }
    dag.child = GRN_NEW(pool, uint32_t, space->first_taker[space->n] + AT_ONCE);
    dag.n_children = GRN_NEW(pool, uint32_t, space->n);
    dag.reached =
        GRN_NEW(pool, uint32_t, GRN_MAX_CUT * (space->n * space->max_parents + 1) + AT_ONCE);
    dag.above = GRN_NEW(pool, uint16_t, space->n);
    return dag;
}

static void toggle_listed_child(grn_dag *dag, size_t parent, size_t child)
{
    uint32_t *listed = dag->child + dag->space->first_taker[parent];
    for (size_t i = 0; i < dag->n_children[parent]; i++) {
        if (listed[i] == child) {
            listed[i] = listed[--dag->n_children[parent]];
            return;
        }
    }
    listed[dag->n_children[parent]++] = (uint32_t)child;
}

void grn_dag_set_parents(grn_dag *dag, size_t child, grn_set parents)
{
    for (grn_set changed = dag->parents[child] ^ parents; changed; changed &= changed - 1) {
        size_t slot = grn_set_first(changed);
        if (dag->children)
            dag->children[slot] ^= grn_set_of(child);
        else
            toggle_listed_child(dag, grn_space_variable(dag->space, child, slot), child);
    }
    dag->parents[child] = parents;
}

size_t grn_dag_children(const grn_dag *dag, size_t v, uint32_t *children, size_t room)
{
    size_t count = dag->children ? grn_set_size(dag->children[v]) : dag->n_children[v];
    if (count > room)
        return count;
    if (dag->children) {
        for (grn_set rest = dag->children[v]; rest; rest &= rest - 1)
            *children++ = (uint32_t)grn_set_first(rest);
        return count;
    }
    const uint32_t *listed = dag->child + dag->space->first_taker[v];
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; at > 0 && children[at - 1] > listed[i]; at--)
            children[at] = children[at - 1];
        children[at] = listed[i];
    }
    return count;
}

static void cut_by_sets(const grn_dag *dag, grn_cut *cut)
{
    grn_set orphans = 0;
    for (size_t i = 0; i < cut->count; i++)
        orphans |= grn_set_of(cut->node[i]);
    for (size_t i = 0; i < cut->count; i++) {
        grn_set unseen = ~orphans, frontier = grn_set_of(cut->node[i]);
        do {
            grn_set found = dag->children[grn_set_first(frontier)] & unseen;
            unseen ^= found;
            frontier = (frontier & (frontier - 1)) | found;
        } while (frontier);
        grn_set below = (~unseen ^ orphans) | grn_set_of(cut->node[i]);
        for (size_t a = 0; a < cut->count; a++)
            cut->below[a][i] = below;
    }
}

/* Sets `mark` on the descendants of `root`, appending the end of each edge that it follows to
 * dag->reached from `end`. It hardly branches, since no branch here could be predicted. */
static size_t mark_below(grn_dag *dag, uint32_t root, uint16_t mark, size_t end)
{
    uint32_t *reached = dag->reached;
    uint16_t *above = dag->above;
    size_t next = end;
    above[root] ^= mark;
    for (reached[end++] = root; next < end; next++) {
        uint32_t v = reached[next];
        const uint32_t *listed = dag->child + dag->space->first_taker[v];
        size_t count = dag->n_children[v] & -(uint32_t) !(above[v] & mark);
        above[v] |= mark;
        memcpy(reached + end, listed, AT_ONCE * sizeof *listed);
        for (size_t i = AT_ONCE; i < count; i++)
            reached[end + i] = listed[i];
        end += count;
    }
    return end;
}

/* below[i] gets the slots whose variables have mark i. Eight slots are read as one word. */
static void sort_slots(const grn_dag *dag, size_t child, size_t n_marks, grn_set *below)
{
    const grn_space *space = dag->space;
    uint8_t marks[2][GRN_MAX_SLOTS] = {0};
    for (grn_set rest = space->allowed[child]; rest; rest &= rest - 1) {
        uint16_t above = dag->above[grn_space_variable(space, child, grn_set_first(rest))];
        marks[0][grn_set_first(rest)] = (uint8_t)above;
        marks[1][grn_set_first(rest)] = (uint8_t)(above >> 8);
    }
    for (size_t i = 0; i < n_marks; i++) {
        below[i] = 0;
        for (size_t slot = 0; slot < space->width; slot += 8) {
            uint64_t word;
            memcpy(&word, marks[i / 8] + slot, sizeof word);
            below[i] |= (word >> i % 8 & 0x0101010101010101) * 0x0102040810204080 >> 56 << slot;
        }
    }
}

static void cut_by_lists(grn_dag *dag, grn_cut *cut)
{
    size_t end = 0;
    for (size_t i = 0; i < cut->count; i++)
        dag->above[cut->node[i]] = UINT16_MAX; /* No search enters an orphan. */
    for (size_t i = 0; i < cut->count; i++)
        end = mark_below(dag, cut->node[i], (uint16_t)(1U << i), end);
    for (size_t i = 0; i < cut->count; i++)
        dag->above[cut->node[i]] = (uint16_t)(1U << i);
    for (size_t a = 0; a < cut->count; a++)
        sort_slots(dag, cut->node[a], cut->count, cut->below[a]);
    for (size_t i = 0; i < end; i++)
        dag->above[dag->reached[i]] = 0;
}

void grn_dag_cut(grn_dag *dag, grn_cut *cut)
{
    if (dag->children)
        cut_by_sets(dag, cut);
    else
        cut_by_lists(dag, cut);
}
