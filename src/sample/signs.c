#include "sample/signs.h"

#include <math.h>
#include <string.h>

#include "bayes/scorer.h"
#include "core/sizes.h"

/* A family whose other parents are less likely than this may well close a cycle. */
#define LIKELY 0.1

enum { VOTERS = 128, CHILD = GRN_MAX_SLOTS, COLUMNS = GRN_MAX_SLOTS + 1 };

/* One child's slots and then the child itself, on the samples that count for it. */
typedef struct {
    size_t m;
    double *centred;                  /* [column][sample] */
    double product[COLUMNS][COLUMNS]; /* NaN until it is needed. */
    int votes[GRN_MAX_SLOTS];
} regression;

static void take_column(regression *r, size_t column, const grn_bayes_data *data, size_t variable,
                        size_t child)
{
    double *out = r->centred + column * data->m, sum = 0;
    r->m = 0;
    for (size_t s = 0, at = variable * data->m; s < data->m; s++, at++)
        if (!grn_is_forced(data, child, s))
            sum += out[r->m++] =
                data->is_discrete ? data->level_value[variable * GRN_MAX_LEVELS + data->level[at]]
                                  : data->value[at];
    for (size_t s = 0; s < r->m; s++)
        out[s] -= sum / (double)r->m;
}

static double product_of(regression *r, size_t stride, size_t a, size_t b)
{
    if (isnan(r->product[a][b])) {
        double sum = a == b ? GRN_BGE_T : 0;
        for (size_t s = 0; s < r->m; s++)
            sum += r->centred[a * stride + s] * r->centred[b * stride + s];
        r->product[a][b] = r->product[b][a] = sum;
    }
    return r->product[a][b];
}

/* Solves the normal equations, and gives the parents in `voters` a vote each. */
static void vote(regression *r, size_t stride, grn_set parents, grn_set voters)
{
    size_t slot[GRN_MAX_PARENTS + 1], size = 0;
    for (; parents; parents &= parents - 1)
        slot[size++] = grn_set_first(parents);
    slot[size] = CHILD;
    double row[GRN_MAX_PARENTS][GRN_MAX_PARENTS + 1];
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j <= size; j++)
            row[i][j] = product_of(r, stride, slot[i], slot[j]);
    for (size_t pivot = 0; pivot < size; pivot++)
        for (size_t i = 0; i < size; i++)
            for (size_t j = pivot + 1; j <= size && i != pivot; j++)
                row[i][j] -= row[i][pivot] / row[pivot][pivot] * row[pivot][j];
    for (size_t i = 0; i < size; i++)
        if (voters & grn_set_of(slot[i]))
            r->votes[slot[i]] += (row[i][size] > 0) - (row[i][size] < 0);
}

static void sign_child(const posterior *found, size_t child, regression *r)
{
    const grn_bayes_data *data = &found->model->data;
    const grn_space *space = &found->model->space;
    grn_set unsigned_yet = 0, likely = 0;
    memset(r->product, 0xff, sizeof r->product);
    memset(r->votes, 0, sizeof r->votes);
    take_column(r, CHILD, data, child, child);
    for (size_t slot = 0; slot < space->width; slot++) {
        double probability = found->estimate[child * space->width + slot].probability;
        if (probability > 0)
            take_column(r, slot, data, grn_space_variable(space, child, slot), child);
        unsigned_yet |= probability > 0 ? grn_set_of(slot) : 0;
        likely |= probability > LIKELY ? grn_set_of(slot) : 0;
    }
    const history *book = found->networks;
    size_t count = book->count * book->n_chains, n_voters = size_min(count, VOTERS);
    for (size_t i = 0; i < n_voters; i++) {
        size_t at = i * count / n_voters;
        grn_set parents = history_words(book, at / book->n_chains, at % book->n_chains)[child];
        vote(r, data->m, parents, parents);
    }
    for (size_t slot = 0; slot < space->width; slot++)
        unsigned_yet &= r->votes[slot] ? ~grn_set_of(slot) : ~(grn_set)0;
    grn_family family;
    for (size_t cursor = 0;
         unsigned_yet && grn_table_next(found->table, child, &cursor, &family);) {
        grn_set rare = family.set & ~likely, voters = (rare ? rare : family.set) & unsigned_yet;
        if (voters && grn_set_size(rare) <= 1) {
            vote(r, data->m, family.set, voters);
            unsigned_yet ^= voters;
        }
    }
    for (; unsigned_yet; unsigned_yet &= unsigned_yet - 1)
        vote(r, data->m, grn_set_of(grn_set_first(unsigned_yet)), unsigned_yet);
    for (size_t slot = 0; slot < space->width; slot++)
        found->sign[child * space->width + slot] =
            (int8_t)((r->votes[slot] > 0) - (r->votes[slot] < 0));
}

grn_status signs_find(const posterior *found, grn_error *err)
{
    if (!posterior_has_signs(found))
        return GRN_OK;
    grn_pool pool = {0};
    regression *r = GRN_NEW(&pool, regression, 1);
    double *centred = GRN_NEW(&pool, double, COLUMNS * found->model->data.m);
    grn_status status = grn_pool_status(&pool, err);
    for (size_t child = 0; child < found->model->space.n && status == GRN_OK; child++) {
        r->centred = centred;
        sign_child(found, child, r);
    }
    grn_pool_free(&pool);
    return status;
}
