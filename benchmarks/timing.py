"""Timing whole processes, in turn, and printing the medians as Markdown rows."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

RUNS = int(os.environ.get("RUNS", 5))
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


class Work(NamedTuple):
    commands: list[str]
    prepare: Callable[[], object] = lambda: None  # before each run, and not timed
    codes: tuple[int, ...] = (0,)


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s | {self.cpu_seconds:.2f} s | {self.megabytes:,.0f} MB"


def once(work):
    work.prepare()
    os.sync()
    cpu = peak = 0
    start = time.perf_counter()
    for command in work.commands:
        with tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                shlex.split(command), stdout=subprocess.DEVNULL, stderr=errors, env=ENVIRONMENT
            )
            _, status, used = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in work.codes:
                errors.seek(0)
                sys.exit(f"{command} exited {process.returncode}\n{errors.read().decode()}")
        cpu, peak = cpu + used.ru_utime + used.ru_stime, max(peak, used.ru_maxrss / 1024)
    return Timing(time.perf_counter() - start, cpu, peak)


def medians(*works, runs=RUNS):
    rounds = [[once(work) for work in works] for _ in range(min(runs, RUNS))]
    return [
        Timing(*map(median, zip(*timings, strict=True))) for timings in zip(*rounds, strict=True)
    ]


def row(name, work, rival=None, runs=RUNS):
    ours, *theirs = medians(*filter(None, (work, rival)), runs=runs)
    against = "".join(f" {other} | {ours.seconds / other.seconds:.3g} |" for other in theirs)
    print(f"| {name} | {ours} |{against}", flush=True)
