import csv
import json
import shutil
import subprocess
import xml.etree.ElementTree as xml
from pathlib import Path

import numpy as np
import pytest

from support.networks import AWKWARD, gene_names, random_scores, write_result, write_rows
from support.program import grapnel, refusal

GRAPHML = "{http://graphml.graphdrawing.org/xmlns}"


def export(form, *options, source="net.h5"):
    grapnel("export", source, "--format", form, *options, "-o", "out")
    return Path("out")


def table(path, separator="\t", **dialect):
    with open(path, newline="", encoding="utf-8") as lines:
        return [[field.removeprefix("'") for field in row]
                for row in csv.reader(lines, delimiter=separator, **dialect)]


def as_edges(rows):
    return {(source, target): np.float32(score) for source, target, score in rows}


def edges_of(matrix, names):
    return {(names[i], names[j]): np.float32(matrix[i, j]) for i, j in np.argwhere(matrix)}


def both_ways(edges):
    return {**edges, **{pair[::-1]: value for pair, value in edges.items()}}


@pytest.fixture
def awkward():
    rng = np.random.default_rng(3)
    scores = random_scores(rng, len(AWKWARD))
    signs = np.where(scores > 0.5, 1, -1) * (scores > 0)
    write_result("net.h5", scores, AWKWARD, signs=signs)
    return edges_of(scores, AWKWARD)


@pytest.mark.parametrize("form, separator, header", [
    ("viper", "\t", None), ("dream", "\t", None), ("scenic", ",", ["TF", "target", "importance"]),
    ("beeline", "\t", ["Gene1", "Gene2", "EdgeWeight"]),
    ("decoupler", ",", ["source", "target", "weight"])])
def test_tables_hold_both_directions_in_rank_order(awkward, form, separator, header):
    rows = table(export(form), separator, quoting=csv.QUOTE_NONE if form == "viper" else 0)
    assert header is None or rows.pop(0) == header
    if form == "decoupler":
        awkward = {pair: score if score > 0.5 else -score for pair, score in awkward.items()}
    assert as_edges(rows) == awkward and len(rows) == len(awkward)
    strengths = [abs(float(row[2])) for row in rows]
    assert strengths == sorted(strengths, reverse=True)


def test_sif(awkward):
    rows = table(export("sif"), quoting=csv.QUOTE_NONE)
    assert 2 * len(rows) == len(awkward)
    assert both_ways({(a, b): kind for a, kind, b in rows}) == {
        pair: "positive" if score > 0.5 else "negative" for pair, score in awkward.items()}


def test_graphml(awkward):
    graph = xml.parse(export("graphml")).find(GRAPHML + "graph")
    assert graph.get("edgedefault") == "undirected"
    assert [(node.get("id"), node[0].text) for node in graph.iter(GRAPHML + "node")] == [
        (name, name) for name in AWKWARD]
    rows = [(edge.get("source"), edge.get("target"), edge[0].text) for edge in graph.iter(GRAPHML + "edge")]
    assert both_ways(as_edges(rows)) == awkward and 2 * len(rows) == len(awkward)


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_dot(awkward):
    read = lambda form: subprocess.run(["neato", form, "out"], capture_output=True, check=True).stdout
    export("dot")
    graph = json.loads(read("-Tdot_json"))
    names = [node["name"] for node in graph["objects"]]
    rows = [(names[edge["tail"]], names[edge["head"]], edge["score"]) for edge in graph["edges"]]
    # Graphviz's JSON writer decodes entities in names.
    plain = lambda pair: tuple(name.replace("&amp;", "&") for name in pair)
    assert {plain(pair): score for pair, score in both_ways(as_edges(rows)).items()} == {
        plain(pair): score for pair, score in awkward.items()}
    write_result("net.h5", np.ones((14, 14)), AWKWARD + ["ends\\", 'x\\"y'])
    export("dot")
    shown = [text.text for text in xml.fromstring(read("-Tsvg")).iter("{http://www.w3.org/2000/svg}text")]
    assert sorted(shown) == sorted(AWKWARD + ["ends\\", 'x\\"y'])


