/* Tables whose format says where the names and values are. */
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "text/annotations.h"
#include "text/layout.h"
#include "text/scanner.h"

/* The names come first, and then annotations up to the first value. */
static void fix_format(const char *format, size_t first_value, const table_head *head,
                       table_layout *layout, grn_dataset *dataset)
{
    dataset->format = format;
    dataset->genes_in = GRN_GENES_IN_ROWS;
    dataset->fixes_orientation = layout->names_samples = true;
    for (size_t i = 1; i < first_value && i < head->headings.count; i++)
        layout->roles[i] = ROLE_ANNOTATION;
    layout->roles[layout->name_column = 0] = ROLE_NAMES;
}

static grn_status read_head(grn_records *records, size_t n_label_rows, table_head *head,
                            table_layout *layout, grn_error *err)
{
    GRN_OR_RETURN(grn_read_head(records, n_label_rows, head, err));
    if (!(layout->roles = calloc(head->headings.count + 1, 1)))
        return GRN_FAIL(err, GRN_ERR_MEMORY, "%s: out of memory", records->name);
    return GRN_OK;
}

/* The second line counts genes and samples, and from 1.3 on annotation columns and rows too. */
static grn_status read_gct_head(grn_records *records, table_head *head, table_layout *layout,
                                grn_dataset *dataset, grn_error *err)
{
    size_t sizes[] = {0, 0, 1, 0}, n_sizes = records->scanner->opening[3] == '2' ? 2 : 4;
    GRN_OR_RETURN(grn_records_next(records, err));
    for (size_t i = 0; i < n_sizes && (i < 2 || i < records->n_fields); i++) {
        double size;
        GRN_OR_RETURN(grn_records_number(records, i, &size, err));
        if (!(size >= 0 && size <= GRN_LONGEST_AXIS && size == floor(size)))
            return GRN_RECORD_FAIL(records, err, "a GCT size line needs %zu whole numbers up to %d",
                                   n_sizes, GRN_LONGEST_AXIS);
        sizes[i] = (size_t)size;
    }
    if (n_sizes == 4 && records->n_fields == 2)
        sizes[2] = 0;
    GRN_OR_RETURN(read_head(records, sizes[3], head, layout, err));
    fix_format("gct", 1 + sizes[2], head, layout, dataset);
    layout->n_rows_promised = sizes[0];
    size_t n_named = head->headings.count > sizes[2] ? head->headings.count - sizes[2] - 1 : 0;
    if (n_named != sizes[1])
        return GRN_RECORD_FAIL(records, err,
                               "the header names %zu samples, but the size line says %zu", n_named,
                               sizes[1]);
    return GRN_OK;
}

static bool is_feature_counts(const table_head *head)
{
    static const char *const expected[] = {"Geneid", "Chr", "Start", "End", "Strand", "Length"};
    bool fits = head->headings.count > 6;
    for (size_t i = 0; fits && i < 6; i++)
        fits = strcasecmp(grn_names_at(&head->headings, i), expected[i]) == 0;
    return fits;
}

static bool has_aracne_name(const char *name)
{
    const char *extension = strcasestr(name, ".exp");
    return extension && (!extension[4] || strcasecmp(extension + 4, ".gz") == 0);
}

/* Other tables are named .exp too, so the second column must not be a sample. */
static bool is_aracne(const grn_records *records, const table_head *head)
{
    if (head->n_rows == 0 || !head->has_header || head->has_row_names)
        return false;
    const column_tally *second = &head->tallies[1];
    return ((has_aracne_name(records->name) || head->is_described) &&
            (second->n_numbers + (size_t)second->n_missing < head->n_rows ||
             second->n_numbers == 0 || grn_kind_of(head, 1) != HEADING_OTHER));
}

static grn_status read_geo_head(grn_records *records, table_head *head, table_layout *layout,
                                grn_dataset *dataset, grn_error *err)
{
    GRN_OR_RETURN(grn_read_geo_samples(records, &head->labels, err));
    GRN_OR_RETURN(read_head(records, 0, head, layout, err));
    fix_format("geo", 1, head, layout, dataset);
    return GRN_OK;
}

/* These are known by their headings, if at all. */
static grn_status read_other_head(grn_records *records, table_head *head, table_layout *layout,
                                  grn_dataset *dataset, grn_error *err)
{
    GRN_OR_RETURN(read_head(records, SIZE_MAX, head, layout, err));
    const char *corner = grn_names_at(&head->headings, 0);
    bool is_binned = strcmp(corner, GRN_BINNED_HEADING) == 0;
    bool are_residuals = strcmp(corner, GRN_RESIDUALS_HEADING) == 0;
    dataset->format = "table";
    if (is_binned || are_residuals || strcmp(corner, GRN_PREPARED_HEADING) == 0) {
        fix_format("table", 1, head, layout, dataset);
        dataset->scale = is_binned       ? GRN_SCALE_LEVELS
                         : are_residuals ? GRN_SCALE_RESIDUALS
                                         : GRN_SCALE_PREPARED;
    } else if (is_feature_counts(head)) {
        fix_format("featurecounts", 6, head, layout, dataset);
        memset(layout->roles + 1, ROLE_UNREAD, 5);
        layout->names_samples = false; /* --extraAttributes adds columns. */
        dataset->scale = GRN_SCALE_COUNTS;
    } else if (is_aracne(records, head)) {
        fix_format("exp", 2, head, layout, dataset);
        layout->is_aracne = true;
    }
    return GRN_OK;
}

grn_status grn_find_layout(grn_records *records, const grn_reading *reading, table_head *head,
                           table_layout *layout, grn_dataset *dataset, grn_error *err)
{
    *layout = (table_layout){.n_rows_promised = SIZE_MAX, .second_name_column = GRN_NOT_FOUND};
    bool is_geo = strncmp(records->scanner->opening, "!Series_", 8) == 0;
    GRN_OR_RETURN((grn_is_gct(records) ? read_gct_head
                   : is_geo            ? read_geo_head
                                       : read_other_head)(records, head, layout, dataset, err));
    return grn_guess_layout(records, reading, head, !dataset->fixes_orientation, layout, err);
}
