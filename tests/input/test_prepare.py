"""Transforms, filters and what `prepare` writes."""
from pathlib import Path

import h5py
import numpy as np
import pytest

from support.inputs import as_stored, info, prepared, write_h5ad
from support.program import grapnel, refusal
from support.tables import write_expression

RANDOM = np.random.default_rng(2)
NORMAL = RANDOM.normal(size=(200, 12))


def counts(n_genes, n_samples, log_mean, seed, linked=0):
    """Poisson counts that follow depth. The first `linked` pairs of genes also share a signal."""
    random = np.random.default_rng(seed)
    means = np.outer(random.lognormal(log_mean, 1, n_genes), random.lognormal(0, 0.7, n_samples))
    for pair in range(linked):
        level = max(np.exp(log_mean), 2.5) * means[-1] / means[-1].mean()
        means[2 * pair:2 * pair + 2] = level * random.lognormal(0, 0.8, n_samples)
    return random.poisson(means)


def midranks(row):
    return np.array([np.sum(row < x) + (np.sum(row == x) + 1) / 2 if x == x else x for x in row])


def sparse_counts():
    return counts(200, 60, -0.5, 1)


@pytest.mark.parametrize("values, transform, scale, expected", [
    (RANDOM.integers(0, 8, (200, 12)) * 50, "none", "levels", lambda x: x),
    (counts(8, 12, 7, 1), "depth", "counts", None),
    (counts(7, 12, 7, 1), "log", "counts", np.log1p),
    (sparse_counts().clip(0, 6), "depth", "counts", None),
    (sparse_counts() * RANDOM.uniform(0.5, 1, (200, 60)), "depth", "counts", None),
    (np.log2(1 + sparse_counts() / sparse_counts().sum(axis=0) * 1e4), "depth", "normalised counts", None),
    ((sparse_counts() > 0) * RANDOM.uniform(2, 9, (200, 60)), "depth", "logarithms with many zeros", None),
    (np.exp(3 + 2 * NORMAL), "depth", "abundances", None),
    (np.exp(3 + 2 * NORMAL[:29]), "log", "abundances", np.log1p),
    (np.exp(3 + 2 * NORMAL) - 20, "log (asinh)", "intensities", np.arcsinh),
    (100 * NORMAL, "none", "already on a log scale", lambda x: x),
    (8 + NORMAL, "none", "already on a log scale", lambda x: x),
])
def test_auto_takes_the_first_rule_that_fits_and_only_once(values, transform, scale, expected):
    _, once, messages = prepared(write_expression("data.tsv", values))
    assert f"transform: {transform}, taking the values as {scale}\n" in messages
    if expected:
        np.testing.assert_allclose(once, expected(values), rtol=1e-13)
    np.testing.assert_array_equal(prepared(Path("prepared.tsv").rename("once.tsv"))[1], once)


@pytest.mark.parametrize("out", ["once.csv.gz", "once.h5"])
@pytest.mark.parametrize("options", [["--transform", "rank"], ["--disc", "equalwidth", "--bins", 12]])
def test_ranks_and_bins_are_not_taken_for_counts(out, options):
    once = prepared(write_expression("data.tsv", NORMAL), *options)[1]
    grapnel("prepare", "data.tsv", "-o", out, *options)
    np.testing.assert_array_equal(prepared(out)[1], once)


def test_values_that_were_only_converted_are_still_raw():
    grapnel("prepare", write_expression("data.tsv", counts(200, 12, 7, 1)), "--transform", "none", "-o", "raw.h5")
    assert info("raw.h5")["transform"] == "depth"


@pytest.mark.parametrize("density", [1, 0.15])
def test_ranks_and_bins_match_their_definitions(density):
    values = np.round(RANDOM.normal(size=(9, 200)), 1) * (RANDOM.random((9, 200)) < density)
    values[0, :3] = np.nan
    ranks = np.array([midranks(row) for row in values])
    write_expression("data.tsv", values)
    bins = np.floor(4 * (ranks - 1) / np.sum(values == values, axis=1)[:, None])
    np.testing.assert_array_equal(prepared("data.tsv", "--disc", "equalfreq", "--bins", 4)[1], bins)
    if density < 0.25:
        ranks -= np.array([rank[row == 0][0] for rank, row in zip(ranks, values)])[:, None]
    np.testing.assert_array_equal(prepared("data.tsv", "--transform", "rank")[1], ranks)


def correlations(values):
    with np.errstate(invalid="ignore"):
        return np.corrcoef(values)


def test_depth_alone_links_no_genes_in_twelve_deep_samples():
    values = counts(400, 12, 4, 3, linked=5)
    assert np.median(correlations(np.log1p(values))) > 0.9
    r = correlations(prepared(write_expression("data.tsv", values))[1])
    assert abs(np.median(r[10:, 10:][np.triu_indices(390, 1)])) < 0.1
    assert min(r[i, i + 1] for i in range(0, 10, 2)) > 0.9


def test_a_large_swinging_gene_links_no_others():
    values = counts(300, 30, 7, 7)
    values[0] = values.sum(axis=0) * np.random.default_rng(8).lognormal(-1, 1, 30)
    assert np.median(correlations(np.log1p(values / values.sum(axis=0) * 1e6))) > 0.9
    assert abs(np.median(correlations(prepared(write_expression("data.tsv", values))[1]))) < 0.03


