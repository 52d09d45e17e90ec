"""Directed average precision of `infer` with and without times, perturbations and known edges.

usage (from tests/): GRAPNEL_DATA=... python3 -m bench.bench_evidence
Real data is judged only on the regulators and targets that have a true edge.
"""
import json
import os
import tempfile
from pathlib import Path

import h5py
import numpy as np

from support.inference import datasets
from support.networks import write_rows
from support.program import grapnel

FOLDS, BLOCK = 5, 40


def true_edges(folder):
    return {tuple(line.split()[:2]) for line in (folder / "truth.tsv").read_text().splitlines()}


def infer(folder, *told):
    listed = ["--regulators", folder / "regulators.txt"] if (folder / "regulators.txt").exists() else []
    grapnel("infer", folder / "expression.tsv.gz", *listed, *told, "-o", "network.h5")
    return datasets("network.h5")


def judge(folder):
    truth = folder / "truth.tsv"
    if not folder.name.startswith("dream4"):
        genes = {name.decode() for name in datasets("network.h5")["genes"]}
        edges = {edge for edge in true_edges(folder) if set(edge) <= genes and edge[0] != edge[1]}
        sources, targets = map(set, zip(*edges))
        truth = "labelled.tsv"
        write_rows(truth, [(a, b, int((a, b) in edges)) for a in sources for b in targets])
    return json.loads(grapnel("validate", "network.h5", "--truth", truth, "--directed", "--json").stdout)["aupr"]


def precision(folder, *told):
    infer(folder, *told)
    return judge(folder)


def held_out_precision(folder):
    """Genes are held out of the known edges in blocks by name, since random folds leak through operons."""
    genes = [name.decode() for name in infer(folder)["genes"]]
    fold_of = {gene: place // BLOCK % FOLDS for place, gene in enumerate(sorted(genes))}
    scores = 0
    for fold in range(FOLDS):
        write_rows("known.tsv", sorted(edge for edge in true_edges(folder) if fold_of.get(edge[1]) != fold))
        scores += infer(folder, "--known-edges", "known.tsv")["network"] * [fold_of[gene] == fold for gene in genes]
    with h5py.File("network.h5", "r+") as result:
        result["network"][...] = scores
    return judge(folder)


def time_options(folder):
    return "--metadata", folder / "samples.tsv", "--time", "time", "--series", "series"


def show(name, folders, told_precision):
    print(f"{name}: {np.mean([precision(folder) for folder in folders]):.3f} from expression alone, "
          f"{np.mean([told_precision(folder) for folder in folders]):.3f} with evidence", flush=True)


def main(data):
    show("DREAM4 time series", sorted(data.glob("dream4_ts*")), lambda folder: precision(folder, *time_options(folder)))
    show("DREAM4 knock-outs", sorted(data.glob("dream4_ko*")),
         lambda folder: precision(folder, "--interventions", folder / "interventions.tsv"))
    show("B. subtilis", [data / "bsubtilis"], held_out_precision)
    show("yeast stress", [data / "yeast_gasch"], lambda folder: precision(folder, "--known-edges", folder / "motifs.tsv"))
    rapamycin = data / "yeast_rapamycin"
    times, prior = time_options(rapamycin), ("--known-edges", rapamycin / "prior.tsv")
    for name, told in {"time": times, "prior": prior, "both": times + prior}.items():
        show(f"rapamycin, {name}", [rapamycin], lambda folder: precision(folder, *told))


if __name__ == "__main__":
    experiments = Path(os.environ["GRAPNEL_DATA"]).resolve() / "data/experiments"
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(experiments)
