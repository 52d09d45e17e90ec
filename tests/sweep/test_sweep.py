"""What a sweep computes, skips and shares."""
import fcntl
import json
import os
import shutil
import signal
import statistics
import time
from pathlib import Path

import h5py
import pytest
from support.interrupt import start
from support.program import grapnel, refusal
from support.sweeps import (all_bits, attribute, bits, redone, rows, simulate, stamps, write_sweep)

METHODS = {"method": ["clr", "aracne", "mrnet"], "estimator": ["mm", "bspline"]}
CIRCUIT = {"topology": "circuit", "model": "discrete", "samples": 40}


def took_from_cache(path):
    with h5py.File(path) as result:
        return any(b"blocks are in" in note for note in result["notes"])


def test_each_run_is_its_own_command():
    source = simulate()
    grapnel("run", write_sweep(**source, options={"command": "infer"}, sweep=METHODS))
    summary = rows()
    assert [(row["method"], row["estimator"]) for row in summary] == [
        (method, estimator) for method in METHODS["method"] for estimator in METHODS["estimator"]]
    report = Path("out/report.html").read_text()
    for row in summary:
        grapnel("infer", source["data"], "--method", row["method"], "--estimator", row["estimator"],
                "-o", "alone.h5")
        assert bits("out/" + row["result"]) == bits("alone.h5")
        scores = json.loads(grapnel("validate", "alone.h5", "--truth", source["truth"], "--json").stdout)
        assert float(row["aupr"]) == pytest.approx(scores["aupr"], abs=1e-8)
        assert float(row["auroc"]) == pytest.approx(scores["auroc"], abs=1e-8)
        assert float(row["seconds"]) > 0 and row["result"][:-3] in report


def test_idle_options_are_dropped_and_equal_runs_merged():
    grapnel("run", write_sweep(**simulate(), sweep={
        "estimator": ["bspline", "mm", "mi.mm", "pearson"], "disc": ["equalwidth", "none"],
        "bins": [4, 6]}))
    assert [(row["estimator"], row["disc"], row["bins"]) for row in rows()] == [
        ("bspline", "NA", "4"), ("bspline", "NA", "6"), ("mm", "equalwidth", "4"),
        ("mm", "equalwidth", "6"), ("mm", "none", "NA"), ("pearson", "NA", "NA")]
    assert attribute("out/bspline_bins6.h5", "bins") == 6


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_shared_matrix_is_computed_once(ranks):
    grapnel("run", write_sweep(**simulate(), sweep=METHODS), ranks=ranks)
    for estimator in METHODS["estimator"]:
        assert sorted(map(took_from_cache, Path("out").glob(f"*_{estimator}.h5"))) == [False, True, True]
    assert not list(Path("out").rglob("tiles-*"))


def test_a_shared_score_table_is_computed_once():
    grapnel("run", write_sweep(simulate={**CIRCUIT, "seed": 1}, options={"command": "sample", "iterations": 50},
                               sweep={"sampler": ["mcmcmc", "structure"], "seed": [1, 2, 3]}), ranks=2)
    for sampler in "mcmcmc", "structure":
        assert sorted(map(took_from_cache, Path("out").glob(f"{sampler}*.h5"))) == [False, True, True]
    grapnel("sample", *Path("out").glob("simulated/*/expression.tsv"), "--iterations", 50, "--seed", 3,
            "-o", "alone.h5")
    assert bits("alone.h5") == bits("out/mcmcmc_seed3.h5")


def test_knockouts_reach_the_sampler():
    grapnel("run", write_sweep(simulate={**CIRCUIT, "knockouts": 10},
                               options={"command": "sample", "sampler": "exact"}))
    folder, = Path("out/simulated").iterdir()
    grapnel("sample", folder / "expression.tsv", "--sampler", "exact", "--interventions",
            folder / "interventions.tsv", "-o", "alone.h5")
    assert bits("alone.h5") == bits("out/sample.h5")
    assert "interventions" not in attribute("out/sample.h5", "config")


def test_of_the_methods_only_evidence_is_told_of_the_experiment():
    grapnel("run", write_sweep(simulate={**CIRCUIT, "knockouts": 10}, options={"command": "infer"},
                               sweep={"method": ["clr", "evidence"]}))
    folder, = Path("out/simulated").iterdir()
    grapnel("infer", folder / "expression.tsv", "--interventions", folder / "interventions.tsv", "-o", "alone.h5")
    assert bits("alone.h5") == bits("out/evidence.h5") != bits("out/clr.h5")


