"""Each turn's goal: the predicted one, unless a rule of good conversation objects."""

from dataclasses import dataclass

import numpy as np

from dialogue_kit.corpora.goals import GOODBYE, goal_about
from dialogue_kit.records import Fact, Goal, Sample
from ernie_gen_rec.planning import listening
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.kinds import (
    ANSWER,
    GREETING,
    PLAY,
    RECOMMENDS,
    REQUESTS,
    STAR_CHAT,
    TOPIC_KINDS,
    Kind,
    goal_for,
    name_of,
)
from ernie_gen_rec.planning.predictor import Predictor
from ernie_gen_rec.planning.progress import Progress
from ernie_gen_rec.planning.questions import asked_facts
from ernie_gen_rec.planning.route import accepted, alternatives, destination, route

# A less likely goal is no prediction, and the route decides.
_LIKELY = 0.1
_RECENT_ENTITIES = 5


@dataclass(frozen=True)
class Plan:
    progress: Progress
    goal: Goal
    # What the reply must do: say these facts, and bring up the goal's topic itself.
    facts: tuple[Fact, ...] = ()
    insists: bool = False
    # The user asked for something that the knowledge lacks.
    stumped: bool = False

    @property
    def opens(self) -> bool:
        return self.goal.type != self.progress.current.type

    @property
    def is_unlike_corpus(self) -> bool:
        """Whether no bot of the corpus was ever in this place, so the model has nothing to say."""
        gives_up = self.progress.just_declined and self.progress.is_refused(self.goal)
        return self.stumped or self.adds_another or (gives_up and not self.facts)

    @property
    def adds_another(self) -> bool:
        """Whether it follows an accepted offer with one of the same kind."""
        earlier = accepted(self.progress)
        unasked = self.insists and not self.progress.wished
        return unasked and earlier is not None and earlier.type == self.goal.type

    @property
    def may_play(self) -> bool:
        """Whether the user has just asked for the song, or agreed to it."""
        return self.goal.type == PLAY and _wants_playing(self.progress) and not self.stumped


class Policy:
    def __init__(self, predictor: Predictor, patience: int) -> None:
        self.predictor, self.patience = predictor, patience

    def plan(self, question: Sample, head: np.ndarray | None) -> Plan:
        """head: the model's own log-probability of each goal type."""
        progress = self.predictor.progress(Catalogue.of(question.background), question.history)
        return _obliging(progress) or self._pressing(progress) or self._predicted(progress, head)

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


def _obliging(progress: Progress) -> Plan | None:
    """What the user has just asked for comes before the bot's own plans."""
    catalogue, words = progress.catalogue, progress.words
    recent = list(reversed(progress.named))[:_RECENT_ENTITIES]
    asked = asked_facts(progress.utterance, catalogue, recent)
    opening = catalogue.goals[0]
    if listening.leaves(words) and not asked:
        return Plan(progress, GOODBYE)
    if not progress.steps and opening.type in REQUESTS:
        greets = listening.only_greets(words)
        return Plan(progress, Goal(GREETING) if greets else opening, tuple(asked or ()))
    if wish := _wish(progress):
        return wish
    # "Any of another genre?" is a refusal, and no question about this one's.
    if asked is not None and not progress.just_declined:
        if asked:
            return Plan(progress, _answering(progress, asked[0]), tuple(asked))
        return Plan(progress, progress.current if progress.steps else opening, stumped=True)
    return None if progress.steps else Plan(progress, opening)


def _wish(progress: Progress) -> Plan | None:
    """For a song to be played, an item by name, or a kind of recommendation."""
    catalogue, words = progress.catalogue, progress.words
    current = progress.current if progress.steps else catalogue.goals[0]
    kind = listening.wished_kind(words)
    if _wants_playing(progress):
        songs = [
            one for one in catalogue.named(progress.utterance) if catalogue.is_a(one, Kind.SONG)
        ]
        if not songs and not kind and listening.wants_another_song(words):
            return Plan(progress, current, stumped=True)
        if catalogue.is_a(current.topic, Kind.SONG) and not progress.is_refused(current):
            songs.append(current.topic)
        if songs:
            return Plan(progress, goal_about(PLAY, songs[:1]))
    if progress.wished:
        return Plan(progress, progress.wished, insists=progress.wished not in progress.offered)
    if kind is None:
        return None
    offers = [goal for goal in alternatives(progress) if RECOMMENDS[goal.type] == kind]
    if offers:
        return Plan(progress, offers[0], insists=True)
    # A refusal that asks for more of the kind is met by the route, with any other kind.
    return None if progress.just_declined else Plan(progress, current, stumped=True)


def _wants_playing(progress: Progress) -> bool:
    words, last_reply = progress.words, "".join(progress.replies[-1:])
    return listening.wants_playing(words) or listening.agrees_to_playing(words, last_reply)


def _answering(progress: Progress, fact: Fact) -> Goal:
    """A question about the topic in hand belongs to its goal."""
    current = progress.current
    if fact.subject == name_of(current) or current.type in REQUESTS:
        return current
    kind = progress.catalogue.kinds.get(fact.subject)
    if kind and (goal := goal_for(kind, fact.subject)) in progress.offered:
        return goal
    return goal_about(ANSWER, [fact.subject] if kind else [])
