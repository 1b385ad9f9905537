"""The span vocabulary, and cutting a reply into spans."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

Span = tuple[int, ...]

# The statistics are read from at most this many tokens, which bounds their memory.
MAX_COUNTED_TOKENS = 4_000_000
# One-sided significance at about 2.5%.
_MIN_T = 2.0


def frequent_spans(texts: Iterable[Sequence[int]], *, bigrams: int, trigrams: int) -> set[Span]:
    """The n-grams most above chance by a t-test, as ERNIE-GEN chooses them."""
    separated = (token for text in texts for token in (*text, -1))
    tokens = np.fromiter(itertools.islice(separated, MAX_COUNTED_TOKENS), "int64")
    real = tokens[tokens >= 0]
    unigram = np.bincount(real) / max(len(real), 1)
    spans: set[Span] = set()
    for order, limit in ((2, bigrams), (3, trigrams)):
        if len(real) < order:
            continue
        grams = np.lib.stride_tricks.sliding_window_view(tokens, order)
        grams = grams[(grams >= 0).all(axis=1)]
        shape = (len(unigram),) * order
        codes, counts = np.unique(np.ravel_multi_index(tuple(grams.T), shape), return_counts=True)
        distinct = np.stack(np.unravel_index(codes, shape), axis=1)
        observed = counts / max(len(grams), 1)
        deviation = np.sqrt(observed * (1 - observed) / max(len(grams), 1))
        t = (observed - unigram[distinct].prod(axis=1)) / np.maximum(deviation, 1e-12)
        best = np.argsort(-t, kind="stable")[:limit]
        spans.update(map(tuple, distinct[best[t[best] > _MIN_T]].tolist()))
    return spans


def span_starts(reply: Sequence[int], spans: set[Span], entities: set[Span]) -> np.ndarray:
    """For each token, the index at which its span begins.

    Entities, longest first, stay whole. The rest is cut from the left: trigram, bigram or token.
    """
    tokens = tuple(reply)
    starts = np.full(len(tokens), -1)
    for length in sorted({len(entity) for entity in entities if len(entity) > 1}, reverse=True):
        for start in range(len(tokens) - length + 1):
            if (
                tokens[start : start + length] in entities
                and (starts[start : start + length] < 0).all()
            ):
                starts[start : start + length] = start
    for start in range(len(tokens)):
        for length in (3, 2, 1):
            piece = slice(start, start + length)
            if (length == 1 or tokens[piece] in spans) and (starts[piece] < 0).all():
                starts[piece] = start
    return starts
