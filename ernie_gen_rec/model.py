"""ERNIE-GEN with two goal heads (Fig. 2a), and its loss (Eq. 1)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn

from dialogue_kit.errors import InputError
from dialogue_kit.nn.model import Config, DialogueModel, Output
from dialogue_kit.nn.sequence import Inputs
from dialogue_kit.nn.transformer import Adapter, Encoding
from ernie_gen_rec import PACKAGE
from ernie_gen_rec.flows import Flow, placeholders
from ernie_gen_rec.inputs import GROUPS, HINT_COUNT, SOURCE_TOKENS, Field, Layout, Row
from ernie_gen_rec.settings import Recipe


class Recommender(DialogueModel[Recipe]):
    """L = β1 · type + β2 · topic + generation, where generation = λ · word + (1 - λ) · span."""

    package, recipe_class, has_labels = PACKAGE, Recipe, True
    reply_field = Field.BOT

    def __init__(self, config: Config[Recipe]) -> None:
        super().__init__(config)
        self.layout, objective, width = Layout(config), config.recipe.objective, self.width
        self.loss_weights = {
            "word": objective.word_weight,  # λ
            "span": 1 - objective.word_weight,
            "user": objective.user_weight,
            "goal_type": objective.goal_type_weight,  # β1
            "goal_topic": objective.goal_topic_weight,  # β2
        }
        # Each head's classes are the training data's. A goal without a topic has the topic "".
        self.classes = {
            head: {name: index for index, name in enumerate(config.labels[kind])}
            for head, kind in (("goal_type", "types"), ("goal_topic", "topics"))
        }
        self.goal_heads = nn.LayerDict(
            {
                head: nn.Sequential(
                    nn.Linear(width, width), nn.Tanh(), nn.Linear(width, len(names))
                )
                for head, names in self.classes.items()
                if names
            }
        )

    def forward(self, rows: Sequence[Row]) -> Output:
        """rows: with their placeholders, from `add_flows`."""
        encoding, losses = self.encode(rows), {}

        # Generation: each placeholder predicts its token.
        nll = -self.log_likelihood(encoding)  # [placeholders]
        flows = np.concatenate([row.flows for row in rows])
        for flow in Flow:
            if flow in flows:
                in_flow = paddle.to_tensor((flows == flow).astype("float32"))
                losses[flow.name.lower()] = (nll * in_flow).sum()

        # The goal's type and topic, from a state that cannot see the reply.
        for head in self.goal_heads:
            readers, labels = zip(*(self._goal_labels(row, head) for row in rows), strict=True)
            if any(map(len, labels)):
                logits = self.goal_heads[head](encoding.states(readers))  # [replies, classes]
                losses[head] = F.cross_entropy(
                    logits.astype("float32"),
                    paddle.to_tensor(np.concatenate(labels)),
                    reduction="sum",
                )
        return Output(losses, encoding)

    def encode(self, rows: Sequence[Row], adapter: Adapter | None = None) -> Encoding:
        """All three flows in one pass (Fig. 2c): the masks keep them apart."""
        outputs = [np.append(row.targets.tokens, goal_readers(row)) for row in rows]
        return self.transformer.encode(rows, outputs, adapter=adapter)

    def step_inputs(self, starts: Inputs, words: np.ndarray, step: int) -> list[Inputs]:
        """Infilling: a step feeds the last token and a placeholder, and caches only the token."""
        placeholder = placeholders(starts, step + 1, words, self.vocabulary.mask)
        return [*super().step_inputs(starts, words, step), placeholder]

    def counts(self, row: Row) -> dict[str, int]:
        counts = {flow.name.lower(): int(np.sum(row.flows == flow)) for flow in Flow}
        return counts | {head: len(self._goal_labels(row, head)[1]) for head in self.classes}

    def embedding_tables(self) -> dict[str, int]:
        # A small model trained from scratch would otherwise spend a layer on finding these.
        if self.recipe.model.structure_embeddings:
            return {"fields": len(Field), "groups": GROUPS}
        return {}

    def hint_count(self) -> int:
        return HINT_COUNT

    @classmethod
    def fit_config(cls, config: Config[Recipe]) -> Config[Recipe]:
        if "[MASK]" not in config.vocabulary.ids or config.architecture.get("normalize_before"):
            raise InputError(f"{config.recipe.model.backbone} is not an ERNIE or a BERT")
        settings, architecture = config.recipe.input, dict(config.architecture)
        if settings.layout == "turn":
            # The paper's 512 tokens are the source's, so the reply needs positions past them.
            needed = SOURCE_TOKENS + settings.reply_tokens + 2
            positions = max(needed, architecture["max_position_embeddings"])
            architecture |= {"source_tokens": SOURCE_TOKENS, "max_position_embeddings": positions}
        config = replace(config, architecture=architecture)
        Layout(config)
        return config

    def _goal_labels(self, row: Row, head: str) -> np.ndarray:
        """[2, labelled bot turns]: the token that the head reads for each, and its class."""
        pairs = []
        for reply in row.replies:
            if (goal := reply.turn.goal) and reply.turn.is_bot and self.loss_weights[head]:
                name = goal.type if head == "goal_type" else goal.topic
                if name in self.classes[head]:
                    pairs.append((reply.goal_reader, self.classes[head][name]))
        return np.array(pairs, "int64").reshape(-1, 2).T


def goal_readers(row: Row) -> np.ndarray:
    return np.array([reply.goal_reader for reply in row.replies])
