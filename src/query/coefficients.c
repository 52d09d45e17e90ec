/* Draws each family's regression from its posterior under BGe.
 *
 * For z = (1, parents, child), the prior plus the sum of z z' over the samples factors as L L'.
 * With y the start of L's last row and s its end, the noise has variance s² / χ², and the
 * coefficients solve L' b = y + noise. A sample counts unless it forced the child or lacks a value
 * of the family's. */
#include <math.h>

#include "bayes/scorer.h"
#include "core/random.h"
#include "core/sort.h"
#include "query/parts.h"
#include "run/threads.h"

enum { MOST = GRN_MAX_SLOTS + 2, WANTED_DRAWS = 4000, MOST_DRAWN_ARCS = 4000000 };

typedef struct {
    const grn_inquiry *asked;
    grn_coefficients *drawn;
    size_t m;
    double *standard; /* [gene][sample], 0 where missing; then a row of ones. */
    double *spread;
    bool *has_gaps;
    /* Of every network, by child. A key stands for the parents, `item` is their first arc and
     * `extra` their number. */
    grn_keyed *families;
    size_t *first_family;
} regression;

/* One thread's work on one child. */
typedef struct {
    const regression *all;
    double *counts,
        *counts_here; /* By sample, 1 or 0: for the child, and for a family with gaps. */
    grn_keyed *scratch;
    uint32_t seen[MOST]; /* The genes whose moments with each other are kept. */
    size_t n_seen;
    double kept[MOST][MOST], factor[MOST][MOST];
    double n_counted;
    grn_random random;
} fitter;

static void standardise(regression *all, size_t gene)
{
    const float *values = all->asked->posterior->values + gene * all->m;
    double observed = 0, mean = 0, squares = 0;
    for (size_t s = 0; s < all->m; s++) {
        if (!isfinite(values[s]))
            continue;
        double step = values[s] - mean;
        mean += step / ++observed;
        squares += step * (values[s] - mean);
    }
    all->has_gaps[gene] = observed < (double)all->m;
    all->spread[gene] = squares > 0 ? sqrt(squares / (observed - 1)) : 1;
    for (size_t s = 0; s < all->m; s++)
        all->standard[gene * all->m + s] =
            isfinite(values[s]) ? (values[s] - mean) / all->spread[gene] : 0;
}

static double moment(const regression *all, const double *counts, size_t one, size_t other)
{
    const double *a = all->standard + one * all->m, *b = all->standard + other * all->m;
    double sums[8] = {0}, sum = 0;
    size_t s = 0;
    for (; s + 8 <= all->m; s += 8)
        for (size_t lane = 0; lane < 8; lane++)
            sums[lane] += counts[s + lane] * a[s + lane] * b[s + lane];
    for (; s < all->m; s++)
        sum += counts[s] * a[s] * b[s];
    for (size_t lane = 0; lane < 8; lane++)
        sum += sums[lane];
    return sum;
}

/* MOST if there is no room to keep the gene's moments. */
static size_t place_kept(fitter *f, uint32_t gene)
{
    size_t place = 0;
    while (place < f->n_seen && f->seen[place] != gene)
        place++;
    if (place == f->n_seen && place < MOST) {
        f->seen[f->n_seen++] = gene;
        for (size_t other = 0; other <= place; other++)
            f->kept[place][other] = f->kept[other][place] = NAN;
    }
    return place;
}

static void leave_out_gaps(const regression *all, size_t gene, const double *before, double *after)
{
    const float *values = all->asked->posterior->values + gene * all->m;
    for (size_t s = 0; s < all->m; s++)
        after[s] = isfinite(values[s]) ? before[s] : 0;
}

