"""A row: pieces laid end to end, as the arrays that the model reads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dialogue_kit.buckets import filled
from dialogue_kit.layers.attention import HIDDEN, Block
from dialogue_kit.layers.recency import recency_bias
from dialogue_kit.vocabulary import CopyVocabulary, Vocabulary
from pk_chat.pieces import Field, Piece, Slot

# With structure embeddings, a token also embeds this many tokens before it.
LOOK_BACK = 2
_BLOCK_QUERIES = 160


class Inputs(NamedTuple):
    """Each array has an entry for each token; `earlier` is [tokens, LOOK_BACK], newest first."""

    ids: np.ndarray
    earlier: np.ndarray
    positions: np.ndarray
    segments: np.ndarray
    roles: np.ndarray
    turns: np.ndarray
    fields: np.ndarray


class Reply(NamedTuple):
    """The pieces behind one reply.

    text: the start token and the tokens so far. labels: the token that follows each of them.
    source: what the pointer may copy, with its hints, [HINT_COUNT or 0, source tokens].
    posterior: the slot that has read the reply, and `rival` one that has read another.
    judge: the slot that has read all but the reply.
    """

    latent: Piece
    text: Piece
    labels: list[str]
    source: list[Piece]
    hints: np.ndarray
    posterior: Piece | None = None
    rival: Piece | None = None
    judge: Piece | None = None


class Verdict(NamedTuple):
    slot: Piece
    switches: bool


class CopySource(NamedTuple):
    """The tokens that any of a row's replies may copy; `allowed` and `hints` are by reply."""

    tokens: np.ndarray
    ids: np.ndarray
    allowed: np.ndarray
    hints: np.ndarray


class Row:
    """Late pieces come last. `ids` are in `vocabulary`, which has the row's own rare tokens."""

    def __init__(
        self,
        pieces: Sequence[Piece],
        vocabulary: Vocabulary,
        replies: Sequence[Reply] = (),
        verdicts: Sequence[Verdict] = (),
    ) -> None:
        self.pieces = sorted(pieces, key=lambda piece: (piece.late, bool(piece.reads)))
        self.replies, self.verdicts = replies, verdicts
        self.vocabulary = CopyVocabulary(vocabulary)
        sizes = [len(piece.tokens) for piece in self.pieces]
        self._numbers = {piece: number for number, piece in enumerate(self.pieces)}
        self._starts = np.cumsum([0, *sizes])
        self._owners = np.repeat(np.arange(len(sizes)), sizes)
        self._reads = np.eye(len(sizes), dtype=bool)
        for number, piece in enumerate(self.pieces):
            self._reads[number, [self._numbers[other] for other in piece.reads]] = True
        self.early = sum(len(piece.tokens) for piece in self.pieces if not piece.late)

        def each(attribute: str) -> np.ndarray:
            return np.repeat([int(getattr(piece, attribute)) for piece in self.pieces], sizes)

        tokens = (token for piece in self.pieces for token in piece.tokens)
        self.ids = np.array(self.vocabulary.encode(tokens))
        self.spoken_at, self._causal = each("spoken_at"), each("causal").astype(bool)
        positions = np.arange(len(self)) - self._starts[self._owners]
        known = vocabulary.embeddable(self.ids)
        back = np.arange(1, LOOK_BACK + 1)
        before = known[np.maximum(np.arange(len(self))[:, None] - back, 0)]
        self.inputs = Inputs(
            known,
            np.where(positions[:, None] >= back, before, vocabulary.pad),
            positions,
            each("is_reply"),
            each("role"),
            each("turn"),
            np.array([field for piece in self.pieces for field in piece.fields]),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def tokens_of(self, *pieces: Piece) -> np.ndarray:
        numbers = [self._numbers[piece] for piece in pieces]
        spans = [np.arange(*self._starts[number : number + 2]) for number in numbers]
        return np.concatenate([np.zeros(0, "int64"), *spans])

    def slots(self, *kinds: Slot) -> list[Piece]:
        return [piece for piece in self.pieces if piece.slot in kinds]

    def copy_source(self) -> CopySource:
        owns = [self.tokens_of(*reply.source) for reply in self.replies]
        # The first token keeps the source from being empty.
        tokens = np.unique(np.concatenate([[0], *owns]))
        # Two end tokens keep a match from running between pieces, whose order differs by row.
        is_mark = self.inputs.fields == Field.MARK
        tokens = tokens.repeat(1 + is_mark[tokens])
        ids = np.where(is_mark[tokens], self.vocabulary.base.end, self.ids[tokens])
        allowed = np.zeros((len(owns), len(tokens)), bool)
        hints = np.zeros((len(owns), len(self.replies[0].hints), len(tokens)), "float32")
        for index, (reply, own) in enumerate(zip(self.replies, owns, strict=True)):
            allowed[index, tokens.searchsorted(own)] = ~is_mark[own]
            hints[index][:, tokens.searchsorted(own)] = reply.hints
        return CopySource(tokens, ids, allowed, hints)

    def blocks(self, queries: np.ndarray, slopes: np.ndarray) -> Iterator[Block]:
        """Attention from some tokens, in rising order, to all that they read."""
        runs = np.split(queries, np.flatnonzero(np.diff(self._owners[queries])) + 1)
        # Pieces that read only themselves are kept apart, so that their blocks stay small.
        for reads_others in (False, True):
            some = [
                run
                for run in runs
                if len(run) and bool(self.pieces[self._owners[run[0]]].reads) == reads_others
            ]
            for group in filled(some, len, _BLOCK_QUERIES):
                part = np.concatenate(group)
                read = self._reads[np.unique(self._owners[part])].any(axis=0)
                keys = np.flatnonzero(read[self._owners])
                yield Block(part, keys, self.bias(part, keys, slopes * reads_others))

    def bias(self, queries: np.ndarray, keys: np.ndarray, slopes: np.ndarray) -> np.ndarray | None:
        """As `Block.bias`."""
        askers, owners = self._owners[queries], self._owners[keys]
        hidden = ~self._reads[askers][:, owners]
        if self._causal[queries].any():
            ahead = (askers[:, None] == owners) & (keys > queries[:, None])
            hidden |= ahead & self._causal[queries, None]
        if slopes.any():
            bias = recency_bias(self.spoken_at[queries], self.spoken_at[keys], slopes)
            return np.add(bias, hidden * HIDDEN, out=bias)
        return hidden[None] * HIDDEN if hidden.any() else None
