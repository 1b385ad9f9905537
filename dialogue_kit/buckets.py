"""Filling buckets in order: with facts (Lin et al., section 3.2), and with the rows of a pass."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def filled(items: Iterable[T], size: Callable[[T], float], capacity: float) -> Iterator[list[T]]:
    """Runs of items whose sizes add up to at most `capacity`. A larger item stands alone."""
    bucket: list[T] = []
    used = 0.0
    for item in items:
        if bucket and used + size(item) > capacity:
            yield bucket
            bucket, used = [], 0
        bucket.append(item)
        used += size(item)
    if bucket:
        yield bucket