static void sum_moments(fitter *f, const uint32_t *members, size_t size)
{
    const double *counts = f->counts;
    size_t places[MOST];
    for (size_t i = 0; i < size; i++) {
        places[i] = place_kept(f, members[i]);
        if (i + 1 < size && f->all->has_gaps[members[i]]) {
            leave_out_gaps(f->all, members[i], counts, f->counts_here);
            counts = f->counts_here;
        }
    }
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j <= i; j++) {
            double unkept = NAN;
            bool keeps = counts == f->counts && places[i] < MOST && places[j] < MOST;
            double *sum = keeps ? &f->kept[places[i]][places[j]] : &unkept;
            if (isnan(*sum))
                *sum = moment(f->all, counts, members[i], members[j]);
            f->factor[i][j] = *sum;
        }
}

static void factorise(fitter *f, const grn_arc *arcs, size_t n_parents)
{
    uint32_t members[MOST] = {(uint32_t)f->all->asked->n_genes};
    for (size_t i = 0; i < n_parents; i++)
        members[i + 1] = arcs[i].parent;
    members[n_parents + 1] = arcs->child;
    sum_moments(f, members, n_parents + 2);
    f->n_counted = f->factor[0][0];
    for (size_t i = 0; i < n_parents + 2; i++) {
        f->factor[i][i] += i == 0 ? GRN_BGE_MEAN_WEIGHT : GRN_BGE_T;
        for (size_t j = 0; j <= i; j++) {
            double rest = f->factor[i][j];
            for (size_t k = 0; k < j; k++)
                rest -= f->factor[i][k] * f->factor[j][k];
            f->factor[i][j] = i == j ? sqrt(rest) : rest / f->factor[j][j];
        }
    }
}

/* By Marsaglia and Tsang's method, for at least 2 degrees of freedom. */
static double chi_squared(grn_random *random, double freedom)
{
    double d = freedom / 2 - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        double x = grn_random_normal(random), v = (1 + c * x) * (1 + c * x) * (1 + c * x);
        double u = grn_random_uniform(random);
        if (v > 0 && (u < 1 - 0.0331 * x * x * x * x || log(u) < x * x / 2 + d * (1 - v + log(v))))
            return 2 * d * v;
    }
}

static void solve(fitter *f, const grn_arc *arcs, size_t n_parents, bool with_noise, float *out)
{
    const double *last = f->factor[n_parents + 1], *spread = f->all->spread;
    double freedom = f->n_counted + (double)n_parents + 3, b[MOST];
    double noise = with_noise ? last[n_parents + 1] / sqrt(chi_squared(&f->random, freedom)) : 0;
    for (size_t i = n_parents; i > 0; i--) {
        double rest = last[i] + (with_noise ? noise * grn_random_normal(&f->random) : 0);
        for (size_t k = i + 1; k <= n_parents; k++)
            rest -= f->factor[k][i] * b[k];
        b[i] = rest / f->factor[i][i];
        out[i - 1] = (float)(b[i] * spread[arcs->child] / spread[arcs[i - 1].parent]);
    }
}

static void fit_child(fitter *f, size_t child)
{
    const regression *all = f->all;
    const grn_posterior *posterior = all->asked->posterior;
    grn_keyed *families = all->families + all->first_family[child];
    size_t count = all->first_family[child + 1] - all->first_family[child];
    grn_sort_keyed(families, count, f->scratch);
    for (size_t s = 0; s < all->m; s++)
        f->counts[s] = !posterior->forced || !posterior->forced[child * all->m + s];
    leave_out_gaps(all, child, f->counts, f->counts);
    f->n_seen = 0;
    f->random = grn_random_stream(all->asked->question.seed, "coefficients", child);
    for (size_t i = 0; i < count; i++) {
        const grn_arc *arcs = all->asked->arcs + families[i].item;
        if (i == 0 || families[i].key != families[i - 1].key)
            factorise(f, arcs, families[i].extra);
        for (size_t draw = 0; draw <= all->drawn->n_draws; draw++)
            solve(f, arcs, families[i].extra, draw > 0,
                  all->drawn->values + draw * posterior->n_arcs + families[i].item);
    }
}

