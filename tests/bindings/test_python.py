"""The Python package, installed by pip, against the program."""
import importlib
import inspect
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from support.program import ROOT, grapnel as program


@pytest.fixture(scope="module")
def grapnel(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    subprocess.run(["cp", "-RL", ROOT / "bindings/python", folder / "source"], check=True)
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-build-isolation", "--no-deps", "--no-index",
                    "--target", folder / "site", folder / "source"], check=True,
                   env={**os.environ, "GRAPNEL_LIBRARY": str(build / "src/libgrapnel.so")})
    sys.path.insert(0, str(folder / "site"))
    return importlib.import_module("grapnel")


@pytest.fixture
def data():
    program("simulate", "--genes", 40, "--samples", 90, "--conditions", 2, "--missing", 0.01, "-o", "sim")
    return pd.read_table("sim/expression.tsv", index_col=0, float_precision="round_trip").T


@pytest.fixture
def cells():
    program("simulate", "--model", "counts", "--genes", 260, "--samples", 150, "--depth", 80, "--batches", 3, "-o", "sim")
    counts = pd.read_table("sim/expression.tsv", index_col=0).T
    counts = counts.loc[:, (counts > 0).sum() > 4]
    made = anndata.AnnData(scipy.sparse.csr_matrix(counts.to_numpy(np.float32)), dtype=np.float32,
                           obs=pd.read_table("sim/samples.tsv", index_col=0), var=counts.T[[]].rename_axis(None))
    made.write("cells.h5ad")
    return made


def assert_same_edges(edges, path):
    written = pd.read_table(path, float_precision="round_trip")
    assert len(written) > 0
    pd.testing.assert_frame_equal(edges, written.astype(edges.dtypes), check_exact=True)


def as_options(settings):
    return [word for name, value in settings.items() for word in (f"--{name.replace('_', '-')}", value)]


def test_every_method_gives_the_programs_edges(grapnel, data):
    regulators = Path("sim/regulators.txt").read_text().split()
    for method in set(grapnel.SETTINGS["infer"]["method"]["words"].split("|")) - {"evidence"}:
        for settings, listed in [({}, None), ({"fdr": 0.2, "bootstraps": 2, "top": 50}, regulators)]:
            program("infer", "sim/expression.tsv", "--method", method, *as_options(settings), "-o", "net.tsv",
                    *(["--regulators", "sim/regulators.txt"] if listed else []))
            assert_same_edges(grapnel.infer(data, method=method, regulators=listed, **settings).edges, "net.tsv")


def test_evidence_gives_the_programs_edges(grapnel):
    for made, files, settings in [
            (["--knockouts", 20], {"interventions": "interventions.tsv", "known_edges": "signs.tsv"}, {}),
            (["--time-points", 10], {"metadata": "samples.tsv"}, {"time": "time", "series": "series"})]:
        program("simulate", "--genes", 30, "--samples", 60, *made, "-o", "sim")
        paths = {name: f"sim/{path}" for name, path in files.items()}
        program("infer", "sim/expression.tsv", *as_options({**paths, **settings}), "-o", "net.tsv")
        data = pd.read_table("sim/expression.tsv", index_col=0, float_precision="round_trip").T
        tables = {name: pd.read_table(path) for name, path in paths.items()}
        assert_same_edges(grapnel.infer(data, **tables, **settings).edges, "net.tsv")


