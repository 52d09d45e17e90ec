"""infer with time courses, perturbations and known edges."""
from itertools import combinations
from math import comb
from pathlib import Path

import h5py
import numpy as np
import pytest

from support.enumeration import bde, bge
from support.inference import assert_same_result
from support.interrupt import stop_at
from support.program import grapnel, refusal
from support.tables import read_edges, write_expression

TIME = ["--metadata", "samples.tsv", "--time", "time", "--series", "series"]


def write(path, header, rows):
    Path(path).write_text("".join("\t".join(map(str, row)) + "\n" for row in [header, *rows]))
    return path


def infer(*args, data="data.tsv"):
    """The edges by (source, target), best first, and the messages."""
    said = grapnel("infer", data, *args, "-o", "edges.tsv").stderr
    return {(edge["source"], edge["target"]): edge for edge in read_edges("edges.tsv")}, said


def best(edges, count):
    return {pair: int(edges[pair]["sign"]) for pair in list(edges)[:count]}


LOOP = {("G0", "G1"): 1, ("G1", "G2"): 1, ("G2", "G0"): -1, ("G3", "G4"): -1}


def write_course(times, series, missing=0.0, replicates=1, genes=12):
    """Integrates dx = (parents - x) dt + noise finely, and samples it at these times."""
    rng = np.random.default_rng(1)
    weights = -np.eye(genes)
    for (source, target), sign in LOOP.items():
        weights[int(target[1:]), int(source[1:])] = 1.2 * sign
    x, now, columns, rows = rng.normal(size=(genes, series)), 0.0, [], []
    for time in times:
        while now < time - 1e-9:
            x, now = x + 0.02 * weights @ x + 0.06 * rng.normal(size=x.shape), now + 0.02
        for _ in range(replicates):
            columns.append(x + 0.05 * rng.normal(size=x.shape))
            rows += [(s, time) for s in range(series)]
    order = rng.permutation(len(rows))
    values = np.hstack(columns)[:, order]
    write_expression("data.tsv", np.where(rng.random(values.shape) < missing, np.nan, values))
    write("samples.tsv", ["sample", "series", "time"], [(f"s{i}", *rows[at]) for i, at in enumerate(order)])


@pytest.mark.parametrize("course", [
    {"times": np.arange(12) / 2, "series": 20}, {"times": [0, 0.1, 0.3, 0.7, 1.5, 3], "series": 30},
    {"times": [0, 0.5], "series": 80}, {"times": np.arange(6) / 2, "series": 30, "missing": 0.1},
    {"times": np.arange(6) / 2, "series": 25, "replicates": 2}])
def test_time_gives_directions_signs_and_cycles(course):
    write_course(**course)
    edges, said = infer(*TIME)
    assert best(edges, 4) == LOOP and "method: evidence" in said
    assert ("averaged as replicates" in said) == ("replicates" in course)


def test_cells_in_pseudotime_are_averaged_in_windows():
    rng = np.random.default_rng(2)
    drive = np.apply_along_axis(np.convolve, 1, rng.normal(size=(8, 2050)), np.hanning(51) / 4, "valid")
    for t in range(1, 2000):
        drive[1, t] = drive[1, t - 1] + (-drive[0, t - 1] - drive[1, t - 1]) / 40
    at = rng.integers(0, 2000, 1600)
    write_expression("data.tsv", drive[:, at] + 0.5 * rng.normal(size=(8, 1600)))
    write("samples.tsv", ["sample", "time"], [(f"s{i}", t) for i, t in enumerate(at)])
    edges, said = infer(*TIME[:4])
    assert "taken as pseudotime" in said and best(edges, 1) == {("G0", "G1"): -1}


CASCADE = {("G0", "G1"): 1, ("G1", "G2"): -1, ("G3", "G4"): 1, ("HIDDEN", "G5"): -1}


