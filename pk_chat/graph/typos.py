"""Whether a keyword is a slip for a name, rather than the name of something else."""

import re
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from dialogue_kit.segmentation import has_han
from pk_chat.graph.spelling import fold, plain

MIN_HAN_CHARACTERS = 4
MIN_LETTERS = 6
# A wrong letter turns one short name into another: Ireland, Iceland.
MIN_LETTERS_FOR_A_WRONG_ONE = 8

# What tells siblings apart: Apollo 11, Henry VII, Vitamin C, John F. Lindsay, 第四中学.
_NUMBERING = re.compile(r"\d+|[零一二三四五六七八九十]+|(?<![a-z'])(?:[ivx]+|[a-z])(?![a-z])")
# jieba lists rarer strings too, but many of those are themselves misspellings.
_MIN_WORD_COUNT = 20
_LONGEST_WORD = 4


def is_typo(keyword: str, label: str) -> bool:
    """One wrong, missing, extra or swapped character, where that is unlikely to be meant."""
    typed, name = fold(keyword), fold(label)
    place = shared_start(typed, name)
    edit = _edit(typed[place:], name[place:])
    if edit is None or _NUMBERING.findall(plain(keyword)) != _NUMBERING.findall(plain(label)):
        return False
    if not has_han(name):
        return len(name) >= (MIN_LETTERS_FOR_A_WRONG_ONE if edit == "wrong" else MIN_LETTERS)
    if min(len(typed), len(name)) < MIN_HAN_CHARACTERS:
        return False
    # 南京动物园 and 北京植物园 are each one character from 北京动物园, but it makes a real word.
    return edit in ("missing", "swapped") or not _makes_a_new_word(typed, place, name)


def shared_start(left: str, right: str) -> int:
    """How many characters two texts begin with alike."""
    differences = (place for place, (a, b) in enumerate(zip(left, right, strict=False)) if a != b)
    return next(differences, min(len(left), len(right)))


def _edit(typed: str, name: str) -> str | None:
    """The one edit between two texts that differ in their first character, if one is enough."""
    if typed == name:
        return None
    if typed == name[1:]:
        return "missing"
    if typed[1:] == name:
        return "extra"
    if typed[1:] == name[1:]:
        return "wrong"
    return "swapped" if typed == name[1::-1] + name[2:] else None


def _makes_a_new_word(typed: str, place: int, name: str) -> bool:
    covering = (
        typed[start:end]
        for start in range(max(0, place + 1 - _LONGEST_WORD), place + 1)
        for end in range(place + 1, start + _LONGEST_WORD + 1)
    )
    return any(word not in name and word in _chinese_words() for word in covering)


@cache
def _chinese_words() -> frozenset[str]:
    # Reading jieba's dictionary takes a fraction of the time that starting jieba does.
    path = Path(str(distribution("jieba").locate_file("jieba/dict.txt")))
    with path.open(encoding="utf-8") as file:
        return frozenset(
            word
            for word, count, _ in map(str.split, file)
            if len(word) > 1 and int(count) >= _MIN_WORD_COUNT
        )
