import itertools
import os
import re
import shutil
import subprocess
import xml.etree.ElementTree as xml
from pathlib import Path

import numpy as np
import pytest

from support.networks import AWKWARD, chain_records, random_scores, write_result, write_rows
from support.program import GRAPNEL, environment, grapnel, refusal

SVG = "{http://www.w3.org/2000/svg}"
BLUE, VERMILION = "#0072b2", "#d55e00"


def needs(plugin):
    built = Path(GRAPNEL).with_name(f"grapnel-{plugin}.so").exists()
    return pytest.mark.skipif(not built, reason=f"built without {plugin}")


def plot(*args):
    grapnel("plot", *args, "-o", "figure.svg")
    return xml.parse("figure.svg").getroot()


def texts(figure):
    return [text.text for text in figure.iter(SVG + "text")]


def paths(figure, **attributes):
    return [np.array(re.findall(r"-?[\d.]+", path.get("d")), float).reshape(-1, 2)
            for path in figure.iter(SVG + "path")
            if all(path.get(key) == value for key, value in attributes.items())]


def boxes(figure):
    """Each gene's left, top, right and bottom."""
    found = {}
    for box, text in zip(figure, figure[1:]):
        if box.get("height") == "13.0":
            x, y, width, height = (float(box.get(key)) for key in ("x", "y", "width", "height"))
            found[text.text] = (x, y, x + width, y + height)
    return found


@pytest.fixture
def ranked():
    rng = np.random.default_rng(5)
    truth = np.triu(rng.random((600, 600)) < 0.1, 1)
    write_rows("truth.tsv", [(f"G{i + 1}", f"G{j + 1}") for i, j in np.argwhere(truth)])
    write_result("good.h5", random_scores(rng, 600) + 0.4 * (truth | truth.T))
    write_result("tied.h5", random_scores(rng, 600, levels=4) + 0.125 * (truth | truth.T))


@pytest.mark.parametrize("kind, measure", [("pr", "aupr"), ("roc", "auroc")])
def test_the_area_under_each_curve_is_its_measure(ranked, kind, measure):
    inputs = ["good.h5", "tied.h5", "--truth", "truth.tsv"]
    header, *rows = (line.split() for line in grapnel("validate", *inputs).stdout.splitlines())
    figure = plot(kind, *inputs)
    (left, top), (_, bottom), (right, _) = next(path for path in paths(figure) if len(path) == 3)
    for row, colour in zip(rows, (BLUE, VERMILION)):
        value = float(row[header.index(measure)])
        x, y = paths(figure, stroke=colour)[0].T
        heights = (bottom - (y[1:] + y[:-1]) / 2) / (bottom - top)
        assert heights @ np.diff(x) / (right - left) == pytest.approx(value, abs=0.003)
        assert f"{row[0]} ({measure.upper()} {value:#.3g})" in texts(figure)
    chance = 0.1 if kind == "pr" else 0.5
    assert (bottom - paths(figure, stroke="#777777")[0][:, 1].mean()) / (bottom - top) == pytest.approx(chance, abs=0.003)
    assert os.path.getsize("figure.svg") < 40000


@needs("graphviz")
@pytest.mark.parametrize("genes, top", [(40, 100), (700, 600)])
def test_genes_never_overlap_or_leave_the_figure(genes, top):
    names = AWKWARD + [f"gene{i}" for i in range(genes - len(AWKWARD))]
    scores = random_scores(np.random.default_rng(1), genes)
    scores[0, 1:30] = scores[1:30, 0] = 2
    figure = plot("network", write_result("net.h5", scores, names), "--top", top)
    placed = boxes(figure)
    assert set(AWKWARD) <= set(placed) and len(paths(figure, fill="none")) == top + 2
    for a, b in itertools.combinations(placed.values(), 2):
        assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]
    corners = np.array(list(placed.values())).reshape(-1, 2)
    assert (corners > 0).all() and (corners < np.array(figure.get("viewBox").split()[2:], float)).all()


