#include "results/judging.h"

#include "input/input.h"
#include "validate/lineup.h"

typedef struct {
    job *run;
    truth known;
    network *nets;
    size_t count;
} field;

static grn_status mark_regulators(void *run, const grn_names *genes, bool *is_regulator,
                                  grn_error *err)
{
    return input_regulators(run, genes, is_regulator, err);
}

static grn_status judge_all(const field *entered, contest *scored, grn_error *err)
{
    grn_status status;
    network_view view = {0};
    grn_named *nets = GRN_NEW(&scored->pool, grn_named, entered->count);
    grn_lineup all = {entered->run,   &entered->known.settled, nets,
                      entered->count, mark_regulators,         .state = entered->run};
    GRN_OR_CLEANUP(grn_pool_status(&scored->pool, err));
    for (size_t i = 0; i < all.count; i++)
        nets[i] = network_named(&entered->nets[i]);
    GRN_OR_CLEANUP(grn_lineup_make(&all, err));
    for (size_t i = 0; i < all.count; i++) {
        grn_link_source edges;
        network_view_free(&view);
        GRN_OR_CLEANUP(network_view_init(&view, &entered->nets[i],
                                         all.directed ? GRN_ORDERED : GRN_UNORDERED, false, &edges,
                                         err));
        GRN_OR_CLEANUP(grn_lineup_judge(&all, i, edges, &scored->results[scored->count++], err));
    }
cleanup:
    network_view_free(&view);
    grn_lineup_free(&all);
    return status;
}

grn_status contest_run(job *run, const network_visitor *also, contest *all, grn_error *err)
{
    grn_status status;
    const options *values = &run->options;
    field entered = {.run = run, .nets = GRN_NEW(&all->pool, network, values->n_operands)};
    network_reading reading = network_reading_of(run, AS_PREDICTION);
    network_reading truth_reading = {AS_TRUTH, values->truth_columns, "truth-columns", false,
                                     &run->notes};
    all->results = GRN_NEW(&all->pool, grn_validation, values->n_operands);
    GRN_OR_CLEANUP(grn_pool_status(&all->pool, err));
    GRN_OR_CLEANUP(network_labels(values->operands, values->n_operands, &all->labels, err));
    if (values->truth)
        GRN_OR_CLEANUP(truth_read(values->truth, &truth_reading, &entered.known, err));
    for (size_t i = 0; i < values->n_operands; i++)
        GRN_OR_CLEANUP(
            network_open_as(values->operands[i], &reading, &entered.nets[entered.count++], err));
    if (values->truth)
        GRN_OR_CLEANUP(judge_all(&entered, all, err));
    for (size_t i = 0; also && i < entered.count; i++)
        GRN_OR_CLEANUP(
            also->visit(also->state, grn_names_at(&all->labels, i), &entered.nets[i], err));
cleanup:
    for (size_t i = 0; i < entered.count; i++)
        network_close(&entered.nets[i]);
    network_close(&entered.known.net);
    return status;
}

void contest_free(contest *all)
{
    for (size_t i = 0; i < all->count; i++)
        grn_validation_free(&all->results[i]);
    grn_names_free(&all->labels);
    grn_pool_free(&all->pool);
}

cJSON *validation_summary(const char *label, const grn_validation *result)
{
    cJSON *summary = cJSON_CreateObject();
    cJSON_AddStringToObject(summary, "network", label);
    cJSON_AddStringToObject(summary, "mode", result->directed ? "directed" : "undirected");
    cJSON_AddNumberToObject(summary, "pairs", (double)result->n_pairs);
    cJSON_AddNumberToObject(summary, "true_edges", (double)result->n_true);
    cJSON_AddNumberToObject(summary, "aupr", result->aupr);
    cJSON_AddNumberToObject(summary, "auroc", result->auroc);
    cJSON_AddNumberToObject(summary, "early_precision", result->early_precision);
    cJSON_AddNumberToObject(summary, "baseline", result->baseline);
    cJSON_AddNumberToObject(summary, "best_f", result->best_f);
    cJSON_AddNumberToObject(summary, "best_threshold", result->best_threshold);
    return summary;
}
