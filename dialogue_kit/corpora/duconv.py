"""DuConv: the bot leads from one topic to another along a path in a knowledge graph."""

from dialogue_kit.corpora.fields import Record, as_list, as_triple, distinct_facts, knowledge_of
from dialogue_kit.corpora.turns import TURN_KEYS, dialogue_of
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue, Goal
from dialogue_kit.text import unsegment

KEYS = ("goal", "knowledge", *TURN_KEYS)

_GOAL_TYPE = "话题"


def recognises(record: Record) -> bool:
    match record.get("goal"):
        # DuRecDial's listed goals are triples too, with a blank in the middle.
        case [[_, second, *_], *_]:
            return second != "" and not record.get("user_profile")
    return False


def read(record: Record) -> list[Dialogue]:
    path, *links = (
        as_triple(item, f"'goal' item {number}")
        for number, item in enumerate(as_list(record["goal"], "'goal'"), 1)
    )
    if path.subject.upper() != "START":
        raise InputError("'goal' must begin with [\"START\", first topic, second topic]")
    topics = map(unsegment, path[1:])
    background = Background(
        goals=tuple(Goal(_GOAL_TYPE, topic, (topic,) if topic else ()) for topic in topics),
        knowledge=distinct_facts([*knowledge_of(record), *links]),
    )
    return [dialogue_of(record, background, bot_opens=True)]
