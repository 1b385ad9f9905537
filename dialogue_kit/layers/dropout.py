"""Dropout that does not draw a random number for each element on a CPU."""

import math
from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn
from paddle.autograd import PyLayer

# A prime, so that the mask never repeats in step with a tensor's rows.
_PERIOD = 1_048_573


class Dropout(nn.Layer):
    """On a CPU, each mask is a window at a random offset into one long mask, drawn once."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self._masks: list[Tensor] = []  # in a list, or Paddle would save it with the weights

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training or self.rate == 0:
            return inputs
        if not inputs.place.is_cpu_place():
            return F.dropout(inputs, self.rate)
        return _Multiply.apply(inputs, self.mask(inputs.shape))

    def mask(self, shape: list[int]) -> Tensor:
        """Zeros and 1 / (1 - rate). The offset comes from Paddle's generator: see `paddle.seed`."""
        size = math.prod(shape)
        if not self._masks or self._masks[0].shape[0] < size + _PERIOD:
            kept = np.random.default_rng(0).random(_PERIOD) >= self.rate
            period = (kept / (1 - self.rate)).astype("float32")
            self._masks = [paddle.to_tensor(np.tile(period, size // _PERIOD + 2))]
        offset = int(paddle.randint(0, _PERIOD, [1]))
        return self._masks[0][offset : offset + size].reshape(shape)


class _Multiply(PyLayer):
    @staticmethod
    def forward(context: Any, inputs: Tensor, mask: Tensor) -> Tensor:
        context.save_for_backward(mask)
        return inputs * mask

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Any]:
        return gradient * context.saved_tensor()[0], None
