"""Which way a table faces, what in it is no expression, and what its genes are called."""
from pathlib import Path

import h5py
import numpy as np
import pytest

from support.inputs import as_stored, info, write_10x_folder, write_frame, write_h5ad, write_layer
from support.program import grapnel, refusal

RANDOM = np.random.default_rng(7)
N, M = 60, 12
GENES = [f"{stem}{i}" for i in range(6) for stem in "Slc Zfp Cd Hox Wnt Fgf Krt Tmem Rab Col".split()]
SAMPLES = [f"{group}{i}" for group in ("WT", "KO") for i in range(6)]
LOGS = np.round(RANDOM.uniform(3, 12, (N, 1)) + RANDOM.normal(0, 0.4, (N, M)), 3)
COUNTS = RANDOM.poisson(2 ** LOGS)
CENTRED = np.round(RANDOM.normal(size=(N, M)), 3)


def saved(rows, name="data.tsv"):
    Path(name).write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return name


def table(corner, rows, columns, values, before=None, after=None):
    before, after = before or {}, after or {}
    return [[corner, *before, *columns, *after],
            *([name, *(cells[i] for cells in before.values()), *values[i],
               *(cells[i] for cells in after.values())] for i, name in enumerate(rows))]


def check(path, values, *options, genes=None):
    names, read, messages = as_stored(path, *options)
    assert names == (genes or GENES)
    np.testing.assert_array_equal(read, values)
    return messages


@pytest.mark.parametrize("rows", [
    table("", SAMPLES, GENES, LOGS.T),
    table("ModelID", [f"ACH-{i:06}" for i in range(M)], GENES, LOGS.T),
    table("sample", GENES, [f"TCGA-A{i}-0001-01" for i in range(M)], LOGS),
    table("t", range(0, 50 * M, 50), GENES, LOGS.T),
    table("Time (h)", [0, 0.5, 2] * 4, GENES, LOGS.T),
    table("clock", np.arange(M) / 2, GENES, LOGS.T),
    table("hpf", [0, 0.5, 2, 8] * 3, GENES, LOGS.T),
    table("group", ["a", "b"] * 6, GENES, LOGS.T, {"sample": SAMPLES}),
    table("chr", ["1", "X"] * 30, SAMPLES, LOGS, {"start": range(N), "gene_id": GENES}),
], ids=lambda rows: rows[0][0])
def test_witnesses_find_the_genes(rows):
    check(saved(rows), LOGS)


@pytest.mark.parametrize("rows", [
    table("", SAMPLES, GENES, CENTRED.T),
    table("gene", SAMPLES, GENES, LOGS.T),
    table("", [f"y{i}" for i in range(M)], [f"x{i}" for i in range(N)], LOGS.T),
    [SAMPLES, *LOGS],
])
def test_witnesses_that_disagree_stop_the_run(rows):
    assert "--genes-in" in refusal("info", saved(rows))


@pytest.mark.parametrize("centre", [np.mean, np.median])
def test_centred_genes_are_not_taken_for_samples_without_a_word(centre):
    values = np.random.default_rng(1).normal(size=(30, 41))
    rows, columns = [f"y{i}" for i in range(30)], [f"x{i}" for i in range(41)]
    assert "--genes-in columns" in check(saved(table("", rows, columns, values.round(2))), values.round(2), genes=rows)
    values = (values - centre(values, axis=1, keepdims=True)).round(2)
    assert "--genes-in" not in check(saved(table("", rows, columns, values)), values, genes=rows)
    assert "each column is centred" in refusal("info", saved(table("", columns, rows, values.T)))
    check(saved(table("", [f"y{i}" for i in range(41)], [f"GSM{i}" for i in range(100, 130)], values.T)), values.T,
          genes=[f"y{i}" for i in range(41)])


@pytest.mark.parametrize("header, said", [
    (["ID"], "took the column 'ID'"), (["well"], "took the column 'well'"), (["no", "sample"], "skipped the column 'no'")])
