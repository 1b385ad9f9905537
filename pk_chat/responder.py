"""Replies and topic judgements from a trained run: decode each z, and rank (2.1).

The posterior reads the reply, so nothing here asks it.
"""

import itertools
import math
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F

from dialogue_kit.metrics.knowledge import input_texts
from dialogue_kit.metrics.protocols import plato_knowledge, plato_tokens
from dialogue_kit.nn.decoder import Decoder
from dialogue_kit.nn.kernels import autocast
from dialogue_kit.nn.sequence import pack
from dialogue_kit.pipeline import load_model
from dialogue_kit.records import Sample, Turn
from dialogue_kit.responder import ModelResponder
from dialogue_kit.search import Candidate, rank_by_vote
from dialogue_kit.text import restore_spaces, unsegment
from pk_chat.chat.side_models import load_side_model
from pk_chat.chat.topic_switch import (
    TRANSFORMER_WEIGHT,
    SwitchClassifier,
    switch_features,
    switch_run,
)
from pk_chat.corpora import read_corpus
from pk_chat.dataset import ExampleDataset
from pk_chat.knowledge import Knowledge, as_knowledge, tidy
from pk_chat.model import PkChat
from pk_chat.postprocessing import can_fill, readable, respell
from pk_chat.rows import Role, Row

_PASS_TOKENS = 4096


class Query(NamedTuple):
    """What to reply to, and limits on the search, which the recipe's may lower."""

    history: Sequence[Turn]
    knowledge: Knowledge
    max_tokens: int
    samples: int


class _Prompt(NamedTuple):
    history: tuple[Turn, ...]
    knowledge: Knowledge
    max_tokens: int
    samples: int
    rows: list[Row]

    @property
    def sources(self) -> list[str]:
        parts = [part for fact in self.knowledge for part in fact]
        return parts + [turn.text for turn in self.history]


