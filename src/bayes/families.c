/* Scores all of a child's families, then drops those that cannot matter. */
#include <math.h>
#include <string.h>

#include "bayes/scorer.h"
#include "bayes/table.h"
#include "core/sort.h"

#define MOST_SHARED_SETS 1e7 /* Every process has its own copy. */

/* Pruning groups families by how far they lie under their best subset, in quarters of a nat. */
enum { STEPS_PER_NAT = 4, N_STEPS = 256 };

/* Families are numbered by size, and within a size in colexicographic order of their members'
 * places in `list`, so that a subset's number is a short sum. */
struct grn_family_finder {
    const grn_space *space;
    grn_scorer *scorer;
    size_t choose[GRN_MAX_SLOTS + 1][GRN_MAX_PARENTS + 2];
    size_t first_of_size[GRN_MAX_PARENTS + 2];
    uint32_t list[GRN_MAX_SLOTS];
    uint8_t slot[GRN_MAX_SLOTS], place[GRN_MAX_SLOTS];
    size_t n_listed;
    grn_family *family;
    double *best_within; /* The best score among a family and its subsets. */
    uint8_t *step;
    grn_keyed *sorted;
    const double *sets; /* If not NULL: log likelihoods of sets of variables, numbered alike. */
    size_t first_set_of_size[GRN_MAX_PARENTS + 2];
};

static size_t most_listed(const grn_space *space)
{
    size_t most = 0;
    for (size_t child = 0; child < space->n; child++) {
        size_t listed = grn_set_size(space->allowed[child]);
        most = listed > most ? listed : most;
    }
    return most;
}

double grn_family_finder_bytes(const grn_space *space)
{
    return grn_count_families(most_listed(space), space->max_parents) *
           (sizeof(grn_family) + sizeof(double) + 1 + 2 * sizeof(grn_keyed));
}

grn_status grn_family_finder_make(grn_family_finder **finder, const grn_bayes_data *data,
                                  const grn_space *space, grn_isa isa, grn_pool *pool,
                                  grn_error *err)
{
    double most = grn_count_families(most_listed(space), space->max_parents);
    if (most > 1e9)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "one gene alone has %.3g families", most);
    grn_family_finder *f = *finder = GRN_NEW(pool, grn_family_finder, 1);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    f->space = space;
    f->scorer = grn_scorer_make(data, space->width, space->max_parents, isa, pool);
    f->family = GRN_NEW(pool, grn_family, (size_t)most);
    f->best_within = GRN_NEW(pool, double, (size_t)most);
    f->step = GRN_NEW(pool, uint8_t, (size_t)most);
    f->sorted = GRN_NEW(pool, grn_keyed, 2 * (size_t)most);
    for (size_t n = 0; n <= GRN_MAX_SLOTS; n++) {
        f->choose[n][0] = 1;
        for (size_t k = 1; k <= GRN_MAX_PARENTS + 1 && n > 0; k++)
            f->choose[n][k] = f->choose[n - 1][k - 1] + f->choose[n - 1][k];
    }
    for (size_t size = 0; size <= space->max_parents && space->n <= GRN_MAX_SLOTS; size++)
        f->first_set_of_size[size + 1] = f->first_set_of_size[size] + f->choose[space->n][size];
    return grn_pool_status(pool, err);
}

static size_t list_candidates(grn_family_finder *f, size_t child, grn_set slots)
{
    f->n_listed = 0;
    for (grn_set rest = slots; rest; rest &= rest - 1, f->n_listed++) {
        size_t slot = grn_set_first(rest);
        f->list[f->n_listed] = (uint32_t)grn_space_variable(f->space, child, slot);
        f->slot[f->n_listed] = (uint8_t)slot;
        f->place[slot] = (uint8_t)f->n_listed;
    }
    for (size_t size = 0; size <= f->space->max_parents; size++)
        f->first_of_size[size + 1] = f->first_of_size[size] + f->choose[f->n_listed][size];
    return f->first_of_size[f->space->max_parents + 1];
}

