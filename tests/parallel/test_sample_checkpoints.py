"""A stopped `sample` goes on to the bits of an unbroken one, and score tables can be shared."""
import os
import tarfile
from pathlib import Path

import numpy as np
import pytest

from support.interrupt import stop_at
from support.posterior import (assert_same_posterior, draw_correlated, draw_gaussian, draw_levels, read_posterior,
                               sample, write_pairs)
from support.program import grapnel, refusal
from support.tables import write_expression


def with_gaps(values):
    return np.where(np.random.default_rng(1).random(values.shape) < 0.05, np.nan, values)


def stop(data, *args):
    Path("posterior.h5").write_text("earlier")
    stop_at("posterior.h5.checkpoint/chains-*", "sample", data, *args, "--checkpoint-every", 0,
            "-o", "posterior.h5", ranks=2)
    assert Path("posterior.h5").read_text() == "earlier"


@pytest.mark.parametrize("values, args", [
    (draw_levels(6, 60, 1), ["--tolerance", 0.05]),
    (draw_gaussian(22, 60, 1)[0], ["--regulators", "first.txt", "--iterations", 100]),
    (draw_correlated(22, 300, 2), ["--max-parents", 2, "--iterations", 200]),
    (with_gaps(draw_levels(6, 60, 1)), ["--missing-proposal", "history", "--burn-in", 0,
                                        "--temperatures", "1,1,2", "--iterations", 900]),
    (with_gaps(draw_gaussian(70, 30, 1)[0]), ["--candidates", 5, "--iterations", 64]),
    (draw_levels(6, 60, 1), ["--sampler", "population", "--iterations", 900, "--thin", 7])])
def test_a_stopped_run_goes_on_to_the_same_bits_on_other_ranks(values, args):
    data = write_expression("data.tsv", values)
    Path("first.txt").write_text("".join(f"G{v}\n" for v in range(6)))
    stop(data, *args)
    resumed = sample(data, *args, "--resume", ranks=5)
    whole = sample(data, *args, "--resume", "--replicas", resumed["attrs"]["replicas"], output="whole.h5")
    assert resumed["attrs"]["resumed_from"] > 0 == whole["attrs"]["resumed_from"]
    assert resumed["attrs"]["replicas"] == (1 if "--temperatures" in args else 4)
    assert_same_posterior(resumed, whole)
    assert sorted(os.listdir()) == ["data.tsv", "first.txt", "posterior.h5", "whole.h5"]


def test_another_job_or_a_damaged_checkpoint_is_refused():
    args = [write_expression("data.tsv", draw_levels(6, 60, 1)), "--forbid", write_pairs("no.tsv", [("G0", "G1")])]
    stop(*args)
    again = ["sample", *args, "--resume", "-o", "posterior.h5"]
    assert "seed" in refusal(*again, "--seed", 2)
    write_pairs("no.tsv", [("G0", "G2")])
    assert "checkpoint" in refusal(*again)
    write_pairs("no.tsv", [("G0", "G1")])
    image = next(Path("posterior.h5.checkpoint").glob("chains-*"))
    image.write_bytes(image.read_bytes()[:-100])
    assert "damaged" in refusal(*again)


def test_a_cached_table_is_used_only_for_the_same_scores():
    args = [write_expression("data.tsv", draw_levels(6, 60, 1)), "--iterations", 50, "--cache", "cache"]
    first, second = sample(*args), sample(*args)
    assert "blocks are in" not in first["stderr"] and "6 of 6 blocks are in" in second["stderr"]
    assert_same_posterior(first, second)
    assert "blocks are in" in sample(*args, "--seed", 2)["stderr"]
    for change in ["--prior", "uniform"], ["--ess", 2], ["--max-parents", 2], ["--prune", 0]:
        assert "blocks are in" not in sample(*args, *change)["stderr"]


def resume_from_0_1_0(case, *args):
    """Each case holds a checkpoint and the unbroken run's result, both by that release."""
    with tarfile.open(Path(__file__).parents[1] / "reference/format1/sample.tar.xz") as stored:
        stored.extractall()
    resumed = sample(f"{case}/data.tsv", "--kernel", "portable", "--tolerance", 0.05, "--thin", 500, "--resume", *args,
                     output=f"{case}/posterior.h5")
    assert resumed["attrs"]["resumed_from"] > 0 and resumed["attrs"]["max_parents"] == 3
    grapnel("export", f"{case}/whole.h5", "--format", "graphml", "-o", "old.graphml")
    assert "<edge " in Path("old.graphml").read_text()
    return resumed, read_posterior(f"{case}/whole.h5")


def test_a_run_that_0_1_0_began_ends_as_0_1_0_ended_it():
    resumed, whole = resume_from_0_1_0("values")
    for name in whole.keys() - {"attrs", "notes", "warnings"}:
        assert np.ravel(resumed[name]).tolist() == pytest.approx(np.ravel(whole[name]).tolist(), abs=1e-9), name


@pytest.mark.parametrize("case, args", [("gaps", []), ("candidates", ["--candidates", 4, "--iterations", 600])])
def test_with_missing_cells_it_keeps_its_past_and_goes_on_by_other_moves(case, args):
    resumed, whole = resume_from_0_1_0(case, *args)
    both, ours, theirs = np.intersect1d(resumed["trace/iteration"], whole["trace/iteration"], return_indices=True)
    past = both <= resumed["attrs"]["resumed_from"]
    assert past.any()
    assert resumed["trace/log_score"][:, ours[past]] == pytest.approx(whole["trace/log_score"][:, theirs[past]], abs=1e-9)
    assert np.array_equal(resumed.get("candidates"), whole.get("candidates"))
    spread = np.hypot(resumed["mc_error"], whole["mc_error"])
    assert (abs(resumed["network"] - whole["network"]) <= 4 * spread + 0.005).all()
