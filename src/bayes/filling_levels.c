/* Missing cells of discrete data. Each family's counts are a dense table that a cell's move changes
 * by one sample. */
#include "bayes/filling.h"
#include "bayes/scorer.h"
#include "core/sizes.h"

#define LARGEST_TABLE 4e6

/* Each parent configuration has a count for each level of the child, then their total. */
typedef struct {
    size_t child, n_parents, levels, configurations;
    uint32_t parent[GRN_MAX_PARENTS], stride[GRN_MAX_PARENTS];
    double cell_prior, configuration_prior;
    uint32_t *count;
} family_counts;

/* How one family's table depends on the one or two cells that are being moved, in their sample. */
typedef struct {
    const family_counts *family;
    uint32_t total_step[2], cell_step[2];
    uint32_t total, cell; /* Where the sample would be counted with both cells at level 0. */
} foothold;

typedef struct {
    grn_filling base;
    const grn_sampler *sampler;
    grn_gammas gammas;
    size_t most_levels;
    family_counts *family, trial;
    foothold *holds, *active; /* Of the variable whose cells are moved; and of the present move. */
    bool *is_missing;         /* [variable][sample] */
    uint32_t *code[2];
    uint8_t *agrees;
} level_filling;

static const uint8_t *levels_of(const level_filling *f, size_t variable)
{
    return f->base.data.level + variable * f->base.data.m;
}

/* Most samples often share a cell. Spreading them over a few copies keeps each increment from
 * waiting for the one before. */
static void histogram(const uint32_t *code, size_t m, uint32_t *count, size_t size)
{
    enum { COPIES = 4, SMALL = 512 };
    uint32_t copy[SMALL][COPIES];
    size_t s = 0;
    memset(count, 0, size * sizeof *count);
    if (size <= SMALL && size < m) {
        memset(copy, 0, size * sizeof *copy);
        for (; s + COPIES <= m; s += COPIES)
            for (size_t i = 0; i < COPIES; i++)
                copy[code[s + i]][i]++;
        for (size_t cell = 0; cell < size; cell++)
            for (size_t i = 0; i < COPIES; i++)
                count[cell] += copy[cell][i];
    }
    for (; s < m; s++)
        count[code[s]]++;
}

static void count_family(level_filling *f, family_counts *family, size_t child, grn_set parents)
{
    const grn_bayes_data *data = &f->base.data;
    size_t m = data->m, levels = data->n_levels[child], size = levels + 1, n_parents = 0;
    for (; parents; parents &= parents - 1, n_parents++) {
        size_t parent = grn_space_variable(f->sampler->space, child, grn_set_first(parents));
        family->parent[n_parents] = (uint32_t)parent;
        family->stride[n_parents] = (uint32_t)size;
        size *= data->n_levels[parent];
    }
    family->child = child;
    family->n_parents = n_parents;
    family->levels = levels;
    family->configurations = size / (levels + 1);
    family->configuration_prior = data->ess / (double)family->configurations;
    family->cell_prior = family->configuration_prior / (double)levels;

    memset(f->code[(n_parents + 1) % 2], 0, m * sizeof(uint32_t));
    for (size_t i = n_parents + 1; i-- > 0;) {
        size_t v = i > 0 ? family->parent[i - 1] : child;
        f->sampler->kernel->refine(f->code[i % 2], f->code[(i + 1) % 2],
                                   data->n_levels[v] + (uint32_t)(i == 0), levels_of(f, v), m);
    }
    uint32_t *count = family->count;
    histogram(f->code[0], m, count, size);
    for (size_t s = 0; data->forced && s < m; s++)
        count[f->code[0][s]] -= data->forced[child * m + s];
    for (size_t start = 0; start < size; start += levels + 1)
        for (size_t level = 0; level < levels; level++)
            count[start + levels] += count[start + level];
}

static double score_counts(level_filling *f, const family_counts *family)
{
    size_t step = family->levels + 1, size = family->configurations * step;
    double score = 0;
    const double *term =
        grn_gammas_for(&f->gammas, (double)(family->configurations * family->levels));
    for (size_t start = 0; start < size; start += step)
        for (size_t level = 0; level < family->levels; level++)
            score += term[family->count[start + level]];
    term = grn_gammas_for(&f->gammas, (double)family->configurations);
    for (size_t total = family->levels; total < size; total += step)
        score -= term[family->count[total]];
    return score;
}

static double score(grn_filling *filling, size_t child, grn_set parents)
{
    level_filling *f = (level_filling *)filling;
    count_family(f, &f->trial, child, parents);
    return score_counts(f, &f->trial);
}

static void track(grn_filling *filling, size_t child, grn_set parents)
{
    level_filling *f = (level_filling *)filling;
    count_family(f, &f->family[child], child, parents);
}

static double tracked_score(grn_filling *filling, size_t child)
{
    level_filling *f = (level_filling *)filling;
    return score_counts(f, &f->family[child]);
}

