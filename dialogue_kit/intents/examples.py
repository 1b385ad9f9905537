"""The classifier's labels, and its examples in zh.yaml, en.yaml and questions.yaml."""

import re
from collections.abc import Iterator
from enum import StrEnum, auto
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

FILES = [Path(__file__).with_name(f"{name}.yaml") for name in ("zh", "en", "questions")]


class Intent(StrEnum):
    REFUSE = "refuse"
    ACCEPT = "accept"
    LEAVE = "leave"
    QUESTION = "question"
    REQUEST = "request"
    OTHER = "other"


class Act(StrEnum):
    """A dialogue act: an intent, or a special case of one."""

    REFUSE = "refuse"
    # Of a whole kind of thing, such as all films.
    REFUSE_KIND = "refuse_kind"
    ACCEPT = "accept"
    LEAVE = "leave"
    QUESTION = "question"
    # Asks whether something is any good, and for no fact.
    OPINION = "opinion"
    REQUEST = "request"
    PLAY = "play"
    OTHER = "other"
    GREET = "greet"
    # Tells of a low or a high mood.
    LOW = "low"
    HIGH = "high"

    @property
    def intent(self) -> Intent:
        return _SPECIAL_CASES.get(self) or Intent(self)


_SPECIAL_CASES = {
    Act.REFUSE_KIND: Intent.REFUSE,
    Act.OPINION: Intent.QUESTION,
    Act.PLAY: Intent.REQUEST,
    **dict.fromkeys((Act.GREET, Act.LOW, Act.HIGH), Intent.OTHER),
}


class Context(StrEnum):
    """What the bot's last line does. 好的 accepts an offer, and only acknowledges a statement."""

    OFFER = "offer"
    QUESTION = "question"
    CLOSING = "closing"
    STATEMENT = "statement"


class Relation(StrEnum):
    """What a turn asks of the entity in hand."""

    BIRTHDAY = auto()
    STAR_SIGN = auto()
    BLOOD_TYPE = auto()
    HEIGHT = auto()
    WEIGHT = auto()
    ZODIAC_ANIMAL = auto()
    BIRTHPLACE = auto()
    AWARDS = auto()
    INTRODUCTION = auto()
    DIRECTOR = auto()
    CAST = auto()
    RATING = auto()
    GENRE = auto()
    COUNTRY = auto()
    REPUTATION = auto()
    SINGER = auto()
    INGREDIENTS = auto()
    ADDRESS = auto()
    PRICE = auto()
    SPECIALTY = auto()
    ORDERS = auto()
    AUTHOR = auto()
    # Some other fact, and no fact at all.
    UNLISTED = auto()
    NONE = auto()


class Example(NamedTuple):
    text: str
    act: Act
    # None where the turn means the same after any line.
    context: Context | None = None


def read_turns() -> Iterator[Example]:
    for language in _read_files()[:-1]:
        for context, acts in language["turns"].items():
            after = None if context == "anywhere" else Context(context)
            for act, texts in acts.items():
                yield from (Example(text, Act(act), after) for text in _split(texts))


def read_bot_lines() -> Iterator[tuple[str, Context]]:
    for language in _read_files()[:-1]:
        for context, texts in language["lines"].items():
            yield from ((text, Context(context)) for text in _split(texts))


def read_questions() -> Iterator[tuple[str, Relation]]:
    """With the turns that ask nothing."""
    for relation, texts in _read_files()[-1].items():
        yield from ((text, Relation(relation)) for text in _split(texts))
    yield from ((one.text, Relation.NONE) for one in read_turns() if one.act != Act.QUESTION)


@cache
def _read_files() -> list[dict[str, Any]]:
    return [yaml.safe_load(path.read_text(encoding="utf-8")) for path in FILES]


def _split(texts: str) -> list[str]:
    return re.split(r"[|\n]", texts.strip())
