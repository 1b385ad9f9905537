"""Progress on standard error: a bar in a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

from dialogue_kit.console import say

T = TypeVar("T")
_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress(unit: str, total: int | None = None, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the count so far. `done` is the work of an earlier attempt."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        console = Console(stderr=True)
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(unit, total=total, completed=done)
            yield lambda count: bar.update(task, completed=count)
        return
    started = shown = time.monotonic()

    def update(count: int) -> None:
        nonlocal shown
        if (now := time.monotonic()) - shown < _SECONDS_BETWEEN_LINES:
            return
        shown = now
        if total and count > done:
            left = timedelta(seconds=round((now - started) * (total - count) / (count - done)))
            say(f"{count:,} of {total:,} {unit} ({left} left)")
        else:
            say(f"{count:,} {unit}")

    yield update


def track(items: Iterable[T], unit: str, total: int | None = None) -> Iterator[T]:
    with progress(unit, total) as update:
        for count, item in enumerate(items, 1):
            yield item
            update(count)
