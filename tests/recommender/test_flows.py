from dataclasses import replace

import numpy as np
import paddle
import pytest
from ernie_gen_rec.forward import forward
from ernie_gen_rec.objective import RecommenderTask
from ernie_tools import VARIANTS, random_dialogue, random_spans, rows_of, tiny_bundle

from dialogue_kit.records import Background, Dialogue, Turn
from ernie_gen_rec.flows import Flow, Reach, add_flows, add_noise
from ernie_gen_rec.inputs import Field

variants = pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)


def flow_rows(bundle, seeds, turns=6):
    rows = [row for seed in seeds for row in rows_of(bundle, random_dialogue(seed, turns))]
    return [add_flows(row, random_spans(row, seed)) for seed, row in enumerate(rows)]


def test_the_masks_of_figure_2():
    dialogue = Dialogue(Background(), (Turn("甲乙丙丁", True),))
    (row,) = rows_of(tiny_bundle("paper"), dialogue)
    one = add_flows(row, {0: np.array([0, 1, 1, 3])})
    tokens = np.arange(len(one))
    mask = Reach.of(row, one.placeholders).mask(tokens, tokens)
    # The source's [CLS], the reply's [CLS] and four tokens, five word and five span placeholders.
    expected = """
        1 00000 00000 00000
        1 10000 00000 00000
        1 11000 00000 00000
        1 11100 00000 00000
        1 11110 00000 00000
        1 11111 00000 00000
        1 10000 10000 00000
        1 11000 01000 00000
        1 11100 00100 00000
        1 11110 00010 00000
        1 11111 00001 00000
        1 10000 00000 10000
        1 11000 00000 01000
        1 11000 00000 00100
        1 11110 00000 00010
        1 11111 00000 00001
    """
    assert "".join(map(str, mask.astype(int).ravel())) == "".join(expected.split())
    assert row.vocabulary.decode(one.placeholders.labels) == [*"甲乙丙丁", "[SEP]"] * 2


@variants
def test_no_flow_sees_what_it_predicts(variant):
    bundle = tiny_bundle(*variant)
    for one in flow_rows(bundle, [3])[:3]:
        row, placeholders = one.row, one.placeholders
        spans = random_spans(row, 0)
        one = add_flows(row, spans)
        placeholders, before = one.placeholders, forward(bundle.model, [one])
        # Where each placeholder's own span, or own token, begins.
        hidden_from = placeholders.targets.copy()
        for index in np.flatnonzero(placeholders.flows == Flow.SPAN):
            first = placeholders.starts[index] + 1
            starts = spans[placeholders.slots[index]]
            if (offset := placeholders.targets[index] - first) < len(starts):
                hidden_from[index] = first + starts[offset]
        for token in np.flatnonzero(
            (row.fields != Field.MARK) & (np.arange(len(row)) > row.source_length)
        ):
            ids = row.ids.copy()
            ids[token] = 5 if ids[token] != 5 else 6
            after = forward(bundle.model, [replace(one, row=replace(row, ids=ids), inputs=ids)])
            same = np.isclose(before.losses.numpy(), after.losses.numpy(), rtol=0, atol=1e-6)
            assert same[hidden_from <= token].all()
            if (hidden_from > token).any():
                assert not same[hidden_from > token].all()
            blind = [slot.start < token for slot in row.slots]
            np.testing.assert_allclose(
                before.goal_states.numpy()[blind], after.goal_states.numpy()[blind], atol=1e-6
            )


@variants
def test_one_token_spans_make_the_flows_equal(variant):
    bundle = tiny_bundle(*variant)
    for row in rows_of(bundle, random_dialogue(4)):
        one = add_flows(
            row, {index: np.arange(slot.length) for index, slot in enumerate(row.slots)}
        )
        losses, flows = forward(bundle.model, [one]).losses.numpy(), one.placeholders.flows
        np.testing.assert_allclose(
            losses[flows == Flow.SPAN], losses[flows == Flow.WORD], rtol=1e-4
        )


@variants
def test_a_row_does_not_depend_on_its_batch(variant):
    bundle = tiny_bundle(*variant)
    rows = flow_rows(bundle, range(3))
    alone = [forward(bundle.model, [row]).losses.numpy() for row in rows]
    order = np.random.default_rng(0).permutation(len(rows))
    together = forward(bundle.model, [rows[index] for index in order]).losses.numpy()
    np.testing.assert_allclose(
        together, np.concatenate([alone[index] for index in order]), rtol=1e-3
    )


