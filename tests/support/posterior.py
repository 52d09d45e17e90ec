"""Small data sets for `sample`, and its results as arrays."""
import csv
from pathlib import Path

import h5py
import numpy as np

from support.inference import all_datasets
from support.program import grapnel


def draw_levels(n, m, seed, noise=0.4, levels=3):
    """Variables by samples. Each variable follows up to two earlier ones."""
    rng = np.random.default_rng(seed)
    data = rng.integers(levels, size=(n, m)).astype(float)
    for v in range(1, n):
        first, second = data[rng.integers(v, size=2)]
        follows = rng.random(m) > noise
        data[v, follows] = np.minimum(first + (second > 1), levels - 1)[follows]
    return data


def draw_gaussian(n, m, seed, parents=2):
    """Variables by samples, and the true edges as a boolean matrix."""
    rng = np.random.default_rng(seed)
    data, truth = rng.normal(size=(n, m)), np.zeros((n, n), bool)
    for v in range(1, n):
        chosen = rng.choice(v, size=min(v, rng.integers(1, parents + 1)), replace=False)
        data[v] += rng.uniform(0.5, 1, len(chosen)) * rng.choice([-1, 1], len(chosen)) @ data[chosen]
        data[v] /= data[v].std()
        truth[chosen, v] = True
    order = rng.permutation(n)
    return data[order], truth[np.ix_(order, order)]


def draw_correlated(n, m, seed):
    """Genes that all follow a few hidden factors, so that each wants many parents."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, 5)) @ rng.normal(size=(5, m)) + rng.normal(size=(n, m)) / 2


def read_posterior(path):
    """Every dataset by its path, and the attributes."""
    with h5py.File(path) as file:
        found = {"attrs": dict(file.attrs), **all_datasets(path)}
    return {**found, "genes": [gene.decode() for gene in found["genes"]]}


def sample(data, *args, output="posterior.h5", **kwargs):
    """Runs `sample`, and returns its result with what it said."""
    stderr = grapnel("sample", data, "-o", output, *args, **kwargs).stderr
    return {**read_posterior(output), "stderr": stderr}


def edge_matrix(path, genes):
    """An edge list with a header as a matrix, of its third column or else of ones."""
    matrix = np.zeros((len(genes), len(genes)))
    for source, target, *rest in list(csv.reader(Path(path).read_text().splitlines(), "excel-tab"))[1:]:
        matrix[genes.index(source), genes.index(target)] = float(rest[0]) if rest else 1
    return matrix


def stored_networks(found):
    """The sampled networks, as an array of boolean matrices."""
    start, n = found["samples/start"], len(found["genes"])
    networks = np.zeros((len(start) - 1, n, n), bool)
    networks[(np.repeat(np.arange(len(networks)), np.diff(start)), *found["samples/edges"].T)] = True
    return networks


def is_acyclic(network):
    left = np.ones(len(network), bool)
    while (roots := left & ~network[left].any(axis=0)).any():
        left &= ~roots
    return not left.any()


def write_pairs(path, pairs, header=("source", "target")):
    Path(path).write_text("".join("\t".join(map(str, row)) + "\n" for row in [header, *pairs]))
    return path


def write_interventions(forced):
    """The options for a genes by samples mask, on data from write_expression."""
    pairs = [(f"s{s}", f"G{v}") for v, s in np.argwhere(forced)]
    return ["--interventions", write_pairs("forced.tsv", pairs, ("sample", "gene"))] if pairs else []


def assert_same_posterior(found, other):
    assert found.keys() == other.keys()
    for name in found.keys() - {"attrs", "stderr", "warnings", "notes"}:
        np.testing.assert_array_equal(found[name], other[name], name)
