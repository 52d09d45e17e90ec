/* Formats that are not read, and the line that converts each. */
#include <string.h>

#include "input/formats.h"
#include "output/output.h"

static const struct {
    const char *endings, *name, *cure;
} formats[] = {
    {".zarr .zarr/ .zarr.zip ", "a zarr store",
     "in Python, anndata.read_zarr('IN').write_h5ad('data.h5ad')"},
    {".rds .rds.gz ", "an RDS file",
     "in R, write.csv(as.matrix(readRDS('IN')), 'data.csv') for a matrix, or "
     "anndataR::write_h5ad(readRDS('IN'), 'data.h5ad') for a Seurat or SingleCellExperiment "
     "object"},
    {".rda .rdata .rda.gz .rdata.gz .robj .robj.gz ", "an RData file",
     "in R, write.csv(as.matrix(get(load('IN'))), 'data.csv')"},
    {".gctx .gctx.gz ", "a GCTX file",
     "in R, cmapR::write_gct(cmapR::parse_gctx('IN'), 'data.gct', appenddim = FALSE)"},
    {".h5seurat ", "an h5Seurat file", "in R, SeuratDisk::Convert('IN', dest = 'h5ad')"},
    {".xlsx .xls .ods ", "a workbook", "in the spreadsheet, save the sheet as CSV UTF-8"},
    {".parquet ", "a Parquet file", "in Python, pandas.read_parquet('IN').to_csv('data.csv')"},
    {".feather .arrow ", "a Feather file",
     "in Python, pandas.read_feather('IN').to_csv('data.csv', index=False)"},
    {".tar .tar.gz .tgz ", "an archive",
     "unpack it with tar -xf IN, and name a file or folder in it"},
};

grn_status refuse_foreign(const char *path, const char *like, grn_error *err)
{
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        for (const char *at = formats[i].endings; *at; at = strchr(at, ' ') + 1) {
            char ending[16] = "";
            memcpy(ending, at, strcspn(at, " "));
            if (path_has_extension(like, ending))
                return GRN_FAIL(
                    err, GRN_ERR_INPUT,
                    "%s: this is %s, which is not read; to convert it (IN is its path): %s", path,
                    formats[i].name, formats[i].cure);
        }
    return GRN_OK;
}
