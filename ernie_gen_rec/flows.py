"""Multi-flow attention: the placeholders of the two generation flows, and who reads whom.

The contextual flow is the row itself. A placeholder predicts one reply token, takes that token's
position, and reads a leading stretch of the row and itself.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from dialogue_kit.layers.attention import HIDDEN, Block
from dialogue_kit.layers.recency import NO_TURN, recency_bias
from ernie_gen_rec.cues import Cues
from ernie_gen_rec.rows import Row

# Queries in a block: enough for fast products, few enough to skip most of what is hidden.
_BLOCK_QUERIES = 96


class Flow(IntEnum):
    WORD = 0
    SPAN = 1
    # The word flow over the user's turns.
    USER = 2


class Placeholders(NamedTuple):
    """Each array has an entry for each placeholder."""

    flows: np.ndarray
    slots: np.ndarray
    # The index of the slot's start token, and of the token to predict.
    starts: np.ndarray
    targets: np.ndarray
    sees_until: np.ndarray
    labels: np.ndarray


@dataclass
class FlowRow:
    """A row ready for a training pass. `inputs` are its ids after any noise."""

    row: Row
    inputs: np.ndarray
    placeholders: Placeholders
    cues: Cues | None = None

    def __len__(self) -> int:
        return len(self.row) + len(self.placeholders.labels)


def with_flows(row: Row, span_starts: Mapping[int, np.ndarray] | None = None) -> FlowRow:
    """Add the word flow to every slot, and the span flow to those in `span_starts`."""
    columns = []
    for index, slot in enumerate(row.slots):
        first = slot.start + 1
        labels = np.append(row.ids[first : first + slot.length], row.vocabulary.base.end)
        labels = labels[: slot.length + slot.complete]
        offsets = np.arange(len(labels))
        flows = {Flow.WORD if slot.is_bot else Flow.USER: offsets}
        if span_starts and index in span_starts:
            flows[Flow.SPAN] = np.append(span_starts[index], slot.length)[: len(labels)]
        for flow, seen in flows.items():
            parts = (np.int64(flow), index, slot.start, first + offsets, first + seen, labels)
            columns.append(np.stack(np.broadcast_arrays(*parts)))
    return FlowRow(row, row.ids, Placeholders(*np.concatenate(columns, axis=1)))


def recent_tokens(ids: np.ndarray, placeholders: Placeholders, count: int) -> np.ndarray:
    """The `count` reply tokens before each target, newest first; -1 for any that it cannot see."""
    indexes = placeholders.targets[:, None] - 1 - np.arange(count)
    seen = (indexes >= placeholders.starts[:, None]) & (indexes < placeholders.sees_until[:, None])
    return np.where(seen, ids[np.clip(indexes, 0, len(ids) - 1)], -1)


class Reach(NamedTuple):
    """For each token of a row and then each placeholder: what it reads, and its turn."""

    sees_from: np.ndarray
    sees_until: np.ndarray
    turns: np.ndarray

    @classmethod
    def of(cls, row: Row, placeholders: Placeholders | None = None) -> "Reach":
        if placeholders is None:
            return cls(row.sees_from, row.sees_until, row.turns)
        return cls(
            np.append(row.sees_from, np.zeros_like(placeholders.targets)),
            np.append(row.sees_until, placeholders.sees_until),
            np.append(row.turns, row.turns[placeholders.starts]),
        )

    def mask(self, queries: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """[queries, keys], True where attention is allowed."""
        in_stretch = (keys >= self.sees_from[queries, None]) & (
            keys < self.sees_until[queries, None]
        )
        return in_stretch | (keys == queries[:, None])

    def blocks(self, queries: np.ndarray, slopes: np.ndarray) -> list[Block]:
        """Cut `queries` into blocks of neighbours, each with only the keys that it may need."""
        queries = queries[np.argsort(self.sees_until[queries], kind="stable")]
        # Tokens that read the same keys alike, as a source's do, stay in one block.
        changes = np.flatnonzero(np.diff(self.sees_until[queries])) + 1
        cuts = [0]
        for change in changes.tolist():
            if change - cuts[-1] >= _BLOCK_QUERIES and len(queries) - change >= _BLOCK_QUERIES // 3:
                cuts.append(change)
        blocks = []
        for part in np.split(queries, cuts[1:]):
            until = self.sees_until[part].max()
            keys = np.append(np.arange(self.sees_from[part].min(), until), part[part >= until])
            mask = self.mask(part, keys)
            bias = None if mask.all() else (~mask * HIDDEN)[None]
            if slopes.any() and (self.turns[part] != NO_TURN).any():
                recency = recency_bias(self.turns[part], self.turns[keys], slopes)
                bias = recency if bias is None else np.add(recency, bias, out=recency)
            blocks.append(Block(part, keys, bias))
        return blocks
