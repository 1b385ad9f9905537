"""The files that a run learns from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.inspection import warn_of_leaks
from dialogue_kit.prediction import read_samples
from dialogue_kit.records import Dialogue, Goal


@dataclass(frozen=True)
class Corpora:
    train: Sequence[Path]
    dev: Path | Sequence[Path]
    # The first stage's corpora (4.1).
    external: Sequence[Path] = ()

    @property
    def dev_files(self) -> Sequence[Path]:
        return [self.dev] if isinstance(self.dev, Path) else self.dev

    def texts(self, labels: dict[str, list[str]]) -> Iterator[str]:
        """Every text to train on. Once they are all read, `labels` has the goals' classes."""
        for path in self.dev_files:
            if not sum(sample.reference is not None for sample in read_samples(path)):
                raise InputError(f"{path}: no reference replies to choose a checkpoint by")
        goals: set[Goal] = set()
        for path in (*self.external, *self.train):
            replies = 0
            for dialogue in read_dialogues(path):
                turns = [turn for turn in dialogue.known_turns if turn.is_bot]
                replies += len(turns)
                goals.update(turn.goal for turn in turns if turn.goal)
                yield from _texts(dialogue)
            if not replies:
                raise InputError(f"{path}: no bot turns to train on")
        labels["types"] = sorted({goal.type for goal in goals})
        labels["topics"] = sorted({goal.topic for goal in goals})
        warn_of_leaks([*self.train, *self.external], self.dev_files)

    def external_sample(self, count: int, seed: int) -> Iterator[Dialogue]:
        """A random `count` dialogues of each external file."""
        generator = np.random.default_rng(seed)
        for path in self.external:
            ranks = generator.permutation(sum(1 for _ in read_dialogues(path)))
            for rank, dialogue in zip(ranks, read_dialogues(path), strict=True):
                if rank < count:
                    yield dialogue


def read_files(paths: Sequence[Path]) -> Iterator[Dialogue]:
    for path in paths:
        yield from read_dialogues(path)


def _texts(dialogue: Dialogue) -> Iterator[str]:
    background = dialogue.background
    yield background.situation
    for goal in background.goals:
        yield from (goal.type, goal.topic)
    for entry in (*background.profile, *background.knowledge):
        yield from entry
    for turn in dialogue.known_turns:
        yield turn.text
