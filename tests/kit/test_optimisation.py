from types import SimpleNamespace

import numpy as np
import paddle
import pytest
from paddle import nn

from dialogue_kit.errors import InputError
from dialogue_kit.nn import kernels
from dialogue_kit.nn.model import Model, Output
from dialogue_kit.nn.sequence import pack
from dialogue_kit.recipes import Training
from dialogue_kit.training import optimizer as optimizers
from dialogue_kit.training.dataset import deal, epoch_batches
from dialogue_kit.training.distributed import Group
from dialogue_kit.training.optimizer import Optimizer, Updater, _norm, orthogonalize
from dialogue_kit.training.trainer import Trainer, rate_factor


class Regression(Model):
    """Its rows are [count, 4] arrays."""

    def __init__(self, room=None):
        super().__init__()
        paddle.seed(0)
        self.linear, self.loss_weights, self.room = nn.Linear(4, 3), {"square": 2.0}, room

    def counts(self, row):
        return {"square": len(row)}

    def forward(self, rows):
        if self.room and sum(map(len, rows)) > self.room:
            raise MemoryError
        inputs = paddle.to_tensor(np.concatenate(rows))
        return Output({"square": (self.linear(inputs) - 5).square().sum()})


ROWS = [
    np.random.default_rng(count).normal(size=(count, 4)).astype("float32") for count in (1, 5, 2)
]


@pytest.mark.parametrize(
    "loss_scale", [1.0, 2.0**15, 2.0**127], ids=["plain", "scaled", "overflowing"]
)
def test_updates_in_several_passes_equal_stock_adamw_with_clipping(loss_scale):
    ours, stock = Regression(), Regression()
    update = Updater(ours, Training(cpu_pass_tokens=3, weight_decay=0.1), Group())
    update.loss_scale = loss_scale
    optimizer = paddle.optimizer.AdamW(
        0.1,
        parameters=stock.parameters(),
        weight_decay=0.1,
        apply_decay_param_fun=lambda name: name == stock.linear.weight.name,
        grad_clip=nn.ClipGradByGlobalNorm(1.0),
    )
    for number in range(1, 6):
        update(ROWS, 0.1, number)
        (2 * stock(ROWS).losses["square"] / 8).backward()
        optimizer.step()
        optimizer.clear_grad()
    for one, other in zip(ours.parameters(), stock.parameters(), strict=True):
        np.testing.assert_allclose(one.numpy(), other.numpy(), rtol=1e-4)


def test_running_out_of_memory_splits_the_batch_and_makes_the_same_update():
    roomy, tight = Regression(), Regression(room=5)
    for model in (roomy, tight):
        # The first pass fits and the second does not, so some gradients must be thrown away.
        Updater(model, Training(cpu_pass_tokens=7, clip_norm=1e9), Group())(
            [ROWS[1], *ROWS[::-1]], 0.1, 1
        )
    np.testing.assert_allclose(tight.linear.weight.numpy(), roomy.linear.weight.numpy(), rtol=1e-5)
    with pytest.raises(InputError, match="a single row of 5 tokens"):
        Updater(Regression(room=4), Training(), Group())(ROWS, 0.1, 1)


def test_a_frozen_parameter_does_not_decay():
    model = Regression()
    model.linear.weight.stop_gradient, before = True, model.linear.weight.numpy()
    Updater(model, Training(weight_decay=0.5), Group())(ROWS, 0.1, 1)
    assert (model.linear.weight.numpy() == before).all() and model.linear.bias.numpy().all()


def test_a_padded_pass_counts_each_row_as_its_longest():
    sizes = [1, 1, 8, 2, 2, 2, 2]
    assert list(pack(sizes, float, 10)) == [[1, 1, 8], [2, 2, 2, 2]]
    assert list(pack(sizes, float, 10, padded=True)) == [[1, 1], [8], [2, 2, 2, 2]]


def test_the_gradients_norm_keeps_millions_of_small_terms():
    gradient = np.full(4096 * 4000, 1e-3, "float32")
    gradient[:1000] = 1
    assert _norm(paddle.to_tensor(gradient)) ** 2 == pytest.approx(1016.383, rel=1e-4)


