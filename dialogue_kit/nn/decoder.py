"""Cached decoding. The hypotheses that continue a row share one copy of its keys and values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dialogue_kit import runtime
from dialogue_kit.nn.attention import row_groups
from dialogue_kit.nn.kernels import gather
from dialogue_kit.nn.model import DialogueModel
from dialogue_kit.nn.pointer import Queries
from dialogue_kit.nn.sequence import HIDDEN, MATCH_WINDOW, Inputs, pad, padded_grid
from dialogue_kit.nn.transformer import Adapter, Encoding


class _Prompts:
    """What the replies of some rows may read and copy, padded to one length."""

    def __init__(self, model: DialogueModel, encoding: Encoding, group: slice) -> None:
        heads, self.rows = model.transformer.heads, encoding.rows[group]
        places, biases = [], []
        for row, own in zip(self.rows, encoding.places[group], strict=True):
            # A start token is fed as the first step, and reads itself there.
            keys = np.arange(len(own))
            read = row.mask.allowed(row.starts, keys) & (row.starts[:, None] != keys)
            keys = keys[read.any(axis=0)]
            bias = row.mask.bias(row.starts, keys, model.transformer.slopes)
            bias[:, row.starts[:, None] == keys] = HIDDEN
            places.append(own[keys][None])
            bias = np.broadcast_to(bias, (heads, *bias.shape[1:]))
            biases.append(bias.transpose(1, 0, 2).reshape(-1, len(keys)))
        bias = pad(biases, float(HIDDEN))  # [replies * heads, length]
        self.bias = paddle.to_tensor(bias) if bias.any() else None
        by_head = pad(places)[:, None] * heads + np.arange(heads)[:, None]
        rows = paddle.to_tensor(by_head.reshape(-1, by_head.shape[2]))
        # By layer, keys and values: [rows * heads, length, head_width].
        self.memory = [
            [gather(part.reshape([len(part) * heads, -1]), rows) for part in pair]
            for pair in encoding.memory
        ]
        self.sources = None if model.pointer is None else model.copy_sources(encoding, group)


class _Live(NamedTuple):
    """The hypotheses that continue some prompts: how many for each row, and each one's reply."""

    prompts: _Prompts
    hypotheses: slice
    counts: np.ndarray
    replies: np.ndarray


class Decoder:
    """A step of the search. Each reply of each encoded row is a prompt."""

    @paddle.no_grad()
    def __init__(
        self, model: DialogueModel, encodings: Sequence[Encoding], adapter: Adapter | None = None
    ) -> None:
        self.model, self.adapter = model, adapter
        self.groups = [
            _Prompts(model, encoding, group)
            for encoding in encodings
            for group in row_groups(len(encoding.rows))
        ]
        rows = [row for encoding in encodings for row in encoding.rows]
        self.width = max(len(row.vocabulary) for row in rows)
        self.starts = Inputs.join([row.inputs.take(row.starts) for row in rows])
        self.first_prompts = np.cumsum([0, *(len(row.starts) for row in rows)])
        self.prompt_count = int(self.first_prompts[-1])
        self.cache = _Cache(model.transformer.heads)
        # Of each hypothesis: its prompt, and its last tokens, newest first.
        self.prompts = np.arange(self.prompt_count)
        self.recent = np.full((self.prompt_count, MATCH_WINDOW), -1)
        self.steps = 0

    @paddle.no_grad()
    def step(self, parents: np.ndarray, tokens: np.ndarray) -> np.ndarray | Tensor:
        """See `search.Decoder`. In the dense form, the probabilities stay on the device."""
        model, count = self.model, len(tokens)
        self.prompts = self.prompts[parents]
        self.recent = np.column_stack([tokens, self.recent[parents, :-1]])
        words = model.vocabulary.embeddable(self.recent)
        fed = model.step_inputs(self.starts.take(self.prompts), words, self.steps)
        self.steps += 1

        live = self._live()
        self.cache.begin_step(parents, live, len(fed))
        _, states = model.transformer(
            Inputs.join(fed).take(np.arange(len(fed) * count).reshape(-1, count).T.ravel()),
            self.cache.attend,
            np.arange(1, count + 1) * len(fed) - 1,
            adapter=self.adapter,
        )
        written = F.softmax(model.transformer.logits(states))
        if model.pointer is None:
            return written if runtime.dense_form() else written.numpy()

        mixed: np.ndarray | Tensor
        rare = self.width - len(model.vocabulary)
        if runtime.dense_form():
            mixed = F.pad(written, [0, 0, 0, rare])
        else:
            mixed = np.pad(written.numpy(), ((0, 0), (0, rare)))
        weights = self.adapter.hint_weights(states, fed[-1]) if self.adapter else None
        for prompts, own, counts, replies in live:
            assert prompts.sources
            own_weights = None if weights is None else weights[own]
            queries = Queries(counts, states[own], replies, self.recent[own], own_weights)
            mixed[own] = model.pointer.mix(mixed[own], queries, prompts.sources)
        return mixed

    def _live(self) -> list[_Live]:
        bounds, live, row = self.prompts.searchsorted(self.first_prompts), [], 0
        for group in self.groups:
            own = bounds[row : row + len(group.rows) + 1]
            if own[-1] > own[0]:
                hypotheses = slice(int(own[0]), int(own[-1]))
                replies = self.prompts[hypotheses] - self.first_prompts[row]
                live.append(_Live(group, hypotheses, np.diff(own), replies))
            row += len(group.rows)
        return live


