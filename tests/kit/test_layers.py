import numpy as np
import paddle
import paddle.nn.functional as F
import pytest
from paddle import nn

from dialogue_kit.nn.attention import BlockAttention, DenseAttention, RowQueries
from dialogue_kit.nn.kernels import Dropout, LayerNorm, affine
from dialogue_kit.nn.sequence import Mask


def leaf(*shape, mean=0.0, deviation=1.0):
    return (paddle.randn(shape) * deviation + mean).detach().requires_grad_()


def assert_equal_with_gradients(ours, stock, leaves):
    direction = paddle.randn(stock.shape)
    results = []
    for output in (ours, stock):
        output.backward(direction)
        results.append([output.numpy(), *(tensor.grad.numpy() for tensor in leaves)])
        for tensor in leaves:
            tensor.clear_gradient()
    for one, other in zip(*results, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-3, atol=1e-4 * np.abs(other).max())


@pytest.fixture(autouse=True)
def seeded():
    paddle.seed(0)


@pytest.mark.parametrize("transposed", [False, True])
def test_affine_equals_stock(transposed):
    inputs, weight, bias = leaf(7, 5), leaf(3, 5) if transposed else leaf(5, 3), leaf(3)
    stock = F.linear(inputs, weight.T if transposed else weight, bias)
    assert_equal_with_gradients(
        affine(inputs, weight, bias, transposed=transposed), stock, [inputs, weight, bias]
    )


@pytest.mark.parametrize(
    ("mean", "deviation", "epsilon"), [(0, 1, 1e-12), (3, 1, 1e-5), (0, 0.003, 1e-5)]
)
def test_layer_norm_equals_stock(mean, deviation, epsilon):
    layer, inputs = LayerNorm(24, epsilon), leaf(7, 24, mean=mean, deviation=deviation)
    for parameter in layer.parameters():
        parameter.set_value(paddle.randn([24]))
    assert_equal_with_gradients(
        layer(inputs), nn.LayerNorm.forward(layer, inputs), [inputs, *layer.parameters()]
    )


def test_dropout_has_stock_values_rate_and_gradient():
    inputs = paddle.ones([1500, 1000]).requires_grad_()
    ours, stock = Dropout(0.1)(inputs), F.dropout(inputs, 0.1).numpy()
    np.testing.assert_allclose(np.unique(ours.numpy()), np.unique(stock), rtol=1e-6)
    assert (ours.numpy() == 0).mean() == pytest.approx((stock == 0).mean(), abs=0.002)
    assert np.abs((ours.numpy() == 0).mean(axis=0) - 0.1).max() < 0.05
    ours.sum().backward()
    assert (inputs.grad == ours).all()


def test_dropout_masks_differ_follow_the_seed_and_vanish_in_evaluation():
    inputs, used, fresh = paddle.ones([50, 50]), Dropout(0.5), Dropout(0.5)
    used(paddle.ones([3000, 1000]))
    paddle.seed(3)
    first, second = used(inputs), used(inputs)
    assert 0.4 < (first == second).numpy().mean() < 0.6
    paddle.seed(3)
    assert (fresh(inputs) == first).all()
    used.eval()
    assert (used(inputs) == inputs).all() and not used.state_dict()


def test_attention_with_dropout_equals_the_plain_formula_under_the_same_mask():
    queries, keys, values, dropout = leaf(6, 8), leaf(6, 8), leaf(6, 8), Dropout(0.3)
    tokens, slopes = np.arange(6), np.array([0.5, 0.2], "float32")
    mask = Mask(tokens * 0, np.ones((1, 1), bool), tokens * 0 + 6, tokens)
    bias = -slopes[:, None, None] * np.abs(tokens[:, None] - tokens).astype("float32")
    paddle.seed(1)
    ours = BlockAttention([RowQueries(mask, tokens, tokens)], slopes, dropout)(
        queries, keys, values
    )
    paddle.seed(1)
    q, k, v = (tensor.reshape([6, 2, 4]).transpose([1, 0, 2]) for tensor in (queries, keys, values))
    weights = F.softmax(paddle.matmul(q, k, transpose_y=True) / 2 + paddle.to_tensor(bias))
    plain = (weights * dropout.mask([2, 6, 6])) @ v
    assert_equal_with_gradients(
        ours, plain.transpose([1, 0, 2]).reshape([6, 8]), [queries, keys, values]
    )


@pytest.mark.parametrize("kind", [BlockAttention, DenseAttention])
@pytest.mark.parametrize("seed", range(4))
def test_each_form_equals_attention_token_by_token_under_a_random_mask(kind, seed):
    generator, slopes = np.random.default_rng(seed), np.array([0.7, 0], "float32")
    lengths = generator.integers(1, 300, 3)
    places = np.split(generator.permutation(lengths.sum()), lengths.cumsum()[:-1])
    rows = []
    for length, own in zip(lengths, places, strict=True):
        segments = np.sort(generator.integers(9, size=length))
        until = np.where(generator.random(length) < 0.5, np.arange(length), length)
        mask = Mask(segments, generator.random((9, 9)) < 0.4, until, segments // 2 - 1)
        asking = np.union1d([0], np.flatnonzero(generator.random(length) < 0.8))
        rows.append(RowQueries(mask, asking, own))
    count = sum(len(row.queries) for row in rows)
    queries, keys, values = (
        generator.normal(size=(size, 2, 4)).astype("float32")
        for size in (count, *[lengths.sum()] * 2)
    )
    expected = []
    for (segments, reads, until, turns), asking, own in rows:
        for q in asking:
            read = [
                k
                for k in range(len(own))
                if k == q or (k < until[q] and reads[segments[q], segments[k]])
            ]
            apart = [
                0 if turns[q] < 0 else 3 if turns[k] < 0 else abs(turns[q] - turns[k]) for k in read
            ]
            scores = np.einsum("hw,khw->hk", queries[len(expected)], keys[own[read]]) / 2
            weights = np.exp(scores - slopes[:, None] * apart)
            weights /= weights.sum(axis=1, keepdims=True)
            expected.append(np.einsum("hk,khw->hw", weights, values[own[read]]).ravel())
    flat = (paddle.to_tensor(array.reshape(-1, 8)) for array in (queries, keys, values))
    np.testing.assert_allclose(kind(rows, slopes, Dropout(0))(*flat).numpy(), expected, atol=1e-5)
