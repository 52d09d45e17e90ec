"""Times every command, estimator, method, reader and writer as a user calls it, on 1 and 2 ranks.

usage: bench_all.py [shapes] [features] [kernels] [samplers]     (default: all)

The limit beside a case is its operation count at the rate of a bare SSYRK on this core, plus its
input at 300 MB/s, its output at the speed of the disk, and the program's start-up. Samplers have
no fixed count, and so no limit; bench_sample sets them beside a peer.
"""
import gzip
import os
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import scipy.io
import scipy.sparse

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.program import grapnel, kernels
from support.timing import kernel_seconds, median_of, ssyrk_seconds, timed

# genes, samples, missing share, zero share
SHAPES = [(50, 30, 0, 0), (20000, 60, 0, 0), (300, 5000, 0, 0), (300, 50000, 0, 0), (8000, 1500, 0, 0),
          (2000, 1500, 0, 0), (2000, 1500, 0.05, 0), (2000, 1500, 0, 0.9)]


def operations_a_pair(estimator, samples, listed=1.0, bins=None):
    """In operations on one 32-bit lane. A logarithm takes 15, and adding a bit 3/32."""
    bins = bins or (10 if estimator == "bspline" else max(2, int(samples ** (1 / 3) + 1e-9)))
    counting = 3 / 32 * bins * samples * listed
    return {"bspline": 2 * (bins - 1) * samples * listed + 15 * bins**2,
            "empirical": counting + 6 * bins**2, "mm": counting + 6 * bins**2,
            "sg": 2 * counting + 40 * bins**2, "shrink": 2 * counting + 25 * bins**2,
            "pearson": samples * listed + 15, "spearman": samples * listed + 15,
            "kendall": 3 / 32 * samples**2, "knn": 20 * samples * (3 * samples) ** 0.5}[estimator]


class Bench:
    def __init__(self):
        self.lane_seconds = ssyrk_seconds(3000, 1000) / (3000 * 2999 / 2 * 1000)
        block, start = bytes(100_000_000), time.perf_counter()
        Path("disk").write_bytes(block)
        self.byte_seconds = (time.perf_counter() - start) / len(block)
        self.start_seconds = median_of(5, "info", make_data(5, 5)).seconds
        print(f"SSYRK {2e-9 / self.lane_seconds:.0f} GFLOP/s, disk {1e-6 / self.byte_seconds:.0f} MB/s, "
              f"start-up {self.start_seconds:.3f} s")
        print("case\t1 rank\t2 ranks\tlimit\tgap\tMB on 1\tMB on 2\tphases on 1 rank")

    def case(self, label, command, source, *options, output="out.tsv", operations=0, two=True):
        words = [*command.split(), *([source] if source else []), *options, *(["-o", output] if output else [])]
        one = timed(*words, statuses=(0, 3))
        both = timed(*words, ranks=2, statuses=(0, 3)) if two else None
        limit = (self.start_seconds + (operations or 0) * self.lane_seconds + size_of(source) / 300e6
                 + size_of(output) * self.byte_seconds)
        cells = [label, f"{one.seconds:.2f}", both and f"{both.seconds:.2f}",
                 *([None, None] if operations is None else [f"{limit:.2f}", f"{one.seconds / limit:.1f}"]),
                 f"{one.megabytes:.0f}", both and f"{both.megabytes:.0f}",
                 " ".join(f"{name} {seconds:.2f}" for name, seconds in one.phases.items())]
        print("\t".join(cell or "" for cell in cells), flush=True)


def size_of(name):
    path = Path(name or "absent")
    return sum(part.stat().st_size for part in path.iterdir()) if path.is_dir() else path.stat().st_size if path.exists() else 0


def make_data(genes, samples, missing=0, zeros=0):
    model = ["--model", "counts", "--depth", genes * (1 - zeros) * 1.3] if zeros else []
    grapnel("simulate", "--genes", genes, "--samples", samples, "--missing", missing, *model, "-o", "sim")
    return "sim/expression.tsv"


def shapes(bench):
    for genes, samples, missing, zeros in SHAPES:
        data = make_data(genes, samples, missing, zeros)
        shape = f"{genes} x {samples}" + (", 5% missing" if missing else ", 90% zeros" if zeros else "")
        for estimator in ["bspline", "mm", "pearson"]:
            bench.case(f"infer {estimator}, {shape}", "infer", data, "--method", "clr", "--estimator", estimator,
                       operations=genes**2 / 2 * operations_a_pair(estimator, samples, 1 - zeros))


