#include "results/simulation.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "core/format.h"
#include "job/resources.h"
#include "output/owned.h"
#include "output/table.h"
#include "results/network.h"
#include "run/memory.h"
#include "simulate/asked.h"

enum {
    EXPRESSION,
    TRUTH,
    SIGNS,
    REGULATORS,
    INTERVENTIONS,
    SAMPLES,
    REWIRED,
    N_FILES,
    OWNED = N_FILES
};
enum { VALUE_WIDTH = 16 };

typedef struct {
    grn_names genes, samples;
    grn_links links;
    grn_simulation sim;
    table_fields fields;
    double *values;
    char paths[OWNED + 1][PATH_MAX];
    output files[OWNED + 1];
    bool has[N_FILES];
    grn_pool pool;
} data_set;

static grn_status read_network(job *run, data_set *set, grn_error *err)
{
    truth known = {0};
    network_reading reading = network_reading_of(run, AS_TRUTH);
    grn_status status = truth_read(run->options.sim_network, &reading, &known, err);
    for (size_t i = 0; i < known.net.links.count && status == GRN_OK; i++)
        if (known.net.links.items[i].score != 0)
            status = grn_links_add(&set->links, known.net.links.items[i], err);
    set->genes = known.net.genes;
    known.net.genes = (grn_names){0};
    network_close(&known.net);
    return status;
}

/* Collective. Only rank 0 reads, as the file may be a pipe. */
static grn_status share_network(job *run, data_set *set, grn_error *err)
{
    grn_links *links = &set->links;
    JOB_OR_RETURN(run, job_is_root(run) ? read_network(run, set, err) : GRN_OK);
    GRN_OR_RETURN(team_broadcast_names(&run->team, &set->genes, err));
    team_broadcast(&run->team, &links->count, sizeof links->count, 0);
    JOB_OR_RETURN(
        run, grn_reserve(&links->items, &links->capacity, links->count, sizeof(grn_link), err));
    team_broadcast(&run->team, links->items, links->count * sizeof(grn_link), 0);
    return GRN_OK;
}

/* Every rank holds the levels of all regulators. */
static grn_status check_size(job *run, data_set *set, grn_error *err)
{
    enum { BYTES_A_SAMPLE = 120, BYTES_A_GENE = 100, BYTES_A_LINK = 4 * sizeof(grn_link) };
    const double seconds_per_value = 1e-7, samples = (double)run->options.sim_samples;
    bool *regulates = GRN_NEW(&set->pool, bool, set->genes.count);
    GRN_OR_RETURN(grn_pool_status(&set->pool, err));
    double bytes = 0, n_values = (double)set->genes.count * samples;
    for (size_t i = 0; i < set->links.count; i++) {
        bytes += regulates[set->links.items[i].source] ? 0 : samples * sizeof(double);
        regulates[set->links.items[i].source] = true;
    }
    bytes *= run->options.sim_network ? 2 : 1; /* Regulators in a cycle are held twice. */
    bytes += BYTES_A_SAMPLE * samples + BYTES_A_GENE * (double)set->genes.count +
             (double)(BYTES_A_LINK * set->links.count);
    if (run->options.dry_run) {
        grn_note(
            &run->notes, "would write about %s",
            grn_describe_bytes(n_values * (run->options.sim_model == GRN_MODEL_HILL ? 7 : 2)).text);
        print_resources(run, job_base_bytes(run) + bytes * run->team.node_size,
                        n_values * seconds_per_value / run->team.size);
    } else if (bytes * run->team.node_size > memory_available()) {
        return GRN_FAIL(err, GRN_ERR_MEMORY, "the regulators' levels need %s a rank; %s is free",
                        grn_describe_bytes(bytes).text,
                        grn_describe_bytes(memory_available()).text);
    }
    return GRN_OK;
}

/* The names are fixed, so they may be those of a user's own data. A sweep's folders are its own. */
static grn_status claim_folder(const job *run, const char *folder, const data_set *set,
                               grn_error *err)
{
    for (size_t i = 0; i < N_FILES && !host_of(run)->origin.name; i++)
        if (!owned_or_absent(set->paths[OWNED], set->paths[i]))
            return GRN_FAIL(err, GRN_ERR_USAGE,
                            "%s: simulate did not write this file, or it has changed since; move "
                            "it, or choose another folder",
                            set->paths[i]);
    return path_make_folder(folder, err);
}

