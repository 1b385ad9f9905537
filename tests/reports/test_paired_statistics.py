import math
from collections import Counter
from random import Random
from statistics import NormalDist

import numpy as np
import pytest

from dialogue_kit.metrics import score
from dialogue_kit.metrics.bootstrap import interval, paired_test
from dialogue_kit.metrics.counts import dialogue_counts, statistic
from dialogue_kit.records import Background, Dialogue, Sample, Turn
from dialogue_kit.retrieval import Retriever, exchanges


def pairs(*dialogues):
    return [pair for dialogue in dialogues for pair in exchanges(dialogue)]


def words(random, longest=9):
    return "".join(random.choices("甲乙丙丁戊己", k=random.randint(1, longest)))


@pytest.mark.parametrize("protocol", ["lin2021", "plato", "lic"])
@pytest.mark.parametrize("longest", [5, 14])
def test_counts_give_the_scores_of_any_resample(protocol, longest):
    random = Random(longest)
    dialogues = [
        Dialogue(Background(situation=str(at)), tuple(Turn(words(random), True) for _ in range(3)))
        for at in range(8)
    ]
    samples = [sample for dialogue in dialogues for sample in dialogue.samples()]
    replies = ["", *(words(random, longest) for _ in samples[1:])]
    drawn = [0, 3, 3, 7, 2]
    turns = [3 * dialogue + turn for dialogue in drawn for turn in range(3)]
    expected = score(
        [replies[at] for at in turns], [samples[at].reference.text for at in turns], protocol
    )
    counts = dialogue_counts(replies, samples, protocol)
    assert len(counts) == (1 if protocol == "lic" else 3)
    for measure, each in counts.items():
        found = statistic(measure, protocol)(each[drawn].sum(axis=0))
        assert found == pytest.approx(expected[measure])


def test_the_paired_test_agrees_with_the_normal_one_where_intervals_overlap():
    generator = np.random.default_rng(0)
    second, gains = generator.normal(0.5, 0.3, 400), generator.normal(0, 0.02, 400)
    gains += 0.0016 - gains.mean()
    first, second = (np.column_stack([one, np.ones(400)]) for one in (second + gains, second))
    error = gains.std() / 20
    found = paired_test(first, second)
    assert found["difference"] == pytest.approx(0.0016)
    assert found["interval"] == pytest.approx(0.0016 + 1.96 * error * np.array([-1, 1]), abs=2e-4)
    assert found["p"] == pytest.approx(2 * NormalDist().cdf(-0.0016 / error), abs=0.03)
    assert np.ptp(interval(first)) > 10 * np.ptp(found["interval"])
    assert paired_test(first, first) == {"difference": 0, "interval": [0, 0], "p": 1}


def test_retrieval_finds_the_nearest_utterance_by_brute_force():
    random = Random(0)
    asked = sorted({words(random) for _ in range(60)})
    dialogues = [
        Dialogue(Background(), (Turn(text, False), Turn(str(at), True)))
        for at, text in enumerate(asked)
    ]

    def terms(text):
        return Counter(text[at : at + n] for n in (1, 2) for at in range(len(text) - n + 1))

    holders = Counter(term for text in asked for term in terms(text))

    def vector(text):
        return {
            term: count * (1 + math.log((1 + len(asked)) / (1 + holders[term])))
            for term, count in terms(text).items()
        }

    retriever, vectors = Retriever(pairs(*dialogues)), [vector(text) for text in asked]
    for _ in range(40):
        question = words(random)
        nearness = [
            sum(weight * one.get(term, 0) for term, weight in vector(question).items())
            / math.hypot(*one.values())
            for one in vectors
        ]
        (reply,) = retriever.replies([Sample(Background(), (Turn(" ".join(question), False),))])
        assert nearness[int(reply)] == pytest.approx(max(nearness))


def test_retrieval_opens_with_an_opening():
    answering = Dialogue(Background(), (Turn("谁", False), Turn("我", True)))
    retriever = Retriever(pairs(answering, Dialogue(Background(), (Turn("你 好", True),))))
    assert list(retriever.replies([Sample(Background(), ())])) == ["你好"]
