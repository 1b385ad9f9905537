"""The planner's words and templates, which are in a YAML file for each language."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import yaml
from pydantic import BaseModel

from dialogue_kit.chinese import simplify
from dialogue_kit.intents.examples import Relation
from dialogue_kit.names import name_pattern
from dialogue_kit.questions.language import Phrases
from dialogue_kit.text import UNIT, has_han

CODES = ("zh", "en")
# Stands for an entity in masked text.
NAME = "@"


class Role(StrEnum):
    """What a type of goal is for."""

    GREET = "greet"
    # The user opens these two: with a question, or by naming a song or some news to be given.
    ANSWER = "answer"
    ORDER = "order"
    # Talk of an entity that is no item and leads to one, such as a star or an author.
    CHAT = "chat"
    RECOMMEND = "recommend"
    PLAY = "play"
    GOODBYE = "goodbye"
    OTHER = "other"


class GoalType(NamedTuple):
    role: Role
    # The kind of entity that its topic is, if any.
    kind: str = ""


class Kind(BaseModel, extra="forbid"):
    """What is known of a kind of entity before any corpus is read."""

    # What people call it.
    words: Phrases = ()
    # Predicates that mark their subject as one, their object, or a work beside a person.
    subjects: Phrases = ()
    objects: Phrases = ()
    credits: Phrases = ()
    # Its names are titles, which may be ordinary words too.
    is_title: bool = True
    # It is worth a stop on the way to an item of this other kind.
    leads_to: str = ""
    # In place of the `offer` template.
    offer: str = ""


class Language(BaseModel, extra="forbid"):
    # What stands between words, between the statements of a template, and at its end.
    space: str
    comma: str
    stop: str
    # A title with fewer characters counts only after a `title` cue or a quotation mark.
    shortest_title: int
    types: dict[str, GoalType]
    # The names that other corpora give their types. `{}` is the kind.
    type_names: dict[Role, list[str]]
    kinds: dict[str, Kind]
    # The kind that is told and not named, which is its predicate too.
    news: str
    # Besides those that mark a kind. A question for one that the knowledge lacks is declined.
    predicates: Phrases
    # For each relation that a turn may ask for in other words, its predicates, best first.
    relations: dict[Relation, Phrases]
    # Those that make a reason for an offer, best first.
    reasons: Phrases
    # Lists of words. One after a `-` is none of the list, and hides those within it.
    cues: dict[str, Phrases]
    templates: dict[str, str]
    # Replies that offer nothing and state nothing. Of several, the least used is taken.
    idle: dict[str, list[str]]
    # By goal type, the question that opens it. By predicate, in place of the `fact` template.
    openings: dict[str, str]
    statements: dict[str, str]

    @cached_property
    def idle_replies(self) -> set[str]:
        return {one for some in self.idle.values() for one in some}

    def says(self, cue: str, text: str) -> bool:
        return any(self.find(self.cues[cue], text))

    def find(self, words: tuple[str, ...], text: str) -> Iterator[re.Match[str]]:
        """Where the text has these words, in any letter case and either Chinese script."""
        pattern, hiding = _compile(words, self.space)
        found = pattern.finditer(simplify(text).lower().replace("’", "'"))
        return (match for match in found if match[0] not in hiding)

    def match_any(self, names: Iterable[str]) -> re.Pattern[str]:
        return _match_any(names, self.space)


@cache
def load_language(code: str) -> Language:
    text = Path(__file__).with_name(f"{code}.yaml").read_text(encoding="utf-8")
    return Language.model_validate(yaml.safe_load(text))


def detect_language(texts: Iterable[str]) -> str:
    """Chinese text may hold more Latin words than Chinese characters, in its titles."""
    units = [unit for text in texts for unit in UNIT.findall(text) if unit.isalpha()]
    return "zh" if 4 * sum(map(has_han, units)) >= len(units) else "en"


@lru_cache(1024)
def _compile(words: tuple[str, ...], space: str) -> tuple[re.Pattern[str], set[str]]:
    spelled = [word.replace("_", space or "_").lower() for word in words]
    hiding = {word[1:] for word in spelled if word.startswith("-")}
    return _match_any((word.removeprefix("-") for word in spelled), space), hiding


def _match_any(names: Iterable[str], space: str) -> re.Pattern[str]:
    """The longest name at a place. Where words are spaced, only whole ones."""
    pattern = name_pattern(names)
    return re.compile(rf"(?<!\w)(?:{pattern.pattern})(?!\w)") if space else pattern
