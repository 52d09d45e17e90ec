#include "results/figures.h"

#include <stdlib.h>

#include "results/stored.h"

size_t contest_curves(const job *run, const contest *all, grn_curve *curves)
{
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++) {
        size_t better = 0;
        for (size_t j = 0; j < all->count; j++)
            better += all->results[j].aupr > all->results[i].aupr ||
                      (all->results[j].aupr == all->results[i].aupr && j < i);
        if (better < GRN_MOST_CURVES)
            curves[count++] = (grn_curve){grn_names_at(&all->labels, i), &all->results[i]};
    }
    if (count < all->count)
        grn_warn(&run->notes, "curves are drawn for the %zu of %zu networks with the best AUPR",
                 count, all->count);
    return count;
}

grn_status read_chain_record(network *net, grn_chain_record *record, grn_error *err)
{
    stored_array iteration, scores, burn_in, by_chain, temperature, swap_rate;
    GRN_OR_RETURN(stored_numbers(net, "trace/iteration", 1, &iteration, err));
    GRN_OR_RETURN(stored_numbers(net, "trace/log_score", 2, &scores, err));
    GRN_OR_RETURN(stored_numbers(net, "convergence/burn_in", 1, &burn_in, err));
    GRN_OR_RETURN(stored_numbers(net, "edges/by_chain", 2, &by_chain, err));
    GRN_OR_RETURN(stored_numbers(net, "ladder/temperature", 1, &temperature, err));
    GRN_OR_RETURN(stored_numbers(net, "ladder/swap_rate", 1, &swap_rate, err));
    size_t n_swaps = swap_rate.n_rows;
    *record = (grn_chain_record){.n_chains = scores.n_rows,
                                 .n_points = scores.n_rows ? scores.n_columns : 0,
                                 .iteration = iteration.values,
                                 .log_score = scores.values,
                                 .burn_in = burn_in.n_rows ? *burn_in.values : 0,
                                 .n_edges = by_chain.n_rows,
                                 .by_chain = by_chain.values,
                                 .n_swaps = n_swaps,
                                 .temperature = temperature.values,
                                 .swap_rate = swap_rate.values};
    if (record->n_points > 0 && (iteration.n_rows != record->n_points ||
                                 (by_chain.n_rows > 0 && by_chain.n_columns != record->n_chains) ||
                                 (n_swaps > 0 && temperature.n_rows != n_swaps + 1)))
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the sampler's records disagree in size",
                        net->path);
    return GRN_OK;
}

cJSON *figure_as_json(const grn_figure *figure)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return NULL;
    grn_figure_write_svg(figure, stream);
    cJSON *item = fclose(stream) == 0 ? cJSON_CreateString(text) : NULL;
    free(text);
    return item;
}
