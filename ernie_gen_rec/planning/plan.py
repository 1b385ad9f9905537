"""What one turn is to do, and the route of goals from there to the target, or round it."""

from collections import deque
from dataclasses import dataclass

from dialogue_kit.corpora.goals import GOODBYE, goal_about
from dialogue_kit.records import Fact, Goal
from ernie_gen_rec.planning.catalogue import (
    PLAY,
    RECOMMENDS,
    REQUESTS,
    Kind,
    goal_for,
    name_of,
    target_of,
)
from ernie_gen_rec.planning.state import DialogueState

# The kinds that are worth a stop on the way: a star leads to a work, a dish to a place.
_BRIDGES = (Kind.STAR, Kind.DISH)
_MAX_LINKS = 3
# A bot that goes on after this many refusals is nagging.
_MAX_REFUSALS = 3


@dataclass(frozen=True)
class Plan:
    state: DialogueState
    goal: Goal
    # What the reply must do: say these facts, and bring up the goal's topic itself.
    facts: tuple[Fact, ...] = ()
    insists: bool = False
    # The user asked for something that the knowledge lacks.
    unanswerable: bool = False

    @property
    def opens(self) -> bool:
        return self.goal.type != self.state.current.type

    @property
    def is_unlike_corpus(self) -> bool:
        """Whether no bot of the corpus was ever in this place, so the model has nothing to say."""
        gives_up = self.state.is_refused(self.goal)
        return self.unanswerable or self.adds_another or (gives_up and not self.facts)

    @property
    def adds_another(self) -> bool:
        """Whether it follows an accepted offer with one of the same kind."""
        earlier = accepted_offer(self.state)
        unasked = self.insists and not self.state.requested
        return unasked and earlier is not None and earlier.type == self.goal.type

    @property
    def may_play(self) -> bool:
        """Whether the user has just asked for the song, or agreed to it."""
        return self.goal.type == PLAY and self.state.wants_playing and not self.unanswerable


def route(state: DialogueState) -> list[Goal]:
    """What is still to be opened, in order, without the closing goodbye."""
    shown = state.catalogue.goals
    opened = {step.type for step in state.steps}
    target, wanted = target_of(shown), destination(state)
    ahead = [
        goal
        for goal in shown[1:]
        if goal.type not in {*opened, *REQUESTS, PLAY, GOODBYE.type}
        and not state.is_refused(goal)
        and (target is None or (wanted == target and goal.topic != target.topic))
    ]
    if wanted:
        ahead += [goal for goal in _bridges(state, wanted) if goal not in ahead]
        ahead.append(wanted)
    song = wanted or accepted_offer(state)
    if song and RECOMMENDS[song.type] == Kind.SONG and any(goal.type == PLAY for goal in shown):
        play = goal_about(PLAY, [song.topic])
        if play not in state.steps and not state.is_refused(play):
            ahead.append(play)
    return ahead


def destination(state: DialogueState) -> Goal | None:
    """The recommendation that is still owed: the target, or another if that is refused."""
    target = target_of(state.catalogue.goals)
    if target is None:
        return None
    if not state.is_refused(target):
        return None if target in state.offered else target
    turned_down = sum(map(state.is_refused, state.offered))
    if accepted_offer(state) or turned_down >= _MAX_REFUSALS:
        return None
    return next(iter(alternatives(state)), None)


def alternatives(state: DialogueState) -> list[Goal]:
    """What could still be offered: the target, then those of its kind, then the nearest to it."""
    catalogue = state.catalogue
    target = target_of(catalogue.goals) or Goal("")
    distances = _paths(state, name_of(target))
    return sorted(
        (
            goal
            for goal in catalogue.offers()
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


def accepted_offer(state: DialogueState) -> Goal | None:
    """The latest recommendation, unless it was turned down."""
    latest = next(reversed(state.offered), None)
    return latest if latest and not state.is_refused(latest) else None


def _is_new(state: DialogueState, goal: Goal) -> bool:
    if RECOMMENDS[goal.type] == Kind.NEWS:
        return not state.said.issuperset(state.catalogue.news(name_of(goal)))
    return goal.topic not in state.named


def _bridges(state: DialogueState, wanted: Goal) -> list[Goal]:
    """The stops on the shortest path from the latest entity, or else from one that is liked."""
    catalogue, paths = state.catalogue, _paths(state, name_of(wanted))
    liked = [value for key, value in catalogue.profile if key.startswith(("喜欢", "同意"))]
    opening = [name for goal in catalogue.goals[:1] for name in goal.entities]
    starts = (*reversed(state.named), *opening, *liked, *catalogue.links.get(wanted.topic, ()))
    start = next((name for name in starts if name in paths and name != wanted.topic), None)
    stops = [
        goal_for(catalogue.kinds[name], name)
        for name in reversed(paths[start] if start else ())
        if catalogue.kinds.get(name) in _BRIDGES and catalogue.attributes(name)
    ]
    done = {*state.steps, *state.offered, wanted}
    return [goal for goal in stops if goal not in done and not state.is_refused(goal)]


def _paths(state: DialogueState, origin: str) -> dict[str, tuple[str, ...]]:
    """For each entity near `origin`, the shortest chain of linked entities from there to it."""
    paths: dict[str, tuple[str, ...]] = {origin: (origin,)}
    queue = deque([origin])
    while queue and len(path := paths[queue.popleft()]) <= _MAX_LINKS:
        for name in state.catalogue.links.get(path[-1], ()):
            if name not in paths:
                paths[name] = (*path, name)
                queue.append(name)
    return paths
