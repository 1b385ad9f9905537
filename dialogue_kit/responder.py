"""Replies from a trained run: what both models' responders share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from dialogue_kit import runtime
from dialogue_kit.console import say
from dialogue_kit.deduplication import deduplicate
from dialogue_kit.metrics import Evidence, stutters
from dialogue_kit.nn import kernels
from dialogue_kit.nn.model import DialogueModel
from dialogue_kit.nn.sequence import Row, pack
from dialogue_kit.records import Background, Sample, Turn
from dialogue_kit.search import Candidate, Decoder, Hypothesis, Rules, beam_search, sample
from dialogue_kit.text import has_han

M = TypeVar("M", bound=DialogueModel)
T = TypeVar("T")

# These bound the memory of one search.
_SEARCH_HYPOTHESES, _SEARCH_TOKENS = 512, 8192
# On a CPU, a small model's step is mostly overhead, which a wider search spreads.
_SMALL_PARAMETERS = 20_000_000
_SMALL_HYPOTHESES, _SMALL_TOKENS = 1024, 24576
# The longest tenth of the samples take most of a search's steps, and hardly ever win the vote.
_STRAGGLERS = 0.1
# Fewer, as in OK or a name, are no sign of another language.
_LETTERS_OF_A_LANGUAGE = 12


class ModelResponder(ABC, Generic[M]):
    """A reply depends on its background and history alone: nothing is kept between calls."""

    # The protocol by which the model's paper scores replies.
    protocol: ClassVar[str]
    # Whether every sample goes to `rank_by_vote`, by way of `candidate`.
    all_samples_vote = False

    def __init__(self, model: M, max_tokens: int) -> None:
        model.eval()
        self.model, self.vocabulary = model, model.vocabulary
        self.settings = model.recipe.decoding
        self.half = kernels.half_precision() if model.recipe.training.mixed_precision else None
        self._known_kinds, self._most_left_out = set(model.config.inputs), 0
        self._is_small = sum(int(one.size) for one in model.parameters()) < _SMALL_PARAMETERS
        self.rules = Rules(
            start=self.vocabulary.start,
            end=self.vocabulary.end,
            max_tokens=max_tokens,
            banned=self.vocabulary.unwritable,
            no_repeat_ngram=self.settings.no_repeat_ngram,
            length_penalty=self.settings.length_penalty,
        )

    @abstractmethod
    def replies(self, samples: Iterable[Sample]) -> Iterator[str]:
        """A reply to each sample, in order."""

    @abstractmethod
    def perplexity(self, path: Path) -> float | None:
        """Of a file's references, per token, end token included. None for a retrieval model."""

    @property
    def search_width(self) -> int:
        """The hypotheses of one prompt."""
        return self.settings.beams if self.settings.method == "beam" else self.settings.samples

    def reply(self, background: Background, history: Sequence[Turn]) -> str:
        return next(self.replies([Sample(background, tuple(history))]))

    def own_scores(
        self, replies: Sequence[str], samples: Sequence[Sample], protocol: str
    ) -> dict[str, Any]:
        """What `evaluate` reports for this model alone."""
        return {}

    def readable(self, reply: str, sample: Sample) -> str:
        """A reply as a person should see it."""
        return reply

    def check_input(self, sample: Sample) -> Sample:
        """Warn, once for each, of a language or a kind of background that training lacked."""
        if trained := self.model.config.inputs:
            for kind in sorted(input_kinds(sample.background, sample.history) - self._known_kinds):
                self._known_kinds.add(kind)
                say(f"warning: this input has {kind}, and training had only {'; '.join(trained)}")
        return sample

    def report_left_out(self, count: int, total: int, cure: str) -> None:
        if count > self._most_left_out:
            self._most_left_out = count
            say(f"{count:,} of a dialogue's {total:,} facts do not fit and are left out; {cure}")

    def batches(
        self, prompts: Iterable[T], size: Callable[[T], tuple[int, int]]
    ) -> Iterator[list[T]]:
        """As many prompts as one search can hold. size: each one's tokens and hypotheses."""
        most_tokens, most_hypotheses = _SEARCH_TOKENS, _SEARCH_HYPOTHESES
        if self._is_small and not runtime.dense_form():
            most_tokens, most_hypotheses = _SMALL_TOKENS, _SMALL_HYPOTHESES

        def share(prompt: T) -> float:
            tokens, hypotheses = size(prompt)
            return max(tokens / most_tokens, hypotheses / most_hypotheses)

        return pack(prompts, share, 1, padded=runtime.dense_form())

    def search(
        self,
        decoder: Decoder,
        rules: Rules,
        seeds: Sequence[int],
        samples: Sequence[int] | None = None,
    ) -> list[list[Hypothesis]]:
        """Each prompt's hypotheses. `samples` gives each its own number, for the recipe's."""
        settings = self.settings
        if settings.method == "beam":
            return beam_search(decoder, rules, beams=settings.beams)
        return sample(
            decoder,
            rules,
            samples=samples or settings.samples,
            top_k=settings.top_k,
            temperature=settings.temperature,
            seeds=[seed + (self.model.recipe.seed << 32) for seed in seeds],
            stragglers=_STRAGGLERS if self.all_samples_vote else 0.0,
        )

    def candidate(self, row: Row, hypothesis: Hypothesis, sources: Sequence[str]) -> Candidate:
        ids = [token for token in hypothesis.tokens if token != self.rules.end]
        return Candidate(
            self.vocabulary.detokenize(row.vocabulary.decode(ids), sources),
            hypothesis.score(self.rules.length_penalty),
            hypothesis.draws,
            -hypothesis.log_probability / len(hypothesis.tokens),
            finished=len(ids) < len(hypothesis.tokens),
            abandoned=hypothesis.abandoned,
        )

    def choose(self, ranked: Iterable[str], sources: Sequence[str]) -> str:
        """The first reply that passes the recipe's checks, or else the first that is not empty."""
        evidence = Evidence(sources) if self.settings.prefer_grounded else None
        fallback = ""
        for text in ranked:
            if self.settings.deduplicate:
                text = deduplicate(text, sources)
            if text and not (
                evidence and (evidence.invented_items(text) or stutters(text, sources))
            ):
                return text
            fallback = fallback or text
        return fallback


def input_kinds(background: Background, turns: Sequence[Turn]) -> set[str]:
    """Its language, and the parts of its background, which tell the sub-tasks apart."""
    parts = [name for name in ("goals", "profile", "knowledge") if getattr(background, name)]
    kinds = {" + ".join(parts) or "no background"}
    said = "".join(turn.text for turn in turns)
    if has_han(said):
        kinds.add("Chinese")
    elif sum(map(str.isalpha, said)) >= _LETTERS_OF_A_LANGUAGE:
        kinds.add("text that is not Chinese")
    return kinds
