"""A planned goal, as the model is told it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ernie_gen_rec.rows import Field, Row

MARK_COUNT = 4
# A type's ids follow these: none, two for `opens`, and three for `names_topic`.
FLAG_IDS = 6


class Cue(NamedTuple):
    goal_type: int
    topic: str
    # Whether the bot's last turn had another goal.
    opens: bool
    # Whether the reply is to name the topic. None leaves that to the model.
    names_topic: bool | None

    @property
    def steers(self) -> bool:
        """A goal that merely goes on is plain from the history, and steering only adds noise."""
        return self.opens or bool(self.names_topic)


class Cues(NamedTuple):
    """For each slot of a row.

    ids: [slots, 3], zero where a slot has no cue.
    marks: [slots, MARK_COUNT, length]: where the topic's name starts in the background, the whole
    name, the objects of its facts, and the token at which copying the name must stop.
    """

    ids: np.ndarray
    marks: np.ndarray

    @classmethod
    def of(cls, row: Row, cues: Sequence[Cue | None]) -> "Cues":
        ids = np.zeros((len(cues), 3), "int64")
        marks = np.zeros((len(cues), MARK_COUNT, len(row)), "float32")
        source = np.array(row.vocabulary.decode(row.ids[: row.source_length].tolist()))
        for slot, cue in enumerate(cues):
            if cue is None:
                continue
            naming = (None, False, True).index(cue.names_topic)
            ids[slot] = FLAG_IDS + cue.goal_type, 1 + cue.opens, 3 + naming
            name = row.vocabulary.base.tokenize(cue.topic)
            if 0 < len(name) <= len(source):
                windows = np.lib.stride_tricks.sliding_window_view(source, len(name))
                starts = np.flatnonzero((windows == name).all(axis=1))
                about = row.items[starts[row.fields[starts] == Field.SUBJECT]]
                marks[slot, 0, starts] = 1
                marks[slot, 1, starts[:, None] + np.arange(len(name))] = 1
                marks[slot, 2] = np.isin(row.items, about) & (row.fields == Field.OBJECT)
                marks[slot, 3, starts + len(name)] = 1
        return cls(ids, marks)