def test_a_label_tables_columns_of_names_are_mentioned(header, said):
    rows = [[*[i + 1, f"S{7 * i}"][-len(header):], *RANDOM.choice(["low", "high"], 3)] for i in range(20)]
    done = grapnel("info", saved([[*header, "raf", "mek", "erk"], *rows]), "--genes-in", "columns")
    assert said in done.stderr


def test_a_shared_signal_does_not_turn_a_table():
    chain = np.round(8 + RANDOM.normal(size=(200, 1)) + RANDOM.normal(0, 0.7, (200, 6)), 3)
    check(saved([list("ABCDEF"), *chain]), chain.T, genes=list("ABCDEF"))


STRAYS = {
    "coordinates": (LOGS, {"from": RANDOM.integers(1e8, size=N), "LocusLink": RANDOM.integers(1e5, size=N),
                           "CHROMOSOME": ["1", "2", "X"] * 20, "band": ["0", "10 A1", "3 F2"] * 20}),
    "size and GC": (COUNTS, {"bp": RANDOM.integers(5000, 90000, N), "GC": RANDOM.uniform(0.3, 0.7, N)}),
    "limma": (LOGS, {"logFC": RANDOM.normal(size=N), "AveExpr": LOGS.mean(1), "t": RANDOM.normal(size=N),
                     "adj.P.Val": RANDOM.uniform(size=N)}),
    "edgeR": (LOGS, {"PValue": RANDOM.uniform(size=N), "logCPM": np.median(LOGS, 1), "FDR": RANDOM.uniform(size=N)}),
    "sum": (COUNTS, {"all": COUNTS.sum(1)}),
    "length": (LOGS, {"Length": RANDOM.uniform(500, 900, N)}),
}


@pytest.mark.parametrize("kind", STRAYS)
@pytest.mark.parametrize("side", ["before", "after"])
def test_columns_that_are_no_samples_are_left_out(kind, side):
    values, strays = STRAYS[kind]
    messages = check(saved(table("gene", GENES, SAMPLES, values, **{side: strays})), values)
    assert all(name in messages for name in strays)
    if kind != "coordinates":
        assert info("data.tsv", "--skip", "none")["samples"] == M + len(strays)


def test_statistics_do_not_turn_a_narrow_table():
    ids, strays = [f"BSU{i}" for i in range(N)], {name: RANDOM.uniform(size=N) for name in
                                                 ("baseMean", "log2FoldChange", "lfcSE", "stat", "pvalue", "padj")}
    check(saved(table("", ids, SAMPLES[:6], COUNTS[:, :6], strays)), COUNTS[:, :6], genes=ids)


def test_an_edge_list_is_no_long_table():
    edges = [[a, b, 0.5] for a in "ABCDEF" for b in "ABCDEF" if a != b]
    assert "list of edges" in refusal("infer", saved([["from", "to", "weight"], *edges]), "-o", "out.tsv")


def test_odd_samples_and_genes_stay():
    values = COUNTS.copy()
    values[:, 0] = RANDOM.poisson(0.5, N)
    values[:, -1] = RANDOM.permutation(values[:, -1])
    check(saved(table("gene", GENES, [*SAMPLES[:-1], "spores"], values)), values)
    falling = np.round(LOGS[np.argsort(-LOGS[:, 0])] - 3.5, 3)
    check(saved(table("sample", SAMPLES, [*GENES[3:], "MYC", "FOS", "JUN"][::-1], falling.T)), falling,
          genes=[*GENES[3:], "MYC", "FOS", "JUN"][::-1])
    found = info(saved(table("patient", SAMPLES, ["age", "bmi", "heart_rate"], LOGS.T[:, :3])))
    assert found["first_genes"] == ["age", "bmi", "heart_rate"]


