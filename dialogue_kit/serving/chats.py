"""A request for the next turn of a conversation, which carries the whole conversation."""

from collections.abc import Sequence
from typing import Any

from dialogue_kit.corpora.fields import Record, as_list, as_record, as_text, as_value, wrong_type
from dialogue_kit.corpora.json_values import Number
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Turn
from dialogue_kit.serving.limits import MAX_MESSAGES
from dialogue_kit.serving.samples import background_of, check_history
from dialogue_kit.serving.scenarios import numbered
from dialogue_kit.serving.service import Opening

# Neither model follows instructions.
_UNHEARD_ROLES = ("system", "developer")


def chosen_background(request: Record, openings: Sequence[Opening]) -> Background:
    scenario = request.get("scenario", "1")
    if isinstance(scenario, dict):
        return background_of(scenario)
    if not isinstance(scenario, Number | str):
        raise wrong_type(scenario, "'scenario'", "a number or an object")
    return numbered(openings, as_value(scenario, "'scenario'")).background


def history_of(request: Record) -> list[Turn]:
    history = []
    for number, item in enumerate(as_list(request.get("messages"), "'messages'", MAX_MESSAGES), 1):
        name = f"message {number}"
        message = as_record(item, name)
        role = as_text(message.get("role"), f"'role' of {name}").lower()
        if role in _UNHEARD_ROLES:
            continue
        if role not in ("user", "assistant"):
            raise InputError(f"'role' of {name} must be user, assistant or system")
        text = _text(message.get("content"), f"'content' of {name}")
        if role == "user" and not text:
            raise InputError(f"{name} is blank")
        history.append(Turn(text, is_bot=role == "assistant"))
    if history and history[-1].is_bot:
        raise InputError("the last message must be the user's")
    check_history(history)
    return history


def _text(content: Any, name: str) -> str:
    if not isinstance(content, list):
        return as_text(content, name)
    parts = [as_record(part, f"each part of {name}") for part in content]
    if any(part.get("type") != "text" for part in parts):
        raise InputError(f"{name} may have only parts of type 'text'")
    return " ".join(as_text(part.get("text"), f"each 'text' in {name}") for part in parts).strip()
