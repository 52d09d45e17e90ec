"""What goes into the page. test_page.py uses it in browsers."""
import base64
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

from support.networks import chain_records, gene_names, random_scores, strings, write_result, write_rows
from support.program import grapnel


def data_of(path):
    return json.loads(re.search('type="application/json">(.*?)</script>', Path(path).read_text())[1])


def unpacked(text, kind):
    return np.frombuffer(base64.b64decode(text + "=="), kind)


@pytest.mark.parametrize("copies, name_length", [(1, 5), (1, 1500), (40, 50)])
def test_the_page_stays_under_5_mb(copies, name_length):
    rng = np.random.default_rng(6)
    names = [f"{i}".ljust(name_length, "<") for i in range(700)]
    scores = random_scores(rng, 700, False)
    write_result("net.h5", scores, names, True, command="infer", warnings=strings(*["<" * 900] * 30),
                 q_value=scores, **chain_records(rng, 8, 1024, 5000))
    write_rows("truth.tsv", zip(names, names[1:]))
    grapnel("report", *["net.h5"] * copies, "--truth", "truth.tsv", "-o", "report.html")
    assert os.path.getsize("report.html") < 5e6
    data = data_of("report.html")
    results = data["results"]
    assert len(results) == copies and len(data["curves"]) == 2
    assert all(result["cut"] and result["warnings"] and result["ranked"] > 0 for result in results)
    best = unpacked(results[0]["edges"]["score"], "<f4")[:results[0]["ranked"]]
    assert np.array_equal(best, np.sort(np.triu(np.maximum(scores, scores.T)).ravel())[::-1][:len(best)])


@pytest.mark.parametrize("command", [["sample", "--iterations", 200], ["infer", "--method", "clr", "--fdr", 0.5]])
def test_an_edge_list_shows_as_its_result_does(command):
    grapnel("simulate", "--genes", 10, "--samples", 60, "-o", "sim")
    for output in "net.h5", "net.tsv":
        grapnel(command[0], "sim/expression.tsv", *command[1:], "-o", output)
    grapnel("report", "net.h5", "net.tsv", "-o", "report.html")
    data = data_of("report.html")

    def values(result, column):
        ends = zip(*(unpacked(result["edges"][end], "<u2") for end in ("source", "target")))
        packed = {**result["edges"], **result["columns"]}[column]
        return dict(zip(map(frozenset, ends), np.nan_to_num(unpacked(packed, "u1" if column == "tag" else "<f4"))))

    stored, listed = data["results"]
    for column in "score", "tag", *(["forward", "reverse", "mc_error"] if command[0] == "sample" else ["q_value"]):
        assert values(listed, column) == pytest.approx(values(stored, column)) and len(values(listed, column)) > 3


def test_every_gene_keeps_its_best_edges():
    rng, names = np.random.default_rng(7), gene_names(500)
    strength = np.linspace(0.01, 1, 500)
    scores = np.float32(random_scores(rng, 500, False, zeros=0) * np.outer(strength, strength))
    grapnel("report", write_result("net.h5", scores, directed=True, command="infer"), "-o", "report.html")
    data = data_of("report.html")
    result, pairs = data["results"][0], np.maximum(scores, scores.T)
    source, target = (unpacked(result["edges"][end], "<u2") for end in ("source", "target"))
    assert data["names"] == names and (result["ranked"], result["perGene"]) == (50000, 10)
    assert np.array_equal(unpacked(result["edges"]["score"], "<f4"), scores[source, target])
    assert np.array_equal(unpacked(result["columns"]["reverse"], "<f4"), scores[target, source])
    assert np.array_equal(unpacked(result["edges"]["tag"], "u1") > 0, scores[source, target] >= 4 * scores[target, source])
    held = {frozenset(pair) for pair in zip(source, target)}
    assert len(held) == len(source) > 50000
    assert all({gene, other} in held for gene in range(500) for other in np.argsort(-pairs[gene])[:10])
