"""--fdr and --bootstraps."""
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import beta, binom
from support.inference import (MARGINALS, assert_same_result, datasets, planted_pairs, related_genes,
                               significant_pairs)
from support.program import grapnel, refusal
from support.tables import read_edges, write_expression


def test_independent_genes_rarely_give_an_edge():
    runs = [significant_pairs(100, 80, 0, kind, seed, "bspline") for kind in MARGINALS for seed in range(3)]
    assert sum(false > 0 for _, false in runs) <= 3  # More has a chance of 1% at a level of 5%.


@pytest.mark.parametrize("estimator", ["bspline", "mm", "pearson"])
def test_planted_pairs_are_found_with_few_false_ones(estimator):
    true, false = np.sum([significant_pairs(300, 150, 150, kind, seed, estimator)
                          for seed, kind in enumerate(MARGINALS)], axis=0)
    assert true > 0.35 * 150 * len(MARGINALS)
    assert binom.sf(false - 1, true + false, 0.05) > 0.01


def test_q_values_match_benjamini_hochberg_on_the_exact_gaussian_null():
    values = related_genes(120, 60, 1)
    grapnel("infer", write_expression("data.tsv", values), "--estimator", "pearson", "--method",
            "relevance", "--fdr", 1, "-o", "net.h5")
    upper = np.triu_indices(120, 1)
    p = np.sort(beta.sf(np.corrcoef(values)[upper] ** 2, 0.5, 29))
    exact = np.minimum.accumulate((p * len(p) / np.arange(1, len(p) + 1))[::-1])[::-1]
    found = datasets("net.h5")["q_value"][upper]
    for level in [0.01, 0.05, 0.3]:
        assert 0.9 < np.sum(found <= level) / np.sum(exact <= level) < 1.05


@pytest.mark.parametrize("method", ["clr", "pcor"])
def test_support_is_high_for_real_edges_and_low_for_chance_ones(method):
    values = np.random.default_rng(2).normal(size=(40, 100))
    values[1:10:2] += 1.5 * values[0:10:2]
    values[39, 1:] = 0  # Constant in a third of the subsamples.
    grapnel("infer", write_expression("data.tsv", values), "--method", method, "--top", 15, "--bootstraps", 40,
            "-o", "net.tsv")
    support = [float(edge["support"]) for edge in read_edges("net.tsv")]
    assert support[:5] == [1] * 5 and 0 < np.mean(support[5:]) < 0.6


@pytest.mark.parametrize("options", [["--method", "clr", "--top", 300],
                                     ["--method", "mrnet", "--regulators", "tfs.txt"],
                                     ["--method", "pcor", "--top", 300],
                                     ["--method", "consensus", "--regulators", "tfs.txt"]])
def test_both_together_in_a_list_and_a_matrix_on_any_ranks(options):
    values = planted_pairs(90, 120, 40, "zero-heavy", 3)
    values[:, 60:] = 0  # Sparse.
    data = write_expression("data.tsv", values)
    Path("tfs.txt").write_text("".join(f"G{gene}\n" for gene in range(0, 90, 3)))
    options = [data, "--transform", "none", "--fdr", 0.3, "--bootstraps", 8, *options]
    grapnel("infer", *options, "-o", "one.h5")
    grapnel("infer", *options, "-o", "many.h5", ranks=3)
    assert_same_result("one.h5", "many.h5")
    grapnel("infer", *options, "-o", "net.tsv", ranks=2)
    result, edges = datasets("one.h5"), read_edges("net.tsv")
    rows, columns = list(result.get("regulators", result["genes"])), list(result["genes"])
    assert len(edges) > 5
    for edge in edges:
        cell = rows.index(edge["source"].encode()), columns.index(edge["target"].encode())
        assert [np.float32(edge[name]) for name in ("score", "q_value", "support")] == \
            [result[name][cell] for name in ("network", "q_value", "support")]
        assert float(edge["q_value"]) <= 0.3


@pytest.mark.parametrize("method, estimator", [("pcor", "pearson"), ("consensus", "bspline")])
def test_every_method_tests_the_same_dependence(method, estimator):
    data = write_expression("data.tsv", related_genes(40, 60, 5))
    grapnel("infer", data, "--method", "relevance", "--estimator", estimator, "--fdr", 1, "-o", "plain.h5")
    grapnel("infer", data, "--method", method, "-o", "all.h5")
    grapnel("infer", data, "--method", method, "--fdr", 0.05, "-o", "cut.h5")
    q, scores, cut = datasets("plain.h5")["q_value"], datasets("all.h5")["network"], datasets("cut.h5")
    assert 0 < np.count_nonzero(cut["network"]) < np.count_nonzero(scores)
    assert np.array_equal(cut["network"], np.where(q <= 0.05, scores, 0))
    assert np.array_equal(cut["q_value"][cut["network"] > 0], q[cut["network"] > 0])


def test_too_few_samples_to_resample():
    data = write_expression("data.tsv", related_genes(10, 6, 4))
    assert "at least 8 samples" in refusal("infer", data, "--bootstraps", 5, "-o", "net.tsv")
