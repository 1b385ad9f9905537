"""Beam search and sampling, for any model that supplies a step, and the vote among replies."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

_TINY = np.finfo("float32").tiny
_TOKEN_SETS = 256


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
    # By prompt: a limit on its tokens, where that may be lower than `max_tokens`.
    limits: Sequence[int] | None = None
    # By prompt: tokens that may end a reply so far, and the one that must then follow.
    forced: Mapping[int, Mapping[tuple[int, ...], int]] | None = None


class Hypothesis(NamedTuple):
    """`tokens` ends with the end token once finished. `draws` is how many samples drew it."""

    tokens: tuple[int, ...] = ()
    log_probability: float = 0.0
    draws: int = 1
    parent: int = 0
    # Left unfinished because the vote was settled without it.
    abandoned: bool = False

    def score(self, length_penalty: float) -> float:
        return _score(self.log_probability, len(self.tokens), length_penalty)


def _score(log_probability: Any, length: Any, length_penalty: float) -> Any:
    return log_probability / ((5 + length) / 6) ** length_penalty


class _Pool(NamedTuple):
    """Hypotheses as columns, in their prompts' order. tokens: [hypotheses, steps], padded."""

    prompts: np.ndarray
    tokens: np.ndarray
    lengths: np.ndarray
    log_probabilities: np.ndarray
    draws: np.ndarray
    parents: np.ndarray
    abandoned: np.ndarray
    ended: np.ndarray

    def take(self, index: np.ndarray) -> "_Pool":
        return _Pool(*(column[index] for column in self))


# From the live hypotheses and the log-probabilities [hypotheses, options] of their likeliest next
# tokens: how many draws follow each option.
_Branch = Callable[[_Pool, np.ndarray], np.ndarray]
# The hypotheses that stay in the search, in their prompts' order.
_Prune = Callable[[_Pool], _Pool]


def beam_search(decoder: Decoder, rules: Rules, *, beams: int) -> list[list[Hypothesis]]:
    """Each prompt's hypotheses, best first. A finished one keeps its place until it is beaten."""

    def branch(_: _Pool, logs: np.ndarray) -> np.ndarray:
        return np.isfinite(logs).astype("int64")

    def prune(pool: _Pool) -> _Pool:
        scores = _score(pool.log_probabilities, pool.lengths, rules.length_penalty)
        order = np.lexsort((-scores, pool.prompts))
        return pool.take(order[_ranks(pool.prompts[order]) < beams])

    return _search(decoder, rules, branch, prune, options=beams, draws=1)


def sample(
    decoder: Decoder,
    rules: Rules,
    *,
    samples: int | Sequence[int],
    top_k: int,
    temperature: float,
    seeds: Sequence[int],
    stragglers: float = 0.0,
) -> list[list[Hypothesis]]:
    """Each prompt's distinct samples, best first. Samples that agree so far are decoded once.

    samples: how many, for all prompts or for each.
    seeds: one for each prompt, so that its samples do not depend on the rest of the batch.
    stragglers: once only this share of a prompt's samples go on, they are abandoned.
    """
    generators = [np.random.default_rng(seed) for seed in seeds]

    def branch(live: _Pool, logs: np.ndarray) -> np.ndarray:
        owners = np.repeat(np.arange(len(logs)), live.draws)
        counts = np.bincount(live.prompts[owners]).tolist()
        uniform = np.concatenate([generators[at].random(n) for at, n in enumerate(counts) if n])
        cumulative = np.exp((logs - logs[:, :1]) / temperature).cumsum(axis=1)[owners]
        choices = (cumulative < uniform[:, None] * cumulative[:, -1:]).sum(axis=1)
        cells = owners * logs.shape[1] + choices
        return np.bincount(cells, minlength=logs.size).reshape(logs.shape)

    def prune(pool: _Pool) -> _Pool:
        unfinished = np.bincount(pool.prompts, pool.draws * ~pool.ended)
        is_settled = (unfinished <= stragglers * np.bincount(pool.prompts, pool.draws))[
            pool.prompts
        ]
        abandoned = pool.abandoned | (is_settled & ~pool.ended)
        pool = pool._replace(abandoned=abandoned, ended=pool.ended | is_settled)
        return pool.take(np.argsort(pool.prompts, kind="stable"))

    return _search(decoder, rules, branch, prune, options=top_k, draws=samples)


