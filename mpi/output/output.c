#include "output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

bool path_has_extension(const char *path, const char *extension)
{
    size_t length = strlen(path), tail = strlen(extension);
    return length >= tail && strcasecmp(path + length - tail, extension) == 0;
}

bool path_is_hdf5(const char *path)
{
    return path_has_extension(path, ".h5") || path_has_extension(path, ".hdf5");
}

char path_separator(const char *path)
{
    return path_has_extension(path, ".csv") || path_has_extension(path, ".csv.gz") ? ',' : '\t';
}

grn_status path_make_folder(const char *folder, grn_error *err)
{
    char path[PATH_MAX];
    for (size_t end = 1; end <= strlen(folder); end++) {
        if (folder[end] != '/' && folder[end] != '\0')
            continue;
        snprintf(path, sizeof path, "%.*s", (int)end, folder);
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return GRN_FAIL(err, GRN_ERR_SYSTEM, "%s: cannot make the folder: %s", path,
                            strerror(errno));
    }
    return GRN_OK;
}

/* The files to remove if the process is told to stop. */
enum { MOST_WATCHED = 32 };
static const char *volatile watched[MOST_WATCHED];

void output_abandon_all(void)
{
    for (size_t i = 0; i < MOST_WATCHED; i++)
        if (watched[i])
            unlink(watched[i]);
}

static void remove_watched(int signal_number)
{
    output_abandon_all();
    raise(signal_number);
}

static void replace_watched(const char *old, const char *new)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction present,
            wanted = {.sa_handler = remove_watched, .sa_flags = (int)SA_RESETHAND};
        if (sigaction(signals[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(signals[i], &wanted, NULL);
    }
    for (size_t i = 0; i < MOST_WATCHED; i++) {
        if (watched[i] == old) {
            watched[i] = new;
            return;
        }
    }
}

static grn_status cannot_write(const output *out, grn_error *err)
{
    return GRN_FAIL(err, GRN_ERR_SYSTEM, "%s: cannot write: %s", out->path,
                    strerror(errno ? errno : EIO));
}

static bool is_same_file(const char *path, const struct stat *file)
{
    struct stat other;
    return path && stat(path, &other) == 0 && other.st_dev == file->st_dev &&
           other.st_ino == file->st_ino;
}

static bool is_an_input(const options *values, const struct stat *file)
{
    for (size_t i = 0; i < values->n_operands; i++)
        if (is_same_file(values->operands[i], file))
            return true;
    for (const option *row = option_table; row < option_table + option_count; row++)
        if (row->kind == OPTION_INPUT &&
            is_same_file(*(const char *const *)option_value(values, row), file))
            return true;
    return false;
}

static int create_file(const char *path, int flags)
{
    return open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | flags, 0666);
}

/* The lock dies with its process, so what a killed job left behind is simply taken over. It is on
 * a file of its own, since on NFS it would block the locks that MPI-IO takes as it writes. */
