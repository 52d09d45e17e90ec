#include "job/checkpoint.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "job/record.h"

enum { NAME_ROOM = 96 };
static const char manifest_name[] = "manifest", first_attempt[] = "first_attempt";
/* Manifests of 0.1.0 lack this entry. */
static const char defaults_key[] = "defaults";
static atomic_bool stop_requested;

static void request_stop(int signal_number)
{
    (void)signal_number;
    stop_requested = true;
}

void checkpoint_listen(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = request_stop, .sa_flags = SA_RESTART},
              NULL);
}

bool checkpoint_stop_requested(void)
{
    return stop_requested;
}

typedef struct {
    char text[PATH_MAX + NAME_ROOM];
} file_path;

static file_path path_in(const grn_store *state, const char *name)
{
    file_path path;
    snprintf(path.text, sizeof path.text, "%s/%.64s", state->folder, name);
    return path;
}

/* The data and its checksum go to a file of this rank's own, which then takes the name. */
static grn_status write_whole(const job *run, const char *name, const void *data, size_t bytes,
                              grn_error *err)
{
    char own_name[NAME_ROOM];
    snprintf(own_name, sizeof own_name, "%.32s.%d.partial", name, run->team.rank);
    file_path partial = path_in(run->store, own_name), path = path_in(run->store, name);
    uint64_t checksum = XXH3_64bits(data, bytes);
    FILE *file = fopen(partial.text, "wb");
    bool written = file && fwrite(&checksum, sizeof checksum, 1, file) == 1 &&
                   fwrite(data, 1, bytes, file) == bytes && fflush(file) == 0 &&
                   fdatasync(fileno(file)) == 0;
    written = file && fclose(file) == 0 && written;
    if (written && rename(partial.text, path.text) == 0)
        return GRN_OK;
    grn_error_set(err, "%s: cannot write the checkpoint: %s", run->store->folder, strerror(errno));
    unlink(partial.text);
    return GRN_ERR_SYSTEM;
}

/* The data gets a terminator after it. */
static grn_status read_whole(const job *run, const char *name, grn_pool *pool, void **data,
                             size_t *bytes, grn_error *err)
{
    file_path path = path_in(run->store, name);
    *data = NULL;
    *bytes = 0;
    FILE *file = fopen(path.text, "rb");
    if (!file)
        return errno == ENOENT || errno == ENOTDIR
                   ? GRN_OK
                   : GRN_FAIL(err, GRN_ERR_SYSTEM, "%s: %s", path.text, strerror(errno));
    struct stat about;
    uint64_t checksum;
    bool is_whole =
        fstat(fileno(file), &about) == 0 && fread(&checksum, sizeof checksum, 1, file) == 1;
    if (is_whole) {
        *bytes = (size_t)about.st_size - sizeof checksum;
        *data = GRN_NEW(pool, char, *bytes + 1);
        is_whole = *data && fread(*data, 1, *bytes, file) == *bytes &&
                   XXH3_64bits(*data, *bytes) == checksum;
    }
    fclose(file);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    return is_whole ? GRN_OK : checkpoint_damaged(path.text, err);
}

/* Files are known by their contents, and a job may move to other ranks or a later release. */
static bool identifies_job(const job *run, const char *key)
{
    const option *row = option_find(run->options.command, key, strlen(key));
    return !(row && row->kind == OPTION_INPUT) && strncmp(key, "seconds_", 8) != 0 &&
           strcmp(key, "ranks") != 0 && strcmp(key, "threads") != 0 &&
           strcmp(key, "version") != 0 && strcmp(key, "input") != 0;
}

