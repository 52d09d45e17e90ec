import subprocess
from pathlib import Path

from support.program import GRAPNEL, ROOT, environment, grapnel


def test_the_example_workflow_goes_from_counts_to_a_report(build):
    grapnel("simulate", "--model", "counts", "--genes", 250, "--samples", 200, "-o", "my data")
    subprocess.run(["snakemake", "-s", ROOT / "jobs/Snakefile", "--cores", "2", "--config", f"grapnel={GRAPNEL}",
                    "data=my data/expression.tsv", "regulators=my data/regulators.txt", "genes=200"],
                   env=environment(), check=True)
    regulator = Path("results/regulons.gmt").read_text().split()[0].removesuffix("(+)").removesuffix("(-)")
    assert regulator in Path("my data/regulators.txt").read_text().split()
    assert regulator in Path("results/report.html").read_text()
