"""Which words of a reply come from which fact, found by matching."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dialogue_kit.metrics.knowledge import is_number, terms
from dialogue_kit.records import Fact
from dialogue_kit.text import HAN, unsegment

_WORD = re.compile(rf"\d+(?:,\d{{3}})*(?:\.\d+)*[年月日号]?|[{HAN}]|[^\W\d_{HAN}]+")
# Fewer words of a long value than this are there by chance, unless one is a number.
_QUOTATION = 3


class Piece(NamedTuple):
    text: str
    # A place in the facts, or None for the model's own words.
    fact: int | None


class _Source(NamedTuple):
    fact: int
    spelling: str
    is_subject: bool


def attribute_to_facts(reply: str, facts: Sequence[Fact]) -> list[Piece]:
    """The reply cut into pieces, which need no offsets: JavaScript counts those otherwise."""
    pieces, done = [], 0
    for start, end, fact in _find_copied_spans(reply, facts):
        pieces += [Piece(reply[done:start], None), Piece(reply[max(start, done) : end], fact)]
        done = end
    return [piece for piece in (*pieces, Piece(reply[done:], None)) if piece.text]


def _find_copied_spans(reply: str, facts: Sequence[Fact]) -> Iterator[tuple[int, int, int]]:
    """From the left, the longest run of words that a fact has too."""
    words = list(_words(reply))
    # With one character for each distinct word, a run of words is a substring.
    letters = {term: chr(at) for at, term in enumerate({term: 0 for term, _ in words}, 1)}

    def encode(text: str) -> str:
        return "".join(letters.get(term, "\0") for term, _ in _words(text))

    said = encode(reply)
    sources = [
        _Source(place, encode(text), is_subject)
        for is_subject in (False, True)
        for place, fact in enumerate(facts)
        for part in [fact.subject if is_subject else fact.object]
        for text in dict.fromkeys([part, unsegment(part)])
    ]
    numbers = {letter for term, letter in letters.items() if is_number(term)}
    at = 0
    while sources and at < len(said):
        lengths = [_copied_length(said, at, source, numbers) for source in sources]
        if length := max(lengths):
            first, last = words[at][1], words[at + length - 1][1]
            yield first.start(), last.end(), sources[lengths.index(length)].fact
        at += length or 1


def _words(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    return ((term, found) for found in _WORD.finditer(text) for term in terms(found[0]))


def _copied_length(said: str, at: int, source: _Source, numbers: set[str]) -> int:
    whole = source.spelling
    if said.startswith(whole, at):
        return len(whole)
    if source.is_subject or said[at] not in whole:
        return 0
    ends = range(at + 1, min(len(said), at + len(whole)) + 1)
    length = bisect_left(ends, True, key=lambda end: said[at:end] not in whole)
    enough = length >= _QUOTATION or (length > 1 and 2 * length >= len(whole))
    return length if enough or numbers.intersection(said[at : at + length]) else 0
