"""The command line, and what becomes of outputs."""
import fcntl
import os
import resource
from pathlib import Path

import pytest
from support.inference import assert_same_result, datasets, related_genes
from support.interrupt import start
from support.program import grapnel, refusal
from support.tables import write_expression


@pytest.fixture
def data():
    return write_expression("data.tsv", related_genes(60, 20, 1))


def test_every_command_has_help_with_examples():
    listed = grapnel("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = [line.split()[0] for line in listed.splitlines()]
    assert {"prepare", "mim", "infer", "validate", "info"} <= set(commands)
    for command in commands:
        assert f"grapnel {command} " in grapnel(command, "--help").stdout.split("Examples:")[1]
    assert grapnel("--version").stdout.startswith("grapnel 0.")


@pytest.mark.parametrize("words, cause", [
    (["--eps", "0.1"], "--eps has no effect with --method auto"),
    (["--disc", "equalwidth"], "--disc has no effect with --estimator auto"),
    (["--estimator", "pearson", "--bins", "5"], "--bins has no effect"),
    (["--estimator", "mm", "--disc", "none", "--bins", "5"], "with --disc none"),
    (["--metod", "clr"], "did you mean --method?"),
    (["--method", "best"], "must be one of clr|"),
    (["--bins", "2"], "3 to 256"),
    (["--bins", "4.5"], "a whole number"),
    (["--top", "0"], "at least 1 or all"),
    (["--seed", "99999999999999999999"], "a whole number"),
    (["--memory", "2"], "such as 500M"),
    (["--bins", "5", "--bins", "6"], "twice"),
    (["--bins"], "needs a value"),
    (["--mim", "data.tsv"], "either DATA or --mim"),
    (["more.tsv"], "too many inputs")])
def test_bad_usage(data, words, cause):
    assert cause in refusal("infer", data, "-o", "net.tsv", *words, status=2)
    assert os.listdir() == ["data.tsv"]


def test_quiet_prints_nothing_and_a_dash_is_stdout(data):
    done = grapnel("infer", data, "--method", "aracne", "--quiet", "-o", "-")
    assert done.stderr == "" and done.stdout.startswith("source\ttarget\tscore\t")


def test_an_input_is_never_replaced(data):
    os.symlink(data, "link.tsv")
    before = Path(data).read_bytes()
    assert "would replace an input" in refusal("infer", data, "-o", "link.tsv", status=2)
    assert Path(data).read_bytes() == before


@pytest.mark.parametrize("ranks", [None, 2])
def test_standard_input_is_an_input_too(data, ranks):
    before = Path(data).read_bytes()
    with open(data) as stdin:
        assert "would replace an input" in refusal("infer", "-", "-o", data, status=2, stdin=stdin, ranks=ranks)
    assert Path(data).read_bytes() == before


@pytest.mark.parametrize("given", ["cells", "cells/matrix.mtx"])
def test_so_are_the_files_beside_a_matrix(given):
    Path("cells").mkdir()
    files = {"matrix.mtx": "%%MatrixMarket matrix coordinate integer general\n1 1 1\n1 1 1\n",
             "features.tsv": "ENSG1\tTP53\n", "barcodes.tsv": "AAAC\n"}
    for name, text in files.items():
        Path("cells", name).write_text(text)
    for name in files:
        assert "would replace an input" in refusal("infer", given, "-o", f"cells/{name}", status=2)
    assert {path.name: path.read_text() for path in Path("cells").iterdir()} == files


def test_only_a_killed_job_s_partial_file_is_taken_over(data):
    before = Path(data).read_bytes()
    Path("net.tsv.partial").write_bytes(before)
    grapnel("infer", data, "-o", "net.tsv")
    Path("net.tsv.partial.lock").touch()
    grapnel("infer", "net.tsv.partial", "-o", "net.tsv")
    Path("net.tsv.partial.lock").write_text("1")
    Path("net.tsv.partial1").write_text("half")
    grapnel("infer", data, "-o", "net.tsv")
    assert Path("net.tsv.partial").read_bytes() == before
    assert sorted(os.listdir()) == ["data.tsv", "net.tsv", "net.tsv.partial"]


@pytest.mark.parametrize("name", ["net.tsv", "net.h5"])
def test_a_failed_write_leaves_the_earlier_result(name):
    data = write_expression("data.tsv", related_genes(1500, 8, 1))
    Path(name).write_text("earlier")
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6 << 20, 6 << 20))
    assert f"{name}: cannot write" in refusal("infer", data, "-o", name, preexec_fn=limit)
    assert Path(name).read_text() == "earlier" and sorted(os.listdir()) == ["data.tsv", name]


