/* The first estimator of Kraskov, Stoegbauer and Grassberger (2004), on standardised genes.
 *
 * Tied values are moved apart at random, by too little to matter otherwise. Unlike any rule for
 * counting ties, that leaves independent genes with a mean of 0 whatever their ties are like. */
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "kernels/knn.h"
#include "mi/profile.h"

#define TIE_WIDTH 1e-3 /* In standard deviations. */
#define ABSENT UINT32_MAX

/* A gene's observed samples, by rising value. */
typedef struct {
    float value;
    uint32_t sample;
} point;

typedef struct {
    knn_pair pair;
    size_t margin;
    uint64_t *sample_keys;
    double *row;
    uint32_t *partner_place; /* By sample. */
    uint32_t *x_place;       /* By place in the partner. */
} workspace;

/* Follows the name, so that reordering the table changes nothing, unless the name repeats. */
static uint64_t identity(const grn_names *names, size_t index)
{
    if (index >= names->count)
        return index;
    const char *name = grn_names_at(names, index);
    size_t length = strlen(name);
    return XXH3_64bits_withSeed(name, length, index - grn_names_find(names, name, length));
}

static float *new_padded(grn_mim *mim, size_t margin)
{
    float *values = MIM_NEW(mim, float, mim->n_samples + 2 * margin);
    for (size_t i = 0; values && i < margin; i++)
        values[i] = -KNN_FAR;
    return values ? values + margin : NULL;
}

static knn_axis new_axis(grn_mim *mim, size_t margin)
{
    return (knn_axis){new_padded(mim, margin), new_padded(mim, margin), new_padded(mim, margin)};
}

static grn_status start(grn_mim *mim, grn_error *err)
{
    size_t m = mim->n_samples;
    size_t k = mim->settings.neighbors ? mim->settings.neighbors : GRN_USUAL_NEIGHBORS;
    if (k >= m || k > GRN_MOST_NEIGHBORS)
        return GRN_FAIL(err, GRN_ERR_USAGE, "%zu samples allow at most %zu neighbours, not %zu", m,
                        size_min(m - 1, GRN_MOST_NEIGHBORS), k);
    mim->settings.bins = 0;
    profile_start_scores(mim);
    workspace *work = mim->workspace = MIM_NEW(mim, workspace, 1);
    double *digamma = MIM_NEW(mim, double, m);
    GRN_OR_RETURN(grn_pool_status(&mim->pool, err));
    /* A typical sample finds its neighbours within half of this root. */
    size_t reach = round_up((size_t)(1.1 * sqrt((double)(k * m))), KNN_STEP);
    work->margin = knn_margin(reach);
    work->pair = (knn_pair){.x = new_axis(mim, work->margin),
                            .y = new_axis(mim, work->margin),
                            .y_place = MIM_NEW(mim, uint32_t, m),
                            .neighbors = k,
                            .reach = reach,
                            .digamma = digamma};
    work->sample_keys = MIM_NEW(mim, uint64_t, m);
    work->row = MIM_NEW(mim, double, m);
    work->partner_place = MIM_NEW(mim, uint32_t, m);
    work->x_place = MIM_NEW(mim, uint32_t, m);
    GRN_OR_RETURN(grn_pool_status(&mim->pool, err));
    /* Euler's constant is left out, since it cancels. */
    for (size_t i = 1; i < m; i++)
        digamma[i] = digamma[i - 1] + 1 / (double)i;
    for (size_t i = 0; i < m; i++)
        work->sample_keys[i] = identity(&mim->data->samples, i);
    return GRN_OK;
}

static size_t record_bytes(const grn_mim *mim, size_t n_listed)
{
    (void)n_listed;
    return mim->n_samples * sizeof(point);
}

/* Puts the median at 0, where floats are finest, and rounds to floats. */
static void standardize(double *row, const grn_keyed *sorted, size_t count)
{
    double median = row[sorted[count / 2].item], sum = 0, squares = 0;
    double range = row[sorted[count - 1].item] - row[sorted[0].item];
    for (size_t i = 0; i < count; i++) {
        double value = row[sorted[i].item] = (row[sorted[i].item] - median) / range;
        sum += value;
        squares += value * value;
    }
    double deviation = sqrt((squares - sum * sum / (double)count) / (double)count);
    for (size_t i = 0; i < count; i++)
        row[sorted[i].item] = (float)(row[sorted[i].item] / deviation);
}

