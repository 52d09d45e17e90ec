"""`mim` and `infer` as a user sees them."""
import gzip
from pathlib import Path

import h5py
import numpy as np
import pytest
from support.inference import (assert_same_result, datasets, plain_aracne, plain_clr, plain_mrnet,
                              related_genes)
from support.program import grapnel, kernels, refusal
from support.tables import read_edges, read_matrix, write_expression

METHODS = ["clr", "aracne", "mrnet", "mrnetb", "relevance"]


def network(data, *options):
    grapnel("infer", data, *options, "-o", "net.h5")
    return datasets("net.h5")["network"]


def mim_of(data, *options):
    grapnel("mim", data, *options, "-o", "mim.h5")
    return datasets("mim.h5")["mim"].astype(float)


@pytest.fixture
def data():
    return write_expression("data.tsv", related_genes(70, 50, 1))


@pytest.mark.parametrize("kernel", kernels())
def test_methods_match_their_definitions(kernel):
    data = write_expression("data.tsv", related_genes(150, 40, 2))
    mim = mim_of(data, "--kernel", kernel)
    for options, expected in [(["clr"], plain_clr(mim)), (["relevance"], mim),
                              (["aracne"], plain_aracne(mim)), (["mrnet"], plain_mrnet(mim)),
                              (["aracne", "--eps", 0.02], plain_aracne(mim, 0.02))]:
        assert np.abs(network(data, "--kernel", kernel, "--method", *options) - expected).max() < 1e-4


def test_aracne_keeps_exact_ties():
    data = write_expression("data.tsv", related_genes(80, 12, 3))
    options = ["--estimator", "empirical", "--bins", 3]
    mim = mim_of(data, *options).round(6)
    assert len(np.unique(mim)) < 30
    assert np.array_equal(network(data, *options, "--method", "aracne") > 0, plain_aracne(mim) > 0)


def test_regulators(data):
    sources = [3, 11, 12, 40, 41, 42, 69]
    Path("tfs.txt").write_text("".join(f"G{gene}\n" for gene in reversed(sources)) + "ABSENT\n")
    mim = mim_of(data)
    for method, expected in [("clr", plain_clr(mim)), ("relevance", mim),
                             ("aracne", plain_aracne(mim, 0, sources)),
                             ("mrnet", plain_mrnet(mim, sources))]:
        options = ["--method", method, "--regulators", "tfs.txt"]
        for source in [data, "--mim=mim.h5"]:
            assert np.abs(network(source, *options) - expected[sources]).max() < 1e-4
        assert list(datasets("net.h5")["regulators"]) == [f"G{gene}".encode() for gene in sources]
        assert "warning" in grapnel("infer", data, *options, "-o", "net.tsv").stderr
        listed = [(int(edge["source"][1:]), int(edge["target"][1:])) for edge in read_edges("net.tsv")]
        assert all(source in sources for source, _ in listed)
        assert sorted(map(sorted, listed)) == [[a, b] for a, b in np.argwhere(np.triu(expected) > 0)
                                               if a in sources or b in sources]


@pytest.mark.parametrize("options", [[], ["--fdr", 0.2, "--bootstraps", 5], ["--estimator", "knn"]])
def test_relevance_computes_only_the_regulators_pairs(options):
    values = related_genes(90, 40, 6)
    values[::7, ::9] = np.nan
    data = write_expression("data.tsv", values)
    rows = [3, 50, 84]
    Path("tfs.txt").write_text("".join(f"G{gene}\n" for gene in rows))
    found = network(data, "--method", "relevance", "--regulators", "tfs.txt", *options)
    few = datasets("net.h5")
    whole = network(data, "--method", "relevance", *([] if "--fdr" in options else options))[rows]
    if "--fdr" in options:
        network(data, "--method", "clr", "--regulators", "tfs.txt", "--fdr", 0.2)
        q_values = datasets("net.h5")["q_value"]
        tested = q_values < 1
        assert tested.any() and np.allclose(few["q_value"][tested], q_values[tested], rtol=1e-3)
        network(data, "--method", "aracne", "--eps", 100, "--regulators", "tfs.txt", *options)  # Drops no edge.
        assert few["support"].any() and np.array_equal(few["support"], datasets("net.h5")["support"])
        whole *= few["q_value"] <= 0.2
    assert np.abs(found - whole).max() < 1e-5


