#include "infer/gene_set.h"

#include <stdio.h>
#include <xxhash.h>

#include "core/format.h"
#include "mi/mim.h"
#include "run/store.h"

grn_status number_genes(size_t count, grn_names *names, grn_error *err)
{
    char name[24];
    int width = snprintf(name, sizeof name, "%zu", count - 1);
    for (size_t gene = 0; gene < count; gene++)
        GRN_OR_RETURN(grn_names_add(
            names, name, (size_t)snprintf(name, sizeof name, "%0*zu", width, gene), err));
    return GRN_OK;
}

grn_status gene_set_start(job *run, const grn_names *names, const bool *is_regulator,
                          gene_set *genes, grn_error *err)
{
    genes->names = names;
    genes->gene_at = GRN_NEW(&genes->pool, uint32_t, 2 * names->count); /* The rest is scratch. */
    genes->position_of = GRN_NEW(&genes->pool, uint32_t, names->count);
    genes->is_regulator = GRN_NEW(&genes->pool, bool, names->count);
    JOB_OR_RETURN(run, grn_pool_status(&genes->pool, err));
    for (size_t gene = 0; gene < names->count; gene++)
        genes->is_regulator[gene] = !is_regulator || is_regulator[gene];
    return GRN_OK;
}

static void index_positions(gene_set *genes)
{
    for (size_t at = 0; at < genes->names->count; at++)
        genes->position_of[genes->gene_at[at]] = at < genes->size ? (uint32_t)at : NO_POSITION;
}

grn_status gene_set_settle(job *run, gene_set *genes, size_t size, const char *path, grn_error *err)
{
    size_t n_constant = genes->names->count - size;
    genes->size = size;
    index_positions(genes);
    for (size_t at = 0; at < size; at++)
        genes->n_regulators += genes->is_regulator[genes->gene_at[at]];
    if (size < 2)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: a network needs two genes that are not constant, and there %s", path,
                        size ? "is one" : "are none");
    if (genes->n_regulators == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: every regulator is constant in %s",
                        run->options.regulators ? run->options.regulators : "regulators", path);
    if (n_constant > 0)
        grn_warn(&run->notes, "%s constant gene%s 0 with every other: %s",
                 grn_describe_count(n_constant).text, n_constant == 1 ? " scores" : "s score",
                 grn_names_examples(genes->names, genes->gene_at + size, n_constant).text);
    return GRN_OK;
}

void gene_set_regulators_first(gene_set *genes, bool by_name)
{
    size_t count = genes->names->count, next[] = {genes->n_regulators, 0};
    uint32_t *order = genes->gene_at + count;
    if (by_name)
        grn_names_sort(genes->names, order);
    for (size_t i = 0; i < count; i++) {
        uint32_t gene = by_name ? order[i] : (uint32_t)i;
        if (genes->position_of[gene] != NO_POSITION)
            genes->gene_at[next[genes->is_regulator[gene]]++] = gene;
    }
    index_positions(genes);
}

uint64_t gene_set_hash(const gene_set *genes)
{
    uint64_t hash = XXH3_64bits(genes->names->text, genes->names->text_size);
    return XXH3_64bits_withSeed(genes->gene_at, genes->size * sizeof *genes->gene_at, hash);
}

grn_status gene_set_begin_checkpoint(job *run, const gene_set *genes, uint64_t key, grn_error *err)
{
    return checkpoint_begin(
        run, XXH3_64bits_withSeed(genes->is_regulator, genes->names->count, key), err);
}

void warn_of_thin_pairs(job *run, uint64_t count)
{
    team_reduce(&run->team, &count, sizeof(uint64_t), TEAM_SUM);
    if (count > 0)
        grn_warn(&run->notes, "%s pair%s of genes scored 0 for sharing fewer than %d samples",
                 grn_describe_count(count).text, count == 1 ? "" : "s", GRN_LEAST_SHARED_SAMPLES);
}

void gene_set_free(gene_set *genes)
{
    grn_names_free(&genes->numbers);
    grn_pool_free(&genes->pool);
    *genes = (gene_set){0};
}
