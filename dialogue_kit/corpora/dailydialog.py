"""DailyDialog, as its makers' text and as ParlAI's JSON. The second speaker is the bot."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dialogue_kit.corpora.fields import Record, as_filled_text, as_record, check_keys
from dialogue_kit.corpora.text_lines import (
    END_OF_UTTERANCE,
    NumberedLines,
    located,
    split_utterances,
)
from dialogue_kit.corpora.turns import alternate, turn_items
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue

KEYS = ("dialogue", "fold", "topic")


def recognises(record: Record) -> bool:
    match record.get("dialogue"):
        case [dict(), *_]:
            return "history" not in record
    return False


def read(record: Record) -> list[Dialogue]:
    items = turn_items(record, "dialogue")
    return [_dialogue([_text(item, f"turn {number}") for number, item in enumerate(items, 1)])]


def opens(line: str, following: str) -> bool:
    # With a tab it is PLATO's form, unless the tab only pads a marker.
    utterances = END_OF_UTTERANCE.split(line.strip())
    has_columns = any("\t" in utterance.strip() for utterance in utterances)
    return len(utterances) > 1 and not has_columns and not (utterances[-1] and "\t" in line)


def is_marked(line: str) -> bool:
    return len(END_OF_UTTERANCE.findall(line)) > 1


def read_text(path: Path, lines: NumberedLines) -> Iterator[Dialogue]:
    for number, line in lines:
        with located(path, number):
            texts = split_utterances(line, "the dialogue")
            # Such a line was cut short, or is in PLATO's form and has lost its tabs.
            if not line.rstrip().lower().endswith(END_OF_UTTERANCE.pattern):
                raise InputError(
                    "a DailyDialog line must end with __eou__; "
                    "in PLATO's form, a tab must come before the reply"
                )
            if any("\t" in text for text in texts):
                raise InputError("an utterance holds a tab, but DailyDialog has no columns")
        yield _dialogue(texts)


def _text(value: Any, name: str) -> str:
    turn = as_record(value, name)
    check_keys(turn, ("text", "act", "emotion"), name)
    return as_filled_text(turn.get("text"), f"'text' of {name}")


def _dialogue(texts: list[str]) -> Dialogue:
    return Dialogue(Background(), alternate(texts, bot_opens=False))