def _search(
    decoder: Decoder,
    rules: Rules,
    branch: _Branch,
    prune: _Prune,
    *,
    options: int,
    draws: int | Sequence[int],
) -> list[list[Hypothesis]]:
    counts = np.broadcast_to(draws, decoder.prompt_count)
    prompts = np.flatnonzero(counts)
    limits = np.broadcast_to(rules.limits or rules.max_tokens, len(counts))
    zeros, no = np.zeros(len(prompts), "int64"), np.zeros(len(prompts), bool)
    empty = np.zeros((len(prompts), 0), "int64")
    pool = _Pool(prompts, empty, zeros, zeros * 0.0, counts[prompts], prompts, no, no)
    for step in range(rules.max_tokens):
        if pool.ended.all():
            break
        live, done = pool.take(~pool.ended), pool.take(pool.ended)
        fed = live.tokens[:, -1] if step else np.full(len(prompts), rules.start)
        tokens, logs = _options(decoder.step(live.parents, fed), live, rules, options)
        followers = branch(live, logs)
        parents, _ = chosen = followers.nonzero()
        grown = _Pool(
            live.prompts[parents],
            np.column_stack([live.tokens[parents], tokens[chosen]]),
            live.lengths[parents] + 1,
            live.log_probabilities[parents] + logs[chosen],
            followers[chosen],
            parents,
            live.abandoned[parents],
            (tokens[chosen] == rules.end) | (limits[live.prompts[parents]] <= step + 1),
        )
        done = done._replace(tokens=np.column_stack([done.tokens, done.lengths * 0]))
        pool = prune(_Pool(*map(np.concatenate, zip(done, grown, strict=True))))

    found: list[list[Hypothesis]] = [[] for _ in counts]
    for prompt, ids, length, *rest, _ in zip(*(column.tolist() for column in pool), strict=True):
        found[prompt].append(Hypothesis(tuple(ids[:length]), *rest))
    return [sorted(some, key=lambda one: -one.score(rules.length_penalty)) for some in found]


