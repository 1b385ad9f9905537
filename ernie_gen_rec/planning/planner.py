"""A responder that plans each turn's goal, steers the model, and keeps replies that follow it."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dialogue_kit.console import say
from dialogue_kit.corpora.goals import GOODBYE
from dialogue_kit.intents.classifier import Classifier, Expert, encode_on_demand
from dialogue_kit.metrics import facts_used, input_texts
from dialogue_kit.nn.checkpoints import load_arrays, load_tensors
from dialogue_kit.nn.decoder import Decoder
from dialogue_kit.records import Background, Goal, Sample, Turn
from dialogue_kit.runs import Run
from dialogue_kit.search import Candidate, Hypothesis, rank_by_vote
from dialogue_kit.text import restore_spaces, unsegment
from ernie_gen_rec import PACKAGE
from ernie_gen_rec.inputs import Row
from ernie_gen_rec.planning.catalogue import (
    RECOMMENDS,
    STAR_CHAT,
    TOPIC_KINDS,
    Catalogue,
    Kind,
    name_of,
)
from ernie_gen_rec.planning.checks import is_acceptable, is_forbidden, is_grounded
from ernie_gen_rec.planning.intents import hide_names
from ernie_gen_rec.planning.plan import Plan, route
from ernie_gen_rec.planning.policy import Policy
from ernie_gen_rec.planning.predictor import Predictor
from ernie_gen_rec.planning.steering import Condition, Steering, add_conditions
from ernie_gen_rec.planning.templates import acknowledge, template_reply
from ernie_gen_rec.responder import Answer, Buckets, Prompt, Responder, seeds

# A reply that surprises the model itself by more nats a token than this is seldom sense.
_MAX_SURPRISE, _MAX_SURPRISE_AFTER_OFFER = 1.2, 1.0
# Of the votes.
_FEW = 0.2
_UNFINISHED_CLAUSE = re.compile("[，。！？；][^，。！？；]*$")


class PlannerFiles(Run):
    """A folder in the run. Its weights are the steering network's."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "planner")
        self.predictor = self.folder / "predictor.safetensors"
        # The classifier's n-gram expert. Without this file, the shipped one serves.
        self.intents = self.folder / "intents.safetensors"


def add_planner(responder: Responder, folder: Path) -> Responder:
    """The responder itself with planning off, or for a corpus without goal labels."""
    files, settings = PlannerFiles(folder), responder.recipe.planning
    if not settings.enabled:
        return responder
    if not files.weights.exists():
        if responder.model.classes["goal_type"]:
            say(
                f"{folder} has no planner, so its replies are not planned; its training"
                " command with planning.enabled=true adds one, from whole DuRecDial dialogues"
            )
        return responder
    files.read_manifest(PACKAGE)
    steering = Steering(responder.model)
    load_tensors(files.weights, dict(steering.named_parameters()))
    ngrams = Expert(**load_arrays(files.intents)[0]) if files.intents.exists() else None
    classifier = Classifier(ngrams, encode_on_demand if settings.sentence_encoder else None)
    policy = Policy(
        replace(Predictor.load(files.predictor), classifier=classifier), settings.patience
    )
    return PlannedResponder(responder, policy, steering)


