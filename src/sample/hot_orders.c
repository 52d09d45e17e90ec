#include "sample/hot_orders.h"

#include <math.h>

#include "bayes/order_pilot.h"
#include "core/sizes.h"
#include "run/store.h"

/* Above this hardly a swap is accepted, and hot networks do better if the table is whole. */
#define WORST_MISFIT 3.2
/* A chain's own filling misfits the cubes further, which only a few genes can bear. */
#define MOST_MISSING 0.08

enum { USUAL_RUNGS = 4, FEW_PARENTS = 4, MOST_FILLINGS = 4 };

static bool swaps_can_pass(const bayes_model *model)
{
    const grn_bayes_data *data = &model->data;
    double may_lack = grn_order_sums_count(&model->space) > 0 ? MOST_MISSING : 0;
    return (double)data->n_missing <= may_lack * (double)(data->n * data->m);
}

static bool outgrows_table(const bayes_model *model)
{
    return model->plan.max_parents > model->table_parents;
}

/* Each one costs as much again. */
static size_t fillings_in_cubes(const bayes_model *model)
{
    return size_min(model->n_fillings, MOST_FILLINGS);
}

static grn_status fill(job *run, const bayes_model *model, hot_orders *orders, grn_error *err)
{
    const grn_space *space = &model->space;
    grn_cubes *cubes = &orders->guide->cubes;
    GRN_OR_RETURN(shared_alloc(&run->team, grn_cubes_bytes(space, GRN_CUBE_ENTRIES),
                               "the sums of each gene's parent sets", &orders->cubes, err));
    cubes->cells.entry = orders->cubes.data;
    span mine = span_part(space->n, run->team.node_rank, run->team.node_size);
    grn_status status = grn_cubes_fill(cubes, model->fillings, fillings_in_cubes(model), run->isa,
                                       mine.begin, mine.end, err);
    shared_sync(&run->team, &orders->cubes);
    JOB_OR_RETURN(run, status);
    size_t n_sums = grn_order_sums_count(space);
    double *sums = GRN_NEW(&orders->pool, double, n_sums);
    JOB_OR_RETURN(run, grn_pool_status(&orders->pool, err));
    if (n_sums > 0)
        grn_order_guide_sum(orders->guide, sums);
    return GRN_OK;
}

/* One pilot is enough, and the other ranks would only take its memory again. */
static grn_status tune(job *run, const bayes_model *model, uint64_t seed, hot_orders *orders,
                       double *misfit, grn_error *err)
{
    grn_order_guide *guide = orders->guide;
    job_phase(run, "pilot");
    if (swaps_can_pass(model) && grn_order_sums_count(&model->space) == 0)
        GRN_OR_RETURN(shared_alloc(&run->team, sizeof(grn_order_atlas), "the sums over gene orders",
                                   &orders->atlas, err));
    grn_status status = GRN_OK;
    if (job_is_root(run))
        status = grn_order_pilot(guide, orders->atlas.data, &model->space, model->fillings,
                                 fillings_in_cubes(model), seed, run->isa, misfit, err);
    GRN_OR_RETURN(checkpoint_pause(run, status, err));
    team_broadcast(&run->team, misfit, sizeof *misfit, 0);
    team_broadcast(&run->team, guide, sizeof *guide, 0);
    guide->cubes.space = &model->space;
    guide->cubes.kernel = KERNEL_PICK(grn_cubes, run->isa);
    if (guide->cubes.cells.exceptions) {
        grn_order_atlas *atlas = orders->atlas.data;
        shared_exchange(&run->team, &orders->atlas,
                        (span){0, job_is_root(run) ? sizeof(grn_order_atlas) : 0});
        guide->cubes.cells.exceptions = atlas->exceptions;
        guide->prefixes = guide->prefixes ? &atlas->prefixes : NULL;
    }
    job_record_number(run, "order_misfit", *misfit);
    job_record_count(run, "order_moves", (int64_t)guide->n_moves);
    return GRN_OK;
}

/* Where swaps cannot pass, the cubes are still what moves large families. */
bool hot_orders_are_possible(const job *run, const bayes_model *model,
                             const sample_settings *settings)
{
    return model->may_outgrow_table && settings->adapts_ladder &&
           (swaps_can_pass(model) || outgrows_table(model)) && !run->options.given.joint_size &&
           !run->options.given.swap_every;
}

bool hot_orders_come_first(const bayes_model *model)
{
    return model->plan.max_parents > size_min(model->table_parents, FEW_PARENTS) ||
           grn_order_sums_count(&model->space) > 0;
}

grn_status hot_orders_make(job *run, const bayes_model *model, sample_settings *settings,
                           hot_orders *orders, grn_error *err)
{
    if (!hot_orders_are_possible(run, model, settings))
        return GRN_OK;
    orders->guide = GRN_NEW(&orders->pool, grn_order_guide, 1);
    JOB_OR_RETURN(run, grn_pool_status(&orders->pool, err));
    orders->guide->n_rungs = swaps_can_pass(model) ? USUAL_RUNGS : 1;
    orders->guide->n_moves = model->space.n;
    if (!run->options.dry_run) {
        double misfit = 0;
        GRN_OR_RETURN(tune(run, model, settings->plan.seed, orders, &misfit, err));
        if (misfit > WORST_MISFIT && !outgrows_table(model))
            return GRN_OK;
        GRN_OR_RETURN(fill(run, model, orders, err));
    }
    settings->leans_on_swaps = swaps_can_pass(model) && (orders->guide->n_rungs > 1 ||
                                                         grn_order_sums_count(&model->space) > 0);
    settings->plan.orders = orders->guide;
    settings->plan.space = &model->space;
    return GRN_OK;
}

double hot_orders_bytes(const job *run, const grn_space *space)
{
    size_t own = grn_cubes_scratch_bytes(space, GRN_CUBE_ENTRIES) +
                 grn_order_sums_count(space) * sizeof(double);
    return (grn_order_sums_count(space) > 0 ? 0 : (double)sizeof(grn_order_atlas)) +
           fmax(grn_order_pilot_bytes(space), (double)grn_cubes_bytes(space, GRN_CUBE_ENTRIES) +
                                                  run->team.node_size * (double)own);
}

void hot_orders_free(hot_orders *orders)
{
    shared_free(&orders->cubes);
    shared_free(&orders->atlas);
    grn_pool_free(&orders->pool);
}
