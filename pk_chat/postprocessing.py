"""A reply as a person should see it: its placeholders filled in, and its copies respell."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dialogue_kit.prediction import Responder
from dialogue_kit.records import Fact, Sample
from dialogue_kit.text import UNIT, without_accents, without_spaces

# GA-Dialogue's replies write [ABSTRACT] or [INTRODUCTION] in place of a long value.
# The release has the typo [INTRODUCTIO], and a pretrained vocabulary may lose case and add spaces.
_PLACEHOLDER = re.compile(r"\[ ?(abstract|introductio|cited)n? ?\]", re.IGNORECASE)
_DESCRIPTIONS = ("introduction", "definition", "caption", "abstract", "description", "information")
_PREDICATES = {
    "abstract": ("abstract", *_DESCRIPTIONS),
    "introductio": _DESCRIPTIONS,
    "cited": ("is cited by",),
}
# A shorter match is as likely to be chance as a copy.
_SHORTEST_COPY = 4


def fill_placeholders(reply: str, knowledge: Sequence[Fact]) -> str:
    """The reply as a person should see it. A placeholder that stands for nothing is removed."""
    return " ".join(_PLACEHOLDER.sub(lambda found: _value(found[1], knowledge), reply).split())


def readable(reply: str, sample: Sample) -> str:
    return fill_placeholders(reply, sample.background.knowledge)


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


def squeeze(text: str) -> str:
    """The text without case, width, accents or spaces."""
    return without_spaces(without_accents(text.casefold()))


def respell(reply: str, sources: Iterable[str]) -> str:
    """Give each stretch that a source shares the case and spaces that tokenizing took from it."""
    source = "\0".join(sources)
    keys, starts, ends = [], {}, {}
    length = 0
    for unit in UNIT.finditer(source):
        keys.append(squeeze(unit[0]))
        starts[length] = unit.start()
        length += len(keys[-1])
        ends[length] = unit.end()
    haystack = "".join(keys)

    units = list(UNIT.finditer(reply))
    parts, written, first = [], 0, 0
    while first < len(units):
        key, best = "", None
        for last in range(first, len(units)):
            key += squeeze(units[last][0])
            if key not in haystack:
                break
            places = (found.start() for found in re.finditer(re.escape(key), haystack))
            whole = next((at for at in places if at in starts and at + len(key) in ends), None)
            if whole is not None and len(key) >= _SHORTEST_COPY:
                best = last, source[starts[whole] : ends[whole + len(key)]]
        if best is not None and units[first][0][0].isalnum():
            parts += [reply[written : units[first].start()], " ".join(best[1].split())]
            first, written = best[0], units[best[0]].end()
        first += 1
    return "".join(parts) + reply[written:]
