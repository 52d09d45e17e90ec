#include "results/report.h"

#include <stdlib.h>
#include <string.h>

#include "output/output.h"
#include "results/excerpt.h"
#include "results/figures.h"
#include "results/marker_file.h"
#include "results/report_activity.h"
#include "results/report_data.h"
#include "results/report_edges.h"
#include "results/report_json.h"

static const unsigned char PAGE[] = {
#include "report_html.inc"
};
static const unsigned char STYLE[] = {
#include "report_css.inc"
};
static const unsigned char SCRIPT[] = {
#include "report_js.inc"
};

/* With the page itself, these keep a report under 5 MB. Room is set aside for each result's label,
 * measures and curves, and what one result leaves of its share passes to the next. */
enum { ROOM = 4750000, ROOM_FOR_LINES = 100000, ROOM_TO_LIST = 700, ROOM_FOR_CURVE = 40000 };
enum { LONGEST_LABEL = 120 };

typedef struct {
    job *run;
    cJSON *data, *results, *activities;
    grn_names names;
    size_t room, n_waiting;
} report;

/* Of a long path, the end says most. */
static const char *shortened(const char *label)
{
    size_t length = strlen(label);
    return length > LONGEST_LABEL ? label + length - LONGEST_LABEL : label;
}

static grn_status add_entry(cJSON *list, const char *label, cJSON **entry, grn_error *err)
{
    *entry = cJSON_CreateObject();
    if (!cJSON_AddItemToArray(list, *entry)) {
        cJSON_Delete(*entry);
        return GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory for the report");
    }
    cJSON_AddStringToObject(*entry, "label", shortened(label));
    return GRN_OK;
}

/* Give back what is left of it. */
static size_t take_share(report *page)
{
    size_t share = page->room / (page->n_waiting > 1 ? page->n_waiting-- : 1);
    page->room -= share;
    return share;
}

static grn_status add_result(void *state, const char *label, network *net, grn_error *err)
{
    report *page = state;
    cJSON *entry;
    GRN_OR_RETURN(add_entry(page->results, label, &entry, err));
    GRN_OR_RETURN(adopt_regulators(page->run, net, err));
    GRN_OR_RETURN(describe_genes(net, &page->names, &page->room, entry, err));
    size_t share = take_share(page);
    GRN_OR_RETURN(describe_result(net, &share, entry, err));
    GRN_OR_RETURN(describe_edges(net, &page->names, &share, entry, err));
    page->room += share;
    return GRN_OK;
}

static grn_status add_activities(report *page, const char *const *paths, size_t count,
                                 grn_error *err)
{
    grn_status status;
    grn_names labels = {0};
    GRN_OR_CLEANUP(network_labels(paths, count, &labels, err));
    for (size_t i = 0; i < count; i++) {
        cJSON *entry;
        GRN_OR_CLEANUP(add_entry(page->activities, grn_names_at(&labels, i), &entry, err));
        size_t share = take_share(page);
        GRN_OR_CLEANUP(describe_activity(paths[i], &share, entry, err));
        page->room += share;
    }
cleanup:
    grn_names_free(&labels);
    return status;
}

/* The contest is shown only the operands that are networks. */
static grn_status add_operands(report *page, contest *all, grn_error *err)
{
    options *values = &page->run->options, given = *values;
    const char *networks[MOST_REPORTED], *activities[MOST_REPORTED];
    size_t n_networks = 0, n_activities = 0;
    for (size_t i = 0; i < given.n_operands; i++)
        *(is_activity_result(given.operands[i]) ? &activities[n_activities++]
                                                : &networks[n_networks++]) = given.operands[i];
    if (n_networks == 0 && given.truth)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--truth judges networks, and none is given");
    GRN_OR_RETURN(add_activities(page, activities, n_activities, err));
    values->operands = networks;
    values->n_operands = n_networks;
    grn_status status = contest_run(page->run, &(network_visitor){add_result, page}, all, err);
    *values = given;
    return status;
}

