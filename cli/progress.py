"""Progress on stderr, where that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(
    title: str, scanned: Callable[[], float] = lambda: 0
) -> Iterator[Callable[[int, int], None]]:
    """Gives a function that takes the files begun and the files in all.

    `scanned` is the percentage of a scan that is under way, else 0 or less.
    """
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console
    from rich.progress_bar import ProgressBar

    class Scan(progress.ProgressColumn):
        def render(self, task: progress.Task) -> ProgressBar:
            return ProgressBar(completed=(percent := scanned()), width=40, pulse=percent <= 0)

    with progress.Progress(
        title,
        Scan(),
        "{task.completed:,}/{task.total:,} files",
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task(title, total=1)

        def update(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)
            bar.tasks[0].finished_time = None  # the last file has only begun

        yield update
