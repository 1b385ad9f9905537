"""What matching words says about a conversation and its knowledge.

A small model trained from scratch would spend most of its budget on learning to see this.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from pk_chat.knowledge import Knowledge
from pk_chat.overlap import all_grams, grams, share_said, spoken_predicate
from pk_chat.pieces import Field, Piece

HINT_COUNT = 7
CUED_TURNS = 3
CUE_COUNT = 8 * CUED_TURNS

_RUN = 3
# An object like this may be another entity.
NAME_LIKE = re.compile(r"\D{2,24}")
_SAID = {
    Field.OBJECT: Field.SAID_OBJECT,
    Field.PREDICATE: Field.SAID_PREDICATE,
    Field.SUBJECT: Field.SAID_SUBJECT,
}

Runs = dict[tuple[str, ...], Field]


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


def switch_cues(texts: Sequence[str], knowledge: Knowledge) -> list[float]:
    """Of each of the last turns, newest first: what it names, and how much of it is known."""
    subjects = {fact.subject.casefold() for fact in knowledge} - {""}
    names = {fact.object.casefold() for fact in knowledge if NAME_LIKE.fullmatch(fact.object)}
    known = all_grams(fact.object for fact in knowledge)
    cues: list[float] = []
    for text in (text.casefold() for text in texts[: -CUED_TURNS - 1 : -1]):
        rest, said = text, grams(text)
        for subject in subjects:
            rest = rest.replace(subject, " ")
        named = sum(name in rest for name in names)
        cues += [
            rest != text,
            max((share_said(subject, said) for subject in subjects), default=0),
            named == 1,
            named > 1,
            text.endswith(("?", "？")),
            share_said(text, known),
            min(len(said & known) / 12, 1),
            min(len(said) / 30, 1),
        ]
    return cues + [0] * (CUE_COUNT - len(cues))


def pointer_hints(source: Sequence[Piece], texts: Sequence[str]) -> np.ndarray:
    """[HINT_COUNT, source tokens], for the reply that follows `texts`.

    For a token of a fact: how much of the object has been said, ever and in the last turn; of the
    subject in the last two turns; and of the predicate in the last. For a token of a turn: how
    recent that is. For any: whether it begins an object, and whether it has been said.
    """
    ever, lately, last = map(all_grams, (texts, texts[-2:], texts[-1:]))
    speech = [piece for piece in source if piece.fact is None]
    heard = {run for piece in speech for run in _runs(piece.tokens)}
    newest = max((piece.spoken_at for piece in speech), default=0)
    hints = np.zeros((HINT_COUNT, sum(len(piece.tokens) for piece in source)), "float32")
    start = 0
    for piece in source:
        own = hints[:, start : start + len(piece.tokens)]
        start += len(piece.tokens)
        if (fact := piece.fact) is None:
            own[4] = 1 / (1 + newest - piece.spoken_at)
            continue
        own[:4] = [
            [share_said(fact.object, ever)],
            [share_said(fact.object, last)],
            [share_said(fact.subject, lately)],
            [share_said(spoken_predicate(fact.predicate), last)],
        ]
        if Field.OBJECT in piece.fields:
            own[5, piece.fields.index(Field.OBJECT)] = 1
        for at, run in enumerate(_runs(piece.tokens)):
            if run in heard:
                own[6, at : at + _RUN] = 1
    return hints


def _runs(tokens: Sequence[str]) -> Iterable[tuple[str, ...]]:
    return zip(*(tokens[skip:] for skip in range(_RUN)), strict=False)
