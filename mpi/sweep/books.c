#include "sweep/books.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "job/record.h"

enum { BLOCK_BYTES = 1 << 16, RECEIPT_BYTES = 8192 };

static const char *const outcomes[] = {"pending", "stopped", "failed", "not converged", "done"};

const char *outcome_name(run_outcome outcome)
{
    return outcomes[outcome];
}

run_outcome receipt_outcome(const receipt *entry)
{
    if (entry->making < RUN_NOT_CONVERGED)
        return entry->making;
    if (entry->is_misjudged)
        return RUN_FAILED;
    return entry->keys.judging && !entry->is_judged ? RUN_PENDING : entry->making;
}

static uint64_t hash_file(int file, off_t size, bool ends_only)
{
    char block[BLOCK_BYTES];
    uint64_t hash = (uint64_t)size + 1;
    ssize_t got;
    for (off_t at = 0; (got = pread(file, block, sizeof block, at)) > 0;) {
        hash = XXH3_64bits_withSeed(block, (size_t)got, hash);
        at += got;
        at = ends_only && at < size - BLOCK_BYTES ? size - BLOCK_BYTES : at;
    }
    return hash;
}

/* A folder counts as the files directly in it. 0 for a pipe, or what cannot be opened. */
static uint64_t hash_at(int parent, const char *path, bool ends_only)
{
    struct stat about;
    if (fstatat(parent, path, &about, 0) != 0 ||
        !(S_ISREG(about.st_mode) || (S_ISDIR(about.st_mode) && parent == AT_FDCWD)))
        return 0;
    int file = openat(parent, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    DIR *folder = S_ISDIR(about.st_mode) ? fdopendir(file) : NULL;
    uint64_t hash = folder ? 0 : hash_file(file, about.st_size, ends_only);
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        hash += entry->d_name[0] == '.'
                    ? 0
                    : hash_at(file, entry->d_name, ends_only) * (text_hash(entry->d_name, 0) | 1);
    (void)(folder ? closedir(folder) : close(file));
    return hash;
}

uint64_t fingerprint_of(const char *path)
{
    return hash_at(AT_FDCWD, path, true);
}

typedef struct {
    grn_names paths;
    uint64_t *hashes;
    size_t capacity;
} hashed_inputs;

static grn_status hash_once(hashed_inputs *known, const char *path, uint64_t *hash, grn_error *err)
{
    size_t count = known->paths.count, at = grn_names_find(&known->paths, path, SIZE_MAX);
    GRN_OR_RETURN(grn_reserve(&known->hashes, &known->capacity, count + 1, sizeof *hash, err));
    *hash = known->hashes[count] = at < count ? known->hashes[at] : hash_at(AT_FDCWD, path, false);
    return at < count ? GRN_OK : grn_names_add(&known->paths, path, SIZE_MAX, err);
}

/* A simulation's files may not exist yet, and are known by what makes them. */
static grn_status add_contents(hashed_inputs *known, const recipe *run, uint64_t simulation,
                               const char *path, uint64_t *key, grn_error *err)
{
    uint64_t contents = simulation;
    if (path != run->simulation.data && path != run->simulation.truth &&
        path != run->simulation.interventions && path != run->simulation.samples)
        GRN_OR_RETURN(hash_once(known, path, &contents, err));
    *key = XXH3_64bits_withSeed(&contents, sizeof contents, *key);
    return GRN_OK;
}

static bool shapes_result(const option *row)
{
    return row->kind != OPTION_INPUT &&
           (!row->unrecorded || row->value_at == offsetof(options, kernel) ||
            row->value_at == offsetof(options, json));
}

/* Files count by their contents, so a sweep and its data may move. */
static grn_status key_of(hashed_inputs *known, const recipe *run, const options *values,
                         uint64_t simulation, uint64_t *key, grn_error *err)
{
    *key = options_hash(values, shapes_result, text_hash(GRAPNEL_VERSION, values->command));
    for (size_t i = 0; i + 1 < values->n_operands; i++)
        *key = text_hash(values->operands[i], *key);
    if (values->n_operands > 0)
        GRN_OR_RETURN(add_contents(known, run, simulation, values->operands[values->n_operands - 1],
                                   key, err));
    for (const option *row = option_table; row < option_table + option_count; row++) {
        if (row->kind != OPTION_INPUT || !option_given(values, row))
            continue;
        *key = text_hash(row->name, *key);
        GRN_OR_RETURN(add_contents(known, run, simulation,
                                   *(const char *const *)option_value(values, row), key, err));
    }
    return GRN_OK;
}

grn_status books_find_keys(sweep *all, grn_error *err)
{
    grn_status status = GRN_OK;
    hashed_inputs known = {0};
    for (size_t i = all->plan.n_runs; i-- > 0;) {
        recipe run;
        size_t source = all->plan.runs[i].source;
        uint64_t simulation = source == GRN_NOT_FOUND ? 0 : all->keys[source].making;
        GRN_OR_CLEANUP(plan_recipe(&all->plan, i, &run, err));
        GRN_OR_CLEANUP(key_of(&known, &run, &run.values, simulation, &all->keys[i].making, err));
        if (run.judging.truth)
            GRN_OR_CLEANUP(
                key_of(&known, &run, &run.judging, simulation, &all->keys[i].judging, err));
    }
cleanup:
    grn_names_free(&known.paths);
    free(known.hashes);
    return status;
}

typedef struct {
    char text[PATH_MAX];
} book_path;

static book_path path_in(const sweep *all, const char *name, const char *extension)
{
    book_path path;
    snprintf(path.text, sizeof path.text, "%s/%s%s", all->books, name, extension);
    return path;
}

static const char *text_in(const cJSON *stored, const char *key)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(stored, key));
    return text ? text : "";
}

