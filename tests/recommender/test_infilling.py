from dataclasses import replace

import numpy as np
import pytest
from ernie_tools import UNKNOWN, VARIANTS, random_dialogue, rows_of, tiny_model, token_losses

from dialogue_kit.nn.decoder import Decoder
from dialogue_kit.records import Goal, Sample, Turn
from ernie_gen_rec.flows import add_flows
from ernie_gen_rec.responder import Responder

variants = pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)
SAMPLING = ("decoding.method=sample", "decoding.samples=4", "decoding.vote=all")


def open_rows(model, dialogue):
    """The rows of `rows_of`, as they are at prediction time: without their last reply."""
    layout, turns = model.layout, dialogue.turns
    context = layout.context(dialogue.background)
    return [
        layout.row(context, bucket, (*turns[: window.targets[-1]], Turn("", True)), window)
        for window in layout.windows(turns, [at for at, turn in enumerate(turns) if turn.is_bot])
        for bucket in range(len(context.buckets))
    ]


@variants
@pytest.mark.parametrize("turns", [6, 40])
def test_cached_decoding_gives_the_training_pass_probabilities(variant, turns, form):
    model = tiny_model(*variant)
    vocabulary = model.vocabulary
    dialogues = [random_dialogue(seed, turns) for seed in range(2)]
    rows = [row for dialogue in dialogues for row in rows_of(model, dialogue)]
    trained = np.exp(-token_losses(model, [add_flows(row) for row in rows]).numpy())

    replies, labels = [], []
    for row in rows:
        for slot in row.replies:
            reply = row.ids[slot.start : slot.start + slot.length + 1].tolist()
            known = set(range(len(vocabulary)))
            if model.pointer:
                known |= set(
                    row.source.ids[row.source.allowed[row.starts == slot.start][0]].tolist()
                )
            replies.append(reply)
            labels.append(
                [t if t in known else vocabulary.unknown for t in [*reply[1:], vocabulary.end]]
            )

    prompts = [row for one in dialogues for row in open_rows(model, one)]
    decoder = Decoder(model, Responder(model).encode(prompts))
    decoded = [[] for _ in replies]
    previous = list(range(len(replies)))
    for step in range(max(map(len, replies))):
        # Each live prompt twice over, so that parents are both dropped and shared.
        live = [prompt for prompt, reply in enumerate(replies) if step < len(reply) for _ in "ab"]
        parents = np.array([previous.index(prompt) for prompt in live])
        fed = np.array([replies[prompt][step] for prompt in live])
        probabilities = np.array(decoder.step(parents, fed))
        np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)
        for prompt, chances in zip(live[1::2], probabilities[1::2], strict=True):
            decoded[prompt].append(chances[labels[prompt][step]])
        previous = live
    np.testing.assert_allclose(np.concatenate(decoded), trained, rtol=2e-3)


@variants
def test_a_beam_of_one_is_greedy_decoding_by_the_training_pass(variant, form):
    model = tiny_model(
        *variant, "decoding.beams=1", "decoding.deduplicate=false", "input.max_buckets=1"
    )
    sample = list(random_dialogue(1).samples())[-1]
    layout, text = model.layout, ""
    context = layout.context(sample.background)

    def loss(continuation):
        turns = (*sample.history, Turn(text + continuation, True))
        row = layout.row(context, 0, turns, layout.windows(turns, [len(sample.history)])[0])
        before = row.vocabulary.decode(row.ids[: row.replies[0].start])
        if (
            continuation
            and continuation in UNKNOWN
            and not (model.pointer and continuation in before)
        ):
            return np.inf
        return float(token_losses(model, [add_flows(row)])[len(text)])

    while len(text) < layout.settings.reply_tokens:
        best = min([*layout.vocabulary.tokens[5:], *UNKNOWN, *([""] if text else [])], key=loss)
        if not best:
            break
        text += best
    assert Responder(model).reply(sample.background, sample.history) == text


@variants
@pytest.mark.parametrize("search", [(), SAMPLING], ids=["beam", "sample"])
def test_a_reply_does_not_depend_on_the_batch_or_its_order(variant, search):
    # A random model repeats itself, and without blocking would give every sample one reply.
    model = tiny_model(*variant, *search, "decoding.no_repeat_ngram=2")
    samples = [sample for seed in range(3) for sample in random_dialogue(seed, 4 + seed).samples()]
    together = list(Responder(model).replies(samples))
    assert len(set(together)) > 1
    assert together == [Responder(model).reply(one.background, one.history) for one in samples]
    assert together == list(Responder(model).replies(samples[::-1]))[::-1]


@variants
def test_references_labels_and_hidden_goals_do_not_reach_a_reply(variant):
    responder = Responder(tiny_model(*variant, *SAMPLING, "decoding.prefer_grounded=true"))
    samples = list(random_dialogue(2).samples())

    def with_goal(sample, place):
        goals = list(sample.background.goals)
        goals[place] = Goal("庚", "乙丙", ("乙丙", "丁丁"))
        history = tuple(Turn(turn.text, turn.is_bot, goals[place]) for turn in sample.history)
        return Sample(replace(sample.background, goals=tuple(goals)), history, Turn("丁", True))

    replies = list(responder.replies(samples))
    assert list(responder.replies(with_goal(sample, 1) for sample in samples)) == replies
    assert list(responder.replies(with_goal(sample, -2) for sample in samples)) != replies


def test_a_conversation_encodes_its_background_once(monkeypatch):
    responder = Responder(tiny_model("demo"))
    transformer = responder.model.transformer
    embedded, embed = [], transformer.embed
    monkeypatch.setattr(
        transformer, "embed", lambda inputs: embedded.append(inputs) or embed(inputs)
    )
    for sample in random_dialogue(1).samples():
        responder.reply(sample.background, sample.history)
    assert sum((inputs["types"] == 0).any() for inputs in embedded) == 1
