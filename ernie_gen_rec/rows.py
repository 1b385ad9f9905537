"""A row: the tokens of one input, and the places in it where a reply begins.

Both layouts are a stream of tokens in which each token reads one stretch of the stream.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from dialogue_kit.layers.recency import NO_TURN
from dialogue_kit.records import Goal
from dialogue_kit.vocabulary import CopyVocabulary, Vocabulary


class Field(IntEnum):
    MARK = 0
    GOAL_TYPE = 1
    GOAL_TOPIC = 2
    GOAL_ENTITY = 3
    SITUATION = 4
    PROFILE_KEY = 5
    PROFILE_VALUE = 6
    SUBJECT = 7
    PREDICATE = 8
    OBJECT = 9
    USER = 10
    BOT = 11


class Item(NamedTuple):
    """A goal, situation, profile entry, fact or turn.

    `group` is a goal's place, a fact's tie to the goals, or a turn's number and speaker.
    """

    tokens: list[str]
    fields: list[Field]
    group: int = 0
    turn: int = NO_TURN

    @property
    def size(self) -> int:
        """Its length in a row, with the token that opens or closes it."""
        return len(self.tokens) + 1

    def head(self, count: int) -> "Item":
        return self._replace(tokens=self.tokens[:count], fields=self.fields[:count])

    def tail(self, count: int) -> "Item":
        start = max(0, len(self.tokens) - count)
        return self._replace(tokens=self.tokens[start:], fields=self.fields[start:])


class Slot(NamedTuple):
    """A turn to predict: its start token's index, and the `length` tokens that follow that."""

    start: int
    length: int
    # False where the turn was cut short, so that no end token follows it.
    complete: bool
    is_bot: bool
    goal: Goal | None
    # The token whose final state the goal heads read. It sees nothing of this turn.
    goal_reader: int


@dataclass
class Row:
    """Arrays have an entry for each token. Token i reads `sees_from[i]` up to `sees_until[i]`."""

    vocabulary: CopyVocabulary
    ids: np.ndarray
    positions: np.ndarray
    segments: np.ndarray
    fields: np.ndarray
    groups: np.ndarray
    items: np.ndarray
    turns: np.ndarray
    sees_from: np.ndarray
    sees_until: np.ndarray
    # The leading tokens, which read nothing after them.
    source_length: int
    slots: list[Slot]

    def __len__(self) -> int:
        return len(self.ids)


def assemble(
    vocabulary: Vocabulary,
    source: Sequence[Item],
    turns: Sequence[Item],
    *,
    restart_positions: bool,
    isolate_items: bool,
) -> Row:
    """[CLS], then each source item and [SEP], then [CLS] and each turn, which is read causally."""
    start, end = vocabulary.tokens[vocabulary.start], vocabulary.tokens[vocabulary.end]
    parts = [Item([start], [Field.MARK])]
    parts += [
        item._replace(tokens=[*item.tokens, end], fields=[*item.fields, Field.MARK])
        for item in source
    ]
    source_length = sum(len(part.tokens) for part in parts)
    parts += [
        item._replace(tokens=[start, *item.tokens], fields=[Field.MARK, *item.fields])
        for item in turns
    ]

    sizes = np.array([len(part.tokens) for part in parts])
    items = np.repeat(np.arange(len(parts)), sizes)
    item_ends = sizes.cumsum()[items]
    item_starts = item_ends - sizes[items]
    indexes = np.arange(len(items))
    in_source = indexes < source_length
    extended = CopyVocabulary(vocabulary)
    return Row(
        vocabulary=extended,
        ids=np.array(extended.encode(token for part in parts for token in part.tokens)),
        positions=indexes - item_starts if restart_positions else indexes,
        segments=(~in_source).astype("int64"),
        fields=np.array([field for part in parts for field in part.fields]),
        groups=np.array([part.group for part in parts])[items],
        items=items,
        turns=np.array([part.turn for part in parts])[items],
        sees_from=item_starts * (in_source & isolate_items),
        sees_until=np.where(in_source, item_ends if isolate_items else source_length, indexes + 1),
        source_length=source_length,
        slots=[],
    )