static char *describe_job(const job *run, uint64_t inputs)
{
    cJSON *manifest = cJSON_CreateObject();
    cJSON_AddNumberToObject(manifest, "checkpoint_format", CHECKPOINT_FORMAT_VERSION);
    cJSON_AddStringToObject(manifest, defaults_key, "2");
    for (const cJSON *item = host_of(run)->record->child; item; item = item->next) {
        char *text = cJSON_IsString(item) ? NULL : cJSON_PrintUnformatted(item);
        if (identifies_job(run, item->string))
            cJSON_AddStringToObject(manifest, item->string, text ? text : item->valuestring);
        free(text);
    }
    char hash[17];
    snprintf(hash, sizeof hash, "%016" PRIx64, inputs);
    cJSON_AddStringToObject(manifest, "contents_hash", hash);
    /* A fresh start must not mix its files with those of an earlier start of the same job. */
    snprintf(hash, sizeof hash, "%016" PRIx64, run->store->attempt);
    cJSON_AddStringToObject(manifest, first_attempt, hash);
    char *text = cJSON_Print(manifest);
    cJSON_Delete(manifest);
    return text;
}

static const char *first_difference(const cJSON *a, const cJSON *b)
{
    for (const cJSON *item = a ? a->child : NULL; item; item = item->next)
        if (strcmp(item->string, first_attempt) != 0 &&
            !cJSON_Compare(item, cJSON_GetObjectItemCaseSensitive(b, item->string), true))
            return item->string;
    return NULL;
}

static const char *entry_or_unset(const cJSON *manifest, const char *key)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(manifest, key));
    return text ? text : "unset";
}

/* An option that is newer than the checkpoint changes nothing unless it is given. */
static void drop_newer_options(const job *run, const cJSON *stored, cJSON *wanted)
{
    for (const option *row = option_table; row < option_table + option_count; row++) {
        option_word key = option_key(row);
        if (row->commands & run->options.command && !option_given(&run->options, row) &&
            !cJSON_GetObjectItemCaseSensitive(stored, key.text))
            cJSON_DeleteItemFromObjectCaseSensitive(wanted, key.text);
    }
}

static bool entry_is(const cJSON *manifest, const char *key, const char *text)
{
    return strcmp(entry_or_unset(manifest, key), text) == 0;
}

static bool entries_match(const cJSON *a, const cJSON *b, const char *key)
{
    return entry_is(a, key, entry_or_unset(b, key));
}

/* What 0.1.0 called depth is now called scale, as far as it did not go on to thin the counts. That,
 * or its correction for missing cells, shows as other contents from the same file. */
static grn_status compare_with_0_1(const job *run, const cJSON *stored, cJSON *wanted,
                                   grn_error *err)
{
    bool had_gaps = run->options.command == INFER && cJSON_HasObjectItem(wanted, "missing_cells");
    cJSON_DeleteItemFromObjectCaseSensitive(wanted, "missing_cells");
    cJSON_DeleteItemFromObjectCaseSensitive(wanted, defaults_key);
    bool had_depth =
        entry_is(stored, "transform", "depth") && entry_is(wanted, "transform", "scale");
    if (had_depth)
        record_item(wanted, "transform", cJSON_CreateString("depth"));
    for (const option *row = option_table; row < option_table + option_count; row++)
        if (row->commands & run->options.command && option_given(&run->options, row) &&
            !entries_match(stored, wanted, option_key(row).text))
            return GRN_OK;
    if (!(had_depth || had_gaps) || !entries_match(stored, wanted, "input_hash") ||
        entries_match(stored, wanted, "contents_hash"))
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT,
                    "%s: cannot resume: it holds wrong work, since grapnel 0.1.0 %s. It is left as "
                    "it is; leave out --resume to start afresh",
                    run->store->folder,
                    had_depth ? "thinned these counts"
                              : "shrank the mutual information of genes with missing cells");
}

static grn_status compare_jobs(const job *run, const char *stored_text, grn_error *err)
{
    cJSON *stored = cJSON_Parse(stored_text), *wanted = cJSON_Parse(host_of(run)->manifest);
    drop_newer_options(run, stored, wanted);
    grn_status status = cJSON_HasObjectItem(stored, defaults_key)
                            ? GRN_OK
                            : compare_with_0_1(run, stored, wanted, err);
    const char *key = status == GRN_OK ? first_difference(wanted, stored) : NULL;
    key = key || status != GRN_OK ? key : first_difference(stored, wanted);
    if (key && strcmp(key, "checkpoint_format") == 0)
        grn_error_set(err, "a later release of grapnel wrote it");
    else if (key && strstr(key, "_hash"))
        grn_error_set(err, "an input file has changed since");
    else if (key)
        grn_error_set(err, "it has %s %s, and this job has %s", key, entry_or_unset(stored, key),
                      entry_or_unset(wanted, key));
    status = key ? GRN_FAIL(err, GRN_ERR_INPUT,
                            "%s: cannot resume: %s. Restore that, or leave out --resume "
                            "to start afresh",
                            run->store->folder, err->message)
                 : status;
    cJSON_Delete(stored);
    cJSON_Delete(wanted);
    return status;
}

