"""Regulator activity, against plain definitions."""
import xml.etree.ElementTree as xml
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import stats

from support.networks import AWKWARD, random_scores, write_result, write_rows
from support.program import grapnel, kernels, refusal
from support.tables import read_edges, read_matrix, write_expression

N_GENES, REGULATORS = 130, ["G3", "G70", "TFa", "TFb", "TFc", "TFd", "TFe"]
NETWORK = ["--network", "net.tsv", "--transform", "none"]


def make(seed, n_samples=40, zeros=0.0):
    """Returns genes by samples, and genes by regulators."""
    rng = np.random.default_rng(seed)
    weights = rng.integers(-4, 9, (N_GENES, 7)) / 4 * (rng.random((N_GENES, 7)) < 0.2)
    weights[3, 0] = 1
    values = weights @ rng.normal(size=(7, n_samples)) + rng.normal(2, 1, (N_GENES, n_samples))
    values = values.round(1) * (rng.random(values.shape) >= zeros)
    values[5] = 0
    write_expression("data.tsv", values)
    write_rows("net.tsv", [("source", "target", "weight"), *[("few", f"G{g}", 1) for g in (1, 2, 4, 5, 6, 999)],
                           *((REGULATORS[r], f"G{g}", weights[g, r]) for g, r in np.argwhere(weights))])
    return values, weights


def activity(*options, **how):
    grapnel("activity", "data.tsv", *NETWORK, *options, "-o", "out.tsv", **how)
    names, scores = read_matrix("out.tsv")
    assert names == REGULATORS
    return scores


def t_values(weights, values):
    design = np.column_stack([np.ones(len(values)), weights])
    slopes, squares = np.linalg.lstsq(design, values, rcond=None)[:2]
    spread = np.outer(np.diag(np.linalg.inv(design.T @ design)), squares / (len(values) - design.shape[1]))
    return (slopes / np.sqrt(spread))[1:]


def recovery(weights, values):
    """The mean over all orders of tied genes."""
    top = int(np.ceil(0.05 * len(values)))
    credit = np.maximum(0, top - 1 - np.arange(len(values)))
    shared = np.array([[credit[np.sort(sample)[::-1] == value].mean() for value in sample] for sample in values.T])
    return np.array([shared[:, own].sum(axis=1) / credit[:own.sum()].sum() for own in weights.T != 0])


def by_definition(statistic, values, weights):
    values, weights = values[values.any(axis=1)], weights[values.any(axis=1)]
    if statistic == "ulm":
        return np.vstack([t_values(own, values) for own in weights.T])
    return (t_values if statistic == "mlm" else recovery)(weights, values)


@pytest.mark.parametrize("statistic", ["ulm", "mlm", "aucell"])
@pytest.mark.parametrize("zeros", [0, 0.8, 0.94])
def test_statistics_match_their_definitions(statistic, zeros):
    values, weights = make(1, 90, zeros)
    for kernel in kernels() if statistic == "mlm" else ["auto"]:
        assert activity("--statistic", statistic, "--kernel", kernel) == pytest.approx(
            by_definition(statistic, values, weights), abs=1e-5)


@pytest.mark.parametrize("statistic", ["ulm", "mlm", "aucell"])
def test_the_same_bits_on_any_team_and_in_any_batch(statistic):
    values, _ = make(2, 50, 0.8)
    alone = activity("--statistic", statistic, "--threads", 1)
    assert np.array_equal(activity("--statistic", statistic, ranks=3), alone)
    write_expression("data.tsv", np.tile(values, 170))
    grapnel("activity", "data.tsv", *NETWORK, "--statistic", statistic, "--threads", 2, "-o", "out.h5")
    with h5py.File("out.h5") as result:
        assert np.array_equal(result["activity"], np.tile(alone.astype(np.float32), 170))
        assert list(result["regulators"].asstr()) == REGULATORS and result["samples"].asstr()[-1] == "s8499"


@pytest.mark.parametrize("statistic", ["ulm", "mlm", "aucell"])
def test_missing_cells_take_the_mean_and_an_empty_sample_gets_nothing(statistic):
    values, weights = make(3)
    values[:, 0], values[7, 1:5] = 0, np.nan
    write_expression("data.tsv", values)
    values[7, 1:5] = np.nanmean(values[7])
    found = activity("--statistic", statistic)
    assert np.isnan(found[:, 0]).all()
    assert found[:, 1:] == pytest.approx(by_definition(statistic, values[:, 1:], weights), abs=1e-5)


