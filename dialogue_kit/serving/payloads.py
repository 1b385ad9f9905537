"""A request's bytes as JSON, read as a corpus's would be."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dialogue_kit.corpora.fields import Record, as_record
from dialogue_kit.corpora.json_values import read_values
from dialogue_kit.errors import InputError
from dialogue_kit.serving.limits import MAX_NESTING, Refusal

# Stands where a message would name a file.
REQUEST = Path("request")
# White space, and the bytes of a byte order mark.
PADDING = b" \t\r\n\xef\xbb\xbf"

# No byte of a longer UTF-8 character is one of these.
_MARK = re.compile(rb'["\\{}\[\]]')


class Nesting:
    """Follows the brackets of JSON that arrives in parts, reading each byte once."""

    def __init__(self) -> None:
        self.has_closed = False
        self._depth, self._in_text = 0, False
        # Where in the coming part the byte after a backslash is.
        self._escaped = -1

    def read(self, part: bytes) -> None:
        for found in _MARK.finditer(part):
            mark = found[0]
            if found.start() == self._escaped:
                continue
            if mark == b'"':
                self._in_text = not self._in_text
            elif mark == b"\\":
                self._escaped = found.end()
            elif not self._in_text:
                self._depth += 1 if mark in b"{[" else -1
                self.has_closed |= self._depth == 0
                if self._depth > MAX_NESTING:
                    raise Refusal(400, f"JSON may be nested at most {MAX_NESTING} deep")
        self._escaped -= len(part)


def values_of(body: bytes) -> Iterator[tuple[int, Any]]:
    """One value, the items of a list, or JSON Lines, each with the line it starts on."""
    Nesting().read(body)
    try:
        text = body.decode()
    except UnicodeDecodeError:
        raise Refusal(400, "a request must be UTF-8") from None
    return read_values(REQUEST, iter([(1, text)]))


def object_of(body: bytes) -> Record:
    if body.lstrip(PADDING).startswith(b"{"):
        values = values_of(body)
        _, value = next(values)
        if next(values, None) is None:
            return as_record(value, "the request")
    raise InputError("the request must be one JSON object")
