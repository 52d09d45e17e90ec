"""`sample` on more than 64 genes, and its choice of candidate parents."""
import json
import re
from pathlib import Path

import numpy as np
import pytest

from support.posterior import (assert_same_posterior, draw_gaussian, draw_levels, is_acyclic, sample,
                               stored_networks, write_pairs)
from support.program import grapnel
from support.tables import write_expression


@pytest.mark.parametrize("settings", [
    [], ["--moves", "importance,din=3,edge=9,blanket"], ["--sampler", "population"]])
def test_separate_modules_match_their_exact_posteriors(settings):
    """With no edge allowed between modules, each one's posterior is what it would be alone."""
    values = draw_gaussian(5, 25, seed=4)[0]
    model = ["--prior", "uniform", "--max-parents", 2]
    alone = sample(write_expression("module.tsv", values), *model, "--sampler", "exact")["network"]
    module, member = np.divmod(np.random.default_rng(1).permutation(70), 5)
    apart = module[:, None] != module
    forbidden = write_pairs("forbid.tsv", [(f"G{a}", f"G{b}") for a, b in np.argwhere(apart)])
    found = sample(write_expression("all.tsv", values[member]), *model, "--forbid", forbidden,
                   "--tolerance", 0.05, *settings)
    assert found["network"] == pytest.approx(np.where(apart, 0, alone[np.ix_(member, member)]), abs=0.05)


def test_candidates_hold_the_true_parents():
    values, truth = draw_gaussian(150, 300, seed=1)
    found = sample(write_expression("data.tsv", values), "--iterations", 60, "--burn-in", 60)
    assert "candidate parents" in found["stderr"]
    assert found["candidates"].shape == (150, found["attrs"]["candidates"])
    listed = np.zeros_like(truth)
    listed[found["candidates"], np.arange(150)[:, None]] = True
    assert listed[truth].mean() > 0.99 and not found["network"][~listed].any()
    assert (found["adjacency"][truth] > 0.5).mean() > 0.95
    assert all(map(is_acyclic, stored_networks(found)[::20]))


@pytest.mark.parametrize("score", ["bge", "bde"])
def test_a_parent_with_no_marginal_dependence_is_kept(score):
    rng = np.random.default_rng(2)
    values = rng.normal(size=(80, 1500))
    values[1] = values[0] + values[1]
    values[2] = values[1] - values[0] + 0.3 * values[2]  # The two paths from gene 0 cancel.
    values[3:12] += 0.15 * values[2]
    assert abs(np.corrcoef(values)[2, 0]) < np.sort(abs(np.corrcoef(values)[2]))[-9]
    found = sample(write_expression("data.tsv", values), "--score", score, "--candidates", 4, "--iterations", 20)
    assert {0, 1} <= set(found["candidates"][2])


def test_knowledge_and_missing_cells_reach_the_candidates():
    values = draw_levels(70, 80, seed=2)
    values[np.random.default_rng(1).random(values.shape) < 0.03] = np.nan
    found = sample(write_expression("data.tsv", values), "--candidates", 3, "--iterations", 20,
                   "--require", write_pairs("require.tsv", [(f"G{v}", "G5") for v in (67, 68, 69)]),
                   "--forbid", write_pairs("forbid.tsv", [("G0", "G1"), ("G1", "G0")]))
    assert (found["network"][67:, 5] == 1).all() and found["adjacency"][0, 1] == 0
    assert 0 not in found["candidates"][1]


def test_hubs_find_the_regulators_that_the_default_model_misses():
    grapnel("simulate", "--genes", 160, "--samples", 200, "--regulator-share", 0.1, "-o", "hill")
    args = ["hill/expression.tsv", "--iterations", 60, "--replicas", 2]

    def aupr():
        judged = grapnel("validate", "posterior.h5", "--truth", "hill/truth.tsv", "--json", "--directed")
        return json.loads(judged.stdout)["aupr"]
    assert "--hubs is the model" in sample(*args, "--candidates", 12)["stderr"]
    plain, found = aupr(), sample(*args, "--hubs")
    assert aupr() > max(0.5, 1.5 * plain) and found["attrs"]["likelihood_power"] == 0.2
    assert_same_posterior(sample(*args, "--hubs", ranks=3), found)
    sparse = write_expression("sparse.tsv", draw_gaussian(160, 200, seed=1)[0])
    assert "--hubs" not in sample(sparse, "--iterations", 1, "--candidates", 4)["stderr"]


def test_hubs_obey_what_is_known_and_take_gaps():
    values = draw_gaussian(40, 60, seed=1)[0]
    values[5] = 1
    values[np.random.default_rng(1).random(values.shape) < 0.03] = np.nan
    Path("regulators.txt").write_text("".join(f"G{v}\n" for v in range(30)))
    found = sample(write_expression("data.tsv", values), "--hubs", "--iterations", 30, "--regulators", "regulators.txt",
                   "--require", write_pairs("in.tsv", [("G7", "G35")]), "--candidates", 3)
    assert found["network"][7, 35] == 1 and found["candidates"].max() < 30 and 5 not in found["candidates"]
    assert "middle rank" in found["stderr"] and "missing/gene" not in found


def test_a_dry_run_counts_the_networks_that_will_be_stored():
    def megabytes(*args):
        told = grapnel("sample", data, "--dry-run", "--threads", 1, "--iterations", 10000, *args, "-o", "out.h5").stdout
        return float(re.search(r"memory per node: about ([0-9.]+) MB", told)[1])
    data = write_expression("data.tsv", draw_levels(100, 30, seed=1))
    assert megabytes("--candidates", 4, "--thin", 1) - megabytes("--candidates", 4) > 4 * 10000 * 100 * 8 / 1e6
