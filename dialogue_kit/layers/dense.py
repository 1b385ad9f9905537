"""Linear and layer-norm passes with fast gradients on a CPU.

Paddle's CPU kernels sum over rows and broadcast one element at a time. A product with a vector of
ones does the same at the speed of memory.
"""

from typing import Any

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn
from paddle.autograd import PyLayer

# Of the inputs, the weight and the bias. The last two are None for a frozen layer.
_Gradients = tuple[Tensor, Any, Any]


def linear(inputs: Tensor, layer: nn.Linear) -> Tensor:
    """`layer(inputs)` for inputs of shape [tokens, width]."""
    return affine(inputs, layer.weight, layer.bias)


def affine(inputs: Tensor, weight: Tensor, bias: Tensor, *, transposed: bool = False) -> Tensor:
    """inputs @ weight + bias. A `transposed` weight is [out, in], as an embedding table is."""
    if _trains_on_cpu(inputs):
        return _Affine.apply(inputs, weight, bias, transposed)
    return _affine(inputs, weight, bias, transposed)


def _affine(inputs: Tensor, weight: Tensor, bias: Tensor, transposed: bool) -> Tensor:
    if not inputs.place.is_cpu_place():
        return F.linear(inputs, weight.T if transposed else weight, bias)
    product = paddle.matmul(inputs, weight, transpose_y=transposed)
    return product.add_(bias.expand(product.shape))


def layer_norm(inputs: Tensor, layer: nn.LayerNorm) -> Tensor:
    """`layer(inputs)` for inputs of shape [tokens, width]."""
    if _trains_on_cpu(inputs):
        return _LayerNorm.apply(inputs, layer.weight, layer.bias, layer._epsilon)
    return layer(inputs)


def _trains_on_cpu(inputs: Tensor) -> bool:
    return inputs.place.is_cpu_place() and not inputs.stop_gradient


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
