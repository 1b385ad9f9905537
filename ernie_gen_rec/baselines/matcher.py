"""Norm retrieval (Wu et al. 2019) and MGCG_R (Liu et al. 2020): a matcher ranks candidates."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dialogue_kit.errors import InputError
from dialogue_kit.nn import sequence
from dialogue_kit.nn.kernels import Linear
from dialogue_kit.nn.model import Config, Output
from dialogue_kit.nn.transformer import Transformer
from dialogue_kit.records import Dialogue, Turn
from dialogue_kit.text import unsegment
from dialogue_kit.training.dataset import DiskDataset
from ernie_gen_rec.baselines.base import Baseline
from ernie_gen_rec.baselines.candidates import Candidates, Neighbours, Templates
from ernie_gen_rec.baselines.examples import find_targets
from ernie_gen_rec.baselines.recurrent import AdditiveAttention, Encoder, read, side_by_side
from ernie_gen_rec.baselines.words import Context, Splitter, Words, join, join_history
from ernie_gen_rec.inputs import visible
from ernie_gen_rec.settings import Recipe


@dataclass
class Row:
    """A history with each candidate. In training, the first candidate is the true reply."""

    pairs: list[sequence.Row]
    context: Context

    def __len__(self) -> int:
        return sum(map(len, self.pairs))


class NormRetrieval(Baseline):
    has_labels = True
    candidate_kind: ClassVar[type[Candidates]] = Templates

    def __init__(self, config: Config[Recipe], *, views: int = 1) -> None:
        """views: how many vectors ask the memory, and stand beside its answer."""
        super().__init__(config)
        self.loss_weights = {"match": 1.0}
        self.candidates = self.candidate_kind(config.labels)
        self.transformer = Transformer(config.architecture, config.recipe.model, {})
        self.width = width = self.transformer.width
        self.pool = Linear(width, width)
        self.embedding = nn.Embedding(len(self.vocabulary), width)
        self.memory_encoder = Encoder("gru", width, width, 1, self.transformer.dropout)
        inner = config.recipe.model.attention_width or width
        self.attention = AdditiveAttention(views * width, width, inner)
        self.classifier = Linear((views + 1) * width, 2)

    def forward(self, rows: Sequence[Row]) -> Output:
        labels = [int(place == 0) for row in rows for place in range(len(row.pairs))]
        loss = F.cross_entropy(self.logits(rows), paddle.to_tensor(labels), reduction="sum")
        return Output({"match": loss})

    def logits(self, rows: Sequence[Row]) -> Tensor:
        """[candidates, 2]: against and for each being the reply."""
        pairs = [pair for row in rows for pair in row.pairs]
        contexts = [row.context for row in rows for _ in row.pairs]
        firsts = [np.array([0])] * len(pairs)
        matched = paddle.tanh(self.pool(self.transformer.encode(pairs, firsts).states(firsts)))
        views, texts = self.views(matched, contexts)
        limit = self.recipe.input.bucket_capacity
        encoded = self.memory_encoder([t[:limit] for t in texts], self.embedding, self.vocabulary)
        memory = encoded.memory(keys=self.attention.key)
        return self.classifier(side_by_side(views, read(self.attention(views, memory), memory)))

    def views(self, matched: Tensor, contexts: Sequence[Context]) -> tuple[Tensor, list[Words]]:
        """What asks the memory, and the memory's text."""
        return matched, [(*context.goals, *_knowledge(context)) for context in contexts]

    def counts(self, row: Row) -> dict[str, int]:
        return {"match": len(row.pairs)}

    def draw(
        self,
        split: Splitter,
        history: Sequence[Turn],
        generator: np.random.Generator,
        count: int,
        other_than: str = "",
    ) -> list[str]:
        """Up to `count` distinct candidates."""
        seen, found = {"", other_than}, []
        for reply in self.candidates.draw(split.background, history, generator):
            if reply not in seen:
                seen.add(reply)
                found.append(reply)
                if len(found) == count:
                    break
        return found

    def row(self, split: Splitter, history: Sequence[Turn], replies: Sequence[str]) -> Row:
        """[CLS] history [SEP] candidate [SEP], for each."""
        settings = self.recipe.input
        said = [split(turn.text) for turn in history[-settings.history_tokens :]]
        if setting := (*split.context.user, *split.context.situation):
            said.insert(0, setting)
        first = ["[CLS]", *join_history(said, settings.history_tokens)]
        pairs = []
        for reply in replies:
            second = [*split(reply)[: settings.reply_tokens], "[SEP]"]
            segments = [
                sequence.Segment(tokens, [sequence.MARK] * len(tokens), {"types": kind})
                for kind, tokens in enumerate((first, second))
            ]
            pair = sequence.lay_out(segments, np.ones((2, 2), bool), [], self.vocabulary)
            pair.inputs["positions"] = np.arange(len(pair))
            pairs.append(pair)
        return Row(pairs, split.context)

    def dataset(self, dialogues: Iterable[Dialogue], *, training: bool) -> "MatchDataset":
        return MatchDataset(dialogues, self, training=training)

    @classmethod
    def texts(
        cls, dialogues: Iterable[Dialogue], recipe: Recipe, labels: dict[str, list[str]]
    ) -> Iterator[str]:
        for dialogue in dialogues:
            shown = replace(dialogue, background=visible(dialogue.background, recipe.input))
            for file, entry in cls.candidate_kind.entries(shown):
                labels.setdefault(file, []).append(entry)
            yield from super().texts([dialogue], recipe, labels)

    @classmethod
    def fit_config(cls, config: Config[Recipe]) -> Config[Recipe]:
        settings, positions = config.recipe.input, config.architecture["max_position_embeddings"]
        if settings.history_tokens + settings.reply_tokens + 2 > positions:
            raise InputError(
                f"input.history_tokens and input.reply_tokens may add up to {positions - 2} at most"
            )
        return config


