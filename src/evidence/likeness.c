#include "evidence/likeness.h"

#include <math.h>
#include <string.h>

#include "evidence/ridge.h"

static const float sharpness = 2.5F, mirror_share = 0.6F;

static size_t padded(const likeness *model)
{
    return round_up(model->n_trained, MOST_LANES);
}

/* Leaves those of up to PRODUCT_STRIP profiles with the trained ones in model->similarities. */
static void find_similarities(const likeness *model, const float *vectors, size_t height)
{
    size_t length = model->genes->length, stride = padded(model);
    memset(model->similarities, 0, height * stride * sizeof(float));
    grn_multiply(model->work->run->isa,
                 (grn_product){height, model->n_trained, length, .rows = {vectors, length, false},
                               .columns = {model->trained, length, false},
                               .out = model->similarities, .stride = stride});
    const consensus_kernel *kernel = model->work->kernel;
    float *opposites = model->factors + stride;
    for (float *row = model->similarities; height > 0; height--, row += stride) {
        /* A repressed target mirrors an activated one. */
        if (model->prior->often_represses)
            kernel->exponentiate(row, -sharpness, model->factors, model->n_trained, opposites);
        kernel->exponentiate(row, sharpness, model->factors, model->n_trained, row);
        if (model->prior->often_represses)
            kernel->add_scaled(opposites, mirror_share, model->n_trained, row);
    }
}

static void fill_system(const likeness *model, const ridge_system *system)
{
    const known_network *prior = model->prior;
    size_t size = model->n_trained;
    for (size_t first = system->my_rows.begin; first < system->my_rows.end;
         first += PRODUCT_STRIP) {
        size_t height = size_min(PRODUCT_STRIP, system->my_rows.end - first);
        find_similarities(model, model->trained + first * model->genes->length, height);
        for (size_t i = 0; i < height; i++)
            memcpy(system->matrix + (first + i) * size, model->similarities + i * padded(model),
                   size * sizeof(float));
    }
    span mine = system->my_sides;
    for (size_t i = 0; i < size; i++) {
        for (size_t at = prior->start[prior->targets[i]]; at < prior->start[prior->targets[i] + 1];
             at++) {
            known_parent parent = prior->parents[at];
            model->means[parent.source] += fabsf(parent.weight) / (float)size;
            if (parent.source >= mine.begin && parent.source < mine.end)
                system->sides[parent.source * size + i] = fabsf(parent.weight);
        }
    }
    for (size_t source = mine.begin; source < mine.end; source++)
        for (size_t i = 0; i < size; i++)
            system->sides[source * size + i] -= model->means[source];
}

static void known_row(const known_network *prior, size_t target, float *row)
{
    memset(row, 0, prior->n_sources * sizeof *row);
    for (size_t at = prior->start[target]; at < prior->start[target + 1]; at++)
        row[prior->parents[at].source] = fabsf(prior->parents[at].weight);
}

/* What a model trained without this gene would give. `row` holds its known edges. */
static void leave_out(const likeness *model, size_t place, float *row)
{
    size_t count = model->prior->n_sources;
    const float *solution = model->solutions + place * (count + 1);
    for (size_t source = 0; source < count; source++)
        row[source] -= solution[source] / solution[count];
}

typedef struct {
    double known, predicted, both; /* Sums of squares and of products, about the means. */
} agreement;

static float correlation_of(agreement sums)
{
    return sums.both > 0 ? (float)(sums.both / sqrt(sums.known * sums.predicted)) : 0;
}

