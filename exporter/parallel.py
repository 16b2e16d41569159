"""Runs one function over many tasks on every core, with results in the tasks' order."""

import gc
import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeVar

from exporter.errors import ConvexportError

C = TypeVar("C")
T = TypeVar("T")
R = TypeVar("R")

Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, how much of it is done, and its total."""

_AHEAD = 32
_context: Any = None


def no_progress(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller that shows none."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def run(
    work: Callable[[C, T], R], context: C, tasks: Sequence[T], jobs: int, size: int = 0, slow: int = 0
) -> Generator[R, None, None]:
    """`work(context, task)` for each task. `work` is a module's function; `context` goes to each worker once.

    Only a few results wait at any time, so memory does not grow with the number of tasks.
    `size` is how many bytes the tasks have to get through, where that is known.
    The last `slow` tasks take long. They start first, on all workers but one, and no other result waits for them.
    """
    jobs = min(
        jobs, len(tasks), max(len(tasks) // 4, size >> 20), 60
    )  # a worker must be worth starting; Windows allows 61
    if jobs <= 1:
        yield from (work(context, task) for task in tasks)
        return

    from concurrent.futures import Future, ProcessPoolExecutor
    from concurrent.futures.process import BrokenProcessPool

    pool = ProcessPoolExecutor(jobs, initializer=_start, initargs=(context, gc.get_threshold()))
    waiting: deque[Future[R]] = deque()
    try:
        first_slow = len(tasks) - slow
        started = {index: pool.submit(_call, work, tasks[index]) for index in range(first_slow, len(tasks))[: jobs - 1]}
        for index, task in enumerate(tasks):
            waiting.append(started.pop(index) if index in started else pool.submit(_call, work, task))
            if len(waiting) >= jobs * _AHEAD:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenProcessPool:
        raise ConvexportError("a worker was killed, most likely for lack of memory; try --jobs 1") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(context: Any, collecting: tuple[int, int, int]) -> None:
    import signal
    import threading

    global _context
    _context = context
    gc.set_threshold(*collecting)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker that outlived a killed build would go on writing without the archive's lock."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _call(work: Callable[[Any, T], R], task: T) -> R:
    return work(_context, task)
