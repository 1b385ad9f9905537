"""The small network through which a planned goal conditions a reply.

It changes only the placeholders that have a cue. The history's encoding needs no goals, and
without a cue the model is exactly the one that was trained.
"""

from collections.abc import Callable

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from ernie_gen_rec.cues import FLAG_IDS, MARK_COUNT

_RANK = 64
# The bonuses must outweigh a trained pointer's scores within a few hundred steps.
_BONUS_SCALE = 3
# A depth, from 0 for the first layer's input to the last one's output, and the states there.
Steer = Callable[[int, Tensor], Tensor]


class Steering(nn.Layer):
    def __init__(self, width: int, layers: int, goal_types: int) -> None:
        super().__init__()
        zero, depths = nn.initializer.Constant(0.0), range(layers + 1)
        self.cues = nn.Embedding(
            FLAG_IDS + goal_types, _RANK, weight_attr=nn.initializer.Normal(std=0.7)
        )
        self.down = nn.LayerList([nn.Linear(width, _RANK) for _ in depths])
        self.up = nn.LayerList([nn.Linear(_RANK, width, zero, False) for _ in depths])
        self.bonus = nn.Linear(_RANK, MARK_COUNT, zero, zero)
        self.bonus_down = nn.Linear(width, _RANK)

    def steer(self, ids: np.ndarray) -> Steer:
        """ids: [tokens, 3], as in `Cues`."""
        cue, cued = self._embedded(ids)
        return lambda depth, states: (
            states + self.up[depth](F.gelu(self.down[depth](states) + cue) * cued)
        )

    def pointer_scores(self, states: Tensor, ids: np.ndarray, marks: np.ndarray) -> Tensor:
        """What to add to the score of copying each position: [queries, length]."""
        cue, cued = self._embedded(ids)
        bonus = self.bonus(F.gelu(self.bonus_down(states) + cue)) * cued * _BONUS_SCALE
        return paddle.bmm(bonus.unsqueeze(1), paddle.to_tensor(marks)).squeeze(1)

    def _embedded(self, ids: np.ndarray) -> tuple[Tensor, Tensor]:
        cued = paddle.to_tensor(ids.any(axis=1, keepdims=True).astype("float32"))
        return self.cues(paddle.to_tensor(ids)).sum(axis=1), cued


def unsteered(_: int, states: Tensor) -> Tensor:
    return states
