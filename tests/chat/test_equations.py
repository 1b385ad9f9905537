"""Eq. 1 to 6, from inputs laid out by hand, stock PaddleNLP's encoder and NumPy."""

import numpy as np
import paddle
import pytest
from chat_tools import tiny_model
from paddle import nn
from paddlenlp.transformers import UnifiedTransformerConfig, UnifiedTransformerLMHeadModel

from dialogue_kit.nn.checkpoints import transformer_name
from dialogue_kit.records import Fact, Turn
from pk_chat.rows import Example, SwitchLabel, Target

KNOWLEDGE = (Fact("甲", "乙", "丙鑫"), Fact("甲", "丁", "戊"))
HISTORY = ["己庚", "辛", "甲乙"]
# 鑫 can only be copied, and 淼 can be neither written nor copied.
REPLY, RIVAL, ELSEWHERE = "丙鑫辛淼", "丁丁", "庚乙"
TURNS = tuple(Turn(text, at % 2 == 1) for at, text in enumerate([*HISTORY, REPLY]))
CHECKS = SwitchLabel(2, KNOWLEDGE, HISTORY[2], False), SwitchLabel(2, KNOWLEDGE, ELSEWHERE, True)
EXAMPLE = Example(TURNS, (Target(3, KNOWLEDGE, RIVAL),), CHECKS)
BOT, USER, FACT = range(3)


def softmax(values):
    exponents = np.exp(values - values.max(axis=-1, keepdims=True))
    return exponents / exponents.sum(axis=-1, keepdims=True)


def sigmoid(value):
    return 1 / (1 + np.exp(-value))


def dense(layer, inputs):
    return inputs @ layer.weight.numpy() + layer.bias.numpy()


class ByHand:
    def __init__(self, model):
        self.model, self.vocabulary = model, model.vocabulary
        self.unidirectional = model.recipe.model.attention == "unidirectional"
        self.pre_norm, architecture = model.transformer.pre_norm, model.config.architecture
        self.stock = UnifiedTransformerLMHeadModel(UnifiedTransformerConfig(**architecture))
        self.body = self.stock.unified_transformer
        if not self.pre_norm:
            # BERT and PLATO v1 normalise the embeddings, where this class normalises its output.
            self.body.embeddings.norm, self.body.encoder.norm = self.body.encoder.norm, None
        own = dict(model.transformer.named_parameters())
        for name, parameter in self.stock.named_parameters():
            parameter.set_value(own[transformer_name(name)])
        for layer in self.stock.sublayers():
            if isinstance(layer, nn.LayerNorm):
                layer._epsilon = architecture["layer_norm_eps"]
        self.stock.eval()

    def id_of(self, token):
        return self.vocabulary.ids.get(token, self.vocabulary.unknown)

    def encode(self, slot, history, last, role, *, writing=False):
        """Each layer's input and the output, for facts, history, `last` and then the slot."""
        items = [([*"".join(fact), "[SEP]"], FACT, turn, 0) for turn, fact in enumerate(KNOWLEDGE)]
        items += [
            ([*text, "[SEP]"], BOT if at % 2 else USER, len(history) - at, 0)
            for at, text in enumerate(history)
        ]
        items.append((["[CLS]", *last] + ["[SEP]"] * (not writing), role, 0, 1))
        tables = self.body.embeddings
        embedded = [
            tables.word_embeddings.weight.numpy()[self.id_of(token)]
            + tables.position_embeddings.weight.numpy()[position]
            + tables.token_type_embeddings.weight.numpy()[segment]
            + self.model.transformer.embeddings["roles"].weight.numpy()[item_role]
            + self.model.transformer.embeddings["turns"].weight.numpy()[turn]
            for tokens, item_role, turn, segment in items
            for position, token in enumerate(tokens)
        ]
        states = paddle.to_tensor(np.array([[*embedded, slot]]))
        if not self.pre_norm:
            states = tables.norm(states)
        size, context = len(embedded) + 1, len(embedded) - len(items[-1][0])
        causal = np.tril(np.ones((size, size), bool))
        allowed = causal.copy() if self.unidirectional else np.ones((size, size), bool)
        if writing:
            allowed[:, context:-1] = causal[:, context:-1]
            allowed[-1, context:-1], allowed[context:-1, -1] = False, True
        mask = paddle.to_tensor(np.where(allowed, 0, -1e9).astype("float32"))
        entering = self.body.encoder.layers[0](states, mask)
        if self.pre_norm:
            entering = self.body.encoder.norm(entering)
        tokens = [token for item in items[:-1] for token in item[0]]
        return tokens, entering[0].numpy(), self.body.encoder(states, mask)[0].numpy()

    def slot_state(self, kind, history, last, role):
        return self.encode(self.model.slots.weight.numpy()[kind], history, last, role)[2][-1]

    def losses(self):
        model = self.model
        recognised = self.slot_state(0, HISTORY, REPLY, BOT)
        posterior = softmax(dense(model.posterior, recognised))
        latent = model.latents.weight.numpy()[posterior.argmax()]
        source, entering, final = self.encode(latent, HISTORY, REPLY, BOT, writing=True)
        states, labels = final[len(source) : -1], [*REPLY, "[SEP]"]
        written = softmax(self.stock.lm_head(paddle.to_tensor(states)).numpy())
        chances = [row[self.id_of(label)] for row, label in zip(written, labels, strict=True)]
        if pointer := model.pointer:
            gates = sigmoid(dense(pointer.gate, states))[:, 0]
            keys = dense(pointer.key, entering[: len(source)]) / np.sqrt(128)
            scores = dense(pointer.query, states) @ keys.T
            weights = softmax(np.where(np.array(source) == "[SEP]", -np.inf, scores))
            for at, label in enumerate(labels):
                copied = weights[at, np.array(source) == label].sum()
                chances[at] = gates[at] * chances[at] * (label != "鑫") + (1 - gates[at]) * copied
        bag = softmax(dense(model.bag_of_words, final[-1]))
        stay, leave = (
            sigmoid(dense(model.switch, self.slot_state(1, HISTORY[:2], text, USER)))[0]
            for text in (HISTORY[2], ELSEWHERE)
        )
        right, wrong = (
            sigmoid(dense(model.selection, state))[0]
            for state in (recognised, self.slot_state(0, HISTORY, RIVAL, BOT))
        )
        return {
            "nll": -np.log(chances).sum(),
            "bag_of_words": -sum(np.log(bag[self.id_of(label)]) for label in labels),
            "switch": -np.log(1 - stay) - np.log(leave),
            "selection": -np.log(right) - np.log(1 - wrong),
            "divergence": (posterior * np.log(3 * posterior)).sum(),
        }


