"""Giving copied text back the case, width, accents and spaces that tokenizing took from it."""

import re
import unicodedata
from collections.abc import Iterable

from dialogue_kit.segmentation import UNIT

# A shorter match is as likely to be chance as a copy.
_SHORTEST_COPY = 4


def squeezed(text: str) -> str:
    """The text without case, width, accents or spaces."""
    plain = unicodedata.normalize("NFKD", text.casefold())
    return "".join(c for c in plain if not (c.isspace() or unicodedata.combining(c)))


def respelled(reply: str, sources: Iterable[str]) -> str:
    """The reply with each stretch that it shares with a source spelled as the source has it."""
    source = "\0".join(sources)
    keys, starts, ends = [], {}, {}
    length = 0
    for unit in UNIT.finditer(source):
        keys.append(squeezed(unit[0]))
        starts[length] = unit.start()
        length += len(keys[-1])
        ends[length] = unit.end()
    haystack = "".join(keys)

    units = list(UNIT.finditer(reply))
    parts, written, first = [], 0, 0
    while first < len(units):
        key, best = "", None
        for last in range(first, len(units)):
            key += squeezed(units[last][0])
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
