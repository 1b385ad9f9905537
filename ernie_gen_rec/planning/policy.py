"""The dialogue policy: the goal that the user asks for, one that is overdue, or the likeliest."""

import numpy as np

from dialogue_kit.corpora.goals import GOODBYE, goal_about
from dialogue_kit.intents.examples import Act, Intent
from dialogue_kit.records import Fact, Goal, Sample
from ernie_gen_rec.planning import intents
from ernie_gen_rec.planning.catalogue import (
    ANSWER,
    GREETING,
    PLAY,
    RECOMMENDS,
    REQUESTS,
    STAR_CHAT,
    TOPIC_KINDS,
    Catalogue,
    Kind,
    goal_for,
    name_of,
)
from ernie_gen_rec.planning.intents import asked_facts
from ernie_gen_rec.planning.plan import Plan, accepted_offer, alternatives, destination, route
from ernie_gen_rec.planning.predictor import Predictor
from ernie_gen_rec.planning.state import DialogueState

# A less likely goal is no prediction, and the route decides.
_LIKELY = 0.1

_RECENT_ENTITIES = 5
_ASKING = (Intent.QUESTION, Intent.REQUEST)


class Policy:
    def __init__(self, predictor: Predictor, patience: int) -> None:
        self.predictor, self.patience = predictor, patience

    def plan(self, question: Sample, head: np.ndarray | None) -> Plan:
        """head: the model's own log-probability of each goal type."""
        state = self.predictor.track(Catalogue.of(question.background), question.history)
        return _follow_user(state) or self._press_target(state) or self._predict(state, head)

    def _press_target(self, state: DialogueState) -> Plan | None:
        """The recommendation, once it is overdue or the way to it has been turned down."""
        wanted, current = destination(state), state.current
        if wanted and (
            len(state.steps) >= self.patience
            or (current.type == wanted.type and _has_led_up(state))
            or (state.just_declined and current.type == STAR_CHAT)
        ):
            return Plan(state, wanted, insists=True)
        return None

    def _predict(self, state: DialogueState, head: np.ndarray | None) -> Plan:
        ahead = route(state)
        for goal_type, chance in self.predictor.next_types(state, head).items():
            if chance < _LIKELY:
                break
            if goal := self._allowed_goal(state, goal_type, ahead):
                # A shown goal that names this item alone leaves no room to offer another first.
                is_alone = goal in ahead and goal in state.catalogue.goals
                is_item = RECOMMENDS.get(goal.type, Kind.NEWS) != Kind.NEWS
                return Plan(state, goal, insists=is_alone and is_item)
        if ahead:
            return Plan(state, ahead[0], insists=ahead[0].type != PLAY)
        return Plan(state, state.current)

    def _allowed_goal(self, state: DialogueState, goal_type: str, ahead: list[Goal]) -> Goal | None:
        stays = goal_type == state.current.type
        if stays and ahead and state.stay >= self.predictor.usual_stay.get(goal_type, 1):
            return None
        # What follows a refusal is for the route to say.
        if stays and state.just_declined:
            return None
        if goal_type == GOODBYE.type:
            return None if ahead or state.just_declined else GOODBYE
        if goal_type in REQUESTS and not stays and state.act.intent not in _ASKING:
            return None
        if goal_type == PLAY:
            song = accepted_offer(state)
            options = [goal_about(PLAY, [song.topic])] if song else []
        else:
            options = self.predictor.goals_of_type(state, goal_type)
        goal = next((one for one in options if _may_raise(state, one)), None)
        if goal and goal.type == STAR_CHAT and stays and not _has_more_to_say(state, goal):
            return None
        # The target waits for the stops on the way to it.
        if goal in ahead[1:] and goal == destination(state):
            return None
        # A goal that has been left is not taken up again.
        return goal if stays or goal not in state.steps else None


def _has_led_up(state: DialogueState) -> bool:
    """To news, the bot leads up by announcing it. Any other talk of the kind will do."""
    return RECOMMENDS[state.current.type] != Kind.NEWS or Kind.NEWS in state.replies[-1]


def _has_more_to_say(state: DialogueState, goal: Goal) -> bool:
    return not state.said.issuperset(state.catalogue.attributes(goal.topic))


def _may_raise(state: DialogueState, goal: Goal) -> bool:
    kind = TOPIC_KINDS.get(goal.type)
    # Without kinds, as with another corpus's predicates, the predictor is trusted.
    if kind is None or not state.catalogue.kinds:
        return True
    return state.catalogue.is_a(name_of(goal), kind) and not state.is_refused(goal)


def _follow_user(state: DialogueState) -> Plan | None:
    """For an opening, a question, a request or a goodbye. None leaves the turn to the bot."""
    catalogue = state.catalogue
    recent = list(reversed(state.named))[:_RECENT_ENTITIES]
    asked = asked_facts(state.utterance, catalogue, recent, state.classifier)
    opening = Goal(GREETING) if state.is_refused(catalogue.goals[0]) else catalogue.goals[0]
    if state.leaves and not asked:
        return Plan(state, GOODBYE)
    if not state.steps and opening.type in REQUESTS:
        greets = state.act == Act.GREET
        return Plan(state, Goal(GREETING) if greets else opening, tuple(asked or ()))
    if plan := _grant_request(state):
        return plan
    # "Any of another genre?" is a refusal, and no question about this one's.
    if asked is not None and not state.just_declined:
        if asked:
            return Plan(state, _answer_goal(state, asked[0]), tuple(asked))
        return Plan(state, state.current if state.steps else opening, unanswerable=True)
    return None if state.steps else Plan(state, opening)


def _grant_request(state: DialogueState) -> Plan | None:
    """For a song to be played, an item by name, or a kind of recommendation."""
    catalogue, words = state.catalogue, state.words
    current = state.current if state.steps else catalogue.goals[0]
    kind = state.requested_kind
    if state.wants_playing:
        songs = [one for one in catalogue.named(state.utterance) if catalogue.is_a(one, Kind.SONG)]
        if not songs and not kind and intents.names_unknown_song(words, state.classifier):
            return Plan(state, current, unanswerable=True)
        if catalogue.is_a(current.topic, Kind.SONG) and not state.is_refused(current):
            songs.append(current.topic)
        elif (
            not kind and (offer := accepted_offer(state)) and catalogue.is_a(offer.topic, Kind.SONG)
        ):
            songs.append(offer.topic)
        if songs:
            return Plan(state, goal_about(PLAY, songs[:1]))
    if state.requested:
        return Plan(state, state.requested, insists=state.requested not in state.offered)
    if kind is None:
        return None
    offers = [goal for goal in alternatives(state) if RECOMMENDS[goal.type] == kind]
    if offers:
        return Plan(state, offers[0], insists=True)
    # A refusal that asks for more of the kind is met by the route, with any other kind.
    return None if state.just_declined else Plan(state, current, unanswerable=True)


def _answer_goal(state: DialogueState, fact: Fact) -> Goal:
    """A question about the topic in hand belongs to its goal."""
    current = state.current
    if fact.subject == name_of(current) or current.type in REQUESTS:
        return current
    kind = state.catalogue.kinds.get(fact.subject)
    if kind and (goal := goal_for(kind, fact.subject)) in state.offered:
        return goal
    return goal_about(ANSWER, [fact.subject] if kind else [])
