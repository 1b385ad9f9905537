"""AdamW and Muon, with state keyed on the model's own parameter names.

Paddle's optimisers key theirs on generated names, which change with whatever was built before.
"""

from collections.abc import Collection, Mapping
from typing import Any

import paddle
from paddle import Tensor

_BETAS = (0.9, 0.999)
_EPSILON = 1e-8
_MUON_MOMENTUM = 0.95


class Optimizer:
    """Muon for the matrices named in `orthogonal`, AdamW for the rest. Only matrices decay."""

    def __init__(
        self,
        parameters: Mapping[str, Tensor],
        *,
        weight_decay: float,
        orthogonal: Collection[str] = (),
    ) -> None:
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
        for name, parameter in self.parameters.items():
            gradient, mean = gradients[name], self.state[f"mean/{name}"]
            decay = self.weight_decay if parameter.ndim > 1 else 0.0
            if name in self.orthogonal:
                mean.scale_(_MUON_MOMENTUM).add_(gradient)
                update = orthogonalized(gradient + _MUON_MOMENTUM * mean)
                # This gives the update AdamW's usual size, so that one learning rate serves both.
                size = 0.2 * max(parameter.shape) ** 0.5
                parameter.scale_(1 - rate * decay).subtract_(update.scale_(rate * size))
            else:
                # The fused kernel behind paddle.optimizer.AdamW.
                arguments: tuple[Any, ...] = (
                    *(parameter, gradient, rates, mean, self.state[f"square/{name}"], None),
                    *(powers[0], powers[1], None, None, *_BETAS, _EPSILON),
                    *(1.0, decay, decay > 0, False, 1000, False, True, False),
                )
                paddle._C_ops.adamw_(*arguments)


def orthogonalized(matrix: Tensor) -> Tensor:
    """`matrix` with its singular values brought near one by Newton-Schulz (Jordan et al., 2024)."""
    tall = matrix.shape[0] > matrix.shape[1]
    flat = matrix.flatten()
    matrix = matrix * (1 / (float(paddle.dot(flat, flat)) ** 0.5 + 1e-12))
    for _ in range(5):
        gram = paddle.matmul(matrix, matrix, transpose_x=tall, transpose_y=not tall)
        factor = paddle.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        left, right = (matrix, factor) if tall else (factor, matrix)
        matrix = paddle.addmm(matrix, left, right, beta=3.4445)
    return matrix
