"""Corpora's statistics, as in Lin et al.'s Table 1, and the dialogues that files share.

docs/data.md gives the rule for sharing.
"""

import unicodedata
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

from dialogue_kit.console import print_result, printable, say
from dialogue_kit.corpora import read_records
from dialogue_kit.metrics.protocols import characters
from dialogue_kit.records import Dialogue

_MEASURES = ("goals", "turns", "bot_turns", "history_length", "response_length", "knowledge")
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


@dataclass
class _Tally:
    count: int = 0
    total: int = 0
    largest: int = 0

    def add(self, value: int) -> None:
        self.count += 1
        self.total += value
        self.largest = max(self.largest, value)

    def summary(self) -> dict[str, float] | None:
        return {"mean": self.total / self.count, "max": self.largest} if self.count else None


def inspect_files(paths: Sequence[Path]) -> dict[str, Any]:
    """One file's description, or `files` and `shared` for several. Each is read once."""
    if len(paths) == 1:
        return _describe(paths[0], None)
    prints = [(str(path), Fingerprints()) for path in paths]
    files = [{"file": name, **_describe(Path(name), marks)} for name, marks in prints]
    shared = [
        {"file": name, "in": other_name, **marks.found_in(other)._asdict()}
        for (name, marks), (other_name, other) in permutations(prints, 2)
    ]
    return {"files": files, "shared": shared}


def _describe(path: Path, fingerprints: Fingerprints | None) -> dict[str, Any]:
    counts: dict[str, Any] = {"format": "", "dialogues": 0, "samples": 0}
    tallies = {name: _Tally() for name in _MEASURES}
    for format_name, dialogues in read_records(path):
        counts["format"] = format_name
        counts["dialogues"] += 1
        if fingerprints is not None:
            fingerprints.add(dialogues[0])
        for dialogue in dialogues:
            counts["samples"] += _measure(dialogue, tallies)
    return counts | {name: tally.summary() for name, tally in tallies.items()}


def _measure(dialogue: Dialogue, tallies: dict[str, _Tally]) -> int:
    """Add a dialogue to the tallies, and return its number of samples."""
    tallies["goals"].add(len(dialogue.background.goals))
    tallies["knowledge"].add(len(dialogue.background.knowledge))
    tallies["turns"].add(len(dialogue.known_turns))
    tallies["bot_turns"].add(sum(turn.is_bot for turn in dialogue.known_turns))
    samples, history = 0, dialogue.turns[:0]
    for sample in dialogue.samples():
        samples, history = samples + 1, sample.history
        if sample.reference:
            tallies["response_length"].add(len(characters(sample.reference.text)))
    for turn in history:
        tallies["history_length"].add(len(characters(turn.text)))
    return samples


def print_inspection(result: dict[str, Any], *, as_json: bool) -> None:
    if as_json:
        print_result(result, as_json=True)
        return
    for description in result.get("files", [result]):
        print_result({name: _cell(value) for name, value in description.items()}, as_json=False)
        if "shared" in result:
            print()
    if "shared" not in result:
        return
    lines = [
        f"{pair['dialogues']:,} of the dialogues in {pair['file']} are also in {pair['in']} "
        f"({pair['verbatim']:,} verbatim)"
        for pair in result["shared"]
        if pair["dialogues"]
    ]
    print("\n".join(map(printable, lines)) or "The files share no dialogue.")


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        return f"mean {value['mean']:.1f}, max {value['max']}"
    return "none" if value is None else printable(str(value))