def write_screen(cells, shift, genes=15):
    """Each condition shifts one gene, which may be the one that is not measured."""
    rng = np.random.default_rng(3)
    names = [f"G{i}" for i in range(genes)] + ["HIDDEN"]
    labels = np.repeat(["ctrl", "ctrl", *names], cells)
    values = {}
    for name in ["HIDDEN", *names[:-1]]:
        heard = sum(sign * values[source] for (source, target), sign in CASCADE.items() if target == name)
        values[name] = np.where(labels == name, shift, heard) + rng.normal(size=len(labels))
    write_expression("data.tsv", [values[name] for name in names[:-1]])
    write("samples.tsv", ["sample", "guide"], [(f"s{i}", label) for i, label in enumerate(labels)])
    return [(f"s{i}", label) for i, label in enumerate(labels) if label != "ctrl"]


SCREEN = ["--metadata", "samples.tsv", "--perturbed", "guide", "--control", "ctrl"]


@pytest.mark.parametrize("shift, kind", [(-8, "knockout"), (-8, "Knock-down"), (8, "overexpression")])
def test_perturbations_tell_direct_effects_from_those_passed_on(shift, kind):
    rows = [(*row, kind) for row in write_screen(3, shift)]
    edges, said = infer("--interventions", write("forced.tsv", ["sample", "gene", "kind"], rows))
    assert best(edges, 4) == CASCADE and "can only regulate: HIDDEN" in said
    assert not any(target == "HIDDEN" for _, target in edges)


def test_a_screen_with_many_cells():
    write_screen(150, -1.5)
    edges, _ = infer(*SCREEN)
    assert CASCADE.items() <= best(edges, 5).items()
    assert float(edges["G1", "G0"]["score"]) < 0.1 * float(edges["G0", "G1"]["score"])


def test_a_gene_that_its_perturbation_raised_is_taken_as_overexpressed():
    write_screen(10, 5)
    assert best(infer(*SCREEN)[0], 4) == {**CASCADE, ("HIDDEN", "G5"): 1}


def write_regulons(samples=60, shuffled=False):
    """Ten regulators act through activities that their own expression hardly shows."""
    rng = np.random.default_rng(4)
    parents, signs = rng.choice(10, 390, p=np.arange(1, 11) / 55), rng.choice([-1, 1], 390, p=[0.3, 0.7])
    activities = rng.normal(size=(10, samples))
    write_expression("data.tsv", np.vstack([0.1 * activities, signs[:, None] * activities[parents]])
                     + rng.normal(size=(400, samples)))
    Path("regulators.txt").write_text("".join(f"G{i}\n" for i in range(10)))
    told = rng.permutation(parents) if shuffled else parents
    write("known.tsv", ["regulator", "target", "weight"], [(f"G{told[i]}", f"G{i + 10}", signs[i]) for i in range(200)])
    return [((f"G{parents[i]}", f"G{i + 10}"), signs[i]) for i in range(390)]


KNOWN = ["--known-edges", "known.tsv", "--regulators", "regulators.txt"]


@pytest.mark.parametrize("samples", [60, 1100])
def test_known_edges_lead_to_the_others(samples):
    truth = write_regulons(samples)
    edges, said = infer(*KNOWN)
    assert "expression adds to the prior" in said
    assert {pair for pair, edge in edges.items() if float(edge["known"])} == {pair for pair, _ in truth[:200]}
    found = best(edges, 390)
    assert np.mean([found.get(pair) == sign for pair, sign in truth[200:]]) > 0.85


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_shuffled_prior_is_no_gain(seed):
    write_regulons(shuffled=True)
    assert "no clear gain" in infer(*KNOWN, "--seed", seed)[1]


def write_everything(genes=40, samples=120):
    grapnel("simulate", "--genes", genes, "--samples", samples, "--time-points", 10, "-o", "sim")
    truth = Path("sim/truth.tsv").read_text().splitlines()
    Path("known.tsv").write_text("\n".join(truth[::2]))
    forced = write("forced.tsv", ["sample", "gene"], [(f"S{i + 1}", truth[0].split()[0]) for i in range(10)])
    return ["infer", "sim/expression.tsv", "--metadata", "sim/samples.tsv", *TIME[2:], "--known-edges", "known.tsv",
            "--interventions", forced]


