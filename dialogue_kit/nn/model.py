"""What the trainer trains, and what both papers' models build on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dialogue_kit.nn.attention import row_groups
from dialogue_kit.nn.kernels import gather
from dialogue_kit.nn.pointer import Pointer, Queries, Sources
from dialogue_kit.nn.sequence import MARK, Inputs, pad
from dialogue_kit.nn.transformer import Adapter, Encoding, Transformer
from dialogue_kit.recipes import Recipe
from dialogue_kit.vocabulary import Vocabulary

R = TypeVar("R", bound=Recipe)


class Output(NamedTuple):
    """The sum of each loss that has terms in the rows, and the states, for a subclass to use."""

    losses: dict[str, Tensor]
    encoding: Encoding | None = None


class Model(nn.Layer):
    """The objective is the weighted sum of each loss's mean over a batch."""

    # The first loss picks the best checkpoint.
    loss_weights: dict[str, float]

    def forward(self, rows: Sequence[Any]) -> Output:
        raise NotImplementedError

    def counts(self, row: Any) -> dict[str, int]:
        """How many terms a row adds to each loss: one, for any that this leaves out."""
        return {}


@dataclass(frozen=True)
class Config(Generic[R]):
    """All that a model is built from. A run keeps each part in a file."""

    recipe: R
    architecture: Mapping[str, Any]
    vocabulary: Vocabulary
    # The classes of any classification heads, or the replies that a retrieval model chooses from.
    labels: Mapping[str, list[str]] = field(default_factory=dict)
    # The `input_kinds` that it was trained on, where they are known.
    inputs: Sequence[str] = ()


class RunModel(Model, Generic[R]):
    """A model that a run's files describe."""

    # The package whose runs it reads, and what it needs to read one.
    package: ClassVar[str]
    recipe_class: ClassVar[type[Recipe]]
    has_labels: ClassVar[bool] = False
    scratch_vocabulary: ClassVar[type[Vocabulary]] = Vocabulary

    def __init__(self, config: Config[R]) -> None:
        super().__init__()
        self.config, self.recipe, self.vocabulary = config, config.recipe, config.vocabulary

    @classmethod
    def fit_config(cls, config: Config[R]) -> Config[R]:
        """Fit a new run's architecture to its recipe's lengths, or refuse them."""
        return config


class DialogueModel(RunModel[R]):
    """A transformer that writes replies, and with a pointer also copies them from its input."""

    # The field of a reply's words.
    reply_field: ClassVar[int]

    def __init__(self, config: Config[R]) -> None:
        super().__init__(config)
        settings = config.recipe.model
        self.transformer = Transformer(config.architecture, settings, self.embedding_tables())
        self.width = self.transformer.width
        self.pointer = None
        if settings.pointer != "none":
            sentinel = settings.pointer == "sentinel"
            self.pointer = Pointer(self.width, hint_count=self.hint_count(), sentinel=sentinel)

    def embedding_tables(self) -> dict[str, int]:
        """The rows of each embedding table beyond words, positions and types."""
        return {}

    def hint_count(self) -> int:
        """How many hints a row gives the pointer for each position."""
        return 0

    def log_likelihood(self, encoding: Encoding, adapter: Adapter | None = None) -> Tensor:
        """[labels]: of every row's targets in order, through the pointer if there is one."""
        targets = [row.targets for row in encoding.rows]
        states = encoding.states([some.tokens for some in targets])
        labels, _, replies, recent = map(np.concatenate, zip(*targets, strict=True))
        known = paddle.to_tensor(self.vocabulary.embeddable(labels))
        written = -F.cross_entropy(self.transformer.logits(states), known, reduction="none")
        if self.pointer is None:
            return written.flatten()

        counts = np.array([len(some.labels) for some in targets])
        groups, mixed = row_groups(len(counts)), []
        sizes = [int(counts[group].sum()) for group in groups]
        for group, own, own_states, own_written in zip(
            groups,
            np.split(np.arange(len(labels)), np.cumsum(sizes)[:-1]),
            states.split(sizes),
            written.flatten().exp().split(sizes),
            strict=True,
        ):
            rows, weights = encoding.rows[group], None
            if adapter:
                inputs = Inputs.join([row.inputs.take(row.targets.tokens) for row in rows])
                weights = adapter.hint_weights(own_states, inputs)
            firsts = np.cumsum([0, *(len(row.starts) for row in rows[:-1])]).repeat(counts[group])
            queries = Queries(
                counts[group], own_states, firsts + replies[own], recent[own], weights
            )
            sources = self.copy_sources(encoding, group)
            mixed.append(
                self.pointer.likelihood(
                    queries, sources, labels[own], own_written, len(self.vocabulary)
                )
            )
        return paddle.log(paddle.concat(mixed) + 1e-20)

    def copy_sources(self, encoding: Encoding, group: slice) -> Sources:
        """The pointer's keys come from the states that enter the last layer."""
        assert self.pointer is not None
        sources = [row.source for row in encoding.rows[group] if row.source]
        places = [
            own[source.tokens][None]
            for own, source in zip(encoding.places[group], sources, strict=True)
        ]
        states = self.transformer.final_norm(gather(encoding.hidden, pad(places).ravel()))
        return self.pointer.sources(sources, states)

    def step_inputs(self, starts: Inputs, words: np.ndarray, step: int) -> list[Inputs]:
        """What a decoding step feeds for each hypothesis. The first is cached; the last predicts.

        starts: each one's start token. words: its tokens so far, newest first.
        """
        return [starts.advance(step, words, self.reply_field if step else MARK)]
