"""Reading filled sheets: each system's mean rating with its interval, and how far raters agree."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, islice
from pathlib import Path
from typing import Any

import numpy as np
from charset_normalizer import from_path
from pydantic import ValidationError

from dialogue_kit.console import say
from dialogue_kit.corpora.lines import located
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json
from dialogue_kit.metrics.bootstrap import interval
from dialogue_kit.ratings.export import Key
from dialogue_kit.reports.tables import Table

MAX_SHEET_BYTES = 200_000_000
_SEPARATORS = ",;\t|"
_TITLE_ROWS = 50
# The last reads any bytes.
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "latin_1"]

# By row id and criterion.
Ratings = dict[tuple[str, str], int]


def total(paths: Sequence[Path], key_file: Path) -> dict[str, Any]:
    """Each sheet is one rater's."""
    key = read_key(key_file)
    for first, second in combinations(paths, 2):
        if first.samefile(second):
            raise InputError(f"{second} is given twice, and would count as two raters")
    sheets = [read_sheet(path, key) for path in paths]
    if not any(sheets):
        raise InputError("the sheets hold no ratings yet")
    _refuse_copies(paths, sheets)
    cells = len(key.rows) * len(key.criteria)
    by_row: dict[str, dict[str, list[int]]] = {name: defaultdict(list) for name in key.criteria}
    for path, sheet in zip(paths, sheets, strict=True):
        if len(sheet) < cells:
            say(f"{path}: {cells - len(sheet):,} of {cells:,} ratings are missing")
        for (row_id, name), rating in sheet.items():
            by_row[name][row_id].append(rating)
    return {
        "criteria": key.paper,
        "unit": key.unit,
        "scale": [0, key.top],
        "raters": sum(map(bool, sheets)),
        "systems": {
            system: {name: _mean(key, system, rows) for name, rows in by_row.items()}
            for system in key.systems
        },
        "agreement": {name: agreement(rows.values()) for name, rows in by_row.items()},
    }


def _refuse_copies(paths: Sequence[Path], sheets: Sequence[Ratings]) -> None:
    """Each rater gets another order of rows, so a copy is known even if it was saved anew."""
    for (first, ratings), (second, others) in combinations(zip(paths, sheets, strict=True), 2):
        if ratings and list(ratings.items()) == list(others.items()):
            raise InputError(
                f"{second} has the ratings of {first}, in the same order: a copy is not a second"
                " rater, so leave it out"
            )
        if ratings and ratings == others:
            say(f"{second} agrees with {first} on every rating; check that it is not a copy")


def _mean(key: Key, system: str, ratings: dict[str, list[int]]) -> dict[str, Any]:
    by_dialogue: dict[int, list[int]] = defaultdict(list)
    rated = [row_id for row_id, row in key.rows.items() if row.system == system]
    rated = [row_id for row_id in rated if row_id in ratings]
    for row_id in rated:
        by_dialogue[key.rows[row_id].dialogue] += ratings[row_id]
    sums = [(sum(given), len(given)) for given in by_dialogue.values()]
    count = sum(size for _, size in sums)
    return {
        "mean": sum(points for points, _ in sums) / count if count else None,
        "interval": interval(np.array(sums)) if len(sums) > 1 else None,
        "ratings": count,
        "items": len(rated),
    }


def agreement(items: Iterable[Sequence[int]]) -> dict[str, Any]:
    """Fleiss' kappa over the items with two ratings or more, which need not have equally many.

    It is None where it is undefined: with no such item, or with one rating throughout.
    """
    tallies = [Counter(ratings) for ratings in items if len(ratings) > 1]
    if not tallies:
        return {"fleiss_kappa": None, "observed": None, "items": 0}
    observed, shares = 0.0, defaultdict[int, float](float)
    for tally in tallies:
        raters = tally.total()
        observed += sum(n * (n - 1) for n in tally.values()) / (raters * (raters - 1))
        for rating, times in tally.items():
            shares[rating] += times / raters / len(tallies)
    observed /= len(tallies)
    by_chance = sum(share**2 for share in shares.values())
    kappa = (observed - by_chance) / (1 - by_chance) if len(shares) > 1 else None
    return {"fleiss_kappa": kappa, "observed": observed, "items": len(tallies)}