def test_every_form_of_counts_gives_the_programs_edges(grapnel, cells):
    settings = {"covariates": "batch", "where": "batch!=batch2", "top_variable": 60}
    program("infer", "cells.h5ad", *as_options(settings), "-o", "net.tsv")
    dense = cells.X.toarray()
    for values in [cells.X, cells.X.tocsc().astype(np.float64), dense, np.asfortranarray(dense, np.int16)]:
        cells.layers["other"] = values
        assert_same_edges(grapnel.infer(cells, layer="other", **settings).edges, "net.tsv")
    frame = cells.to_df()
    assert_same_edges(grapnel.infer(frame.join(cells.obs), **settings).edges, "net.tsv")
    assert_same_edges(grapnel.infer(frame.T, genes_in="rows", metadata=cells.obs[::-1], **settings).edges, "net.tsv")
    prepared = grapnel.prepare(cells, **settings)
    assert_same_edges(grapnel.infer(prepared).edges, "net.tsv")
    assert prepared.expression.shape == (len(prepared.metadata), 60)


def test_a_network_for_each_level(grapnel, cells):
    program("infer", "cells.h5ad", "--by", "batch", "--top-variable", 30, "-o", "net_{}.tsv")
    networks = grapnel.infer(cells, by="batch", top_variable=30)
    assert list(networks) == ["batch1", "batch2", "batch3"]
    for level, network in networks.items():
        assert_same_edges(network.edges, f"net_{level}.tsv")


def test_matrices_and_stored_results(grapnel, data):
    options = ["infer", "sim/expression.tsv", "--method", "clr", "--regulators", "sim/regulators.txt"]
    for name in ("net.tsv", "net.h5"):
        program(*options, "-o", name)
    regulators = Path("sim/regulators.txt").read_text().split()
    whole, stored = grapnel.infer(data, method="clr", regulators=regulators, as_matrix=True), grapnel.load("net.h5")
    pd.testing.assert_frame_equal(whole.matrix(), stored.matrix())
    assert_same_edges(stored.edges, "net.tsv")
    assert_same_edges(grapnel.infer(mim=grapnel.mim(data), method="clr", regulators=regulators).edges, "net.tsv")
    assert stored.to_networkx(9).number_of_edges() == 9 and "40 genes" in repr(stored)


def test_a_saved_network_reads_back_with_awkward_names(grapnel, data):
    names = ["=SUM(A1)", "a,b", 'say "hi"', "#1", "é"]
    network = grapnel.infer(data.iloc[:, :5].set_axis(names, axis=1), method="relevance")
    network.save("net.csv.gz")
    assert "'=SUM" in pd.read_csv("net.csv.gz").to_string()
    program("export", "net.csv.gz", "-o", "net.graphml")
    graph = pytest.importorskip("networkx").read_graphml("net.graphml")
    assert graph.number_of_edges() == 10 and {name for _, name in graph.nodes("label")} | set(graph) >= set(names)


def test_sample_and_query(grapnel, data):
    data = data.iloc[:, :6].dropna()
    data.T.to_csv("six.tsv", sep="\t")
    forbidden = pd.DataFrame({"source": data.columns[:1], "target": data.columns[1:2]})
    forbidden.to_csv("forbid.tsv", sep="\t", index=False)
    for name in ("post.tsv", "post.h5"):
        program("sample", "six.tsv", "--max-parents", 2, "--forbid", "forbid.tsv", "--tolerance", 0.1, "-o", name)
    posterior = grapnel.sample(data, max_parents=2, forbid=forbidden, tolerance=0.1)
    assert_same_edges(posterior.edges, "post.tsv")
    program("query", "post.h5", "effects", "--from", data.columns[0], "-o", "effects.tsv")
    for source in (posterior, grapnel.load("post.h5")):
        assert_same_edges(grapnel.query(source, "effects", from_=data.columns[0]).edges, "effects.tsv")
    labels = (data > data.median()).replace({True: "high", False: "low"})
    labels.T.to_csv("labels.tsv", sep="\t")
    program("sample", "labels.tsv", "--genes-in", "rows", "--sampler", "exact", "-o", "exact.tsv")
    assert_same_edges(grapnel.sample(labels, sampler="exact").edges, "exact.tsv")
    with pytest.warns(grapnel.NotConvergedWarning):
        assert len(grapnel.sample(data, max_iterations=20, tolerance=0.001).edges) > 0


