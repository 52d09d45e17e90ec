import collections
import graphlib
from pathlib import Path

import numpy as np
import pytest

from support.networks import write_rows
from support.program import grapnel, refusal
from support.tables import read_edges, read_matrix


def simulate(*options, **kwargs):
    """Returns each gene's values, and each edge's sign."""
    grapnel("simulate", *options, "-o", "new/sim", **kwargs)
    signs = {(row["source"], row["target"]): int(row["sign"]) for row in read_edges("new/sim/signs.tsv")}
    return dict(zip(*read_matrix("new/sim/expression.tsv"))), signs


def files():
    return {path.name: path.read_bytes() for path in Path("new/sim").iterdir()}


def own_network(*edges):
    return "--network", write_rows("own.tsv", [("source", "target", "sign"), *edges])


def test_the_seed_alone_decides_the_files():
    options = ["--genes", 700, "--samples", 900, "--missing", 0.1, "--knockouts", 5]
    simulate(*options)
    first = files()
    simulate(*options, ranks=3)
    assert files() == first
    simulate(*options, "--seed", 2)
    assert all(files()[name] != first[name] for name in first)


def test_the_network_has_hubs_and_feed_forward_loops_but_no_cycle():
    _, signs = simulate("--genes", 5000, "--samples", 2)
    assert [tuple(line.split()) for line in open("new/sim/truth.tsv")] == list(signs)
    parents, targets = collections.defaultdict(set), collections.Counter()
    for source, target in signs:
        parents[target].add(source)
        targets[source] += 1
    graphlib.TopologicalSorter(parents).prepare()
    assert set(Path("new/sim/regulators.txt").read_text().split()) == set(targets)
    assert 800 <= len(targets) <= 1000 and len(signs) / len(parents) == pytest.approx(2, abs=0.1)
    assert max(targets.values()) > 15 * np.median(list(targets.values()))
    loops = sum(len(parents[target] & parents.get(source, set())) for source, target in signs)
    assert loops > 0.08 * len(signs)
    assert np.mean([sign < 0 for sign in signs.values()]) == pytest.approx(0.35, abs=0.02)


@pytest.mark.parametrize("genes", [2, 3, 7])
def test_tiny_networks(genes):
    values, signs = simulate("--genes", genes, "--parents", 6, "--regulator-share", 1)
    assert len(values) == genes and signs


def test_without_noise_a_target_follows_a_hill_curve():
    values, _ = simulate(*own_network(("A", "up", 1), ("A", "down", -1)), "--samples", 20000,
                         "--noise", 0, "--measurement-noise", 0)
    level = 2 ** (values["A"] - values["A"].max()) * 1.01 - 0.01
    for gene, sign in ("up", 1), ("down", -1):
        misfits = []
        for exponent in 2, 3, 4:
            for half in np.linspace(0.35, 0.65, 301):
                drive = 1 / (1 + (half / level[:200]) ** (sign * exponent))
                misfits.append(np.std(values[gene][:200] - np.log2(0.06 + 0.95 * drive)))
        assert min(misfits) < 0.002


def test_noise_has_the_stated_size_and_only_biological_noise_spreads():
    chain = [*own_network(("A", "B", 1), ("B", "C", 1)), "--samples", 5000]
    clean, _ = simulate(*chain, "--noise", 0, "--measurement-noise", 0)
    for noise, error in (0.3, 0), (0, 0.3):
        noisy, _ = simulate(*chain, "--noise", noise, "--measurement-noise", error)
        change = {gene: np.log(2) * (noisy[gene] - clean[gene]) for gene in clean}
        assert change["A"].std() == pytest.approx(0.3, rel=0.05)
        assert (np.corrcoef(change["A"], change["B"])[0, 1] > 0.3) == (noise > 0)


def test_feedback_settles_and_signs_hold():
    loop = own_network(("X", "A", 1), ("A", "B", 1), ("B", "A", -1), ("B", "C", -1), ("C", "C", 1))
    values, signs = simulate(*loop, "--noise", 0, "--measurement-noise", 0)
    assert len(signs) == 4
    order = np.argsort(values["X"])
    for gene, sign in ("A", 1), ("B", 1), ("C", -1):
        steps = sign * np.diff(values[gene][order])
        assert steps.min() >= -1e-4 and steps.sum() > 0.2
    message = refusal("simulate", *loop, "--model", "discrete", "-o", "other")
    assert "cycle" in message and ("A, B;" in message or "B, A;" in message)
    assert not Path("other").exists()


