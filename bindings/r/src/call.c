/* Calls grn_run on R's thread. R may jump out of any of its own functions, so those that
 * are called during a job are fenced in, and what is held between is for R to finalise. */
#define R_NO_REMAP
#include <R.h>
#include <R_ext/Rdynload.h>
#include <Rinternals.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "grapnel/run.h"

typedef struct {
    grn_settings *settings;
    grn_result *result;
    grn_names notes, warnings, keys, values;
    bool is_quiet, is_interrupted;
} held;

static void release(SEXP pointer)
{
    held *call = R_ExternalPtrAddr(pointer);
    if (!call)
        return;
    grn_settings_free(call->settings);
    grn_result_free(call->result);
    grn_names *lists[] = {&call->notes, &call->warnings, &call->keys, &call->values};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        grn_names_free(lists[i]);
    free(call);
    R_ClearExternalPtr(pointer);
}

static void keep_note(void *state, grn_note_level level, const char *text)
{
    held *call = state;
    grn_error unused;
    grn_names_add(level == GRN_WARNING ? &call->warnings : &call->notes, text, SIZE_MAX, &unused);
}

static void keep_record(void *state, const char *key, grn_type type, const void *value)
{
    held *call = state;
    grn_error unused;
    char number[32] = "";
    if (value && type != GRN_TEXT)
        snprintf(number, sizeof number, "%.17g",
                 type == GRN_INT64 ? (double)*(const int64_t *)value : *(const double *)value);
    if (call->keys.count == call->values.count &&
        grn_names_add(&call->keys, key, SIZE_MAX, &unused) == GRN_OK)
        grn_names_add(&call->values,
                      value && type == GRN_TEXT ? *(const char *const *)value : number, SIZE_MAX,
                      &unused);
}

static void print_line(void *line)
{
    REprintf("%s", (const char *)line);
}

static void show_progress(void *state, const char *task, double done, double seconds)
{
    held *call = state;
    char text[100] = "", line[110];
    if (done < 1)
        snprintf(text, sizeof text, "grapnel: %s: %d%%, %.0f s left", task, (int)(100 * done),
                 seconds * (1 - done) / done);
    snprintf(line, sizeof line, "\r%-70s\r", text);
    if (!call->is_quiet)
        call->is_interrupted |= !R_ToplevelExec(print_line, line);
}

static void look_for_interrupt(void *unused)
{
    (void)unused;
    R_CheckUserInterrupt();
}

static bool is_interrupted(void *state)
{
    held *call = state;
    return call->is_interrupted |= !R_ToplevelExec(look_for_interrupt, NULL);
}

static const char *text_at(SEXP texts, R_xlen_t index)
{
    return STRING_ELT(texts, index) == NA_STRING ? NULL
                                                 : Rf_translateCharUTF8(STRING_ELT(texts, index));
}

static grn_array lend(const char *name, SEXP values)
{
    grn_array array = {name, GRN_TEXT, 1, {(size_t)XLENGTH(values)}, NULL};
    if (TYPEOF(values) == STRSXP) {
        const char **texts = (const char **)R_alloc(array.dims[0] + 1, sizeof *texts);
        for (R_xlen_t i = 0; i < XLENGTH(values); i++)
            texts[i] = text_at(values, i);
        array.data = texts;
    } else if (TYPEOF(values) == REALSXP) {
        array.type = GRN_FLOAT64;
        array.data = REAL_RO(values);
    } else if (TYPEOF(values) == INTSXP || TYPEOF(values) == LGLSXP) {
        array.type = GRN_INT32;
        array.data = TYPEOF(values) == INTSXP ? INTEGER_RO(values) : LOGICAL_RO(values);
    } else if (TYPEOF(values) == RAWSXP) {
        array.type = GRN_INT8;
        array.data = RAW_RO(values);
    } else {
        Rf_error("%s must hold numbers or text", name);
    }
    return array;
}

static SEXP text_of(const char *text)
{
    return text ? Rf_mkCharCE(text, CE_UTF8) : NA_STRING;
}

static void put_cell(const grn_array *array, R_xlen_t i, SEXP out)
{
    const void *cells = array->data;
    if (array->type == GRN_TEXT)
        SET_STRING_ELT(out, i, text_of(((const char *const *)cells)[i]));
    else if (TYPEOF(out) == RAWSXP)
        SET_RAW_ELT(out, i, ((const Rbyte *)cells)[i]);
    else if (array->type == GRN_INT8)
        SET_INTEGER_ELT(out, i, ((const int8_t *)cells)[i]);
    else if (TYPEOF(out) == INTSXP)
        SET_INTEGER_ELT(out, i, ((const int32_t *)cells)[i]);
    else if (array->type == GRN_INT64)
        SET_REAL_ELT(out, i, (double)((const int64_t *)cells)[i]);
    else if (array->type == GRN_FLOAT32)
        SET_REAL_ELT(out, i, ((const float *)cells)[i]);
    else
        SET_REAL_ELT(out, i, ((const double *)cells)[i]);
}