def test_an_inferred_network_is_cut_as_its_export_is():
    make(4)
    scores = random_scores(np.random.default_rng(4), N_GENES)
    write_result("net.h5", scores, [f"G{g}" for g in range(N_GENES)], signs=np.sign(scores - 0.8), regulators=range(20))
    grapnel("export", "net.h5", "--format", "decoupler", "--per-target", 3, "-o", "cut.csv")
    stored, exported = (grapnel("activity", "data.tsv", "--network", name, "-o", "-") for name in ("net.h5", "cut.csv"))
    assert stored.stdout == exported.stdout and "best 3 regulators" in stored.stderr


def test_a_network_finds_the_column_that_names_its_genes():
    values, weights = make(9)
    write_rows("data.tsv", [("gene_id", "gene_name", *(f"s{i}" for i in range(40))),
                            *((f"ENSG{g:011}", f"G{g}", *row) for g, row in enumerate(values))])
    kept = np.arange(N_GENES) != 2
    assert activity("--exclude", "ENSG00000000002") == pytest.approx(by_definition("ulm", values[kept], weights[kept]), abs=1e-5)


def test_counts_are_scaled_to_the_median_library_and_logged():
    _, weights = make(11)
    rng = np.random.default_rng(11)
    counts = rng.poisson(rng.lognormal(-1, 1, (400, 1)) * rng.lognormal(0, 0.5, 41))
    write_expression("data.tsv", counts)
    grapnel("activity", "data.tsv", "--network", "net.tsv", "-o", "out.tsv")
    logs = np.log1p(counts * np.median(counts.sum(axis=0)) / counts.sum(axis=0))
    found = dict(zip(*read_matrix("out.tsv")))
    assert np.array([found[name] for name in REGULATORS]) == pytest.approx(
        by_definition("ulm", logs, np.pad(weights, ((0, 400 - N_GENES), (0, 0)))), abs=1e-5)


@pytest.mark.parametrize("n_respelt", [1, 200])
def test_letter_case_is_passed_over_only_as_a_habit_of_the_data(n_respelt):
    write_expression("data.tsv", np.random.default_rng(1).normal(size=(300, 6)))
    write_rows("net.tsv", [("TF", f"{'Gg'[g < n_respelt]}{g}") for g in range(200)])
    grapnel("activity", "data.tsv", *NETWORK, "-o", "out.h5")
    with h5py.File("out.h5") as result:
        assert result["n_targets"][0] == (199 if n_respelt == 1 else 200)


def test_refusals():
    make(5)
    refused = lambda *options, **how: refusal("activity", "data.tsv", *options, "-o", "out.tsv", **how)
    assert "--network is missing" in refused(status=2)
    message = refused("--network", write_rows("mouse.tsv", [("Sox2", "Nanog")]), ranks=2)
    assert "mouse.tsv: none of its targets" in message and "Nanog" in message and "G0, G1" in message
    assert "no regulator has 90 targets" in refused(*NETWORK, "--min-targets", 90)
    twins = write_rows("twins.tsv", [(tf, f"G{g}") for tf in "AB" for g in range(9)])
    assert "regulon of B is a mixture" in refused("--network", twins, "--statistic", "mlm")
    assert not Path("out.tsv").exists()
    grapnel("activity", "data.tsv", *NETWORK, "-o", "out.h5")
    assert "with --by" in refusal("plot", "activity", "out.h5", "-o", "figure.svg")
    assert "holds no network" in refusal("export", "out.h5", "-o", "out.sif")


def markers(groups, donors=None, output="out.tsv"):
    write_rows("samples.tsv", [("sample", "type", "donor"), *(
        (f"s{i}", group, 0 if donors is None else donors[i]) for i, group in enumerate(groups))])
    grapnel("activity", "data.tsv", *NETWORK, "--metadata", "samples.tsv", "--by", "type",
            *["--donors", "donor"] * (donors is not None), "-o", output)
    return {(row["regulator"], row["group"]): (float(row["effect"]), float(row["q_value"].replace("NA", "nan")))
            for row in read_edges(output)} if output == "out.tsv" else None


def apart(a, b):
    return max(stats.ttest_ind(a, b, equal_var=pooled).pvalue for pooled in (False, True))


