"""What each type of goal is for, and the kinds of entity, from a corpus and from a scenario.

A language's file has DuRecDial's. Any other type is read from its name, or else from its place in
the plan, and its kind is known by the predicates that its topics have.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from dialogue_kit.corpora.goals import goal_about, name_of
from dialogue_kit.questions.language import spoken_predicate
from dialogue_kit.records import Dialogue, Fact, Goal
from dialogue_kit.text import unsegment
from ernie_gen_rec.planning.language import (
    CODES,
    GoalType,
    Kind,
    Language,
    Role,
    detect_language,
    load_language,
)

# A predicate, and whether an entity is its subject.
Slot = tuple[str, bool]

_ANY_KIND, _ANY_TYPE = Kind(), GoalType(Role.OTHER)


@dataclass(frozen=True, eq=False)
class Domain:
    code: str = ""
    # The types that the language's file lacks, and the slots that the topics of their kinds fill.
    learned: dict[str, GoalType] = field(default_factory=dict)
    slots: dict[str, set[Slot]] = field(default_factory=dict)

    @classmethod
    def from_json(cls, code: str, learned: dict[str, Any], slots: dict[str, Any]) -> "Domain":
        types = {name: GoalType(Role(role), kind) for name, (role, kind) in learned.items()}
        return cls(code, types, {kind: set(map(tuple, some)) for kind, some in slots.items()})

    def to_json(self) -> dict[str, Any]:
        slots = {kind: sorted(some) for kind, some in self.slots.items()}
        return {"code": self.code, "learned": self.learned, "slots": slots}

    def learn(self, dialogues: Sequence[Dialogue]) -> "Domain":
        """This domain, with what these dialogues add. A scenario is one that has no turns."""
        code = self.code or detect_language(text for one in dialogues for text in _texts(one))
        language, plans = load_language(code), list(map(_whole_plan, dialogues))
        known, votes = language.types | self.learned, defaultdict[str, Counter[GoalType]](Counter)
        for plan in plans:
            for name, goal_type in _read_types(plan, known, language).items():
                votes[name][goal_type] += name not in known
        new = {name: some.most_common(1)[0][0] for name, some in votes.items() if some.total()}
        learned, slots = self.learned | new, dict(self.slots)
        for plan, dialogue in zip(plans, dialogues, strict=True):
            if own := [goal for goal in plan if learned.get(goal.type, _ANY_TYPE).kind]:
                filled = find_slots(dialogue.background.knowledge)
                for goal in own:
                    kind = learned[goal.type].kind
                    slots[kind] = slots.get(kind, set()) | filled[name_of(goal)]
        return Domain(code, learned, slots)

    @cached_property
    def language(self) -> Language:
        return load_language(self.code)

    @cached_property
    def types(self) -> dict[str, GoalType]:
        """The corpus's own come first, so that its names are the ones that a plan uses."""
        return self.learned | self.language.types

    @cached_property
    def kind_words(self) -> dict[str, str]:
        """Each word for a kind, with its kind."""
        shipped = self.language.kinds.items()
        words = {word.replace("_", " "): name for name, kind in shipped for word in kind.words}
        plural = "s" if self.language.space else ""
        return words | {kind.lower() + end: kind for kind in self.slots for end in ("", plural)}

    def role(self, goal: Goal) -> Role:
        return self.types.get(goal.type, _ANY_TYPE).role

    def kind(self, goal: Goal) -> str:
        return self.types.get(goal.type, _ANY_TYPE).kind

    def traits(self, kind: str) -> Kind:
        return self.language.kinds.get(kind, _ANY_KIND)

    def goal(self, role: Role, *names: str) -> Goal:
        """Of the first type that has this role."""
        return goal_about(next(name for name, one in self.types.items() if one.role == role), names)

    def raise_goal(self, kind: str, name: str) -> Goal:
        """The goal that brings an entity up. News goes by the name of its star."""
        return goal_about(self._raising[kind], [name])

    def is_item(self, kind: str | None) -> bool:
        """Whether things of this kind are recommended, and not just talked of."""
        return kind in self._raising and self.types[self._raising[kind]].role == Role.RECOMMEND

    def is_news(self, goal: Goal) -> bool:
        return self.kind(goal) == self.language.news

    def offers_item(self, goal: Goal) -> bool:
        """Whether it recommends something by name, as news is not."""
        return self.role(goal) == Role.RECOMMEND and not self.is_news(goal)

    def plays_item(self, goal: Goal) -> bool:
        """Whether it plays a song, on the bot's proposal or on the user's order."""
        return self.role(goal) in (Role.PLAY, Role.ORDER) and not self.is_news(goal)

    def kind_in(self, text: str) -> str | None:
        """The kind that a profile's key or value ends with: 喜欢的电影, poi."""
        found = self.language.find(tuple(self.kind_words), text)
        return next((self.kind_words[one[0]] for one in found if one.end() == len(text)), None)

    def target(self, goals: Sequence[Goal]) -> Goal | None:
        """The recommendation that a plan leads to. A song is recommended before it plays."""
        for goal in reversed(goals):
            if goal.topic and self.is_item(self.kind(goal)) and self.role(goal) != Role.ORDER:
                return self.raise_goal(self.kind(goal), name_of(goal))
        return None

    @cached_property
    def _raising(self) -> dict[str, str]:
        """Each kind's type. A kind that is both talked of and recommended is an item."""
        types = reversed(self.types.items())
        ranked = sorted(types, key=lambda entry: entry[1].role == Role.RECOMMEND)
        return {one.kind: name for name, one in ranked if one.role in (Role.CHAT, Role.RECOMMEND)}


