#include "consensus/consensus.h"

#include <math.h>
#include <string.h>

#include "consensus/shortlist.h"

double grn_consensus_bytes(const team *ranks, const grn_consensus_settings *settings)
{
    return (double)(settings->list.n_genes * parents_stride(settings->n_regulators)) *
               sizeof(float) +
           (double)(settings->list.n_genes * sizeof(shortlist)) *
               (settings->n_regulators >= FEWEST_TO_SHORTLIST) +
           grn_partial_bytes(ranks, settings->list);
}

double grn_consensus_seconds(const grn_consensus_settings *settings)
{
    /* Rates measured on one recent core. */
    grn_gene_list list = settings->list;
    size_t n = list.n_genes, count = settings->n_regulators;
    double operations = grn_partial_operations(list, n, count) +
                        (count < n ? grn_partial_operations(list, count, count) : 0) +
                        2 * (double)(n * count) * (double)list.data->n_samples;
    return operations / 100e9 +
           (double)(n * ballot_steps(n, count)) *
               (100e-9 + 0.35e-9 * (double)size_min(count, FEWEST_TO_SHORTLIST)) +
           15e-9 * (double)(n * count);
}

static void clear_padding(const ballot *box)
{
    span mine = share_of(box->run, box->n_regulators, PRODUCT_STRIP);
    for (size_t row = mine.begin; row < mine.end; row++)
        memset(box->rows + row * box->stride + box->n_genes, 0,
               (box->stride - box->n_genes) * sizeof(float));
}

static void turn_to_rows(const ballot *box, const grn_thin_pairs *thin)
{
    span mine = box->targets;
    grn_thin_pairs_clear(thin, (grn_tile){mine.begin, mine.end - mine.begin, 0, box->n_regulators},
                         box->votes, box->width);
    transpose_to_rows(box->run, box->votes, box->width, mine,
                      (grn_tile){0, box->n_regulators, 0, box->n_genes}, box->rows_block,
                      box->stride);
}

grn_status grn_consensus_compute(job *run, const grn_consensus_settings *settings,
                                 const shared_block *rows, size_t stride, float *trust,
                                 grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t n = settings->list.n_genes, width = parents_stride(settings->n_regulators);
    ballot box = {.settings = settings,
                  .run = run,
                  .kernel = KERNEL_PICK(grn_consensus, run->isa),
                  .n_genes = n,
                  .n_regulators = settings->n_regulators,
                  .rows_block = rows,
                  .rows = rows->data,
                  .stride = stride,
                  .width = width,
                  .targets = share_of(run, n, LOW_STRIP),
                  .columns = GRN_NEW(&pool, float, LOW_STRIP *width)};
    box.votes = GRN_NEW(&pool, float, (box.targets.end - box.targets.begin) * width);
    clear_padding(&box);
    grn_thin_pairs thin;
    GRN_OR_CLEANUP(
        checkpoint_pause(run, grn_thin_pairs_start(settings->list, &pool, &thin, err), err));
    GRN_OR_CLEANUP(ballot_collect_votes(&box, err));
    GRN_OR_CLEANUP(ballot_score(&box, trust, err));
    turn_to_rows(&box, &thin);
cleanup:
    grn_pool_free(&pool);
    return status;
}
