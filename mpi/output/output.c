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

/* The outputs that are under way, whose files go if the process is told to stop. */
enum { MOST_WATCHED = 256 };
static const output *volatile watched[MOST_WATCHED];

static void remove_files(const output *out)
{
    if (out->partial[0])
        unlink(out->partial);
    unlink(out->lock_path);
}

void output_abandon_all(void)
{
    for (size_t i = 0; i < MOST_WATCHED; i++)
        if (watched[i])
            remove_files(watched[i]);
}

static void remove_watched(int signal_number)
{
    output_abandon_all();
    raise(signal_number);
}

static void replace_watched(const output *old, const output *new)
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

/* mpirun pipes its own standard input to rank 0, so the parent's counts too. */
static bool is_read_as(const char *input, const struct stat *file)
{
    if (!input || (strcmp(input, "-") != 0 && strcmp(input, "/dev/stdin") != 0))
        return is_same_file(input, file);
    char parents[32];
    snprintf(parents, sizeof parents, "/proc/%d/fd/0", getppid());
    return is_same_file("/dev/stdin", file) || is_same_file(parents, file);
}

static bool is_an_input(const options *values, const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    for (size_t i = 0; i < values->n_operands; i++)
        if (is_read_as(values->operands[i], &file))
            return true;
    for (const option *row = option_table; row < option_table + option_count; row++)
        if (row->kind == OPTION_INPUT &&
            is_read_as(*(const char *const *)option_value(values, row), &file))
            return true;
    return false;
}

static grn_status would_replace(const char *path, grn_error *err)
{
    return GRN_FAIL(err, GRN_ERR_USAGE, "%s: the output would replace an input", path);
}

grn_status output_spare(const char *input, grn_error *err)
{
    struct stat file;
    if (stat(input, &file) != 0)
        return GRN_OK;
    for (size_t i = 0; i < MOST_WATCHED; i++)
        if (watched[i] && is_same_file(watched[i]->final, &file))
            return would_replace(input, err);
    return GRN_OK;
}

static int create_file(const char *path, int flags)
{
    return open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC | flags, 0666);
}

/* The lock dies with its process, so what a killed job left behind is simply taken over. It is on
 * a file of its own, since on NFS it would block the locks that MPI-IO takes as it writes. */
static grn_status take_lock(output *out, bool *was_left, grn_error *err)
{
    *was_left = access(out->lock_path, F_OK) == 0;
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
    replace_watched(NULL, out);
    return GRN_OK;
}

/* NAME.partial, then NAME.partial1 to NAME.partial9. */
static bool name_partial(const output *out, char turn, char *name)
{
    int stem = (int)(strlen(out->lock_path) - strlen(".lock"));
    snprintf(name, PATH_MAX, "%.*s%.*s", stem, out->lock_path, turn != '0', &turn);
    return turn >= '0' && turn <= '9';
}

/* The lock holds the turn that its job took. Only the file so named is a killed job's: any other
 * is the user's, such as half a download. */
static grn_status open_partial(const options *values, output *out, grn_error *err)
{
    char name[PATH_MAX];
    errno = ENAMETOOLONG;
    if (snprintf(out->lock_path, PATH_MAX, "%s.partial.lock", out->final) >= PATH_MAX)
        return cannot_write(out, err);
    if (is_an_input(values, out->lock_path))
        return would_replace(out->lock_path, err);
    bool was_left;
    GRN_OR_RETURN(take_lock(out, &was_left, err));
    char left[2] = "0";
    if (was_left && pread(out->lock, left, 1, 0) >= 0 && name_partial(out, *left, name) &&
        !is_an_input(values, name))
        unlink(name);
    for (char turn = '0'; name_partial(out, turn, name); turn++) {
        out->descriptor = create_file(name, O_EXCL);
        if (out->descriptor >= 0) {
            out->is_open = true;
            memcpy(out->partial, name, sizeof name);
            return pwrite(out->lock, &turn, 1, 0) == 1 ? GRN_OK : cannot_write(out, err);
        }
        if (errno != EEXIST)
            break;
    }
    return cannot_write(out, err);
}

static grn_status open_on_root(const options *values, output *out, grn_error *err)
{
    struct stat present;
    bool to_stdout = strcmp(out->path, "-") == 0 || strcmp(out->path, "/dev/stdout") == 0;
    bool exists = !to_stdout && stat(out->path, &present) == 0;
    if (is_an_input(values, to_stdout ? "/dev/stdout" : out->path))
        return would_replace(out->path, err);
    if (to_stdout || (exists && !S_ISREG(present.st_mode))) {
        out->descriptor = to_stdout ? dup(STDOUT_FILENO) : open(out->path, O_WRONLY | O_CLOEXEC);
        out->is_open = out->descriptor >= 0;
        return out->is_open ? GRN_OK : cannot_write(out, err);
    }
    if (!exists) {
        snprintf(out->final, PATH_MAX, "%s", out->path);
        return open_partial(values, out, err);
    }
    /* Follow a link, respect a read-only file, and keep the permissions that the user chose. */
    if (!realpath(out->path, out->final) || access(out->final, W_OK) != 0)
        return cannot_write(out, err);
    GRN_OR_RETURN(open_partial(values, out, err));
    fchmod(out->descriptor, present.st_mode & 0777);
    return GRN_OK;
}

grn_status output_begin(job *run, const char *path, output *out, grn_error *err)
{
    *out = (output){.path = path, .began = clock_seconds()};
    JOB_OR_RETURN(run, job_is_root(run) ? open_on_root(&run->options, out, err) : GRN_OK);
    team_broadcast(&run->team, out->partial, sizeof out->partial, 0);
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
            clock_seconds() - out->began > fmin(QUICK_SECONDS, run->options.checkpoint_every));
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
        replace_watched(out, NULL);
        remove_files(out);
        close(out->lock);
    }
    out->stream = NULL;
    out->is_open = out->is_locked = false;
}
