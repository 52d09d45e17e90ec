"""The docs' examples run, and their links lead somewhere."""
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from support.program import GRAPNEL, ROOT, environment, grapnel

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_examples(page):
    script = "\n".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S))
    script = re.sub(r"mpirun -np \d+ ", "", script)
    done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True,
                          env=environment({"PATH": f"{Path(GRAPNEL).parent}:{os.environ['PATH']}"}))
    assert done.returncode == 0, done.stderr


def test_tutorial():
    run_examples("tutorial.md")
    judged = json.loads(grapnel("validate", "network.h5", "--truth", "cells/truth.tsv", "--json").stdout)
    assert judged["aupr"] > 5 * judged["baseline"] and "<svg" in Path("network.svg").read_text()


@pytest.mark.parametrize("page", ["mutual-information.md", "which-method.md"])
def test_examples_on_a_table_and_a_list(page):
    grapnel("simulate", "--genes", 30, "--samples", 60, "-o", ".")
    run_examples(page)
    assert len(Path("aracne.tsv").read_text().splitlines()) > 5


def test_the_example_sweeps_pass_their_check():
    grapnel("simulate", "--genes", 30, "--samples", 60, "-o", ".")
    for name, source in {"ecoli.tsv": "expression.tsv", "regulondb.tsv": "truth.tsv", "tfs.txt": "regulators.txt"}.items():
        Path(name).symlink_to(source)
    planned = []
    for config in re.findall(r"```json\n(.*?)```", (ROOT / "docs/sweeps.md").read_text(), re.S):
        Path("sweep.json").write_text(config)
        planned.append(grapnel("run", "sweep.json", "--dry-run").stdout.count("to do"))
    assert planned == [6, 12]


def test_every_option_in_an_example_exists():
    helps = {}
    for page in PAGES:
        for command, rest in re.findall(r"(?<!that )grapnel ([a-z]+) ([^`|;#\n]*)", page.read_text()):
            used = re.findall(r"--[a-z-]+", rest)
            if used and command not in helps:
                helps[command] = grapnel(command, "--help").stdout
            for option in used:
                assert option == "--help" or re.search(re.escape(option) + r"\s", helps[command]), (page.name, option)
    assert len(helps) > 8


def test_links():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], \
                    (page.name, anchor)
