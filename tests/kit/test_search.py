import itertools
import math
from collections import Counter

import numpy as np
import paddle
import pytest

from dialogue_kit.search import Rules, beam_search, sample

START, END = 0, 1


def chances(prompt, tokens, width):
    return (
        np.random.default_rng([prompt, len(tokens), *tokens])
        .dirichlet(np.ones(width))
        .astype("float32")
    )


class Table:
    """A model whose probabilities are a random function of the prompt and the whole prefix."""

    def __init__(self, prompts, width=5):
        self.prompt_count, self.width = len(prompts), width
        self.states = [(prompt, ()) for prompt in prompts]

    def step(self, parents, tokens):
        self.states = [
            (self.states[p][0], (*self.states[p][1], t))
            for p, t in zip(parents, tokens, strict=True)
        ]
        return np.stack([chances(prompt, prefix[1:], self.width) for prompt, prefix in self.states])


def rules(**options):
    return Rules(**{"start": START, "end": END, "max_tokens": 3, "banned": [START], **options})


def log_probability(prompt, tokens):
    return sum(math.log(chances(prompt, tokens[:at], 5)[token]) for at, token in enumerate(tokens))


@pytest.mark.parametrize("length_penalty", [0, 1.3, 5])
def test_a_wide_beam_ranks_every_reply_as_brute_force_does(length_penalty):
    replies = [
        (*body, END)[:3]
        for length in (1, 2, 3)
        for body in itertools.product((2, 3, 4), repeat=length)
    ]
    for prompt, found in enumerate(
        beam_search(Table(range(6)), rules(length_penalty=length_penalty), beams=50)
    ):
        scores = {
            one: log_probability(prompt, one) / ((5 + len(one)) / 6) ** length_penalty
            for one in replies
        }
        assert [one.tokens for one in found] == sorted(scores, key=scores.get, reverse=True)


@pytest.mark.parametrize("width", [5, 203])
def test_a_beam_of_one_and_top_1_sampling_are_greedy(width):
    limits = rules(max_tokens=9, length_penalty=1.3)
    beams = beam_search(Table(range(20), width), limits, beams=1)
    samples = sample(
        Table(range(20), width), limits, samples=3, top_k=1, temperature=1, seeds=range(20)
    )
    for prompt in range(20):
        greedy = ()
        while len(greedy) < 9 and END not in greedy:
            first = END if greedy else END + 1
            greedy += (first + int(chances(prompt, greedy, width)[first:].argmax()),)
        assert [one.tokens for one in beams[prompt] + samples[prompt]] == [greedy, greedy]


@pytest.mark.parametrize("temperature", [1, 0.5])
def test_samples_follow_the_tempered_top_k_distribution(temperature):
    (found,) = sample(
        Table([7], 50),
        rules(max_tokens=2),
        samples=20000,
        top_k=4,
        temperature=temperature,
        seeds=[0],
    )
    firsts = Counter()
    for one in found:
        firsts[one.tokens[0]] += one.draws
    top = np.argsort(-chances(7, (), 50)[2:])[:4] + 2
    expected = chances(7, (), 50)[top] ** (1 / temperature)
    assert firsts.total() == 20000 and set(firsts) == set(top)
    assert [firsts[token] / 20000 for token in top] == pytest.approx(
        expected / expected.sum(), abs=0.015
    )


@pytest.mark.parametrize("order", [1, 2, 3])
def test_no_ngram_repeats(order):
    limits = rules(max_tokens=12, no_repeat_ngram=order, length_penalty=9)
    for found in beam_search(Table(range(10)), limits, beams=3):
        for one in found:
            grams = [one.tokens[at : at + order] for at in range(len(one.tokens) - order + 1)]
            assert len(grams) == len(set(grams))


def test_a_forced_token_follows_its_ending_in_that_prompt_alone():
    limits = rules(max_tokens=4, forced={1: {(2, 3): 4}})
    free, forced = beam_search(Table([0, 0]), limits, beams=200)

    def followers(found):
        triples = (one.tokens[at : at + 3] for one in found for at in range(len(one.tokens) - 2))
        return {triple[2] for triple in triples if triple[:2] == (2, 3)}

    assert (followers(free), followers(forced)) == ({1, 2, 3, 4}, {4})


def test_probabilities_on_a_device_give_the_search_of_those_on_the_host():
    class OnDevice(Table):
        def step(self, parents, tokens):
            return paddle.to_tensor(super().step(parents, tokens))

    limits = rules(max_tokens=8, no_repeat_ngram=1)
    for width in (5, 203):
        host, device = (
            beam_search(kind(range(4), width), limits, beams=6) for kind in (Table, OnDevice)
        )
        assert host == device


def test_each_prompt_may_have_a_lower_limit():
    def search(prompts, limits):
        return beam_search(Table(prompts), limits, beams=3)

    mixed = search([0, 1, 2], rules(max_tokens=5, length_penalty=9, limits=[1, 9, 3]))
    alone = [
        search([at], rules(max_tokens=n, length_penalty=9))[0] for at, n in enumerate((1, 5, 3))
    ]
    assert [[one[:3] for one in some] for some in mixed] == [
        [one[:3] for one in some] for some in alone
    ]


def test_stragglers_are_abandoned_and_the_other_samples_stay_the_same():
    def search(stragglers):
        options = {"samples": 20, "top_k": 5, "temperature": 1, "seeds": range(8)}
        return sample(Table(range(8)), rules(max_tokens=99), stragglers=stragglers, **options)

    for whole, settled in zip(search(0), search(0.1), strict=True):
        assert not any(one.abandoned for one in whole)
        steps = sorted(len(one.tokens) for one in whole for _ in range(one.draws))[-3]
        assert Counter(one.tokens for one in settled for _ in range(one.draws)) == Counter(
            one.tokens[:steps] for one in whole for _ in range(one.draws)
        )
        assert all(one.abandoned == (one.tokens[-1] != END) for one in settled)
