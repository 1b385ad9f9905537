"""The dialogue policy: the goal that the user asks for, one that is overdue, or the likeliest."""

import numpy as np

from dialogue_kit.corpora.goals import name_of
from dialogue_kit.intents.examples import Act, Intent
from dialogue_kit.records import Fact, Goal
from ernie_gen_rec.planning.intents import Question, names_unknown_song
from ernie_gen_rec.planning.language import Role
from ernie_gen_rec.planning.plan import Plan, alternatives, destination, route, standing_offer
from ernie_gen_rec.planning.predictor import Predictor
from ernie_gen_rec.planning.state import DialogueState

# A less likely goal is no prediction, and the route decides.
_LIKELY = 0.1

_ASKING = (Intent.QUESTION, Intent.REQUEST)
_USER_LED = (Role.ANSWER, Role.ORDER)


class Policy:
    def __init__(self, predictor: Predictor, patience: int) -> None:
        self.predictor, self.patience = predictor, patience

    def apply_rules(self, state: DialogueState) -> Plan | None:
        """The plan, where the user or the bot's patience leaves nothing to predict."""
        return _follow_user(state) or self._press_target(state)

    def predict(self, state: DialogueState, head: np.ndarray | None) -> Plan:
        """head: the model's own log-probability of each goal type."""
        ahead, chances = route(state), self.predictor.next_types(state, head)
        # Where the goal in hand is cut short, the others share its chance.
        rest = 1 - chances.get(state.current.type, 0) if _must_move_on(state, ahead) else 1
        for goal_type, chance in chances.items():
            if chance < _LIKELY * rest:
                break
            if goal := self._allowed_goal(state, goal_type, ahead):
                # A shown goal that names this item alone leaves no room to offer another first.
                is_alone = goal in ahead and goal in state.catalogue.goals
                return Plan(state, goal, insists=is_alone and state.domain.offers_item(goal))
        if ahead:
            return Plan(state, ahead[0], insists=state.domain.role(ahead[0]) != Role.PLAY)
        return Plan(state, state.current, is_spent=True)

    def _press_target(self, state: DialogueState) -> Plan | None:
        """The recommendation, once it is overdue or the way to it has been turned down."""
        wanted, current = destination(state), state.current
        if wanted and (
            len(state.steps) >= self.patience
            or (current.type == wanted.type and _has_led_up(state))
            or (state.just_declined and state.domain.role(current) == Role.CHAT)
        ):
            return Plan(state, wanted, insists=True)
        return None

    def _allowed_goal(self, state: DialogueState, goal_type: str, ahead: list[Goal]) -> Goal | None:
        stays, role = goal_type == state.current.type, state.domain.role(Goal(goal_type))
        if stays and state.stay >= self.predictor.usual_stay.get(goal_type, 1):
            return None
        # What follows a refusal is for the route to say.
        if stays and (state.just_declined or _must_move_on(state, ahead)):
            return None
        if role == Role.GOODBYE:
            has_ended = not state.is_unfamiliar and state.act.intent not in _ASKING
            is_free = stays or (self.predictor.may_close and has_ended)
            return Goal(goal_type) if is_free and not ahead and not state.just_declined else None
        if role in _USER_LED and not stays and state.act.intent not in _ASKING:
            return None
        if role == Role.PLAY:
            song = standing_offer(state)
            options = [state.domain.goal(role, song.topic)] if song else []
        else:
            options = self.predictor.goals_of_type(state, goal_type)
        goal = next((one for one in options if _may_raise(state, one)), None)
        if goal and role == Role.CHAT and not _has_more_to_say(state, goal):
            return None
        # The target waits for the stops on the way to it.
        if goal in ahead[1:] and goal == destination(state):
            return None
        # A goal that has been left is not taken up again.
        return goal if stays or goal not in state.steps else None


def _must_move_on(state: DialogueState, ahead: list[Goal]) -> bool:
    """Only facts carry a goal on where the model has no small talk to fit."""
    has_facts = state.domain.role(state.current) == Role.CHAT or state.asks
    return bool(ahead) and state.is_unfamiliar and not has_facts


def _has_led_up(state: DialogueState) -> bool:
    """To news, the bot leads up by announcing it. Any other talk of the kind will do."""
    is_announced = state.catalogue.language.news in state.last_reply
    return is_announced or not state.domain.is_news(state.current)


def _has_announced_news(state: DialogueState) -> bool:
    catalogue, goal = state.catalogue, state.current
    if state.domain.role(goal) != Role.RECOMMEND or not state.domain.is_news(goal):
        return False
    is_untold = not state.said.issuperset(catalogue.news(name_of(goal)))
    return is_untold and (goal not in state.offered or state.is_answering)


def _has_more_to_say(state: DialogueState, goal: Goal) -> bool:
    return not state.said.issuperset(state.catalogue.attributes(goal.topic))


