"""Reading a filled sheet, as a spreadsheet or a person has saved it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from dialogue_kit.corpora.text_lines import located
from dialogue_kit.errors import InputError
from dialogue_kit.ratings.key import Key

MAX_SHEET_BYTES = 200_000_000
_SEPARATORS = ",;\t|"
_TITLE_ROWS = 50

# By row id and criterion.
Ratings = dict[tuple[str, str], int]


def read_sheet(path: Path, key: Key) -> Ratings:
    if path.stat().st_size > MAX_SHEET_BYTES:
        raise InputError(f"{path}: a sheet may have at most {MAX_SHEET_BYTES:,} bytes")
    # Only ids and digits are read, so it does not matter what Excel has made of the other text.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    separator, header_line, header = _find_header(path, text, key)
    with located(path, header_line):
        id_column, *columns = (_column(header, name) for name in ("id", *key.criteria))
    ratings: Ratings = {}
    lines: dict[str, int] = {}
    for line, cells in _rows(path, text, separator):
        with located(path, line):
            if line < header_line and any(_folded(cell) in key.rows for cell in cells):
                raise InputError("this row is above the headings; move those to the top")
            if line <= header_line or cells == header:
                continue
            cells += [""] * (len(header) - len(cells))
            row_id = _folded(cells[id_column])
            typed = {name: cells[c].strip() for name, c in zip(key.criteria, columns, strict=True)}
            if row_id not in key.rows:
                if row_id or any(typed.values()):
                    raise InputError(_unknown_id(cells[id_column]))
                continue
            if lines.setdefault(row_id, line) != line:
                raise InputError(f"{row_id} is also on line {lines[row_id]}; one file a rater")
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError("the row has more cells than there are headings; head each column")
            for name, cell in typed.items():
                if cell:
                    ratings[row_id, name] = _rating(cell, name, key.top)
    return ratings


def _unknown_id(cell: str) -> str:
    if not cell.strip():
        return "this row has ratings but no id; restore the id, or remove the row"
    return f"the id {cell[:20]!r} is not in the key; is the sheet from another export?"


def _folded(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().lower()


def _heading(cell: str) -> str:
    return re.sub("[^a-z]", "", _folded(cell))


def _rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}:{line}: not valid CSV: {error}") from None


def _find_header(path: Path, text: str, key: Key) -> tuple[str, int, list[str]]:
    if "\0" in text[:1000]:
        raise InputError(f"{path}: a workbook or UTF-16; save the sheet as CSV in UTF-8")
    criteria = set(map(_heading, key.criteria))
    for separator in _SEPARATORS:
        # Under the wrong separator an error means nothing.
        with suppress(InputError):
            for line, cells in islice(_rows(path, text, separator), _TITLE_ROWS):
                headings = set(map(_heading, cells))
                if "id" in headings and headings & criteria:
                    return separator, line, cells
    raise InputError(f"{path}:1: found no row with the headings id and {', '.join(key.criteria)}")


def _column(header: list[str], name: str) -> int:
    places = [place for place, cell in enumerate(header) if _heading(cell) == _heading(name)]
    if len(places) != 1:
        raise InputError(f"expected one column headed {name}, but found {len(places)}")
    return places[0]


def _rating(cell: str, name: str, top: int) -> int:
    # A comma is a decimal mark, unless it could part thousands.
    spelling = re.sub(r",(?=\d\d?(?!\d))", ".", _folded(cell).removeprefix("'"))
    with suppress(ValueError):
        if "_" not in spelling and float(spelling) in range(top + 1):
            return int(float(spelling))
    hint = "; save the sheet as CSV in UTF-8" if "\ufffd" in cell else ""
    raise InputError(
        f"{name} is {cell[:20]!r}, but must be a whole number from 0 to {top}, or empty{hint}"
    )