/* A source with few known targets is taken to be as reliable as the rest. */
static void measure_reliability(likeness *model, agreement *sums, float *known, float *predicted)
{
    const known_network *prior = model->prior;
    const float borrowed_targets = 3, n = (float)model->n_trained;
    agreement all = {0};
    for (size_t place = 0; place < model->n_trained; place++) {
        known_row(prior, prior->targets[place], known);
        leave_out(model, place, memcpy(predicted, known, prior->n_sources * sizeof *known));
        for (size_t source = 0; source < prior->n_sources; source++) {
            double a = known[source] - model->means[source];
            double b = predicted[source] - model->means[source];
            sums[source] = (agreement){sums[source].known + a * a, sums[source].predicted + b * b,
                                       sums[source].both + a * b};
        }
    }
    for (const agreement *one = sums; one < sums + prior->n_sources; one++)
        all = (agreement){all.known + one->known, all.predicted + one->predicted,
                          all.both + one->both};
    model->reliability = correlation_of(all);
    for (size_t source = 0; source < prior->n_sources; source++) {
        float degree = model->means[source] * n;
        model->spreads[source] = sqrtf((float)sums[source].predicted / n);
        model->reliabilities[source] =
            (degree * correlation_of(sums[source]) + borrowed_targets * model->reliability) /
            (degree + borrowed_targets);
    }
}

grn_status likeness_train(const inquiry *work, const profiles *genes, const known_network *prior,
                          likeness *model, grn_error *err)
{
    const float ridge = 0.4F;
    grn_status status;
    ridge_system system = {0};
    size_t size = size_min(prior->n_targets, MOST_TRAINED), count = prior->n_sources;
    *model = (likeness){work, genes, prior, .n_trained = size};
    grn_pool *pool = &model->pool;
    model->trained_at = GRN_NEW(pool, uint32_t, work->n_genes);
    model->trained = GRN_NEW(pool, float, size * genes->length);
    model->solutions = GRN_NEW(pool, float, size *(count + 1));
    model->means = GRN_NEW(pool, float, count);
    model->spreads = GRN_NEW(pool, float, count);
    model->reliabilities = GRN_NEW(pool, float, count);
    model->strip = GRN_NEW(pool, float, PRODUCT_STRIP * genes->length);
    model->similarities = GRN_NEW(pool, float, PRODUCT_STRIP *padded(model));
    model->factors = GRN_NEW(pool, float, 2 * padded(model));
    agreement *sums = GRN_NEW(pool, agreement, count);
    float *rows = GRN_NEW(pool, float, 2 * count);
    JOB_OR_CLEANUP(work->run, grn_pool_status(pool, err));
    for (size_t place = 0; place < size; place++) {
        model->trained_at[prior->targets[place]] = (uint32_t)place + 1;
        model->factors[place] = expf(-sharpness);
        memcpy(model->trained + place * genes->length, profile_of(genes, prior->targets[place]),
               genes->length * sizeof(float));
    }
    GRN_OR_CLEANUP(ridge_start(work->run, size, count, &system, err));
    fill_system(model, &system);
    GRN_OR_CLEANUP(ridge_factor(work->run, &system, ridge, err));
    GRN_OR_CLEANUP(ridge_solve(work->run, &system, model->solutions, err));
    measure_reliability(model, sums, rows, rows + count);
cleanup:
    ridge_free(&system);
    return status;
}

void likeness_predict(const likeness *model, const sheet *rows, span targets, float *predicted)
{
    size_t height = targets.end - targets.begin, length = model->genes->length;
    size_t count = model->prior->n_sources;
    for (size_t i = 0; i < height; i++) {
        memcpy(model->strip + i * length,
               profile_of(model->genes, sheet_target(rows, targets.begin + i)),
               length * sizeof(float));
        memcpy(predicted + i * count, model->means, count * sizeof(float));
    }
    find_similarities(model, model->strip, height);
    grn_multiply(model->work->run->isa, (grn_product){height,
                                                      count,
                                                      model->n_trained,
                                                      {model->similarities, padded(model), false},
                                                      {model->solutions, count + 1, true},
                                                      predicted,
                                                      count,
                                                      GRN_PRODUCT_ADD});
    for (size_t i = 0; i < height; i++) {
        size_t target = sheet_target(rows, targets.begin + i);
        if (model->trained_at[target] == 0)
            continue;
        known_row(model->prior, target, predicted + i * count);
        leave_out(model, model->trained_at[target] - 1, predicted + i * count);
    }
}
