"""LIC 2021 chit-chat: Weibo, Douban, Tencent and Emotional as requests, LCCC as conversations."""

from typing import Any

from dialogue_kit.corpora.fields import Record, as_facts, as_list
from dialogue_kit.corpora.json_values import Number
from dialogue_kit.corpora.turns import TURN_KEYS, dialogue_of, turn_items
from dialogue_kit.records import Background, Dialogue

KEYS = ("knowledge", *TURN_KEYS)


def recognises(record: Record) -> bool:
    if "conversation" in record:
        return not record.get("knowledge") and not record.get("goal")
    match record:
        case {"history": str()} | {"history": list(), "knowledge": [Number() | "", *_]}:
            return True
    return False


def read(record: Record) -> list[Dialogue]:
    if isinstance(history := record.get("history"), str):
        record = {**record, "history": [turn for turn in history.split("\t") if turn.strip()]}
    items = as_list(record.get("knowledge", []), "'knowledge'")
    sentences = [item for item in items if not _is_emotion_class(item)]
    background = Background(knowledge=as_facts(sentences, "'knowledge'"))
    # A conversation ends with the reply to learn.
    return [dialogue_of(record, background, bot_opens=len(turn_items(record)) % 2 == 1)]


def _is_emotion_class(item: Any) -> bool:
    """Emotional keeps the classes of the post and of the reply in `knowledge`."""
    return isinstance(item, Number) or item in ("0", "1", "2", "3", "4", "5")
