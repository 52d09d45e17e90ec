/* Missing cells of discrete data. A cell's move changes its families' counts by one sample. */
#include "bayes/filling.h"
#include "bayes/level_counts.h"
#include "core/sizes.h"

/* How one family's table depends on a variable whose cells are being moved, and on its mate. */
typedef struct {
    const grn_level_counts *family;
    uint32_t total_step[2], cell_step[2];
} foothold;

/* The one or two variables of a move, and the families that hold them. */
typedef struct {
    uint8_t *level[2];
    uint32_t levels[2]; /* The second is 1 where there is no mate. */
    foothold *holds;
    size_t n_holds;
} movers;

typedef struct {
    grn_filling base;
    const grn_sampler *sampler;
    grn_level_counter counter;
    size_t most_levels;
    foothold *holds, *joint_holds;
    bool *is_missing; /* [variable][sample] */
    bool *is_touched; /* By child: in this sweep. */
    uint8_t *agrees;
    double weight[GRN_MAX_LEVELS]; /* Of the present move's states. */
} level_filling;

static uint8_t *levels_of(const level_filling *f, size_t variable)
{
    return f->base.data.level + variable * f->base.data.m;
}

static double score(grn_filling *filling, size_t child, grn_set parents)
{
    grn_level_counter *counter = &((level_filling *)filling)->counter;
    grn_count_levels(counter, &filling->data, child, parents, &counter->trial);
    return grn_score_counts(counter, &counter->trial);
}

static void find_steps(foothold *hold, size_t which, size_t variable)
{
    const grn_level_counts *family = hold->family;
    uint32_t step = 0;
    for (size_t p = 0; p < family->n_parents; p++)
        step += family->parent[p] == variable ? family->stride[p] : 0;
    hold->total_step[which] = step;
    hold->cell_step[which] = family->child == variable ? 1 : step;
}

/* The child's counts are kept up to date from now on, and scored again when the sweep ends. */
static foothold hold_on(level_filling *f, const grn_dag *dag, size_t child, size_t variable)
{
    grn_level_counts *family = &f->counter.of_child[child];
    if (f->base.tracked[child] != dag->parents[child])
        grn_count_levels(&f->counter, &f->base.data, child, dag->parents[child], family);
    f->base.tracked[child] = dag->parents[child];
    f->is_touched[child] = true;
    foothold hold = {.family = family};
    find_steps(&hold, 0, variable);
    return hold;
}

static movers alone(level_filling *f, const grn_dag *dag, size_t variable)
{
    size_t count = grn_filling_affected(&f->base, dag, variable);
    for (size_t i = 0; i < count; i++)
        f->holds[i] = hold_on(f, dag, f->base.affected[i], variable);
    uint8_t *level = levels_of(f, variable);
    return (movers){{level, level}, {f->base.data.n_levels[variable], 1}, f->holds, count};
}

static movers with_mate(level_filling *f, const grn_dag *dag, movers both, size_t variable,
                        size_t mate)
{
    both.holds = memcpy(f->joint_holds, both.holds, both.n_holds * sizeof *both.holds);
    for (size_t i = 0, count = grn_filling_affected(&f->base, dag, mate); i < count; i++) {
        both.holds[both.n_holds] = hold_on(f, dag, f->base.affected[i], variable);
        both.n_holds += both.holds[both.n_holds].cell_step[0] == 0;
    }
    for (size_t i = 0; i < both.n_holds; i++)
        find_steps(&both.holds[i], 1, mate);
    both.level[1] = levels_of(f, mate);
    both.levels[1] = f->base.data.n_levels[mate];
    return both;
}

typedef struct {
    uint32_t cell, total;
} place;

/* Where a family's table counts the sample. */
static inline place place_of(const grn_bayes_data *data, const grn_level_counts *family,
                             size_t sample)
{
    const uint8_t *row = data->level + sample;
    uint32_t start = 0;
    for (size_t p = 0; p < family->n_parents; p++)
        start += family->stride[p] * row[family->parent[p] * data->m];
    return (place){start + row[family->child * data->m], start + (uint32_t)family->levels};
}

static void recount(const grn_bayes_data *data, const movers *moving, size_t sample, int change)
{
    for (size_t i = 0; i < moving->n_holds; i++) {
        const grn_level_counts *family = moving->holds[i].family;
        if (grn_is_forced(data, family->child, sample))
            continue;
        place at = place_of(data, family, sample);
        family->count[at.cell] += (uint32_t)change;
        family->count[at.total] += (uint32_t)change;
    }
}

/* A state is the mate's level × the first variable's number of levels + its level. */
static void set_state(const grn_bayes_data *data, const movers *moving, size_t sample, size_t state)
{
    size_t levels = size_max(moving->levels[0], 1);
    recount(data, moving, sample, -1);
    moving->level[1][sample] = (uint8_t)(state / levels);
    moving->level[0][sample] = (uint8_t)(state % levels);
    recount(data, moving, sample, +1);
}

