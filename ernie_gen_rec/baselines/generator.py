"""A recurrent generator: its loss under teacher forcing, and its step for the shared search."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dialogue_kit.nn.kernels import Dropout, Linear, gather
from dialogue_kit.nn.model import Config, Output
from dialogue_kit.nn.sequence import pad
from dialogue_kit.records import Dialogue
from dialogue_kit.vocabulary import CopyVocabulary
from ernie_gen_rec.baselines.base import Baseline
from ernie_gen_rec.baselines.examples import Example, ExampleDataset, Row
from ernie_gen_rec.baselines.recurrent import Encoded, Encoder
from ernie_gen_rec.baselines.words import Words
from ernie_gen_rec.settings import Recipe

# Finished replies leave the batch once only this share of it is still going.
_SHRINK_AT = 0.7
_EMBEDDING_DEVIATION = 1.0


class Start(NamedTuple):
    """Tensors, or tuples of them, that have a row for each example."""

    # What every step reads, and what the first step starts from.
    fixed: Any
    state: Any
    # Where a model chooses knowledge, that choice's losses, each summed over the examples.
    losses: dict[str, Tensor]


class Step(NamedTuple):
    state: Any
    # [batch, width]: what the softmax over the vocabulary reads.
    features: Tensor
    # [batch, 1 + copyable]: the vocabulary's share, and then each copyable word's.
    shares: Tensor | None = None


class Generator(Baseline):
    def __init__(self, config: Config[Recipe]) -> None:
        super().__init__(config)
        settings = config.recipe.model
        assert settings.width and settings.layers
        self.width, self.depth = settings.width, settings.layers
        self.embedding_width = settings.embedding_width or settings.width
        self.loss_weights = {"word": 1.0}
        self.dropout = Dropout(settings.dropout)
        self.embedding = self.make_embedding()
        self.output = Linear(self.width, len(self.vocabulary))

    def start(self, examples: Sequence[Example]) -> Start:
        """Where the examples have their replies, the posterior chooses the knowledge."""
        raise NotImplementedError

    def step(self, words: Tensor, state: Any, fixed: Any) -> Step:
        """words: [batch, embedding_width], the embeddings of the last ones."""
        raise NotImplementedError

    def copyable(self, example: Example) -> list[Words]:
        """The texts that `Step.shares` is over, each padded to the longest in the batch."""
        return []

    def forward(self, rows: Sequence[Row]) -> Output:
        examples = sorted(
            (one for row in rows for one in row.examples), key=lambda one: -len(one.reply)
        )
        shown = [one._replace(reply=()) for one in examples] if rows[0].by_prior else examples
        fixed, state, losses = self.start(shown)
        if rows[0].selects_only:
            return Output({"bag_of_words": losses["bag_of_words"]})
        vocabularies, sources = self.copy_sources(examples)
        labels = pad(
            [
                np.array([own.encode(one.reply)])
                for one, own in zip(examples, vocabularies, strict=True)
            ],
            -1,
        ).T  # [steps, examples]
        fed = np.vstack([np.full(len(examples), self.vocabulary.start), labels[:-1]])

        sizes = [len(examples)]
        for live in (labels[1:] >= 0).sum(axis=1).tolist():
            sizes.append(live if live <= _SHRINK_AT * sizes[-1] else sizes[-1])
        in_batch = np.arange(len(examples)) < np.array(sizes)[:, None]
        steps: list[Step] = []
        for words in self.embed(fed[in_batch]).split(sizes):
            if steps and len(words) < len(steps[-1].features):
                state, fixed = take((state, fixed), paddle.arange(len(words)))
            steps.append(self.step(words, state, fixed))
            state = steps[-1].state

        real = np.flatnonzero(labels[in_batch] >= 0)
        owners, labels = np.nonzero(labels >= 0)[1], labels[labels >= 0]
        features = gather(paddle.concat([step.features for step in steps]), real)
        known = paddle.to_tensor(self.vocabulary.embeddable(labels))
        nll = F.cross_entropy(self.logits(features), known, reduction="none").flatten()
        if sources is not None:
            holds = sources[owners] == labels[:, None]
            # [UNK] stands for a rare word only where that cannot be copied.
            writable = (labels < len(self.vocabulary)) | ~holds.any(axis=1)
            written = paddle.exp(-nll) * paddle.to_tensor(writable.astype("float32"))
            chances = paddle.concat(
                [written[:, None], paddle.to_tensor(holds.astype("float32"))], 1
            )
            shares = gather(
                paddle.concat([one.shares for one in steps if one.shares is not None]), real
            )
            nll = -paddle.log(paddle.bmm(shares.unsqueeze(1), chances.unsqueeze(2)) + 1e-20)
        return Output({"word": nll.sum(), **losses})

    def counts(self, row: Row) -> dict[str, int]:
        """The authors divide every loss by the batch's size, so all have one divisor here too."""
        words = sum(len(example.reply) for example in row.examples)
        trained = ["bag_of_words"] if row.selects_only else self.loss_weights
        return {name: words if name in trained else 0 for name in self.loss_weights}

    def dataset(self, dialogues: Iterable[Dialogue], *, training: bool) -> ExampleDataset:
        return ExampleDataset(dialogues, self.recipe, training=training)

    def copy_sources(
        self, examples: Sequence[Example]
    ) -> tuple[list[CopyVocabulary], np.ndarray | None]:
        """Each example's vocabulary, and [examples, copyable] ids in it, with -1 for padding."""
        vocabularies = [CopyVocabulary(self.vocabulary) for _ in examples]
        blocks = [
            pad(
                [
                    np.array([own.encode(text)])
                    for own, text in zip(vocabularies, texts, strict=True)
                ],
                -1,
            )
            for texts in zip(*map(self.copyable, examples), strict=True)
        ]
        return vocabularies, np.hstack(blocks) if blocks else None

    def embed(self, ids: np.ndarray) -> Tensor:
        return self.dropout(self.embedding(paddle.to_tensor(self.vocabulary.embeddable(ids))))

    def logits(self, features: Tensor) -> Tensor:
        return self.output(self.dropout(features))

    def encode(self, encoder: Encoder, texts: Sequence[Words]) -> Encoded:
        return encoder(texts, self.embedding, self.vocabulary)

    def make_embedding(self) -> nn.Embedding:
        spread = nn.initializer.Normal(std=_EMBEDDING_DEVIATION)
        return nn.Embedding(len(self.vocabulary), self.embedding_width, weight_attr=spread)

    def make_encoder(self) -> Encoder:
        return Encoder("gru", self.embedding_width, self.width, self.depth, self.dropout)