class Responder(ModelResponder[PkChat]):
    protocol = "plato"
    # The words that PLATO's Knowledge R/P/F1 leaves out.
    stop_words: Collection[str] = ()

    def __init__(self, model: PkChat, classifier: SwitchClassifier | None = None) -> None:
        self.recipe, self.layout, self.classifier = model.recipe, model.layout, classifier
        super().__init__(model, self.recipe.input.reply_tokens)
        self.all_samples_vote = self.recipe.decoding.rank == "vote"

    @classmethod
    def load(
        cls, folder: Path, overrides: Sequence[str] = (), *, model: type[PkChat] = PkChat
    ) -> "Responder":
        """Open a run's best weights. Overrides may change `decoding` and `seed`."""
        main = load_model(model, folder, overrides)
        return cls(main, load_side_model(SwitchClassifier, switch_run(folder)))

    def replies(self, samples: Iterable[Sample]) -> Iterator[str]:
        """A reply to each sample, in order, with any placeholders as a corpus would have them."""
        asked, kept = itertools.tee(samples)
        limits = self.rules.max_tokens, self.settings.samples
        queries = (
            Query(one.history, as_knowledge(one.background), *limits)
            for one in map(self.check_input, asked)
        )
        for batch in self._batches(queries):
            for _, knowledge, _, _, (row, *_) in batch:
                shown = np.unique(row.mask.segments[row.inputs["roles"] == Role.KNOWLEDGE])
                cure = "a run keeps the input.facts and input.knowledge_tokens that it trained with"
                self.report_left_out(len(knowledge) - len(shown), len(knowledge), cure)
            for texts, prompt in zip(self._rank(batch), batch, strict=True):
                yield restore_spaces(self.choose(texts, prompt.sources), input_texts(next(kept)))

    def candidates(
        self, history: Sequence[Turn], knowledge: Knowledge, max_tokens: int, *, samples: int
    ) -> list[str]:
        """Every reply that a search finds, best first, within these limits and the recipe's."""
        return next(self.candidates_of([Query(history, knowledge, max_tokens, samples)]))

    def candidates_of(self, queries: Iterable[Query]) -> Iterator[list[str]]:
        tidied = (one._replace(knowledge=tuple(map(tidy, one.knowledge))) for one in queries)
        for batch in self._batches(tidied):
            yield from self._rank(batch)

    @paddle.no_grad()
    def switch_probability(
        self, history: Sequence[Turn], knowledge: Knowledge, utterance: str
    ) -> float:
        """How likely it is that the user's new utterance leaves `knowledge`."""
        turns, facts, text = _unlabelled(history), tuple(map(tidy, knowledge)), unsegment(utterance)
        rows = [self.layout.switch_row(turns, facts, text)]
        logit = self.model.switch_logits(self.model.read(rows), rows)
        if self.classifier is not None:
            features = switch_features(turns, facts, text)[None]
            logit = TRANSFORMER_WEIGHT * logit + self.classifier.logits(features)
        return float(F.sigmoid(logit))

    @paddle.no_grad()
    def decoder(self, rows: Sequence[Row]) -> tuple[Decoder, np.ndarray]:
        """For `prompt_rows`, whose replies take z in rotation, and p(z): [prompts, K]."""
        model, values = self.model, self.model.latent_values
        count = sum(len(row.starts) for row in rows)
        read = model.read(rows) if self.layout.packed else None
        prior = np.full((count // values, values), 1 / values)
        if read and self.recipe.objective.prior_weight:
            prior = model.log_prior(read, rows).exp().numpy()
        z = F.one_hot(paddle.arange(count) % values, values)
        return Decoder(model, [model.write(rows, z, read)]), prior

    def perplexity(self, path: Path) -> float:
        """It sums over z, as the posterior would see the reply."""
        dataset = ExampleDataset([read_corpus(path, training=False)], self.layout, training=False)
        examples = (dataset.example(index)[0]._replace(labels=()) for index in range(len(dataset)))
        total = tokens = 0.0
        for rows in pack(map(self.layout.training_row, examples), len, _PASS_TOKENS):
            total += self.log_probabilities(rows).sum()
            tokens += sum(len(row.targets.labels) for row in rows)
        return math.exp(-total / tokens)

    @paddle.no_grad()
    def log_probabilities(self, rows: Sequence[Row]) -> np.ndarray:
        """[replies]: the log of the sum over z of p(z) p(reply | z)."""
        model, values = self.model, self.model.latent_values
        counts = np.concatenate([np.bincount(row.targets.replies) for row in rows])
        read, joint = model.read(rows), np.full((len(counts), values), -math.log(values))
        if self.recipe.objective.prior_weight:
            joint = model.log_prior(read, rows).numpy()
        for value in range(values):
            z = F.one_hot(paddle.full([len(counts)], value, "int64"), values)
            tokens = model.log_likelihood(model.write(rows, z, read)).numpy()
            joint[:, value] += np.add.reduceat(tokens, counts.cumsum() - counts)
        return np.logaddexp.reduce(joint, axis=1)

    def own_scores(
        self, replies: Sequence[str], samples: Sequence[Sample], protocol: str
    ) -> dict[str, Any]:
        if protocol != "plato":
            return {}
        overlap = knowledge_overlap(replies, samples, self.stop_words)
        scores = {f"plato_knowledge_{name}": value for name, value in overlap.items()}
        return scores | {"stop_words": len(self.stop_words)}

    def readable(self, reply: str, sample: Sample) -> str:
        return readable(reply, sample)

    def _batches(self, queries: Iterable[Query]) -> Iterator[list[_Prompt]]:
        def size(prompt: _Prompt) -> tuple[int, int]:
            beams = self.settings.beams * self.model.latent_values
            hypotheses = beams if self.settings.method == "beam" else prompt.samples
            return sum(map(len, prompt.rows)), hypotheses

        return self.batches(map(self._prompt, queries), size)

    def _prompt(self, query: Query) -> _Prompt:
        turns, knowledge = _unlabelled(query.history), query.knowledge
        samples = min(query.samples, self.settings.samples)
        rows = self.layout.prompt_rows(turns, knowledge)
        return _Prompt(turns, knowledge, query.max_tokens, samples, rows)

    def _rank(self, prompts: Sequence[_Prompt]) -> list[list[str]]:
        values, rows = self.model.latent_values, [row for one in prompts for row in one.rows]
        owners = [row for row in rows for _ in row.starts]
        seeds = [zlib.crc32(row.ids.tobytes(), index % values) for index, row in enumerate(owners)]
        samples = np.array([[one.samples] for one in prompts])
        limits = [one.max_tokens for one in prompts for _ in range(values)]
        rules = replace(self.rules, limits=limits)
        with autocast(self.half):
            decoder, prior = self.decoder(rows)
            # The samples are shared among the latent values as the prior expects them.
            draws = np.diff(np.round(prior.cumsum(axis=1) * samples), prepend=0)
            found = self.search(decoder, rules, seeds, draws.astype(int).ravel().tolist())

        results, kept = [], 1 if self.settings.method == "beam" else None
        for number, prompt in enumerate(prompts):
            candidates, sources = [], prompt.sources
            for index in range(number * values, (number + 1) * values):
                bonus = np.log(prior.flat[index] + 1e-30)
                for hypothesis in found[index][:kept]:
                    candidate = self.candidate(owners[index], hypothesis, sources)
                    candidates.append(candidate._replace(score=candidate.score + bonus))
            texts = self._best_first(candidates, prompt)
            if self.vocabulary.wordpiece:
                texts = [respell(text, sources) for text in texts]
            results.append(sorted(texts, key=lambda text: not can_fill(text, prompt.knowledge)))
        return results

    @paddle.no_grad()
    def _best_first(self, candidates: Sequence[Candidate], prompt: _Prompt) -> list[str]:
        if self.recipe.decoding.rank == "vote":
            return list(dict.fromkeys(rank_by_vote(candidates)))
        texts = list(dict.fromkeys(one.text for one in sorted(candidates, key=lambda c: -c.score)))
        if self.recipe.decoding.rank == "likelihood":
            return texts
        rows = [self.layout.selection_row(prompt.history, prompt.knowledge, one) for one in texts]
        states = self.model.read(rows).states([row.posteriors for row in rows])
        scores = self.model.selection(states).numpy().ravel()
        return [texts[index] for index in np.argsort(-scores, kind="stable")]


def knowledge_overlap(
    replies: Sequence[str], samples: Sequence[Sample], stop_words: Collection[str]
) -> dict[str, float]:
    """PLATO's Knowledge R/P/F1, with replies and knowledge split into words alike."""

    def words(text: str) -> str:
        return " ".join(plato_tokens(unsegment(text)))

    knowledge = ([words(" ".join(fact)) for fact in as_knowledge(s.background)] for s in samples)
    return plato_knowledge([words(reply) for reply in replies], knowledge, stop_words)


def _unlabelled(history: Sequence[Turn]) -> tuple[Turn, ...]:
    return tuple(Turn(unsegment(turn.text), turn.is_bot) for turn in history)
