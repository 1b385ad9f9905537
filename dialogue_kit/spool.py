"""Records that wait in a temporary file, so that memory does not grow with a corpus."""

import os
import pickle
import tempfile
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Generic, TypeVar

from dialogue_kit.records import Dialogue, Sample

T = TypeVar("T")


class Spool(Generic[T]):
    """The file has no name, so nothing else can write to it, and it goes with the process."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115

    def __del__(self) -> None:
        self._file.close()

    def store(self, record: T) -> tuple[int, int]:
        """Returns its place in the file."""
        start = self._file.tell()
        pickle.dump(record, self._file)
        return start, self._file.tell()

    def load(self, start: int, end: int) -> T:
        return pickle.loads(os.pread(self._file.fileno(), end - start, start))


class SpooledSamples(Sequence[Sample]):
    """The samples of some dialogues, which can be gone through many times."""

    def __init__(self, dialogues: Iterable[Dialogue]) -> None:
        self._spool: Spool[Dialogue] = Spool()
        # Where each dialogue starts, in the file and among the samples, and where the last ends.
        self._offsets, self._firsts = array("q", [0]), array("q", [0])
        for dialogue in dialogues:
            self._offsets.append(self._spool.store(dialogue)[1])
            self._firsts.append(len(self) + sum(1 for _ in dialogue.samples()))

    def __len__(self) -> int:
        return self._firsts[-1]

    def __iter__(self) -> Iterator[Sample]:
        for place in pairwise(self._offsets):
            yield from self._spool.load(*place).samples()

    def __getitem__(self, index: int | slice) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[at] for at in chosen]
        owner = bisect_right(self._firsts, chosen) - 1
        dialogue = self._spool.load(*self._offsets[owner : owner + 2])
        return list(dialogue.samples())[chosen - self._firsts[owner]]
