"""The plain form, for a user's own dialogues."""

from dataclasses import replace
from typing import Any

from dialogue_kit.corpora.fields import (
    Record,
    as_facts,
    as_filled_text,
    as_list,
    as_profile,
    as_record,
    as_value,
    check_keys,
    distinct_facts,
    knowledge_of,
    pooled_facts,
    response_of,
    situation_of,
    turn_items,
    wrong_type,
)
from dialogue_kit.corpora.goals import MAX_GOALS
from dialogue_kit.corpora.lines import Number
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue, Goal, Turn
from dialogue_kit.text import unsegment

KEYS = ("turns", "history", "response", "knowledge", "goals", "profile", "situation")

_IS_BOT = {"user": False, "bot": True, "assistant": True}


def recognises(record: Record) -> bool:
    return "turns" in record or "history" in record


def read(record: Record) -> list[Dialogue]:
    listed = as_list(record.get("goals", []), "'goals'", MAX_GOALS)
    goals = tuple(_goal(item, f"goal {number}") for number, item in enumerate(listed, 1))
    is_request = "history" in record
    items = turn_items(record, "turns")
    # Bare texts begin with the user, or in a request end with the user.
    turns = _turns(items, goals, bot_opens=is_request and len(items) % 2 == 0)
    if is_request and turns and turns[-1].is_bot:
        raise InputError("'history' must end with the user's turn; the reply goes in 'response'")
    background = Background(
        goals,
        situation_of(record),
        as_profile(record.get("profile", {}), "'profile'"),
        distinct_facts([*knowledge_of(record), *pooled_facts(turns)]),
    )
    response = response_of(record)
    reference = Turn(response, is_bot=True) if response else None
    return [Dialogue(background, turns, is_request, reference)]


def _turns(items: list[Any], goals: tuple[Goal, ...], *, bot_opens: bool) -> tuple[Turn, ...]:
    turns = []
    is_bot, goal = bot_opens, None
    for number, item in enumerate(items, 1):
        name = f"turn {number}"
        if isinstance(item, str):
            turn = Turn(as_filled_text(item, name), is_bot)
        elif isinstance(item, dict):
            turn = _labelled_turn(as_record(item, name), goals, name)
        else:
            raise wrong_type(item, name, "text or an object")
        is_bot, goal = not turn.is_bot, turn.goal or goal
        turns.append(replace(turn, goal=goal))
    return tuple(turns)


def _labelled_turn(turn: Record, goals: tuple[Goal, ...], name: str) -> Turn:
    check_keys(turn, ("role", "text", "goal", "facts"), name)
    role = as_filled_text(turn.get("role"), f"'role' of {name}").lower()
    if role not in _IS_BOT:
        raise InputError(f"'role' of {name} must be 'user' or 'bot', but is {role[:40]!r}")
    return Turn(
        as_filled_text(turn.get("text"), f"'text' of {name}"),
        _IS_BOT[role],
        _numbered_goal(turn["goal"], goals, f"'goal' of {name}") if "goal" in turn else None,
        as_facts(turn.get("facts", []), f"'facts' of {name}"),
    )


def _numbered_goal(value: Any, goals: tuple[Goal, ...], name: str) -> Goal:
    spelling = as_value(value, name) if isinstance(value, Number | str) else ""
    for number, goal in enumerate(goals, 1):
        if spelling in (f"{number}", f"{number}.0"):
            return goal
    raise InputError(f"{name} must be a place in 'goals', from 1; 'goals' has {len(goals)}")


def _goal(value: Any, name: str) -> Goal:
    goal = as_record({"type": value} if isinstance(value, str) else value, name)
    check_keys(goal, ("type", "topic", "entities"), name)
    goal_type = unsegment(as_filled_text(goal.get("type"), f"'type' of {name}"))
    topic = unsegment(as_value(goal.get("topic", ""), f"'topic' of {name}"))
    listed = as_list(goal.get("entities", [topic]), f"'entities' of {name}")
    entities = (unsegment(as_value(item, f"each entity of {name}")) for item in listed)
    return Goal(goal_type, topic, tuple(filter(None, entities)))