def test_discrete_data_has_the_stated_probabilities():
    values, _ = simulate(*own_network(("A", "B", -1)), "--model", "discrete", "--noise", 0.3,
                         "--samples", 30000)
    counts = np.histogram2d(values["A"], values["B"], bins=3)[0]
    expected = 10000 * (0.1 + 0.7 * np.eye(3)[::-1])
    assert ((counts - expected) ** 2 / expected).sum() < 26.1  # 99.9% at 8 degrees of freedom.


@pytest.mark.parametrize("model", ["hill", "counts", "discrete"])
def test_knockouts_silence_their_gene_and_act_on_its_targets(model):
    options = ["--topology", "circuit", "--model", model, "--samples", 2000]
    options += ["--depth", 1000] * (model == "counts")
    values, signs = simulate(*options, "--knockouts", 1000)
    assert len(values) == 12 and len(signs) == 13
    forced = collections.defaultdict(list)
    for row in read_edges("new/sim/interventions.tsv"):
        forced[row["gene"]].append(int(row["sample"][1:]) - 1)
    assert sorted(sum(forced.values(), [])) == list(range(1000, 2000))
    for gene, samples in forced.items():
        assert values[gene][samples].max() <= values[gene][:1000].min()
    assert values["G"][forced["F"]].mean() < values["G"][:1000].mean()
    assert values["H"][forced["G"]].mean() > values["H"][:1000].mean()
    simulate(*options)
    assert "interventions.tsv" not in files()


@pytest.mark.parametrize("name", ["expression.tsv", "regulators.txt", "interventions.tsv"])
@pytest.mark.parametrize("was_simulated", [False, True])
def test_only_its_own_files_are_replaced(name, was_simulated):
    Path("new/sim").mkdir(parents=True)
    if was_simulated:
        simulate("--knockouts", 5)
    with open(f"new/sim/{name}", "a") as own:
        own.write("mine\n")
    before = files()
    assert f"{name}: simulate did not write" in refusal("simulate", "-o", "new/sim", status=2)
    assert files() == before


def test_counts_and_missing_values():
    values, _ = simulate("--genes", 400, "--samples", 300, "--model", "counts", "--missing", 0.2)
    cells = np.array(list(values.values()))
    assert np.isnan(cells).mean() == pytest.approx(0.2, abs=0.005)
    seen = cells[~np.isnan(cells)]
    assert (seen == seen.round()).all() and seen.min() == 0 and (seen == 0).mean() > 0.4
    assert np.median(np.nansum(cells, axis=0)) / 0.8 == pytest.approx(400, rel=0.2)


def test_refusals_and_a_dry_run():
    assert "--knockouts" in refusal("simulate", "--knockouts", 101, "-o", "x", status=2)
    assert "no effect" in refusal("simulate", "--levels", 2, "-o", "x", status=2)
    assert "absent.tsv" in refusal("simulate", "--network", "absent.tsv", "-o", "x", ranks=2)
    assert "is free" in refusal("simulate", "--genes", 100000, "--samples", 1e7, "--regulator-share", 1,
                                "-o", "x")
    assert "would write about" in grapnel("simulate", "--dry-run").stderr
    assert not list(Path().iterdir())


def test_batches_shift_genes_and_treatment_cuts_only_the_rewired_edges():
    fan = own_network(*[("R", f"T{i}", 1) for i in range(12)])
    plain, _ = simulate(*fan, "--samples", 2000, "--conditions", 2, "--rewired", 0.5)
    treated = np.array([row["condition"] == "treated" for row in read_edges("new/sim/samples.tsv")])
    rewired = {line.split()[1] for line in Path("new/sim/rewired.tsv").read_text().splitlines()}
    assert 0 < len(rewired) < 12
    for gene in set(plain) - {"R"}:
        before, after = (np.corrcoef(plain["R"][part], plain[gene][part])[0, 1] for part in (~treated, treated))
        assert before > 0.6 and (abs(after) < 0.12 if gene in rewired else after > 0.6)
        assert abs(plain[gene][treated].mean() - plain[gene][~treated].mean()) < 0.3
    shifted, _ = simulate(*fan, "--samples", 2000, "--conditions", 2, "--rewired", 0.5, "--batches", 4)
    batches = np.array([row["batch"] for row in read_edges("new/sim/samples.tsv")])
    shifts = np.array([[(shifted[gene] - plain[gene])[batches == batch] for batch in set(batches)] for gene in plain])
    assert np.ptp(shifts, axis=2).max() < 1e-3 and 0.35 < (shifts * np.log(2)).std() < 0.65
    simulate()
    assert not {"samples.tsv", "rewired.tsv"} & set(files())