static grn_status take_lock(output *out, grn_error *err)
{
    errno = ENAMETOOLONG;
    if (snprintf(out->lock_path, PATH_MAX, "%s.partial.lock", out->final) >= PATH_MAX)
        return cannot_write(out, err);
    out->lock = create_file(out->lock_path, 0);
    if (out->lock < 0)
        return cannot_write(out, err);
    struct stat opened;
    if ((flock(out->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
        fstat(out->lock, &opened) != 0 || !is_same_file(out->lock_path, &opened)) {
        close(out->lock);
        return GRN_FAIL(err, GRN_ERR_SYSTEM, "%s: another job is writing this output", out->path);
    }
    out->is_locked = true;
    return GRN_OK;
}

static grn_status open_partial(output *out, grn_error *err)
{
    GRN_OR_RETURN(take_lock(out, err));
    memcpy(out->partial, out->lock_path, strlen(out->lock_path) - strlen(".lock"));
    replace_watched(NULL, out->partial);
    replace_watched(NULL, out->lock_path);
    out->descriptor = create_file(out->partial, O_TRUNC);
    out->is_open = out->descriptor >= 0;
    return out->is_open ? GRN_OK : cannot_write(out, err);
}

static grn_status open_on_root(const options *values, output *out, grn_error *err)
{
    struct stat present;
    bool to_stdout = strcmp(out->path, "-") == 0 || strcmp(out->path, "/dev/stdout") == 0;
    bool exists = !to_stdout && stat(out->path, &present) == 0;
    if (to_stdout || (exists && !S_ISREG(present.st_mode))) {
        out->descriptor = to_stdout ? dup(STDOUT_FILENO) : open(out->path, O_WRONLY | O_CLOEXEC);
        out->is_open = out->descriptor >= 0;
        return out->is_open ? GRN_OK : cannot_write(out, err);
    }
    if (!exists) {
        snprintf(out->final, PATH_MAX, "%s", out->path);
        return open_partial(out, err);
    }
    if (is_an_input(values, &present))
        return GRN_FAIL(err, GRN_ERR_USAGE, "%s: the output would replace an input", out->path);
    /* Follow a link, respect a read-only file, and keep the permissions that the user chose. */
    if (!realpath(out->path, out->final) || access(out->final, W_OK) != 0)
        return cannot_write(out, err);
    GRN_OR_RETURN(open_partial(out, err));
    fchmod(out->descriptor, present.st_mode & 0777);
    return GRN_OK;
}

grn_status output_begin(job *run, const char *path, output *out, grn_error *err)
{
    *out = (output){.path = path, .began = MPI_Wtime()};
    JOB_OR_RETURN(run, job_is_root(run) ? open_on_root(&run->options, out, err) : GRN_OK);
    broadcast_bytes(out->partial, sizeof out->partial, 0, run->team.all);
    return GRN_OK;
}

static ssize_t write_gzip(void *file, const char *bytes, size_t size)
{
    return (ssize_t)gzfwrite(bytes, 1, size, file);
}

static int close_gzip(void *file)
{
    return gzclose(file) == Z_OK ? 0 : EOF;
}

static FILE *open_stream(const output *out)
{
    int copy = dup(out->descriptor);
    if (!path_has_extension(out->path, ".gz"))
        return fdopen(copy, "w");
    gzFile file = gzdopen(copy, "wb1");
    cookie_io_functions_t functions = {.write = write_gzip, .close = close_gzip};
    return file ? fopencookie(file, "w", functions) : NULL;
}

grn_status output_stream(output *out, FILE **stream, grn_error *err)
{
    if (!out->stream)
        out->stream = open_stream(out);
    *stream = out->stream;
    return out->stream ? GRN_OK : cannot_write(out, err);
}

/* A result must be on the disk before it replaces a checkpoint or much work. A quick job is
 * cheaper to run again than to wait for. */
static bool is_worth_syncing(const job *run, const output *out)
{
    enum { QUICK_SECONDS = 20 };
    return out->partial[0] &&
           (run->options.resume ||
            MPI_Wtime() - out->began > fmin(QUICK_SECONDS, run->options.checkpoint_every));
}

static grn_status commit_on_root(const job *run, output *out, grn_error *err)
{
    if (out->stream) {
        bool failed = ferror(out->stream);
        failed |= fclose(out->stream) != 0;
        out->stream = NULL;
        if (failed)
            return cannot_write(out, err);
    }
    if (is_worth_syncing(run, out) && fdatasync(out->descriptor) != 0 && errno != EINVAL)
        return cannot_write(out, err);
    if (out->partial[0] && rename(out->partial, out->final) != 0)
        return cannot_write(out, err);
    replace_watched(out->partial, NULL);
    out->partial[0] = '\0';
    output_discard(out);
    return GRN_OK;
}

grn_status output_commit(job *run, output *out, grn_error *err)
{
    return team_agree(&run->team, job_is_root(run) ? commit_on_root(run, out, err) : GRN_OK, err);
}

void output_discard(output *out)
{
    if (out->stream)
        fclose(out->stream);
    if (out->is_open)
        close(out->descriptor);
    if (out->is_locked) {
        replace_watched(out->partial, NULL);
        replace_watched(out->lock_path, NULL);
        if (out->partial[0])
            unlink(out->partial);
        unlink(out->lock_path);
        close(out->lock);
    }
    out->stream = NULL;
    out->is_open = out->is_locked = false;
}
