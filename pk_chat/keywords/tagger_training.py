"""Training the tagger on labels made by matching entity names, as the paper does."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np
from paddle import Tensor

from dialogue_kit.console import say
from dialogue_kit.training.settings import Training
from pk_chat.examples import Material
from pk_chat.keywords.tagger import BUCKETS, Tag, Tagger, features_of, tagger_run, units_of
from pk_chat.scenes import Scene
from pk_chat.side_training import fit, reservoir

_SENTENCES_OF_A_CORPUS = 3000
_SENTENCES_GENERATED = 10_000
# Units swapped for random ones make the tagger find names by their place in the sentence.
_SWAPPED_IN_NAMES = 0.3
_SWAPPED_ELSEWHERE = 0.03


def labelled(text: str, names: Iterable[str]) -> np.ndarray:
    """[units, 3]: features and tag. Longer names claim their units first."""
    units = units_of(text)
    tags = np.full(len(units), Tag.OUTSIDE)
    starts = {unit.start(): place for place, unit in enumerate(units)}
    ends = {unit.end(): place + 1 for place, unit in enumerate(units)}
    for name in sorted(names, key=lambda name: (-len(name), name)):
        for found in re.finditer(re.escape(name), text, re.IGNORECASE):
            if found.start() in starts and found.end() in ends:
                span = tags[starts[found.start()] : ends[found.end()]]
                if not span.any():
                    span[:], span[0] = Tag.INSIDE, Tag.BEGIN
    return np.column_stack([features_of(units), tags])


def _with_swapped_units(row: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    row = row.copy()
    rates = np.where(row[:, 2], _SWAPPED_IN_NAMES, _SWAPPED_ELSEWHERE)
    swapped = generator.random(len(row)) < rates
    row[swapped, 0] = generator.integers(BUCKETS, size=swapped.sum())
    return row


class _TaggingTask:
    def __init__(self) -> None:
        self.model = Tagger()
        self.weights = {"tags": 1.0}
        self.hidden_matrices: list[str] = []

    def counts(self, row: np.ndarray) -> dict[str, int]:
        return {"tags": 1}

    def losses(self, rows: Sequence[np.ndarray]) -> dict[str, Tensor]:
        lengths = np.array([len(row) for row in rows])
        padded = np.stack([np.pad(row, ((0, lengths.max() - len(row)), (0, 0))) for row in rows])
        emissions = self.model.emissions(padded[..., :2], lengths)
        return {"tags": self.model.negative_log_likelihood(emissions, padded[..., 2], lengths)}


def train_tagger(materials: Sequence[Material], folder: Path, *, steps: int, seed: int) -> None:
    """Train, or resume, the tagger of the run in `folder`. Data that names nothing gives none."""
    random, rows = Random(seed), []
    for material in materials:
        count = _SENTENCES_GENERATED if material.generated else _SENTENCES_OF_A_CORPUS
        rows += [labelled(*one) for one in reservoir(_utterances(material.scenes), count, random)]
    if len(rows) < 2 or not any(row[:, 2].any() for row in rows):
        say("no utterance names an entity, so there is no keyword tagger to train")
        return
    say(f"training the keyword tagger on {len(rows):,} utterances")
    settings = Training(steps=steps, batch_size=32, learning_rate=0.01, clip_norm=5)
    fit(_TaggingTask, rows, tagger_run(folder), settings, seed=seed, augment=_with_swapped_units)


def _utterances(scenes: Iterable[Scene]) -> Iterator[tuple[str, set[str]]]:
    for turns, asks, _ in scenes:
        subjects = {fact.subject for some in {ask.knowledge for ask in asks} for fact in some}
        if names := {name for name in subjects if len(name) > 1 and not name.startswith("#")}:
            yield from (
                (turn.text, names) for turn in turns if units_of(turn.text) and not turn.is_bot
            )
