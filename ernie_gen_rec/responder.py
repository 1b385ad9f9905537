"""Replies from a trained run: one from each knowledge bucket, and the vote among them (3.2)."""

import itertools
import math
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import paddle

from dialogue_kit import runtime
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.metrics import facts_used, input_texts
from dialogue_kit.nn.decoder import Decoder
from dialogue_kit.nn.kernels import autocast
from dialogue_kit.nn.transformer import Encoding
from dialogue_kit.pipeline import load_model
from dialogue_kit.records import Background, Dialogue, Fact, Goal, Sample, Turn
from dialogue_kit.responder import ModelResponder
from dialogue_kit.runs import Run
from dialogue_kit.search import Candidate, Hypothesis, rank_by_vote
from dialogue_kit.training.dataset import Dataset
from dialogue_kit.training.optimizer import total_losses
from ernie_gen_rec import PACKAGE
from ernie_gen_rec.dataset import DialogueDataset
from ernie_gen_rec.inputs import Layout, Row, count_facts, visible
from ernie_gen_rec.model import Recommender
from ernie_gen_rec.settings import Recipe

# The samples read ahead, and the sources whose encodings are kept. Both bound memory.
_SAMPLES_AT_ONCE = 64
_SOURCES_KEPT = 16

# A row, and the index of the sample that each of its replies answers.
Prompt = tuple[Row, list[int]]
# Each bucket's candidates, best first.
Buckets = Sequence[Sequence[Candidate]]


class Answer(NamedTuple):
    """A reply, with what a person watching the conversation is shown beside it."""

    reply: str
    # The facts that the reply says.
    facts: tuple[Fact, ...]
    # The goals behind, in hand and ahead. Without planning, the goals that the model is shown.
    path: tuple[Goal, ...]
    # The place in `path` of the reply's goal, or None without planning.
    position: int | None = None
    # False for one of the planner's templates.
    generated: bool = True

    @property
    def goal(self) -> Goal | None:
        return None if self.position is None else self.path[self.position]


