#include "output/owned.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

typedef struct {
    char text[NAME_MAX + 24];
} entry;

static entry entry_of(const char *path)
{
    char block[1 << 16];
    uint64_t hash = 0;
    FILE *file = fopen(path, "rb");
    for (size_t got = sizeof block; file && got == sizeof block;) {
        got = fread(block, 1, sizeof block, file);
        hash = XXH3_64bits_withSeed(block, got, hash);
    }
    if (file)
        fclose(file);
    entry made;
    snprintf(made.text, sizeof made.text, "%016" PRIx64 " %s\n", hash, basename(path));
    return made;
}

bool owned_or_absent(const char *list, const char *path)
{
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode))
        return true;
    FILE *entries = fopen(list, "r");
    if (!entries)
        return false;
    entry wanted = entry_of(path), listed;
    bool found = false;
    while (!found && fgets(listed.text, sizeof listed.text, entries))
        found = strcmp(listed.text, wanted.text) == 0;
    fclose(entries);
    return found;
}

void owned_write(const output *files, size_t count, FILE *list)
{
    for (size_t i = 0; i < count; i++)
        if (files[i].final[0])
            fputs(entry_of(files[i].path).text, list);
}
