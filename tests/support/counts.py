"""Counts with a known network, data whose artefacts pass for edges, and the depth model in plain terms."""
import numpy as np

PAIRS = {(i, i + 1) for i in range(0, 100, 2)}


def network_counts(genes, cells, mean, spread, seed):
    """Counts and truth[from][to]. Half of the genes form a log-linear network; the rest follow only depth."""
    rng = np.random.default_rng(seed)
    level, truth = rng.normal(size=(genes, cells)), np.zeros((genes, genes), bool)
    for gene in range(genes // 30, genes // 2):
        parents = rng.choice(min(gene, genes * 2 // 15), rng.integers(1, 3), replace=False)
        level[gene] = 0.8 * level[gene] + rng.choice([-1, 1], len(parents)) @ level[parents]
        level[gene] /= level[gene].std()
        truth[parents, gene] = True
    abundance, depth = np.exp(rng.normal(np.log(mean), 1, genes)), np.exp(rng.normal(0, spread, cells))
    return rng.poisson(abundance[:, None] * np.exp(0.6 * level) * depth), truth


def planted(rng, genes, samples):
    """Independent normal genes, but for PAIRS."""
    z = rng.normal(size=(genes, samples))
    z[1:100:2] = 0.7 * z[0:100:2] + np.sqrt(0.51) * z[1:100:2]
    return z


def rates(rng, genes, samples, level, noise):
    return np.exp(rng.normal(level, 1, (genes, 1)) + noise * planted(rng, genes, samples))


def sequenced(rng, rate):
    return rng.poisson(rate * np.exp(rng.normal(0, 0.5, rate.shape[1])))


def average_precision(scores, truth):
    upper = np.triu_indices(len(truth), 1)
    hits = (truth | truth.T)[upper][np.argsort(-np.maximum(scores, scores.T)[upper], kind="stable")]
    return (np.cumsum(hits) / np.arange(1, len(hits) + 1))[hits].mean()


def residuals(values, regressors):
    """Least squares, gene by gene, on the observed samples."""
    left = np.full(values.shape, np.nan)
    for gene, row in enumerate(values):
        seen = row == row
        left[gene, seen] = row[seen] - regressors[seen] @ np.linalg.lstsq(regressors[seen], row[seen], rcond=None)[0]
    return left


def plain_robust(values, regressors):
    """The signed correlation of --estimator robust, for complete data."""
    m = values.shape[1]
    units = residuals(values, regressors)
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    listed = (values != 0) | (np.mean(values != 0, axis=1, keepdims=True) > 0.75)
    squares = units**2 * listed
    shapes = squares / squares.sum(axis=1, keepdims=True)
    shapes = shapes - residuals(shapes, regressors)
    r = units @ units.T
    seen = m * squares @ squares.T - (2 + 20 / np.sqrt(m)) * r**2
    return r / np.sqrt(np.maximum(np.maximum(1, m * shapes @ shapes.T), seen))
