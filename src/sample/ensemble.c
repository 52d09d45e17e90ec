#include "sample/ensemble.h"

#include <math.h>
#include <string.h>

#include "bayes/tally.h"

/* A rare level can make the guide wrong by many nats, and a chain then sticks unless it is flat. */
#define FLAT_BETA_FOR_LEVELS 0.3
#define FLAT_BETA_FOR_VALUES 0.7
#define HOTTEST 1000.0

static const grn_space *space_of(const ensemble *chains)
{
    return chains->scores->table.space;
}

static size_t n_heats(const sample_settings *settings)
{
    return settings->n_rungs - settings->n_cold_rungs + 1;
}

static void set_hot_betas(ensemble *chains)
{
    for (size_t i = 1; i < n_heats(chains->settings); i++)
        grn_heat_set(&chains->heat[i], chains->temperature[chains->settings->n_cold_rungs + i - 1],
                     chains->settings->kept_edge_cost);
}

static void make_histories(ensemble *chains)
{
    const sample_settings *settings = chains->settings;
    chains->trace = history_make(chains->n_cold, 1, TRACE_POINTS, 1, &chains->pool);
    chains->networks =
        history_make(chains->n_cold, space_of(chains)->n, settings_stored_networks(settings),
                     settings->thin ? settings->thin : 1, &chains->pool);
}

static span chains_of_rank(const ensemble *chains, int rank)
{
    return span_part(chains->n_chains, rank, chains->run->team.size);
}

static span replicas_among(const ensemble *chains, span some)
{
    size_t n_rungs = chains->settings->n_rungs;
    return some.begin < some.end ? (span){some.begin / n_rungs, (some.end - 1) / n_rungs + 1}
                                 : (span){0};
}

static size_t counts_per_replica(const ensemble *chains)
{
    return chains->settings->n_cold_rungs * space_of(chains)->n * space_of(chains)->width;
}

static grn_status make_chains(ensemble *chains, grn_error *err)
{
    const sample_settings *settings = chains->settings;
    const grn_space *space = space_of(chains);
    grn_pool *pool = &chains->pool;
    size_t n_mine = chains->mine.end - chains->mine.begin;
    size_t n_replicas = chains->my_replicas.end - chains->my_replicas.begin;
    chains->held = GRN_NEW(pool, held_chain, n_mine);
    chains->ladder = GRN_NEW(pool, grn_ladder, n_replicas);
    chains->ladder_score = GRN_NEW(pool, double, n_replicas * settings->n_rungs);
    chains->parcels = GRN_NEW(pool, team_parcel, 2 * settings->n_rungs);
    bool is_root = job_is_root(chains->run);
    chains->edge_counts = GRN_NEW(
        pool, uint32_t, (is_root ? settings->n_replicas : n_replicas) * counts_per_replica(chains));
    chains->received_counts = GRN_NEW(pool, uint32_t, is_root ? counts_per_replica(chains) : 0);
    chains->n_cell_sums = settings->plan.data->n_missing * grn_cell_sums_width(settings->plan.data);
    chains->cell_sums = GRN_NEW(pool, int64_t, chains->n_cell_sums);
    make_histories(chains);
    GRN_OR_RETURN(grn_pool_status(pool, err));

    grn_sampler_plan plan = settings->plan;
    plan.importance = settings->linear_importance ? &chains->heat[n_heats(settings)] : NULL;
    plan.flat = plan.data->n_missing > 0
                    ? &chains->heat[n_heats(settings) + settings->linear_importance]
                    : NULL;
    GRN_OR_RETURN(
        grn_sampler_make(&chains->sampler, &plan, &chains->scores->table, chains->heat, pool, err));
    for (size_t i = 0; i < n_replicas; i++)
        grn_ladder_init(&chains->ladder[i], settings->n_rungs, plan.seed,
                        chains->my_replicas.begin + i);
    for (size_t i = 0; i < n_mine; i++) {
        chains->held[i] = (held_chain){NULL, GRN_NEW(pool, grn_set, space->n), -INFINITY};
        GRN_OR_RETURN(grn_chain_make(&chains->held[i].chain, chains->sampler,
                                     chains->mine.begin + i, pool, err));
    }
    return GRN_OK;
}