@pytest.mark.parametrize("pre_norm", [False, True])
@pytest.mark.parametrize("recipe", ["paper", "plato", "plato_unidirectional"])
def test_each_loss_equals_a_direct_computation(recipe, pre_norm, form):
    every_loss = [f"objective.{name}_weight=1" for name in ("switch", "selection", "divergence")]
    model = tiny_model(recipe, *every_loss, pre_norm=pre_norm)
    losses = model([model.layout.training_row(EXAMPLE)]).losses
    assert {name: float(loss) for name, loss in losses.items()} == pytest.approx(
        ByHand(model).losses(), rel=2e-4
    )


def test_the_papers_loss_is_the_plain_sum_of_three_for_each_reply():
    model = tiny_model("paper")
    ones = {"nll": 1, "bag_of_words": 1, "switch": 1}
    assert {name: weight for name, weight in model.loss_weights.items() if weight} == ones
    counts = model.counts(model.layout.training_row(EXAMPLE))
    assert {name: count for name, count in counts.items() if count} == ones


@pytest.mark.parametrize("hard", [False, True])
def test_training_draws_z_from_the_posterior_and_can_learn_it(hard):
    model = tiny_model("paper", f"objective.hard_latent={hard}")
    model.train()
    paddle.seed(0)
    logits = paddle.to_tensor(np.log([[0.6, 0.3, 0.1]] * 4000), "float32", stop_gradient=False)
    drawn = model.draw_latents(logits)
    assert np.bincount(drawn.numpy().argmax(axis=1)) / 4000 == pytest.approx(
        [0.6, 0.3, 0.1], abs=0.03
    )
    assert np.allclose(drawn.numpy().max(axis=1), 1, atol=1e-5) == hard
    drawn[:, 0].sum().backward()
    assert (logits.grad.numpy().mean(axis=0) * [1, -1, -1] > 0).all()
