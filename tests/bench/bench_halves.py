"""Real single cells: how many of a method's best 1,000 pairs two random halves of the cells share.

usage (from tests/): GRAPNEL_DATA=... python3 -m bench.bench_halves
"""
import os
import tempfile
from pathlib import Path

import h5py
import numpy as np

from support.networks import write_rows
from support.program import grapnel
from support.tables import read_edges

PAIRS = 1000


def best_pairs(*options):
    grapnel("infer", *options, "--top", 2 * PAIRS, "-o", "net.tsv")
    pairs = dict.fromkeys(frozenset((edge["source"], edge["target"])) for edge in read_edges("net.tsv"))
    return set(list(pairs)[:PAIRS])


def shared_by_halves(data, seed, *options):
    with h5py.File(data) as file:
        names = file["obs"][file["obs"].attrs["_index"]].asstr()[:]
    write_rows("halves.tsv", [("cell", "half"), *zip(names, np.random.default_rng(seed).permutation(len(names)) % 2)])
    first, second = (best_pairs(data, *options, "--metadata", "halves.tsv", "--where", f"half={half}") for half in (0, 1))
    return len(first & second)


if __name__ == "__main__":
    cells = Path(os.environ["GRAPNEL_DATA"]).resolve() / "data/cells"
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in "kang.h5ad", "muscat.h5ad":
            for method in "contrast", "consensus", "pcor":
                given = "--method", method, "--regulators", cells / "human_tfs.txt"
                print(name, method, *(shared_by_halves(cells / name, seed, *given) for seed in (1, 2, 3)), flush=True)