/* Names all sets that start with the base at `depth`, and adds their scores if there is a scorer.
 */
static void score_from(grn_family_finder *f, grn_scorer *scorer, size_t depth, size_t first,
                       grn_set base, size_t rank)
{
    double scores[GRN_MAX_SLOTS];
    if (scorer)
        scorer->extend(scorer, depth, first, scores);
    for (size_t j = first; j < f->n_listed; j++) {
        size_t longer = rank + f->choose[j][depth + 1];
        grn_family *family = &f->family[f->first_of_size[depth + 1] + longer];
        family->set = base | grn_set_of(f->slot[j]);
        family->score += scorer ? scores[j] : 0;
        if (depth + 1 == f->space->max_parents || j + 1 == f->n_listed)
            continue;
        if (scorer)
            scorer->push(scorer, depth, j);
        score_from(f, scorer, depth + 1, j + 1, family->set, longer);
    }
}

static size_t set_number(const grn_family_finder *f, grn_set set)
{
    size_t size = 0, rank = 0;
    for (; set; set &= set - 1)
        rank += f->choose[grn_set_first(set)][++size];
    return f->first_set_of_size[size] + rank;
}

/* Fills f->family with the log likelihoods of the parent sets within `slots`; returns their number.
 */
static size_t score_within(grn_family_finder *f, const grn_bayes_data *fillings, size_t n_fillings,
                           size_t child, grn_set slots)
{
    size_t total = list_candidates(f, child, slots);
    grn_family *family = memset(f->family, 0, total * sizeof *family);
    if (f->sets) {
        score_from(f, NULL, 0, 0, 0, 0);
        for (size_t i = 0; i < total; i++)
            family[i].score = f->sets[set_number(f, family[i].set | grn_set_of(child))] -
                              f->sets[set_number(f, family[i].set)];
        return total;
    }
    for (size_t i = 0; i < n_fillings; i++) {
        family[0].score += f->scorer->aim(f->scorer, &fillings[i], child, f->list, f->n_listed);
        score_from(f, f->scorer, 0, 0, 0, 0);
    }
    for (size_t i = 0; i < total && n_fillings > 1; i++)
        family[i].score /= (double)n_fillings;
    return total;
}

size_t grn_count_shared_sets(const grn_bayes_data *data, const grn_space *space)
{
    double count = grn_count_families(space->n, space->max_parents + 1);
    bool is_open =
        space->n <= GRN_MAX_SLOTS && space->first_taker[space->n] == space->n * (space->n - 1);
    return data->is_discrete && !data->forced && is_open && count <= MOST_SHARED_SETS
               ? (size_t)count
               : 0;
}

void grn_score_sets(grn_family_finder *finder, const grn_bayes_data *fillings, size_t n_fillings,
                    size_t last, double *sets)
{
    size_t total = score_within(finder, fillings, n_fillings, last, grn_set_of(last) - 1);
    for (size_t i = 0; i < total; i++)
        sets[set_number(finder, finder->family[i].set | grn_set_of(last))] =
            finder->family[i].score;
}

/* So far a set holds the score of its highest variable given the rest. The chain rule adds the
 * rest. */
void grn_finder_use_sets(grn_family_finder *finder, double *sets)
{
    for (size_t size = 1; size <= finder->space->max_parents; size++) {
        const double *rest = sets + finder->first_set_of_size[size];
        double *longer = sets + finder->first_set_of_size[size + 1];
        for (size_t last = size; last < finder->space->n; last++)
            for (size_t i = 0; i < finder->choose[last][size]; i++)
                *longer++ += rest[i];
    }
    finder->sets = sets;
}

/* Leaves the families from `begin` to `end` that are still in the running in f->sorted. */
static size_t sort_families(grn_family_finder *f, size_t begin, size_t end)
{
    size_t count = 0;
    for (size_t i = begin; i < end; i++)
        if (f->family[i].score > -INFINITY)
            f->sorted[count++] = (grn_keyed){grn_sort_key(-f->family[i].score), (uint32_t)i, 0};
    grn_sort_keyed(f->sorted, count, f->sorted + count);
    return count;
}

