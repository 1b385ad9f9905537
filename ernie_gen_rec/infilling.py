"""Infilling decoding: a step feeds the last token and a placeholder, and caches only the token."""

import itertools
from collections.abc import Sequence
from functools import partial

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dialogue_kit.layers.attention import HIDDEN
from dialogue_kit.layers.cache import Cache, Share
from dialogue_kit.layers.recency import recency_bias
from dialogue_kit.pointer import MATCH_WINDOW, Source
from ernie_gen_rec.cues import Cues
from ernie_gen_rec.encoding import Encoder
from ernie_gen_rec.forward import copyable
from ernie_gen_rec.hints import pointer_hints
from ernie_gen_rec.inputs import LOOK_BACK, Inputs, placeholder_inputs, row_inputs
from ernie_gen_rec.rows import Field, Row
from ernie_gen_rec.steering import Steer, Steering, unsteered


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
    def __init__(
        self,
        encoder: Encoder,
        rows: Sequence[Row],
        steering: Steering | None = None,
        cues: Sequence[Cues] = (),
    ) -> None:
        """cues: each row's, if there is `steering`."""
        self.steering, self.cues = steering, cues
        self.model, self.vocabulary = encoder.model, rows[0].vocabulary.base
        self.width = max(len(row.vocabulary) for row in rows)
        self.rows = [_Prompts(row, encoder) for row in rows]
        self.cache = Cache([row.layers for row in self.rows], self.model.heads)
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
        shares = [
            Share(row, slice(start, end))
            for row, (start, end) in enumerate(itertools.pairwise(bounds))
            if end > start
        ]
        # For each row that is still decoding, the slot that each of its hypotheses continues.
        live = [
            (self.rows[row], self.prompts[run] - self.first_prompts[row]) for row, run in shares
        ]

        self.cache.begin_step(parents, shares, 2)
        steer, steer_output = self._steers()
        states = steer(0, self.model.embed(self._inputs()))  # [hypotheses * 2, width]
        *lower, last = self.model.layers
        biases = [row.bias(slots.repeat(2)) for row, slots in live]
        for index, layer in enumerate(lower):
            states = layer(states, partial(self.cache.attend, layer=index, biases=biases))
            states = steer(index + 1, states)
        attend = partial(
            self.cache.attend, layer=len(lower), biases=[row.bias(slots) for row, slots in live]
        )
        states = last(states, attend, only=paddle.arange(1, states.shape[0], 2))
        states = steer_output(len(self.model.layers), states)
        self.steps += 1

        probabilities = np.zeros((len(tokens), self.width), "float32")
        probabilities[:, : len(self.vocabulary)] = F.softmax(self.model.logits(states)).numpy()
        for (index, run), (row, slots) in zip(shares, live, strict=True):
            if self.model.pointer is not None and (source := row.source):
                source = source.seen_by(slots)
                if self.steering is not None:
                    ids, marks = self.cues[index]
                    marks = marks[slots, :, : len(source.ids)]
                    scores = self.steering.pointer_scores(states[run], ids[slots], marks)
                    source = source._replace(scores=scores)
                self.model.pointer.mix_into(
                    probabilities[run], states[run], self.recent[run], source
                )
        return probabilities

    def _steers(self) -> tuple[Steer, Steer]:
        """For each hypothesis's token and placeholder, and for its placeholder alone."""
        if self.steering is None:
            return unsteered, unsteered
        ids = np.concatenate([cues.ids for cues in self.cues])[self.prompts]
        pairs = np.stack([np.zeros_like(ids), ids], axis=1).reshape(2 * len(ids), -1)
        return self.steering.steer(pairs), self.steering.steer(ids)

    def _inputs(self) -> Inputs:
        """Each hypothesis's newest token, followed by its placeholder."""
        starts, count = self.starts.take(self.prompts), len(self.prompts)
        known = self.vocabulary.embeddable(self.recent)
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
