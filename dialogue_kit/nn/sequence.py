"""A model's input: tokens in segments, and who may attend to whom."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, TypeVar

import numpy as np

from dialogue_kit.vocabulary import CopyVocabulary, Vocabulary

T = TypeVar("T")

# Added to the score of a key that may not be read. It fits in float16.
HIDDEN = np.float32(-1e4)
# The turn of a token that nobody spoke: a fact, a goal.
NO_TURN = -1
# The field of [CLS], [SEP] and [MASK], which are never copied.
MARK = 0
# With structure embeddings, a token also embeds this many tokens before it.
LOOK_BACK = 2
# The pointer compares this many of a reply's last tokens with the source.
MATCH_WINDOW = 5
# To the recency bias, the background is this many turns away.
_BACKGROUND_DISTANCE = 3


@dataclass(eq=False)
class Segment:
    """A fact, a goal or a turn. `fields` says what each token is, such as a subject's."""

    tokens: list[str]
    fields: Sequence[int]
    # The row that all its tokens take in each further embedding table, such as `types`.
    embeddings: dict[str, int] = field(default_factory=dict)
    turn: int = NO_TURN
    causal: bool = False

    def head(self, count: int) -> Self:
        return replace(self, tokens=self.tokens[:count], fields=self.fields[:count])

    def tail(self, count: int) -> Self:
        start = max(0, len(self.tokens) - count)
        return replace(self, tokens=self.tokens[start:], fields=self.fields[start:])


