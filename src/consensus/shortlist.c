#include "consensus/shortlist.h"

#include <math.h>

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

/* Negates the weights of the largest values among those whose weights are still positive. */
static void mark_largest(const float *values, float *weights, size_t count)
{
    enum { KEPT = SHORTLIST / 2 };
    contender heap[KEPT];
    for (size_t i = 0; i < KEPT; i++)
        heap[i] = (contender){-1, 0};
    for (uint32_t i = 0; i < count; i++)
        if (fabsf(values[i]) > heap[0].size && weights[i] > 0)
            replace_least(heap, KEPT, (contender){fabsf(values[i]), i});
    for (size_t i = 0; i < KEPT; i++)
        if (heap[i].size >= 0)
            weights[heap[i].place] *= -1;
}

void shortlist_make(const float *correlations, const float *votes, float *weights, size_t count,
                    shortlist *list)
{
    mark_largest(correlations, weights, count);
    mark_largest(weights, weights, count);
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
