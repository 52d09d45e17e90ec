#include "core/sort.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static void insertion_sort(grn_keyed *entries, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        grn_keyed entry = entries[i];
        size_t at = i;
        for (; at > 0 && entries[at - 1].key > entry.key; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

enum { FEW_ENTRIES = 24, MOST_DIGIT_BITS = 11 };

/* Maps keys to buckets in order: by the leading bits of their range, or evenly over the numbers
 * that they stand for. */
typedef struct {
    uint64_t low;
    int shift;
    double low_value, per_value;
} bucketing;

static double value_of(uint64_t key)
{
    uint64_t bits = key ^ (((key >> 63) - 1) | (uint64_t)1 << 63);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline size_t bucket_of(const bucketing *map, uint64_t key)
{
    if (map->per_value > 0)
        return (size_t)(int)((value_of(key) - map->low_value) * map->per_value);
    return (size_t)((key - map->low) >> map->shift);
}

/* Splits until every bucket is short or all equal. */
static void split_into_buckets(grn_keyed *entries, size_t count, bool by_value, grn_keyed *scratch)
{
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = entries[i].key < low ? entries[i].key : low;
        high = entries[i].key > high ? entries[i].key : high;
    }
    if (low >= high)
        return;
    int digit_bits = 65 - __builtin_clzll(count), range_bits = 64 - __builtin_clzll(high - low);
    digit_bits = digit_bits < MOST_DIGIT_BITS ? digit_bits : MOST_DIGIT_BITS;
    bucketing map = {.low = low, .shift = range_bits > digit_bits ? range_bits - digit_bits : 0};
    /* Numbers of both signs span every exponent, and would crowd into a few buckets. */
    if (by_value && value_of(low) <= 0 && value_of(high) >= 0) {
        double per_value = ((1 << digit_bits) - 1) / (value_of(high) - value_of(low));
        map.low_value = value_of(low);
        map.per_value = isfinite(per_value) ? per_value : 0;
    }
    size_t n_buckets = bucket_of(&map, high) + 1, next[1 << MOST_DIGIT_BITS], largest = 0;

    memset(next, 0, n_buckets * sizeof *next);
    for (size_t i = 0; i < count; i++)
        next[bucket_of(&map, entries[i].key)]++;
    for (size_t bucket = 0, start = 0; bucket < n_buckets; bucket++) {
        size_t size = next[bucket];
        largest = size > largest ? size : largest;
        next[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        scratch[next[bucket_of(&map, entries[i].key)]++] = entries[i];
    memcpy(entries, scratch, count * sizeof *entries);

    for (size_t bucket = 0, start = 0; largest > FEW_ENTRIES && bucket < n_buckets;
         start = next[bucket++])
        if (next[bucket] - start > FEW_ENTRIES)
            split_into_buckets(entries + start, next[bucket] - start, false, scratch);
}

static void sort(grn_keyed *entries, size_t count, bool by_value, grn_keyed *scratch)
{
    if (count > FEW_ENTRIES)
        split_into_buckets(entries, count, by_value, scratch);
    insertion_sort(entries, count);
}

void grn_sort_keyed(grn_keyed *entries, size_t count, grn_keyed *scratch)
{
    sort(entries, count, false, scratch);
}

void grn_sort_numbers(grn_keyed *entries, size_t count, grn_keyed *scratch)
{
    sort(entries, count, true, scratch);
}

size_t grn_sort_values(const double *values, size_t count, grn_keyed *sorted)
{
    size_t observed = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            sorted[observed++] = (grn_keyed){.key = grn_sort_key(values[i]), .item = (uint32_t)i};
    grn_sort_numbers(sorted, observed, sorted + count);
    return observed;
}

size_t grn_midranks(double *values, size_t count, grn_keyed *scratch)
{
    size_t observed = grn_sort_values(values, count, scratch);
    for (size_t start = 0, end; start < observed; start = end) {
        end = grn_tie_end(scratch, observed, start);
        for (size_t i = start; i < end; i++)
            values[scratch[i].item] = (double)(start + end + 1) / 2;
    }
    return observed;
}

static int ascending(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

void grn_sort_in_place(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
}

double grn_median(double *values, size_t count)
{
    grn_sort_in_place(values, count);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

float grn_float_median(float *values, size_t count)
{
    ptrdiff_t wanted = (ptrdiff_t)count / 2;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        float pivot = values[wanted];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (values[j] > pivot)
                j--;
            if (i <= j) {
                float held = values[i];
                values[i++] = values[j];
                values[j--] = held;
            }
        }
        low = j < wanted ? i : low;
        high = wanted < i ? j : high;
    }
    float below = count % 2 ? values[wanted] : values[0];
    for (ptrdiff_t i = 0; count % 2 == 0 && i < wanted; i++)
        below = fmaxf(below, values[i]);
    return (below + values[wanted]) / 2;
}
