"""What one turn is to do, and the route of goals from there to the target, or round it."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from dialogue_kit.corpora.goals import goal_about, name_of
from dialogue_kit.intents.examples import Act, Intent
from dialogue_kit.records import Fact, Goal
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.intents import is_plain_question
from ernie_gen_rec.planning.language import Role
from ernie_gen_rec.planning.state import DialogueState

_MAX_LINKS = 3
# A bot that goes on after this many refusals is nagging.
_MAX_REFUSALS = 3
# The route leaves these to the user, or to its own end.
_UNROUTED = (Role.ANSWER, Role.ORDER, Role.PLAY, Role.GOODBYE)


@dataclass(frozen=True)
class Plan:
    state: DialogueState
    goal: Goal
    # What the reply must do: say these facts, and bring up the goal's topic itself.
    facts: tuple[Fact, ...] = ()
    insists: bool = False
    # What the user asked for and the knowledge lacks, by the name of the replies that say so.
    lacks: Literal["no_fact", "no_offer"] | None = None
    # The goal has run its course, and no other is due.
    is_spent: bool = False

    @property
    def role(self) -> Role:
        return self.state.domain.role(self.goal)

    @property
    def opens(self) -> bool:
        return self.goal.type != self.state.current.type

    @property
    def is_unlike_corpus(self) -> bool:
        """Whether no bot of the corpus was ever in this place, so the model has nothing to say."""
        state = self.state
        gives_up = state.is_refused(self.goal) or (state.just_declined and not self.insists)
        gives_up = gives_up and self.goal == state.current and not self.facts
        is_stuck = bool(self.lacks) or gives_up or (self.is_spent and state.has_been_unfamiliar)
        return is_stuck or self.adds_another or self.dodges or self.turns_abruptly

    @property
    def turns_abruptly(self) -> bool:
        """Whether it leaves a person whom the user refused, or ignores the one whom the user chose.

        The corpus's users do neither, so the model would speak as if they had agreed.
        """
        state = self.state
        if state.just_declined:
            return state.domain.role(state.current) == Role.CHAT
        is_unheard = self.role == Role.CHAT and self.goal.topic not in state.named
        return self.opens and is_unheard and state.is_answering and state.has_been_unfamiliar

    @property
    def is_strict(self) -> bool:
        """Whether facts must be quoted exactly: a model strays from them on ground that is new."""
        return (
            self.state.has_been_unfamiliar
            or self.state.domain.kind(self.goal) in self.state.domain.slots
        )

    @property
    def wants_reason(self) -> bool:
        """Whether it brings up a title, which says nothing for itself."""
        domain, is_new = self.state.domain, self.opens or self.insists
        is_title = domain.traits(domain.kind(self.goal)).is_title
        return is_new and is_title and domain.offers_item(self.goal)

    @property
    def dodges(self) -> bool:
        """Whether it leaves a question or a request unmet, where the model would talk past it."""
        state = self.state
        leads_on = self.role == Role.OTHER or (self.role == Role.CHAT and self.opens)
        is_asked = state.act.intent in (Intent.QUESTION, Intent.REQUEST) and not self.facts
        if leads_on and is_asked and state.has_been_unfamiliar:
            return True
        if state.act != Act.QUESTION or not is_plain_question(state.utterance) or not state.steps:
            return False
        if self.facts or self.insists or self.role in (Role.ANSWER, Role.ORDER):
            return False
        # The corpus has many a question about an offer.
        is_usual = self.goal in state.offered and not state.has_been_unfamiliar
        return state.is_unfamiliar or not (self.opens or is_usual)

    @property
    def adds_another(self) -> bool:
        """Whether it follows an accepted offer with one of the same kind."""
        earlier = standing_offer(self.state)
        unasked = self.insists and not self.state.requested
        return unasked and earlier is not None and earlier.type == self.goal.type

    @cached_property
    def may_play(self) -> bool:
        """Whether the user has just asked for the song, or agreed to it."""
        state, song = self.state, self.goal.topic
        if not state.domain.plays_item(self.goal) or self.lacks or song in state.just_refused:
            return False
        is_ordered = self.role == Role.ORDER and self.opens
        return state.asks_to_hear(song) if is_ordered else state.wants_playing

    @cached_property
    def has_more(self) -> bool:
        """Whether anything is left to offer."""
        return bool(alternatives(self.state))


def route(state: DialogueState) -> list[Goal]:
    """What is still to be opened, in order, without the closing goodbye."""
    domain, shown, target = state.domain, state.catalogue.goals, state.catalogue.target
    opened, wanted = {step.type for step in state.steps}, destination(state)
    ahead = [
        goal
        for goal in shown[1:]
        if goal.type not in opened and domain.role(goal) not in _UNROUTED
        if not state.is_refused(goal)
        if target is None or (wanted == target and goal.topic != target.topic)
    ]
    if wanted:
        ahead += [goal for goal in _bridges(state, wanted) if goal not in ahead]
        ahead.append(wanted)
    if item := wanted or standing_offer(state):
        plays = (goal for goal in shown if domain.role(goal) == Role.PLAY)
        for play in {goal_about(one.type, [item.topic]) for one in plays}:
            is_due = domain.kind(play) == domain.kind(item) and play not in state.steps
            if is_due and not state.is_refused(play):
                ahead.append(play)
    return ahead


def destination(state: DialogueState) -> Goal | None:
    """The recommendation that is still owed: the target, or another if that is refused."""
    target = state.catalogue.target
    if target is None:
        return None
    if not state.is_refused(target):
        return None if target in state.offered else target
    turned_down = sum(map(state.is_refused, state.offered))
    if standing_offer(state) or turned_down >= _MAX_REFUSALS:
        return None
    return next(iter(alternatives(state)), None)


def alternatives(state: DialogueState) -> list[Goal]:
    """What could still be offered: the target, then those of its kind, then the nearest to it."""
    catalogue = state.catalogue
    target = catalogue.target or Goal("")
    distances = _paths(catalogue, name_of(target))
    return sorted(
        (
            goal
            for goal in catalogue.offers
            if goal not in state.offered and not state.is_refused(goal)
            if goal == target or _is_new(state, goal)
        ),
        key=lambda goal: (
            goal != target,
            goal.type != target.type,
            not catalogue.attributes(name_of(goal)),
            len(distances.get(name_of(goal), range(_MAX_LINKS + 2))),
        ),
    )


def standing_offer(state: DialogueState) -> Goal | None:
    """The latest recommendation, unless it was turned down."""
    latest = next(reversed(state.offered), None)
    return latest if latest and not state.is_refused(latest) else None


def _is_new(state: DialogueState, goal: Goal) -> bool:
    if state.domain.is_news(goal):
        return not state.said.issuperset(state.catalogue.news(name_of(goal)))
    return goal.topic not in state.named


def _bridges(state: DialogueState, wanted: Goal) -> list[Goal]:
    """The stops on the shortest path from the latest entity, or else from one that is liked."""
    catalogue, paths = state.catalogue, _paths(state.catalogue, name_of(wanted))
    liked = [value for key, value in catalogue.profile if catalogue.language.says("liked", key)]
    opening = [name for goal in catalogue.goals[:1] for name in goal.entities]
    starts = (*reversed(state.named), *opening, *liked, *catalogue.links.get(wanted.topic, ()))
    start = next((name for name in starts if name in paths and name != wanted.topic), None)
    stops = [
        catalogue.goal_for(name)
        for name in reversed(paths[start] if start else ())
        if catalogue.is_person(name) or state.domain.traits(catalogue.kinds.get(name, "")).leads_to
        if catalogue.attributes(name)
    ]
    done = {*state.steps, *state.offered, wanted}
    return [goal for goal in stops if goal not in done and not state.is_refused(goal)]


def _paths(catalogue: Catalogue, origin: str) -> dict[str, tuple[str, ...]]:
    """For each entity near `origin`, the shortest chain of linked entities from there to it."""
    paths: dict[str, tuple[str, ...]] = {origin: (origin,)}
    queue = deque([origin])
    while queue and len(path := paths[queue.popleft()]) <= _MAX_LINKS:
        for name in catalogue.links.get(path[-1], ()):
            if name not in paths:
                paths[name] = (*path, name)
                queue.append(name)
    return paths