static void find_steps(foothold *hold, size_t which, size_t variable)
{
    const family_counts *family = hold->family;
    uint32_t step = 0;
    for (size_t p = 0; p < family->n_parents; p++)
        step += family->parent[p] == variable ? family->stride[p] : 0;
    hold->total_step[which] = step;
    hold->cell_step[which] = family->child == variable ? 1 : step;
}

static size_t find_footholds(level_filling *f, const grn_dag *dag, size_t variable)
{
    size_t count = grn_filling_affected(&f->base, dag, variable);
    for (size_t i = 0; i < count; i++) {
        f->holds[i] = (foothold){.family = &f->family[f->base.affected[i]]};
        find_steps(&f->holds[i], 0, variable);
    }
    return count;
}

/* Fills f->active with the holds of the variable and of its mate together. */
static size_t join_footholds(level_filling *f, const grn_dag *dag, size_t n_holds, size_t variable,
                             size_t mate)
{
    for (size_t i = 0; i < n_holds; i++) {
        f->active[i] = f->holds[i];
        find_steps(&f->active[i], 1, mate);
    }
    for (size_t i = 0, count = grn_filling_affected(&f->base, dag, mate); i < count; i++) {
        foothold *hold = &f->active[n_holds];
        hold->family = &f->family[f->base.affected[i]];
        find_steps(hold, 0, variable);
        find_steps(hold, 1, mate);
        n_holds += hold->cell_step[0] == 0;
    }
    return n_holds;
}

/* Fills f->active with the holds whose tables count the sample, and finds it there. The moving
 * cells must be at level 0 meanwhile. */
static size_t locate(level_filling *f, const foothold *holds, size_t n_holds, size_t sample)
{
    size_t n_active = 0, m = f->base.data.m;
    const uint8_t *row = f->base.data.level + sample;
    for (size_t i = 0; i < n_holds; i++) {
        const family_counts *family = holds[i].family;
        uint32_t start = 0;
        for (size_t p = 0; p < family->n_parents; p++)
            start += family->stride[p] * row[family->parent[p] * m];
        foothold *hold = &f->active[n_active];
        *hold = holds[i];
        hold->cell = start + row[family->child * m];
        hold->total = start + (uint32_t)family->levels;
        n_active += !grn_is_forced(&f->base.data, family->child, sample);
    }
    return n_active;
}

static void recount(const foothold *holds, size_t n_holds, size_t level, size_t mate_level,
                    int change)
{
    for (const foothold *hold = holds; hold < holds + n_holds; hold++) {
        uint32_t *count = hold->family->count;
        count[hold->cell + level * hold->cell_step[0] + mate_level * hold->cell_step[1]] +=
            (uint32_t)change;
        count[hold->total + level * hold->total_step[0] + mate_level * hold->total_step[1]] +=
            (uint32_t)change;
    }
}