def _may_raise(state: DialogueState, goal: Goal) -> bool:
    kind = state.domain.kind(goal)
    # Without kinds, as where the knowledge is free text, the predictor is trusted.
    if not kind or not state.catalogue.kinds:
        return not kind or bool(goal.topic)
    # What came up in another way, as in the user's own question, is no new recommendation.
    is_stale = state.domain.offers_item(goal) and goal.topic in state.named
    if is_stale and goal not in (*state.offered, state.catalogue.target):
        return False
    return state.catalogue.is_a(name_of(goal), kind) and not state.is_refused(goal)


def _follow_user(state: DialogueState) -> Plan | None:
    """For an opening, a question, a request or a goodbye. None leaves the turn to the bot."""
    catalogue, domain = state.catalogue, state.domain
    question = state.question
    if question == Question() and state.is_answering:
        question = None
    facts, greeting = question.facts if question else (), domain.goal(Role.GREET)
    opening = greeting if state.is_refused(catalogue.goals[0]) else catalogue.goals[0]
    if state.leaves and not facts:
        return Plan(state, domain.goal(Role.GOODBYE))
    is_order = domain.role(opening) == Role.ORDER and domain.plays_item(opening)
    if is_order and not state.asks_to_hear(opening.topic):
        opening = greeting
    if not state.steps and domain.role(opening) in _USER_LED:
        return Plan(state, greeting if state.act == Act.GREET else opening, facts)
    if plan := _grant_request(state, question):
        return plan
    # "Any of another genre?" is a refusal, and no question about this one's.
    if question and (not state.just_declined or (facts and state.asks)):
        if facts:
            return Plan(state, _answer_goal(state, facts[0]), facts)
        return Plan(state, state.current if state.steps else opening, lacks="no_fact")
    if not state.steps:
        return Plan(state, opening)
    if state.act in (Act.ACCEPT, Act.REQUEST) and _has_announced_news(state):
        return Plan(state, state.current, insists=True)
    # A user who answers the greeting with a trouble is comforted first.
    is_greeted = domain.role(state.current) == Role.GREET and state.stay == 1
    return Plan(state, state.current) if is_greeted and state.act == Act.LOW else None


def _grant_request(state: DialogueState, question: Question | None) -> Plan | None:
    """For a song to be played, an item by name, a kind of item, or anything more."""
    catalogue, domain = state.catalogue, state.domain
    current, words = (
        state.current if state.steps else catalogue.goals[0],
        catalogue.mask(state.utterance),
    )
    kind = state.requested_kind or (question and question.kind)
    # In talk of a dish, a request that names nothing is for a place to eat it.
    if state.act == Act.REQUEST and not kind and not catalogue.language.says("more", words):
        kind = domain.traits(domain.kind(current)).leads_to
    if state.wants_playing:
        song = domain.kind(domain.goal(Role.PLAY))
        names = [one for one in catalogue.named(state.utterance) if catalogue.is_a(one, song)]
        if not names and not kind and names_unknown_song(words, catalogue, state.classifier):
            return Plan(state, current, lacks="no_fact")
        for goal in (current, None if kind else standing_offer(state)):
            if goal and catalogue.is_a(goal.topic, song) and not state.is_refused(goal):
                names.append(goal.topic)
        if wanted := [one for one in names if one not in state.just_refused]:
            return Plan(state, domain.goal(Role.PLAY, wanted[0]))
    if state.requested and not (question and question.facts):
        return Plan(state, state.requested, insists=state.requested not in state.offered)
    # With nothing on the table, to ask for something else is to ask for something.
    is_request = state.act == Act.REQUEST or (state.act == Act.REFUSE and not state.in_hand)
    wants_more = is_request and catalogue.language.says("more", words)
    if not kind and (question or not wants_more):
        return None
    offers = [goal for goal in alternatives(state) if not kind or domain.kind(goal) == kind]
    if offers:
        return Plan(state, offers[0], insists=True)
    # A refusal that asks for more of the kind is met by the route, with any other kind.
    # And 听歌 is no request at all where the bot has asked for the user's hobbies.
    is_answer = state.is_answering and domain.role(current) == Role.OTHER
    return None if state.just_declined or is_answer else Plan(state, current, lacks="no_offer")


def _answer_goal(state: DialogueState, fact: Fact) -> Goal:
    """A question about the topic in hand belongs to its goal."""
    catalogue, current = state.catalogue, state.current
    if fact.subject == name_of(current) or state.domain.role(current) in _USER_LED:
        return current
    if fact.subject not in catalogue.kinds:
        return state.domain.goal(Role.ANSWER)
    goal = catalogue.goal_for(fact.subject)
    return goal if goal in state.offered else state.domain.goal(Role.ANSWER, fact.subject)