def print_totals(totals: dict[str, Any]) -> None:
    print(f"{totals['raters']} raters, from 0 to {totals['scale'][1]}; means with 95% intervals")
    for name, agreed in totals["agreement"].items():
        title = (
            f"{name}: Fleiss' kappa {_format(agreed['fleiss_kappa'])}, "
            f"agreement {_format(agreed['observed'])}, over {agreed['items']:,} items"
        )
        rows = []
        for system, means in totals["systems"].items():
            mean = means[name]
            low, high = map(_format, mean["interval"] or (None, None))
            counts = f"{mean['ratings']:,}", f"{mean['items']:,}"
            rows.append([system, f"{_format(mean['mean'])} [{low}, {high}]", *counts])
        print("\n" + Table(title, ["System", "Mean", "Ratings", "Items"], [rows]).as_text())


def _format(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def read_key(path: Path) -> Key:
    try:
        return Key.model_validate(read_json(path))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the file"
        raise InputError(
            f"{path}: not a key from this version's `ratings export`: {place!r}: {fault['msg']}"
        ) from None


def read_sheet(path: Path, key: Key) -> Ratings:
    """A filled sheet, as a spreadsheet or a person has saved it."""
    if path.stat().st_size > MAX_SHEET_BYTES:
        raise InputError(f"{path}: a sheet may have at most {MAX_SHEET_BYTES:,} bytes")
    # Only ids and digits are read, so it does not matter what Excel has made of the other text.
    text = str(from_path(path, threshold=math.inf, cp_isolation=_ENCODINGS).best())
    separator, header_line, header = _find_header(path, text, key)
    with located(path, header_line):
        id_column, *columns = (_find_column(header, name) for name in ("id", *key.criteria))
    ratings: Ratings = {}
    lines: dict[str, int] = {}
    for line, cells in _read_rows(path, text, separator):
        with located(path, line):
            if line < header_line and any(_fold(cell) in key.rows for cell in cells):
                raise InputError("this row is above the headings; move those to the top")
            if line <= header_line or cells == header:
                continue
            cells += [""] * (len(header) - len(cells))
            row_id = _fold(cells[id_column])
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
                    ratings[row_id, name] = _parse_rating(cell, name, key.top)
    return ratings


def _unknown_id(cell: str) -> str:
    if not cell.strip():
        return "this row has ratings but no id; restore the id, or remove the row"
    return f"the id {cell[:20]!r} is not in the key; is the sheet from another export?"


def _fold(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().lower()


def _heading(cell: str) -> str:
    return re.sub("[^a-z]", "", _fold(cell))


def _read_rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on."""
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}:{line}: not valid CSV: {error}") from None


def _find_header(path: Path, text: str, key: Key) -> tuple[str, int, list[str]]:
    if "\0" in text[:1000]:
        raise InputError(f"{path}: a workbook; save the sheet as CSV")
    criteria = set(map(_heading, key.criteria))
    for separator in _SEPARATORS:
        # Under the wrong separator an error means nothing.
        with suppress(InputError):
            for line, cells in islice(_read_rows(path, text, separator), _TITLE_ROWS):
                headings = set(map(_heading, cells))
                if "id" in headings and headings & criteria:
                    return separator, line, cells
    raise InputError(f"{path}:1: found no row with the headings id and {', '.join(key.criteria)}")


def _find_column(header: list[str], name: str) -> int:
    places = [place for place, cell in enumerate(header) if _heading(cell) == _heading(name)]
    if len(places) != 1:
        raise InputError(f"expected one column headed {name}, but found {len(places)}")
    return places[0]


def _parse_rating(cell: str, name: str, top: int) -> int:
    # A comma is a decimal mark, unless it could part thousands.
    spelling = re.sub(r",(?=\d\d?(?!\d))", ".", _fold(cell).removeprefix("'"))
    with suppress(ValueError):
        if "_" not in spelling and float(spelling) in range(top + 1):
            return int(float(spelling))
    raise InputError(
        f"{name} is {cell[:20]!r}, but must be a whole number from 0 to {top}, or empty"
    )
