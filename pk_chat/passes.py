"""Running rows through the layers: first what the posterior needs, then what follows from z."""

import copy
from collections.abc import Sequence
from functools import partial

import numpy as np
import paddle
from paddle import Tensor

from dialogue_kit.layers.attention import Block, BlockAttention
from pk_chat.hints import CUE_COUNT
from pk_chat.model import PkChat, gathered
from pk_chat.pieces import Piece, Slot
from pk_chat.rows import Inputs, Row

# Some pieces of each row.
Chosen = Sequence[Sequence[Piece]]


class Passes:
    """Making it runs the early pass; `write` runs the late one.

    Tokens lie end to end: every row's early ones, then every row's late ones. `places` has each
    row's tokens in that order, and `memory` each layer's keys and values for those that have run.
    """

    def __init__(self, model: PkChat, rows: Sequence[Row]) -> None:
        self.model, self.rows = model, rows
        sizes = [row.early for row in rows] + [len(row) - row.early for row in rows]
        spans = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
        self.places = [np.concatenate(spans[index :: len(rows)]) for index in range(len(rows))]
        order = np.argsort(np.concatenate(self.places))
        columns = zip(*(row.inputs for row in rows), strict=True)
        self._inputs = [np.concatenate(column)[order] for column in columns]
        self.memory: dict[int, tuple[Tensor, Tensor]] = {}
        self._finals: list[Tensor] = []
        self._finished = np.zeros(0, "int64")
        self._sources: list[Tensor] = []

        slots = [row.slots(Slot.POSTERIOR, Slot.JUDGE) for row in rows]
        if any(slots):
            kinds = np.array([slot.slot for some in slots for slot in some])
            vectors = model.slots(paddle.to_tensor(kinds))
            if model.cues is not None:
                vectors = vectors + model.cues(cues_of(slots))
            if model.earlier is not None:
                vectors = vectors + self._bags(slots)
            self._run([np.arange(row.early) for row in rows], slots, vectors, slots)

    def fork(self) -> "Passes":
        """A copy, so that one early pass can serve several values of z."""
        other = copy.copy(self)
        other.memory, other._finals = dict(self.memory), list(self._finals)
        other._sources = list(self._sources)
        return other

    def write(self, latents: Tensor) -> None:
        """latents: [replies, latent_values], each reply's weights over the values of z."""
        slots = [[reply.latent for reply in row.replies] for row in self.rows]
        asked = [
            [p for reply in row.replies for p in (reply.latent, reply.text)] for row in self.rows
        ]
        vectors = paddle.matmul(latents, self.model.latents.weight)
        self._run([np.arange(row.early, len(row)) for row in self.rows], slots, vectors, asked)

    def final_states(self, pieces: Chosen) -> Tensor:
        """[tokens, width], for slots and replies: nothing else goes through the last layer."""
        return gathered(
            paddle.concat(self._finals), self._finished.searchsorted(self._places_of(pieces))
        )

    def pointer_keys(self, tokens: Sequence[np.ndarray]) -> list[Tensor]:
        """Keys for some tokens of each row, from the states that enter the last layer."""
        assert self.model.pointer is not None
        places = np.concatenate(
            [all_[some] for all_, some in zip(self.places, tokens, strict=True)]
        )
        states = self.model.finish(gathered(paddle.concat(self._sources), places))
        return self.model.pointer.keys(states).split([len(some) for some in tokens])

    def _bags(self, slots: Chosen) -> Tensor:
        """[slots, width]: for a posterior slot, the scaled sum of its reply's word embeddings.

        Untrained attention brings the slot almost nothing of the reply, and z would go unused.
        """
        bags = [
            row.inputs.ids[row.tokens_of(*slot.reads[-1:] * (slot.slot == Slot.POSTERIOR))]
            for row, some in zip(self.rows, slots, strict=True)
            for slot in some
        ]
        # A judging slot's bag is empty, and the pad token keeps all of them from being so.
        ids = np.concatenate([*bags, [0]])
        weights = np.zeros((len(bags), len(ids)), "float32")
        for index, end in enumerate(np.cumsum([len(bag) for bag in bags])):
            weights[index, end - len(bags[index]) : end] = max(len(bags[index]), 1) ** -0.5
        words = self.model.plato.unified_transformer.embeddings.word_embeddings
        return paddle.matmul(paddle.to_tensor(weights), words(paddle.to_tensor(ids)))

    def _places_of(self, pieces: Chosen) -> np.ndarray:
        rows = zip(self.rows, self.places, pieces, strict=True)
        return np.concatenate([places[row.tokens_of(*some)] for row, places, some in rows])

    def _run(self, tokens: list[np.ndarray], slots: Chosen, vectors: Tensor, asked: Chosen) -> None:
        model = self.model
        start = sum(states.shape[0] for states in self._sources)
        end = start + sum(map(len, tokens))
        inputs = Inputs(*(column[start:end] for column in self._inputs))
        states = model.embed(inputs, self._places_of(slots) - start, vectors)
        *lower, last = model.layers
        attention = self._attention(tokens)
        for index, layer in enumerate(lower):
            states = layer(states, partial(self._attend, index, attention))
        self._sources.append(states)

        kept = np.sort(self._places_of(asked))
        attention = self._attention(
            [np.sort(row.tokens_of(*some)) for row, some in zip(self.rows, asked, strict=True)]
        )
        attend = partial(self._attend, len(lower), attention)
        self._finals.append(model.finish(last(states, attend, only=paddle.to_tensor(kept - start))))
        self._finished = np.concatenate([self._finished, kept])

    def _attention(self, queries: Sequence[np.ndarray]) -> BlockAttention:
        blocks, count = [], 0
        for row, places, some in zip(self.rows, self.places, queries, strict=True):
            blocks += [
                Block(count + some.searchsorted(block.queries), places[block.keys], block.bias)
                for block in row.blocks(some, self.model.slopes)
            ]
            count += len(some)
        return BlockAttention(blocks, self.model.heads, self.model.attention_dropout)

    def _attend(
        self, layer: int, attention: BlockAttention, queries: Tensor, keys: Tensor, values: Tensor
    ) -> Tensor:
        if layer in self.memory:
            old_keys, old_values = self.memory[layer]
            keys, values = paddle.concat([old_keys, keys]), paddle.concat([old_values, values])
        self.memory[layer] = keys, values
        return attention(queries, keys, values)


def cues_of(slots: Chosen) -> Tensor:
    """[slots, CUE_COUNT], zeros for a slot that has none."""
    cues = [slot.cues or [0.0] * CUE_COUNT for some in slots for slot in some]
    return paddle.to_tensor(np.array(cues, "float32"))
