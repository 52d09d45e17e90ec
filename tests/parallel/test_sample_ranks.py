"""`sample` gives the same bits on any number of ranks."""
import numpy as np

from support.posterior import assert_same_posterior, draw_gaussian, draw_levels, sample
from support.program import refusal
from support.tables import write_expression


def assert_same_on(rank_counts, data, *args):
    alone = sample(data, *args)
    for ranks in rank_counts:
        assert_same_posterior(sample(data, *args, ranks=ranks), alone)


def test_a_given_ladder():
    data = write_expression("data.tsv", draw_levels(7, 100, seed=1))
    assert_same_on([2, 5, 10], data, "--seed", 7, "--replicas", 2, "--temperatures", "1,1,3,9,30",
                   "--iterations", 400)


def test_an_adapted_ladder_and_length():
    for values in draw_gaussian(6, 40, seed=1)[0], draw_levels(6, 40, seed=1):
        assert_same_on([3], write_expression("data.tsv", values), "--replicas", 2, "--tolerance", 0.1)


def test_more_ranks_shorten_the_run():
    data = write_expression("data.tsv", draw_levels(6, 60, seed=2))
    few, many = (sample(data, "--temperatures", 1, ranks=ranks) for ranks in (2, 8))
    assert many["attrs"]["replicas"] == 8
    assert many["convergence/iterations"] < few["convergence/iterations"] / 2


def test_the_cap_and_errors_are_told_once():
    data = write_expression("data.tsv", draw_levels(6, 60, seed=2))
    assert sample(data, "--max-iterations", 40, ranks=3, status=3)["stderr"].count("NOT CONVERGED") == 1
    flat = write_expression("flat.tsv", np.ones((4, 20)))
    assert "vary" in refusal("sample", flat, "-o", "out.h5", ranks=3)


def test_kernels_agree():
    data = write_expression("data.tsv", draw_levels(12, 60, seed=3))
    best, other = (sample(data, "--iterations", 200, *args) for args in ([], ["--kernel", "portable"]))
    assert np.array_equal(best["network"], other["network"])


def test_missing_cells_and_candidates():
    for values in draw_levels(5, 40, seed=1), draw_gaussian(70, 30, seed=1)[0]:
        values[np.random.default_rng(1).random(values.shape) < 0.05] = np.nan
        assert_same_on([3], write_expression("data.tsv", values), "--replicas", 2, "--candidates", 6,
                       "--temperatures", "1,1.01", "--swap-every", 1, "--iterations", 100)
