"""Training rows that are built when they are needed, and the batches that they come in."""

from array import array
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypeVar

import numpy as np

from dialogue_kit.metrics import facts_used
from dialogue_kit.recipes import Training
from dialogue_kit.records import Fact, Turn
from dialogue_kit.spool import Spool

T = TypeVar("T")


class Dataset(Protocol):
    @property
    def lengths(self) -> np.ndarray:
        """Each row's size in tokens, or an estimate."""

    def row(self, index: int, generator: np.random.Generator | None) -> Any:
        """Build a row, with augmentation drawn from `generator` if there is one."""


class DiskDataset(Spool[T]):
    """A row is a stored record, and a few numbers that say which part of it."""

    def __init__(self, part_size: int) -> None:
        super().__init__()
        self._width = 3 + part_size
        # For each row: its length, where its record starts and ends, and its part.
        self._rows = array("q")

    def __len__(self) -> int:
        return len(self._rows) // self._width

    @property
    def lengths(self) -> np.ndarray:
        return np.array(self._rows[:: self._width])

    def add_row(self, place: tuple[int, int], length: int, *part: int) -> None:
        self._rows.extend((length, *place, *part))

    def repeat(self, ends: Sequence[int], times: Iterable[int]) -> None:
        """Have each stretch of the rows, up to its end in `ends`, several times over."""
        rows, self._rows = self._rows, array("q")
        for start, end, count in zip([0, *ends], ends, times, strict=False):
            self._rows += rows[start * self._width : end * self._width] * count

    def read(self, index: int) -> tuple[T, list[int]]:
        _, start, end, *part = self._rows[index * self._width : (index + 1) * self._width]
        return self.load(start, end), part


def label_used_facts(turns: Iterable[Turn], knowledge: Sequence[Fact]) -> tuple[Turn, ...]:
    """Where the corpus does not name the facts that a turn says, match them to its text."""
    return tuple(
        replace(turn, facts=turn.facts or tuple(facts_used(turn.text, knowledge))) for turn in turns
    )


def drop_facts(
    knowledge: Sequence[Fact], keep: Collection[Fact], rate: float, generator: np.random.Generator
) -> tuple[Fact, ...]:
    """Drop a share of the facts that are not in `keep`, drawn for each row from 0 to `rate`."""
    lucky = generator.random(len(knowledge)) >= rate * generator.random() ** 0.5
    return tuple(
        fact for fact, stays in zip(knowledge, lucky, strict=True) if stays or fact in keep
    )


def epoch_batches(
    lengths: np.ndarray, settings: Training, generator: np.random.Generator
) -> list[np.ndarray]:
    """Every example once, in shuffled batches of rows of similar length."""
    order = generator.permutation(len(lengths))
    pools = np.arange(len(order)) // (settings.batch_size * settings.length_pool)
    order = order[np.lexsort((lengths[order], pools))]
    batches = np.split(order, range(settings.batch_size, len(order), settings.batch_size))
    return [batches[index] for index in generator.permutation(len(batches))]


def deal(batch: np.ndarray, lengths: np.ndarray, processes: int) -> list[list[int]]:
    """Share a batch among processes so that they finish at about the same time."""
    hands: list[list[int]] = [[] for _ in range(processes)]
    loads = np.zeros(processes)
    for index in sorted(batch.tolist(), key=lambda index: -lengths[index]):
        lightest = int(loads.argmin())
        hands[lightest].append(index)
        loads[lightest] += lengths[index]
    return hands
