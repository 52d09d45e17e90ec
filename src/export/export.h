/* Writes ranked edges as other tools read them. docs/results.md describes each format. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include <stdio.h>

#include "core/edges.h"

static inline int grn_edge_sign(grn_edge edge)
{
    return edge.marks & GRN_ACTIVATES ? 1 : edge.marks & GRN_REPRESSES ? -1 : 0;
}

/* Part of a network. Everything is borrowed. */
typedef struct {
    const grn_names *genes;
    const bool *is_regulator; /* NULL if there is no list. */
    bool directed;
    const grn_edge *edges; /* Best first. */
    size_t count;
} grn_subnetwork;

/* Sets each gene's entry of a zeroed array to its number of edges. */
void grn_subnetwork_degrees(const grn_subnetwork *net, uint32_t *degrees);

typedef enum {
    GRN_VIPER,
    GRN_SCENIC,
    GRN_BEELINE,
    GRN_DREAM,
    GRN_DECOUPLER,
    GRN_PYVIPER,
    GRN_GMT,
    GRN_SIF,
    GRN_GRAPHML,
    GRN_DOT
} grn_export_format;

/* What counts as one edge. */
typedef enum {
    GRN_EACH_PAIR,     /* With its direction only where that is clear (links/direction.h). */
    GRN_EACH_SCORE,    /* A direction of a directed network, and a pair of any other. */
    GRN_EACH_DIRECTION /* An undirected pair is two, or one if only one gene is a regulator. */
} grn_edge_form;

/* The edges that the caller must give. GRN_BEELINE writes an undirected pair both ways itself. */
grn_edge_form grn_export_form(grn_export_format format);

/* `separator`, a comma or a tab, is for the formats whose readers take either. Fails on a name that
 * the format cannot hold. Write errors are left on the stream. */
grn_status grn_export(const grn_subnetwork *net, grn_export_format format, char separator,
                      FILE *stream, grn_error *err);

/* The bytes of the character at `text`, or 0 unless it is UTF-8 that XML allows. */
size_t grn_character_length(const char *text);
/* Writes such text for an element or a quoted attribute of XML or HTML. */
void grn_write_markup(const char *text, FILE *stream);

#endif
