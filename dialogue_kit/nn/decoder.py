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
from dialogue_kit.nn.pointer import Queries, Sources
from dialogue_kit.nn.sequence import HIDDEN, MATCH_WINDOW, Inputs, pack, pad
from dialogue_kit.nn.transformer import Adapter, Encoding, Transformer

# On a CPU, the pointer pads rows to one length and takes them together, up to this many tokens.
_POINTER_TOKENS = 8192


class Decoder:
    """A step of the search. Each reply of each encoded row is a prompt."""

    @paddle.no_grad()
    def __init__(
        self, model: DialogueModel, encodings: Sequence[Encoding], adapter: Adapter | None = None
    ) -> None:
        self.model, self.adapter = model, adapter
        groups = [(one, group) for one in encodings for group in row_groups(len(one.rows))]
        rows = [row for encoding in encodings for row in encoding.rows]
        self.width = max(len(row.vocabulary) for row in rows)
        self.starts = Inputs.join([row.inputs.take(row.starts) for row in rows])
        self.first_prompts = np.cumsum([0, *(len(row.starts) for row in rows)])
        self.prompt_count = int(self.first_prompts[-1])
        self.cache = _Cache(model.transformer, groups)
        self.sources: list[Sources] = []
        if model.pointer is not None:
            each = (model.copy_sources(*group) for group in groups)
            runs = pack(each, lambda one: one.ids.size, _POINTER_TOKENS, padded=True)
            self.sources = list(map(Sources.join, runs))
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

        # Where each row's hypotheses begin, and where the last row's end.
        bounds = self.prompts.searchsorted(self.first_prompts)
        replies = self.prompts - self.first_prompts[:-1].repeat(np.diff(bounds))
        self.cache.begin_step(parents, np.diff(bounds), replies, len(fed))
        last = np.arange(count) + count * (len(fed) - 1)
        _, states = model.transformer(
            Inputs.join(fed), self.cache.attend, last, adapter=self.adapter
        )
        written = F.softmax(model.transformer.logits(states))
        if model.pointer is None:
            return written if runtime.dense_form() else written.numpy()

        mixed: np.ndarray | Tensor
        size = len(model.vocabulary)
        if runtime.dense_form():
            mixed = F.pad(written, [0, 0, 0, self.width - size])
        else:
            mixed = np.empty((count, self.width), "float32")
            mixed[:, :size], mixed[:, size:] = np.from_dlpack(written), 0
        weights = self.adapter.hint_weights(states, fed[-1]) if self.adapter else None
        row = 0
        for sources in self.sources:
            edges = bounds[row : row + len(sources.ids) + 1]
            if edges[-1] > edges[0]:
                own = slice(int(edges[0]), int(edges[-1]))
                queries = Queries(
                    np.diff(edges),
                    states[own],
                    self.prompts[own] - self.first_prompts[row],
                    self.recent[own],
                    None if weights is None else weights[own],
                )
                mixed[own] = model.pointer.mix(mixed[own], queries, sources)
            row += len(sources.ids)
        return mixed