class MgcgR(NormRetrieval):
    """The goals leave the memory for an encoder of their own."""

    candidate_kind = Neighbours

    def __init__(self, config: Config[Recipe]) -> None:
        super().__init__(config, views=2)
        self.goal_encoder = Encoder("gru", self.width, self.width, 1, self.transformer.dropout)

    def views(self, matched: Tensor, contexts: Sequence[Context]) -> tuple[Tensor, list[Words]]:
        texts = [("[CLS]", *context.goals) for context in contexts]
        goals = self.goal_encoder(texts, self.embedding, self.vocabulary).memory()
        # The mean, where the released code sums: a long plan would drown the other two vectors.
        pooled = read(F.softmax(goals.bias), goals)
        return side_by_side(matched, pooled), [_knowledge(context) for context in contexts]


class MatchDataset(DiskDataset[Dialogue]):
    """A row for each bot turn, with other candidates each epoch."""

    def __init__(
        self, dialogues: Iterable[Dialogue], model: NormRetrieval, *, training: bool
    ) -> None:
        super().__init__(part_size=1)
        self.model = model
        for dialogue in dialogues:
            place = self.store(dialogue)
            ends = list(itertools.accumulate(len(turn.text) for turn in dialogue.known_turns))
            for at in find_targets(dialogue, training):
                self.add_row(place, min(ends[at], model.recipe.input.history_tokens), at)

    def row(self, index: int, generator: np.random.Generator | None) -> Row:
        (dialogue, (at,)), model = self.read(index), self.model
        split, turns = Splitter(dialogue.background, model.recipe), dialogue.known_turns
        settings, reply = model.recipe.baseline, unsegment(turns[at].text)
        generator = generator or np.random.default_rng(index)
        others = model.draw(split, turns[:at], generator, settings.candidates - 1, reply)
        negatives = [others[i] for i in generator.permutation(len(others))[: settings.negatives]]
        return model.row(split, turns[:at], [reply, *negatives])


def _knowledge(context: Context) -> Words:
    return ("[CLS]", *join((*fact, "[SEP]") for fact in context.facts))
