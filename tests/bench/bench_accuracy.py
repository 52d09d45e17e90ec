"""Every method against every data set: average precision and CPU time, as Markdown tables.

usage: GRAPNEL_DATA=... python3 -m bench.bench_accuracy [NAME...]   (from tests/)
Names pick data sets by their start. Without GRAPNEL_DATA only the simulated ones run.
GENIE3=FOLDER adds the R package GENIE3. It is slow, so its results are kept in that folder and reused.
"""
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from support.cpu_time import child_seconds
from support.program import grapnel

METHODS = {
    "auto": "", "consensus": "--method consensus", "pcor": "--method pcor", "contrast": "--method contrast",
    "clr": "--method clr",
    "aracne": "--method aracne", "mrnet": "--method mrnet", "mrnetb": "--method mrnetb",
    "relevance": "--method relevance", "clr, knn": "--method clr --estimator knn", "clr, mm": "--method clr --estimator mm",
    "clr, pearson": "--method clr --estimator pearson", "mrnet, spearman": "--method mrnet --estimator spearman"}
# Only those that end in _listed are given their regulators.
SIMULATIONS = {
    "sim_hill": "--genes 100 --samples 100 --seed 101",
    "sim_knockouts_listed": "--genes 200 --samples 150 --regulator-share 0.15 --measurement-noise 0.3 "
                            "--knockouts 30 --seed 102",
    "sim_counts_listed": "--genes 200 --samples 400 --model counts --depth 1000 --seed 103",
    "sim_noisy": "--genes 150 --samples 300 --measurement-noise 0.5 --seed 105",
    "sim_counts": "--genes 150 --samples 400 --model counts --depth 500 --seed 106",
    "sim_few_samples": "--genes 150 --samples 30 --regulator-share 0.3 --seed 104"}
TARGETS = {"dream4 mean": 0.36, "dream5_ecoli_subset": 0.10, "syntren300": 0.25, "yeast_stress": 0.021,
           "beeline_mdc": 0.053}
GENIE3_SCRIPT = """
paths <- commandArgs(TRUE)
set.seed(1)
values <- as.matrix(read.delim(paths[1], row.names = 1, check.names = FALSE))
weights <- GENIE3::GENIE3(values, regulators = if (length(paths) > 2) readLines(paths[3]))
write.table(GENIE3::getLinkList(weights), paths[2], sep = "\\t", quote = FALSE, row.names = FALSE)
"""


def data_sets(scratch):
    if "GRAPNEL_DATA" in os.environ:
        yield from sorted((Path(os.environ["GRAPNEL_DATA"]) / "data/benchmarks").iterdir())
    for name, options in SIMULATIONS.items():
        grapnel("simulate", *options.split(), "-o", scratch / name)
        if not name.endswith("_listed"):
            (scratch / name / "regulators.txt").unlink()
        yield scratch / name


def regulator_options(folder):
    return ["--regulators", folder / "regulators.txt"] if (folder / "regulators.txt").exists() else []


def run_genie3(folder, data, scratch):
    kept = Path(os.environ["GENIE3"])
    edges, seconds = kept / f"{folder.name}.tsv", kept / f"{folder.name}.seconds"
    if not seconds.exists():
        kept.mkdir(exist_ok=True)
        # It gets the same transformed values as the other methods.
        grapnel("prepare", data, "-o", scratch / "prepared.tsv")
        (scratch / "genie3.R").write_text(GENIE3_SCRIPT)
        command = ["Rscript", scratch / "genie3.R", scratch / "prepared.tsv", edges, *regulator_options(folder)[1:]]
        seconds.write_text(str(child_seconds(lambda: subprocess.run(command, check=True))))
    return edges, float(seconds.read_text())


def judge(network, folder, mode):
    return json.loads(grapnel("validate", network, "--truth", folder / "truth.tsv", *regulator_options(folder),
                              f"--{mode}", "--json").stdout)


def measure(folder, scratch):
    """Returns the data set's row of each table."""
    data, network = next(folder.glob("expression.tsv*")), scratch / "network.h5"
    undirected, directed, seconds = {}, {}, {}
    for method in [*METHODS, *(["GENIE3"] if "GENIE3" in os.environ else [])]:
        if method == "GENIE3":
            network, seconds[method] = run_genie3(folder, data, scratch)
        else:
            options = [*METHODS[method].split(), *regulator_options(folder), "-o", network]
            seconds[method] = child_seconds(lambda: grapnel("infer", data, *options))
        verdict = judge(network, folder, "undirected")
        undirected[method] = verdict["aupr"]
        if method in ["consensus", "GENIE3"]:
            directed[method] = judge(network, folder, "directed")["aupr"]
    return {**undirected, "random": verdict["baseline"]}, directed, seconds


def print_table(title, rows, form):
    dream4 = [row for name, row in rows.items() if name.startswith("dream4")]
    if len(dream4) == 5:
        rows["dream4 mean"] = {method: np.mean([row[method] for row in dream4]) for method in dream4[0]}
    columns = list(next(iter(rows.values())))
    print(f"\n{title}\n\n| data | {' | '.join(columns)} |\n|{'---|' * (1 + len(columns))}")
    for name, row in sorted(rows.items(), key=lambda item: item[0].replace(" ", "~")):
        print(f"| {name} | {' | '.join(format(row[method], form) for method in columns)} |")


def main():
    undirected, directed, seconds = {}, {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        for folder in data_sets(Path(scratch)):
            if folder.name.startswith(tuple(sys.argv[1:]) or ""):
                undirected[folder.name], directed[folder.name], seconds[folder.name] = measure(folder, Path(scratch))
    if not undirected:
        sys.exit("no data set has such a name")
    print_table("Undirected average precision", undirected, ".3f")
    print_table("Directed average precision", directed, ".3f")
    print_table("CPU seconds", seconds, ".2f")
    print()
    for name in filter(undirected.get, TARGETS):
        reached = undirected[name]["auto"]
        print(f"{name}: {reached:.4f}, target {TARGETS[name]}: {'met' if reached >= TARGETS[name] else 'MISSED'}")


if __name__ == "__main__":
    main()
