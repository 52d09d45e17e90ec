"""What --dry-run says of memory, against what the job then takes."""
import re
from pathlib import Path

import numpy as np
import pytest
from support.inference import related_genes
from support.inputs import write_h5ad
from support.program import GRAPNEL, grapnel
from support.timing import timed

FAST = ["--estimator", "pearson"]


def write_data(shape):
    if shape == "cells":
        values = np.random.default_rng(1).poisson(0.1, (100, 60000)).astype(np.float32)
    else:
        values = related_genes(*shape, 1)
    return write_h5ad("data.h5ad", values, [f"G{i}" for i in range(len(values))], "csr" if shape == "cells" else "dense")


@pytest.mark.parametrize("shape, command", [
    ((3000, 30), ["infer", "--method", "clr", *FAST, "--threads", 8, "-o", "net.h5"]),
    ((2200, 30), ["infer", "--method", "relevance", *FAST, "--min-score", 0, "--top", "all", "-o", "net.tsv"]),
    ((1500, 30), ["infer", "--method", "clr", *FAST, "--fdr", 0.5, "--bootstraps", 2, "-o", "net.h5"]),
    ((4000, 30), ["mim", *FAST, "--memory", "64M", "-o", "mim.h5"]),
    ("cells", ["infer", "--method", "pcor", "--threads", 8, "-o", "net.tsv"]),
    ("cells", ["prepare", "--top-variable", 10, "-o", "data.tsv"]),
    (None, ["simulate", "--genes", 12, "--samples", 100000, "--threads", 3, "-o", "made"])])
def test_the_memory_is_enough_and_not_far_too_much(shape, command):
    if "GRAPNEL_SANITIZE:BOOL=ON" in (Path(GRAPNEL).parent / "CMakeCache.txt").read_text():
        pytest.skip("a sanitizer takes memory of its own")
    command = command + ([write_data(shape)] if shape else [])
    foreseen = float(re.search(r"memory per node: about ([\d.]+) MB", grapnel(*command, "--dry-run").stdout)[1])
    taken = timed(*command).megabytes
    assert taken <= foreseen <= 2 * taken + 50
    assert "--memory" not in command or taken <= 64 * 2**20 / 1e6