@pytest.mark.parametrize("isolate", ["true", "false"])
@pytest.mark.parametrize("layout", ["turn", "packed"])
@pytest.mark.parametrize("padding", [0, 9])
def test_losses_and_gradients_equal_stock_paddlenlp_on_padded_rows(layout, isolate, padding):
    bundle = tiny_bundle("paper", f"input.layout={layout}", f"input.isolate_items={isolate}")
    model, vocabulary = bundle.model, bundle.layout.vocabulary
    rows = flow_rows(bundle, range(2), turns=50)[-4:]
    shape = (len(rows), max(map(len, rows)) + padding)
    ids, segments, positions = np.zeros((3, *shape), "int64")
    visible, places = np.zeros((*shape, shape[1]), "float32"), []
    for index, one in enumerate(rows):
        row, placeholders, tokens = one.row, one.placeholders, np.arange(len(one))
        ids[index, tokens] = [
            *vocabulary.embeddable(row.ids),
            *[vocabulary.mask] * len(placeholders.labels),
        ]
        segments[index, tokens] = tokens >= row.source_length
        offsets = placeholders.targets - placeholders.starts
        positions[index, tokens] = [*row.positions, *(row.positions[placeholders.starts] + offsets)]
        visible[index, : len(one), : len(one)] = Reach.of(row, placeholders).mask(tokens, tokens)
        places += [(index, token) for token in tokens[len(row) :]]
    labels = vocabulary.embeddable(np.concatenate([one.placeholders.labels for one in rows]))

    def with_gradients(losses):
        model.clear_gradients(set_to_zero=False)
        losses.mean().backward()
        return {name: p.grad.numpy() for name, p in model.ernie.named_parameters()} | {
            "losses": losses.flatten().numpy()
        }

    arguments = map(paddle.to_tensor, (ids, segments, positions))
    stock = with_gradients(
        model.ernie(
            *arguments,
            attn_bias=paddle.to_tensor(visible),
            tgt_labels=paddle.to_tensor(labels),
            tgt_pos=paddle.to_tensor(places),
        )[0]
    )
    for name, ours in with_gradients(forward(model, rows).losses).items():
        np.testing.assert_allclose(ours, stock[name], rtol=1e-3, atol=2e-5, err_msg=name)


def test_noise_changes_the_replies_inputs_and_nothing_else():
    (row,) = rows_of(tiny_bundle("demo"), random_dialogue(0, turns=80))
    changed = add_noise(row, 0.5, np.random.default_rng(0)) != row.ids
    assert not changed[row.fields != Field.BOT].any()
    assert 0.35 < changed[row.fields == Field.BOT].mean() < 0.6
    assert (add_noise(row, 0, np.random.default_rng(0)) == row.ids).all()


def test_the_losses_of_equation_1_equal_a_direct_computation():
    bundle = tiny_bundle("paper", "input.layout=packed", "objective.goal_topic_weight=0.3")
    task = RecommenderTask(bundle.model, bundle.recipe.objective, bundle.labels)
    rows = flow_rows(bundle, range(2))
    outputs, losses = forward(bundle.model, rows), task.losses(rows)
    flows = np.concatenate([one.placeholders.flows for one in rows])
    assert float(losses["span"]) == pytest.approx(
        outputs.losses.numpy()[flows == Flow.SPAN].sum(), rel=1e-5
    )
    goals = [slot.goal for one in rows for slot in one.row.slots]
    for head, classes in {
        "goal_type": [bundle.labels.types.index(goal.type) for goal in goals],
        "goal_topic": [bundle.labels.topics.index(goal.topic) for goal in goals],
    }.items():
        first, first_bias, second, second_bias = (
            p.numpy() for p in bundle.model.goal_heads[head].parameters()
        )
        logits = np.tanh(outputs.goal_states.numpy() @ first + first_bias) @ second + second_bias
        expected = np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(len(goals)), classes]
        assert float(losses[head]) == pytest.approx(expected.sum(), rel=1e-4)
        assert sum(task.counts(one)[head] for one in rows) == len(goals)
    assert task.weights == {"word": 0.5, "span": 0.5, "user": 0, "goal_type": 1, "goal_topic": 0.3}
