from dataclasses import replace

import numpy as np
import paddle
import pytest
from ernie_tools import VARIANTS, random_dialogue, random_spans, rows_of, tiny_model, token_losses
from paddlenlp.transformers import ErnieForGeneration

import ernie_gen_rec.flows
from dialogue_kit.nn.checkpoints import transformer_name
from dialogue_kit.records import Background, Dialogue, Turn
from ernie_gen_rec.flows import Flow, add_flows, add_noise
from ernie_gen_rec.inputs import Field
from ernie_gen_rec.model import goal_readers

pytestmark = pytest.mark.usefixtures("form")
variants = pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)


def flow_rows(model, seeds, turns=6):
    rows = [row for seed in seeds for row in rows_of(model, random_dialogue(seed, turns))]
    return [add_flows(row, random_spans(row, seed)) for seed, row in enumerate(rows)]


def test_the_masks_of_figure_2():
    dialogue = Dialogue(Background(), (Turn("甲乙丙丁", True),))
    (row,) = rows_of(tiny_model("paper"), dialogue)
    one = add_flows(row, {0: np.array([0, 1, 1, 3])})
    tokens = np.arange(len(one))
    mask = one.mask.allowed(tokens, tokens)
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
    assert row.vocabulary.decode(one.targets.labels) == [*"甲乙丙丁", "[SEP]"] * 2
    drawn = [line[21:].split() for line in ernie_gen_rec.flows.__doc__.splitlines()[6:]]
    assert (np.array(drawn) == "1").tolist() == mask.tolist()


@variants
def test_no_flow_sees_what_it_predicts(variant):
    model = tiny_model(*variant)

    def outputs(row, spans):
        one = add_flows(row, spans)
        encoding = model.encode([one])
        states = encoding.states([goal_readers(one)])
        return one, model.log_likelihood(encoding).numpy(), states.numpy()

    for row in rows_of(model, random_dialogue(3))[:3]:
        spans = random_spans(row, 0)
        one, before, goals_before = outputs(row, spans)
        # Where each placeholder's own span, or own token, begins.
        hidden_from = []
        for index, reply in enumerate(row.replies):
            offsets = [*range(reply.length + 1), *spans[index], reply.length]
            hidden_from += [reply.start + 1 + offset for offset in offsets]
        hidden_from, indexes = np.array(hidden_from), np.arange(len(row))
        for token in indexes[(row.inputs["fields"] != Field.MARK) & (indexes > row.source_length)]:
            ids = row.ids.copy()
            ids[token] = 5 if ids[token] != 5 else 6
            # The labels stay, and only what the model reads is changed.
            changed = replace(
                add_flows(row, spans, noisy=ids),
                source=row.source and row.source._replace(ids=ids[row.source.tokens]),
            )
            encoding = model.encode([changed])
            after = model.log_likelihood(encoding).numpy()
            same = np.isclose(before, after, rtol=0, atol=1e-6)
            assert same[hidden_from <= token].all()
            if (hidden_from > token).any():
                assert not same[hidden_from > token].all()
            blind, goals = row.starts < token, encoding.states([goal_readers(one)]).numpy()
            np.testing.assert_allclose(goals_before[blind], goals[blind], atol=1e-6)


@variants
def test_one_token_spans_make_the_flows_equal(variant):
    model = tiny_model(*variant)
    for row in rows_of(model, random_dialogue(4)):
        one = add_flows(
            row, {index: np.arange(reply.length) for index, reply in enumerate(row.replies)}
        )
        losses, flows = token_losses(model, [one]).numpy(), one.flows
        np.testing.assert_allclose(
            losses[flows == Flow.SPAN], losses[flows == Flow.WORD], rtol=1e-4
        )


@variants
def test_a_row_does_not_depend_on_its_batch(variant):
    model = tiny_model(*variant)
    rows = flow_rows(model, range(3))
    alone = [token_losses(model, [row]).numpy() for row in rows]
    order = np.random.default_rng(0).permutation(len(rows))
    together = token_losses(model, [rows[index] for index in order]).numpy()
    np.testing.assert_allclose(
        together, np.concatenate([alone[index] for index in order]), rtol=1e-3
    )


