"""Infilling decoding: a step feeds the last token and a placeholder, and caches only the token."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dialogue_kit.layers.attention import HIDDEN
from dialogue_kit.layers.cache import LayerCache, Share
from dialogue_kit.pointer import MATCH_WINDOW, Source
from ernie_gen_rec.encoding import Encoder
from ernie_gen_rec.flows import recency_bias
from ernie_gen_rec.forward import copyable
from ernie_gen_rec.hints import pointer_hints
from ernie_gen_rec.inputs import LOOK_BACK, Inputs, embeddable, placeholder_inputs, row_inputs
from ernie_gen_rec.rows import Field, Row


class _Prompts:
    """What the slots of one row may read of its encoding, which has `length` tokens."""

    def __init__(self, row: Row, encoder: Encoder) -> None:
        model, encoding = encoder.model, encoder(row)
        length = encoding.states.shape[0]
        self.layers = encoding.layers
        self.starts = np.array([slot.start for slot in row.slots])
        bias = recency_bias(row.turns[self.starts], row.turns[:length], model.slopes)
        bias += (np.arange(length) >= self.starts[:, None]) * HIDDEN
        self._bias = paddle.to_tensor(bias.reshape(-1, length)) if bias.any() else None
        self._heads = model.heads
        self.source = None
        if model.pointer is not None:
            allowed, hints = copyable(row, self.starts), pointer_hints(row)
            keys = model.pointer.keys(encoding.states)
            self.source = Source(row.ids[:length], keys, allowed[:, :length], hints[:, :, :length])

    def bias(self, slots: np.ndarray) -> Tensor | None:
        """[heads, len(slots), length]"""
        if self._bias is None:
            return None
        rows = slots + len(self.starts) * np.arange(self._heads)[:, None]
        return F.embedding(paddle.to_tensor(rows), self._bias)


class InfillingDecoder:
    """The search's `Decoder`. Every slot of every row is a prompt."""

    @paddle.no_grad()
    def __init__(self, encoder: Encoder, rows: Sequence[Row]) -> None:
        self.model, self.vocabulary = encoder.model, rows[0].vocabulary.base
        self.width = max(len(row.vocabulary) for row in rows)
        self.rows = [_Prompts(row, encoder) for row in rows]
        self.caches = [
            LayerCache(sources, self.model.heads)
            for sources in zip(*(row.layers for row in self.rows), strict=True)
        ]
        self.first_prompts = np.cumsum([0, *(len(row.slots) for row in rows)])
        self.prompt_count = int(self.first_prompts[-1])
        self.starts = Inputs.join(
            [
                row_inputs(row, row.ids).take(prompts.starts)
                for row, prompts in zip(rows, self.rows, strict=True)
            ]
        )
        # Of each hypothesis: its prompt, and its last tokens, newest first.
        self.prompts = np.arange(self.prompt_count)
        self.recent = np.full((self.prompt_count, MATCH_WINDOW), -1)
        self.steps = 0

    @paddle.no_grad()
    def step(self, parents: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        self.prompts = self.prompts[parents]
        self.recent = np.column_stack([tokens, self.recent[parents, :-1]])
        bounds = self.prompts.searchsorted(self.first_prompts).tolist()
        # For each row still decoding: its hypotheses, and the slot of each.
        runs = {
            index: (slice(start, end), self.prompts[start:end] - self.first_prompts[index])
            for index, (start, end) in enumerate(zip(bounds, bounds[1:], strict=False))
            if end > start
        }

        def shares(queries: int) -> list[Share]:
            return [
                Share(index, run, self.rows[index].bias(slots.repeat(queries)))
                for index, (run, slots) in runs.items()
            ]

        order = paddle.to_tensor(parents)
        for cache in self.caches:
            cache.reorder(order)
        states = self.model.embed(self._inputs())  # [hypotheses * 2, width]
        both = shares(2)
        for layer, cache in zip(self.model.layers[:-1], self.caches, strict=False):
            states = layer(states, partial(cache.attend, shares=both))
        placeholders = paddle.arange(1, states.shape[0], 2)
        states = self.model.layers[-1](
            states, partial(self.caches[-1].attend, shares=shares(1)), only=placeholders
        )
        self.steps += 1

        probabilities = np.zeros((len(tokens), self.width), "float32")
        probabilities[:, : len(self.vocabulary)] = F.softmax(self.model.logits(states)).numpy()
        for index, (run, slots) in runs.items():
            if self.model.pointer is not None and (source := self.rows[index].source):
                source = source._replace(allowed=source.allowed[slots], hints=source.hints[slots])
                self.model.pointer.mix_into(
                    probabilities[run], states[run], self.recent[run], source
                )
        return probabilities

    def _inputs(self) -> Inputs:
        """Each hypothesis's newest token, followed by its placeholder."""
        starts, count = self.starts.take(self.prompts), len(self.prompts)
        known = embeddable(self.recent, self.vocabulary)
        newest = starts._replace(
            ids=known[:, 0],
            earlier=known[:, 1 : 1 + LOOK_BACK],
            positions=starts.positions + self.steps,
            fields=np.full(count, Field.BOT if self.steps else Field.MARK),
        )
        placeholders = placeholder_inputs(
            starts, np.full(count, self.steps + 1), self.recent, self.vocabulary
        )
        return Inputs.join([newest, placeholders]).take(
            np.arange(2 * count).reshape(2, -1).T.ravel()
        )
