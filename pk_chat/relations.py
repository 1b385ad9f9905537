"""Common relations, for questions that ask for a predicate without using its name."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import yaml

from pk_chat.overlap import spoken_predicate


class Relation(NamedTuple):
    name: str
    predicates: re.Pattern[str]
    cues: re.Pattern[str]
    questions: tuple[str, ...]


@cache
def relations() -> list[Relation]:
    entries = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    return [
        Relation(name, re.compile(one["predicates"]), re.compile(one["cues"]), (*one["questions"],))
        for name, one in entries.items()
    ]


@lru_cache(maxsize=8192)
def relation_of(predicate: str) -> Relation | None:
    name = spoken_predicate(predicate).lower()
    return next((one for one in relations() if one.predicates.fullmatch(name)), None)


def kind_of(predicate: str) -> str:
    """The name of a predicate's relation, or blank."""
    relation = relation_of(predicate)
    return relation.name if relation else ""


def is_description(predicate: str) -> bool:
    return kind_of(predicate) == "description"
