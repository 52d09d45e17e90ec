"""`sample` on complete data: right answers, an honest stop, and what a result holds."""
from pathlib import Path

import numpy as np
import pytest

from support.posterior import (draw_correlated, draw_gaussian, draw_levels, edge_matrix, is_acyclic, sample,
                               stored_networks, write_pairs)
from support.program import grapnel, refusal
from support.tables import read_edges, write_expression

CASES = ["asia8", "gaussian7", "alarm16", "alarm16_sharp", "insurance16", "hailfinder14_sparse"]


@pytest.fixture
def levels():
    return write_expression("levels.tsv", draw_levels(7, 120, seed=1))


@pytest.mark.parametrize("case", ["asia8", "gaussian7"])
def test_local_scores_match_the_reference(shared, case):
    folder = shared / "reference/bayes" / case
    sample(folder / "data.tsv", "--sampler", "exact", "--max-parents", 3, "--local-scores", "local.tsv")

    def scores(path):
        return {(row["child"], frozenset(row["parents"].split(","))): float(row["log_score"])
                for row in read_edges(path)}
    assert scores("local.tsv") == pytest.approx(scores(folder / "local_scores.tsv"), abs=1e-6)


@pytest.mark.parametrize("case, prior", zip(CASES, ["fair", "uniform"] * 3))
def test_reference_posteriors(shared, case, prior):
    folder = shared / "reference/bayes" / case
    args = [folder / "data.tsv", "--prior", prior, "--max-parents", 3]
    exact = sample(*args, "--sampler", "exact")
    expected = edge_matrix(folder / f"exact_{prior}.tsv", exact["genes"])
    assert exact["network"] == pytest.approx(expected, abs=1e-5)
    assert sample(*args)["network"] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("model, settings", [
    ([], []),
    (["--max-parents", 6, "--prior", "uniform", "--ess", 5], []),
    (["--keep-per-size", 3, "--prescreen-lambda", 0.3], []),
    ([], ["--moves", "importance,din", "--importance", "linear", "--temperatures", "1,1,2"]),
    ([], ["--moves", "edge=9,blanket", "--temperatures", "1"])])
def test_sampler_agrees_with_the_exact_solver(levels, model, settings):
    exact = sample(levels, *model, "--sampler", "exact")
    found = sample(levels, *model, *settings, "--tolerance", 0.03)
    assert found["network"] == pytest.approx(exact["network"], abs=0.03)
    assert found["best/log_score"] == pytest.approx(exact["best/log_score"])
    assert found["convergence/converged"] == 1 and found["convergence/max_error"] <= 0.03 / 3


def correlated(n, m, seed):
    return write_expression("dense.tsv", draw_correlated(n, m, seed))


def test_correlated_genes_get_the_parents_that_they_need():
    data = correlated(11, 300, seed=1)
    found, exact = sample(data, "--tolerance", 0.04), sample(data, "--sampler", "exact", "--max-parents", 8)
    assert found["attrs"]["max_parents"] == 8 and found["network"] == pytest.approx(exact["network"], abs=0.04)
    assert abs(sample(data, "--sampler", "exact", "--max-parents", 3)["network"] - exact["network"]).max() > 0.3


