"""PLATO with a pointer and a topic-switch head: Eq. 1 to 6."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dialogue_kit.nn.kernels import gather
from dialogue_kit.nn.model import Config, DialogueModel, Output
from dialogue_kit.nn.transformer import Encoding
from dialogue_kit.vocabulary import SpacedVocabulary
from pk_chat import PACKAGE
from pk_chat.inputs import Layout
from pk_chat.matching import HINT_COUNT, SWITCH_HINTS, Field
from pk_chat.rows import Role, Row, Slot
from pk_chat.settings import TURN_ROWS, Recipe

_HINT_WIDTH = 64


class PkChat(DialogueModel[Recipe]):
    package, recipe_class, scratch_vocabulary = PACKAGE, Recipe, SpacedVocabulary
    reply_field = Field.SPEECH

    def __init__(self, config: Config[Recipe]) -> None:
        super().__init__(config)
        self.layout, objective, width = Layout(config), config.recipe.objective, self.width
        # Eq. 6 is the first three. PLATO has the fourth, and the last two are ours.
        self.loss_weights = {
            "nll": 1.0,
            "bag_of_words": objective.bag_of_words_weight,
            "switch": objective.switch_weight,
            "selection": objective.selection_weight,
            "prior": objective.prior_weight,
            "divergence": objective.divergence_weight,
        }
        self.latent_values = values = config.recipe.model.latent_values
        small = nn.initializer.Normal(std=0.02)
        self.slots = nn.Embedding(Slot.LATENT, width, weight_attr=small)
        self.latents = nn.Embedding(values, width, weight_attr=small)
        # With small weights, Gumbel noise drowns the posterior, and z never means anything.
        self.posterior = nn.Linear(width, values, nn.initializer.Normal(std=2 * width**-0.5))
        self.prior = nn.Linear(width, values, small)
        self.bag_of_words = nn.Linear(width, len(self.vocabulary), small)
        self.selection, self.switch = nn.Linear(width, 1, small), nn.Linear(width, 1, small)
        self.cues = self.cued_switch = None
        if config.recipe.model.hints:
            self.cues = nn.Linear(SWITCH_HINTS, width, small)
            self.cued_switch = nn.Sequential(
                nn.Linear(SWITCH_HINTS, _HINT_WIDTH), nn.ReLU(), nn.Linear(_HINT_WIDTH, 1)
            )

    def forward(self, rows: Sequence[Row]) -> Output:
        weights = self.loss_weights

        # Eq. 2: p(z | c, k, r), from a slot that has read the reply.
        read = self.read(rows)
        recognised = read.states([row.posteriors for row in rows])  # [replies, width]
        posterior = F.log_softmax(self.posterior(recognised).astype("float32"))  # [replies, K]
        z = self.draw_latents(posterior)

        # Eq. 1: the reply's likelihood given z, through the pointer of Eq. 3.
        written = self.write(rows, z, read)
        losses = {"nll": -self.log_likelihood(written).sum()}

        # Eq. 4: one softmax from z's final state, scored against each token of the reply.
        if weights["bag_of_words"]:
            logits = self.bag_of_words(written.states([row.latents for row in rows]))
            replies, words = self._reply_words(rows)
            each = gather(logits.astype("float32"), replies)  # [labels, vocabulary]
            losses["bag_of_words"] = F.cross_entropy(each, paddle.to_tensor(words), reduction="sum")

        # Eq. 5: whether the user's utterance leaves the current knowledge.
        if weights["switch"] and (switches := [one for row in rows for one in row.switches]):
            losses["switch"] = _binary_loss(self.switch_logits(read, rows), switches)

        if weights["selection"]:
            others = read.states([row.negatives for row in rows])
            logits = self.selection(paddle.concat([recognised, others])).flatten()
            losses["selection"] = _binary_loss(logits, [True] * len(z) + [False] * len(z))
        if weights["prior"]:
            losses["prior"] = -(z.detach() * self.log_prior(read, rows)).sum()
        if weights["divergence"]:
            uniform = -math.log(self.latent_values)
            losses["divergence"] = (posterior.exp() * (posterior - uniform)).sum()
        return Output(losses, written)

    def read(self, rows: Sequence[Row]) -> Encoding:
        """The first pass: all that does not depend on z."""
        slots = [row.slots for row in rows]
        vectors = self.slots(paddle.to_tensor(np.concatenate([row.slot_kinds for row in rows])))
        if self.cues is not None:
            hints = paddle.to_tensor(np.concatenate([row.slot_hints for row in rows]))
            vectors = vectors + self.cues(hints).astype(vectors.dtype)
        if self.recipe.model.structure_embeddings:
            vectors = vectors + self._sum_of_words(rows).astype(vectors.dtype)
        ends = [row.early_length for row in rows]
        return self.transformer.encode(rows, slots, ends=ends, vectors=(slots, vectors))

    def write(self, rows: Sequence[Row], z: Tensor, read: Encoding | None) -> Encoding:
        """The second pass. z: [replies, K], each reply's weights over the latent values."""
        outputs = [np.append(row.latents, row.targets.tokens) for row in rows]
        vectors = [row.latents for row in rows], paddle.matmul(z, self.latents.weight)
        return self.transformer.encode(rows, outputs, past=read, vectors=vectors)

    def draw_latents(self, logits: Tensor) -> Tensor:
        """A Gumbel-softmax sample in training, and otherwise the likeliest value."""
        if not self.training:
            return F.one_hot(logits.argmax(axis=1), logits.shape[1])
        noise = -paddle.log(-paddle.log(paddle.uniform(logits.shape, min=1e-9, max=1 - 1e-7)))
        soft = F.softmax((logits + noise) / self.recipe.objective.gumbel_temperature)
        if not self.recipe.objective.hard_latent:
            return soft
        return F.one_hot(soft.argmax(axis=1), soft.shape[1]) - soft.detach() + soft

    def switch_logits(self, read: Encoding, rows: Sequence[Row]) -> Tensor:
        """[utterances]. Above zero, the utterance leaves the current knowledge."""
        logits = self.switch(read.states([row.judges for row in rows]))
        if self.cued_switch is not None:
            hints = [row.slot_hints[row.slots.searchsorted(row.judges)] for row in rows]
            logits = logits + self.cued_switch(paddle.to_tensor(np.concatenate(hints)))
        return logits.flatten().astype("float32")

    def log_prior(self, read: Encoding, rows: Sequence[Row]) -> Tensor:
        """[replies, K]: log p(z | c, k), in the packed layout."""
        logits = self.prior(read.states([row.priors for row in rows]))
        return F.log_softmax(logits.astype("float32"))

    def counts(self, row: Row) -> dict[str, int]:
        """The paper sums each loss within a reply, and averages over replies."""
        replies, tokens, labels = len(row.starts), len(row.targets.labels), len(row.judges)
        if self.recipe.objective.average == "reply":
            tokens, labels = replies, replies if labels else 0
        counts = dict.fromkeys(("selection", "prior", "divergence"), replies)
        counts |= {"nll": tokens, "bag_of_words": tokens, "switch": labels}
        return {name: count if self.loss_weights[name] else 0 for name, count in counts.items()}

    def embedding_tables(self) -> dict[str, int]:
        tables = {"roles": len(Role), "turns": TURN_ROWS}
        if self.recipe.model.structure_embeddings or self.recipe.model.hints:
            tables["fields"] = len(Field)
        return tables

    def hint_count(self) -> int:
        return HINT_COUNT if self.recipe.model.hints else 0

    @classmethod
    def fit_config(cls, config: Config[Recipe]) -> Config[Recipe]:
        limits, architecture = config.recipe.input, dict(config.architecture)
        if Layout(config).run_on:
            history = max(limits.history_tokens, limits.utterance_tokens + 1)
            last = max(limits.reply_tokens, limits.utterance_tokens) + 2
            needed = 1 + limits.knowledge_tokens + history + last
            positions = max(needed, architecture["max_position_embeddings"])
            architecture["max_position_embeddings"] = positions
        return replace(config, architecture=architecture)

    def _reply_words(self, rows: Sequence[Row]) -> tuple[np.ndarray, np.ndarray]:
        """Each label's reply, and its word."""
        firsts = np.cumsum([0, *(len(row.starts) for row in rows)])
        replies = [first + row.targets.replies for first, row in zip(firsts, rows, strict=False)]
        words = self.vocabulary.embeddable(np.concatenate([row.targets.labels for row in rows]))
        return np.concatenate(replies), words

    def _sum_of_words(self, rows: Sequence[Row]) -> Tensor:
        """[slots, width]: for a posterior slot, the scaled sum of its reply's word embeddings.

        Untrained attention brings the slot almost nothing of the reply, and z would go unused.
        """
        bags = [words for row in rows for words in row.slot_words]
        # A judging slot's bag is empty, and the pad token keeps all of them from being so.
        ids = np.concatenate([*bags, [0]])
        weights = np.zeros((len(bags), len(ids)), "float32")
        for index, end in enumerate(np.cumsum([len(bag) for bag in bags])):
            weights[index, end - len(bags[index]) : end] = max(len(bags[index]), 1) ** -0.5
        words = self.transformer.embeddings["words"](paddle.to_tensor(ids))
        return paddle.matmul(paddle.to_tensor(weights), words)


def _binary_loss(logits: Tensor, labels: Sequence[bool]) -> Tensor:
    targets = paddle.to_tensor(np.array(labels, "float32"))
    return F.binary_cross_entropy_with_logits(logits.astype("float32"), targets, reduction="sum")
