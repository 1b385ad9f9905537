"""Replies from the baselines that are not our transformer, through the recommender's interface."""

import zlib
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import paddle

from dialogue_kit.errors import InputError
from dialogue_kit.metrics import input_texts
from dialogue_kit.records import Dialogue, Sample
from dialogue_kit.responder import ModelResponder
from dialogue_kit.search import Candidate
from dialogue_kit.text import unsegment
from dialogue_kit.training.dataset import Dataset
from ernie_gen_rec.baselines.examples import MarkedDataset, make_example
from ernie_gen_rec.baselines.generator import Decoder, Generator
from ernie_gen_rec.baselines.matcher import NormRetrieval
from ernie_gen_rec.baselines.placeholders import PLACEHOLDER
from ernie_gen_rec.baselines.words import Splitter
from ernie_gen_rec.responder import Answer, Responder

# These bound the memory of one pass.
_HYPOTHESES, _MATCHED_SAMPLES = 128, 4


class BaselineResponder(Responder):
    def __init__(self, model: Any) -> None:
        self.recipe = model.recipe
        ModelResponder.__init__(self, model, self.recipe.input.reply_tokens)

    @property
    @abstractmethod
    def batch_size(self) -> int: ...

    @abstractmethod
    def propose(
        self, samples: Sequence[Sample], splitters: Sequence[Splitter]
    ) -> Iterator[list[Candidate]]:
        """Each sample's candidates, best first."""

    def answers(self, samples: Iterable[Sample]) -> Iterator[Answer]:
        for chunk in self.chunks(samples):
            splitters = {
                background: Splitter(background, self.recipe)
                for background in {sample.background for sample in chunk}
            }
            for split in splitters.values():
                cure = "train with a larger input.bucket_capacity"
                left_out, kept = split.context.left_out, len(split.context.facts)
                self.report_left_out(left_out, left_out + kept, cure)
            for first in range(0, len(chunk), self.batch_size):
                batch = chunk[first : first + self.batch_size]
                found = self.propose(batch, [splitters[sample.background] for sample in batch])
                yield from (self.best(one, [own]) for one, own in zip(batch, found, strict=True))


class GeneratorResponder(BaselineResponder):
    def __init__(self, model: Generator) -> None:
        super().__init__(model)
        self.generator = model
        self._placeholders = {
            word: index
            for word, index in model.vocabulary.ids.items()
            if PLACEHOLDER.fullmatch(word)
        }

    @property
    def batch_size(self) -> int:
        return max(1, _HYPOTHESES // self.search_width)

    def propose(
        self, samples: Sequence[Sample], splitters: Sequence[Splitter]
    ) -> Iterator[list[Candidate]]:
        examples = [
            make_example(split.context, [split(turn.text) for turn in sample.history], self.recipe)
            for sample, split in zip(samples, splitters, strict=True)
        ]
        names = [{mark: name for name, mark in one.placeholders.items()} for one in splitters]
        # A placeholder that this dialogue lacks could not be given its name back.
        banned = np.zeros((len(samples), len(self.vocabulary)), bool)
        for row, own in zip(banned, names, strict=True):
            row[[index for mark, index in self._placeholders.items() if mark not in own]] = True
        decoder = Decoder(self.generator, examples, banned)
        found = self.search(decoder, self.rules, [_seed(sample) for sample in samples])
        for sample, own, vocabulary, hypotheses in zip(
            samples, names, decoder.vocabularies, found, strict=True
        ):
            candidates, sources = [], input_texts(sample)
            for one in hypotheses:
                words = vocabulary.decode(token for token in one.tokens if token != self.rules.end)
                text = self.vocabulary.detokenize((own.get(word, word) for word in words), sources)
                candidates.append(Candidate(text, one.score(self.rules.length_penalty), one.draws))
            yield candidates

    def scored_rows(self, dialogues: Iterable[Dialogue]) -> Dataset:
        """Perplexity is per word, with the prior's choice of knowledge."""
        return MarkedDataset(self.generator.dataset(dialogues, training=False), "by_prior")


class MatcherResponder(BaselineResponder):
    def __init__(self, model: NormRetrieval) -> None:
        super().__init__(model)
        self.matcher = model

    @property
    def batch_size(self) -> int:
        return _MATCHED_SAMPLES

    def propose(
        self, samples: Sequence[Sample], splitters: Sequence[Splitter]
    ) -> Iterator[list[Candidate]]:
        drawn, rows = [], []
        for sample, split in zip(samples, splitters, strict=True):
            generator = np.random.default_rng([self.recipe.seed, _seed(sample)])
            count = self.recipe.baseline.candidates
            if not (replies := self.matcher.draw(split, sample.history, generator, count)):
                raise InputError("no training reply can be filled in from this dialogue's facts")
            drawn.append(replies)
            rows.append(self.matcher.row(split, sample.history, replies))
        with paddle.no_grad():
            logits = self.matcher.logits(rows).numpy()
        scores = iter((logits[:, 1] - logits[:, 0]).tolist())
        for replies in drawn:
            candidates = [Candidate(reply, next(scores)) for reply in replies]
            yield sorted(candidates, key=lambda one: -one.score)

    def perplexity(self, path: Path) -> None:
        """A matcher gives no probability to a text."""


def _seed(sample: Sample) -> int:
    """A reply depends only on what comes before it."""
    texts = [goal.label for goal in sample.background.goals]
    texts += [unsegment(turn.text) for turn in sample.history]
    return zlib.crc32("\n".join(texts).encode())