def test_two_jobs_cannot_share_an_output(data):
    with open("net.tsv.partial.lock", "w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "another job" in refusal("infer", data, "-o", "net.tsv")
    grapnel("infer", data, "-o", "net.tsv")
    assert sorted(os.listdir()) == ["data.tsv", "net.tsv"]


def test_the_file_being_written_is_not_locked(data):
    """On NFS, such a lock would block MPI-IO's own."""
    os.mkfifo("pipe.tsv")
    job = start("mim", "pipe.tsv", "-o", "mim.h5", ranks=2)
    with open("pipe.tsv", "w") as pipe:
        with open("mim.h5.partial", "r+") as partial:
            fcntl.flock(partial, fcntl.LOCK_EX | fcntl.LOCK_NB)
        assert "another job" in refusal("mim", data, "-o", "mim.h5")
        pipe.write(Path(data).read_text())
    job.communicate()
    assert job.returncode == 0


@pytest.mark.parametrize("folder", ["run 12:30", "a" * 150 + "/" + "b" * 150])
def test_ranks_write_to_paths_that_mpi_io_cannot_take(data, folder):
    os.makedirs(folder)
    grapnel("mim", data, "-o", "plain.h5")
    grapnel("mim", data, "-o", f"{folder}/mim.h5", ranks=3)
    assert datasets("plain.h5")["mim"].any()
    assert_same_result("plain.h5", f"{folder}/mim.h5")


def test_separate_copies_from_another_launcher_are_explained(data):
    message = refusal("infer", data, "-o", "net.tsv", status=2, env={"PMI_SIZE": "4", "PMI_RANK": "0"})
    assert grapnel("infer", data, "-o", "net.tsv", status=2, env={"PMI_SIZE": "4", "PMI_RANK": "1"}).stderr == ""
    assert "4 copies" in message


def test_a_command_typed_in_an_interactive_step_runs_alone(data):
    step = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0", "SLURM_NODELIST": "node1"}
    assert "4 copies" in refusal("infer", data, "-o", "net.tsv", status=2, env=step, start_new_session=True)
    grapnel("infer", data, "-o", "net.tsv", env={**step, "SLURM_PTY_PORT": "4000"}, start_new_session=True)
    terminal = os.ttyname(os.openpty()[1])
    grapnel("infer", data, "-o", "net.tsv", env={**step, "PMIX_RANK": "0", "PMIX_NAMESPACE": "slurm.pmix.1.0"},
            start_new_session=True, preexec_fn=lambda: os.open(terminal, os.O_RDWR))


def test_ranks_share_memory_whatever_component_the_site_chose(data):
    grapnel("infer", data, "-o", "net.tsv", ranks=2, env={"OMPI_MCA_osc": "ucx"})


@pytest.mark.parametrize("limit", [{"SLURM_MEM_PER_NODE": "200"},
                                   {"SLURM_MEM_PER_CPU": "100", "SLURM_CPUS_ON_NODE": "2"}])
def test_the_memory_that_slurm_gave_is_kept_to(limit):
    data = write_expression("data.tsv", related_genes(12000, 12, 1))
    assert "MB is available" in refusal("infer", data, "--method", "aracne", "-o", "net.tsv", env=limit)


def test_lone_processes_need_no_session_folder(data):
    grapnel("infer", data, "-o", "net.tsv", env={"TMPDIR": "/dev/null"})
