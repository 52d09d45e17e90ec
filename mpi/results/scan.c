/* Shows the edges of a matrix, reading a stored one a strip at a time. */
#include <math.h>
#include <string.h>

#include "core/sizes.h"
#include "results/readers.h"
#include "run/team.h"

/* Merging two directions reads columns as well, which needs wider strips to be quick. A power of
 * two would crowd a column into a few sets of the cache. */
enum { STRIP = 16, MERGING_STRIP = 528 };

/* The rows of some genes, within some columns. */
typedef struct {
    size_t first_row;
    span columns;
    float *scores, *bounded;
    int8_t *signs; /* NULL if not wanted. */
} block;

typedef struct {
    const network *net;
    bool once, merges;         /* Each pair once; and by the better of its two cells. */
    const grn_join_rule *rule; /* Or by joining them. */
    block rows, columns;
    grn_link *links;
    uint32_t *others; /* The genes whose pairs with the present one are looked at. */
    size_t n_others;
    const float *floors; /* The visitor's; NULL if it sees every link. */
    uint8_t *marks;      /* [gene in the strip][other]: one of the pair's cells reaches them. */
} strip;

static bool apply_bounds(const network *net, span rows, block *part)
{
    size_t count = (rows.end - rows.begin) * (part->columns.end - part->columns.begin);
    for (const stored_bound *bound = net->bounds; bound < net->bounds + net->n_bounds; bound++) {
        if (!h5_array_read_cells(&bound->values, rows, part->columns, H5T_NATIVE_FLOAT,
                                 part->bounded))
            return false;
        for (size_t i = 0; i < count; i++)
            if (!(part->bounded[i] >= bound->least && part->bounded[i] <= bound->most))
                part->scores[i] = 0;
    }
    return true;
}

static grn_status load(const network *net, span genes, span columns, block *part, grn_error *err)
{
    span rows = {net->rows_before[genes.begin], net->rows_before[genes.end]};
    part->first_row = rows.begin;
    part->columns = columns;
    if (net->cells ||
        (h5_array_read_cells(&net->scores, rows, columns, H5T_NATIVE_FLOAT, part->scores) &&
         apply_bounds(net, rows, part) &&
         (!part->signs ||
          h5_array_read_cells(&net->signs, rows, columns, H5T_NATIVE_INT8, part->signs))))
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT, "the network cannot be read: the file is damaged");
}

static inline size_t offset_in(const block *part, size_t row, size_t column)
{
    return (row - part->first_row) * (part->columns.end - part->columns.begin) + column -
           part->columns.begin;
}

static inline double cell(const network *net, const block *part, size_t row, size_t column)
{
    return net->cells ? net->cells[row * net->genes.count + column]
                      : part->scores[offset_in(part, row, column)];
}

static inline bool has_row(const network *net, size_t gene)
{
    return net->rows_before[gene + 1] > net->rows_before[gene];
}

/* Branches on the scores would be mispredicted, so every link is written and only some counted. */
static size_t links_of(const strip *part, size_t gene)
{
    const network *net = part->net;
    const block rows = part->rows, columns = part->columns;
    size_t row = net->rows_before[gene], count = 0;
    for (size_t i = 0; i < part->n_others; i++) {
        size_t other = part->others[i];
        bool has_twin = has_row(net, other);
        if (other == gene || (part->once && other < gene && has_twin))
            continue;
        double score = cell(net, &rows, row, other);
        if (part->merges && has_twin) {
            double twin = cell(net, &columns, net->rows_before[other], gene);
            score = twin > score ? twin : score;
        }
        grn_link *link = &part->links[count];
        link->source = (uint32_t)gene;
        link->target = (uint32_t)other;
        link->score = score;
        if (rows.signs)
            link->sign = rows.signs[offset_in(&rows, row, other)];
        count += fabs(score) > 0;
    }
    return count;
}

static inline grn_link link_at(const network *net, const block *part, size_t source, size_t target)
{
    grn_link link = {.source = (uint32_t)source, .target = (uint32_t)target, .score = NAN};
    if (has_row(net, source)) {
        double score = cell(net, part, net->rows_before[source], target);
        link.score = score != 0 ? score : NAN;
        if (part->signs)
            link.sign = part->signs[offset_in(part, net->rows_before[source], target)];
    }
    return link;
}

static size_t joined_links_of(const strip *part, size_t gene)
{
    const network *net = part->net;
    const block rows = part->rows, columns = part->columns;
    size_t count = 0;
    for (size_t i = 0; i < part->n_others; i++) {
        size_t other = part->others[i];
        if (other <= gene && has_row(net, other))
            continue;
        part->links[count] = grn_link_join(link_at(net, &rows, gene, other),
                                           link_at(net, &columns, other, gene), part->rule);
        count += isnan(part->links[count].score) ? 0 : 1;
    }
    return count;
}