def _options(
    probabilities: Any, live: _Pool, rules: Rules, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """[hypotheses, count]: the likeliest tokens that the rules allow, and their logs, or -inf."""
    if len(rules.banned):
        probabilities[:, np.array(rules.banned)] = 0
    if len((blocked := _blocked(live.tokens, rules))[0]):
        probabilities[blocked] = 0
    tokens, chances = _likeliest(probabilities, min(count, probabilities.shape[1]))
    logs = np.full(chances.shape, -np.inf)
    np.log(chances.astype("float64"), out=logs, where=chances >= _TINY)
    stuck = chances[:, 0] < _TINY
    tokens[stuck, 0], logs[stuck, 0] = rules.end, np.log(1e-30)

    forced = rules.forced or {}
    for prompt in forced.keys() & set(live.prompts.tolist()):
        own = np.flatnonzero(live.prompts == prompt)
        for ending, token in forced[prompt].items():
            if len(ending) <= live.tokens.shape[1]:
                rows = own[(live.tokens[own, -len(ending) :] == ending).all(axis=1)]
                tokens[rows, 0], logs[rows, 0], logs[rows, 1:] = token, 0, -np.inf
    return tokens, logs


def _blocked(tokens: np.ndarray, rules: Rules) -> tuple[np.ndarray, np.ndarray]:
    """Rows, each with a token that would leave its reply empty or repeat one of its n-grams."""
    count, length = tokens.shape
    if not length:
        return np.arange(count), np.full(count, rules.end)
    order = rules.no_repeat_ngram
    if not 0 < order <= length:
        return np.arange(0), np.arange(0)
    grams = np.lib.stride_tricks.sliding_window_view(tokens, order, axis=1)
    rows, places = (grams[..., :-1] == grams[:, -1:, 1:]).all(axis=2).nonzero()
    return rows, grams[rows, places, -1]


def _likeliest(probabilities: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    """[rows, count]: each row's likeliest tokens and their probabilities, in falling order."""
    if not isinstance(probabilities, np.ndarray):
        chances, tokens = probabilities.topk(count)
        return tokens.numpy(), chances.numpy()
    # The maxima of disjoint sets of tokens bound the top `count` from below, and are cheap to find.
    # The sets interleave, since common tokens lie together.
    height, width = probabilities.shape
    sets = min(max(4 * count, _TOKEN_SETS), width)
    maxima = probabilities[:, : width - width % sets].reshape(height, -1, sets).max(axis=1)
    floors = np.maximum(np.sort(maxima, axis=1)[:, -count, None], _TINY)
    rows, ids = np.divmod(np.flatnonzero(probabilities >= floors), width)
    places = _ranks(rows)
    tokens = np.zeros((height, places.max(initial=count - 1) + 1), "int64")
    chances = np.zeros(tokens.shape, probabilities.dtype)
    tokens[rows, places], chances[rows, places] = ids, probabilities[rows, ids]
    top = np.arange(height)[:, None], np.argsort(-chances, axis=1, kind="stable")[:, :count]
    return tokens[top], chances[top]


def _ranks(groups: np.ndarray) -> np.ndarray:
    """Each item's place within its group. groups: sorted."""
    sizes = np.bincount(groups)
    return np.arange(len(groups)) - (sizes.cumsum() - sizes)[groups]


class Candidate(NamedTuple):
    text: str
    score: float
    # How many samples gave this text.
    votes: int = 1
    # The model's loss on its own text, in nats a token.
    surprise: float = 0.0
    # False if it reached the limit on its length.
    finished: bool = True
    # It ranks last and has no vote, since its end is missing.
    abandoned: bool = False


def mutual_f1(candidates: Sequence[Candidate]) -> np.ndarray:
    """Each candidate's mean character F1 against all the others."""
    texts = ["".join(candidate.text.split()) for candidate in candidates]
    # With a column for each character's first use, its second and so on, overlap is a product.
    columns: dict[tuple[str, int], int] = {}
    held = [
        [
            columns.setdefault((character, use), len(columns))
            for character, count in Counter(text).items()
            for use in range(count)
        ]
        for text in texts
    ]
    lengths = np.array([len(text) for text in texts], "int64")
    votes = np.array([candidate.votes for candidate in candidates], "int64")
    # Voters of one length share a denominator, so they are added up and time stays linear.
    distinct, which = np.unique(lengths, return_inverse=True)
    tallies = np.zeros((len(columns), len(distinct)))
    for own, length, count in zip(held, which, votes, strict=True):
        tallies[own, length] += count
    shared = np.array([tallies[own].sum(axis=0) for own in held]).reshape(len(held), len(distinct))
    total = (2 * shared / np.maximum(lengths[:, None] + distinct, 1)).sum(axis=1)
    return (total - (lengths > 0)) / max(votes.sum() - 1, 1)


def rank_by_vote(candidates: Sequence[Candidate]) -> list[str]:
    """By mutual F1 (Lin et al., 3.2). Two candidates always tie, so the score breaks ties."""
    voters = [one._replace(votes=0) if one.abandoned else one for one in candidates]
    agreement = mutual_f1(voters).round(9)
    order = sorted(range(len(candidates)), key=lambda i: (-agreement[i], -candidates[i].score))
    order.sort(key=lambda index: candidates[index].abandoned)
    return [candidates[index].text for index in order]
