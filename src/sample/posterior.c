#include "sample/posterior.h"

#include <math.h>
#include <stdio.h>

#include "bayes/exact.h"
#include "core/format.h"
#include "sample/signs.h"

/* Shares of the genes at --max-parents: worth a note, and likely to shape the result. */
#define TOUCHED 0.01
#define CROWDED 0.1
#define POOR_SWAP_RATE 0.02

/* Enough to give a query's probabilities an error of 0.005. */
enum { EXACT_DRAWS = 10000 };

/* Collective. */
static grn_status make_room(job *run, posterior *found, grn_pool *pool, grn_error *err)
{
    const grn_space *space = &found->model->space;
    found->estimate = GRN_NEW(pool, grn_estimate, space->n * space->width);
    found->sign = GRN_NEW(pool, int8_t, space->n * space->width);
    found->best = GRN_NEW(pool, grn_set, space->n);
    return team_agree(&run->team, grn_pool_status(pool, err), err);
}

/* Collective. Signs rank 0's estimates, and gives both to the others. */
static grn_status share_edges(job *run, const posterior *found, grn_error *err)
{
    size_t n_edges = found->model->space.n * found->model->space.width;
    JOB_OR_RETURN(run, job_is_root(run) ? signs_find(found, err) : GRN_OK);
    team_broadcast(&run->team, found->estimate, n_edges * sizeof *found->estimate, 0);
    team_broadcast(&run->team, found->sign, n_edges, 0);
    return GRN_OK;
}

static grn_status solve(const options *given, posterior *found, grn_pool *pool, grn_error *err)
{
    const grn_space *space = found->table->space;
    grn_exact exact;
    bool is_list_file = given->output && !found->model->problem.as_matrix;
    GRN_OR_RETURN(grn_exact_sample(&exact, found->table, is_list_file ? 0 : EXACT_DRAWS,
                                   (uint64_t)given->seed, pool, err));
    for (size_t edge = 0; edge < space->n * space->width; edge++)
        found->estimate[edge].probability = exact.probability[edge];
    found->best = exact.best;
    found->drawn = exact.drawn;
    found->n_drawn = exact.n_drawn;
    found->best_score = exact.best_score;
    found->share_at_max_parents = exact.share_at_max_parents;
    return GRN_OK;
}

grn_status posterior_solve(job *run, const bayes_model *model, const grn_table *table,
                           posterior *found, grn_pool *pool, grn_error *err)
{
    static const history none;
    *found = (posterior){.model = model, .table = table, .networks = &none};
    job_phase(run, "solve");
    GRN_OR_RETURN(make_room(run, found, pool, err));
    JOB_OR_RETURN(run, job_is_root(run) ? solve(&run->options, found, pool, err) : GRN_OK);
    return share_edges(run, found, err);
}

static double share_at_max_parents(const grn_space *space, const history *networks)
{
    double full = 0, all = 0;
    for (size_t i = 0; i < networks->count * networks->n_chains; i++) {
        const grn_set *parents =
            history_words(networks, i / networks->n_chains, i % networks->n_chains);
        for (size_t child = 0; child < space->n; child++, all++)
            full += grn_set_size(parents[child]) == space->max_parents;
    }
    return all > 0 ? full / all : 0;
}

grn_status posterior_from_run(const bayes_model *model, const ensemble *chains,
                              const course_outcome *outcome, posterior *found, grn_pool *pool,
                              grn_error *err)
{
    *found =
        (posterior){.model = model,
                    .table = &chains->scores->table,
                    .chains = chains,
                    .outcome = outcome,
                    .networks = &chains->networks,
                    .share_at_max_parents = share_at_max_parents(&model->space, &chains->networks)};
    GRN_OR_RETURN(make_room(chains->run, found, pool, err));
    found->best_score = ensemble_best(chains, found->best);
    for (size_t edge = 0; edge < outcome->tally.n_edges && job_is_root(chains->run); edge++)
        found->estimate[edge] = grn_tally_estimate(&outcome->tally, edge);
    return share_edges(chains->run, found, err);
}