def test_relevance_needs_memory_for_its_regulators_alone():
    data = write_expression("data.tsv", related_genes(9000, 12, 7))
    Path("tfs.txt").write_text("G8\nG7000\n")
    options = ["infer", data, "--method", "relevance", "--fdr", 0.05, "--memory", "200M", "--dry-run", "-o", "net.h5"]
    assert "would not run" in grapnel(*options).stderr
    assert "would not run" not in grapnel(*options, "--regulators", "tfs.txt").stderr


def test_mrnetb_finds_the_only_true_source_among_few_regulators():
    values = np.random.default_rng(4).normal(size=(12, 300))
    values[3:] += 2 * values[np.arange(9) % 3]
    Path("tfs.txt").write_text("G0\nG1\nG2\n")
    net = network(write_expression("data.tsv", values), "--method", "mrnetb", "--regulators", "tfs.txt")
    assert list(net[:, 3:].argmax(axis=0)) == [0, 1, 2] * 3 and net[:, 3:].max(axis=0).min() > 0.2


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_gene_changes_nothing(method):
    values = related_genes(30, 40, 5)
    names = [f"G{gene}" for gene in range(30)]
    without = network(write_expression("a.tsv", values, names), "--method", method)
    data = write_expression("b.tsv", np.insert(values, 7, 2.5, axis=0), [*names[:7], "FLAT", *names[7:]])
    assert "FLAT" in grapnel("mim", data, "-o", "mim.tsv").stderr.split("warning")[1]
    for source in [data, "--mim=mim.tsv"]:
        found = network(source, "--method", method)
        assert np.array_equal(found, np.insert(np.insert(without, 7, 0, axis=0), 7, 0, axis=1))


@pytest.mark.parametrize("method", METHODS)
def test_order_of_genes_and_samples_does_not_matter_even_with_ties(method):
    rng = np.random.default_rng(6)
    values, order = related_genes(60, 24, 6), rng.permutation(60)
    values[rng.random(values.shape) < 0.03] = np.nan
    options = ["--method", method, "--estimator", "mm"]
    first = network(write_expression("a.tsv", values), *options)
    shuffled = write_expression("b.tsv", values[order][:, rng.permutation(24)], [f"G{g}" for g in order])
    assert np.abs(network(shuffled, *options) - first[np.ix_(order, order)]).max() < 1e-5


@pytest.mark.parametrize("estimator", ["bspline", "empirical", "sg", "pearson", "spearman", "kendall"])
def test_signs(estimator):
    rng = np.random.default_rng(7)
    values = rng.normal(size=(3, 200)) * 0.3 + rng.normal(size=200) * np.array([[1], [1], [-1]])
    values[0, :9] = np.nan
    grapnel("infer", write_expression("data.tsv", values), "--estimator", estimator, "--method",
            "relevance", "-o", "net.tsv")
    signs = {edge["source"] + edge["target"]: edge["sign"] for edge in read_edges("net.tsv")}
    assert signs == {"G0G1": "1", "G0G2": "-1", "G1G2": "-1"}


@pytest.mark.parametrize("kernel", kernels())
@pytest.mark.parametrize("levels", [6, 150])
def test_signs_follow_the_covariance_of_levels(kernel, levels):
    """With many levels, a gene that mostly holds one of them strains the kernel's narrow sums."""
    rng = np.random.default_rng(7)
    values = rng.integers(1, levels + 1, size=(70, 1400))
    values[::3] = np.where(rng.random((24, 1400)) < 0.8, 2, values[::3])
    grapnel("infer", write_expression("data.tsv", values), "--transform", "none", "--estimator", "empirical",
            "--disc", "none", "--kernel", kernel, "--method", "relevance", "-o", "net.tsv")
    expected = np.corrcoef([np.unique(gene, return_inverse=True)[1] for gene in values])
    found = [(int(e["sign"]), expected[int(e["source"][1:]), int(e["target"][1:])]) for e in read_edges("net.tsv")]
    assert len(found) == 70 * 69 // 2 and all(sign * r > -1e-4 for sign, r in found)


