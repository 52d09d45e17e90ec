"""Queries against enumeration, against plain definitions on stored networks, and against the truth."""
import csv
import shutil

import h5py
import numpy as np
import pytest
from scipy import stats

from support.enumeration import bge, dag_scores, edges_of, normalised
from support.networks import gene_names, write_result
from support.posterior import draw_gaussian, draw_levels, is_acyclic, write_pairs
from support.program import grapnel, refusal
from support.tables import write_expression


def ask(kind, *options, result="posterior.h5"):
    grapnel("query", result, kind, *options, "-o", "answer.tsv")
    with open("answer.tsv") as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def matrix(rows, n, column="score"):
    values = np.zeros((n, n))
    for row in rows:
        values[int(row["source"][1:]) - 1, int(row["target"][1:]) - 1] = float(row[column])
    return values


def solve(data, *options, sampler="exact"):
    write_expression("data.tsv", data, gene_names(len(data)))
    grapnel("sample", "data.tsv", "--sampler", sampler, "--transform", "none", "--genes-in", "rows", *options,
            "-o", "posterior.h5")


def paths_in(dags):
    reach = dags.astype(np.float32)
    for _ in range(dags.shape[-1].bit_length()):
        reach = np.minimum(1, reach + reach @ reach)
    return reach > 0


def blankets_in(dags):
    turned = np.swapaxes(dags, -1, -2).astype(np.float32)
    return (dags + turned + dags @ turned > 0) & ~np.eye(dags.shape[-1], dtype=bool)


def standard(data):
    return (data - data.mean(1, keepdims=True)) / data.std(1, ddof=1, keepdims=True)


def write_posterior(dags, **more):
    probability, arcs = dags.mean(0), np.argwhere(dags)
    source, target = probability.nonzero()
    write_result("posterior.h5", probability, directed=True, **more, **{
        "samples/edges": arcs[:, 1:].astype(np.int32), "samples/start": np.r_[0, dags.sum((1, 2)).cumsum()],
        "edges/source": source, "edges/target": target, "edges/probability": probability[source, target]})


def linear(weights, samples, rng):
    """Data from a linear network, and each gene's total effect on each other."""
    total = np.linalg.inv(np.eye(len(weights)) - weights)
    return (rng.normal(size=(samples, len(weights))) @ total).T, total - np.eye(len(weights))


@pytest.mark.parametrize("sampler, samples", [("exact", 12), ("exact", 3000), ("mcmcmc", 40)])
def test_probabilities_match_enumeration(sampler, samples):
    data, _ = draw_gaussian(5, samples, 1)
    solve(data, "--max-parents", 4, *["--iterations", 5000, "--thin", 1] * (sampler != "exact"), sampler=sampler)
    weights, dags = normalised(dag_scores(standard(data), bge)), edges_of(5)
    assert matrix(ask("ancestors"), 5) == pytest.approx(np.tensordot(weights, paths_in(dags), 1), abs=0.02)
    assert matrix(ask("blanket"), 5) == pytest.approx(np.triu(np.tensordot(weights, blankets_in(dags), 1)), abs=0.02)


def test_the_exact_solver_draws_each_network_by_its_probability():
    data, _ = draw_gaussian(4, 15, 2)
    solve(data, "--max-parents", 3)
    with h5py.File("posterior.h5") as result:
        start, (parent, child) = result["samples/start"][:], result["samples/edges"][:].T
    codes = np.bincount(np.repeat(np.arange(len(start) - 1), np.diff(start)), 2.0 ** (4 * parent + child), len(start) - 1)
    seen = (codes == (edges_of(4).reshape(-1, 16) @ 2 ** np.arange(16))[:, None]).sum(1)
    expected = normalised(dag_scores(standard(data), bge)) * len(codes)
    rare = expected < 5
    assert seen.sum() == len(codes) and (~rare).sum() > 50
    assert stats.chisquare([*seen[~rare], seen[rare].sum()], [*expected[~rare], expected[rare].sum()]).pvalue > 0.001


