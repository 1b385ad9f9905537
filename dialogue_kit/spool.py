"""Records kept on disk for random access, so that memory does not grow with the corpus."""

import os
import pickle
import tempfile
from array import array
from typing import Generic, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    """An append-only list in an unnamed temporary file, which only this process can reach."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._offsets = array("q", [0])

    def __del__(self) -> None:
        self._file.close()

    def append(self, record: T) -> int:
        """Store a record and return its index."""
        pickle.dump(record, self._file)
        self._offsets.append(self._file.tell())
        return len(self._offsets) - 2

    def __getitem__(self, index: int) -> T:
        start, end = self._offsets[index : index + 2]
        return pickle.loads(os.pread(self._file.fileno(), end - start, start))
