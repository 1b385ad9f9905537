"""The pointer head: a mixture of writing a token from the vocabulary and copying one."""

from typing import NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dialogue_kit.layers.attention import HIDDEN
from dialogue_kit.layers.dense import linear

# How many of a reply's last tokens are compared with the source.
MATCH_WINDOW = 5
_MATCH_FEATURES = 5
_KEY_WIDTH = 128


class Source(NamedTuple):
    """What some queries may copy from.

    ids: [length], in a `CopyVocabulary`.
    keys: [length, key_width], from `Pointer.keys`.
    allowed: [queries, length], True where a query may copy.
    hints: [queries, hint_count, length], whatever else the model knows of each position.
    scores: [queries, length], added to the pointer's own.
    """

    ids: np.ndarray
    keys: Tensor
    allowed: np.ndarray
    hints: np.ndarray
    scores: Tensor | None = None

    def seen_by(self, queries: np.ndarray) -> "Source":
        return Source(self.ids, self.keys, self.allowed[queries], self.hints[queries])


def match_features(source_ids: np.ndarray, recent: np.ndarray) -> np.ndarray:
    """Whether copying each position would continue what the reply has been copying.

    source_ids: [length]. recent: [queries, MATCH_WINDOW], newest first, -1 where there is none.
    Returns [queries, 5, length]: the 1, 2, 3 or 5 tokens before the position are the reply's
    last ones, or the two before its neighbour are (as in 1974-8 said as 1974年8).
    """
    padded = np.concatenate([np.full(MATCH_WINDOW, -2), source_ids]).astype("int32")
    recent = recent.astype("int32")
    same = [
        padded[MATCH_WINDOW - 1 - back : -1 - back] == recent[:, back, None]
        for back in range(MATCH_WINDOW)
    ]
    two = same[0] & same[1]
    three = two & same[2]
    return np.stack([same[0], two, three, three & same[3] & same[4], same[1] & same[2]], axis=1)


class Pointer(nn.Layer):
    """P(w) = gate * P_vocabulary(w) + the weights of the source positions that hold w.

    With `sentinel`, the gate competes with the positions in one softmax, so a good match opens it.
    Without, it is a sigmoid of the state alone, as in Eq. 3 of Deng et al.
    With `bonuses`, a position's score also weighs `match_features` and the source's hints.
    """

    def __init__(
        self, width: int, *, hint_count: int, sentinel: bool, bonuses: bool = True
    ) -> None:
        super().__init__()
        self.sentinel = sentinel
        self.query = nn.Linear(width, _KEY_WIDTH)
        self.key = nn.Linear(width, _KEY_WIDTH)
        zero = nn.initializer.Constant(0.0)
        # Both sides start with about half the mass: the sentinel faces hundreds of positions.
        self.gate = nn.Linear(width, 1, zero, nn.initializer.Constant(7.0 if sentinel else 0.0))
        # A match starts with a bonus, so whole names are copied from the first steps on.
        start = nn.initializer.Assign(np.array([2] * _MATCH_FEATURES + [0] * hint_count, "float32"))
        self.bonus = (
            nn.Linear(width, _MATCH_FEATURES + hint_count, zero, start) if bonuses else None
        )

    def keys(self, states: Tensor) -> Tensor:
        return linear(states, self.key) * _KEY_WIDTH**-0.5

    def forward(self, states: Tensor, recent: np.ndarray, source: Source) -> tuple[Tensor, Tensor]:
        """The gate [queries, 1] and the copy weights [queries, length], which sum to one."""
        scores = paddle.matmul(linear(states, self.query), source.keys, transpose_y=True)
        if self.bonus is not None:
            features = np.concatenate(
                [match_features(source.ids, recent), source.hints], axis=1, dtype="float32"
            )
            bonus = paddle.bmm(linear(states, self.bonus).unsqueeze(1), paddle.to_tensor(features))
            scores = scores + bonus.squeeze(1)
        if source.scores is not None:
            scores = scores + source.scores
        scores = scores + paddle.to_tensor(~source.allowed * HIDDEN)
        gate = linear(states, self.gate).astype(scores.dtype)
        if self.sentinel:
            gate, weights = F.softmax(paddle.concat([gate, scores], axis=1)).split([1, -1], axis=1)
            return gate, weights
        can_copy = paddle.to_tensor(source.allowed.any(axis=1, keepdims=True).astype("float32"))
        copying = F.sigmoid(-gate) * can_copy
        return 1 - copying, copying * F.softmax(scores)

    def label_probabilities(
        self,
        states: Tensor,
        recent: np.ndarray,
        source: Source,
        labels: np.ndarray,
        written: Tensor,
        vocabulary_size: int,
    ) -> Tensor:
        """The mixture's probability [queries] of each label.

        written: [queries], the vocabulary side's probability of the label, or of [UNK] for a label
        outside the vocabulary. That counts only where the label cannot be copied.
        """
        gate, weights = self(states, recent, source)
        holds_label = (source.ids == labels[:, None]) & source.allowed
        copied = paddle.bmm(
            weights.unsqueeze(1), paddle.to_tensor(holds_label.astype("float32")).unsqueeze(2)
        )
        writable = (labels < vocabulary_size) | ~holds_label.any(axis=1)
        return (
            gate.flatten() * written * paddle.to_tensor(writable.astype("float32"))
            + copied.flatten()
        )

    def mix_into(
        self, probabilities: np.ndarray, states: Tensor, recent: np.ndarray, source: Source
    ) -> None:
        """Make the vocabulary side's `probabilities` [queries, copy_vocabulary] the mixture."""
        gate, weights = self(states, recent, source)
        order = np.argsort(source.ids, kind="stable")
        ids, starts = np.unique(source.ids[order], return_index=True)
        probabilities *= gate.numpy()
        allowed_weights = weights.numpy() * source.allowed
        probabilities[:, ids] += np.add.reduceat(allowed_weights[:, order], starts, axis=1)
