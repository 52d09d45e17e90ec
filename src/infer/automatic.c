#include "infer/automatic.h"

#include <math.h>
#include <string.h>

#include "consensus/consensus.h"
#include "core/format.h"
#include "evidence/evidence.h"
#include "expression/design.h"
#include "infer/budget.h"
#include "infer/estimate.h"
#include "infer/method.h"

/* The share of zeros. At 0.55 consensus is a little more accurate on simulated counts; at 0.7, two
 * halves of real cells share 2.5 times as many of contrast's best pairs. */
#define SPARSE 0.6

typedef struct {
    const method *method;
    const char *reason;
} choice;

static bool consensus_fits(job *run, const grn_problem *problem, const gene_set *genes)
{
    grn_consensus_settings settings = {{problem->data, genes->gene_at, genes->size},
                                       .n_regulators = genes->n_regulators};
    grn_error unused;
    if (grn_partial_check(settings.list, &unused) != GRN_OK)
        return false;
    const options *values = &run->options;
    double data = job_data_bytes(run, problem->data);
    double matrix = pair_matrix_bytes(&run->team, grn_tiling_of(genes->size, genes->n_regulators),
                                      HELD_BY_NODE);
    double shared = (1 + values->given.fdr + 3 * values->given.bootstraps) * matrix +
                    grn_consensus_bytes(&run->team, &settings);
    /* Generous for the encodings, a resampled copy and the list of edges. */
    double other = (values->given.fdr || values->given.bootstraps ? 3 : 1) * data +
                   ranking_bytes(&run->team, 1e6, (double)(genes->size * genes->n_regulators), 0);
    bool fits = shared + other <= 0.9 * job_memory_left(run, data);
    return team_min(&run->team, shared <= shared_room(&run->team) && fits) > 0;
}

static bool mostly_zeros(const grn_expression *data)
{
    if (data->row_start)
        return true;
    size_t n_cells = grn_expression_stored(data), n_zeros = 0;
    for (size_t i = 0; i < n_cells; i++)
        n_zeros += data->values[i] == 0;
    return (double)n_zeros >= SPARSE * (double)n_cells;
}

/* Most of the pairs that matter then hold a gene seen in few cells, whose partial correlations and
 * parents are noise. */
static bool is_sparse_counts(job *run, const grn_expression *data)
{
    if (!grn_is_from_counts(data))
        return false;
    /* A table of residuals no longer shows its zeros, and their ranks would follow depth. */
    bool are_residuals = grn_design_rank(data->design) == 1;
    return mostly_zeros(data) ||
           (are_residuals && estimator_of(run, data).estimator == GRN_ESTIMATOR_ROBUST);
}

static choice best_choice(job *run, const grn_problem *problem, const gene_set *genes)
{
    if (problem->mim)
        return (choice){&method_clr, "since only mutual information is given"};
    if (has_evidence(problem, &run->options))
        return (choice){&method_evidence, "which uses what is known of the experiment"};
    if (run->options.given.shrinkage)
        return (choice){&method_consensus, "since --shrinkage is given"};
    if (genes->size < 3)
        return (choice){&method_relevance, "since two genes have no background"};
    if (is_sparse_counts(run, problem->data))
        return (choice){&method_contrast, "the most accurate for sparse counts"};
    if (consensus_fits(run, problem, genes))
        return (choice){&method_consensus, "the most accurate for such data"};
    return (choice){grn_is_from_counts(problem->data) ? &method_contrast : &method_clr,
                    "since consensus, which is more accurate, does not fit in memory; "
                    "--regulators or --top-variable would shrink it"};
}

grn_status choose_method(job *run, const grn_problem *problem, const gene_set *genes,
                         grn_error *err)
{
    const method *asked = method_of(&run->options);
    if (asked && asked != &method_evidence && has_evidence(problem, &run->options))
        return GRN_FAIL(err, GRN_ERR_USAGE, "--method %s cannot use interventions or known edges",
                        asked->name);
    if (asked)
        return GRN_OK;
    choice best = best_choice(run, problem, genes);
    grn_note(&run->notes, "method: %s, %s", best.method->name, best.reason);
    job_record_text(run, "method", best.method->name);
    if (best.method != &method_consensus)
        job_record_drop(run, "shrinkage");
    return option_set(&run->options, option_find(INFER, "method", strlen("method")),
                      best.method->name, err);
}

void warn_of_few_samples(job *run, const grn_expression *data, const gene_set *genes)
{
    enum { FEWEST_SPARE = 12 };
    size_t regressors = data->design ? grn_design_rank(data->design) : 1;
    double spare = fmax(1, (double)data->n_samples - (double)regressors - 2);
    double n_pairs = fmax(2, (double)genes->n_regulators * (double)genes->size / 2);
    double by_chance = tanh(sqrt(2 * log(n_pairs) / spare));
    if (by_chance > 0.8 || spare < FEWEST_SPARE)
        grn_warn(&run->notes,
                 "%s samples are too few for the ranking to mean much: among this many genes, "
                 "chance alone gives correlations of about %.2f%s",
                 grn_describe_count(data->n_samples).text, by_chance,
                 run->options.given.fdr ? "" : "; --fdr keeps only the edges that beat it");
}
