"""The goals that lie ahead: a path through the knowledge to the target, or a way round it."""

from collections import deque

from dialogue_kit.corpora.goals import GOODBYE, goal_about
from dialogue_kit.records import Goal
from ernie_gen_rec.planning.kinds import (
    PLAY,
    RECOMMENDS,
    REQUESTS,
    Kind,
    goal_for,
    name_of,
    target_of,
)
from ernie_gen_rec.planning.progress import Progress

# The kinds that are worth a stop on the way: a star leads to a work, a dish to a place.
_BRIDGES = (Kind.STAR, Kind.DISH)
_MAX_LINKS = 3
# A bot that goes on after this many refusals is nagging.
_MAX_REFUSALS = 3


def route(progress: Progress) -> list[Goal]:
    """What is still to be opened, in order, without the closing goodbye."""
    shown = progress.catalogue.goals
    opened = {step.type for step in progress.steps}
    target, wanted = target_of(shown), destination(progress)
    ahead = [
        goal
        for goal in shown[1:]
        if goal.type not in {*opened, *REQUESTS, PLAY, GOODBYE.type}
        and not progress.is_refused(goal)
        and (target is None or (wanted == target and goal.topic != target.topic))
    ]
    if wanted:
        ahead += [goal for goal in _bridges(progress, wanted) if goal not in ahead]
        ahead.append(wanted)
    song = wanted or accepted(progress)
    if song and RECOMMENDS[song.type] == Kind.SONG and any(goal.type == PLAY for goal in shown):
        play = goal_about(PLAY, [song.topic])
        if play not in progress.steps and not progress.is_refused(play):
            ahead.append(play)
    return ahead


def destination(progress: Progress) -> Goal | None:
    """The recommendation that is still owed: the target, or another if that is refused."""
    target = target_of(progress.catalogue.goals)
    if target is None:
        return None
    if not progress.is_refused(target):
        return None if target in progress.offered else target
    turned_down = sum(map(progress.is_refused, progress.offered))
    if accepted(progress) or turned_down >= _MAX_REFUSALS:
        return None
    return next(iter(alternatives(progress)), None)


def alternatives(progress: Progress) -> list[Goal]:
    """What could still be offered: the target, then those of its kind, then the nearest to it."""
    catalogue = progress.catalogue
    target = target_of(catalogue.goals) or Goal("")
    distances = _paths(progress, name_of(target))
    return sorted(
        (
            goal
            for goal in catalogue.offers()
            if goal not in progress.offered and not progress.is_refused(goal)
            if goal == target or _is_new(progress, goal)
        ),
        key=lambda goal: (
            goal != target,
            goal.type != target.type,
            not catalogue.praise(name_of(goal)),
            len(distances.get(name_of(goal), range(_MAX_LINKS + 2))),
        ),
    )


def accepted(progress: Progress) -> Goal | None:
    """The latest recommendation, unless it was turned down."""
    latest = next(reversed(progress.offered), None)
    return latest if latest and not progress.is_refused(latest) else None


def _is_new(progress: Progress, goal: Goal) -> bool:
    if RECOMMENDS[goal.type] == Kind.NEWS:
        return not progress.said.issuperset(progress.catalogue.news(name_of(goal)))
    return goal.topic not in progress.named


def _bridges(progress: Progress, wanted: Goal) -> list[Goal]:
    """The stops on the shortest path from the latest entity, or else from one that is liked."""
    catalogue, paths = progress.catalogue, _paths(progress, name_of(wanted))
    liked = [value for key, value in catalogue.profile if key.startswith(("喜欢", "同意"))]
    opening = [name for goal in catalogue.goals[:1] for name in goal.entities]
    starts = (*reversed(progress.named), *opening, *liked, *catalogue.links.get(wanted.topic, ()))
    start = next((name for name in starts if name in paths and name != wanted.topic), None)
    stops = [
        goal_for(catalogue.kinds[name], name)
        for name in reversed(paths[start] if start else ())
        if catalogue.kinds.get(name) in _BRIDGES and catalogue.praise(name)
    ]
    done = {*progress.steps, *progress.offered, wanted}
    return [goal for goal in stops if goal not in done and not progress.is_refused(goal)]


def _paths(progress: Progress, origin: str) -> dict[str, tuple[str, ...]]:
    """For each entity near `origin`, the shortest chain of linked entities from there to it."""
    paths: dict[str, tuple[str, ...]] = {origin: (origin,)}
    queue = deque([origin])
    while queue and len(path := paths[queue.popleft()]) <= _MAX_LINKS:
        for name in progress.catalogue.links.get(path[-1], ()):
            if name not in paths:
                paths[name] = (*path, name)
                queue.append(name)
    return paths
