import csv
import gzip
import io
import json
from pathlib import Path

import h5py
import numpy as np
import pytest

from support.networks import gene_names, random_scores, write_result, write_rows
from support.program import grapnel, refusal


def validate(*args, truth="truth.tsv"):
    return json.loads(grapnel("validate", *args, "--truth", truth, "--json").stdout)


def by_definition(scores, labels, beta=1):
    """Every measure, from the scores and labels of the judged pairs."""
    true, false = scores[labels], scores[~labels]
    precision = lambda cut: (true >= cut).sum() / (scores >= cut).sum()
    f = lambda p, r: (1 + beta**2) * p * r / (beta**2 * p + r)
    last = np.sort(scores)[-len(true)]
    tied_share = (len(true) - (scores > last).sum()) / (scores == last).sum()
    return {
        "pairs": len(scores), "true_edges": len(true), "baseline": labels.mean(),
        "aupr": np.mean([precision(cut) for cut in true]),
        "auroc": np.mean([(false < cut).mean() + (false == cut).mean() / 2 for cut in true]),
        "early_precision": ((true > last).sum() + tied_share * (true == last).sum()) / len(true),
        "best_f": max(f(precision(cut), (true >= cut).mean()) for cut in true),
    }


def assert_measures(found, expected):
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-12)


def write_truth(truth, names):
    return write_rows("truth.tsv", [(names[i], names[j]) for i, j in np.argwhere(truth)])


@pytest.mark.parametrize("seed", range(24))
def test_every_form_matches_the_definitions(seed):
    rng = np.random.default_rng(seed)
    form, symmetric, directed = ["h5", "list", "matrix"][seed % 3], seed // 3 % 2, seed // 6 % 2
    count = 300 if form == "h5" else int(rng.integers(8, 30))
    names = gene_names(count)
    scores = random_scores(rng, count, symmetric, levels=[6, None][rng.integers(2)])
    scores[scores > 0] -= rng.integers(2) * 5 / 16
    truth = rng.random((count, count)) < 2 / count
    truth[np.arange(count - 1), np.arange(1, count)] = True
    write_truth(truth, names)
    regulates = rng.random(count) < 0.4 if seed >= 12 else np.ones(count, bool)
    regulates[1] = True
    options = ["--directed" if directed else "--undirected", "--beta", 0.5]
    if form == "h5":
        write_result("net", scores, directed=not symmetric,
                     regulators=np.flatnonzero(regulates) if seed >= 12 else None)
        scores[~regulates] = -np.inf
    else:
        options += ["--regulators", write_rows("tfs", [[n] for n in np.array(names)[regulates]])]
    if form == "list":
        rows = [(names[i], names[j], scores[i, j]) for i, j in np.argwhere(scores)]
        write_rows("net", rows + [(a, b, s - 1) for a, b, s in rows[::3]] + [("G1", "G1", 99)])
        scores[scores == 0] = -np.inf
    elif form == "matrix":
        write_rows("net", [["", *names], *([name, *row] for name, row in zip(names, scores))])

    judged = regulates[:, None] & ~np.eye(count, dtype=bool)
    if not directed:
        scores, truth, judged = np.maximum(scores, scores.T), truth | truth.T, np.triu(judged | judged.T)
    assert_measures(validate("net", *options), by_definition(scores[judged], truth[judged], 0.5))


@pytest.fixture
def small():
    """Ranked AB, CD, BC = AC, then the unlisted AD and BD. AB, BC and AD are true."""
    write_rows("truth.tsv", ["AB", "BC", "AD"])
    write_rows("net.tsv", [("B", "A", 0.9), ("C", "D", 0.5), ("B", "C", 0.25), ("A", "C", 0.25)])
    return {"pairs": 6, "true_edges": 3, "aupr": (1 + 2 / 4 + 3 / 6) / 3, "auroc": 5 / 9,
            "early_precision": 0.5}


