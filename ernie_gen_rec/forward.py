"""The training pass: every flow of every row in one run through the layers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from dialogue_kit.layers.attention import Block, BlockAttention
from dialogue_kit.pointer import MATCH_WINDOW, Source
from ernie_gen_rec.flows import FlowRow, Reach, recent_tokens
from ernie_gen_rec.hints import pointer_hints
from ernie_gen_rec.inputs import Inputs, placeholder_inputs, row_inputs
from ernie_gen_rec.model import Recommender
from ernie_gen_rec.rows import Field, Row
from ernie_gen_rec.steering import Steering, unsteered


class Outputs(NamedTuple):
    """Over all rows, in order. losses: [placeholders], in nats. goal_states: [slots, width]."""

    losses: Tensor
    goal_states: Tensor


def copyable(row: Row, starts: np.ndarray) -> np.ndarray:
    """[len(starts), length], True for the text before each start token."""
    return (np.arange(len(row)) < starts[:, None]) & (row.fields != Field.MARK)


def forward(
    model: Recommender, rows: Sequence[FlowRow], steering: Steering | None = None
) -> Outputs:
    vocabulary = rows[0].row.vocabulary.base
    recents = [recent_tokens(one.inputs, one.placeholders, MATCH_WINDOW) for one in rows]
    inputs = []
    for one, recent in zip(rows, recents, strict=True):
        stream, starts = row_inputs(one.row, one.inputs), one.placeholders.starts
        offsets = one.placeholders.targets - starts
        inputs += [stream, placeholder_inputs(stream.take(starts), offsets, recent, vocabulary)]
    bases = np.cumsum([0, *map(len, rows)])

    states = model.embed(Inputs.join(inputs))
    attention, _ = _attention(model, rows, [np.arange(len(one)) for one in rows])
    cue_ids = np.concatenate([_cue_ids(one) for one in rows])
    steer = unsteered if steering is None else steering.steer(cue_ids)
    states = steer(0, states)
    for depth, layer in enumerate(model.layers[:-1], 1):
        states = steer(depth, layer(states, attention))

    # Nothing reads the other tokens' final states, so the last layer skips them.
    asked = [np.arange(len(one.row), len(one)) for one in rows]
    readers = [np.array([slot.goal_reader for slot in one.row.slots]) for one in rows]
    attention, kept = _attention(model, rows, list(map(np.union1d, asked, readers)))
    final = model.layers[-1](states, attention, only=paddle.to_tensor(kept))
    if steering is not None:
        final = steering.steer(cue_ids[kept])(len(model.layers), final)

    def final_states(indexes: Sequence[np.ndarray]) -> Tensor:
        joined = np.concatenate([base + some for base, some in zip(bases, indexes, strict=False)])
        return F.embedding(paddle.to_tensor(kept.searchsorted(joined)), final)

    asking = final_states(asked)
    labels = vocabulary.embeddable(np.concatenate([one.placeholders.labels for one in rows]))
    logits = model.logits(asking).astype("float32")
    losses = F.cross_entropy(logits, paddle.to_tensor(labels), reduction="none").flatten()
    if model.pointer is None:
        return Outputs(losses, final_states(readers))

    sizes = [len(some) for some in asked]
    probabilities = []
    for one, base, recent, queries, written in zip(
        rows, bases, recents, asking.split(sizes), paddle.exp(-losses).split(sizes), strict=False
    ):
        sources = F.embedding(paddle.arange(int(base), int(base) + len(one.row)), states)
        allowed = copyable(one.row, one.placeholders.starts)
        source = Source(
            one.row.ids,
            model.pointer.keys(sources),
            allowed,
            pointer_hints(one.row)[one.placeholders.slots],
        )
        if steering is not None and one.cues:
            cues = (part[one.placeholders.slots] for part in one.cues)
            source = source._replace(scores=steering.pointer_scores(queries, *cues))
        probabilities.append(
            model.pointer.label_probabilities(
                queries, recent, source, one.placeholders.labels, written, len(vocabulary)
            )
        )
    return Outputs(-paddle.log(paddle.concat(probabilities) + 1e-20), final_states(readers))


def _cue_ids(one: FlowRow) -> np.ndarray:
    ids = np.zeros((len(one), 3), "int64")
    if one.cues:
        ids[len(one.row) :] = one.cues.ids[one.placeholders.slots]
    return ids


def _attention(
    model: Recommender, rows: Sequence[FlowRow], queries: Sequence[np.ndarray]
) -> tuple[BlockAttention, np.ndarray]:
    """Attention from some tokens of each row, and those tokens' indexes in the whole batch."""
    blocks, kept = [], []
    base = count = 0
    for one, some in zip(rows, queries, strict=True):
        for block in Reach.of(one.row, one.placeholders).blocks(some, model.slopes):
            blocks.append(
                Block(count + some.searchsorted(block.queries), base + block.keys, block.bias)
            )
        kept.append(base + some)
        base, count = base + len(one), count + len(some)
    return BlockAttention(blocks, model.heads, model.attention_dropout), np.concatenate(kept)