/* Cells keep their order in memory, so the dimensions come reversed. */
static SEXP vector_of(const grn_array *array)
{
    static const SEXPTYPE types[] = {
        [GRN_INT8] = INTSXP,     [GRN_INT32] = INTSXP,    [GRN_INT64] = REALSXP,
        [GRN_FLOAT32] = REALSXP, [GRN_FLOAT64] = REALSXP, [GRN_GENE] = INTSXP,
        [GRN_TEXT] = STRSXP};
    SEXP dims = PROTECT(Rf_allocVector(INTSXP, (R_xlen_t)array->n_dims));
    R_xlen_t count = 1;
    for (size_t i = 0; i < array->n_dims; i++) {
        INTEGER(dims)[array->n_dims - 1 - i] = (int)array->dims[i];
        count *= (R_xlen_t)array->dims[i];
    }
    bool is_bytes = strcmp(array->name, "design") == 0 || strcmp(array->name, "text") == 0;
    SEXP out = PROTECT(Rf_allocVector(is_bytes ? RAWSXP : types[array->type], count));
    for (R_xlen_t i = 0; i < count; i++)
        put_cell(array, i, out);
    if (array->n_dims > 1)
        Rf_setAttrib(out, R_DimSymbol, dims);
    SEXP mark = Rf_install("of_genes");
    if (array->type == GRN_GENE)
        Rf_setAttrib(out, mark, Rf_ScalarLogical(1));
    UNPROTECT(2);
    return out;
}

static SEXP arrays_of(const grn_result *result)
{
    R_xlen_t count = 0;
    while (result && grn_result_at(result, (size_t)count))
        count++;
    SEXP arrays = PROTECT(Rf_allocVector(VECSXP, count)),
         names = PROTECT(Rf_allocVector(STRSXP, count));
    for (R_xlen_t i = 0; i < count; i++) {
        SET_VECTOR_ELT(arrays, i, vector_of(grn_result_at(result, (size_t)i)));
        SET_STRING_ELT(names, i, text_of(grn_result_at(result, (size_t)i)->name));
    }
    Rf_setAttrib(arrays, R_NamesSymbol, names);
    UNPROTECT(2);
    return arrays;
}

static SEXP texts_of(const grn_names *names)
{
    SEXP texts = PROTECT(Rf_allocVector(STRSXP, (R_xlen_t)names->count));
    for (size_t i = 0; i < names->count; i++)
        SET_STRING_ELT(texts, (R_xlen_t)i, text_of(grn_names_at(names, i)));
    UNPROTECT(1);
    return texts;
}

static grn_status run_job(held *call, const char *command, SEXP inputs, SEXP settings,
                          grn_error *err)
{
    size_t count = (size_t)XLENGTH(inputs);
    grn_array *arrays = (grn_array *)R_alloc(count + 1, sizeof *arrays);
    for (R_xlen_t i = 0; i < XLENGTH(inputs); i++)
        arrays[i] = lend(text_at(Rf_getAttrib(inputs, R_NamesSymbol), i), VECTOR_ELT(inputs, i));
    GRN_OR_RETURN(grn_settings_create(command, &call->settings, err));
    for (R_xlen_t i = 0; i < XLENGTH(settings); i++)
        GRN_OR_RETURN(grn_settings_set(call->settings,
                                       text_at(Rf_getAttrib(settings, R_NamesSymbol), i),
                                       text_at(settings, i), err));
    grn_context context = {.notes = {keep_note, call},
                           .monitor = {show_progress, is_interrupted, keep_record, .state = call}};
    return grn_run(&context, command, arrays, count, call->settings, &call->result, err);
}

/* `inputs` is a named list, and `settings` named text with NA for a flag. */
static SEXP run(SEXP command, SEXP inputs, SEXP settings, SEXP quiet)
{
    SEXP pointer = PROTECT(R_MakeExternalPtr(NULL, R_NilValue, R_NilValue));
    R_RegisterCFinalizerEx(pointer, release, TRUE);
    held *call = calloc(1, sizeof *call);
    if (!call)
        Rf_error("out of memory");
    R_SetExternalPtrAddr(pointer, call);
    call->is_quiet = Rf_asLogical(quiet);
    grn_error err = {""};
    grn_status status = run_job(call, text_at(command, 0), inputs, settings, &err);
    SEXP out = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"status", "message", "arrays", "notes",
                                                           "warnings", "keys", "values", ""}));
    SET_VECTOR_ELT(out, 0,
                   Rf_mkString(call->is_interrupted          ? "interrupted"
                               : status == GRN_OK            ? "done"
                               : status == GRN_NOT_CONVERGED ? "unsettled"
                                                             : "failed"));
    SET_VECTOR_ELT(out, 1, Rf_ScalarString(text_of(status == GRN_OK ? "" : err.message)));
    SET_VECTOR_ELT(out, 2, arrays_of(call->result));
    const grn_names *lists[] = {&call->notes, &call->warnings, &call->keys, &call->values};
    for (R_xlen_t i = 0; i < 4; i++)
        SET_VECTOR_ELT(out, 3 + i, texts_of(lists[i]));
    release(pointer);
    UNPROTECT(2);
    return out;
}

/* Five texts for each setting, as in grn_setting. */
static SEXP describe(SEXP command)
{
    grn_setting row;
    size_t count = 0;
    while (grn_setting_at(text_at(command, 0), count, &row))
        count++;
    SEXP texts = PROTECT(Rf_allocVector(STRSXP, 5 * (R_xlen_t)count));
    for (R_xlen_t i = 0; grn_setting_at(text_at(command, 0), (size_t)i / 5, &row); i++)
        SET_STRING_ELT(
            texts, i,
            text_of((const char *[]){row.name, row.kind, row.preset, row.words, row.help}[i % 5]));
    UNPROTECT(1);
    return texts;
}

void R_init_grapnel(DllInfo *library);
void R_init_grapnel(DllInfo *library)
{
    static const R_CallMethodDef calls[] = {
        {"run", (DL_FUNC)run, 4}, {"describe", (DL_FUNC)describe, 1}, {NULL, NULL, 0}};
    R_registerRoutines(library, NULL, calls, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
}
