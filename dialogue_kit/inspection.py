"""What `inspect` says of corpora: the statistics of Lin et al.'s Table 1, and what files share."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any

from dialogue_kit.console import print_result, printable
from dialogue_kit.corpora import read_records
from dialogue_kit.metrics.f1 import characters
from dialogue_kit.overlap import Fingerprints
from dialogue_kit.records import Dialogue

_MEASURES = ("goals", "turns", "bot_turns", "history_length", "response_length", "knowledge")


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
