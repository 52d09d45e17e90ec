#include "consensus/shortlist.h"

#include <math.h>

#include "core/sort.h"

typedef struct {
    float size;
    uint32_t place;
} contender;

static void replace_least(contender *heap, size_t count, contender new)
{
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].size < heap[child].size;
        if (!(heap[child].size < new.size))
            break;
        heap[at] = heap[child];
    }
    heap[at] = new;
}

/* Half of the groups hold a value above the median of their largest ones, and few others are. */
static float size_that_enough_reach(const float *values, const float *weights, size_t count)
{
    float largest[SHORTLIST] = {0};
    for (size_t first = 0; first + SHORTLIST <= count; first += SHORTLIST) {
        for (size_t i = 0; i < SHORTLIST; i++) {
            float size = fabsf(values[first + i]) * (float)(weights[first + i] > 0);
            largest[i] = size > largest[i] ? size : largest[i];
        }
    }
    return grn_float_median(largest, SHORTLIST);
}

/* Negates the weights of the largest values among those whose weights are still positive. */
static void mark_largest(const consensus_kernel *kernel, const float *values, float *weights,
                         size_t count)
{
    enum { KEPT = SHORTLIST / 2 };
    contender heap[KEPT];
    float too_small = nextafterf(size_that_enough_reach(values, weights, count), -1);
    for (size_t i = 0; i < KEPT; i++)
        heap[i] = (contender){too_small, 0};
    for (size_t i = 0; (i = kernel->next_beyond(values, i, count, heap[0].size)) < count; i++)
        if (weights[i] > 0)
            replace_least(heap, KEPT, (contender){fabsf(values[i]), (uint32_t)i});
    for (size_t i = 0; i < KEPT; i++)
        if (heap[i].size > too_small)
            weights[heap[i].place] *= -1;
}

void shortlist_make(const consensus_kernel *kernel, const float *correlations, const float *votes,
                    float *weights, size_t count, shortlist *list)
{
    mark_largest(kernel, correlations, weights, count);
    mark_largest(kernel, weights, weights, count);
    size_t n = 0;
    float others[4] = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (weights[i] >= 0) {
            others[i % 4] += weights[i];
            continue;
        }
        list->correlations[n] = correlations[i];
        list->votes[n] = votes[i];
        list->regulators[n++] = i;
    }
    list->others = others[0] + others[1] + others[2] + others[3];
}
