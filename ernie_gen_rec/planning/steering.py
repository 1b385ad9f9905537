"""The small network through which a planned goal conditions a reply.

It changes only the placeholders of replies that have a goal. The history's encoding needs no goals,
and without one the model is exactly the one that was trained.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dialogue_kit.nn.model import Model, Output
from dialogue_kit.nn.sequence import Inputs
from ernie_gen_rec.inputs import Field, Row
from ernie_gen_rec.model import Recommender

_RANK = 64
_HINT_COUNT = 4
# The ids of types follow these: none, two for `opens`, and three for `names_topic`.
_FLAG_IDS = 6
# The bonuses must outweigh a trained pointer's scores within a few hundred steps.
_BONUS_SCALE = 3


class Condition(NamedTuple):
    """A planned goal, as the model is told it."""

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


class Steering(Model):
    """An `Adapter`, which is trained while the model stays as it is."""

    def __init__(self, model: Recommender) -> None:
        super().__init__()
        self._frozen = [model]  # in a list, or Paddle would train and save it with this one
        self.loss_weights, self.mask_id = {"word": 1.0}, model.vocabulary.mask
        zero, depths = nn.initializer.Constant(0.0), range(len(model.transformer.layers) + 1)
        ids, width = _FLAG_IDS + len(model.classes["goal_type"]), model.width
        self.cues = nn.Embedding(ids, _RANK, weight_attr=nn.initializer.Normal(std=0.7))
        self.down = nn.LayerList([nn.Linear(width, _RANK) for _ in depths])
        self.up = nn.LayerList([nn.Linear(_RANK, width, zero, False) for _ in depths])
        self.bonus = nn.Linear(_RANK, _HINT_COUNT, zero, zero)
        self.bonus_down = nn.Linear(width, _RANK)

    def forward(self, rows: Sequence[Row]) -> Output:
        """rows: from `add_conditions` and then `add_flows`."""
        (model,) = self._frozen
        # Without dropout the model knows these rows too well, and steering learns to be bold.
        (model.train if self.training else model.eval)()
        return Output({"word": -model.log_likelihood(model.encode(rows, self), self).sum()})

    def counts(self, row: Row) -> dict[str, int]:
        return {"word": len(row.targets.labels)}

    def steer(self, inputs: Inputs) -> Callable[[int, Tensor], Tensor]:
        goals, has_goal = self._embed(inputs)
        return lambda depth, states: (
            states + self.up[depth](F.gelu(self.down[depth](states) + goals) * has_goal)
        )

    def hint_weights(self, states: Tensor, inputs: Inputs) -> Tensor:
        goals, has_goal = self._embed(inputs)
        return self.bonus(F.gelu(self.bonus_down(states) + goals)) * has_goal * _BONUS_SCALE

    def _embed(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        has_goal = inputs["goals"].any(axis=1) & (inputs["words"] == self.mask_id)
        goals = self.cues(paddle.to_tensor(inputs["goals"])).sum(axis=1)
        return goals, paddle.to_tensor(has_goal[:, None].astype("float32"))


def add_conditions(row: Row, conditions: Sequence[Condition | None]) -> Row:
    """Give each reply's start token its goal, which its placeholders inherit.

    The pointer gets four more hints: where the topic's name starts in the background, the whole
    name, the objects of its facts, and the token at which copying the name must stop.
    """
    goals = np.zeros((len(row), 3), "int64")
    hints = np.zeros((len(conditions), _HINT_COUNT, len(row)), "float32")
    source = np.array(row.vocabulary.decode(row.ids[: row.source_length].tolist()))
    fields, segments = row.inputs["fields"], row.mask.segments
    for start, own, condition in zip(row.starts, hints, conditions, strict=True):
        if condition is None:
            continue
        naming = (None, False, True).index(condition.names_topic)
        goals[start] = _FLAG_IDS + condition.goal_type, 1 + condition.opens, 3 + naming
        name = row.vocabulary.base.tokenize(condition.topic)
        if 0 < len(name) <= len(source):
            windows = np.lib.stride_tricks.sliding_window_view(source, len(name))
            firsts = np.flatnonzero((windows == name).all(axis=1))
            about = segments[firsts[fields[firsts] == Field.SUBJECT]]
            own[0, firsts] = 1
            own[1, firsts[:, None] + np.arange(len(name))] = 1
            own[2] = np.isin(segments, about) & (fields == Field.OBJECT)
            own[3, firsts + len(name)] = 1
    if copied := row.source:
        copied = copied._replace(hints=np.hstack([copied.hints, hints[..., copied.tokens]]))
    return replace(row, inputs=Inputs(row.inputs, goals=goals), source=copied)
