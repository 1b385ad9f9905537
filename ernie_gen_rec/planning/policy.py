"""Each turn's goal: the predicted one, unless a rule of good conversation objects."""

import numpy as np

from dialogue_kit.corpora.goals import GOODBYE, goal_about
from dialogue_kit.records import Goal, Sample
from ernie_gen_rec.planning import listening
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.kinds import (
    PLAY,
    RECOMMENDS,
    REQUESTS,
    STAR_CHAT,
    TOPIC_KINDS,
    Kind,
    name_of,
)
from ernie_gen_rec.planning.obliging import obliging
from ernie_gen_rec.planning.plan import Plan
from ernie_gen_rec.planning.predictor import Predictor
from ernie_gen_rec.planning.progress import Progress
from ernie_gen_rec.planning.route import accepted, destination, route

# A less likely goal is no prediction, and the route decides.
_LIKELY = 0.1


class Policy:
    def __init__(self, predictor: Predictor, patience: int) -> None:
        self.predictor, self.patience = predictor, patience

    def plan(self, question: Sample, head: np.ndarray | None) -> Plan:
        """head: the model's own log-probability of each goal type."""
        progress = self.predictor.progress(Catalogue.of(question.background), question.history)
        return obliging(progress) or self._pressing(progress) or self._predicted(progress, head)

    def _pressing(self, progress: Progress) -> Plan | None:
        """The recommendation, once it is overdue or the way to it has been turned down."""
        wanted, current = destination(progress), progress.current
        if wanted and (
            len(progress.steps) >= self.patience
            or (current.type == wanted.type and _has_led_up(progress))
            or (progress.just_declined and current.type == STAR_CHAT)
        ):
            return Plan(progress, wanted, insists=True)
        return None

    def _predicted(self, progress: Progress, head: np.ndarray | None) -> Plan:
        ahead = route(progress)
        for goal_type, chance in self.predictor.next_types(progress, head).items():
            if chance < _LIKELY:
                break
            if goal := self._allowed_goal(progress, goal_type, ahead):
                # A shown goal that names this item alone leaves no room to offer another first.
                is_alone = goal in ahead and goal in progress.catalogue.goals
                is_item = RECOMMENDS.get(goal.type, Kind.NEWS) != Kind.NEWS
                return Plan(progress, goal, insists=is_alone and is_item)
        if ahead:
            return Plan(progress, ahead[0], insists=ahead[0].type != PLAY)
        return Plan(progress, progress.current)

    def _allowed_goal(self, progress: Progress, goal_type: str, ahead: list[Goal]) -> Goal | None:
        stays = goal_type == progress.current.type
        if stays and ahead and progress.stay >= self.predictor.usual_stay.get(goal_type, 1):
            return None
        # What follows a refusal is for the route to say.
        if stays and progress.just_declined:
            return None
        if goal_type == GOODBYE.type:
            return None if ahead or progress.just_declined else GOODBYE
        if goal_type in REQUESTS and not stays and not listening.asks(progress.words):
            return None
        if goal_type == PLAY:
            song = accepted(progress)
            options = [goal_about(PLAY, [song.topic])] if song else []
        else:
            options = self.predictor.goals_of_type(progress, goal_type)
        goal = next((one for one in options if _may_raise(progress, one)), None)
        if goal and goal.type == STAR_CHAT and stays and not _has_more_to_say(progress, goal):
            return None
        # The target waits for the stops on the way to it.
        if goal in ahead[1:] and goal == destination(progress):
            return None
        # A goal that has been left is not taken up again.
        return goal if stays or goal not in progress.steps else None


def _has_led_up(progress: Progress) -> bool:
    """To news, the bot leads up by announcing it. Any other talk of the kind will do."""
    return RECOMMENDS[progress.current.type] != Kind.NEWS or Kind.NEWS in progress.replies[-1]


def _has_more_to_say(progress: Progress, goal: Goal) -> bool:
    return not progress.said.issuperset(progress.catalogue.praise(goal.topic))


def _may_raise(progress: Progress, goal: Goal) -> bool:
    kind = TOPIC_KINDS.get(goal.type)
    # Without kinds, as with another corpus's predicates, the predictor is trusted.
    if kind is None or not progress.catalogue.kinds:
        return True
    return progress.catalogue.is_a(name_of(goal), kind) and not progress.is_refused(goal)
