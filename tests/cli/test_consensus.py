"""--method pcor, --method consensus and --estimator knn, as users call them."""
import itertools
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from support.inference import assert_same_result, datasets, plain_clr, related_genes
from support.program import grapnel, refusal
from support.tables import read_edges, write_expression


def infer(values, *options, genes=None):
    grapnel("infer", write_expression("data.tsv", values, genes), *options, "-o", "net.h5")
    return datasets("net.h5")


def list_regulators(genes):
    Path("tfs.txt").write_text("".join(f"G{gene}\n" for gene in genes))
    return "--regulators", "tfs.txt"


def unit_rows(values):
    centred = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)


def plain_partial(values, shrinkage):
    units = unit_rows(values)
    inverse = np.linalg.inv((1 - shrinkage) * units @ units.T + shrinkage * np.eye(len(units)))
    return np.eye(len(units)) - inverse / np.sqrt(np.outer(inverse.diagonal(), inverse.diagonal()))


@pytest.mark.parametrize("genes, samples, options, shrinkage", [
    (600, 25, [], 0.85), (30, 900, [], 0.25), (300, 310, ["--shrinkage", 0.1], 0.1)])
def test_pcor_matches_the_plain_inverse(genes, samples, options, shrinkage):
    values = related_genes(genes, samples, 1)
    values[::3, 2] = np.nan
    # Genes that are missing in the same samples vary more by chance, and are scaled down.
    seen = 1.0 * (values == values)
    ratio = np.outer(seen.sum(axis=1), seen.sum(axis=1)) / (samples * seen @ seen.T)
    partial = plain_partial(values, shrinkage) * np.sqrt(np.minimum(1, ratio))
    result = infer(values, "--method", "pcor", *options)
    assert np.allclose(result["network"], plain_clr(abs(partial)), atol=1e-3)
    strong = result["network"] > 1
    assert np.array_equal(result["sign"][strong], np.sign(partial[strong]))
    with h5py.File("net.h5") as stored:
        assert stored.attrs["shrinkage"] == shrinkage and not stored.attrs["directed"]
    kept = infer(values, "--method", "pcor", *options, *list_regulators([4, 9]))["network"]
    assert np.array_equal(kept, result["network"][[4, 9]])


def plain_vote(measure, axis):
    measure = np.where(np.eye(*measure.shape, dtype=bool), np.nan, abs(measure))
    z = (measure - np.nanmean(measure, axis, keepdims=True)) / np.nanstd(measure, axis, keepdims=True)
    return np.log1p(np.maximum(0, np.nan_to_num(z)))


def plain_posterior(correlation, prior, power):
    shrunk = 0.9 * correlation + 0.1 * np.eye(len(correlation))
    posterior = np.zeros_like(prior)
    for target in range(prior.shape[1]):
        odds = np.where(np.arange(len(prior)) == target, 0, prior[:, target])
        odds, total = 0.5 * odds / odds.sum(), 1
        for size, orders in [(1, 3), (2, 6), (3, 6)]:
            for parents in map(list, itertools.combinations(odds.nonzero()[0], size)):
                shared = shrunk[parents, target]
                left = 1 - shared @ np.linalg.solve(shrunk[np.ix_(parents, parents)], shared)
                weight = orders * odds[parents].prod() * left**-power
                posterior[parents, target] += weight
                total += weight
        posterior[:, target] /= total
    return posterior


def plain_trust(correlation, count):
    shares = []
    for target in range(len(correlation)):
        left, others, excess = correlation, [gene for gene in range(count) if gene != target], []
        for freedom in [99, 98, 97]:
            explained = left[others, target]**2 / left.diagonal()[others] / left[target, target]
            excess.append((explained - 1 / freedom).sum())
            best = others.pop(explained.argmax())
            left = left - np.outer(left[best], left[best]) / left[best, best]
        shares.append(np.clip(excess[2] / max(excess[0], 1e-3), 0, 1))
    return 1 / (1 + (np.median(shares) / 0.035)**4)


