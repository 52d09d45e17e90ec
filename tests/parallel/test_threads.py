"""Without a launcher the program uses threads, which give the bits that one core gives.

These tests also run under ThreadSanitizer, so they are small and reach every command that shares work.
"""
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from support.inference import assert_same_result, related_genes
from support.posterior import assert_same_posterior, draw_gaussian, sample
from support.program import grapnel, refusal
from support.tables import write_expression


@pytest.mark.parametrize("name, options", [
    ("net.tsv", ["infer", "--method", "clr", "--estimator", "pearson", "--fdr", 0.2, "--bootstraps", 2]),
    ("net.h5", ["infer", "--method", "mrnet", "--regulators", "tfs.txt", "--checkpoint-every", 0]),
    ("net.h5", ["infer", "--method", "pcor"]),
    ("net.tsv", ["infer", "--method", "consensus", "--regulators", "tfs.txt"]),
    ("mim.h5", ["mim", "--estimator", "mm"]),
    ("mim.tsv", ["mim", "--estimator", "spearman"]),
    ("data.h5", ["prepare", "--transform", "rank"])])
def test_same_bits(name, options):
    values = related_genes(300, 80, 1)
    values[::7, 3] = np.nan
    values[100] = 1
    data = write_expression("data.tsv", values)
    Path("tfs.txt").write_text("".join(f"G{gene}\n" for gene in range(0, 300, 15)))
    grapnel(*options, data, "-o", "one_" + name, "--threads", 1)
    grapnel(*options, data, "-o", name, "--threads", 3)
    if name.endswith(".h5"):
        assert_same_result(name, "one_" + name)
    else:
        assert Path(name).read_bytes() == Path("one_" + name).read_bytes()


def test_the_sampler_does_not_follow_the_thread_count():
    data = write_expression("data.tsv", draw_gaussian(6, 40, seed=1)[0])
    one, many = (sample(data, "--iterations", 200, "--threads", threads) for threads in (1, 5))
    assert_same_posterior(many, one)


def test_a_failure_on_threads_is_told_once():
    data = write_expression("data.tsv", np.ones((4, 20)))
    assert "constant" in refusal("infer", data, "--threads", 4, "-o", "net.tsv", timeout=60)


def test_how_many():
    data = write_expression("data.tsv", related_genes(5, 20, 1))

    def used(*options, **how):
        grapnel("mim", data, *options, "-o", "mim.h5", **how)
        with h5py.File("mim.h5") as result:
            return result.attrs["ranks"], result.attrs["threads"]

    assert used(env={"OMP_NUM_THREADS": "3"}) == (1, 3)
    assert used("--threads", 2, env={"OMP_NUM_THREADS": "3"}) == (1, 2)
    assert used("--memory", "100M", env={"OMP_NUM_THREADS": "3"}) == (1, 1)
    one_core = {min(os.sched_getaffinity(0))}
    assert used(env={"OMP_NUM_THREADS": ""}, preexec_fn=lambda: os.sched_setaffinity(0, one_core)) == (1, 1)
    assert used(ranks=1, env={"OMP_NUM_THREADS": "3"}) == (1, 1)
    assert used(ranks=2, env={"OMP_NUM_THREADS": "3"}) == (2, 1)
