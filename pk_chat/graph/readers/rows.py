"""Rows of text, as spreadsheets save them, databases dump them and people type them."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines
from pk_chat.graph.readers.headings import PARTS, find, is_triple_header

Row = tuple[int, list[str]]

SAMPLE_ROWS = 1_000

# In order of preference. A value is unlikely to hold one of the first kind, which needs no quotes.
_RARE_SEPARATORS = ("\t", "|||", "###")
_SEPARATORS = (*_RARE_SEPARATORS, ",", ";", "|")
_SEPARATOR_ROWS = 50
_MAX_WARNINGS = 10
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_OPEN_CELL = re.compile(r'"(?:[^"]|"")*+')
_CELL = re.compile(r'("(?:[^"]|"")*+"(?=\t)|[^\t]*)\t')
_CELL_END = re.compile(r'\t|(?<!")"(?:"")*+$')
_MAX_CELL_LINES = 1000


class Table(NamedTuple):
    # For messages.
    where: str
    # The predicate of a table of pairs, and what other tables call this one.
    name: str
    # The rows that are not blank, each with the line that it starts on. It can be called again,
    # and tells of suspect rows if `report=True`.
    rows: Callable[..., Iterator[Row]]


def read_table(path: Path) -> Table:
    samples = {separator: _sample(path, separator) for separator in _SEPARATORS}
    return Table(str(path), path.stem, partial(_rows, path, _choose_separator(path, samples)))


def count_columns(sample: list[Row]) -> int:
    """How many cells most rows have, less the columns at the end that are always blank."""
    widths = Counter(len(cells) for _, cells in sample)
    usual = max(widths, key=lambda width: (widths[width], width == len(PARTS), width))
    filled = (p + 1 for _, cells in sample for p, cell in enumerate(cells[:usual]) if cell)
    return max(filled, default=usual)


def _rows(path: Path, separator: str, report: bool = False) -> Iterator[Row]:
    # Joining files that Windows saved leaves byte order marks at the start of lines.
    # A name pasted from a web page must be the same entity as that name typed.
    lines = (line.lstrip("\ufeff").replace("\xa0", " ") + "\n" for _, line in read_lines(path))
    if separator == "\t":
        return _tab_rows(lines)
    if separator in _RARE_SEPARATORS:
        rows = enumerate((list(map(str.strip, line.split(separator))) for line in lines), 1)
        return (row for row in rows if any(row[1]))
    return _quoted_rows(path, lines, separator, _MAX_WARNINGS if report else 0)


def _tab_rows(lines: Iterator[str]) -> Iterator[Row]:
    # Dumps leave quotation marks bare ("Weird Al" Yankovic), which `csv` would misread.
    numbered = enumerate(lines, 1)
    ahead: deque[tuple[int, str]] = deque()
    while row := (ahead.popleft() if ahead else next(numbered, None)):
        number, line = row
        if '"' in line:
            while _OPEN_CELL.fullmatch(line.rpartition("\t")[2]):
                if not (rest := _rest_of_cell(numbered, ahead)):
                    break
                line += rest
            cells = line.split("\t")
            # A triple's own tabs are never taken for part of a value.
            if len(cells) > len(PARTS):
                cells = _CELL.findall(line.rstrip("\n") + "\t")
            cells = [_unquote(cell.strip()) for cell in cells]
        else:
            cells = list(map(str.strip, line.split("\t")))
        if any(cells):
            yield number, cells


def _rest_of_cell(lines: Iterator[tuple[int, str]], ahead: deque[tuple[int, str]]) -> str:
    """The lines that close a spreadsheet's quoted cell. Others stay in `ahead`, to be rows."""
    # A row has a tab or is an error, so no triple is lost among lines that have none.
    while len(ahead) < _MAX_CELL_LINES and not (ahead and _CELL_END.search(ahead[-1][1])):
        if not (following := next(lines, None)):
            break
        ahead.append(following)
    rest = "".join(line for _, line in ahead)
    if not _QUOTED.fullmatch('"' + rest.partition("\t")[0].rstrip("\n")):
        return ""
    ahead.clear()
    return rest


def _unquote(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"').strip() if quoted else cell


def _quoted_rows(path: Path, lines: Iterator[str], separator: str, warnings: int) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if warnings and reader.line_num > number and _swallows_rows(cells, separator):
                warnings -= 1
                say(
                    f"{path}:{number}: a quoted value runs to line {reader.line_num} and takes in "
                    "what look like rows; if they are, mend the quotation mark and use --replace"
                )
            if any(cells):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}:{number}: not valid CSV: {error}; check the row's quotation marks"
        ) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    return any(
        line.count(separator) == len(cells) - 1 > 0
        for cell in cells
        for line in cell.splitlines()[1:]
    )


def _sample(path: Path, separator: str) -> list[Row]:
    rows: list[Row] = []
    # Under the wrong separator an error means nothing, and under the right one it comes again.
    with suppress(InputError):
        rows.extend(islice(_rows(path, separator), _SEPARATOR_ROWS))
    return rows


def _choose_separator(path: Path, samples: dict[str, list[Row]]) -> str:
    for separator, sample in samples.items():
        if any(is_triple_header(cells) for _, cells in sample):
            return separator
    for separator, sample in samples.items():
        if sample and len(sample[0][1]) > 1 and find("name", sample[0][1]) is not None:
            return separator
    for width in (len(PARTS), 2):
        counts = {
            separator: sum(len(cells) >= width for _, cells in sample)
            for separator, sample in samples.items()
        }
        best, *rivals = (each for each in _SEPARATORS if counts[each] == max(counts.values()))
        if not counts[best]:
            continue
        if rivals and best not in _RARE_SEPARATORS:
            raise InputError(
                f"{path}:{samples[best][0][0]}: the separator could be {best!r} or {rivals[0]!r}; "
                "add a header of subject, predicate and object"
            )
        return best
    return "\t" if path.suffix.lower() == ".tsv" else ","
