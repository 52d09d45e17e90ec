#include "text/labels.h"

#include <ctype.h>
#include <math.h>

#include "core/format.h"
#include "core/pool.h"
#include "text/scanner.h"
#include "text/vocabulary.h"

enum { MOST_LABELS = 1 << 16 };

grn_status grn_scan_labels(grn_records *records, grn_names *labels, double *codes, size_t count,
                           size_t *taken, grn_error *err)
{
    for (*taken = 0; *taken < count && records->scanner->cursor;) {
        grn_field label = grn_scan_field(records);
        size_t code = grn_names_find(labels, label.text, label.length);
        if (code == GRN_NOT_FOUND && !grn_is_missing(label)) {
            if ((code = labels->count) == MOST_LABELS)
                return GRN_RECORD_FAIL(records, err, "more category labels than the limit of %s",
                                       grn_describe_count(MOST_LABELS).text);
            GRN_OR_RETURN(grn_names_add(labels, label.text, label.length, err));
        }
        codes[(*taken)++] = code == GRN_NOT_FOUND ? NAN : (double)code + 1;
    }
    return GRN_OK;
}

/* Letter case matters in alleles and genotypes, such as A, Aa and AaBb. */
static bool is_plain_word(const folded_name *folded)
{
    const unsigned char *text = (const unsigned char *)folded->text;
    return isalpha(text[0]) && isalpha(text[1]) && text[0] != text[1] &&
           strlen(folded->text) + 1 < sizeof folded->text;
}

/* Labels that differ only in letter case or a full stop get the same word. */
static grn_status find_words(const grn_names *labels, uint32_t *word_of, grn_error *err)
{
    grn_status status = GRN_OK;
    grn_names words = {0};
    for (size_t i = 0; i < labels->count && status == GRN_OK; i++) {
        folded_name folded = grn_fold_case(grn_names_at(labels, i));
        size_t length = strlen(folded.text);
        bool is_word = is_plain_word(&folded);
        const char *word = is_word ? folded.text : grn_names_at(labels, i);
        length = is_word ? length - (folded.text[length - 1] == '.') : SIZE_MAX;
        if ((status = grn_names_add(&words, word, length, err)) == GRN_OK)
            word_of[i] = (uint32_t)grn_names_find(&words, word, length);
    }
    grn_names_free(&words);
    return status;
}

typedef struct {
    grn_names found;
    uint32_t *order, *code_of, *word_of;
    uint32_t *spelling; /* Of each word in the present gene, from 1. */
    size_t *n_uses;
    size_t n_respelt;
    uint32_t respelt[2];
} recoder;

/* A word keeps the last of its spellings in byte order, which is the one in small letters. */
static void recode_gene(recoder *codes, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            codes->spelling[codes->word_of[(size_t)values[i] - 1]] = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            continue;
        size_t label = (size_t)values[i] - 1;
        uint32_t *kept = &codes->spelling[codes->word_of[label]];
        if (!*kept || codes->code_of[label] > codes->code_of[*kept - 1])
            *kept = (uint32_t)label + 1;
    }
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            continue;
        uint32_t label = (uint32_t)values[i] - 1, kept = codes->spelling[codes->word_of[label]] - 1;
        if (kept != label && codes->n_respelt++ == 0)
            memcpy(codes->respelt, (uint32_t[]){label, kept}, sizeof codes->respelt);
        codes->n_uses[kept]++;
        values[i] = codes->code_of[kept];
    }
}

static void report(recoder *codes, size_t n_cells, const grn_notes *notes)
{
    const grn_names *found = &codes->found;
    if (codes->n_respelt > 0)
        grn_warn(notes,
                 "took '%.60s' and '%.60s' for one label, as with all that differ only in "
                 "letter case or a full stop",
                 grn_names_at(found, codes->respelt[0]), grn_names_at(found, codes->respelt[1]));
    size_t n_lone = 0;
    for (uint32_t label = 0; label < found->count; label++)
        if (codes->n_uses[label] == 1)
            codes->order[n_lone++] = label;
    if (n_lone > 0 && n_cells >= 5 * found->count)
        grn_warn(notes, "labels that occur only once in the table may be typing errors: %s",
                 grn_names_examples(found, codes->order, n_lone).text);
}

grn_status grn_finish_labels(grn_expression *data, const grn_notes *notes, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t n = data->labels.count;
    recoder codes = {.found = data->labels,
                     .order = GRN_NEW(&pool, uint32_t, n),
                     .code_of = GRN_NEW(&pool, uint32_t, n),
                     .word_of = GRN_NEW(&pool, uint32_t, n),
                     .spelling = GRN_NEW(&pool, uint32_t, n),
                     .n_uses = GRN_NEW(&pool, size_t, n)};
    data->labels = (grn_names){0};
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(find_words(&codes.found, codes.word_of, err));
    grn_names_sort(&codes.found, codes.order);
    for (uint32_t code = 0; code < n; code++) {
        codes.code_of[codes.order[code]] = code;
        GRN_OR_CLEANUP(grn_names_add(&data->labels, grn_names_at(&codes.found, codes.order[code]),
                                     SIZE_MAX, err));
    }
    for (size_t gene = 0; gene < data->n_genes; gene++)
        recode_gene(&codes, data->values + gene * data->n_samples, data->n_samples);
    report(&codes, data->n_genes * data->n_samples, notes);
cleanup:
    grn_names_free(&codes.found);
    grn_pool_free(&pool);
    return status;
}

grn_status grn_join_spellings(grn_column *column, const char *heading, const grn_notes *notes,
                              grn_error *err)
{
    size_t n = column->levels.count;
    if (n < 2 || n == column->count) /* Such a column holds IDs. */
        return GRN_OK;
    grn_status status;
    grn_pool pool = {0};
    uint32_t *word_of = GRN_NEW(&pool, uint32_t, n), *usual = GRN_NEW(&pool, uint32_t, n);
    size_t *n_uses = GRN_NEW(&pool, size_t, n), n_joined = 0;
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(find_words(&column->levels, word_of, err));
    for (size_t i = 0; i < column->count; i++)
        if (column->level_of[i] != GRN_NO_LEVEL)
            n_uses[column->level_of[i]]++;
    for (uint32_t level = 0; level < n; level++)
        if (word_of[level] == level || n_uses[level] > n_uses[usual[word_of[level]]])
            usual[word_of[level]] = level;
    for (size_t i = 0; i < column->count; i++) {
        uint32_t *level = &column->level_of[i];
        if (*level == GRN_NO_LEVEL || *level == usual[word_of[*level]])
            continue;
        if (n_joined++ == 0)
            grn_warn(notes,
                     "in the column '%.60s', took '%.60s' for '%.60s', as with all labels that "
                     "differ only in letter case or a full stop",
                     heading, grn_names_at(&column->levels, *level),
                     grn_names_at(&column->levels, usual[word_of[*level]]));
        *level = usual[word_of[*level]];
    }
cleanup:
    grn_pool_free(&pool);
    return status;
}