static grn_status add_validation(report *page, const contest *all, grn_error *err)
{
    cJSON *summaries = cJSON_AddArrayToObject(page->data, "validation");
    cJSON *figures = cJSON_AddArrayToObject(page->data, "curves");
    if (all->count == 0)
        return GRN_OK;
    cJSON_AddStringToObject(page->data, "truth", page->run->options.truth);
    cJSON_AddNumberToObject(page->data, "beta", page->run->options.beta);
    for (size_t i = 0; i < all->count; i++)
        cJSON_AddItemToArray(summaries, validation_summary("", &all->results[i]));
    grn_curve curves[GRN_MOST_CURVES];
    size_t n_curves = contest_curves(page->run, all, curves);
    grn_status status = GRN_OK;
    for (int is_roc = 0; is_roc < 2 && status == GRN_OK; is_roc++) {
        grn_figure figure = {0};
        (is_roc ? grn_plot_roc : grn_plot_pr)(&figure, curves, n_curves);
        if ((status = grn_figure_status(&figure, err)) == GRN_OK)
            page_add_if_room(figures, NULL, figure_as_json(&figure), &page->room);
        grn_figure_free(&figure);
    }
    return status;
}

/* Without a <, nothing in the data can end the element that holds it. */
static void write_data(const char *json, FILE *stream)
{
    while (*json) {
        size_t plain = strcspn(json, "<");
        fwrite(json, 1, plain, stream);
        json += plain;
        if (*json == '<') {
            fputs("\\u003c", stream);
            json++;
        }
    }
}

/* Fills the page's places: {{style}}, {{data}} and {{script}}. */
static grn_status write_page(const cJSON *data, FILE *stream, grn_error *err)
{
    char *json = cJSON_PrintUnformatted(data);
    if (!json)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory for the report");
    const char *rest = (const char *)PAGE;
    for (const char *place; (place = strstr(rest, "{{")); rest = strstr(place, "}}") + 2) {
        fwrite(rest, 1, (size_t)(place - rest), stream);
        if (strncmp(place, "{{data}}", strlen("{{data}}")) == 0)
            write_data(json, stream);
        else
            fputs((const char *)(strncmp(place, "{{style}}", strlen("{{style}}")) ? SCRIPT : STYLE),
                  stream);
    }
    fputs(rest, stream);
    free(json);
    return GRN_OK;
}

static size_t room_to_list(const options *values)
{
    size_t bytes = 0, most = 6 * LONGEST_LABEL + 3;
    for (size_t i = 0; i < values->n_operands; i++) {
        size_t label = page_cost(values->operands[i]);
        bytes += ROOM_TO_LIST + (label < most ? label : most);
    }
    return bytes;
}

grn_status report_write(job *run, const char *path, grn_error *err)
{
    grn_status status;
    size_t count = run->options.n_operands;
    size_t for_curves =
        run->options.truth
            ? ROOM_FOR_CURVE * (1 + (count < GRN_MOST_CURVES ? count : GRN_MOST_CURVES))
            : 0;
    report page = {.run = run,
                   .data = cJSON_CreateObject(),
                   .room = ROOM - for_curves - room_to_list(&run->options),
                   .n_waiting = count};
    page.results = cJSON_AddArrayToObject(page.data, "results");
    page.activities = cJSON_AddArrayToObject(page.data, "activities");
    cJSON_AddStringToObject(page.data, "version", GRAPNEL_VERSION);
    contest all = {0};
    output out = {0};
    FILE *stream;
    size_t room = ROOM_FOR_LINES, paid = SIZE_MAX;
    GRN_OR_CLEANUP(output_begin(run, path, &out, err));
    GRN_OR_CLEANUP(add_operands(&page, &all, err));
    page.room += for_curves;
    GRN_OR_CLEANUP(add_validation(&page, &all, err));
    page_add_lines(page.data, "warnings", &host_of(run)->kept_warnings, &room);
    page_add_lines(page.data, "notes", &host_of(run)->kept_notes, &room);
    page_add_lines(page.data, "names", &page.names, &paid);
    GRN_OR_CLEANUP(output_stream(&out, &stream, err));
    GRN_OR_CLEANUP(write_page(page.data, stream, err));
    GRN_OR_CLEANUP(output_commit(run, &out, err));
    grn_note(&run->notes, "wrote %s", out.path);
cleanup:
    output_discard(&out);
    contest_free(&all);
    grn_names_free(&page.names);
    cJSON_Delete(page.data);
    return status;
}
