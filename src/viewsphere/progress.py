"""A progress bar on standard error, where that is a terminal."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")
REDRAW_SECONDS = 0.1


@contextmanager
def progress_bar(label: str, total: int | None, *, delay: float = 0.0) -> Iterator[Callable[[], None]]:
    """Give a function to call after each step. Work that ends within `delay` seconds shows nothing."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda: None
        return
    bar: Progress | None = None
    done, due = -1, time.monotonic() + delay

    def advance() -> None:
        nonlocal bar, done, due
        done += 1
        if time.monotonic() >= due:
            bar = bar or _start(label, total)
            bar.update(bar.task_ids[0], completed=done, refresh=True)
            due = time.monotonic() + REDRAW_SECONDS

    try:
        advance()
        yield advance
    finally:
        if bar is not None:
            bar.stop()


def tracked(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    """The same items, with a bar if they take a while."""
    with progress_bar(label, total, delay=0.5) as advance:
        for item in items:
            yield item
            advance()


def _start(label: str, total: int | None) -> "Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        label,
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        # A thread to redraw it would make forking workers unsafe.
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task(label, total=total)
    bar.start()
    return bar