def test_compare(grapnel, cells):
    program("compare", "cells.h5ad", "--by", "batch", "--top-variable", 30, "-o", "changed.tsv")
    found = grapnel.compare(cells, "batch", top_variable=30)
    assert_same_edges(found.edges, "changed.tsv")
    found.save("saved.tsv")
    assert_same_edges(found.edges, "saved.tsv")


def test_activity(grapnel, cells):
    program("infer", "cells.h5ad", "--method", "clr", "--regulators", "sim/regulators.txt", "-o", "net.tsv")
    for network in ("sim/signs.tsv", "net.tsv"):
        program("activity", "cells.h5ad", "--network", network, "--by", "batch", "-o", "activity.h5")
        found, stored = grapnel.activity(cells, pd.read_table(network), by="batch", obsm="ulm"), grapnel.load("activity.h5")
        pd.testing.assert_frame_equal(cells.obsm["ulm"], stored.activity, check_names=False, atol=1e-5)
        pd.testing.assert_frame_equal(found.markers, stored.markers, check_like=True, atol=1e-5)


def test_simulate_and_validate(grapnel, data):
    made = grapnel.simulate(genes=40, samples=90, conditions=2, missing=0.01)
    pd.testing.assert_frame_equal(made.expression, data, check_names=False, atol=1e-4)
    assert_same_edges(made.truth.drop(columns="rewired"), "sim/signs.tsv")
    assert list(made.metadata.condition) == list(pd.read_table("sim/samples.tsv").condition)
    for method in ("clr", "consensus"):
        network = grapnel.infer(data, method=method, regulators=made.regulators)
        network.save("net.tsv")
        program("validate", "net.tsv", "--truth", "sim/truth.tsv", "-o", "measures.tsv")
        expected, found = pd.read_table("measures.tsv").iloc[0], grapnel.validate(network, made.truth)
        for name in ("pairs", "aupr", "auroc", "best_f"):
            assert found[name] == pytest.approx(expected[name], rel=1e-5)
    assert len(grapnel.validate(network, made.truth, steps=7)) == 7


def test_faults_are_exceptions_and_warnings(grapnel, data):
    damaged = scipy.sparse.csr_matrix(data.fillna(0).to_numpy())
    damaged.indices[5] = 4000
    for cause, values, settings in [
            ("did you mean top", data, {"topp": 3}), ("top_variable must be", data, {"top_variable": 0}),
            ("eps has no effect", data, {"method": "clr", "eps": 1}), ("infinite", data.replace(np.nan, np.inf), {}),
            ("out of the range", damaged, {}), ("too few samples", data[:3], {}), ("needs 1 to", data[:0], {}),
            ("must be AnnData", np.ones(5), {}), ("only sample takes", data.astype(str), {}),
            ("matches a gene", data, {"regulators": ["TP53"]}), ("no column", data, {"covariates": "batch"})]:
        with pytest.raises(grapnel.InputError, match=cause):
            grapnel.infer(values, **settings)
    with pytest.warns(grapnel.GrapnelWarning, match="constant gene") as caught:
        grapnel.infer(data.assign(flat=1.0))
    assert caught[0].filename == __file__


def test_the_manuals_example(grapnel):
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)[1], {})
    program("report", "network.tsv", "-o", "report.html")


def test_help_comes_from_the_table_of_options(grapnel):
    assert "max_parents" in inspect.signature(grapnel.sample).parameters
    assert "seed for everything random (default: 1)" in grapnel.infer.__doc__


def test_ctrl_c_ends_the_job_and_its_threads(grapnel, data):
    n_threads = len(os.listdir("/proc/self/task"))
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        grapnel.infer(data, bootstraps=1_000_000, threads=3)
    deadline = time.monotonic() + 60
    while len(os.listdir("/proc/self/task")) > n_threads:
        assert time.monotonic() < deadline
        time.sleep(0.01)