@pytest.mark.parametrize("estimator", ["bspline", "empirical", "mm", "sg", "shrink", "pearson", "spearman"])
def test_gappy_genes_do_not_become_hubs(estimator):
    rng = np.random.default_rng(8)
    values = rng.normal(size=(200, 100))
    for gene in range(20):
        values[gene, rng.permutation(100)[:rng.integers(50, 80)]] = np.nan
    grapnel("infer", write_expression("data.tsv", values), "--estimator", estimator, "--top", 200,
            "-o", "net.tsv")
    gappy = sum(min(int(e["source"][1:]), int(e["target"][1:])) < 20 for e in read_edges("net.tsv"))
    assert gappy < 60  # They are in 19% of the pairs, so 38 is their share.


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_matrix_gives_the_same_network_as_its_data(method):
    values = related_genes(40, 30, 9)
    values[:5, 3:] = np.where(np.random.default_rng(9).random((5, 27)) < 0.8, np.nan, values[:5, 3:])
    data = write_expression("data.tsv", values)
    assert "fewer than 5 samples" in grapnel("mim", data, "-o", "mim.h5").stderr
    grapnel("infer", data, "--method", method, "-o", "a.tsv")
    grapnel("infer", "--mim", "mim.h5", "--method", method, "-o", "b.tsv")
    assert Path("a.tsv").read_text() == Path("b.tsv").read_text()


def test_edge_list_is_ranked_with_ties_by_name_and_says_when_it_is_cut():
    data = write_expression("data.tsv", related_genes(700, 12, 10))
    options = ["--estimator", "empirical", "--bins", 3, "--method", "relevance"]
    net = network(data, *options)
    expected = sorted((-net[a, b], *sorted([f"G{a}", f"G{b}"])) for a, b in np.argwhere(np.triu(net)))
    for top in [1, 777, 20000, "all"]:
        stderr = grapnel("infer", data, *options, "--top", top, "-o", "net.tsv").stderr
        found = [(-np.float32(e["score"]), e["source"], e["target"]) for e in read_edges("net.tsv")]
        assert found == expected[:None if top == "all" else top]
        assert ("cut to" in stderr) == (top != "all")
    kept = np.argwhere(np.triu(network(data, *options, "--top", 777)))
    assert {tuple(sorted([f"G{a}", f"G{b}"])) for a, b in kept} == {edge[1:] for edge in expected[:777]}


def test_normalize_then_min_score(data):
    net = network(data)
    net /= net.max()
    assert np.array_equal(network(data, "--normalize", "--min-score", 0.5), np.where(net >= 0.5, net, 0))


def test_an_empty_network_says_why(data):
    assert "--min-score 99" in grapnel("infer", data, "--min-score", 99, "-o", "net.tsv").stderr
    assert read_edges("net.tsv") == []
    pair = write_expression("pair.tsv", related_genes(2, 20, 11))
    assert "at least 3 genes" in grapnel("infer", pair, "--method", "clr", "-o", "net.tsv").stderr
    grapnel("infer", pair, "-o", "net.tsv")
    assert len(read_edges("net.tsv")) == 1


def test_result_records_how_it_was_made(data):
    grapnel("infer", data, "--estimator", "mi.mm", "--method", "aracne", "--seed", 2**62 + 1, "-o", "net.h5")
    with h5py.File("net.h5") as result:
        attributes = dict(result.attrs)
        assert result["network"].dtype == np.float32
    wanted = {"format_version": 1, "estimator": "mm", "disc": "equalfreq", "bins": 3, "eps": 0,
              "directed": 0, "resumed_from": 0, "seed": 2**62 + 1}
    assert {key: attributes[key] for key in wanted} == wanted
    assert attributes["seconds_mim"] > 0 and attributes["input_hash"] and attributes["version"]


