"""The ids that are embedded for a row's tokens and for placeholders."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dialogue_kit.vocabulary import Vocabulary
from ernie_gen_rec.rows import Field, Row

# With structure embeddings, a token also embeds this many tokens before it.
LOOK_BACK = 2


class Inputs(NamedTuple):
    """Each array has an entry for each token; `earlier` is [tokens, LOOK_BACK], newest first."""

    ids: np.ndarray
    earlier: np.ndarray
    positions: np.ndarray
    segments: np.ndarray
    fields: np.ndarray
    groups: np.ndarray

    @classmethod
    def join(cls, parts: Sequence["Inputs"]) -> "Inputs":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, indexes: np.ndarray) -> "Inputs":
        return Inputs(*(array[indexes] for array in self))


def row_inputs(row: Row, ids: np.ndarray) -> Inputs:
    indexes = np.arange(len(row))[:, None] - 1 - np.arange(LOOK_BACK)
    same_item = (indexes >= 0) & (row.items[np.maximum(indexes, 0)] == row.items[:, None])
    earlier = np.where(same_item, ids[np.maximum(indexes, 0)], -1)
    vocabulary = row.vocabulary.base
    return Inputs(
        vocabulary.embeddable(ids),
        vocabulary.embeddable(earlier),
        row.positions,
        row.segments,
        row.fields,
        row.groups,
    )


def placeholder_inputs(
    starts: Inputs, offsets: np.ndarray, recent: np.ndarray, vocabulary: Vocabulary
) -> Inputs:
    """Placeholders for the tokens `offsets` after their turns' start tokens, which are `starts`."""
    return starts._replace(
        ids=np.full(len(offsets), vocabulary.mask),
        earlier=vocabulary.embeddable(recent[:, :LOOK_BACK]),
        positions=starts.positions + offsets,
        fields=np.full(len(offsets), Field.MARK),
    )
