"""Replies and topic judgements from a trained run. Neither ever asks the posterior."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F

from dialogue_kit.buckets import filled
from dialogue_kit.checkpoints import load_tensors
from dialogue_kit.decoding import choose, search, search_rules
from dialogue_kit.records import Background, Sample, Turn
from dialogue_kit.runs import Run
from dialogue_kit.search import Rules
from dialogue_kit.text import unsegment
from dialogue_kit.voting import Candidate, ranked
from pk_chat import PACKAGE
from pk_chat.bundle import Bundle
from pk_chat.cue_judge import TRANSFORMER_WEIGHT, CueJudge, judge_cues, judge_run
from pk_chat.decoder import LatentDecoder
from pk_chat.knowledge import Knowledge, folded, tidy
from pk_chat.passes import Passes, cues_of
from pk_chat.pieces import Slot
from pk_chat.placeholders import can_fill
from pk_chat.rows import Row
from pk_chat.settings import Recipe
from pk_chat.side_training import fitted
from pk_chat.spelling import respelled

# These bound the memory of one search.
_SEARCH_HYPOTHESES = 512
_SEARCH_TOKENS = 8192


class _Prompt(NamedTuple):
    history: tuple[Turn, ...]
    knowledge: Knowledge
    rows: list[Row]

    @property
    def sources(self) -> list[str]:
        parts = [part for fact in self.knowledge for part in fact]
        return parts + [turn.text for turn in self.history]


class Responder:
    def __init__(self, bundle: Bundle, judge: CueJudge | None = None) -> None:
        self.judge = judge
        self.bundle, self.settings = bundle, bundle.recipe.decoding
        self.model, self.layout = bundle.model, bundle.layout
        self.model.eval()
        self.rules = search_rules(
            self.settings, self.layout.vocabulary, bundle.recipe.input.reply_tokens
        )

    @classmethod
    def load(cls, folder: Path, overrides: Sequence[str] = ()) -> "Responder":
        """Open a run's best weights. Overrides may change `decoding` and `seed`."""
        run = Run(folder)
        bundle = Bundle.untrained(run, run.trained_recipe(PACKAGE, Recipe, overrides))
        load_tensors(run.weights, dict(bundle.model.named_parameters()))
        return cls(bundle, fitted(CueJudge, judge_run(folder)))

    def reply(self, background: Background, history: Sequence[Turn]) -> str:
        return next(self.replies([Sample(background, tuple(history))]))

    def replies(self, samples: Iterable[Sample]) -> Iterator[str]:
        """A reply to each sample, in order, with any placeholders as a corpus would have them."""
        prompts = (self._prompt(one.history, folded(one.background)) for one in samples)
        for batch in filled(prompts, self._share_of_a_search, 1):
            for prompt, texts in zip(
                batch, self._ranked(batch, self.rules, self.settings.samples), strict=True
            ):
                yield choose(texts, prompt.sources, self.settings)

    def candidates(
        self, history: Sequence[Turn], knowledge: Knowledge, max_tokens: int, *, samples: int
    ) -> list[str]:
        """Every reply that a search finds, best first, within these limits and the recipe's."""
        rules = replace(self.rules, max_tokens=min(max_tokens, self.rules.max_tokens))
        prompt = self._prompt(history, tuple(map(tidy, knowledge)))
        return self._ranked([prompt], rules, min(samples, self.settings.samples))[0]

    @paddle.no_grad()
    def switch_probability(
        self, history: Sequence[Turn], knowledge: Knowledge, utterance: str
    ) -> float:
        """How likely it is that the user's new utterance leaves `knowledge`."""
        turns, facts, text = _unlabelled(history), tuple(map(tidy, knowledge)), unsegment(utterance)
        row = self.layout.judging_row(turns, facts, text)
        slots = [row.slots(Slot.JUDGE)]
        states = Passes(self.model, [row]).final_states(slots)
        logit = self.model.switch_logits(states, cues_of(slots))
        if self.judge is not None:
            logit = TRANSFORMER_WEIGHT * logit + self.judge(judge_cues(turns, facts, text)[None])
        return float(F.sigmoid(logit))

    def _prompt(self, history: Sequence[Turn], knowledge: Knowledge) -> _Prompt:
        turns = _unlabelled(history)
        return _Prompt(turns, knowledge, self.layout.prompt_rows(turns, knowledge))

    def _share_of_a_search(self, prompt: _Prompt) -> float:
        settings, values = self.settings, self.bundle.recipe.model.latent_values
        hypotheses = values * settings.beams if settings.method == "beam" else settings.samples
        return max(sum(map(len, prompt.rows)) / _SEARCH_TOKENS, hypotheses / _SEARCH_HYPOTHESES)

    def _ranked(self, prompts: Sequence[_Prompt], rules: Rules, samples: int) -> list[list[str]]:
        recipe, vocabulary = self.bundle.recipe, self.layout.vocabulary
        values = recipe.model.latent_values
        rows = [row for prompt in prompts for row in prompt.rows]
        owners = [row for row in rows for _ in row.replies]
        decoder = LatentDecoder(self.model, rows)
        prior = np.full((len(prompts), values), 1 / values)
        if recipe.objective.prior_weight:
            prior = decoder.prior()
        # The samples are shared among the latent values as the prior expects them.
        draws = np.diff(np.round(prior.cumsum(axis=1) * samples), prepend=0)
        seeds = [
            zlib.crc32(row.ids.tobytes(), index % values) + (recipe.seed << 32)
            for index, row in enumerate(owners)
        ]
        found = search(decoder, rules, self.settings, seeds, draws.astype(int).ravel().tolist())

        results = []
        for number, prompt in enumerate(prompts):
            candidates, sources = [], prompt.sources
            for index in range(number * values, (number + 1) * values):
                for one in found[index][: 1 if self.settings.method == "beam" else None]:
                    ids = [token for token in one.tokens if token != self.rules.end]
                    text = vocabulary.detokenize(owners[index].vocabulary.decode(ids), sources)
                    score = one.score(self.rules.length_penalty) + np.log(prior.flat[index] + 1e-30)
                    candidates.append(Candidate(text, score, one.draws))
            texts = self._best_first(candidates, prompt)
            if vocabulary.wordpiece:
                texts = [respelled(text, sources) for text in texts]
            results.append(sorted(texts, key=lambda text: not can_fill(text, prompt.knowledge)))
        return results

    def _best_first(self, candidates: Sequence[Candidate], prompt: _Prompt) -> list[str]:
        if self.settings.rank == "vote":
            return list(dict.fromkeys(ranked(candidates)))
        texts = list(dict.fromkeys(one.text for one in sorted(candidates, key=lambda c: -c.score)))
        if self.settings.rank == "likelihood":
            return texts
        rows = [self.layout.selection_row(prompt.history, prompt.knowledge, one) for one in texts]
        with paddle.no_grad():
            states = Passes(self.model, rows).final_states([r.slots(Slot.POSTERIOR) for r in rows])
            scores = self.model.selection(states).numpy().ravel()
        return [texts[index] for index in np.argsort(-scores, kind="stable")]


def _unlabelled(history: Sequence[Turn]) -> tuple[Turn, ...]:
    return tuple(Turn(unsegment(turn.text), turn.is_bot) for turn in history)
