"""Checks of `sample` that are too long for the tests.

usage: GRAPNEL_DATA=... python3 -m bench.bench_sample_real [PART...]   (from tests/)
  seeds    default settings against every exact answer, on 20 seeds
  gaps     the same for real genes with missing cells, against numerical integration
  real     CASES=blood,prostate,plant,alarm,lymphoma to their own stop, on SEEDS=5 seeds
  missing  Alarm with RATES=0.1,0.2,0.3 of its cells missing, beside dropping rows and filling with the mode
  scale    simulated networks of GENES=1000,5000 genes, beside CLR
"""
import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter

import numpy as np

from bench.bench_sample import REFERENCE, with_cpu_time
from support.enumeration import bge, summed_over_fillings
from support.posterior import draw_gaussian, edge_matrix, read_posterior, sample, write_pairs
from support.program import command_line, environment, grapnel
from support.tables import write_expression

REAL = REFERENCE.parents[1] / "data/real"
BLOOD, PLANT, PROSTATE = "pbmc_single_cell.tsv.gz", "arabidopsis_isoprenoid.tsv", "prostate.tsv.gz"


def sample_to_any_end(data, *args, ranks=None):
    """Also takes a run that stops at its cap."""
    done = subprocess.run(command_line(["sample", data, "-o", "posterior.h5", *args], ranks),
                          capture_output=True, text=True, env=environment())
    assert done.returncode in (0, 3), done.stderr
    return read_posterior("posterior.h5")


def report_seeds(label, args, right):
    runs, seconds = with_cpu_time(lambda: [sample(*args, "--seed", seed, "--threads", 1) for seed in range(1, 21)])
    errors = [abs(run["network"] - right(run["genes"])).max() for run in runs]
    print(f"{label}: {sum(e <= 0.02 for e in errors)} of 20 within 0.02, worst {max(errors):.4f}, "
          f"{seconds / 20:.2f} s a run", flush=True)


def seeds():
    for path in sorted(REFERENCE.glob("*/exact_*.tsv")):
        args = [path.parent / "data.tsv", "--prior", path.stem.removeprefix("exact_"), "--max-parents", 3]
        if (forced := path.parent / "interventions.tsv").exists():
            args += ["--interventions", forced]
        report_seeds(f"{path.parent.name} {args[2]}", args, lambda genes: edge_matrix(path, genes))
    for name in BLOOD, PLANT, PROSTATE:
        args = [REAL / name, "--top-variable", 16]
        exact = sample(*args, "--sampler", "exact")["network"]
        report_seeds(f"16 genes of {name}", args, lambda _: exact)


def gaps():
    """The gene that varies most and its three closest, with two of their cells hidden and integrated over."""
    for name in PLANT, PROSTATE, BLOOD:
        values = sample(REAL / name, "--top-variable", 16, "--sampler", "exact")["data/values"].astype(float)
        values = values[np.argsort(-abs(np.corrcoef(values)[0]))[:4], :40]
        values[:2, values[0].argmax()] = np.nan
        scores = ((values.T - np.nanmean(values, axis=1)) / np.nanstd(values, axis=1, ddof=1)).T
        exact = summed_over_fillings(scores, [np.linspace(-7, 7, 57)] * 2, bge)[0]
        report_seeds(f"4 genes of {name}, with gaps", [write_expression("gaps.tsv", values), "--transform", "none"],
                     lambda _: exact)


def alarm_cells():
    with open(REFERENCE / "alarm37/data.tsv") as table:
        names, *rows = csv.reader(table, "excel-tab")
    return names, np.array(rows, dtype=object)


