#include "sample/limit.h"

#include <math.h>

#include "bayes/candidates.h"
#include "core/sizes.h"
#include "sample/settings.h"

/* What a table may hold for the sake of one more parent: about a second's work. Past a limit of 4
 * few genes gain, and every move gets slower. */
#define FAMILIES_AT_4 3e6
#define FAMILIES_BEYOND 4e5
/* With missing cells, each family that a chain tries is counted into a table of this many cells. */
#define MOST_COUNTED_CELLS 2e3

/* A ninth and tenth parent moved no edge of 16 real genes by more than 0.03. */
enum { FEWEST = 3, MOST = 8 };
/* Past this, large families seldom settle: too few swaps with orders are accepted. */
enum { MOST_GENES = 40 };

typedef struct {
    size_t with_choices[GRN_MAX_SLOTS + 1]; /* Genes, by their number of possible parents. */
    size_t most_choices, most_required;
} census;

static grn_status take_census(bayes_model *model, census *genes, grn_error *err)
{
    uint32_t *eligible = GRN_NEW(&model->pool, uint32_t, model->plan.n);
    GRN_OR_RETURN(grn_pool_status(&model->pool, err));
    for (size_t child = 0; child < model->plan.n; child++) {
        size_t count = grn_eligible_parents(&model->plan, child, eligible), n_rules, required = 0;
        genes->with_choices[size_min(count, GRN_MAX_SLOTS)]++;
        genes->most_choices = size_max(genes->most_choices, count);
        const grn_rule *rules = grn_knowledge_of(&model->plan.knowledge, child, &n_rules);
        for (size_t i = 0; i < n_rules; i++)
            required += rules[i].kind == GRN_RULE_REQUIRE;
        genes->most_required = size_max(genes->most_required, required);
    }
    return GRN_OK;
}

/* Parents with more combinations of levels than there are samples cannot be told from chance. */
static bool has_samples_for(const grn_bayes_data *data, size_t limit)
{
    double log_levels = 0;
    for (size_t v = 0; v < data->n; v++)
        log_levels += log(data->n_levels[v]) / (double)data->n;
    double cells = pow((double)grn_bayes_data_most_levels(data), (double)limit + 1);
    return (double)limit * log_levels <= log((double)data->m) &&
           (data->n_missing == 0 || cells <= MOST_COUNTED_CELLS);
}

static bool table_is_affordable(const grn_bayes_data *data, const census *genes, size_t limit)
{
    double families = 0;
    for (size_t count = 0; count <= GRN_MAX_SLOTS; count++)
        families += (double)genes->with_choices[count] * grn_count_families(count, limit);
    bool is_cheap = data->is_discrete && data->n_missing == 0 && limit == 4;
    return genes->most_choices <= GRN_MAX_SLOTS &&
           families <= (is_cheap ? FAMILIES_AT_4 : FAMILIES_BEYOND) &&
           (!data->is_discrete || has_samples_for(data, limit));
}

/* The options that speak of the table, or of moves that live on it, need it whole. */
static bool may_outgrow_table(const options *given, const grn_bayes_data *data)
{
    return !data->is_discrete && data->n <= GRN_MAX_SLOTS && given->sampler == SAMPLER_MCMCMC &&
           !given->hubs && !given->moves && !given->local_scores && !given->given.keep_per_size &&
           !given->given.prescreen_lambda && given->candidates <= 0;
}

grn_status limit_choose(job *run, bayes_model *model, grn_error *err)
{
    const options *given = &run->options;
    const grn_bayes_data *data = &model->data;
    census genes = {0};
    GRN_OR_RETURN(take_census(model, &genes, err));
    size_t in_table = FEWEST;
    while (in_table < MOST && table_is_affordable(data, &genes, in_table + 1))
        in_table++;
    in_table = size_max(in_table, genes.most_required);
    model->may_outgrow_table = !model->is_from_0_1 && may_outgrow_table(given, data);
    bool is_free = (model->may_outgrow_table && data->n <= MOST_GENES) ||
                   (given->sampler == SAMPLER_EXACT && !data->is_discrete);
    size_t limit = given->max_parents != OPTION_KEYWORD ? (size_t)given->max_parents
                   : is_free                            ? size_max(MOST, in_table)
                                                        : in_table;
    model->plan.max_parents = limit;
    model->table_parents = model->may_outgrow_table ? size_min(in_table, limit) : limit;
    model->least_table_parents = size_min(size_max(FEWEST, genes.most_required), limit);
    job_record_count(run, "max_parents", (int64_t)limit);
    return GRN_OK;
}
