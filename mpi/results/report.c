#include "results/report.h"

#include <stdlib.h>
#include <string.h>

#include "output/output.h"
#include "results/excerpt.h"
#include "results/figures.h"
#include "results/report_data.h"

static const unsigned char PAGE[] = {
#include "report_html.inc"
};
static const unsigned char STYLE[] = {
#include "report_css.inc"
};
static const unsigned char SCRIPT[] = {
#include "report_js.inc"
};

/* With the curves, the labels and the page itself, these keep a report under 5 MB. */
enum { ROOM_FOR_RESULTS = 2500000, ROOM_FOR_LINES = 100000, LONGEST_LABEL = 120 };

typedef struct {
    job *run;
    cJSON *data, *results;
} report;

/* Of a long path, the end says most. */
static const char *shortened(const char *label)
{
    size_t length = strlen(label);
    return length > LONGEST_LABEL ? label + length - LONGEST_LABEL : label;
}

static grn_status add_result(void *state, const char *label, network *net, grn_error *err)
{
    report *page = state;
    cJSON *entry = cJSON_CreateObject();
    if (!cJSON_AddItemToArray(page->results, entry)) {
        cJSON_Delete(entry);
        return GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory for the report");
    }
    cJSON_AddStringToObject(entry, "label", shortened(label));
    GRN_OR_RETURN(adopt_regulators(page->run, net, err));
    return describe_result(net, ROOM_FOR_RESULTS / page->run->options.n_operands, entry, err);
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
        cJSON_AddItemToArray(summaries, validation_summary(shortened(grn_names_at(&all->labels, i)),
                                                           &all->results[i]));
    grn_curve curves[GRN_MOST_CURVES];
    size_t n_curves = contest_curves(page->run, all, curves);
    grn_status status = GRN_OK;
    for (int is_roc = 0; is_roc < 2 && status == GRN_OK; is_roc++) {
        grn_figure figure = {0};
        (is_roc ? grn_plot_roc : grn_plot_pr)(&figure, curves, n_curves);
        if ((status = grn_figure_status(&figure, err)) == GRN_OK)
            cJSON_AddItemToArray(figures, figure_as_json(&figure));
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

grn_status report_write(job *run, const char *path, grn_error *err)
{
    grn_status status;
    report page = {.run = run, .data = cJSON_CreateObject()};
    page.results = cJSON_AddArrayToObject(page.data, "results");
    cJSON_AddStringToObject(page.data, "version", GRAPNEL_VERSION);
    contest all = {0};
    output out = {0};
    FILE *stream;
    size_t room = ROOM_FOR_LINES;
    GRN_OR_CLEANUP(output_begin(run, path, &out, err));
    GRN_OR_CLEANUP(contest_run(run, &(network_visitor){add_result, &page}, &all, err));
    GRN_OR_CLEANUP(add_validation(&page, &all, err));
    describe_lines(&host_of(run)->kept_warnings, "warnings", &room, page.data);
    describe_lines(&host_of(run)->kept_notes, "notes", &room, page.data);
    GRN_OR_CLEANUP(output_stream(&out, &stream, err));
    GRN_OR_CLEANUP(write_page(page.data, stream, err));
    status = output_commit(run, &out, err);
cleanup:
    output_discard(&out);
    contest_free(&all);
    cJSON_Delete(page.data);
    return status;
}