/* By state, in proportion to the posterior given all other cells. The counts are only read, as
 * most moves change nothing, and so one move need not wait for the last. */
static inline void weigh_states(const grn_bayes_data *data, const movers *moving, size_t sample,
                                uint32_t levels, uint32_t mate_levels, double *restrict weight)
{
    for (size_t i = 0; i < levels * mate_levels; i++)
        weight[i] = 1;
    uint32_t old = moving->level[0][sample], old_mate = moving->level[1][sample];
    for (const foothold *hold = moving->holds; hold < moving->holds + moving->n_holds; hold++) {
        const grn_level_counts *family = hold->family;
        if (grn_is_forced(data, family->child, sample))
            continue;
        place own = place_of(data, family, sample);
        double sum = 0;
        for (uint32_t mate = 0; mate < mate_levels; mate++) {
            uint32_t shift = mate_levels > 1 ? mate - old_mate : 0;
            uint32_t cell = own.cell - old * hold->cell_step[0] + shift * hold->cell_step[1];
            uint32_t total = own.total - old * hold->total_step[0] + shift * hold->total_step[1];
            for (size_t level = 0; level < levels; level++) {
                sum += weight[mate * levels + level] *=
                    (family->cell_prior + (family->count[cell] - (cell == own.cell))) /
                    (family->configuration_prior + (family->count[total] - (total == own.total)));
                cell += hold->cell_step[0];
                total += hold->total_step[0];
            }
        }
        for (size_t i = 0; i < levels * mate_levels && sum < 1e-100; i++)
            weight[i] /= sum; /* A hub's many children would underflow. */
    }
}

static size_t draw_level(grn_random *random, const double *weight, size_t levels)
{
    double total = 0, passed = 0;
    for (size_t level = 0; level < levels; level++)
        total += weight[level];
    double depth = grn_random_uniform(random) * total;
    size_t drawn = 0;
    for (size_t level = 0; level + 1 < levels; level++)
        drawn += (passed += weight[level]) <= depth;
    return drawn;
}

static void keep_agreeing(uint8_t *restrict agrees, const uint8_t *restrict level, size_t m,
                          uint8_t wanted)
{
    for (size_t s = 0; s < m; s++)
        agrees[s] &= level[s] == wanted;
}

/* 1 + each level's count among the other samples that agree on the variable's Markov blanket. */
static void count_in_blanket(level_filling *f, size_t n_holds, grn_missing_cell cell, double *offer)
{
    size_t m = f->base.data.m;
    memset(f->agrees, 1, m);
    f->agrees[cell.sample] = 0;
    for (size_t i = 0; i < n_holds; i++) {
        const grn_level_counts *family = f->holds[i].family;
        for (size_t p = 0; p <= family->n_parents; p++) {
            size_t v = p < family->n_parents ? family->parent[p] : family->child;
            if (v != cell.variable)
                keep_agreeing(f->agrees, levels_of(f, v), m, levels_of(f, v)[cell.sample]);
        }
    }
    const uint8_t *own = levels_of(f, cell.variable);
    for (uint8_t level = 0; level < f->base.data.n_levels[cell.variable]; level++) {
        uint32_t count = 1;
        for (size_t s = 0; s < m; s++)
            count += f->agrees[s] & (own[s] == level);
        offer[level] = count;
    }
}

/* The history proposal has no history until burn-in is over, and takes the blanket's till then. */
static size_t propose_level(level_filling *f, grn_chain *chain, size_t n_holds, size_t index,
                            size_t old, const double *weight)
{
    grn_missing_cell cell = f->base.data.missing[index];
    size_t levels = f->base.data.n_levels[cell.variable];
    uint32_t *held = f->base.held ? f->base.held + index * f->most_levels : NULL;
    double offer[GRN_MAX_LEVELS] = {0};
    if (held && chain->is_frozen)
        for (size_t level = 0; level < levels; level++)
            offer[level] = 1.0 + held[level];
    else
        count_in_blanket(f, n_holds, cell, offer);
    size_t drawn = draw_level(&chain->random, offer, levels);
    if (!grn_chain_passes(chain, weight[drawn] * offer[old] / (weight[old] * offer[drawn])))
        drawn = old;
    if (held && !chain->is_frozen)
        held[drawn]++;
    return drawn;
}

/* The numbers of levels are constants where that pays. Returns whether the first cell changed. */
static inline __attribute__((always_inline)) bool move_cell(level_filling *f, grn_chain *chain,
                                                            const movers *moving, size_t index,
                                                            uint32_t levels, uint32_t mate_levels)
{
    double *weight = f->weight;
    const grn_bayes_data *data = &f->base.data;
    size_t sample = data->missing[index].sample, size = levels * mate_levels;
    size_t level = moving->level[0][sample];
    size_t old = level + (mate_levels > 1 ? levels * moving->level[1][sample] : 0);
    weigh_states(data, moving, sample, levels, mate_levels, weight);
    for (size_t i = 0; i < size && chain->beta != 1; i++)
        weight[i] = pow(weight[i], chain->beta);
    size_t drawn = f->sampler->plan.cell_proposal == GRN_CELLS_GIBBS
                       ? draw_level(&chain->random, weight, size)
                       : propose_level(f, chain, moving->n_holds, index, old, weight);
    if (drawn != old)
        set_state(data, moving, sample, drawn);
    return moving->level[0][sample] != level;
}