def test_what_describes_the_cells_goes_to_the_sample_table():
    genes = [f"G{i}" for i in range(N)]
    about = {"type": ["B", "T"] * 6, "nCount_RNA": COUNTS.sum(0), "seurat_clusters": [0, 1, 2] * 4,
             "nGene": [5] * M}
    check(saved(table("cell", SAMPLES, genes, COUNTS.T, about, {"PC1": CENTRED[0]})), COUNTS, genes=genes)
    assert set(info("data.tsv")["sample_columns"]) == {*about, "PC1"}
    check("data.tsv", COUNTS[:, 3::6], "--where", "type=T;seurat_clusters=0", genes=genes)


def test_a_total_in_capitals_is_no_gene_but_a_small_rna_is():
    genes = [*(f"G{i}" for i in range(N - 1)), "Y_RNA"]
    check(saved(table("cell", SAMPLES, genes, COUNTS.T, {"NCOUNT_RNA": COUNTS.sum(0)})), COUNTS, genes=genes)


def test_skip_names_columns_and_units_must_not_mix():
    both = [f"{sample}_{unit}" for sample in SAMPLES for unit in ("count", "FPKM")]
    saved(table("gene", GENES, both, np.dstack([COUNTS, COUNTS / 8]).reshape(N, -1)))
    assert "--skip '*fpkm*'" in refusal("info", "data.tsv")
    check("data.tsv", COUNTS, "--skip", "*fpkm*")
    assert "did you mean 'WT0_count'" in refusal("info", "data.tsv", "--skip", "WT0_cuont")


@pytest.mark.parametrize("rows", [
    table("Name", GENES, ["Length", "EffectiveLength", "TPM", "NumReads"], LOGS[:, :4]),
    table("target_id", GENES, ["length", "eff_length", "est_counts", "tpm"], LOGS[:, :4]),
    [["N_unmapped", 9, 9, 9], *table("", GENES, "abc", COUNTS[:, :3])[1:]],
])
def test_one_samples_file_is_refused_as_that(rows):
    assert "for one sample" in refusal("info", saved(rows))


def test_labels_do_not_mix_with_continuous_variables():
    saved([["A", "status", "B"], *zip(LOGS[0], ["case", "control"] * 6, LOGS[1])])
    assert "cannot be mixed" in refusal("sample", "data.tsv", "-o", "out.tsv")


def test_further_header_rows_are_labels():
    rows = table("Hybridization REF", GENES, SAMPLES, LOGS)
    rows[1:1] = [["unit", *["normalized_count"] * M], ["group", *"aabbccddeeff"], ["gene"]]
    check(saved(rows), LOGS)
    check("data.tsv", LOGS[:, 2:4], "--where", "group=b")


@pytest.mark.parametrize("header", [["gene", "sample", "tpm"], ["Var1", "Var2", "value"]])
def test_a_long_table_is_pivoted(header):
    rows = [[gene, sample, LOGS[i, j], sample[:2]]
            for j, sample in enumerate(SAMPLES) for i, gene in enumerate(GENES)]
    check(saved([[*header, "group"], *rows]), LOGS[:, 6:], "--where", "group=KO")
    holed = LOGS.copy()
    holed[-1, -1] = np.nan
    assert "as missing" in check(saved([[*header, "group"], *rows[:-1]]), holed)
    assert "two rows for 'Slc0' in 'WT0'" in refusal("info", saved([[*header, "group"], *rows, rows[0]]))


IDS = [f"ENSG{i:011}.3" for i in range(N)]


def write_named_h5ad(index, column):
    with h5py.File(write_h5ad("data.h5ad", COUNTS, index), "a") as file:
        file["var/feature_name/categories"] = column[::-1]
        file["var/feature_name/codes"] = np.arange(N)[::-1]
    return "data.h5ad"


def test_a_list_or_an_option_chooses_the_names():
    Path("list.txt").write_text("Zfp0\ncd0\n")
    for path in write_named_h5ad(IDS, GENES), saved(table("id", IDS, SAMPLES, COUNTS, {"feature_name": GENES})):
        assert "'feature_name'" in check(path, COUNTS[1:3], "--genes", "list.txt", genes=GENES[1:3])
        check(path, COUNTS, "--gene-names", "feature_name")
        check(path, COUNTS[2:], "--exclude", "ENSG00000000000, zfp0*", genes=IDS[2:])
    assert "did you mean 'feature_name'" in refusal("info", path, "--gene-names", "feature")
    check(write_named_h5ad([str(i) for i in range(N)], GENES), COUNTS)


