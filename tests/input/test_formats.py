"""HDF5 and Matrix Market inputs, whole and damaged, and `info`."""
from pathlib import Path

import h5py
import numpy as np
import pytest

from support.inputs import (as_stored, info, prepared, write_10x_folder, write_10x_h5,
                            write_compressed, write_frame, write_h5ad, write_layer)
from support.program import grapnel, refusal
from support.tables import write_expression

COUNTS = np.random.default_rng(1).poisson(0.2, (6, 300)) * np.arange(1, 7)[:, None]
GENES = [f"G{i}" for i in range(6)]


def write_old_h5ad(path):
    with h5py.File(path, "w") as file:
        file["var"] = np.array([(gene, 0) for gene in GENES], [("index", "S2"), ("other", "i4")])
        file["obs"] = np.array([(f"s{i}",) for i in range(300)], [("index", h5py.string_dtype())])
        write_compressed(file.create_group("X"), COUNTS.T)
        file["X"].attrs.update(h5sparse_format=np.bytes_("csr"), h5sparse_shape=COUNTS.T.shape)
    return path


def write_h5ad_with_index_groups(path):
    with h5py.File(write_h5ad(path, COUNTS, GENES), "a") as file:
        del file["var/label"]
        file["var/label/categories"] = GENES[::-1]
        file["var/label/codes"] = np.arange(6, dtype=np.int8)[::-1]
        file.move("obs/label", "values")
        file.move("values", "obs/label/values")
    return path


def write_unsorted_h5ad(path):
    """Each count is split in two entries, and the cells of a gene run backwards."""
    with h5py.File(write_h5ad(path, COUNTS[::-1], GENES, "csc"), "a") as file:
        parts = {"data": np.repeat(file["X/data"][:][::-1], 2) / 2,
                 "indices": np.repeat(file["X/indices"][:][::-1], 2),
                 "indptr": 2 * (len(file["X/data"]) - file["X/indptr"][:][::-1])}
        for name, part in parts.items():
            del file["X"][name]
            file["X"][name] = part
    return path


