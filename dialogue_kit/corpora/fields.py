"""Checked access to the fields and turns that formats share. `name` says where, for the message."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any

from dialogue_kit.console import say
from dialogue_kit.corpora.lines import END_OF_UTTERANCE, Number
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue, Fact, Turn
from dialogue_kit.text import unsegment

MAX_TURNS = 2_000
MAX_FACTS = 20_000

Record = dict[str, Any]

_SURROGATE = re.compile("[\ud800-\udfff]")
_KINDS = {str: "text", list: "a list", dict: "an object", Number: "a number", float: "NaN"}

TURN_KEYS = ("conversation", "history", "response")


def wrong_type(value: Any, name: str, expected: str) -> InputError:
    found = "null or missing" if value is None else _KINDS.get(type(value), "true or false")
    return InputError(f"{name} must be {expected}, but is {found}")


def as_record(value: Any, name: str) -> Record:
    """An object with its keys in lower case. A null is the same as an absent key."""
    if not isinstance(value, dict):
        raise wrong_type(value, name, "an object")
    record = {}
    for key, member in value.items():
        if member is None:
            continue
        if key.strip().lower() in record:
            raise InputError(f"the key {key[:40]!r} appears twice in {name}")
        record[key.strip().lower()] = member
    return record


def unknown_keys(record: Record, known: Collection[str]) -> list[str]:
    """Keys whose data would be lost. The contest pads records with other tasks' keys, empty."""
    return [key for key, value in record.items() if key not in known and value not in ("", [], {})]


def check_keys(record: Record, known: Collection[str], name: str) -> None:
    if unknown := unknown_keys(record, known):
        key = unknown[0][:40]
        close = get_close_matches(key, known, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"its keys are {', '.join(known)}"
        raise InputError(f"unknown key {key!r} in {name}; {hint}")


# A command reads a file several times, and says this once.
@lru_cache(maxsize=1024)
def note_unread(path: Path, what: str) -> None:
    say(f"{path}: {what} is not read")


def as_list(value: Any, name: str, limit: int = MAX_FACTS) -> list[Any]:
    if not isinstance(value, list):
        raise wrong_type(value, name, "a list")
    if len(value) > limit:
        raise InputError(f"{name} has {len(value):,} items; the limit is {limit:,}")
    return value


def as_text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise wrong_type(value, name, "text")
    if _SURROGATE.search(value):
        raise InputError(f"{name} holds half of a character (a lone \\ud800-\\udfff escape)")
    return value.strip()


def as_filled_text(value: Any, name: str) -> str:
    if text := as_text(value, name):
        return text
    raise InputError(f"{name} is blank")


def as_value(value: Any, name: str) -> str:
    """Text, where people also type a bare number: an age, a rating, the film 2046."""
    return value.spelling if isinstance(value, Number) else as_text(value, name)


def as_triple(value: Any, name: str) -> Fact:
    if not isinstance(value, list):
        raise wrong_type(value, name, "a list of three texts")
    if len(value) != 3:
        raise InputError(f"{name} must have three parts, but has {len(value)}")
    return Fact(*(as_value(part, f"each part of {name}") for part in value))


def as_facts(value: Any, name: str) -> tuple[Fact, ...]:
    """A list of triples and free sentences, without blanks or repeats."""
    facts = (
        Fact("", "", as_text(item, f"{name} item {number}"))
        if isinstance(item, str)
        else as_triple(item, f"{name} item {number}")
        for number, item in enumerate(as_list(value, name), 1)
    )
    return distinct_facts(fact for fact in facts if any(fact))


def distinct_facts(facts: Iterable[Fact]) -> tuple[Fact, ...]:
    distinct = tuple(dict.fromkeys(facts))
    if len(distinct) > MAX_FACTS:
        raise InputError(f"the dialogue has {len(distinct):,} facts; the limit is {MAX_FACTS:,}")
    return distinct


def knowledge_of(record: Record) -> tuple[Fact, ...]:
    return as_facts(record.get("knowledge", []), "'knowledge'")


def situation_of(record: Record) -> str:
    return as_text(record.get("situation", ""), "'situation'")


def as_profile(value: Any, name: str) -> tuple[tuple[str, str], ...]:
    """An object of values or lists of values, or a list of persona sentences."""
    if isinstance(value, list):
        value = {"": value}
    if not isinstance(value, dict):
        raise wrong_type(value, name, "an object or a list of sentences")
    pairs = []
    for key, values in value.items():
        label = unsegment(as_text(key, f"a key of {name}"))
        where = f"{key[:40]!r} in {name}" if key else f"each item of {name}"
        for item in values if isinstance(values, list) else [values]:
            if item is not None and (text := as_value(item, where)):
                pairs.append((label, text))
    return tuple(pairs)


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


def split_utterances(text: str, name: str) -> list[str]:
    """The utterances that `__eou__` parts or ends. A blank one would swap the later roles."""
    parts = END_OF_UTTERANCE.split(text)
    if not parts[-1].strip():
        parts.pop()
    return [
        as_filled_text(part, f"utterance {number} of {name}")
        for number, part in enumerate(as_list(parts, name, MAX_TURNS), 1)
    ]
