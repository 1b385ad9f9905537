"""Replies from a trained run."""

import itertools
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from dialogue_kit.buckets import filled
from dialogue_kit.checkpoints import load_tensors
from dialogue_kit.console import say
from dialogue_kit.decoding import choose, search, search_rules
from dialogue_kit.metrics import facts_used, input_texts
from dialogue_kit.records import Background, Sample, Turn
from dialogue_kit.runs import Run
from dialogue_kit.search import Hypothesis
from dialogue_kit.voting import Candidate, ranked
from ernie_gen_rec import PACKAGE
from ernie_gen_rec.answers import Answer
from ernie_gen_rec.background import visible
from ernie_gen_rec.bundle import Bundle
from ernie_gen_rec.encoding import Encoder
from ernie_gen_rec.infilling import InfillingDecoder
from ernie_gen_rec.rows import Row
from ernie_gen_rec.settings import Recipe

# These bound memory: the samples read ahead, and the hypotheses and source tokens of one search.
_SAMPLES_AT_ONCE = 64
_SEARCH_HYPOTHESES = 512
_SEARCH_TOKENS = 8192


class Responder:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self.settings = bundle, bundle.recipe.decoding
        self.layout = bundle.layout.changed(
            bucket_capacity=self.settings.bucket_capacity or bundle.recipe.input.bucket_capacity
        )
        self._most_left_out = 0
        bundle.model.eval()
        self.encoder = Encoder(bundle.model)
        self.rules = search_rules(
            self.settings, self.layout.vocabulary, self.layout.settings.reply_tokens
        )

    @classmethod
    def load(cls, folder: Path, overrides: Sequence[str] = ()) -> "Responder":
        """Open a run's best weights. Overrides may change `decoding` and `seed`."""
        run = Run(folder)
        bundle = Bundle.untrained(run, run.trained_recipe(PACKAGE, Recipe, overrides))
        load_tensors(run.weights, dict(bundle.model.named_parameters()))
        return cls(bundle)

    def reply(self, background: Background, history: Sequence[Turn]) -> str:
        return next(self.replies([Sample(background, tuple(history))]))

    def answer(self, background: Background, history: Sequence[Turn]) -> Answer:
        reply = self.reply(background, history)
        shown = visible(background, self.layout.settings).goals
        return Answer(reply, tuple(facts_used(reply, background.knowledge)), shown, None)

    def replies(self, samples: Iterable[Sample]) -> Iterator[str]:
        """A reply to each sample, in order. Turns of one dialogue share its encoding."""
        questions = map(self._question, samples)
        while chunk := list(itertools.islice(questions, _SAMPLES_AT_ONCE)):
            sources = [input_texts(question) for question in chunk]
            candidates: list[list[Candidate]] = [[] for _ in chunk]
            for batch in self._batches(self._rows(chunk)):
                prompts = [(row, asker) for row, askers in batch for asker in askers]
                for (row, asker), found in zip(
                    prompts, self._search([row for row, _ in batch]), strict=True
                ):
                    voters = found if self.settings.vote == "all" else found[:1]
                    candidates[asker] += [
                        self._candidate(row, one, sources[asker]) for one in voters
                    ]
            for some, texts in zip(candidates, sources, strict=True):
                yield choose(ranked(some), texts, self.settings)

    def _question(self, sample: Sample) -> Sample:
        """A sample without its reference, its labels or its hidden goals."""
        history = tuple(Turn(turn.text, turn.is_bot) for turn in sample.history)
        return Sample(visible(sample.background, self.layout.settings), history)

    def _rows(self, questions: Sequence[Sample]) -> Iterator[tuple[Row, list[int]]]:
        """Rows, each with the index of the question that each of its slots answers."""
        for group in _conversations(questions):
            askers = {len(questions[index].history): index for index in group}
            last = questions[group[-1]]
            items = self.layout.items(last.background)
            if items.left_out > self._most_left_out:
                self._most_left_out = items.left_out
                say(
                    f"{items.left_out:,} of a dialogue's {len(last.background.knowledge):,} facts"
                    " do not fit and are left out; raise decoding.bucket_capacity"
                )
            for window in self.layout.windows((*last.history, Turn("", True)), list(askers)):
                turns = (*last.history[: window.targets[-1]], Turn("", True))
                for bucket in range(len(items.buckets)):
                    yield (
                        self.layout.row(items, bucket, turns, window),
                        [askers[at] for at in window.targets],
                    )

    def _batches(
        self, rows: Iterable[tuple[Row, list[int]]]
    ) -> Iterator[list[tuple[Row, list[int]]]]:
        each = self.settings.beams if self.settings.method == "beam" else self.settings.samples
        return filled(
            rows,
            lambda entry: max(
                len(entry[0]) / _SEARCH_TOKENS, each * len(entry[1]) / _SEARCH_HYPOTHESES
            ),
            1,
        )

    def _search(self, rows: Sequence[Row]) -> list[list[Hypothesis]]:
        seeds = [
            zlib.crc32(row.ids[: slot.start].tobytes()) + (self.bundle.recipe.seed << 32)
            for row in rows
            for slot in row.slots
        ]
        return search(InfillingDecoder(self.encoder, rows), self.rules, self.settings, seeds)

    def _candidate(self, row: Row, hypothesis: Hypothesis, sources: Sequence[str]) -> Candidate:
        tokens = row.vocabulary.decode(
            token for token in hypothesis.tokens if token != self.rules.end
        )
        text = self.layout.vocabulary.detokenize(tokens, sources)
        return Candidate(text, hypothesis.score(self.rules.length_penalty), hypothesis.draws)


def _conversations(questions: Sequence[Sample]) -> Iterator[list[int]]:
    """Runs of questions in which each continues the conversation of the one before."""
    group = [0]
    for index, (earlier, later) in enumerate(itertools.pairwise(questions), 1):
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