grn_status ensemble_start(job *run, const sample_settings *settings, score_table *scores,
                          ensemble *chains, grn_error *err)
{
    chains->run = run;
    chains->settings = settings;
    chains->scores = scores;
    chains->n_chains = settings->n_replicas * settings->n_rungs;
    chains->n_cold = settings->n_replicas * settings->n_cold_rungs;
    chains->mine = chains_of_rank(chains, run->team.rank);
    chains->my_replicas = replicas_among(chains, chains->mine);
    memcpy(chains->temperature, settings->temperature, sizeof chains->temperature);

    bool has_missing = settings->plan.data->n_missing > 0;
    size_t count = n_heats(settings) + settings->linear_importance + has_missing;
    GRN_OR_RETURN(score_table_make_heats(run, scores, chains->heat, count, err));
    set_hot_betas(chains);
    if (settings->linear_importance)
        chains->heat[n_heats(settings)].is_linear = true;
    if (has_missing)
        chains->heat[count - 1].beta =
            settings->plan.data->is_discrete ? FLAT_BETA_FOR_LEVELS : FLAT_BETA_FOR_VALUES;
    score_table_fill_heats(run, scores, chains->heat, count);
    return team_agree(&run->team, make_chains(chains, err), err);
}

static span overlap(span a, span b)
{
    return (span){a.begin > b.begin ? a.begin : b.begin, a.end < b.end ? a.end : b.end};
}

/* Plans to trade scores with the ranks on one side that hold chains of the same replica. */
static void trade_scores(ensemble *chains, int step, size_t *n_parcels)
{
    const team *ranks = &chains->run->team;
    size_t n_rungs = chains->settings->n_rungs, first = chains->my_replicas.begin * n_rungs;
    size_t replica = step < 0 ? chains->my_replicas.begin : chains->my_replicas.end - 1;
    span shared = {replica * n_rungs, (replica + 1) * n_rungs},
         sent = overlap(shared, chains->mine);
    size_t awaited = step < 0 ? sent.begin - shared.begin : shared.end - sent.end;
    for (int other = ranks->rank + step; awaited > 0; other += step) {
        span theirs = overlap(shared, span_part(chains->n_chains, other, ranks->size));
        if (theirs.begin == theirs.end)
            continue;
        awaited -= theirs.end - theirs.begin;
        chains->parcels[(*n_parcels)++] = (team_parcel){
            other, chains->ladder_score + (sent.begin - first),
            (sent.end - sent.begin) * sizeof(double), chains->ladder_score + (theirs.begin - first),
            (theirs.end - theirs.begin) * sizeof(double)};
    }
}

static void swap_temperatures(ensemble *chains)
{
    size_t n_rungs = chains->settings->n_rungs, first = chains->my_replicas.begin * n_rungs;
    if (n_rungs == 1 || chains->mine.begin == chains->mine.end)
        return;
    for (size_t c = chains->mine.begin; c < chains->mine.end; c++) {
        const grn_chain *chain = chains->held[c - chains->mine.begin].chain;
        chains->ladder_score[c - first] =
            grn_chain_score(chain) +
            chains->settings->kept_edge_cost * (double)grn_chain_count_edges(chain);
    }
    size_t n_parcels = 0;
    trade_scores(chains, -1, &n_parcels);
    trade_scores(chains, +1, &n_parcels);
    team_trade(&chains->run->team, chains->parcels, n_parcels);
    for (size_t i = 0; i < chains->my_replicas.end - chains->my_replicas.begin; i++)
        grn_ladder_swap(&chains->ladder[i], chains->temperature,
                        chains->ladder_score + i * n_rungs);
}

typedef struct {
    bool trace, network;
} snapshots_due;