def test_many_genes_follow_the_definitions():
    rng, n = np.random.default_rng(3), 300
    orders = [rng.permutation(n) for _ in range(9)]
    dags = np.array([np.triu(rng.random((n, n)) < 0.012, 1)[order][:, order] for order in orders])
    write_posterior(dags)
    paths, blankets = np.float32(paths_in(dags).mean(0)), np.float32(blankets_in(dags).mean(0))
    assert np.array_equal(np.float32(matrix(ask("ancestors"), n)), paths)
    found = np.float32(matrix(ask("blanket"), n))
    assert np.array_equal(found + found.T, blankets)
    chosen = np.zeros((n, n), bool)
    chosen[[1, 299]] = True
    assert np.array_equal(np.float32(matrix(ask("ancestors", "--from", "G2,g300"), n)), paths * chosen)
    found = np.float32(matrix(ask("blanket", "--to", "G2,G300", "--min-score", 0.1), n))
    assert np.array_equal(found + found.T, blankets * (chosen | chosen.T)) and found.any()
    assert [np.float32(row["score"]) for row in ask("ancestors", "--top", 50)] == sorted(paths.ravel())[::-1][:50]
    network = matrix(ask("network", "--min-score", 0.1), n)
    assert is_acyclic(network > 0) and network + network.T == pytest.approx(dags.mean(0) + dags.mean(0).T)


def test_an_effect_has_the_posterior_of_bge():
    """In one fixed network a coefficient has Student's distribution, and a mixture with no edge has zeros."""
    rng = np.random.default_rng(4)
    data = np.float32(linear(np.array([[0, 0, 0.8], [0, 0, -0.5], [0, 0, 0]]), 14, rng)[0] * [[10], [1], [3]] + 50)
    forced = np.zeros((3, 14), np.int8)
    forced[2, :2], data[1, 2] = 1, np.nan
    spread = np.nanstd(data, 1, ddof=1)
    z = ((data - np.nanmean(data, 1, keepdims=True)) / spread[:, None])[:, 3:]
    scatter = np.eye(3) / 2 + z @ z.T - np.outer(z.sum(1), z.sum(1)) / 12
    inverse, freedom = np.linalg.inv(scatter[:2, :2]), 11 + 2 + 3
    mean = inverse @ scatter[:2, 2]
    scale = np.sqrt((scatter[2, 2] - mean @ scatter[:2, 2]) / freedom * np.diag(inverse))
    law = stats.t(freedom, mean * spread[2] / spread[:2], scale * spread[2] / spread[:2])
    dags = np.zeros((40000, 3, 3), bool)
    dags[:, :2, 2] = True
    write_posterior(dags, **{"data/values": data, "data/forced": forced})
    rows = ask("effects")
    assert matrix(rows, 3, "effect")[:2, 2] == pytest.approx(law.mean(), rel=1e-4)
    for column, share in ("lower", 0.05), ("upper", 0.95):
        assert law.cdf(matrix(rows, 3, column)[:2, 2]) == pytest.approx([share] * 2, abs=0.004)
    dags[::2] = False
    write_posterior(dags, **{"data/values": data, "data/forced": forced})
    rows = ask("effects")
    assert matrix(rows, 3, "effect")[:2, 2] == pytest.approx(law.mean() / 2, rel=1e-4)
    assert matrix(rows, 3, "lower")[0, 2] == 0 and law.cdf(matrix(rows, 3, "upper")[:2, 2])[0] == pytest.approx(0.9, abs=0.008)


def test_intervals_cover_the_true_effects():
    """With the network known, so that no interval is wide for want of a direction."""
    rng, n = np.random.default_rng(5), 400
    order = rng.permutation(n)
    part = np.arange(n) // 5
    weights = np.triu((part[:, None] == part) & (rng.random((n, n)) < 0.6), 1) * rng.uniform(-0.8, 0.8, (n, n))
    weights = weights[order][:, order]
    data, total = linear(weights, 150, rng)
    units = rng.uniform(0.1, 10, n)
    write_posterior((weights != 0)[None], **{"data/values": np.float32(data * units[:, None])})
    rows, truth = ask("effects", "--threads", 3), total * units / units[:, None]
    lower, upper, listed = matrix(rows, n, "lower"), matrix(rows, n, "upper"), matrix(rows, n) > 0
    assert np.array_equal(listed, paths_in(weights != 0))
    assert 0.86 < ((lower <= truth) & (truth <= upper))[listed].mean() < 0.94
    assert ask("effects", "--threads", 1) == rows != ask("effects", "--seed", 2)


