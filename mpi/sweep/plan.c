#include "sweep/plan.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "infer/method.h"
#include "sample/settings.h"

enum { LONGEST_NAME = 160 };

/* Numbers distinct hashes in the order of their first appearance. */
static grn_status number_of(grn_names *seen, uint64_t hash, size_t *number, grn_error *err)
{
    char digits[17];
    snprintf(digits, sizeof digits, "%016" PRIx64, hash);
    if ((*number = grn_names_find(seen, digits, SIZE_MAX)) != GRN_NOT_FOUND)
        return GRN_OK;
    *number = seen->count;
    return grn_names_add(seen, digits, SIZE_MAX, err);
}

static uint64_t hash_of_data(const recipe *run, uint64_t seed)
{
    for (size_t i = 0; i < run->values.n_operands; i++)
        seed = text_hash(run->operands[i], seed);
    return seed;
}

static uint64_t identity_of(const recipe *run)
{
    return options_hash(&run->judging, NULL,
                        options_hash(&run->values, NULL, hash_of_data(run, run->values.command)));
}

/* A family is only a hint for the order of work: the cache knows its contents by their own hash. */
static bool shapes_mim(const option *row)
{
    return row->commands & MIM && !row->unrecorded && row->value_at != offsetof(options, seed);
}

static bool shapes_scores(const option *row)
{
    static const char *const names[] = {"score",      "max-parents",  "ess",     "prior",
                                        "candidates", "regulators",   "require", "forbid",
                                        "edge-prior", "interventions"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(row->name, names[i]) == 0)
            return true;
    return shapes_mim(row);
}

/* This also checks the lists of moves and temperatures, which the sampler reads itself. */
static grn_status sampler_family(const recipe *run, uint64_t *family, grn_error *err)
{
    sample_settings settings;
    GRN_OR_RETURN(settings_parse(&(job){.options = run->values}, &settings, err));
    char screen[96];
    snprintf(screen, sizeof screen, "%a %zu %a", settings.screen.prune,
             settings.screen.keep_per_size, settings.screen.lambda);
    *family = options_hash(&run->values, shapes_scores, hash_of_data(run, text_hash(screen, 0)));
    return GRN_OK;
}

static uint64_t family_of(const recipe *run)
{
    const options *values = &run->values;
    if (!(values->command & (MIM | INFER)) || values->mim)
        return identity_of(run);
    bool needs_some_rows =
        values->regulators && (!method_of(values) || method_of(values)->traits & READS_ROWS);
    return options_hash(values, shapes_mim,
                        hash_of_data(run, needs_some_rows ? text_hash(values->regulators, 0) : 0));
}

static bool is_in_play(const recipe *run, size_t axis_index)
{
    return run->axes_in_play >> axis_index & 1;
}

static uint64_t setup_of(const sweep_config *config, size_t combination, const recipe *run)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < config->n_axes; i++) {
        const axis *along = &config->axes[i];
        size_t place = (size_t)(config_choice(config, combination, i) - along->choices);
        hash = text_hash(along->heading,
                         hash + (is_in_play(run, i) && !along->is_seed ? place + 1 : 0));
    }
    return hash;
}

/* "clr", "bins10", "normalize", or a file's name without its extensions. */
static void append_label(char *name, const axis *along, const choice *chosen)
{
    const setting *first = chosen->settings;
    const char *label = chosen->label, *key = "", *joint = name[0] ? "_" : "";
    bool is_word = along->is_bundled || cJSON_IsString(first->value);
    const option *row = along->is_bundled ? NULL : option_keyed(ANY_COMMAND, first->key);
    bool is_file = along->is_bundled ? first && first->text == label
                                     : is_word && row && row->kind == OPTION_INPUT;
    if (!is_word || (row && row->kind != OPTION_CHOICE && !is_file))
        key = along->is_seed ? along->heading : first->key;
    const char *gap = key[0] && isalpha((unsigned char)label[0]) ? "-" : "";
    label += is_file ? strspn(label, "./") : 0;
    const char *last = strrchr(label, '/') ? strrchr(label, '/') : label;
    size_t length = is_file ? (size_t)(last - label) + strcspn(last, ".") : strlen(label);
    size_t cut = length > 48 ? length - 48 : 0, used = strlen(name);
    snprintf(name + used, LONGEST_NAME - used, "%s%s%s%.*s", joint, key, gap, (int)(length - cut),
             label + cut);
}

static void make_safe(char *name)
{
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || !strchr("._-+", *at)))
            *at = at == name ? '_' : '-';
}

typedef struct {
    grn_names identities, families, setups, simulations, names;
} numbering;

