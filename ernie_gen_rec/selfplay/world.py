"""A scenario as the simulated user and the referee read it.

Nothing here comes from the planner: a measure that shared its rules would share its mistakes.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from dialogue_kit.metrics import facts_used
from dialogue_kit.names import find_names
from dialogue_kit.records import Background, Fact, Goal
from dialogue_kit.text import fold, unsegment, without_spaces

STAR, NEWS, DISH, PLACE = "明星", "新闻", "美食", "兴趣点"
RECOMMENDING = "推荐"

_QUOTED = re.compile("[《『]([^《》『』]+)[》』]")
_EDITION = re.compile(r"(?<=.)\(.*\)$")
# A shorter title is taken for an ordinary word, unless it is in brackets.
_PLAIN_TITLE = 3


class Item(NamedTuple):
    """News goes by the name of its star."""

    kind: str
    name: str


@cache
def read_words(name: str) -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name(f"{name}.yaml").read_text(encoding="utf-8"))


def shows(sign: str, text: str) -> bool:
    """Whether a text of the bot's has one of the signs in referee.yaml."""
    return bool(re.search(read_words("referee")["signs"][sign], text, re.IGNORECASE))


class World:
    def __init__(self, background: Background) -> None:
        self.facts = [Fact(*map(unsegment, fact)) for fact in background.knowledge]
        self.profile = [(key, unsegment(value).strip("《》")) for key, value in background.profile]
        self.situation = unsegment(background.situation)
        self.opening = next(iter(background.goals), Goal(""))
        # Another corpus's 图书推荐 recommends a 图书.
        topics = {goal.type: goal.type.replace(RECOMMENDING, "") for goal in background.goals}
        topics = {name: kind for name, kind in topics.items() if kind != name}
        topics |= read_words("referee")["topics"]
        aims = [
            (goal, Item(kind, goal.entities[0] if kind == NEWS else goal.topic))
            for goal in background.goals
            if goal.topic and (kind := topics.get(goal.type))
        ]
        offers = [aim for aim in aims if RECOMMENDING in aim[0].type or aim[0].type == "播放音乐"]
        self.target_goal = offers[-1][0] if offers else None
        self.target = offers[-1][1] if offers else None
        self.kinds = self._infer_kinds() | {
            name: STAR if kind == NEWS else kind for _, (kind, name) in aims
        }
        self._names = {_EDITION.sub("", _squeeze(name)): name for name in self.kinds}
        self._names |= {_squeeze(name): name for name in self.kinds}

    def about(self, name: str, predicate: str | None = None) -> list[Fact]:
        return [f for f in self.facts if f.subject == name and predicate in (None, f.predicate)]

    def told(self, text: str) -> list[Fact]:
        """The facts that a text tells, other than by naming an item."""
        return [fact for fact in facts_used(text, self.facts) if fact.object not in self.kinds]

    def items_in(self, text: str) -> list[Item]:
        text = _squeeze(text)
        quoted = [match.span(1) for match in _QUOTED.finditer(text)]

        def is_mention(start: int, end: int) -> bool:
            if around := [span for span in quoted if span[0] <= start < span[1]]:
                title = text[slice(*around[0])]
                return text[start:end] in (title, _EDITION.sub("", title))
            is_title = self.kinds[self._names[text[start:end]]] not in (STAR, DISH, PLACE)
            return end - start >= _PLAIN_TITLE or not is_title

        spans = find_names(text, self._names, accept=is_mention)
        names = dict.fromkeys(self._names[text[start:end]] for start, end in spans)
        return [Item(self.kinds[name], name) for name in names]

    def without_names(self, text: str) -> str:
        """With `@` for each item and title, whose own words say nothing of the sentence."""
        text = _QUOTED.sub("@", _squeeze(text))
        long = (name for name in self._names if len(name) >= _PLAIN_TITLE)
        for start, end in reversed(find_names(text, long)):
            text = f"{text[:start]}@{text[end:]}"
        return text

    def dislikes(self) -> tuple[set[Item], set[str]]:
        """The items and the kinds that the profile rejects."""
        values = [value for key, value in self.profile if shows("disliked", key)]
        items = {Item(self.kinds[value], value) for value in values if value in self.kinds}
        return items, set(filter(None, (kind_named(v) for k, v in self.profile if k == "拒绝")))

    def _infer_kinds(self) -> dict[str, str]:
        words, kinds = read_words("referee"), dict[str, str]()

        def mark(names: Iterable[str], kind: str) -> None:
            kinds.update({name: kind for name in names if name and name not in kinds})

        if self.target and self.target.kind not in words["kinds"]:
            # Whatever has most of the target's predicates is of its kind.
            own = {fact.predicate for fact in self.about(self.target.name)}
            shared = Counter(subject for subject, one in {f[:2] for f in self.facts} if one in own)
            mark(sorted(one for one in shared if 2 * shared[one] > len(own)), self.target.kind)
        for kind, predicates in words["subjects"].items():
            mark((fact.subject for fact in self.facts if fact.predicate in predicates), kind)
        for kind, predicates in words["objects"].items():
            mark((f.object for f in self.facts if f.predicate.endswith(tuple(predicates))), kind)
        for subject, predicate, value in self.facts:
            if kind := words["credits"].get(predicate):
                is_reversed = kinds.get(value) == STAR or kinds.get(subject) == kind
                star, work = (value, subject) if is_reversed else (subject, value)
                mark([star], STAR)
                mark([work], kind)
        return kinds


def kind_named(text: str) -> str | None:
    """The kind that a profile's key or value ends with."""
    names = read_words("referee")["kinds"]
    return next((kind for kind in names if text.lower().endswith(tuple(names[kind]))), None)


def _squeeze(text: str) -> str:
    return without_spaces(fold(text))