def test_effects_from_start_to_end():
    weights = np.zeros((4, 4))
    weights[[0, 1, 2], [2, 2, 3]] = 0.8, -0.7, 1.5
    data, total = linear(weights, 2000, np.random.default_rng(6))
    batch = np.arange(2000) % 2
    write_pairs("samples.tsv", [(f"s{s}", "ab"[batch[s]]) for s in range(2000)], ("sample", "batch"))
    for shifted, options in (data, []), (data + 5 * batch, ["--metadata", "samples.tsv", "--covariates", "batch"]):
        solve(shifted, *options)
        rows = ask("effects")
        assert matrix(rows, 4, "effect") == pytest.approx(total, abs=0.1)
    assert list(rows[0]) == ["source", "target", "score", "directed", "effect", "lower", "upper"]


def arrows(rows):
    return {f"{row['source']}>{row['target']}" if row["directed"] == "1" else "-".join(sorted([row["source"], row["target"]]))
            for row in rows}


def test_the_network_leaves_open_what_the_data_does():
    weights = np.zeros((12, 12))
    weights[[0, 1, 2], [2, 2, 3]] = 0.8
    weights[4, 5:] = 0.8
    data, _ = linear(weights, 3000, np.random.default_rng(7))
    solve(data, "--max-parents", 3)
    star = {"-".join(sorted(["G5", f"G{leaf}"])) for leaf in range(6, 13)}
    with h5py.File("posterior.h5") as result:
        assert (result["network"][4, 5:] > 0.8).all()
    assert arrows(ask("network")) == {"G1>G3", "G2>G3", "G3>G4", *star}
    grapnel("sample", "data.tsv", "--sampler", "exact", "--max-parents", 3, "-o", "posterior.tsv")
    assert arrows(ask("network", result="posterior.tsv")) == arrows(ask("network"))
    grapnel("export", "answer.tsv", "-o", "network.sif")
    assert open("network.sif").read().count("regulates") == 3


def test_an_intervention_gives_a_direction():
    rng = np.random.default_rng(8)
    data, _ = linear(np.array([[0, 1.0], [0, 0]]), 400, rng)
    data[1, :150] = rng.normal(size=150)
    solve(data, "--interventions", write_pairs("forced.tsv", [(f"s{s}", "G2") for s in range(150)], ("sample", "gene")))
    assert arrows(ask("network")) == {"G1>G2"}
    assert float(ask("effects")[0]["effect"]) == pytest.approx(1, abs=0.15)


def test_a_cycle_of_likely_edges_is_broken_at_its_weakest():
    ring = np.roll(np.eye(3, dtype=bool), 1, 1)
    write_posterior(np.array([ring & (np.arange(3) != gap)[:, None] for gap in [0, 0, 1, 1, 2, 2, 2]]))
    rows = ask("network")
    assert arrows(rows) == {"G1>G2", "G2>G3", "G1-G3"} and is_acyclic(matrix(rows, 3) > 0)


def test_results_that_cannot_answer():
    refused = lambda *args, **kwargs: refusal("query", *args, "-o", "out.tsv", **kwargs)
    solve(draw_levels(4, 50, 1))
    assert "BGe" in refused("posterior.h5", "effects")
    assert "no gene 'TP53'" in refused("posterior.h5", "ancestors", "--from", "G1,TP53")
    assert "not 'parents'" in refused("posterior.h5", "parents", status=2)
    assert "edge list" in refusal("query", "posterior.h5", "network", "-o", "out.h5", status=2)
    assert "a result of infer" in refused(write_result("clr.h5", np.ones((3, 3))), "network")
    with h5py.File(shutil.copy("posterior.h5", "old.h5"), "a") as result:
        del result["samples"]
    assert "only `network`" in refused("old.h5", "blanket") and ask("network", result="old.h5") == ask("network")
    write_posterior(np.roll(np.eye(3, dtype=bool), 1, 1)[None], **{"convergence/converged": [0]})
    assert "has a cycle" in refused("posterior.h5", "ancestors")
    assert "did not converge" in grapnel("query", "posterior.h5", "network", "-o", "out.tsv").stderr
    with h5py.File("posterior.h5", "a") as result:
        result["samples/edges"][0, 0] = 3
    assert "damaged" in refused("posterior.h5", "blanket")