static void report_swaps(job *run, const posterior *found)
{
    const double *temperature = found->outcome->ladder.temperature;
    for (size_t rung = 0; rung + 1 < found->outcome->ladder.n_rungs; rung++) {
        grn_swap_counts pair = found->outcome->ladder.pairs[rung];
        if (temperature[rung + 1] > 1 &&
            (double)pair.swapped < POOR_SWAP_RATE * (double)pair.tried) {
            grn_note(&run->notes,
                     "only %.1f%% of swaps between temperatures %.3g and %.3g were accepted, so "
                     "hotter chains were of little help",
                     100 * (double)pair.swapped / (double)pair.tried, temperature[rung],
                     temperature[rung + 1]);
            return;
        }
    }
}

static void describe_unsettled(const posterior *found, char *text, size_t room)
{
    const grn_verdict *verdict = &found->outcome->verdict;
    size_t used = (size_t)snprintf(
        text, room, "%s %s not settled to within %g (%.0f%% of the notable edges are); the worst:",
        grn_describe_count(verdict->n_unsettled).text,
        verdict->n_unsettled == 1 ? "edge is" : "edges are", found->chains->settings->tolerance,
        floor(100 * verdict->settled_share));
    for (size_t i = 0; i < verdict->n_unsettled && i < GRN_WORST_EDGES && used < room; i++) {
        size_t edge = verdict->worst[i];
        used +=
            (size_t)snprintf(text + used, room - used, "%s %.40s -> %.40s (%.2f +/- %.3f)",
                             i > 0 ? "," : "", found->model->name[posterior_parent(found, edge)],
                             found->model->name[posterior_child(found, edge)],
                             found->estimate[edge].probability, found->estimate[edge].error);
    }
}

static grn_status report_convergence(job *run, const posterior *found, grn_error *err)
{
    const ensemble *chains = found->chains;
    const grn_verdict *verdict = &found->outcome->verdict;
    grn_phrase iterations = grn_describe_count(chains->iteration - chains->burn_in);
    grn_note(&run->notes,
             "%s %s iterations, after %s of burn-in: largest Monte Carlo error %.2g, largest R-hat "
             "%.4f, least effective sample size %.0f",
             found->outcome->converged ? "converged in" : "made", iterations.text,
             grn_describe_count(chains->burn_in).text, verdict->max_error, verdict->max_rhat,
             verdict->min_ess);
    if (found->outcome->converged)
        return GRN_OK;
    char unsettled[760] = "the run was too short to judge";
    if (job_is_root(run) && verdict->n_unsettled > 0)
        describe_unsettled(found, unsettled, sizeof unsettled);
    if (!chains->settings->chooses_length) {
        grn_warn(&run->notes, "%s", unsettled);
        return GRN_OK;
    }
    grn_warn(&run->notes, "NOT CONVERGED at the cap of %s iterations: %s", iterations.text,
             unsettled);
    if (run->options.accept_unsettled)
        return GRN_OK;
    return GRN_FAIL(err, GRN_NOT_CONVERGED,
                    "the result is whole, with each edge's error, but not settled. More --replicas "
                    "or a higher --max-iterations would settle more; --accept-unsettled takes it "
                    "as it is");
}

static void report_limit(job *run, const posterior *found)
{
    const bayes_model *model = found->model;
    double share =
        model->space.max_parents < model->plan.n_candidates ? found->share_at_max_parents : 0;
    bool is_chosen = run->options.max_parents == OPTION_KEYWORD;
    job_record_number(run, "share_at_max_parents", found->share_at_max_parents);
    if (share < (is_chosen ? TOUCHED : CROWDED))
        return;
    (is_chosen && share >= CROWDED ? grn_warn : grn_note)(
        &run->notes, "%.0f%% of the genes have as many parents as --max-parents %zu allows%s",
        100 * share, model->space.max_parents,
        share < CROWDED ? "" : "; a higher limit takes longer, and may change the result");
}

grn_status posterior_report(job *run, const posterior *found, grn_error *err)
{
    report_limit(run, found);
    if (!found->chains)
        return GRN_OK;
    job_record_count(run, "converged", found->outcome->converged);
    job_record_count(run, "iterations_made",
                     (int64_t)(found->chains->iteration - found->chains->burn_in));
    job_record_count(run, "burn_in_made", (int64_t)found->chains->burn_in);
    size_t thin = found->chains->settings->thin, stride = found->chains->networks.stride;
    if (thin > 0 && stride > thin)
        grn_warn(&run->notes, "to fit in memory, networks were stored every %zu iterations",
                 stride);
    report_swaps(run, found);
    return report_convergence(run, found, err);
}