@needs("graphviz")
def test_signs_regulators_and_arrows():
    scores, signs = [[0, 3, 2], [3, 0, 0], [2, 0, 0]], [[0, 1, -1], [1, 0, 0], [-1, 0, 0]]
    figure = plot("network", write_result("net.h5", scores, signs=signs))
    widths = {path.get("stroke"): float(path.get("stroke-width")) for path in list(figure.iter(SVG + "path"))[:2]}
    assert widths[BLUE] > widths[VERMILION]
    assert not paths(figure, fill=BLUE) and not {"direction", "regulator"} & set(texts(figure))

    figure = plot("network", write_result("net.h5", scores, signs=signs, regulators=[0, 1]))
    (head,), (left, top, right, bottom) = paths(figure, fill=VERMILION), boxes(figure)["G3"]
    assert left - 1 < head[0, 0] < right + 1 and top - 1 < head[0, 1] < bottom + 1
    assert not paths(figure, fill=BLUE) and {"direction", "regulator"} <= set(texts(figure))


@needs("graphviz")
@pytest.mark.parametrize("least", [0.5, 0])
def test_a_sampled_edge_has_an_arrow_only_if_its_direction_is_clear(least):
    write_result("net.h5", [[0, 0.9, 0.48], [0.1, 0, 0], [0.47, 0, 0]], directed=True)
    figure = plot("network", "net.h5", "--min-score", least)
    (head, _), (left, top, right, bottom) = paths(figure, fill="#777777"), boxes(figure)["G2"]
    assert left - 1 < head[0, 0] < right + 1 and top - 1 < head[0, 1] < bottom + 1
    assert len(paths(figure, fill="none")) == 2 + 3


@needs("graphviz")
def test_a_neighbourhood():
    write_rows("net.tsv", ["AB5", "AC4", "AD1", "BC6", "CE9", "BD7"])
    figure = plot("network", "net.tsv", "--around", "a", "--top", 2)
    assert set(boxes(figure)) == set("ABC") and len(paths(figure, fill="none")) == 3 + 2
    assert "no gene 'Z'" in refusal("plot", "network", "net.tsv", "--around", "Z", "-o", "x.svg")
    assert "no edge" in refusal("plot", "network", "net.tsv", "--min-score", 10, "-o", "x.svg")


def test_traces_stay_small_however_many_edges_and_chains():
    rng = np.random.default_rng(2)
    write_result("many.h5", np.eye(3), directed=True, **chain_records(rng, 12, 1024, 50000))
    assert {"Log score", "Swap rate", "Other chains", "chain 8", "of 12"} <= set(texts(plot("trace", "many.h5")))
    assert os.path.getsize("figure.svg") < 200000
    write_result("one.h5", np.eye(3), directed=True, **chain_records(rng, chains=1))
    assert "Edge probability, chain 1" not in texts(plot("trace", "one.h5"))
    assert "no traces" in refusal("plot", "trace", write_result("net.h5", np.eye(3)), "-o", "x.svg")


@needs("cairo")
def test_png_and_pdf(ranked):
    inputs = ["pr", "good.h5", "--truth", "truth.tsv"]
    width = float(plot(*inputs).get("viewBox").split()[2])
    grapnel("plot", *inputs, "-o", "figure.png")
    png = Path("figure.png").read_bytes()
    assert png.startswith(b"\x89PNG") and int.from_bytes(png[16:20], "big") == round(width * 300 / 72)
    grapnel("plot", *inputs, "-o", "figure.pdf")
    pdf = Path("figure.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and pdf.rstrip().endswith(b"%%EOF") and b"/Font" in pdf


def test_without_the_plugins_only_what_needs_them_is_refused(ranked):
    def run(*args):
        return subprocess.run(["./grapnel", "plot", *args], capture_output=True, text=True, env=environment())

    shutil.copy(GRAPNEL, "grapnel")
    assert run("pr", "good.h5", "--truth", "truth.tsv", "-o", "a.svg").returncode == 0
    assert "need cairo" in run("pr", "good.h5", "--truth", "truth.tsv", "-o", "a.png").stderr
    assert "needs Graphviz" in run("network", "good.h5", "-o", "b.svg").stderr
    assert not Path("a.png").exists() and not Path("b.svg").exists()


@pytest.mark.parametrize("args, cause", [
    ("pie a.h5 -o x.svg", "not 'pie'"), ("pr a.h5 -o x.svg", "--truth is missing"),
    ("trace a.h5 -o x.jpg", ".svg, .png or .pdf"), ("roc a.h5 --top 5 -o x.svg", "--top has no effect"),
    ("network a.h5 b.h5 -o x.svg", "one result")])
def test_bad_usage(args, cause):
    assert cause in refusal("plot", *args.split(), status=2)
