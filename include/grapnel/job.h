/* What every whole job takes and gives: a context, a problem and settings in, a result out. */
#ifndef GRAPNEL_JOB_H
#define GRAPNEL_JOB_H

#include "grapnel/expression.h"
#include "grapnel/notes.h"

GRN_BEGIN_C

typedef enum {
    GRN_INT8,
    GRN_INT32,
    GRN_INT64,
    GRN_FLOAT32,
    GRN_FLOAT64,
    GRN_GENE, /* A uint32_t: the place of a gene in the problem. */
    GRN_TEXT  /* A const char *. */
} grn_type;

/* Any of these may be NULL. They and the notes are called only on the thread that began the job. */
typedef struct {
    /* `done` runs from 0 to 1, and ends at 1. Tasks that take under a second are not reported. */
    void (*progress)(void *state, const char *task, double done, double seconds);
    /* True makes the job end soon, with GRN_STOPPED. */
    bool (*cancelled)(void *state);
    /* One number or text that the job chose or found. A NULL value withdraws the key. */
    void (*record)(void *state, const char *key, grn_type type, const void *value);
    /* The job goes on to its next phase. */
    void (*phase)(void *state, const char *name);
    void *state;
} grn_monitor;

/* {0} is a silent job, on as many threads as the settings say. */
typedef struct {
    grn_notes notes;
    grn_monitor monitor;
    /* The program's ranks and checkpoint. Other callers leave them NULL. */
    const struct grn_team *team;
    struct grn_store *store;
} grn_context;

typedef enum { GRN_RULE_REQUIRE, GRN_RULE_FORBID, GRN_RULE_WEIGH, GRN_RULE_KNOWN } grn_rule_kind;

/* What is known of one edge. */
typedef struct {
    uint32_t parent, child;
    grn_rule_kind kind;
    /* For GRN_RULE_WEIGH: multiplies the prior of every network with the edge. For GRN_RULE_KNOWN:
     * how sure the edge is beside the others, below 0 if it represses. */
    double weight;
} grn_rule;

/* All of it is borrowed. Start from {0}, since later releases may add to it. */
typedef struct {
    const char *name; /* What messages call the data; may be NULL. */
    const grn_expression *data;
    const struct grn_mim_source *mim; /* For grn_infer, in place of the data. */
    const bool *is_regulator;         /* By gene. NULL if any gene may regulate. */
    bool as_matrix;        /* Give regulators-by-genes matrices in place of a list of edges. */
    const bool *is_forced; /* [gene][sample]: an intervention set the value. NULL if none did. */
    const grn_rule *rules; /* GRN_RULE_KNOWN for grn_infer, and the others for grn_sample. */
    size_t n_rules;
    /* Columns of labels: sample, gene and perhaps kind. May be NULL. */
    const grn_frame *interventions;
} grn_problem;

/* The options of one command, as `grapnel COMMAND --help` lists them. */
typedef struct grn_settings grn_settings;

/* Starts from the command's defaults. */
grn_status grn_settings_create(const char *command, grn_settings **settings, grn_error *err);
/* As on the command line, without the dashes in front: "max-parents", "4". A flag's value is NULL.
 */
grn_status grn_settings_set(grn_settings *settings, const char *name, const char *value,
                            grn_error *err);
/* Safe on NULL. */
void grn_settings_free(grn_settings *settings);

typedef struct {
    const char *name;
    const char *kind;   /* flag, count, number, size, choice or text; or input, for grn_run. */
    const char *preset; /* The default, or NULL. A choice's is its first word. */
    const char *words;  /* What it takes in place of a number, or its choices: "a|b|c". Or NULL. */
    const char *help;
} grn_setting;

/* Describes a command's settings one by one; false past the last. */
bool grn_setting_at(const char *command, size_t index, grn_setting *setting);

/* Named arrays. Those called edges/NAME are the columns of a ranked edge list. */
typedef struct grn_result grn_result;

enum { GRN_MOST_DIMS = 3 };

typedef struct {
    const char *name;
    grn_type type;
    size_t n_dims, dims[GRN_MOST_DIMS];
    const void *data; /* The last index runs fastest. It lasts as long as the result. */
} grn_array;

/* NULL past the last. */
const grn_array *grn_result_at(const grn_result *result, size_t index);
/* NULL if there is none of that name. */
const grn_array *grn_result_find(const grn_result *result, const char *name);
/* Safe on NULL. */
void grn_result_free(grn_result *result);

GRN_END_C

#endif