class Mask(NamedTuple):
    """Token q reads itself, and each token k < until[q] in a segment that its own segment reads.

    For two facts that read only themselves, and a causal reply that reads both:

                 a a b b r r r
        fact a   1 1 . . . . .      segments = 0 0 1 1 2 2 2
                 1 1 . . . . .      until    = 7 7 7 7 5 6 7
        fact b   . . 1 1 . . .      reads    = 1 . .
                 . . 1 1 . . .                 . 1 .
        reply    1 1 1 1 1 . .                 1 1 1
                 1 1 1 1 1 1 .
                 1 1 1 1 1 1 1

    `turns` has each token's turn, for the recency bias.
    """

    segments: np.ndarray
    reads: np.ndarray
    until: np.ndarray
    turns: np.ndarray

    def allowed(self, queries: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """[queries, keys], True where attention is allowed."""
        reads = self.reads[self.segments[queries]].take(self.segments[keys], axis=1)
        return (reads & (keys < self.until[queries, None])) | (keys == queries[:, None])

    def keys_of(self, queries: np.ndarray) -> np.ndarray:
        """The tokens that `queries` may need, in order."""
        needed = self.reads[np.unique(self.segments[queries])].any(axis=0)[self.segments]
        needed[self.until[queries].max() :] = False
        needed[queries] = True
        return np.flatnonzero(needed)

    def distances(self, queries: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """[queries, keys], in turns. The background is no nearer to one key than to another."""
        turns, which = np.unique(self.turns[queries], return_inverse=True)
        spoken = self.turns[keys]
        apart = np.where(spoken == NO_TURN, _BACKGROUND_DISTANCE, np.abs(turns[:, None] - spoken))
        apart[turns == NO_TURN] = 0
        return apart.astype("float32")[which]

    def bias(self, queries: np.ndarray, keys: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """[1 or heads, queries, keys], to add to the scores. slopes: each head's, for a turn."""
        hidden = ~self.allowed(queries, keys) * HIDDEN
        if slopes.any() and (self.turns[queries] != NO_TURN).any():
            recency = -slopes[:, None, None] * self.distances(queries, keys)
            return np.add(recency, hidden, out=recency)
        return hidden[None]


class Inputs(dict[str, np.ndarray]):
    """Each token's row in each embedding table. `earlier` is [tokens, LOOK_BACK], newest first."""

    @classmethod
    def join(cls, parts: Sequence["Inputs"]) -> "Inputs":
        return cls({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})

    def take(self, tokens: np.ndarray | slice) -> "Inputs":
        return Inputs({name: ids[tokens] for name, ids in self.items()})

    def advance(self, offsets: np.ndarray | int, words: np.ndarray, field: int) -> "Inputs":
        """From replies' start tokens, the tokens `offsets` further on.

        words: [tokens, 1 + LOOK_BACK or more], each token's own word and then those before it.
        """
        return Inputs(
            self,
            words=words[:, 0],
            earlier=words[:, 1 : 1 + LOOK_BACK],
            positions=self["positions"] + offsets,
            fields=np.full(len(words), field),
        )


class CopySource(NamedTuple):
    """What the pointer may copy into a row's replies.

    tokens, ids: [length], indexes into the row, and ids in its vocabulary.
    allowed: [replies, length]. hints: [replies, hint_count, length], features of each position.
    """

    tokens: np.ndarray
    ids: np.ndarray
    allowed: np.ndarray
    hints: np.ndarray


class Targets(NamedTuple):
    """For each label: the token whose final state predicts it, its reply, and `recent_tokens`."""

    labels: np.ndarray
    tokens: np.ndarray
    replies: np.ndarray
    recent: np.ndarray


_NONE = np.zeros(0, "int64")
NO_TARGETS = Targets(_NONE, _NONE, _NONE, _NONE.reshape(0, MATCH_WINDOW))


@dataclass(kw_only=True)
class Row:
    """One sequence. `ids` are in `vocabulary`, which has the row's own rare tokens."""

    vocabulary: CopyVocabulary
    ids: np.ndarray
    inputs: Inputs
    mask: Mask
    # The start token of each reply that the row trains or asks for.
    starts: np.ndarray
    targets: Targets = NO_TARGETS
    source: CopySource | None = None

    def __len__(self) -> int:
        return len(self.ids)


def lay_out(
    segments: Sequence[Segment],
    reads: np.ndarray,
    replies: Sequence[Segment],
    vocabulary: Vocabulary,
) -> Row:
    """Segments end to end, with positions that restart in each. `reads` is as in `Mask`."""
    sizes = np.array([len(segment.tokens) for segment in segments])
    firsts, owners = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes)
    indexes = np.arange(len(owners))

    def spread(values: Iterable[int]) -> np.ndarray:
        return np.fromiter(values, "int64")[owners]

    extended = CopyVocabulary(vocabulary)
    ids = np.array(extended.encode(token for segment in segments for token in segment.tokens))
    inputs = Inputs(
        word_inputs(ids, owners, vocabulary),
        positions=indexes - firsts[owners],
        fields=np.array([field for segment in segments for field in segment.fields], "int64"),
    )
    for table in {table for segment in segments for table in segment.embeddings}:
        inputs[table] = spread(segment.embeddings.get(table, 0) for segment in segments)
    until = np.where(spread(segment.causal for segment in segments), indexes + 1, len(ids))
    return Row(
        vocabulary=extended,
        ids=ids,
        inputs=inputs,
        mask=Mask(owners, reads, until, spread(segment.turn for segment in segments)),
        starts=firsts[[segments.index(reply) for reply in replies]],
    )


def word_inputs(ids: np.ndarray, segments: np.ndarray, vocabulary: Vocabulary) -> Inputs:
    """Each token's word, and the words before it in its segment."""
    indexes = np.arange(len(ids))
    earlier = recent_tokens(ids, indexes, segments.searchsorted(segments), indexes)[:, :LOOK_BACK]
    return Inputs(words=vocabulary.embeddable(ids), earlier=vocabulary.embeddable(earlier))


def recent_tokens(
    ids: np.ndarray, places: np.ndarray, starts: np.ndarray, until: np.ndarray
) -> np.ndarray:
    """[places, MATCH_WINDOW]: the ids before each, newest first; -1 outside `starts` to `until`."""
    indexes = places[:, None] - 1 - np.arange(MATCH_WINDOW)
    seen = (indexes >= starts[:, None]) & (indexes < until[:, None])
    return np.where(seen, ids.take(indexes, mode="clip"), -1)


def pack(
    items: Iterable[T], size: Callable[[T], float], capacity: float, *, padded: bool = False
) -> Iterator[list[T]]:
    """Runs of items whose sizes add up to at most `capacity`. A larger item stands alone.

    padded: whether each counts as the largest of its run.
    """
    bucket: list[T] = []
    used = largest = 0.0
    for item in items:
        own = size(item)
        needed = max(largest, own) * (len(bucket) + 1) if padded else used + own
        if bucket and needed > capacity:
            yield bucket
            bucket, used, largest = [], 0, 0
        bucket.append(item)
        used, largest = used + own, max(largest, own)
    if bucket:
        yield bucket


def pad(arrays: Sequence[np.ndarray], fill: float = 0) -> np.ndarray:
    """Concatenate arrays whose last axes differ in length."""
    if len(arrays) == 1:
        return arrays[0]
    width, same = max(array.shape[-1] for array in arrays), [(0, 0)] * (arrays[0].ndim - 1)
    return np.concatenate(
        [np.pad(one, [*same, (0, width - one.shape[-1])], constant_values=fill) for one in arrays]
    )


def padded_grid(counts: Sequence[int] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Items that lie end to end, `counts` to a row, as a padded grid.

    Returns the grid [rows, longest] of indexes, in which padding repeats some item, and each
    item's own cell in the flattened grid.
    """
    counts = np.asarray(counts)
    ends, columns = counts.cumsum()[:, None], np.arange(counts.max())
    grid = np.minimum(ends - counts[:, None] + columns, np.maximum(ends - 1, 0))
    return grid, np.flatnonzero(columns < counts[:, None])
