"""The sheets of an xlsx workbook as tables, through openpyxl."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime, time
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook

from dialogue_kit.errors import InputError
from pk_chat.graph.readers.rows import Row, Table

MAX_UNPACKED_BYTES = 2_000_000_000

# 000000, 0.00 and 0.0%, where what is shown is part of the value: a stock code, a price, a share.
_DIGITS_FORMAT = re.compile(r"(0+)(?:\.(0+))?(%?)")


def read_sheets(path: Path) -> list[Table]:
    with _open(path, data_only=True) as book:
        titles = [sheet.title for sheet in book.worksheets]
    tables = [Table(f"{path}[{title}]", title, partial(_rows, path, title)) for title in titles]
    tables = [table for table in tables if next(table.rows(), None)]
    # A lone sheet is seldom given a name.
    return [tables[0]._replace(name=path.stem)] if len(tables) == 1 else tables


@contextmanager
def _open(path: Path, *, data_only: bool) -> Iterator[Any]:
    with _explain_errors(path), ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path}: over {MAX_UNPACKED_BYTES:,} bytes unpacked; save it as CSV")
    with _explain_errors(path), ExitStack() as stack:
        # They tell of styles and extensions that are passed over.
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(path, read_only=True, data_only=data_only)
        yield stack.enter_context(closing(book))


@contextmanager
def _explain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    # openpyxl lets through whatever zipfile, the XML parser or its own descriptors raise.
    except Exception as error:
        raise InputError(f"{path}: damaged, or not an xlsx workbook: {error}") from None


def _rows(path: Path, title: str, report: bool = False) -> Iterator[Row]:
    with _open(path, data_only=True) as values, _open(path, data_only=False) as formulas:
        sheets = values[title], formulas[title]
        for sheet in sheets:
            # Some programs record a sheet's size wrongly, which would hide rows.
            sheet.reset_dimensions()
        for number, (row, written) in enumerate(zip(*sheets, strict=True), 1):
            for cell, source in zip(row, written, strict=True):
                if source.data_type == "f" and cell.value is None and cell.data_type == "n":
                    raise InputError(
                        f"{path}[{title}]:{number}: the formula in {source.coordinate} has no "
                        "saved result; open the workbook in a spreadsheet and save it"
                    )
            if any(cells := list(map(_text, row))):
                yield number, cells


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float):
        if not (shown := _DIGITS_FORMAT.fullmatch(cell.number_format)):
            return f"{value:.15g}" if isinstance(value, float) else str(value)
        whole, _, fraction = f"{value * (100 if shown[3] else 1):.15g}".partition(".")
        # Padded, but never rounded.
        fraction = fraction.ljust(len(shown[2] or ""), "0")
        return f"{whole.zfill(len(shown[1]))}.{fraction}".removesuffix(".") + shown[3]
    return str(value).replace("\xa0", " ").strip()
