"""Attention under a `Mask`, in two forms: padded batches for a GPU, and blocks for a CPU.

In both, the tokens of all rows lie end to end in one [tokens, width] tensor.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dialogue_kit import runtime
from dialogue_kit.nn.kernels import Dropout, gather
from dialogue_kit.nn.sequence import HIDDEN, Mask, padded_grid

# Queries in a block: enough for fast products, few enough to skip most of what is hidden.
_BLOCK_QUERIES = 96
# The fused kernels for a GPU need masks whose sides are multiples of this.
_ALIGNMENT = 8

# Queries [asking, width], keys and values [tokens, width] give the contexts [asking, width].
Attention = Callable[[Tensor, Tensor, Tensor], Tensor]


class RowQueries(NamedTuple):
    """The tokens of a row that ask, in order, and where each of its tokens lies among the keys."""

    mask: Mask
    queries: np.ndarray
    places: np.ndarray


def attention_for(rows: Sequence[RowQueries], slopes: np.ndarray, dropout: Dropout) -> Attention:
    """Built once a batch, and used by every layer. slopes: each head's recency bias."""
    form = DenseAttention if runtime.dense_form() else BlockAttention
    return form([row for row in rows if len(row.queries)], slopes, dropout)


def row_groups(count: int) -> list[slice]:
    """The rows that are padded to one shape: all in the dense form, and otherwise each alone."""
    if runtime.dense_form():
        return [slice(0, count)]
    return [slice(row, row + 1) for row in range(count)]


class DenseAttention:
    """One call of Paddle's scaled dot-product attention, on [rows, length, heads, head_width]."""

    def __init__(self, rows: Sequence[RowQueries], slopes: np.ndarray, dropout: Dropout) -> None:
        self.heads, self.dropout = len(slopes), dropout
        keys = [row.mask.keys_of(row.queries) for row in rows]
        query_grid, cells = padded_grid([len(row.queries) for row in rows])
        key_count = -(-max(map(len, keys)) // _ALIGNMENT) * _ALIGNMENT
        key_grid = np.zeros((len(rows), key_count), "int64")
        allowed = np.zeros((len(rows), 1, query_grid.shape[1], key_count), bool)
        distances = np.zeros(allowed.shape, "float32") if slopes.any() else None
        for index, (row, own) in enumerate(zip(rows, keys, strict=True)):
            cell = index, 0, slice(len(row.queries)), slice(len(own))
            key_grid[index, : len(own)] = row.places[own]
            allowed[cell] = row.mask.allowed(row.queries, own)
            if distances is not None:
                distances[cell] = row.mask.distances(row.queries, own)
        self.query_grid, self.key_grid, self.cells = (
            paddle.to_tensor(indexes.ravel()) for indexes in (query_grid, key_grid, cells)
        )
        self.bias = paddle.to_tensor(~allowed).astype("float32") * float(HIDDEN)
        if distances is not None:
            self.bias -= paddle.to_tensor(distances) * paddle.to_tensor(slopes[:, None, None])

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        def by_row(tensor: Tensor, grid: Tensor) -> Tensor:
            head_width = tensor.shape[1] // self.heads
            return gather(tensor, grid).reshape([len(self.bias), -1, self.heads, head_width])

        self.bias = self.bias.astype(queries.dtype)
        contexts = F.scaled_dot_product_attention(
            by_row(queries, self.query_grid),
            by_row(keys, self.key_grid),
            by_row(values, self.key_grid),
            self.bias,
            self.dropout.rate if self.dropout.training else 0.0,
            training=self.dropout.training or not queries.stop_gradient,
        )
        return gather(contexts.reshape([-1, queries.shape[1]]), self.cells)


class BlockAttention:
    """Each block of queries meets only the keys that it may need.

    Gathering rows by index is several times faster on a CPU than transposing them.
    """

    def __init__(self, rows: Sequence[RowQueries], slopes: np.ndarray, dropout: Dropout) -> None:
        self.heads, self.dropout = len(slopes), dropout
        query_rows, key_rows, first = [], [], 0
        self.biases: list[Tensor | None] = []
        for mask, queries, places in rows:
            for block in _blocks(mask, queries):
                keys = mask.keys_of(queries[block])
                query_rows.append(self._head_major(first + block))
                key_rows.append(self._head_major(places[keys]))
                # A bias of the scores' own shape is added twenty times faster than a broadcast one.
                bias = mask.bias(queries[block], keys, slopes)
                self.biases.append(
                    paddle.to_tensor(bias).expand([self.heads, -1, -1]) if bias.any() else None
                )
            first += len(queries)
        self.query_sizes, self.key_sizes = list(map(len, query_rows)), list(map(len, key_rows))
        self.query_rows = paddle.to_tensor(np.concatenate(query_rows))
        self.key_rows = paddle.to_tensor(np.concatenate(key_rows))
        self.token_order = paddle.to_tensor(np.argsort(np.concatenate(query_rows)))

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        width = queries.shape[1]
        head_width = width // self.heads

        def by_block(tensor: Tensor, rows: Tensor, sizes: list[int]) -> list[Tensor]:
            gathered = gather(tensor.reshape([-1, head_width]), rows)
            return [part.reshape([self.heads, -1, head_width]) for part in gathered.split(sizes)]

        contexts = []
        for query, key, value, bias in zip(
            by_block(queries * head_width**-0.5, self.query_rows, self.query_sizes),
            by_block(keys, self.key_rows, self.key_sizes),
            by_block(values, self.key_rows, self.key_sizes),
            self.biases,
            strict=True,
        ):
            scores = paddle.matmul(query, key, transpose_y=True)  # [heads, queries, keys]
            weights = self.dropout(F.softmax(scores if bias is None else scores + bias))
            contexts.append(paddle.matmul(weights, value).reshape([-1, head_width]))
        return gather(paddle.concat(contexts), self.token_order).reshape([-1, width])

    def _head_major(self, tokens: np.ndarray) -> np.ndarray:
        """Rows of a [all_tokens * heads, head_width] tensor that give [heads, tokens, ...]."""
        return (tokens * self.heads + np.arange(self.heads)[:, None]).ravel()


def _blocks(mask: Mask, queries: np.ndarray) -> Iterator[np.ndarray]:
    """Indexes into `queries`, grouped by how far along the row they read."""
    last_read = len(mask.reads) - 1 - mask.reads[:, ::-1].argmax(axis=1)
    ends = mask.segments.searchsorted(last_read, side="right")
    reach = np.minimum(mask.until[queries], ends[mask.segments[queries]])
    order, start = np.argsort(reach, kind="stable"), 0
    # Tokens that read the same keys alike, as a source's do, stay in one block.
    for change in (np.flatnonzero(np.diff(reach[order])) + 1).tolist():
        if change - start >= _BLOCK_QUERIES and len(order) - change >= _BLOCK_QUERIES // 3:
            yield order[start:change]
            start = change
    yield order[start:]
