"""The key that a name is found by, and where in a text a name may begin and end."""

import re
import unicodedata
from typing import NamedTuple

from dialogue_kit.segmentation import HAN

# Keeps a key within what Neo4j can index. A longer name is shown, but cannot be linked.
MAX_KEY_CHARACTERS = 1_000

# Han, kana and Thai put no spaces between words, and Korean joins particles to them.
_UNSPACED = re.compile(f"[{HAN}\u3040-\u30ff\u0e00-\u0e7f\u1100-\u11ff]")
_HAN = re.compile(f"[{HAN}]")
_PLAIN_PUNCTUATION = str.maketrans("‘’“”–—【】", "''\"\"--[]")


class Folded(NamedTuple):
    """A text's key. The maps take a place in it where a name may start or end to the text's."""

    key: str
    starts: dict[int, int]
    ends: dict[int, int]


def plain(text: str) -> str:
    """Text in one letter case and width. Stores hold its results, so a change is a new format."""
    if text.isascii():
        return text.lower()
    # Decomposed, so that a text folds to the same whether taken whole or by character.
    lowered = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFKD", lowered).translate(_PLAIN_PUNCTUATION)


def fold(text: str) -> str:
    return "".join(plain(text).split())


def key_of(label: str) -> str | None:
    """The key to index a label by, if it can have one."""
    key = fold(label)
    return key if 0 < len(key) <= MAX_KEY_CHARACTERS else None


def fold_with_boundaries(text: str) -> Folded:
    pieces = [fold(character) for character in text]
    starts, ends, place = {}, {}, 0
    for index, piece in enumerate(pieces):
        if not piece:
            continue
        if index == 0 or not _is_joined(pieces[index - 1], piece):
            starts[place] = index
        place += len(piece)
        if index + 1 == len(pieces) or not _is_joined(piece, pieces[index + 1]):
            ends[place] = index + 1
    return Folded("".join(pieces), starts, ends)


def letters(key: str) -> int:
    """A length that means alike in any script: a Han character tells about three letters' worth."""
    return len(key) + 2 * len(_HAN.findall(key))


def _is_joined(left: str, right: str) -> bool:
    if not left or not right:
        return False
    return _is_mark(right[0]) or (_is_in_word(left[-1]) and _is_in_word(right[0]))


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def _is_in_word(character: str) -> bool:
    return (character.isalnum() or _is_mark(character)) and not _UNSPACED.match(character)
