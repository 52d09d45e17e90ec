"""compare on real data: how often random labels give an edge, and its time beside infer.

usage (from tests/): GRAPNEL_DATA=... python3 -m bench.bench_compare [RUNS [SHARE]]
SHARE is the share of the samples in the first group.
"""
import os
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np

from support.cpu_time import child_seconds
from support.program import grapnel
from support.tables import read_edges


def measure(data, runs, share):
    grapnel("prepare", data, "--top-variable", 2, "--transform", "none", "-o", "names.h5")
    with h5py.File("names.h5") as file:
        names = file["samples"].asstr()[:]
    empty, seconds = 0, []
    for seed in range(runs):
        is_first = np.random.default_rng(seed).permutation(len(names)) < share * len(names)
        Path("labels.tsv").write_text("sample\tdrawn\n" + "".join(f"{n}\t{g}\n" for n, g in zip(names, is_first)))
        seconds.append(child_seconds(lambda: grapnel("compare", data, "--metadata", "labels.tsv", "--by", "drawn",
                                                     "--fdr", 0.05, "-o", "out.tsv")))
        empty += not read_edges("out.tsv")
    plain = child_seconds(lambda: grapnel("infer", data, "--method", "clr", "--fdr", 0.05, "-o", "net.tsv"))
    print(f"{data.name}: nothing in {empty} of {runs} runs; {np.median(seconds):.2f} CPU s, "
          f"{np.median(seconds) / plain:.2f} times infer --method clr --fdr 0.05")


if __name__ == "__main__":
    folder = Path(os.environ["GRAPNEL_DATA"]).resolve() / "data"
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in "cells/kang.h5ad", "cells/muscat.h5ad", "real/prostate.tsv.gz":
            measure(folder / name, int((sys.argv[1:] or [20])[0]), float((sys.argv[2:] or [0.5])[0]))
