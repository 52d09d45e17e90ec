#include "compare/groups.h"

#include "core/format.h"
#include "core/sort.h"
#include "expression/covariates.h"

enum { FEWEST_SAMPLES = 10, FEWEST_DONORS = 2, MOST_REPLICATES = 2000 };

/* Fills `order` with the levels to try, and returns in `count` how many. One named level is
 * followed by all the others. */
static grn_status list_levels(const job *run, grouping *groups, uint32_t *order, size_t *count,
                              size_t *n_named, grn_error *err)
{
    size_t n_levels = groups->factor.levels.count;
    bool *is_named = GRN_NEW(&groups->pool, bool, n_levels);
    GRN_OR_RETURN(grn_pool_status(&groups->pool, err));
    if (run->options.groups)
        GRN_OR_RETURN(grn_names_split(&groups->named, run->options.groups, err));
    for (size_t i = 0; i < groups->named.count; i++) {
        const char *label = grn_names_at(&groups->named, i);
        size_t level;
        GRN_OR_RETURN(
            grn_factor_level(&groups->factor, run->options.groups_by, label, &level, err));
        if (is_named[level])
            return GRN_FAIL(err, GRN_ERR_USAGE, "--groups names '%.60s' twice", label);
        is_named[level] = true;
        order[(*count)++] = (uint32_t)level;
    }
    *n_named = *count;
    for (uint32_t level = 0; *n_named < 2 && level < n_levels; level++)
        if (!is_named[level])
            order[(*count)++] = level;
    return GRN_OK;
}

/* Samples in order of level and donor. */
typedef struct {
    const grn_keyed *sorted;
    size_t n_samples, n_small_donors;
} roster;

/* Numbers the level's replicates from `next` on, and returns the number after them. */
static size_t number_replicates(grouping *groups, roster *all, uint32_t level, size_t next)
{
    size_t start = 0, first = next;
    for (uint32_t before = 0; before < level; before++)
        start += groups->factor.sizes[before];
    size_t stop = start + groups->factor.sizes[level];
    for (size_t at = start, end; at < stop; at = end) {
        end = grn_tie_end(all->sorted, stop, at);
        all->n_small_donors += end - at < FEWEST_SAMPLES;
        for (size_t i = at; end - at >= FEWEST_SAMPLES && i < end; i++)
            groups->replicate_of[all->sorted[i].item] = (uint32_t)next;
        next += end - at >= FEWEST_SAMPLES;
    }
    if (next - first >= (groups->has_donors ? FEWEST_DONORS : 1))
        return next;
    for (size_t i = start; i < stop; i++)
        groups->replicate_of[all->sorted[i].item] = GRN_NO_LEVEL;
    return first;
}

static grn_status take_groups(const job *run, grouping *groups, roster *all, grn_error *err)
{
    size_t count = 0, n_named = 0, n_skipped = 0;
    uint32_t *order = GRN_NEW(&groups->pool, uint32_t, groups->factor.levels.count);
    GRN_OR_RETURN(grn_pool_status(&groups->pool, err));
    GRN_OR_RETURN(list_levels(run, groups, order, &count, &n_named, err));
    const char *least = groups->has_donors ? "2 donors of 10 samples" : "10 samples";
    for (size_t i = 0; i < count; i++) {
        size_t first = groups->first[groups->n_groups];
        size_t next = number_replicates(groups, all, order[i], first);
        if (next == first && i < n_named)
            return GRN_FAIL(err, GRN_ERR_INPUT, "group '%.60s' is too small: it needs %s",
                            grn_names_at(&groups->factor.levels, order[i]), least);
        if (next > first && (groups->n_groups == MOST_GROUPS || next > MOST_REPLICATES))
            return GRN_FAIL(
                err, GRN_ERR_INPUT,
                "the limit is %d groups and %d donors in all; choose some with --groups",
                MOST_GROUPS, MOST_REPLICATES);
        if (next > first) {
            groups->level[groups->n_groups] = order[i];
            groups->first[++groups->n_groups] = next;
        } else {
            order[n_skipped++] = order[i];
        }
    }
    if (groups->n_groups < 2)
        return GRN_FAIL(err, GRN_ERR_INPUT, "--by %s: %zu of its %zu levels %s %s, and two must",
                        run->options.groups_by, groups->n_groups, count,
                        groups->n_groups == 1 ? "has" : "have", least);
    if (n_skipped > 0)
        grn_warn(&run->notes, "skipped %s level%s with under %s: %s",
                 grn_describe_count(n_skipped).text, n_skipped == 1 ? "" : "s", least,
                 grn_names_examples(&groups->factor.levels, order, n_skipped).text);
    if (groups->has_donors && all->n_small_donors > 0)
        grn_note(&run->notes, "left out %s donors from groups where they have under %d samples",
                 grn_describe_count(all->n_small_donors).text, FEWEST_SAMPLES);
    groups->n_tested = n_named == 1 || groups->n_groups == 2 ? 1 : groups->n_groups;
    return GRN_OK;
}

grn_status grouping_make(const job *run, const grn_expression *data, grouping *groups,
                         grn_error *err)
{
    grn_status status;
    grn_factor donors = {0};
    const options *values = &run->options;
    size_t m = data->n_samples;
    grn_keyed *sorted = GRN_NEW(&groups->pool, grn_keyed, 2 * m);
    groups->replicate_of = GRN_NEW(&groups->pool, uint32_t, m);
    groups->has_donors = values->donors;
    GRN_OR_CLEANUP(grn_pool_status(&groups->pool, err));
    GRN_OR_CLEANUP(grn_sample_factor(data, values->groups_by, &groups->factor, err));
    if (values->donors)
        GRN_OR_CLEANUP(grn_sample_factor(data, values->donors, &donors, err));
    if (values->covariates)
        GRN_OR_CLEANUP(grn_covariates_check_by(data, values->covariates, &groups->factor, err));
    for (uint32_t sample = 0; sample < m; sample++) {
        uint64_t level = groups->factor.level_of[sample];
        sorted[sample] =
            (grn_keyed){level << 32 | (values->donors ? donors.level_of[sample] : 0), sample, 0};
        groups->replicate_of[sample] = GRN_NO_LEVEL;
    }
    grn_sort_keyed(sorted, m, sorted + m);
    status = take_groups(run, groups, &(roster){sorted, m, 0}, err);
cleanup:
    grn_factor_free(&donors);
    return status;
}

void grouping_free(grouping *groups)
{
    grn_factor_free(&groups->factor);
    grn_names_free(&groups->named);
    grn_pool_free(&groups->pool);
}
