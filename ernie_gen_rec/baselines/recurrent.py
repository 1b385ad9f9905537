"""Recurrent encoders, and attention over what they leave."""

import itertools
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dialogue_kit.nn.kernels import Dropout, Linear, gather
from dialogue_kit.nn.sequence import HIDDEN, padded_grid
from dialogue_kit.vocabulary import Vocabulary
from ernie_gen_rec.baselines.words import Words

# Texts are padded together while their lengths are within this ratio.
_LENGTH_RATIO = 1.5


class Memory(NamedTuple):
    """keys, values: [batch, length, any width]. bias: [batch, 1, length], which hides padding."""

    keys: Tensor
    values: Tensor
    bias: Tensor


class Encoded(NamedTuple):
    """states: [words, width]. places: for each text, its words' rows of `states`.

    finals: [texts, width] for each layer: both ways' last states, or an LSTM's state and cell.
    """

    states: Tensor
    places: list[np.ndarray]
    finals: list[Tensor]

    def memory(self, counts: Sequence[int] | None = None, keys: nn.Layer | None = None) -> Memory:
        """A row for each text, or for each run of `counts` texts. keys: makes them from states."""
        lengths = np.array([len(own) for own in self.places])
        if counts is not None:
            lengths = np.add.reduceat(lengths, np.cumsum(counts) - counts)
        grid = np.concatenate(self.places)[padded_grid(lengths)[0]]
        values = gather(self.states, grid)
        return Memory(gather(keys(self.states), grid) if keys else values, values, hide(lengths))


class Encoder(nn.Layer):
    """A bidirectional GRU, half of `width` each way, or a one-way LSTM."""

    def __init__(
        self,
        kind: Literal["gru", "lstm"],
        embedding_width: int,
        width: int,
        layers: int,
        dropout: Dropout,
    ) -> None:
        super().__init__()
        self.dropout = dropout
        self.layers = nn.LayerList(
            nn.GRU(inputs, width // 2, direction="bidirect", time_major=True)
            if kind == "gru"
            else nn.LSTM(inputs, width, time_major=True)
            for inputs in [embedding_width, *[width] * (layers - 1)]
        )

    def forward(
        self, texts: Sequence[Words], table: nn.Embedding, vocabulary: Vocabulary
    ) -> Encoded:
        """Equal texts, such as the facts that a dialogue's turns share, are encoded once."""
        distinct = sorted(dict.fromkeys(texts), key=len)
        groups = [
            list(group)
            for _, group in itertools.groupby(
                distinct, lambda text: int(np.log(len(text)) / np.log(_LENGTH_RATIO))
            )
        ]
        grids, places, first = [], {}, 0
        for group in groups:
            grid = np.full((len(group[-1]), len(group)), vocabulary.pad)  # [steps, texts]
            for column, text in enumerate(group):
                grid[: len(text), column] = [
                    vocabulary.ids.get(w, vocabulary.unknown) for w in text
                ]
                places[text] = first + column + len(group) * np.arange(len(text))
            grids.append(grid)
            first += grid.size

        states = table(paddle.to_tensor(np.concatenate([grid.ravel() for grid in grids])))
        lengths = [paddle.to_tensor([len(text) for text in group]) for group in groups]
        rows = {text: row for row, text in enumerate(distinct)}
        finals = []
        for layer in self.layers:
            parts = self.dropout(states).split([grid.size for grid in grids])
            outputs, lasts = [], []
            for grid, part, own in zip(grids, parts, lengths, strict=True):
                output, last = layer(part.reshape([*grid.shape, -1]), sequence_length=own)
                outputs.append(output.reshape([grid.size, -1]))
                last = paddle.concat(last) if isinstance(last, tuple) else last  # [2, texts, ...]
                lasts.append(paddle.concat(last.unbind(), axis=1))
            states = paddle.concat(outputs)
            finals.append(gather(paddle.concat(lasts), np.array([rows[text] for text in texts])))
        return Encoded(states, [places[text] for text in texts], finals)


class AdditiveAttention(nn.Layer):
    """Scores v · tanh(A query + B state). `key` is B."""

    def __init__(self, query_width: int, state_width: int, width: int) -> None:
        super().__init__()
        self.query, self.key = Linear(query_width, width), Linear(state_width, width)
        self.score = self.create_parameter([width, 1])

    def forward(self, queries: Tensor, memory: Memory) -> Tensor:
        """[batch, 1, length]: the weights."""
        batch, length, width = memory.keys.shape
        # On a CPU, a product with ones is several times faster than a broadcast.
        spread = paddle.bmm(paddle.ones([batch, length, 1]), self.query(queries).unsqueeze(1))
        hidden = paddle.tanh(spread + memory.keys).reshape([-1, width])
        scores = paddle.matmul(hidden, self.score).reshape([batch, 1, length])
        return F.softmax(scores + memory.bias)


def start_at_zipf(logits: nn.Layer) -> None:
    """The vocabulary has its common words first. Left to learn that, a tanh below saturates."""
    logits.bias.set_value(-paddle.arange(1, len(logits.bias) + 1, dtype="float32").log())


def dot_scores(queries: Tensor, memory: Memory) -> Tensor:
    """[batch, 1, length], before the softmax."""
    return paddle.matmul(queries.unsqueeze(1), memory.keys, transpose_y=True) + memory.bias


def read(weights: Tensor, memory: Memory) -> Tensor:
    """[batch, width]: the context that attention's `weights` give."""
    return paddle.bmm(weights, memory.values).squeeze(1)


def hide(lengths: np.ndarray) -> Tensor:
    """[batch, 1, longest]: the bias that hides what lies past each length."""
    return paddle.to_tensor((np.arange(lengths.max()) >= lengths[:, None, None]) * HIDDEN)


def side_by_side(*parts: Tensor) -> Tensor:
    return paddle.concat(parts, axis=1)