def real():
    names, cells = alarm_cells()
    gappy = np.where(np.random.default_rng(1).random(cells.shape) < 0.1, "NA", cells)
    cases = {"blood": [REAL / BLOOD, "--top-variable", 30], "prostate": [REAL / PROSTATE, "--top-variable", 30],
             "plant": [REAL / PLANT, "--max-parents", 3],
             "alarm": [write_pairs("alarm.tsv", gappy, names), "--max-parents", 3],
             "lymphoma": [REAL / "lymphoma_alizadeh.tsv.gz", "--top-variable", 100, "--max-parents", 3]}
    for case in os.environ.get("CASES", ",".join(cases)).split(","):
        runs = [with_cpu_time(lambda: sample_to_any_end(*cases[case], "--seed", seed, "--threads", 1))
                for seed in range(1, 1 + int(os.environ.get("SEEDS", 5)))]
        networks, times = np.array([found["network"] for found, _ in runs]), [seconds for _, seconds in runs]
        print(f"{case}: median {np.median(times):.0f} s of {np.round(times)},",
              f"{sum(found['convergence/converged'][0] for found, _ in runs)} of {len(runs)} settled,",
              f"largest error {max(found['convergence/max_error'][0] for found, _ in runs):.4f},",
              f"at most {abs(networks - networks.mean(axis=0)).max():.3f} from their mean,",
              f"{runs[0][0]['attrs']['share_at_max_parents']:.0%} of genes at the limit", flush=True)


def judged(network, truth, mode):
    return json.loads(grapnel("validate", network, "--truth", truth, "--json", mode).stdout)


def missing():
    names, cells = alarm_cells()

    def measure(label, rows, *args):
        if len(rows) < 2:
            return print(f"  {label}: {len(rows)} rows are left")
        found, seconds = with_cpu_time(lambda: sample_to_any_end(write_pairs("data.tsv", rows, names), "--max-parents", 3, *args))
        auroc = judged("posterior.h5", REFERENCE / "alarm37/truth.tsv", "--directed")["auroc"]
        print(f"  {label}: AUROC {auroc:.3f}, {len(rows)} rows, {seconds:.1f} s, "
              f"largest error {found['convergence/max_error'][0]:.4f}", flush=True)

    measure("complete", cells)
    for rate in map(float, os.environ.get("RATES", "0.1,0.2,0.3").split(",")):
        hidden = np.random.default_rng(1).random(cells.shape) < rate
        modes = [Counter(column[~gap]).most_common(1)[0][0] for column, gap in zip(cells.T, hidden.T)]
        print(f"{rate:.0%} missing")
        measure("sampled", np.where(hidden, "NA", cells), "--iterations", 20000)
        measure("mode", np.where(hidden, modes, cells), "--iterations", 10000)
        measure("complete rows", cells[~hidden.any(axis=1)], "--iterations", 10000)


def compare_with_clr(label, data, truth, *args):
    start = time.monotonic()
    found = sample_to_any_end(data, *args, ranks=2)
    elapsed = time.monotonic() - start
    grapnel("infer", data, "--method", "clr", "-o", "clr.h5")
    source, target = np.nonzero(edge_matrix(truth, found["genes"]))
    kept = (found["candidates"][target] == source[:, None]).any(axis=1).mean()
    ours, clr = (judged(name, truth, "--undirected")["aupr"] for name in ("posterior.h5", "clr.h5"))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    print(f"{label}: {elapsed:.0f} s on 2 ranks, at most {peak:.2f} GB a rank; "
          f"{found['attrs']['candidates']} candidates keep {kept:.1%} of the true parents; AUPR {ours:.3f} "
          f"(CLR {clr:.3f}); {found['convergence/settled_share'][0]:.0%} of notable edges settled", flush=True)


def scale():
    for n in map(int, os.environ.get("GENES", "1000,5000").split(",")):
        values, truth = draw_gaussian(n, 500, seed=1, parents=3)
        compare_with_clr(f"{n} genes, linear", write_expression("linear.tsv", values),
                         write_pairs("truth.tsv", [(f"G{a}", f"G{b}") for a, b in np.argwhere(truth)]))
        grapnel("simulate", "--genes", n, "--samples", 500, "-o", f"hill{n}")
        for args in [], ["--hubs"]:
            compare_with_clr(f"{n} genes, hubs {args}", f"hill{n}/expression.tsv", f"hill{n}/truth.tsv", *args)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for part in sys.argv[1:] or ["seeds", "gaps", "real", "missing", "scale"]:
            {"seeds": seeds, "gaps": gaps, "real": real, "missing": missing, "scale": scale}[part]()