static void observe_cold(ensemble *chains, const grn_chain *chain, size_t cold, double score,
                         snapshots_due due)
{
    const grn_space *space = space_of(chains);
    const grn_set *parents = grn_chain_parents(chain);
    size_t row = cold - chains->my_replicas.begin * chains->settings->n_cold_rungs;
    if (chains->is_counting)
        grn_count_edges(space, parents, chains->edge_counts + row * space->n * space->width);
    else
        chains->cold_score_sum += (int64_t)(score * SCORE_UNIT);
    if (chains->is_counting && chains->n_cell_sums > 0)
        grn_chain_add_cells(chain, chains->cell_sums);
    if (due.network)
        history_put(&chains->networks, cold, score, parents);
    if (due.trace) {
        uint64_t n_edges = grn_chain_count_edges(chain);
        history_put(&chains->trace, cold, score, &n_edges);
    }
}

static void iterate(ensemble *chains, size_t index, snapshots_due due)
{
    const sample_settings *settings = chains->settings;
    held_chain *held = &chains->held[index - chains->mine.begin];
    size_t replica = index / settings->n_rungs;
    size_t rung =
        chains->ladder[replica - chains->my_replicas.begin].rung_of[index % settings->n_rungs];
    bool is_cold = rung < settings->n_cold_rungs;
    grn_move_counts uncounted = {0};
    grn_chain_iterate(held->chain, &chains->heat[is_cold ? 0 : rung - settings->n_cold_rungs + 1],
                      is_cold ? &chains->moves : &uncounted);
    double score = grn_chain_score(held->chain);
    if (score > held->best_score) {
        held->best_score = score;
        memcpy(held->best, grn_chain_parents(held->chain), space_of(chains)->n * sizeof(grn_set));
    }
    if (is_cold)
        observe_cold(chains, held->chain, replica * settings->n_cold_rungs + rung, score, due);
}

void ensemble_advance(ensemble *chains, size_t iterations)
{
    for (size_t end = chains->iteration + iterations; chains->iteration < end;) {
        size_t now = ++chains->iteration;
        snapshots_due due = {history_advance(&chains->trace, now),
                             chains->is_counting &&
                                 history_advance(&chains->networks, now - chains->burn_in)};
        for (size_t index = chains->mine.begin; index < chains->mine.end; index++)
            iterate(chains, index, due);
        if (now % chains->settings->swap_every == 0)
            swap_temperatures(chains);
    }
}

void ensemble_collect_counts(ensemble *chains)
{
    const team *ranks = &chains->run->team;
    size_t size = counts_per_replica(chains), bytes = size * sizeof *chains->edge_counts;
    if (ranks->rank != 0) {
        for (size_t i = 0; i < chains->my_replicas.end - chains->my_replicas.begin; i++) {
            team_send(ranks, chains->edge_counts + i * size, bytes, 0);
            memset(chains->edge_counts + i * size, 0, bytes);
        }
        return;
    }
    for (int rank = 1; rank < ranks->size; rank++) {
        span replicas = replicas_among(chains, chains_of_rank(chains, rank));
        for (size_t replica = replicas.begin; replica < replicas.end; replica++) {
            team_receive(ranks, chains->received_counts, bytes, rank);
            for (size_t i = 0; i < size; i++)
                chains->edge_counts[replica * size + i] += chains->received_counts[i];
        }
    }
}

void ensemble_collect_records(ensemble *chains)
{
    const team *ranks = &chains->run->team;
    team_reduce_to_root(ranks, chains->cell_sums, chains->n_cell_sums * sizeof(int64_t), TEAM_SUM);
    if (ranks->rank != 0)
        memset(chains->cell_sums, 0, chains->n_cell_sums * sizeof *chains->cell_sums);
    history_gather(&chains->trace, ranks);
    history_gather(&chains->networks, ranks);
}

/* Of a replica that this rank has a part in: the one with swaps between unlike temperatures. */
static grn_ladder *hot_ladder(const ensemble *chains, size_t index)
{
    return chains->settings->plan.orders ? &grn_chain_orders(chains->held[index].chain)->rungs
                                         : &chains->ladder[index];
}

