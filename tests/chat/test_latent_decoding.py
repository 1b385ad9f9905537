from dataclasses import replace

import numpy as np
import paddle
import paddle.nn.functional as F
import pytest
from chat_tools import VARIANTS, fresh_model, random_example, tiny_model
from ernie_tools import KNOWN, random_dialogue

from dialogue_kit.records import Background, Fact, Goal, Turn
from dialogue_kit.search import beam_search
from dialogue_kit.training.distributed import Group
from dialogue_kit.training.optimizer import Updater
from pk_chat.responder import Responder
from pk_chat.rows import Example, SwitchLabel, Target


def trained_chances(model, example, value):
    """Each reply's label probabilities in the training pass over the whole example."""
    row = model.layout.training_row(example)
    z = F.one_hot(paddle.full([len(row.starts)], value, "int64"), 3)
    chances = np.exp(model.log_likelihood(model.write([row], z, model.read([row]))).numpy())
    return [chances[row.targets.replies == reply] for reply in range(len(row.starts))]


@pytest.mark.parametrize("pre_norm", [False, True])
@pytest.mark.parametrize("variant", VARIANTS)
def test_cached_decoding_sums_to_one_and_gives_the_training_passs_probabilities(
    variant, pre_norm, form
):
    model = tiny_model(*VARIANTS[variant], pre_norm=pre_norm)
    example, vocabulary = random_example(len(variant)), model.vocabulary
    expected = [trained_chances(model, example, value) for value in range(3)]
    for number, target in enumerate(example.targets):
        rows = model.layout.prompt_rows(example.turns[: target.at], target.knowledge)
        decoder, fed = Responder(model).decoder(rows)[0], vocabulary.start
        for step, token in enumerate([*example.turns[target.at].text, "[SEP]"]):
            probabilities = np.array(decoder.step(np.arange(3), np.full(3, fed)))
            assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
            (fed,) = rows[0].vocabulary.encode([token])
            copyable = model.pointer is not None and fed < probabilities.shape[1]
            found = probabilities[
                :, fed if copyable or token in KNOWN + "[SEP]" else vocabulary.unknown
            ]
            assert found == pytest.approx([one[number][step] for one in expected], rel=2e-3)


@pytest.mark.parametrize("variant", ["paper", "turn-hints", "packed", "packed-short"])
def test_a_chat_judges_an_utterance_as_training_does(variant):
    model, example = tiny_model(*VARIANTS[variant]), random_example(1)
    knowledge = example.targets[0].knowledge
    labels = tuple(
        SwitchLabel(at, knowledge, turn.text)
        for at, turn in enumerate(example.turns)
        if at % 2 == 0
    )
    row = model.layout.training_row(example._replace(labels=labels))
    logits = model.switch_logits(model.read([row]), [row])
    judge = Responder(model).switch_probability
    found = [judge(example.turns[: label.at], knowledge, label.text) for label in labels]
    assert found == pytest.approx(F.sigmoid(logits).tolist(), abs=1e-4)
    assert len(set(found)) == 3


@pytest.mark.parametrize("variant", ["paper", "packed"])
def test_perplexity_sums_over_z_with_the_prior(variant):
    model, example = tiny_model(*VARIANTS[variant]), random_example(2)
    example = example._replace(targets=example.targets[1:2], labels=())
    prior = np.full(3, 1 / 3)
    if variant == "packed":
        rows = model.layout.prompt_rows(example.turns[:2], example.targets[0].knowledge)
        (prior,) = Responder(model).decoder(rows)[1]
    joint = [
        prior[z] * trained_chances(model, example, z)[0].astype(float).prod() for z in range(3)
    ]
    found = Responder(model).log_probabilities([model.layout.training_row(example)])
    assert found == pytest.approx([np.log(sum(joint))], rel=1e-4)


def test_the_priors_loss_is_its_cross_entropy_with_the_posteriors_choice():
    model, example = tiny_model("cpu"), random_example(2)
    row = model.layout.training_row(example._replace(targets=example.targets[1:2]))
    state = model.read([row]).states([row.posteriors])
    rows = model.layout.prompt_rows(example.turns[:2], example.targets[0].knowledge)
    chance = Responder(model).decoder(rows)[1][0, int(model.posterior(state).argmax())]
    losses = model([row]).losses
    assert float(losses["prior"]) == pytest.approx(-np.log(chance), rel=1e-3)


@pytest.mark.parametrize("variant", ["paper", "plato", "packed"])
def test_replies_depend_on_no_reference_label_hidden_goal_posterior_or_neighbour(variant):
    model = tiny_model(*VARIANTS[variant])
    samples = [sample for seed in (0, 1) for sample in random_dialogue(seed).samples()]
    expected = list(Responder(model).replies(samples))
    assert len(set(expected)) > 1

    model.posterior.weight.set_value(paddle.full([16, 3], np.nan))
    secret = Goal("辛", "鑫鑫", ("鑫鑫",))
    for sample, reply in zip(samples, expected, strict=True):
        goals = sample.background.goals
        background = replace(sample.background, goals=(goals[0], secret, secret, *goals[-2:]))
        history = [
            replace(turn, goal=secret, facts=background.knowledge[:1]) for turn in sample.history
        ]
        assert Responder(model).reply(background, history) == reply


def test_selection_ranks_the_latent_values_replies_by_its_head():
    model, example = tiny_model("plato"), random_example(1)
    history, knowledge = example.turns[:1], example.targets[0].knowledge
    ranked = Responder(model).candidates(history, knowledge, 12, samples=1)
    model.selection.weight.set_value(-model.selection.weight)
    assert len(ranked) > 1
    assert Responder(model).candidates(history, knowledge, 12, samples=1) == ranked[::-1]


def taught(make, steps, *overrides):
    settings = "model.width=32", "model.dropout=0", "model.attention_dropout=0"
    model = fresh_model("paper", *settings, *overrides)
    update, generator = Updater(model, model.recipe.training, Group()), np.random.default_rng(0)
    for step in range(steps):
        rows = [model.layout.training_row(make(generator)) for _ in range(6)]
        update(rows, 0.01 * (1 - step / steps), step + 1)
    return Responder(model)


def exchange(reply, knowledge=()):
    return Example((Turn("甲", False), Turn(reply, True)), (Target(1, knowledge),))


@pytest.mark.parametrize("pointer", ["gate", "none"])
def test_only_the_pointer_copies_a_name_that_is_in_no_vocabulary(pointer):
    def example(generator):
        name = "".join(chr(0x3400 + code) for code in generator.integers(99, size=2))
        return exchange(f"乙{name}", (Fact("丙", "丁", name),))

    responder = taught(example, 60, f"model.pointer={pointer}")
    reply = responder.reply(Background(knowledge=(Fact("丙", "丁", "鑫淼"),)), [Turn("甲", False)])
    assert (reply == "乙鑫淼") == (pointer == "gate")


def test_different_latent_values_learn_different_replies_to_one_context():
    replies = ["乙丙丁", "戊己庚"]
    responder = taught(
        lambda generator: exchange(str(generator.choice(replies))),
        120,
        "model.latent_values=4",
        "objective.divergence_weight=0.1",
        "model.structure_embeddings=true",
    )
    decoder = responder.decoder(responder.layout.prompt_rows([Turn("甲", False)], ()))[0]
    best = [found[0] for found in beam_search(decoder, responder.rules, beams=1)]
    tokens = responder.layout.vocabulary.tokens
    # Without z, neither reply could be likelier than a half.
    sure = {
        "".join(tokens[i] for i in one.tokens[:-1]) for one in best if one.log_probability > -0.3
    }
    assert sure == set(replies)
