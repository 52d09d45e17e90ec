#include "expression/choice.h"

#include <string.h>

#include "core/pool.h"
#include "expression/match.h"

/* How the samples meet one column of the metadata. */
typedef struct {
    size_t key;
    uint32_t *level_of; /* For each sample; GRN_NO_LEVEL if the column does not name it. */
    size_t n_found, n_respelt;
} pairing;

/* R changes - to . in the names of columns, so one side may be spelt loosely. A name that some
 * sample has exactly is never given to another. */
static grn_status pair_up(const grn_names *samples, const grn_names *keys, pairing *pairs,
                          grn_error *err)
{
    grn_status status = GRN_OK;
    grn_matcher matcher = {0};
    pairs->n_found = pairs->n_respelt = 0;
    for (size_t i = 0; i < samples->count; i++) {
        size_t level = grn_names_find(keys, grn_names_at(samples, i), SIZE_MAX);
        if (level == GRN_NOT_FOUND) {
            if (!matcher.known)
                GRN_OR_CLEANUP(grn_matcher_init(&matcher, keys, NULL, err));
            level = grn_matcher_find(&matcher, grn_names_at(samples, i));
            if (level != GRN_NOT_FOUND &&
                grn_names_find(samples, grn_names_at(keys, level), SIZE_MAX) != GRN_NOT_FOUND)
                level = GRN_NOT_FOUND;
            pairs->n_respelt += level != GRN_NOT_FOUND;
        }
        pairs->level_of[i] = (uint32_t)level;
        pairs->n_found += level != GRN_NOT_FOUND;
    }
cleanup:
    grn_matcher_free(&matcher);
    return status;
}

/* The first column names the samples, unless it names none and a later one names all, as when
 * row numbers were saved with the table. */
static grn_status find_key(const grn_frame *table, const grn_names *samples, pairing *pairs,
                           grn_error *err)
{
    for (pairs->key = 0; pairs->key < table->headings.count; pairs->key++) {
        const grn_names *keys = &table->columns[pairs->key].levels;
        if (pairs->key > 0 && keys->count < samples->count)
            continue;
        GRN_OR_RETURN(pair_up(samples, keys, pairs, err));
        if (pairs->key == 0 ? pairs->n_found > 0 : pairs->n_found == samples->count)
            return GRN_OK;
    }
    const grn_names *keys = &table->columns[0].levels;
    return GRN_FAIL(err, GRN_ERR_INPUT,
                    "none of the samples (%s) is named in the first column, which has %s",
                    grn_names_examples(samples, NULL, samples->count).text,
                    grn_names_examples(keys, NULL, keys->count).text);
}

/* `rows` is scratch until it gets each sample's row. `row_of` has room for each level. */
static grn_status find_rows(const grn_column *key, const grn_names *samples, const pairing *pairs,
                            uint32_t *row_of, uint32_t *rows, grn_error *err)
{
    enum { TWICE = INT32_MAX, TAKEN = INT32_MAX - 1 };
    size_t n_absent = 0;
    for (uint32_t i = 0; i < samples->count; i++)
        if (pairs->level_of[i] == GRN_NO_LEVEL)
            rows[n_absent++] = i;
    if (n_absent > 0)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s of the %s samples %s missing from this table: %s; give each a row",
                        grn_describe_count(n_absent).text, grn_describe_count(samples->count).text,
                        n_absent == 1 ? "is" : "are",
                        grn_names_examples(samples, rows, n_absent).text);
    for (uint32_t row = 0; row < key->count; row++)
        if (key->level_of[row] != GRN_NO_LEVEL)
            row_of[key->level_of[row]] = row_of[key->level_of[row]] ? TWICE : row + 1;
    for (size_t i = 0; i < samples->count; i++) {
        uint32_t *row = &row_of[pairs->level_of[i]];
        if (*row == TWICE || *row == TAKEN)
            return GRN_FAIL(
                err, GRN_ERR_INPUT, "sample '%.100s' is named twice %s", grn_names_at(samples, i),
                *row == TWICE ? "in this table" : "in the data, so its row here could mean either");
        rows[i] = *row - 1;
        *row = TAKEN;
    }
    return GRN_OK;
}

