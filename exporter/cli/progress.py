"""Progress on standard error: bars on a terminal, and one line for each stage elsewhere."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from exporter.cli.output import warn
from exporter.parallel import Progress

TYPE_CHECKING = False
if TYPE_CHECKING:
    import rich.progress


@contextmanager
def showing_progress() -> Iterator[Progress]:
    display = _Display()
    try:
        yield display.update
    finally:
        if display.bars:
            display.bars.stop()


class _Display:
    def __init__(self) -> None:
        self.bars: rich.progress.Progress | None = None
        self._stages: dict[str, rich.progress.TaskID | None] = {}
        self._drawn = 0.0

    def update(self, stage: str, done: int, total: int) -> None:
        if stage not in self._stages:
            self._stages[stage] = self._begin(stage)
        if self.bars and (task := self._stages[stage]) is not None:
            self.bars.update(task, completed=done, total=total)
            if done == total or self.bars.console.get_time() - self._drawn > 0.1:
                self.bars.refresh()
                self._drawn = self.bars.console.get_time()

    def _begin(self, stage: str) -> "rich.progress.TaskID | None":
        if not sys.stderr.isatty():
            warn(f"{stage}…")
            return None
        if not self.bars:
            import rich.console
            import rich.progress

            # No refreshing thread: workers are forked from this process.
            console = rich.console.Console(stderr=True)
            self.bars = rich.progress.Progress(console=console, transient=True, auto_refresh=False)
            self.bars.start()
        return self.bars.add_task(stage)
