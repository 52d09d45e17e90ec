#include "expression/match.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { EXACT, BY_STEM, BY_ID, LOOSE, LONGEST_KEY = 256 };

/* What a name is looked up by, in each way but the exact one. */
typedef struct {
    char stem[LONGEST_KEY], id[LONGEST_KEY], loose[LONGEST_KEY];
} name_parts;

static const char digits[] = "0123456789";

/* Elsewhere the number after a dot tells genes apart, as in AL627309.1 and AL627309.5. */
static void drop_version(char *name)
{
    char *dot = strchr(name, '.');
    bool is_accession = strncasecmp(name, "ENS", 3) == 0 ||
                        (*name && strchr("NX", *name) && name[1] && name[2] == '_');
    if (is_accession && dot && dot - name >= 8 && isdigit((unsigned char)dot[-1]) &&
        !dot[1 + strspn(dot + 1, digits)])
        *dot = '\0';
}

static void drop_file_parts(char *name)
{
    char *ending = strrchr(name, '.'), *slash = strrchr(name, '/');
    if (!ending || (strcasecmp(ending, ".bam") != 0 && strcasecmp(ending, ".sam") != 0 &&
                    strcasecmp(ending, ".cel") != 0))
        return;
    *ending = '\0';
    if (slash)
        memmove(name, slash + 1, strlen(slash + 1) + 1);
}

static void split_id(name_parts *parts)
{
    char *bar = strchr(parts->stem, '|'), *open = strstr(parts->stem, " ("), *id = NULL;
    if (bar && !strchr(bar + 1, '|')) {
        *bar = '\0';
        id = bar + 1;
    } else if (open && strcmp(open + strcspn(open, ")"), ")") == 0) {
        open[strlen(open) - 1] = '\0';
        *open = '\0';
        id = open + 2;
    }
    snprintf(parts->id, sizeof parts->id, "%s", id ? id : "");
}

/* A name too long for the parts has none, and matches only exactly. */
static name_parts parts_of(const char *name)
{
    name_parts parts;
    snprintf(parts.stem, sizeof parts.stem, "%s", strlen(name) < LONGEST_KEY ? name : "");
    split_id(&parts);
    drop_version(parts.stem);
    drop_version(parts.id);
    drop_file_parts(parts.stem);
    const char *at = parts.stem + (*parts.stem == 'X' && isdigit((unsigned char)parts.stem[1]));
    char *out = parts.loose;
    for (; *at; at++)
        *out++ = (char)(strchr("-_ ", *at) ? '.' : tolower((unsigned char)*at));
    *out = '\0';
    return parts;
}

static grn_status add_keys(grn_matcher *matcher, const char *name, grn_error *err)
{
    name_parts parts = parts_of(name);
    const char *keys[] = {name, parts.stem, parts.id, parts.loose};
    for (int way = 0; way < GRN_MATCH_WAYS; way++) {
        size_t first = grn_names_find(&matcher->keys[way], keys[way], SIZE_MAX);
        uint32_t own = (uint32_t)matcher->keys[way].count, *next = matcher->next[way];
        if (first != GRN_NOT_FOUND) {
            next[own] = next[first];
            next[first] = own;
        }
        GRN_OR_RETURN(grn_names_add(&matcher->keys[way], keys[way], SIZE_MAX, err));
    }
    return GRN_OK;
}

grn_status grn_matcher_init(grn_matcher *matcher, const grn_names *known, const grn_names *left_out,
                            grn_error *err)
{
    *matcher = (grn_matcher){.known = known};
    size_t n_left_out = left_out ? left_out->count : 0;
    for (int way = 0; way < GRN_MATCH_WAYS; way++)
        matcher->next[way] = GRN_NEW(&matcher->pool, uint32_t, known->count + n_left_out);
    GRN_OR_RETURN(grn_pool_status(&matcher->pool, err));
    for (size_t i = 0; i < known->count; i++)
        GRN_OR_RETURN(add_keys(matcher, grn_names_at(known, i), err));
    for (size_t i = 0; i < n_left_out; i++)
        if (grn_names_find(known, grn_names_at(left_out, i), SIZE_MAX) == GRN_NOT_FOUND)
            GRN_OR_RETURN(add_keys(matcher, grn_names_at(left_out, i), err));
    return GRN_OK;
}

typedef struct {
    int way;
    size_t n_found, n_known, last_known;
} finding;

/* Marks what it finds, unless `is_listed` is NULL. */
static finding look_up(const grn_matcher *matcher, const char *name, bool *is_listed)
{
    name_parts parts = parts_of(name);
    const char *keys[] = {name, parts.stem, parts.stem, parts.loose};
    finding found = {0};
    for (int way = 0; way < GRN_MATCH_WAYS && found.n_found == 0; way++) {
        size_t at = grn_names_find(&matcher->keys[way], keys[way], SIZE_MAX);
        if (at == GRN_NOT_FOUND || !*keys[way])
            continue;
        found.way = way;
        do {
            const char *id = grn_names_at(&matcher->keys[BY_ID], at);
            if (way != BY_ID && *id && *parts.id && strcmp(id, parts.id) != 0)
                continue;
            found.n_found++;
            if (at >= matcher->known->count)
                continue;
            found.n_known++;
            found.last_known = at;
            if (is_listed)
                is_listed[at] = true;
        } while ((at = matcher->next[way][at]));
    }
    return found;
}

size_t grn_matcher_find(const grn_matcher *matcher, const char *name)
{
    size_t exact = grn_names_find(matcher->known, name, SIZE_MAX);
    if (exact != GRN_NOT_FOUND)
        return exact;
    finding found = look_up(matcher, name, NULL);
    return found.n_found == 1 && found.n_known == 1 ? found.last_known : GRN_NOT_FOUND;
}

bool grn_matcher_knows(const grn_matcher *matcher, const char *name)
{
    return look_up(matcher, name, NULL).n_found > 0;
}

void grn_matcher_free(grn_matcher *matcher)
{
    for (int way = 0; way < GRN_MATCH_WAYS; way++)
        grn_names_free(&matcher->keys[way]);
    grn_pool_free(&matcher->pool);
    *matcher = (grn_matcher){0};
}

grn_match grn_match_names(const grn_matcher *matcher, const grn_names *list, bool *is_listed)
{
    grn_match match = {0};
    uint32_t unmatched[8];
    size_t n_unmatched = 0;
    memset(is_listed, false, matcher->known->count);
    for (uint32_t i = 0; i < list->count; i++) {
        finding found = look_up(matcher, grn_names_at(list, i), is_listed);
        match.n_matched += found.n_known > 0;
        match.n_left_out += found.n_known == 0 && found.n_found > 0;
        if (found.n_known == 0 && n_unmatched++ < 8)
            unmatched[n_unmatched - 1] = i;
        if (found.n_known > 0 && found.way != EXACT && match.n_respelt++ == 0)
            snprintf(match.respelt, sizeof match.respelt, "%.60s as %.60s", grn_names_at(list, i),
                     grn_names_at(matcher->known, found.last_known));
    }
    match.unmatched = grn_names_examples(list, unmatched, n_unmatched);
    return match;
}