def write_other_formats(data):
    text = Path(data).read_bytes()
    Path("data.tsv.gz").write_bytes(gzip.compress(text, 1))
    Path("data.csv").write_bytes(text.replace(b"\t", b","))
    grapnel("prepare", data, "--transform", "none", "-o", "data.h5")
    with h5py.File("data.h5") as prepared, h5py.File("data.loom", "w") as loom, h5py.File("data.h5ad", "w") as h5ad:
        values, genes, samples = (prepared[name][()] for name in ["expression", "genes", "samples"])
        loom["matrix"], loom["row_attrs/Gene"], loom["col_attrs/CellID"] = values, genes, samples
        h5ad["X"], h5ad["var/_index"], h5ad["obs/_index"] = values.T, genes, samples
        h5ad["var"].attrs["_index"] = h5ad["obs"].attrs["_index"] = "_index"
    os.makedirs("tenx", exist_ok=True)
    scipy.io.mmwrite("tenx/matrix.mtx", scipy.sparse.random(len(genes), len(samples), 0.1, random_state=1,
                                                            data_rvs=np.ones).astype(int))
    Path("tenx/genes.tsv").write_bytes(b"".join(b"%s\t%s\n" % (gene, gene) for gene in genes))
    Path("tenx/barcodes.tsv").write_bytes(b"\n".join(samples) + b"\n")
    return [data, "data.tsv.gz", "data.csv", "data.h5", "data.loom", "data.h5ad", "tenx"]


def features(bench):
    genes, samples = 2000, 400
    data, pairs = make_data(genes, samples), genes**2 / 2
    bench.case("simulate", "simulate", None, "--genes", genes, "--samples", samples, output="again")
    for source in write_other_formats(data):
        bench.case(f"read {source}", "info", source, output=None, two=False)
    bench.case("prepare", "prepare", data, "--transform", "rank")
    for estimator, bins in [("bspline", 10), ("bspline", 100), ("empirical", 7), ("mm", 100), ("sg", 7), ("shrink", 7),
                            ("pearson", 0), ("spearman", 0), ("kendall", 0), ("knn", 0)]:
        few = 500 if estimator == "knn" or (estimator, bins) == ("bspline", 100) else genes
        bench.case(f"mim {estimator} {bins or ''}, {few} genes", "mim", data, "--estimator", estimator, "--top-variable", few,
                   *(["--bins", bins] if bins else []), output="mim.h5",
                   operations=few**2 / 2 * operations_a_pair(estimator, samples, bins=bins))
    default = pairs * operations_a_pair("bspline", samples)
    bench.case("mim as text", "mim", data, operations=default)
    steps = {"mrnet": 3 * genes**3, "mrnetb": 5 * genes**3, "consensus": 1600 * 26 * genes**2}
    for method in ["aracne", "mrnet", "mrnetb", "relevance", "pcor", "consensus", "clr"]:
        own = genes**2 * samples if method == "pcor" else default + steps.get(method, 0)
        bench.case(f"infer {method}", "infer", data, "--method", method, output="net.h5", operations=own)
    bench.case("infer --fdr", "infer", data, "--method", "clr", "--fdr", 0.05, output="fdr.h5", operations=1.2 * default)
    bench.case("infer --bootstraps 5", "infer", data, "--method", "clr", "--bootstraps", 5, operations=(1 + 5 * 0.7) * default)
    for form in ["viper", "scenic", "beeline", "dream", "decoupler", "sif", "graphml", "dot", "matrix"]:
        bench.case(f"export {form}", "export", "net.h5", "--format", form, two=False)
    truth = ["--truth", "sim/truth.tsv"]
    bench.case("validate", "validate", "net.h5", *truth, output=None, two=False)
    bench.case("plot pr", "plot pr", "net.h5", *truth, output="out.png", two=False)
    bench.case("plot network", "plot network", "net.h5", output="out.svg", two=False)
    bench.case("report", "report", "net.h5", *truth, output="out.html", two=False)


def each_kernel(bench):
    data = make_data(1500, 600)
    for kernel in kernels():
        for estimator in ["bspline", "mm", "pearson"]:
            operations = 1500**2 / 2 * operations_a_pair(estimator, 600)
            bench.case(f"mim {estimator}, {kernel}", "mim", data, "--estimator", estimator, "--kernel", kernel,
                       output="mim.h5", operations=operations, two=False)
            print(f"C API {estimator}, {kernel}\t{kernel_seconds(1500, 600, f'{estimator}:0:{kernel}').popitem()[1]:.2f}")


def samplers(bench):
    grapnel("simulate", "--genes", 16, "--samples", 500, "--model", "discrete", "-o", "sim")
    for sampler in ["mcmcmc", "structure", "order", "population", "exact"]:
        length = [] if sampler == "exact" else ["--iterations", 20000]
        bench.case(f"sample {sampler}", "sample", "sim/expression.tsv", "--sampler", sampler, *length, operations=None)


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"  # Alone, grapnel would take every core.
    parts = {"shapes": shapes, "features": features, "kernels": each_kernel, "samplers": samplers}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        shared = Bench()
        for part in sys.argv[1:] or parts:
            parts[part](shared)