def _prompt_memory(
    transformer: Transformer, encoding: Encoding, group: slice, replies: int
) -> list[tuple[Tensor, Tensor]]:
    """By layer, what some rows' replies read: keys, transposed, and values, for each row and head.

    They have further columns, with which attention is two products and a softmax. One more key,
    the first, stands for all of a hypothesis's own tokens:

        query        q    1 for its reply       the log-sum-exp of its scores on its own tokens
        first key    0    0                     1        value:  0  1
        other keys   k    each reply's bias     0                v  0

    A context's last column is then the share of the attention that goes to the own tokens.
    """
    heads, places, columns = transformer.heads, [], []
    for row, own in zip(encoding.rows[group], encoding.places[group], strict=True):
        # A start token is fed as the first step, and reads itself there.
        keys = np.arange(len(own))
        read = row.mask.allowed(row.starts, keys) & (row.starts[:, None] != keys)
        keys = keys[read.any(axis=0)]
        bias = row.mask.bias(row.starts, keys, transformer.slopes)
        bias[:, row.starts[:, None] == keys] = HIDDEN
        places.append(np.append(-1, own[keys])[None])
        columns.append(np.zeros((heads, replies, 1 + len(keys)), "float32"))
        columns[-1][:, : len(row.starts), 1:] = bias
    biases = pad(columns, float(HIDDEN)).transpose(0, 2, 1)  # [rows * heads, length, replies]
    first = np.zeros((*biases.shape[:2], 1), "float32")
    first[:, 0] = 1
    further = paddle.to_tensor(np.concatenate([biases, first], axis=2)), paddle.to_tensor(first)
    by_head = (pad(places)[:, None] + 1) * heads + np.arange(heads)[:, None]
    indexes = paddle.to_tensor(by_head.reshape(first.shape[:2]))

    def extend(part: Tensor, more: Tensor) -> Tensor:
        after_zeros = paddle.concat([paddle.zeros([1, part.shape[1]], part.dtype), part])
        own = gather(after_zeros.reshape([-1, part.shape[1] // heads]), indexes)
        return paddle.concat([own, more.astype(own.dtype)], axis=2)

    return [
        (extend(keys, further[0]).transpose([0, 2, 1]).contiguous(), extend(values, further[1]))
        for keys, values in encoding.memory
    ]


class _Layout(NamedTuple):
    """For one number of queries a hypothesis. The tensors are [lanes, queries, ...]."""

    to_lanes: Tensor
    from_lanes: Tensor
    own_bias: Tensor
    # One-hot.
    replies: Tensor


class _Cache:
    """Each layer's keys and values: the prompts', and those of the hypotheses' own tokens.

    A token's are stored once, and a hypothesis has a list of its tokens. Queries lie in lanes, one
    for each row, head and hypothesis in that order, so that a row's are one operand of a product.
    """

    def __init__(self, transformer: Transformer, groups: Sequence[tuple[Encoding, slice]]) -> None:
        self.heads = transformer.heads
        rows = [encoding.rows[group] for encoding, group in groups]
        self._most_replies = max(len(row.starts) for some in rows for row in some)
        self._memory = [_prompt_memory(transformer, *one, self._most_replies) for one in groups]
        self._groups = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        # By layer, keys and values: [capacity * heads, head_width].
        self._own: dict[int, list[Tensor]] = {}
        self._stored = 0
        self._remembered = np.zeros((sum(len(r.starts) for some in rows for r in some), 0), "int64")

    def begin_step(
        self, parents: np.ndarray, counts: np.ndarray, replies: np.ndarray, new_tokens: int
    ) -> None:
        """Each hypothesis feeds `new_tokens`, and only the first is remembered by the next step.

        counts: each row's hypotheses. replies: which of its row's replies each hypothesis is.
        """
        # A group's rows are padded to as many lanes each.
        widths = np.zeros(len(self._memory), "int64")
        np.maximum.at(widths, self._groups, counts)
        self._live = np.flatnonzero(widths).tolist()
        self._sizes = (widths * np.bincount(self._groups) * self.heads)[self._live].tolist()
        widths = widths[self._groups]
        rows = np.repeat(np.arange(len(counts)), widths * self.heads)
        places = np.arange(len(rows)) - rows.searchsorted(rows)
        self._head, columns = np.divmod(places, widths[rows])
        hypothesis = (counts.cumsum() - counts)[rows] + columns
        real = np.flatnonzero(columns < counts[rows])
        self._lane_of = np.empty((len(parents), self.heads), "int64")
        self._lane_of[hypothesis[real], self._head[real]] = real
        self._hypothesis = np.minimum(hypothesis, len(parents) - 1)
        self._replies = replies[self._hypothesis]

        self._first_new = self._stored
        new = self._stored + np.arange(new_tokens * len(parents)).reshape(new_tokens, -1).T
        tokens = np.column_stack([self._remembered[parents], new])
        self._remembered = tokens[:, : self._remembered.shape[1] + 1]
        self._stored += len(parents)
        self._own_rows = paddle.to_tensor(
            tokens[self._hypothesis] * self.heads + self._head[:, None]
        )
        self._layouts: dict[int, _Layout] = {}

    def attend(self, depth: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """A new token reads its prompt, the remembered tokens, and the new ones up to itself.

        keys, values: [new_tokens * hypotheses, width].
        queries: the same, or only those of the last tokens.
        """
        asked, width = queries.shape
        head_width = width // self.heads
        flat = [-1, head_width]
        own_keys, own_values = self._store(depth, keys.reshape(flat), values.reshape(flat))
        layout = self._layout(asked // len(self._lane_of), queries.dtype)
        queries = gather(queries.reshape(flat) * head_width**-0.5, layout.to_lanes)
        own_scores = paddle.matmul(queries, own_keys, transpose_y=True).astype("float32")
        own_scores = own_scores + layout.own_bias  # [lanes, queries, tokens]
        own_weights = F.softmax(own_scores)
        # The log-sum-exp, several times faster on a CPU than Paddle's own.
        totals = own_scores.max(axis=2, keepdim=True) - own_weights.max(axis=2, keepdim=True).log()
        queries = paddle.concat([queries, layout.replies, totals.astype(queries.dtype)], axis=2)

        contexts, columns = [], queries.shape[2]
        for group, some in zip(self._live, queries.split(self._sizes), strict=True):
            prompt_keys, prompt_values = self._memory[group][depth]
            some = some.reshape([prompt_keys.shape[0], -1, columns])  # [rows * heads, ...]
            weights = F.softmax(paddle.matmul(some, prompt_keys))
            contexts.append(paddle.matmul(weights, prompt_values).reshape([-1, head_width + 1]))
        context, own_share = paddle.concat(contexts).split([head_width, 1], axis=1)
        own_share = own_share.reshape(totals.shape).astype("float32").expand(own_scores.shape)
        own_context = paddle.matmul(own_weights * own_share, own_values).reshape(flat)
        return gather(context + own_context, layout.from_lanes).reshape([-1, width])

    def _store(self, depth: int, *parts: Tensor) -> list[Tensor]:
        """Add the new keys and values, and return each lane's: [lanes, tokens, head_width]."""
        start = self._first_new * self.heads
        end = start + parts[0].shape[0]
        own = self._own.setdefault(depth, list(parts))
        for index, part in enumerate(parts):
            if end > own[index].shape[0]:
                room = paddle.empty([end, part.shape[1]], part.dtype)
                own[index] = paddle.concat([own[index], room])
            if start:
                own[index][start:end] = part
        return [gather(part, self._own_rows) for part in own]

    def _layout(self, asking: int, dtype: paddle.dtype) -> _Layout:
        if asking not in self._layouts:
            (lanes, length), offsets = self._own_rows.shape, np.arange(asking)
            tokens = offsets * len(self._lane_of) + self._hypothesis[:, None]
            later = (np.arange(length) > length - asking + offsets[:, None]) * HIDDEN
            replies = np.eye(self._most_replies, dtype="float32")[self._replies, None]
            self._layouts[asking] = _Layout(
                paddle.to_tensor(tokens * self.heads + self._head[:, None]),
                paddle.to_tensor((self._lane_of * asking + offsets[:, None, None]).ravel()),
                paddle.to_tensor(later[None].repeat(lanes, axis=0)),
                paddle.to_tensor(replies.repeat(asking, axis=1)).astype(dtype),
            )
        return self._layouts[asking]