/* weight[mate's level][level], in proportion to the tempered posterior given all other cells. */
static inline void weigh_levels(const foothold *holds, size_t n_holds, size_t levels,
                                size_t mate_levels, double beta, double *weight)
{
    size_t size = levels * mate_levels;
    for (size_t i = 0; i < size; i++)
        weight[i] = 1;
    for (const foothold *hold = holds; hold < holds + n_holds; hold++) {
        const family_counts *family = hold->family;
        double sum = 0;
        for (size_t mate = 0; mate < mate_levels; mate++) {
            const uint32_t *cell = family->count + hold->cell + mate * hold->cell_step[1];
            const uint32_t *total = family->count + hold->total + mate * hold->total_step[1];
            for (size_t level = 0; level < levels; level++)
                sum += weight[mate * levels + level] *=
                    (family->cell_prior + cell[level * hold->cell_step[0]]) /
                    (family->configuration_prior + total[level * hold->total_step[0]]);
        }
        for (size_t i = 0; i < size && sum < 1e-100; i++)
            weight[i] /= sum; /* A hub's many children would underflow. */
    }
    for (size_t i = 0; i < size && beta != 1; i++)
        weight[i] = pow(weight[i], beta);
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
        const family_counts *family = f->holds[i].family;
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

static uint8_t *cell_at(level_filling *f, size_t variable, size_t sample)
{
    return &f->base.data.level[variable * f->base.data.m + sample];
}

static void move_one(level_filling *f, grn_chain *chain, size_t n_holds, size_t index,
                     double *weight)
{
    grn_missing_cell at = f->base.data.missing[index];
    size_t levels = f->base.data.n_levels[at.variable];
    uint8_t *cell = cell_at(f, at.variable, at.sample), old = *cell;
    *cell = 0;
    size_t n_active = locate(f, f->holds, n_holds, at.sample);
    recount(f->active, n_active, old, 0, -1);
    weigh_levels(f->active, n_active, levels, 1, chain->beta, weight);
    *cell = (uint8_t)(f->sampler->plan.cell_proposal == GRN_CELLS_GIBBS
                          ? draw_level(&chain->random, weight, levels)
                          : propose_level(f, chain, n_holds, index, old, weight));
    recount(f->active, n_active, *cell, 0, +1);
}

/* Two missing cells of one sample can hold each other in place, so the Gibbs move looks at a random
 * member of the Markov blanket and, if that is missing too, draws both at once. */
static bool move_two(level_filling *f, grn_chain *chain, size_t n_holds, grn_missing_cell at,
                     double *weight)
{
    const grn_bayes_data *data = &f->base.data;
    uint64_t bits = grn_random_bits(&chain->random);
    const family_counts *family = f->holds[(bits >> 32) * n_holds >> 32].family;
    size_t member = (bits & UINT32_MAX) * (family->n_parents + 1) >> 32;
    size_t mate = member < family->n_parents ? family->parent[member] : family->child;
    size_t levels = data->n_levels[at.variable], size = levels * data->n_levels[mate];
    if (!(f->is_missing[mate * data->m + at.sample] & (mate != at.variable)) || levels < 2 ||
        size > GRN_MAX_LEVELS)
        return false;
    uint8_t *cell = cell_at(f, at.variable, at.sample), *other = cell_at(f, mate, at.sample);
    uint8_t old = *cell, old_other = *other;
    n_holds = join_footholds(f, &chain->dag, n_holds, at.variable, mate);
    *cell = *other = 0;
    size_t n_active = locate(f, f->active, n_holds, at.sample);
    recount(f->active, n_active, old, old_other, -1);
    weigh_levels(f->active, n_active, levels, data->n_levels[mate], chain->beta, weight);
    size_t drawn = draw_level(&chain->random, weight, size);
    *cell = (uint8_t)(drawn % levels);
    *other = (uint8_t)(drawn / levels);
    recount(f->active, n_active, *cell, *other, +1);
    return true;
}

static size_t move_cells(grn_filling *filling, grn_chain *chain, size_t first, size_t end)
{
    level_filling *f = (level_filling *)filling;
    size_t n_holds = find_footholds(f, &chain->dag, filling->data.missing[first].variable),
           changed = 0;
    double weight[GRN_MAX_LEVELS] = {0};
    for (size_t index = first; index < end; index++) {
        grn_missing_cell at = filling->data.missing[index];
        uint8_t old = *cell_at(f, at.variable, at.sample);
        if (f->sampler->plan.cell_proposal != GRN_CELLS_GIBBS ||
            !move_two(f, chain, n_holds, at, weight))
            move_one(f, chain, n_holds, index, weight);
        changed += *cell_at(f, at.variable, at.sample) != old;
    }
    return changed;
}

static double largest_table(const grn_space *space, const grn_bayes_data *data, size_t child)
{
    size_t with_levels[GRN_MAX_LEVELS + 1] = {0}, left = space->max_parents;
    for (grn_set rest = space->allowed[child]; rest; rest &= rest - 1)
        with_levels[data->n_levels[grn_space_variable(space, child, grn_set_first(rest))]]++;
    double size = data->n_levels[child] + 1;
    for (size_t levels = GRN_MAX_LEVELS; levels > 0; levels--)
        for (; with_levels[levels] > 0 && left > 0; with_levels[levels]--, left--)
            size *= (double)levels;
    return size;
}

grn_status grn_level_filling(grn_filling **filling, const grn_sampler *sampler, grn_pool *pool,
                             grn_error *err)
{
    const grn_bayes_data *data = sampler->plan.data;
    level_filling *f = GRN_NEW(pool, level_filling, 1);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    *f = (level_filling){
        .base = {.score = score,
                 .move_cells = move_cells,
                 .track = track,
                 .tracked_score = tracked_score},
        .sampler = sampler,
        .most_levels = grn_bayes_data_most_levels(data),
        .family = GRN_NEW(pool, family_counts, data->n),
        .holds = GRN_NEW(pool, foothold, data->n),
        .active = GRN_NEW(pool, foothold, data->n + 1),
        .is_missing = GRN_NEW(pool, bool, data->n * data->m),
        .code = {GRN_NEW(pool, uint32_t, data->m), GRN_NEW(pool, uint32_t, data->m)},
        .agrees = GRN_NEW(pool, uint8_t, data->m)};
    *filling = &f->base;
    grn_gammas_init(&f->gammas, data, pool);
    if (sampler->plan.cell_proposal == GRN_CELLS_HISTORY) {
        f->base.held_size = data->n_missing * f->most_levels;
        f->base.held = GRN_NEW(pool, uint32_t, f->base.held_size);
    }
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t i = 0; i < data->n_missing; i++)
        f->is_missing[data->missing[i].variable * data->m + data->missing[i].sample] = true;
    size_t largest = 0;
    for (size_t child = 0; child < data->n; child++) {
        double size = largest_table(sampler->space, data, child);
        if (size > LARGEST_TABLE)
            return GRN_FAIL(err, GRN_ERR_MEMORY,
                            "with missing cells a family may have %.0e combinations of levels, and "
                            "one here has %.3g; lower --max-parents",
                            LARGEST_TABLE, size);
        f->family[child].count = GRN_NEW(pool, uint32_t, (size_t)size);
        largest = size_max(largest, (size_t)size);
    }
    f->trial.count = GRN_NEW(pool, uint32_t, largest);
    return grn_pool_status(pool, err);
}
