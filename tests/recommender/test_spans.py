import math
from collections import Counter

import numpy as np
import pytest

from ernie_gen_rec.flows import frequent_spans, span_starts


@pytest.mark.parametrize("seed", range(3))
def test_spans_are_the_ngrams_with_the_highest_t_statistic(seed):
    generator = np.random.default_rng(seed)
    words = [generator.integers(30, size=generator.integers(1, 4)).tolist() for _ in range(12)]
    texts = [
        [token for index in generator.integers(12, size=5) for token in words[index]]
        for _ in range(200)
    ]
    unigrams = Counter(token for text in texts for token in text)
    found = frequent_spans(texts, bigrams=5, trigrams=3)
    for order, limit in ((2, 5), (3, 3)):
        grams = Counter(
            tuple(text[at : at + order]) for text in texts for at in range(len(text) - order + 1)
        )
        t = {}
        for gram, count in grams.items():
            p = count / grams.total()
            chance = math.prod(unigrams[token] / unigrams.total() for token in gram)
            t[gram] = (p - chance) / math.sqrt(p * (1 - p) / grams.total())
        assert sorted(t[gram] for gram in found if len(gram) == order) == pytest.approx(
            sorted(t.values())[-limit:]
        )


@pytest.mark.parametrize("texts", [[], [[]], [[1]], [[1], [2], [3]]])
def test_too_little_text_has_no_spans(texts):
    assert frequent_spans(texts, bigrams=5, trigrams=5) == set()


def test_a_trigram_goes_before_a_bigram_and_an_entity_before_both():
    spans = {(1, 2), (1, 2, 3), (4, 5), (6, 7)}
    assert span_starts([1, 2, 3, 4, 5, 9, 1, 2], spans, set()).tolist() == [0, 0, 0, 3, 3, 5, 6, 6]
    assert span_starts([1, 2, 3, 4, 5, 6, 7], spans, {(3, 4), (3, 4, 5, 6)}).tolist() == [
        0,
        0,
        2,
        2,
        2,
        2,
        6,
    ]