/* Names that differ only in letter case would clash on some file systems. */
static grn_status name_run(sweep_plan *plan, numbering *seen, const recipe *run, sweep_run *made,
                           grn_error *err)
{
    sweep_config *config = &plan->config;
    char name[LONGEST_NAME] = "", folded[LONGEST_NAME] = "";
    for (size_t i = 0; i < config->n_axes; i++)
        if (is_in_play(run, i))
            append_label(name, &config->axes[i], config_choice(config, made->combination, i));
    if (!name[0])
        snprintf(name, sizeof name, "%s", run->kind->command->name);
    make_safe(name);
    for (size_t i = 0; name[i]; i++)
        folded[i] = (char)tolower((unsigned char)name[i]);
    bool is_taken = grn_names_find(&seen->names, folded, SIZE_MAX) != GRN_NOT_FOUND ||
                    strncmp(folded, "summary", 7) == 0 || strncmp(folded, "simulated", 9) == 0 ||
                    (run->values.command == REPORT && strncmp(folded, "report", 6) == 0);
    made->name = is_taken ? pool_text(&config->pool, "%s~%zu", name, plan->n_runs + 1)
                          : pool_text(&config->pool, "%s", name);
    made->path = pool_text(&config->pool, "%s/%s%s", config->output, made->name,
                           run->values.by ? "" : run->kind->extension);
    return grn_names_add(&seen->names, folded, SIZE_MAX, err);
}

/* Simulations wait at the far end of the list until the runs are counted. */
static grn_status add_simulation(sweep_plan *plan, numbering *seen, const recipe *run,
                                 sweep_run *user, grn_error *err)
{
    size_t n_known = seen->simulations.count;
    const char *folder = run->simulation.folder;
    GRN_OR_RETURN(number_of(&seen->simulations, text_hash(folder, 0), &user->source, err));
    if (user->source == n_known)
        plan->runs[plan->config.n_combinations + n_known] = (sweep_run){
            .combination = user->combination,
            .name = pool_text(&plan->config.pool, "simulated-%s", strrchr(folder, '/') + 1),
            .path = pool_text(&plan->config.pool, "%s", folder),
            .is_simulation = true,
            .source = GRN_NOT_FOUND};
    return GRN_OK;
}

static grn_status add_run(sweep_plan *plan, numbering *seen, size_t combination, grn_error *err)
{
    recipe run;
    size_t number;
    GRN_OR_RETURN(recipe_resolve(&plan->config, combination, &run, err));
    GRN_OR_RETURN(number_of(&seen->identities, identity_of(&run), &number, err));
    if (number < plan->n_runs)
        return GRN_OK;
    sweep_run *made = &plan->runs[number];
    *made = (sweep_run){.combination = combination, .source = GRN_NOT_FOUND};

    GRN_OR_RETURN(
        number_of(&seen->setups, setup_of(&plan->config, combination, &run), &made->setup, err));
    GRN_OR_RETURN(name_run(plan, seen, &run, made, err));
    uint64_t family = family_of(&run);
    if (run.values.command == SAMPLE && sampler_family(&run, &family, err) != GRN_OK)
        return GRN_FAIL(err, GRN_ERR_USAGE, "%s: run %s: %s", plan->config.file.path, made->name,
                        err->message);
    GRN_OR_RETURN(number_of(&seen->families, family, &made->family, err));
    plan->n_runs++;
    return run.is_simulated ? add_simulation(plan, seen, &run, made, err) : GRN_OK;
}

grn_status plan_make(sweep_plan *plan, grn_error *err)
{
    grn_status status;
    numbering seen = {0};
    sweep_config *config = &plan->config;
    plan->runs = GRN_NEW(&config->pool, sweep_run, 2 * config->n_combinations);
    GRN_OR_CLEANUP(grn_pool_status(&config->pool, err));
    for (size_t combination = 0; combination < config->n_combinations; combination++)
        GRN_OR_CLEANUP(add_run(plan, &seen, combination, err));
    GRN_OR_CLEANUP(grn_pool_status(&config->pool, err));
    plan->n_asked = plan->n_runs;
    plan->n_runs += seen.simulations.count;
    plan->n_families = seen.families.count;
    plan->n_setups = seen.setups.count;
    memmove(plan->runs + plan->n_asked, plan->runs + config->n_combinations,
            seen.simulations.count * sizeof *plan->runs);
    for (size_t i = 0; i < plan->n_asked; i++)
        plan->runs[i].source += plan->runs[i].source == GRN_NOT_FOUND ? 0 : plan->n_asked;
    status = check_all_acted(config, err);
cleanup:
    grn_names_free(&seen.identities);
    grn_names_free(&seen.families);
    grn_names_free(&seen.setups);
    grn_names_free(&seen.simulations);
    grn_names_free(&seen.names);
    return status;
}

grn_status plan_recipe(const sweep_plan *plan, size_t index, recipe *out, grn_error *err)
{
    const sweep_run *run = &plan->runs[index];
    GRN_OR_RETURN(recipe_resolve(&plan->config, run->combination, out, err));
    if (run->is_simulation) {
        out->kind = sweep_command_named("simulate");
        out->values = out->simulated;
        out->judging.truth = NULL;
        out->is_simulated = false;
    }
    out->values.output = run->path;
    if (out->values.by) {
        snprintf(out->pattern, PATH_MAX, "%.4000s/{}%s", run->path, out->kind->extension);
        out->values.output = out->pattern;
    }
    return GRN_OK;
}
