"""Beam search and sampling over a batch of prompts, for any model that supplies a step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np


class Decoder(Protocol):
    prompt_count: int

    def step(self, parents: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """Extend hypothesis `parents[i]` of the last step by `tokens[i]`.

        At the first step the parents are the prompts. Hypotheses stay in their prompts' order.
        Returns each one's next-token probabilities, [hypotheses, vocabulary], free to be changed.
        """


@dataclass(frozen=True, kw_only=True)
class Rules:
    start: int
    end: int
    max_tokens: int
    banned: Sequence[int] = ()
    no_repeat_ngram: int = 0
    length_penalty: float = 0.0


class Hypothesis(NamedTuple):
    """`tokens` ends with the end token once finished. `draws` is how many samples drew it."""

    tokens: tuple[int, ...] = ()
    log_probability: float = 0.0
    draws: int = 1
    parent: int = 0

    def score(self, length_penalty: float) -> float:
        return self.log_probability / ((5 + len(self.tokens)) / 6) ** length_penalty


# A prompt's index, its finished hypotheses, and its live ones, each with the ids and probabilities
# of its likeliest next tokens, give the prompt's next hypotheses. `parent` is set by the search.
_Options = tuple[Hypothesis, list[int], np.ndarray]
_Advance = Callable[[int, list[Hypothesis], list[_Options]], list[Hypothesis]]


def beam_search(decoder: Decoder, rules: Rules, *, beams: int) -> list[list[Hypothesis]]:
    """Each prompt's hypotheses, best first. A finished one keeps its place until it is beaten."""

    def advance(_: int, finished: list[Hypothesis], live: list[_Options]) -> list[Hypothesis]:
        candidates = finished + [
            _extended(hypothesis, token, log_probability, 1)
            for hypothesis, tokens, probabilities in live
            for token, log_probability in zip(tokens, np.log(probabilities).tolist(), strict=True)
        ]
        return sorted(candidates, key=lambda one: -one.score(rules.length_penalty))[:beams]

    return _search(decoder, rules, advance, options=beams, draws=1)


def sample(
    decoder: Decoder,
    rules: Rules,
    *,
    samples: int | Sequence[int],
    top_k: int,
    temperature: float,
    seeds: Sequence[int],
) -> list[list[Hypothesis]]:
    """Each prompt's distinct samples, best first. Samples that agree so far are decoded once.

    samples: how many, for all prompts or for each.
    seeds: one for each prompt, so that its samples do not depend on the rest of the batch.
    """
    generators = [np.random.default_rng(seed) for seed in seeds]

    def advance(prompt: int, finished: list[Hypothesis], live: list[_Options]) -> list[Hypothesis]:
        for hypothesis, tokens, probabilities in live:
            logs = np.log(probabilities)
            cumulative = np.exp((logs - logs[0]) / temperature).cumsum()
            draws = cumulative.searchsorted(
                generators[prompt].random(hypothesis.draws) * cumulative[-1]
            )
            finished += [
                _extended(hypothesis, tokens[choice], float(logs[choice]), count)
                for choice, count in enumerate(np.bincount(draws).tolist())
                if count
            ]
        return finished

    return _search(decoder, rules, advance, options=top_k, draws=samples)


def _extended(hypothesis: Hypothesis, token: int, log_probability: float, count: int) -> Hypothesis:
    total = hypothesis.log_probability + log_probability
    return Hypothesis((*hypothesis.tokens, token), total, count, hypothesis.parent)


def _search(
    decoder: Decoder, rules: Rules, advance: _Advance, *, options: int, draws: int | Sequence[int]
) -> list[list[Hypothesis]]:
    counts = np.broadcast_to(draws, decoder.prompt_count).tolist()
    pools = [
        [Hypothesis(draws=count, parent=prompt)] if count else []
        for prompt, count in enumerate(counts)
    ]
    for _ in range(rules.max_tokens):
        live = [
            (prompt, one)
            for prompt, pool in enumerate(pools)
            for one in pool
            if not _ended(one, rules)
        ]
        if not live:
            break
        probabilities = decoder.step(
            np.array([one.parent for _, one in live]),
            np.array([one.tokens[-1] if one.tokens else rules.start for _, one in live]),
        )
        probabilities[:, rules.banned] = 0
        for row, (_, one) in zip(probabilities, live, strict=True):
            row[_blocked(one.tokens, rules)] = 0
        choices: dict[int, list[_Options]] = {}
        for index, (tokens, chances) in enumerate(_likeliest(probabilities, options, rules.end)):
            prompt, one = live[index]
            choices.setdefault(prompt, []).append((one._replace(parent=index), tokens, chances))
        for prompt, choice in choices.items():
            pools[prompt] = advance(
                prompt, [one for one in pools[prompt] if _ended(one, rules)], choice
            )
    return [sorted(pool, key=lambda one: -one.score(rules.length_penalty)) for pool in pools]


def _ended(hypothesis: Hypothesis, rules: Rules) -> bool:
    return hypothesis.tokens[-1:] == (rules.end,)


def _blocked(tokens: tuple[int, ...], rules: Rules) -> list[int]:
    """Tokens that would leave the reply empty or repeat one of its n-grams."""
    if not tokens:
        return [rules.end]
    context = rules.no_repeat_ngram - 1
    if context < 0:
        return []
    tail = tokens[len(tokens) - context :]
    return [tokens[at] for at in range(context, len(tokens)) if tokens[at - context : at] == tail]


def _likeliest(
    probabilities: np.ndarray, count: int, end: int
) -> list[tuple[list[int], np.ndarray]]:
    """Each row's likeliest tokens and their probabilities, in falling order and without zeros."""
    rows, width = probabilities.shape
    # The lowest of `count` stretches' maxima bounds the top `count`, and is far cheaper to find.
    stretches = min(4 * count, width)
    maxima = np.maximum.reduceat(probabilities, np.arange(stretches) * (width // stretches), axis=1)
    floors = np.maximum(np.sort(maxima, axis=1)[:, -min(count, width)], np.finfo("float32").tiny)
    result = []
    for row in range(rows):
        tokens = np.flatnonzero(probabilities[row] >= floors[row])
        chances = probabilities[row, tokens].astype("float64")
        order = np.argsort(-chances, kind="stable")[:count]
        nothing_allowed = ([end], np.array([1e-30]))
        result.append((tokens[order].tolist(), chances[order]) if len(order) else nothing_allowed)
    return result