def test_blank_names_take_their_ids_and_damaged_ones_are_warned_of():
    names = ["", "NA", "1-Mar", "Sep-02", *GENES[4:]]
    saved(table("Hugo_Symbol", names, SAMPLES, LOGS, {"Entrez_Gene_Id": range(100000, 100000 + N)}))
    messages = check("data.tsv", LOGS, genes=["100000", "100001", *names[2:]])
    assert "warning: 2 gene names look like dates" in messages
    assert "only numbered" in as_stored(saved(table("gene", range(N), SAMPLES, LOGS)))[2]


def test_a_filtered_regulator_is_not_taken_for_another_case():
    values = CENTRED[:6] * np.c_[[0.01, 1, 1, 1, 1, 1]]
    Path("list.txt").write_text("dl\ntwi\n")
    done = grapnel("infer", saved(table("gene", ["dl", "Dl", "twi", "sna", "eve", "hb"], SAMPLES, values)),
                   "--regulators", "list.txt", "--top-variable", 5, "--method", "relevance", "-o", "-")
    assert {line.split("\t")[0] for line in done.stdout.splitlines()[1:]} == {"twi"}


def test_other_matrix_folders():
    def folder(name, matrix, values, files):
        Path(write_10x_folder("made", values, ["x"] * len(values)), "matrix.mtx").rename("matrix")
        Path(name).mkdir()
        Path("matrix").rename(Path(name, matrix))
        for file, lines in files.items():
            Path(name, file).write_text("\n".join(lines) + "\n")
        return name

    check(folder("parse", "count_matrix.mtx", COUNTS.T, {
        "all_genes.csv": ["gene_id,gene_name", *map(",".join, zip(IDS, GENES))],
        "cell_metadata.csv": ["bc_wells,sample", *(f"{name},{name[:2]}" for name in SAMPLES)]}),
        COUNTS[:, :6], "--where", "sample=WT")
    check(folder("kb", "cells_x_genes.mtx", COUNTS.T, {
        "cells_x_genes.genes.txt": IDS, "cells_x_genes.genes.names.txt": GENES,
        "cells_x_genes.barcodes.txt": SAMPLES}), COUNTS)
    check(folder("geo", "GSM1_matrix.mtx", COUNTS, {
        "GSE9_features.tsv": GENES, "GSM1_barcodes.tsv": SAMPLES, "GSM11_barcodes.tsv": ["x"]}), COUNTS)
    Path("geo/GSM1_barcodes.tsv").unlink()
    assert "barcodes.tsv is missing" in refusal("info", "geo")


def test_the_rna_of_an_h5mu_is_read():
    with h5py.File("data.h5mu", "w") as file:
        for root, n_genes in ("mod/prot", 2), ("mod/rna", N):
            write_frame(file, f"{root}/var", GENES[:n_genes])
            write_frame(file, f"{root}/obs", SAMPLES)
            write_layer(file, f"{root}/X", COUNTS[:n_genes], "csr")
        write_frame(file, "obs", SAMPLES)
        file["obs/donor"] = np.arange(M) // 6
    check("data.h5mu", COUNTS[:, 6:], "--where", "donor=1")


def test_unread_formats_are_refused_by_name():
    Path("store").mkdir()
    Path("store/.zgroup").write_text("{}")
    Path("cells.rds").write_bytes(b"X\n\0\0\0\3")
    with h5py.File("levels", "w") as file:
        file["0/DATA/0/matrix"] = LOGS
    for path, cure in ("store", "read_zarr"), ("cells.rds", "readRDS"), ("levels", "parse_gctx"):
        assert cure in refusal("info", path)
