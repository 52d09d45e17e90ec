#include <string.h>

#include "core/format.h"
#include "grapnel/sample.h"
#include "input/input.h"
#include "input/levels.h"
#include "job/resources.h"
#include "output/arrays.h"
#include "results/rules.h"
#include "run/result.h"
#include "sample/settings.h"

typedef struct {
    input in;
    grn_problem problem;
    rule_list rules;
    grn_result *found;
    output out, local_scores;
} sample_files;

static const char *join_parents(const grn_names *genes, const int32_t *parents, size_t most,
                                char *joined)
{
    char *end = joined;
    *end = '\0';
    for (size_t i = 0; i < most && parents[i] >= 0; i++)
        end = stpcpy(stpcpy(end, i > 0 ? "," : ""), grn_names_at(genes, (size_t)parents[i]));
    return joined;
}

static grn_status write_local_scores(const grn_names *genes, const grn_result *found, output *out,
                                     grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    const uint32_t *child = grn_result_find(found, "families/child")->data;
    const grn_array *parents = grn_result_find(found, "families/parents");
    const double *score = grn_result_find(found, "families/log_score")->data;
    char separator = path_separator(out->path);
    char *joined = GRN_NEW(&pool, char, genes->text_size + 1);
    char *line = GRN_NEW(&pool, char, 2 * genes->text_size + 2 * GRN_NUMBER_WIDTH);
    FILE *stream;
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(output_stream(out, &stream, err));
    fprintf(stream, "child%cparents%clog_score\n", separator, separator);
    for (size_t i = 0, most = parents->dims[1]; i < parents->dims[0]; i++) {
        char *end = grn_format_field(line, grn_names_at(genes, child[i]), separator);
        *end++ = separator;
        end = grn_format_field(
            end, join_parents(genes, (const int32_t *)parents->data + i * most, most, joined),
            separator);
        *end++ = separator;
        end = grn_format_double(end, score[i]);
        *end++ = '\n';
        fwrite(line, 1, (size_t)(end - line), stream);
    }
cleanup:
    grn_pool_free(&pool);
    return status;
}

static grn_status write_files(job *run, sample_files *files, grn_error *err)
{
    bool has_scores = run->options.local_scores != NULL;
    JOB_OR_RETURN(run, has_scores && job_is_root(run)
                           ? write_local_scores(&files->in.data.genes, files->found,
                                                &files->local_scores, err)
                           : GRN_OK);
    GRN_OR_RETURN(arrays_write(run, &files->problem, files->found, &files->out, err));
    GRN_OR_RETURN(output_commit(run, &files->out, err));
    return has_scores ? output_commit(run, &files->local_scores, err) : GRN_OK;
}

static grn_status sample(job *run, sample_files *files, grn_error *err)
{
    const options *given = &run->options;
    sample_settings checked; /* Bad usage is refused before any data is read. */
    GRN_OR_RETURN(settings_parse(run, &checked, err));
    if (!given->dry_run)
        GRN_OR_RETURN(output_begin(run, given->output, &files->out, err));
    if (!given->dry_run && given->local_scores)
        GRN_OR_RETURN(output_begin(run, given->local_scores, &files->local_scores, err));
    GRN_OR_RETURN(input_problem(run, given->operands[0], &files->in, &files->problem, err));
    GRN_OR_RETURN(rules_read(run, &files->rules, &files->problem, err));
    files->problem.as_matrix = given->output && path_is_hdf5(given->output);

    grn_context context = job_context(run);
    grn_status verdict = grn_sample(&context, &files->problem, given, &files->found, err);
    if (!files->found)
        return verdict;
    if (given->dry_run) {
        print_resources(run, files->found->needs.bytes_per_node, files->found->needs.seconds);
        return GRN_OK;
    }
    grn_error why = *err;
    GRN_OR_RETURN(write_files(run, files, err));
    *err = why;
    return verdict;
}

static grn_status run_sample(job *run, grn_error *err)
{
    if (run->options.by)
        return run_by_level(run, &command_sample, err);
    sample_files files = {0};
    grn_status status = sample(run, &files, err);
    output_discard(&files.out);
    output_discard(&files.local_scores);
    grn_result_free(files.found);
    rules_free(&files.rules);
    input_free(&files.in);
    return status;
}

const command command_sample = {
    .id = SAMPLE,
    .name = "sample",
    .summary = "find each edge's posterior probability by sampling Bayesian networks",
    .usage = "DATA -o OUT [options]",
    .about =
        "Runs tempered Markov chains over directed acyclic graphs until every edge's "
        "probability is settled, or exits with status 3 at its cap. OUT ending in .h5 also "
        "holds the sampled networks, traces and diagnostics; any other name gets a ranked edge "
        "list. DATA may be a table of category labels.",
    .examples = "mpirun -np 8 grapnel sample expression.tsv -o posterior.h5\n"
                "grapnel sample expression.tsv --top-variable 15 --sampler exact -o edges.tsv",
    .min_operands = 1,
    .max_operands = 1,
    .needs_output = true,
    .run = run_sample,
};