static void part_ties(const workspace *work, const grn_keyed *sorted, size_t count, uint64_t seed)
{
    for (size_t first = 0, end; first < count; first = end) {
        double value = work->row[sorted[first].item];
        for (end = first + 1; end < count && work->row[sorted[end].item] == value;)
            end++;
        for (size_t i = first; end - first > 1 && i < end; i++) {
            uint64_t bits = XXH64(&work->sample_keys[sorted[i].item], sizeof bits, seed);
            work->row[sorted[i].item] +=
                TIE_WIDTH * fmax(1, fabs(value)) * ((double)bits * 0x1p-64 - 0.5);
        }
    }
}

static grn_status encode(grn_mim *mim, grn_gene_cells cells, const encoded_gene *gene,
                         grn_error *err)
{
    (void)err;
    workspace *work = mim->workspace;
    point *points = gene->record;
    uint64_t key = identity(&mim->data->genes, mim->gene_ids[gene - mim->genes]);
    profile_values(mim, cells, gene->profile);
    mim_gene_row(mim, gene, work->row);
    size_t count = grn_sort_values(work->row, mim->n_samples, mim->sorted);
    standardize(work->row, mim->sorted, count);
    part_ties(work, mim->sorted, count, XXH64(&key, sizeof key, mim->settings.seed));
    grn_sort_values(work->row, mim->n_samples, mim->sorted);
    for (size_t i = 0; i < count; i++)
        points[i] = (point){(float)work->row[mim->sorted[i].item], mim->sorted[i].item};
    return GRN_OK;
}

/* Lays out the shared samples in both orders. Returns their covariance, times their number. */
static double lay_out(workspace *work, const point *anchor, size_t n_anchor, const point *partner,
                      size_t n_partner)
{
    const knn_axis x = work->pair.x, y = work->pair.y;
    size_t count = 0;
    memset(work->x_place, 0xff, n_partner * sizeof *work->x_place);
    for (size_t i = 0; i < n_anchor; i++) {
        uint32_t place = work->partner_place[anchor[i].sample];
        if (place == ABSENT)
            continue;
        x.sorted[count] = anchor[i].value;
        x.other[count] = partner[place].value;
        work->x_place[place] = (uint32_t)count++;
    }
    double x_sum = 0, y_sum = 0, products = 0;
    for (size_t place = 0, kept = 0; place < n_partner; place++) {
        uint32_t i = work->x_place[place];
        if (i == ABSENT)
            continue;
        x_sum += y.other[kept] = x.sorted[i];
        y_sum += y.sorted[kept] = partner[place].value;
        products += (double)x.sorted[i] * partner[place].value;
        work->pair.y_place[i] = (uint32_t)kept++;
    }
    for (size_t i = count; i < count + work->margin; i++)
        x.sorted[i] = y.sorted[i] = KNN_FAR;
    work->pair.count = count;
    return count ? products - x_sum * y_sum / (double)count : 0;
}

static double information(const knn_kernel *kernel, const knn_pair *pair)
{
    if (pair->count <= pair->neighbors)
        return 0;
    return fmax(0, pair->digamma[pair->neighbors - 1] + pair->digamma[pair->count - 1] -
                       kernel->marginal_sum(pair) / (double)pair->count);
}

static void tile(grn_mim *mim, const tile_task *task)
{
    workspace *work = mim->workspace;
    const knn_kernel *kernel = KERNEL_PICK(grn_knn, mim->settings.isa);
    size_t m = mim->n_samples;
    if (mim->rank > 0)
        profile_explain(mim, task);
    for (size_t c = 0; c < task->n_columns; c++) {
        const point *partner = task->columns[c].record;
        size_t n_partner = m - task->columns[c].n_missing;
        memset(work->partner_place, 0xff, m * sizeof *work->partner_place);
        for (size_t i = 0; i < n_partner; i++)
            work->partner_place[partner[i].sample] = (uint32_t)i;
        for (size_t r = 0; r < rows_wanted(task, c); r++) {
            double covariance = lay_out(work, task->rows[r].record, m - task->rows[r].n_missing,
                                        partner, n_partner);
            size_t at = r * GRN_TILE_COLUMNS + c;
            double found = information(kernel, &work->pair);
            /* The estimate is too noisy to gain from more than taking off the design's MI. */
            if (mim->rank > 0) {
                found = fmax(0, found + log1p(-fmin(0.999, pow(mim->explained[at], 2))) / 2);
                covariance -= (double)work->pair.count * mim->explained[at];
            }
            task->out[at] = (float)copysign(found, covariance);
        }
    }
}

const estimator grn_estimator_knn = {start, record_bytes, encode, tile};
