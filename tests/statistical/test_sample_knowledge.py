"""Interventions, prior knowledge and the rival samplers, each against enumeration."""
from pathlib import Path

import numpy as np
import pytest

from support.enumeration import all_dags, bde, bge, dag_scores, edge_posterior, edges_of
from support.posterior import (draw_gaussian, draw_levels, edge_matrix, sample, write_interventions,
                               write_pairs)
from support.program import refusal
from support.tables import write_expression

SAMPLERS = {"exact": 1e-6, "mcmcmc": 0.02, "structure": 0.02, "order": 0.02, "population": 0.02}
LEVELS = draw_levels(4, 30, seed=5)


def target_of(sampler, log_weights):
    return edge_posterior(4, log_weights + (np.log(all_dags(4)[1]) if sampler == "order" else 0))


@pytest.mark.parametrize("prior", ["fair", "uniform"])
def test_sachs_interventions(shared, prior):
    folder = shared / "reference/bayes/sachs11"
    args = [folder / "data.tsv", "--interventions", folder / "interventions.tsv", "--prior", prior]
    exact = sample(*args, "--sampler", "exact")
    expected = edge_matrix(folder / f"exact_{prior}.tsv", exact["genes"])
    assert exact["network"] == pytest.approx(expected, abs=1e-5)
    assert sample(*args)["network"] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_interventions_on_continuous_data(sampler):
    data = draw_gaussian(4, 25, seed=3)[0]
    data = ((data.T - data.mean(axis=1)) / data.std(axis=1, ddof=1)).T
    forced = np.random.default_rng(1).random(data.shape) < 0.2
    found = sample(write_expression("data.tsv", data), "--sampler", sampler, *write_interventions(forced))
    expected = target_of(sampler, dag_scores(data, bge, forced=forced))
    assert found["network"] == pytest.approx(expected, abs=SAMPLERS[sampler])
    assert ("different prior" in found["stderr"]) == (sampler == "order")


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_all_kinds_of_knowledge_together(sampler):
    Path("regulators.txt").write_text("G0\nG2\nG3\n")
    weights = [("G2", "G0", 6), ("G0", "G1", 0.2), ("G3", "G2", 50)]
    found = sample(write_expression("data.tsv", LEVELS), "--sampler", sampler,
                   "--regulators", "regulators.txt",
                   "--require", write_pairs("require.tsv", [("G3", "G1")]),
                   "--forbid", write_pairs("forbid.tsv", [("g3", "g2"), ("G0", "absent")]),
                   "--edge-prior", write_pairs("prior.tsv", weights, ("source", "target", "weight")))
    edges = edges_of(4)
    allowed = (edges[:, 3, 1] == 1) & (edges[:, 3, 2] == 0) & ~edges[:, 1].any(axis=1)
    prior = np.where(allowed, edges[:, 2, 0] * np.log(6) + edges[:, 0, 1] * np.log(0.2), -np.inf)
    expected = target_of(sampler, dag_scores(LEVELS, bde) + prior)
    assert list(found["regulators"]) == [b"G0", b"G2", b"G3"]
    assert found["network"] == pytest.approx(expected[[0, 2, 3]], abs=SAMPLERS[sampler])
    assert "absent" in found["stderr"]


def test_the_order_target_differs_from_the_posterior():
    scores = dag_scores(LEVELS, bde)
    expected = target_of("order", scores)
    assert abs(expected - target_of("exact", scores)).max() > 0.05
    found = sample(write_expression("data.tsv", LEVELS), "--sampler", "order", "--tolerance", 0.01)
    assert found["network"] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("files, args, words", [
    ({"require": ["G0 G1", "G1 G2", "G3 G0", "G2 G0"]}, [], "cycle: G0 -> G1 -> G2 -> G0"),
    ({"require": ["G1 G1"]}, [], "cycle: G1 -> G1"),
    ({"require": ["G0 G1"], "forbid": ["G0 G1"]}, [], "G0 -> G1 is both required and forbidden"),
    ({"require": ["G0 G1", "G2 G1"]}, ["--max-parents", 1], "G1 has 2 required parents"),
    ({"require": ["G0 G9"]}, [], "G9 is not in the data"),
    ({"require": ["G0 G1"], "regulators": ["G2"]}, [], "G0 is not one of the regulators"),
    ({"forbid": ["X Y"]}, [], "none of its genes"),
    ({"edge-prior": ["G0 G1 -2"]}, [], "at least 0"),
    ({"edge-prior": ["G0 G1 2", "G0 G1 3"]}, [], "two weights"),
    ({"interventions": ["sample gene", "s1 G0", "t2 G0"]}, [], "line 3: there is no sample 't2'"),
    ({"interventions": ["sample gene", "s1 X"]}, [], "none of its genes"),
    ({"interventions": ["who what", "s1 G0"]}, [], "columns 'sample' and 'gene'")])
def test_contradictions_are_named(files, args, words):
    for option, lines in files.items():
        Path(f"{option}.tsv").write_text("\n".join(lines).replace(" ", "\t") + "\n")
        args = [*args, f"--{option}", f"{option}.tsv"]
    assert words in refusal("sample", write_expression("data.tsv", LEVELS), "-o", "out.h5", *args)