static grn_status join(const grn_choice *choice, grn_expression *data, const grn_notes *notes,
                       grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_column picked = {0};
    const grn_frame *table = &choice->metadata;
    size_t n = data->samples.count;
    pairing pairs = {.level_of = GRN_NEW(&pool, uint32_t, n)};
    uint32_t *rows = GRN_NEW(&pool, uint32_t, n);
    uint32_t *row_of = GRN_NEW(&pool, uint32_t, table->columns[0].count);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(find_key(table, &data->samples, &pairs, err));
    GRN_OR_CLEANUP(
        find_rows(&table->columns[pairs.key], &data->samples, &pairs, row_of, rows, err));
    if (pairs.n_respelt > 0)
        grn_note(notes, "%s: matched %s samples whose names are spelt a little differently there",
                 choice->metadata_name, grn_describe_count(pairs.n_respelt).text);
    for (size_t i = 0; i < table->headings.count; i++) {
        const char *heading = grn_names_at(&table->headings, i);
        if (i == pairs.key || !*heading)
            continue;
        if (grn_names_find(&data->sample_table.headings, heading, SIZE_MAX) != GRN_NOT_FOUND)
            grn_note(notes, "%s: its '%.60s' replaces the input's", choice->metadata_name, heading);
        GRN_OR_CLEANUP(grn_column_pick(&table->columns[i], rows, n, &picked, err));
        GRN_OR_CLEANUP(grn_frame_take(&data->sample_table, heading, &picked, err));
    }
cleanup:
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", choice->metadata_name);
    grn_column_free(&picked);
    grn_pool_free(&pool);
    return status;
}

grn_status grn_choose_samples(const grn_choice *choice, size_t n_rejected, grn_expression *data,
                              bool *keep, const grn_notes *notes, grn_error *err)
{
    size_t n_before = data->samples.count;
    memset(keep, true, n_before);
    if (choice && choice->metadata.headings.count > 0)
        GRN_OR_RETURN(join(choice, data, notes, err));
    if (!choice || !choice->where)
        return GRN_OK;
    GRN_OR_RETURN(grn_where_again(data, choice->where, n_rejected ? &choice->metadata : NULL, keep,
                                  notes, err));
    GRN_OR_RETURN(grn_names_keep(&data->samples, keep, err));
    grn_note(notes, "--where keeps %s of %s samples", grn_describe_count(data->samples.count).text,
             grn_describe_count(n_before + n_rejected).text);
    return grn_frame_keep(&data->sample_table, keep, err);
}

grn_status grn_choose_places(const grn_choice *choice, grn_expression *data, grn_pool *pool,
                             uint32_t **places, const grn_notes *notes, grn_error *err)
{
    size_t n = data->samples.count;
    bool *keep = GRN_NEW(pool, bool, n);
    *places = GRN_NEW(pool, uint32_t, n);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    GRN_OR_RETURN(grn_choose_samples(choice, 0, data, keep, notes, err));
    for (uint32_t i = 0, n_kept = 0; i < n; i++)
        (*places)[i] = keep[i] ? n_kept++ : GRN_NO_LEVEL;
    return GRN_OK;
}

grn_status grn_choice_rejects(const grn_choice *choice, grn_names *rejected, grn_error *err)
{
    if (!choice || !choice->where || choice->metadata.headings.count == 0)
        return GRN_OK;
    grn_status status;
    grn_pool pool = {0};
    const grn_column *key = &choice->metadata.columns[0];
    grn_expression rows = {.sample_table = choice->metadata};
    bool *keep = GRN_NEW(&pool, bool, key->count);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    grn_phrase room;
    for (size_t i = 0; i < key->count; i++)
        GRN_OR_CLEANUP(grn_names_add(&rows.samples, grn_column_text(key, i, &room), SIZE_MAX, err));
    /* Faults in the table or the conditions are reported when they meet the samples. */
    if (key->levels.count < key->count ||
        grn_where_known(&rows, choice->where, keep, err) != GRN_OK)
        goto cleanup;
    for (size_t i = 0; i < key->count; i++)
        keep[i] = !keep[i];
    GRN_OR_CLEANUP(grn_names_copy(&rows.samples, keep, rejected, err));
cleanup:
    grn_names_free(&rows.samples);
    grn_pool_free(&pool);
    return status;
}
