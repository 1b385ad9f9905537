"""What each step trains on, and how far through its budget a stage is."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from dialogue_kit.training.settings import Training


class Examples(Protocol):
    """Rows that are built when they are needed. `lengths` has each one's size in tokens."""

    lengths: np.ndarray

    def row(self, index: int, generator: np.random.Generator | None) -> Any:
        """Build a row, with augmentation drawn from `generator` if there is one."""


@dataclass(frozen=True)
class Stage:
    name: str
    examples: Examples
    steps: float
    seconds: float

    def progress(self, steps: int, seconds: float) -> float:
        """From 0 to 1, by whichever limit is nearer."""
        return min(1.0, max(steps / self.steps, seconds / self.seconds))


def plan_stages(settings: Training, target: Examples, external: Examples | None) -> list[Stage]:
    def stage(name: str, examples: Examples, epochs: float | None, share: float) -> Stage:
        batches = math.ceil(len(examples.lengths) / settings.batch_size)
        steps = min(
            math.ceil(epochs * batches) if epochs else math.inf,
            max(1, round(settings.steps * share)) if settings.steps else math.inf,
        )
        return Stage(name, examples, steps, 60 * share * (settings.minutes or math.inf))

    if external is None:
        return [stage("target", target, settings.epochs, 1)]
    return [
        stage("external", external, settings.external_epochs, settings.external_share),
        stage("target", target, settings.epochs, 1 - settings.external_share),
    ]


def rate_factor(start: float, end: float, warmup: float, *, decays: bool = True) -> float:
    """Linear warm-up and decay, for the step that takes progress from `start` to `end`."""
    middle = (start + end) / 2
    if middle < warmup:
        return middle / warmup
    return (1 - middle) / (1 - warmup) if decays else 1.0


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
