"""DuRecDial 1.0 and 2.0.

1.0 has whole conversations, the contest's requests, and histories with listed goals. In 2.0,
Chinese or English, every utterance has a goal type, a topic and its facts.
"""

from dataclasses import replace
from typing import Any

from dialogue_kit.corpora.fields import (
    TURN_KEYS,
    Record,
    alternate,
    as_facts,
    as_list,
    as_profile,
    as_value,
    knowledge_of,
    pooled_facts,
    request,
    response_of,
    situation_of,
    utterances_of,
)
from dialogue_kit.corpora.goals import (
    Plan,
    goal_about,
    goals_in_force,
    read_plan,
    renumber_markers,
    split_marker,
    split_markers,
)
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue, Fact, Goal, Turn
from dialogue_kit.text import unsegment

# The makers' README has other names for two keys than the contest's files.
_MAKERS_KEYS = {"kg": "knowledge", "goals": "goal"}
V1_KEYS = ("goal", "situation", "user_profile", "profile", "knowledge", *TURN_KEYS, *_MAKERS_KEYS)
V2_KEYS = (
    *("goal", "goal_type_list", "goal_topic_list"),
    *("situation", "user_profile", "knowledge", "conversation"),
)


def is_v1(record: Record) -> bool:
    goals = record.get("goals")
    # The plain form has `goals` too, as a list.
    if record.get("kg") or (isinstance(goals, str) and goals.lstrip().startswith("[")):
        return True
    goal = record.get("goal")
    while isinstance(goal, list) and len(goal) == 1:
        goal = goal[0]
    match goal:
        case [[_, "", _], *_] | [_, "", _]:
            return True
    return bool(record.get("user_profile") or (isinstance(goal, str) and goal))


def read_v1(record: Record) -> list[Dialogue]:
    record = _rename_makers_keys(record)
    knowledge = knowledge_of(record)
    plan = read_plan(record.get("goal"), knowledge)
    background = Background(plan.goals, situation_of(record), _user_profile(record), knowledge)
    markers, texts = split_markers(utterances_of(record))
    if "history" in record:
        dialogue = request(background, texts, "")
        dialogue = replace(dialogue, reference=_reference(record, plan, is_first=not texts))
    else:
        dialogue = Dialogue(background, alternate(texts, bot_opens=plan.bot_opens))
        if list(plan.numbered) == list(range(1, len(plan.goals) + 1)):
            markers = renumber_markers(markers, len(plan.goals))
    goals = goals_in_force(markers, plan.numbered)
    turns = (replace(turn, goal=goal) for turn, goal in zip(dialogue.turns, goals, strict=True))
    return [replace(dialogue, turns=tuple(turns))]


def _rename_makers_keys(record: Record) -> Record:
    renamed = dict(record)
    for key, usual in _MAKERS_KEYS.items():
        if record.get(key):
            if record.get(usual):
                raise InputError(f"a record has either {usual!r} or {key!r}, but this has both")
            renamed[usual] = record[key]
    return renamed


def _user_profile(record: Record) -> tuple[tuple[str, str], ...]:
    if record.get("profile") and record.get("user_profile"):
        raise InputError("a record has either 'user_profile' or 'profile', but this has both")
    key = "profile" if record.get("profile") else "user_profile"
    return as_profile(record.get(key, {}), repr(key))


def _reference(record: Record, plan: Plan, *, is_first: bool) -> Turn | None:
    response = response_of(record)
    if not response:
        return None
    marker, text = split_marker(response, "'response'")
    # Files strip the marker from a response, so one without may still open a new goal.
    number = 1 if is_first else marker
    return Turn(text, is_bot=True, goal=None if number is None else plan.numbered.get(number))


def is_v2(record: Record) -> bool:
    return "goal_type_list" in record or "goal_topic_list" in record


def read_v2(record: Record) -> list[Dialogue]:
    plan = read_plan(record.get("goal"))
    markers, texts = split_markers(utterances_of(record))
    places = _goal_indices(plan.goals, _labels(record, "goal_type_list", len(texts)), markers)
    topics = _labels(record, "goal_topic_list", len(texts))
    goals = tuple(
        _with_topics(goal, [topic for topic, at in zip(topics, places, strict=True) if at == place])
        for place, goal in enumerate(plan.goals)
    )
    knowledge = _per_turn(record, "knowledge", len(texts))
    turns = tuple(
        replace(turn, goal=None if place is None else goals[place], facts=_facts(facts))
        for turn, place, facts in zip(
            alternate(texts, bot_opens=plan.bot_opens), places, knowledge, strict=True
        )
    )
    background = Background(goals, situation_of(record), _user_profile(record), pooled_facts(turns))
    return [Dialogue(background, turns)]


def _per_turn(record: Record, key: str, turn_count: int) -> list[Any]:
    items = as_list(record.get(key), repr(key))
    if len(items) != turn_count:
        raise InputError(f"{key!r} has {len(items)} items for {turn_count} turns")
    return items


def _labels(record: Record, key: str, turn_count: int) -> list[str]:
    items = _per_turn(record, key, turn_count)
    return [unsegment(as_value(item, f"each item of {key!r}")) for item in items]


def _goal_indices(
    goals: tuple[Goal, ...], types: list[str], markers: list[int | None]
) -> list[int | None]:
    """Each turn's index in `goals`. Types decide; markers part two goals of one type."""
    places: list[int | None] = []
    current = 0
    for goal_type, marker in zip(types, markers, strict=True):
        fitting = [at for at in range(current, len(goals)) if goals[at].type == goal_type]
        if fitting:
            current = marker - 1 if marker and marker - 1 in fitting else fitting[0]
        places.append(current if fitting else None)
    return places


def _with_topics(goal: Goal, topics: list[str]) -> Goal:
    """Prefer the turns' topics: the goal string runs songs together and gives a Q&A's answer."""
    labelled = goal_about(goal.type, topics)
    is_news = goal.type.startswith(("新闻", "News"))
    return labelled if labelled.topic and not (is_news and goal.topic) else goal


def _facts(value: Any) -> tuple[Fact, ...]:
    # The English files give one bare triple where the Chinese give a list of them.
    is_bare = isinstance(value, list) and value and not isinstance(value[0], list)
    return as_facts([value] if is_bare else value, "a turn's 'knowledge'")