static grn_status begin_files(job *run, const char *folder, data_set *set, grn_error *err)
{
    static const char *const names[] = {"expression.tsv", "truth.tsv",         "signs.tsv",
                                        "regulators.txt", "interventions.tsv", "samples.tsv",
                                        "rewired.tsv",    ".simulated"};
    for (size_t i = 0; i <= OWNED; i++)
        if (snprintf(set->paths[i], PATH_MAX, "%s/%s", folder, names[i]) >= PATH_MAX)
            return GRN_FAIL(err, GRN_ERR_USAGE, "the name of the output folder is too long");
    memset(set->has, true, sizeof set->has);
    set->has[INTERVENTIONS] = run->options.sim_knockouts > 0;
    set->has[SAMPLES] = simulation_has_samples(&run->options);
    set->has[REWIRED] = run->options.given.sim_conditions;
    JOB_OR_RETURN(run, job_is_root(run) ? claim_folder(run, folder, set, err) : GRN_OK);
    for (size_t i = 0; i < N_FILES; i++)
        if (set->has[i])
            GRN_OR_RETURN(output_begin(run, set->paths[i], &set->files[i], err));
    return output_begin(run, set->paths[OWNED], &set->files[OWNED], err);
}

/* An earlier run's optional files go first, so that they never lie beside other data. */
static grn_status remove_leftovers(const data_set *set, grn_error *err)
{
    for (size_t i = INTERVENTIONS; i < N_FILES; i++)
        if (unlink(set->paths[i]) != 0 && errno != ENOENT)
            return GRN_FAIL(err, GRN_ERR_SYSTEM, "%s: cannot remove: %s", set->paths[i],
                            strerror(errno));
    return GRN_OK;
}

static grn_status commit_files(job *run, data_set *set, grn_error *err)
{
    FILE *list = NULL;
    JOB_OR_RETURN(run, job_is_root(run) ? remove_leftovers(set, err) : GRN_OK);
    for (size_t i = 0; i < N_FILES; i++)
        if (set->has[i])
            GRN_OR_RETURN(output_commit(run, &set->files[i], err));
    JOB_OR_RETURN(run, job_is_root(run) ? output_stream(&set->files[OWNED], &list, err) : GRN_OK);
    for (size_t i = 0; list && i < N_FILES; i++)
        owned_write(&set->files[i], set->has[i], list);
    return output_commit(run, &set->files[OWNED], err);
}

/* With a fixed number of decimals, which is several times faster than the shortest form. */
static char *put_value(char *out, double value, int decimals)
{
    if (isnan(value))
        return mempcpy(out, "NA", 2);
    char digits[24], *first = digits + sizeof digits;
    uint64_t left = (uint64_t)llrint(fmin(fabs(value) * (decimals ? 1e4 : 1), 1e12));
    for (int place = 0; place <= decimals || left > 0; place++, left /= 10) {
        if (place == decimals && place > 0)
            *--first = '.';
        *--first = (char)('0' + left % 10);
    }
    if (value < 0)
        *out++ = '-';
    return mempcpy(out, first, (size_t)(digits + sizeof digits - first));
}

static char *format_genes(void *source, span genes, char *out)
{
    const data_set *set = source;
    int decimals = set->sim.settings.model == GRN_MODEL_HILL ? 4 : 0;
    for (size_t gene = genes.begin; gene < genes.end; gene++) {
        grn_simulation_observe(&set->sim, gene, set->values);
        out = table_fields_put(&set->fields, gene, out);
        for (size_t s = 0; s < set->samples.count; s++) {
            *out++ = '\t';
            out = put_value(out, set->values[s], decimals);
        }
        *out++ = '\n';
    }
    return out;
}

static void put_gene(const data_set *set, size_t gene, const char *after, FILE *stream)
{
    table_fields_write(&set->fields, gene, stream);
    fputs(after, stream);
}

static void write_samples(const data_set *set, FILE *stream)
{
    const grn_experiment *settings = &set->sim.settings;
    fprintf(stream, "sample%s%s%s\n", settings->n_times ? "\tseries\ttime" : "",
            settings->n_batches ? "\tbatch" : "", settings->has_conditions ? "\tcondition" : "");
    for (size_t s = 0; s < set->samples.count; s++) {
        fputs(grn_names_at(&set->samples, s), stream);
        if (settings->n_times)
            fprintf(stream, "\t%zu\t%zu", s / settings->n_times + 1, s % settings->n_times);
        if (settings->n_batches)
            fprintf(stream, "\tbatch%zu", grn_simulation_batch(&set->sim, s) + 1);
        fputs(!settings->has_conditions ? "\n" : s % 2 ? "\ttreated\n" : "\tcontrol\n", stream);
    }
}

