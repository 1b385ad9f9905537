"""Synthetic corpora in the folders, names and test form of the LIC 2021 contest."""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from dialogue_kit.synthetic import duconv, durecdial, persona
from dialogue_kit.synthetic.splits import write_records
from dialogue_kit.synthetic.world import World

Record = dict[str, Any]

_PREFIX = re.compile(r"^(\[\d+\]|p[12] :) ")


def write_contest(folder: Path, *, dialogues: int = 200, held_out: int = 10, seed: int = 0) -> None:
    """Write Dialog_train, with `dialogues` of each sub-task, Dialog_dev and Dialog_testA.

    Unlike the contest's, the test samples have their references.
    """
    world = World(Random(seed))
    for split, count in (("testA", held_out), ("dev", held_out), ("train", dialogues)):
        for name, make_record, samples_of in (
            (f"duconv_{split}.txt", duconv.make_record, _duconv_samples),
            (f"DuRecDial_{split}.txt", durecdial.make_record, _durecdial_samples),
            (f"Persona_{split}.json", persona.make_record, _persona_samples),
        ):
            records = [make_record(world) for _ in range(count)]
            if split == "testA":
                records = [sample for record in records for sample in samples_of(record)]
            write_records(folder / f"Dialog_{split}" / name, records)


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
