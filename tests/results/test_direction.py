"""One rule gives direction to every kind of network. The figure and the page share it with these."""
import csv
import itertools
import xml.etree.ElementTree as xml
from pathlib import Path

import h5py
import numpy as np
import pytest

from support.networks import gene_names, plain_pairs, random_scores, write_result, write_rows
from support.program import grapnel

GRAPHML = "{http://graphml.graphdrawing.org/xmlns}"


def exported(source, *options):
    grapnel("export", source, *options, "-o", "out.graphml")
    edges = [(edge.get("source"), edge.get("target"), np.float32(edge[0].text), edge[2].text == "true")
             for edge in xml.parse("out.graphml").iter(GRAPHML + "edge")]
    assert [edge[2] for edge in edges] == sorted((edge[2] for edge in edges), reverse=True)
    return sorted(edges)


def write_list(scores, names):
    return write_rows("net.tsv", [("source", "target", "score", "directed"),
                                  *((names[i], names[j], scores[i, j], 1) for i, j in np.argwhere(scores))])


@pytest.mark.parametrize("command, regulators", itertools.product(["infer", "sample"], [None, range(0, 300, 3)]))
def test_a_stored_result_follows_the_definition(command, regulators):
    scores, names = random_scores(np.random.default_rng(1), 300, False, zeros=0.8), gene_names(300)
    write_result("net.h5", scores, directed=True, regulators=regulators and list(regulators), command=command)
    assert exported("net.h5") == sorted(plain_pairs(scores, names, command == "sample", regulators))


def test_a_direction_that_was_cut_is_not_taken_for_absent():
    scores, names = random_scores(np.random.default_rng(2), 30, False), gene_names(30)
    scores *= scores >= 0.2
    wanted = sorted(plain_pairs(scores, names, unlisted=scores[scores > 0].min()))
    assert 0 < sum(edge[3] for edge in wanted) < sum(edge[3] for edge in plain_pairs(scores, names))
    with h5py.File(write_result("net.h5", scores, directed=True, command="infer"), "a") as result:
        result.attrs["min_score"] = 0.2
    assert exported("net.h5") == wanted
    assert exported(write_list(scores, names)) == wanted


def test_a_list_of_one_way_edges_keeps_its_arrows():
    scores = np.triu(random_scores(np.random.default_rng(3), 8))
    assert all(edge[3] for edge in exported(write_list(scores, gene_names(8))))


def test_the_reverse_counts_even_below_the_cut():
    write_result("net.h5", [[0, 5.1, 8], [2.55, 0, 0], [2, 0, 0]], directed=True, command="infer")
    grapnel("export", "net.h5", "--min-score", 5, "-o", "out.sif")
    assert list(csv.reader(open("out.sif"), delimiter="\t")) == [["G1", "regulates", "G3"], ["G1", "associated", "G2"]]
    grapnel("export", "net.h5", "--min-score", 5, "-o", "out.dot")
    assert ["dir=none" in line for line in Path("out.dot").read_text().splitlines() if "->" in line] == [False, True]


def test_a_split_link_passes_as_a_whole():
    write_result("net.h5", [[0, 0.48], [0.47, 0]], directed=True)
    assert exported("net.h5", "--min-score", 0.9) == [("G1", "G2", pytest.approx(0.95), False)]
