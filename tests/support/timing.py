"""Times whole commands, for the benchmarks."""
import contextlib
import os
import re
import select
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from support.interrupt import rank_ids
from support.program import GRAPNEL, environment


@dataclass
class Timing:
    seconds: float
    cpu: float
    megabytes: float
    phases: dict


def shared_megabytes():
    space = os.statvfs("/dev/shm")
    return (space.f_blocks - space.f_bfree) * space.f_frsize / 1e6


def status_megabytes(process, fields):
    with contextlib.suppress(OSError):
        status = Path(f"/proc/{process}/status").read_text()
        return sum(int(kilobytes) for kilobytes in re.findall(rf"(?:{fields}):\s+(\d+)", status)) * 1.024e-3
    return 0


def timed(*args, ranks=1, statuses=(0,)):
    """Peak memory is the node's: every rank's own, and what they share counted once. It is polled,
    since the system's own figure would include this process."""
    launcher = ["mpirun", "-np", str(ranks)] if ranks > 1 else []
    shared, peak, start = shared_megabytes(), 0, time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        job = subprocess.Popen([*launcher, GRAPNEL, *map(str, args)], stdin=subprocess.DEVNULL,
                               stdout=subprocess.DEVNULL, stderr=log, env=environment({"GRAPNEL_TIMING": "1"}))
        ending = os.pidfd_open(job.pid)
        while not select.select([ending], [], [], 0.01)[0]:
            with contextlib.suppress(OSError):
                own = sum(status_megabytes(rank, "RssAnon|RssFile") for rank in rank_ids(job))
                peak = max(peak, shared_megabytes() - shared + own if launcher else status_megabytes(job.pid, "VmHWM"))
        seconds, (_, status, usage) = time.perf_counter() - start, os.wait4(job.pid, 0)
        os.close(ending)
        job.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        stderr = log.read()
    assert job.returncode in statuses, stderr
    phases = {name: float(value) for name, value in re.findall(r"seconds_(\w+) ([\d.]+)", stderr)}
    return Timing(seconds, usage.ru_utime + usage.ru_stime, peak, phases)


def median_of(count, *args, **kwargs):
    return sorted((timed(*args, **kwargs) for _ in range(count)), key=lambda run: run.seconds)[count // 2]


def kernel_seconds(genes, samples, *cases, zeros=0, missing=0):
    """CPU seconds through the C API, by case."""
    program = Path(GRAPNEL).parent / "tests" / "bench_kernels"
    lines = subprocess.run([program, *map(str, [genes, samples, zeros, missing, *cases])],
                           capture_output=True, text=True, check=True).stdout.splitlines()
    return {line.split()[0]: float(line.split()[3]) * 1e-9 * genes * (genes - 1) / 2 for line in lines}


def ssyrk_seconds(genes, samples):
    """CPU seconds for all dot products, by the BLAS that numpy has."""
    values = np.random.default_rng(1).random((genes, samples), dtype=np.float32)
    out = np.ones((genes, genes), dtype=np.float32)
    start = time.process_time()
    np.matmul(values, values.T, out=out)
    return time.process_time() - start
