"""--covariates, against least squares in numpy, and what --fdr keeps after them."""
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import rankdata

from support.counts import PAIRS, plain_robust, planted, residuals
from support.inference import datasets
from support.inputs import prepared
from support.program import grapnel, kernels, refusal
from support.tables import read_edges, write_expression


def labelled(values, **columns):
    rows = zip((f"s{i}" for i in range(values.shape[1])), *columns.values())
    Path("samples.tsv").write_text("".join("\t".join(map(str, row)) + "\n" for row in [("sample", *columns), *rows]))
    return write_expression("data.tsv", values), "--metadata", "samples.tsv", "--covariates", ",".join(columns)


def study(genes, samples, zeros, seed):
    """Values that follow two factors and a number, their options, and the regressors."""
    rng = np.random.default_rng(seed)
    batch, sex, age = rng.integers(0, 5, samples), rng.integers(0, 2, samples), rng.normal(50, 9, samples).round(1)
    values = rng.normal(size=(genes, samples)) + rng.normal(0, 0.5, (genes, 5))[:, batch] + sex + age / 20
    values[1] += values[0]
    share = rng.uniform(*zeros, genes)
    cut = np.array([np.quantile(row, part) if part > 0 else -9 for row, part in zip(values, share)])
    values = np.maximum(0, values - cut[:, None]).round(4)
    options = labelled(values, batch=[f"b{i}" for i in batch], sex=np.array(["F", "M"])[sex], age=age)
    return values, (*options, "--transform", "none"), np.column_stack([np.eye(5)[batch], sex, age])


def signed_correlation(*options):
    grapnel("infer", *options, "--method", "relevance", "-o", "net.h5")
    result = datasets("net.h5")
    return result["sign"] * np.sqrt(-np.expm1(-2.0 * result["network"])) + np.eye(len(result["sign"]))


def test_prepared_values_are_the_residuals_of_the_observed_cells():
    values, _, regressors = study(8, 60, (0, 0), 1)
    values[2, ::3] = values[3, regressors[:, 1] == 1] = np.nan
    write_expression("data.tsv", values)
    adjusted = prepared("data.tsv", "--metadata", "samples.tsv", "--covariates", "Batch, sex,age")[1]
    np.testing.assert_allclose(adjusted, residuals(values, regressors) + np.nanmean(values, axis=1)[:, None], atol=1e-8)


@pytest.mark.parametrize("kernel", kernels())
@pytest.mark.parametrize("zeros", [(0, 0), (-0.3, 0.7), (0.8, 0.97)])
def test_robust_matches_its_definition(zeros, kernel):
    values, options, regressors = study(150, 700, zeros, 2)
    expected = plain_robust(values, regressors)
    np.fill_diagonal(expected, 1)
    found = signed_correlation(*options, "--estimator", "robust", "--kernel", kernel)
    np.testing.assert_allclose(found**2, expected**2, atol=3e-6)
    assert np.array_equal(np.sign(found)[abs(expected) > 0.01], np.sign(expected)[abs(expected) > 0.01])


@pytest.mark.parametrize("estimator, scores", [("pearson", lambda x: x), ("spearman", lambda x: rankdata(x, axis=1))])
def test_correlations_of_genes_with_many_zeros_are_partial_ones(estimator, scores):
    values, options, regressors = study(40, 300, (0.3, 0.95), 3)
    expected = np.corrcoef(residuals(scores(values), regressors))
    np.testing.assert_allclose(signed_correlation(*options, "--estimator", estimator)**2, expected**2, atol=3e-6)


def test_bins_are_measured_from_the_table_that_the_design_predicts():
    values, options, regressors = study(12, 400, (0.3, 0.7), 4)
    grapnel("mim", *options, "--estimator", "empirical", "--disc", "equalwidth", "--bins", 3, "-o", "mim.h5")
    bins = [np.eye(3)[np.minimum(2, (row / row.max() * 3).astype(int))].T for row in values]
    fitted = [one - residuals(one, regressors) for one in bins]
    for a, b in zip(*np.triu_indices(12, 1)):
        seen, independent = bins[a] @ bins[b].T / 400, np.outer(bins[a].mean(axis=1), bins[b].mean(axis=1))
        predicted = np.maximum(fitted[a] @ fitted[b].T / 400, 0.1 * independent)
        expected = np.sum(seen[seen > 0] * np.log(seen[seen > 0] / predicted[seen > 0]))
        assert datasets("mim.h5")["mim"][a, b] == pytest.approx(max(0, expected), abs=1e-5)


@pytest.mark.parametrize("zeros", [(0, 0), (0.8, 0.9)])
def test_pcor_and_consensus_work_on_the_residuals(zeros):
    values, options, regressors = study(30, 600, zeros, 5)
    grapnel("infer", *options, "--method", "pcor", "-o", "adjusted.h5")
    grapnel("infer", *options, "--method", "consensus", "--top", 2, "-o", "net.tsv")
    assert {edge["source"] for edge in read_edges("net.tsv")} == {"G0", "G1"}
    plain = write_expression("plain.tsv", residuals(values, regressors))
    grapnel("infer", plain, "--transform", "none", "--method", "pcor", "-o", "plain.h5")
    np.testing.assert_allclose(datasets("adjusted.h5")["network"], datasets("plain.h5")["network"], atol=2e-3)


@pytest.mark.parametrize("estimator, missing", [("bspline", 0), ("pearson", 0), ("pearson", 0.1), ("spearman", 0)])
def test_fdr_stays_calibrated_with_50_batches_in_200_samples(estimator, missing):
    rng = np.random.default_rng(6)
    batch = np.arange(200) // 4
    values = planted(rng, 300, 200) + 2 * rng.normal(size=(300, 1)) * rng.normal(size=50)[batch]
    values[rng.random(values.shape) < missing] = np.nan
    options = labelled(values.round(4), batch=[f"b{i}" for i in batch])
    grapnel("infer", *options, "--estimator", estimator, "--method", "relevance", "--fdr", 0.05, "--bootstraps", 2,
            "-o", "net.tsv")
    pairs = {tuple(sorted(int(edge[end][1:]) for end in ("source", "target"))) for edge in read_edges("net.tsv")}
    assert pairs >= PAIRS and len(pairs - PAIRS) <= 8


def test_a_gene_that_the_covariates_explain_is_constant():
    values = np.random.default_rng(7).normal(size=(5, 40))
    values[3] = np.arange(40) % 2 * 3
    said = grapnel("infer", *labelled(values, sex=["F", "M"] * 20), "-o", "net.tsv").stderr
    assert "1 constant gene scores 0 with every other: G3" in said


@pytest.mark.parametrize("columns, message", [
    ({"id": [f"x{i}" for i in range(12)]}, "a column of IDs"),
    ({"batch": ["a", "b", ""] * 4}, "s2"),
    ({"a": list("aabbccddeeff"), "b": list("uvwxyzxyzwvu")}, "leaves too little of 12 samples")])
def test_covariates_that_cannot_be_removed_are_refused(columns, message):
    values = np.random.default_rng(8).normal(size=(5, 12))
    assert message in refusal("infer", *labelled(values, **columns), "-o", "net.tsv")
