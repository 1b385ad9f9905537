"""The knowledge that a corpus gives with its dialogues."""

from itertools import islice
from pathlib import Path
from typing import Any

from dialogue_kit.corpora import describe, read_dialogues
from dialogue_kit.corpora.formats import FORMATS
from dialogue_kit.records import Fact
from dialogue_kit.text import has_han, is_unsegmented, unsegment
from pk_chat.graph.staging import Staging

_CORPUS_KEYS = {key for each in FORMATS for key in each.keys} - {"name"}
_SAMPLE_DIALOGUES = 200


def is_dialogue(record: dict[str, Any]) -> bool:
    """An entity may have a "history" or a "goal" too, but a dialogue's is a list."""
    return any(
        key.strip().lower() in _CORPUS_KEYS and isinstance(member, list)
        for key, member in record.items()
    )


def read_corpus(path: Path, staging: Staging) -> None:
    # GA-Dialogue heads scenarios about different things by one name, such as table1-1.png.
    has_namesakes = describe(path)["format"] == "ga_dialogue"
    is_segmented = _is_segmented(path)
    for dialogue in read_dialogues(path):
        facts = dialogue.background.knowledge
        if is_segmented:
            facts = tuple(Fact(*map(unsegment, fact)) for fact in facts)
        scenario = repr(sorted(map(tuple, facts))) if has_namesakes else ""
        for name, predicate, value in facts:
            if not name or not predicate:
                staging.skipped["knowledge without a subject or a predicate"] += 1
            elif has_namesakes:
                staging.add(staging.node(f"scenario {name!r} {scenario}", name), predicate, value)
            else:
                staging.add(staging.named(name), predicate, value)


def _is_segmented(path: Path) -> bool:
    dialogues = islice(read_dialogues(path), _SAMPLE_DIALOGUES)
    turns = [turn.text for dialogue in dialogues for turn in dialogue.known_turns]
    return any(map(has_han, turns)) and not is_unsegmented(turns)