@pytest.mark.parametrize("layout", ["samples", "paired", "nested"])
def test_groups_match_their_tests(layout):
    values, weights = make(6, 120)
    donors = np.arange(120) % 6
    groups = np.array(list("abc"))[donors // 2 if layout == "nested" else np.random.default_rng(1).integers(0, 3, 120)]
    values += np.outer(weights[:, 2], groups == "b")
    write_expression("data.tsv", values)
    expected = {}
    for name, scores in zip(REGULATORS, by_definition("ulm", values, weights)):
        for group in "abc":
            a, b = ([scores[side & (donors == d)].mean() for d in set(donors[side])] if layout != "samples"
                    else scores[side] for side in (groups == group, groups != group))
            expected[name, group] = np.mean(a) - np.mean(b), stats.ttest_rel(a, b).pvalue if layout == "paired" else apart(a, b)
    p = np.array([own for _, own in expected.values()])
    found = markers(groups, None if layout == "samples" else donors)
    for pair, (effect, own) in expected.items():
        q = min(len(p) * other / (p <= other).sum() for other in p[p >= own])
        assert found[pair] == pytest.approx((effect, q), rel=1e-4, abs=1e-6)
    assert list(found) == sorted(found, key=lambda pair: (pair[1], -found[pair][0]))


def test_covariates_are_taken_out_of_the_activities():
    values, weights = make(10)
    batch = np.arange(40) % 2
    write_rows("samples.tsv", [("sample", "batch"), *((f"s{i}", "xy"[own]) for i, own in enumerate(batch))])
    plain = by_definition("ulm", values, weights)
    means = np.column_stack([plain[:, batch == own].mean(axis=1) for own in (0, 1)])
    assert activity("--metadata", "samples.tsv", "--covariates", "batch") == pytest.approx(
        plain - means[:, batch] + plain.mean(axis=1, keepdims=True), abs=1e-5)


def test_cells_of_a_donor_are_no_replicates():
    values, weights = make(7, 400)
    donors = np.arange(400) % 8
    write_expression("data.tsv", values + weights @ np.random.default_rng(2).normal(size=(7, 8))[:, donors])
    groups = np.where(donors < 4, "ill", "well")
    assert min(q for _, q in markers(groups).values()) < 1e-6 and min(q for _, q in markers(groups, donors).values()) > 0.05
    found = markers(np.where(donors < 1, "lone", groups), donors)
    assert np.isnan(found["TFa", "lone"][1]) and not np.isnan(found["TFa", "ill"][1])
    assert "can be tested" in refusal("activity", "data.tsv", *NETWORK, "--metadata", "samples.tsv", "--by", "type",
                                      "--donors", "type", "-o", "out.tsv")


def test_the_heat_map_leads_with_each_group_s_best():
    values, weights = make(8, 90)
    groups = np.array(sorted(AWKWARD[:3]))[np.arange(90) % 3]
    write_expression("data.tsv", values + 3 * np.tile(weights[:, [4, 0, 6]], 30))
    for name in "out.tsv", "out.h5":
        markers(groups, output=name)
        grapnel("plot", "activity", name, "--top", 3, "-o", "figure.svg")
        figure = xml.parse("figure.svg").getroot()
        assert [text.text for text in figure.iterfind("{*}text")][:6] == ["TFc", "G3", "TFe", *groups[:3]]
        fills = [box.get("fill") for box in figure.iterfind("{*}rect")][1:10]
        assert [fill[1:3] > fill[5:] for fill in fills] == list(np.eye(3, dtype=bool).flat)


def test_interferon_s_regulators_lead_stimulated_cells(shared):
    cells = shared / "data" / "cells"
    run = lambda *options: grapnel("activity", cells / "kang.h5ad", "--network", cells / "dorothea.tsv", *options, "-o", "out.tsv")
    run("--by", "cond")
    stimulated = [row["regulator"] for row in read_edges("out.tsv") if row["group"] == "stim"]
    assert set(stimulated[:4]) > {"STAT1", "STAT2", "IRF9"}
    run()
    samples = Path("out.tsv").read_text().split("\n")[0].split("\t")[1:]
    labels = np.random.default_rng(1).choice(list("abcd"), len(samples), p=[0.5, 0.4, 0.09, 0.01])
    run("--metadata", write_rows("shuffled.tsv", [("cell", "label"), *zip(samples, labels)]), "--by", "label")
    assert min(float(row["q_value"]) for row in read_edges("out.tsv")) > 0.05
