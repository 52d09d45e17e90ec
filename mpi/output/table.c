#include "output/table.h"

#include <string.h>

#include "core/format.h"

enum { BATCH_BYTES = 1 << 22 };

table_fields table_fields_make(grn_pool *pool, const grn_names *names, char separator)
{
    table_fields fields = {.text = GRN_NEW(pool, char, 2 * names->text_size + names->count),
                           .start = GRN_NEW(pool, size_t, names->count + 1)};
    for (size_t i = 0; fields.text && fields.start && i < names->count; i++) {
        char *start = fields.text + fields.start[i];
        size_t length =
            (size_t)(grn_format_field(start, grn_names_at(names, i), separator) - start);
        fields.start[i + 1] = fields.start[i] + length;
        fields.longest = length > fields.longest ? length : fields.longest;
    }
    return fields;
}

char *table_fields_put(const table_fields *fields, size_t index, char *out)
{
    return mempcpy(out, fields->text + fields->start[index],
                   fields->start[index + 1] - fields->start[index]);
}

void table_fields_write(const table_fields *fields, size_t index, FILE *stream)
{
    fwrite(fields->text + fields->start[index], 1, fields->start[index + 1] - fields->start[index],
           stream);
}

grn_status table_write_header(output *out, const char *corner, const grn_names *names,
                              grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    FILE *stream;
    char separator = path_separator(out->path);
    table_fields fields = table_fields_make(&pool, names, separator);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(output_stream(out, &stream, err));
    fputs(corner, stream);
    for (size_t i = 0; i < names->count; i++) {
        fputc(separator, stream);
        table_fields_write(&fields, i, stream);
    }
    fputc('\n', stream);
cleanup:
    grn_pool_free(&pool);
    return status;
}

grn_status table_write_lines(job *run, output *out, const table_lines *lines, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    FILE *stream = NULL;
    const team *ranks = &run->team;
    size_t batch = 1 + BATCH_BYTES / lines->longest_line;
    char *text = grn_pool_alloc(&pool, batch, lines->longest_line);
    JOB_OR_CLEANUP(run, grn_pool_status(&pool, err));
    JOB_OR_CLEANUP(run, job_is_root(run) ? output_stream(out, &stream, err) : GRN_OK);

    for (size_t begin = 0; begin < lines->n_lines; begin += batch) {
        int owner = (int)(begin / batch % (size_t)ranks->size);
        span part = {begin, begin + batch < lines->n_lines ? begin + batch : lines->n_lines};
        size_t size = 0;
        if (owner == ranks->rank)
            size = (size_t)(lines->format(lines->source, part, text) - text);
        if (stream && owner != 0) {
            team_receive(ranks, &size, sizeof size, owner);
            team_receive(ranks, text, size, owner);
        }
        if (stream) {
            fwrite(text, 1, size, stream);
        } else if (owner == ranks->rank) {
            team_send(ranks, &size, sizeof size, 0);
            team_send(ranks, text, size, 0);
        }
    }
cleanup:
    grn_pool_free(&pool);
    return status;
}