def test_a_case_worked_by_hand(small):
    assert_measures(validate("net.tsv"), small)
    table = validate("net.tsv", "--steps", "all")["confusion"]
    assert [[row[key] for key in ("threshold", "tp", "fp", "fn", "tn")] for row in table] == [
        [None, 3, 3, 0, 0], [0.25, 2, 2, 1, 1], [0.5, 1, 1, 2, 2], [0.9, 1, 0, 2, 3]]


def test_confusion_tables_at_even_steps():
    rng = np.random.default_rng(1)
    scores, truth = random_scores(rng, 20), np.triu(rng.random((20, 20)) < 0.2, 1)
    write_truth(truth, gene_names(20))
    printed = grapnel("validate", write_result("net.h5", scores), "--truth", "truth.tsv",
                      "--steps", 7, "--beta", 2).stdout
    rows = list(csv.DictReader(io.StringIO(printed), delimiter="\t"))
    upper = np.triu_indices(20, 1)
    scores, truth = scores[upper], truth[upper]
    assert [float(row["threshold"]) for row in rows] == pytest.approx(np.linspace(0, scores.max(), 7))
    for row, cut in zip(rows, np.linspace(0, scores.max(), 7)):
        tp, fp = (truth & (scores >= cut)).sum(), (~truth & (scores >= cut)).sum()
        fn, tn = truth.sum() - tp, (~truth).sum() - fp
        assert_measures({key: float(value) for key, value in row.items() if key != "network"},
                        dict(tp=tp, fp=fp, fn=fn, tn=tn, precision=tp / (tp + fp), recall=tp / (tp + fn),
                             tpr=tp / (tp + fn), fpr=fp / (fp + tn), f=5 * tp / (5 * tp + 4 * fn + fp)))


LISTS = {
    "header": "source\ttarget\tscore\nB\tA\t.9\nC\tD\t.5\nB\tC\t.25\nA\tC\t.25\n",
    "unknown header": "one two many\nB A .9\nC D .5\nB C .25\nA C .25\n",
    "pandas": ",TF,target,importance\n7,B,A,.9\n1,C,D,.5\n3,B,C,.25\n2,A,C,.25\n",
    "R": '"x" "y" "w"\n"1" "B" "A" .9\n"2" "C" "D" .5\n"3" "B" "C" .25\n"4" "A" "C" .25\n',
    "indented": ",B,A,.9\n,C,D,.5\n,B,C,.25\n,A,C,.25\n",
    "columns moved": "n,weight,Target,Regulator\n5,.9,A,B\n6,.5,D,C\n7,.25,C,B\n8,.25,C,A\n",
    "Excel": "\ufeffMy edges;;\r\nFrom;To;Weight\r\nb;a;0,9\r\n;;\r\nc;d;0,5\r\nb;c;0,25\r\na;c;0,25\r\n",
    "p-values": "tf\tgene\tp.value\nB\tA\t1e-200\nC\tD\t1e-100\nB\tC\t.01\nA\tC\t.01\n",
    "target first": "target\tdriver\tz\tr\nA\tB\t9\t.1\nD\tC\t5\t.2\nC\tB\t2\t.3\nC\tA\t2\t.4\n",
    "VisANT": "B A 0 M1 .9\nC D 0 M1 .5\nB C 0 M1 .25\nA C 0 M1 .25\n",
    "sign first": "B,A,-1,.9\nC,D,1,.5\nB,C,1,.25\nA,C,-1,.25\n",
    "fine digits": "B\tA\tInf\nC\tD\t0.999999999999\nB\tC\t0.99999999999\nA\tC\t0.99999999999\nA\tD\tNA\n",
    "matrix": "A\tB\tC\tD\n0\t.9\t.25\t0\n.9\t0\t.25\t0\n.25\t.25\t0\t.5\n0\t0\t.5\t0\n",
    "no header": "A\t0\t.9\t.25\t0\nB\t.9\t0\t.25\t0\nC\t.25\t.25\t0\t.5\nD\t0\t0\t.5\t0\n",
    "half": "A,B,C,D\nA,NA,.9,.25,0\nB,NA,NA,.25,0\nC,NA,NA,NA,.5\nD,NA,NA,NA,NA\n",
}