def test_bits_do_not_depend_on_ranks():
    write_sweep(simulate=CIRCUIT, options={"iterations": 200, "temperatures": [1, 3]},
                sweep={"command": ["sample", "infer"], "seed": [1, 2]})
    grapnel("run", "sweep.json")
    grapnel("run", "sweep.json", "-o", "spread", ranks=3)
    assert len(all_bits()) == 4 and all_bits("spread") == all_bits()
    assert {row["ranks"] for row in rows("spread/summary.tsv")} <= {"1", "2"}
    write_sweep(simulate=CIRCUIT, options={"command": "sample", "iterations": 200, "temperatures": "1,3"})
    grapnel("run", "sweep.json", "-o", "whole", ranks=3)
    assert rows("whole/summary.tsv")[0]["ranks"] == "3"
    assert bits("whole/sample.h5") == bits("out/sample_seed1.h5")


def test_only_what_changed_is_redone():
    first, second = simulate("a"), simulate("b", seed=2)
    parts = {"data": [{"name": "a", **first}, {"name": "b", **second}],
             "sweep": {"method": ["clr", "aracne"]}}
    assert len(redone(write_sweep(**parts))) == 4
    summary = rows()
    os.utime(first["data"])
    assert redone("sweep.json") == set() and rows() == summary

    before = os.stat(second["data"])
    text = Path(second["data"]).read_text()
    Path(second["data"]).write_text(text[:-2] + "01"[text[-2] == "0"] + "\n")
    os.utime(second["data"], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert redone("sweep.json") == {"b_clr.h5", "b_aracne.h5"}
    assert redone(write_sweep(**parts, options={"eps": 0.05})) == {"a_aracne.h5", "b_aracne.h5"}

    os.remove("out/a_clr.h5")
    shutil.copy("out/b_aracne.h5", "out/b_clr.h5")
    assert redone("sweep.json") == {"a_clr.h5", "b_clr.h5"}
    shutil.copy(second["truth"], first["truth"])
    assert redone("sweep.json") == set() and rows()[0]["aupr"] != summary[0]["aupr"]


def test_a_moved_sweep_stays_finished():
    os.mkdir("project")
    simulate("project/sim")
    grapnel("run", write_sweep("project/sweep.json", data="sim/expression.tsv"))
    shutil.copytree("project", "copy", copy_function=shutil.copy)
    assert "1 finished earlier, 0 to do" in grapnel("run", "copy/sweep.json").stderr


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_failed_run_leaves_the_others(ranks):
    source = simulate()
    Path("broken.tsv").write_text("gene\ta\tb\nG1\t1\n")
    write_sweep(data=["broken.tsv", source["data"], "absent.tsv"], truth=source["truth"])
    assert "2 of 3 runs failed" in refusal("run", "sweep.json", ranks=ranks)
    assert [row["status"] for row in rows()] == ["failed", "done", "failed"]
    assert "absent.tsv" in rows()[2]["error"] and rows()[2]["aupr"] == "NA"
    for name in "broken.tsv", "absent.tsv":
        shutil.copy(source["data"], name)
    assert redone("sweep.json") == {"broken.h5", "absent.h5"}


def test_a_bad_truth_fails_the_run_but_keeps_its_result():
    Path("other.tsv").write_text("X\tY\n")
    write_sweep(data=simulate()["data"], truth="other.tsv")
    refusal("run", "sweep.json")
    assert "no gene names match" in rows()[0]["error"]
    assert redone("sweep.json", "--truth", "sim/truth.tsv") == set() and float(rows()[0]["aupr"]) > 0


def test_a_run_that_does_not_converge_shows_in_the_status():
    write_sweep(simulate=CIRCUIT, options={"command": "sample", "max_iterations": 20, "tolerance": 1e-4})
    for _ in range(2):
        grapnel("run", "sweep.json", status=3)
        assert rows()[0]["status"] == "not converged" and rows()[0]["aupr"] != "NA"


def test_simulations_follow_the_seed_and_means_are_over_seeds():
    grapnel("run", write_sweep(simulate={"genes": 20, "samples": [30, 90]},
                               sweep={"seed": [5, 6, 7], "method": ["clr", "mrnet"]}))
    grapnel("infer", simulate(genes=20, samples=90, seed=6)["data"], "--method", "clr", "-o", "alone.h5")
    assert bits("out/samples90_seed6_clr.h5") == bits("alone.h5")
    means = rows("out/means.tsv")
    assert len(means) == 4
    for mean in means:
        values = [float(row["auroc"]) for row in rows()
                  if all(row[key] == mean[key] for key in ("method", "simulate_samples"))]
        assert int(mean["runs"]) == len(values) == 3
        assert float(mean["auroc_mean"]) == pytest.approx(statistics.mean(values))
        assert float(mean["auroc_sd"]) == pytest.approx(statistics.stdev(values), abs=1e-8)


def test_cases_override_options_and_names_stay_in_the_folder():
    grapnel("run", write_sweep(**simulate(), options={"method": "mrnet"}, sweep={"cases": [
        {"name": "=../x"}, {"name": "=..\tx", "method": "clr"}, {"method": "aracne"}]}))
    assert [attribute("out/" + row["result"], "method") for row in rows()] == ["mrnet", "clr", "aracne"]
    assert [row["case"] for row in rows()] == ["'=../x", "'=..\tx", "case3"] and len(stamps()) == 3


def test_other_commands():
    source = simulate()
    grapnel("infer", source["data"], "-o", "net.h5")
    grapnel("run", write_sweep(data="net.h5", truth=source["truth"], sweep={
        "command": ["export", "validate", "plot", "simulate"], "format": ["sif", "dream"],
        "figure": ["pr", "roc"]}))
    assert [row["result"] for row in rows()] == [
        "export_sif.txt", "export_dream.txt", "validate.tsv", "plot_pr.svg", "plot_roc.svg", "simulate"]
    assert Path("out/export_sif.txt").read_text() == grapnel(
        "export", "net.h5", "--format", "sif", "-o", "-").stdout


def test_dry_run_lists_and_writes_nothing():
    listed = grapnel("run", write_sweep(simulate={"genes": 20}, sweep=METHODS), "--dry-run").stdout
    assert listed.count("to do\t") == 6 and "method=mrnet estimator=mm" in listed
    assert "#SBATCH --mem=" in listed and os.listdir() == ["sweep.json"]


@pytest.mark.parametrize("first, step, count", [(0, 1, 2), (3, 2, 4)])
def test_array_tasks_share_the_runs(first, step, count):
    write_sweep(simulate={"genes": 20}, sweep=METHODS)
    shares = [redone("sweep.json", env={f"SLURM_ARRAY_TASK_{key}": str(value) for key, value in dict(
        ID=first + i * step, MIN=first, MAX=first + (count - 1) * step, STEP=step, COUNT=count).items()})
        for i in range(count)]
    assert all(shares) and sum(map(len, shares)) == len(set().union(*shares)) == 6
    assert {row["status"] for row in rows()} == {"done"} and Path("out/report.html").exists()
    assert "even range" in refusal("run", "sweep.json", status=2, env={
        "SLURM_ARRAY_TASK_ID": "1", "SLURM_ARRAY_TASK_MAX": "7", "SLURM_ARRAY_TASK_COUNT": "3"})


def test_two_jobs_cannot_share_a_folder():
    grapnel("run", write_sweep(**simulate()))
    with open("out/.sweep/~sweep.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        assert "another job" in refusal("run", "sweep.json")


def stop_when(path, *args):
    job = start("run", *args)
    while not list(Path().glob(path)) and job.poll() is None:
        time.sleep(0.001)
    job.send_signal(signal.SIGUSR1)
    job.communicate(timeout=120)
    return job.returncode


def test_a_stopped_sweep_resumes_to_the_same_bits():
    parts = {"simulate": {"genes": 1200, "samples": 60}, "sweep": {"method": ["clr", "relevance"]}}
    write_sweep(**parts)
    grapnel("run", "sweep.json", "-o", "unbroken")
    assert stop_when("out/.sweep/~cache/1/*", "sweep.json", "--checkpoint-every", 0) == 75
    assert rows()[-1]["status"] in ("pending", "stopped") and not Path("out/report.html").exists()
    shutil.copytree("out", "changed")
    grapnel("run", "sweep.json", "--resume", ranks=2)
    assert all_bits() == all_bits("unbroken") and took_from_cache("out/relevance.h5")
    assert not list(Path("out").glob("*.checkpoint"))
    grapnel("run", write_sweep(**parts, options={"bins": 5}), "--resume", "-o", "changed")
    assert attribute("changed/clr.h5", "bins") == 5


@pytest.mark.parametrize("ranks, args", [
    (None, ["infer", "--method", "aracne", "--eps", 0.1 + 0.2, "--regulators", "sim/regulators.txt"]),
    (None, ["mim", "--estimator", "mm", "--top-variable", 9]),
    (3, ["sample", "--top-variable", 6, "--iterations", 100, "--temperatures", 1, "--seed", 2**62 + 1])])
def test_a_result_gives_back_its_config(ranks, args):
    grapnel(*args, simulate()["data"], "-o", "first.h5", ranks=ranks)
    os.mkdir("elsewhere")
    Path("elsewhere/again.json").write_text(grapnel("run", "--config-of", "first.h5").stdout)
    grapnel("run", "elsewhere/again.json")
    again = f"elsewhere/results/again/{args[0]}.h5"
    assert bits(again) == bits("first.h5")
    assert attribute(again, "config") == attribute("first.h5", "config")


def test_a_simulated_result_gives_back_its_simulation():
    grapnel("run", write_sweep(simulate={"genes": 20, "noise": 0.4}, sweep={"seed": [9]}))
    config, expected = grapnel("run", "--config-of", "out/seed9.h5").stdout, bits("out/seed9.h5")
    shutil.rmtree("out")
    grapnel("run", "-", "-o", "again", input=config)
    assert bits("again/infer.h5") == expected
