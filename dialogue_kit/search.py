"""Beam search and sampling, for any model that supplies a step, and the vote among replies."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np


class Decoder(Protocol):
    prompt_count: int

    def step(self, parents: np.ndarray, tokens: np.ndarray) -> Any:
        """Extend hypothesis `parents[i]` of the last step by `tokens[i]`.

        At the first step the parents are the prompts. Hypotheses stay in their prompts' order.
        Returns each one's next-token probabilities, [hypotheses, vocabulary], free to be changed:
        an array, or a tensor, of which only the likeliest leave its device.
        """


@dataclass(frozen=True, kw_only=True)
class Rules:
    start: int
    end: int
    max_tokens: int
    banned: Sequence[int] = ()
    no_repeat_ngram: int = 0
    length_penalty: float = 0.0
    # By prompt: tokens that may end a reply so far, and the one that must then follow.
    forced: Mapping[int, Mapping[tuple[int, ...], int]] | None = None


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
        if len(rules.banned):
            probabilities[:, np.array(rules.banned)] = 0
        blocked = [(i, t) for i, (_, one) in enumerate(live) for t in _blocked(one.tokens, rules)]
        if blocked:
            probabilities[tuple(np.array(blocked).T)] = 0
        choices: dict[int, list[_Options]] = {}
        for index, (tokens, chances) in enumerate(_likeliest(probabilities, options, rules.end)):
            prompt, one = live[index]
            for ending, token in (rules.forced or {}).get(prompt, {}).items():
                if one.tokens[-len(ending) :] == ending:
                    tokens, chances = [token], np.ones(1)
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


def _likeliest(probabilities: Any, count: int, end: int) -> list[tuple[list[int], np.ndarray]]:
    """Each row's likeliest tokens and their probabilities, in falling order and without zeros."""
    width, tiny = probabilities.shape[1], np.finfo("float32").tiny
    count = min(count, width)
    if isinstance(probabilities, np.ndarray):
        # The maxima of some stretches bound the top `count` from below, and are cheap to find.
        stretches = min(4 * count, width)
        starts = np.arange(stretches) * (width // stretches)
        floors = np.sort(np.maximum.reduceat(probabilities, starts, axis=1), axis=1)[:, -count]
        above = map(np.flatnonzero, probabilities >= np.maximum(floors, tiny)[:, None])
        shortlists = [
            (tokens, row[tokens]) for tokens, row in zip(above, probabilities, strict=True)
        ]
    else:
        top = zip(*(part.numpy() for part in probabilities.topk(count)), strict=True)
        shortlists = [(tokens[row >= tiny], row[row >= tiny]) for row, tokens in top]
    result = []
    for tokens, chances in shortlists:
        order = np.argsort(-chances, kind="stable")[:count]
        if len(order):
            result.append((tokens[order].tolist(), chances[order].astype("float64")))
        else:
            result.append(([end], np.array([1e-30])))
    return result


class Candidate(NamedTuple):
    text: str
    score: float
    # How many samples gave this text.
    votes: int = 1
    # The model's loss on its own text, in nats a token.
    surprise: float = 0.0
    # False if it reached the limit on its length.
    finished: bool = True


def mutual_f1(candidates: Sequence[Candidate]) -> np.ndarray:
    """Each candidate's mean character F1 against all the others."""
    counters = [Counter("".join(candidate.text.split())) for candidate in candidates]
    alphabet = sorted(set().union(*counters))
    counts = np.array([[counter[character] for character in alphabet] for counter in counters])
    shared = np.array([np.minimum(one, counts).sum(axis=1) for one in counts])
    lengths = counts.sum(axis=1)
    f1 = 2 * shared / np.maximum(lengths[:, None] + lengths, 1)
    votes = np.array([candidate.votes for candidate in candidates])
    return (f1 @ votes - f1.diagonal()) / max(votes.sum() - 1, 1)


def rank_by_vote(candidates: Sequence[Candidate]) -> list[str]:
    """By mutual F1 (Lin et al., 3.2). Two candidates always tie, so the score breaks ties."""
    agreement = mutual_f1(candidates).round(9)
    order = sorted(range(len(candidates)), key=lambda i: (-agreement[i], -candidates[i].score))
    return [candidates[index].text for index in order]
