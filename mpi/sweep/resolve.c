#include "sweep/resolve.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "infer/method.h"
#include "job/record.h"
#include "results/simulation.h"

enum { MOST_SETTINGS = 256, NO_AXIS = -1 };

/* The settings of one combination, each key once. */
typedef struct {
    const sweep_config *config;
    struct pick {
        setting *source;
        int axis;
        bool is_dropped, has_acted;
    } picks[MOST_SETTINGS];
    size_t count;
} selection;

uint64_t text_hash(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

uint64_t options_hash(const options *values, bool (*wanted)(const option *row), uint64_t seed)
{
    grn_error why;
    for (const option *row = option_table; row < option_table + option_count; row++) {
        if (!(row->commands & values->command) || (wanted && !wanted(row)) ||
            !option_acts(values, row, &why))
            continue;
        /* Rows left at an unset default are passed over, so that new ones change few hashes. */
        cJSON *value = row->kind == OPTION_FLAG && !option_given(values, row)
                           ? NULL
                           : record_value(values, row);
        if (value)
            seed = XXH3_64bits_withSeed(&value->valuedouble, sizeof(double),
                                        text_hash(value->valuestring ? value->valuestring : "",
                                                  text_hash(row->name, seed)));
        cJSON_Delete(value);
    }
    return seed;
}

static struct pick *find(selection *chosen, const char *key, bool is_simulated)
{
    for (struct pick *at = chosen->picks; at < chosen->picks + chosen->count; at++)
        if (at->source->is_simulated == is_simulated && strcmp(at->source->key, key) == 0)
            return at;
    return NULL;
}

/* A case or data set may replace one of "options", and the command line anything. */
static grn_status take(selection *chosen, setting *list, int axis_index, grn_error *err)
{
    const sweep_config *config = chosen->config;
    for (setting *entry = list; entry; entry = entry->next) {
        struct pick *slot = find(chosen, entry->key, entry->is_simulated);
        bool may_replace = !entry->value || !entry->key[0] ||
                           (slot && slot->axis == NO_AXIS && entry->value->string &&
                            axis_index != NO_AXIS && config->axes[axis_index].is_bundled);
        if (slot && !may_replace)
            return JSON_FAIL(&config->file, entry->value, err,
                             "\"%s\" is set both here and elsewhere in the file", entry->key);
        if (slot && (!entry->value || !entry->key[0]))
            slot->source->has_acted = true;
        *(slot ? slot : &chosen->picks[chosen->count++]) = (struct pick){entry, .axis = axis_index};
    }
    return GRN_OK;
}

static grn_status blame(const selection *chosen, const struct pick *at, grn_error *err)
{
    return at->source->value ? json_blame(&chosen->config->file, at->source->value, err)
                             : GRN_ERR_USAGE;
}

static grn_status set(const selection *chosen, const struct pick *at, const option *row,
                      options *values, grn_error *err)
{
    const setting *entry = at->source;
    if (entry->value && !cJSON_IsNull(entry->value))
        GRN_OR_RETURN(check_type(&chosen->config->file, entry->value, row, err));
    bool is_path = row->kind == OPTION_INPUT || row->value_at == offsetof(options, cache);
    if (entry->text && option_set(values, row, is_path ? entry->path : entry->text, err) != GRN_OK)
        return blame(chosen, at, err);
    return GRN_OK;
}

/* Only these are taken for judging a result; its regulators are stored in it. */
static bool is_for_judging(const option *row)
{
    return row->value_at == offsetof(options, truth) ||
           row->value_at == offsetof(options, directed) ||
           row->value_at == offsetof(options, undirected);
}

static const option *row_of(const struct pick *at, const options *values, bool is_simulated,
                            bool is_judging)
{
    const option *row = at->is_dropped || at->source->is_simulated != is_simulated
                            ? NULL
                            : option_keyed(values->command, at->source->key);
    return row && is_judging && !is_for_judging(row) ? NULL : row;
}

/* Dropping one option may let a later one act, so they go one at a time, in the table's order. */
static grn_status fill(selection *chosen, const options *start, bool is_simulated, bool is_judging,
                       options *values, grn_error *err)
{
    for (;;) {
        *values = *start;
        struct pick *end = chosen->picks + chosen->count, *idle = NULL;
        const option *row, *idle_row = NULL;
        for (struct pick *at = chosen->picks; at < end; at++)
            if ((row = row_of(at, values, is_simulated, is_judging)))
                GRN_OR_RETURN(set(chosen, at, row, values, err));
        for (struct pick *at = chosen->picks; at < end; at++) {
            if (!(row = row_of(at, values, is_simulated, is_judging)))
                continue;
            at->has_acted = option_acts(values, row, err);
            if (!at->has_acted && (!idle_row || row < idle_row)) {
                idle = at;
                idle_row = row;
            }
        }
        if (!idle)
            return GRN_OK;
        idle->is_dropped = true;
    }
}

static grn_status choose_command(selection *chosen, recipe *out, grn_error *err)
{
    struct pick *named = find(chosen, "command", false);
    out->kind = named ? sweep_command_named(named->source->text) : sweep_commands;
    if (named)
        named->has_acted = true;
    if (out->kind)
        return GRN_OK;
    grn_error_set(err, "\"command\" must be one of ");
    for (const sweep_command *entry = sweep_commands; entry->command; entry++)
        grn_error_set(err, "%s%s, ", err->message, entry->command->name);
    grn_error_set(err, "%snot '%s'", err->message, named->source->text);
    return blame(chosen, named, err);
}

static bool affects_result(const option *row)
{
    return !row->unrecorded;
}

/* The run's seed is the simulation's too, unless that has its own. */
static grn_status use_simulation(selection *chosen, recipe *out, grn_error *err)
{
    options start;
    options_init(&start, SIMULATE);
    start.seed = out->values.seed;
    GRN_OR_RETURN(fill(chosen, &start, true, false, &out->simulated, err));
    out->is_simulated = true;
    char *folder = out->simulation.folder;
    snprintf(folder, PATH_MAX, "%.3000s/simulated/%016" PRIx64, chosen->config->output,
             options_hash(&out->simulated, affects_result, 0));
    snprintf(out->simulation.data, PATH_MAX, "%.4000s/expression.tsv", folder);
    snprintf(out->simulation.truth, PATH_MAX, "%.4000s/truth.tsv", folder);
    snprintf(out->simulation.interventions, PATH_MAX, "%.4000s/interventions.tsv", folder);
    out->operands[out->values.n_operands++] = out->simulation.data;
    snprintf(out->simulation.samples, PATH_MAX, "%.4000s/samples.tsv", folder);
    const option *labels = option_keyed(out->values.command, "metadata");
    if (labels && simulation_has_samples(&out->simulated) && !option_given(&out->values, labels))
        GRN_OR_RETURN(option_set(&out->values, labels, out->simulation.samples, err));
    const option *forced = option_keyed(out->values.command, "interventions");
    bool uses_them = out->values.command == SAMPLE || method_of(&out->values) == &method_evidence;
    if (forced && uses_them && out->simulated.sim_knockouts > 0 &&
        !option_given(&out->values, forced))
        return option_set(&out->values, forced, out->simulation.interventions, err);
    return GRN_OK;
}

static grn_status take_operand(selection *chosen, const char *key, recipe *out, grn_error *err)
{
    struct pick *at = find(chosen, key, false);
    if (!at || !at->source->text[0])
        return GRN_FAIL(err, GRN_ERR_USAGE, "%s: %s needs \"%s\"%s", chosen->config->file.path,
                        out->kind->command->name, key,
                        strcmp(key, "data") == 0 ? " or \"simulate\"" : "");
    at->has_acted = true;
    out->operands[out->values.n_operands++] =
        strcmp(key, "data") == 0 ? at->source->path : at->source->text;
    return GRN_OK;
}

static grn_status choose_data(selection *chosen, recipe *out, grn_error *err)
{
    out->values.operands = out->operands;
    if (out->values.command == SIMULATE || out->values.mim)
        return GRN_OK;
    if (out->values.command == PLOT)
        GRN_OR_RETURN(take_operand(chosen, "figure", out, err));
    struct pick *data = find(chosen, "data", false), *simulated = find(chosen, "", true);
    if (simulated && !data) {
        simulated->has_acted = true;
        return use_simulation(chosen, out, err);
    }
    if (simulated && data->source->value)
        return JSON_FAIL(&chosen->config->file, simulated->source->value, err,
                         "a run takes \"data\" or \"simulate\", not both");
    for (size_t i = 0; i < chosen->count; i++) /* --data replaces the simulation. */
        chosen->picks[i].source->has_acted |= simulated && chosen->picks[i].source->is_simulated;
    return take_operand(chosen, "data", out, err);
}

static grn_status choose_judging(selection *chosen, recipe *out, grn_error *err)
{
    options start;
    options_init(&start, VALIDATE);
    out->judging = start;
    if (!(out->values.command & JUDGED_COMMANDS))
        return GRN_OK;
    if (out->is_simulated)
        GRN_OR_RETURN(
            option_set(&start, option_keyed(VALIDATE, "truth"), out->simulation.truth, err));
    GRN_OR_RETURN(fill(chosen, &start, false, true, &out->judging, err));
    if (out->values.by) /* Such a run has many networks. */
        out->judging.truth = NULL;
    return GRN_OK;
}

grn_status recipe_resolve(const sweep_config *config, size_t combination, recipe *out,
                          grn_error *err)
{
    selection chosen = {.config = config};
    GRN_OR_RETURN(take(&chosen, config->fixed, NO_AXIS, err));
    for (size_t i = 0; i < config->n_axes; i++)
        GRN_OR_RETURN(take(&chosen, config_choice(config, combination, i)->settings, (int)i, err));
    GRN_OR_RETURN(take(&chosen, config->overrides, NO_AXIS, err));
    GRN_OR_RETURN(choose_command(&chosen, out, err));
    options start;
    options_init(&start, out->kind->command->id);
    GRN_OR_RETURN(fill(&chosen, &start, false, false, &out->values, err));
    out->is_simulated = false;
    GRN_OR_RETURN(choose_data(&chosen, out, err));
    GRN_OR_RETURN(choose_judging(&chosen, out, err));
    out->axes_in_play = 0;
    for (struct pick *at = chosen.picks; at < chosen.picks + chosen.count; at++) {
        at->source->has_acted |= at->has_acted;
        out->axes_in_play |= at->has_acted && at->axis != NO_AXIS ? 1U << at->axis : 0;
    }
    for (size_t i = 0; i < config->n_axes; i++)
        out->axes_in_play |= strcmp(config->axes[i].heading, "case") == 0 ? 1U << i : 0;
    return GRN_OK;
}

/* Says why, for the first run. */
static grn_status refuse_idle(const sweep_config *config, const setting *idle, grn_error *err)
{
    recipe first;
    GRN_OR_RETURN(recipe_resolve(config, 0, &first, err));
    const options *values = idle->is_simulated ? &first.simulated : &first.values;
    const option *row =
        idle->is_simulated && !first.is_simulated ? NULL : option_keyed(values->command, idle->key);
    if (!row && !idle->is_simulated && first.values.command & JUDGED_COMMANDS) {
        values = &first.judging;
        row = option_keyed(VALIDATE, idle->key);
    }
    grn_error why;
    if (!row || option_acts(values, row, &why))
        grn_error_set(&why, "%s does not use it%s", first.kind->command->name,
                      !row && !idle->is_simulated && option_keyed(SIMULATE, idle->key)
                          ? "; it may belong in \"simulate\""
                          : " here");
    grn_error_set(err, "\"%s\" acts in no run: %s", idle->key[0] ? idle->key : "simulate",
                  why.message);
    return idle->value ? json_blame(&config->file, idle->value, err) : GRN_ERR_USAGE;
}

static grn_status check_list(const sweep_config *config, const setting *list, grn_error *err)
{
    for (; list; list = list->next)
        if (!list->has_acted && list->text)
            return refuse_idle(config, list, err);
    return GRN_OK;
}

grn_status check_all_acted(const sweep_config *config, grn_error *err)
{
    GRN_OR_RETURN(check_list(config, config->fixed, err));
    for (const axis *along = config->axes; along < config->axes + config->n_axes; along++)
        for (size_t i = 0; i < along->n_choices; i++)
            GRN_OR_RETURN(check_list(config, along->choices[i].settings, err));
    return check_list(config, config->overrides, err);
}
