"""The losses of Eq. 1, as a task for the trainer."""

from collections.abc import Sequence

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from ernie_gen_rec.flows import Flow, FlowRow
from ernie_gen_rec.forward import forward
from ernie_gen_rec.goals import GoalLabels
from ernie_gen_rec.model import Recommender
from ernie_gen_rec.settings import Objective


class RecommenderTask:
    """β1 * type + β2 * topic + generation, where generation = λ * word + (1 - λ) * span."""

    def __init__(self, model: Recommender, settings: Objective, labels: GoalLabels) -> None:
        self.model, self.labels = model, labels
        self.weights = {
            "word": settings.word_weight,
            "span": 1 - settings.word_weight,
            "user": settings.user_weight,
            "goal_type": settings.goal_type_weight,
            "goal_topic": settings.goal_topic_weight,
        }
        self.hidden_matrices = [
            name
            for name, parameter in model.named_parameters()
            if ".encoder_stack." in name and parameter.ndim == 2
        ]

    def counts(self, row: FlowRow) -> dict[str, int]:
        counts = {flow.name.lower(): int((row.placeholders.flows == flow).sum()) for flow in Flow}
        return counts | {head: len(classes) for head, classes in self._goal_classes([row]).items()}

    def losses(self, rows: Sequence[FlowRow]) -> dict[str, Tensor]:
        outputs = forward(self.model, rows)
        flows = np.concatenate([row.placeholders.flows for row in rows])
        losses = {
            flow.name.lower(): (
                outputs.losses * paddle.to_tensor((flows == flow).astype("float32"))
            ).sum()
            for flow in Flow
            if flow in flows
        }
        for head, classes in self._goal_classes(rows).items():
            states = F.embedding(paddle.to_tensor(list(classes)), outputs.goal_states)
            logits = self.model.goal_heads[head](states).astype("float32")
            losses[head] = F.cross_entropy(
                logits, paddle.to_tensor(list(classes.values())), reduction="sum"
            )
        return losses

    def _goal_classes(self, rows: Sequence[FlowRow]) -> dict[str, dict[int, int]]:
        """For each head in use, each labelled bot turn's class, by its place among the slots."""
        heads: dict[str, dict[int, int]] = {}
        for index, slot in enumerate(slot for one in rows for slot in one.row.slots):
            for head, label in self.labels.classes(slot.goal).items():
                if slot.is_bot and self.weights[head]:
                    heads.setdefault(head, {})[index] = label
        return heads