def test_all_kinds_together_give_the_same_bits_on_threads_and_ranks():
    args = [*write_everything(genes=70), "--bootstraps", 2, "--regulators", "sim/regulators.txt"]
    grapnel(*args, "--threads", 1, "-o", "one.h5")
    grapnel(*args, "--threads", 2, "-o", "threads.h5")
    grapnel(*args, "-o", "ranks.h5", ranks=3)
    assert_same_result("one.h5", "threads.h5")
    assert_same_result("one.h5", "ranks.h5")
    with h5py.File("one.h5") as result:
        scores, support = result["network"][:], result["support"][:]
        assert support[scores > 0.8].mean() > 0.8 > 0.2 > support[scores < 0.01].mean()
        assert result["known"][:].sum() == len(Path("known.tsv").read_text().splitlines())


def test_a_stopped_run_resumes():
    args = write_everything(genes=150)
    grapnel(*args, "-o", "whole.h5")
    Path("resumed.h5").write_bytes(b"earlier")
    stop_at("resumed.h5.*/known*", *args, "--checkpoint-every", 0, "-o", "resumed.h5")
    Path("other.tsv").write_text(Path("known.tsv").read_text())
    Path("known.tsv").write_text(Path("sim/truth.tsv").read_text())
    assert "has changed" in refusal(*args, "-o", "resumed.h5", "--resume")
    Path("other.tsv").replace("known.tsv")
    grapnel(*args, "-o", "resumed.h5", "--resume")
    assert_same_result("whole.h5", "resumed.h5")


def test_simulated_time_courses_are_recovered():
    grapnel("simulate", "--genes", 40, "--samples", 300, "--time-points", 10, "--noise", 0.1, "-o", "sim")
    truth = {tuple(line.split()) for line in Path("sim/truth.tsv").read_text().splitlines()}
    edges, _ = infer("--metadata", "sim/samples.tsv", *TIME[2:], data="sim/expression.tsv")
    assert len(truth & best(edges, len(truth)).keys()) > 0.7 * len(truth)


@pytest.mark.parametrize("args, status, message", [
    (["--time", "two"], 1, "gives 1 step from one time point to the next"),
    (["--time", "day"], 1, "'day' must hold finite numbers, but sample 's0' has 'day0'"),
    (["--time", "time", "--series", "sample"], 1, "each series needs two different times"),
    (["--perturbed", "guide", "--control", "cntrl"], 1, "has no level 'cntrl'"),
    (["--perturbed", "guide"], 2, "--perturbed needs --control"),
    (["--known-edges", "strangers.tsv"], 1, "none of its genes"),
    (["--interventions", "kinds.tsv"], 1, "the kind 'mutant' is not"),
    (["--time", "time", "--method", "clr"], 2, "--time has no effect with --method clr"),
    (["--time", "time", "--fdr", 0.1], 2, "--time cannot be used with --fdr"),
    (["--method", "evidence"], 2, "needs --time")])
