from dataclasses import replace

import numpy as np
import paddle
import pytest
from baseline_tools import DIALOGUES, responder_of, tiny_baseline
from scipy.special import expit, log_softmax

from dialogue_kit.records import Background, Dialogue, Fact, Goal, Sample, Turn
from ernie_gen_rec.baselines.examples import Row, make_example
from ernie_gen_rec.baselines.generator import Decoder
from ernie_gen_rec.baselines.words import Splitter, WordVocabulary
from ernie_gen_rec.settings import GENERATORS, SELECTORS, load_recipe

FILMS = Background(
    (Goal("话题", "海上钢琴师"), Goal("话题", "蒂姆·罗斯")),
    knowledge=(
        Fact("海上钢琴师", "领域", "电影"),
        Fact("蒂姆 · 罗斯", "领域", "明星"),
        Fact("海上钢琴师", "导演", "托纳多雷"),
        Fact("海上钢琴师", "主演", "蒂姆 · 罗斯"),
    ),
)


def examples_of(model):
    dataset = model.dataset(DIALOGUES, training=True)
    return [one for index in range(len(dataset)) for one in dataset.row(index, None).examples]


def decode(model, example):
    """Each step's probabilities when the reply is fed, and its ids."""
    decoder = Decoder(
        model, [example._replace(reply=())], np.zeros((1, len(model.vocabulary)), bool)
    )
    (vocabulary,) = decoder.vocabularies
    known = vocabulary.decode(range(len(vocabulary)))
    ids = [known.index(w) if w in known else model.vocabulary.unknown for w in example.reply]
    fed = [model.vocabulary.start, *ids[:-1]]
    return np.concatenate([decoder.step(np.array([0]), np.array([one])) for one in fed]), ids


@pytest.mark.parametrize("network", GENERATORS)
def test_a_batchs_loss_is_what_decoding_gives_each_reply_alone(network):
    model, expected = tiny_baseline(network), 0
    examples = examples_of(model)
    assert len({len(one.reply) for one in examples}) > 2
    for example in examples:
        chances, ids = decode(model, example)
        np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-4)
        expected -= np.log(chances[np.arange(len(ids)), ids]).sum()
    loss = model([Row(examples, by_prior=True)]).losses["word"]
    assert float(loss) == pytest.approx(expected, rel=1e-4)


def test_the_encoder_is_a_bidirectional_gru_that_ignores_padding():
    model = tiny_baseline("norm_generation", "model.layers=1")
    texts = [fact for one in examples_of(model)[::3] for fact in (*one.facts, one.source)]
    encoded = model.encode(model.fact_encoder, texts)
    weights = {n: p.numpy() for n, p in model.fact_encoder.layers[0].named_parameters()}

    def run(inputs, way):
        state, states = np.zeros(4), []
        for one in inputs:
            x = (weights[f"weight_ih_l0{way}"] @ one + weights[f"bias_ih_l0{way}"]).reshape(3, -1)
            h = (weights[f"weight_hh_l0{way}"] @ state + weights[f"bias_hh_l0{way}"]).reshape(3, -1)
            reset, keep = expit(x[:2] + h[:2])
            states.append(state := keep * state + (1 - keep) * np.tanh(x[2] + reset * h[2]))
        return np.array(states)

    for text, places, final in zip(texts, encoded.places, encoded.finals[0].numpy(), strict=True):
        ids = [model.vocabulary.ids.get(word, model.vocabulary.unknown) for word in text]
        inputs = model.embedding.weight.numpy()[ids]
        ahead, back = run(inputs, ""), run(inputs[::-1], "_reverse")
        states = encoded.states.numpy()[places]
        np.testing.assert_allclose(states, np.hstack([ahead, back[::-1]]), atol=1e-5)
        np.testing.assert_allclose(final, np.append(ahead[-1], back[-1]), atol=1e-5)


@pytest.mark.parametrize("temperature", [1, 3])
def test_the_selectors_losses_follow_their_equations(temperature):
    model = tiny_baseline("norm_generation", f"baseline.temperature={temperature}")
    examples, generator = examples_of(model)[::3], np.random.default_rng(0)
    facts = [generator.normal(size=(len(one.facts), 8)).astype("float32") for one in examples]
    queries, hindsights = generator.normal(size=(2, len(examples), 8)).astype("float32")
    tensors = map(paddle.to_tensor, (np.concatenate(facts), queries, hindsights))
    losses = model.selector(examples, *tensors)[2]
    divergence = bag = 0
    for example, own, query, hindsight in zip(examples, facts, queries, hindsights, strict=True):
        prior, posterior = (log_softmax(own @ one / temperature) for one in (query, hindsight))
        divergence += np.mean(np.exp(posterior) * (posterior - prior))
        logits = model.selector.bag_of_words(paddle.to_tensor([np.exp(posterior) @ own]))
        ids = [model.vocabulary.ids.get(w, model.vocabulary.unknown) for w in example.reply]
        bag -= log_softmax(logits.numpy()[0])[ids].sum()
    assert float(losses["divergence"]) == pytest.approx(divergence, rel=1e-4)
    assert float(losses["bag_of_words"]) == pytest.approx(bag, rel=1e-4)


