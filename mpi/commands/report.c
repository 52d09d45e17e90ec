#include "results/report.h"

static grn_status run_report(job *run, grn_error *err)
{
    return report_write(run, run->options.output, err);
}

const command command_report = {
    .id = REPORT,
    .name = "report",
    .summary = "write one page to explore results in a browser",
    .usage = "RESULT... [--truth FILE] [options] -o OUT.html",
    .about = "The page works offline. It shows warnings, what was read and run, hub genes, the "
             "best edges as a table and a picture, and the sampler's diagnostics. With --truth it "
             "also compares the results. A RESULT may also be one of activity --by.",
    .examples = "grapnel report network.h5 -o report.html\n"
                "grapnel report clr.h5 posterior.h5 --truth sim/truth.tsv -o report.html",
    .min_operands = 1,
    .max_operands = MOST_REPORTED,
    .needs_output = true,
    .serial = true,
    .run = run_report,
};
