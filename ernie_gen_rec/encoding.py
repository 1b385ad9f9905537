"""Running a row's contextual flow once, to leave each layer's keys and values for decoding."""

from dataclasses import dataclass

import numpy as np
import paddle
from paddle import Tensor

from dialogue_kit.layers.attention import BlockAttention
from ernie_gen_rec.flows import Reach
from ernie_gen_rec.inputs import Inputs, row_inputs
from ernie_gen_rec.model import Recommender
from ernie_gen_rec.rows import Row


@dataclass(frozen=True)
class Encoding:
    """Each layer's keys and values, and the last layer's input. All are [tokens, width]."""

    layers: list[tuple[Tensor, Tensor]]
    states: Tensor


class Encoder:
    """Remembers the last few sources, so that a conversation encodes its background only once."""

    REMEMBERED = 8

    def __init__(self, model: Recommender) -> None:
        self.model = model
        self._sources: dict[bytes, Encoding] = {}

    @paddle.no_grad()
    def __call__(self, row: Row) -> Encoding:
        inputs = row_inputs(row, row.ids)
        source, rest = np.split(np.arange(len(row)), [row.source_length])
        key = b"".join(array.tobytes() for array in (*inputs.take(source), row.sees_until[source]))
        encoding = self._sources.pop(key, None) or self._extend(None, row, inputs, source)
        self._sources[key] = encoding
        if len(self._sources) > self.REMEMBERED:
            del self._sources[next(iter(self._sources))]
        # The final start token is fed while decoding, so a row of one reply has nothing to add.
        return self._extend(encoding, row, inputs, rest[:-1]) if len(rest) > 1 else encoding

    def _extend(self, past: Encoding | None, row: Row, inputs: Inputs, new: np.ndarray) -> Encoding:
        model = self.model
        blocks = Reach.of(row).blocks(new, model.slopes)
        attention = BlockAttention(
            [block._replace(queries=block.queries - new[0]) for block in blocks],
            model.heads,
            model.attention_dropout,
        )
        layers: list[tuple[Tensor, Tensor]] = []

        def remember(keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
            if past:
                old_keys, old_values = past.layers[len(layers)]
                keys, values = paddle.concat([old_keys, keys]), paddle.concat([old_values, values])
            layers.append((keys, values))
            return keys, values

        states = model.embed(inputs.take(new))
        for layer in model.layers[:-1]:
            states = layer(
                states, lambda queries, keys, values: attention(queries, *remember(keys, values))
            )
        remember(*model.layers[-1].keys_and_values(states))
        return Encoding(layers, paddle.concat([past.states, states]) if past else states)