class Decoder:
    """See `search.Decoder`. Each example is a prompt."""

    @paddle.no_grad()
    def __init__(self, model: Generator, examples: Sequence[Example], banned: np.ndarray) -> None:
        """banned: [examples, vocabulary], the words that each reply may not have."""
        self.model, self.prompt_count, self.banned = model, len(examples), banned
        self.vocabularies, self.sources = model.copy_sources(examples)
        self.fixed, self.state, _ = model.start(examples)
        self.prompts, self.live = np.arange(len(examples)), self.fixed

    @paddle.no_grad()
    def step(self, parents: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        model, before, self.prompts = self.model, self.prompts, self.prompts[parents]
        if not np.array_equal(before, self.prompts):
            self.live = take(self.fixed, paddle.to_tensor(self.prompts))
        step = model.step(
            model.embed(tokens), take(self.state, paddle.to_tensor(parents)), self.live
        )
        self.state = step.state
        chances = F.softmax(model.logits(step.features)).numpy()
        chances[self.banned[self.prompts]] = 0
        if step.shares is None or self.sources is None:
            return chances
        shares, sources = step.shares.numpy(), self.sources[self.prompts]
        mixed = np.zeros((len(tokens), max(map(len, self.vocabularies))), "float32")
        mixed[:, : chances.shape[1]] = chances * shares[:, :1]
        # [SEP] parts a source's turns, and copying it is one more way to end.
        rows, columns = np.nonzero(sources >= 0)
        np.add.at(mixed, (rows, sources[rows, columns]), shares[rows, 1 + columns])
        return mixed


def take(tensors: Any, rows: Tensor) -> Any:
    """Some rows of each tensor in a nest of tuples."""
    return paddle.utils.map_structure(lambda tensor: paddle.gather(tensor, rows), tensors)