@pytest.mark.parametrize("name", LISTS)
def test_other_tools_files(small, name):
    Path("other.gz").write_bytes(gzip.compress(LISTS[name].encode()))
    assert_measures(validate("other.gz"), small)


@pytest.mark.parametrize("text", [
    "Regulator\tTarget\nA\tB\nB\tC\nA\tD\nA\tB\nC\tC\n",
    "A\tB\t1\nB\tC\t1\nA\tD\t1\n",
    "A\tB\tActivation\t123;456\nB\tC\tRepression\t789\nA\tD\tUnknown\t1\n",
    "A\tB\t2\t123\nB\tC\t0\t456\nA\tD\t1\t789\n",
    "source,target,source_genesymbol,target_genesymbol,is_stimulation\nP1,P2,A,B,0\nP2,P3,B,C,1\nP1,P4,A,D,0\n",
    "1)regulatorId,2)regulatorName,3)RegulatorGeneName,4)regulatedId,5)regulatedName,6)function\n"
    "R1,Ap,A,T2,B,+\nR2,Bp,B,T3,C,-\nR1,Ap,A,T4,D,-+\nR3,ppGpp,,T4,D,+\n",
    "UniprotID.TF,UniprotID.Target,Name.TF,Name.Target\nP1,P2,A,B\nP2,P3,B,C\nP1,P4,A,D\n",
    "A,B,1\nB,C,-1\nA,D,1\n",
    "A\tB\tTRUE\nB\tC\tTRUE\nA\tD\tTRUE\nA\tC\tFALSE\nB\tD\tFALSE\nC\tD\tFALSE\n",
    "\tA\tB\tC\tD\nA\t0\t1\t0\t1\nB\t0\t0\t1\t0\nC\t0\t0\t0\t0\nD\t0\t0\t0\t0\n",
])
def test_forms_of_the_truth(small, text):
    Path("truth.tsv").write_text(text)
    assert_measures(validate("net.tsv"), small)


def test_columns_are_chosen_by_heading_or_number(small):
    write_rows("odd.tsv", ["nyxw", (7, "A", "B", 0.9), (8, "D", "C", 0.5), (9, "C", "B", 0.25), (9, "C", "A", 0.25)])
    write_rows("gold.tsv", ["1BA", "2CB", "3DA"])
    expected = validate("net.tsv", "--directed")["aupr"]
    for columns in "x,Y,w", "3,2,4", "x,y":
        found = validate("odd.tsv", "--directed", "--columns", columns, "--truth-columns", "3,2", truth="gold.tsv")
        assert found["aupr"] == expected
    for columns, cause, status in ("x,z", "no column 'z'; its 4 are n, y", 1), ("1,5", "no column '5'", 1), (
            "x,3", "twice", 2), ("x", "two or three", 2), ("1,2,3,4", "two or three", 2):
        assert cause in refusal("validate", "odd.tsv", "--truth", "truth.tsv", "--columns", columns, status=status)


def test_a_guessed_direction_is_always_told(small):
    told = lambda path: grapnel("export", path, "--format", "dream", "-o", "-").stderr
    assert "from column 1 to column 2; --columns" in told("net.tsv")
    assert "from 'driver' to 'target'" in told(write_rows("a.tsv", [("target", "driver"), "AB", "CB"]))
    assert "warning: b.tsv: edges are" in told(write_rows("b.tsv", [(f"G{i}", "MYC", i) for i in range(30)]))
    assert "taken to go" not in told(write_rows("c.tsv", [("target", "TF"), "AB", "CB"]))


