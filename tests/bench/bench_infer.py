"""Whole `infer` commands on one data set: speed-up on 2 ranks, memory, --fdr and --bootstraps.

usage: bench_infer.py DATA [ranks] [fdr] [bootstraps]     (default: all)
"""
import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.inference import datasets
from support.program import grapnel
from support.timing import median_of, timed


def ranks(data):
    shape = json.loads(grapnel("info", data, "--json").stdout)
    launch = median_of(5, "info", "tiny/expression.tsv", ranks=2).seconds
    print(f"launcher's start-up {launch:.2f} s; a matrix takes {4e-6 * shape['genes'] ** 2:.0f} MB, "
          f"the data {8e-6 * shape['genes'] * shape['samples']:.0f} MB")
    for options in [[], ["--method", "clr"], ["--method", "clr", "--estimator", "mm"], ["--method", "aracne"]]:
        one, two = (median_of(3, "infer", data, *options, "-o", "net.tsv", ranks=count) for count in (1, 2))
        print(f"infer {' '.join(options)}: {one.seconds:.2f} s and {one.megabytes:.0f} MB on 1 rank, "
              f"{two.seconds:.2f} s and {two.megabytes:.0f} MB on 2; "
              f"{one.seconds / (two.seconds - launch):.2f}x without the launcher", flush=True)


def fdr(data):
    for estimator in ["bspline", "mm", "pearson"]:
        plain, tested = (median_of(3, "infer", data, "--method", "clr", "--estimator", estimator, *options, "-o", "net.tsv", ranks=2)
                         for options in ([], ["--fdr", 0.05]))
        print(f"--fdr with {estimator}: {tested.seconds:.2f} s, {tested.seconds / plain.seconds:.2f}x", flush=True)


def bootstraps(data):
    grapnel("prepare", data, "-o", "data.h5")
    genes = datasets("data.h5")["genes"]
    Path("regulators.txt").write_bytes(b"\n".join(np.random.default_rng(1).permutation(genes)[:1000]))
    for rounds in [10, 100]:
        run = timed("infer", data, "--method", "aracne", "--regulators", "regulators.txt", "--fdr", 0.05,
                    "--bootstraps", rounds, "-o", "net.tsv", ranks=2)
        print(f"{rounds} rounds with 1,000 regulators: {run.seconds:.1f} s, {run.megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"  # Alone, grapnel would take every core.
    parts, source = {"ranks": ranks, "fdr": fdr, "bootstraps": bootstraps}, Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        grapnel("simulate", "--genes", 5, "--samples", 5, "-o", "tiny")
        for part in sys.argv[2:] or parts:
            parts[part](source)
