"""The sample table, from each place that it can come from, and --where."""
from pathlib import Path

import h5py
import numpy as np
import pytest

from support.inputs import as_stored, info, write_10x_folder, write_h5ad
from support.program import grapnel, refusal

RANDOM = np.random.default_rng(3)
COUNTS = RANDOM.poisson(0.25 * RANDOM.uniform(0.2, 2, (8, 1)), (8, 90)) * 3
GENES, SAMPLES = [f"G{i}" for i in range(8)], [f"s{i}" for i in range(90)]
TYPES, DOSES = RANDOM.choice(["B", "NK", "T, naive"], 90), RANDOM.integers(1, 4, 90)
WHERE, KEPT = "type=T, naive,B;dose!=3", (TYPES != "NK") & (DOSES != 3)


def saved(rows, name="data.txt", top=""):
    Path(name).write_text(top + "".join("\t".join(map(str, row)) + "\n" for row in rows))
    return name


def wide(corner="gene", gap=()):
    return [[corner, *gap, *SAMPLES], *([gene, *gap, *row] for gene, row in zip(GENES, COUNTS))]


def metadata(rows=None):
    rows = rows or list(zip(SAMPLES, TYPES, DOSES))[::-1] + [("other", "B", 1)]
    return "--metadata", saved([["id", "type", "dose"], *rows], "samples.tsv")


def h5ad(form):
    with h5py.File(write_h5ad("data.h5ad", COUNTS, GENES, form), "a") as file:
        file["obs/type/categories"], file["obs/type/codes"] = (
            part.astype(kind) for part, kind in zip(np.unique(TYPES, return_inverse=True), "Sb"))
        file["obs/dose/values"], file["obs/dose/mask"] = DOSES, np.zeros(90, bool)
    return ["data.h5ad"]


def old_h5ad():
    with h5py.File(write_h5ad("data.h5ad", COUNTS, GENES), "a") as file:
        del file["obs"]
        levels, codes = np.unique(TYPES, return_inverse=True)
        file["obs"] = np.array(list(zip(SAMPLES, codes, DOSES)), [("index", "S4"), ("type", "i1"), ("dose", "f4")])
        file["uns/type_categories"] = levels.astype("S")
    return ["data.h5ad"]


def loom():
    with h5py.File("data.loom", "w") as file:
        file["matrix"], file["row_attrs/Gene"], file["col_attrs/CellID"] = COUNTS, GENES, SAMPLES
        file["col_attrs/type"], file["col_attrs/dose"] = TYPES.astype("S"), DOSES
        file["col_attrs/embedding"] = np.zeros((90, 2))
    return ["data.loom"]


def geo():
    cells = [(f'"type: {kind}"', f'"dose: {dose}"')[::1 if i % 2 else -1]
             for i, (kind, dose) in enumerate(zip(TYPES, DOSES))]
    return [saved([["!Series_title", "x"], *(["!Sample_characteristics_ch1", *row] for row in zip(*cells)),
                   *wide("ID_REF"), ["!series_matrix_table_end"]])]


def gct():
    header, *rows = wide("id", ["note"])
    return [saved([header, ["type", "na", *TYPES], ["dose", "na", *DOSES], *rows], top="#1.3\n8\t90\t1\t2\n")]


def prepared_h5():
    grapnel("prepare", saved(wide()), *metadata(), "--transform", "none", "-o", "data.h5", ranks=2)
    return ["data.h5"]


SOURCES = {
    "csr": lambda: h5ad("csr"), "csc": lambda: h5ad("csc"), "dense": lambda: h5ad("dense"),
    "old h5ad": old_h5ad, "loom": loom, "geo": geo, "gct": gct, "prepared": prepared_h5,
    "own columns": lambda: [saved([["cell", "type", "dose", *GENES],
                                   *([*about, *row] for *about, row in zip(SAMPLES, TYPES, DOSES, COUNTS.T))])],
    "metadata": lambda: [saved(wide()), *metadata()],
    "metadata, turned": lambda: [saved(zip(*wide(""))), *metadata()],
    "metadata, folder": lambda: [write_10x_folder("data", COUNTS, GENES), *metadata()],
}


