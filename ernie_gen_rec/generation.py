"""Candidate replies to questions, which are samples without references, labels or hidden goals."""

import itertools
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import paddle
import paddle.nn.functional as F

from dialogue_kit.buckets import filled
from dialogue_kit.console import say
from dialogue_kit.decoding import search, search_rules
from dialogue_kit.metrics import input_texts
from dialogue_kit.records import Sample, Turn
from dialogue_kit.search import Decoder, Hypothesis
from dialogue_kit.voting import Candidate
from ernie_gen_rec.bundle import Bundle
from ernie_gen_rec.cues import Cue, Cues
from ernie_gen_rec.encoding import Encoder
from ernie_gen_rec.flows import with_flows
from ernie_gen_rec.forward import forward
from ernie_gen_rec.infilling import InfillingDecoder
from ernie_gen_rec.rows import Row
from ernie_gen_rec.steering import Steering
from ernie_gen_rec.titles import TitleCloser, title_endings

# These bound memory: the hypotheses and source tokens of one search.
_SEARCH_HYPOTHESES = 512
_SEARCH_TOKENS = 8192
_UNFINISHED_CLAUSE = re.compile("[，。！？；][^，。！？；]*$")

# A row, and the index of the question that each of its slots answers.
_Asked = tuple[Row, list[int]]


class Generator:
    """Turns of one dialogue share its encoding."""

    def __init__(self, bundle: Bundle, steering: Steering | None = None) -> None:
        self.bundle, self.steering, self.settings = bundle, steering, bundle.recipe.decoding
        self.layout = bundle.layout.changed(
            bucket_capacity=self.settings.bucket_capacity or bundle.recipe.input.bucket_capacity
        )
        self._most_left_out = 0
        bundle.model.eval()
        self.encoder = Encoder(bundle.model)
        self.rules = search_rules(
            self.settings, self.layout.vocabulary, self.layout.settings.reply_tokens
        )

    def candidates(
        self, questions: Sequence[Sample], cues: Sequence[Cue | None]
    ) -> list[list[list[Candidate]]]:
        """For each question and bucket, best first."""
        sources = [input_texts(question) for question in questions]
        candidates: list[list[list[Candidate]]] = [[] for _ in questions]
        for batch in self._batches(self._rows(questions)):
            prompts = [(row, asker) for row, askers in batch for asker in askers]
            for (row, asker), found in zip(prompts, self._search(batch, cues), strict=True):
                candidates[asker].append(
                    [self._candidate(row, one, sources[asker], bool(cues[asker])) for one in found]
                )
        return candidates

    @paddle.no_grad()
    def goal_types(self, questions: Sequence[Sample]) -> list[np.ndarray | None]:
        """The goal head's log-probabilities, from the first bucket, if the head was trained."""
        model = self.bundle.model
        scores: list[np.ndarray | None] = [None] * len(questions)
        if self.bundle.recipe.objective.goal_type_weight:
            for row, askers in self._rows(questions, buckets=1):
                unwritten = [slot._replace(length=0, complete=True) for slot in row.slots]
                states = forward(model, [with_flows(replace(row, slots=unwritten))]).goal_states
                logs = F.log_softmax(model.goal_heads["goal_type"](states)).numpy()
                for asker, one in zip(askers, logs, strict=True):
                    scores[asker] = one
        return scores

    def _rows(self, questions: Sequence[Sample], buckets: int | None = None) -> Iterator[_Asked]:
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
                for bucket in range(len(items.buckets[:buckets])):
                    yield (
                        self.layout.row(items, bucket, turns, window),
                        [askers[at] for at in window.targets],
                    )

    def _batches(self, rows: Iterable[_Asked]) -> Iterator[list[_Asked]]:
        each = self.settings.beams if self.settings.method == "beam" else self.settings.samples
        return filled(
            rows,
            lambda entry: max(
                len(entry[0]) / _SEARCH_TOKENS, each * len(entry[1]) / _SEARCH_HYPOTHESES
            ),
            1,
        )

    def _search(
        self, batch: Sequence[_Asked], cues: Sequence[Cue | None]
    ) -> list[list[Hypothesis]]:
        rows = [row for row, _ in batch]
        seeds = [
            zlib.crc32(row.ids[: slot.start].tobytes()) + (self.bundle.recipe.seed << 32)
            for row in rows
            for slot in row.slots
        ]
        planned = [(row, cues[asker]) for row, askers in batch for asker in askers]
        steered = [cue if cue and cue.steers else None for cue in cues]
        decoder: Decoder
        if any(cue and cue.steers for _, cue in planned):
            told = [Cues.of(row, [steered[asker] for asker in askers]) for row, askers in batch]
            decoder = InfillingDecoder(self.encoder, rows, self.steering, told)
        else:
            decoder = InfillingDecoder(self.encoder, rows)
        endings = [title_endings(row, cue.topic) if cue else {} for row, cue in planned]
        if any(endings):
            decoder = TitleCloser(decoder, endings)
        return search(decoder, self.rules, self.settings, seeds)

    def _candidate(
        self, row: Row, hypothesis: Hypothesis, sources: Sequence[str], is_planned: bool
    ) -> Candidate:
        tokens = row.vocabulary.decode(
            token for token in hypothesis.tokens if token != self.rules.end
        )
        text = self.layout.vocabulary.detokenize(tokens, sources)
        if is_planned and (hypothesis.tokens[-1] != self.rules.end or text.endswith("，")):
            # It broke off, so it ends at its last pause.
            text = _UNFINISHED_CLAUSE.sub("。", text)
        surprise = -hypothesis.log_probability / len(hypothesis.tokens)
        score = hypothesis.score(self.rules.length_penalty)
        return Candidate(text, score, hypothesis.draws, surprise)


def _conversations(questions: Sequence[Sample]) -> Iterator[list[int]]:
    """Runs of questions in which each continues the conversation of the one before."""
    if not questions:
        return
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