static grn_status fit_children(const team *ranks, void *state, grn_error *err)
{
    enum { BETWEEN_CHECKS = 32 };
    const regression *all = state;
    grn_pool pool = {0};
    fitter *f = GRN_NEW(&pool, fitter, 1);
    double *counts = GRN_NEW(&pool, double, 2 * all->m);
    grn_keyed *scratch = GRN_NEW(&pool, grn_keyed, all->asked->posterior->n_networks);
    grn_status status = team_agree(ranks, grn_pool_status(&pool, err), err);
    if (status == GRN_OK)
        *f = (fitter){
            .all = all, .counts = counts, .counts_here = counts + all->m, .scratch = scratch};
    size_t n = all->asked->n_genes, size = (size_t)ranks->size;
    for (size_t first = 0; first < n && status == GRN_OK; first += BETWEEN_CHECKS * size) {
        for (size_t child = first + (size_t)ranks->rank;
             child < n && child < first + BETWEEN_CHECKS * size; child += size)
            fit_child(f, child);
        status = team_agree(ranks, ranks->rank == 0 ? grn_inquiry_goes_on(all->asked, err) : GRN_OK,
                            err);
    }
    grn_pool_free(&pool);
    return status;
}

static uint64_t key_of(const grn_arc *arcs, size_t count)
{
    uint64_t key = 0;
    for (size_t i = 0; i < count; i++) {
        key = (key + arcs[i].parent + 1) * 0x9E3779B97F4A7C15U;
        key ^= key >> 29;
    }
    return key;
}

/* A counting sort: the first pass counts each child's families, and the second files them. */
static grn_status list_families(regression *all, bool files, grn_error *err)
{
    const grn_posterior *posterior = all->asked->posterior;
    const grn_arc *arcs = all->asked->arcs;
    for (size_t i = 0, first = 0; i < posterior->n_networks; i++) {
        for (size_t end = (size_t)posterior->start[i + 1], last; first < end; first = last) {
            last = grn_family_end(arcs, first, end);
            if (last - first > GRN_MAX_SLOTS)
                return GRN_FAIL(err, GRN_ERR_INPUT, "a gene has over %d parents", GRN_MAX_SLOTS);
            size_t place = all->first_family[arcs[first].child + (files ? 1 : 2)]++;
            if (files)
                all->families[place] = (grn_keyed){key_of(arcs + first, last - first),
                                                   (uint32_t)first, (uint32_t)(last - first)};
        }
    }
    return GRN_OK;
}

grn_status grn_draw_coefficients(grn_inquiry *asked, grn_coefficients *drawn, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    const grn_posterior *posterior = asked->posterior;
    size_t n = asked->n_genes, m = posterior->n_samples;
    size_t wanted = (WANTED_DRAWS - 1) / posterior->n_networks,
           afforded = MOST_DRAWN_ARCS / (posterior->n_arcs + 1);
    drawn->n_draws = 1 + (wanted < afforded ? wanted : afforded);
    drawn->values = GRN_NEW(&asked->pool, float, (1 + drawn->n_draws) * posterior->n_arcs);
    regression all = {.asked = asked,
                      .drawn = drawn,
                      .m = m,
                      .standard = GRN_NEW(&pool, double, (n + 1) * m),
                      .spread = GRN_NEW(&pool, double, n),
                      .has_gaps = GRN_NEW(&pool, bool, n + 1),
                      .families = GRN_NEW(&pool, grn_keyed, posterior->n_arcs),
                      .first_family = GRN_NEW(&pool, size_t, n + 2)};
    GRN_OR_CLEANUP(grn_pool_status(&asked->pool, err));
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(list_families(&all, false, err));
    bool has_gaps = false;
    for (size_t gene = 0; gene < n; gene++) {
        standardise(&all, gene);
        has_gaps |= all.has_gaps[gene];
        all.first_family[gene + 2] += all.first_family[gene + 1];
    }
    for (size_t s = 0; s < m; s++)
        all.standard[n * m + s] = 1;
    if (has_gaps)
        grn_note(&asked->run->notes,
                 "each gene is regressed on its parents in the samples that have all their values");
    GRN_OR_CLEANUP(list_families(&all, true, err));
    status = threads_run(asked->question.threads, fit_children, &all, err);
cleanup:
    grn_pool_free(&pool);
    return status;
}
