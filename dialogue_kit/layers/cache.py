"""Attention while decoding. The hypotheses that continue a source share one copy of its cache."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dialogue_kit.layers.attention import HIDDEN, head_major


class Share(NamedTuple):
    """A run of hypotheses that read the same source."""

    source: int
    hypotheses: slice


class Cache:
    """Every layer's keys and values: the sources', and those of each hypothesis's own tokens.

    Own tokens are kept in lanes, one for each share, head and hypothesis in that order. Gathering
    rows by index is several times faster on a CPU than transposing them.
    """

    def __init__(self, sources: Sequence[Sequence[tuple[Tensor, Tensor]]], heads: int) -> None:
        """sources: for each source and layer, keys and values of shape [length, width]."""
        self.heads = heads
        self.sources = [[(self._by_head(k), self._by_head(v)) for k, v in one] for one in sources]
        # By layer, keys and values: [lanes, tokens, head_width].
        self._own: dict[int, list[Tensor]] = {}
        self._tokens = self._remembered = 0
        self._lane_of = np.zeros((0, heads), "int64")

    def begin_step(self, parents: np.ndarray, shares: Sequence[Share], new_tokens: int) -> None:
        """Each hypothesis feeds `new_tokens`, and only the first is remembered by the next step."""
        hypotheses = np.arange(len(parents))
        lanes = np.concatenate(
            [head_major(hypotheses[share.hypotheses], self.heads) for share in shares]
        )
        self._hypothesis, self._head = np.divmod(lanes, self.heads)
        self._shares = shares
        self._sizes = [self.heads * len(hypotheses[share.hypotheses]) for share in shares]
        self._queries: dict[int, tuple[Tensor, ...]] = {}

        # Indexes into the last step's lanes followed by this step's new rows.
        rows = self._lane_of.size * self._tokens + self._rows(new_tokens)
        if self._remembered:
            inherited = self._lane_of[parents[self._hypothesis], self._head, None] * self._tokens
            rows = np.column_stack([inherited + np.arange(self._remembered), rows])
        self._own_rows = paddle.to_tensor(rows)
        self._lane_of = np.argsort(lanes).reshape(-1, self.heads)
        self._tokens, self._remembered = rows.shape[1], self._remembered + 1

    def attend(
        self,
        queries: Tensor,
        keys: Tensor,
        values: Tensor,
        *,
        layer: int,
        biases: Sequence[Tensor | None],
    ) -> Tensor:
        """A new token reads its source, the remembered tokens, and the new ones up to itself.

        keys, values: [hypotheses * new_tokens, width].
        queries: the same, scaled, or only those of each hypothesis's last `asking` tokens.
        biases: for each share, [heads, its hypotheses * asking, source length] as in `Block`.
        """
        width = keys.shape[1]
        flat = [-1, width // self.heads]
        own = [keys.reshape(flat), values.reshape(flat)]
        if layer in self._own:
            own = [
                paddle.concat([old.reshape(flat), new])
                for old, new in zip(self._own[layer], own, strict=True)
            ]
        own_keys, own_values = self._own[layer] = [
            F.embedding(self._own_rows, part) for part in own
        ]

        asking = queries.shape[0] // len(self._lane_of)
        to_lanes, from_lanes, own_bias = self._query_indexes(asking)
        queries = F.embedding(to_lanes, queries.reshape(flat))  # [lanes, asking, head_width]
        own_scores = paddle.matmul(queries, own_keys, transpose_y=True).add_(own_bias)

        contexts, own_weights = [], []
        for share, bias, query, on_own in zip(
            self._shares,
            biases,
            queries.split(self._sizes),
            own_scores.split(self._sizes),
            strict=True,
        ):
            source_keys, source_values = self.sources[share.source][layer]
            scores = paddle.matmul(
                query.reshape([self.heads, *flat]), source_keys, transpose_y=True
            )
            if bias is not None:
                scores.add_(bias)
            scores = paddle.concat([scores, on_own.reshape([self.heads, -1, self._tokens])], axis=2)
            on_source, on_own = F.softmax(scores).split([-1, self._tokens], axis=2)
            contexts.append(paddle.matmul(on_source, source_values).reshape(flat))
            own_weights.append(on_own.reshape([-1, asking, self._tokens]))
        context = paddle.concat(contexts) + paddle.matmul(
            paddle.concat(own_weights), own_values
        ).reshape(flat)
        return F.embedding(from_lanes, context).reshape([-1, width])

    def _rows(self, tokens: int) -> np.ndarray:
        """[lanes, tokens]: rows of a [hypotheses * tokens * heads, head_width] tensor."""
        places = self._hypothesis[:, None] * tokens + np.arange(tokens)
        return places * self.heads + self._head[:, None]

    def _query_indexes(self, asking: int) -> tuple[Tensor, ...]:
        if asking not in self._queries:
            rows = self._rows(asking)
            later = (
                np.arange(self._tokens) > np.arange(self._tokens - asking, self._tokens)[:, None]
            )
            arrays = rows, np.argsort(rows.ravel()), np.tile(later * HIDDEN, (len(rows), 1, 1))
            self._queries[asking] = tuple(map(paddle.to_tensor, arrays))
        return self._queries[asking]

    def _by_head(self, tensor: Tensor) -> Tensor:
        rows = head_major(np.arange(tensor.shape[0]), self.heads).reshape(self.heads, -1)
        return F.embedding(paddle.to_tensor(rows), tensor.reshape([rows.size, -1]))