/* Collective. Adds up each pair of rungs, and each replica's round trips, since the last call. */
static void take_swaps(ensemble *chains, size_t n_pairs, grn_swap_counts *pairs,
                       int64_t *round_trips)
{
    memset(pairs, 0, n_pairs * sizeof *pairs);
    for (size_t replica = chains->my_replicas.begin; replica < chains->my_replicas.end; replica++) {
        grn_ladder *ladder = hot_ladder(chains, replica - chains->my_replicas.begin);
        /* Of the ranks that have a copy, the one with the replica's first chain speaks for it. */
        bool is_mine = replica * chains->settings->n_rungs >= chains->mine.begin;
        for (size_t i = 0; i < n_pairs && is_mine; i++) {
            pairs[i].tried += ladder->pair[i].tried;
            pairs[i].swapped += ladder->pair[i].swapped;
            pairs[i].chance += ladder->pair[i].chance;
        }
        if (round_trips && is_mine)
            round_trips[replica] = ladder->round_trips;
        grn_ladder_reset_counts(ladder);
    }
    const team *ranks = &chains->run->team;
    team_reduce(ranks, pairs, n_pairs * sizeof *pairs, TEAM_SUM);
    if (round_trips)
        team_reduce(ranks, round_trips, chains->settings->n_replicas * sizeof *round_trips,
                    TEAM_SUM);
}

void ensemble_report_ladder(ensemble *chains, ladder_report *report)
{
    const grn_order_guide *orders = chains->settings->plan.orders;
    size_t below = orders != NULL, n_hot = orders ? orders->n_rungs : chains->settings->n_rungs;
    report->n_rungs = below + n_hot;
    report->temperature[0] = 1;
    report->pairs[0] = (grn_swap_counts){chains->moves.proposed[GRN_MOVE_ORDER],
                                         chains->moves.accepted[GRN_MOVE_ORDER], 0};
    memcpy(report->temperature + below, orders ? orders->temperature : chains->temperature,
           n_hot * sizeof(double));
    take_swaps(chains, n_hot - 1, report->pairs + below, report->round_trips);
}

void ensemble_adapt(ensemble *chains)
{
    grn_swap_counts pairs[GRN_MAX_RUNGS];
    take_swaps(chains, chains->settings->n_rungs - 1, pairs, NULL);
    grn_temperatures_adapt(chains->temperature, chains->settings->n_rungs, pairs, HOTTEST);
    ensemble_reheat(chains);
}

void ensemble_reheat(ensemble *chains)
{
    set_hot_betas(chains);
    score_table_fill_heats(chains->run, chains->scores, chains->heat + 1,
                           n_heats(chains->settings) - 1);
}

void ensemble_start_counting(ensemble *chains)
{
    chains->is_counting = true;
    chains->burn_in = chains->iteration;
    chains->moves = (grn_move_counts){0};
    for (size_t i = 0; i < chains->mine.end - chains->mine.begin; i++)
        grn_chain_freeze(chains->held[i].chain);
    for (size_t i = 0; i < chains->my_replicas.end - chains->my_replicas.begin; i++)
        grn_ladder_reset_counts(hot_ladder(chains, i));
}

double ensemble_best(const ensemble *chains, grn_set *parents)
{
    /* Ties go to the first chain, and ranks hold chains in order. */
    const team *ranks = &chains->run->team;
    double own = -INFINITY;
    size_t bytes = space_of(chains)->n * sizeof *parents;
    for (size_t i = 0; i < chains->mine.end - chains->mine.begin; i++) {
        if (chains->held[i].best_score > own) {
            own = chains->held[i].best_score;
            memcpy(parents, chains->held[i].best, bytes);
        }
    }
    double best = team_max(ranks, own);
    team_broadcast(ranks, parents, bytes,
                   (int)team_min(ranks, own == best ? ranks->rank : ranks->size));
    return best;
}

void ensemble_free(ensemble *chains)
{
    grn_pool_free(&chains->pool);
}
