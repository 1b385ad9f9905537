"""A file's numbered lines, and the JSON values in them, each with the line it starts on."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from dialogue_kit.errors import InputError

NumberedLines = Iterable[tuple[int, str]]

END_OF_UTTERANCE = re.compile("__eou__", re.IGNORECASE)
MAX_DOCUMENT_CHARACTERS = 50_000_000

# Joining files that Windows saved leaves one at the start of each.
_BYTE_ORDER_MARK = "\ufeff"
_NOTHING = re.compile("(?!)")
_PADDING = re.compile(rf"[\s{_BYTE_ORDER_MARK}]*")


def is_blank(line: str) -> bool:
    return not line.replace(_BYTE_ORDER_MARK, "").strip()


def filled_lines(lines: NumberedLines) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Tabs at either end stay, since they part empty columns."""
    for number, line in lines:
        if not is_blank(line):
            yield number, line.lstrip(_BYTE_ORDER_MARK)


@contextmanager
def located(path: Path, line: int) -> Iterator[None]:
    """Put the file and the line before the message of an `InputError` from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}:{line}: {error}") from None


@dataclass(frozen=True)
class Number:
    """A JSON number as the file spells it, so that a rating of 8.30 is not read as 8.3."""

    spelling: str


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = {}
    for key, value in pairs:
        if key in members:
            raise InputError(f"the key {key[:40]!r} appears twice")
        members[key] = value
    return members


_DECODER = json.JSONDecoder(
    object_pairs_hook=_without_repeated_keys, parse_int=Number, parse_float=Number
)


def read_values(
    path: Path, lines: Iterator[tuple[int, str]], *, array_record: re.Pattern[str] = _NOTHING
) -> Iterator[tuple[int, Any]]:
    """JSON Lines is streamed. An array, or objects spread over lines, is read whole.

    `lines` begins at the file's first that is not blank. An array that begins as `array_record`
    does is one record, and any other is a list of them.
    """
    first = next(lines)
    number, line = first
    opening = line[_skip_padding(line, 0) :]
    if (opening.startswith("[") and not array_record.match(opening)) or _is_unfinished(opening):
        yield from _Scanner(path, number, _join(path, chain([first], lines))).records(array_record)
    else:
        for number, line in chain([first], lines):
            yield from _Scanner(path, number, line).records(array_record)


def _skip_padding(text: str, position: int) -> int:
    padding = _PADDING.match(text, position)
    return padding.end() if padding else position


def _is_unfinished(line: str) -> bool:
    try:
        _DECODER.raw_decode(line)
    except json.JSONDecodeError as error:
        return error.pos >= len(line.rstrip())
    except (InputError, RecursionError):
        pass  # The scanner meets it again and reports it with its line.
    return False


def _join(path: Path, lines: Iterable[tuple[int, str]]) -> str:
    kept, size = [], 0
    for number, line in lines:
        size += len(line) + 1
        if size > MAX_DOCUMENT_CHARACTERS:
            raise InputError(
                f"{path}:{number}: JSON that spans lines is limited to "
                f"{MAX_DOCUMENT_CHARACTERS:,} characters; put each whole record on one line"
            )
        kept.append(line)
    return "\n".join(kept)


class _Scanner:
    """Steps through a text's top-level values and arrays, since `json` gives no line numbers."""

    def __init__(self, path: Path, line: int, text: str) -> None:
        self._path, self._line, self._text = path, line, text
        self._position = 0
        self._advance(0)

    def records(self, array_record: re.Pattern[str]) -> Iterator[tuple[int, Any]]:
        while self._position < len(self._text):
            if not array_record.match(self._text, self._position) and self._take("["):
                yield from self._array_items()
            else:
                yield self._value()

    def _array_items(self) -> Iterator[tuple[int, Any]]:
        while not self._take("]"):
            yield self._value()
            if not self._take(",") and not self._text.startswith("]", self._position):
                raise self._error("not valid JSON: expected ',' or ']' after a record")

    def _value(self) -> tuple[int, Any]:
        line = self._line
        try:
            value, end = _DECODER.raw_decode(self._text, self._position)
        except json.JSONDecodeError as error:
            self._line += self._text.count("\n", self._position, error.pos)
            cause = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
            if self._line != line:
                cause += f", in the record that starts on line {line}"
            raise self._error(cause) from None
        except RecursionError:
            raise self._error("the JSON is nested too deeply") from None
        except InputError as error:
            raise self._error(str(error)) from None
        self._advance(end)
        return line, value

    def _take(self, symbol: str) -> bool:
        found = self._text.startswith(symbol, self._position)
        if found:
            self._advance(self._position + 1)
        return found

    def _advance(self, position: int) -> None:
        position = _skip_padding(self._text, position)
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self._path}:{self._line}: {cause}")
