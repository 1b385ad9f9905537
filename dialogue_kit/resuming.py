"""The replies made so far, kept on disk so that a stopped prediction resumes."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dialogue_kit.console import say
from dialogue_kit.errors import InputError

FORMAT_VERSION = 1
_OPENING = b'{"submission_progress": '


class Progress:
    """A header that says what is being predicted, then a line of JSON for each chunk."""

    def __init__(self, path: Path, file: BinaryIO, job: str) -> None:
        self._file = file
        self._header = _OPENING + f'{FORMAT_VERSION}, "job": "{job}"}}\n'.encode()
        self.replies: dict[int, list[str]] = {}
        # The bytes that are worth keeping. The rest goes only when there is something to add.
        self._length = 0
        file.seek(0)
        first = file.readline(len(self._header))
        if first == self._header:
            self._length = len(first)
            self._read_chunks()
        elif not (first.startswith(_OPENING) or _OPENING.startswith(first)):
            raise InputError(f"{path}: in the way of the progress file; move it")
        elif first:
            say(f"{path} is from other test files, runs or settings, so prediction starts again")

    def add(self, start: int, replies: list[str]) -> None:
        line = json.dumps([start, replies]).encode() + b"\n"
        self._file.truncate(self._length)
        self._length += self._file.write(line if self._length else self._header + line)
        self._file.flush()
        self.replies[start] = replies

    def _read_chunks(self) -> None:
        """Up to the first line that a kill or a full disk has torn."""
        for line in self._file:
            try:
                start, replies = json.loads(line)
            except (ValueError, TypeError):
                return
            if not line.endswith(b"\n"):
                return
            self.replies[start] = replies
            self._length += len(line)


@contextmanager
def kept_progress(path: Path, job: str) -> Iterator[Progress]:
    """Hold the file against other commands, and remove it once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{path}: another command is writing these replies") from None
        try:
            yield Progress(path, file, job)
        except BaseException:
            if not path.stat().st_size:
                path.unlink()
            raise
        path.unlink()
