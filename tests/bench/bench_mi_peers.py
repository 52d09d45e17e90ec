"""The MI engine beside its peers, on one core, in CPU seconds. CLR and ARACNE, which take less time than
reading their input, are timed by the clock for that step alone.

usage: bench_mi_peers.py DATA.tsv [kernels] [aracne] [mrnet] [minet]     (default: the first three)

Peers that are not installed are left out: the R packages fastGeneMI, parmigene and minet, and
MCPNet's dpi program if MCPNET_DPI names it. A peer's MI is timed on the first few hundred genes and
scaled by the number of pairs.
"""
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.program import environment, grapnel
from support.timing import kernel_seconds, median_of, ssyrk_seconds


def r_seconds(package, setup, call):
    script = f"library({package}); {setup}; cat(sum(system.time({call})[1:2]))"
    done = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True,
                          env=environment({"OMP_NUM_THREADS": "1"}))
    return float(done.stdout.split()[-1]) if done.returncode == 0 else None


def show(what, ours, **peers):
    ratios = [f"{name} {seconds:.3g} s ({seconds / ours:.3g}x)" for name, seconds in peers.items() if seconds]
    print(f"{what}: {ours:.3g} s; " + ", ".join(ratios), flush=True)


def kernels(data):
    lines = data.read_text().splitlines()
    genes, samples = len(lines) - 1, lines[0].count("\t")
    ours = kernel_seconds(genes, samples, "histogram:9", "empirical:9", "histogram:28", "empirical:28",
                          "bspline", "pearson", "spearman")

    def fastgenemi(few, setup, call):
        load = f"x <- t(as.matrix(read.delim('{data}', row.names=1, nrows={few})))"
        seconds = r_seconds("fastGeneMI", f"{load}; {setup}", call)
        return seconds and seconds * genes * (genes - 1) / (few * (few - 1))

    for bins in [9, 28]:
        show(f"{bins} bins", ours[f"empirical:{bins}"], histogram=ours[f"histogram:{bins}"],
             fastGeneMI=fastgenemi(min(genes, 1000), f"x <- as.matrix(get.disc.data(x, 'equalfreq', {bins}L, 1L))", "mim_ML_cpp(x, 1L)"))
    show("bspline", ours["bspline"], fastGeneMI=fastgenemi(min(genes, 500), "0", "get.mim.bspline(x, 3L, 10L, 1L)"))
    for estimator in ["pearson", "spearman"]:
        show(estimator, ours[estimator], SSYRK=ssyrk_seconds(genes, samples))


def mcpnet_seconds():
    if "MCPNET_DPI" not in os.environ:
        return None
    done = subprocess.run([os.environ["MCPNET_DPI"], "-i", "mim.csv", "-l", "0", "-t", "1", "-o", "dpi.h5"],
                          capture_output=True, text=True, env=environment())
    return float(re.search(r"Generate Mask.* in ([\d.]+) sec", done.stdout + done.stderr)[1])


def method(name, peers):
    run = median_of(3, "infer", "--mim", "mim.h5", "--method", name, "-o", "net.h5")
    ours = run.cpu if name == "mrnet" else run.phases["network"]
    load = "m <- as.matrix(read.csv('mim.csv', row.names=1, colClasses=c(gene='character')))"
    calls = {"parmigene": {"aracne": "aracne.a(m, 0)"}.get(name, f"{name}(m)"), "minet": f"{name}(m)"}
    show(name, ours, **{peer: mcpnet_seconds() if peer == "MCPNet" else r_seconds(peer, load, calls[peer])
                        for peer in peers})


def main(data, parts):
    for name in ["mim.h5", "mim.csv"]:
        grapnel("mim", data, "-o", name)
    if "kernels" in parts:
        kernels(data)
    if "aracne" in parts:
        method("aracne", ["MCPNet"])
    if "mrnet" in parts:
        method("mrnet", ["parmigene"])
    if "minet" in parts:
        method("clr", ["minet"])
        method("aracne", ["minet"])


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"  # Alone, grapnel would take every core.
    source = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(source, sys.argv[2:] or ["kernels", "aracne", "mrnet"])
