#include <stdlib.h>

#include "text/scanner.h"

grn_status grn_records_open(grn_records *records, grn_source source, grn_text_shape shape,
                            grn_error *err)
{
    *records = (grn_records){.name = source.name, .scanner = calloc(1, sizeof(grn_scanner))};
    if (!records->scanner) {
        if (source.close)
            source.close(source.state);
        return GRN_FAIL(err, GRN_ERR_MEMORY, "%s: out of memory", source.name);
    }
    records->scanner->source = source;
    GRN_OR_RETURN(grn_scan_start(records, err));
    return grn_find_dialect(records, shape, err);
}

grn_status grn_records_next(grn_records *records, grn_error *err)
{
    do {
        GRN_OR_RETURN(grn_scan_line(records, err));
        GRN_OR_RETURN(grn_scan_split(records, err));
    } while (records->n_fields == 0 && records->n_cells > 0);
    return GRN_OK;
}

void grn_records_mark(grn_records *records)
{
    records->scanner->mark = records->scanner->next;
    records->scanner->is_marked = true;
}

void grn_records_rewind(grn_records *records)
{
    records->scanner->next = records->scanner->mark;
    records->scanner->is_marked = false;
}

void grn_records_close(grn_records *records)
{
    grn_scanner *scan = records->scanner;
    if (scan) {
        if (scan->source.close)
            scan->source.close(scan->source.state);
        free(scan->bytes);
        free(scan->last_comment);
        free(scan->copies);
    }
    free(scan);
    free(records->fields);
    *records = (grn_records){0};
}
