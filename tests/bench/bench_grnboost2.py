"""Default `infer` beside GRNBoost2, which gets log-normalised values in memory.

usage (from tests/): GRAPNEL_DATA=... python3 -m bench.bench_grnboost2 [speed] [accuracy]     (needs arboreto)
  speed     CPU seconds on one core, on the blood cells of Kang et al. GRNBoost2 fits each target apart,
            so it is timed on a random sample of them and scaled. It is given dense and sparse values, and
            the quicker counts. grapnel's time is that of the whole command.
  accuracy  average precision on simulated counts, from seeds that nothing was tuned on
"""
import os
import sys
import tempfile
import time
from pathlib import Path

import anndata
import numpy as np
import scipy.sparse
from arboreto.core import SGBM_KWARGS, infer_partial_network, to_tf_matrix

from support.counts import average_precision, network_counts
from support.inference import datasets
from support.inputs import write_h5ad
from support.program import grapnel
from support.timing import median_of

TARGET_RATIO, N_TARGETS = 500, 200


def log_normalised(counts):
    return np.log1p(1e4 * counts / np.maximum(1, counts.sum(axis=1, keepdims=True)))


def compare_accuracy(seed):
    counts, truth = network_counts(300, 2000, 0.15, 0.5, seed)
    genes = [f"G{i}" for i in range(len(counts))]
    values, theirs = log_normalised(counts.T), np.zeros(truth.shape)
    for target, gene in enumerate(genes):
        links = infer_partial_network("GBM", SGBM_KWARGS, values, genes, gene, values[:, target])
        theirs[[genes.index(source) for source in links.TF], target] = links.importance
    grapnel("infer", write_h5ad("counts.h5ad", counts, genes), "-o", "network.h5")
    ours = datasets("network.h5")["network"]
    print(f"seed {seed}: average precision {average_precision(ours, truth):.3f}, "
          f"GRNBoost2 {average_precision(theirs, truth):.3f}", flush=True)


def grnboost2_seconds(data, regulators):
    cells = anndata.read_h5ad(data)
    values, genes = log_normalised(cells.X.toarray()), list(cells.var_names)
    dense, names = to_tf_matrix(values, genes, set(regulators.read_text().split()))
    targets = np.random.default_rng(1).choice(len(genes), N_TARGETS, replace=False)
    totals = []
    for form, matrix in {"dense": dense, "sparse": scipy.sparse.csc_matrix(dense)}.items():
        seconds = []
        for target in targets:
            start = time.process_time()
            links = infer_partial_network("GBM", SGBM_KWARGS, matrix, names, genes[target], values[:, target])
            seconds.append(time.process_time() - start)
            assert len(links), genes[target]  # It returns nothing if the fit fails.
        totals.append(np.mean(seconds) * len(genes))
        print(f"GRNBoost2, {form}, {len(names)} regulators and {len(genes)} targets: {totals[-1]:.0f} s, "
              f"standard error {np.std(seconds, ddof=1) / np.sqrt(N_TARGETS) * len(genes):.0f}", flush=True)
    return min(totals)


def speed():
    data, regulators = (Path(os.environ["GRAPNEL_DATA"], "data/cells", name) for name in ("kang.h5ad", "human_tfs.txt"))
    theirs = grnboost2_seconds(data, regulators)
    ours = median_of(5, "infer", data, "--regulators", regulators, "--threads", 1, "-o", "network.tsv")
    print(f"grapnel: {ours.cpu:.2f} s and {ours.megabytes:.0f} MB, {theirs / ours.cpu:.0f} times as fast; "
          f"target {TARGET_RATIO}: {'met' if theirs >= TARGET_RATIO * ours.cpu else 'MISSED'}", flush=True)


def accuracy():
    for seed in 101, 102:
        compare_accuracy(seed)


if __name__ == "__main__":
    parts = {"speed": speed, "accuracy": accuracy}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for part in sys.argv[1:] or parts:
            parts[part]()