@pytest.mark.parametrize("isolate", ["true", "false"])
@pytest.mark.parametrize("layout", ["turn", "packed"])
@pytest.mark.parametrize("padding", [0, 9])
def test_losses_and_gradients_equal_stock_paddlenlp_on_padded_rows(layout, isolate, padding):
    model = tiny_model("paper", f"input.layout={layout}", f"input.isolate_items={isolate}")
    vocabulary, own = model.vocabulary, dict(model.transformer.named_parameters())
    dropouts = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    ernie = ErnieForGeneration(model.config.architecture | dropouts)
    for name, parameter in ernie.named_parameters():
        parameter.set_value(own[transformer_name(name)])
    for layer in ernie.sublayers():
        layer._epsilon = model.config.architecture["layer_norm_eps"]
    plain = [row for seed in range(2) for row in rows_of(model, random_dialogue(seed, 50))][-4:]
    rows = [add_flows(row, random_spans(row, seed)) for seed, row in enumerate(plain)]
    shape = (len(rows), max(map(len, rows)) + padding)
    ids, segments, positions = np.zeros((3, *shape), "int64")
    visible, places = np.zeros((*shape, shape[1]), "float32"), []
    for index, (row, one) in enumerate(zip(plain, rows, strict=True)):
        tokens, own_positions = np.arange(len(one)), row.inputs["positions"]
        masks = [vocabulary.mask] * len(one.targets.labels)
        ids[index, tokens] = [*vocabulary.embeddable(row.ids), *masks]
        segments[index, tokens] = tokens >= row.source_length
        predicted = [
            own_positions[reply.start] + 1 + offset
            for reply in row.replies
            for offset in [*range(reply.length + 1)] * 2
        ]
        positions[index, tokens] = [*own_positions, *predicted]
        visible[index, : len(one), : len(one)] = one.mask.allowed(tokens, tokens)
        places += [(index, token) for token in tokens[len(row) :]]
    labels = vocabulary.embeddable(np.concatenate([one.targets.labels for one in rows]))

    stock = ernie(
        *map(paddle.to_tensor, (ids, segments, positions)),
        attn_bias=paddle.to_tensor(visible),
        tgt_labels=paddle.to_tensor(labels),
        tgt_pos=paddle.to_tensor(places),
    )[0]
    ours = token_losses(model, rows)
    np.testing.assert_allclose(ours.numpy(), stock.flatten().numpy(), rtol=1e-3, atol=2e-5)
    (ours.mean() + stock.mean()).backward()
    for name, theirs in ernie.named_parameters():
        gradient = own[transformer_name(name)].grad.numpy()
        np.testing.assert_allclose(gradient, theirs.grad.numpy(), 1e-3, 2e-5, err_msg=name)


def test_noise_changes_the_replies_inputs_and_nothing_else():
    (row,) = rows_of(tiny_model("demo"), random_dialogue(0, turns=80))
    changed = add_noise(row, 0.5, np.random.default_rng(0)) != row.ids
    assert not changed[row.inputs["fields"] != Field.BOT].any()
    assert 0.35 < changed[row.inputs["fields"] == Field.BOT].mean() < 0.6
    assert (add_noise(row, 0, np.random.default_rng(0)) == row.ids).all()


def test_the_losses_of_equation_1_equal_a_direct_computation():
    model = tiny_model("paper", "input.layout=packed", "objective.goal_topic_weight=0.3")
    rows = flow_rows(model, range(2))
    losses, encoding = model(rows)
    states = encoding.states([row.starts for row in rows]).numpy()
    flows = np.concatenate([one.flows for one in rows])
    assert float(losses["span"]) == pytest.approx(
        token_losses(model, rows).numpy()[flows == Flow.SPAN].sum(), rel=1e-5
    )
    goals = [reply.turn.goal for one in rows for reply in one.replies]
    for head, classes in {
        "goal_type": [model.config.labels["types"].index(goal.type) for goal in goals],
        "goal_topic": [model.config.labels["topics"].index(goal.topic) for goal in goals],
    }.items():
        first, first_bias, second, second_bias = (
            p.numpy() for p in model.goal_heads[head].parameters()
        )
        logits = np.tanh(states @ first + first_bias) @ second + second_bias
        expected = np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(len(goals)), classes]
        assert float(losses[head]) == pytest.approx(expected.sum(), rel=1e-4)
        assert sum(model.counts(one)[head] for one in rows) == len(goals)
    assert model.loss_weights == {
        "word": 0.5,
        "span": 0.5,
        "user": 0,
        "goal_type": 1,
        "goal_topic": 0.3,
    }
