"""Writing a synthetic corpus as train, dev and test files."""

import json
from collections.abc import Iterable
from pathlib import Path
from random import Random
from typing import Any

from dialogue_kit.errors import InputError
from dialogue_kit.files import write_text
from dialogue_kit.synthetic import duconv, durecdial, geoscience, persona
from dialogue_kit.synthetic.world import World

_RECORD_MAKERS = {
    "durecdial": durecdial.make_record,
    "duconv": duconv.make_record,
    "persona": persona.make_record,
    "geoscience": geoscience.make_record,
}
_DEV_DIALOGUES = 30
_TEST_DIALOGUES = 40


def write_corpus(name: str, folder: Path, *, dialogues: int = 600, seed: int = 0) -> None:
    """Write `train.txt`, with that many dialogues, `dev.txt` and `test.txt` into `folder`.

    `name` is `durecdial`, `duconv`, `persona` or `geoscience`, which is in GA-Dialogue's form and
    has names for 7,000 dialogues. No title or person is in two dialogues, so a model names the
    right one in a test dialogue only by reading it from its input.
    """
    if name not in _RECORD_MAKERS:
        raise InputError(f"no synthetic corpus {name!r}; choose from {', '.join(_RECORD_MAKERS)}")
    if dialogues < 1:
        raise InputError(f"a synthetic corpus needs at least one dialogue, not {dialogues}")
    world = World(Random(seed))
    splits = {}
    # Held-out splits come first, so that they are the same whatever the size of train.
    for split, count in (("test", _TEST_DIALOGUES), ("dev", _DEV_DIALOGUES), ("train", dialogues)):
        splits[split] = [_RECORD_MAKERS[name](world) for _ in range(count)]
    for split, records in splits.items():
        write_records(folder / f"{split}.txt", records)


def write_records(path: Path, records: Iterable[dict[str, Any]]) -> None:
    write_text(path, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))
