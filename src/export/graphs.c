#include "export/graphs.h"

#include <string.h>

size_t grn_character_length(const char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (*bytes < 0x80)
        return *bytes >= ' ' || *bytes == '\t' || *bytes == '\n' || *bytes == '\r';
    size_t length = *bytes >= 0xF0 ? 4 : *bytes >= 0xE0 ? 3 : 2;
    uint32_t code = *bytes & 0xFFU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    bool is_allowed = code <= 0x10FFFF && code >> 11 != 0xD800 >> 11 && code >> 1 != 0xFFFE >> 1;
    return *bytes >= 0xC0 && code >= least[length] && is_allowed ? length : 0;
}

/* NULL if the byte stands for itself. */
static const char *markup_escape(char byte)
{
    static const char special[] = "<>&\"\t\n\r";
    static const char *const escapes[] = {"&lt;", "&gt;",  "&amp;", "&quot;",
                                          "&#9;", "&#10;", "&#13;"};
    const char *found = strchr(special, byte);
    return found ? escapes[found - special] : NULL;
}

void grn_write_markup(const char *text, FILE *stream)
{
    for (; *text; text++) {
        const char *escape = markup_escape(*text);
        fwrite(escape ? escape : text, 1, escape ? strlen(escape) : 1, stream);
    }
}

char *grn_markup_name(char *out, const char *name)
{
    for (; *name; name++) {
        const char *escape = markup_escape(*name);
        out = mempcpy(out, escape ? escape : name, escape ? strlen(escape) : 1);
    }
    return out;
}

/* DOT's only escape is \", and it keeps \\ as it stands. So a name survives unless an odd run of
 * backslashes comes before a quote, a line break or the end; that run gets one more. */
char *grn_dot_name(char *out, const char *name)
{
    *out++ = '"';
    for (bool odd = false;; name++) {
        if (odd && strchr("\"\n", *name))
            *out++ = '\\';
        if (*name == '\0')
            break;
        if (*name == '"')
            *out++ = '\\';
        *out++ = *name;
        odd = *name == '\\' && !odd;
    }
    *out++ = '"';
    return out;
}

void grn_graphml_begin(const grn_subnetwork *net, const grn_names *written, const uint32_t *degrees,
                       FILE *stream)
{
    static const char *const keys[][3] = {{"name", "node", "string"},
                                          {"regulator", "node", "boolean"},
                                          {"weight", "edge", "double"},
                                          {"sign", "edge", "int"},
                                          {"oriented", "edge", "boolean"}};
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
          "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n",
          stream);
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        fprintf(stream, "<key id=\"%s\" for=\"%s\" attr.name=\"%s\" attr.type=\"%s\"/>\n",
                keys[i][0], keys[i][1], keys[i][0], keys[i][2]);
    fprintf(stream, "<graph id=\"network\" edgedefault=\"%sdirected\">\n",
            net->directed || net->is_regulator ? "" : "un");
    for (size_t gene = 0; gene < written->count; gene++) {
        if (degrees[gene] == 0)
            continue;
        const char *name = grn_names_at(written, gene);
        fprintf(stream, "<node id=\"%s\"><data key=\"name\">%s</data>", name, name);
        if (net->is_regulator)
            fprintf(stream, "<data key=\"regulator\">%s</data>",
                    net->is_regulator[gene] ? "true" : "false");
        fputs("</node>\n", stream);
    }
}

/* In a label, Graphviz acts on backslashes and on entities such as &lt;. */
static void write_dot_label(const char *name, FILE *stream)
{
    fputs(" [label=\"", stream);
    for (; *name; name++) {
        if (*name == '\\' || *name == '"')
            fputc('\\', stream);
        fputc(*name, stream);
        if (*name == '&')
            fputs("amp;", stream);
    }
    fputs("\"]", stream);
}

void grn_dot_begin(const grn_subnetwork *net, const grn_names *written, const uint32_t *degrees,
                   FILE *stream)
{
    fprintf(stream, "%sgraph network {\n", net->directed ? "di" : "");
    for (size_t gene = 0; gene < written->count; gene++) {
        if (degrees[gene] == 0)
            continue;
        fprintf(stream, "  %s", grn_names_at(written, gene));
        if (strpbrk(grn_names_at(net->genes, gene), "\\&"))
            write_dot_label(grn_names_at(net->genes, gene), stream);
        fputs(net->is_regulator && net->is_regulator[gene] ? " [shape=box];\n" : ";\n", stream);
    }
}
