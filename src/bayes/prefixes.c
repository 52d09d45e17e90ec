#include "bayes/prefixes.h"

#include <math.h>
#include <string.h>

enum { BUCKET_BITS = 20, N_BUCKETS = 1 << BUCKET_BITS };
_Static_assert(N_BUCKETS == 2 * GRN_MOST_PREFIXES, "the hash must reach every bucket");

bool grn_prefixes_cover(const grn_prefix_sums *sums, const uint8_t *at, size_t n)
{
    if (!sums || sums->n_sets == 0)
        return false;
    for (size_t set = sums->n_sets - 1; n > 0; n--) {
        size_t i = sums->first[set];
        while (i < sums->first[set + 1] && sums->ending[i].variable != at[n - 1])
            i++;
        if (i == sums->first[set + 1])
            return false;
        set = sums->ending[i].rest;
    }
    return true;
}

void grn_prefixes_draw(const grn_prefix_sums *sums, grn_random *random, uint8_t *at, size_t n)
{
    for (size_t set = sums->n_sets - 1; n > 0; n--) {
        size_t i = sums->first[set];
        double left = grn_random_uniform(random);
        while (i + 1 < sums->first[set + 1] && (left -= sums->ending[i].share) > 0)
            i++;
        at[n - 1] = sums->ending[i].variable;
        set = sums->ending[i].rest;
    }
}

static size_t home_of(grn_set set)
{
    return (set ^ set >> 17) * 0x9e3779b97f4a7c15U >> (64 - BUCKET_BITS);
}

/* The bucket that holds the set's number, or the free one where it would. */
static uint32_t *find(grn_prefixes *prefixes, grn_set set)
{
    size_t at = home_of(set);
    while (prefixes->bucket[at] && prefixes->set[prefixes->bucket[at]] != set)
        at = (at + 1) % N_BUCKETS;
    return &prefixes->bucket[at];
}

void grn_prefixes_add(grn_prefixes *prefixes, const uint8_t *at, size_t n)
{
    if (prefixes->count + n >= GRN_MOST_PREFIXES)
        return;
    grn_set set = 0;
    for (size_t place = 0; place < n; place++) {
        uint32_t *number = find(prefixes, set |= grn_set_of(at[place]));
        if (!*number)
            prefixes->set[ *number = (uint32_t)++prefixes->count] = set;
    }
}

static size_t size_of(grn_set set)
{
    return (size_t)__builtin_popcountll(set);
}

/* In place, by counting. */
static void sort_by_size(grn_set *set, size_t count)
{
    size_t next[GRN_MAX_SLOTS + 2] = {0}, end[GRN_MAX_SLOTS + 2];
    for (size_t i = 0; i < count; i++)
        next[size_of(set[i]) + 1]++;
    for (size_t size = 0; size <= GRN_MAX_SLOTS; size++)
        end[size] = next[size + 1] += next[size];
    for (size_t size = 0; size <= GRN_MAX_SLOTS; size++) {
        while (next[size] < end[size]) {
            grn_set moved = set[next[size]];
            size_t to = next[size_of(moved)]++;
            set[to == next[size] - 1 ? to : next[size]] = set[to];
            set[to] = moved;
        }
    }
}

/* Lists a set's endings among the sets so far, and returns how many there are. */
static size_t list_endings(grn_prefixes *prefixes, grn_set set, grn_ending *ending)
{
    size_t count = 0;
    for (grn_set left = set; left; left &= left - 1)
        __builtin_prefetch(&prefixes->bucket[home_of(set ^ (left & -left))]);
    for (grn_set left = set; left; left &= left - 1) {
        grn_set rest = set ^ (left & -left);
        ending[count] = (grn_ending){*find(prefixes, rest) % GRN_MOST_PREFIXES,
                                     grn_set_first(left) % GRN_MAX_SLOTS, 0};
        count += !rest || ending[count].rest;
    }
    return count;
}

