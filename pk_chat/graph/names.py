"""The keys that names are compared by. Stores hold them, so a change here is a new format."""

import re
import unicodedata
from typing import NamedTuple

from dialogue_kit.chinese import simplify
from dialogue_kit.text import HAN, without_spaces

# Keeps a key within what Neo4j can index. A longer name is shown, but cannot be linked.
MAX_KEY_CHARACTERS = 1_000
MAX_OBJECT_CHARACTERS = 200

# Han, kana and Thai put no spaces between words, and Korean joins particles to them.
_UNSPACED = re.compile(f"[{HAN}\u3040-\u30ff\u0e00-\u0e7f\u1100-\u11ff]")
_PLAIN_PUNCTUATION = str.maketrans("‘’“”–—【】_", "''\"\"--[] ")


class BoundedKey(NamedTuple):
    """A text's key. The maps take a place in it where a name may start or end to the text's."""

    key: str
    starts: dict[int, int]
    ends: dict[int, int]


def normalize(text: str) -> str:
    """Text in one letter case, width and Chinese script, with underscores as spaces."""
    if text.isascii():
        return text.lower().replace("_", " ")
    # Decomposed, so that a text folds to the same whether taken whole or by character.
    lowered = unicodedata.normalize("NFKD", text).casefold()
    return simplify(unicodedata.normalize("NFKD", lowered).translate(_PLAIN_PUNCTUATION))


def name_key(text: str) -> str:
    return without_spaces(normalize(text))


def index_keys(label: str) -> tuple[str, str] | tuple[None, None]:
    """The key and the reversed key to index a label by, if it can have them."""
    key = name_key(label)
    return (key, key[::-1]) if 0 < len(key) <= MAX_KEY_CHARACTERS else (None, None)


def object_key(text: str) -> str | None:
    """The key of a text that is some fact's object, unless it is too long to be a name."""
    return name_key(text) or None if len(text) <= MAX_OBJECT_CHARACTERS else None


def key_with_boundaries(text: str) -> BoundedKey:
    pieces = [name_key(character) for character in text]
    starts, ends, place = {}, {}, 0
    for index, piece in enumerate(pieces):
        if not piece:
            continue
        if index == 0 or not _is_joined(pieces[index - 1], piece):
            starts[place] = index
        place += len(piece)
        if index + 1 == len(pieces) or not _is_joined(piece, pieces[index + 1]):
            ends[place] = index + 1
    return BoundedKey("".join(pieces), starts, ends)


def _is_joined(left: str, right: str) -> bool:
    if not left or not right:
        return False
    return _is_mark(right[0]) or (_is_in_word(left[-1]) and _is_in_word(right[0]))


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def _is_in_word(character: str) -> bool:
    return (character.isalnum() or _is_mark(character)) and not _UNSPACED.match(character)
