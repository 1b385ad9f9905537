"""CSV and TSV, as spreadsheets save them and people type them."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines
from pk_chat.graph.readers.columns import PARTS, Columns, role_of
from pk_chat.graph.staging import Staging

Row = tuple[int, list[str]]

# In order of preference: a value is least likely to hold the first.
_SEPARATORS = "\t,;|"
_SAMPLE_ROWS = 50
# PLATO's corpora can have three columns too.
_DIALOGUE_MARK = re.compile(r"__eou__|^\d+ your persona:")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_OPEN_CELL = re.compile(r'"(?:[^"]|"")*+')
_CELL = re.compile(r'("(?:[^"]|"")*+"(?=\t)|[^\t]*)\t')
_CELL_END = re.compile(r'\t|(?<!")"(?:"")*+$')
_MAX_CELL_LINES = 1000


def read_table(path: Path, staging: Staging) -> None:
    samples = {separator: _sample(path, separator) for separator in _SEPARATORS}
    separator = _choose_separator(path, samples)
    sample = samples[separator]
    header_line, headings = _find_header(sample) or (0, [])
    try:
        columns = Columns(headings or PARTS, "column")
    except InputError as error:
        raise InputError(f"{path}:{header_line}: {error}") from None
    if any(_DIALOGUE_MARK.search(cell) for _, cells in sample for cell in cells):
        raise InputError(f"{path}: these are dialogues as text, which hold no triples")
    if sample and not headings:
        _check_first_row(path, *sample[0])
    for number, cells in _rows(path, separator):
        if number < header_line:
            if sum(map(bool, cells)) >= len(PARTS):
                raise InputError(
                    f"{path}:{number}: this could be a title or a triple; "
                    f"remove it, or move it below the header on line {header_line}"
                )
            staging.skipped["line above the header"] += 1
        # A header may come again where files were joined.
        elif cells != headings:
            try:
                columns.stage(cells, staging)
            except InputError as error:
                raise InputError(f"{path}:{number}: {error}") from None


def _rows(path: Path, separator: str) -> Iterator[Row]:
    """The rows that are not blank, each with the line that it starts on."""
    # Joining files that Windows saved leaves byte order marks at the start of lines.
    lines = (line.lstrip("\ufeff") + "\n" for _, line in read_lines(path))
    if separator == "\t":
        return _tab_rows(lines)
    return _quoted_rows(path, lines, separator)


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


def _quoted_rows(path: Path, lines: Iterator[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if any(cells):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}:{number}: not valid CSV: {error}; check the row's quotation marks"
        ) from None


def _sample(path: Path, separator: str) -> list[Row]:
    rows: list[Row] = []
    # Under the wrong separator an error means nothing, and under the right one it comes again.
    with suppress(InputError):
        rows.extend(islice(_rows(path, separator), _SAMPLE_ROWS))
    return rows


def _choose_separator(path: Path, samples: dict[str, list[Row]]) -> str:
    for separator, sample in samples.items():
        if _find_header(sample):
            return separator
    triples = {
        separator: sum(len(cells) >= len(PARTS) for _, cells in sample)
        for separator, sample in samples.items()
    }
    best, *rivals = (each for each in _SEPARATORS if triples[each] == max(triples.values()))
    if not triples[best]:
        return "\t" if path.suffix.lower() == ".tsv" else ","
    if rivals and best != "\t":
        raise InputError(
            f"{path}:{samples[best][0][0]}: the separator could be {best!r} or {rivals[0]!r}; "
            "add a header of subject, predicate and object"
        )
    return best


def _find_header(sample: list[Row]) -> Row | None:
    return next((row for row in sample if set(map(role_of, row[1])).issuperset(PARTS)), None)


def _check_first_row(path: Path, number: int, cells: list[str]) -> None:
    # One letter proves nothing, and nor does a predicate such as "name" on its own.
    are_headings = [len(cell) > 1 and role_of(cell) is not None for cell in cells]
    if are_headings[0] or sum(are_headings) > 1:
        raise InputError(
            f"{path}:{number}: this looks like a header, but not of triples; give each fact "
            "its own row, under the headings subject, predicate and object"
        )
    say(f"No header found, so line {number} is read as a triple: {' | '.join(cells)[:200]}")
