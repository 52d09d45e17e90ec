#include "results/matrix_export.h"

#include "core/format.h"
#include "output/table.h"

typedef struct {
    const network *net;
    float min_score;
    float *cells;
    table_fields names;
    char separator;
} square;

static void set_cell(square *matrix, size_t source, size_t target, float score, bool mirrored)
{
    size_t n = matrix->net->genes.count;
    matrix->cells[source * n + target] = score;
    if (mirrored)
        matrix->cells[target * n + source] = score;
}

static grn_status take_links(void *state, const grn_link *links, size_t count, grn_error *err)
{
    (void)err;
    square *matrix = state;
    for (const grn_link *link = links; link < links + count; link++)
        if ((float)link->score >= matrix->min_score)
            set_cell(matrix, link->source, link->target, (float)link->score, false);
    return GRN_OK;
}

/* Needs no ranking, which for a whole matrix would take ten times its memory. */
static grn_status copy_all(square *matrix, grn_error *err)
{
    network_view view;
    grn_link_source source;
    grn_status status = network_view_init(&view, matrix->net, GRN_ORDERED, false, &source, err);
    if (status == GRN_OK)
        status = source.scan(source.state, (grn_visitor){take_links, .state = matrix}, err);
    network_view_free(&view);
    return status;
}

static grn_status copy_selected(square *matrix, const grn_selection *selection, grn_error *err)
{
    excerpt chosen = {0};
    grn_status status = excerpt_take(matrix->net, selection, GRN_EACH_SCORE, &chosen, err);
    for (size_t i = 0; i < chosen.part.count; i++) {
        grn_edge edge = chosen.part.edges[i];
        set_cell(matrix, edge.source, edge.target, edge.score, !(edge.marks & GRN_ORIENTED));
    }
    excerpt_free(&chosen);
    return status;
}

static char *format_rows(void *source, span rows, char *out)
{
    const square *matrix = source;
    size_t n = matrix->net->genes.count;
    for (size_t row = rows.begin; row < rows.end; row++) {
        out = table_fields_put(&matrix->names, row, out);
        for (const float *cell = matrix->cells + row * n; cell < matrix->cells + (row + 1) * n;
             cell++) {
            *out++ = matrix->separator;
            if (*cell == 0)
                *out++ = '0';
            else
                out = grn_format_float(out, *cell);
        }
        *out++ = '\n';
    }
    return out;
}

grn_status export_matrix(job *run, const network *net, const grn_selection *selection, output *out,
                         grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t n = net->genes.count;
    square matrix = {.net = net,
                     .min_score = selection->min_score,
                     .cells = grn_pool_alloc(&pool, n, n * sizeof(float)),
                     .separator = path_separator(out->path)};
    matrix.names = table_fields_make(&pool, &net->genes, matrix.separator);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    bool is_whole = net->is_matrix && !net->is_regulator && selection->top == SIZE_MAX &&
                    !selection->per_target && !selection->per_regulator && !selection->touching &&
                    selection->min_targets < 2;
    GRN_OR_CLEANUP(is_whole ? copy_all(&matrix, err) : copy_selected(&matrix, selection, err));
    GRN_OR_CLEANUP(table_write_header(out, "gene", &net->genes, err));
    table_lines lines = {.n_lines = n,
                         .longest_line = matrix.names.longest + 1 + n * (GRN_NUMBER_WIDTH + 1),
                         .format = format_rows,
                         .source = &matrix};
    status = table_write_lines(run, out, &lines, err);
cleanup:
    grn_pool_free(&pool);
    return status;
}