class PlannedResponder(Responder):
    is_planned = True

    def __init__(self, responder: Responder, policy: Policy, steering: Steering) -> None:
        super().__init__(responder.model)
        self.policy, self.steering = policy, steering

    def answers(self, samples: Iterable[Sample]) -> Iterator[Answer]:
        for chunk in self.chunks(samples):
            plans = self._plans(chunk)
            conditions = [self._condition(plan) if plan else None for plan in plans]
            found = self.candidates(chunk, partial(self._search_with, conditions))
            for sample, plan, condition, buckets in zip(
                chunk, plans, conditions, found, strict=True
            ):
                if condition:
                    buckets = [list(map(_end_at_a_pause, bucket)) for bucket in buckets]
                yield self._follow(plan, sample, buckets) if plan else self.best(sample, buckets)

    def goals(self, samples: Iterable[Sample]) -> Iterator[Goal | None]:
        """The goal that each sample's answer would have, without writing it."""
        for chunk in self.chunks(samples):
            yield from (plan.goal if plan else None for plan in self._plans(chunk))

    def find_intent(self, background: Background, history: Sequence[Turn]) -> str | None:
        """Of the user's last turn, as the policy hears it."""
        catalogue = Catalogue.of(background)
        heard = [Turn(hide_names(unsegment(one.text), catalogue), one.is_bot) for one in history]
        return self.policy.predictor.classifier.find_intent(heard)

    def own_scores(
        self, replies: Sequence[str], samples: Sequence[Sample], protocol: str
    ) -> dict[str, Any]:
        return goal_accuracy(self.goals(samples), samples)

    def _plans(self, samples: Sequence[Sample]) -> list[Plan | None]:
        """None for a sample whose goals are of another corpus."""
        covered = [
            at for at, one in enumerate(samples) if self.policy.predictor.covers(one.background)
        ]
        head_scores: dict[int, np.ndarray] = {}
        if self.recipe.objective.goal_type_weight:
            for row, indexes in self.prompts([samples[at] for at in covered], buckets=1):
                head_scores.update(zip(indexes, self.goal_type_scores(row), strict=True))
        plans: list[Plan | None] = [None] * len(samples)
        for index, at in enumerate(covered):
            plans[at] = self.policy.plan(samples[at], head_scores.get(index))
        return plans

    def _condition(self, plan: Plan) -> Condition | None:
        types, goal = self.policy.predictor.types, plan.goal
        if goal.type not in types:
            return None
        names = plan.insists and bool(goal.topic) and RECOMMENDS.get(goal.type) != Kind.NEWS
        return Condition(types.index(goal.type), name_of(goal), plan.opens, names or None)

    def _search_with(
        self, conditions: Sequence[Condition | None], batch: Sequence[Prompt]
    ) -> list[list[Hypothesis]]:
        rows, adapter = [row for row, _ in batch], None
        planned = [(row, conditions[index]) for row, indexes in batch for index in indexes]
        forced = {at: title_endings(row, one.topic) for at, (row, one) in enumerate(planned) if one}
        encodings = self.encode(rows)
        if any(one and one.steers for _, one in planned):
            steered = [one if one and one.steers else None for one in conditions]
            told = (add_conditions(row, [steered[i] for i in indexes]) for row, indexes in batch)
            encodings = [replace(one, rows=[next(told) for _ in one.rows]) for one in encodings]
            adapter = self.steering
        decoder = Decoder(self.model, encodings, adapter)
        return self.search(decoder, replace(self.rules, forced=forced), seeds(rows))

    def _follow(self, plan: Plan, sample: Sample, buckets: Buckets) -> Answer:
        """The best reply that follows the plan, or else a template, or else the best of all."""
        acceptable = [self._acceptable(plan, bucket) for bucket in buckets]
        drafts = [candidate for bucket in buckets for candidate in bucket]
        template = None if any(acceptable) else template_reply(plan, [one.text for one in drafts])
        if not any(acceptable):
            ranked = [text for text in self.vote(buckets) if not is_forbidden(text, plan)]
            if not (ranked or template):
                template = acknowledge(plan)
        elif self.recipe.decoding.vote == "buckets":
            ranked = self.vote(acceptable)
        else:
            # The others keep half a vote, or the last few standing could elect an oddity.
            texts = {candidate.text for bucket in acceptable for candidate in bucket}
            voters = [one._replace(votes=one.votes * (1 + (one.text in texts))) for one in drafts]
            ranked = [text for text in rank_by_vote(voters) if text in texts]
        sources = input_texts(sample)
        reply = restore_spaces(template, sources) if template else self.choose(ranked, sources)
        facts = tuple(facts_used(reply, sample.background.knowledge))
        return Answer(reply, facts, *goal_path(plan), generated=not template)

    def _acceptable(self, plan: Plan, candidates: Sequence[Candidate]) -> list[Candidate]:
        """The acceptable candidates; of those, the ones that read as the goal's type, if any do."""
        if plan.is_unlike_corpus:
            return []
        limit = _MAX_SURPRISE_AFTER_OFFER if plan.goal in plan.state.offered else _MAX_SURPRISE
        acceptable = [
            one for one in candidates if one.surprise <= limit and is_acceptable(one.text, plan)
        ]
        type_of = self.policy.predictor.type_of
        typical = [
            one for one in acceptable if type_of(plan.state, unsegment(one.text)) == plan.goal.type
        ]
        must_be_typical = plan.opens and plan.state.steps and not plan.facts
        kept = typical if typical or must_be_typical else acceptable
        # Where the model garbled its news nearly every time, the few left are not its choice.
        tells_news = plan.opens and TOPIC_KINDS.get(plan.goal.type) == Kind.NEWS
        if tells_news and _votes(kept) < _FEW * _votes(candidates):
            return []
        grounded = [one for one in kept if is_grounded(one.text, plan)]
        # Praise of a star is a fact or it is made up. An offer is better with a reason.
        if plan.goal.type == STAR_CHAT and not plan.facts:
            return grounded
        return grounded if grounded and plan.goal.type in RECOMMENDS and plan.opens else kept