/* Sets their shares, and returns the log of their summed weight. */
static double weigh_endings(const grn_prefixes *prefixes, const grn_cubes *cubes, double beta,
                            grn_ending *ending, size_t count)
{
    uint8_t variable[GRN_MAX_SLOTS];
    uint64_t key[GRN_MAX_SLOTS];
    int32_t value[GRN_MAX_SLOTS];
    double weight[GRN_MAX_SLOTS], top = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++) {
        size_t v = variable[i] = ending[i].variable;
        int64_t lean = 0;
        key[i] = 0;
        for (grn_set rest = prefixes->set[ending[i].rest]; rest; rest &= rest - 1) {
            key[i] |= cubes->bit[v][grn_set_first(rest)];
            lean += cubes->lean[v][grn_set_first(rest)];
        }
        weight[i] = (double)lean;
    }
    grn_cubes_look_up(cubes, variable, key, count, value);
    for (size_t i = 0; i < count; i++) {
        weight[i] = (weight[i] + value[i]) * cubes->unit * beta + prefixes->number[ending[i].rest];
        top = weight[i] > top ? weight[i] : top;
    }
    for (size_t i = 0; i < count; i++)
        sum += weight[i] = exp(weight[i] - top);
    for (size_t i = 0; i < count; i++)
        ending[i].share = (float)(weight[i] / sum);
    return top + log(sum);
}

/* Drops the sets that no order reaches. Where endings run out, it keeps one for each set. */
static void sum_all(grn_prefixes *prefixes, const grn_cubes *cubes, double beta,
                    grn_prefix_sums *sums)
{
    size_t n_listed = prefixes->count, n_endings = 0;
    sort_by_size(prefixes->set + 1, n_listed);
    memset(prefixes->bucket, 0, sizeof prefixes->bucket);
    prefixes->count = 0;
    prefixes->number[0] = 0;
    sums->first[0] = sums->first[1] = 0;
    for (size_t i = 1; i <= n_listed; i++) {
        grn_ending ending[GRN_MAX_SLOTS];
        grn_set set = prefixes->set[i];
        size_t count = list_endings(prefixes, set, ending),
               room = GRN_MOST_ENDINGS - n_endings - (n_listed - i);
        if (count == 0)
            continue;
        count = count < room ? count : room;
        size_t number = *find(prefixes, set) = (uint32_t)++prefixes->count;
        prefixes->set[number] = set;
        prefixes->number[number] = weigh_endings(prefixes, cubes, beta, ending, count);
        memcpy(sums->ending + n_endings, ending, count * sizeof *ending);
        sums->first[number + 1] = (uint32_t)(n_endings += count);
    }
    sums->n_sets = n_listed > 0 ? prefixes->count + 1 : 0;
}

/* Keeps the sets that an order is likeliest to begin with. */
static void keep_likeliest(grn_prefixes *prefixes, const grn_prefix_sums *sums, size_t most)
{
    enum { N_STEPS = 1024, STEPS_PER_NAT = 16 };
    size_t at_step[N_STEPS] = {0}, steps = 0, count = 0;
    double *chance = memset(prefixes->number, 0, prefixes->count * sizeof *chance);
    chance[prefixes->count] = 1;
    for (size_t set = prefixes->count; set > 0; set--) {
        for (size_t i = sums->first[set]; i < sums->first[set + 1]; i++)
            chance[sums->ending[i].rest] += chance[set] * sums->ending[i].share;
        chance[set] = fmin(N_STEPS - 1, fabs(log(chance[set])) * STEPS_PER_NAT);
        at_step[(size_t)chance[set]]++;
    }
    for (size_t kept = at_step[0]; kept <= most;)
        kept += at_step[++steps];
    for (size_t set = 1; set <= prefixes->count; set++)
        if (chance[set] < (double)steps)
            prefixes->set[++count] = prefixes->set[set];
    prefixes->count = count;
}

void grn_prefixes_sum(grn_prefixes *prefixes, const grn_cubes *cubes, double beta,
                      grn_prefix_sums *sums)
{
    sum_all(prefixes, cubes, beta, sums);
    if (prefixes->count <= GRN_MOST_PREFIXES / 2)
        return;
    keep_likeliest(prefixes, sums, GRN_MOST_PREFIXES / 2);
    sum_all(prefixes, cubes, beta, sums);
}
