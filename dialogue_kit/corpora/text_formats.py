"""Whether a file is JSON or one of the formats that are lines of text, judged by its opening."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from dialogue_kit.corpora import dailydialog, personachat, plato
from dialogue_kit.corpora.text_lines import NumberedLines, filled_lines
from dialogue_kit.errors import InputError
from dialogue_kit.records import Dialogue

# Enough to see past a title.
OPENING_LINES = 10

JSON_RECORD = re.compile(r"""[\s\[]*\{\s*["']""")
# An utterance may begin with a bracket too, but is never brackets alone.
_BRACKETS = re.compile(r"[\s\[\]{}]+")


@dataclass(frozen=True)
class TextFormat:
    name: str
    # Whether a file can begin with this line and the following one.
    opens: Callable[[str, str], bool]
    # Whether a line holds something that ordinary text would not.
    is_marked: Callable[[str], bool]
    read: Callable[[Path, NumberedLines], Iterator[Dialogue]]


# The first to recognise a line has the file, so the more particular come first.
_TEXT_FORMATS = (
    TextFormat("personachat", personachat.opens, personachat.is_marked, personachat.read_text),
    TextFormat("dailydialog", dailydialog.opens, dailydialog.is_marked, dailydialog.read_text),
    TextFormat("plato", plato.opens, plato.is_marked, plato.read_text),
)


def opens_json(line: str) -> bool:
    return bool(JSON_RECORD.match(line) or _BRACKETS.fullmatch(line))


def recognise_text(path: Path, opening: Sequence[tuple[int, str]]) -> TextFormat | None:
    """The format of a file that begins with these filled lines; None leaves it to JSON."""
    first_number, first = opening[0]
    start, found = _first_known_line(opening)
    if start == first_number or (found is None and first.lstrip().startswith(("{", "["))):
        return found
    shown = repr(first.strip()[:20])
    if start is None:
        raise InputError(
            f"{path}:{first_number}: not a known format: expected JSON, or text with __eou__, "
            f"tabs or 'your persona:', but found {shown}"
        )
    tab_hint = "; columns must be parted by tabs" if found and re.search("[,;]", first) else ""
    raise InputError(
        f"{path}:{first_number}: {shown} is not like the {found.name if found else 'JSON'} "
        f"records from line {start} on; if it is a title, remove it{tab_hint}"
    )


def is_text_corpus(lines: Sequence[str]) -> bool:
    """Whether lines that might be ordinary text, with its tabs and numbers, are a corpus."""
    opening = list(islice(filled_lines(enumerate(lines, 1)), OPENING_LINES))
    _, found = _first_known_line(opening)
    return found is not None and any(map(found.is_marked, lines))


def _first_known_line(opening: Sequence[tuple[int, str]]) -> tuple[int | None, TextFormat | None]:
    """The line at which a format begins, if any, and that format unless it is JSON."""
    following_lines = [line for _, line in opening[1:]]
    for (number, line), following in zip(opening, [*following_lines, ""], strict=False):
        if opens_json(line):
            return number, None
        for candidate in _TEXT_FORMATS:
            if candidate.opens(line, following):
                return number, candidate
    return None, None
