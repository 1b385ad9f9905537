"""An entity given as an object, whose keys are predicates."""

import json
from typing import Any

from dialogue_kit.corpora.fields import as_text, as_value
from dialogue_kit.errors import InputError
from pk_chat.graph.readers.headings import find, find_name
from pk_chat.graph.staging import Staging

_MAX_DEPTH = 20


def text_of(value: Any, key: str) -> str:
    if isinstance(value, int | float):
        # A database's missing number.
        return "" if value != value else json.dumps(value)
    # A name pasted from a web page must be the same entity as that name typed.
    return "" if value is None else as_value(value, repr(key[:40])).replace("\xa0", " ")


def name_key_of(record: dict[str, Any]) -> str | None:
    """The key that holds a record's name."""
    keys = [key for key, member in record.items() if not isinstance(member, list | dict)]
    place = find_name(keys)
    return None if place is None else keys[place]


def stage_record(record: dict[str, Any], name_key: str, staging: Staging) -> None:
    members = dict(record)
    name = text_of(members.pop(name_key, None), name_key)
    if not name:
        staging.skipped[f"record without {name_key[:40]!r}"] += 1
        return
    place = find("id", list(members))
    key = members.pop(list(members)[place]) if place is not None else None
    # MongoDB wraps its ids: {"$oid": "..."}.
    if isinstance(key, dict) and len(key) == 1:
        (key,) = key.values()
    key = text_of(key, "id")
    stage_members(staging.numbered(key, name) if key else staging.named(name), members, staging)


def stage_members(node: int, members: dict[str, Any], staging: Staging) -> None:
    for key, member in members.items():
        _stage_value(node, [as_text(key, "a key")], member, staging, 0)


def _stage_value(node: int, keys: list[str], value: Any, staging: Staging, depth: int) -> None:
    """A list gives a fact for each item. An object's keys lengthen the predicate."""
    if depth > _MAX_DEPTH:
        raise InputError("the JSON is nested too deeply")
    if isinstance(value, list):
        for item in value:
            _stage_value(node, keys, item, staging, depth + 1)
    elif isinstance(value, dict):
        name_key = name_key_of(value)
        for key, member in value.items():
            is_itself = key.startswith("$") or (key == name_key and find("name", [key]) == 0)
            path = keys if is_itself else [*keys, as_text(key, "a key")]
            _stage_value(node, path, member, staging, depth + 1)
    elif text := text_of(value, keys[-1]):
        if predicate := " ".join(keys).strip():
            staging.add(node, predicate, text)
        else:
            staging.skipped["blank predicate"] += 1