def test_the_float16_loss_scale_grows_back(monkeypatch):
    monkeypatch.setattr(kernels, "half_precision", lambda: "float16")
    update = Updater(Regression(), Training(), Group())
    update.loss_scale = 4.0
    for number in range(1, 401):
        update(ROWS[:1], 1e-3, number)
    assert update.loss_scale == 16


@pytest.mark.parametrize("shape", [(8, 32), (32, 8)])
def test_muon_steps_along_the_gradients_singular_vectors_at_equal_length(shape):
    gradient = np.random.default_rng(0).normal(size=shape).astype("float32")
    left, _, right = np.linalg.svd(gradient, full_matrices=False)
    flattened = orthogonalize(paddle.to_tensor(gradient)).numpy()
    core = left.T @ flattened @ right.T
    np.testing.assert_allclose(core, np.diag(core.diagonal()), atol=1e-4)
    assert core.diagonal() == pytest.approx(np.ones(8), abs=0.35)

    parameter = paddle.ones(shape).requires_grad_()
    Optimizer({"w": parameter}, weight_decay=0.5, orthogonal=["w"]).step(
        {"w": paddle.to_tensor(gradient)}, 0.1, 1
    )
    np.testing.assert_allclose(parameter.numpy(), 0.95 - 0.1 * 0.2 * 32**0.5 * flattened, atol=1e-4)


def test_processes_orthogonalise_each_matrix_once_between_them(monkeypatch):
    shapes = {"wide": (8, 32), "tall": (32, 8), "square": (8, 8), "other": (8, 8)}
    gradients = {name: paddle.randn(shape) for name, shape in shapes.items()}
    shares, done = [], []

    def step(group):
        parameters = {name: paddle.ones(shape).requires_grad_() for name, shape in shapes.items()}
        Optimizer(parameters, weight_decay=0.1, orthogonal=shapes, group=group).step(
            gradients, 0.1, 1
        )
        return {name: parameter.tolist() for name, parameter in parameters.items()}

    def add_up(share):
        shares.append(share)
        return paddle.add_n(shares)

    alone = step(None)
    monkeypatch.setattr(
        optimizers, "orthogonalize", lambda one: done.append(one.size) or orthogonalize(one)
    )
    step(SimpleNamespace(rank=0, size=2, sum_tensor=add_up))
    assert step(SimpleNamespace(rank=1, size=2, sum_tensor=add_up)) == alone
    assert done == [256, 64, 256, 64]


def test_rows_are_dealt_by_the_size_that_augmentation_left_them():
    sizes = np.array([9, 1, 9, 1])
    dataset = SimpleNamespace(row=lambda index, _: [index] * sizes[index])
    for rank in range(2):
        group = SimpleNamespace(rank=rank, size=2, sum=lambda _: sizes)
        trainer = SimpleNamespace(group=group, _generator=lambda *_: None)
        rows = Trainer._own_rows(trainer, dataset, np.arange(4), np.full(4, 9), 0)
        assert sum(map(len, rows)) == 10


def test_the_rate_rises_over_the_warmup_and_then_falls_to_zero():
    factors = [rate_factor(step / 1000, (step + 1) / 1000, 0.1) for step in range(1000)]
    assert factors == pytest.approx(
        np.interp(np.arange(1000), [0, 100, 1000], [0, 1, 0]), abs=0.006
    )
    assert min(factors) > 0


@pytest.mark.parametrize("seed", range(5))
def test_an_epoch_has_every_example_once_in_batches_of_like_length(seed):
    generator = np.random.default_rng(seed)
    lengths = generator.integers(100, 1000, 803)
    batches = epoch_batches(lengths, Training(), generator)
    assert sorted(np.concatenate(batches)) == list(range(803))
    assert sorted(map(len, batches)) == [3] + [8] * 100
    assert np.median([np.ptp(lengths[batch]) for batch in batches]) < 40
    for batch in batches:
        first, second = deal(batch, lengths, 2)
        assert sorted(first + second) == sorted(batch)
        assert abs(lengths[first].sum() - lengths[second].sum()) <= lengths[batch].max()
