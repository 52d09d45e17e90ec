"""Single-cell input, whole commands: time and memory by size.

usage (from tests/): python3 -m bench.bench_cells [CELLS...]
"""
import os
import subprocess
import sys
import tempfile
import time

import h5py
import numpy as np

from support.inputs import write_frame
from support.program import command_line, environment

GENES = 2000


def write_cells(path, n_cells):
    """CSR counts at about 5% density, gzipped, written a block of cells at a time."""
    random = np.random.default_rng(1)
    rates = random.lognormal(0, 1.2, GENES)
    with h5py.File(path, "w") as file:
        write_frame(file, "var", [f"G{i}" for i in range(GENES)])
        write_frame(file, "obs", [f"cell{i}" for i in range(n_cells)])
        matrix = file.create_group("X")
        matrix.attrs.update({"encoding-type": "csr_matrix", "shape": (n_cells, GENES)})
        data, indices = (matrix.create_dataset(name, (0,), kind, maxshape=(None,), chunks=(1 << 16,),
                                               compression="gzip", compression_opts=1)
                         for name, kind in (("data", "f4"), ("indices", "i4")))
        lengths = [[0]]
        for first in range(0, n_cells, 10000):
            depths = random.poisson(random.lognormal(4.65, 0.5, min(10000, n_cells - first))) + 1
            reads = np.repeat(np.arange(len(depths)) * GENES, depths)
            reads += random.choice(GENES, len(reads), p=rates / rates.sum())
            cells, counts = np.unique(reads, return_counts=True)
            for dataset, values in (data, counts), (indices, cells % GENES):
                dataset.resize((len(dataset) + len(values),))
                dataset[-len(values):] = values
            lengths.append(np.bincount(cells // GENES))
        matrix["indptr"] = np.cumsum(np.concatenate(lengths))
        return len(data)


def node_memory():
    """Anonymous and shared bytes of this script's grapnel processes, shared pages counted once."""
    total = 0
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            if os.readlink(f"/proc/{pid}/cwd") == os.getcwd() and int(pid) != os.getpid():
                with open(f"/proc/{pid}/smaps_rollup") as lines:
                    total += sum(int(line.split()[1]) for line in lines
                                 if line.startswith(("Pss_Anon", "Pss_Shmem")))
        except OSError:
            pass
    return 1024 * total


def measure(*args, ranks=None):
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(command_line([*args, "-q"], ranks), env=environment()) as process:
        while process.poll() is None:
            peak = max(peak, node_memory())
            time.sleep(0.05)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e6


def size(cell_counts):
    for n_cells in cell_counts:
        entries = write_cells("cells.h5ad", n_cells)
        seconds, peak = measure("infer", "cells.h5ad", "-o", "network.h5", ranks=2)
        with h5py.File("network.h5") as result:
            phases = ", ".join(f"{key[8:]} {value:.2f}" for key, value in result.attrs.items()
                               if key.startswith("seconds_"))
        print(f"{n_cells} cells, {entries / n_cells / GENES:.1%} dense: infer on 2 ranks "
              f"{seconds:.1f} s, {peak:.0f} MB ({phases})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        size([int(count) for count in sys.argv[1:]] or [10000, 100000, 1000000])