class _Cache:
    """Each layer's keys and values for the hypotheses' own tokens.

    They lie in lanes, one for each row, head and hypothesis in that order. One gather a step then
    follows the beams' parents, appends the new tokens and splits the heads.
    """

    def __init__(self, heads: int) -> None:
        self.heads = heads
        # By layer, keys and values: [lanes, tokens, head_width].
        self._own: dict[int, list[Tensor]] = {}
        self._lanes = self._tokens = self._remembered = 0

    def begin_step(self, parents: np.ndarray, live: Sequence[_Live], new_tokens: int) -> None:
        """Each hypothesis feeds `new_tokens`, and only the first is remembered by the next step."""
        heads = np.arange(self.heads)
        lanes: list[np.ndarray] = []
        lane_of, self._bias_rows = [], []
        for _, own, counts, replies in live:
            grid, cells = padded_grid(counts)
            row, column = np.divmod(cells[:, None], grid.shape[1])
            lane_of.append(
                sum(map(len, lanes)) + (row * self.heads + heads) * grid.shape[1] + column
            )
            lanes.append(((own.start + grid[:, None]) * self.heads + heads[:, None]).ravel())
            bias_rows = replies[grid][:, None] * self.heads + heads[:, None]
            self._bias_rows.append(bias_rows.reshape(-1, grid.shape[1]))
        self._live, self._sizes = live, [len(some) for some in lanes]
        self._hypothesis, self._head = np.divmod(np.concatenate(lanes), self.heads)

        # Indexes into the last step's lanes followed by this step's new rows.
        rows = self._lanes * self._tokens + self._rows(new_tokens)
        if self._remembered:
            inherited = self._lane_of[parents[self._hypothesis], self._head, None] * self._tokens
            rows = np.column_stack([inherited + np.arange(self._remembered), rows])
        self._own_rows = paddle.to_tensor(rows)
        self._lane_of: np.ndarray = np.concatenate(lane_of)  # [hypotheses, heads]
        self._lanes, self._tokens = rows.shape
        self._remembered += 1
        self._layouts: dict[int, tuple[Tensor, Tensor, Tensor, list]] = {}

    def attend(self, depth: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """A new token reads its prompt, the remembered tokens, and the new ones up to itself.

        keys, values: [hypotheses * new_tokens, width].
        queries: the same, or only those of each hypothesis's last `asking` tokens.
        """
        width = keys.shape[1]
        flat = [-1, width // self.heads]
        own = [keys.reshape(flat), values.reshape(flat)]
        if depth in self._own:
            old = self._own[depth]
            own = [paddle.concat([a.reshape(flat), b]) for a, b in zip(old, own, strict=True)]
        own_keys, own_values = self._own[depth] = [gather(part, self._own_rows) for part in own]

        asking = len(queries) // len(self._lane_of)
        to_lanes, from_lanes, own_bias, biases = self._layout(asking, queries.dtype)
        queries = gather(queries.reshape(flat) * flat[1] ** -0.5, to_lanes)  # [lanes, asking, ...]
        own_scores = paddle.matmul(queries, own_keys, transpose_y=True) + own_bias

        contexts, own_weights = [], []
        for live, bias, query, on_own in zip(
            self._live,
            biases,
            queries.split(self._sizes),
            own_scores.split(self._sizes),
            strict=True,
        ):
            prompt_keys, prompt_values = live.prompts.memory[depth]
            batch = len(prompt_keys)  # rows * heads
            scores = paddle.matmul(query.reshape([batch, *flat]), prompt_keys, transpose_y=True)
            if bias is not None:
                scores = scores + bias
            scores = paddle.concat([scores, on_own.reshape([batch, -1, self._tokens])], axis=2)
            on_prompt, on_own = F.softmax(scores).split([-1, self._tokens], axis=2)
            contexts.append(paddle.matmul(on_prompt, prompt_values).reshape(flat))
            own_weights.append(on_own.reshape([-1, asking, self._tokens]))
        own_context = paddle.matmul(paddle.concat(own_weights), own_values).reshape(flat)
        return gather(paddle.concat(contexts) + own_context, from_lanes).reshape([-1, width])

    def _rows(self, tokens: int) -> np.ndarray:
        """[lanes, tokens]: rows of a [hypotheses * tokens * heads, head_width] tensor."""
        places = self._hypothesis[:, None] * tokens + np.arange(tokens)
        return places * self.heads + self._head[:, None]

    def _layout(
        self, asking: int, dtype: paddle.dtype
    ) -> tuple[Tensor, Tensor, Tensor, list[Tensor | None]]:
        """Indexes of queries into lanes and back, and the biases on own tokens and on prompts."""
        if asking not in self._layouts:
            back = self._lane_of[:, None] * asking + np.arange(asking)[:, None]
            tokens = np.arange(self._tokens)
            later = np.tile((tokens > tokens[-asking:, None]) * HIDDEN, (self._lanes, 1, 1))
            self._layouts[asking] = (
                paddle.to_tensor(self._rows(asking)),
                paddle.to_tensor(back.ravel()),
                paddle.to_tensor(later).astype(dtype),
                [
                    None
                    if live.prompts.bias is None
                    else gather(live.prompts.bias, rows.repeat(asking, axis=1)).astype(dtype)
                    for live, rows in zip(self._live, self._bias_rows, strict=True)
                ],
            )
        return self._layouts[asking]