def test_depth_draws_nothing_and_ignores_storage_order_ranks_and_filters():
    values, genes = counts(220, 150, -2, 5, linked=2), [f"G{i}" for i in range(220)]
    expected = prepared(write_expression("data.tsv", values))[1]
    for ranks, form in (None, "dense"), (3, "csr"):
        np.testing.assert_array_equal(prepared(write_h5ad("x.h5ad", values, genes, form), ranks=ranks)[1], expected)
    np.testing.assert_array_equal(prepared("data.tsv", "--seed", 2)[1], expected)
    turned = prepared(write_expression("turned.tsv", values[::-1], genes[::-1]))[1]
    np.testing.assert_array_equal(turned[::-1], expected)
    Path("list.txt").write_text("G7\nG3\n")
    np.testing.assert_allclose(prepared("data.tsv", "--genes", "list.txt")[1], expected[[3, 7]], atol=1e-13)


@pytest.mark.parametrize("normalise", [lambda x: x, np.log1p, lambda x: np.log10(1 + x).round(6)])
def test_normalised_counts_give_what_the_counts_give(normalise):
    values = sparse_counts()
    expected = prepared(write_expression("data.tsv", values))[1]
    normalised = normalise(values / values.sum(axis=0) * 1e4)
    np.testing.assert_array_equal(prepared(write_expression("data.tsv", normalised))[1], expected)


def test_missing_cells_and_empty_samples_do_not_distort_library_sizes():
    values = counts(40, 30, 9, 3).astype(float)
    values[np.argsort(values.sum(axis=1))[10:], 2], values[:, 8] = np.nan, 0
    _, corrected, messages = prepared(write_expression("data.tsv", values))
    assert corrected.shape == (40, 29) and "failed sample (no counts at all): s8" in messages
    seen = values[:, 2] > 0
    assert np.all(abs(corrected[seen, 2] - corrected[seen].mean(axis=1)) < 4 / np.sqrt(values[seen, 2]))


def test_duplicates_are_merged_where_the_name_first_stood():
    write_expression("data.tsv", [[1, np.nan, 3], [5, 5, 5], [9, 4, np.nan]], ["A", "B", "A"])
    for rule, row in ("mean", [5, 4, 3]), ("most-variable", [9, 4, np.nan]):
        genes, values, _ = as_stored("data.tsv", "--duplicates", rule)
        assert genes == ["A", "B"]
        np.testing.assert_array_equal(values, [row, [5, 5, 5]])


def test_filters_keep_genes_in_their_order():
    values = counts(50, 40, -2.5, 6)
    write_expression("data.tsv", values)
    for least in 4, 0.1:
        kept = as_stored("data.tsv", "--min-detected", least)[1]
        np.testing.assert_array_equal(kept, values[np.count_nonzero(values, axis=1) >= 4])
    top = np.sort(np.argsort(-np.log1p(values).var(axis=1))[:5])
    assert prepared("data.tsv", "--transform", "log", "--top-variable", 5)[0] == [f"G{i}" for i in top]


@pytest.mark.parametrize("text, warning", [
    ("Gene symbol\r\ng1\r\n\r\nG4\r\nG4\r\n", None),
    ('"","x"\n"1","G1"\n"2","G4"\n', None),
    ("G1, G4", None),
    ("G1 G4\n", None),
    ("G1\nG4\nTP53\n", "2 of 3 genes match; 1 not among the genes: TP53"),
])
def test_lists_are_read_as_people_write_them(text, warning):
    Path("list.txt").write_text(text)
    genes, _, messages = prepared(write_expression("data.tsv", NORMAL), "--genes", "list.txt")
    assert genes == ["G1", "G4"]
    assert warning in messages if warning else "warning" not in messages


def test_a_list_that_matches_nothing_shows_both_kinds_of_name():
    Path("list.txt").write_text("TP53\nMYC\n")
    message = refusal("prepare", write_expression("data.tsv", NORMAL), "--genes", "list.txt", "-o", "out.tsv")
    assert "TP53, MYC" in message and "G0, G1" in message


def test_ranks_write_the_same_hdf5_and_options_that_cannot_act_are_refused():
    write_expression("data.tsv", NORMAL[:2])
    grapnel("prepare", "data.tsv", "-o", "out.h5", ranks=3)
    with h5py.File("out.h5") as file:
        np.testing.assert_array_equal(file["expression"], NORMAL[:2])
    assert "without --disc" in refusal("prepare", "data.tsv", "--bins", 3, "-o", "x.tsv", status=2)
    assert "needs counts" in refusal("prepare", "data.tsv", "--transform", "depth", "-o", "x.tsv")


@pytest.mark.parametrize("text, said", [
    ('"x"\n"1" "G2"\n"2" "G4"\n', ""),
    ("x\n1 G2\n2 G4\n", ""),
    ("target\tTF\nG1\tG2\nG3\tG4\nG0\tG4\n", ""),
    (",Ensembl ID,HGNC symbol,Is TF?\n0,E1,G2,Yes\n1,E2,G3,No\n2,E3,G4,Yes\n", "the 2 lines that say yes"),
    ('"symbol" "is_tf"\n"1" "G1" FALSE\n"2" "G2" TRUE\n"3" "G4" TRUE\n', "the 2 lines that say yes"),
    ("symbol,essential\nG2,yes\nG4,no\n", "warning: tfs.txt: every line is taken")])
def test_tables_that_hold_a_list_of_regulators(text, said):
    with open("tfs.txt", "w") as out:
        out.write(text)
    data = write_expression("data.tsv", np.random.default_rng(1).normal(size=(6, 30)))
    done = grapnel("infer", data, "--regulators", "tfs.txt", "--method", "relevance", "-o", "-")
    assert {line.split()[0] for line in done.stdout.splitlines()[1:]} == {"G2", "G4"} and said in done.stderr
