"""Rows of cells parted by tabs, commas or semicolons, and what a header calls the columns."""

import csv
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import yaml

from dialogue_kit.corpora.lines import END_OF_UTTERANCE, NumberedLines
from dialogue_kit.errors import InputError
from dialogue_kit.text import fold

Rows = Iterator[tuple[int, list[str]]]

# These count only where no other heading names the column: `source` may be a citation.
_WEAK_HEADINGS = {
    "context": "history",
    "source": "history",
    **dict.fromkeys(("q", "问", "問"), "question"),
    **dict.fromkeys(("a", "答", "target"), "reply"),
}
_DECORATION = re.compile(r"\([^()]*\)|[*:]|[ _-](?:utterances?|text)$|(?:内容|內容)$")
_MAX_HEADER_CHARACTERS = 10_000
_MAX_CELL_LINES = 200

_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_NEEDS_QUOTES = re.compile('[",\n]|__eou__', re.IGNORECASE)
# A spreadsheet's cell of several lines: how its first line ends, and how a later one begins.
_OPEN_CELL = re.compile(r'(?:^|\t)"(?:[^"\t]|"")*+$')
_REST_OF_CELL = re.compile(r'(?:[^"\t]|"")*+(?:(?P<closed>"(?:\t|$))|$)')


def column_roles(cells: list[str]) -> list[str]:
    """What each cell would name as a heading, or "" for a column that is no part of a dialogue."""
    names = [_DECORATION.sub("", fold(cell[:40])).strip() for cell in cells]
    roles = [_headings().get(name, "") for name in names]
    for index, name in enumerate(names):
        if role := _WEAK_HEADINGS.get(name):
            rivals = {"reply"} if role == "reply" else {"history", "question"}
            if rivals.isdisjoint(roles):
                roles[index] = role
            elif name == "context":
                roles[index] = "knowledge"
    return roles


def is_header(cells: list[str]) -> bool:
    # Knover's files for inference have the one column.
    return cells == ["src"] or sum(map(bool, column_roles(cells))) >= 2


def is_heading(cell: str) -> bool:
    return fold(cell) in _headings()


@cache
def _headings() -> dict[str, str]:
    listed = yaml.safe_load(Path(__file__).with_name("headings.yaml").read_bytes())
    return {heading: role for role, headings in listed.items() for heading in headings}


def header_delimiter(line: str) -> str | None:
    """What parts the line's cells, if it is a header."""
    if len(line) > _MAX_HEADER_CHARACTERS:
        return None
    return next((mark for mark in "\t,;" if is_header(split_cells(line, mark))), None)


def without_title(opening: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """A file's first lines, less any title. Only a header shows for sure where a title ends."""
    for index, (_, line) in enumerate(opening):
        if delimiter := header_delimiter(line.lstrip("\ufeff")):
            above = [text for _, text in opening[:index]]
            return opening if any(_is_row(text, delimiter) for text in above) else opening[index:]
    return opening


def _is_row(line: str, delimiter: str) -> bool:
    if len(line) > _MAX_HEADER_CHARACTERS or END_OF_UTTERANCE.search(line):
        return True
    return any(split_cells(line, delimiter)[1:])


def split_cells(line: str, delimiter: str) -> list[str]:
    if delimiter != "\t":
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))]
    # Corpora with tabs quote nothing, so only the quoting that a spreadsheet would add is undone.
    cells = [cell.strip() for cell in line.split("\t")]
    quotes_all = all(_QUOTED.fullmatch(cell) for cell in cells if cell)
    return [
        cell[1:-1].replace('""', '"').strip()
        if _QUOTED.fullmatch(cell)
        # Tokenised speech has a space after its opening quotation mark.
        and (quotes_all or (cell[1] != " " and _NEEDS_QUOTES.search(cell[1:-1])))
        else cell
        for cell in cells
    ]


def read_rows(path: Path, lines: NumberedLines, delimiter: str) -> Rows:
    """Each filled row with its first line's number. A line break in a cell becomes a space."""
    rows = _tab_rows(path, lines) if delimiter == "\t" else _csv_rows(path, lines, delimiter)
    for number, cells in rows:
        if any(cells):
            yield number, [cell.replace("\n", " ") for cell in cells]


def _csv_rows(path: Path, lines: NumberedLines, delimiter: str) -> Rows:
    numbers: list[int] = []

    def texts() -> Iterator[str]:
        for number, line in lines:
            numbers.append(number)
            yield line.rstrip() + "\n"

    try:
        for cells in csv.reader(texts(), delimiter=delimiter, skipinitialspace=True, strict=True):
            yield numbers[0], [cell.strip() for cell in cells]
            numbers.clear()
    except csv.Error as error:
        raise InputError(
            f"{path}:{numbers[0]}: not valid CSV: {error}; check the row's quotation marks"
        ) from None


def _tab_rows(path: Path, lines: NumberedLines) -> Rows:
    lines = iter(lines)
    following = next(lines, None)
    while following:
        number, line = following
        parts, is_open, is_closed = [line], bool(_OPEN_CELL.search(line)), True
        # A quotation mark that the next row does not close is only text.
        while (following := next(lines, None)) and is_open:
            rest = _REST_OF_CELL.match(following[1])
            if not rest or len(parts) > _MAX_CELL_LINES:
                break
            parts.append(following[1])
            is_closed = bool(rest["closed"])
            is_open = not is_closed or bool(_OPEN_CELL.search(following[1][rest.end() :]))
        if not is_closed:
            raise InputError(f"{path}:{number}: a cell opens a quotation mark that is never closed")
        yield number, split_cells("\n".join(parts), "\t")
