"""The commands that read results, on what the engines really write."""
import json
from pathlib import Path

import pytest

from support.program import grapnel


@pytest.mark.parametrize("command, mode", [
    ("infer", "directed"), ("infer --method clr", "undirected"),
    ("infer --method clr --regulators sim/regulators.txt", "undirected"), ("mim", "undirected"),
    ("sample --temperatures 1,2 --replicas 2 --iterations 300", "directed")])
def test_a_simulated_circuit_is_recovered_alike_from_either_file(command, mode):
    grapnel("simulate", "--topology", "circuit", "--samples", 400, "--model", "discrete", "-o", "sim")
    for name in "net.h5", "net.tsv":
        grapnel(*command.split(), "sim/expression.tsv", "-o", name)
    judged = ["net.h5", "net.tsv", "--truth", "sim/truth.tsv", "--regulators", "sim/regulators.txt"]
    stored, listed = json.loads(grapnel("validate", *judged, "--json").stdout)["networks"]
    assert stored["mode"] == listed["mode"] == mode
    assert stored["aupr"] == pytest.approx(listed["aupr"], abs=1e-9) and stored["aupr"] > 3 * stored["baseline"]
    for form in "dream", "sif":
        first, second = (grapnel("export", name, "--format", form, "--regulators", "sim/regulators.txt",
                                 "--top", 12, "-o", "-").stdout for name in judged[:2])
        assert first == second or command == "mim" and form == "sif"  # A text MIM has no signs.
    grapnel("report", *judged, "-o", "report.html")
    assert ("Swap rate" in Path("report.html").read_text()) == command.startswith("sample")
