"""Times `sample` beside Gibby: CPU seconds until the worst of 5 seeds has every edge within 0.02.

usage: GRAPNEL_DATA=... GIBBY=path/to/gibby python3 -m bench.bench_sample [PART...]   (from tests/)
The parts are mixing, scoring and ranks. CASES=a,b picks cases; LIMIT is the longest run in seconds.
"""
import csv
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from support.cpu_time import child_seconds
from support.posterior import edge_matrix, sample
from support.program import grapnel

REFERENCE = Path(os.environ["GRAPNEL_DATA"]) / "reference/bayes"
GIBBY = os.environ.get("GIBBY")
LIMIT = float(os.environ.get("LIMIT", 30))
CASES = os.environ.get("CASES", "asia8,alarm16,alarm16_sharp,insurance16,hailfinder14_sparse,"
                                "alarm37,hailfinder56").split(",")
GIBBY_MIXES = {"default": [], "tuned 1": ["-FBM", 1000, "-REV", 20, "-MBR", 10],
               "tuned 2": ["-FBM", 100, "-REV", 10, "-MBR", 5]}
OUR_SETTINGS = {"default": [], "best": ["--temperatures", 1, "--replicas", 1]}


def with_cpu_time(action):
    results = []
    seconds = child_seconds(lambda: results.append(action()))
    return results[0], seconds


def write_for_gibby(case):
    with open(REFERENCE / case / "data.tsv") as table:
        names, *rows = csv.reader(table, "excel-tab")
    codes = np.array([np.unique(column, return_inverse=True)[1] for column in zip(*rows)]).T
    np.savetxt("data.dat", [range(len(names)), codes.max(axis=0) + 1, *codes], fmt="%d")
    return names


def run_gibby(mix, iterations, seed):
    command = [GIBBY, "data.dat", "-d", 3, "-p", 0, "-R", seed, "-iter", iterations, *mix]
    _, seconds = with_cpu_time(lambda: subprocess.run(list(map(str, command)), check=True,
                                                      capture_output=True))
    return np.loadtxt(next(Path("results").glob(f"data_gibby_p_R{seed}_*"))), seconds


def our_runner(case):
    args = [REFERENCE / case / "data.tsv", "--prior", "uniform", "--max-parents", 3, "--threads", 1]
    start_up = min(with_cpu_time(lambda: grapnel("sample", *args, "--dry-run", "-o", "x.h5"))[1]
                   for _ in range(5))

    def run(settings, iterations, seed):
        length = ["--iterations", iterations] if iterations else []
        found, seconds = with_cpu_time(lambda: sample(*args, *settings, *length, "--seed", seed))
        return found["network"], seconds - start_up
    return run


def time_to_accuracy(run, settings, exact):
    """Doubles the length until 5 seeds are within 0.02 of the exact answer, or else of their mean."""
    for iterations in (125 * 2**i for i in range(30)):
        networks, times = [], []
        for seed in range(1, 6):
            network, seconds = run(settings, iterations, seed)
            networks.append(network)
            times.append(seconds)
            if exact is None:
                error = max(abs(networks - np.mean(networks, axis=0)).max() if seed == 5 else 0,
                            np.ptp(networks, axis=0).max() / 2)
            else:
                error = abs(network - exact).max()
            if error > 0.02:
                break
        if error <= 0.02 or 2 * seconds > LIMIT:
            return f"{'' if error <= 0.02 else '>'}{statistics.mean(times):.3g}"
    raise AssertionError("no run reached the time limit")


def mixing():
    for case in CASES:
        names, path = write_for_gibby(case), REFERENCE / case / "exact_uniform.tsv"
        exact, ours = edge_matrix(path, names) if path.exists() else None, our_runner(case)
        row = {f"grapnel {name}": time_to_accuracy(ours, settings, exact)
               for name, settings in OUR_SETTINGS.items()}
        row["grapnel to its own stop"] = f"{ours([], None, 1)[1]:.3g}"
        for name, mix in GIBBY_MIXES.items() if GIBBY else ():
            row[f"Gibby {name}"] = time_to_accuracy(run_gibby, mix, exact)
        print(case, "; ".join(f"{name} {seconds} s" for name, seconds in row.items()), flush=True)


def scoring():
    for case in ("alarm37", "hailfinder56"):
        write_for_gibby(case)
        ours, theirs = [], []
        for _ in range(5):
            attrs = sample(REFERENCE / case / "data.tsv", "--iterations", 1, "--max-parents", 3,
                           "--threads", 1)["attrs"]
            ours.append(attrs["seconds_score"])
            run_gibby([], 1, 1)
            report = next(Path("results").glob("data_gibby_p_R1_*")).read_text()
            theirs.append(float(re.findall(r"Pre-computation time \(seconds\): (\S+)", report)[0]))
        rates = [attrs["families_scored"] / statistics.median(t) / 1e6 for t in (ours, theirs)]
        print(case, "million families a second: grapnel {:.2f}, Gibby {:.2f}".format(*rates))


def ranks():
    def seconds(count):
        attrs = sample(REFERENCE / "alarm37/data.tsv", "--iterations", 15000, "--max-parents", 3,
                       ranks=count)["attrs"]
        return sum(value for name, value in attrs.items() if name.startswith("seconds_"))
    one, two = np.median([(seconds(1), seconds(2)) for _ in range(3)], axis=0)
    print(f"alarm37, the same chains: 1 rank {one:.2f} s, 2 ranks {two:.2f} s, {one / two:.2f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for part in sys.argv[1:] or ["mixing", "scoring", "ranks"]:
            {"mixing": mixing, "scoring": scoring, "ranks": ranks}[part]()