static void mark_cells(const float *restrict scores, const float *restrict floors, float own,
                       size_t count, uint8_t *restrict marks)
{
    for (size_t i = 0; i < count; i++)
        marks[i] |=
            (uint8_t)((scores[i] >= (own < floors[i] ? own : floors[i])) & (scores[i] != 0));
}

/* Lists the marked places, counting from `first`, and clears the marks. */
static size_t take_marks(uint8_t *marks, size_t count, size_t first, uint32_t *places)
{
    size_t n_found = 0;
    for (uint8_t *at = marks; (at = memchr(at, 1, (size_t)(marks + count - at))); *at++ = 0)
        places[n_found++] = (uint32_t)(first + (size_t)(at - marks));
    return n_found;
}

/* The columns are gone through as they lie, since few of their cells will have to be looked up. */
static void mark_twins(const strip *part, span genes)
{
    const network *net = part->net;
    size_t n = net->genes.count, width = genes.end - genes.begin;
    uint8_t marks[MERGING_STRIP] = {0};
    uint32_t places[MERGING_STRIP];
    for (size_t other = genes.begin; other < n; other++) {
        if (!has_row(net, other))
            continue;
        mark_cells(part->columns.scores +
                       offset_in(&part->columns, net->rows_before[other], genes.begin),
                   part->floors + genes.begin, part->floors[other], width, marks);
        for (size_t i = take_marks(marks, width, 0, places); i-- > 0;)
            part->marks[places[i] * n + other] = has_row(net, genes.begin + places[i]);
    }
}

static void choose_others(strip *part, size_t gene, uint8_t *marks)
{
    span columns = part->rows.columns;
    size_t width = columns.end - columns.begin;
    mark_cells(part->rows.scores +
                   offset_in(&part->rows, part->net->rows_before[gene], columns.begin),
               part->floors + columns.begin, part->floors[gene], width, marks + columns.begin);
    part->n_others = take_marks(marks + columns.begin, width, columns.begin, part->others);
}

static grn_status scan_strip(strip *part, span genes, grn_visitor visitor, grn_error *err)
{
    const network *net = part->net;
    span onwards = {genes.begin, net->genes.count}, all = {0, net->genes.count};
    bool is_square = net->rows_before[all.end] == all.end;
    if (net->rows_before[genes.begin] == net->rows_before[genes.end])
        return GRN_OK;
    GRN_OR_RETURN(load(net, genes, part->once && is_square ? onwards : all, &part->rows, err));
    if (part->merges)
        GRN_OR_RETURN(load(net, onwards, genes, &part->columns, err));
    part->floors = part->marks && visitor.floors ? visitor.floors(visitor.state) : NULL;
    if (part->floors && part->merges)
        mark_twins(part, genes);
    part->n_others = part->rows.columns.end - part->rows.columns.begin;
    for (size_t i = 0; i < part->n_others; i++)
        part->others[i] = (uint32_t)(part->rows.columns.begin + i);
    for (size_t gene = genes.begin; gene < genes.end; gene++) {
        if (!has_row(net, gene))
            continue;
        if (part->floors)
            choose_others(part, gene, part->marks + (gene - genes.begin) * all.end);
        size_t count = (part->rule ? joined_links_of : links_of)(part, gene);
        if (count > 0)
            GRN_OR_RETURN(visitor.visit(visitor.state, part->links, count, err));
    }
    return GRN_OK;
}

grn_status scan_matrix(const void *view, grn_visitor visitor, grn_error *err)
{
    const network_view *wanted = view;
    const network *net = wanted->net;
    grn_pool pool = {0};
    size_t n = net->genes.count;
    strip part = {.net = net, .once = wanted->pairing == GRN_UNORDERED};
    part.merges = part.once && net->directed;
    part.rule = wanted->joins ? &wanted->rule : NULL;
    size_t height = part.merges ? MERGING_STRIP : STRIP, cells = height * n;
    part.links = GRN_NEW(&pool, grn_link, n);
    part.others = GRN_NEW(&pool, uint32_t, n);
    /* Probabilities that add up may reach a floor together. */
    if (visitor.floors && !net->cells && !(part.rule && part.rule->adds))
        part.marks = GRN_NEW(&pool, uint8_t, cells);
    part.rows.scores = GRN_NEW(&pool, float, cells);
    part.columns.scores = GRN_NEW(&pool, float, cells);
    part.rows.bounded = part.columns.bounded = GRN_NEW(&pool, float, net->n_bounds ? cells : 0);
    if (wanted->with_signs && net->has_signs) {
        part.rows.signs = GRN_NEW(&pool, int8_t, cells);
        part.columns.signs = GRN_NEW(&pool, int8_t, cells);
    }
    grn_status status = grn_pool_status(&pool, err);
    /* The first strips are low, since floors rise quickly then. */
    for (span genes = {0, 0}; genes.end < n && status == GRN_OK;) {
        genes = (span){genes.end, size_min(n, genes.end + size_min(height, STRIP + genes.end))};
        status = scan_strip(&part, genes, visitor, err);
    }
    grn_pool_free(&pool);
    return status;
}
