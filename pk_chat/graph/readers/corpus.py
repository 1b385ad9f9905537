"""The knowledge that a corpus gives with its dialogues."""

from itertools import islice
from pathlib import Path

from dialogue_kit.corpora import describe, read_dialogues
from dialogue_kit.records import Fact
from dialogue_kit.segmentation import has_han, is_unsegmented
from dialogue_kit.text import unsegment
from pk_chat.graph.staging import Staging

_SAMPLE_DIALOGUES = 200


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
