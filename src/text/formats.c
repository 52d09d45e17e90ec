/* Tables whose format says where the names and values are. */
#include <math.h>
#include <strings.h>

#include "text/layout.h"
#include "text/scanner.h"

static void fix_format(const char *format, size_t first_value, const table_head *head,
                       table_layout *layout, grn_dataset *dataset)
{
    dataset->format = format;
    dataset->genes_in = GRN_GENES_IN_ROWS;
    dataset->fixes_orientation = true;
    layout->first_value = first_value;
    layout->n_values = head->headings.count > first_value ? head->headings.count - first_value : 0;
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
    GRN_OR_RETURN(grn_read_head(records, true, head, err));
    fix_format("gct", 1 + sizes[2], head, layout, dataset);
    layout->n_rows_promised = sizes[0];
    layout->n_annotation_rows = sizes[3];
    if (layout->n_values != sizes[1])
        return GRN_RECORD_FAIL(records, err,
                               "the header names %zu samples, but the size line says %zu",
                               layout->n_values, sizes[1]);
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
    return strcmp(grn_names_at(&head->first_cells[0], 0), "Description") == 0 ||
           (has_aracne_name(records->name) &&
            (head->left[1].n_numbers < head->n_rows - head->left[1].n_missing ||
             head->left[1].n_numbers == 0 ||
             grn_heading_kind(grn_names_at(&head->headings, head->headings.count > 1)) !=
                 HEADING_OTHER));
}

grn_status grn_find_layout(grn_records *records, const grn_reading *reading, table_head *head,
                           table_layout *layout, grn_dataset *dataset, grn_error *err)
{
    *layout = (table_layout){.n_rows_promised = SIZE_MAX};
    if (grn_is_gct(records))
        return read_gct_head(records, head, layout, dataset, err);
    bool is_geo = strncmp(records->scanner->opening, "!Series_", 8) == 0;
    GRN_OR_RETURN(grn_read_head(records, is_geo, head, err));
    const char *corner = grn_names_at(&head->headings, 0);
    bool is_binned = strcmp(corner, GRN_BINNED_HEADING) == 0;
    if (is_geo) {
        fix_format("geo", 1, head, layout, dataset);
    } else if (is_binned || strcmp(corner, GRN_PREPARED_HEADING) == 0) {
        fix_format("table", 1, head, layout, dataset);
        dataset->scale = is_binned ? GRN_SCALE_LEVELS : GRN_SCALE_PREPARED;
    } else if (is_feature_counts(head)) {
        size_t first = 6; /* --extraAttributes adds columns of text. */
        while (first < EDGE_COLUMNS && head->left[first].n_numbers == 0 && head->n_rows > 0 &&
               first + 1 < head->headings.count)
            first++;
        fix_format("featurecounts", first, head, layout, dataset);
        dataset->scale = GRN_SCALE_COUNTS;
    } else if (is_aracne(records, head)) {
        fix_format("exp", 2, head, layout, dataset);
        layout->is_aracne = true;
    } else {
        dataset->format = "table";
        return grn_guess_layout(records, reading, head, layout, dataset, err);
    }
    return GRN_OK;
}