def plain_consensus(values, mim, count):
    """The formulas of docs/consensus.md, for 100 samples and with the regulators first."""
    n = len(values)
    partial = plain_partial(values, 10 * n / (10 * n + 100))[:count]
    given_regulators = np.array([plain_partial(values[sorted({*range(count), target})], 0.05)
                                 [:count, min(target, count)] for target in range(n)]).T
    votes = (0.6 * plain_vote(mim[:count], 0) + 0.4 * plain_vote(partial, 0) + 0.6 * plain_vote(partial, 1)
             + 3 * (1 - count / n) * plain_vote(given_regulators, 1))
    correlation, hub = np.corrcoef(values.argsort().argsort()), np.ones((count, 1))
    trust = plain_trust(correlation, count)
    for _ in range(8):
        targets = plain_posterior(correlation, hub * np.exp(0.7 * votes), 20).sum(axis=1, keepdims=True)
        hub = (0.2 + targets / targets.mean())**trust
    posterior = plain_posterior(correlation, hub * np.exp(0.7 * votes), 20)
    odds = np.exp(votes - 1.5 * abs(correlation[:count])) * hub**0.2
    odds *= (1 + 10 * count * posterior)**((1 + trust) / 2)
    return np.log1p(odds) * (1 - np.eye(count, n)), np.sign(correlation[:count]), trust


@pytest.mark.parametrize("kernel", ["auto", "portable"])
@pytest.mark.parametrize("genes, count, hidden", [(9, 9, 0), (20, 6, 0), (14, 10, 1.5)])
def test_consensus_matches_its_formulas(genes, count, hidden, kernel):
    values = related_genes(genes, 100, 2) + hidden * np.random.default_rng(0).normal(size=100)
    result = infer(values, "--method", "consensus", "--kernel", kernel, *list_regulators(range(count)))
    grapnel("mim", "data.tsv", "-o", "mim.h5")
    scores, signs, trust = plain_consensus(values, datasets("mim.h5")["mim"], count)
    with h5py.File("net.h5") as stored:
        assert stored.attrs["trust"] == pytest.approx(trust, abs=1e-3) and (trust < 0.9) == (hidden > 0)
    # What differs is the sampler's noise.
    assert abs(result["network"] - scores).mean() < 0.02
    assert abs(result["network"] - scores).max() < 0.15
    assert np.array_equal(result["sign"][scores > 0], signs[scores > 0])


def test_edges_point_away_from_a_hub():
    values = np.random.default_rng(3).normal(size=(40, 200))
    values[1:13] += 0.8 * values[0]
    grapnel("infer", write_expression("data.tsv", values), "--method", "consensus", "--top", 12, "-o", "net.tsv")
    assert {(edge["source"], edge["target"], edge["directed"]) for edge in read_edges("net.tsv")} == {
        ("G0", f"G{gene}", "1") for gene in range(1, 13)}


def test_the_cause_of_noiseless_responses_is_found():
    values = np.random.default_rng(4).uniform(size=(30, 300))
    values[:5] = [values[5]**power / (0.3**power + values[5]**power) for power in range(2, 7)]
    assert list(infer(values, "--method", "consensus")["network"].argmax(axis=0)[:5]) == [5] * 5


def test_gene_order_and_constant_genes_change_no_bit():
    values = related_genes(50, 40, 5)
    network = infer(values, "--method", "consensus")["network"]
    names = [f"G{gene}" for gene in range(51)]
    other = infer(np.vstack([values, np.ones(40)])[::-1], "--method", "consensus", genes=names[::-1])
    assert np.array_equal(other["network"][::-1, ::-1], np.pad(network, (0, 1)))


@pytest.mark.parametrize("method", ["pcor", "consensus"])
def test_gappy_genes_do_not_become_hubs(method):
    rng = np.random.default_rng(6)
    values = rng.normal(size=(200, 100))
    values[:40][rng.uniform(size=(40, 100)) < 0.7] = np.nan
    network = infer(values, "--method", method)["network"]
    best = np.argwhere(network >= np.sort(network, axis=None)[-400])
    assert (best < 40).mean() < 0.3  # They are a fifth of the genes.


