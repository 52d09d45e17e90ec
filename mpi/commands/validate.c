#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/format.h"
#include "output/table.h"
#include "results/judging.h"

enum { N_MEASURES = 10 };
static const char *const measures[N_MEASURES] = {"threshold", "tp",     "fp",  "fn",  "tn",
                                                 "precision", "recall", "tpr", "fpr", "f"};

/* A stored score is shown as `infer` shows it, so that it can be given to --min-score. */
static void put_exact(double value, FILE *stream)
{
    char text[GRN_NUMBER_WIDTH], *end;
    if (isinf(value))
        end = stpcpy(text, value < 0 ? "-Inf" : "Inf");
    else if (value == floor(value) && fabs(value) < 1e15)
        end = text + snprintf(text, sizeof text, "%" PRId64, (int64_t)value);
    else if (fabs(value) < 1e38 && (float)value == value)
        end = grn_format_float(text, (float)value);
    else
        end = grn_format_double(text, value);
    fwrite(text, 1, (size_t)(end - text), stream);
}

/* With a separator of 0, as a JSON object. */
static void put_confusion(const grn_validation *result, grn_step step, char separator, FILE *stream)
{
    grn_confusion at = grn_confusion_at(result, step);
    double values[N_MEASURES] = {step.threshold, (double)at.tp, (double)at.fp, (double)at.fn,
                                 (double)at.tn,  at.precision,  at.recall,     at.recall,
                                 at.fpr,         at.f};
    for (size_t i = 0; i < N_MEASURES; i++) {
        if (separator)
            fputc(separator, stream);
        else
            fprintf(stream, "%c\"%s\":", i ? ',' : '{', measures[i]);
        if (separator || isfinite(values[i]))
            put_exact(values[i], stream);
        else
            fputs("null", stream);
    }
    fputc(separator ? '\n' : '}', stream);
}

/* The confusion table can have millions of rows, so it is not built as a tree. */
static grn_status put_json(const contest *all, size_t index, FILE *stream, grn_error *err)
{
    const grn_validation *result = &all->results[index];
    cJSON *summary = validation_summary(grn_names_at(&all->labels, index), result);
    cJSON_AddNumberToObject(summary, "beta", result->beta);
    char *text = cJSON_PrintUnformatted(summary);
    cJSON_Delete(summary);
    if (!text)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory");
    fwrite(text, 1, strlen(text) - 1, stream);
    free(text);
    for (size_t i = 0; i < result->n_table; i++) {
        fputs(i ? ",\n" : ",\"confusion\":[\n", stream);
        put_confusion(result, result->table[i], 0, stream);
    }
    fputs(result->n_table ? "]}" : "}", stream);
    return GRN_OK;
}

static grn_status write_json(const contest *all, FILE *stream, grn_error *err)
{
    fputs(all->count > 1 ? "{\"networks\":[\n" : "", stream);
    for (size_t i = 0; i < all->count; i++) {
        fputs(i ? ",\n" : "", stream);
        GRN_OR_RETURN(put_json(all, i, stream, err));
    }
    fputs(all->count > 1 ? "]}\n" : "\n", stream);
    return GRN_OK;
}

static void write_summaries(const contest *all, const table_fields *labels, char separator,
                            FILE *stream)
{
    for (size_t i = 0; i < all->count; i++) {
        const grn_validation *result = &all->results[i];
        cJSON *summary = validation_summary("", result);
        const cJSON *first = cJSON_GetArrayItem(summary, 0);
        for (const cJSON *item = first; item && i == 0; item = item->next)
            fprintf(stream, "%s%c", item->string, item->next ? separator : '\n');
        table_fields_write(labels, i, stream);
        for (const cJSON *item = first ? first->next : NULL; item; item = item->next) {
            fputc(separator, stream);
            if (cJSON_IsString(item))
                fputs(item->valuestring, stream);
            else if (!item->next || item->valuedouble >= 1)
                put_exact(item->valuedouble, stream);
            else
                fprintf(stream, "%.6g", item->valuedouble);
        }
        fputc('\n', stream);
        cJSON_Delete(summary);
    }
}

static void write_confusions(const job *run, const contest *all, const table_fields *labels,
                             char separator, FILE *stream)
{
    fputs("network", stream);
    for (size_t i = 0; i < N_MEASURES; i++)
        fprintf(stream, "%c%s", separator, measures[i]);
    fputc('\n', stream);
    for (size_t i = 0; i < all->count; i++) {
        const grn_validation *result = &all->results[i];
        grn_note(&run->notes, "%s, compared %sdirected: AUPR %.4f, AUROC %.4f, best F %.4f at %g",
                 grn_names_at(&all->labels, i), result->directed ? "" : "un", result->aupr,
                 result->auroc, result->best_f, result->best_threshold);
        for (size_t row = 0; row < result->n_table && !ferror(stream); row++) {
            table_fields_write(labels, i, stream);
            put_confusion(result, result->table[row], separator, stream);
        }
    }
}

static grn_status run_validate(job *run, grn_error *err)
{
    if (!run->options.truth)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--truth is missing; usage: grapnel validate %s",
                        command_validate.usage);
    grn_status status;
    contest all = {0};
    output out = {0};
    FILE *stream;
    GRN_OR_CLEANUP(output_begin(run, run->options.output ? run->options.output : "-", &out, err));
    GRN_OR_CLEANUP(contest_run(run, NULL, &all, err));
    GRN_OR_CLEANUP(output_stream(&out, &stream, err));
    char separator = path_separator(out.path);
    table_fields labels = table_fields_make(&all.pool, &all.labels, separator);
    GRN_OR_CLEANUP(grn_pool_status(&all.pool, err));
    if (run->options.json || path_has_extension(out.path, ".json"))
        GRN_OR_CLEANUP(write_json(&all, stream, err));
    else if (run->options.given.steps)
        write_confusions(run, &all, &labels, separator, stream);
    else
        write_summaries(&all, &labels, separator, stream);
    status = output_commit(run, &out, err);
cleanup:
    output_discard(&out);
    contest_free(&all);
    return status;
}

const command command_validate = {
    .id = VALIDATE,
    .name = "validate",
    .summary = "score networks against a known one",
    .usage = "NETWORK... --truth FILE [options]",
    .about =
        "Prints AUPR, AUROC, early precision, the random baseline and the best F-score of each "
        "network: a result, or any tool's edge list or matrix. All are judged on the same "
        "pairs. Direction counts only if the truth and every network have one.",
    .examples = "grapnel validate clr.h5 aracne.h5 genie3.tsv --truth sim/truth.tsv\n"
                "grapnel validate clr.h5 --truth sim/truth.tsv --steps 50 -o confusion.tsv",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .serial = true,
    .run = run_validate,
};
