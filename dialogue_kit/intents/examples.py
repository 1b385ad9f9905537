"""The classifier's labels, and its examples in zh.yaml and en.yaml."""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

FILES = [Path(__file__).with_name(f"{code}.yaml") for code in ("zh", "en")]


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


class Example(NamedTuple):
    text: str
    act: Act
    # None where the turn means the same after any line.
    context: Context | None = None


def read_turns() -> Iterator[Example]:
    for language in _read_languages():
        for context, acts in language["turns"].items():
            after = None if context == "anywhere" else Context(context)
            for act, texts in acts.items():
                yield from (Example(text, Act(act), after) for text in _split(texts))


def read_bot_lines() -> Iterator[tuple[str, Context]]:
    for language in _read_languages():
        for context, texts in language["lines"].items():
            yield from ((text, Context(context)) for text in _split(texts))


@cache
def _read_languages() -> list[dict[str, Any]]:
    return [yaml.safe_load(path.read_text(encoding="utf-8")) for path in FILES]


def _split(texts: str) -> list[str]:
    return re.split(r"[|\n]", texts.strip())
