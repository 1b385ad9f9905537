"""Attention while decoding. The hypotheses that continue a source share one copy of its cache."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dialogue_kit.layers.attention import HIDDEN, head_major


class Share(NamedTuple):
    """A run of hypotheses that read the same source.

    bias: [heads, hypotheses * new_tokens, source_length], as in `Block`; None if all is visible.
    """

    source: int
    hypotheses: slice
    bias: Tensor | None


class LayerCache:
    """One layer's keys and values, of the sources and of each hypothesis's own tokens."""

    def __init__(self, sources: Sequence[tuple[Tensor, Tensor]], heads: int) -> None:
        """sources: each source's keys and values, both [source_length, width]."""
        self.heads = heads
        self.sources = [(self._by_head(keys), self._by_head(values)) for keys, values in sources]
        self.own: tuple[Tensor, Tensor] | None = None  # both [hypotheses, heads, steps, head_width]

    def reorder(self, parents: Tensor) -> None:
        if self.own is not None:
            self.own = paddle.gather(self.own[0], parents), paddle.gather(self.own[1], parents)

    def attend(
        self, queries: Tensor, keys: Tensor, values: Tensor, *, shares: Sequence[Share]
    ) -> Tensor:
        """Attend from each hypothesis's new tokens, and remember the first of them.

        A new token reads the source, the remembered tokens, and the new ones up to itself.
        keys, values: [hypotheses * new_tokens, width].
        queries: the same, scaled, or only those of each hypothesis's last tokens.
        """
        count, width = shares[-1].hypotheses.stop, keys.shape[1]
        head_width = width // self.heads

        def by_hypothesis(tensor: Tensor) -> Tensor:  # [hypotheses, heads, tokens, head_width]
            return (
                tensor.reshape([count, -1, self.heads, head_width])
                .transpose([0, 2, 1, 3])
                .contiguous()
            )

        queries, keys, values = by_hypothesis(queries), by_hypothesis(keys), by_hypothesis(values)
        asking, new = queries.shape[2], keys.shape[2]
        if self.own is not None:
            keys = paddle.concat([self.own[0], keys], axis=2)
            values = paddle.concat([self.own[1], values], axis=2)
        steps = keys.shape[2]
        self.own = _leading(keys, steps - new + 1), _leading(values, steps - new + 1)

        own_scores = paddle.matmul(queries, keys, transpose_y=True)  # [count, heads, asking, steps]
        if asking > 1:
            later = np.arange(steps) > np.arange(steps - asking, steps)[:, None]
            own_scores += paddle.to_tensor(np.broadcast_to(later * HIDDEN, own_scores.shape).copy())

        # From here to the next gather, each share's rows are [heads, its hypotheses, asking].
        order = np.concatenate(
            [head_major(np.arange(count)[share.hypotheses], self.heads) for share in shares]
        )
        to_shares, from_shares = paddle.to_tensor(order), paddle.to_tensor(np.argsort(order))
        sizes = [self.heads * (share.hypotheses.stop - share.hypotheses.start) for share in shares]

        def by_share(tensor: Tensor) -> list[Tensor]:
            parts = paddle.gather(tensor.reshape([count * self.heads, -1]), to_shares).split(sizes)
            return [part.reshape([self.heads, -1, tensor.shape[-1]]) for part in parts]

        contexts, own_weights = [], []
        for share, query, own in zip(shares, by_share(queries), by_share(own_scores), strict=True):
            source_keys, source_values = self.sources[share.source]
            scores = paddle.matmul(query, source_keys, transpose_y=True)
            if share.bias is not None:
                scores.add_(share.bias)
            weights = F.softmax(paddle.concat([scores, own], axis=2))
            on_source, on_own = weights.split([scores.shape[2], steps], axis=2)
            contexts.append(
                paddle.matmul(on_source, source_values).reshape([-1, asking * head_width])
            )
            own_weights.append(on_own.reshape([-1, asking * steps]))

        def joined(parts: list[Tensor]) -> Tensor:
            return paddle.gather(paddle.concat(parts), from_shares).reshape(
                [count, self.heads, asking, -1]
            )

        context = joined(contexts) + paddle.matmul(joined(own_weights), values)
        return context.transpose([0, 2, 1, 3]).reshape([count * asking, width])

    def _by_head(self, tensor: Tensor) -> Tensor:
        return tensor.reshape([tensor.shape[0], self.heads, -1]).transpose([1, 0, 2]).contiguous()


def _leading(tensor: Tensor, steps: int) -> Tensor:
    if tensor.shape[2] == steps:
        return tensor
    return tensor.split([steps, tensor.shape[2] - steps], axis=2)[0]
