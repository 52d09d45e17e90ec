"""Without a launcher the program uses threads, which give the bits that one core gives.

These tests also run under ThreadSanitizer, so they are small and reach every command that shares work.
"""
import os

import h5py
import numpy as np
import pytest
import scipy.sparse
from support.inference import all_datasets, assert_same_result, related_genes, write_gappy
from support.inputs import write_h5ad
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
    data = write_gappy(300, 80, 15)
    grapnel(*options, data, "-o", "one_" + name, "--threads", 1)
    grapnel(*options, data, "-o", name, "--threads", 3)
    assert_same_result(name, "one_" + name)


def many_cells(count):
    """One cell is empty, one repeats, and one gene is nearly absent."""
    random = np.random.default_rng(3)
    counts = random.poisson(np.outer(random.gamma(2, 0.14, 150), random.uniform(0.5, 1.5, count)))
    counts[:, 8000] = counts[:, 11]
    counts[3, :-1] = counts[:, 5] = 0
    return counts, [f"G{i}" for i in range(150)]


@pytest.mark.parametrize("form, kind, storage", [
    ("csr", "f4", {"compression": "gzip", "compression_opts": 1, "shuffle": True, "chunks": (30000,)}),
    ("csc", "u2", {"compression": "lzf"}),
    ("dense", "f4", {"compression": "lzf", "chunks": (700, 64)})])
def test_threads_read_the_stored_values(form, kind, storage):
    counts, genes = many_cells(31000)  # More than one batch.
    path = write_h5ad("cells.h5ad", counts.astype(kind), genes, form, **storage)
    grapnel("prepare", path, "--transform", "none", "--where", "sample!=s7", "--exclude", "G2", "--threads", 3,
            "-o", "out.h5")
    stored = all_datasets("out.h5")
    found = scipy.sparse.csr_matrix(tuple(stored[f"expression/{part}"] for part in ("data", "indices", "indptr")))
    assert np.array_equal(found.toarray(), np.delete(np.delete(counts, 7, axis=1), 2, axis=0))


@pytest.mark.parametrize("logged, options", [
    (False, ["--top-variable", 60]), (True, []), (False, ["--transform", "scale"])])
def test_threads_prepare_alike(logged, options):
    counts, genes = many_cells(9000)
    path = write_h5ad("cells.h5ad", np.log1p(1e4 * counts / (1 + counts.sum(axis=0))) if logged else counts, genes)
    said = [grapnel("prepare", path, *options, "--threads", n, "-o", f"{n}.h5").stderr.replace(f"{n}.h5", "")
            for n in (1, 3)]
    assert said[0] == said[1] and "s5" in said[1]
    assert_same_result("3.h5", "1.h5")
    with h5py.File("1.h5") as one, h5py.File("3.h5") as three:
        assert one.attrs["input_hash"] == three.attrs["input_hash"]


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