/* Rank 0 only. Everything but the values. */
static grn_status write_lists(data_set *set, grn_error *err)
{
    const grn_simulation *sim = &set->sim;
    FILE *streams[N_FILES] = {0};
    for (size_t i = 0; i < N_FILES; i++)
        if (set->has[i])
            GRN_OR_RETURN(output_stream(&set->files[i], &streams[i], err));
    fputs("source\ttarget\tsign\n", streams[SIGNS]);
    for (size_t i = 0; i < sim->network.count; i++) {
        grn_link link = sim->network.links[i];
        put_gene(set, link.source, "\t", streams[TRUTH]);
        put_gene(set, link.target, "\n", streams[TRUTH]);
        put_gene(set, link.source, "\t", streams[SIGNS]);
        put_gene(set, link.target, link.sign > 0 ? "\t1\n" : "\t-1\n", streams[SIGNS]);
        if (grn_simulation_is_rewired(sim, link.source, link.target)) {
            put_gene(set, link.source, "\t", streams[REWIRED]);
            put_gene(set, link.target, "\n", streams[REWIRED]);
        }
    }
    for (size_t i = 0; i < sim->n_regulators; i++)
        put_gene(set, sim->regulators[i], "\n", streams[REGULATORS]);
    if (streams[INTERVENTIONS])
        fputs("sample\tgene\n", streams[INTERVENTIONS]);
    for (size_t s = 0; streams[INTERVENTIONS] && s < set->samples.count; s++) {
        size_t gene = grn_simulation_knockout(sim, s);
        if (gene == GRN_NOT_FOUND)
            continue;
        fprintf(streams[INTERVENTIONS], "%s\t", grn_names_at(&set->samples, s));
        put_gene(set, gene, "\n", streams[INTERVENTIONS]);
    }
    if (streams[SAMPLES])
        write_samples(set, streams[SAMPLES]);
    return table_write_header(&set->files[EXPRESSION], "gene", &set->samples, err);
}

static grn_status prepare(const options *values, data_set *set, grn_error *err)
{
    GRN_OR_RETURN(
        simulation_start(values, &set->genes, &set->links, &set->sim, &set->samples, err));
    set->fields = table_fields_make(&set->pool, &set->genes, '\t');
    set->values = GRN_NEW(&set->pool, double, set->samples.count);
    return grn_pool_status(&set->pool, err);
}

static grn_status write_data_set(job *run, const char *folder, data_set *set, grn_error *err)
{
    JOB_OR_RETURN(run, prepare(&run->options, set, err));
    GRN_OR_RETURN(begin_files(run, folder, set, err));
    JOB_OR_RETURN(run, job_is_root(run) ? write_lists(set, err) : GRN_OK);
    table_lines lines = {.n_lines = set->genes.count,
                         .longest_line = set->fields.longest + 1 + VALUE_WIDTH * set->samples.count,
                         .format = format_genes,
                         .source = set};
    GRN_OR_RETURN(table_write_lines(run, &set->files[EXPRESSION], &lines, err));
    GRN_OR_RETURN(commit_files(run, set, err));
    grn_note(&run->notes, "wrote %s: %s genes x %s samples, from %s edges of %s regulators", folder,
             grn_describe_count(set->genes.count).text, grn_describe_count(set->samples.count).text,
             grn_describe_count(set->sim.network.count).text,
             grn_describe_count(set->sim.n_regulators).text);
    return GRN_OK;
}

grn_status simulate_into(job *run, const char *folder, grn_error *err)
{
    GRN_OR_RETURN(simulation_check(&run->options, err));
    grn_status status;
    data_set set = {0};
    JOB_OR_CLEANUP(run, run->options.sim_network
                            ? share_network(run, &set, err)
                            : simulation_grow(&run->options, &set.genes, &set.links, err));
    JOB_OR_CLEANUP(run, check_size(run, &set, err));
    if (!run->options.dry_run)
        status = write_data_set(run, folder, &set, err);
cleanup:
    for (size_t i = 0; i <= OWNED; i++)
        output_discard(&set.files[i]);
    grn_simulation_free(&set.sim);
    grn_links_free(&set.links);
    grn_names_free(&set.genes);
    grn_names_free(&set.samples);
    grn_pool_free(&set.pool);
    return status;
}