@pytest.mark.parametrize("text, columns", [
    ("\tA\tB\nA\t0\t0\nB\t1\t0\nC\t0\t1\nD\t1\t0\n", None),
    ('"B" "A"\n"D" 0 1\n"C" 1 0\n"B" 0 1\n', None),
    ("tf,D,C,B\nB,0,1,0\nA,1,0,1\n", None),
    (",A,B,C,D\nA,0,1,0,1\nB,0,0,1,0\n", "rows,columns"),
    (",A,B,C,D\nA,0,0,0,0\nB,1,0,0,0\nC,0,1,0,0\nD,1,0,0,0\n", "columns,rows")])
def test_matrices_of_regulators_and_targets(text, columns):
    Path("gold.txt").write_text(text)
    lines = grapnel("export", "gold.txt", "--format", "dream", *["--columns", columns] * bool(columns), "-o", "-")
    assert lines.stdout == "A\tB\t1\nA\tD\t1\nB\tC\t1\n"
    assert ("taken as the regulators" in lines.stderr) == (columns is None)


def test_networks_are_judged_on_the_pairs_that_they_share():
    rng = np.random.default_rng(5)
    names, scores, truth = gene_names(30), random_scores(rng, 30, zeros=0), rng.random((30, 30)) < 0.1
    write_truth(truth, names)
    write_result("all.h5", scores)
    write_result("fewer.h5", scores[:4:-1, :4:-1], names[:4:-1])
    write_result("led.h5", scores, regulators=range(12))
    write_rows("list.tsv", [(names[i], names[j].lower(), scores[i, j]) for i in range(15) for j in range(15, 30)]
               + [(names[i], names[j], scores[i, j]) for i in range(15) for j in range(i)])
    judged = np.triu(np.ones((30, 30), bool), 1)
    judged[:5], judged[12:] = False, False
    for found in validate("list.tsv", "all.h5", "fewer.h5", "led.h5")["networks"]:
        assert_measures(found, by_definition(scores[judged], (truth | truth.T)[judged]))


def test_numbered_genes_and_nameless_matrices(small):
    write_rows("truth.tsv", [(1, 2), (2, 3), (1, 4)])
    write_rows("net.tsv", [(2, 1, 9), (3, 4, 5), (2, 3, 2), (1, 3, 2)])
    assert_measures(validate("net.tsv"), small)
    write_rows("truth.tsv", ["0101", "0010", "0000", "0000"])
    assert_measures(validate(write_rows("net.tsv", ["0920", "9020", "2205", "0050"])), small)


def test_letter_case_joins_names_only_where_that_is_unambiguous(small):
    write_rows("truth.tsv", ["ab", "Bc", "AD"])
    assert_measures(validate("net.tsv"), small)
    write_rows("net.tsv", [("Dl", "A", 2), ("dl", "B", 1)])
    write_rows("truth.tsv", [("dl", "B"), ("DL", "A")])
    done = grapnel("validate", "net.tsv", "--truth", "truth.tsv", "--json")
    assert "Dl and dl, are taken as different genes" in done.stderr and "(DL)" in done.stderr
    assert_measures(json.loads(done.stdout), {"pairs": 10, "aupr": (1 / 2 + 2 / 10) / 2})


def test_labels_limit_the_judged_pairs(small):
    write_rows("truth.tsv", ["AB1", "BA0", "BC1", "DC0"])
    assert_measures(validate("net.tsv"), {"pairs": 3, "aupr": (1 + 2 / 3) / 2, "auroc": 0.5})


def test_direction_counts_only_if_both_have_one():
    scores = np.array([[0, 0.2, 0], [0.9, 0, 0.5], [0, 0, 0]])
    write_result("sampled.h5", scores, directed=True)
    write_result("inferred.h5", np.maximum(scores, scores.T))
    write_rows("sampled.tsv", [("source", "target", "score", "directed"), ("G2", "G1", 0.9, 1),
                               ("G2", "G3", 0.5, 1), ("G1", "G2", 0.2, 1)])
    write_rows("inferred.tsv", [("source", "target", "score", "directed"), ("G2", "G1", 0.9, 0),
                                ("G2", "G3", 0.5, 0)])
    write_rows("truth.tsv", [("G1", "G2")])
    files = ["sampled.h5", "sampled.tsv", "inferred.h5", "inferred.tsv"]
    outcome = lambda *options: [(net["mode"], round(net["aupr"], 3))
                                for net in validate(*files, *options)["networks"]]
    assert outcome() == 4 * [("undirected", 1)]
    assert [net["mode"] for net in validate(*files[:2])["networks"]] == 2 * ["directed"]
    assert outcome("--directed") == 2 * [("directed", 0.333)] + 2 * [("directed", 0.5)]
    assert outcome("--undirected") == 4 * [("undirected", 1)]
    write_rows("truth.tsv", [("G1", "G2"), ("G2", "G1")])
    assert outcome() == 4 * [("undirected", 1)]


