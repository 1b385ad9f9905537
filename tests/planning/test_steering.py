from dataclasses import replace

import numpy as np
import pytest
from ernie_tools import VARIANTS, random_dialogue, randomize, rows_of, tiny_model, token_losses

from dialogue_kit.nn.decoder import Decoder
from dialogue_kit.records import Background, Dialogue, Fact, Turn
from ernie_gen_rec.flows import add_flows
from ernie_gen_rec.planning.steering import Condition, Steering, add_conditions
from ernie_gen_rec.planning.training import skip_ahead
from ernie_gen_rec.responder import Responder

variants = pytest.mark.parametrize("name", ["paper", "turn-pointer", "packed"])


def steered(name):
    model = tiny_model(*VARIANTS[name])
    steering = Steering(model)
    randomize(steering, 1)
    return model, steering


def losses(model, steering, row, conditions):
    one = add_flows(add_conditions(row, conditions))
    return token_losses(model, [one], steering).numpy(), one.targets.replies


@variants
def test_cached_decoding_follows_a_cue_as_the_training_pass_does(name, form):
    model, steering = steered(name)
    dialogue = random_dialogue(1)
    dialogue = replace(dialogue, turns=(*dialogue.turns[:-1], Turn("甲乙丙戊己", True)))
    row = rows_of(model, dialogue)[-1]
    conditions = [Condition(at % 3, "乙丙", at % 2 == 0, True) for at in range(len(row.replies))]
    trained, slots = losses(model, steering, row, conditions)

    layout, last = model.layout, len(row.replies) - 1
    context = layout.context(dialogue.background)
    window = layout.windows(dialogue.turns, [1, 3, 5])[-1]
    turns = (*dialogue.turns[:-1], Turn("", True))
    unwritten = layout.row(context, len(context.buckets) - 1, turns, window)
    decoder = Decoder(
        model, Responder(model).encode([add_conditions(unwritten, conditions)]), steering
    )
    fed = row.ids[row.replies[last].start :].tolist()
    decoded = [
        float(decoder.step(np.array([0 if step else last]), np.array([token]))[0, label])
        for step, (token, label) in enumerate(
            zip(fed, [*fed[1:], layout.vocabulary.end], strict=True)
        )
    ]
    np.testing.assert_allclose(decoded, np.exp(-trained[slots == last]), rtol=2e-3, atol=1e-15)


def test_a_cue_changes_its_own_reply_and_no_other():
    model, steering = steered("packed")
    [row] = rows_of(model, random_dialogue(1))
    plain = token_losses(model, [add_flows(row)]).numpy()
    condition = Condition(0, "乙丙", False, None)
    cued, slots = losses(model, steering, row, [None, condition, None])
    np.testing.assert_allclose(cued[slots != 1], plain[slots != 1], rtol=1e-5)
    for other in (None, condition._replace(goal_type=1), condition._replace(topic="戊己")):
        changed, _ = losses(model, steering, row, [None, other, None])
        assert abs(changed - cued)[slots == 1].max() > 1e-3


def test_the_marks_are_the_topics_name_and_its_facts():
    model = tiny_model("demo")
    knowledge = (Fact("鑫淼", "甲", "丙丁"), Fact("乙", "甲", "戊鑫淼"))
    [row] = rows_of(model, Dialogue(Background(knowledge=knowledge), (Turn("鑫淼", True),)))
    [marks] = add_conditions(row, [Condition(0, "鑫淼", True, None)]).source.hints[:, -4:]
    texts = ["".join(row.vocabulary.decode(row.source.ids[mark > 0])) for mark in marks]
    assert texts == ["鑫鑫", "鑫淼鑫淼", "丙丁", "甲[SEP]"]


@variants
def test_gradients_through_the_frozen_model_are_those_through_a_free_one(name):
    def gradients(frozen):
        model = tiny_model(*VARIANTS[name])
        steering = Steering(model)
        randomize(steering, 1)
        steering.eval()
        for parameter in model.parameters():
            parameter.stop_gradient = frozen
        row = rows_of(model, random_dialogue(1))[0]
        told = add_conditions(row, [Condition(0, "乙丙", True, None)] * len(row.replies))
        steering([add_flows(told)]).losses["word"].backward()
        assert frozen == all(one.grad is None for one in model.parameters())
        return steering.down[0].weight.grad.numpy()

    assert abs(gradients(True)).max() > 0
    np.testing.assert_allclose(gradients(True), gradients(False), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_skipping_ahead_keeps_the_opening_the_end_and_whose_turn_it_is(seed):
    turns = random_dialogue(seed, 14).turns
    kept = skip_ahead(turns, np.random.default_rng(seed))
    assert len(kept) < len(turns) and kept[:2] == turns[:2] and kept[-3:] == turns[-3:]
    assert [turn.is_bot for turn in kept] == [turn.is_bot for turn in turns[: len(kept)]]
