"""The pointer head: a mixture of writing a token from the vocabulary and copying one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dialogue_kit import runtime
from dialogue_kit.nn.kernels import Linear, gather
from dialogue_kit.nn.sequence import HIDDEN, MATCH_WINDOW, CopySource, pad, padded_grid

_MATCH_FEATURES = 5
_KEY_WIDTH = 128


class Sources(NamedTuple):
    """The `CopySource`s of some rows, padded to one length.

    ids: [rows, length]. keys: [rows, length, key_width].
    allowed and hints have an entry for each reply of those rows.
    """

    ids: np.ndarray
    keys: Tensor
    allowed: np.ndarray
    hints: np.ndarray

    @staticmethod
    def join(parts: Sequence["Sources"]) -> "Sources":
        ids, keys, allowed, hints = zip(*parts, strict=True)
        grid, _ = padded_grid([len(row) for some in ids for row in some])
        joined = gather(paddle.concat([some.reshape([-1, _KEY_WIDTH]) for some in keys]), grid)
        return Sources(pad(ids), joined, pad(allowed), pad(hints))


class Queries(NamedTuple):
    """The tokens to predict, `counts` for each row of the sources.

    states: [tokens, width]. replies: [tokens], indexes into the sources' replies.
    recent: [tokens, MATCH_WINDOW], the reply so far. hint_weights: an `Adapter`'s, if any.
    """

    counts: Sequence[int] | np.ndarray
    states: Tensor
    replies: np.ndarray
    recent: np.ndarray
    hint_weights: Tensor | None = None


def match_features(source_ids: np.ndarray, recent: np.ndarray) -> np.ndarray:
    """Whether copying each position would continue what the reply has been copying.

    source_ids: [1 or queries, length]. recent: [queries, MATCH_WINDOW], newest first.
    Returns [queries, 5, length]: the 1, 2, 3 or 5 tokens before the position are the reply's
    last ones, or the two before its neighbour are (as in 1974-8 said as 1974年8).
    """
    padding = np.full((len(source_ids), MATCH_WINDOW), -2)
    padded = np.concatenate([padding, source_ids], axis=1, dtype="int32")
    recent = recent.astype("int32")
    same = [
        padded[:, MATCH_WINDOW - 1 - back : -1 - back] == recent[:, back, None]
        for back in range(MATCH_WINDOW)
    ]
    two = same[0] & same[1]
    three = two & same[2]
    return np.stack([same[0], two, three, three & same[3] & same[4], same[1] & same[2]], axis=1)


class Pointer(nn.Layer):
    """P(w) = gate * P_vocabulary(w) + the weights of the source positions that hold w.

    With `sentinel`, the gate competes with the positions in one softmax, so a good match opens it.
    Without, it is a sigmoid of the state alone, as in Eq. 3 of Deng et al.
    With a `hint_count`, a position's score also weighs `match_features` and the source's hints.
    """

    def __init__(self, width: int, *, hint_count: int, sentinel: bool) -> None:
        super().__init__()
        self.sentinel = sentinel
        self.query, self.key = Linear(width, _KEY_WIDTH), Linear(width, _KEY_WIDTH)
        zero = nn.initializer.Constant(0.0)
        # Both sides start with about half the mass: the sentinel faces hundreds of positions.
        self.gate = Linear(width, 1, zero, nn.initializer.Constant(7.0 if sentinel else 0.0))
        # A match starts with a bonus, so whole names are copied from the first steps on.
        start = np.array([2] * _MATCH_FEATURES + [0] * hint_count, "float32")
        self.bonus = None
        if hint_count:
            self.bonus = Linear(width, len(start), zero, nn.initializer.Assign(start))

    def sources(self, sources: Sequence[CopySource], states: Tensor) -> Sources:
        """states: [rows * longest source, width], those of each source's tokens, padded."""
        keys = self.key(states) * _KEY_WIDTH**-0.5
        return Sources(
            pad([source.ids[None] for source in sources]),
            keys.reshape([len(sources), -1, _KEY_WIDTH]),
            pad([source.allowed for source in sources]),
            pad([source.hints for source in sources]),
        )

    def forward(self, queries: Queries, sources: Sources) -> tuple[Tensor, Tensor]:
        """The gate [tokens, 1] and the copy weights [tokens, length], which sum to one."""
        states, allowed = queries.states, sources.allowed[queries.replies]
        scores = self._scores(self.query(states), queries.counts, sources.keys).astype("float32")
        if self.bonus is not None:
            matches = match_features(_ids(queries, sources), queries.recent)
            hints = sources.hints[queries.replies]
            features = np.concatenate([matches, hints], axis=1, dtype="float32")
            weights = self.bonus(states)
            if queries.hint_weights is not None:
                weights = paddle.concat([weights, queries.hint_weights.astype(weights.dtype)], 1)
            bonus = paddle.matmul(weights.unsqueeze(1), paddle.to_tensor(features))
            scores = scores + bonus.squeeze(1).astype("float32")
        scores = scores + paddle.to_tensor(~allowed * HIDDEN)
        gate = self.gate(states).astype("float32")
        if self.sentinel:
            gate, weights = F.softmax(paddle.concat([gate, scores], axis=1)).split([1, -1], axis=1)
            return gate, weights
        can_copy = paddle.to_tensor(allowed.any(axis=1, keepdims=True).astype("float32"))
        copying = F.sigmoid(-gate) * can_copy
        return 1 - copying, copying * F.softmax(scores)

    def likelihood(
        self,
        queries: Queries,
        sources: Sources,
        labels: np.ndarray,
        written: Tensor,
        vocabulary_size: int,
    ) -> Tensor:
        """The mixture's probability [tokens] of each label.

        written: [tokens], the vocabulary side's probability of the label, or of [UNK] for a label
        outside the vocabulary. That counts only where the label cannot be copied.
        """
        gate, weights = self(queries, sources)
        holds_label = (_ids(queries, sources) == labels[:, None]) & sources.allowed[queries.replies]
        # A small probability would vanish in half precision.
        with paddle.amp.auto_cast(False):
            holders = paddle.to_tensor(holds_label.astype("float32"))
            copied = paddle.matmul(weights.unsqueeze(1), holders.unsqueeze(2)).flatten()
        writable = (labels < vocabulary_size) | ~holds_label.any(axis=1)
        return gate.flatten() * written * paddle.to_tensor(writable.astype("float32")) + copied

    def mix(
        self, written: np.ndarray | Tensor, queries: Queries, sources: Sources
    ) -> np.ndarray | Tensor:
        """The mixture, from the vocabulary side's `written`: [tokens, copy_vocabulary].

        An array, which must be contiguous, is changed in place. A tensor stays on its device.
        """
        gate, weights = self(queries, sources)
        # Paddle's softmax leaves a trace of weight on what is hidden.
        allowed = sources.allowed[queries.replies]
        ids = np.repeat(sources.ids, queries.counts, axis=0)
        if isinstance(written, Tensor):
            weights = weights * paddle.to_tensor(allowed.astype("float32"))
            places = paddle.to_tensor(ids)
            return paddle.put_along_axis(written * gate, places, weights, 1, "add", broadcast=False)
        written *= gate.numpy()
        ids += np.arange(len(ids))[:, None] * written.shape[1]
        np.add.at(written.reshape(-1), ids.ravel(), (weights.numpy() * allowed).ravel())
        return written

    @staticmethod
    def _scores(queries: Tensor, counts: Sequence[int] | np.ndarray, keys: Tensor) -> Tensor:
        """[tokens, length]: each query against the keys of its own row."""
        if len(counts) == 1:
            return paddle.matmul(queries, keys.squeeze(0), transpose_y=True)
        if not runtime.dense_form():
            # Padding costs a CPU more than a product for each row that still has queries.
            rows = np.flatnonzero(counts).tolist()
            parts = zip(rows, queries.split([int(counts[row]) for row in rows]), strict=True)
            return paddle.concat(
                [paddle.matmul(part, keys[row], transpose_y=True) for row, part in parts]
            )
        grid, cells = padded_grid(counts)
        scores = paddle.matmul(gather(queries, grid), keys, transpose_y=True)
        return gather(scores.reshape([grid.size, -1]), cells)


def _ids(queries: Queries, sources: Sources) -> np.ndarray:
    """[1 or tokens, length]: the ids of each query's source."""
    return sources.ids if len(sources.ids) == 1 else np.repeat(sources.ids, queries.counts, axis=0)
