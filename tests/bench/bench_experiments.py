"""Runs the shipped configs, prints the tables of docs/performance.md and draws its figures.

usage: bench_experiments.py FOLDER FIGURE_FOLDER     (needs GRAPNEL_DATA and matplotlib)
"""
import os
import sys
from pathlib import Path

import h5py
import matplotlib.pyplot as plt
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.program import ROOT, grapnel
from support.sweeps import rows

ALARM_TRUTH = "reference/bayes/alarm37/truth.tsv"
SWEEPS = {  # The config, and the data and truth that replace its own.
    "methods": ["methods"], "samplers": ["samplers"], "missing": ["missing"],
    "syn": ["methods", "data/benchmarks/minet_syn/expression.tsv", "data/benchmarks/minet_syn/truth.tsv"],
    "alarm1000": ["alarm", "reference/bayes/alarm37/data.tsv", ALARM_TRUTH],
    "alarm": ["alarm", "data/bayes/alarm.tsv.gz", ALARM_TRUTH],
    "arabidopsis": ["arabidopsis", "data/real/arabidopsis_isoprenoid.tsv"],
    "lymphoma": ["lymphoma", "data/real/lymphoma_alizadeh.tsv.gz"]}
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7"]


def having(table, **wanted):
    return [row for row in table if all(row[key] == value for key, value in wanted.items())]


def distinct(table, key):
    return list(dict.fromkeys(row[key] for row in table))


def spread(table, measure):
    return [[float(row[f"{measure}_{part}"]) for row in table] for part in ("mean", "sd")]


def draw_methods(folder):
    figure, panels = plt.subplots(1, 2, figsize=(9, 4.6), sharex=True, sharey=True, layout="constrained")
    for panel, sweep, title in zip(panels, ["methods", "syn"], ["Simulated, 10 networks", "minet's syn.data"]):
        means = rows(folder / sweep / "means.tsv")
        for i, method in enumerate(distinct(means, "method")):
            own = having(means, method=method)
            mean, sd = spread(own, "aupr")
            panel.errorbar(mean, np.arange(len(own)) + 0.17 * (i - 1.5), xerr=sd, fmt="osD^"[i],
                           color=COLOURS[i], markersize=4, elinewidth=0.8, label=method)
        panel.set_yticks(range(len(own)), [f"{row['estimator']} {row['disc']}".removesuffix(" NA") for row in own])
        panel.set(title=title, xlabel="AUPR")
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="center right", frameon=False)
    figure.get_layout_engine().set(rect=(0, 0, 0.86, 1))
    return figure


def draw_samplers(folder):
    circuit = rows(folder / "samplers/summary.tsv")
    parts = {f"Circuit, {int(n):,}": having(circuit, simulate_samples=n) for n in distinct(circuit, "simulate_samples")}
    parts.update({"Alarm, 1,000": rows(folder / "alarm1000/summary.tsv"),
                  "Alarm, 20,000": rows(folder / "alarm/summary.tsv")})
    cases = distinct(circuit, "case")
    figure, panels = plt.subplots(1, len(parts), figsize=(10, 3.2), sharex=True, sharey=True, layout="constrained")
    for panel, (title, table) in zip(panels, parts.items()):
        for case in distinct(table, "case"):
            values, place = [float(row["auroc"]) for row in having(table, case=case)], cases.index(case)
            panel.plot(values, [place] * len(values), "o", color=COLOURS[0], alpha=0.4, markersize=4)
            panel.plot(np.mean(values), place, "|", color="black", markersize=14)
        panel.set(title=title, xlabel="AUROC")
    panels[0].set_yticks(range(len(cases)), cases)
    panels[0].invert_yaxis()
    return figure


def draw_missing(folder):
    means = rows(folder / "missing/means.tsv")
    figure, panels = plt.subplots(1, 2, figsize=(8, 3.2), sharey=True, layout="constrained")
    for panel, kept, title in zip(panels, ["10", "default"], ["10 parent sets per size", "No pre-screening"]):
        for i, case in enumerate(distinct(means, "case")):
            own = having(means, case=case, keep_per_size=kept)
            rates, (mean, sd) = [100 * float(row["simulate_missing"]) for row in own], spread(own, "auroc")
            panel.errorbar(np.add(rates, 0.6 * i - 0.3), mean, sd, fmt="os"[i] + "-", color=COLOURS[i],
                           markersize=4, elinewidth=0.8, label=case)
        panel.set(title=title, xlabel="Missing values (%)", xticks=rates)
    panels[0].set_ylabel("AUROC")
    panels[1].legend(frameon=False, loc="lower left")
    return figure


def networks(folder, **wanted):
    """[seed][from][to]"""
    found = []
    for row in having(rows(folder / "summary.tsv"), **wanted):
        with h5py.File(folder / row["result"]) as result:
            found.append(result["network"][()])
    return np.array(found)


def print_agreement(folder):
    circuit = rows(folder / "samplers/means.tsv")
    print("case, then by sample count the median over seeds of the worst edge's error")
    for case in distinct(circuit, "case"):
        print(case, *(
            "%.2f" % np.median(abs(networks(folder / "samplers", case=case, simulate_samples=n) - networks(
                folder / "samplers", case="exact", simulate_samples=n)).max(axis=(1, 2)))
            for n in distinct(circuit, "simulate_samples")))
    print("sweep, case, the widest range of an edge over seeds, edges that range over 0.1, edges over 0.5")
    for sweep in "alarm1000", "alarm", "arabidopsis", "lymphoma":
        for case in distinct(rows(folder / sweep / "means.tsv"), "case"):
            found = networks(folder / sweep, case=case)
            ranges = np.ptp(found, axis=0)
            print(sweep, case, f"{ranges.max():.2f}", (ranges > 0.1).sum(), (found.mean(axis=0) > 0.5).sum())


def main(folder, figures):
    for name, (config, *inputs) in SWEEPS.items():
        given = [f"--{key}={Path(os.environ['GRAPNEL_DATA']) / path}" for key, path in zip(["data", "truth"], inputs)]
        grapnel("run", ROOT / "configs" / f"{config}.json", *given, "-o", folder / name, timeout=None)
    print_agreement(folder)
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "grapnel", "font.size": 9, "axes.grid": True,
                         "grid.color": "#e5e5e5", "axes.spines.top": False, "axes.spines.right": False})
    for name, draw in {"methods": draw_methods, "samplers": draw_samplers, "missing": draw_missing}.items():
        draw(folder).savefig(figures / f"{name}.svg", metadata={"Date": None})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
