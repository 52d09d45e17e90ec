"""Results and checkpoints of `mim` and `infer` that release 0.1.0 wrote, with the portable kernels."""
import json
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from support.inference import datasets
from support.program import ROOT, grapnel, refusal
from support.tables import read_edges


@pytest.fixture(autouse=True)
def unpacked():
    with tarfile.open(ROOT / "tests/reference/format1/infer.tar.xz") as stored:
        stored.extractall()


@pytest.mark.parametrize("name, matrix", [("mim", "mim"), ("aracne", "network"), ("consensus", "network")])
def test_a_result_opens_whole(name, matrix):
    path = f"results/{name}.h5"
    assert json.loads(grapnel("info", path, "--json").stdout)
    stored = datasets(path)
    rows, columns = stored.get("regulators", stored["genes"]), stored["genes"]
    expected = {(rows[r].decode(), columns[c].decode()): stored[matrix][r, c]
                for r, c in zip(*np.nonzero(stored[matrix]))}
    lines = grapnel("export", path, "--format", "dream", "-o", "-").stdout.splitlines()
    assert {(a, b): np.float32(score) for a, b, score in map(str.split, lines)} == expected != {}
    grapnel("report", path, "-o", "report.html")
    assert "G1" in Path("report.html").read_text()


def test_a_stored_matrix_gives_the_network_that_it_gave():
    said = grapnel("infer", "--mim", "results/mim.h5", "--kernel", "portable", "-o", "now.tsv").stderr
    assert "shrank the MI of genes with missing cells" in said
    grapnel("mim", "results/data.tsv", "-o", "new.h5")
    assert "0.1.0" not in grapnel("infer", "--mim", "new.h5", "-o", "new.tsv").stderr
    assert read_edges("now.tsv") == read_edges("results/from_mim.tsv")


@pytest.mark.parametrize("case, options", [("tiles", ["mim"]),
                                           ("selection", ["infer", "--method", "mrnet"]),
                                           ("rounds", ["infer", "--top", 30, "--bootstraps", 40]),
                                           ("regulators", ["infer", "--top", 30, "--bootstraps", 40, "--method",
                                                           "relevance", "--regulators", "regulators/tfs.txt"]),
                                           *((case, ["infer", "--top-variable", 20])
                                             for case in ("panel", "scaled", "wild"))])
def test_a_checkpoint_goes_on_to_what_the_release_would_have_written(case, options):
    grapnel(*options, f"{case}/data.tsv", "--kernel", "portable", "--resume", "-o", f"{case}/out.h5")
    with h5py.File(f"{case}/out.h5") as result:
        assert result.attrs["resumed_from"] > 0
    resumed, whole = datasets(f"{case}/out.h5"), datasets(f"{case}/whole.h5")
    for name in whole.keys() - {"mim_for_inference", "warnings"}:  # The correction follows the last checkpoint.
        if whole[name].dtype == np.float32:
            np.testing.assert_allclose(resumed[name], whole[name], atol=1e-5, err_msg=name)
        else:
            np.testing.assert_array_equal(resumed[name], whole[name], name)


@pytest.mark.parametrize("case, cause", [("thinned", "thinned these counts"), ("gaps", "genes with missing cells")])
def test_a_checkpoint_of_wrong_work_is_refused_and_left_alone(case, cause):
    def contents():
        return {path.name: path.read_bytes() for path in Path(f"{case}/out.h5.checkpoint").iterdir()}

    before = contents()
    message = refusal("infer", f"{case}/data.tsv", "--top-variable", 20, "--kernel", "portable", "--resume",
                      "-o", f"{case}/out.h5")
    assert "wrong work" in message and cause in message and contents() == before
