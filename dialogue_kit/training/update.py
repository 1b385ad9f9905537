"""One update: passes over a batch, the sum over processes, clipping and the optimiser's step."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol

import numpy as np
import paddle
from paddle import Tensor, nn

from dialogue_kit import runtime
from dialogue_kit.buckets import filled
from dialogue_kit.errors import InputError
from dialogue_kit.training.group import Group
from dialogue_kit.training.optimizer import Optimizer
from dialogue_kit.training.settings import Training

_FIRST_LOSS_SCALE = 2.0**15


class Task(Protocol):
    """A model and its losses. The objective is the weighted sum of each loss's mean."""

    @property
    def model(self) -> nn.Layer: ...

    @property
    def weights(self) -> Mapping[str, float]:
        """Each loss's weight. The first loss picks the best checkpoint."""

    @property
    def hidden_matrices(self) -> Sequence[str]:
        """The parameters that Muon may update."""

    def counts(self, row: Any) -> Mapping[str, int]:
        """How many terms a row adds to each loss."""

    def losses(self, rows: Sequence[Any]) -> Mapping[str, Tensor]:
        """The sum of each loss that has terms in `rows`."""


@paddle.no_grad()
def total_losses(task: Task, rows: Iterable[Any]) -> np.ndarray:
    """Each loss's sum and count, [2, losses], without dropout."""
    task.model.eval()
    totals = np.zeros((2, len(task.weights)))
    for chunk in filled(rows, len, 4096):
        losses = task.losses(chunk)
        totals[0] += [float(losses.get(name, 0)) for name in task.weights]
        totals[1] += _counts(task, chunk)
    return totals


def mean_losses(task: Task, totals: np.ndarray) -> dict[str, float]:
    return {
        name: total / count
        for name, (total, count) in zip(task.weights, totals.T.tolist(), strict=True)
        if count
    }


def _counts(task: Task, rows: Sequence[Any]) -> np.ndarray:
    counts = [task.counts(row) for row in rows]
    return np.array([sum(count.get(name, 0) for count in counts) for name in task.weights], float)


class Updater:
    def __init__(self, task: Task, settings: Training, group: Group) -> None:
        self.task, self.settings, self.group = task, settings, group
        self.parameters = dict(task.model.named_parameters())
        self.optimizer = Optimizer(
            self.parameters,
            weight_decay=settings.weight_decay,
            orthogonal=task.hidden_matrices if settings.optimizer == "muon" else (),
        )
        self.mixed = settings.mixed_precision and runtime.on_gpu()
        # bfloat16 has float32's range. Older GPUs have only float16, whose small gradients vanish.
        self.half: Literal["float16", "bfloat16"] = (
            "float16" if self.mixed and not paddle.amp.is_bfloat16_supported() else "bfloat16"
        )
        self.loss_scale = _FIRST_LOSS_SCALE if self.half == "float16" else 1.0

    def __call__(self, rows: Sequence[Any], rate: float, number: int) -> np.ndarray:
        """Make update `number` from this process's rows. Returns the batch's `total_losses`."""
        # Means are over the whole batch, however it is split among passes and processes.
        counts = self.group.sum(_counts(self.task, rows))
        while True:
            sums, gradients = self._gradients(rows, counts)
            norm = math.sqrt(float(paddle.add_n([_square_sum(g) for g in gradients.values()])))
            if math.isfinite(norm) and np.isfinite(sums).all():
                break
            if self.loss_scale == 1:
                raise InputError(
                    f"training stopped at step {number}: the loss or its gradient is NaN or"
                    " infinite. Saved weights are untouched; try a lower training.learning_rate"
                )
            self.loss_scale /= 2
        factor = 1 / max(self.loss_scale, norm / self.settings.clip_norm)
        if factor != 1:
            for gradient in gradients.values():
                gradient.scale_(factor)
        self.optimizer.step(gradients, rate, number)
        return np.stack([sums, counts])

    def _gradients(
        self, rows: Sequence[Any], counts: np.ndarray
    ) -> tuple[np.ndarray, Mapping[str, Tensor]]:
        weights = self.task.weights
        shares = {
            name: self.loss_scale * weights[name] / max(count, 1)
            for name, count in zip(weights, counts.tolist(), strict=True)
        }
        self.task.model.train()
        self.task.model.clear_gradients(set_to_zero=False)
        sums = np.zeros(len(weights))
        for chunk in filled(
            rows, len, 2**31 if runtime.on_gpu() else self.settings.cpu_pass_tokens
        ):
            with paddle.amp.auto_cast(self.mixed, dtype=self.half):
                losses = self.task.losses(chunk)
            paddle.add_n([shares[name] * loss for name, loss in losses.items()]).backward()
            sums += [float(losses.get(name, 0)) for name in weights]
        gradients = {
            name: paddle.zeros_like(parameter)
            if parameter.grad is None
            else parameter.grad.detach()
            for name, parameter in self.parameters.items()
        }
        return self.group.sum(sums), self.group.sum_tensors(gradients)


def _square_sum(tensor: Tensor) -> Tensor:
    flat = tensor.reshape([1, -1])
    return paddle.matmul(flat, flat, transpose_y=True)
