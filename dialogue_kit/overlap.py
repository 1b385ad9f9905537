"""Dialogues that two files share. docs/data.md gives the rule."""

import unicodedata
from array import array
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from dialogue_kit.console import say
from dialogue_kit.corpora import read_records
from dialogue_kit.records import Dialogue

# Many dialogues open alike, so a shorter beginning is no evidence. The size is of its letters and
# digits in UTF-8, where a Chinese character counts as three: roughly what it says beside a letter.
MIN_TURNS = 2
MIN_BYTES = 60


class Shared(NamedTuple):
    dialogues: int
    # Those whose every space and capital is the same too.
    verbatim: int


class Fingerprints:
    """A file's dialogues, as one 8-byte hash a turn and three numbers a dialogue."""

    def __init__(self) -> None:
        # Each dialogue's telling beginnings, then its whole, one dialogue after another.
        self._marks = array("Q")
        self._ends = array("Q")
        # Each dialogue's last mark, where it has one: all that is known of it.
        self._last_marks = array("Q")
        self._spellings = array("Q")

    def __len__(self) -> int:
        return len(self._ends)

    @classmethod
    def of(cls, path: Path) -> "Fingerprints":
        fingerprints = cls()
        for _, dialogues in read_records(path):
            fingerprints.add(dialogues[0])
        return fingerprints

    def add(self, dialogue: Dialogue) -> None:
        texts = [turn.text for turn in dialogue.known_turns]
        marks, so_far, size = [], blake2b(digest_size=8), 0
        for turns, text in enumerate(texts, 1):
            folded = "".join(unicodedata.normalize("NFKC", text).casefold().split())
            so_far.update(f"{folded}\n".encode())
            if size < MIN_BYTES:
                size += len("".join(filter(str.isalnum, folded)).encode())
            if turns >= MIN_TURNS and size >= MIN_BYTES:
                marks.append(int.from_bytes(so_far.digest()))
        if not dialogue.is_request:
            so_far.update(b" the end")
            marks.append(int.from_bytes(so_far.digest()))
        self._marks.extend(marks)
        self._ends.append(len(self._marks))
        self._last_marks.extend(marks[-1:])
        spelling = blake2b(repr(texts).encode(), digest_size=8)
        self._spellings.append(int.from_bytes(spelling.digest()))

    def found_in(self, other: "Fingerprints") -> Shared:
        """How many of these dialogues are in `other`, whole or as far as either file goes."""
        begun_there = _common(self._marks, other._last_marks)
        continued_there = _common(self._last_marks, other._marks)
        spellings = _common(self._spellings, other._spellings)
        dialogues = verbatim = start = 0
        for end, spelling in zip(self._ends, self._spellings, strict=True):
            marks, start = self._marks[start:end], end
            if marks and (marks[-1] in continued_there or not begun_there.isdisjoint(marks)):
                dialogues += 1
                verbatim += spelling in spellings
        return Shared(dialogues, verbatim)


def _common(first: Sequence[int], second: Sequence[int]) -> set[int]:
    smaller, larger = sorted((first, second), key=len)
    return set(smaller).intersection(larger)


def warn_of_leaks(train: Sequence[Path], dev: Sequence[Path]) -> None:
    """One line for each dev file that has dialogues in the training files."""
    held_out = {path: Fingerprints.of(path) for path in dev}
    if not held_out:
        return
    leaks: dict[Path, list[str]] = {path: [] for path in dev}
    for train_path in dict.fromkeys(train):
        trained = Fingerprints.of(train_path)
        for path, fingerprints in held_out.items():
            if count := fingerprints.found_in(trained).dialogues:
                leaks[path].append(f"{count:,} in {train_path}")
    for path, places in leaks.items():
        if places:
            say(
                f"warning: of the {len(held_out[path]):,} dialogues in {path}, training also has "
                f"{' and '.join(places)}, so dev scores will be too good"
            )