/* Two missing cells of one sample can hold each other in place, so the Gibbs move picks a member of
 * the Markov blanket and, wherever that is missing too, draws both at once. */
static size_t pick_mate(const level_filling *f, grn_chain *chain, const movers *one,
                        size_t variable)
{
    const grn_level_counts *family =
        one->holds[grn_random_below(&chain->random, one->n_holds)].family;
    size_t member = grn_random_below(&chain->random, family->n_parents + 1);
    size_t mate = member < family->n_parents ? family->parent[member] : family->child;
    size_t levels = f->base.data.n_levels[mate];
    bool fits = levels > 1 && levels * one->levels[0] <= GRN_MAX_LEVELS;
    return fits && f->sampler->plan.cell_proposal == GRN_CELLS_GIBBS ? mate : variable;
}

static size_t move_cells(level_filling *f, grn_chain *chain, size_t variable)
{
    const grn_bayes_data *data = &f->base.data;
    movers one = alone(f, &chain->dag, variable);
    size_t mate = pick_mate(f, chain, &one, variable), changed = 0;
    movers both = mate == variable ? one : with_mate(f, &chain->dag, one, variable, mate);
    for (size_t i = f->base.first_cell[variable]; i < f->base.first_cell[variable + 1]; i++) {
        if (mate != variable && f->is_missing[mate * data->m + data->missing[i].sample])
            changed += move_cell(f, chain, &both, i, both.levels[0], both.levels[1]);
        else if (one.levels[0] == 2)
            changed += move_cell(f, chain, &one, i, 2, 1);
        else if (one.levels[0] == 3)
            changed += move_cell(f, chain, &one, i, 3, 1);
        else
            changed += move_cell(f, chain, &one, i, one.levels[0], 1);
    }
    return changed;
}

static void sweep(grn_filling *filling, grn_chain *chain, grn_move_counts *counts)
{
    level_filling *f = (level_filling *)filling;
    const grn_bayes_data *data = &filling->data;
    const grn_set *parents = chain->dag.parents;
    for (size_t child = 0; child < data->n; child++)
        if (filling->tracked[child] != parents[child])
            filling->tracked[child] = GRN_NO_FAMILY;
    /* A variable with this much attention has its cells moved every time. Where cells are few
     * beside the iteration's other moves, that is every variable. */
    size_t full =
        size_min(data->n_missing / f->sampler->plan.moves_per_iteration, 4 * GRN_MEAN_ATTENTION);
    for (size_t v = 0; v < data->n; v++) {
        size_t n_cells = filling->first_cell[v + 1] - filling->first_cell[v];
        if (n_cells == 0 || grn_random_below(&chain->random, full) >= f->sampler->attention[v])
            continue;
        counts->proposed[GRN_MOVE_CELL] += (int64_t)n_cells;
        counts->accepted[GRN_MOVE_CELL] += (int64_t)move_cells(f, chain, v);
    }
    for (size_t child = 0; child < data->n; child++) {
        if (f->is_touched[child])
            chain->score[child] = grn_score_counts(&f->counter, &f->counter.of_child[child]) +
                                  grn_space_log_prior(f->sampler->space, child, parents[child]);
        f->is_touched[child] = false;
    }
}

grn_status grn_level_filling(grn_filling **filling, const grn_sampler *sampler, grn_pool *pool,
                             grn_error *err)
{
    const grn_bayes_data *data = sampler->plan.data;
    level_filling *f = GRN_NEW(pool, level_filling, 1);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    *f = (level_filling){.base = {.score = score, .sweep = sweep},
                         .sampler = sampler,
                         .most_levels = grn_bayes_data_most_levels(data),
                         .holds = GRN_NEW(pool, foothold, data->n),
                         .joint_holds = GRN_NEW(pool, foothold, data->n + 1),
                         .is_missing = GRN_NEW(pool, bool, data->n * data->m),
                         .is_touched = GRN_NEW(pool, bool, data->n),
                         .agrees = GRN_NEW(pool, uint8_t, data->m)};
    *filling = &f->base;
    if (sampler->plan.cell_proposal == GRN_CELLS_HISTORY) {
        f->base.held_size = data->n_missing * f->most_levels;
        f->base.held = GRN_NEW(pool, uint32_t, f->base.held_size);
    }
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t i = 0; i < data->n_missing; i++)
        f->is_missing[data->missing[i].variable * data->m + data->missing[i].sample] = true;
    return grn_level_counter_init(&f->counter, sampler->space, data, sampler->plan.isa, pool, err);
}
