/* Sorting by radix, and the ranks that follow from it. */
#ifndef CORE_SORT_H
#define CORE_SORT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    uint64_t key;
    uint32_t item, extra; /* Carried along. */
} grn_keyed;

/* A key that orders like the number, with -0 equal to 0. Not for NaN. */
static inline uint64_t grn_sort_key(double value)
{
    uint64_t bits;
    value += 0.0; /* Turns -0 into 0. */
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (-(bits >> 63) | (uint64_t)1 << 63);
}
/* Stable and ascending. `scratch` holds `count` more entries. */
void grn_sort_keyed(grn_keyed *entries, size_t count, grn_keyed *scratch);
/* The same, and quicker, for keys that all come from grn_sort_key. */
void grn_sort_numbers(grn_keyed *entries, size_t count, grn_keyed *scratch);

/* Sorts the values that are not NaN into `sorted` (item = position) and returns their number.
 * `sorted` must hold 2 * count entries: its second half is scratch. */
size_t grn_sort_values(const double *values, size_t count, grn_keyed *sorted);
/* Ascending, for a few values that are not NaN. */
void grn_sort_in_place(double *values, size_t count);
/* Sorts them in that way. NaN if there are none. */
double grn_median(double *values, size_t count);
/* The same in linear time, for at least one value. It leaves them in another order. */
float grn_float_median(float *values, size_t count);
/* Where the run of keys equal to sorted[start] ends. */
static inline size_t grn_tie_end(const grn_keyed *sorted, size_t count, size_t start)
{
    size_t end = start + 1;
    while (end < count && sorted[end].key == sorted[start].key)
        end++;
    return end;
}
/* The place of the first of the ascending numbers that is not below `wanted`, or `count`. */
static inline size_t grn_first_from(const uint32_t *numbers, size_t count, size_t wanted)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (numbers[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
/* Which of `count` runs holds an item, when run i has the items from starts[i] to starts[i + 1]. */
static inline size_t grn_run_holding(const size_t *starts, size_t count, size_t item)
{
    size_t low = 0;
    for (size_t high = count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(starts[middle] <= item ? &low : &high) = middle;
    }
    return low;
}
/* Replaces values by ranks from 1, ties by their mean; NaN stays. Returns how many were ranked.
 * `scratch` holds 2 * count entries. */
size_t grn_midranks(double *values, size_t count, grn_keyed *scratch);

#endif
