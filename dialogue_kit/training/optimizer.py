"""One update: passes over a batch, the sum over processes, clipping, and AdamW or Muon.

Paddle's optimisers key their state on generated names, which change with whatever was built
before. Ours is keyed on the model's own names.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from dialogue_kit import runtime
from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.nn import kernels
from dialogue_kit.nn.model import Model
from dialogue_kit.nn.sequence import pack
from dialogue_kit.recipes import Training
from dialogue_kit.training.dataset import deal
from dialogue_kit.training.distributed import Group

# float16's small gradients vanish unless the loss is scaled. The scale is halved when a gradient
# overflows, and doubled again at this interval.
_MAX_LOSS_SCALE = 2.0**16
_SCALE_GROWTH_STEPS = 200
_EVALUATION_TOKENS = 4096
_NORM_CHUNK = 4096
_BETAS = (0.9, 0.999)
_EPSILON = 1e-8
_MUON_MOMENTUM = 0.95


class Updater:
    def __init__(self, model: Model, settings: Training, group: Group) -> None:
        self.model, self.settings, self.group = model, settings, group
        self.parameters = dict(model.named_parameters())
        matrices = [n for n, p in self.parameters.items() if ".layers." in n and p.ndim == 2]
        self.optimizer = Optimizer(
            self.parameters,
            weight_decay=settings.weight_decay,
            orthogonal=matrices if settings.optimizer == "muon" else (),
            group=group,
        )
        self.half = kernels.half_precision() if settings.mixed_precision else None
        self.loss_scale = _MAX_LOSS_SCALE if self.half == "float16" else 1.0
        on_gpu = runtime.on_gpu()
        self.pass_tokens = settings.gpu_pass_tokens if on_gpu else settings.cpu_pass_tokens

    def __call__(self, rows: Sequence[Any], rate: float, number: int) -> np.ndarray:
        """Make update `number` from this process's rows. Returns the batch's `total_losses`."""
        # Means are over the whole batch, however it is split among passes and processes.
        counts = self.group.sum(_counts(self.model, rows))
        if self.half == "float16" and number % _SCALE_GROWTH_STEPS == 0:
            self.loss_scale = min(2 * self.loss_scale, _MAX_LOSS_SCALE)
        while True:
            sums = self.group.sum(self._backward(rows, counts))
            gradient = self.group.sum_tensor(self._take_gradient())
            norm = _norm(gradient)
            if math.isfinite(norm) and np.isfinite(sums).all():
                break
            if self.loss_scale == 1:
                raise InputError(
                    f"training stopped at step {number}: the loss or its gradient is NaN or"
                    " infinite. Saved weights are untouched; try a lower training.learning_rate"
                )
            self.loss_scale /= 2
        if (divisor := max(self.loss_scale, norm / self.settings.clip_norm)) != 1:
            gradient.scale_(1 / divisor)
        self.optimizer.step(_unflatten(gradient, self.parameters), rate, number)
        return np.stack([sums, counts])

    def _backward(self, rows: Sequence[Any], counts: np.ndarray) -> np.ndarray:
        """Leave the gradients on the parameters, and return each loss's sum."""
        weights = self.model.loss_weights
        shares = {
            name: self.loss_scale * weights[name] / max(count, 1)
            for name, count in zip(weights, counts.tolist(), strict=True)
        }

        def one_pass(chunk: Sequence[Any]) -> list[float]:
            with kernels.autocast(self.half):
                losses = _losses(self.model, chunk)
            paddle.add_n([shares[name] * loss for name, loss in losses.items()]).backward()
            return [float(losses.get(name, 0)) for name in weights]

        self.model.train()
        while True:
            self.model.clear_gradients(set_to_zero=False)
            sums = np.zeros(len(weights))
            try:
                for chunk in pack(rows, len, self.pass_tokens, padded=runtime.dense_form()):
                    sums += one_pass(chunk)
                return sums
            except MemoryError:
                # Some gradients of the failed pass may have been added, so the batch starts again.
                if len(chunk) == 1:
                    raise InputError(
                        f"out of memory on a single row of {len(chunk[0]):,} tokens; lower the"
                        " input.* lengths, or model.layers"
                    ) from None
                self.pass_tokens = sum(map(len, chunk)) // 2
                say(f"out of memory, so a pass now holds at most {self.pass_tokens:,} tokens")

    def _take_gradient(self) -> Tensor:
        """All gradients as one vector, so that summing, clipping and scaling take one operator."""
        parts = [
            paddle.zeros_like(parameter) if parameter.grad is None else parameter.grad.detach()
            for parameter in self.parameters.values()
        ]
        padding = -sum(math.prod(part.shape) for part in parts) % _NORM_CHUNK
        parts.append(paddle.zeros([padding or _NORM_CHUNK]))
        gradient = paddle.concat([part.flatten() if part.ndim > 1 else part for part in parts])
        self.model.clear_gradients(set_to_zero=False)
        return gradient


@paddle.no_grad()
def total_losses(model: Model, rows: Iterable[Any]) -> np.ndarray:
    """Each loss's sum and count, [2, losses], without dropout."""
    model.eval()
    totals = np.zeros((2, len(model.loss_weights)))
    for chunk in pack(rows, len, _EVALUATION_TOKENS, padded=runtime.dense_form()):
        losses = _losses(model, chunk)
        totals[0] += [float(losses.get(name, 0)) for name in model.loss_weights]
        totals[1] += _counts(model, chunk)
    return totals


