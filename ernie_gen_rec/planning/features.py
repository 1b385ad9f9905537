"""What the planner's three linear models look at."""

import re
from collections.abc import Iterator

from dialogue_kit.records import Goal
from ernie_gen_rec.planning.kinds import Kind, name_of, target_of
from ernie_gen_rec.planning.listening import asks, leaves
from ernie_gen_rec.planning.progress import Progress

_READ_CHARACTERS = 60
_LONG_STAY = 5


def spoken_type_features(progress: Progress, reply: str) -> list[str]:
    """For telling the goal of a reply that has been written."""
    catalogue, before = progress.catalogue, progress.current.type
    things = [
        f"names {catalogue.kinds.get(name)} {name in progress.named}"
        for name in catalogue.named(reply)
    ]
    things += [
        f"says {catalogue.kinds.get(fact.subject)} {detail} {fact in progress.said}"
        for fact in catalogue.said(reply)
        for detail in ("", fact.predicate)
    ]
    opening = catalogue.goals[0].type if catalogue.goals and not before else ""
    return [
        f"after {before} {opening}",
        *things,
        *(f"{thing} after {before}" for thing in things or ["nothing"]),
        *_grams("reply", _without_names(progress, reply)),
    ]


def next_type_features(progress: Progress) -> list[str]:
    """For predicting the goal of a reply that is yet to be written."""
    catalogue, utterance = progress.catalogue, progress.utterance
    goals, target = catalogue.goals, target_of(catalogue.goals)
    types = [step.type for step in progress.steps]
    now = progress.current.type
    place = f"{now} {min(progress.stay, _LONG_STAY)}"
    offered = target in progress.offered
    last_reply = progress.replies[-1] if progress.replies else ""
    waiting = {kind for name, kind in catalogue.kinds.items() if name not in progress.named}
    signs = [
        "",
        f"opened {goals[0].type if goals else ''}",
        f"ends {[goal.type for goal in goals[-2:]]} {offered}",
        f"shown next {next((goal.type for goal in goals if goal.type not in types), '')}",
        f"came by {list(dict.fromkeys(types))[-3:]}",
        f"asked {asks(last_reply[-4:])} {bool(catalogue.said(last_reply))}",
        f"user {asks(progress.words)} {progress.just_declined} {leaves(progress.words)}",
        f"names {[str(catalogue.kinds.get(name)) for name in catalogue.named(utterance)][:2]}",
        *(f"waiting {kind}" for kind in waiting),
        *(
            f"unsaid {f.predicate}"
            for f in catalogue.facts
            if _cues(f.predicate, f in progress.said)
        ),
    ]
    return [
        *(f"{context} {sign}" for sign in signs for context in ("", now, place)),
        *_grams("user", _without_names(progress, utterance)),
        *_grams("bot", _without_names(progress, last_reply)[-12:]),
    ]


def topic_features(progress: Progress, goal_type: str, name: str) -> list[str]:
    """For judging one entity, or none, as the topic of a goal of this type."""
    if not name:
        return [f"none {goal_type}"]
    catalogue = progress.catalogue
    goals, links = catalogue.goals, catalogue.links[name]
    target = target_of(goals) or Goal("")
    kind = catalogue.kinds.get(name)
    same_kind = [one for one in reversed(progress.named) if catalogue.kinds.get(one) == kind]
    facts = catalogue.about.get(name, ())
    signs = [
        f"kind {kind}",
        f"latest {kind} {same_kind[:1] == [name]} {name in progress.named}",
        f"user named {name in catalogue.named(progress.utterance)}",
        f"current {name == name_of(progress.current)} {progress.current.type == goal_type}",
        f"refused {any(name == name_of(goal) for goal in progress.refused)}",
        f"target {name == name_of(target)} {target.type}",
        f"near target {kind} {name_of(target) in links}",
        f"near opening {kind} {bool(goals) and name_of(goals[0]) in links}",
        f"facts {len(facts).bit_length()}",
        f"asked {kind} {sum(step.type == goal_type for step in progress.steps)}",
        *(
            f"shown {place == 0} {goal.type == goal_type} {name == name_of(goal)}"
            for place, goal in enumerate(goals)
            if name in goal.entities
        ),
        *(f"has {predicate}" for predicate in {fact.predicate for fact in facts}),
        *(f"profile {key}" for key, value in catalogue.profile if value == name),
    ]
    return [*signs, *(f"{goal_type} {sign}" for sign in signs)]


def _cues(predicate: str, said: bool) -> bool:
    """Whether an unsaid fact hints at a goal to come."""
    return not said and predicate.startswith((Kind.NEWS, "喜欢"))


def _without_names(progress: Progress, text: str) -> str:
    return re.sub(r"\d+", "0", progress.catalogue.masked(text))


def _grams(label: str, text: str) -> Iterator[str]:
    text = f"^{text[:_READ_CHARACTERS]}$"
    for size in (1, 2):
        yield from (f"{label} {text[at : at + size]}" for at in range(len(text) - size + 1))
