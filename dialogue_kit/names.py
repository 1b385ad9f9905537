"""Finding known names in a text, where a long name hides the shorter ones that overlap it."""

import re
from collections.abc import Callable, Iterable, Mapping

Span = tuple[int, int]


def longest_first(names: Iterable[str]) -> list[str]:
    """Each name once, without the empty one. Names of one length keep their order."""
    return sorted(filter(None, dict.fromkeys(names)), key=len, reverse=True)


def longest_name(text: str, names: Iterable[str]) -> str:
    """The longest name that the text holds, the first given of equals, or ""."""
    return max((name for name in names if name in text), key=len, default="")


def find_names(
    text: str,
    names: Iterable[str],
    *,
    ignore_case: bool = False,
    accept: Callable[[int, int], bool] | None = None,
) -> list[Span]:
    """The (start, end) of each mention, in text order. Longer names claim their places first.

    accept: whether a span may be a mention, such as by its word boundaries.
    """
    spans, taken = [], [False] * len(text)
    for name in longest_first(names):
        for match in re.finditer(re.escape(name), text, re.IGNORECASE if ignore_case else 0):
            start, end = match.span()
            if not any(taken[start:end]) and (accept is None or accept(start, end)):
                spans.append((start, end))
                taken[start:end] = [True] * (end - start)
    return sorted(spans)


def name_pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Matches the longest name that starts at a place, for reading a text from the left."""
    return re.compile("|".join(map(re.escape, longest_first(names))) or "(?!)")


def replace_names(text: str, replacements: Mapping[str, str]) -> str:
    """Replace names from the left, in one pass, so that two names can be swapped."""
    return name_pattern(replacements).sub(lambda match: replacements[match[0]], text)
