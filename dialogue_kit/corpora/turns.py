"""Turning a record's utterances into turns, for whole conversations and for requests."""

from collections.abc import Iterable
from typing import Any

from dialogue_kit.corpora.fields import (
    MAX_TURNS,
    Record,
    as_filled_text,
    as_list,
    as_text,
    distinct_facts,
)
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue, Fact, Turn

TURN_KEYS = ("conversation", "history", "response")


def turn_items(record: Record, key: str = "conversation") -> list[Any]:
    """The items under `key`, or those of `history` in a request."""
    if "history" in record:
        if record.get(key):
            raise InputError(f"a record has either {key!r} or 'history', but this has both")
        return as_list(record["history"], "'history'", MAX_TURNS)
    if record.get("response"):
        raise InputError("'response' needs a 'history' to answer")
    if items := as_list(record.get(key), repr(key), MAX_TURNS):
        return items
    raise InputError(f"{key!r} is empty")


def utterances_of(record: Record) -> list[str]:
    items = turn_items(record)
    return [as_filled_text(item, f"turn {number}") for number, item in enumerate(items, 1)]


def response_of(record: Record) -> str:
    return as_text(record.get("response", ""), "'response'")


def alternate(texts: list[str], *, bot_opens: bool) -> tuple[Turn, ...]:
    return tuple(Turn(text, (index % 2 == 0) == bot_opens) for index, text in enumerate(texts))


def request(background: Background, history: list[str], response: str) -> Dialogue:
    """The user spoke last, so roles are counted from the end."""
    turns = alternate(history, bot_opens=len(history) % 2 == 0)
    reference = Turn(response, is_bot=True) if response else None
    return Dialogue(background, turns, is_request=True, reference=reference)


def dialogue_of(record: Record, background: Background, *, bot_opens: bool) -> Dialogue:
    """A record of bare utterances. `bot_opens` is for a whole conversation."""
    texts = utterances_of(record)
    if "history" in record:
        return request(background, texts, response_of(record))
    return Dialogue(background, alternate(texts, bot_opens=bot_opens))


def pooled_facts(turns: Iterable[Turn]) -> tuple[Fact, ...]:
    """The facts that turns use, sorted so that their order does not give away the next turn."""
    return distinct_facts(sorted(fact for turn in turns for fact in turn.facts))
