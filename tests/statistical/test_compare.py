"""compare: what it finds, what it must not find, and its columns."""
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.stats import norm

from support.counts import PAIRS, planted
from support.inputs import write_h5ad
from support.program import grapnel, kernels, refusal
from support.tables import read_edges


def labelled(values, **columns):
    rows = zip((f"s{i}" for i in range(values.shape[1])), *columns.values())
    Path("samples.tsv").write_text("".join("\t".join(map(str, row)) + "\n" for row in [("sample", *columns), *rows]))
    return write_h5ad("data.h5ad", values, [f"G{i}" for i in range(len(values))]), "--metadata", "samples.tsv"


def compare(data, *options, ranks=None):
    grapnel("compare", *data, "--by", "group", *options, "-o", "out.tsv", ranks=ranks)
    return {tuple(sorted(int(edge[end][1:]) for end in ("source", "target"))): edge for edge in read_edges("out.tsv")}


def test_lost_pairs_are_found_with_their_strengths():
    rng = np.random.default_rng(1)
    first, second = planted(rng, 600, 200), rng.normal(size=(600, 200))
    data = labelled(np.hstack([first, second]), group=["A"] * 200 + ["B"] * 200)
    found = compare(data, "--fdr", 0.05, "--rewired", "rewired.tsv")
    assert len(PAIRS & found.keys()) >= 48 and len(found.keys() - PAIRS) <= 5
    for (a, b), edge in found.items():
        strengths = [np.corrcoef(part[a], part[b])[0, 1] for part in (first, second)]
        assert [float(edge["strength_A"]), float(edge["strength_B"])] == pytest.approx(strengths, abs=1e-5)
        assert float(edge["change"]) == pytest.approx(strengths[0] - strengths[1], abs=1e-5)
    chances = 2 * norm.sf([float(edge["score"]) for edge in found.values()]) * 600 * 599 / 2
    expected = np.minimum.accumulate((chances / np.arange(1, len(found) + 1))[::-1])[::-1]
    assert [float(edge["q_value"]) for edge in found.values()] == pytest.approx(expected, rel=1e-3)
    best = max(found.values(), key=lambda edge: abs(float(edge["change"])))
    assert read_edges("rewired.tsv")[0]["regulator"] in (best["source"], best["target"])
    assert compare(data, "--fdr", 0.05, ranks=3) == found
    assert list(compare(data, "--top", 7).items()) == list(found.items())[:7]
    assert compare(data, "--fdr", 0.05, "--kernel", kernels()[0]).keys() == found.keys()


@pytest.mark.parametrize("change", ["mean and spread", "depth", "gene levels", "gene spreads"])
def test_the_same_network_at_another_scale_is_no_change(change):
    rng = np.random.default_rng(2)
    level, is_second = planted(rng, 200, 6000), np.arange(6000) % 2
    if change == "mean and spread":
        values = level * rng.lognormal(0, 0.7, (200, 2))[:, is_second] + rng.normal(0, 2, (200, 2))[:, is_second]
    else:
        spread = 0.7 * rng.uniform(0.4, 1.3, (200, 2))[:, is_second] if change == "gene spreads" else 0.7
        rate = np.exp(rng.normal(0, 1, (200, 1)) + spread * level + rng.normal(0, 0.4, 6000))
        values = rng.poisson(rate * {"depth": 5.0**is_second, "gene spreads": 1,
                                     "gene levels": rng.lognormal(0, 1.2, (200, 2))[:, is_second]}[change])
    assert compare(labelled(values, group=is_second), "--fdr", 0.05) == {}


def test_halves_of_heavy_tailed_samples_do_not_differ():
    """Samples of very unequal noise let a correlation swing far by chance."""
    rng = np.random.default_rng(7)
    values = rng.normal(size=(3000, 100)) * rng.lognormal(0, 0.55, 100)
    for _ in range(3):
        assert compare(labelled(values, group=rng.permutation(100) % 2), "--fdr", 0.05, "--keep-samples") == {}


def test_lost_pairs_are_found_in_counts_of_another_depth():
    rng = np.random.default_rng(3)
    level = np.hstack([planted(rng, 200, 1500), rng.normal(size=(200, 1500))])
    values = rng.poisson(np.exp(rng.normal(1, 0.5, (200, 1)) + 0.7 * level) * np.repeat([1, 3], 1500))
    found = compare(labelled(values, group=np.repeat(["A", "B"], 1500)), "--fdr", 0.05)
    assert len(PAIRS & found.keys()) >= 48 and len(found.keys() - PAIRS) <= 5


def test_each_group_is_set_against_the_rest():
    rng = np.random.default_rng(4)
    values, group = rng.normal(size=(120, 905)), np.repeat(["a", "=b/c", "d", "tiny"], [300, 300, 300, 5])
    values[:, group == "=b/c"] = planted(rng, 120, 300)
    values[100:, group == "d"] += 3  # A difference between two of the others is no edge of the rest.
    data = labelled(values, group=group)
    found = compare(data, "--fdr", 0.01, "--keep-samples")
    assert found.keys() == PAIRS and {edge["group"] for edge in found.values()} == {"'=b/c"}
    assert all(float(edge["strength_=b_c"]) > 0.5 > float(edge["strength_a"]) for edge in found.values())
    assert compare(data, "--fdr", 0.01, "--groups", "a,d") == {}
    assert all(float(edge["change"]) < 0 for edge in compare(data, "--top", 20, "--groups", "D").values())
    assert "tiny" in grapnel("compare", *data, "--by", "group", "--top", 9, "-o", "out.h5").stderr
    with h5py.File("out.h5") as result:
        assert len(result["edges/q_value"]) == 9 and len(result["rewiring/regulator"]) >= 100


def test_a_donor_counts_as_one_replicate():
    """Pairs 0 to 24 differ by group. Each of the others has a strength of its own in each donor."""
    rng = np.random.default_rng(5)
    donor = np.repeat(np.arange(16), 300)
    r = np.vstack([np.tile(0.7 * (np.arange(16) < 8), (25, 1)), rng.uniform(-0.8, 0.8, (25, 16))])[:, donor]
    values = rng.normal(size=(100, len(donor)))
    values[1::2] = r * values[::2] + np.sqrt(1 - r**2) * values[1::2]
    data = labelled(values, group=donor // 8, donor=[f"d{i}" for i in donor])
    assert sum(a >= 50 for a, b in compare(data, "--fdr", 0.05)) > 10
    found = compare(data, "--fdr", 0.05, "--donors", "donor")
    assert sum(a < 50 for a, b in found.keys() & PAIRS) == 25 and len(found) <= 27


@pytest.mark.parametrize("options, message", [
    (["--by", "grp"], "'group'"), (["--by", "group", "--groups", "treatd,control"], "'treated'"),
    (["--by", "sample"], "0 of its 40 levels have 10 samples"),
    (["--by", "group", "--covariates", "site"], "confounded with --by"),
    (["--by", "group", "--donors", "site"], "2 donors of 10 samples")])
def test_groups_that_cannot_be_compared_are_refused(options, message):
    data = labelled(np.random.default_rng(6).normal(size=(5, 40)), group=["control", "treated"] * 20, site=["x", "y"] * 20)
    assert message in refusal("compare", *data, *options, "-o", "out.tsv") and not Path("out.tsv").exists()