def test_refusals(args, status, message):
    write_expression("data.tsv", np.random.default_rng(5).normal(size=(6, 12)))
    write("samples.tsv", ["sample", "time", "two", "day", "guide"],
          [(f"s{i}", i, i // 6, f"day{i}", "ctrl" if i < 6 else "G1") for i in range(12)])
    write("strangers.tsv", ["regulator", "target"], [("A", "B")])
    write("kinds.tsv", ["sample", "gene", "kind"], [("s1", "G1", "mutant")])
    assert message in refusal("infer", "data.tsv", "--metadata", "samples.tsv", *args, "-o", "x.tsv", status=status)


def test_repeated_times_without_series_get_a_warning():
    write_course(np.arange(6), 4)
    assert "warning: 24 samples have repeated times" in infer(*TIME[:4])[1]


@pytest.mark.parametrize("score", ["bge", "bde"])
def test_a_dynamic_network_matches_enumeration(score):
    rng = np.random.default_rng(6)
    values = rng.normal(size=(4, 40))
    values[1, 1:] -= 0.6 * values[0, :-1]
    values = (values > 0).astype(int) if score == "bde" else values
    write_expression("data.tsv", values)
    write("samples.tsv", ["sample", "series", "time"], [(f"s{i}", i // 10, i % 10) for i in range(40)])
    rules = ["--edge-prior", write("weights.tsv", ["source", "target", "weight"], [("G2", "G3", 5)]),
             "--require", write("required.tsv", ["source", "target"], [("G3", "G2")])]
    grapnel("sample", "data.tsv", *TIME, *rules, "--max-parents", 2, "-o", "edges.tsv", ranks=2)
    found = {(int(edge["source"][1]), int(edge["target"][1])): edge for edge in read_edges("edges.tsv")}
    starts = np.flatnonzero(np.arange(40) % 10 < 9)
    steps = np.vstack([values[:, starts], values[:, starts + 1]])
    if score == "bge":
        steps = (steps - steps.mean(1, keepdims=True)) / steps.std(1, ddof=1, keepdims=True)

    def joint(rows):
        return bge(steps[rows], None) if score == "bge" else bde(steps[rows], [2] * len(rows))

    for child in range(4):
        sets = [parents for size in range(3) for parents in combinations(set(range(4)) - {child}, size)
                if child != 2 or 3 in parents]
        weights = np.array([np.exp(joint([child, *parents, 4 + child]) - joint([child, *parents]))
                            / comb(3, len(parents)) * (5 if child == 3 and 2 in parents else 1) for parents in sets])
        for parent in set(range(4)) - {child}:
            exact = weights[[parent in parents for parents in sets]].sum() / weights.sum()
            assert float(found[parent, child]["score"]) == pytest.approx(exact, rel=1e-4)
    assert found[0, 1]["sign"] == "-1"


@pytest.mark.parametrize("args", [[], ["--candidates", 3]])
def test_a_dynamic_network_may_have_cycles(args):
    write_course(np.arange(12) / 2, 20, missing=0.02)
    grapnel("sample", "data.tsv", *TIME, *args, "-o", "edges.tsv")
    sure = {(e["source"], e["target"]): int(e["sign"]) for e in read_edges("edges.tsv") if float(e["score"]) > 0.99}
    assert LOOP.items() <= sure.items() and len(sure) <= 7


def test_sample_takes_a_gene_that_was_not_measured_as_a_regulator():
    write_screen(40, -4, genes=6)
    said = grapnel("sample", "data.tsv", *SCREEN, "--sampler", "exact", "-o", "edges.tsv").stderr
    assert {(e["source"], e["target"]): int(e["sign"]) for e in read_edges("edges.tsv")[:4]} == CASCADE
    assert "both ways" not in said and all(e["target"] != "HIDDEN" for e in read_edges("edges.tsv"))


def test_sample_warns_of_effects_both_ways():
    labels = np.repeat(["ctrl", "G0", "G1"], 30)
    values = np.random.default_rng(7).normal(size=(3, 90))
    values[:2, 30:] -= 2
    write_expression("data.tsv", values)
    write("samples.tsv", ["sample", "guide"], [(f"s{i}", label) for i, label in enumerate(labels)])
    said = grapnel("sample", "data.tsv", *SCREEN, "--sampler", "exact", "-o", "edges.tsv").stderr
    assert "effects both ways in 1 pair of genes (G0 and G1)" in said


@pytest.mark.parametrize("kind, least", [("ts", 0.35), ("ko", 0.6)])
def test_dream4(shared, kind, least):
    precisions = []
    for folder in sorted((shared / "data/experiments").glob(f"dream4_{kind}100_*")):
        told = ["--metadata", folder / "samples.tsv", *TIME[2:]] if kind == "ts" else \
            ["--interventions", folder / "interventions.tsv"]
        truth = {tuple(line.split()) for line in (folder / "truth.tsv").read_text().splitlines()}
        hits = np.array([pair in truth for pair in infer(*told, data=folder / "expression.tsv.gz")[0]])
        precisions.append((np.cumsum(hits) / np.arange(1, len(hits) + 1))[hits].sum() / len(truth))
    assert np.mean(precisions) >= least
