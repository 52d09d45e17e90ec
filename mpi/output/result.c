#include "output/result.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/pool.h"
#include "core/sizes.h"
#include "parallel/ranks.h"

/* Passes on an HDF5 identifier or status, noting a failure. HDF5 refuses the negative identifier
 * that a failure leaves, so a chain of calls needs one check at its end. */
static hid_t checked(result *file, hid_t outcome)
{
    if (outcome < 0 && !file->failed) {
        file->failed = true;
        file->cause = errno;
    }
    return outcome;
}

static grn_status agree_on_file(job *run, const result *file, grn_error *err)
{
    grn_status status = GRN_OK;
    if (file->failed)
        status = GRN_FAIL(err, GRN_ERR_SYSTEM, "%s: cannot write: %s", file->out->path,
                          file->cause ? strerror(file->cause) : "HDF5 failed");
    return team_agree(&run->team, status, err);
}

static hid_t text_type(void)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

/* Space is set aside but not filled, so that other ranks can write into it. */
static hid_t create_dataset(result *file, const char *name, hid_t type, int n_dims,
                            const hsize_t *dims)
{
    hid_t space = H5Screate_simple(n_dims, dims, NULL);
    hid_t links = H5Pcreate(H5P_LINK_CREATE), layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    H5Pset_obj_track_times(layout, false);
    H5Pset_alloc_time(layout, H5D_ALLOC_TIME_EARLY);
    hid_t dataset =
        checked(file, H5Dcreate2(file->file, name, type, space, links, layout, H5P_DEFAULT));
    H5Pclose(layout);
    H5Pclose(links);
    H5Sclose(space);
    return dataset;
}

