"""Times `activity` on 100,000 cells by 20,000 genes with 500 regulons, from an h5ad to HDF5.

    PYTHONPATH=tests python3 tests/bench/bench_activity.py FOLDER [--peer PYTHON] [--cells N]

The data is made in FOLDER once. --peer names a Python that has decoupler, which is then timed on the
same job and compared. Exits 1 unless grapnel is 20 times as fast, in a quarter of the memory.
"""
import argparse
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np

from support.timing import median_of

N_GENES, N_REGULONS, DETECTED = 20_000, 500, 0.05
# Its own batch of 250,000 cells would make all of them dense at once, in about 50 GB.
PEER = """import resource, sys, anndata, decoupler, numpy, pandas
data, net = anndata.read_h5ad(sys.argv[1]), pandas.read_csv(sys.argv[2])
getattr(decoupler.mt, sys.argv[3])(data, net, bsize=5000)
data.obsm["score_" + sys.argv[3]].sort_index(axis=1).to_numpy(numpy.float32).T.tofile(sys.argv[4])
used = resource.getrusage(resource.RUSAGE_SELF)
print(used.ru_maxrss * 1.024e-3, used.ru_utime + used.ru_stime)"""


def write_names(file, axis, prefix, count):
    frame = file.create_group(axis)
    frame.attrs.update({"_index": "_index", "encoding-type": "dataframe", "encoding-version": "0.2.0",
                        "column-order": np.array([], float)})
    names = frame.create_dataset("_index", data=[f"{prefix}{i}" for i in range(count)], dtype=h5py.string_dtype())
    names.attrs.update({"encoding-type": "string-array", "encoding-version": "0.2.0"})


def make(data, network, n_cells):
    """Log-normalised counts, in which a few genes are seen in most cells and most genes in few."""
    rng = np.random.default_rng(1)
    chance = rng.lognormal(0, 1.5, N_GENES)
    chance = np.minimum(0.95, chance * 1.07 * DETECTED / chance.mean()).astype(np.float32)
    genes, values, sizes = [], [], []
    for _ in range(n_cells // 1000):
        cell, gene = np.nonzero(rng.random((1000, N_GENES), np.float32) < chance)
        counts = rng.geometric(0.6, len(gene))
        genes.append(gene.astype(np.int32))
        values.append(np.log1p(1e4 * counts / np.bincount(cell, counts)[cell]).astype(np.float32))
        sizes.append(np.bincount(cell))
    with h5py.File(data, "w") as file:
        file.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
        write_names(file, "obs", "cell", n_cells)
        write_names(file, "var", "G", N_GENES)
        matrix = file.create_group("X")
        matrix.attrs.update({"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": (n_cells, N_GENES)})
        matrix["data"], matrix["indices"] = np.concatenate(values), np.concatenate(genes)
        matrix["indptr"] = np.cumsum(np.concatenate([[0], *sizes])).astype(np.int32)
    network.write_text("source,target,weight\n" + "".join(
        f"TF{tf:03},G{gene},{rng.choice([1, 1, 1, -1])}\n" for tf in range(N_REGULONS)
        for gene in rng.choice(N_GENES, 10 + int(rng.exponential(90)), replace=False)))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer")
    parser.add_argument("--cells", type=int, default=100_000)
    parser.add_argument("--statistics", default="ulm,mlm,aucell")
    asked = parser.parse_args()
    data, network, ours, theirs = (asked.folder / name for name in (
        f"cells{asked.cells}.h5ad", "regulons.csv", "activity.h5", "peer.f32"))
    if not data.exists():
        make(data, network, asked.cells)
    missed = False
    for statistic in asked.statistics.split(","):
        run = median_of(3, "activity", data, "--network", network, "--statistic", statistic, "-o", ours)
        print(f"{statistic}: {run.seconds:.2f} s, {run.cpu:.2f} s of CPU, {run.megabytes:.0f} MB; {run.phases}")
        if not asked.peer:
            continue
        start = time.perf_counter()
        printed = subprocess.check_output([asked.peer, "-c", PEER, data, network, statistic, theirs])
        megabytes, cpu = map(float, printed.split())
        seconds = time.perf_counter() - start
        with h5py.File(ours) as result:
            gap = abs(result["activity"][:].ravel() - np.fromfile(theirs, np.float32)).max()
        print(f"  decoupler: {seconds:.1f} s ({seconds / run.seconds:.1f}x), {cpu:.1f} s of CPU ({cpu / run.cpu:.1f}x), {megabytes:.0f} MB "
              f"({megabytes / run.megabytes:.1f}x); they differ by up to {gap:.1e}")
        missed |= seconds < 20 * run.seconds or megabytes < 4 * run.megabytes
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