@pytest.mark.parametrize("method", ["pcor", "consensus"])
def test_pairs_that_share_too_few_samples_score_nothing(method):
    values = related_genes(12, 20, 10)
    values[1:3] = values[0]
    values[0, 12:] = values[1, :8] = values[2, :7] = values[3, 4:] = np.nan
    said = grapnel("infer", write_expression("data.tsv", values), "--method", method, "-o", "net.h5").stderr
    network = datasets("net.h5")["network"]
    assert "12 pairs of genes scored 0" in said
    assert network[0, 1] == network[1, 0] == network[3].max() == network[:, 3].max() == 0 < network[0, 2]


@pytest.mark.parametrize("genes, regulators", [(2, [0, 1]), (2, [1]), (30, [7]), (16, range(16))])
def test_tiny_problems_give_finite_scores(genes, regulators):
    values = related_genes(genes, 5, 7)
    values[1] = values[0]
    network = infer(values, "--method", "consensus", *list_regulators(regulators))["network"]
    assert np.isfinite(network).all() and (network > 0).sum() == len(regulators) * (genes - 1)


@pytest.mark.parametrize("options", [["--method", "pcor"], ["--method", "consensus"],
                                     ["--method", "consensus", "--regulators", "tfs.txt", "--estimator", "knn"]])
def test_same_bits_on_any_rank_count(options):
    values = related_genes(280, 24, 8).round(1)
    values[::7, 3] = np.nan
    list_regulators(range(0, 280, 15))
    infer(values, *options)
    for ranks in [2, 5]:
        grapnel("infer", "data.tsv", *options, "-o", "many.h5", ranks=ranks)
        assert_same_result("net.h5", "many.h5")


@pytest.mark.parametrize("options, named", [
    (["--method", "pcor", "--estimator", "knn"], "--estimator"), (["--method", "pcor", "--bins", 5], "--bins"),
    (["--method", "consensus", "--eps", 0.1], "--eps"), (["--method", "clr", "--shrinkage", 0.5], "--shrinkage"),
    (["--neighbors", 4], "--neighbors"), (["--estimator", "knn", "--bins", 4], "--bins"),
    (["--method", "consensus", "--mim", "data.tsv"], "--mim"),
    (["--estimator", "knn", "--neighbors", 8], "at most 7 neighbours")])
def test_options_that_cannot_act(options, named):
    data = write_expression("data.tsv", related_genes(10, 8, 9))
    assert named in refusal("infer", data, *options, "-o", "net.tsv", status=2)


@pytest.mark.parametrize("method", ["pcor", "consensus"])
def test_too_few_samples_and_dry_run(method):
    data = write_expression("data.tsv", related_genes(10, 4, 9))
    assert "at least 5" in refusal("infer", data, "--method", method, "-o", "net.tsv")
    data = write_expression("data.tsv", related_genes(10, 9, 9))
    assert "#SBATCH" in grapnel("infer", data, "--method", method, "--dry-run", "-o", "net.tsv").stdout
    assert not Path("net.tsv").exists()


def average_precision(data, truth, *options):
    grapnel("infer", data, *options, "-o", "net.h5")
    return json.loads(grapnel("validate", "net.h5", "--truth", truth, "--undirected", "--json").stdout)["aupr"]


def test_consensus_beats_clr_on_simulated_data():
    grapnel("simulate", "--genes", 100, "--samples", 100, "--seed", 201, "-o", "sim")
    files = "sim/expression.tsv", "sim/truth.tsv"
    assert average_precision(*files, "--method", "consensus") > 1.5 * average_precision(*files, "--method", "clr")


def test_noise_does_not_make_false_hubs():
    grapnel("simulate", "--genes", 300, "--samples", 800, "--measurement-noise", 0.5, "--seed", 202, "-o", "sim")
    files = "sim/expression.tsv", "sim/truth.tsv"
    assert average_precision(*files, "--method", "consensus") > average_precision(*files, "--method", "clr")


def test_consensus_accuracy_on_dream4(shared):
    folders = sorted((shared / "data" / "benchmarks").glob("dream4_net*"))
    assert np.mean([average_precision(folder / "expression.tsv", folder / "truth.tsv", "--method", "consensus")
                    for folder in folders]) > 0.36
