"""A bias that makes some attention heads prefer recent turns."""

import numpy as np

# The turn of a token that nobody spoke: a fact, a goal.
NO_TURN = -1
# The background is as far away as this many turns.
_BACKGROUND_DISTANCE = 3


def recency_slopes(recency: float, heads: int) -> np.ndarray:
    """Half of the heads prefer recent turns, each less strongly than the one before."""
    ranks = np.arange(heads)
    return (recency * 0.25**ranks * (ranks < max(1, heads // 2))).astype("float32")


def recency_bias(query_turns: np.ndarray, key_turns: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """[heads, queries, keys]: minus each head's slope times the distance in turns."""
    turns, which = np.unique(query_turns, return_inverse=True)
    distances = np.where(
        key_turns == NO_TURN, _BACKGROUND_DISTANCE, np.abs(turns[:, None] - key_turns)
    )
    distances[turns == NO_TURN] = 0
    return (-slopes[:, None, None] * distances.astype("float32")).take(which, axis=1)
