/* An ordered list of names (genes, samples, labels) that can be searched in constant time. */
#ifndef GRAPNEL_NAMES_H
#define GRAPNEL_NAMES_H

#include <stddef.h>
#include <stdint.h>

#include "grapnel/error.h"

GRN_BEGIN_C

#define GRN_NOT_FOUND SIZE_MAX

/* Start from {0}. Names may repeat. */
typedef struct {
    size_t count;
    char *text; /* All names, each with its terminator. */
    size_t text_size, text_capacity;
    size_t *offsets, offset_capacity;
    uint32_t *slots; /* A hash table of each name's first occurrence. */
    size_t n_slots;
} grn_names;

/* Appends a copy of `length` bytes, or of those before a NUL among them. */
grn_status grn_names_add(grn_names *names, const char *name, size_t length, grn_error *err);
/* Appends all the names in `size` bytes, each with its terminator. Quicker than one by one. */
grn_status grn_names_add_all(grn_names *names, const char *text, size_t size, grn_error *err);
/* Makes adding quicker, until there are `count` names. */
grn_status grn_names_reserve(grn_names *names, size_t count, grn_error *err);
/* Appends each name of a list such as "A,B, C". */
grn_status grn_names_split(grn_names *names, const char *list, grn_error *err);
/* Borrowed until the next grn_names_add. */
static inline const char *grn_names_at(const grn_names *names, size_t index)
{
    return names->text + names->offsets[index];
}
/* The index of the first occurrence, or GRN_NOT_FOUND. */
size_t grn_names_find(const grn_names *names, const char *name, size_t length);
/* An exact match, or else the only one in another letter case, or GRN_NOT_FOUND. */
size_t grn_names_find_any_case(const grn_names *names, const char *name);
/* Fills order[0..count) with the indices in byte order of their names. */
void grn_names_sort(const grn_names *names, uint32_t *order);
/* An order for names that looks random, and does not depend on where they stand in a list. */
uint64_t grn_name_hash(const char *name, uint64_t seed);
void grn_names_free(grn_names *names);

typedef struct {
    char text[256];
} grn_name_examples;

/* The first few of `count` names, for a message: "A, B, C, ...". NULL indices mean 0, 1, 2... */
grn_name_examples grn_names_examples(const grn_names *names, const uint32_t *indices, size_t count);

GRN_END_C

#endif
