"""Word overlap, in Chinese and in English, and the hints that it gives a model.

A small model trained from scratch would spend most of its budget on learning to see this.
"""

import itertools
import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache

import numpy as np

from dialogue_kit.metrics.knowledge import terms
from dialogue_kit.nn import sequence
from dialogue_kit.nn.sequence import Segment
from dialogue_kit.questions.language import spoken_predicate
from dialogue_kit.records import Fact
from dialogue_kit.text import HAN

HINT_COUNT = 7
HINTED_TURNS = 3
SWITCH_HINTS = 8 * HINTED_TURNS

_RUN = 3
# An object like this may be another entity.
NAME_LIKE = re.compile(r"\D{2,24}")
_HAN = re.compile(f"[{HAN}]")
_FUNCTION_WORDS = frozenset(
    {"a", "an", "the", "is", "are", "was", "has", "of", "in", "on", "by", "to", "it", "its", "s"}
)
# Enough of a word to make "published" meet "publish".
_STEM_LETTERS = 6


class Field(IntEnum):
    MARK = sequence.MARK
    SUBJECT = 1
    PREDICATE = 2
    OBJECT = 3
    SPEECH = 4
    # With hints, speech that repeats that part of a fact.
    SAID_SUBJECT = 5
    SAID_PREDICATE = 6
    SAID_OBJECT = 7


_SAID = {
    Field.OBJECT: Field.SAID_OBJECT,
    Field.PREDICATE: Field.SAID_PREDICATE,
    Field.SUBJECT: Field.SAID_SUBJECT,
}

Runs = dict[tuple[str, ...], Field]


@lru_cache(maxsize=8192)
def grams(text: str) -> frozenset[str]:
    """Pairs of Chinese characters, the stems of other words, and numbers."""
    words = terms(text)
    pairs = (a + b for a, b in itertools.pairwise(words) if _HAN.match(a) and _HAN.match(b))
    others = (word for word in words if not _HAN.match(word) and word not in _FUNCTION_WORDS)
    stems = (word.removesuffix("s")[:_STEM_LETTERS] if word.isalpha() else word for word in others)
    return frozenset(itertools.chain(pairs, stems)) or frozenset(words)


def all_grams(texts: Iterable[str]) -> frozenset[str]:
    return frozenset().union(*map(grams, texts))


def share_said(text: str, said: frozenset[str]) -> float:
    """The share of the text's `grams` that are among `said`."""
    own = grams(text)
    return len(own & said) / max(len(own), 1)


def runs_of(parts: Iterable[tuple[Field, Sequence[str]]]) -> Runs:
    """Every three tokens of the parts of some facts, or all of a shorter part."""
    runs = {}
    for part, tokens in sorted(parts, key=lambda one: -one[0]):
        for at in range(max(len(tokens) - _RUN, 0) + 1):
            runs[tuple(tokens[at : at + _RUN])] = _SAID[part]
    return runs


def speech_fields(tokens: Sequence[str], runs: Runs) -> list[Field]:
    fields = [Field.SPEECH] * len(tokens)
    for size in range(1, _RUN + 1):
        for at in range(len(tokens) - size + 1):
            if (said := runs.get(tuple(tokens[at : at + size]))) is not None:
                fields[at : at + size] = [said] * size
    return fields


def switch_hints(texts: Sequence[str], knowledge: Sequence[Fact]) -> list[float]:
    """Of each of the last turns, newest first: what it names, and how much of it is known."""
    subjects = {fact.subject.casefold() for fact in knowledge} - {""}
    names = {fact.object.casefold() for fact in knowledge if NAME_LIKE.fullmatch(fact.object)}
    known = all_grams(fact.object for fact in knowledge)
    hints: list[float] = []
    for text in (text.casefold() for text in texts[: -HINTED_TURNS - 1 : -1]):
        rest, said = text, grams(text)
        for subject in subjects:
            rest = rest.replace(subject, " ")
        named = sum(name in rest for name in names)
        hints += [
            rest != text,
            max((share_said(subject, said) for subject in subjects), default=0),
            named == 1,
            named > 1,
            text.endswith(("?", "？")),
            share_said(text, known),
            min(len(said & known) / 12, 1),
            min(len(said) / 30, 1),
        ]
    return hints + [0] * (SWITCH_HINTS - len(hints))


def pointer_hints(
    source: Sequence[tuple[Segment, Fact | None]], texts: Sequence[str]
) -> np.ndarray:
    """[HINT_COUNT, source tokens], for the reply that follows `texts`.

    For a token of a fact: how much of the object has been said, ever and in the last turn; of the
    subject in the last two turns; and of the predicate in the last. For a token of a turn: how
    recent that is. For any: whether it begins an object, and whether it has been said.
    """
    ever, lately, last = map(all_grams, (texts, texts[-2:], texts[-1:]))
    speech = [segment for segment, fact in source if fact is None]
    heard = {run for segment in speech for run in _runs(segment.tokens)}
    newest = max((segment.turn for segment in speech), default=0)
    hints = np.zeros((HINT_COUNT, sum(len(segment.tokens) for segment, _ in source)), "float32")
    start = 0
    for segment, fact in source:
        own = hints[:, start : start + len(segment.tokens)]
        start += len(segment.tokens)
        if fact is None:
            own[4] = 1 / (1 + newest - segment.turn)
            continue
        own[:4] = [
            [share_said(fact.object, ever)],
            [share_said(fact.object, last)],
            [share_said(fact.subject, lately)],
            [share_said(spoken_predicate(fact.predicate), last)],
        ]
        if Field.OBJECT in segment.fields:
            own[5, segment.fields.index(Field.OBJECT)] = 1
        for at, run in enumerate(_runs(segment.tokens)):
            if run in heard:
                own[6, at : at + _RUN] = 1
    return hints


def _runs(tokens: Sequence[str]) -> Iterable[tuple[str, ...]]:
    return zip(*(tokens[skip:] for skip in range(_RUN)), strict=False)
