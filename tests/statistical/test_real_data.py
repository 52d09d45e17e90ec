"""What real data brings: depth, rare genes, gaps and bad samples must not pass for edges."""
import h5py
import numpy as np
import pytest

from support.counts import PAIRS, average_precision, network_counts, planted, rates, sequenced
from support.inference import datasets
from support.inputs import write_h5ad
from support.program import grapnel, refusal
from support.tables import read_edges, write_expression


def stored(values):
    return write_h5ad("data.h5ad", values, [f"G{i}" for i in range(len(values))])


def found_pairs(values, *options):
    """The pairs in order of rank, and what the run said."""
    said = grapnel("infer", stored(values), *options, "-o", "net.tsv").stderr
    ends = [(int(edge["source"][1:]), int(edge["target"][1:])) for edge in read_edges("net.tsv")]
    return list(dict.fromkeys(tuple(sorted(pair)) for pair in ends)), said


def panel(rng):
    return sequenced(rng, rates(rng, 150, 200, 5, 0.4))


def cells(rng):
    return sequenced(rng, rates(rng, 300, 2000, 0.3, 0.7))


def log_normalised(rng):
    counts = cells(rng)
    return np.log1p(counts / counts.sum(axis=0) * 1e4).round(5)


def fractional(rng):
    return cells(rng).clip(0, 100) * rng.uniform(0.9, 1, (300, 2000))


def swinging_gene(rng):
    rate, share = rates(rng, 300, 2000, 0.3, 0.7), rng.beta(2, 6, 2000)
    rate[-1] = rate[:-1].sum(axis=0) * share / (1 - share)
    return sequenced(rng, rate)


def rare_genes(rng):
    rate = rates(rng, 900, 2000, 0.3, 0.7)
    rate[300:] *= 0.003
    return sequenced(rng, rate)


def spoilt(change):
    def make(rng):
        values = 8 + planted(rng, 300, 100)
        return change(values, rng)
    return make


def with_column(values, column):
    values[:, 7] = column
    return values


def missing_block(values, rng):
    values[240:, 12:] = np.nan
    return values


@pytest.mark.parametrize("make, named", [
    (panel, None), (log_normalised, None), (fractional, None), (swinging_gene, None), (rare_genes, None),
    (spoilt(missing_block), None),
    (spoilt(lambda x, rng: with_column(x, 0)), "1 failed sample (one value in every gene): s7"),
    (spoilt(lambda x, rng: with_column(x, x[:, 7] + 4)), "1 wild sample (far from the others in most genes): s7"),
    (spoilt(lambda x, rng: with_column(x, rng.normal(8, 9, 300))), "1 wild sample"),
    (spoilt(lambda x, rng: np.tile(x, 2)), "100 repeated samples (the values of an earlier one): s100, s101"),
    (spoilt(lambda x, rng: np.hstack([x, x.round(2)])), "100 repeated samples"),
    (lambda rng: (lambda x: with_column(x, rng.binomial(x[:, 7], 0.002)))(panel(rng)), "1 failed sample (a library"),
])
def test_artefacts_do_not_pass_for_edges(make, named):
    pairs, said = found_pairs(make(np.random.default_rng(1)), "--method", "relevance", "--fdr", 0.05)
    assert len(PAIRS & set(pairs)) >= 45 and len(set(pairs) - PAIRS) <= 9
    assert named in said if named else "left out" not in said


def test_samples_are_kept_on_request_and_when_they_are_a_group():
    values = 8 + planted(np.random.default_rng(2), 120, 60)
    values[:, 7] += 6
    for options in ["--transform", "none"], ["--keep-samples"]:
        pairs, said = found_pairs(values, "--estimator", "pearson", "--method", "relevance", "--fdr", 0.05, *options)
        assert len(pairs) > 1000 and "left out" not in said
    values[:, 8:19] += 6
    said = found_pairs(values)[1]
    assert "left out" not in said and "12 samples are far from the others" in said


def test_shallow_cells_that_match_by_chance_are_kept():
    counts = np.random.default_rng(3).poisson(0.1, (60, 3000)) + np.eye(60, 3000, dtype=int) * 9
    assert len(np.unique(counts, axis=1).T) < 3000 and "repeated" not in found_pairs(counts)[1]


