"""Messages with roles, as OpenAI's chat format and ShareGPT keep them."""

from typing import Any

from dialogue_kit.corpora.fields import (
    Record,
    as_facts,
    as_filled_text,
    as_list,
    as_record,
    as_text,
    distinct_facts,
    knowledge_of,
    turn_items,
)
from dialogue_kit.corpora.lines import Number
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue, Turn

_MESSAGE_LISTS = ("messages", "conversations", "conversation")
KEYS = (*_MESSAGE_LISTS, "system", "knowledge")

_IS_BOT = {
    **dict.fromkeys(("user", "human"), False),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "bing", "bard", "bot", "model"), True),
}
_SYSTEM_ROLES = ("system", "developer")


def recognises(record: Record) -> bool:
    return any(is_log(record.get(key)) for key in _MESSAGE_LISTS)


def is_log(value: Any) -> bool:
    match value:
        case [dict() as first, *_]:
            return any(key.strip().lower() in ("role", "from") for key in first)
    return False


def read(record: Record) -> list[Dialogue]:
    """What the system says is knowledge. A log that the bot has not yet answered is a request."""
    key, *others = (key for key in _MESSAGE_LISTS if record.get(key))
    if others or "history" in record:
        other = others[0] if others else "history"
        raise InputError(f"a record has either {key!r} or {other!r}, but this has both")
    sentences, turns = [as_text(record.get("system", ""), "'system'")], []
    for number, item in enumerate(turn_items(record, key), 1):
        name = f"message {number}"
        role, text = _message(as_record(item, name), name)
        if role in _SYSTEM_ROLES:
            sentences.append(text)
        else:
            turns.append(Turn(as_filled_text(text, name), _IS_BOT[role]))
    if not turns:
        raise InputError(f"{key!r} has no message from the user or the assistant")
    knowledge = distinct_facts([*knowledge_of(record), *as_facts(sentences, "'system'")])
    is_request = not any(turn.is_bot for turn in turns)
    return [Dialogue(Background(knowledge=knowledge), tuple(turns), is_request)]


def _message(message: Record, name: str) -> tuple[str, str]:
    role = as_filled_text(message.get("role", message.get("from")), f"the role of {name}").lower()
    if role not in (*_IS_BOT, *_SYSTEM_ROLES):
        raise InputError(
            f"the role of {name} must be user, assistant or system, but is {role[:40]!r}"
        )
    if message.get("tool_calls") or message.get("function_call"):
        raise InputError(f"{name} calls a tool, but only text can be read")
    if message.get("weight") in (Number("0"), Number("0.0")):
        raise InputError(f"{name} has weight 0, but every reply is trained on")
    content = message.get("content", message.get("value"))
    if isinstance(content, list):
        return role, " ".join(_part_text(part, name) for part in as_list(content, name))
    return role, as_text(content, f"the content of {name}")


def _part_text(value: Any, name: str) -> str:
    part = as_record(value, f"each part of {name}")
    if "text" not in part:
        raise InputError(f"{name} has a part that is not text, but only text can be read")
    return as_text(part["text"], f"a part of {name}")
