"""Training and loading the small models that a run keeps beside its main one."""

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import Self, TypeVar

import numpy as np
import paddle

from dialogue_kit.nn.checkpoints import load_tensors
from dialogue_kit.nn.model import Model
from dialogue_kit.recipes import Training
from dialogue_kit.runs import Run
from dialogue_kit.training.distributed import Group
from dialogue_kit.training.trainer import Trainer, plan_stages

T = TypeVar("T")
L = TypeVar("L", bound="SideModel")
Augment = Callable[[np.ndarray, np.random.Generator], np.ndarray]

_DEV_SHARE = 50


class SideModel(Model):
    @classmethod
    def build(cls, run: Run) -> Self:
        """A fresh model that fits whatever the run has saved."""
        return cls()


class _Rows:
    def __init__(self, rows: Sequence[np.ndarray], augment: Augment | None) -> None:
        self.rows, self.augment = rows, augment
        self.lengths = np.array([len(row) for row in rows])

    def row(self, index: int, generator: np.random.Generator | None) -> np.ndarray:
        row = self.rows[index]
        return self.augment(row, generator) if self.augment and generator else row


def train_side_model(
    kind: type[SideModel],
    rows: Sequence[np.ndarray],
    run: Run,
    settings: Training,
    *,
    seed: int,
    augment: Augment | None = None,
) -> None:
    """Train, or resume, on two rows or more. A few of them are kept for the dev loss."""
    rows = Random(seed).sample(rows, len(rows))
    held_out = 1 + len(rows) // _DEV_SHARE
    brief = {"epochs": None, "mixed_precision": False, "evaluations": 1}
    one_pass = {"cpu_pass_tokens": 10**5, "gpu_pass_tokens": 10**5}
    settings = settings.model_copy(update=brief | one_pass)
    stages = plan_stages(settings, _Rows(rows[held_out:], augment), None)
    paddle.seed(seed)
    dev = _Rows(rows[:held_out], None)
    Trainer(kind.build(run), stages, dev, run, settings, Group(), seed=seed).train()


def load_side_model(kind: type[L], run: Run) -> L | None:
    """The model that `train_side_model` left in a run, if any."""
    if not run.weights.exists():
        return None
    model = kind.build(run)
    load_tensors(run.weights, dict(model.named_parameters()))
    model.eval()
    return model


def reservoir_sample(items: Iterable[T], count: int, random: Random) -> list[T]:
    """A random `count` of the items, in memory that does not grow with their number."""
    kept: list[T] = []
    for seen, item in enumerate(items):
        if seen < count:
            kept.append(item)
        elif (place := random.randrange(seen + 1)) < count:
            kept[place] = item
    return kept
