from dataclasses import replace

import numpy as np
import pytest
from ernie_gen_rec.cues import Cues
from ernie_gen_rec.encoding import Encoder
from ernie_gen_rec.forward import forward
from ernie_gen_rec.infilling import InfillingDecoder
from ernie_gen_rec.planning.steering_task import SteeringTask
from ernie_gen_rec.titles import TitleCloser
from ernie_tools import VARIANTS, random_dialogue, randomize, rows_of, tiny_bundle

from dialogue_kit.records import Background, Dialogue, Fact, Turn
from ernie_gen_rec.flows import add_flows
from ernie_gen_rec.planning.steering import Condition
from ernie_gen_rec.planning.training import skip_ahead

variants = pytest.mark.parametrize("name", ["paper", "turn-pointer", "packed"])


def steered(name):
    bundle = tiny_bundle(*VARIANTS[name])
    steering = bundle.new_steering()
    randomize(steering, 1)
    return bundle, steering


def losses(bundle, steering, row, cues):
    one = replace(add_flows(row), cues=Cues.of(row, cues))
    return forward(bundle.model, [one], steering).losses.numpy(), one.placeholders.slots


@variants
def test_cached_decoding_follows_a_cue_as_the_training_pass_does(name):
    bundle, steering = steered(name)
    dialogue = random_dialogue(1)
    dialogue = replace(dialogue, turns=(*dialogue.turns[:-1], Turn("甲乙丙戊己", True)))
    row = rows_of(bundle, dialogue)[-1]
    cues = [Condition(at % 3, "乙丙", at % 2 == 0, True) for at in range(len(row.slots))]
    trained, slots = losses(bundle, steering, row, cues)

    layout, last = bundle.layout, len(row.slots) - 1
    items = layout.items(dialogue.background)
    window = layout.windows(dialogue.turns, [1, 3, 5])[-1]
    turns = (*dialogue.turns[:-1], Turn("", True))
    unwritten = layout.row(items, len(items.buckets) - 1, turns, window)
    decoder = InfillingDecoder(
        Encoder(bundle.model), [unwritten], steering, [Cues.of(unwritten, cues)]
    )
    fed = row.ids[row.slots[last].start :].tolist()
    decoded = [
        decoder.step(np.array([0 if step else last]), np.array([token]))[0, label]
        for step, (token, label) in enumerate(
            zip(fed, [*fed[1:], layout.vocabulary.end], strict=True)
        )
    ]
    np.testing.assert_allclose(decoded, np.exp(-trained[slots == last]), rtol=2e-3, atol=1e-15)


def test_a_cue_changes_its_own_reply_and_no_other():
    bundle, steering = steered("packed")
    [row] = rows_of(bundle, random_dialogue(1))
    plain = forward(bundle.model, [add_flows(row)]).losses.numpy()
    cue = Condition(0, "乙丙", False, None)
    cued, slots = losses(bundle, steering, row, [None, cue, None])
    np.testing.assert_allclose(cued[slots != 1], plain[slots != 1], rtol=1e-5)
    for other in (None, cue._replace(goal_type=1), cue._replace(topic="戊己")):
        changed, _ = losses(bundle, steering, row, [None, other, None])
        assert abs(changed - cued)[slots == 1].max() > 1e-3


def test_the_marks_are_the_topics_name_and_its_facts():
    bundle = tiny_bundle("demo")
    knowledge = (Fact("鑫淼", "甲", "丙丁"), Fact("乙", "甲", "戊鑫淼"))
    [row] = rows_of(bundle, Dialogue(Background(knowledge=knowledge), (Turn("鑫淼", True),)))
    [marks] = Cues.of(row, [Condition(0, "鑫淼", True, None)]).marks
    texts = ["".join(row.vocabulary.decode(row.ids[mark > 0])) for mark in marks]
    assert texts == ["鑫鑫", "鑫淼鑫淼", "丙丁", "甲[SEP]"]


@variants
def test_gradients_through_the_frozen_model_are_those_through_a_free_one(name):
    def gradients(frozen):
        bundle = tiny_bundle(*VARIANTS[name])
        task = SteeringTask(bundle)
        randomize(task.model, 1)
        task.model.eval()
        for parameter in bundle.model.parameters():
            parameter.stop_gradient = frozen
        row = rows_of(bundle, random_dialogue(1))[0]
        cues = Cues.of(row, [Condition(0, "乙丙", True, None)] * len(row.slots))
        task.losses([replace(add_flows(row), cues=cues)])["word"].backward()
        assert frozen == all(one.grad is None for one in bundle.model.parameters())
        return task.model.down[0].weight.grad.numpy()

    assert abs(gradients(True)).max() > 0
    np.testing.assert_allclose(gradients(True), gradients(False), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_skipping_ahead_keeps_the_opening_the_end_and_whose_turn_it_is(seed):
    turns = random_dialogue(seed, 14).turns
    kept = skip_ahead(turns, np.random.default_rng(seed))
    assert len(kept) < len(turns) and kept[:2] == turns[:2] and kept[-3:] == turns[-3:]
    assert [turn.is_bot for turn in kept] == [turn.is_bot for turn in turns[: len(kept)]]


def test_a_whole_title_is_closed_in_the_hypothesis_that_wrote_it():
    class Indifferent:
        prompt_count = 2

        def step(self, parents, tokens):
            return np.full((len(tokens), 4), 0.25)

    decoder = TitleCloser(Indifferent(), [{}, {(1, 2): 3}])
    decoder.step(np.array([0, 1, 1]), np.array([1, 0, 1]))
    chances = decoder.step(np.array([0, 1, 2, 2]), np.array([2, 2, 2, 1]))
    assert chances[:, 3].tolist() == [0.25, 0.25, 1, 0.25]
