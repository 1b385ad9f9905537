import numpy as np
import paddle
import paddle.nn.functional as F
import pytest
from ernie_tools import random_dialogue, randomize, rows_of, tiny_model

from dialogue_kit.nn.decoder import Decoder
from ernie_gen_rec.baselines.masks import add_next_words, mask_reply
from ernie_gen_rec.baselines.networks import NETWORKS
from ernie_gen_rec.flows import add_flows


def tiny(network):
    model = NETWORKS[network][0](tiny_model(f"{network}_cpu").config)
    randomize(model, 0)
    model.eval()
    return model


@pytest.mark.parametrize(("network", "targets"), [("gpt2", add_next_words), ("unilm", add_flows)])
def test_decoding_gives_the_probabilities_that_are_scored(network, targets, form):
    model = tiny(network)
    row = targets(rows_of(model, random_dialogue(1))[-1])
    labels = model.vocabulary.embeddable(row.targets.labels)
    with paddle.no_grad():
        decoder = Decoder(model, [model.encode([row])])
    fed = [model.vocabulary.start, *labels[:-1]]
    chances = [np.array(decoder.step(np.array([0]), np.array([one])))[0] for one in fed]
    expected = -np.log(np.array(chances)[np.arange(len(labels)), labels]).sum()
    assert float(model([row]).losses["word"]) == pytest.approx(expected, rel=1e-4)


def test_gpt2_reads_only_backwards_and_unilms_source_both_ways():
    for network in ("gpt2", "unilm"):
        row = rows_of(tiny(network), random_dialogue(1))[-1]
        places = np.arange(len(row))
        expected = places <= places[:, None]
        if network == "unilm":
            expected[:, : row.source_length] = True
        assert np.array_equal(row.mask.allowed(places, places), expected)


def test_unilm_predicts_seven_tokens_in_ten_in_place_and_masks_most():
    model = tiny("unilm")
    row = max(rows_of(model, random_dialogue(2)), key=lambda one: one.replies[0].length)
    whole, words = np.append(row.ids, model.vocabulary.end), row.inputs["words"].copy()
    predicted = masked = 0
    for seed in range(300):
        changed = mask_reply(row, np.random.default_rng(seed))
        labels, places = changed.targets[:2]
        assert np.array_equal(whole[places], labels) and places.min() > row.starts[0]
        others = np.setdiff1d(np.arange(len(row)), places)
        assert np.array_equal(changed.inputs["words"][others], words[others])
        assert np.array_equal(changed.inputs["positions"], np.arange(len(whole)))
        predicted += len(places)
        masked += np.sum(changed.inputs["words"][places] == model.vocabulary.mask)
    assert predicted / 300 / (row.replies[0].length + 1) == pytest.approx(0.7, abs=0.03)
    assert masked / predicted == pytest.approx(0.81, abs=0.03)


def test_unilms_masked_token_looks_as_it_does_in_decoding_and_hides_its_word():
    model = tiny("unilm")
    row = max(rows_of(model, random_dialogue(2)), key=lambda one: one.replies[0].length)
    start, ends = row.starts[0], 0
    for seed in range(20):
        inputs = mask_reply(row, np.random.default_rng(seed)).inputs
        words = inputs["words"]
        for place in np.flatnonzero(words == model.vocabulary.mask):
            said = model.vocabulary.embeddable(np.append(words[start:place][::-1], -1))
            fed = model.step_inputs(inputs.take([start]), said[None], place - start - 1)[-1]
            for name, ids in fed.items():
                assert np.array_equal(inputs[name][place], ids[0]), name
            ends += place == len(row)
    assert ends


def test_unilms_smoothed_loss_is_paddles():
    model = tiny("unilm")
    row = mask_reply(rows_of(model, random_dialogue(2))[-1], np.random.default_rng(0))
    model.train()
    output = model([row])
    logits = model.transformer.logits(output.encoding.states([row.targets.tokens]))
    labels = paddle.to_tensor(model.vocabulary.embeddable(row.targets.labels))
    expected = F.cross_entropy(logits, labels, label_smoothing=0.1, reduction="sum")
    assert float(output.losses["word"]) == pytest.approx(float(expected), rel=1e-4)
