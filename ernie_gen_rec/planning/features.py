"""The named features that the planner's linear models read.

Saved planners hold the hashes of these names, so a changed name is a new format.
"""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence

from dialogue_kit.corpora.goals import name_of
from dialogue_kit.metrics.protocols import ngrams
from dialogue_kit.questions.language import is_question
from dialogue_kit.records import Goal
from dialogue_kit.text import UNIT
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.state import DialogueState

_READ_UNITS = 60
_LONG_STAY = 5


def spoken_type_features(state: DialogueState, reply: str) -> list[str]:
    """For telling the goal of a reply that has been written."""
    catalogue, before = state.catalogue, state.current.type
    things = [
        f"names {catalogue.kinds.get(name)} {name in state.named}"
        for name in catalogue.named(reply)
    ]
    things += [
        f"says {catalogue.kinds.get(fact.subject)} {detail} {fact in state.said}"
        for fact in catalogue.said(reply)
        for detail in ("", fact.predicate)
    ]
    opening = catalogue.goals[0].type if catalogue.goals and not before else ""
    return [
        f"after {before} {opening}",
        *things,
        *(f"{thing} after {before}" for thing in things or ["nothing"]),
        *ngram_features("reply", catalogue, reply),
    ]


def next_type_features(state: DialogueState) -> list[str]:
    """For predicting the goal of a reply that is yet to be written."""
    catalogue, utterance = state.catalogue, state.utterance
    goals, target = catalogue.goals, catalogue.target
    types = [step.type for step in state.steps]
    now = state.current.type
    place = f"{now} {min(state.stay, _LONG_STAY)}"
    offered = target in state.offered
    last_reply = state.last_reply
    waiting = {kind for name, kind in catalogue.kinds.items() if name not in state.named}
    # Some facts hint at a goal to come, for as long as they are unsaid.
    unsaid = [fact.predicate for fact in catalogue.facts if fact not in state.said]
    hints = catalogue.language.cues["hinting"]
    signs = [
        "",
        f"opened {goals[0].type if goals else ''}",
        f"ends {[goal.type for goal in goals[-2:]]} {offered}",
        f"shown next {next((goal.type for goal in goals if goal.type not in types), '')}",
        f"came by {list(dict.fromkeys(types))[-3:]}",
        f"asked {is_question(last_reply[-4:])} {bool(catalogue.said(last_reply))}",
        f"user {state.asks} {state.just_declined} {state.leaves}",
        f"names {[str(catalogue.kinds.get(name)) for name in catalogue.named(utterance)][:2]}",
        *(f"waiting {kind}" for kind in waiting),
        *(f"unsaid {one}" for one in unsaid if one.lower().startswith(hints)),
    ]
    return [
        *(f"{context} {sign}" for sign in signs for context in ("", now, place)),
        *ngram_features("user", catalogue, utterance),
        *ngram_features("bot", catalogue, last_reply, start=-12),
    ]


def topic_features(state: DialogueState, goal_type: str, name: str) -> list[str]:
    """For judging one entity, or none, as the topic of a goal of this type."""
    if not name:
        return [f"none {goal_type}"]
    catalogue = state.catalogue
    goals, links = catalogue.goals, catalogue.links[name]
    target = catalogue.target or Goal("")
    kind = catalogue.kinds.get(name)
    same_kind = [one for one in reversed(state.named) if catalogue.kinds.get(one) == kind]
    facts = catalogue.about.get(name, ())
    signs = [
        f"kind {kind}",
        f"latest {kind} {same_kind[:1] == [name]} {name in state.named}",
        f"user named {name in catalogue.named(state.utterance)}",
        f"current {name == name_of(state.current)} {state.current.type == goal_type}",
        f"refused {any(name == name_of(goal) for goal in state.refused)}",
        f"target {name == name_of(target)} {target.type}",
        f"near target {kind} {name_of(target) in links}",
        f"near opening {kind} {bool(goals) and name_of(goals[0]) in links}",
        f"facts {len(facts).bit_length()}",
        f"asked {kind} {sum(step.type == goal_type for step in state.steps)}",
        *(
            f"shown {place == 0} {goal.type == goal_type} {name == name_of(goal)}"
            for place, goal in enumerate(goals)
            if name in goal.entities
        ),
        *(f"has {predicate}" for predicate in {fact.predicate for fact in facts}),
        *(f"profile {key}" for key, value in catalogue.profile if value == name),
    ]
    return [*signs, *(f"{goal_type} {sign}" for sign in signs)]


def ngram_features(
    label: str, catalogue: Catalogue, text: str, sizes: Sequence[int] = (1, 2), start: int = 0
) -> Iterator[str]:
    """Of characters, or of words where they are spaced, with names and numbers masked."""
    text, space = re.sub(r"\d+", "0", catalogue.mask(text)), catalogue.language.space
    units = ["^", *(UNIT.findall(text) if space else text)[start:][:_READ_UNITS], "$"]
    for size in sizes:
        yield from (f"{label} {space.join(one)}" for one in ngrams(units, size))


def hash_features(features: Iterable[str], buckets: int) -> list[int]:
    """With the empty feature, which every example has."""
    return sorted({zlib.crc32(name.encode()) % buckets for name in ("", *features)})