def test_gokc_shares_its_copying_among_the_facts_as_it_chose_them():
    model = tiny_baseline("gokc")
    example = examples_of(model)[-1]
    fixed, state, _ = model.start([example._replace(reply=())])
    shares = model.step(model.embed(np.array([1])), state, fixed).shares.numpy()[0]
    sizes = np.array([len(fact) for fact in example.facts])
    by_fact = np.add.reduceat(shares[-sizes.sum() :], sizes.cumsum() - sizes)
    np.testing.assert_allclose(by_fact / by_fact.sum(), fixed.chosen.numpy()[0, 0], rtol=1e-3)


@pytest.mark.parametrize("network", SELECTORS)
def test_the_reply_chooses_knowledge_for_the_dev_loss_and_never_for_perplexity(network):
    model = tiny_baseline(network)
    dev = model.dataset(DIALOGUES, training=False).row(0, None)
    scored = responder_of(model).scored_rows(DIALOGUES).row(0, None)
    assert dev.examples == scored.examples
    posterior, prior = (model([row]).losses for row in (dev, scored))
    assert "divergence" in posterior and "divergence" not in prior
    assert float(posterior["word"]) != float(prior["word"])


@pytest.mark.parametrize("network", GENERATORS)
def test_every_parameter_is_trained(network):
    model = tiny_baseline(network)
    model.train()
    sum(model([Row(examples_of(model))]).losses.values()).backward()
    assert [
        n for n, p in model.named_parameters() if p.grad is None or not p.grad.abs().sum()
    ] == []


def test_names_are_placeholders_or_whole_words_however_the_text_was_segmented():
    said = "蒂姆 · 罗斯 演 的 海上钢琴师 ， 导演 是 托纳多雷"
    expected = {
        "seq2seq": ["蒂姆·罗斯", "海上钢琴师", "托纳多雷"],
        "norm_generation": ["<明星topic_1>", "<电影topic_0>", "托纳多雷"],
        "gokc": ["<明星topic_1>", "<电影topic_0>", "<导演_0>"],
    }
    for network, (actor, film, director) in expected.items():
        split = Splitter(FILMS, load_recipe(network))
        words = (actor, "演", "的", film, "，", "导演", "是", director)
        assert split(said) == split(said.replace(" ", "")) == words


def test_a_reply_gets_its_names_back_and_never_a_placeholder_that_its_dialogue_lacks():
    dialogue = Dialogue(FILMS, (Turn("你好", False), Turn("海上钢琴师", True)))
    model = tiny_baseline("norm_generation", "input.reply_tokens=1", dialogues=[dialogue])
    bias = np.zeros(len(model.vocabulary), "float32")
    bias[model.vocabulary.ids["<电影topic_0>"]] = 30
    model.output.bias.set_value(bias)
    other = replace(FILMS, goals=FILMS.goals[::-1])
    first, second = responder_of(model).replies(Sample(one, ()) for one in (FILMS, other))
    assert first == "海上钢琴师" and second and "<" not in second


@pytest.mark.parametrize("network", [*GENERATORS, "norm_retrieval", "mgcg_r"])
def test_a_reply_depends_on_neither_its_reference_nor_the_other_samples(network):
    responder = responder_of(tiny_baseline(network))
    samples = [sample for dialogue in DIALOGUES[1:3] for sample in dialogue.samples()]
    alone = [responder.reply(sample.background, sample.history) for sample in samples]
    assert list(responder.replies(samples)) == alone and all(alone)
    assert responder.reply(Background(), ())


def test_english_comes_back_as_it_was_written_and_a_persona_is_knowledge():
    text = "I don't know, it's Old Mill."
    split = Splitter(Background(profile=(("", "i like tea"),)), load_recipe("gokc"))
    assert WordVocabulary().detokenize(split(text)) == text
    assert make_example(split.context, [], load_recipe("gokc")).facts == (("i", "like", "tea"),)