@pytest.mark.parametrize("estimator", ["robust", "bspline", "mm", "shrink", "pearson", "spearman", "kendall"])
def test_depth_alone_links_no_genes_by_any_estimator(estimator):
    rng = np.random.default_rng(4)
    counts = rng.poisson(np.outer(rng.lognormal(-0.5, 1, 60), rng.lognormal(0, 0.8, 500)))
    counts[:2] = rng.poisson(counts.mean(axis=0) * 4 * rng.lognormal(0, 1, 500), (2, 500))
    options = "--estimator", estimator, "--method", "relevance", "--fdr", 0.05
    pairs = found_pairs(counts, *options)[0]
    assert pairs[0] == (0, 1) and len(pairs) <= 4
    assert len(found_pairs(counts, *options, "--transform", "log")[0]) > 100


def test_nearest_neighbours_lose_what_depth_explains():
    rng = np.random.default_rng(4)
    counts = rng.poisson(np.outer(np.full(30, 0.8), rng.lognormal(0, 1, 1000)))
    means = []
    for transform in "log", "depth":
        grapnel("mim", stored(counts), "--estimator", "knn", "--transform", transform, "-o", "mim.h5")
        means.append(datasets("mim.h5")["mim"].mean())
    assert means[1] < means[0] / 3


@pytest.mark.parametrize("n_genes", [10, 40])
def test_a_small_panel_is_not_linked_by_its_own_total(n_genes):
    rng = np.random.default_rng(5)
    counts = sequenced(rng, np.exp(rng.normal(5, 0.5, (n_genes, 1)) + rng.normal(0, 0.4, (n_genes, 3000))))
    grapnel("prepare", stored(counts), "-o", "out.h5")
    r = np.corrcoef(datasets("out.h5")["expression"])[np.triu_indices(n_genes, 1)]
    assert abs(np.median(r)) < 0.25 / n_genes


@pytest.mark.parametrize("method", ["auto", "consensus", "pcor", "clr"])
def test_a_handful_of_cells_makes_no_edge(method):
    counts = rare_genes(np.random.default_rng(6))[:600]
    pairs = found_pairs(counts, "--method", method, "--top", 200)[0][:50]
    assert min(np.sum((counts[a] > 0) & (counts[b] > 0)) for a, b in pairs) > 3 and len(PAIRS & set(pairs)) >= 40


def test_spikes_in_a_handful_of_samples_make_no_edge():
    values = 8 + planted(np.random.default_rng(12), 300, 100)
    for pair, count in enumerate([2, 2, 3, 3]):
        values[200 + 2 * pair:202 + 2 * pair, 10 * pair:10 * pair + count] += 12
    spiked = {(200 + 2 * pair, 201 + 2 * pair) for pair in range(4)}
    assert spiked <= set(found_pairs(values, "--keep-samples")[0][:300])
    pairs, said = found_pairs(values)
    assert not spiked & set(pairs[:1000]) and "pulled in 20 lone spikes" in said


@pytest.mark.parametrize("mean, spread, method, least", [(0.6, 0.8, "consensus", 0.41), (0.3, 0.5, "contrast", 0.24),
                                                         (0.15, 0.5, "contrast", 0.12)])
def test_the_default_finds_a_known_network_in_counts(mean, spread, method, least):
    found = []
    for seed in 1, 2, 3:
        counts, truth = network_counts(300, 2000, mean, spread, seed)
        assert f"method: {method}," in grapnel("infer", stored(counts), "-o", "net.h5").stderr
        found.append(average_precision(datasets("net.h5")["network"], truth))
    assert np.mean(found) >= least


@pytest.mark.parametrize("estimator", ["bspline", "pearson"])
def test_missing_cells_do_not_shrink_real_dependence(estimator):
    rng = np.random.default_rng(7)
    x = rng.normal(size=(60, 2000))
    for step in 1, 2:
        x[step::3] = 0.9 * x[step - 1::3] + np.sqrt(0.19) * x[step::3]
    x[1::3][rng.random((20, 2000)) < 0.3] = np.nan
    pairs = set(found_pairs(x, "--method", "aracne", "--estimator", estimator)[0])
    assert pairs >= {(i, i + 1) for i in range(60) if i % 3 < 2} and not pairs & {(i, i + 2) for i in range(0, 60, 3)}


@pytest.mark.parametrize("method", ["consensus", "pcor"])
def test_genes_that_are_missing_together_do_not_rise(method):
    rng = np.random.default_rng(8)
    pairs = found_pairs(missing_block(8 + planted(rng, 300, 100), rng), "--method", method)[0]
    assert len(PAIRS & set(pairs[:50])) >= 48 and sum(a >= 240 for a, b in pairs[:500]) <= 30


