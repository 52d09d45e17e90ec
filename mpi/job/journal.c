/* Journals on disk. Each rank appends checksummed records to a file of its own, and a record cut
 * short by a kill is just absent. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "job/checkpoint.h"

/* As stored, before each payload. */
typedef struct {
    uint64_t begin, end, bytes, checksum;
    uint64_t header_checksum;
} record_header;

typedef struct {
    char text[PATH_MAX + NAME_MAX + 2];
} file_path;

static file_path path_of(const journal *log, const char *name)
{
    file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", log->folder, name);
    return path;
}

static uint64_t checksum_of(const record_header *header)
{
    return XXH3_64bits(header, offsetof(record_header, header_checksum));
}

typedef struct {
    char text[48];
} file_stem;

static file_stem stem_of(const journal *log)
{
    file_stem stem;
    uint64_t seed = log->is_cache ? CHECKPOINT_FORMAT_VERSION : checkpoint_key(log->run);
    snprintf(stem.text, sizeof stem.text, "%.24s-%016" PRIx64 "-", log->name,
             XXH3_64bits_withSeed(&log->key, sizeof log->key, seed));
    return stem;
}

static grn_status scan_file(journal *log, const char *name, grn_error *err)
{
    file_path path = path_of(log, name);
    GRN_OR_RETURN(grn_names_add(&log->files, name, SIZE_MAX, err));
    int file = open(path.text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return GRN_FAIL(err, GRN_ERR_SYSTEM, "%s: %s", path.text, strerror(errno));
    grn_status status = GRN_OK;
    uint64_t size = (uint64_t)lseek(file, 0, SEEK_END), offset = 0;
    for (record_header header; pread(file, &header, sizeof header, (off_t)offset) == sizeof header;
         offset += header.bytes) {
        offset += sizeof header;
        if (header.header_checksum != checksum_of(&header))
            GRN_OR_CLEANUP(checkpoint_damaged(path.text, err));
        if (offset + header.bytes > size)
            break;
        GRN_OR_CLEANUP(grn_reserve(&log->records, &log->capacity, log->n_records + 1,
                                   sizeof *log->records, err));
        log->records[log->n_records++] = (journal_record){{header.begin, header.end},
                                                          header.bytes,
                                                          header.checksum,
                                                          log->files.count - 1,
                                                          offset};
    }
cleanup:
    close(file);
    return status;
}

static int by_first_unit(const void *a, const void *b)
{
    size_t left = ((const journal_record *)a)->units.begin;
    size_t right = ((const journal_record *)b)->units.begin;
    return (left > right) - (left < right);
}

static grn_status scan_folder(journal *log, grn_error *err)
{
    char wanted[NAME_MAX];
    int length = snprintf(wanted, sizeof wanted, "%s%016" PRIx64, stem_of(log).text,
                          log->run->store->attempt);
    if (log->run->options.resume || log->is_cache)
        length = (int)strlen(stem_of(log).text);
    DIR *folder = opendir(log->folder);
    if (!folder)
        return GRN_OK;
    grn_status status = GRN_OK;
    for (struct dirent *entry; status == GRN_OK && (entry = readdir(folder));)
        if (strncmp(entry->d_name, wanted, (size_t)length) == 0)
            status = scan_file(log, entry->d_name, err);
    closedir(folder);
    if (log->n_records > 0)
        qsort(log->records, log->n_records, sizeof *log->records, by_first_unit);
    return status;
}

grn_status journal_files_scan(journal *log, grn_error *err)
{
    job *run = log->run;
    /* Other nodes see what is synced; on one node, what is flushed. */
    JOB_OR_RETURN(run, run->team.n_nodes > 1 ? journal_sync(log, err) : GRN_OK);
    log->n_records = 0;
    grn_names_free(&log->files);
    JOB_OR_RETURN(run, job_is_root(run) ? scan_folder(log, err) : GRN_OK);
    team_broadcast(&run->team, &log->n_records, sizeof log->n_records, 0);
    if (log->n_records == 0)
        return GRN_OK;
    JOB_OR_RETURN(
        run, grn_reserve(&log->records, &log->capacity, log->n_records, sizeof *log->records, err));
    team_broadcast(&run->team, log->records, log->n_records * sizeof *log->records, 0);
    return team_broadcast_names(&run->team, &log->files, err);
}

grn_status journal_files_read(journal *log, const journal_record *record, const void **payload,
                              grn_error *err)
{
    file_path path = path_of(log, grn_names_at(&log->files, record->file));
    GRN_OR_RETURN(grn_reserve(&log->buffer, &log->buffer_size, record->bytes + 1, 1, err));
    FILE *file = fopen(path.text, "rb");
    if (!file)
        return GRN_FAIL(err, GRN_ERR_SYSTEM, "%s: %s", path.text, strerror(errno));
    bool is_whole = fseeko(file, (off_t)record->offset, SEEK_SET) == 0 &&
                    fread(log->buffer, 1, record->bytes, file) == record->bytes &&
                    XXH3_64bits(log->buffer, record->bytes) == record->checksum;
    fclose(file);
    *payload = log->buffer;
    return is_whole ? GRN_OK : checkpoint_damaged(path.text, err);
}

static grn_status cannot_write(const journal *log, grn_error *err)
{
    return GRN_FAIL(err, GRN_ERR_SYSTEM, "%s: cannot write the %s: %s", log->folder,
                    log->is_cache ? "cache" : "checkpoint", strerror(errno));
}

static grn_status open_own(journal *log, grn_error *err)
{
    if (!log->is_cache)
        GRN_OR_RETURN(checkpoint_make_folder(log->run, err));
    else if (mkdir(log->folder, 0777) != 0 && errno != EEXIST)
        return cannot_write(log, err);
    char name[NAME_MAX];
    snprintf(name, sizeof name, "%s%016" PRIx64 "-%d", stem_of(log).text, log->run->store->attempt,
             log->run->team.rank);
    log->own = fopen(path_of(log, name).text, "ab");
    return log->own ? GRN_OK : cannot_write(log, err);
}

grn_status journal_files_add(journal *log, span units, const void *payload, size_t bytes,
                             grn_error *err)
{
    if (!log->own)
        GRN_OR_RETURN(open_own(log, err));
    record_header header = {units.begin, units.end, bytes, XXH3_64bits(payload, bytes), 0};
    header.header_checksum = checksum_of(&header);
    if (fwrite(&header, sizeof header, 1, log->own) != 1 ||
        (bytes > 0 && fwrite(payload, 1, bytes, log->own) != bytes) || fflush(log->own) != 0)
        return cannot_write(log, err);
    return GRN_OK;
}

grn_status journal_files_sync(journal *log, grn_error *err)
{
    return fdatasync(fileno(log->own)) == 0 ? GRN_OK : cannot_write(log, err);
}

void journal_files_remove(const journal *log)
{
    DIR *folder = opendir(log->folder);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (strncmp(entry->d_name, stem_of(log).text, strlen(stem_of(log).text)) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

void journal_files_close(journal *log)
{
    fclose(log->own);
}
