/* Whether expression adds anything to the known edges. Ranking regulators by their numbers of known
 * targets already does far better than chance, even if the edges have been shuffled. */
#include <math.h>

#include "core/format.h"
#include "core/sort.h"
#include "evidence/known.h"

enum { FEWEST_HELD = 8, MOST_HELD = 1000 };
static const float least_true_weight = 0.5F;
static const double standard_errors = 3;

typedef struct {
    const inquiry *work;
    const known_network *prior;
    sheet rows;
    float *degrees, *by_source;
    bool *is_true;
    grn_keyed *order;
    /* Each held target's average precision: by the model, and by degree. Both are 0 if it has no
     * edge that counts as true. */
    double (*precisions)[2];
} trial;

/* Ties are broken at random, so that they favour neither ranking. */
static double average_precision(const trial *test, size_t target, const float *scores)
{
    size_t count = 0, n_found = 0;
    grn_random random = grn_random_stream(0, "ties", target);
    for (uint32_t source = 0; source < test->prior->n_sources; source++) {
        uint64_t key = grn_sort_key(-scores[source]) >> 24 << 24 | grn_random_bits(&random) >> 40;
        if (test->prior->regulator_of[source] != target)
            test->order[count++] = (grn_keyed){key, source, 0};
    }
    grn_sort_keyed(test->order, count, test->order + count);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        if (test->is_true[test->order[i].item])
            sum += (double)++n_found / (double)(i + 1);
    return n_found > 0 ? sum / (double)n_found : 0;
}

static void judge_target(const trial *test, size_t index)
{
    const known_network *prior = test->prior;
    size_t target = test->rows.targets[index];
    const float *scores = test->rows.scores + sheet_offset(test->work, &test->rows, index);
    for (size_t source = 0; source < prior->n_sources; source++) {
        test->by_source[source] = fabsf(scores[prior->regulator_of[source]]);
        test->is_true[source] = false;
    }
    for (size_t at = prior->start[target]; at < prior->start[target + 1]; at++)
        test->is_true[prior->parents[at].source] =
            fabsf(prior->parents[at].weight) >= least_true_weight;
    test->precisions[index][0] = average_precision(test, target, test->by_source);
    test->precisions[index][1] = average_precision(test, target, test->degrees);
}

static void report(const trial *test)
{
    job *run = test->work->run;
    double count = 0, model = 0, degree = 0, squares = 0;
    for (size_t i = 0; i < test->rows.count; i++) {
        const double *pair = test->precisions[i];
        count += pair[1] > 0;
        model += pair[0];
        degree += pair[1];
        squares += (pair[0] - pair[1]) * (pair[0] - pair[1]);
    }
    if (count < FEWEST_HELD) {
        grn_warn(&run->notes, "too few genes have a known regulator to hold some out, so it is "
                              "not known whether the known edges help");
        return;
    }
    /* A test by flipping signs, which does not trust a few targets to show their own spread. */
    bool gains = model - degree > standard_errors * sqrt(squares);
    job_record_count(run, "held_out_targets", (int64_t)count);
    job_record_number(run, "held_out_precision", model / count);
    job_record_number(run, "held_out_degree_precision", degree / count);
    job_record_count(run, "held_out_gain", gains);
    (gains ? grn_note : grn_warn)(
        &run->notes,
        "on %s held-out genes the known regulators are found with an average precision of %.3f, "
        "against %.3f by the prior's degrees alone: %s",
        grn_describe_count((size_t)count).text, model / count, degree / count,
        gains ? "expression adds to the prior" : "no clear gain, so new edges are weak evidence");
}

grn_status judge_known_edges(const inquiry *work, const profiles *genes, const known_network *prior,
                             grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t n_held = size_min(prior->n_targets / 5, MOST_HELD), count = prior->n_sources;
    known_network rest = *prior;
    rest.n_targets -= n_held;
    trial test = {work,
                  prior,
                  sheet_of(work->run, prior->targets + rest.n_targets, n_held),
                  GRN_NEW(&pool, float, count),
                  GRN_NEW(&pool, float, count),
                  GRN_NEW(&pool, bool, count),
                  GRN_NEW(&pool, grn_keyed, 2 * count),
                  grn_pool_alloc(&pool, n_held, sizeof *test.precisions)};
    span mine = test.rows.mine;
    test.rows.weights = GRN_NEW(&pool, float, (mine.end - mine.begin) * work->width);
    test.rows.scores = GRN_NEW(&pool, float, (mine.end - mine.begin) * work->width);
    JOB_OR_CLEANUP(work->run, grn_pool_status(&pool, err));
    if (n_held >= FEWEST_HELD) {
        GRN_OR_CLEANUP(score_guided(work, genes, &rest, &test.rows, err));
        for (size_t i = 0; i < rest.n_targets; i++)
            for (size_t at = prior->start[rest.targets[i]]; at < prior->start[rest.targets[i] + 1];
                 at++)
                test.degrees[prior->parents[at].source] +=
                    fabsf(prior->parents[at].weight) >= least_true_weight ? 1 : 0;
        for (size_t index = mine.begin; index < mine.end; index++)
            judge_target(&test, index);
        team_reduce(&work->run->team, test.precisions, n_held * sizeof *test.precisions, TEAM_OR);
    }
    report(&test);
cleanup:
    grn_pool_free(&pool);
    return status;
}
