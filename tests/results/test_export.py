import csv
import json
import shutil
import subprocess
import xml.etree.ElementTree as xml
from pathlib import Path

import numpy as np
import pytest

from support.inference import related_genes
from support.networks import AWKWARD, gene_names, random_scores, write_result, write_rows
from support.program import grapnel, refusal
from support.tables import write_expression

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
    ("decoupler", ",", ["source", "target", "weight", "mor"])])
def test_tables_hold_both_directions_in_rank_order(awkward, form, separator, header):
    rows = table(export(form), separator, quoting=csv.QUOTE_NONE if form == "viper" else 0)
    assert header is None or rows.pop(0) == header
    if form == "decoupler":
        assert [row.pop() for row in rows] == [row[2] for row in rows]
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
    assert edges_of(matrix, names) == {**kept, **{p[::-1]: kept[p] for p in kept if mutual(p)}}


def test_direction_is_shown_only_where_known():
    write_result("net.h5", [[0, 3, 2], [3, 0, 1], [2, 1, 0]], regulators=[1, 2])
    assert table(export("sif")) == [["G2", "regulates", "G1"], ["G3", "regulates", "G1"],
                                    ["G2", "associated", "G3"]]
    assert [row[:2] for row in table(export("beeline"))[1:]] == [
        ["G2", "G1"], ["G3", "G1"], ["G2", "G3"], ["G3", "G2"]]
    assert export("dot").read_text().count("dir=forward") == 2


def test_graphml_keeps_the_direction_that_regulators_give():
    write_result("net.h5", [[0, 3, 2], [3, 0, 1], [2, 1, 0]], regulators=[1, 2])
    graph = xml.parse(export("graphml")).find(GRAPHML + "graph")
    assert graph.get("edgedefault") == "directed"
    assert [(edge.get("source"), edge.get("target"), edge[2].text) for edge in graph.iter(GRAPHML + "edge")] == [
        ("G2", "G1", "true"), ("G3", "G1", "true"), ("G2", "G3", "false"), ("G3", "G2", "false")]


@pytest.mark.parametrize("command", [["infer", "--method", "clr", "--fdr", 0.5, "--bootstraps", 10],
                                     ["sample", "--sampler", "exact"]])
def test_a_result_exports_alike_from_text_and_hdf5(command):
    data = write_expression("data.tsv", related_genes(12, 60, 1))
    for name in "net.h5", "net.tsv":
        grapnel(command[0], data, *command[1:], "--regulators", write_rows("tfs", [["G7"], ["G1"], ["G4"]]), "-o", name)
    cuts = [["--top", 12]] + [["--max-q", 0.01], ["--min-support", 0.9]] * (command[0] == "infer")
    for form, cut in [(form, cuts[0]) for form in ("viper", "decoupler", "gmt", "beeline", "sif", "graphml")] + [
            ("dream", cut) for cut in cuts[1:]]:
        stored, text = (sorted(export(form, *cut, source=name).read_text().splitlines()) for name in ("net.h5", "net.tsv"))
        assert stored == text and stored
    assert {row[0] for row in table(export("viper", source="net.tsv"))} == {"G1", "G4", "G7"}


@pytest.mark.parametrize("seed", range(6))
def test_cuts_of_regulons_match_their_definition(seed):
    rng = np.random.default_rng(seed)
    names, scores = gene_names(40), random_scores(rng, 40, symmetric=False, levels=30)
    q, support = rng.random((2, 40, 40)).astype(np.float32)
    write_result("net.h5", scores, directed=True, q_value=q, support=support)
    per_target, top, around = [0, 8, 20][seed % 3], [1000, 70][seed % 2], names[:25]
    edges = edges_of(scores * (q <= 0.8) * (support >= 0.1), names)
    ranked = sorted((pair for pair in edges if set(pair) & set(around)), key=lambda pair: (-edges[pair], pair))
    best = lambda pairs, end, most: [p for i, p in enumerate(pairs) if sum(o[end] == p[end] for o in pairs[:i]) < most]
    ranked = best(best(ranked, 1, per_target or 99), 0, 6)[:top]
    ranked = [pair for pair in ranked if sum(other[0] == pair[0] for other in ranked) >= 3]
    options = ["--per-target", per_target or "all", "--per-regulator", 6, "--top", top, "--min-targets", 3,
               "--max-q", 0.8, "--min-support", 0.1, "--around", ",".join(around).lower()]
    assert [tuple(row[:2]) for row in table(export("dream", *options))] == ranked and ranked


