"""A responder that plans each turn's goal, steers the model, and keeps replies that follow it."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import paddle

from dialogue_kit.console import say
from dialogue_kit.corpora.goals import name_of
from dialogue_kit.intents.classifier import Classifier, Expert, encode_on_demand
from dialogue_kit.metrics import facts_used, input_texts
from dialogue_kit.nn.checkpoints import load_arrays, load_tensors
from dialogue_kit.nn.decoder import Decoder
from dialogue_kit.nn.kernels import autocast
from dialogue_kit.nn.transformer import Encoding
from dialogue_kit.records import Background, Goal, Sample, Turn
from dialogue_kit.runs import Run
from dialogue_kit.search import Candidate, Hypothesis
from dialogue_kit.text import restore_spaces, unsegment
from ernie_gen_rec import PACKAGE
from ernie_gen_rec.inputs import Row, visible
from ernie_gen_rec.model import goal_readers
from ernie_gen_rec.planning.checks import check, required_moves
from ernie_gen_rec.planning.language import Role
from ernie_gen_rec.planning.moves import Do, Move
from ernie_gen_rec.planning.plan import Plan, route
from ernie_gen_rec.planning.policy import Policy
from ernie_gen_rec.planning.predictor import Predictor
from ernie_gen_rec.planning.state import DialogueState
from ernie_gen_rec.planning.steering import Condition, Steering, add_conditions
from ernie_gen_rec.planning.templates import acknowledge, template_reply
from ernie_gen_rec.responder import Answer, Buckets, Prompt, Responder, seeds

# By the index of their sample: the states that await the goal head, and then their plans.
States = dict[int, DialogueState]
Plans = dict[int, Plan]

_MAX_SURPRISE, _MAX_SURPRISE_IDLE = 1.2, 1.0
_MAX_SURPRISE_WARY, _MAX_SURPRISE_UNFAMILIAR = 0.6, 0.4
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
                " command with planning.enabled=true adds one, from dialogues with goals"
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
            states, plans = self._apply_rules(chunk)
            found = self.candidates(chunk, partial(self._plan_and_search, states, plans))
            for at, (sample, buckets) in enumerate(zip(chunk, found, strict=True)):
                plan = plans.get(at)
                yield self._follow(plan, sample, buckets) if plan else self.best(sample, buckets)

    def goals(self, samples: Iterable[Sample]) -> Iterator[Goal | None]:
        """The goal that each sample's answer would have, without writing it."""
        for chunk in self.chunks(samples):
            states, plans = self._apply_rules(chunk)
            for row, indexes in self.prompts(chunk, buckets=1):
                if not states.keys().isdisjoint(indexes):
                    with autocast(self.half):
                        plans |= self._predict(states, [(row, indexes)], self.encode([row]))
            yield from (plans[at].goal if at in plans else None for at in range(len(chunk)))

    def find_intent(self, background: Background, history: Sequence[Turn]) -> str | None:
        """Of the user's last turn, as the policy hears it."""
        if not history or history[-1].is_bot:
            return None
        shown = visible(background, self.recipe.input)
        return self.policy.predictor.track(shown, history).act.intent

    def own_scores(
        self, replies: Sequence[str], samples: Sequence[Sample], protocol: str
    ) -> dict[str, Any]:
        return goal_accuracy(self.goals(samples), samples)

    def _apply_rules(self, samples: Sequence[Sample]) -> tuple[States, Plans]:
        """A sample whose goals are of another corpus gets neither a state nor a plan."""
        predictor, states, plans = self.policy.predictor, States(), Plans()
        covered = {at: one for at, one in enumerate(samples) if predictor.covers(one.background)}
        predictor.prepare(covered.values())
        for at, sample in covered.items():
            state = predictor.track(sample.background, sample.history)
            if plan := self.policy.apply_rules(state):
                plans[at] = plan
            else:
                states[at] = state
        return states, plans

    @paddle.no_grad()
    def _predict(
        self, states: States, batch: Sequence[Prompt], encodings: Sequence[Encoding]
    ) -> Plans:
        """The first bucket of a sample settles its plan."""
        indexes = [index for _, some in batch for index in some]
        heads: Iterable[np.ndarray | None] = [None] * len(indexes)
        if self.recipe.objective.goal_type_weight:
            tokens = (goal_readers(row) for row, _ in batch)
            readers = [one.states([next(tokens) for _ in one.rows]) for one in encodings]
            logits = self.model.goal_heads["goal_type"](paddle.concat(readers))
            heads = paddle.nn.functional.log_softmax(logits.astype("float32")).numpy()
        pairs = zip(indexes, heads, strict=True)
        return {at: self.policy.predict(states.pop(at), head) for at, head in pairs if at in states}

    def _condition(self, plan: Plan | None) -> Condition | None:
        types = self.policy.predictor.types
        if plan is None or plan.goal.type not in types:
            return None
        goal = plan.goal
        names = plan.insists and bool(goal.topic) and not plan.state.domain.is_news(goal)
        return Condition(types.index(goal.type), name_of(goal), plan.opens, names or None)

    def _plan_and_search(
        self, states: States, plans: Plans, batch: Sequence[Prompt]
    ) -> list[list[Hypothesis]]:
        """One encoding of a row serves both the goal head and the search."""
        rows, adapter = [row for row, _ in batch], None
        encodings = self.encode(rows)
        owners = [(row, index) for row, indexes in batch for index in indexes]
        plans |= self._predict(states, batch, encodings)
        conditions = {index: self._condition(plans.get(index)) for _, index in owners}
        forced = {
            at: title_endings(row, condition.topic)
            for at, (row, index) in enumerate(owners)
            if (condition := conditions[index])
        }
        if steered := {index: one for index, one in conditions.items() if one and one.steers}:
            told = (add_conditions(row, list(map(steered.get, indexes))) for row, indexes in batch)
            encodings = [replace(one, rows=[next(told) for _ in one.rows]) for one in encodings]
            adapter = self.steering
        decoder = Decoder(self.model, encodings, adapter)
        return self.search(decoder, replace(self.rules, forced=forced), seeds(rows))

    def _follow(self, plan: Plan, sample: Sample, buckets: Buckets) -> Answer:
        """The best reply that passes the check, or a template, or the best that is allowed."""
        buckets = [list(map(_end_at_a_pause, bucket)) for bucket in buckets]
        drafts = [candidate for bucket in buckets for candidate in bucket]
        # The paper's vote is among each bucket's best. The others follow, in case those all fail.
        ranked = self.vote(buckets)
        if self.recipe.decoding.vote == "buckets":
            ranked += [one.text for one in sorted(drafts, key=lambda one: -one.score)]
        sources = input_texts(sample)
        written = self.choose(self._shortlist(plan, ranked, drafts), sources)
        template = None if written else template_reply(plan, [one.text for one in drafts])
        if not (written or template or plan.state.is_unfamiliar):
            written = self.choose(
                (one for one in ranked if not check(one, plan).forbidden), sources
            )
        reply = written or restore_spaces(template or acknowledge(plan), sources)
        facts = tuple(facts_used(reply, sample.background.knowledge))
        return Answer(reply, facts, *goal_path(plan), generated=bool(written))

    def _shortlist(
        self, plan: Plan, ranked: Sequence[str], drafts: Sequence[Candidate]
    ) -> Iterator[str]:
        """Those that pass the check, best first. As a rule only the first few are ever checked."""
        state, limit = plan.state, _max_surprise(plan)
        likely = {one.text for one in drafts if one.surprise <= limit}
        # Where the model garbles its news nearly every time, the few left are not its choice.
        if plan.opens and state.domain.is_news(plan.goal):
            passing = [one for one in drafts if one.text in likely and check(one.text, plan).passes]
            if _votes(passing) < _FEW * _votes(drafts):
                return
        must_be_typical = plan.opens and state.steps and not plan.facts
        second_best = []
        for text in filter(likely.__contains__, dict.fromkeys(ranked)):
            verdict = check(text, plan)
            if not verdict.passes:
                continue
            is_typical = self.policy.predictor.type_of(state, unsegment(text)) == plan.goal.type
            if is_typical and (
                Move(Do.TELL) in verdict.moves or not (plan.opens and plan.wants_reason)
            ):
                yield text
            elif is_typical or not must_be_typical:
                second_best.append(text)
        yield from second_best


def _max_surprise(plan: Plan) -> float:
    """A reply that surprises the model itself by more nats a token than this is seldom sense."""
    if plan.is_unlike_corpus:
        return -1
    has_task = bool(required_moves(plan)) or (plan.opens and bool(plan.state.steps))
    if not has_task and not plan.opens and plan.state.has_been_unfamiliar:
        # With nothing in particular to say, it would answer some other turn from its corpus.
        return -1
    if plan.state.is_unfamiliar:
        return _MAX_SURPRISE_UNFAMILIAR
    if plan.state.has_been_unfamiliar or (plan.role == Role.GREET and not plan.state.steps):
        return _MAX_SURPRISE_WARY
    return _MAX_SURPRISE if has_task else _MAX_SURPRISE_IDLE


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
    if plan.role == Role.GOODBYE:
        return tuple(behind), len(behind) - 1
    ahead = route(plan.state)
    if key(plan.goal) in map(key, ahead):
        ahead = list(itertools.dropwhile(lambda goal: key(goal) != key(plan.goal), ahead))[1:]
    return (*behind, *ahead, plan.state.domain.goal(Role.GOODBYE)), len(behind) - 1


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
