"""The replies that a matcher ranks. They come from training replies alone, which its run keeps."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

import numpy as np

from dialogue_kit.names import name_pattern
from dialogue_kit.records import Background, Dialogue, Turn
from dialogue_kit.retrieval import Retriever, exchanges
from dialogue_kit.text import unsegment
from ernie_gen_rec.baselines.placeholders import find_topics

# Stored replies, each as JSON, by the name of their file.
Store = Mapping[str, list[str]]
# From each file, so that a dialogue which can fill no template costs little.
_TEMPLATES_TRIED = 300


class Candidates(Protocol):
    def __init__(self, store: Store) -> None: ...

    @staticmethod
    def entries(dialogue: Dialogue) -> Iterator[tuple[str, str]]:
        """For each bot turn of a training dialogue, a file of the store and what to add to it."""

    def draw(
        self, background: Background, history: Sequence[Turn], generator: np.random.Generator
    ) -> Iterator[str]:
        """Replies, the most fitting kind first. They may repeat."""


class Templates:
    """Wu et al.'s: replies with slots for the topics and their facts, filled at random."""

    def __init__(self, store: Store) -> None:
        # A template is text and slots in turn.
        self.files = {name: list(map(json.loads, lines)) for name, lines in store.items()}
        self.all = [template for templates in self.files.values() for template in templates]

    @staticmethod
    def entries(dialogue: Dialogue) -> Iterator[tuple[str, str]]:
        slots: dict[str, str] = {}
        for slot, values in _fillings(dialogue.background).items():
            for value in values:
                slots.setdefault(value, slot)
        names = re.compile(f"({name_pattern(slots).pattern})")
        for at, turn in enumerate(dialogue.known_turns):
            if turn.is_bot:
                parts = names.split(unsegment(turn.text))
                parts[1::2] = [slots[name] for name in parts[1::2]]
                yield _file(dialogue.background, at), json.dumps(parts, ensure_ascii=False)

    def draw(
        self, background: Background, history: Sequence[Turn], generator: np.random.Generator
    ) -> Iterator[str]:
        fillings = _fillings(background)
        for templates in (self.files.get(_file(background, len(history)), []), self.all):
            count = min(len(templates), _TEMPLATES_TRIED)
            for index in generator.choice(len(templates), count, replace=False) if count else ():
                parts = list(templates[index])
                if all(slot in fillings for slot in parts[1::2]):
                    choices = (fillings[slot] for slot in parts[1::2])
                    parts[1::2] = [some[generator.integers(len(some))] for some in choices]
                    yield "".join(parts)


class Neighbours:
    """MGCG_R's are not released. These followed the training utterances nearest to the last one."""

    def __init__(self, store: Store) -> None:
        self.retriever = Retriever(json.loads(line) for lines in store.values() for line in lines)

    @staticmethod
    def entries(dialogue: Dialogue) -> Iterator[tuple[str, str]]:
        return (("replies", json.dumps(pair, ensure_ascii=False)) for pair in exchanges(dialogue))

    def draw(
        self, background: Background, history: Sequence[Turn], generator: np.random.Generator
    ) -> Iterator[str]:
        for replies in self.retriever.nearest(history):
            yield from (replies[index] for index in generator.permutation(len(replies)))


def _file(background: Background, turn: int) -> str:
    return " ".join([*find_topics(background).values(), str(turn)])


def _fillings(background: Background) -> dict[str, list[str]]:
    """For each slot, its values. A slot is a topic's number, alone or with a predicate."""
    topics = {topic: str(place) for place, topic in enumerate(find_topics(background))}
    fillings = defaultdict(list, {slot: [topic] for topic, slot in topics.items()})
    for subject, predicate, value in (map(unsegment, fact) for fact in background.knowledge):
        # One character is more often part of another word.
        if subject in topics and len(value) > 1:
            fillings[f"{topics[subject]} {predicate}"].append(value)
    return dict(fillings)
