"""Immediate repeats in a reply that neither ordinary speech nor its sources explain."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from dialogue_kit.text import HAN, fold

_LETTER = rf"[^\W\d_{HAN}]"
# Numbers and words are whole tokens, so 2020 and "banana" hold no repeat.
_TOKEN = re.compile(
    rf"\d+(?:[.:．]\d+)*|{_LETTER}+(?:['’]{_LETTER}+)*|(?P<pause>(?:[，。！？、；…～,.!?;~]\s*)*"
    r"[，。！？、；…～,.!?;~])|\S"
)
_HAN = re.compile(f"[{HAN}]")
# Pauses all compare equal, so that a clause is repeated whichever mark ends it.
_PAUSE = ","
_MAX_PERIOD = 256

_INTERJECTIONS = frozenset("哈呵嘿嘻嗯恩哦噢啊呀啦哇呜啧好对是行") | {"ha", "no", "blah", "la"}
_MAX_INTERJECTIONS = 6
_DOUBLED_WORDS = frozenset(
    {"bye", "had", "many", "really", "so", "that", "very", "well", "yeah", "yes"}
)


class Repeat(NamedTuple):
    """Where a repeat lies in its text, and the part of it that should go."""

    start: int
    end: int
    surplus_start: int
    surplus_end: int
    # Two characters said twice: 了解了解 is good Chinese, and its form is that of 电影电影.
    may_be_ordinary: bool


class Sources:
    """Texts that a reply may quote. They are read only if it has a repeat, which is rare."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = texts

    @cached_property
    def _lines(self) -> str:
        return _join_keys(tuple(self._texts))

    def hold(self, keys: list[str]) -> bool:
        quoted = keys[:-1] if keys[-1] == _PAUSE else keys
        return f" {' '.join(quoted)} " in self._lines


# Every candidate for a reply has the same sources.
@lru_cache(maxsize=4)
def _join_keys(texts: tuple[str, ...]) -> str:
    return "\n".join(f" {' '.join(map(_key, _TOKEN.finditer(text)))} " for text in texts)


def stutters(reply: str, sources: Iterable[str]) -> bool:
    """Whether the reply repeats itself on the spot, as neither people nor `sources` do."""
    return any(not repeat.may_be_ordinary for repeat in find_repeats(reply, Sources(sources)))


def find_repeats(text: str, sources: Sources) -> Iterator[Repeat]:
    tokens = list(_TOKEN.finditer(text))
    keys, ends = list(map(_key, tokens)), [token.end() for token in tokens]
    if keys and keys[-1] != _PAUSE:
        keys.append(_PAUSE)
        ends.append(ends[-1])
    for start, end, period in _periodic_runs(keys):
        unit = keys[start : start + period]
        copies = (end - start) // period
        kept = _ordinary_copies(unit)
        if kept is None or copies <= kept:
            continue
        while kept < copies and _is_copied(keys[start:end], period, kept + 1, sources):
            kept += 1
        if kept == copies:
            continue
        # Cut before the pause that ends a copy, so that the last copy's mark is the one kept.
        last = end - 1 - (keys[end - 1] == _PAUSE)
        yield Repeat(
            start=tokens[start].start(),
            end=ends[end - 1],
            surplus_start=ends[last - (copies - kept) * period],
            surplus_end=ends[last],
            may_be_ordinary=copies == 2 and _is_short_chinese(unit),
        )


def _key(token: re.Match[str]) -> str:
    return _PAUSE if token["pause"] else fold(token[0])


def _periodic_runs(keys: list[str]) -> Iterator[tuple[int, int, int]]:
    """(start, end, period) of each longest stretch that is a unit said twice or more."""
    for period in range(1, min(len(keys) // 2, _MAX_PERIOD) + 1):
        limit = len(keys) - period
        stop = 0
        # Such a stretch has `period` matches in a row, so probing at that stride finds it.
        for probe in range(0, limit, period):
            if probe < stop or keys[probe] != keys[probe + period]:
                continue
            start = stop = probe
            while start and keys[start - 1] == keys[start - 1 + period]:
                start -= 1
            while stop < limit and keys[stop] == keys[stop + period]:
                stop += 1
            if stop - start >= period and _is_primitive(keys[start : start + period]):
                yield start, stop + period, period


def _is_primitive(unit: list[str]) -> bool:
    """Whether the unit is not itself a repeat, which a shorter period has dealt with."""
    return not any(
        len(unit) % size == 0 and unit[size:] == unit[:-size] for size in range(1, len(unit))
    )


def _ordinary_copies(unit: list[str]) -> int | None:
    """How often people say the unit in a row; None if there is no limit."""
    words = [key for key in unit if key[0].isalpha()]
    # Digits, punctuation and spelled-out letters; "a" and "I" are words.
    if all(len(word) == 1 and word.isascii() for word in words) and unit not in (["a"], ["i"]):
        return None
    if len(words) == 1 and not any(key[0].isdecimal() for key in unit):
        if words[0] in _INTERJECTIONS:
            return _MAX_INTERJECTIONS
        if words[0] in _DOUBLED_WORDS or _HAN.match(words[0]):
            return 2
    # Where one copy would mean something else: 一步一步, 是不是不.
    return 2 if len(unit) == 2 and (unit[0] == "一" or unit[1] in ("不", "没")) else 1


def _is_copied(run: list[str], period: int, copies: int, sources: Sources) -> bool:
    """Whether a source has so many copies. A neighbouring word may have lengthened the run."""
    size = period * copies
    starts = range(min(period, len(run) - size + 1))
    return any(sources.hold(run[start : start + size]) for start in starts)


def _is_short_chinese(unit: list[str]) -> bool:
    words = [key for key in unit if key != _PAUSE]
    return len(words) == 2 and all(map(_HAN.match, words))
