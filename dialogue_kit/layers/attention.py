"""Attention in blocks, which skips the parts of the score matrix that a mask would hide."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

HIDDEN = np.float32(-1e9)


class Block(NamedTuple):
    """Some tokens and all that any of them reads.

    queries: [query_count] and keys: [key_count], indexes of tokens.
    bias: [1 or heads, query_count, key_count], added to the scores, `HIDDEN` where attention is
        not allowed. None where every query reads every key alike.
    """

    queries: np.ndarray
    keys: np.ndarray
    bias: np.ndarray | None


def head_major(tokens: np.ndarray, heads: int) -> np.ndarray:
    """Rows of a [all_tokens * heads, head_width] tensor that give [heads, tokens, head_width]."""
    return (tokens * heads + np.arange(heads)[:, None]).ravel()


class BlockAttention:
    """Multi-head attention over fixed blocks, built once a batch and used by every layer.

    The blocks' queries must number 0 to n - 1, each once.
    """

    def __init__(
        self, blocks: Sequence[Block], heads: int, dropout: Callable[[Tensor], Tensor]
    ) -> None:
        self.heads = heads
        self.dropout = dropout
        self.query_sizes = [heads * len(block.queries) for block in blocks]
        self.key_sizes = [heads * len(block.keys) for block in blocks]
        query_rows = np.concatenate([head_major(block.queries, heads) for block in blocks])
        key_rows = np.concatenate([head_major(block.keys, heads) for block in blocks])
        self.query_rows, self.key_rows = paddle.to_tensor(query_rows), paddle.to_tensor(key_rows)
        self.token_order = paddle.to_tensor(np.argsort(query_rows))
        # A bias of the scores' own shape is added twenty times faster than a broadcast one.
        self.biases = [
            None if block.bias is None else paddle.to_tensor(block.bias).expand([heads, -1, -1])
            for block in blocks
        ]

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """queries: [n, width], scaled. keys, values: [tokens, width]. Returns [n, width]."""
        width = queries.shape[1]
        head_width = width // self.heads

        def by_block(tensor: Tensor, rows: Tensor, sizes: list[int]) -> list[Tensor]:
            gathered = F.embedding(rows, tensor.reshape([-1, head_width]))
            return [part.reshape([self.heads, -1, head_width]) for part in gathered.split(sizes)]

        contexts = []
        for query, key, value, bias in zip(
            by_block(queries, self.query_rows, self.query_sizes),
            by_block(keys, self.key_rows, self.key_sizes),
            by_block(values, self.key_rows, self.key_sizes),
            self.biases,
            strict=True,
        ):
            scores = paddle.matmul(query, key, transpose_y=True)  # [heads, query_count, key_count]
            weights = self.dropout(F.softmax(scores if bias is None else scores + bias))
            contexts.append(paddle.matmul(weights, value).reshape([-1, head_width]))
        return F.embedding(self.token_order, paddle.concat(contexts)).reshape([-1, width])
