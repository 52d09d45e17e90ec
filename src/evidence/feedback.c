/* Perturbations can show that two genes regulate each other, which no acyclic network can hold. */
#include <math.h>
#include <stdio.h>

#include "core/edges.h"
#include "evidence/effects.h"

enum { MOST_NAMED = 8 };
static const float least_effect = 4; /* In standard errors. */

typedef struct {
    const grn_expression *data;
    screen plan;
    uint32_t *genes; /* Those that were perturbed and measured. */
    size_t count;
    float *sizes; /* [target][regulator], among those. */
} mutual_effects;

static grn_status measure(mutual_effects *found, grn_pool *pool, grn_error *err)
{
    const grn_expression *data = found->data;
    bool *is_perturbed = GRN_NEW(pool, bool, data->n_genes);
    found->genes = GRN_NEW(pool, uint32_t, data->n_genes);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t i = 0; i < found->plan.n_doses; i++)
        is_perturbed[found->plan.doses[i].gene] = true;
    for (uint32_t gene = 0; gene < data->n_genes; gene++)
        if (is_perturbed[gene] && !is_stand_in(data, gene))
            found->genes[found->count++] = gene;
    found->sizes = GRN_NEW(pool, float, found->count * found->count);
    float *values = GRN_NEW(pool, float, found->plan.pools.count);
    float *effects = GRN_NEW(pool, float, data->n_genes);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t target = 0; target < found->count; target++) {
        screen_values(&found->plan, found->genes[target], true, values);
        screen_effects(&found->plan, values, effects);
        for (size_t i = 0; i < found->count; i++)
            found->sizes[target * found->count + i] = fabsf(effects[found->genes[i]]);
    }
    return GRN_OK;
}

static grn_status name_pairs(const mutual_effects *found, const grn_notes *notes,
                             grn_ranking *pairs, grn_error *err)
{
    const grn_names *names = &found->data->genes;
    size_t n = found->count, n_pairs = 0, length = 0;
    GRN_OR_RETURN(grn_ranking_init(pairs, names, MOST_NAMED, err));
    for (size_t a = 0; a < n; a++)
        for (size_t b = a + 1; b < n; b++) {
            float weaker = fminf(found->sizes[a * n + b], found->sizes[b * n + a]);
            if (weaker < least_effect)
                continue;
            n_pairs++;
            GRN_OR_RETURN(grn_ranking_offer(
                pairs, (grn_edge){found->genes[a], found->genes[b], .score = weaker}, err));
        }
    GRN_OR_RETURN(grn_ranking_sort(pairs, err));
    char text[MOST_NAMED * 60] = "";
    for (const grn_edge *pair = pairs->edges; pair < pairs->edges + pairs->count; pair++)
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%.24s and %.24s",
                                   length ? "; " : "", grn_names_at(names, pair->source),
                                   grn_names_at(names, pair->target));
    if (n_pairs > 0)
        grn_warn(notes,
                 "the perturbations show effects both ways in %zu pair%s of genes (%s%s). An "
                 "acyclic network cannot hold such feedback, so a low probability there is no "
                 "evidence against an edge; infer allows cycles",
                 n_pairs, n_pairs == 1 ? "" : "s", text, n_pairs > MOST_NAMED ? "; ..." : "");
    return GRN_OK;
}

grn_status warn_of_feedback(const grn_expression *data, const perturbations *perturbed,
                            const grn_notes *notes, grn_error *err)
{
    if (data->labels.count > 0)
        return GRN_OK;
    grn_status status;
    grn_pool pool = {0};
    grn_ranking pairs = {0};
    mutual_effects found = {.data = data};
    GRN_OR_CLEANUP(screen_make(data, perturbed, NULL, &pool, &found.plan, err));
    GRN_OR_CLEANUP(measure(&found, &pool, err));
    status = name_pairs(&found, notes, &pairs, err);
cleanup:
    grn_ranking_free(&pairs);
    grn_pool_free(&pool);
    return status;
}