def title_endings(row: Row, title: str) -> dict[tuple[int, ...], int]:
    """A whole title and the bracket that must follow it: a model would write on past its end."""
    base = row.vocabulary.base
    tokens = base.tokenize(title)
    # Encoding a token that is not in the row would widen the row's vocabulary.
    if not tokens or not set(tokens) <= set(row.vocabulary.decode(row.ids.tolist())):
        return {}
    return {
        (base.ids[opening], *row.vocabulary.encode(tokens)): base.ids[closing]
        for opening, closing in (("《", "》"), ("『", "』"))
        if opening in base.ids and closing in base.ids
    }


def _end_at_a_pause(candidate: Candidate) -> Candidate:
    """A reply that broke off loses its last clause."""
    if candidate.finished and not candidate.text.endswith("，"):
        return candidate
    return candidate._replace(text=_UNFINISHED_CLAUSE.sub("。", candidate.text))


def _votes(candidates: Sequence[Candidate]) -> int:
    return sum(candidate.votes for candidate in candidates)


def goal_path(plan: Plan) -> tuple[tuple[Goal, ...], int]:
    """The goals behind, in hand and ahead, and the place of the one in hand."""

    def key(goal: Goal) -> tuple[str, str]:
        return goal.type, goal.topic

    # A step whose words named no topic is one with its neighbour of the same type.
    behind: list[Goal] = []
    for step in (*plan.state.steps, plan.goal):
        if behind and behind[-1].type == step.type and not (step.topic and behind[-1].topic):
            behind[-1] = step if step.topic else behind[-1]
        elif not behind or key(behind[-1]) != key(step):
            behind.append(step)
    if plan.goal == GOODBYE:
        return tuple(behind), len(behind) - 1
    ahead = route(plan.state)
    if key(plan.goal) in map(key, ahead):
        ahead = list(itertools.dropwhile(lambda goal: key(goal) != key(plan.goal), ahead))[1:]
    return (*behind, *ahead, GOODBYE), len(behind) - 1


def goal_accuracy(goals: Iterable[Goal | None], samples: Sequence[Sample]) -> dict[str, float]:
    """Against the corpus's goals: over labelled turns, changes of goal, and goals with a topic."""
    turns = []
    for planned, sample in zip(goals, samples, strict=True):
        if planned and sample.reference and (true := sample.reference.goal):
            before = next((turn.goal for turn in reversed(sample.history) if turn.is_bot), true)
            # The opening goal is given, so it does not count as a change.
            changes = before is not None and before != true
            right = planned.type == true.type, planned.topic == true.topic
            turns.append((*right, changes, bool(true.topic)))
    if not turns:
        return {}
    types, topics, changing, with_topic = np.array(turns).T
    scores: dict[str, float] = {}
    for suffix, chosen in (("", np.ones_like(types)), ("_on_change", changing)):
        scores[f"goal_turns{suffix}"] = int(chosen.sum())
        if chosen.any():
            scores[f"goal_type_accuracy{suffix}"] = float(types[chosen].mean())
            scores[f"goal_topic_accuracy{suffix}"] = float(topics[chosen].mean())
    if with_topic.any():
        scores["goal_topic_accuracy_with_topic"] = float(topics[with_topic].mean())
    return scores
