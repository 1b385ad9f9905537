from dataclasses import replace

import numpy as np
import paddle
import paddle.nn.functional as F
import pytest
from chat_tools import VARIANTS, fresh_bundle, random_scene, tiny_bundle
from ernie_tools import KNOWN, random_dialogue
from pk_chat.decoder import LatentDecoder
from pk_chat.evaluation import reply_log_probabilities
from pk_chat.objective import PkChatTask, label_log_probabilities
from pk_chat.passes import Passes, cues_of

from dialogue_kit.records import Background, Fact, Goal, Turn
from dialogue_kit.search import beam_search
from dialogue_kit.training.group import Group
from dialogue_kit.training.optimizer import Updater
from pk_chat.inputs import Example, SwitchLabel, Target
from pk_chat.responder import Responder


def trained_chances(bundle, scene, value):
    """Each reply's label probabilities in the training pass over the whole scene."""
    row = bundle.layout.training_row(scene)
    passes = Passes(bundle.model, [row])
    passes.write(F.one_hot(paddle.full([len(row.replies)], value, "int64"), 3))
    chances = np.exp(label_log_probabilities(passes).numpy())
    return np.split(chances, np.cumsum([len(reply.labels) for reply in row.replies])[:-1])


@pytest.mark.parametrize("pre_norm", [False, True])
@pytest.mark.parametrize("variant", VARIANTS)
def test_cached_decoding_sums_to_one_and_gives_the_training_passs_probabilities(variant, pre_norm):
    bundle = tiny_bundle(*VARIANTS[variant], pre_norm=pre_norm)
    scene, vocabulary = random_scene(len(variant)), bundle.layout.vocabulary
    expected = [trained_chances(bundle, scene, value) for value in range(3)]
    for number, ask in enumerate(scene.asks):
        rows = bundle.layout.prompt_rows(scene.turns[: ask.at], ask.knowledge)
        decoder, fed = LatentDecoder(bundle.model, rows), vocabulary.start
        for step, token in enumerate([*scene.turns[ask.at].text, "[SEP]"]):
            probabilities = decoder.step(np.arange(3), np.full(3, fed))
            assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
            (fed,) = rows[0].vocabulary.encode([token])
            copyable = bundle.model.pointer is not None and fed < probabilities.shape[1]
            found = probabilities[
                :, fed if copyable or token in KNOWN + "[SEP]" else vocabulary.unknown
            ]
            assert found == pytest.approx([one[number][step] for one in expected], rel=2e-3)


@pytest.mark.parametrize("variant", ["paper", "turn-hints", "packed", "packed-short"])
def test_a_chat_judges_an_utterance_as_training_does(variant):
    bundle, scene = tiny_bundle(*VARIANTS[variant]), random_scene(1)
    knowledge = scene.asks[0].knowledge
    checks = tuple(
        SwitchLabel(at, knowledge, turn.text) for at, turn in enumerate(scene.turns) if at % 2 == 0
    )
    row = bundle.layout.training_row(scene._replace(checks=checks))
    slots = [[verdict.slot for verdict in row.verdicts]]
    logits = bundle.model.switch_logits(
        Passes(bundle.model, [row]).final_states(slots), cues_of(slots)
    )
    judge = Responder(bundle).switch_probability
    found = [judge(scene.turns[: check.at], knowledge, check.text) for check in checks]
    assert found == pytest.approx(F.sigmoid(logits).tolist(), abs=1e-4)
    assert len(set(found)) == 3


@pytest.mark.parametrize("variant", ["paper", "packed"])
def test_perplexity_sums_over_z_with_the_prior(variant):
    bundle, scene = tiny_bundle(*VARIANTS[variant]), random_scene(2)
    scene = scene._replace(asks=scene.asks[1:2], checks=())
    prior = np.full(3, 1 / 3)
    if variant == "packed":
        rows = bundle.layout.prompt_rows(scene.turns[:2], scene.asks[0].knowledge)
        (prior,) = LatentDecoder(bundle.model, rows).prior()
    joint = [prior[z] * trained_chances(bundle, scene, z)[0].astype(float).prod() for z in range(3)]
    found = reply_log_probabilities(Responder(bundle), [bundle.layout.training_row(scene)])
    assert found == pytest.approx([np.log(sum(joint))], rel=1e-4)