def write_loom(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("matrix", data=COUNTS, chunks=(4, 64), compression="gzip")
        file["layers/spliced"] = COUNTS + 1
        file["row_attrs/Gene"] = np.array(GENES, dtype="S")
        file["col_attrs/CellID"] = [f"s{i}" for i in range(300)]
    return path


WRITERS = {
    "dense": lambda path: write_h5ad(path, COUNTS.astype("f4"), GENES, "dense", compression="lzf"),
    "csr": lambda path: write_h5ad(path, COUNTS, GENES, compression="lzf", shuffle=True),
    "csc": lambda path: write_h5ad(path, COUNTS.astype("u2"), GENES, "csc", compression="gzip"),
    "chunks": lambda path: write_h5ad(path, COUNTS.astype("f4"), GENES, compression="gzip", chunks=(50,)),
    "shuffled": lambda path: write_h5ad(path, COUNTS.astype(">i8"), GENES, compression="gzip", shuffle=True, chunks=(7,)),
    "old": write_old_h5ad,
    "index groups": write_h5ad_with_index_groups,
    "unsorted": write_unsorted_h5ad,
    "loom": write_loom,
    "10x v2": lambda path: write_10x_h5(path, COUNTS, GENES, genome="mm10"),
    "10x v3": lambda path: write_10x_h5(path, COUNTS, GENES),
    "folder v2": lambda path: write_10x_folder(path, COUNTS, GENES),
    "folder v3": lambda path: write_10x_folder(path, COUNTS, GENES, ["Gene Expression"] * 6, "GSM1_"),
}


@pytest.mark.parametrize("form", WRITERS)
def test_every_format_gives_the_same_matrix(form):
    genes, values, _ = as_stored(WRITERS[form]("data"))
    assert genes == GENES
    np.testing.assert_array_equal(values, COUNTS)
    assert Path("prepared.tsv").read_text().startswith("gene\ts0\ts1\t")


def test_layers_and_raw_are_chosen_by_name():
    with h5py.File(write_h5ad("data.h5ad", COUNTS[:2], GENES[:2]), "a") as file:
        write_layer(file, "layers/double", 2 * COUNTS[:2], "dense")
        write_layer(file, "raw/X", COUNTS, "csr")
        write_frame(file, "raw/var", GENES)
        del file["X"]
    np.testing.assert_array_equal(as_stored("data.h5ad", "--layer", "double")[1], 2 * COUNTS[:2])
    np.testing.assert_array_equal(as_stored("data.h5ad", "--layer", "raw")[1], COUNTS)
    np.testing.assert_array_equal(as_stored(write_loom("x.loom"), "--layer", "spliced")[1], COUNTS + 1)
    assert "--layer from: raw, double" in refusal("info", "data.h5ad")
    assert "no layers" in refusal("info", "prepared.tsv", "--layer", "raw", status=2)


def test_a_genome_must_be_chosen():
    write_10x_h5(write_10x_h5("two.h5", COUNTS, GENES, genome="hg19"), COUNTS[:2], GENES[:2], genome="mm10")
    assert "hg19, mm10" in refusal("info", "two.h5")
    assert info("two.h5", "--layer", "mm10")["genes"] == 2


@pytest.mark.parametrize("write", [write_10x_h5, write_10x_folder])
def test_10x_keeps_genes_only_and_makes_symbols_unique(write):
    types = ["Antibody Capture"] + ["Gene Expression"] * 5
    genes, values, messages = as_stored(write("data", COUNTS, ["A", "A", "A", "A-1", "B", "A"], types))
    assert genes == ["A", "A-2", "A-1", "B", "A-3"]
    np.testing.assert_array_equal(values, COUNTS[1:])
    assert "Antibody Capture" in messages and "unique" in messages
    assert "taking the values as counts" in prepared("data")[2]


def replace(file, name, values):
    del file[name]
    file[name] = values


def claim_entries(file):
    for name in "X/data", "X/indices":
        del file[name]
        file.create_dataset(name, (10**12,), "i4", chunks=(1024,))


@pytest.mark.parametrize("damage, message", [
    (lambda file: file["X/indices"].__setitem__(3, 6), "entry 3 of /X/indices is out of the range"),
    (lambda file: file["X/indices"].__setitem__(3, -1), "entry 3 of /X/indices is out of the range"),
    (lambda file: file["X/indptr"].__setitem__(3, 10**6), "does not rise"),
    (lambda file: file["X/data"].__setitem__(0, np.inf), "is infinite in sample"),
    (lambda file: replace(file, "X/data", [1.0]), "shapes disagree"),
    (lambda file: replace(file, "X/indptr", [0]), "shapes disagree"),
    (lambda file: replace(file, "var/label", GENES + ["extra"]), "shapes disagree"),
    (lambda file: replace(file, "X", np.ones((300, 5))), "shapes disagree"),
    (lambda file: replace(file, "X", np.full((300, 6), b"a")), "wrong type"),
    (lambda file: file.__delitem__("obs"), "/obs is missing"),
    (claim_entries, "claims 4 TB"),
])
def test_a_damaged_h5ad_is_refused(damage, message):
    with h5py.File(write_h5ad("data.h5ad", COUNTS.astype(float), GENES), "a") as file:
        damage(file)
    assert message in refusal("info", "data.h5ad")


def test_a_name_that_points_nowhere_is_refused():
    with h5py.File(write_h5ad("data.h5ad", COUNTS, GENES)) as file:
        first_name = file["var/label"].id.get_offset()
    with open("data.h5ad", "r+b") as file:
        file.seek(first_name + 12)  # Past its length and its heap's address, to its place there.
        file.write(b"\xff\xff\xff\x7f")
    assert "corrupt" in refusal("info", "data.h5ad", ranks=2)


@pytest.mark.parametrize("part, compression, ranks", [
    ("data", "gzip", None), ("indices", "gzip", 3), ("data", "lzf", None)])
def test_a_damaged_chunk_is_refused(part, compression, ranks):
    with h5py.File(write_h5ad("data.h5ad", np.tile(COUNTS, 250), GENES, compression=compression, chunks=(9000,)),
                   "a") as file:
        mask, chunk = file["X"][part].id.read_direct_chunk((36000,))
        file["X"][part].id.write_direct_chunk((36000,), chunk[:-9], mask)
    assert f"cannot read /X/{part}" in refusal("infer", "data.h5ad", "-o", "net.tsv", ranks=ranks, timeout=60)


def test_a_truncated_h5ad_is_refused():
    path = Path(write_h5ad("data.h5ad", COUNTS, GENES))
    path.write_bytes(path.read_bytes()[:5000])
    assert "truncated" in refusal("info", path)


@pytest.mark.parametrize("body, message", [
    ("6 300 1000000000000\n1 1 1\n", "line 2: the size line claims 1000000000000 entries"),
    ("7 300 1\n1 1 1\n", "shapes disagree"),
    ("6 300 2\n1 1 1\n", "truncated"),
    ("6 300 1\n1 1 1\n2 2 2\n", "line 4: more entries"),
    ("6 300 1\n7 1 1\n", "line 3: the index 7, 1 is out of range"),
    ("6 300 1\n1 0 1\n", "line 3: the index 1, 0 is out of range"),
    ("6 300 1\n1 1\n", "line 3: 3 numbers are expected"),
])
def test_a_damaged_matrix_market_file_is_refused(body, message):
    write_10x_folder("data", COUNTS, GENES)
    Path("data/matrix.mtx").write_text("%%MatrixMarket matrix coordinate real general\n" + body)
    assert message in refusal("info", "data")


def test_an_incomplete_folder_is_refused():
    Path(write_10x_folder("data", COUNTS, GENES), "barcodes.tsv").unlink()
    assert "barcodes.tsv is missing" in refusal("info", "data")
    assert "no matrix.mtx" in refusal("info", ".")


def test_info_tells_how_a_result_was_made():
    seed = 2**62 + 1
    grapnel("prepare", write_expression("data.tsv", COUNTS), "--top-variable", 2, "--seed", seed, "-o", "out.h5")
    found = info("out.h5")
    assert (found["format"], found["genes"], found["samples"]) == ("grapnel", 2, 300)
    assert (found["attributes"]["seed"], found["attributes"]["transform"]) == (seed, "log")
    assert "kept 2 of 6 genes" in found["notes"]
    assert "  input: data.tsv\n" in grapnel("info", "out.h5").stdout


@pytest.mark.parametrize("name, shape", {
    "10x_mtx_v3": (507, 1107), "v3_filtered_feature_bc_matrix.h5": (507, 1107),
    "v2_filtered_gene_bc_matrices_h5.h5": (343, 12), "anndataR_example.h5ad": (100, 50),
    "anndata_v0.7.8.h5ad": (20, 30), "cellxgene_nan.h5ad": (100, 100),
    "krumsiek11_augmented_v0-8.h5ad": (11, 640), "L1_DRG_20_example.loom": (20, 20),
    "GSE285754_series_matrix.txt.gz": (757, 18), "test_v1point2_n5x10.gct": (10, 5),
    "test_p100.gct": (96, 96), "r10c10.exp": (10, 10), "web100.exp": (121, 100),
    "featureCounts.txt": (1378, 6), "r_write_table.tsv": (100, 421),
    "dream4_multifactorial.tsv": (100, 100)}.items())
def test_files_from_real_tools(shared, name, shape):
    found = info(shared / "data" / "formats" / name)
    assert (found["genes"], found["samples"]) == shape


def sparse_counts():
    """With long gaps, large counts, an empty sample and a few genes that are mostly detected."""
    random = np.random.default_rng(2)
    counts = random.poisson(random.gamma(2, 0.03, (40, 1)) * random.uniform(0.5, 2, 5000))
    counts[:3] = random.poisson([[1], [14], [70000]], (3, 5000))
    counts[3, :-1] = counts[:, 5] = 0
    return counts


@pytest.mark.parametrize("form, change, options", [
    ("csr", 1, ["--top-variable", 30]), ("csc", 1, ["--top-variable", 4, "--where", "sample!=s7"]),
    ("csr", 1, ["--top-variable", 30, "--transform", "rank"]), ("csr", 0.5, ["--top-variable", 30]),
    ("csc", 1, ["--top-variable", 39, "--transform", "none", "--exclude", "G2"])])
def test_counts_that_are_packed_until_the_filter_give_the_same_bits(form, change, options):
    def prepare(stored_as):
        path = write_h5ad("data.h5ad", sparse_counts() * change, [f"G{i}" for i in range(40)], stored_as)
        grapnel("prepare", path, *options, "-o", "out.h5")
        with h5py.File("out.h5") as file:
            found = {"hash": file.attrs["input_hash"]}
            file.visititems(lambda name, item: found.update({name: item[()].tolist()}
                                                           if isinstance(item, h5py.Dataset) else {}))
            return found

    assert prepare(form) == prepare("dense")
