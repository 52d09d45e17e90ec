"""The MI engine under mpirun: the same bits on any rank count, and one message for any failure."""
import gzip
import os
from pathlib import Path

import numpy as np
import pytest
from support.inference import assert_same_result, related_genes, write_gappy
from support.program import grapnel, refusal
from support.tables import write_expression


@pytest.mark.parametrize("name, options", [
    ("net.tsv", ["infer", "--top", 9000]),
    ("net.h5", ["infer", "--estimator", "shrink", "--method", "aracne"]),
    ("net.h5", ["infer", "--method", "relevance", "--regulators", "tfs.txt"]),
    ("net.h5", ["infer", "--estimator", "spearman", "--method", "mrnet", "--regulators", "tfs.txt"]),
    ("net.tsv", ["infer", "--estimator", "kendall", "--method", "mrnetb", "--top-variable", 200]),
    ("mim.h5", ["mim", "--estimator", "pearson"]),
    ("mim.tsv", ["mim", "--estimator", "mm"])])
def test_same_bits(name, options):
    data = write_gappy(640, 20, 5)
    grapnel(*options, data, "-o", "one_" + name)
    for ranks in [2, 3, 7]:
        grapnel(*options, data, "-o", name, ranks=ranks)
        assert_same_result(name, "one_" + name)


@pytest.mark.parametrize("method", ["clr", "mrnet"])
def test_more_ranks_than_genes(method):
    data = write_expression("data.tsv", related_genes(4, 30, 2))
    grapnel("infer", data, "--method", method, "-o", "one.h5")
    grapnel("infer", data, "--method", method, "-o", "many.h5", ranks=7)
    assert_same_result("one.h5", "many.h5")


def edited(old, new):
    return lambda text: text.replace(old, new, 1).encode()


@pytest.mark.parametrize("edit, options, cause", [
    (edited("G2\t", "G2\t1.5\t"), [], "line 4"),
    (edited("G2\t", "G2\tx"), [], "line 4"),
    (lambda text: (text + "G99" + "\tInf" * 20 + "\n").encode(), [], "line 32"),
    (edited("G2\t", "G1\t"), [], "G1"),
    (lambda text: b"gene\ts0\ts1\nA\t1.5\t2.5\nB\t0.5\t0.1\nC\t0.3\t0.7\n", [], "sample"),
    (lambda text: b"", [], "empty"),
    (lambda text: gzip.compress(text.encode())[:-200], [], "data.tsv"),
    (str.encode, ["--regulators", "tfs.txt"], "tfs.txt"),
    (str.encode, ["--method", "aracne", "--memory", "1M"], "of memory")])
def test_bad_input_gets_one_message_and_no_rank_hangs(edit, options, cause):
    data = Path(write_expression("data.tsv", related_genes(30, 20, 3)))
    data.write_bytes(edit(data.read_text()))
    Path("tfs.txt").write_text("TP53\nMYC\n")
    assert cause in refusal("infer", data, *options, "-o", "net.tsv", ranks=3, timeout=60)
    assert sorted(os.listdir()) == ["data.tsv", "tfs.txt"]


def test_unwritable_output_is_found_before_the_input_is_read():
    assert "no/net.tsv: cannot write" in refusal("infer", "absent.tsv", "-o", "no/net.tsv", ranks=2)