/* Removes files only, and nothing unless a manifest shows that the folder is a checkpoint. */
static void remove_folder(const grn_store *state)
{
    DIR *folder = unlink(path_in(state, manifest_name).text) == 0 ? opendir(state->folder) : NULL;
    if (folder) {
        for (struct dirent *entry; (entry = readdir(folder));)
            unlinkat(dirfd(folder), entry->d_name, 0);
        closedir(folder);
    }
    rmdir(state->folder);
}

static grn_status look_at_folder(job *run, grn_error *err)
{
    grn_store *state = run->store;
    if (access(path_in(state, manifest_name).text, F_OK) != 0)
        return GRN_OK;
    if (!run->options.resume) {
        grn_warn(&run->notes,
                 "starting afresh; --resume would go on from %s, which this run "
                 "will replace",
                 state->folder);
        return GRN_OK;
    }
    grn_pool pool = {0};
    void *stored;
    size_t bytes;
    grn_status status = read_whole(run, manifest_name, &pool, &stored, &bytes, err);
    if (status == GRN_OK && stored)
        status = compare_jobs(run, stored, err);
    if (status == GRN_OK && stored) {
        free(host_of(run)->manifest);
        host_of(run)->manifest = strdup(stored);
        status = host_of(run)->manifest ? GRN_OK : GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory");
    }
    grn_pool_free(&pool);
    return status;
}

/* Nodes exchange results through the folder, and each has a /tmp of its own. */
static const char *temporary_place(const team *ranks)
{
    return ranks->n_nodes > 1 ? "." : getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
}

static void name_folder(grn_store *state, const team *ranks, const char *output_path)
{
    struct stat about;
    state->can_resume = strcmp(output_path, "-") != 0 && strcmp(output_path, "/dev/stdout") != 0 &&
                        (stat(output_path, &about) != 0 || S_ISREG(about.st_mode));
    if (getentropy(&state->attempt, sizeof state->attempt) != 0)
        state->attempt = (uint64_t)getpid();
    if (!state->can_resume)
        snprintf(state->folder, sizeof state->folder, "%s/grapnel-%016" PRIx64,
                 temporary_place(ranks), state->attempt);
    else
        snprintf(state->folder, sizeof state->folder, "%s.checkpoint", output_path);
}

/* NULL if there is none. Damage is left for begin to report. */
static cJSON *stored_manifest(job *run)
{
    grn_pool pool = {0};
    void *text;
    size_t bytes;
    grn_error unused;
    name_folder(run->store, &run->team, run->options.output);
    bool is_there = read_whole(run, manifest_name, &pool, &text, &bytes, &unused) == GRN_OK && text;
    cJSON *stored = is_there ? cJSON_Parse(text) : NULL;
    grn_pool_free(&pool);
    return stored;
}

static void adopt(options *values, const cJSON *stored, const char *name, const char *instead_of)
{
    const option *row = option_find(values->command, name, strlen(name));
    grn_error unused;
    if (!row || strcmp(option_choice(values, row).text, instead_of) != 0)
        return;
    options changed = *values;
    const char *text = entry_is(stored, name, "depth") ? "scale" : entry_or_unset(stored, name);
    if (option_set(&changed, row, text, &unused) == GRN_OK)
        *values = changed;
}

