"""`sample` with missing cells, against sums and integrals over every filling."""
from pathlib import Path

import numpy as np
import pytest

from support.enumeration import bde, bge, summed_over_fillings
from support.posterior import draw_gaussian, draw_levels, edge_matrix, sample, write_interventions
from support.program import ROOT, refusal
from support.tables import write_expression

PROPOSALS = ["gibbs", "blanket", "history"]


@pytest.mark.parametrize("proposal", PROPOSALS)
def test_reference_case(proposal):
    folder = ROOT / "tests/reference/missing4"
    found = sample(folder / "data.tsv", "--prior", "uniform", "--missing-proposal", proposal)
    expected = edge_matrix(folder / "exact_uniform.tsv", found["genes"])
    assert found["network"] == pytest.approx(expected, abs=0.02)
    assert {b"low", b"high", b"top"} <= set(found["missing/level"])


@pytest.mark.parametrize("seed, because_of_another, settings", [
    (1, False, []),
    (2, True, ["--temperatures", "1,1,3"]),
    (3, False, ["--sampler", "structure"]),
    # A table this thin would ruin the answer if it did more than guide proposals.
    (4, True, ["--keep-per-size", 1, "--moves", "importance,din,blanket", "--importance", "linear"])])
def test_levels_match_enumeration(seed, because_of_another, settings):
    rng = np.random.default_rng(seed)
    data = draw_levels(4, 22, seed, noise=0.3)
    data[1:3] = data[1:3] > 0
    samples = np.flatnonzero(data[0] == 0) if because_of_another else np.arange(22)
    data[[1, 1, 2, 2, 3], rng.choice(samples, 3, replace=False)[[0, 1, 0, 2, 1]]] = np.nan
    forced = rng.random(data.shape) < (0.3 if seed == 2 else 0)
    choices = [range(int(np.nanmax(data[v])) + 1) for v in np.argwhere(np.isnan(data))[:, 0]]
    expected, fillings, chance = summed_over_fillings(data, choices, bde, forced=forced)
    for proposal in PROPOSALS if seed <= 2 else PROPOSALS[:1]:
        found = sample(write_expression("data.tsv", data), "--missing-proposal", proposal, *settings,
                       *write_interventions(forced))
        assert found["network"] == pytest.approx(expected, abs=0.02)
        assert (np.c_[found["missing/gene"], found["missing/sample"]] == np.argwhere(np.isnan(data))).all()
        for level in range(found["missing/probability"].shape[1]):
            assert found["missing/probability"][:, level] == pytest.approx(chance @ (fillings == level), abs=0.02)


@pytest.mark.parametrize("cells, forced_cells, settings", [
    ([(1, 3)], [], []),
    ([(0, 2), (2, 2)], [], ["--temperatures", "1,2"]),
    ([(1, 4), (1, 7)], [(1, 4), (1, 5), (0, 7)], [])])
def test_continuous_cells_match_integration(cells, forced_cells, settings):
    data = 3 + 2 * draw_gaussian(3, 14, seed=len(cells))[0]
    data[tuple(zip(*cells))] = np.nan
    forced = np.zeros(data.shape, bool)
    for cell in forced_cells:
        forced[cell] = True
    centre, spread = np.nanmean(data, axis=1), np.nanstd(data, axis=1, ddof=1)
    grid = [np.linspace(-6, 6, 33)] * len(cells)
    expected, fillings, chance = summed_over_fillings(((data.T - centre) / spread).T, grid, bge, forced=forced)
    found = sample(write_expression("data.tsv", data), "--tolerance", 0.01, *settings, *write_interventions(forced))
    genes, mean = found["missing/gene"], chance @ fillings
    assert found["network"] == pytest.approx(expected, abs=0.01)
    assert (found["missing/mean"] - centre[genes]) / spread[genes] == pytest.approx(mean, abs=0.02)
    assert found["missing/sd"] / spread[genes] == pytest.approx(np.sqrt(chance @ fillings**2 - mean**2), abs=0.02)


def test_what_cannot_take_missing_cells_says_so():
    data = draw_gaussian(4, 20, seed=1)[0]
    data[0, :8] = np.nan
    args = ["sample", write_expression("data.tsv", data), "-o", "out.h5"]
    for sampler in ("exact", "order", "population"):
        assert "8 missing cells" in refusal(*args, "--sampler", sampler)
    assert "at most" in refusal(*args, "--temperatures", "1,3", status=2)
    assert "continuous" in refusal(*args, "--missing-proposal", "history", status=2)
    assert not Path("out.h5").exists()