def find_slots(facts: Iterable[Fact]) -> defaultdict[str, set[Slot]]:
    """Those that each subject and each object fills."""
    slots = defaultdict[str, set[Slot]](set)
    for fact in facts:
        subject, predicate, value = map(unsegment, fact)
        slots[subject].add((predicate, True))
        slots[value].add((predicate, False))
    return slots


def _texts(dialogue: Dialogue) -> Iterator[str]:
    yield from (turn.text for turn in dialogue.turns)
    if not dialogue.turns:
        yield from (goal.type for goal in dialogue.background.goals)
        yield from (part for fact in dialogue.background.knowledge for part in fact)


def _whole_plan(dialogue: Dialogue) -> list[Goal]:
    """The turns' labels have the goals that a background hides."""
    labels = dict.fromkeys(turn.goal for turn in dialogue.turns if turn.goal)
    return list(labels or dialogue.background.goals)


def _read_types(
    plan: Sequence[Goal], known: dict[str, GoalType], language: Language
) -> dict[str, GoalType]:
    types: dict[str, GoalType] = {}
    kinds: dict[str, str] = {}
    last_topic = next((goal.topic for goal in reversed(plan) if goal.topic), "")
    for place, goal in enumerate(plan):
        if named := known.get(goal.type) or _read_name(goal.type, language):
            found = named
        elif not goal.topic:
            ends = {len(plan) - 1: Role.GOODBYE, 0: Role.GREET}
            found = GoalType(ends.get(place, Role.OTHER))
        elif goal.topic in kinds:
            # It follows an earlier goal up, as buying follows a recommendation.
            found = types.get(goal.type, GoalType(Role.OTHER, kinds[goal.topic]))
        elif goal.topic == last_topic:
            found = GoalType(Role.RECOMMEND, goal.type)
        else:
            found = GoalType(Role.CHAT, goal.type) if place else GoalType(Role.ANSWER)
        types[goal.type] = found
        if found.kind:
            kinds.setdefault(goal.topic, found.kind)
    return types


def _read_name(name: str, language: Language) -> GoalType | None:
    """A corpus may name its types in another language than its own."""
    for other in map(load_language, CODES):
        for role, forms in other.type_names.items():
            for form in forms:
                if match := re.fullmatch(form.format("(.+)"), spoken_predicate(name)):
                    shipped = (
                        one for one, kind in language.kinds.items() if match[1] in kind.words
                    )
                    return GoalType(role, next(shipped, match[1]))
    return None
