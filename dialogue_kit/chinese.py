"""Matching Traditional and Simplified Chinese, through OpenCC."""

from functools import cache
from typing import Any

from dialogue_kit.text import has_han


def simplify(text: str) -> str:
    """Text in Simplified characters, to compare by and not to show: 霧港燈塔 gives 雾港灯塔.

    Each character is converted alone. So the length stays, and a name folds alike in any sentence.
    """
    return text if text.isascii() else text.translate(_SIMPLIFIED)


@cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


class _Table(dict[int, str]):
    """A table for `str.translate` that asks OpenCC once about each character."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        # Twice, since a few Simplified characters are also the Traditional form of another.
        if has_han(character):
            character = _converter().convert(_converter().convert(character))
        self[code] = character
        return character


_SIMPLIFIED = _Table()
