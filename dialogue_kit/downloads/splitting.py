"""Train, dev and test for a release that has none."""

import hashlib
from collections import defaultdict
from pathlib import Path

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.corpora.text_lines import filled_lines
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines, write_text

_HELD_OUT_SHARE = 0.1
# Changing it would make everyone's scores incomparable with their earlier ones.
_SEED = 0


def split_by_entity(source: Path, folder: Path) -> list[str]:
    """Write the three files and return their names. An entity's scenarios stay together."""
    heads = [
        "".join(fact.subject for fact in dialogue.background.knowledge[:1]).casefold()
        for dialogue in read_dialogues(source)
    ]
    lines = [line for _, line in filled_lines(read_lines(source))]
    if len(lines) != len(heads):
        raise InputError("expected one scenario a line")
    scenarios = defaultdict(list)
    for head, line in zip(heads, lines, strict=True):
        scenarios["".join(head.split())].append(line)
    splits: dict[str, list[str]] = {"test.txt": [], "dev.txt": [], "train.txt": []}
    # A hash gives the same order under every version of Python.
    for head in sorted(scenarios, key=lambda h: hashlib.sha256(f"{_SEED} {h}".encode()).digest()):
        unfilled = (kept for kept in splits.values() if len(kept) < _HELD_OUT_SHARE * len(lines))
        next(unfilled, splits["train.txt"]).extend(scenarios[head])
    if not all(splits.values()):
        raise InputError("too few entities to split into train, dev and test")
    for name, kept in splits.items():
        write_text(folder / name, "".join(f"{line}\n" for line in kept))
    return list(splits)