void checkpoint_adopt_settings(job *run)
{
    options *values = &run->options;
    if (!values->resume || !values->output)
        return;
    cJSON *stored = job_is_root(run) ? stored_manifest(run) : NULL;
    options first = *values;
    adopt(&first, stored, "method", "auto");
    if (stored && !cJSON_HasObjectItem(stored, defaults_key)) {
        adopt(&first, stored, "estimator", "auto");
        adopt(&first, stored, "transform", "auto");
        adopt(&first, stored, "transform", "depth");
        first.keep_samples = true;
    }
    cJSON_Delete(stored);
    int choices[] = {first.method, first.estimator, first.transform, first.keep_samples};
    team_broadcast(&run->team, choices, sizeof choices, 0);
    values->method = choices[0];
    values->estimator = choices[1];
    values->transform = choices[2];
    values->keep_samples = choices[3];
}

static bool lacks(job *run, const char *key)
{
    cJSON *stored = stored_manifest(run);
    bool is_lacking = stored && !cJSON_GetObjectItemCaseSensitive(stored, key);
    cJSON_Delete(stored);
    return is_lacking;
}

static grn_status begin(job *run, uint64_t inputs, grn_error *err)
{
    job_host *host = host_of(run);
    grn_status status = GRN_OK;
    if (job_is_root(run)) {
        name_folder(run->store, &run->team, run->options.output);
        host->manifest = describe_job(run, inputs);
        status = host->manifest ? look_at_folder(run, err)
                                : GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory");
    }
    JOB_OR_RETURN(run, status);
    size_t size = host->manifest ? strlen(host->manifest) + 1 : 0;
    team_broadcast(&run->team, run->store, sizeof *run->store, 0);
    run->store->ops = &checkpoint_files; /* Its address differs between processes. */
    team_broadcast(&run->team, &size, sizeof size, 0);
    host->manifest = host->manifest ? host->manifest : malloc(size);
    JOB_OR_RETURN(run, host->manifest ? GRN_OK : GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory"));
    team_broadcast(&run->team, host->manifest, size, 0);
    return GRN_OK;
}

grn_status checkpoint_make_folder(job *run, grn_error *err)
{
    const grn_store *state = run->store;
    if (mkdir(state->folder, state->can_resume ? 0777 : 0700) != 0 && errno != EEXIST)
        return GRN_FAIL(err, GRN_ERR_SYSTEM, "%s: cannot write the checkpoint: %s", state->folder,
                        strerror(errno));
    return write_whole(run, manifest_name, host_of(run)->manifest, strlen(host_of(run)->manifest),
                       err);
}

void checkpoint_end(job *run, grn_status outcome)
{
    grn_store *state = run->store;
    if (job_is_root(run) && host_of(run)->manifest &&
        (outcome == GRN_OK || outcome == GRN_NOT_CONVERGED || !state->can_resume))
        remove_folder(state);
    free(host_of(run)->manifest);
    host_of(run)->manifest = NULL;
}

uint64_t checkpoint_key(const job *run)
{
    return XXH3_64bits(host_of(run)->manifest, strlen(host_of(run)->manifest));
}

static void snapshot_name(const job *run, const char *name, char *out)
{
    snprintf(out, NAME_ROOM, "%.15s-%016" PRIx64, name, checkpoint_key(run));
}

static grn_status save_snapshot(job *run, const char *name, const void *data, size_t bytes,
                                grn_error *err)
{
    char full_name[NAME_ROOM];
    snapshot_name(run, name, full_name);
    GRN_OR_RETURN(checkpoint_make_folder(run, err));
    return write_whole(run, full_name, data, bytes, err);
}

static grn_status load_snapshot(job *run, const char *name, grn_pool *pool, void **data,
                                size_t *bytes, grn_error *err)
{
    char full_name[NAME_ROOM];
    snapshot_name(run, name, full_name);
    return read_whole(run, full_name, pool, data, bytes, err);
}

const store_ops checkpoint_files = {begin,
                                    lacks,
                                    save_snapshot,
                                    load_snapshot,
                                    journal_files_scan,
                                    journal_files_read,
                                    journal_files_add,
                                    journal_files_sync,
                                    journal_files_remove,
                                    journal_files_close};