def test_matrix_reads_back(awkward):
    header, *rows = table(export("matrix"))
    assert header[1:] == [row[0] for row in rows] == AWKWARD
    assert edges_of(np.array([row[1:] for row in rows], np.float32), AWKWARD) == awkward
    assert as_edges(table(export("dream", source=Path("out").rename("matrix.tsv")))) == awkward


@pytest.mark.parametrize("seed", range(8))
def test_selection_matches_its_definition(seed):
    rng = np.random.default_rng(seed)
    directed, count, best, top, least = seed % 2, 25, 1 + seed // 2, [1000, 17][seed // 2 % 2], 0.25
    names, scores = gene_names(count), random_scores(rng, count, not directed, levels=12)
    regulates = rng.random(count) < 0.5 if seed >= 4 else np.ones(count, bool)
    write_result("net.h5", scores, directed=directed,
                 regulators=np.flatnonzero(regulates) if seed >= 4 else None)
    options = ["--per-target", best, "--top", top, "--min-score", least]
    regulators = set(np.array(names)[regulates])
    edges = edges_of(scores * regulates[:, None] * (scores >= least), names)

    def selected(pairs, targets_of):
        ranked = sorted(pairs, key=lambda pair: (-edges[pair], pair))
        kept = {pair for gene in names for pair in [p for p in ranked if gene in targets_of(p)][:best]}
        return [pair for pair in ranked if pair in kept][:top]

    assert [tuple(row[:2]) for row in table(export("dream", *options))] == selected(edges, lambda p: p[1:])
    mutual = lambda pair: not directed and pair[1] in regulators
    pairs = selected([pair for pair in edges if not mutual(pair) or pair[0] < pair[1]],
                     lambda pair: pair if mutual(pair) else pair[1:])
    assert directed or [(a, b) for a, _, b in table(export("sif", *options))] == pairs
    kept = {pair: edges[pair] for pair in pairs}
    matrix = np.array([row[1:] for row in table(export("matrix", *options))[1:]], np.float32)
    assert edges_of(matrix, names) == (kept if directed else both_ways(kept))


def test_direction_is_shown_only_where_known():
    write_result("net.h5", [[0, 3, 2], [3, 0, 1], [2, 1, 0]], regulators=[1, 2])
    assert table(export("sif")) == [["G2", "regulates", "G1"], ["G3", "regulates", "G1"],
                                    ["G2", "associated", "G3"]]
    assert [row[:2] for row in table(export("beeline"))[1:]] == [
        ["G2", "G1"], ["G3", "G1"], ["G2", "G3"], ["G3", "G2"]]
    assert export("dot").read_text().count("dir=forward") == 2


def test_another_tools_list_keeps_the_direction_of_its_lines():
    write_rows("genie3.tsv", [("B", "A", 0.5), ("A", "B", 0.25), ("A", "C", 0.125)])
    assert export("dream", source="genie3.tsv").read_text() == Path("genie3.tsv").read_text()


def test_spreadsheet_formulas_stay_text(awkward):
    assert "'=1+1," in export("scenic").read_text() and "\n=" not in export("scenic").read_text()


def test_refusals_leave_an_earlier_output_alone():
    Path("out").write_text("earlier")
    write_result("net.h5", np.ones((3, 3)), ["a\tb", "bell\a", "c"])
    assert "0x09" in refusal("export", "net.h5", "--format", "sif", "-o", "out")
    assert "0x07" in refusal("export", "net.h5", "--format", "graphml", "-o", "out")
    assert "--format is missing" in refusal("export", "net.h5", "-o", "out", status=2)
    assert "replace an input" in refusal("export", "net.h5", "--format", "dot", "-o", "net.h5", status=2)
    assert Path("out").read_text() == "earlier"
