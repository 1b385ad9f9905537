"""Sharing a busy server's batches among processes, each with its own copy of the model."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from dialogue_kit.errors import InputError
from dialogue_kit.prediction import (
    Loader,
    Responder,
    call_responder,
    one_thread,
    process_count,
)
from dialogue_kit.processes import Pool
from dialogue_kit.records import Sample
from dialogue_kit.serving.service import fingerprint_run

# Each costs a model's memory, and would get too little of a batch past this.
_MAX_PROCESSES = 4
# The workers start at the first batch this large, so one person's chat never pays for them.
_BUSY = 4

Part = tuple[int, Sequence[Sample]]


class Team:
    """A responder, and workers with others from `loader`."""

    def __init__(self, responder: Responder, loader: Loader) -> None:
        self._responder, self._loader = responder, loader
        self._fingerprint = fingerprint_run(loader.run)
        self._pool: Pool | None = None

    def close(self) -> None:
        if self._pool:
            self._pool.close()

    def replies(self, samples: Iterable[Sample]) -> Iterator[str]:
        return iter(self.call("replies", list(samples)))

    def call(self, method: str, samples: Sequence[Sample]) -> list[Any]:
        """What the responder's method gives for each sample, in order."""

        def call_here(part: Part) -> list[Any]:
            return list(getattr(self._responder, method)(part[1]))

        if not self._pool and len(samples) >= _BUSY:
            prepare = partial(_load_unchanged, self._loader, self._fingerprint)
            self._pool = Pool(process_count(None, _MAX_PROCESSES) - 1, prepare)
        if not self._pool or (count := min(self._pool.size, len(samples))) < 2:
            return call_here((0, samples))
        edges = (len(samples) * at // count for at in range(count + 1))
        parts = [(start, samples[start:end]) for start, end in pairwise(edges)]
        call_there = partial(_call_on_part, self._loader, method)
        with one_thread():
            done = self._pool.map_unordered(call_there, parts, call_here)
            by_start = {start: results for (start, _), results in done}
        return [result for start, _ in parts for result in by_start[start]]


def _load_unchanged(loader: Loader, fingerprint: str) -> None:
    call_responder(loader, "replies", ())
    if fingerprint_run(loader.run) != fingerprint:
        raise InputError(f"{loader.run} has changed since the server started")


def _call_on_part(loader: Loader, method: str, part: Part) -> list[Any]:
    return call_responder(loader, method, part[1])
