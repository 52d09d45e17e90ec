#include "grapnel/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <xxhash.h>

#include "core/pool.h"
#include "core/sizes.h"

/* An index needs only the bits of a slot that the mask has. The others keep some of the hash, which
 * spares most comparisons. */
static uint32_t mask_of(const grn_names *names)
{
    return (uint32_t)(names->n_slots - 1);
}

static uint32_t tag_of(const grn_names *names, uint64_t hash)
{
    return (uint32_t)(hash >> 32) & ~mask_of(names);
}

/* The slot that holds the name, or the empty one where it belongs. */
static uint32_t *slot_of(const grn_names *names, const char *name, size_t length, uint64_t hash)
{
    uint32_t mask = mask_of(names), tag = tag_of(names, hash);
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        if (names->slots[at] == 0)
            return &names->slots[at];
        if ((names->slots[at] & ~mask) != tag)
            continue;
        const char *held = grn_names_at(names, (names->slots[at] & mask) - 1);
        if (strncmp(held, name, length) == 0 && held[length] == '\0')
            return &names->slots[at];
    }
}

static size_t length_at(const grn_names *names, size_t index)
{
    size_t end = index + 1 < names->count ? names->offsets[index + 1] : names->text_size;
    return end - names->offsets[index] - 1;
}

/* A few at a time, so that their slots are fetched together. */
static void index_names(grn_names *names, size_t first)
{
    enum { AT_ONCE = 32 };
    for (; first < names->count; first += AT_ONCE) {
        uint64_t hashes[AT_ONCE];
        size_t count = size_min(AT_ONCE, names->count - first);
        for (size_t i = 0; i < count; i++) {
            hashes[i] = XXH64(grn_names_at(names, first + i), length_at(names, first + i), 0);
            __builtin_prefetch(&names->slots[hashes[i] & mask_of(names)], 1);
        }
        for (size_t i = 0; i < count; i++) {
            uint32_t *slot = slot_of(names, grn_names_at(names, first + i),
                                     length_at(names, first + i), hashes[i]);
            if (*slot == 0)
                *slot = tag_of(names, hashes[i]) | (uint32_t)(first + i + 1);
        }
    }
}

grn_status grn_names_reserve(grn_names *names, size_t count, grn_error *err)
{
    GRN_OR_RETURN(
        grn_reserve(&names->offsets, &names->offset_capacity, count, sizeof *names->offsets, err));
    if (2 * count <= names->n_slots)
        return GRN_OK;
    size_t n_slots = size_max(64, 4 * names->n_slots);
    while (n_slots < 2 * count)
        n_slots *= 2;
    uint32_t *slots = count < 1 << 30 ? calloc(n_slots, sizeof *slots) : NULL;
    if (!slots)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "no memory to index %zu names", count);
    free(names->slots);
    names->slots = slots;
    names->n_slots = n_slots;
    index_names(names, 0);
    return GRN_OK;
}

/* The last of the `count` names has `length` bytes up to its end, and needs no terminator. */
static grn_status append(grn_names *names, const char *text, size_t length, size_t count,
                         grn_error *err)
{
    size_t first = names->count, at = names->text_size;
    GRN_OR_RETURN(grn_names_reserve(names, first + count, err));
    GRN_OR_RETURN(grn_reserve(&names->text, &names->text_capacity, at + length + 1, 1, err));
    memcpy(names->text + at, text, length);
    names->text[at + length] = '\0';
    names->text_size += length + 1;
    for (; names->count < first + count; at += strlen(names->text + at) + 1)
        names->offsets[names->count++] = at;
    index_names(names, first);
    return GRN_OK;
}

grn_status grn_names_add(grn_names *names, const char *name, size_t length, grn_error *err)
{
    return append(names, name, strnlen(name, length), 1, err);
}

grn_status grn_names_add_all(grn_names *names, const char *text, size_t size, grn_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += text[i] == '\0';
    return count ? append(names, text, size - 1, count, err) : GRN_OK;
}

grn_status grn_names_split(grn_names *names, const char *list, grn_error *err)
{
    for (; *(list += strspn(list, ", ")); list += strcspn(list, ",")) {
        size_t length = strcspn(list, ",");
        while (list[length - 1] == ' ')
            length--;
        GRN_OR_RETURN(grn_names_add(names, list, length, err));
    }
    return GRN_OK;
}

size_t grn_names_find(const grn_names *names, const char *name, size_t length)
{
    length = strnlen(name, length);
    uint32_t slot = names->count ? *slot_of(names, name, length, XXH64(name, length, 0)) : 0;
    return slot ? (slot & mask_of(names)) - 1 : GRN_NOT_FOUND;
}

static int compare_names(const void *a, const void *b, void *names)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    int order = strcmp(grn_names_at(names, left), grn_names_at(names, right));
    return order ? order : (left > right) - (left < right);
}

void grn_names_sort(const grn_names *names, uint32_t *order)
{
    for (size_t i = 0; i < names->count; i++)
        order[i] = (uint32_t)i;
    qsort_r(order, names->count, sizeof *order, compare_names, (void *)names);
}

uint64_t grn_name_hash(const char *name, uint64_t seed)
{
    return XXH64(name, strlen(name), seed);
}

size_t grn_names_find_any_case(const grn_names *names, const char *name)
{
    size_t found = grn_names_find(names, name, SIZE_MAX), n_alike = 0, alike = 0;
    for (size_t i = 0; found == GRN_NOT_FOUND && i < names->count; i++) {
        if (strcasecmp(grn_names_at(names, i), name) == 0) {
            alike = i;
            n_alike++;
        }
    }
    return n_alike == 1 ? alike : found;
}

void grn_names_free(grn_names *names)
{
    free(names->text);
    free(names->offsets);
    free(names->slots);
    *names = (grn_names){0};
}

grn_name_examples grn_names_examples(const grn_names *names, const uint32_t *indices, size_t count)
{
    enum { SHOWN = 5 };
    grn_name_examples examples = {{0}};
    for (size_t i = 0; i < count && i <= SHOWN; i++) {
        size_t used = strlen(examples.text);
        const char *name = i < SHOWN ? grn_names_at(names, indices ? indices[i] : i) : "...";
        snprintf(examples.text + used, sizeof examples.text - used, "%s%.44s", i ? ", " : "", name);
    }
    return examples;
}