def test_names_stay_text_in_every_kind_of_list():
    names = ['say "hi"', "a,b", "=1+1", "#hash", "é ü"]
    data = write_expression("data.tsv", related_genes(5, 30, 12), names)
    Path(data).write_text(Path(data).read_text().replace("#hash", '"#hash"'))
    grapnel("mim", data, "-o", "mim.csv.gz")
    assert "'=1+1" in gzip.open("mim.csv.gz", "rt").readline()
    grapnel("infer", "--mim", "mim.csv.gz", "-o", "net.h5")
    assert [name.decode() for name in datasets("net.h5")["genes"]] == names


@pytest.mark.parametrize("command", [["mim"], ["infer", "--method", "clr"], ["infer", "--method", "relevance", "--normalize"]])
def test_streaming_gives_the_same_bits(command):
    values = related_genes(2600, 8, 13)
    values[5, 2] = np.nan
    data = write_expression("data.tsv", values)
    for name, limit in [("net.h5", "58M"), *([("net.tsv", "48M")] if command != ["mim"] else [])]:
        options = [*command, data, "--estimator", "mm", *(["--top", 5000] if command != ["mim"] else [])]
        grapnel(*options, "-o", name)
        assert "does not fit" in grapnel(*options, "--memory", limit, "-o", "small_" + name).stderr
        if name == "net.h5":
            assert_same_result(name, "small_" + name)
        else:
            assert Path(name).read_bytes() == Path("small_" + name).read_bytes()
    assert not list(Path().glob("*.checkpoint"))


def test_dry_run_estimates_and_writes_nothing(data):
    stdout = grapnel("infer", data, "--dry-run", "-o", "net.tsv").stdout
    assert "memory per node" in stdout and "time: about" in stdout and "#SBATCH --mem" in stdout
    assert [path.name for path in Path().iterdir()] == ["data.tsv"]


def test_cache_serves_a_second_method(data):
    grapnel("infer", data, "--cache", "cache", "--method", "clr", "-o", "clr.h5")
    assert "blocks are in cache" in grapnel("infer", data, "--cache", "cache", "--method", "mrnet", "-o", "a.h5").stderr
    assert "blocks are in" not in grapnel("infer", data, "--cache", "cache", "--bins", 5, "-o", "c.h5").stderr
    grapnel("infer", data, "--method", "mrnet", "-o", "b.h5")
    assert_same_result("a.h5", "b.h5")


@pytest.mark.parametrize("rows, cause", [
    (["A\t0\t1\t2", "B\t1\t0\t3", "C\t2\t4\t0"], "not symmetric"),
    (["A\t0\t1\t2", "B\t1\t0\tNA", "C\t2\tNA\t0"], "B and C is missing")])
def test_a_bad_matrix_is_refused(rows, cause):
    Path("mim.tsv").write_text("\n".join(["gene\tA\tB\tC", *rows]) + "\n")
    assert cause in refusal("infer", "--mim", "mim.tsv", "-o", "net.tsv")


def test_lymphoma_hubs_are_not_the_gappy_genes(shared):
    path = shared / "data" / "real" / "lymphoma_alizadeh.tsv.gz"
    Path("data.tsv").write_bytes(gzip.decompress(path.read_bytes()))
    genes, values = read_matrix("data.tsv")
    missing = np.isnan(values).sum(axis=1)
    gappy = {gene for gene, count in zip(genes, missing) if count > np.quantile(missing, 0.9)}
    grapnel("infer", path, "--top", 2000, "-o", "net.tsv")
    ends = [edge[end] for edge in read_edges("net.tsv") for end in ("source", "target")]
    assert np.mean([gene in gappy for gene in ends]) < 1.5 * len(gappy) / len(genes)