def test_auto_follows_the_input_and_the_memory_and_says_so():
    data = write_expression("data.tsv", 8 + planted(np.random.default_rng(9), 3000, 40))
    assert "method: clr, since consensus" in grapnel("infer", data, "--memory", "120M", "--top", 99, "-o", "a.tsv").stderr
    data = write_expression("data.tsv", 8 + planted(np.random.default_rng(9), 100, 40))
    grapnel("infer", data, "-o", "auto.h5")
    grapnel("infer", data, "--method", "consensus", "--estimator", "bspline", "-o", "named.h5")
    assert np.array_equal(datasets("auto.h5")["network"], datasets("named.h5")["network"])
    with h5py.File("auto.h5") as result:
        assert (result.attrs["method"], result.attrs["estimator"]) == ("consensus", "bspline")
    grapnel("mim", stored(rare_genes(np.random.default_rng(6))[250:350]), "-o", "mim.h5")
    assert "method: clr" in grapnel("infer", "--mim", "mim.h5", "-o", "staged.h5").stderr
    grapnel("infer", "data.h5ad", "--method", "clr", "-o", "direct.h5")
    assert np.array_equal(datasets("staged.h5")["network"], datasets("direct.h5")["network"])


@pytest.mark.parametrize("samples, warns", [(9, True), (60, False)])
def test_too_few_samples_are_warned_of(samples, warns):
    said = found_pairs(planted(np.random.default_rng(10), 100, samples))[1]
    assert ("too few for the ranking to mean much" in said) == warns


@pytest.mark.parametrize("mean", [0.1, 1])
def test_prepared_counts_keep_their_design(mean):
    stored(network_counts(90, 400, mean, 0.8, 1)[0])
    grapnel("prepare", "data.h5ad", "--top-variable", 50, "-o", "prepared.h5")
    grapnel("infer", "data.h5ad", "--top-variable", 50, "--estimator", "mm", "-o", "direct.h5")
    grapnel("infer", "prepared.h5", "--estimator", "mm", "-o", "staged.h5", ranks=2)
    assert np.array_equal(datasets("staged.h5")["network"], datasets("direct.h5")["network"])
    grapnel("prepare", "data.h5ad", "-o", "prepared.tsv")
    assert "method: contrast" in grapnel("infer", "prepared.tsv", "-o", "net.tsv").stderr
    grapnel("infer", "prepared.tsv", "--method", "relevance", "--fdr", 0.05, "-o", "net.tsv")
    assert sum(int(edge["target"][1:]) >= 45 <= int(edge["source"][1:]) for edge in read_edges("net.tsv")) <= 6


def test_the_sampler_sees_no_depth():
    rng = np.random.default_rng(11)
    counts = rng.poisson(np.outer(rng.lognormal(0, 0.5, 200), rng.lognormal(0, 0.8, 1000)))
    counts[:2] = rng.poisson(counts.mean(axis=0) * rng.lognormal(0, 1, 1000), (2, 1000))
    open("genes.txt", "w").write("".join(f"G{i}\n" for i in range(6)))
    options = "sample", stored(counts), "--genes", "genes.txt", "-o", "net.tsv"
    grapnel(*options, "--min-score", 0.25)
    assert {edge["source"] for edge in read_edges("net.tsv")} == {"G0", "G1"}
    assert "use --score bge" in refusal(*options, "--score", "bde", status=2)


def test_kang_gives_known_edges_that_come_back_in_another_half(shared):
    cells, best = shared / "data/cells", []
    with h5py.File(cells / "kang.h5ad") as data:
        names = data["obs"][data["obs"].attrs["_index"]].asstr()[:]
    halves = np.random.default_rng(1).permutation(len(names)) % 2
    open("halves.tsv", "w").write("cell\thalf\n" + "".join(f"{name}\t{half}\n" for name, half in zip(names, halves)))
    for half in 0, 1:
        grapnel("infer", cells / "kang.h5ad", "--regulators", cells / "human_tfs.txt", "--metadata", "halves.tsv",
                "--where", f"half={half}", "--top", 1000, "-o", "net.tsv")
        best.append([(edge["source"], edge["target"]) for edge in read_edges("net.tsv")])
        assert {("IRF7", "ISG15"), ("SPI1", "TYROBP")} <= set(best[-1][:20])
    assert len(set(best[0]) & set(best[1])) >= 750