@pytest.mark.parametrize("samples, max_parents, n_cold", [(25, 3, 1), (100, 5, 2)], ids=["networks", "orders"])
def test_a_ladder_for_many_genes_keeps_the_posterior(samples, max_parents, n_cold):
    """Two groups that may not touch are too many genes to sum over, yet have exact answers."""
    values = draw_correlated(22, samples, seed=2)
    apart = [(f"G{a}", f"G{b}") for a in range(22) for b in range(22) if a // 11 != b // 11]
    model = ["--prior", "uniform", "--max-parents", max_parents]
    found = sample(write_expression("dense.tsv", values), *model, "--forbid", write_pairs("apart.tsv", apart), "--tolerance", 0.07)
    assert (found["ladder/temperature"] == 1).sum() == n_cold < len(found["ladder/temperature"])
    assert found["ladder/swap_rate"].min() > 0.05
    for part in slice(0, 11), slice(11, 22):
        exact = sample(write_expression("part.tsv", values[part]), *model, "--sampler", "exact")
        assert found["network"][part, part] == pytest.approx(exact["network"], abs=0.07)


def test_a_ladder_grows_with_the_barriers_and_then_turns_to_orders():
    def ladder(samples, *args):
        return sample(correlated(22, samples, seed=2), "--max-parents", 2, "--iterations", 1, *args)["ladder/temperature"]
    networks = ["--moves", "parents,reversal"]
    assert len(ladder(12, *networks)) == 2 and len(ladder(300, *networks)) > 4
    assert list(ladder(300)[:2]) == [1, 1]


def test_large_families_keep_their_sums_where_few_swaps_pass():
    """Hot networks would reach them by single edges only."""
    found = sample(correlated(36, 14, seed=4), "--iterations", 20)
    assert found["attrs"]["order_misfit"] > 3.2 and list(found["ladder/temperature"][:2]) == [1, 1]


def test_a_limit_that_still_binds_is_told():
    found = sample(correlated(70, 200, seed=3), "--iterations", 20)
    assert found["attrs"]["max_parents"] == 3 and found["attrs"]["share_at_max_parents"] > 0.5
    assert any(b"as many parents as --max-parents 3" in warning for warning in found["warnings"])


def test_result_is_consistent():
    data = write_expression("data.tsv", draw_gaussian(9, 60, seed=2)[0])
    found = sample(data, "--iterations", 500, "--burn-in", 100, "--thin", 1, "--replicas", 2,
                   "--temperatures", "2,1,1", "--max-parents", 3)
    networks, edges = stored_networks(found), (found["edges/source"], found["edges/target"])
    assert len(networks) == 500 * 4 and all(map(is_acyclic, networks))
    assert networks.sum(axis=1).max() == 3
    assert found["network"] == pytest.approx(networks.mean(axis=0), abs=1e-6)
    assert found["adjacency"] == pytest.approx(found["network"] + found["network"].T, abs=1e-6)
    assert found["mc_error"][edges] == pytest.approx(found["edges/mc_error"], abs=1e-6)
    for chain in range(4):
        own = found["samples/chain"] == chain
        assert found["edges/by_chain"][:, chain] == pytest.approx(networks[own].mean(axis=0)[edges])
        assert (found["trace/log_score"][chain, 100:] == found["samples/log_score"][own]).all()
        assert (found["trace/edges"][chain, 100:] == networks[own].sum(axis=(1, 2))).all()
    assert found["best/log_score"] >= found["samples/log_score"].max()
    assert found["moves/proposed"].sum() == 500 * 4 * 9
    assert list(found["ladder/temperature"]) == [1, 1, 2] and found["ladder/swap_rate"][0] == 1
    assert found["attrs"]["directed"] == 1 and found["attrs"]["score"] in ("bge", b"bge")


def test_edge_list_matches_the_matrices(levels):
    found = sample(levels, "--iterations", 300)
    grapnel("sample", levels, "--iterations", 300, "-o", "edges.tsv")
    assert edge_matrix("edges.tsv", found["genes"]) == pytest.approx(found["network"], abs=1e-7)
    for row in read_edges("edges.tsv"):
        at = found["genes"].index(row["source"]), found["genes"].index(row["target"])
        assert np.float32(row["adjacency"]) == found["adjacency"][at]
        assert np.float32(row["mc_error"]) == found["mc_error"][at]
    assert np.count_nonzero(sample(levels, "--iterations", 300, "--top", 4)["network"]) == 4


def test_a_run_at_its_cap_says_so(levels):
    found = sample(levels, "--max-iterations", 100, status=3)
    worst = np.unravel_index(found["mc_error"].argmax(), found["mc_error"].shape)
    assert "NOT CONVERGED" in found["stderr"] and "G{} -> G{}".format(*worst) in found["stderr"]
    assert found["convergence/converged"] == 0 and found["convergence/iterations"] == 100
    assert "not settled" in sample(levels, "--iterations", 100)["stderr"]
    accepted = sample(levels, "--max-iterations", 100, "--accept-unsettled")
    assert (accepted["network"] == found["network"]).all() and not found["edges/settled"].all()
    assert b"NOT CONVERGED" in found["warnings"][0] and found["warnings"][0] == accepted["warnings"][0]


@pytest.mark.parametrize("args", [["--iterations", 300], ["--sampler", "exact"]])
def test_a_sign_is_that_of_the_effect_beside_the_other_parents(args):
    """G1 lowers G2, but goes with G0, which raises it by more."""
    values = np.random.default_rng(1).normal(size=(4, 400))
    values[1] += 2 * values[0]
    values[2] += 4 * values[0] - values[1]
    values[3] -= values[2] / 2
    assert np.corrcoef(values)[1, 2] > 0.3
    args = [write_expression("data.tsv", values), "--require", write_pairs("in.tsv", [("G0", "G2"), ("G1", "G2")]), *args]
    found = sample(*args)
    assert [found["sign"][edge] for edge in [(0, 2), (1, 2), (2, 3), (2, 0)]] == [1, -1, -1, 0]
    assert (found["sign"][found["edges/source"], found["edges/target"]] == found["edges/sign"]).all()
    grapnel("sample", *args, "-o", "edges.tsv")
    for row in read_edges("edges.tsv"):
        assert int(row["sign"]) == found["sign"][int(row["source"][1]), int(row["target"][1])] != 0


def test_trapped_replicas_do_not_pass_for_converged():
    data = write_expression("sharp.tsv", draw_levels(8, 5000, seed=4, noise=0.1))
    found = sample(data, "--moves", "edge", "--temperatures", 1, "--replicas", 4,
                   "--max-iterations", 20000, status=3)
    assert found["convergence/max_rhat"] > 1.5


def test_a_constant_variable_changes_nothing():
    values = draw_levels(5, 80, seed=3)
    plain = sample(write_expression("plain.tsv", values), "--iterations", 200)
    found = sample(write_expression("flat.tsv", np.insert(values, 2, 1, axis=0)), "--iterations", 200)
    assert "constant gene gets no edges: G2" in found["stderr"]
    assert not found["network"][2].any() and not found["network"][:, 2].any()
    assert (np.delete(np.delete(found["network"], 2, 0), 2, 1) == plain["network"]).all()


def test_full_families_get_a_note(levels):
    assert "--max-parents 1 allows" in sample(levels, "--max-parents", 1, "--iterations", 50)["stderr"]
    assert "allows" not in sample(levels, "--max-parents", 5, "--iterations", 50)["stderr"]


def test_an_id_column_is_no_variable():
    rows = [f"{'yes' if i % 2 else 'no'}\tp{i}\t{'hi' if i % 3 else 'lo'}\n" for i in range(40)]
    Path("ids.tsv").write_text("smokes\tpatient\trisk\n" + "".join(rows))
    assert sample("ids.tsv", "--iterations", 10)["genes"] == ["smokes", "risk"]
    assert "labels" in refusal("sample", "ids.tsv", "--score", "bge", "-o", "out.h5")
    assert not Path("out.h5").exists()


def test_oversized_problems_are_refused():
    data = write_expression("wide.tsv", draw_gaussian(60, 20, seed=1)[0])
    assert "at most 22" in refusal("sample", data, "--sampler", "exact", "-o", "out.h5")
    assert "too large" in refusal("sample", data, "--max-parents", 10, "--candidates", "all",
                                  "--sampler", "structure", "-o", "out.h5")


@pytest.mark.parametrize("args, words", [
    (["--temperatures", "2,3"], "must include 1"),
    (["--temperatures", "1,0.5"], "'0.5' is not"),
    (["--moves", "reverse"], "'reverse' is not one of"),
    (["--moves", "joint=-1"], "needs a weight"),
    (["--moves", "reversal"], "cannot reach every network"),
    (["--replicas", 1], "one replica cannot"),
    (["--importance", "linear"], "cannot act"),
    (["--sampler", "exact", "--iterations", 5], "--iterations")])
def test_bad_usage(levels, args, words):
    assert words in refusal("sample", levels, "-o", "out.h5", *args, status=2)
