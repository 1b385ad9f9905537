"""GA-Dialogue's replies write [ABSTRACT] or [INTRODUCTION] in place of a long value."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dialogue_kit.prediction import Responder
from dialogue_kit.records import Fact, Sample

# The release has the typo [INTRODUCTIO], and a pretrained vocabulary may lose case and add spaces.
_PLACEHOLDER = re.compile(r"\[ ?(abstract|introductio|cited)n? ?\]", re.IGNORECASE)
_DESCRIPTIONS = ("introduction", "definition", "caption", "abstract", "description", "information")
_PREDICATES = {
    "abstract": ("abstract", *_DESCRIPTIONS),
    "introductio": _DESCRIPTIONS,
    "cited": ("is cited by",),
}


def filled_in(reply: str, knowledge: Sequence[Fact]) -> str:
    """The reply as a person should see it. A placeholder that stands for nothing is removed."""
    return " ".join(_PLACEHOLDER.sub(lambda found: _value(found[1], knowledge), reply).split())


def readable(reply: str, sample: Sample) -> str:
    return filled_in(reply, sample.background.knowledge)


class Filling(NamedTuple):
    """A responder whose replies are `readable`."""

    responder: Responder

    def replies(self, samples: Iterable[Sample]) -> Iterator[str]:
        asked, kept = itertools.tee(samples)
        return map(readable, self.responder.replies(asked), kept)


def can_fill(reply: str, knowledge: Sequence[Fact]) -> bool:
    return all(_value(kind, knowledge) for kind in _PLACEHOLDER.findall(reply))


def _value(kind: str, knowledge: Sequence[Fact]) -> str:
    values = (
        fact.object
        for predicate in _PREDICATES[kind.lower()]
        for fact in knowledge
        if fact.predicate.lower() == predicate and fact.object
    )
    return next(values, "")