@pytest.mark.parametrize("source", SOURCES)
def test_every_source_gives_the_same_table_and_subset(source):
    arguments = SOURCES[source]()
    columns = info(*arguments)["sample_columns"]
    assert set(columns) == {"type", "dose"}
    assert columns["type"]["levels"] == {level: (TYPES == level).sum() for level in set(TYPES)}
    assert (columns["dose"]["minimum"], columns["dose"]["maximum"]) == (1, 3)
    np.testing.assert_array_equal(as_stored(*arguments, "--where", WHERE)[1], COUNTS[:, KEPT])
    assert Path("prepared.tsv").read_text().split("\n")[0].split("\t")[1:] == list(np.array(SAMPLES)[KEPT])


@pytest.mark.parametrize("form", ["csr", "csc"])
def test_a_subset_is_taken_across_the_pieces_of_a_large_matrix(form):
    counts = RANDOM.integers(0, 3, (700, 2500))
    counts[:, :3] = counts[:, -3:] = counts[-2:] = 0
    kept = (np.arange(2500) < 40) | (np.arange(2500) > 2300) & (RANDOM.uniform(size=2500) < 0.5)
    with h5py.File(write_h5ad("data.h5ad", counts, [f"G{i}" for i in range(700)], form,
                              compression="gzip", compression_opts=1), "a") as file:
        file["obs/kept"] = kept
    for where, expected in ("kept=true", counts[:, kept]), ("kept=False", counts[:, ~kept]):
        grapnel("prepare", "data.h5ad", "--where", where, "--transform", "none", "-o", "out.h5")
        with h5py.File("out.h5") as file:
            np.testing.assert_array_equal(file["expression"][:], expected)


def test_where_gives_the_network_of_a_file_with_only_those_samples():
    alone = grapnel("infer", write_h5ad("part.h5ad", COUNTS[:, KEPT], GENES), "-o", "-").stdout
    assert grapnel("infer", *h5ad("csr"), "--where", WHERE, "-o", "-", ranks=2).stdout == alone


@pytest.mark.parametrize("where, kept", [
    ("type=B;dose>=2", (TYPES == "B") & (DOSES >= 2)), ("type!=T, naive;dose=1.0,3", (TYPES != "T, naive") & (DOSES != 2)),
    ("type=nk;dose<3", (TYPES == "NK") & (DOSES < 3))])
def test_rows_that_their_own_labels_rule_out_go_as_they_are_read(where, kept):
    _, values, messages = as_stored(*SOURCES["own columns"](), "--where", where)
    np.testing.assert_array_equal(values, COUNTS[:, kept])
    assert f"keeps {kept.sum()} of 90" in messages


def test_metadata_as_people_save_it():
    rows = [(name.upper(), "nk" if i == list(TYPES).index("NK") else kind, f"{dose},0")
            for i, (name, kind, dose) in enumerate(zip(SAMPLES, TYPES, DOSES))]
    Path("typed.csv").write_text("Our samples\n\nID;Type;Dose\n" + "".join(";".join(row) + "\r\n" for row in rows))
    saved([["type", "dose"], *zip(SAMPLES, TYPES, DOSES)], "r.tsv")
    saved([["", "name", "type", "dose"], *zip(range(90), SAMPLES, TYPES, DOSES)], "pandas.tsv")
    for path in "typed.csv", "r.tsv", "pandas.tsv":
        values = as_stored(saved(wide()), "--metadata", path, "--where", "type!=NK;dose<3")[1]
        np.testing.assert_array_equal(values, COUNTS[:, KEPT])


ROWS = list(zip(SAMPLES, TYPES, DOSES))


@pytest.mark.parametrize("rows, where, message", [
    (ROWS, "tpye=B", "no column 'tpye'; did you mean 'type'?"),
    (ROWS, "type=T naive", "no level 'T naive'; did you mean 'T, naive'?"),
    (ROWS, "dose!=7", "no level '7'"),
    (ROWS, "type>2", "must hold finite numbers"),
    (ROWS, "dose>3", "no sample meets"),
    (ROWS[2:], "type=B", "2 of the 90 samples are missing from this table: s0, s1"),
    (ROWS + ROWS[:1], "type=B", "'s0' is named twice"),
    ([("x", "B", 1)], "type=B", "none of the samples"),
])
def test_bad_labels_get_one_clear_message(rows, where, message):
    assert message in refusal("info", *h5ad("csr"), *metadata(rows), "--where", where)


def test_a_condition_must_be_one():
    assert "is no condition" in refusal("info", saved(wide()), "--where", "type", status=2)
