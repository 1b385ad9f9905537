"""A run's planner: it plans a turn, cues the model, and picks the reply that follows the plan."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from dialogue_kit.checkpoints import load_tensors
from dialogue_kit.console import say
from dialogue_kit.corpora.goals import GOODBYE
from dialogue_kit.records import Goal
from dialogue_kit.runs import Run
from dialogue_kit.text import unsegment
from dialogue_kit.voting import Candidate
from ernie_gen_rec import PACKAGE
from ernie_gen_rec.bundle import Bundle
from ernie_gen_rec.cues import Cue
from ernie_gen_rec.planning.checks import is_acceptable, is_grounded
from ernie_gen_rec.planning.files import PlannerFiles
from ernie_gen_rec.planning.kinds import RECOMMENDS, STAR_CHAT, TOPIC_KINDS, Kind, name_of
from ernie_gen_rec.planning.plan import Plan
from ernie_gen_rec.planning.policy import Policy
from ernie_gen_rec.planning.predictor import Predictor
from ernie_gen_rec.planning.route import route
from ernie_gen_rec.steering import Steering

# A reply that surprises the model itself by more nats a token than this is seldom sense.
_MAX_SURPRISE, _MAX_SURPRISE_AFTER_OFFER = 1.2, 1.0
# Of the votes.
_FEW = 0.2


@dataclass(frozen=True)
class Planner:
    policy: Policy
    steering: Steering

    @classmethod
    def load(cls, run: Run, bundle: Bundle) -> "Planner | None":
        """None with planning off, or for a corpus without goal labels."""
        files, settings = PlannerFiles(run.folder), bundle.recipe.planning
        if not settings.enabled:
            return None
        if not files.weights.exists():
            if bundle.labels.types:
                say(
                    f"{run.folder} has no planner, so its replies are not planned; its training"
                    " command with planning.enabled=true adds one, from whole DuRecDial dialogues"
                )
            return None
        files.read_manifest(PACKAGE)
        steering = bundle.new_steering()
        load_tensors(files.weights, dict(steering.named_parameters()))
        return cls(Policy(Predictor.load(files.predictor), settings.patience), steering)

    def cue(self, plan: Plan) -> Cue | None:
        types, goal = self.policy.predictor.types, plan.goal
        if goal.type not in types:
            return None
        names = plan.insists and bool(goal.topic) and RECOMMENDS.get(goal.type) != Kind.NEWS
        return Cue(types.index(goal.type), name_of(goal), plan.opens, names or None)

    def following(self, plan: Plan, candidates: Sequence[Candidate]) -> list[Candidate]:
        """The acceptable candidates; of those, the ones that read as the goal's type, if any do."""
        if plan.is_unlike_corpus:
            return []
        limit = _MAX_SURPRISE_AFTER_OFFER if plan.goal in plan.progress.offered else _MAX_SURPRISE
        acceptable = [
            one for one in candidates if one.surprise <= limit and is_acceptable(one.text, plan)
        ]
        type_of = self.policy.predictor.type_of
        typical = [
            one
            for one in acceptable
            if type_of(plan.progress, unsegment(one.text)) == plan.goal.type
        ]
        must_be_typical = plan.opens and plan.progress.steps and not plan.facts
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


def _votes(candidates: Sequence[Candidate]) -> int:
    return sum(candidate.votes for candidate in candidates)


def goal_path(plan: Plan) -> tuple[tuple[Goal, ...], int]:
    """The goals behind, in hand and ahead, and the place of the one in hand."""

    def key(goal: Goal) -> tuple[str, str]:
        return goal.type, goal.topic

    # A step whose words named no topic is one with its neighbour of the same type.
    behind: list[Goal] = []
    for step in (*plan.progress.steps, plan.goal):
        if behind and behind[-1].type == step.type and not (step.topic and behind[-1].topic):
            behind[-1] = step if step.topic else behind[-1]
        elif not behind or key(behind[-1]) != key(step):
            behind.append(step)
    if plan.goal == GOODBYE:
        return tuple(behind), len(behind) - 1
    ahead = route(plan.progress)
    if key(plan.goal) in map(key, ahead):
        ahead = list(itertools.dropwhile(lambda goal: key(goal) != key(plan.goal), ahead))[1:]
    return (*behind, *ahead, GOODBYE), len(behind) - 1
