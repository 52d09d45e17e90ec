#include "grapnel/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <xxhash.h>

#include "core/pool.h"

/* The slot that holds the name, or the empty one where it belongs. */
static uint32_t *slot_of(const grn_names *names, const char *name, size_t length)
{
    size_t mask = names->n_slots - 1;
    for (size_t at = XXH64(name, length, 0) & mask;; at = (at + 1) & mask) {
        if (names->slots[at] == 0)
            return &names->slots[at];
        const char *held = grn_names_at(names, names->slots[at] - 1);
        if (strncmp(held, name, length) == 0 && held[length] == '\0')
            return &names->slots[at];
    }
}

static void index_name(grn_names *names, size_t index)
{
    const char *name = grn_names_at(names, index);
    uint32_t *slot = slot_of(names, name, strlen(name));
    if (*slot == 0)
        *slot = (uint32_t)index + 1;
}

static grn_status grow_index(grn_names *names, grn_error *err)
{
    size_t n_slots = names->n_slots ? 4 * names->n_slots : 64;
    uint32_t *slots = names->count < INT32_MAX ? calloc(n_slots, sizeof *slots) : NULL;
    if (!slots)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "no memory to index %zu names", names->count);
    free(names->slots);
    names->slots = slots;
    names->n_slots = n_slots;
    for (size_t i = 0; i < names->count; i++)
        index_name(names, i);
    return GRN_OK;
}

grn_status grn_names_add(grn_names *names, const char *name, size_t length, grn_error *err)
{
    length = strnlen(name, length);
    if (2 * names->count >= names->n_slots)
        GRN_OR_RETURN(grow_index(names, err));
    GRN_OR_RETURN(
        grn_reserve(&names->text, &names->text_capacity, names->text_size + length + 1, 1, err));
    GRN_OR_RETURN(grn_reserve(&names->offsets, &names->offset_capacity, names->count + 1,
                              sizeof *names->offsets, err));
    memcpy(names->text + names->text_size, name, length);
    names->text[names->text_size + length] = '\0';
    names->offsets[names->count] = names->text_size;
    names->text_size += length + 1;
    index_name(names, names->count++);
    return GRN_OK;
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
    uint32_t slot = names->count ? *slot_of(names, name, strnlen(name, length)) : 0;
    return slot ? slot - 1 : GRN_NOT_FOUND;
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
