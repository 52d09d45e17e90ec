#include "expression/named.h"

#include <stdio.h>
#include <string.h>

#include "core/spelling.h"
#include "expression/match.h"

/* A name may itself hold a comma, so the whole text is tried first. */
grn_status grn_mark_named(const grn_names *genes, const char *names, bool *is_named, grn_error *err)
{
    grn_matcher matcher = {0};
    grn_status status = grn_matcher_init(&matcher, genes, NULL, err);
    const char *gaps = status == GRN_OK && grn_matcher_knows(&matcher, names) ? "" : ",";
    for (size_t length; status == GRN_OK && *(names += strspn(names, ", ")); names += length) {
        char name[256];
        length = strcspn(names, gaps);
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        size_t gene = grn_matcher_find(&matcher, name);
        if (gene != GRN_NOT_FOUND)
            is_named[gene] = true;
        else
            status = GRN_FAIL(err, GRN_ERR_INPUT, "has no gene '%s'; %s", name,
                              grn_suggest(genes, name).text);
    }
    grn_matcher_free(&matcher);
    return status;
}