def test_several_networks_make_one_table(small):
    write_rows("best.tsv", ["AB1", "BC1", "AD1"])
    lines = grapnel("validate", "net.tsv", "best.tsv", "--truth", "truth.tsv", ranks=2).stdout
    rows = list(csv.DictReader(io.StringIO(lines), delimiter="\t"))
    assert [(row["network"], row["mode"], row["aupr"]) for row in rows] == [
        ("net", "undirected", "0.666667"), ("best", "undirected", "1")]


def test_names_that_do_not_match(small):
    write_rows("truth.tsv", ["AB", "BC", "AD", "AX"])
    done = grapnel("validate", "net.tsv", "--truth", "truth.tsv", "--json")
    assert "lacks 1 of the truth's 5 genes (X)" in done.stderr
    assert_measures(json.loads(done.stdout), {"pairs": 10, "true_edges": 4})
    Path("matrix.tsv").write_text(LISTS["matrix"])
    assert_measures(validate("matrix.tsv"), small)
    message = refusal("validate", "net.tsv", "--truth", write_rows("other.tsv", ["XY"]))
    assert "no gene names match" in message and "B, A" in message and "X, Y" in message


@pytest.mark.parametrize("text, cause", [
    ("", "holds no edges"),
    ("A\tB\t1\nB\tC\thigh\n", "line 2"),
    ("A\tB\t1\nB\tC\t2\nC\tD\n", "line 3: the score"),
    ("A\tB\thigh\nB\tC\t1\n", "line 1"),
    ("gene\tS1\tS2\nA\t8.5\t7.25\n", "neither an edge list"),
    ("A\nB\n", "two genes"),
    ("\tA\tB\tC\tD\nA\t0\t1\t0\t1\n", "not square"),
])
def test_bad_text_is_refused(small, text, cause):
    Path("bad.tsv").write_text(text)
    message = refusal("validate", "bad.tsv", "--truth", "truth.tsv", "-o", "out.tsv")
    assert "bad.tsv" in message and cause in message
    assert not list(Path().glob("out.tsv*"))


def test_bad_results_are_refused(small):
    refused = lambda path: refusal("validate", path, "--truth", "truth.tsv")
    assert "/network is damaged" in refused(write_result("a.h5", np.ones((3, 3)), list("ABCD")))
    whole = Path(write_result("b.h5", np.ones((4, 4)), list("ABCD"))).read_bytes()
    Path("cut.h5").write_bytes(whole[:-40])
    assert "truncated" in refused("cut.h5")
    with h5py.File("b.h5", "a") as result:
        result.attrs["format_version"] = 99
    assert "later release" in refused("b.h5")
    h5py.File("empty.h5", "w").close()
    assert "holds no network" in refused("empty.h5")
    assert "--truth" in refusal("validate", "net.tsv", status=2)


@pytest.mark.parametrize("name, auroc", [("MI1", 0.7735), ("Other1_GENIE3", 0.8148)])
def test_dream5_submissions(shared, name, auroc):
    folder = shared / "data" / "scorer"
    found = validate(folder / f"prediction_{name}.tsv.gz", "--directed",
                     truth=folder / "goldstandard.tsv.gz")
    assert found["auroc"] == pytest.approx(auroc, abs=5e-5)
