"""Cached decoding: the context is encoded once, and a step feeds one token."""

import itertools
from collections.abc import Sequence
from functools import partial

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dialogue_kit.layers.cache import Cache, Share
from dialogue_kit.pointer import MATCH_WINDOW, Source
from pk_chat.model import PkChat, gathered
from pk_chat.passes import Passes
from pk_chat.pieces import Field
from pk_chat.rows import LOOK_BACK, Inputs, Row


class LatentDecoder:
    """The search's `Decoder`. Each reply of each row is a prompt, and they take z in rotation."""

    @paddle.no_grad()
    def __init__(self, model: PkChat, rows: Sequence[Row]) -> None:
        self.model, self.vocabulary = model, rows[0].vocabulary.base
        self.width = max(len(row.vocabulary) for row in rows)
        self.first_prompts = np.cumsum([0, *(len(row.replies) for row in rows)])
        self.prompt_count = int(self.first_prompts[-1])
        values = model.latents.weight.shape[0]
        self.passes = passes = Passes(model, rows)
        passes.write(F.one_hot(paddle.arange(self.prompt_count) % values, values))

        memories, self.biases = [], []
        for row, places in zip(rows, passes.places, strict=True):
            starts = row.tokens_of(*(reply.text for reply in row.replies))
            keys = np.unique(row.tokens_of(*(p for reply in row.replies for p in reply.text.reads)))
            memories.append(
                [
                    (gathered(layer_keys, places[keys]), gathered(layer_values, places[keys]))
                    for layer_keys, layer_values in passes.memory.values()
                ]
            )
            self.biases.append(row.bias(starts, keys, model.slopes))
        self.cache = Cache(memories, model.heads)
        self.sources = []
        if model.pointer is not None:
            copied = [row.copy_source() for row in rows]
            all_keys = passes.pointer_keys([one.tokens for one in copied])
            self.sources = [
                Source(one.ids, own_keys, one.allowed, one.hints)
                for one, own_keys in zip(copied, all_keys, strict=True)
            ]
        # Of each hypothesis: its prompt, and its last tokens, newest first.
        self.prompts = np.arange(self.prompt_count)
        self.recent = np.full((self.prompt_count, MATCH_WINDOW), -1)
        self.steps = 0

    @paddle.no_grad()
    def prior(self) -> np.ndarray:
        """[rows, latent_values], for packed rows: how likely each z is, before any reply."""
        judges = [[judge] for row in self.passes.rows if (judge := row.replies[0].judge)]
        return F.softmax(self.model.prior(self.passes.final_states(judges))).numpy()

    @paddle.no_grad()
    def step(self, parents: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        model = self.model
        self.prompts = self.prompts[parents]
        self.recent = np.column_stack([tokens, self.recent[parents, :-1]])
        spans = itertools.pairwise(self.prompts.searchsorted(self.first_prompts).tolist())
        shares = [Share(row, slice(*span)) for row, span in enumerate(spans) if span[1] > span[0]]
        replies = [self.prompts[run] - self.first_prompts[row] for row, run in shares]
        biases = [self._bias(row, some) for (row, _), some in zip(shares, replies, strict=True)]

        self.cache.begin_step(parents, shares, 1)
        states = model.embed(self._inputs())
        for index, layer in enumerate(model.layers):
            states = layer(states, partial(self.cache.attend, layer=index, biases=biases))
        states = model.finish(states)
        self.steps += 1

        written = F.softmax(model.logits(states)).numpy()
        probabilities = np.pad(written, ((0, 0), (0, self.width - len(self.vocabulary))))
        if model.pointer is not None:
            for (row, run), some in zip(shares, replies, strict=True):
                source = self.sources[row].seen_by(some)
                model.pointer.mix_into(probabilities[run], states[run], self.recent[run], source)
        return probabilities

    def _bias(self, row: int, replies: np.ndarray) -> Tensor | None:
        if (bias := self.biases[row]) is None:
            return None
        return paddle.to_tensor(bias[:, replies].repeat(self.model.heads // len(bias), axis=0))

    def _inputs(self) -> Inputs:
        """Each hypothesis's newest token, as `Row` would have it in a reply."""
        vocabulary, ones = self.vocabulary, np.ones(len(self.prompts), "int64")
        known = vocabulary.embeddable(self.recent)
        text = self.passes.rows[0].replies[0].text
        return Inputs(
            ids=known[:, 0],
            earlier=known[:, 1 : 1 + LOOK_BACK],
            positions=ones * self.steps,
            segments=ones,
            roles=ones * text.role,
            turns=ones * text.turn,
            fields=ones * (Field.SPEECH if self.steps else Field.MARK),
        )
