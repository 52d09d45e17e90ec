#include "infer/resampled.h"

grn_status resampled_fill(job *run, resampled *copy, grn_error *err)
{
    const team *ranks = &run->team;
    grn_resample *plan = &copy->plan;
    bool is_sparse = plan->copy.row_start != NULL;
    GRN_OR_RETURN(shared_alloc(ranks, plan->n_values * sizeof(double), "the resampled data",
                               &copy->values, err));
    if (is_sparse)
        GRN_OR_RETURN(shared_alloc(ranks, plan->n_values * sizeof(uint32_t), "the resampled data",
                                   &copy->samples, err));
    plan->copy.values = copy->values.data;
    plan->copy.sample_of = copy->samples.data;
    span genes = span_part(plan->copy.n_genes, ranks->rank, ranks->size);
    grn_resample_fill(plan, genes.begin, genes.end);
    size_t begin = grn_resample_offset(plan, genes.begin),
           end = grn_resample_offset(plan, genes.end);
    shared_exchange(ranks, &copy->values, (span){begin * sizeof(double), end * sizeof(double)});
    if (is_sparse)
        shared_exchange(ranks, &copy->samples,
                        (span){begin * sizeof(uint32_t), end * sizeof(uint32_t)});
    return GRN_OK;
}

grn_status resampled_encode(job *run, resampled *copy, const grn_mim_settings *settings,
                            const uint32_t *genes, size_t n_genes, grn_error *err)
{
    GRN_OR_RETURN(resampled_fill(run, copy, err));
    copy->mi = (estimate){.data = &copy->plan.copy, .n_genes = n_genes};
    JOB_OR_RETURN(run, grn_mim_create(copy->mi.data, genes, n_genes, settings, &copy->mi.mim, err));
    return estimate_encode(run, &copy->mi, err);
}

void resampled_free(resampled *copy)
{
    estimate_free(&copy->mi);
    shared_free(&copy->samples);
    shared_free(&copy->values);
    grn_resample_free(&copy->plan);
}
