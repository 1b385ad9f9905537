"""Linear, layer-norm, dropout and gather: Paddle's own in the dense form, and faster on a CPU.

Paddle's CPU kernels sum over rows and broadcast one element at a time. A product with a vector of
ones does the same at the speed of memory.
"""

import math
from contextlib import AbstractContextManager
from typing import Any, Literal

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn
from paddle.autograd import PyLayer

from dialogue_kit import runtime

# Of the inputs, the weight and the bias. The last two are None for a frozen layer.
_Gradients = tuple[Tensor, Any, Any]
# A prime, so that dropout's mask never repeats in step with a tensor's rows.
_PERIOD = 1_048_573
Half = Literal["bfloat16", "float16"]


def half_precision() -> Half | None:
    """The device's half type: bfloat16, which has float32's range, or float16 on older GPUs."""
    # Paddle itself keeps to float32 on cards before Volta.
    if not runtime.on_gpu() or paddle.device.cuda.get_device_capability()[0] < 7:
        return None
    return "bfloat16" if paddle.amp.is_bfloat16_supported() else "float16"


def autocast(half: Half | None) -> AbstractContextManager:
    return paddle.amp.auto_cast(half is not None, dtype=half or "bfloat16")


def gather(matrix: Tensor, rows: np.ndarray | Tensor) -> Tensor:
    """`matrix[rows]`, for indexes of any shape."""
    if isinstance(rows, np.ndarray):
        rows = paddle.to_tensor(rows)
    if not runtime.dense_form():
        return F.embedding(rows, matrix)
    # Under mixed precision, F.embedding would cast the matrix to float32.
    if rows.ndim == 1:
        return paddle.gather(matrix, rows)
    return paddle.gather(matrix, rows.flatten()).reshape([*rows.shape, matrix.shape[1]])


class Linear(nn.Linear):
    """For inputs of shape [tokens, width]."""

    def forward(self, inputs: Tensor) -> Tensor:
        return affine(inputs, self.weight, self.bias)


class LayerNorm(nn.LayerNorm):
    """For inputs of shape [tokens, width]."""

    def forward(self, inputs: Tensor) -> Tensor:
        if runtime.dense_form() or inputs.stop_gradient:
            return super().forward(inputs)
        return _LayerNorm.apply(inputs, self.weight, self.bias, self._epsilon)


class Dropout(nn.Layer):
    """On a CPU, each mask is a window at a random offset into one long mask, drawn once."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self._masks: list[Tensor] = []  # in a list, or Paddle would save it with the weights

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training or self.rate == 0:
            return inputs
        if runtime.dense_form():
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


def affine(inputs: Tensor, weight: Tensor, bias: Tensor, *, transposed: bool = False) -> Tensor:
    """inputs @ weight + bias. A `transposed` weight is [out, in], as an embedding table is."""
    if runtime.dense_form():
        return F.linear(inputs, weight.T if transposed else weight, bias)
    if inputs.stop_gradient:
        return _affine(inputs, weight, bias, transposed)
    return _Affine.apply(inputs, weight, bias, transposed)


def _affine(inputs: Tensor, weight: Tensor, bias: Tensor, transposed: bool) -> Tensor:
    product = paddle.matmul(inputs, weight, transpose_y=transposed)
    return product.add_(bias.expand(product.shape))


def _column_sums(matrix: Tensor) -> Tensor:
    return paddle.matmul(paddle.ones([1, matrix.shape[0]]), matrix).reshape([-1])


class _Affine(PyLayer):
    @staticmethod
    def forward(
        context: Any, inputs: Tensor, weight: Tensor, bias: Tensor, transposed: bool
    ) -> Tensor:
        context.save_for_backward(inputs, weight)
        context.transposed, context.frozen = transposed, weight.stop_gradient
        return _affine(inputs, weight, bias, transposed)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> _Gradients:
        inputs, weight = context.saved_tensor()
        left, right = (gradient, inputs) if context.transposed else (inputs, gradient)
        result = paddle.matmul(gradient, weight, transpose_y=not context.transposed)
        if context.frozen:
            return result, None, None
        return result, paddle.matmul(left, right, transpose_x=True), _column_sums(gradient)


class _LayerNorm(PyLayer):
    @staticmethod
    def forward(
        context: Any, inputs: Tensor, weight: Tensor, bias: Tensor, epsilon: float
    ) -> Tensor:
        context.save_for_backward(inputs, weight)
        context.epsilon, context.frozen = epsilon, weight.stop_gradient
        return F.layer_norm(inputs, inputs.shape[1:], weight, bias, epsilon)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> _Gradients:
        inputs, weight = context.saved_tensor()
        width = inputs.shape[1]
        weights, ones = weight.reshape([1, width]), paddle.ones([1, width])

        def row_means(matrix: Tensor, weights: Tensor) -> Tensor:  # [tokens, 1]
            return paddle.matmul(matrix, weights, transpose_y=True) / width

        normal = F.layer_norm(inputs, [width], epsilon=context.epsilon)
        # The kernel hides its deviation d, but this mean is (d * d - epsilon) / d.
        spread = row_means(inputs * normal, ones)
        scale = 2 / (spread + paddle.sqrt(spread * spread + 4 * context.epsilon))  # 1 / d
        product = gradient * normal
        result = paddle.matmul(scale, weights).multiply_(gradient)
        result.subtract_(paddle.matmul(row_means(gradient, weights) * scale, ones))
        result.subtract_(paddle.matmul(row_means(product, weights) * scale, ones).multiply_(normal))
        if context.frozen:
            return result, None, None
        return result, _column_sums(product), _column_sums(gradient)


class _Multiply(PyLayer):
    @staticmethod
    def forward(context: Any, inputs: Tensor, mask: Tensor) -> Tensor:
        context.save_for_backward(mask)
        return inputs * mask

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Any]:
        return gradient * context.saved_tensor()[0], None