static void prescreen(grn_family_finder *f, size_t size, grn_set required, const grn_screen *screen)
{
    size_t count = sort_families(f, f->first_of_size[size], f->first_of_size[size + 1]);
    if (count == 0)
        return;
    double best = f->family[f->sorted[0].item].score;
    double worst = f->family[f->sorted[count - 1].item].score;
    for (size_t i = 0; i < count; i++) {
        grn_family *family = &f->family[f->sorted[i].item];
        bool too_many = screen->keep_per_size > 0 && i >= screen->keep_per_size;
        bool too_low = family->score - worst < screen->lambda * (best - worst);
        if ((too_many || too_low) && family->set != required)
            family->score = -INFINITY;
    }
}

static double best_proper_subset(const grn_family_finder *f, grn_set set, size_t size)
{
    size_t place[GRN_MAX_PARENTS], rank = 0;
    for (size_t i = 0; i < size; i++, set &= set - 1) {
        place[i] = f->place[grn_set_first(set)];
        rank += i > 0 ? f->choose[place[i]][i] : 0;
    }
    double best = -INFINITY;
    for (size_t left_out = 0; left_out < size; left_out++) {
        if (left_out > 0)
            rank += f->choose[place[left_out - 1]][left_out] - f->choose[place[left_out]][left_out];
        double score = f->best_within[f->first_of_size[size - 1] + rank];
        best = score > best ? score : best;
    }
    return best;
}

/* Wherever a parent set is acyclic its subsets are too, so its posterior probability is at most
 * its weight over that of its best subset. Drops the families with the smallest such bounds while
 * these add up to no more than the budget, and returns their sum. */
static double prune(grn_family_finder *f, double budget)
{
    size_t at_step[N_STEPS] = {0}, total = f->first_of_size[f->space->max_parents + 1];
    for (size_t size = 0, i = 0; i < total; i++) {
        while (i == f->first_of_size[size + 1])
            size++;
        double score = f->family[i].score, rival = best_proper_subset(f, f->family[i].set, size);
        f->best_within[i] = score > rival ? score : rival;
        double steps = score < rival && score > -INFINITY ? (rival - score) * STEPS_PER_NAT : 0;
        f->step[i] = (uint8_t)(steps < N_STEPS - 1 ? steps : N_STEPS - 1);
        at_step[f->step[i]]++;
    }
    double spent = 0;
    size_t last_kept = N_STEPS - 1;
    for (; last_kept > 0; last_kept--) {
        double cost = (double)at_step[last_kept] * exp(-(double)last_kept / STEPS_PER_NAT);
        if (spent + cost > budget)
            break;
        spent += cost;
    }
    for (size_t i = 0; i < total; i++)
        if (f->step[i] > last_kept)
            f->family[i].score = -INFINITY;
    return spent;
}

grn_status grn_find_families(grn_family_finder *finder, const grn_bayes_data *fillings,
                             size_t n_fillings, size_t child, const grn_screen *screen,
                             grn_families *found, grn_pool *pool, grn_error *err)
{
    const grn_space *space = finder->space;
    size_t total = score_within(finder, fillings, n_fillings, child, space->allowed[child]);
    grn_family *family = finder->family;
    for (size_t i = 0; i < total; i++)
        family[i].score =
            fillings->power * family[i].score + grn_space_log_prior(space, child, family[i].set);

    if (screen->keep_per_size > 0 || screen->lambda > 0)
        for (size_t size = 1; size <= space->max_parents; size++)
            prescreen(finder, size, space->required[child], screen);
    found->pruned = screen->prune > 0 ? prune(finder, screen->prune / (double)space->n) : 0;
    found->count = sort_families(finder, 0, total);
    found->family = GRN_NEW(pool, grn_family, found->count);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t i = 0; i < found->count; i++)
        found->family[i] = family[finder->sorted[i].item];
    return GRN_OK;
}
