"""The dense form against the block form, and under half precision against float32."""

from contextlib import contextmanager

import chat_tools
import ernie_tools
import numpy as np
import paddle
import paddle.nn.functional as F
import pytest
from paddle.base import core, framework

from dialogue_kit import runtime
from dialogue_kit.nn import kernels
from dialogue_kit.recipes import Training
from dialogue_kit.training.distributed import Group
from dialogue_kit.training.optimizer import Updater
from ernie_gen_rec import responder as recommender
from ernie_gen_rec.flows import add_flows
from ernie_gen_rec.planning.steering import Condition, Steering, add_conditions
from pk_chat import responder as chat

NO_DROPOUT = "model.dropout=0", "model.attention_dropout=0"
SAMPLES = [sample for seed in range(3) for sample in ernie_tools.random_dialogue(seed).samples()]


def recommender_case(variant):
    model = ernie_tools.tiny_model(*ernie_tools.VARIANTS[variant], *NO_DROPOUT)
    dialogues = [ernie_tools.random_dialogue(seed, 4 + 9 * seed) for seed in range(3)]
    rows = [row for dialogue in dialogues for row in ernie_tools.rows_of(model, dialogue)[-2:]]
    rows = [add_flows(row, ernie_tools.random_spans(row, 0)) for row in rows]
    return model, rows, recommender.Responder


def chat_case(variant):
    model = chat_tools.tiny_model(*chat_tools.VARIANTS[variant], *NO_DROPOUT, pre_norm=True)
    examples = [chat_tools.random_example(seed) for seed in range(3)]
    return model, [model.layout.training_row(example) for example in examples], chat.Responder


def steering_case(variant):
    model = ernie_tools.tiny_model(*ernie_tools.VARIANTS[variant], *NO_DROPOUT)
    for parameter in model.parameters():
        parameter.stop_gradient = True
    steering, goal = Steering(model), Condition(0, "乙丙", True, None)
    ernie_tools.randomize(steering, 1)
    rows = [ernie_tools.rows_of(model, ernie_tools.random_dialogue(seed))[0] for seed in range(3)]
    return steering, [add_flows(add_conditions(row, [goal] * len(row.starts))) for row in rows]


PAPERS = [(recommender_case, "paper"), (chat_case, "paper")]
OTHERS = [
    *((recommender_case, name) for name in ("turn-pointer", "packed", "packed-windows")),
    *((chat_case, name) for name in ("turn-hints", "packed", "packed-unidirectional")),
]


def losses_and_gradients(model, rows):
    model.clear_gradients(set_to_zero=False)
    losses = model(rows).losses
    paddle.add_n(list(losses.values())).backward()
    gradients = {name: p.grad.numpy() for name, p in model.named_parameters() if p.grad is not None}
    return {name: float(loss) for name, loss in losses.items()}, gradients


@pytest.mark.parametrize(("case", "variant"), PAPERS + OTHERS)
def test_the_forms_agree_in_losses_gradients_and_replies(case, variant, monkeypatch):
    model, rows, responder = case(variant)
    losses, gradients = losses_and_gradients(model, rows)
    replies = list(responder(model).replies(SAMPLES))
    monkeypatch.setattr(runtime, "dense_form", lambda: True)
    dense_losses, dense_gradients = losses_and_gradients(model, rows)
    assert dense_losses == pytest.approx(losses, rel=1e-4)
    assert dense_gradients.keys() == gradients.keys()
    floor = 1e-5 * max(np.abs(gradient).max() for gradient in gradients.values())
    for name, gradient in gradients.items():
        np.testing.assert_allclose(dense_gradients[name], gradient, 2e-3, floor, err_msg=name)
    assert list(responder(model).replies(SAMPLES)) == replies


@pytest.mark.parametrize(("case", "variant"), [*PAPERS, OTHERS[1], OTHERS[4]])
def test_the_dense_form_launches_no_more_operators_for_more_rows(case, variant, monkeypatch):
    monkeypatch.setattr(runtime, "dense_form", lambda: True)
    model, rows, _ = case(variant)

    def operators(some):
        paddle.amp.debugging.enable_operator_stats_collection()
        model(some)
        counts = core.get_low_precision_op_list()
        paddle.set_flags({"FLAGS_low_precision_op_list": 0})
        return sum(int(count) for one in counts.values() for count in one.split(","))

    assert 0 < operators(rows) == operators(rows * 3)


