"""Runs one command with a scratch home and no network, and takes its wall time and peak memory."""

import os
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

Command = list[str | Path]


@dataclass
class Run:
    seconds: float
    peak_mb: float
    """The resident memory of all its processes together, sampled every 250 ms: each look costs the run some CPU."""
    output: str


@cache
def offline() -> Command:
    """The prefix that takes the network away, where the system allows it."""
    prefix: Command = ["unshare", "--map-root-user", "--net"]
    works = shutil.which("unshare") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0
    return prefix if works else []


def environment(home: Path, **more: str) -> dict[str, str]:
    return {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", **more}


def measure(command: Command, home: Path, **variables: str) -> Run:
    peak, ended = 0, threading.Event()

    def sample(process: psutil.Process) -> None:
        nonlocal peak
        while not ended.wait(0.25):
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))

    os.sync()  # so that no run pays for what the one before it wrote
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            [*offline(), *command], env=environment(home, **variables), cwd=home, stdout=log, stderr=log
        )
        threading.Thread(target=sample, args=(psutil.Process(process.pid),)).start()
        status = process.wait()
        seconds = time.perf_counter() - start
        ended.set()
        log.seek(0)
        output = log.read().decode(errors="replace")
    if status:
        raise SystemExit(f"{command} exited with {status}:\n{output[-2000:]}")
    return Run(seconds, peak / 1e6, output)


@contextmanager
def running(command: Command, home: Path) -> Iterator[None]:
    with subprocess.Popen(
        [*offline(), *command], env=environment(home), cwd=home, stdout=subprocess.DEVNULL
    ) as process:
        try:
            yield
        finally:
            process.terminate()


def middle(runs: list[Run]) -> Run:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def median_seconds(commands: list[Command], home: Path, rounds: int = 15) -> list[float]:
    """For commands that take a moment. They take turns, so that a busy spell hits all alike."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(rounds + 1):
        for command, own in zip(commands, times, strict=True):
            start = time.perf_counter()
            subprocess.run(command, env=environment(home), cwd=home, capture_output=True, check=True)
            own.append(time.perf_counter() - start)
    return [statistics.median(own[1:]) for own in times]


def stamps(folder: Path) -> dict[str, tuple[int, int]]:
    """Each file's size and time, but for the cache."""
    files = (path for path in folder.rglob("*") if ".cache" not in path.relative_to(folder).parts and path.is_file())
    return {path.relative_to(folder).as_posix(): (path.stat().st_size, path.stat().st_mtime_ns) for path in files}


def megabytes(folder: Path) -> float:
    return sum(size for size, _ in stamps(folder).values()) / 1e6
