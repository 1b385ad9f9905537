"""DuRecDial 1.0: whole conversations, the contest's requests, and histories with listed goals."""

from dataclasses import replace

from dialogue_kit.corpora.fields import Record, as_profile, knowledge_of, situation_of
from dialogue_kit.corpora.goals import Plan, read_plan
from dialogue_kit.corpora.markers import goals_in_force, renumbered, split_marker, split_markers
from dialogue_kit.corpora.turns import TURN_KEYS, alternate, request, response_of, utterances_of
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue, Turn

KEYS = ("goal", "situation", "user_profile", "profile", "knowledge", *TURN_KEYS)


def recognises(record: Record) -> bool:
    goal = record.get("goal")
    while isinstance(goal, list) and len(goal) == 1:
        goal = goal[0]
    match goal:
        case [[_, "", _], *_] | [_, "", _]:
            return True
    return bool(record.get("user_profile") or (isinstance(goal, str) and goal))


def read(record: Record) -> list[Dialogue]:
    knowledge = knowledge_of(record)
    plan = read_plan(record.get("goal"), knowledge)
    background = Background(plan.goals, situation_of(record), user_profile_of(record), knowledge)
    markers, texts = split_markers(utterances_of(record))
    if "history" in record:
        dialogue = request(background, texts, "")
        dialogue = replace(dialogue, reference=_reference(record, plan, is_first=not texts))
    else:
        dialogue = Dialogue(background, alternate(texts, bot_opens=plan.bot_opens))
        if list(plan.numbered) == list(range(1, len(plan.goals) + 1)):
            markers = renumbered(markers, len(plan.goals))
    goals = goals_in_force(markers, plan.numbered)
    turns = (replace(turn, goal=goal) for turn, goal in zip(dialogue.turns, goals, strict=True))
    return [replace(dialogue, turns=tuple(turns))]


def user_profile_of(record: Record) -> tuple[tuple[str, str], ...]:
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