static double number_in(const cJSON *stored, const char *key)
{
    return cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(stored, key));
}

static uint64_t hash_in(const cJSON *stored, const char *key)
{
    return strtoull(text_in(stored, key), NULL, 16);
}

static void take_stored(const cJSON *stored, receipt *entry)
{
    for (run_outcome outcome = RUN_PENDING; outcome <= RUN_DONE; outcome++)
        if (strcmp(text_in(stored, "outcome"), outcomes[outcome]) == 0)
            entry->making = outcome;
    entry->fingerprint = hash_in(stored, "fingerprint");
    entry->ranks = (int)fmax(0, fmin(number_in(stored, "ranks"), INT_MAX));
    entry->seconds = number_in(stored, "seconds");
    grn_error_set(&entry->failure, "%s", text_in(stored, "failure"));
    if (hash_in(stored, "judged_by") != entry->keys.judging || !entry->keys.judging)
        return;
    entry->aupr = number_in(stored, "aupr");
    entry->auroc = number_in(stored, "auroc");
    entry->is_directed = strcmp(text_in(stored, "mode"), "directed") == 0;
    entry->is_judged = !isnan(entry->aupr);
    entry->is_misjudged = !entry->is_judged && entry->failure.message[0];
}

receipt receipt_read(const sweep *all, const char *name, const char *result_path, run_keys keys)
{
    char text[RECEIPT_BYTES];
    FILE *file = fopen(path_in(all, name, ".json").text, "r");
    size_t size = file ? fread(text, 1, sizeof text, file) : 0;
    if (file)
        fclose(file);
    cJSON *stored = cJSON_ParseWithLength(text, size);
    receipt blank = {.keys = keys, .aupr = NAN, .auroc = NAN}, entry = blank;
    if (stored && hash_in(stored, "made_from") == keys.making)
        take_stored(stored, &entry);
    cJSON_Delete(stored);
    bool is_lost =
        entry.making >= RUN_NOT_CONVERGED && fingerprint_of(result_path) != entry.fingerprint;
    return is_lost ? blank : entry;
}

receipt receipt_of_run(const sweep *all, size_t index)
{
    const sweep_run *run = &all->plan.runs[index];
    return receipt_read(all, run->name, run->path, all->keys[index]);
}

static void add_hash(cJSON *stored, const char *key, uint64_t hash)
{
    char digits[17];
    snprintf(digits, sizeof digits, "%016" PRIx64, hash);
    cJSON_AddStringToObject(stored, key, digits);
}

static char *receipt_text(const receipt *entry)
{
    cJSON *stored = cJSON_CreateObject();
    cJSON_AddStringToObject(stored, "outcome", outcomes[entry->making]);
    add_hash(stored, "made_from", entry->keys.making);
    add_hash(stored, "judged_by", entry->keys.judging);
    add_hash(stored, "fingerprint", entry->fingerprint);
    cJSON_AddNumberToObject(stored, "ranks", entry->ranks);
    cJSON_AddNumberToObject(stored, "seconds", entry->seconds);
    cJSON_AddNumberToObject(stored, "aupr", entry->aupr);
    cJSON_AddNumberToObject(stored, "auroc", entry->auroc);
    cJSON_AddStringToObject(stored, "mode", entry->is_directed ? "directed" : "undirected");
    cJSON_AddStringToObject(stored, "failure", entry->failure.message);
    char *text = cJSON_Print(stored);
    cJSON_Delete(stored);
    return text;
}

grn_status receipt_write(const sweep *all, const char *name, const receipt *entry, grn_error *err)
{
    book_path path = path_in(all, name, ".json"), partial = path_in(all, name, ".partial");
    char *text = receipt_text(entry);
    FILE *file = text ? fopen(partial.text, "w") : NULL;
    bool is_written = file && fputs(text, file) >= 0;
    is_written = file && fclose(file) == 0 && is_written && rename(partial.text, path.text) == 0;
    free(text);
    if (is_written)
        return GRN_OK;
    grn_error_set(err, "%s: cannot write: %s", path.text, strerror(errno));
    unlink(partial.text);
    return GRN_ERR_SYSTEM;
}

grn_status books_lock(const sweep *all, const char *name, int operation, int *lock, grn_error *err)
{
    book_path path = path_in(all, name, ".lock");
    if ((*lock = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) < 0)
        return GRN_FAIL(err, GRN_ERR_SYSTEM, "%s: cannot write: %s", path.text, strerror(errno));
    if (flock(*lock, operation) == 0 || errno != EWOULDBLOCK)
        return GRN_OK;
    close(*lock);
    *lock = -1;
    return GRN_FAIL(err, GRN_ERR_SYSTEM, "%s: another job is running this sweep",
                    all->plan.config.output);
}

void books_unlock(int lock)
{
    if (lock >= 0)
        close(lock);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
