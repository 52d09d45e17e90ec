"""Plain definitions of the network methods, and ways to make data and read results."""
from pathlib import Path

import h5py
import numpy as np
from support.program import grapnel
from support.tables import read_edges, write_expression


def related_genes(genes, samples, seed):
    """Log-scale data in which each gene follows an earlier one."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(genes, samples))
    for gene in range(1, genes):
        values[gene] += rng.uniform(-0.9, 0.9) * values[rng.integers(gene)]
    return values.round(4)


def write_gappy(genes, samples, regulator_step):
    """Writes data.tsv, with missing cells and a constant gene, and tfs.txt."""
    values = related_genes(genes, samples, 1)
    values[::7, 3] = np.nan
    values[100] = 1
    Path("tfs.txt").write_text("".join(f"G{gene}\n" for gene in range(0, genes, regulator_step)))
    return write_expression("data.tsv", values)


def all_datasets(path):
    """Every dataset of an HDF5 file, by its path."""
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        return {name: file[name][()] for name in names if isinstance(file[name], h5py.Dataset)}


def datasets(path):
    """Every dataset of a result but its notes, which name paths."""
    return {name: values for name, values in all_datasets(path).items() if name != "notes"}


def assert_same_result(path, other):
    if not str(path).endswith(".h5"):
        assert Path(path).read_bytes() == Path(other).read_bytes()
        return
    a, b = datasets(path), datasets(other)
    assert a.keys() == b.keys()
    for name in a:
        np.testing.assert_array_equal(a[name], b[name], name, strict=True)


def plain_clr(mim):
    others = mim[~np.eye(len(mim), dtype=bool)].reshape(len(mim), -1)
    spread = others.std(axis=1, ddof=1, keepdims=True)
    z = np.maximum(0, (mim - others.mean(axis=1, keepdims=True)) / np.where(spread > 0, spread, np.inf))
    return np.sqrt(z**2 + z.T**2)


def plain_aracne(mim, eps=0, sources=slice(None)):
    detour = np.minimum(mim[sources, :, None], mim[sources, None, :]).max(axis=0)
    return np.where(detour - mim > eps, 0, mim)


def plain_mrnet(mim, sources=None):
    net = np.zeros_like(mim)
    for target in range(len(mim)):
        left = [gene for gene in (range(len(mim)) if sources is None else sources) if gene != target]
        chosen = []
        while left:
            scores = mim[left, target] - (mim[np.ix_(left, chosen)].mean(axis=1) if chosen else 0)
            if scores.max() < 0:
                break
            chosen.append(left.pop(scores.argmax()))
            net[chosen[-1], target] = scores.max()
    return np.maximum(net, net.T)


MARGINALS = ["normal", "skewed", "tied", "zero-heavy", "missing", "mixed"]


def with_marginals(normal, kind, rng):
    """Gives each row of standard normal values another marginal, keeping its order."""
    genes = len(normal)
    if kind == "mixed":
        return np.array([with_marginals(row[None], MARGINALS[gene % 5], rng)[0]
                         for gene, row in enumerate(normal)])
    if kind == "skewed":
        return np.exp(normal * rng.uniform(0.5, 1.5, (genes, 1)))
    if kind == "tied":
        return np.round(normal * rng.uniform(0.4, 2, (genes, 1)))
    if kind == "zero-heavy":
        return np.maximum(0, normal - rng.uniform(0, 1.9, (genes, 1)))
    if kind == "missing":
        return np.where(rng.random(normal.shape) < rng.uniform(0, 0.6, (genes, 1)), np.nan, normal)
    return normal


def planted_pairs(genes, samples, pairs, kind, seed):
    """Independent genes, but for gene 2i + 1 following gene 2i in the first pairs."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(genes, samples))
    r = rng.uniform(0.3, 0.9, (pairs, 1))
    values[1:2 * pairs:2] = r * values[0:2 * pairs:2] + np.sqrt(1 - r**2) * values[1:2 * pairs:2]
    return with_marginals(values, kind, rng).round(4)


def significant_pairs(genes, samples, pairs, kind, seed, estimator):
    """How many planted pairs, and how many others, --fdr 0.05 keeps."""
    data = write_expression("data.tsv", planted_pairs(genes, samples, pairs, kind, seed))
    grapnel("infer", data, "--transform", "none", "--estimator", estimator, "--method", "relevance",
            "--fdr", 0.05, "--seed", seed, "-o", "net.tsv")
    found = [(int(edge["source"][1:]), int(edge["target"][1:])) for edge in read_edges("net.tsv")]
    true = sum(a // 2 == b // 2 < pairs for a, b in found)
    return true, len(found) - true
