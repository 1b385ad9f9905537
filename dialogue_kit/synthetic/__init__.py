"""Small synthetic corpora in the official formats, for the demo and for tests.

The templates are model-written and every name is invented. Scores on them say nothing about
real dialogue.
"""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

from dialogue_kit.errors import InputError
from dialogue_kit.files import write_text
from dialogue_kit.synthetic.geoscience import geoscience_record
from dialogue_kit.synthetic.lic2021 import duconv_record, durecdial_record, persona_record
from dialogue_kit.synthetic.world import Record, World

_RECORD_MAKERS = {
    "durecdial": durecdial_record,
    "duconv": duconv_record,
    "persona": persona_record,
    "geoscience": geoscience_record,
}
_DEV_DIALOGUES = 30
_TEST_DIALOGUES = 40
_PREFIX = re.compile(r"^(\[\d+\]|p[12] :) ")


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
        _write_records(folder / f"{split}.txt", records)


def write_contest(folder: Path, *, dialogues: int = 200, held_out: int = 10, seed: int = 0) -> None:
    """Write Dialog_train, with `dialogues` of each sub-task, Dialog_dev and Dialog_testA.

    Unlike the contest's, the test samples have their references.
    """
    world = World(Random(seed))
    for split, count in (("testA", held_out), ("dev", held_out), ("train", dialogues)):
        for name, make_record, samples_of in (
            (f"duconv_{split}.txt", duconv_record, _duconv_samples),
            (f"DuRecDial_{split}.txt", durecdial_record, _durecdial_samples),
            (f"Persona_{split}.json", persona_record, _persona_samples),
        ):
            records = [make_record(world) for _ in range(count)]
            if split == "testA":
                records = [sample for record in records for sample in samples_of(record)]
            _write_records(folder / f"Dialog_{split}" / name, records)


def _write_records(path: Path, records: Iterable[Record]) -> None:
    write_text(path, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))


def _duconv_samples(record: Record) -> Iterator[Record]:
    return _samples(record, record.pop("conversation"), first=0)


def _durecdial_samples(record: Record) -> Iterator[Record]:
    goals = record["goal"].split(" --> ")
    if len(goals) > 3:
        record["goal"] = " --> ".join([goals[0], "......", *goals[-2:]])
    return _samples(record, record.pop("conversation"), first=int("Bot 主动" not in goals[0]))


def _persona_samples(record: Record) -> Iterator[Record]:
    profile = {f"persona_{index}": text for index, text in enumerate(record["p2_persona"])}
    turns = [_PREFIX.sub("", turn) for turn in record["conversation"]]
    return _samples({"profile": profile}, turns, first=1)


def _samples(background: Record, turns: list[str], *, first: int) -> Iterator[Record]:
    for index in range(first, len(turns), 2):
        yield background | {"history": turns[:index], "response": _PREFIX.sub("", turns[index])}
