/* Sums over all DAGs by inclusion and exclusion of their sinks.
 *
 * With A(v, U) the weight of v's families inside U, the DAGs on a set S weigh
 *     H(S) = sum over non-empty T in S of (-1)^(|T| + 1) H(S - T) prod over v in T of A(v, S - T).
 * Running that backwards gives the derivative of the whole sum by each A(v, U), and so the
 * probability that v's non-descendants are just U. Every H(S) is held relative to the best DAG on
 * S, and no term exceeds the sum it belongs to, so nothing underflows and little cancels. */
#include "bayes/exact_solver.h"

static double larger(double a, double b)
{
    return a > b ? a : b;
}

static double log_sum(double a, double b)
{
    double top = larger(a, b), gap = -fabs(a - b);
    return gap > -37 ? top + log(1 + exp(gap)) : top; /* Two infinities give a gap of NaN. */
}

static inline void fill_inside(solver *s, double (*combine)(double, double))
{
    size_t size = grn_set_of(s->n - 1);
    for (size_t v = 0; v < s->n; v++) {
        double *inside = s->inside + v * size;
        for (size_t i = 0; i < size; i++)
            inside[i] = -INFINITY;
        grn_family family;
        for (size_t cursor = 0; grn_table_next(s->table, v, &cursor, &family);)
            s->inside[entry(s, v, family.set)] = family.score;
        for (size_t bit = 1; bit < size; bit *= 2)
            for (size_t start = 0; start < size; start += 2 * bit)
                for (size_t i = start; i < start + bit; i++)
                    inside[i + bit] = combine(inside[i + bit], inside[i]);
    }
}

/* The best last variable for `set`, given the best scores of its subsets. */
static size_t best_sink(const solver *s, const double *best, size_t set, double *score)
{
    size_t sink = grn_set_first(set);
    *score = -INFINITY;
    for (size_t rest = set; rest; rest &= rest - 1) {
        size_t v = grn_set_first(rest), others = set ^ grn_set_of(v);
        double with_v = best[others] + s->inside[entry(s, v, others)];
        sink = with_v > *score ? v : sink;
        *score = larger(*score, with_v);
    }
    return sink;
}

static void find_best(solver *s, grn_exact *exact)
{
    double *best = s->backward, unused;
    fill_inside(s, larger);
    for (size_t set = 1; set <= s->all; set++) {
        best_sink(s, best, set, &best[set]);
        s->unit[set] = grn_wide_exp(best[set]).exponent;
    }
    exact->best_score = best[s->all];
    for (size_t set = s->all; set;) {
        size_t v = best_sink(s, best, set, &unused), cursor = 0;
        set ^= grn_set_of(v);
        grn_family family;
        while (grn_table_next(s->table, v, &cursor, &family) && family.set & ~set)
            continue;
        exact->best[v] = family.set;
    }
}

size_t grn_exact_expand(solver *s, size_t set)
{
    size_t count = 1;
    uint32_t *restrict joined = s->joined;
    double *restrict product = s->product;
    int64_t *restrict exponent = s->exponent;
    joined[0] = (uint32_t)set;
    product[0] = -1;
    exponent[0] = s->unit[set];
    for (size_t rest = s->all & ~set; rest; rest &= rest - 1, count *= 2) {
        size_t v = grn_set_first(rest);
        grn_wide weight = grn_wide_exp(s->inside[entry(s, v, set)]);
        for (size_t i = 0; i < count; i++) {
            joined[count + i] = joined[i] | 1U << v;
            product[count + i] = -product[i] * weight.mantissa;
            exponent[count + i] = exponent[i] + weight.exponent;
        }
    }
    return count;
}

static void run_forward(solver *s)
{
    s->forward[0] = 1;
    for (size_t set = 0; set < s->all; set++) {
        double own = s->forward[set];
        for (size_t i = 1, count = own > 0 ? grn_exact_expand(s, set) : 0; i < count; i++)
            s->forward[s->joined[i]] += own * term(s, i);
    }
}

static void step_backward(solver *s, size_t set)
{
    size_t count = grn_exact_expand(s, set);
    double *sums = s->product;
    sums[0] = 0;
    for (size_t i = 1; i < count; i++)
        sums[i] = term(s, i) * s->backward[s->joined[i]];
    for (count /= 2; count > 0; count /= 2) {
        double with_v = 0;
        for (size_t i = 0; i < count; i++) {
            with_v += sums[count + i];
            sums[i] += sums[count + i];
        }
        s->share[entry(s, grn_set_first(s->joined[count] ^ set), set)] = with_v * s->forward[set];
    }
    s->backward[set] = sums[0];
}

/* A family's probability is its weight times the sum of share / A over the sets that hold it. The
 * sums are kept relative to A at each set, where they cannot overflow. */
static void add_edges(solver *s, size_t v, grn_exact *exact)
{
    size_t size = grn_set_of(s->n - 1);
    double *share = s->share + v * size;
    const double *inside = s->inside + v * size;
    for (size_t bit = 1; bit < size; bit *= 2)
        for (size_t start = 0; start < size; start += 2 * bit)
            for (size_t i = start; i < start + bit; i++)
                if (inside[i] - inside[i + bit] > -37)
                    share[i] += share[i + bit] * exp(inside[i] - inside[i + bit]);
    grn_family family;
    for (size_t cursor = 0; grn_table_next(s->table, v, &cursor, &family);) {
        double probability = family_probability(s, v, family);
        for (grn_set rest = family.set; rest; rest &= rest - 1)
            exact->probability[v * s->n + grn_set_first(rest)] += probability;
        if (grn_set_size(family.set) == s->table->space->max_parents)
            exact->share_at_max_parents += probability / (double)s->n;
    }
}

double grn_exact_bytes(size_t n)
{
    return ldexp(8 * (double)n + 56, (int)n);
}

grn_status grn_exact_sample(grn_exact *exact, const grn_table *table, size_t n_draws, uint64_t seed,
                            grn_pool *pool, grn_error *err)
{
    grn_status status;
    grn_pool work = {0};
    size_t n = table->space->n, sets = grn_set_of(n);
    *exact = (grn_exact){.probability = GRN_NEW(pool, double, n *n),
                         .best = GRN_NEW(pool, grn_set, n),
                         .n_drawn = n_draws,
                         .drawn = GRN_NEW(pool, grn_set, n_draws * n)};
    solver s = {.table = table,
                .n = n,
                .all = sets - 1,
                .inside = GRN_NEW(&work, double, n *sets / 2),
                .share = GRN_NEW(&work, double, n *sets / 2),
                .forward = GRN_NEW(&work, double, sets),
                .backward = GRN_NEW(&work, double, sets),
                .unit = GRN_NEW(&work, int64_t, sets),
                .joined = GRN_NEW(&work, uint32_t, sets),
                .product = GRN_NEW(&work, double, sets),
                .exponent = GRN_NEW(&work, int64_t, sets)};
    GRN_OR_CLEANUP(grn_pool_status(pool, err));
    GRN_OR_CLEANUP(grn_pool_status(&work, err));

    find_best(&s, exact);
    fill_inside(&s, log_sum);
    run_forward(&s);
    s.backward[s.all] = 1 / s.forward[s.all];
    for (size_t set = s.all; set-- > 0;) {
        s.backward[set] = 0;
        if (s.forward[set] > 0)
            step_backward(&s, set);
    }
    for (size_t v = 0; v < n; v++)
        add_edges(&s, v, exact);
    if (n_draws > 0)
        status = grn_exact_draw(&s, n_draws, seed, exact->drawn, err);
cleanup:
    grn_pool_free(&work);
    return status;
}
