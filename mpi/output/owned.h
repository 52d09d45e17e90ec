/* A folder's list of the files that a command wrote there, with their checksums. Files with fixed
 * names may be replaced only while they are as the list says. Call these on rank 0. */
#ifndef OUTPUT_OWNED_H
#define OUTPUT_OWNED_H

#include "output/output.h"

/* Whether nothing is at the path, or else a file that the list vouches for. */
bool owned_or_absent(const char *list, const char *path);
/* Writes the list for outputs that have been committed. */
void owned_write(const output *files, size_t count, FILE *list);

#endif
