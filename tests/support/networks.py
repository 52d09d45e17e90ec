"""Networks in the forms that validate, export, plot and report read."""
import h5py
import numpy as np

AWKWARD = ["<script>alert(1)</script>", 'say "hi"', "a b", "R&D &amp; co", "β-catenin", "基因",
           "it's", "a,b", "back\\slash", "=1+1", "</script><!--", "{{data}}"]


def gene_names(count):
    return [f"G{i + 1}" for i in range(count)]


def write_result(path, scores, genes=None, directed=False, signs=None, regulators=None, command=None,
                 **more):
    """Stores a whole matrix as infer or sample would; regulators are ascending indices."""
    genes = genes or gene_names(len(scores))
    rows = slice(None) if regulators is None else regulators
    with h5py.File(path, "w") as out:
        out["genes"] = np.array(genes, dtype=h5py.string_dtype())
        out["network"] = np.asarray(scores, np.float32)[rows]
        if signs is not None:
            out["sign"] = np.asarray(signs, np.int8)[rows]
        if regulators is not None:
            out["regulators"] = np.array([genes[i] for i in regulators], dtype=h5py.string_dtype())
        for name, value in more.items():
            out[name] = value
        out.attrs.update(format_version=1, directed=int(directed),
                         command=command or ("sample" if directed else "infer"))
    return path


def strings(*lines):
    return np.array(lines, dtype=h5py.string_dtype())


def write_rows(path, rows, separator="\t"):
    with open(path, "w", encoding="utf-8") as out:
        out.writelines(separator.join(map(str, row)) + "\n" for row in rows)
    return path


def random_scores(rng, count, symmetric=True, levels=None, zeros=0.3):
    """Scores with a zero diagonal, that a float32 holds exactly; with levels, many are tied."""
    scores = rng.integers(1, levels or 1 << 22, (count, count)) / (levels and 8 or 1 << 22)
    scores *= rng.random((count, count)) >= zeros
    if symmetric:
        scores = np.triu(scores) + np.triu(scores).T
    np.fill_diagonal(scores, 0)
    return scores


def plain_pairs(scores, names, adds=False, regulators=None, unlisted=0):
    """Source, target, strength and whether it has an arrow, for each pair of a directed network."""
    regulates = lambda gene: regulators is None or gene in regulators
    for i, j in np.argwhere(scores):
        forth, back = scores[i, j], scores[j, i] * regulates(j)
        if regulates(i) and (forth, j) > (back, i):
            yield (names[i], names[j], np.float32(min(1, forth + back) if adds else forth),
                   bool(forth >= 4 * (back or unlisted)))


def chain_records(rng, chains=3, points=200, edges=40, converged=1):
    """The sampler's own datasets, for write_result."""
    return {
        "trace/iteration": np.arange(1, points + 1) * 100,
        "trace/log_score": -5000 - 400 / np.arange(1, points + 1) + rng.normal(0, 3, (chains, points)),
        "edges/by_chain": np.clip(rng.random((edges, 1)) + rng.normal(0, 0.02, (edges, chains)), 0, 1),
        "ladder/temperature": [1, 3, 9.0], "ladder/swap_rate": [0.4, 0.02], "ladder/round_trips": [3, 4],
        "convergence/converged": [converged], "convergence/iterations": [15000],
        "convergence/burn_in": [5000], "convergence/max_error": [0.013], "convergence/max_rhat": [1.01],
    }
