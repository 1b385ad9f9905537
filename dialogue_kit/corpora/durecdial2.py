"""DuRecDial 2.0, Chinese or English: every utterance has a goal type, a topic and its facts."""

from dataclasses import replace
from typing import Any

from dialogue_kit.corpora.durecdial import user_profile_of
from dialogue_kit.corpora.fields import Record, as_facts, as_list, as_value, situation_of
from dialogue_kit.corpora.goals import goal_about, read_plan
from dialogue_kit.corpora.markers import split_markers
from dialogue_kit.corpora.turns import alternate, pooled_facts, utterances_of
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue, Fact, Goal
from dialogue_kit.text import unsegment

KEYS = (
    *("goal", "goal_type_list", "goal_topic_list"),
    *("situation", "user_profile", "knowledge", "conversation"),
)


def recognises(record: Record) -> bool:
    return "goal_type_list" in record or "goal_topic_list" in record


def read(record: Record) -> list[Dialogue]:
    plan = read_plan(record.get("goal"))
    markers, texts = split_markers(utterances_of(record))
    places = _places(plan.goals, _labels(record, "goal_type_list", len(texts)), markers)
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
    background = Background(
        goals, situation_of(record), user_profile_of(record), pooled_facts(turns)
    )
    return [Dialogue(background, turns)]


def _per_turn(record: Record, key: str, turn_count: int) -> list[Any]:
    items = as_list(record.get(key), repr(key))
    if len(items) != turn_count:
        raise InputError(f"{key!r} has {len(items)} items for {turn_count} turns")
    return items


def _labels(record: Record, key: str, turn_count: int) -> list[str]:
    items = _per_turn(record, key, turn_count)
    return [unsegment(as_value(item, f"each item of {key!r}")) for item in items]


def _places(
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
