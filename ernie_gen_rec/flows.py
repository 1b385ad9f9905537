"""Multi-flow attention (Fig. 2b and 2c): spans, and the placeholders of the generation flows.

The contextual flow is the row itself. A placeholder takes the position of the reply token that it
predicts, and reads the row up to that token, or up to its span. With the spans {a} {b c} {d}:

                      source  [CLS] a b c d   word flow   span flow
    source              1       .   . . . .   . . . . .   . . . . .
    [CLS]               1       1   . . . .   . . . . .   . . . . .
    a                   1       1   1 . . .   . . . . .   . . . . .
    b                   1       1   1 1 . .   . . . . .   . . . . .
    c                   1       1   1 1 1 .   . . . . .   . . . . .
    d                   1       1   1 1 1 1   . . . . .   . . . . .
    word flow  a        1       1   . . . .   1 . . . .   . . . . .
               b        1       1   1 . . .   . 1 . . .   . . . . .
               c        1       1   1 1 . .   . . 1 . .   . . . . .
               d        1       1   1 1 1 .   . . . 1 .   . . . . .
               [SEP]    1       1   1 1 1 1   . . . . 1   . . . . .
    span flow  a        1       1   . . . .   . . . . .   1 . . . .
               b        1       1   1 . . .   . . . . .   . 1 . . .
               c        1       1   1 . . .   . . . . .   . . 1 . .
               d        1       1   1 1 1 .   . . . . .   . . . 1 .
               [SEP]    1       1   1 1 1 1   . . . . .   . . . . 1
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from enum import IntEnum

import numpy as np

from dialogue_kit.nn.sequence import Inputs, Mask, Targets, recent_tokens, word_inputs
from ernie_gen_rec.inputs import Field, Row

Span = tuple[int, ...]

# The statistics are read from at most this many tokens, which bounds their memory.
MAX_COUNTED_TOKENS = 4_000_000
# One-sided significance at about 2.5%.
_MIN_T = 2.0


class Flow(IntEnum):
    WORD = 0
    SPAN = 1
    # The word flow over the user's turns, which is not in the paper.
    USER = 2


def add_flows(
    row: Row, span_starts: Mapping[int, np.ndarray] | None = None, noisy: np.ndarray | None = None
) -> Row:
    """Append the word flow of every reply, and the span flow of those in `span_starts`.

    noisy: the ids that the model reads, from `add_noise`. Labels stay clean.
    """
    vocabulary, mask, columns = row.vocabulary.base, row.mask, []
    for index, reply in enumerate(row.replies):
        labels = row.ids[reply.start + 1 :][: reply.length]
        if reply.complete:
            labels = np.append(labels, vocabulary.end)
        offsets = np.arange(len(labels))
        # How many of the reply's tokens each placeholder reads.
        seen = {Flow.WORD if reply.turn.is_bot else Flow.USER: offsets}
        if span_starts and index in span_starts:
            seen[Flow.SPAN] = np.append(span_starts[index], reply.length)[: len(labels)]
        for flow, counts in seen.items():
            parts = np.int64(flow), index, labels, 1 + offsets, reply.start + 1 + counts
            columns.append(np.stack(np.broadcast_arrays(*parts)))
    flows, replies, labels, offsets, until = np.concatenate(columns, axis=1)

    ids, starts, inputs = row.ids, row.starts[replies], row.inputs
    if noisy is not None:
        ids, inputs = noisy, Inputs(inputs | word_inputs(noisy, mask.segments, vocabulary))
    recent = recent_tokens(ids, starts + offsets, starts, until)
    added = placeholders(
        inputs.take(starts), offsets, vocabulary.embeddable(recent), vocabulary.mask
    )
    # The placeholders are one more segment, which reads the others and which nothing reads.
    reads = np.pad(mask.reads, (0, 1))
    reads[-1, :-1] = True
    return replace(
        row,
        ids=np.append(row.ids, added["words"]),
        inputs=Inputs.join([inputs, added]),
        mask=Mask(
            np.append(mask.segments, np.full(len(labels), len(mask.reads))),
            reads,
            np.append(mask.until, until),
            np.append(mask.turns, mask.turns[starts]),
        ),
        targets=Targets(labels, len(row) + np.arange(len(labels)), replies, recent),
        flows=flows,
    )


def placeholders(
    starts: Inputs, offsets: np.ndarray | int, recent: np.ndarray, mask_id: int
) -> Inputs:
    """[MASK], in the place of the tokens that come `offsets` after their replies' `starts`."""
    return starts.advance(offsets, np.insert(recent, 0, mask_id, axis=1), Field.MARK)


def add_noise(row: Row, rate: float, generator: np.random.Generator) -> np.ndarray:
    """The row's ids, with each token of a bot's reply replaced by a random one at `rate`."""
    hit = (generator.random(len(row)) < rate) & (row.inputs["fields"] == Field.BOT)
    hit[: row.source_length] = False
    return np.where(hit, generator.integers(len(row.vocabulary.base), size=len(row)), row.ids)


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


def span_starts(reply: Sequence[int], spans: Set[Span], entities: Set[Span]) -> np.ndarray:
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