void result_write_array(result *file, const char *name, hid_t type, int n_dims, const hsize_t *dims,
                        const void *data)
{
    if (file->file <= 0)
        return;
    hid_t dataset = create_dataset(file, name, type, n_dims, dims);
    if (data)
        checked(file, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    checked(file, H5Dclose(dataset));
}

void result_write_names(result *file, const char *name, const grn_names *names)
{
    if (file->file <= 0)
        return;
    const char **pointers = calloc(names->count + 1, sizeof *pointers);
    if (!pointers) {
        checked(file, -1);
        return;
    }
    for (size_t i = 0; i < names->count; i++)
        pointers[i] = grn_names_at(names, i);
    hid_t type = text_type();
    result_write_array(file, name, type, 1, (hsize_t[]){names->count}, pointers);
    H5Tclose(type);
    free(pointers);
}

grn_status result_create(job *run, output *out, const grn_names *genes, result *file,
                         grn_error *err)
{
    *file = (result){.out = out};
    if (!out->partial[0])
        return GRN_FAIL(err, GRN_ERR_USAGE, "%s: HDF5 needs a regular file", out->path);
    if (job_is_root(run)) {
        errno = 0;
        file->file =
            checked(file, H5Fcreate(out->partial, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
        result_write_names(file, "genes", genes);
    }
    return agree_on_file(run, file, err);
}

void result_close(result *file)
{
    if (file->file > 0)
        checked(file, H5Fclose(file->file));
    file->file = 0;
}

static void write_strip(result *file, hid_t dataset, hid_t type, span rows, size_t n_columns,
                        const void *strip)
{
    hsize_t start[] = {rows.begin, 0}, shape[] = {rows.end - rows.begin, n_columns};
    hid_t in_file = H5Dget_space(dataset), in_memory = H5Screate_simple(2, shape, NULL);
    checked(file, H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, shape, NULL));
    errno = 0;
    checked(file, H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT, strip));
    H5Sclose(in_memory);
    H5Sclose(in_file);
}

/* Where a matrix lies in the file. */
typedef struct {
    uint64_t offset, row_bytes;
} matrix_place;

typedef struct {
    const result_matrices *matrices;
    size_t height;
    void *strips[RESULT_MOST_MATRICES];
    matrix_place places[RESULT_MOST_MATRICES];
} strip_writer;

/* Fills the strip that follows `rows`; false if this rank has no more. */
static bool fill_next(const strip_writer *writer, span *rows)
{
    const result_matrices *matrices = writer->matrices;
    size_t boundary = (rows->end / writer->height + 1) * writer->height;
    *rows = (span){rows->end, size_min(boundary, matrices->mine.end)};
    if (rows->begin < rows->end)
        matrices->fill(matrices->source, *rows, writer->strips);
    return rows->begin < rows->end;
}

/* Opening and closing the datasets is collective when `handle` is a parallel file. */
static void write_my_rows(result *file, hid_t handle, const strip_writer *writer)
{
    const result_matrices *matrices = writer->matrices;
    hid_t datasets[RESULT_MOST_MATRICES];
    for (size_t i = 0; i < matrices->n_matrices; i++)
        datasets[i] = checked(file, H5Dopen2(handle, matrices->names[i], H5P_DEFAULT));
    for (span rows = {.end = matrices->mine.begin}; !file->failed && fill_next(writer, &rows);)
        for (size_t i = 0; i < matrices->n_matrices; i++)
            write_strip(file, datasets[i], matrices->types[i], rows, matrices->n_columns,
                        writer->strips[i]);
    for (size_t i = 0; i < matrices->n_matrices; i++)
        checked(file, H5Dclose(datasets[i]));
}

static void write_at(result *file, int descriptor, const char *data, size_t bytes, uint64_t offset)
{
    for (size_t done = 0; done < bytes && !file->failed;)
        done += (size_t)checked(
            file, pwrite(descriptor, data + done, bytes - done, (off_t)(offset + done)));
}

/* Threads may not call HDF5 side by side, so they write straight into the room that it set aside.
 */
static void write_from_threads(const job *run, result *file, const strip_writer *writer)
{
    int descriptor = file->out->descriptor;
    team_broadcast(&run->team, &descriptor, sizeof descriptor, 0);
    for (span rows = {.end = writer->matrices->mine.begin};
         !file->failed && fill_next(writer, &rows);)
        for (size_t i = 0; i < writer->matrices->n_matrices; i++) {
            matrix_place place = writer->places[i];
            write_at(file, descriptor, writer->strips[i], (rows.end - rows.begin) * place.row_bytes,
                     place.offset + rows.begin * place.row_bytes);
        }
}

/* MPI-IO reports a full disk poorly or not at all, so the room is claimed first. */
static void claim_room(result *file)
{
    hsize_t size = 0;
    checked(file, H5Fflush(file->file, H5F_SCOPE_LOCAL));
    checked(file, H5Fget_filesize(file->file, &size));
    if (fallocate(file->out->descriptor, 0, 0, (off_t)size) != 0 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        checked(file, -1);
}

/* Open MPI 4 overruns a buffer on a long path, and MPICH takes a colon for the end of a prefix. */
static bool suits_mpi_io(const char *path)
{
    return strlen(path) < 200 && !strchr(path, ':');
}

/* The MPI driver cannot write names, so the file is handed over and taken back. Where that driver
 * cannot be used, the ranks take turns. */
static grn_status write_in_parallel(job *run, result *file, const strip_writer *writer,
                                    grn_error *err)
{
    result_close(file);
    GRN_OR_RETURN(agree_on_file(run, file, err));
    bool together = suits_mpi_io(file->out->partial);
    for (int turn = 0; turn < (together ? 1 : run->team.size); turn++) {
        bool is_my_turn = together || turn == run->team.rank;
        hid_t access = H5Pcreate(H5P_FILE_ACCESS);
        if (together)
            H5Pset_fapl_mpio(access, links_of(&run->team)->all, MPI_INFO_NULL);
        hid_t handle =
            is_my_turn ? checked(file, H5Fopen(file->out->partial, H5F_ACC_RDWR, access)) : 0;
        H5Pclose(access);
        GRN_OR_RETURN(agree_on_file(run, file, err));
        if (is_my_turn) {
            write_my_rows(file, handle, writer);
            checked(file, H5Fclose(handle));
        }
        GRN_OR_RETURN(agree_on_file(run, file, err));
    }
    if (job_is_root(run))
        file->file = checked(file, H5Fopen(file->out->partial, H5F_ACC_RDWR, H5P_DEFAULT));
    return GRN_OK;
}

static void make_matrices(result *file, const result_matrices *matrices, matrix_place *places)
{
    for (size_t i = 0; i < matrices->n_matrices; i++) {
        hid_t dataset = create_dataset(file, matrices->names[i], matrices->types[i], 2,
                                       (hsize_t[]){matrices->n_rows, matrices->n_columns});
        places[i] = (matrix_place){H5Dget_offset(dataset),
                                   matrices->n_columns * H5Tget_size(matrices->types[i])};
        checked(file, H5Dclose(dataset));
    }
    claim_room(file);
}

grn_status result_write_matrices(job *run, result *file, const result_matrices *matrices,
                                 grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    strip_writer writer = {matrices, .height = 1 + (1 << 18) / (matrices->n_columns + 1)};
    if (job_is_root(run))
        make_matrices(file, matrices, writer.places);
    GRN_OR_RETURN(agree_on_file(run, file, err));
    team_broadcast(&run->team, writer.places, sizeof writer.places, 0);
    for (size_t i = 0; i < matrices->n_matrices; i++)
        writer.strips[i] = grn_pool_alloc(&pool, writer.height, writer.places[i].row_bytes);
    JOB_OR_CLEANUP(run, grn_pool_status(&pool, err));
    if (run->team.is_one_process)
        write_from_threads(run, file, &writer);
    else
        GRN_OR_CLEANUP(write_in_parallel(run, file, &writer, err));
    status = agree_on_file(run, file, err);
cleanup:
    grn_pool_free(&pool);
    return status;
}

static void write_attribute(result *file, const char *name, hid_t type, const void *value)
{
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(file->file, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    checked(file, H5Awrite(attribute, type, value));
    H5Aclose(attribute);
    H5Sclose(space);
}

static void write_record(result *file, const cJSON *record)
{
    hid_t text = text_type();
    for (const cJSON *item = record->child; item; item = item->next) {
        if (cJSON_IsString(item)) {
            write_attribute(file, item->string, text, &item->valuestring);
        } else if (cJSON_IsNumber(item)) {
            write_attribute(file, item->string, H5T_NATIVE_DOUBLE, &item->valuedouble);
        } else {
            int64_t count =
                cJSON_IsRaw(item) ? strtoll(item->valuestring, NULL, 10) : cJSON_IsTrue(item);
            write_attribute(file, item->string, H5T_NATIVE_INT64, &count);
        }
    }
    H5Tclose(text);
}

grn_status result_finish(job *run, result *file, grn_error *err)
{
    job_phase(run, NULL);
    job_record_count(run, "format_version", RESULT_FORMAT_VERSION);
    if (file->file > 0)
        write_record(file, host_of(run)->record);
    result_write_names(file, "notes", &host_of(run)->kept_notes);
    result_write_names(file, "warnings", &host_of(run)->kept_warnings);
    result_close(file);
    return agree_on_file(run, file, err);
}
