#include "input/file.h"

#include <errno.h>
#include <hdf5.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "output/output.h"

typedef struct {
    const char *path;
    gzFile file;
} stream;

static grn_status read_stream(void *state, char *bytes, size_t room, size_t *count, grn_error *err)
{
    const stream *from = state;
    int got = gzread(from->file, bytes, (unsigned)room), code;
    gzerror(from->file, &code);
    if (code == Z_ERRNO)
        return GRN_FAIL(err, GRN_ERR_SYSTEM, "%s: cannot read: %s", from->path, strerror(errno));
    if (code != Z_OK)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the gzip data is %s; copy or download it again",
                        from->path, code == Z_BUF_ERROR ? "truncated" : "corrupt");
    *count = (size_t)got;
    return GRN_OK;
}

static void close_stream(void *state)
{
    gzclose(((stream *)state)->file);
    free(state);
}

grn_status input_open_text(const char *path, grn_text_shape shape, grn_records *records,
                           grn_error *err)
{
    *records = (grn_records){0};
    GRN_OR_RETURN(output_spare(path, err));
    stream *from = malloc(sizeof *from);
    if (!from)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "%s: out of memory", path);
    bool is_stdin = strcmp(path, "-") == 0;
    *from = (stream){is_stdin ? "standard input" : path,
                     is_stdin ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rb")};
    if (!from->file) {
        grn_error_set(err, "%s: cannot open: %s", from->path, strerror(errno));
        free(from);
        return GRN_ERR_INPUT;
    }
    gzbuffer(from->file, 1 << 16);
    return grn_records_open(records, (grn_source){from->path, read_stream, close_stream, from},
                            shape, err);
}

bool input_is_file(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

bool input_is_hdf5(const char *path)
{
    return input_is_file(path) && H5Fis_hdf5(path) > 0;
}
