/* Finds a Matrix Market file in a folder, and the files beside it that name its rows and columns.
 * Cell Ranger, Parse, kallisto and GEO each name them differently, but all by a word for what they
 * hold. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "input/formats.h"
#include "output/output.h"

/* Hidden files are macOS's companions, and x.gz beside x is the same file. */
static bool is_own_file(DIR *folder, const char *name, const char *extension)
{
    char unpacked[NAME_MAX + 1];
    bool is_packed = path_has_extension(name, ".gz");
    snprintf(unpacked, sizeof unpacked, "%.*s", (int)strlen(name) - (is_packed ? 3 : 0), name);
    return *name != '.' && path_has_extension(unpacked, extension) &&
           !(is_packed && faccessat(dirfd(folder), unpacked, F_OK, 0) == 0);
}

grn_status market_find_matrix(const char *folder, char *matrix, grn_error *err)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: cannot open: %s", folder, strerror(errno));
    size_t n_found = 0;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (is_own_file(entries, entry->d_name, ".mtx") && n_found++ == 0)
            snprintf(matrix, PATH_MAX, "%s%s%s", folder, path_has_extension(folder, "/") ? "" : "/",
                     entry->d_name);
    bool is_zarr = faccessat(dirfd(entries), ".zgroup", F_OK, 0) == 0 ||
                   faccessat(dirfd(entries), "zarr.json", F_OK, 0) == 0;
    closedir(entries);
    if (n_found == 0 && is_zarr)
        return refuse_foreign(folder, ".zarr", err);
    if (n_found == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: this folder has no matrix.mtx; name the folder that does, such as "
                        "outs/filtered_feature_bc_matrix, or a file",
                        folder);
    if (n_found > 1)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: this folder has %zu matrices; name one, such as %s", folder, n_found,
                        matrix);
    return GRN_OK;
}

/* The first of each pair is the better sign. */
static const char *const words[] = {"feature", "gene", "barcode", "cell"};

/* The word that comes last, as in cells_x_genes.barcodes.txt, or -1. */
static int last_word(const char *name, const char **place)
{
    int last = -1;
    for (const char *at = name; *at; at++)
        for (int i = 0; i < 4; i++)
            if (strncasecmp(at, words[i], strlen(words[i])) == 0) {
                last = i;
                *place = at;
            }
    return last;
}

/* 0 for a file of another kind, 1 for one that may belong to another matrix, and more the more of
 * its name it shares with this one. */
static size_t kinship(const char *matrix, const char *name, bool of_genes)
{
    const char *place = name;
    int word = last_word(name, &place);
    if (word < 0 || (word < 2) != of_genes || strstr(place, ".names."))
        return 0;
    size_t n_before = (size_t)(place - name);
    while (n_before > 0 && strchr("._-", name[n_before - 1]))
        n_before--;
    if (strncmp(name, matrix, n_before) != 0 || (n_before > 0 && !strchr("._-m", matrix[n_before])))
        return 1;
    char tag[NAME_MAX + 1];
    const char *after = place + strcspn(place, "._-");
    snprintf(tag, sizeof tag, "%.*s.", (int)strcspn(after, "."), after);
    size_t by_tag = *after == '.' ? 1 : strstr(matrix, tag) ? 2 : 0;
    if (by_tag == 0 && !strstr(tag, "meta"))
        return 1;
    return 2 + 8 * n_before + 2 * by_tag + (word % 2 == 0);
}

grn_status market_find_names(const char *matrix, bool of_genes, char *path, grn_error *err)
{
    const char *slash = strrchr(matrix, '/'), *base = slash ? slash + 1 : matrix;
    snprintf(path, PATH_MAX, "%.*s.", (int)(base - matrix), matrix);
    DIR *entries = opendir(path);
    size_t best = 0, n_best = 0;
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        bool is_table = is_own_file(entries, name, ".tsv") || is_own_file(entries, name, ".txt") ||
                        is_own_file(entries, name, ".csv");
        size_t kin = is_table ? kinship(base, name, of_genes) : 0;
        n_best = kin > best ? 1 : n_best + (kin == best);
        if (kin > best)
            snprintf(path, PATH_MAX, "%.*s%s", (int)(base - matrix), matrix, name);
        best = kin > best ? kin : best;
    }
    if (entries)
        closedir(entries);
    /* A series may share one list of genes, but never its barcodes. */
    if (best > 1 && n_best > 1)
        return GRN_FAIL(
            err, GRN_ERR_INPUT,
            "%s: several files beside it could name its %s, such as %s; move the others", matrix,
            of_genes ? "genes" : "cells", path);
    if (best > 1 || (best == 1 && n_best == 1 && of_genes))
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT, "%s: %s.tsv is missing; it must lie beside the matrix",
                    matrix, of_genes ? "features" : "barcodes");
}