class Responder(ModelResponder[Recommender]):
    protocol = "lin2021"
    is_planned = False

    def __init__(self, model: Recommender) -> None:
        self.recipe = recipe = model.recipe
        super().__init__(model, recipe.input.reply_tokens)
        self.all_samples_vote = recipe.decoding.vote == "all"
        capacity = recipe.decoding.bucket_capacity or recipe.input.bucket_capacity
        self.layout = Layout(model.config, bucket_capacity=capacity)
        self._sources: dict[bytes, Encoding] = {}

    @staticmethod
    def load(
        folder: Path, overrides: Sequence[str] = (), *, model: type[Recommender] = Recommender
    ) -> "Responder":
        """Open a run, with its planner. Overrides may change `decoding`, `seed` and its use."""
        from ernie_gen_rec.planning.planner import add_planner

        if model is Recommender:
            network = Run(folder).trained_recipe(PACKAGE, Recipe, overrides).model.network
            if network != "ernie_gen":
                from ernie_gen_rec.baselines.networks import load_baseline

                return load_baseline(network, folder, overrides)
        return add_planner(Responder(load_model(model, folder, overrides)), folder)

    def answer(self, background: Background, history: Sequence[Turn]) -> Answer:
        return next(self.answers([Sample(background, tuple(history))]))

    def replies(self, samples: Iterable[Sample]) -> Iterator[str]:
        return (answer.reply for answer in self.answers(samples))

    def answers(self, samples: Iterable[Sample]) -> Iterator[Answer]:
        """An answer to each sample, in order."""
        for chunk in self.chunks(samples):
            yield from map(self.best, chunk, self.candidates(chunk, self._search))

    def candidates(
        self,
        samples: Sequence[Sample],
        search: Callable[[Sequence[Prompt]], list[list[Hypothesis]]],
    ) -> list[list[list[Candidate]]]:
        """For each sample and bucket, best first."""
        candidates: list[list[list[Candidate]]] = [[] for _ in samples]
        sources = [input_texts(sample) for sample in samples]
        each = self.search_width
        for batch in self.batches(self.prompts(samples), lambda p: (len(p[0]), each * len(p[1]))):
            with autocast(self.half):
                found = search(batch)
            owners = [(row, index) for row, indexes in batch for index in indexes]
            for (row, index), some in zip(owners, found, strict=True):
                candidates[index].append([self.candidate(row, one, sources[index]) for one in some])
        return candidates

    def best(self, sample: Sample, buckets: Buckets) -> Answer:
        reply, background = self.choose(self.vote(buckets), input_texts(sample)), sample.background
        return Answer(reply, tuple(facts_used(reply, background.knowledge)), background.goals)

    def vote(self, buckets: Buckets) -> list[str]:
        """Rank by mutual F1: each bucket's best reply, as in the paper, or all of them."""
        kept = 1 if self.recipe.decoding.vote == "buckets" else None
        return rank_by_vote([candidate for bucket in buckets for candidate in bucket[:kept]])

    def chunks(self, samples: Iterable[Sample]) -> Iterator[list[Sample]]:
        """Some samples at a time, without their references, their labels or their hidden goals."""
        unlabelled = (
            Sample(
                visible(sample.background, self.recipe.input),
                tuple(Turn(turn.text, turn.is_bot) for turn in sample.history),
            )
            for sample in map(self.check_input, samples)
        )
        while chunk := list(itertools.islice(unlabelled, _SAMPLES_AT_ONCE)):
            yield chunk

    def prompts(self, samples: Sequence[Sample], buckets: int | None = None) -> Iterator[Prompt]:
        """A row for each bucket. In the packed layout, the turns of one dialogue share it."""
        for group in _conversations(samples):
            by_turn = {len(samples[index].history): index for index in group}
            background, history = samples[group[-1]].background, samples[group[-1]].history
            context = self.layout.context(background)
            cure = "raise decoding.bucket_capacity"
            self.report_left_out(context.left_out, len(background.knowledge), cure)
            for window in self.layout.windows((*history, Turn("", True)), list(by_turn)):
                turns = (*history[: window.targets[-1]], Turn("", True))
                for bucket in range(len(context.buckets[:buckets])):
                    row = self.layout.row(context, bucket, turns, window)
                    facts = context.buckets[bucket]
                    cure = "lower input.bucket_capacity, so that a bucket fits in the source"
                    self.report_left_out(
                        len(facts) - count_facts(row), len(background.knowledge), cure
                    )
                    yield row, [by_turn[at] for at in window.targets]

    def _search(self, batch: Sequence[Prompt]) -> list[list[Hypothesis]]:
        rows = [row for row, _ in batch]
        return self.search(Decoder(self.model, self.encode(rows)), self.rules, seeds(rows))

    @paddle.no_grad()
    def encode(self, rows: Sequence[Row]) -> list[Encoding]:
        """The contextual flow. On a CPU, a conversation encodes its background only once."""
        if runtime.dense_form():
            return [self.model.encode(rows)]
        encodings, encode = [], self.model.transformer.encode
        for row in rows:
            source = row.inputs.take(slice(row.source_length))
            key = b"".join(source[name].tobytes() for name in sorted(source))
            past = self._sources.pop(key, None)
            past = past or encode([row], [np.array([0])], ends=[row.source_length])
            self._sources[key] = past
            if len(self._sources) > _SOURCES_KEPT:
                del self._sources[next(iter(self._sources))]
            if self.layout.packed:
                encodings.append(encode([row], [row.starts], past=past))
            else:
                encodings.append(replace(past, rows=[row]))
        return encodings

    def perplexity(self, path: Path) -> float | None:
        """Of the word flow, over every bucket."""
        dataset = self.scored_rows(read_dialogues(path))
        rows = (dataset.row(index, None) for index in range(len(dataset.lengths)))
        totals = total_losses(self.model, rows)
        return math.exp(totals[0, 0] / totals[1, 0])

    def scored_rows(self, dialogues: Iterable[Dialogue]) -> Dataset:
        return DialogueDataset(dialogues, self.model.config, training=False)


def seeds(rows: Sequence[Row]) -> list[int]:
    """A reply's samples depend only on what comes before it."""
    return [zlib.crc32(row.ids[:start].tobytes()) for row in rows for start in row.starts]


def _conversations(samples: Sequence[Sample]) -> Iterator[list[int]]:
    """Runs of samples in which each continues the conversation of the one before."""
    if not samples:
        return
    group = [0]
    for index, (earlier, later) in enumerate(itertools.pairwise(samples), 1):
        count = len(earlier.history)
        continues = (
            len(later.history) > count
            and later.history[count].is_bot
            and later.history[:count] == earlier.history
        )
        if not (continues and later.background == earlier.background):
            yield group
            group = []
        group.append(index)
    yield group
