"""KdConv, as its makers released it and as LIC 2021 flattened it. The second speaker is the bot."""

from typing import Any

from dialogue_kit.corpora.fields import (
    Record,
    as_filled_text,
    as_list,
    as_record,
    as_value,
    check_keys,
    distinct_facts,
    knowledge_of,
)
from dialogue_kit.corpora.turns import dialogue_of, pooled_facts, turn_items
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue, Fact, Turn

KEYS = ("messages", "name", "conversation", "knowledge")

_FACT_KEYS = ("name", "attrname", "attrvalue")


def recognises(record: Record) -> bool:
    if "messages" in record:
        # Chat logs have `messages` too, with a role in each.
        match record["messages"]:
            case [{"role": _}, *_]:
                return False
        return True
    # LCCC has the same keys and an empty `goal`, but never any knowledge.
    has_knowledge = record.get("knowledge") or ("knowledge" in record and "goal" not in record)
    return "conversation" in record and bool(has_knowledge) and not record.get("goal")


def read(record: Record) -> list[Dialogue]:
    knowledge = knowledge_of(record)
    if "messages" not in record:
        return [dialogue_of(record, Background(knowledge=knowledge), bot_opens=False)]
    if record.get("conversation"):
        raise InputError("a record has either 'messages' or 'conversation', but this has both")
    messages = turn_items(record, "messages")
    turns = tuple(_turn(message, number) for number, message in enumerate(messages, 1))
    background = Background(knowledge=distinct_facts([*knowledge, *pooled_facts(turns)]))
    return [Dialogue(background, turns)]


def _turn(value: Any, number: int) -> Turn:
    name = f"turn {number}"
    message = as_record(value, name)
    check_keys(message, ("message", "attrs"), name)
    attributes = as_list(message.get("attrs", []), f"'attrs' of {name}")
    return Turn(
        as_filled_text(message.get("message"), f"'message' of {name}"),
        is_bot=number % 2 == 0,
        facts=distinct_facts(_fact(item, f"an item of {name}'s 'attrs'") for item in attributes),
    )


def _fact(value: Any, name: str) -> Fact:
    attribute = as_record(value, name)
    check_keys(attribute, _FACT_KEYS, name)
    return Fact(*(as_value(attribute.get(key), f"{key!r} in {name}") for key in _FACT_KEYS))