def test_the_priors_loss_is_its_cross_entropy_with_the_posteriors_choice():
    bundle, scene = tiny_bundle("cpu"), random_scene(2)
    row = bundle.layout.training_row(scene._replace(asks=scene.asks[1:2]))
    state = Passes(bundle.model, [row]).final_states([[row.replies[0].posterior]])
    rows = bundle.layout.prompt_rows(scene.turns[:2], scene.asks[0].knowledge)
    chance = LatentDecoder(bundle.model, rows).prior()[
        0, int(bundle.model.posterior(state).argmax())
    ]
    losses = PkChatTask(bundle.model, bundle.recipe.objective).losses([row])
    assert float(losses["prior"]) == pytest.approx(-np.log(chance), rel=1e-3)


@pytest.mark.parametrize("variant", ["paper", "plato", "packed"])
def test_replies_depend_on_no_reference_label_hidden_goal_posterior_or_neighbour(variant):
    bundle = tiny_bundle(*VARIANTS[variant])
    samples = [sample for seed in (0, 1) for sample in random_dialogue(seed).samples()]
    expected = list(Responder(bundle).replies(samples))
    assert len(set(expected)) > 1

    bundle.model.posterior.weight.set_value(paddle.full([16, 3], np.nan))
    secret = Goal("辛", "鑫鑫", ("鑫鑫",))
    for sample, reply in zip(samples, expected, strict=True):
        goals = sample.background.goals
        background = replace(sample.background, goals=(goals[0], secret, secret, *goals[-2:]))
        history = [
            replace(turn, goal=secret, facts=background.knowledge[:1]) for turn in sample.history
        ]
        assert Responder(bundle).reply(background, history) == reply


def test_selection_ranks_the_latent_values_replies_by_its_head():
    bundle, scene = tiny_bundle("plato"), random_scene(1)
    history, knowledge = scene.turns[:1], scene.asks[0].knowledge
    ranked = Responder(bundle).candidates(history, knowledge, 12, samples=1)
    bundle.model.selection.weight.set_value(-bundle.model.selection.weight)
    assert len(ranked) > 1
    assert Responder(bundle).candidates(history, knowledge, 12, samples=1) == ranked[::-1]


def taught(make_scene, steps, *overrides):
    settings = "model.width=32", "model.dropout=0", "model.attention_dropout=0"
    bundle = fresh_bundle("paper", *settings, *overrides)
    task = PkChatTask(bundle.model, bundle.recipe.objective)
    update, generator = Updater(task, bundle.recipe.training, Group()), np.random.default_rng(0)
    for step in range(steps):
        rows = [bundle.layout.training_row(make_scene(generator)) for _ in range(6)]
        update(rows, 0.01 * (1 - step / steps), step + 1)
    return Responder(bundle)


def exchange(reply, knowledge=()):
    return Example((Turn("甲", False), Turn(reply, True)), (Target(1, knowledge),))


@pytest.mark.parametrize("pointer", ["gate", "none"])
def test_only_the_pointer_copies_a_name_that_is_in_no_vocabulary(pointer):
    def scene(generator):
        name = "".join(chr(0x3400 + code) for code in generator.integers(99, size=2))
        return exchange(f"乙{name}", (Fact("丙", "丁", name),))

    responder = taught(scene, 60, f"model.pointer={pointer}")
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
    decoder = LatentDecoder(responder.model, responder.layout.prompt_rows([Turn("甲", False)], ()))
    best = [found[0] for found in beam_search(decoder, responder.rules, beams=1)]
    tokens = responder.layout.vocabulary.tokens
    # Without z, neither reply could be likelier than a half.
    sure = {
        "".join(tokens[i] for i in one.tokens[:-1]) for one in best if one.log_probability > -0.3
    }
    assert sure == set(replies)
