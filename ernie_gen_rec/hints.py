"""What the conversation so far says about each token that the pointer could copy."""

import numpy as np

from dialogue_kit.layers.recency import NO_TURN
from ernie_gen_rec.rows import Field, Row

HINT_COUNT = 6


def pointer_hints(row: Row) -> np.ndarray:
    """[slots, HINT_COUNT, length], from the turns before each slot only.

    For a background token: whether it has been said; how much of its fact's object has; how much
    of its subject has, ever and in the last two turns; and how much of its predicate and object
    the last turn holds. For a token of a turn: how recent that is.
    """
    in_background = row.turns == NO_TURN
    pairs = row.ids[:-1] * len(row.vocabulary) + row.ids[1:]
    is_text = row.fields != Field.MARK
    is_pair = is_text[:-1] & is_text[1:]
    distinct, pair_ids = np.unique(pairs, return_inverse=True)

    def heard(earliest: int, turn: int) -> np.ndarray:
        """Background tokens in a pair that is also in those turns."""
        spoken = np.zeros(len(distinct), bool)
        spoken[pair_ids[is_pair & (row.turns[1:] >= max(earliest, 0)) & (row.turns[1:] < turn)]] = (
            True
        )
        found = spoken[pair_ids] & is_pair
        return (np.append(found, False) | np.insert(found, 0, False)) & in_background

    def share(flags: np.ndarray, part: np.ndarray) -> np.ndarray:
        sizes = np.bincount(row.items, part)
        return (np.bincount(row.items, flags & part) / np.maximum(sizes, 1))[row.items]

    values = np.isin(row.fields, (Field.OBJECT, Field.GOAL_TOPIC, Field.PROFILE_VALUE))
    subjects, predicates = row.fields == Field.SUBJECT, row.fields == Field.PREDICATE
    hints = np.zeros((len(row.slots), HINT_COUNT, len(row)), "float32")
    for index, slot in enumerate(row.slots):
        turn = row.turns[slot.start]
        ever, last = heard(0, turn), heard(turn - 1, turn)
        hints[index] = (
            ever,
            share(ever, values),
            share(ever, subjects),
            share(heard(turn - 2, turn), subjects),
            share(last, predicates) + share(last, values),
            ~in_background / np.maximum(turn - row.turns, 1),
        )
    return hints
