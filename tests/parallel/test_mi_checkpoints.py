"""Stopping and resuming `mim` and `infer`."""
import os
import resource
import shutil
from pathlib import Path

import h5py
import pytest
from support.inference import assert_same_result, related_genes
from support.interrupt import stop_at
from support.program import grapnel, refusal
from support.tables import write_expression

OFTEN = ["--checkpoint-every", 0]


@pytest.mark.parametrize("stage, name, shape, options", [
    ("tiles", "out.h5", (1500, 40), ["mim"]),
    ("tiles", "out.h5", (2600, 8), ["mim", "--memory", "86M"]),
    ("selection", "out.h5", (900, 20), ["infer", "--method", "mrnet"]),
    ("background", "out.tsv", (2600, 8), ["infer", "--top", 999, "--memory", "75M"]),
    ("edges", "out.tsv", (2600, 8), ["infer", "--top", 999, "--memory", "75M"]),
    ("rounds", "out.h5", (200, 30), ["infer", "--method", "aracne", "--bootstraps", 60]),
    ("tiles", "out.h5", (1500, 40), ["infer", "--method", "pcor"]),
    ("hubs", "out.h5", (150, 60), ["infer", "--method", "consensus"]),
    ("parents", "out.h5", (150, 60), ["infer", "--method", "consensus"]),
    ("rounds", "out.h5", (30, 30), ["infer", "--method", "consensus", "--bootstraps", 12])])
def test_a_stopped_job_goes_on_to_the_same_bits_on_other_ranks(stage, name, shape, options):
    options = [*options, write_expression("data.tsv", related_genes(*shape, 1))]
    grapnel(*options, "--resume", "-o", "whole_" + name)
    Path(name).write_text("earlier")
    stop_at(f"{name}.checkpoint/{stage}-*", *options, *OFTEN, "-o", name, ranks=2)
    assert Path(name).read_text() == "earlier"
    stderr = grapnel(*options, "--resume", "-o", name, ranks=2 if "--memory" in options else 3).stderr
    assert "blocks are in" in stderr or "going on after" in stderr
    if name.endswith(".h5"):
        assert_same_result(name, "whole_" + name)
        assert h5py.File(name).attrs["resumed_from"] > 0 == h5py.File("whole_" + name).attrs["resumed_from"]
    else:
        assert Path(name).read_bytes() == Path("whole_" + name).read_bytes()
    assert sorted(os.listdir()) == ["data.tsv", name, "whole_" + name]


@pytest.fixture
def stopped():
    options = ["infer", write_expression("data.tsv", related_genes(1500, 40, 2)), "--top", 99, "-o", "net.tsv"]
    grapnel(*options)
    stop_at("net.tsv.checkpoint/tiles-*", *options, *OFTEN)
    earlier = Path("net.tsv").read_bytes()
    yield options
    assert Path("net.tsv").read_bytes() == earlier


def journal():
    return next(Path("net.tsv.checkpoint").glob("tiles-*"))


def test_a_record_cut_short_is_redone(stopped):
    os.truncate(journal(), journal().stat().st_size - 10)
    grapnel(*stopped, "--resume")


@pytest.mark.parametrize("at", [3, 1000])
def test_damage_is_named(stopped, at):
    data = bytearray(journal().read_bytes())
    data[at] ^= 1
    journal().write_bytes(data)
    assert "damaged" in refusal(*stopped, "--resume", ranks=2)


def test_changes_are_named(stopped):
    assert "bins 10, and this job has 7" in refusal(*stopped, "--resume", "--bins", 7)
    shutil.copy("data.tsv", "kept.tsv")
    write_expression("data.tsv", related_genes(1500, 40, 3))
    assert "input file has changed" in refusal(*stopped, "--resume")
    shutil.copy("kept.tsv", "data.tsv")
    assert "starting afresh" in grapnel(*stopped).stderr


def test_a_full_disk_is_named_and_the_checkpoint_survives(stopped):
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300000, 300000))
    assert "cannot write the checkpoint" in refusal(*stopped, "--resume", *OFTEN, preexec_fn=limit)
    assert "blocks are in" in grapnel(*stopped, "--resume").stderr


def test_a_fresh_start_is_not_mixed_with_an_earlier_one():
    options = ["infer", write_expression("data.tsv", related_genes(2600, 8, 4)), "--method", "clr", "--top", 999,
               "-o", "net.tsv"]
    grapnel(*options)
    whole = Path("net.tsv").read_bytes()
    stop_at("net.tsv.checkpoint/background-*", *options, *OFTEN, "--memory", "43M")
    earlier = {path.name.split("-")[1] for path in Path("net.tsv.checkpoint").glob("background-*")}
    stop_at("net.tsv.checkpoint/background-*-1", *options, *OFTEN, "--memory", "75M", ranks=2)
    assert {path.name.split("-")[1] for path in Path("net.tsv.checkpoint").glob("background-*")} - earlier
    assert "blocks are in" in grapnel(*options, "--resume", "--memory", "43M").stderr
    assert Path("net.tsv").read_bytes() == whole
