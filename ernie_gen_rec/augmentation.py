"""Variations of a training dialogue, which teach the model to read its input and not recall it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from dialogue_kit.metrics import facts_used
from dialogue_kit.records import Background, Dialogue, Fact, Goal, Turn

_NAMES_OF_A_KIND = 5000


class Names:
    """The training data's goal topics, by kind, to swap for one another."""

    def __init__(self) -> None:
        self._by_kind: dict[str, list[str]] = {}
        self._seen: set[tuple[str, str]] = set()

    def add(self, background: Background) -> None:
        for name, kind in _kinds(background).items():
            names = self._by_kind.setdefault(kind, [])
            if len(names) < _NAMES_OF_A_KIND and (kind, name) not in self._seen:
                self._seen.add((kind, name))
                names.append(name)

    def swapped(self, dialogue: Dialogue, generator: np.random.Generator) -> Dialogue:
        """The dialogue with each name replaced throughout. Its text must be unsegmented."""
        taken = {fact.subject for fact in dialogue.background.knowledge}
        swaps = {}
        for name, kind in _kinds(dialogue.background).items():
            names = self._by_kind[kind]
            if (other := names[generator.integers(len(names))]) not in taken:
                swaps[name] = other
                taken.add(other)
        return renamed(dialogue, swaps)


def renamed(dialogue: Dialogue, swaps: Mapping[str, str]) -> Dialogue:
    if not swaps:
        return dialogue
    pattern = re.compile("|".join(map(re.escape, sorted(swaps, key=len, reverse=True))))
    return rewritten(dialogue, lambda text: pattern.sub(lambda found: swaps[found[0]], text))


def _kinds(background: Background) -> dict[str, str]:
    """Topics that knowledge describes. Those with the same commonest predicate are of a kind."""
    kinds = {}
    for goal in background.goals:
        predicates = [fact.predicate for fact in background.knowledge if fact.subject == goal.topic]
        # A one-character title is also an ordinary word.
        if predicates and len(goal.topic) > 1:
            kinds[goal.topic] = max(sorted(set(predicates)), key=predicates.count)
    return kinds


def with_used_facts(dialogue: Dialogue) -> Dialogue:
    knowledge = dialogue.background.knowledge
    turns = [
        replace(turn, facts=turn.facts or tuple(facts_used(turn.text, knowledge)))
        for turn in dialogue.turns
    ]
    return replace(dialogue, turns=tuple(turns))


def without_some_facts(dialogue: Dialogue, rate: float, generator: np.random.Generator) -> Dialogue:
    """Drop a share of the facts that no turn uses, drawn for each row from 0 to `rate`."""
    used = {fact for turn in dialogue.turns for fact in turn.facts}
    knowledge = dialogue.background.knowledge
    kept = generator.random(len(knowledge)) >= rate * generator.random() ** 0.5
    facts = tuple(fact for fact, keep in zip(knowledge, kept, strict=True) if keep or fact in used)
    return replace(dialogue, background=replace(dialogue.background, knowledge=facts))


def rewritten(dialogue: Dialogue, change: Callable[[str], str]) -> Dialogue:
    """The dialogue's known turns and background, with `change` applied to each text."""

    def facts(some: tuple[Fact, ...]) -> tuple[Fact, ...]:
        return tuple(Fact(*map(change, fact)) for fact in some)

    def goal(one: Goal) -> Goal:
        return Goal(one.type, change(one.topic), tuple(map(change, one.entities)))

    old = dialogue.background
    profile = tuple((key, change(value)) for key, value in old.profile)
    background = Background(
        tuple(map(goal, old.goals)), change(old.situation), profile, facts(old.knowledge)
    )
    turns = tuple(
        Turn(change(turn.text), turn.is_bot, turn.goal and goal(turn.goal), facts(turn.facts))
        for turn in dialogue.known_turns
    )
    return Dialogue(background, turns)