def _norm(vector: Tensor) -> float:
    """By chunks: over millions of terms, one float32 sum would lose the small ones."""
    squares = (vector * vector).reshape([-1, _NORM_CHUNK])
    return math.sqrt(float(paddle.matmul(squares, paddle.ones([_NORM_CHUNK])).sum()))


def _unflatten(vector: Tensor, like: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Views of `vector`, in the shapes of the tensors that were laid end to end in it."""
    parts, start = {}, 0
    for name, tensor in like.items():
        end = start + math.prod(tensor.shape)
        parts[name], start = vector._slice(start, end).reshape(tensor.shape), end
    return parts


def _losses(model: Model, rows: Sequence[Any]) -> dict[str, Tensor]:
    losses = model(rows).losses
    if unweighted := losses.keys() - model.loss_weights.keys():
        raise InputError(f"the loss {min(unweighted)} has no entry in the model's loss_weights")
    return losses


def _counts(model: Model, rows: Sequence[Any]) -> np.ndarray:
    counts = [model.counts(row) for row in rows]
    return np.array([sum(one.get(name, 1) for one in counts) for name in model.loss_weights], float)


class Optimizer:
    """Muon for the matrices named in `orthogonal`, AdamW for the rest. Only matrices decay."""

    def __init__(
        self,
        parameters: Mapping[str, Tensor],
        *,
        weight_decay: float,
        orthogonal: Collection[str] = (),
        group: Group | None = None,
    ) -> None:
        """group: the processes that make the same step, and so can share Muon's work."""
        self.group = group
        self.parameters = parameters
        self.weight_decay = weight_decay
        self.orthogonal = orthogonal
        self.state = {f"mean/{name}": paddle.zeros_like(p) for name, p in parameters.items()}
        self.state |= {
            f"square/{name}": paddle.zeros_like(p)
            for name, p in parameters.items()
            if name not in orthogonal
        }

    def reset(self) -> None:
        for tensor in self.state.values():
            tensor.zero_()

    @paddle.no_grad()
    def step(self, gradients: Mapping[str, Tensor], rate: float, number: int) -> None:
        """Apply update `number`, counted from 1."""
        rates = paddle.to_tensor([rate], dtype="float32")
        powers = [paddle.to_tensor([beta**number], "float32", paddle.CPUPlace()) for beta in _BETAS]
        trained = {name: one for name, one in self.parameters.items() if not one.stop_gradient}
        updates = self._muon_updates({n: gradients[n] for n in trained if n in self.orthogonal})
        for name, parameter in trained.items():
            gradient, mean = gradients[name], self.state[f"mean/{name}"]
            decay = self.weight_decay if parameter.ndim > 1 else 0.0
            if name in self.orthogonal:
                # This gives the update AdamW's usual size, so that one learning rate serves both.
                size = 0.2 * max(parameter.shape) ** 0.5
                parameter.scale_(1 - rate * decay).subtract_(updates[name].scale_(rate * size))
            else:
                # The fused kernel behind paddle.optimizer.AdamW.
                arguments: tuple[Any, ...] = (
                    *(parameter, gradient, rates, mean, self.state[f"square/{name}"], None),
                    *(powers[0], powers[1], None, None, *_BETAS, _EPSILON),
                    *(1.0, decay, decay > 0, False, 1000, False, True, False),
                )
                paddle._C_ops.adamw_(*arguments)

    def _muon_updates(self, gradients: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Each process orthogonalises a share of the matrices.

        All keep every momentum, so a checkpoint does not depend on the number of processes.
        """
        for name, gradient in gradients.items():
            self.state[f"mean/{name}"].scale_(_MUON_MOMENTUM).add_(gradient)

        def update(name: str) -> Tensor:
            return orthogonalize(gradients[name] + _MUON_MOMENTUM * self.state[f"mean/{name}"])

        if not (gradients and self.group and self.group.size > 1):
            return {name: update(name) for name in gradients}
        shapes = [sorted(gradient.shape) for gradient in gradients.values()]
        costs = np.array([short**2 * (short + 2 * long) for short, long in shapes])
        own = deal(np.arange(len(costs)), costs, self.group.size)[self.group.rank]
        parts = [
            (update(name) if index in own else paddle.zeros_like(gradient)).flatten()
            for index, (name, gradient) in enumerate(gradients.items())
        ]
        return _unflatten(self.group.sum_tensor(paddle.concat(parts)), gradients)


def orthogonalize(matrix: Tensor) -> Tensor:
    """`matrix` with its singular values brought near one by Newton-Schulz (Jordan et al., 2024)."""
    tall = matrix.shape[0] > matrix.shape[1]
    flat = matrix.flatten()
    matrix = matrix * (1 / (float(paddle.matmul(flat, flat)) ** 0.5 + 1e-12))
    for _ in range(5):
        gram = paddle.matmul(matrix, matrix, transpose_x=tall, transpose_y=not tall)
        factor = paddle.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        left, right = (matrix, factor) if tall else (factor, matrix)
        matrix = paddle.addmm(matrix, left, right, beta=3.4445)
    return matrix