def emulate(half, monkeypatch):
    """Paddle turns auto_cast off on a CPU. Here products round and return half, as on a GPU.

    Returns the types in which attention was given its queries.
    """
    tracer, seen = framework._dygraph_tracer(), set()

    @contextmanager
    def auto_cast(enable=True, dtype=half):
        before = tracer._amp_level, tracer._amp_dtype
        tracer._amp_level = core.AmpLevel.O1 if enable else core.AmpLevel.O0
        tracer._amp_dtype = dtype
        try:
            yield
        finally:
            tracer._amp_level, tracer._amp_dtype = before

    def rounding(product):
        def rounded(*arguments, **options):
            if tracer._amp_level != core.AmpLevel.O1:
                return product(*arguments, **options)

            def narrow(value):
                is_tensor = isinstance(value, paddle.Tensor)
                return value.astype(half).astype("float32") if is_tensor else value

            options = {name: narrow(value) for name, value in options.items()}
            return product(*map(narrow, arguments), **options).astype(half)

        return rounded

    def keeping(operator):
        """On a GPU these keep their input's type. A CPU would make it float32."""
        assert operator.__name__ not in paddle.amp.black_list()[half]["O1"]

        def kept(given, *arguments, **options):
            first = given if isinstance(given, paddle.Tensor) else given[0]
            return operator(given, *arguments, **options).astype(first.dtype)

        return kept

    def attention(
        queries, keys, values, bias, *arguments, stock=F.scaled_dot_product_attention, **options
    ):
        seen.update(
            str(tensor.dtype).rpartition(".")[2] for tensor in (queries, keys, values, bias)
        )
        return stock(queries, keys, values, bias, *arguments, **options)

    monkeypatch.setattr(kernels, "half_precision", lambda: half)
    monkeypatch.setattr(paddle.amp, "auto_cast", auto_cast)
    monkeypatch.setattr(paddle, "matmul", rounding(paddle.matmul))
    monkeypatch.setattr(paddle, "concat", keeping(paddle.concat))
    monkeypatch.setattr(paddle, "gather", keeping(paddle.gather))
    monkeypatch.setattr(paddle.Tensor, "reshape", keeping(paddle.reshape))
    monkeypatch.setattr(F, "linear", rounding(F.linear))
    monkeypatch.setattr(F, "scaled_dot_product_attention", attention)
    return seen


def train_and_decode(case, variant):
    """Losses over a few updates, how the weights moved, and the replies from before them."""
    model, rows, responder = case(variant)
    replies = list(responder(model).replies(SAMPLES))
    start = np.concatenate([parameter.numpy().ravel() for parameter in model.parameters()])
    update, losses = Updater(model, model.recipe.training, Group()), []
    # A pass that overflows in float16 is run again, and must then draw the same z.
    model.register_forward_pre_hook(lambda *_: paddle.seed(0) and None)
    for number in range(1, 4):
        losses.append(update(rows, 1e-3, number)[0])
    end = np.concatenate([parameter.numpy().ravel() for parameter in model.parameters()])
    return np.array(losses), end - start, replies


@pytest.mark.parametrize(("half", "tolerance"), [("bfloat16", 0.05), ("float16", 0.01)])
@pytest.mark.parametrize(("case", "variant"), [*PAPERS, OTHERS[1]])
def test_half_precision_trains_and_decodes_as_float32_does(
    case, variant, half, tolerance, monkeypatch
):
    monkeypatch.setattr(runtime, "dense_form", lambda: True)
    losses, moved, replies = train_and_decode(case, variant)
    seen = emulate(half, monkeypatch)
    half_losses, half_moved, half_replies = train_and_decode(case, variant)
    assert seen == {half}
    assert (half_losses != losses).any()
    np.testing.assert_allclose(half_losses, losses, rtol=tolerance)
    assert np.corrcoef(moved, half_moved)[0, 1] > 1 - 2 * tolerance
    # Rounding may tip a near-tie, and a random model then goes another way.
    assert np.mean(np.array(half_replies) == replies) > 0.5


@pytest.mark.parametrize("half", ["bfloat16", "float16"])
def test_a_planners_steering_trains_in_half_precision(half, monkeypatch):
    def losses():
        steering, rows = steering_case("packed")
        update = Updater(steering, Training(), Group())
        return [update(rows, 1e-3, number)[0, 0] for number in range(1, 4)]

    expected = losses()
    monkeypatch.setattr(runtime, "dense_form", lambda: True)
    emulate(half, monkeypatch)
    assert losses() == pytest.approx(expected, rel=0.03) and expected[2] < expected[0]
