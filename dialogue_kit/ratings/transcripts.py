"""Whole conversations to rate, as `ernie-gen-rec selfplay` writes them."""

import re
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from dialogue_kit.corpora.fields import MAX_TURNS, as_list, as_record, as_text, as_value
from dialogue_kit.corpora.json_values import read_values
from dialogue_kit.corpora.text_lines import filled_lines, located
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines
from dialogue_kit.records import Goal, Turn
from dialogue_kit.text import unsegment


class Transcript(NamedTuple):
    goals: list[Goal]
    turns: list[Turn]


def read_transcripts(path: Path) -> dict[int, Transcript]:
    """By the scenario's number."""
    lines = filled_lines(read_lines(path))
    first = list(islice(lines, 1))
    if not first:
        raise InputError(f"{path}:1: the file holds no transcripts")
    transcripts = {}
    for line, value in read_values(path, chain(first, lines)):
        with located(path, line):
            record = as_record(value, "a transcript")
            if missing := [key for key in ("scenario", "goals", "turns") if key not in record]:
                raise InputError(f"a transcript needs {missing[0]!r}")
            whole = re.fullmatch(r"(\d{1,15})(\.0*)?", as_value(record["scenario"], "'scenario'"))
            if not whole:
                raise InputError("'scenario' must be a whole number")
            if int(whole[1]) in transcripts:
                raise InputError(f"scenario {whole[1]} comes twice")
            goals = list(map(_goal, as_list(record["goals"], "'goals'")))
            turns = list(map(_turn, as_list(record["turns"], "'turns'", MAX_TURNS)))
            if not turns:
                raise InputError("'turns' is empty")
            transcripts[int(whole[1])] = Transcript(goals, turns)
    return transcripts


def _goal(value: Any) -> Goal:
    if not isinstance(value, list) or len(value) != 2:
        raise InputError("a goal must be [type, topic]")
    kind, topic = (unsegment(as_value("" if part is None else part, "a goal")) for part in value)
    return Goal(kind, topic)


def _turn(value: Any) -> Turn:
    turn = as_record(value, "a turn")
    speaker = as_text(turn.get("speaker"), "a turn's 'speaker'").lower()
    if speaker not in ("bot", "user"):
        raise InputError(f"a turn's 'speaker' must be bot or user, not {speaker[:20]!r}")
    return Turn(as_text(turn.get("text"), "a turn's 'text'"), is_bot=speaker == "bot")