def test_regulon_formats_cut_what_was_inferred_and_nothing_curated():
    rng = np.random.default_rng(2)
    names, scores = gene_names(60), random_scores(rng, 60, zeros=0)
    scores[0] = scores[:, 0] = scores[0] / 2
    signs = np.where(scores > 0.9, -1, 1)
    write_result("net.h5", scores, signs=signs, regulators=range(20))
    kept = scores[:20] >= np.sort(scores[:20], axis=0)[-3]
    kept &= kept.sum(axis=1, keepdims=True) >= 5
    assert "best 3 regulators" in grapnel("export", "net.h5", "-o", "sets.gmt").stderr
    assert {row[0]: set(row[2:]) for row in table("sets.gmt")} == {
        names[i]: set(np.array(names)[kept[i]]) for i in range(20) if kept[i].any()}
    header, *rows = table(export("pyviper"), ",")
    assert header == ["regulator", "target", "mor", "likelihood"]
    assert {(a, b): int(mor) * float(share) for a, b, mor, share in rows} == pytest.approx(
        edges_of((signs * scores)[:20] * kept / scores[:20].max(), names))
    assert "much alike" in grapnel("export", "net.h5", "--per-target", "all", "-o", "sets.gmt").stderr
    write_rows("curated.tsv", [("tf", "target", "mor"), *((tf, "A", -0.5) for tf in "ABCDE")])
    assert table(export("decoupler", source="curated.tsv"), ",")[1:] == [[tf, "A", "-0.5", "-0.5"] for tf in "ABCDE"]
    assert table(export("gmt", source="curated.tsv")) == [[tf, "regulon", "A"] for tf in "ABCDE"]


@pytest.mark.parametrize("form", ["scenic", "decoupler", "pyviper"])
def test_a_tsv_gets_tabs(awkward, form):
    grapnel("export", "net.h5", "--format", form, "--top", "all", "-o", "out.tsv")
    assert table("out.tsv") == table(export(form, "--top", "all"), ",")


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
    assert "has no q_value" in refusal("export", "net.h5", "--format", "dot", "--max-q", 0.1, "-o", "out")
    assert "no gene 'd'" in refusal("export", "net.h5", "--format", "dot", "--around", "c,d", "-o", "out")
    assert Path("out").read_text() == "earlier"


@pytest.mark.parametrize("regulators", [False, True])
def test_passing_over_weak_cells_loses_no_edge(regulators):
    """A matrix is read in strips, and sieved by what the earlier ones gave. A list is read whole."""
    data = write_expression("data.tsv", related_genes(150, 40, 5))
    Path("tfs.txt").write_text("".join(f"G{gene}\n" for gene in range(1, 150, 3)))
    for name in ("net.h5", "net.tsv"):
        grapnel("infer", data, *(["--regulators", "tfs.txt"] if regulators else []), "--top", "all", "-o", name)
    for form, *options in [("sif", "--top", 60), ("dream", "--per-target", 2), ("dream", "--per-regulator", 3),
                           ("sif", "--around", "G70,G140", "--per-target", 1), ("dream", "--min-score", 3)]:
        from_matrix = export(form, *options).read_text()
        assert from_matrix and from_matrix == export(form, *options, source="net.tsv").read_text()
