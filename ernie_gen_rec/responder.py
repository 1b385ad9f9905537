"""Replies from a trained run."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from dialogue_kit.decoding import choose
from dialogue_kit.metrics import facts_used, input_texts
from dialogue_kit.records import Background, Goal, Sample, Turn
from dialogue_kit.runs import Run
from dialogue_kit.voting import Candidate, ranked
from ernie_gen_rec import PACKAGE
from ernie_gen_rec.answers import Answer
from ernie_gen_rec.background import visible
from ernie_gen_rec.bundle import Bundle
from ernie_gen_rec.generation import Generator
from ernie_gen_rec.planning.plan import Plan
from ernie_gen_rec.planning.planner import Planner, goal_path
from ernie_gen_rec.planning.set_replies import set_reply
from ernie_gen_rec.settings import Recipe

# The samples read ahead, which bounds memory.
_SAMPLES_AT_ONCE = 64
# Each bucket's candidates, best first.
_Buckets = Sequence[Sequence[Candidate]]


class Responder:
    """A reply depends on its background and history alone: nothing is kept between calls."""

    def __init__(self, bundle: Bundle, planner: Planner | None = None) -> None:
        self.bundle, self.planner, self.settings = bundle, planner, bundle.recipe.decoding
        self.generator = Generator(bundle, planner.steering if planner else None)

    @classmethod
    def load(cls, folder: Path, overrides: Sequence[str] = ()) -> "Responder":
        """Open a run's best weights. Overrides may change `decoding`, `seed` and planning's use."""
        run = Run(folder)
        bundle = Bundle.trained(run, run.trained_recipe(PACKAGE, Recipe, overrides))
        return cls(bundle, Planner.load(run, bundle))

    def reply(self, background: Background, history: Sequence[Turn]) -> str:
        return self.answer(background, history).reply

    def answer(self, background: Background, history: Sequence[Turn]) -> Answer:
        return next(self.answers([Sample(background, tuple(history))]))

    def replies(self, samples: Iterable[Sample]) -> Iterator[str]:
        return (answer.reply for answer in self.answers(samples))

    def answers(self, samples: Iterable[Sample]) -> Iterator[Answer]:
        """An answer to each sample, in order."""
        for questions, plans in self._planned(samples):
            cues = [self.planner.cue(plan) if self.planner and plan else None for plan in plans]
            yield from map(
                self._answer, questions, plans, self.generator.candidates(questions, cues)
            )

    def goals(self, samples: Iterable[Sample]) -> Iterator[Goal | None]:
        """The goal that each sample's answer would have, without writing it."""
        for _, plans in self._planned(samples):
            yield from (plan.goal if plan else None for plan in plans)

    def _planned(
        self, samples: Iterable[Sample]
    ) -> Iterator[tuple[list[Sample], list[Plan | None]]]:
        questions = map(self._question, samples)
        while chunk := list(itertools.islice(questions, _SAMPLES_AT_ONCE)):
            plans: list[Plan | None] = [None] * len(chunk)
            if self.planner:
                policy = self.planner.policy
                covered = [
                    at for at, one in enumerate(chunk) if policy.predictor.covers(one.background)
                ]
                heads = self.generator.goal_types([chunk[at] for at in covered])
                for at, head in zip(covered, heads, strict=True):
                    plans[at] = policy.plan(chunk[at], head)
            yield chunk, plans

    def _question(self, sample: Sample) -> Sample:
        """A sample without its reference, its labels or its hidden goals."""
        history = tuple(Turn(turn.text, turn.is_bot) for turn in sample.history)
        return Sample(visible(sample.background, self.bundle.recipe.input), history)

    def _answer(self, question: Sample, plan: Plan | None, buckets: _Buckets) -> Answer:
        following = [self.planner.following(plan, one) for one in buckets if self.planner and plan]
        drafts = [candidate.text for bucket in buckets for candidate in bucket]
        plain = set_reply(plan, drafts) if plan and not any(following) else None
        order = self._ranked(buckets, following if any(following) else buckets)
        reply = plain or choose(order, input_texts(question), self.settings)
        facts = tuple(facts_used(reply, question.background.knowledge))
        path, position = goal_path(plan) if plan else (question.background.goals, None)
        return Answer(reply, facts, path, position, generated=not plain)

    def _ranked(self, buckets: _Buckets, eligible: _Buckets) -> list[str]:
        if self.settings.vote == "buckets":
            return ranked([bucket[0] for bucket in eligible if bucket])
        voters = [candidate for bucket in buckets for candidate in bucket]
        if eligible is buckets:
            return ranked(voters)
        # The others keep half a vote, or the last few standing could elect an oddity.
        texts = {candidate.text for bucket in eligible for candidate in bucket}
        weighted = [one._replace(votes=one.votes * (1 + (one.text in texts))) for one in voters]
        return [text for text in ranked(weighted) if text in texts]
