"""--by: a result for each level."""
import json
from pathlib import Path

import h5py
import numpy as np
import pytest

from support.inputs import write_h5ad
from support.program import grapnel, refusal

RANDOM = np.random.default_rng(5)
LABELS = RANDOM.permutation(["T cells"] * 50 + ["../up"] * 30 + ["t cells"] * 20 + ["rare"] * 3)
COUNTS = RANDOM.poisson(RANDOM.gamma(0.3, 1, (1, 103)) * RANDOM.uniform(0.5, 2, (6, 1))) * RANDOM.integers(1, 9, (6, 103))
FILES = {"T cells": "T cells", "../up": "_._up", "t cells": "t cells~2"}


@pytest.fixture
def data():
    with h5py.File(write_h5ad("data.h5ad", COUNTS, [f"G{i}" for i in range(6)]), "a") as file:
        file["obs/type"], file["obs/serial"] = LABELS.astype("S"), np.arange(103)
    Path("out").mkdir()
    return "data.h5ad"


@pytest.mark.parametrize("command, ranks", [(["infer"], 2), (["sample", "--sampler", "exact"], None)])
def test_each_level_gets_what_where_gives(data, command, ranks):
    done = grapnel(*command, data, "--by", "type", "-o", "out/{}.tsv", ranks=ranks)
    assert "rare (3)" in done.stderr
    assert {path.name for path in Path("out").iterdir()} == {f"{stem}.tsv" for stem in FILES.values()}
    for label, stem in FILES.items():
        alone = grapnel(*command, data, "--where", f"type={label}", "-o", "-").stdout
        assert Path(f"out/{stem}.tsv").read_text() == alone


def test_a_resumed_job_passes_over_finished_levels(data):
    arguments = "infer", data, "--by", "type", "-o", "out/{}.h5"
    Path("out/_._up.h5").mkdir()
    assert "../up" in refusal(*arguments)
    Path("out/_._up.h5").rmdir()
    assert "cannot resume" in refusal(*arguments, "--resume", "--seed", 2)
    assert "T cells: finished earlier" in grapnel(*arguments, "--resume").stderr
    assert len(list(Path("out").iterdir())) == 3
    with h5py.File("out/_._up.h5") as file:
        assert (file.attrs["by"], file.attrs["level"]) == ("type", "../up")


def test_what_cannot_be_split_is_refused(data):
    assert "{}" in refusal("infer", data, "--by", "type", "-o", "out/{}/x.tsv", status=2)
    assert "is it an ID" in refusal("infer", data, "--by", "serial", "-o", "out/{}.tsv")
    assert "did you mean 'type'" in refusal("infer", data, "--by", "typ", "-o", "out/{}.tsv")
    assert "confounded" in refusal("infer", data, "--by", "type", "--covariates", "type", "-o", "out/{}.tsv")
    assert not list(Path("out").iterdir())


def test_a_sweep_varies_by_and_where():
    Path("sweep.json").write_text(json.dumps({
        "output": "out", "simulate": {"genes": 8, "samples": 60, "batches": 2, "conditions": 2},
        "options": {"command": "infer"}, "sweep": {"by": ["condition", None], "where": ["batch=batch1", None]}}))
    grapnel("run", "sweep.json")
    sizes = sorted(h5py.File(path).attrs["n_samples"] for path in Path("out").rglob("*.h5"))
    assert sizes == [15, 15, 30, 30, 30, 60]
    assert "4 finished earlier" in grapnel("run", "sweep.json").stderr
