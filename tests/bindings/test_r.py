"""The R package: R CMD check on its tarball, and its edges against the program's."""
import gzip
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from support.program import ROOT, environment, grapnel


@pytest.fixture(scope="module")
def checked(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("r")
    env = environment({"GRAPNEL_ARCHIVE": str(build / "libgrapnel.a"), "_R_CHECK_FORCE_SUGGESTS_": "false",
                       "R_PROFILE_USER": str(folder / "profile")})
    (folder / "src/contrib").mkdir(parents=True)
    (folder / "src/contrib/PACKAGES").touch()
    (folder / "profile").write_text(f"options(repos = c(CRAN = 'file://{folder}'))\n")  # So that check stays offline.
    subprocess.run(["R", "CMD", "build", ROOT / "bindings/r"], cwd=folder, env=env, check=True)
    subprocess.run(["R", "CMD", "check", "--no-manual", *folder.glob("*.tar.gz")], cwd=folder, env=env)
    return folder / "grapnel.Rcheck"


def in_r(checked, code):
    return subprocess.run(["Rscript", "-e", code], env=environment({"R_LIBS": str(checked)}), check=True,
                          stdout=subprocess.PIPE, text=True, timeout=120).stdout


def test_check_finds_no_fault(checked):
    log = (checked / "00check.log").read_text()
    assert "Status:" in log and "ERROR" not in log and "WARNING" not in log, log


def test_every_method_gives_the_programs_edges(checked):
    grapnel("simulate", "--genes", 40, "--samples", 90, "--missing", 0.01, "-o", "sim")
    methods = in_r(checked, """
        data <- as.matrix(read.delim("sim/expression.tsv", row.names = 1))
        methods <- strsplit(with(grapnel::settings("infer"), words[argument == "method"]), "|", TRUE)[[1]]
        for (method in setdiff(methods, "evidence")) {
          network <- grapnel::infer(data, method = method, regulators = readLines("sim/regulators.txt"), quiet = TRUE)
          grapnel::write_edges(network, paste0(method, ".tsv"))
          cat(method, "")
        }""").split()
    assert "consensus" in methods
    for method in methods:
        grapnel("infer", "sim/expression.tsv", "--method", method, "--regulators", "sim/regulators.txt", "-o", "net.tsv")
        pd.testing.assert_frame_equal(*(pd.read_table(path, dtype={"score": "float32"})
                                        for path in (f"{method}.tsv", "net.tsv")), check_exact=True)


def test_evidence_gives_the_programs_edges(checked):
    grapnel("simulate", "--genes", 30, "--samples", 60, "--knockouts", 20, "-o", "ko")
    grapnel("simulate", "--genes", 30, "--samples", 60, "--time-points", 10, "-o", "course")
    in_r(checked, """
        data <- function(folder) as.matrix(read.delim(file.path(folder, "expression.tsv"), row.names = 1))
        grapnel::write_edges(grapnel::infer(data("ko"), interventions = read.delim("ko/interventions.tsv"),
                                            known_edges = read.delim("ko/signs.tsv"), quiet = TRUE), "r_ko.tsv")
        grapnel::write_edges(grapnel::infer(data("course"), metadata = read.delim("course/samples.tsv"), time = "time",
                                            series = "series", quiet = TRUE), "r_course.csv.gz")""")
    grapnel("infer", "ko/expression.tsv", "--interventions", "ko/interventions.tsv", "--known-edges", "ko/signs.tsv",
            "-o", "ko.tsv")
    grapnel("infer", "course/expression.tsv", "--metadata", "course/samples.tsv", "--time", "time", "--series", "series",
            "-o", "course.csv")
    assert Path("r_ko.tsv").read_text() == Path("ko.tsv").read_text()
    assert gzip.decompress(Path("r_course.csv.gz").read_bytes()) == Path("course.csv").read_bytes()


def test_a_stored_result_is_read(checked):
    if in_r(checked, "cat(requireNamespace('rhdf5', quietly = TRUE))") != "TRUE":
        pytest.skip("rhdf5 is not installed")
    grapnel("simulate", "--genes", 20, "-o", "sim")
    for name in ("net.h5", "net.tsv"):
        grapnel("infer", "sim/expression.tsv", "--regulators", "sim/regulators.txt", "-o", name)
    in_r(checked, "grapnel::write_edges(grapnel::read_result('net.h5'), 'read.tsv')")
    pd.testing.assert_frame_equal(pd.read_table("read.tsv"), pd.read_table("net.tsv"))


def test_an_interrupt_stops_the_job_and_r_goes_on(checked):
    assert in_r(checked, """
        data <- grapnel::simulate(genes = 30)$expression
        system(sprintf("(sleep 1; kill -INT %d) &", Sys.getpid()))
        cat(tryCatch(grapnel::infer(data, bootstraps = 1e6, quiet = TRUE), interrupt = function(e) "stopped"),
            nrow(grapnel::infer(data, top = 5, quiet = TRUE)$edges))""") == "stopped 5"


def test_the_manuals_example(checked):
    in_r(checked, re.search(r"```r\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)[1])
    grapnel("report", "network.tsv", "-o", "report.html")


def test_the_version_is_the_programs():
    assert f"Version: {grapnel('--version').stdout.split()[1]}\n" in Path(ROOT, "bindings/r/DESCRIPTION").read_text()
