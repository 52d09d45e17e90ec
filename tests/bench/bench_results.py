"""Times simulate, validate, export, plot and report as users call them, on one core.

    PYTHONPATH=tests python3 tests/bench/bench_results.py [--minet]

--minet also times validate() of the R package minet. Exits 1 if a target is missed.
"""
import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time

from support.program import command_line, environment, grapnel

TRUTH = "--truth big/truth.tsv"
# Each command, and its target in seconds if it has one.
CASES = [
    ("simulate --genes 20000 --samples 1000 -o large", 10),
    ("simulate --genes 20000 --samples 1000 --model counts -o large", 10),
    ("simulate --genes 20000 --samples 1000 --model discrete -o large", 10),
    (f"validate big.h5 {TRUTH}", 5),
    (f"validate big.h5 {TRUTH} --directed", 5),
    (f"validate big.tsv {TRUTH}", 5),
    ("validate tiny.h5 --truth tiny/truth.tsv", 0.15),
    ("export big.h5 --format scenic -o out.csv", None),
    ("export big.h5 --format viper --per-target 10 -o out.txt", None),
    ("export big.h5 -o out.graphml", None),
    (f"plot pr big.h5 {TRUTH} -o out.svg", None),
    ("plot network big.h5 -o out.svg", None),
    (f"report big.h5 {TRUTH} -o out.html", None),
]

MINET = """net <- as.matrix(read.delim("mid.tsv", row.names = 1))
truth <- net * 0
truth[as.matrix(read.delim("mid/truth.tsv", header = FALSE))] <- 1
cat(system.time(minet::validate(net, pmax(truth, t(truth))))[["elapsed"]])"""


def measure(command):
    """The median seconds of three runs, and the peak megabytes."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        child = subprocess.Popen(command_line(command.split()), env=environment(),
                                 stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds.append(time.perf_counter() - start)
        assert status == 0, command
    return statistics.median(seconds), usage.ru_maxrss / 1000


def infer(name, genes, *extensions):
    grapnel("simulate", "--genes", genes, "--samples", 102, "-o", name)
    for extension in extensions:
        grapnel("infer", f"{name}/expression.tsv", "--method", "clr", "--estimator", "pearson", "-o", name + extension)


def compare_with_minet():
    infer("mid", 1000, ".h5")
    grapnel("export", "mid.h5", "--format", "matrix", "-o", "mid.tsv")
    theirs = float(subprocess.run(["Rscript", "-e", MINET], capture_output=True, check=True).stdout)
    ours, _ = measure("validate mid.h5 --truth mid/truth.tsv")
    tables, _ = measure("validate mid.h5 --truth mid/truth.tsv --steps all")
    print(f"1,000 genes: minet {theirs:.2f} s; grapnel {ours:.3f} s, or {tables:.3f} s with --steps all")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minet", action="store_true")
    with_minet = parser.parse_args().minet
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        infer("tiny", 30, ".h5")
        infer("big", 12533, ".h5", ".tsv")
        for command, target in CASES:
            seconds, megabytes = measure(command)
            written = command.split()[-1]
            size = f"{os.path.getsize(written) / 1e6:7.2f} MB written" if written.startswith("out.") else ""
            verdict = "" if not target else f"target {target} s" + (" MISSED" if seconds > target else "")
            missed |= "MISSED" in verdict
            print(f"{command:66} {seconds:6.2f} s {megabytes:5.0f} MB  {size}{verdict}", flush=True)
        if with_minet:
            compare_with_minet()
    return int(missed)


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"  # Alone, grapnel would take every core.
    sys.exit(main())
